"""Queries through the Python client and gRPC, against networkx in the same process."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import shapely

from tests.benchmarks.measure import faster, seconds
from tests.servers import Cluster
from tests.towns import to_networkx
from urbanloom.client import Client
from urbanloom.formats.source import Source
from urbanloom.routing.walking.costs import WALKERS
from urbanloom.routing.walking.streets import read_streets
from urbanloom.spatial.crs import WGS84, project


def run(shared, folder):
    data = shared / "data/streets/portland"
    with Cluster(folder) as cluster, Client(cluster.address) as client:
        cluster.up()
        graph = client.call(
            "graph.Build",
            streets=data / "portland-central-filtered.osm.pbf",
            terrain=data / "portland-ned.tif",
        ).graph.id
        streets = read_streets(Source(client.download(graph, folder / "graph.parquet")))
        network = to_networkx(streets, WALKERS["older"])
        nodes = np.random.default_rng(1).choice(streets["u"][streets["structure"] == ""], (100, 2))
        points = [_in_degrees(streets, pair) for pair in nodes]
        trips = [{"origin": origin, "destination": destination} for origin, destination in points]
        client.call("graph.Route", graph=graph, trips=trips[:1])

        theirs_s = _each_s(
            lambda pair: nx.bidirectional_dijkstra(network, *pair, "effort_s"), nodes.tolist()
        )
        one_s = _each_s(lambda trip: client.call("graph.Route", graph=graph, trips=trip), trips)
        yield faster("Route on Portland, one trip a call", one_s, "networkx", theirs_s, 2)
        batch_s = seconds(lambda: client.call("graph.Route", graph=graph, trips=trips), 3) / 100
        yield faster("Route, for each of 100 trips in a call", batch_s, "networkx", theirs_s, 2)

        def peer_reach(node):
            near = list(nx.single_source_dijkstra_path_length(network, node, 900, "walk_s"))
            return shapely.concave_hull(shapely.multipoints(streets.node_xy[near]), 0.15)

        theirs_s = _each_s(peer_reach, nodes[:, 0].tolist())
        reach = partial(client.call, "graph.Reach", graph=graph, minutes=15)
        one_s = _each_s(lambda pair: reach(origins=pair[0]), points)
        yield faster(
            "Reach in 15 minutes, one origin a call", one_s, "networkx and shapely", theirs_s, 2
        )

        homes = _points(folder / "homes.csv", [origin for origin, _ in points[:6]])
        goals = _points(folder / "goals.csv", [destination for _, destination in points[:6]])
        flights = streets.to_frame().query("kind == 'steps'")[:5]
        flights.assign(asset="inclined_lift").to_file(folder / "plan.gpkg")
        request = {
            "graph": graph,
            "origins": homes,
            "destinations": goals,
            "plans": folder / "plan.gpkg",
        }
        one_s = seconds(lambda: client.call("optimiser.Evaluate", **request), 11)
        trees = partial(nx.single_source_dijkstra_path_length, network, weight="effort_s")
        theirs_s = 2 * seconds(lambda: [trees(node) for node in nodes[:6, 0].tolist()])
        yield faster(
            "Evaluate, today and one plan, 36 trips",
            one_s,
            "networkx, a search per origin",
            theirs_s,
            2,
        )


def _each_s(work, items):
    """The mean seconds of doing something for each item."""
    return seconds(lambda: [work(item) for item in items]) / len(items)


def _in_degrees(streets, nodes):
    lonlat = project(streets.node_xy[nodes], streets.crs, WGS84)
    return [{"lon": lon, "lat": lat} for lon, lat in lonlat.tolist()]


def _points(path, points):
    pd.DataFrame(points).to_csv(path, index=False)
    return path
