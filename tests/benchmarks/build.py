"""graph.Build against pyrosm, on copies of Porto Alegre laid side by side."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import osmium
import rasterio

from tests.benchmarks.measure import faster, within


def run(shared, folder):
    small, usual, large = (
        _tile(shared / "data/streets/porto-alegre", folder, *shape)
        for shape in ((1, 1), (2, 2), (8, 5))
    )

    def measure(tool, files, repeats=3):
        script = Path(__file__).with_name("build_once.py")
        command = [sys.executable, "-P", script, tool, *_tiny(folder), *files]
        results = []
        for _ in range(repeats):
            # Pyrosm would answer a repeat from its cache in the temporary folder.
            environment = {**os.environ, "TMPDIR": tempfile.mkdtemp(dir=folder)}
            output = subprocess.check_output(command, stderr=subprocess.DEVNULL, env=environment)
            results.append(json.loads(output))
        return np.median(results, axis=0)

    for size, files in (("43,000 nodes", small), ("173,000 nodes", usual)):
        ours = measure("urbanloom", files)
        for peer, tool in (
            ("pyrosm's graph", "pyrosm_graph"),
            ("pyrosm's tables alone", "pyrosm_tables"),
        ):
            theirs = measure(tool, files)
            yield faster(f"graph.Build, {size}", ours[0], peer, theirs[0], 2)
            yield faster("  its memory above start-up", ours[1], peer, theirs[1], 2, "MB")
    tenfold = measure("urbanloom", large)
    yield within("graph.Build, 1.7 million nodes", tenfold[0], "a tenth of that", ours[0], 12)
    yield within("  its memory above start-up", tenfold[1], "a tenth of that", ours[1], 12, "MB")


def _tiny(folder):
    from urbanloom.demo import town

    town.write_streets(folder / "tiny.osm.pbf")
    town.write_terrain(folder / "tiny.tif")
    return folder / "tiny.osm.pbf", folder / "tiny.tif"


def _tile(data, folder, columns, rows):
    streets, terrain = (folder / f"{columns}x{rows}.{suffix}" for suffix in ("osm.pbf", "tif"))
    with rasterio.open(data / "poa_elevation.tif") as source:
        heights, bounds = np.tile(source.read(1), (rows, columns)), source.bounds
        with rasterio.open(
            terrain,
            "w",
            "GTiff",
            *heights.shape[::-1],
            1,
            source.crs,
            source.transform,
            heights.dtype,
        ) as file:
            file.write(heights, 1)
    nodes, ways = [], []
    for item in osmium.FileProcessor(data / "poa_osm.pbf"):
        if item.is_node():
            nodes.append((item.id, item.lon, item.lat, dict(item.tags)))
        elif item.is_way():
            ways.append((item.id, [node.ref for node in item.nodes], dict(item.tags)))
    copies = [
        (number * 10**10, i * (bounds.right - bounds.left), j * (bounds.bottom - bounds.top))
        for number, (i, j) in enumerate(product(range(columns), range(rows)))
    ]
    with osmium.SimpleWriter(streets) as writer:
        for (base, east, north), (node, lon, lat, tags) in product(copies, nodes):
            writer.add_node(
                osmium.osm.mutable.Node(
                    id=base + node, location=(lon + east, lat + north), tags=tags
                )
            )
        for (base, _, _), (way, refs, tags) in product(copies, ways):
            writer.add_way(
                osmium.osm.mutable.Way(id=base + way, nodes=[base + ref for ref in refs], tags=tags)
            )
    return streets, terrain
