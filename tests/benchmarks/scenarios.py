"""What one more scenario costs on Limburg, against the study without any."""

import re
import resource
import statistics

import osmium

from tests.benchmarks.measure import Meter, within
from tests.servers import Cluster, urbanloom
from urbanloom.client import Client, read_study

_REPEATS = 3


def run(shared, folder):
    stages = _write_stages(shared, folder)
    _cpu_of_commands(stages, folder / "compiling")

    commands = [_cpu_of_commands(stages, folder / f"alone-{n}") for n in range(_REPEATS)]
    with Cluster(folder, URBANLOOM_LEASE_S="30") as cluster:
        server = cluster.up()
        served = [_cpu_of_platform(cluster, server, stages, n) for n in range(_REPEATS + 1)]

    # The platform's first round starts its workers.
    for where, rounds in (("a running platform", served[1:]), ("the command alone", commands)):
        baseline_s, first_s, second_s = map(statistics.median, zip(*rounds, strict=True))
        yield f"CPU of Limburg's first scenario, on {where}: {first_s:.1f} s"
        yield within(f"Its second, on {where}", second_s, "the study without any", baseline_s, 0.5)


def _write_stages(shared, folder):
    """The study's text without scenarios, with its first, and with both."""
    text = (shared / "studies/limburg.toml").read_text().replace("../data", str(shared / "data"))
    steps, first, second = text.split("[scenarios.")
    return [steps, f"{steps}[scenarios.{first}", f"{steps}[scenarios.{first}[scenarios.{second}"]


def _cpu_of_commands(stages, folder):
    """Each command starts a private platform, and writes the report."""
    folder.mkdir()
    seconds = []
    for text in stages:
        (folder / "study.toml").write_text(text)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        urbanloom("run", "study.toml", home=folder / "home", cwd=folder).check_returncode()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return seconds


def _cpu_of_platform(cluster, server, stages, round_number):
    """Each round has its own version of the extract, so that no earlier result answers it."""
    original = re.search(r'osm = "(.*)"', stages[0])[1]
    extract = cluster.folder / f"limburg-{round_number}.osm.pbf"
    header = osmium.io.Header()
    header.set("generator", f"round {round_number}")
    with osmium.SimpleWriter(extract, header=header) as writer:
        osmium.apply(original, writer)

    seconds = []
    with Client(cluster.address) as client:
        for text in stages:
            # An equal network would be answered from the results of the round before.
            text = text.replace("residents =", f"seed = {round_number}\nresidents =")
            study = cluster.folder / "study.toml"
            study.write_text(text.replace(original, str(extract)))
            with Meter(server.pid) as meter:
                client.apply(read_study(study), cluster.folder)
                steps = client.wait_study("limburg").steps
            assert all(step.state == step.STATE_SUCCEEDED for step in steps)
            seconds.append(meter.cpu_s)
    return seconds
