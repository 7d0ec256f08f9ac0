"""Stock MATSim of 2019, started as its own documentation says."""

import re
import resource
import subprocess

import pandas as pd

from tests.benchmarks.measure import Meter
from tests.conftest import JAR

_JAVA = [
    "java",
    "--add-opens",
    "java.base/java.lang=ALL-UNNAMED",
    "-Djava.awt.headless=true",
    "-Dmatsim.preferLocalDtds=true",
]


def matsim_costs(scenario, iterations):
    """Its CPU seconds, its megabytes above those at its first line of log, and its last score."""
    config = (scenario / "config.xml").read_text()
    for key, value in (("lastIteration", iterations), ("outputDirectory", "output")):
        config = re.sub(rf'(name="{key}" value=")[^"]*', rf"\g<1>{value}", config)
    (scenario / "stock.xml").write_text(config)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [*_JAVA, "-cp", JAR, "org.matsim.run.Controler", "stock.xml"]
    with subprocess.Popen(
        command, cwd=scenario, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as java:
        java.stdout.readline()
        with Meter(java.pid) as meter:
            java.stdout.read()
    assert java.returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    score = pd.read_csv(scenario / "output/scorestats.txt", sep="\t")["avg. EXECUTED"].iloc[-1]
    return (
        after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        meter.grown_mb,
        score,
    )
