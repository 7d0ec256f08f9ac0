"""A run on the built-in engine beside stock MATSim, and its costs as the population grows."""

import shutil

from tests.benchmarks.matsim import matsim_costs
from tests.benchmarks.measure import Meter, faster, within
from tests.servers import Cluster
from urbanloom.client import Client

COTTBUS = (
    "reference/cottbus20/seed1_config.xml",
    "cottbus/network.xml.gz",
    "cottbus/plans-car-20pct.xml.gz",
)
BERLIN = tuple(
    f"berlin-1pct-hwh/{name}" for name in ("config.xml", "network.xml.gz", "plans_hwh_1pct.xml.gz")
)


def scenario_folder(shared, files, folder):
    folder.mkdir()
    for name in files:
        shutil.copyfile(
            shared / "data/mobility" / name,
            folder / ("config.xml" if "config" in name else name.split("/")[-1]),
        )
    return folder


def served_costs(shared, folder, **fields):
    """Of every process of a fresh platform, for one call once its kernels are loaded."""
    folder.mkdir()
    with Cluster(folder, URBANLOOM_WORKERS="1") as cluster, Client(cluster.address) as client:
        server = cluster.up()
        client.call("mobility.Simulate", scenario=shared / "data/mobility/equil", sample_share=1)
        with Meter(server.pid) as meter:
            result = client.call("mobility.Simulate", **fields)
        return meter, result


def run(shared, folder):
    served_costs(
        shared, folder / "compile", scenario=shared / "data/mobility/equil", sample_share=0.5
    )
    for name, files, iterations in (("Cottbus", COTTBUS, 40), ("Berlin", BERLIN, 10)):
        scenario = scenario_folder(shared, files, folder / name)
        ours, result = served_costs(
            shared,
            folder / f"{name}-ours",
            scenario=scenario,
            sample_share=0.2,
            iterations=iterations,
        )
        cpu_s, grown_mb, score = matsim_costs(scenario, iterations)
        yield faster(f"{name}, {iterations} iterations, CPU", ours.cpu_s, "MATSim", cpu_s, 20)
        yield faster(f"{name}, memory above start-up", ours.grown_mb, "MATSim", grown_mb, 2, "MB")
        yield f"{name}, mean score: {result.mean_score:.3f}; MATSim: {score:.3f}"
    yield from growth(shared, folder)


def growth(shared, folder):
    """Synthetic days on Berlin's roads. Capacity grows with the sample, so congestion does not."""
    (folder / "people").mkdir()
    network = {"file": shared / "data/mobility" / BERLIN[1], "crs": "EPSG:31468"}
    with Cluster(folder / "people") as cluster, Client(cluster.address) as client:
        cluster.up()
        for agents in (30_000, 300_000):
            made = client.call(
                "mobility.Synthesise",
                network=network,
                residents=1_000_000,
                sample_share=agents / 1e6,
            )
            client.download(made.scenario.id, folder / str(agents))
    small, large = (
        served_costs(
            shared, folder / f"{agents}-ours", scenario=folder / str(agents), iterations=30
        )[0]
        for agents in (30_000, 300_000)
    )
    yield faster(
        "300,000 agents over 30 iterations, all memory", large.peak_mb, "the limit", 4000, 1, "MB"
    )
    yield within("Their CPU time", large.cpu_s, "that of 30,000", small.cpu_s, 10)
