"""The real jar of 2019."""

import gzip
import json
import subprocess

import pandas as pd
import psutil
import pytest

from tests.scenarios import module, parameters
from tests.servers import Cluster, is_gone, until
from urbanloom.client import Client
from urbanloom.errors import CancelledError, InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.support import refuse_unimplemented
from urbanloom.mobility.engines import Matsim, builtin
from urbanloom.mobility.formats.config import read_config, write_config
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.matsim.staging import stage
from urbanloom.mobility.matsim.translation import translate
from urbanloom.mobility.scenario import read_scenario
from urbanloom.schema.messages import point_to, unpack
from urbanloom.v1 import mobility_pb2 as pb


@pytest.fixture(scope="module")
def served(jar, tmp_path_factory):
    with (
        Cluster(tmp_path_factory.mktemp("matsim"), URBANLOOM_MATSIM_JAR=str(jar)) as cluster,
        Client(cluster.address) as client,
    ):
        yield client, cluster.up()


@pytest.fixture
def matsim(jar, tmp_path):
    return lambda scenario, memory_mb=2000: Matsim(Jar(jar, memory_mb), tmp_path)(
        scenario, (), 0, 1, lambda share: None
    )


@pytest.mark.full_size
def test_a_closure_in_a_city_made_from_osm_works_on_both_engines(served, shared, jar, tmp_path):
    client = served[0]
    network = client.call(
        "mobility.BuildNetwork", osm=shared / "data/streets/porto/porto-centre.osm.pbf"
    ).network
    people = client.call("mobility.Synthesise", network=network.id, residents=20_000)
    ring = [[-8.614, 41.144], [-8.607, 41.144], [-8.607, 41.15], [-8.614, 41.15], [-8.614, 41.144]]
    (areas := tmp_path / "baixa.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [ring]})
    )
    common = {
        "scenario": people.scenario.id,
        "areas": areas,
        "closures": [{"start_hour": 7, "duration_h": 3}],
        "iterations": 2,
    }
    theirs, ours = (
        client.call("mobility.Simulate", engine=engine, seeds=1, **common)
        for engine in ("matsim", "builtin")
    )
    for result in (theirs, ours):
        assert result.closure.verified
        assert result.closure.entries_after <= 0.05 * result.closure.entries_before
        assert (result.closure.entries_before > 200, result.stuck, result.persons) == (
            True,
            0,
            2000,
        )
    assert ours.mean_score == pytest.approx(theirs.mean_score, rel=0.005)
    assert ours.changes["co2_local_pct"] == pytest.approx(theirs.changes["co2_local_pct"], rel=0.35)
    # Each engine goes on from where the other stopped.
    for result, engine in ((theirs, "builtin"), (ours, "matsim")):
        again = client.call(
            "mobility.Simulate", scenario=result.scenario.id, engine=engine, iterations=0
        )
        assert again.mean_score == pytest.approx(result.mean_score, rel=0.005)


