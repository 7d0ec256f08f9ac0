"""A graph in which every path obeys the network's turn restrictions.

A restriction bans a sequence of links. Each beginning of such a sequence gets a vertex of its own,
which stands for "at this node, having just driven those links". It has the arcs of its node, less
those that would complete a banned sequence. The other vertices are the network's nodes, so a
network without restrictions gains nothing.
"""

from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Ints
from urbanloom.mobility.network import Network
from urbanloom.routing.paths import Graph

Links = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class TurnGraph:
    """Vertices and arcs. The first vertices are the network's nodes, in their order.

    Attributes:
        tail: The vertex at which each arc begins.
        head: The vertex at which each arc ends.
        link: The link that each arc drives along.
        node: The network's node at which each vertex lies.
        vertex_after: For each link of the network, the vertex at which a trip from it begins.
    """

    tail: Ints
    head: Ints
    link: Ints
    node: Ints
    vertex_after: Ints


def make_turn_graph(roads: Network, mode: str, links: Ints) -> TurnGraph:
    """Expand the junctions at which a mode has turn restrictions.

    Args:
        roads: The network.
        mode: The mode whose restrictions count.
        links: The positions of the links that may be driven.

    Returns:
        The graph. Its first arcs are `links`, in their order.
    """
    node_count = len(roads.xy)
    banned = {(ban.link, *ban.next_links) for ban in roads.turn_restrictions if ban.mode == mode}
    vertices: dict[Links, int] = {}
    for sequence in sorted(banned):
        for length in range(1, len(sequence)):
            vertices.setdefault(sequence[:length], node_count + len(vertices))

    vertex_after = roads.head.copy()
    for history, vertex in vertices.items():
        if len(history) == 1:
            vertex_after[history[0]] = vertex
    history_nodes = roads.head[[history[-1] for history in vertices]]

    plain = Graph.of(roads.tail[links], roads.head[links], node_count)
    arcs = []
    for (history, vertex), node in zip(vertices.items(), history_nodes, strict=True):
        leaving = links[plain.out[plain.start[node] : plain.start[node + 1]]]
        for link in leaving.tolist():
            endings = _endings((*history, link))
            if banned.isdisjoint(endings):
                remembered = [vertices[ending] for ending in endings if ending in vertices]
                arcs.append((vertex, remembered[0] if remembered else roads.head[link], link))

    added_tail, added_head, added_link = np.array(arcs, int).reshape(-1, 3).T
    return TurnGraph(
        tail=np.concatenate([roads.tail[links], added_tail]),
        head=np.concatenate([vertex_after[links], added_head]),
        link=np.concatenate([links, added_link]),
        node=np.concatenate([np.arange(node_count), history_nodes]),
        vertex_after=vertex_after,
    )


def _endings(sequence: Links) -> list[Links]:
    """Every way in which the sequence ends, from the longest to its last link alone."""
    return [sequence[start:] for start in range(len(sequence))]
