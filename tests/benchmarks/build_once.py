"""Print the seconds and the peak megabytes of one build, after a tiny one as start-up.

python build_once.py TOOL TINY.osm.pbf TINY.tif STREETS.osm.pbf TERRAIN.tif
"""

import gc
import json
import re
import sys
import tempfile
import time
from pathlib import Path


def pyrosm_tables(streets, terrain):
    """Only tables of nodes and edges: no connectivity, no heights, no file."""
    from pyrosm import OSM

    return (extract := OSM(str(streets))), extract.get_network("walking", nodes=True)


def pyrosm_graph(streets, terrain):
    extract, tables = pyrosm_tables(streets, terrain)
    extract.to_graph(*tables, graph_type="networkx", retain_all=True)


def urbanloom(streets, terrain):
    """The handler itself, with the files that it writes."""
    from urbanloom.graph.service import build
    from urbanloom.runtime.context import Job
    from urbanloom.v1.graph_pb2 import GraphServiceBuildRequest
    from urbanloom.v1.runtime_pb2 import WorkerReply

    calls = []
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder), calls.append, lambda: WorkerReply(path=calls[-1].fetch))
        build(
            GraphServiceBuildRequest(
                streets={"file": str(streets)}, terrain={"file": str(terrain)}
            ),
            job,
        )


def peak_mb():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


tool, files = globals()[sys.argv[1]], list(map(Path, sys.argv[2:]))
tool(*files[:2])
gc.freeze()
before_mb, began = peak_mb(), time.perf_counter()
tool(*files[2:])
print(json.dumps([time.perf_counter() - began, peak_mb() - before_mb]))
