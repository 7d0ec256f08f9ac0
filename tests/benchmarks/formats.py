"""Urbanloom's own reading of OSM and writing of GraphML, beside the libraries' usual ways."""

import time

import networkx as nx
import osmium

from tests.towns import to_networkx
from urbanloom.city.osm.path_tags import WAY_KEYS
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.graph.build import build_graph
from urbanloom.graph.export import nodes_and_arcs
from urbanloom.graph.graphml import write_graphml
from urbanloom.routing.walking.costs import make_walker


def cpu_s(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def ways_by_arrow(extract):
    with open_data(extract, OSM_KINDS, "an extract") as data:
        return read_ways(extract, data, Query(["highway"], WAY_KEYS), Query(["highway=elevator"]))


def ways_by_pyosmium(extract):
    objects = (
        osmium.FileProcessor(extract.path)
        .with_locations()
        .with_filter(osmium.filter.KeyFilter("highway"))
    )
    return [
        (
            [way.tags.get(key, "") for key in WAY_KEYS],
            [(node.ref, node.x, node.y) for node in way.nodes],
        )
        for way in objects
        if way.is_way()
    ]


def run(shared, folder):
    extract = Source(shared / "data/counts/bradford/bradford-roads.osm.pbf")
    streets = build_graph(extract).streets
    walker = make_walker()
    path = folder / "network.graphml"
    contenders = {
        "OSM ways, by OPL and Arrow": lambda: ways_by_arrow(extract),
        "OSM ways, by pyosmium's loop": lambda: ways_by_pyosmium(extract),
        "GraphML, by Arrow": lambda: write_graphml(*nodes_and_arcs(streets, walker), "", path),
        "GraphML, by networkx": lambda: nx.write_graphml(to_networkx(streets, walker), path),
    }
    for name, work in contenders.items():
        yield f"{name}: {cpu_s(work):.2f} s of CPU"
