"""The demo, with each service in a process of its own. They share only NATS and the store."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import count, islice, takewhile

import geopandas as gpd
import jsonschema
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from tests.conftest import REPOSITORY
from tests.servers import Cluster, free_port, urbanloom
from urbanloom.client import Client
from urbanloom.demo import ground, town
from urbanloom.demo.study import CLOSED_STREET
from urbanloom.schema.messages import to_json_line

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
SERVICES = ("graph", "optimiser", "mobility", "surrogate", "thermal", "landcover", "air", "impact")
IMAGE = "demo/inputs/invented-image.tif"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Cluster(folder := tmp_path_factory.mktemp("demo"), URBANLOOM_LEASE_S="20") as cluster:
        cluster.serve("catalog", URBANLOOM_STORE_URL=str(folder / "store"))
        cluster.addresses = {name: f"127.0.0.1:{free_port()}" for name in SERVICES}
        for name, address in cluster.addresses.items():
            cluster.serve(
                name,
                address=address,
                URBANLOOM_HOME=str(folder / name),
                URBANLOOM_STORE_URL=str(folder / "store"),
            )
        cluster.call = lambda *arguments: urbanloom(
            *arguments, home=folder, cwd=folder, timeout_s=850, URBANLOOM_ADDRESS=cluster.address
        )
        done = cluster.call("demo")
        assert done.returncode == 0, done.stderr
        cluster.out = folder / "out/demo"
        yield cluster


def at(path, xy):
    with rasterio.open(path) as file:
        return next(file.sample([xy]))[0]


def test_the_report_puts_findings_first_and_says_that_it_is_invented(demo, open_report):
    assert {
        step["run"].partition(".")[0]
        for step in json.loads((demo.out / "run.json").read_text())["steps"].values()
    } == {*SERVICES}
    page = open_report(demo.out)
    page.wait_for_selector("section[data-plan]")
    assert "invented" in page.inner_text("header")
    assert page.locator("h2").first.inner_text() == "In short"
    summary = page.locator("dd").first.inner_text()
    assert re.search(r"Air pollution falls for [\d,]+ people and rises for [1-9]", summary)
    assert page.locator(".scenario .map svg").count() >= 3
    assert "Stairs" in page.inner_text("table.assets")


def test_closing_a_street_lowers_no2_beside_it_and_shows_where_the_traffic_went(demo):
    closed, detour = (
        np.mean([town.xy(corner) for corner in street], axis=0)
        for street in (CLOSED_STREET, [(4, 0), (5, 9)])
    )
    for step, output, least in (("air", "concentration", 3), ("noise", "day", 1)):
        before, after = (demo.out / f"{side}{step}/{output}.tif" for side in ("", "calm-"))
        assert at(after, closed) < at(before, closed) - least
        assert at(after, detour) > at(before, detour) + least
    links = gpd.read_file(demo.out / "calm-traffic/links.gpkg")
    assert links["vehicles_change"][links.distance(shapely.Point(detour)) < 5].sum() > 300
    table = pd.read_csv(demo.out / "scenarios.csv").set_index("measure")
    assert (
        table["change"][["CO₂ from cars", "NO₂, mean over the map", "Noise on walks"]].notna().all()
    )
    assert table["change"]["Heat on walks"] < 0
    steps = json.loads((demo.out / "run.json").read_text())["steps"].values()
    assert not [step for step in steps if "scenario" in step and step["run"].endswith("Train")]


def test_status_and_explain(demo):
    assert {line.split()[1] for line in demo.call("status", "demo").stdout.splitlines()} == {
        "fresh"
    }
    told = demo.call("explain", demo.out / "air/concentration.tif").stdout
    for words in (
        "made by air.Map",
        "cell_m = 5",
        "made by landcover.Classify",
        "invented-tubes.csv",
        "made by mobility.Simulate",
    ):
        assert words in told


def test_the_examples_and_the_asyncapi_document(demo):
    lon, lat = town.lonlat((4, 30))
    command = [
        sys.executable,
        REPOSITORY / "examples/grpc_client.py",
        demo.addresses["air"],
        "demo/air-model/model",
        str(lat),
        str(lon),
    ]
    value = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[0])
    assert value == pytest.approx(at(demo.out / "air/concentration.tif", town.xy((4, 30))), abs=2)
    with subprocess.Popen(
        [sys.executable, REPOSITORY / "examples/subscriber.py", demo.nats_url, "demo"],
        stdout=subprocess.PIPE,
        text=True,
    ) as subscriber:
        assert any(
            "urbanloom.air.moved demo/air/concentration" in line for line in subscriber.stdout
        )
        subscriber.kill()
    document = subprocess.run(
        [sys.executable, REPOSITORY / "scripts/asyncapi.py"], capture_output=True, check=True
    ).stdout
    assert document == (REPOSITORY / "docs/asyncapi.json").read_bytes(), "Run make proto."
    schema = json.loads(document)["channels"]["events"]["messages"]["Event"]["payload"]
    with Client(demo.address) as client:
        for event in takewhile(
            lambda event: event.subject != "demo/air/concentration", client.events(replay=True)
        ):
            jsonschema.validate(
                json.loads(to_json_line(event)), schema | {"additionalProperties": False}
            )


def greener_images(folder):
    codes = ground.cover()
    for number in count():
        codes[300:420, 500 + 40 * number : 540 + 40 * number] = ground.CLASSES["tree"]
        ground.write_image(codes, folder / f"{number}.tif", 1)
        yield folder / f"{number}.tif"


def test_a_new_image_reruns_what_it_reaches_once(demo, tmp_path):
    with Client(demo.address) as client:
        events = client.events()
        client.upload(next(greener_images(tmp_path)), IMAGE)
        revision = client.wait_study("demo").revision
        client.upload(
            demo.out / "inputs/invented-image.tif", IMAGE
        )  # Its events end those of the new image.
        heard = {
            event.id: event
            for event in takewhile(lambda event: event.data.revision <= revision, events)
        }.values()
    # A child job's events carry its parent's step, but another method.
    started = Counter(
        (event.data.step, event.data.method)
        for event in heard
        if event.type.endswith("started") and event.data.revision == revision
    )
    assert set(started.values()) == {1}
    reached = {step for step, _ in started}
    assert {"cover", "air-model", "air", "heat-model", "heat", "exposed", "plans"} <= reached
    assert not {own.data.method.partition(".")[0] for own in heard} & {"mobility", "surrogate"}


@pytest.mark.full_size
def test_ten_images_settle_on_the_last_as_a_fresh_run_does(demo, tmp_path):
    later = list(islice(greener_images(tmp_path), 1, 11))
    with Client(demo.address) as client:
        before, events = client.wait_study("demo").revision, client.events()
        for path in later:
            client.upload(path, IMAGE)
        settled = {step.name: step for step in client.wait_study("demo").steps}
        heard = list(takewhile(lambda event: event.data.revision < before + len(later), events))
    assert not {own.data.method.partition(".")[0] for own in heard} & {"mobility", "surrogate"}

    shutil.copytree(demo.out / "inputs", tmp_path / "inputs")
    shutil.copy(later[-1], tmp_path / "inputs/invented-image.tif")
    fresh = urbanloom("demo", "--out", tmp_path, home=tmp_path / "home", timeout_s=600)
    assert fresh.returncode == 0, fresh.stderr
    for step_name, step in settled.items():
        result = json.loads((tmp_path / step_name / "result.json").read_text())
        assert {key: result[key]["id"] for key in step.outputs} == {
            key: own.id for key, own in step.outputs.items()
        }, step_name
