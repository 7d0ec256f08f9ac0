"""The peer of the Porto study: OSMnx loads the graph, and networkx evaluates 20 plans.

python osmnx_study.py STREETS.osm TERRAIN.tif ORIGINS.csv DESTINATIONS.csv pair|origin
"""

import math
import random
import sys

import networkx as nx
import osmnx as ox
import pandas as pd
import rasterio
from pyproj import Transformer

streets, terrain, *places, search = sys.argv[1:]
graph = ox.graph_from_xml(streets, bidirectional=True)
with rasterio.open(terrain) as raster:
    graph = ox.project_graph(graph, to_crs=raster.crs)
graph = ox.add_edge_grades(ox.add_node_elevations_raster(graph, terrain, cpus=1))
for _, _, arc in graph.edges(data=True):
    grade = 0 if math.isnan(arc["grade"]) else max(min(arc["grade"], 0.5), -0.5)
    time_s = arc["length"] / (1.1 * math.exp(-3.5 * abs(grade + 0.05)))
    arc["effort"] = time_s * (3 if arc["highway"] == "steps" or abs(grade) > 0.14 else 1)

to_grid = Transformer.from_crs(4326, graph.graph["crs"], always_xy=True).transform
origins, destinations = (
    ox.nearest_nodes(graph, *zip(*map(to_grid, table["lon"], table["lat"]), strict=True))
    for table in map(pd.read_csv, places)
)
steps = [arc for _, _, arc in graph.edges(data=True) if arc["highway"] == "steps"]
for seed in range(20):
    plan = [(arc, arc["effort"]) for arc in random.Random(seed).sample(steps, 5)]
    for arc, _ in plan:
        arc["effort"] = arc["length"] / 0.5
    if search == "pair":
        print(
            sum(
                nx.dijkstra_path_length(graph, a, b, "effort")
                for a in origins
                for b in destinations
            )
        )
    else:
        trees = (nx.single_source_dijkstra_path_length(graph, a, weight="effort") for a in origins)
        print(sum(tree[b] for tree in trees for b in destinations))
    for arc, effort in plan:
        arc["effort"] = effort
