"""The main job end to end, on real streets."""

import asyncio
import json
import shutil
from pathlib import Path

import geopandas as gpd
import grpc
import moocore
import nats
import osmium
import pandas as pd
import psutil
import pytest
import shapely
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.oracle import Oracle, price_eur
from tests.servers import Cluster, until, urbanloom
from urbanloom.client import Client, read_study
from urbanloom.schema.artifacts import file_id
from urbanloom.schema.messages import unpack
from urbanloom.v1.catalog_pb2 import CatalogServiceGetStudyRequest

TERRAIN = "../data/streets/porto/PortoCOPERNICUS_clip.tif"


def variant(shared, folder, replacements):
    """The Porto study with some text replaced, beside links to its data."""
    text = (shared / "studies/porto.toml").read_text()
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    (folder / "study.toml").write_text(text.replace('"../data', f'"{shared}/data'))
    return folder / "study.toml"


@pytest.fixture(scope="module")
def on_nasa_terrain(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nasa")
    done = urbanloom(
        "run", variant(shared, folder, {"COPERNICUS": "NASA"}), "--out", folder / "out", home=folder
    )
    assert done.returncode == 0, done.stderr
    return folder / "out"


@pytest.mark.slow
def test_every_plans_objectives_equal_the_oracles(porto, shared):
    graph = gpd.read_parquet(porto / "streets/graph.parquet")
    assets = gpd.read_file(porto / "plans/assets.gpkg")
    tables = (
        pd.read_csv(shared / f"data/streets/porto/{name}.csv")
        for name in ("origins", "destinations")
    )
    oracle = Oracle(
        graph,
        *(
            [(p, 1) for p in gpd.points_from_xy(t["lon"], t["lat"], crs=4326).to_crs(graph.crs)]
            for t in tables
        ),
    )
    for plan in pd.read_csv(porto / "plans/front.csv").itertuples():
        built = assets[assets["plan"] == plan.plan]
        assert {"effort_s": plan.effort_s, "walk_s": plan.walk_s} == pytest.approx(
            oracle.score(built), rel=1e-9
        )
        assert plan.cost_eur == pytest.approx(sum(map(price_eur, built.itertuples())))


def test_the_front_starts_with_doing_nothing_and_no_plan_dominates_another(porto):
    front = pd.read_csv(porto / "plans/front.csv")
    assert (front["plan"][0], front["cost_eur"][0], front["assets"][0]) == (0, 0, 0)
    assert len(front) > 10
    assert front["cost_eur"].max() <= 3_000_000
    assert moocore.is_nondominated(front[["cost_eur", "effort_s"]]).all()
    assert json.loads((porto / "plans/result.json").read_text())["evaluations"] == 20_000


@pytest.mark.slow
def test_on_both_terrain_models_every_asset_stands_on_real_steps(porto, on_nasa_terrain, shared):
    ways = osmium.FileProcessor(shared / "data/streets/porto/porto-centre.osm.pbf").with_locations()
    lines = [
        shapely.LineString([(n.lon, n.lat) for n in way.nodes])
        for way in ways
        if way.is_way() and way.tags.get("highway") == "steps"
    ]
    for out in (porto, on_nasa_terrain):
        assets = gpd.read_file(out / "plans/assets.gpkg")
        assert assets.within(
            gpd.GeoSeries(lines, crs=4326).to_crs(assets.crs).buffer(0.05).union_all()
        ).all()
        assert {"Escadas do Codeçal", "Escadas dos Guindais"} & set(assets["street"])


def test_a_second_run_is_answered_from_earlier_results(porto, shared, tmp_path):
    assert (
        urbanloom(
            "run", shared / "studies/porto.toml", "--out", tmp_path, home=porto.parent / "home"
        ).returncode
        == 0
    )
    first, second = (
        json.loads((out / "run.json").read_text())["steps"] for out in (porto, tmp_path)
    )
    assert [(step["state"], step["cached"]) for step in first.values()] == [
        ("succeeded", False)
    ] * 2
    assert [(step["state"], step["cached"]) for step in second.values()] == [
        ("succeeded", True)
    ] * 2
    assert (tmp_path / "plans/front.csv").read_bytes() == (porto / "plans/front.csv").read_bytes()


@pytest.mark.slow
def test_a_new_terrain_runs_both_steps_again_and_a_plain_subscriber_hears_it(
    shared, on_nasa_terrain, tmp_path
):
    with Cluster(tmp_path) as cluster:
        cluster.up()

        def command(*arguments):
            done = urbanloom(
                *arguments, home=tmp_path / "unused", URBANLOOM_ADDRESS=cluster.address
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        async def upload_and_listen():
            connection = await nats.connect(cluster.nats_url)
            subscription = await connection.subscribe("urbanloom.events.>")
            await connection.flush()
            nasa = shared / "data/streets/porto/PortoNASA_clip.tif"
            await asyncio.to_thread(command, "upload", nasa, "--name", f"porto/inputs/{TERRAIN}")
            heard = []
            while not heard or heard[-1][1]["subject"] != "porto/plans/front":
                message = await subscription.next_msg(timeout=200)
                heard.append((message.subject, json.loads(message.data)))
            await connection.close()
            return heard

        command("run", shared / "studies/porto.toml", "--out", tmp_path / "out")
        heard = asyncio.run(upload_and_listen())
        command("download", "porto/plans/front", tmp_path / "front.csv")
        replayed = json.loads(
            command("events", "urbanloom.events.catalog.>", "--replay", "--count", "1")
        )
    assert list(
        dict.fromkeys(subject.removeprefix("urbanloom.events.") for subject, _ in heard)
    ) == [
        f"{event}.porto"
        for event in (
            "catalog.moved",
            "graph.stale",
            "optimiser.stale",
            "graph.started",
            "graph.succeeded",
            "graph.moved",
            "optimiser.started",
            "optimiser.succeeded",
            "optimiser.moved",
        )
    ]
    assert all(
        event["specversion"] == "1.0" and event["data"]["revision"] == 2 for _, event in heard
    )
    assert (
        next(event for subject, event in heard if "optimiser.succeeded" in subject)["data"][
            "figures"
        ]["knee_cost_eur"]
        > 0
    )
    assert (tmp_path / "front.csv").read_bytes() == (
        on_nasa_terrain / "plans/front.csv"
    ).read_bytes()
    assert replayed["data"]["revision"] == 1


@pytest.mark.slow
def test_the_same_plans_come_after_the_worker_the_service_and_nats_are_killed(
    porto, shared, tmp_path
):
    with Cluster(tmp_path) as cluster, Client(cluster.address) as client:
        up = cluster.up()
        client.apply(read_study(shared / "studies/porto.toml"), shared / "studies")

        def in_mid_job(attempt):
            name = client.send(CatalogServiceGetStudyRequest(name="porto")).study.steps[1].operation
            metadata = name and unpack(client.operation(name).metadata)
            return metadata and metadata.attempts >= attempt and metadata.progress.share > 0

        def kill(word):
            next(
                child for child in psutil.Process(up.pid).children() if word in child.cmdline()[-3]
            ).kill()

        until(lambda: in_mid_job(1), 200)
        kill("optimiser")
        until(lambda: in_mid_job(2))
        up.kill()
        up.wait()
        up = cluster.up()
        until(lambda: in_mid_job(3))
        kill("nats-server")
        assets = client.wait_study("porto").steps[1].outputs["assets"]
    assert assets.id == file_id(porto / "plans/assets.gpkg")


def test_a_client_that_uses_only_reflection(porto, shared, tmp_path):
    with Cluster(tmp_path) as cluster, grpc.insecure_channel(cluster.address) as channel:
        cluster.up()
        database = ProtoReflectionDescriptorDatabase(channel)
        pool = descriptor_pool.DescriptorPool(database)
        assert all(pool.FindServiceByName(name).methods for name in database.get_services())

        def call(name, shape, /, **fields):
            method = pool.FindServiceByName("urbanloom.v1.CatalogService").methods_by_name[name]
            request, response = map(
                message_factory.GetMessageClass, (method.input_type, method.output_type)
            )
            stub = getattr(channel, shape)(
                f"/urbanloom.v1.CatalogService/{name}",
                request.SerializeToString,
                response.FromString,
            )
            return stub(iter([request(**fields)]) if shape == "stream_unary" else request(**fields))

        for name in ("porto-centre.osm.pbf", Path(TERRAIN).name, "origins.csv", "destinations.csv"):
            path = f"../data/streets/porto/{name}"
            call(
                "Upload",
                "stream_unary",
                name=f"porto/inputs/{path}",
                data=(shared / "studies" / path).read_bytes(),
            )
        call("ApplyStudy", "unary_unary", toml=(shared / "studies/porto.toml").read_text())
        assert call("WaitStudy", "unary_unary", name="porto").study.settled
        assets = b"".join(
            piece.data for piece in call("Download", "unary_stream", artifact="porto/plans/assets")
        )
    assert assets == (porto / "plans/assets.gpkg").read_bytes()


@pytest.mark.parametrize(
    ("original", "content", "message"),
    [
        ("porto-centre.osm.pbf", None, "does not exist"),
        ("porto-centre.osm.pbf", ("porto/porto-centre.osm.pbf", 200_000), "damaged or cut short"),
        (
            "porto-centre.osm.pbf",
            ("porto/PortoNASA_clip.tif", None),
            "it is a GeoTIFF raster, but an OSM extract",
        ),
        (
            "PortoCOPERNICUS_clip.tif",
            ("porto/PortoCOPERNICUS_clip.tif", 300_000),
            "damaged or cut short",
        ),
        (
            "PortoCOPERNICUS_clip.tif",
            ("porto/origins.csv", None),
            "it is a text table, but a raster",
        ),
        (
            "PortoCOPERNICUS_clip.tif",
            ("portland/portland-ned.tif", None),
            "does not cover the area",
        ),
        (
            "origins.csv",
            "name,lon,lat\nRibeira,41.1407,-8.613\n",
            "latitude and longitude are swapped for Ribeira",
        ),
        (
            "origins.csv",
            "name,lat,lon\nRibeira,41.1407,-8.613\nLisbon,38.72,-9.14\n",
            "too far from any street (over 200 m): Lisbon",
        ),
    ],
)
def test_bad_input_gives_one_clear_error(porto, shared, tmp_path, original, content, message):
    bad = tmp_path / f"my-{original}"
    if isinstance(content, str):
        bad.write_text(content)
    elif content:
        bad.write_bytes((shared / "data/streets" / content[0]).read_bytes()[: content[1]])
    shutil.copytree(porto, tmp_path / "out")
    study = variant(shared, tmp_path, {f"../data/streets/porto/{original}": bad})
    done = urbanloom("run", study, "--out", tmp_path / "out", home=porto.parent / "home")
    (error,) = [line for line in done.stderr.splitlines() if "error" in line.lower()]
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert bad.name in error
    assert message in error
    # The earlier plans are not lost, and not passed off as this run's.
    assert (tmp_path / "out/plans/front.csv").exists()
    if content:
        assert json.loads((tmp_path / "out/run.json").read_text())["steps"]["plans"]["stale"]
        assert "What is worth its price" not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("name", ["barcelona", "porto-alegre"])
@pytest.mark.slow
def test_the_other_street_studies_run_as_written(shared, tmp_path, name):
    done = urbanloom(
        "run", shared / f"studies/{name}.toml", "--out", tmp_path / "out", home=tmp_path
    )
    assert done.returncode == 0, done.stderr
    front = pd.read_csv(tmp_path / "out/plans/front.csv")
    assert len(front) == 100
    assert moocore.is_nondominated(front.filter(["cost_eur", "effort_s", "noise", "air"])).all()
