"""The whole Porto study, from the command's start to its end."""

import subprocess
import sys
from itertools import count
from pathlib import Path

import osmium

from tests.benchmarks.measure import faster, seconds
from tests.servers import urbanloom


def run(shared, folder):
    data, homes = shared / "data/streets/porto", count()

    def study():
        urbanloom(
            "run",
            shared / "studies/porto.toml",
            "--out",
            folder / "out",
            home=folder / str(next(homes)),
        ).check_returncode()

    study()  # Compiles the kernels.
    ours_s = seconds(study, 3)
    with osmium.SimpleWriter(folder / "porto.osm") as xml:  # OSMnx reads no pbf.
        osmium.apply(
            data / "porto-centre.osm.pbf",
            osmium.filter.KeyFilter("highway").enable_for(osmium.osm.WAY),
            xml,
        )
    peer = [sys.executable, "-P", Path(__file__).with_name("osmnx_study.py"), folder / "porto.osm"]
    peer += [
        data / name for name in ("PortoCOPERNICUS_clip.tif", "origins.csv", "destinations.csv")
    ]
    for search, target in (("pair", 1), ("origin", None)):
        theirs_s = seconds(
            lambda search=search: subprocess.run([*peer, search], check=True, capture_output=True)
        )
        yield faster(
            "The Porto study, 20,000 plans",
            ours_s,
            f"OSMnx and networkx, 20 plans, a search per {search}",
            theirs_s,
            target,
        )
