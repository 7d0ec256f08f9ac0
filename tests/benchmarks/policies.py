"""The Cottbus policy study: the sweep's cost and scaling, and ranking through gRPC."""

import time
import tomllib

from tests.benchmarks.matsim import matsim_costs
from tests.benchmarks.measure import Meter, faster, seconds
from tests.benchmarks.traffic import COTTBUS, scenario_folder
from tests.servers import Cluster
from urbanloom.client import Client


def run(shared, folder):
    steps = tomllib.loads((shared / "studies/cottbus-policies.toml").read_text())["steps"]
    design = {
        key: steps["sweep"][key]
        for key in ("combinations", "start_hours", "durations_h", "samples", "iterations", "seed")
    }
    scenario = scenario_folder(shared, COTTBUS, folder / "cottbus")
    areas = shared / "data/mobility/cottbus/areas.geojson"
    wall_s = {}
    tables = {}
    for workers in ("1", "2"):
        (folder / workers).mkdir()
        with (
            Cluster(folder / workers, URBANLOOM_WORKERS=workers) as cluster,
            Client(cluster.address) as client,
        ):
            server = cluster.up()
            source = {"file": scenario, "crs": "EPSG:32633"}
            baseline = client.call(
                "mobility.Simulate", scenario=source, sample_share=0.2, iterations=200
            ).scenario.id
            began = time.perf_counter()
            with Meter(server.pid) as meter:
                swept = client.call("mobility.Sweep", baseline=baseline, areas=areas, **design)
            wall_s[workers] = time.perf_counter() - began
            tables[workers] = swept.runs.id
            if workers == "2":
                yield from ranking(client, baseline, swept)
    yield faster("The sweep on two workers", wall_s["2"], "on one", wall_s["1"], 1.8)
    yield f"Their tables are {'the same' if tables['1'] == tables['2'] else 'DIFFERENT'}."
    yield faster(
        "The sweep with its repeats, CPU",
        meter.cpu_s,
        "200 iterations of MATSim",
        matsim_costs(scenario, 200)[0],
        1,
    )


def ranking(client, baseline, swept):
    model = client.call("surrogate.Train", runs=swept.runs.id, space=swept.space.id).model.id
    goals = {"minimise": {"co2_extended_kg": 1}, "at_most": {"mean_travel_time_pct": 2}}
    seeds = iter(range(100, 200))
    assert len(client.call("surrogate.Rank", model=model, **goals).ranked.areas) == 1452
    rank_s = seconds(lambda: client.call("surrogate.Rank", model=model, **goals), 200)
    trial_s = seconds(
        lambda: client.call("mobility.Trial", scenario=baseline, iterations=15, seed=next(seeds)), 7
    )
    yield faster("Ranking 1,452 policies through gRPC", rank_s, "one warm simulation", trial_s, 100)
