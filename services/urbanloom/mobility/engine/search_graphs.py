"""The graphs that routes are searched in, one for each network mode, with landmarks for A*."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.engine.turn_graph import make_turn_graph
from urbanloom.mobility.network import Network
from urbanloom.routing.paths import Graph, shortest_tree

LANDMARKS = 8
SECONDS, METRES = range(2)  # The two measures in which distances to landmarks are kept.

_FROM_LANDMARK, _TO_LANDMARK = range(2)
_UNREACHABLE = 1e12  # This is longer than any path, but finite, so that two of them cancel.
_ARC = np.dtype([("link", "i4"), ("head", "i4"), ("length_m", "f8")])


class SearchGraphs(NamedTuple):
    """A graph for each network mode, in the order of the config's networkModes.

    Attributes:
        first: The arcs that leave vertex v in graph g are arcs[first[g, v] : first[g, v + 1]].
        arcs: Each has its link, the vertex that it leads to, and its length in metres.
        node: By graph and vertex, the node at which the vertex lies. See turn_graph.py.
        vertex_after: By graph and link, the vertex at which a trip from the link begins.
        tail: The node at which each link begins.
        head: The node at which each link ends.
        length_m: Each link's length.
        entry_link: By graph and link, the link itself or else the nearest that the mode may use.
        landmark_distances: By graph, node, measure and landmark. For each landmark there is the
            distance from it, and then the negated distance to it.
    """

    first: Ints
    arcs: Records
    node: Ints
    vertex_after: Ints
    tail: Ints
    head: Ints
    length_m: Floats
    entry_link: Ints
    landmark_distances: Floats


def make_search_graphs(
    roads: Network, modes: Sequence[str], visited: Ints, least_s: Floats
) -> SearchGraphs:
    """Build the graphs.

    Args:
        roads: The network.
        modes: The network modes.
        visited: The positions of the links on which activities lie.
        least_s: The shortest time in which each link can be driven at any hour, in seconds.

    Returns:
        The graphs. That of a mode which no link allows is empty.
    """
    node_count = len(roads.xy)
    entry_link = np.zeros((len(modes), len(roads)), np.int32)
    distances = np.zeros((len(modes), node_count, 2, 2 * LANDMARKS), np.float32)
    turn_graphs = {}
    for number, mode in enumerate(modes):
        allowed = roads.allows(mode)
        if not allowed.any():
            continue
        entry_link[number] = roads.entries(mode)

        # A path between two links of the connected part never leaves it.
        connected = roads.connected(mode)
        stays_connected = connected[entry_link[number, visited]].all()
        links = np.flatnonzero(connected if stays_connected else allowed)

        plain = Graph.of(roads.tail[links], roads.head[links], node_count)
        distances[number] = _landmark_distances(plain, least_s[links], roads.length_m[links])
        turn_graphs[number] = make_turn_graph(roads, mode, links)

    vertex_count = max((len(turns.node) for turns in turn_graphs.values()), default=node_count)
    first = np.zeros((len(modes), vertex_count + 1), np.int32)
    node = np.zeros((len(modes), vertex_count), np.int32)
    vertex_after = np.tile(roads.head.astype(np.int32), (len(modes), 1))
    arcs = np.zeros(0, _ARC)
    for number, turns in turn_graphs.items():
        graph = Graph.of(turns.tail, turns.head, vertex_count)
        first[number] = graph.start + len(arcs)
        node[number, : len(turns.node)] = turns.node
        vertex_after[number] = turns.vertex_after

        arc_links = turns.link[graph.out]
        columns = [arc_links, turns.head[graph.out], roads.length_m[arc_links]]
        arcs = np.concatenate([arcs, np.rec.fromarrays(columns, dtype=_ARC)])

    return SearchGraphs(
        first=first,
        arcs=arcs,
        node=node,
        vertex_after=vertex_after,
        tail=roads.tail,
        head=roads.head,
        length_m=roads.length_m,
        entry_link=entry_link,
        landmark_distances=distances,
    )


def _landmark_distances(graph: Graph, least_s: Floats, length_m: Floats) -> Floats:
    """Each landmark is the node that lies farthest from those before it."""
    distances = np.zeros((graph.nodes, 2, LANDMARKS, 2))
    backward = graph.reversed()
    away_m, _ = shortest_tree(graph, length_m, graph.tail[:1])

    for number in range(LANDMARKS):
        landmark = np.where(np.isfinite(away_m), away_m, -1).argmax(axis=0, keepdims=True)
        for measure, weight in ((SECONDS, least_s), (METRES, length_m)):
            outward, _ = shortest_tree(graph, weight, landmark)
            inward, _ = shortest_tree(backward, weight, landmark)
            distances[:, measure, number, _FROM_LANDMARK] = outward
            distances[:, measure, number, _TO_LANDMARK] = -inward

        from_latest_m = distances[:, METRES, number, _FROM_LANDMARK]
        away_m = np.minimum(away_m, from_latest_m) if number else from_latest_m

    finite = np.nan_to_num(distances, posinf=_UNREACHABLE, neginf=-_UNREACHABLE)
    return finite.reshape(graph.nodes, 2, -1)
