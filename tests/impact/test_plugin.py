"""A plugin's own kind of change and indicator, through the command line, events and the report."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from tests.conftest import REPOSITORY
from tests.servers import Cluster, urbanloom

CRS = "EPSG:32632"
X, Y = 500_000, 5_500_000
STUDY = """
name = "night"

[steps.night]
run = "lamps.Map"
area = "town.gpkg"

[steps.other]
run = "lamps.Map"
area = "town.gpkg"
fragile = true

[scenarios.lit]
description = "Lamps in the <b>west</b>."
lighting = [{ file = "west.gpkg", share = 0.5, price_eur = 12_000 }]

[impact]
people = "people.gpkg"
districts = "districts.gpkg"
"""


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """The study's folder, after a run on a platform that has the plugin."""
    folder = tmp_path_factory.mktemp("night")
    plugins = folder / "plugins"
    shutil.copytree(Path(__file__).with_name("lamps"), plugins / "lamps")
    compiler = [sys.executable, REPOSITORY / "scripts/protos.py"]
    subprocess.run([*compiler, plugins, plugins, plugins / "lamps/descriptors.binpb"], check=True)

    west = shapely.box(X, Y, X + 100, Y + 200)
    east = shapely.box(X + 100, Y, X + 300, Y + 200)
    homes = shapely.points([X + 50, X + 60, X + 250], Y + 100)
    layers = {
        "town": {"geometry": [west | east]},
        "west": {"geometry": [west]},
        "districts": {"name": ["West", "<i>East</i>"], "geometry": [west, east]},
        "people": {"people": [30, 12, 100], "age": [9, 85, 40], "geometry": homes},
    }
    for name, columns in layers.items():
        gpd.GeoDataFrame(columns, crs=CRS).to_file(folder / f"{name}.gpkg")
    (folder / "study.toml").write_text(STUDY)

    variables = {
        "URBANLOOM_PLUGINS": "lamps",
        "PYTHONPATH": f"{plugins}{os.pathsep}{os.environ['PYTHONPATH']}",
    }
    with Cluster(folder, URBANLOOM_LEASE_S="20", **variables) as cluster:
        cluster.serve("catalog", "lamps", "impact")
        variables["URBANLOOM_ADDRESS"] = cluster.address
        cluster.call = lambda *words: urbanloom(*words, home=folder, cwd=folder, **variables)
        cluster.done = cluster.call("run", "study.toml", "--out", "out")
        yield cluster


def test_its_indicator_is_compared_although_another_step_failed(night):
    assert "Error in step lit-other: The lamps broke." in night.done.stderr
    table = pd.read_csv(night.folder / "out/scenarios.csv").set_index("step")
    columns = ["scenario", "measure", "baseline", "after", "verdict"]
    assert table.loc["night", columns].tolist() == ["lit", "Dark ground", 6, 5, "better"]
    assert table.loc["other", "verdict"] == "unknown"
    assert pd.isna(table.loc["other", "change"])


def test_its_map_gives_winners_by_district_and_age(night):
    folder = night.folder / "out/lit-impact"
    districts = gpd.read_file(folder / "districts.gpkg")
    assert districts["night_darkness_gain"].tolist() == [42, 0]
    assert districts["night_darkness_change"].tolist() == [-0.5, 0]
    assert districts["other_darkness_gain"].isna().all()
    ages = pd.read_csv(folder / "ages.csv").set_index("age_group")["night_darkness_gain"]
    assert ages.to_dict() == {"under 18": 30, "18 to 64": 0, "80 and over": 12}
    assert json.loads((folder / "result.json").read_text())["price_eur"] == 12_000


def test_a_subscriber_hears_the_indicators(night):
    heard = night.call(
        "events", "urbanloom.events.impact.succeeded.night", "--replay", "--count", 1
    )
    data = json.loads(heard.stdout)["data"]
    assert (data["figures"]["better_count"], data["figures"]["unknown_count"]) == (1, 1)
    first = data["indicators"][0]
    assert (first["name"], first["change"], first["verdict"]) == ("dark_ha", -1, "VERDICT_BETTER")
    assert "districts" in data["outputs"]


def test_the_report_draws_it_and_keeps_names_as_text(night, open_report):
    page = open_report(night.folder / "out")
    page.wait_for_selector(".scenario .map svg")
    finding = page.inner_text(".finding")
    assert "Darkness (step night) falls for 42 people and rises for 0" in finding
    assert "Unknown: Dark ground (step other)" in finding
    assert "Lamps in the <b>west</b>." in page.inner_text(".scenario")


def test_its_settings_are_checked_by_their_own_rules(night):
    (night.folder / "wrong.toml").write_text(STUDY.replace("0.5", "5"))
    told = night.call("check", "wrong.toml").stderr
    assert "scenarios.lit.lighting[0].share must be at most 1" in told


def test_a_repeated_step_starts_when_its_baseline_has_ended(night):
    heard = night.call("events", "urbanloom.events.lamps.*.night", "--replay", "--count", 12)
    events = [json.loads(line) for line in heard.stdout.splitlines()]
    order = [(event["data"]["step"], event["type"].rpartition(".")[2]) for event in events]
    assert order.index(("night", "succeeded")) < order.index(("lit-night", "started"))
