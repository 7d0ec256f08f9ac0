"""The whole Porto study, from the command's start to its end."""

import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import osmium

from tests.benchmarks.measure import faster, seconds
from tests.servers import urbanloom


def run(shared, folder):
    data = shared / "data/streets/porto"
    homes = count()

    def study():
        arguments = ["run", shared / "studies/porto.toml", "--out", folder / "out"]
        urbanloom(*arguments, home=folder / str(next(homes))).check_returncode()

    study()  # Compiles the kernels.
    ours_s = seconds(study, 3)
    with osmium.SimpleWriter(folder / "porto.osm") as xml:  # OSMnx reads no pbf.
        highways = osmium.filter.KeyFilter("highway").enable_for(osmium.osm.WAY)
        osmium.apply(data / "porto-centre.osm.pbf", highways, xml)
    peer = [sys.executable, "-P", Path(__file__).with_name("osmnx_study.py"), folder / "porto.osm"]
    peer += [data / "PortoCOPERNICUS_clip.tif", data / "origins.csv", data / "destinations.csv"]
    for search, target in (("pair", 1), ("origin", None)):
        run_peer = partial(subprocess.run, [*peer, search], check=True, capture_output=True)
        peer_name = f"OSMnx and networkx, 20 plans, a search per {search}"
        yield faster("The Porto study, 20,000 plans", ours_s, peer_name, seconds(run_peer), target)