@pytest.mark.slow
def test_a_kept_scenario_runs_on_matsim_with_only_its_module_names_changed(
    served, grid, jar, tmp_path
):
    kept = (
        served[0]
        .call("mobility.Simulate", scenario=grid.folder, sample_share=1, iterations=1)
        .scenario
    )
    served[0].download(kept.id, folder := tmp_path / "kept")
    config = read_config(Source(folder / "config.xml"))
    config.old_dialect, config["controller"].params = (
        True,
        {"lastIteration": "0", "createGraphs": "false"},
    )
    config["global"].params = {}
    write_config(config, folder / "config.xml")
    command = [
        "java",
        "--add-opens",
        "java.base/java.lang=ALL-UNNAMED",
        "-Dmatsim.preferLocalDtds=true",
        "-cp",
        jar,
    ]
    subprocess.run(
        [*command, "org.matsim.run.Controler", "config.xml"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    # MATSim writes out every default, and the built-in engine takes them all.
    refuse_unimplemented(read_config(Source(folder / "output/output_config.xml")), [])
    assert (
        gzip.decompress((folder / "output/output_events.xml.gz").read_bytes()).count(b'"arrival"')
        == 2
    )


@pytest.mark.slow
def test_progress_is_shown_and_cancelling_ends_the_jvm(served, grid):
    client, server = served
    request = pb.MobilityServiceSimulateRequest(
        sample_share=1, engine=pb.ENGINE_MATSIM, iterations=5000
    )
    point_to(request.scenario, client.upload(grid.folder))
    name = client.send(request).name
    until(lambda: unpack(client.operation(name).metadata).progress.share > 0, 120)
    (java,) = (
        child
        for child in psutil.Process(server.pid).children(recursive=True)
        if child.name() == "java"
    )
    client.cancel(name)
    with pytest.raises(CancelledError):
        client.wait(name)
    until(lambda: is_gone(java.pid))


@pytest.mark.slow
def test_a_config_of_2025_runs_on_the_old_jar_as_on_the_builtin_engine(matsim, shared):
    folder = shared / "data/mobility/equil-matsim2025-output"
    files = {"config": "output_config", "network": "output_network", "plans": "0.plans"}
    scenario = read_scenario(
        sample_share=1,
        rules_of_2019=True,
        **{k: Source(folder / f"{v}.xml.gz") for k, v in files.items()},
    )
    theirs, ours = matsim(scenario).run, builtin(scenario, (), 0, 1, lambda share: None).run
    assert sorted(theirs.day.trips["arrival_s"]) == sorted(ours.day.trips["arrival_s"])
    assert theirs.iterations["mean_score"][0] == pytest.approx(
        ours.iterations["mean_score"][0], abs=1e-9
    )


@pytest.mark.slow
def test_the_cause_of_a_failure_comes_from_the_log(matsim, grid):
    grid.edit("plans.xml", '"work"', '"nap"')
    with pytest.raises(InputError, match=r'MATSim failed.*acttype "nap" is not known'):
        matsim(grid.read())


def test_too_little_memory_is_said_to_be_so(matsim, grid):
    with pytest.raises(LimitError, match="Raise URBANLOOM_JOB_MEMORY_MB"):
        matsim(grid.read(), memory_mb=8)


@pytest.mark.parametrize(
    "setting",
    [
        module("plans", inputPersonAttributesFile="attributes.xml"),
        module(
            "replanning", parameters("strategysettings", strategyName="ExternalModule", weight=1)
        ),
        module(
            "replanning",
            parameters("strategysettings", strategyName="ReRoute", executionPath="run.sh"),
        ),
        module(
            "replanning",
            parameters("strategysettings", strategyName="org.example.Strategy", weight=1),
        ),
        module("extension", source="/some/where"),
    ],
)
def test_a_config_names_no_file_or_program_on_the_server(grid, setting):
    with pytest.raises(InputError, match="names a file or a program"):
        translate(read_config(Source(grid.config(setting))), old_dialect=True, iterations=1, seed=1)


def test_an_old_config_gets_the_names_of_a_new_jar(shared, tmp_path):
    config = read_config(Source(shared / "data/mobility/berlin-1pct-hwh/config.xml"))
    written = write_config(
        translate(config, old_dialect=False, iterations=1, seed=1), tmp_path / "config.xml"
    )
    ours, known = (
        read_config(Source(written)),
        read_config(Source(shared / "data/mobility/equil-matsim2025-output/output_config.xml.gz")),
    )
    assert not ours.old_dialect
    for name, group in ours.modules.items():
        assert set(group.params) <= set(known[name].params)


def test_matsim_is_pointed_to_no_dtd_but_its_own(grid, tmp_path):
    grid.edit("network.xml", "http://www.matsim.org/files/dtd/", "elsewhere/")
    stage(Source(grid.folder / "network.xml"), tmp_path / "staged.gz", {"dtd/network_v2.dtd"})
    assert b"elsewhere" not in gzip.decompress((tmp_path / "staged.gz").read_bytes())
    with pytest.raises(
        InputError, match=r"format network_v2\.dtd, which this MATSim jar does not have"
    ):
        stage(Source(grid.folder / "network.xml"), tmp_path / "staged.gz", set())


@pytest.mark.slow
def test_a_sweep_runs_on_matsim(served, grid, tmp_path):
    client = served[0]
    grid.commuters(100)
    baseline = client.call("mobility.Simulate", scenario=grid.folder, sample_share=1).scenario.id
    design = {"start_hours": [7], "durations_h": [2], "repeated_policies": 0, "iterations": 1}
    swept = client.call(
        "mobility.Sweep",
        baseline=baseline,
        areas=grid.areas(a=(1.6, 0.6, 3.4, 4.4)),
        engine="matsim",
        **design,
    )
    (run,) = pd.read_csv(client.download(swept.runs.id, tmp_path / "runs.csv")).itertuples()
    assert (run.verified, run.entries_before > 100, run.co2_local_pct < -30) == (True, True, True)


@pytest.mark.slow
def test_street_changes_go_on_from_matsims_own_plans(served, grid):
    # The closed area holds some commuters' homes, which must move.
    grid.commuters(60)
    closure = {"kind": "close", "file": grid.areas(west=(0.1, 0.6, 2.4, 2.4))}
    client, _ = served
    changed = client.call(
        "mobility.Simulate",
        scenario=grid.folder,
        sample_share=1,
        engine="matsim",
        iterations=1,
        seeds=1,
        street_changes=[closure],
    )
    (check,) = changed.street_checks
    assert (check.entries_before > 50, check.entries_after, changed.stuck) == (True, 0, 0)
    assert changed.values["car_use_trips"] == 120
    assert changed.values["driven_local_km"] == 0
