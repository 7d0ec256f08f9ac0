"""Shortest paths by Dijkstra's algorithm, with an indexed binary heap.

Walking routes, the optimiser and the traffic engine all use this one heap.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints, offsets, ranges

NO_ARC = -1
NOT_QUEUED = -1
# The entries of Search.counts.
REACHED = 0
QUEUED = 1
_NO_TARGET = -1


class Graph(NamedTuple):
    """A directed graph as adjacency lists.

    Attributes:
        tail: The node at which each arc starts.
        head: The node at which each arc ends.
        start: The arcs that leave node n are out[start[n]:start[n + 1]].
        out: The arcs, sorted by their tail.
    """

    tail: Ints
    head: Ints
    start: Ints
    out: Ints

    @classmethod
    def of(cls, tail: Ints, head: Ints, nodes: int) -> "Graph":
        """The graph of some arcs between the nodes 0 to `nodes` - 1."""
        return cls(
            tail=tail.astype(np.int32),
            head=head.astype(np.int32),
            start=offsets(tail, nodes).astype(np.int32),
            out=np.argsort(tail, kind="stable").astype(np.int32),
        )

    @property
    def nodes(self) -> int:
        return len(self.start) - 1

    def leaving(self, nodes: Ints) -> Ints:
        """The arcs that leave some nodes."""
        out_degree = self.start[nodes + 1] - self.start[nodes]
        return self.out[ranges(self.start[nodes], out_degree)]

    def reversed(self) -> "Graph":
        """The same arcs, each pointing the other way."""
        return Graph.of(self.head, self.tail, self.nodes)


class Search(NamedTuple):
    """The state of one search. `clear` resets only the nodes that it reached, so reuse is cheap.

    Attributes:
        distance: Each node's distance so far. It is infinite for a node that was not reached.
        via: The last arc of the path to each node that was reached.
        reached: The nodes that were reached, in its first counts[REACHED] entries.
        heap_node: The nodes in the heap, in its first counts[QUEUED] entries.
        heap_distance: Their distances, which are the heap's keys.
        heap_place: Where each node stands in the heap, or NOT_QUEUED.
        counts: How many nodes were reached, and how many are in the heap.
    """

    distance: Floats
    via: Ints
    reached: Ints
    heap_node: Ints
    heap_distance: Floats
    heap_place: Ints
    counts: Ints

    @classmethod
    def over(cls, graph: Graph) -> "Search":
        """An empty search of a graph."""
        return cls.among(graph.nodes)

    @classmethod
    def among(cls, nodes: int) -> "Search":
        """An empty search of so many nodes. It also serves as a plain priority queue."""
        return cls(
            distance=np.full(nodes, np.inf),
            via=np.full(nodes, NO_ARC, np.int32),
            reached=np.full(nodes, -1, np.int32),
            heap_node=np.full(nodes, -1, np.int32),
            heap_distance=np.empty(nodes),
            heap_place=np.full(nodes, NOT_QUEUED, np.int32),
            counts=np.zeros(2, np.int64),
        )


def shortest_tree(
    graph: Graph,
    weight: Floats,
    seeds: Ints,
    *,
    head_start: Floats | float = 0.0,
    ceiling: Floats | float = np.inf,
    targets: Ints | None = None,
) -> tuple[Floats, Ints]:
    """The tree of shortest paths from the nearest of several seeds, by Dijkstra's algorithm.

    Args:
        graph: The arcs.
        weight: The weight of each arc, which is not negative. Infinity closes an arc.
        seeds: The nodes at which paths start.
        head_start: The distance that a path already has at each seed, in the unit of `weight`.
        ceiling: A node is reached only at a distance below this. One value, or one for each node.
        targets: If given, the search stops once these nodes' distances are final.

    Returns:
        Each node's distance, which is infinite if it was not reached, and the last arc of the path
        to it, which is NO_ARC for a seed or a node that was not reached.
    """
    if targets is None:
        targets = np.zeros(0, np.int32)
    search = Search.over(graph)
    _grow_tree(
        graph,
        np.ascontiguousarray(weight, float),
        seeds.astype(np.int32),
        np.full(len(seeds), head_start, float),
        np.full(graph.nodes, ceiling, float),
        targets.astype(np.int32),
        search,
    )
    return search.distance, search.via


@njit(cache=True, nogil=True, inline="always")
def relax(search: Search, node: int, distance: float, arc: int) -> None:
    """Records a shorter path to a node, which ends with `arc`, and moves the node up the heap."""
    if search.distance[node] == np.inf:
        search.reached[search.counts[REACHED]] = node
        search.counts[REACHED] += 1
    search.distance[node] = distance
    search.via[node] = arc

    place: int = search.heap_place[node]
    if place < 0:
        place = search.counts[QUEUED]
        search.counts[QUEUED] += 1

    while place > 0 and search.heap_distance[(place - 1) >> 1] > distance:
        parent = (place - 1) >> 1
        _put(search, place, search.heap_node[parent], search.heap_distance[parent])
        place = parent
    _put(search, place, node, distance)


@njit(cache=True, nogil=True, inline="always")
def pop_nearest(search: Search) -> int:
    """Takes the node with the least distance out of the heap, which must not be empty."""
    nearest: int = search.heap_node[0]
    search.counts[QUEUED] -= 1
    size = search.counts[QUEUED]

    # The heap's last node sinks from the root to its place.
    node = search.heap_node[size]
    distance = search.heap_distance[size]
    place = 0
    child = 1
    while child < size:
        # The slot past the end still holds the sinking node, so it is safe to compare with.
        right_is_nearer = search.heap_distance[child + 1] < search.heap_distance[child]
        child += 1 if right_is_nearer else 0
        if search.heap_distance[child] >= distance:
            break
        _put(search, place, search.heap_node[child], search.heap_distance[child])
        place = child
        child = 2 * child + 1
    _put(search, place, node, distance)

    search.heap_place[nearest] = NOT_QUEUED
    return nearest


@njit(cache=True, nogil=True)
def settle(graph: Graph, weight: Floats, ceiling: Floats, search: Search, until: int) -> None:
    """Runs Dijkstra's algorithm on from the nodes that are in the heap.

    Args:
        graph: The arcs.
        weight: The weight of each arc.
        ceiling: For each node, the distance from which it is no longer reached.
        search: The state, which is changed in place.
        until: The search pauses once this node's distance is final. If negative, it runs out.
    """
    while search.counts[QUEUED] and (until < 0 or search.heap_distance[0] < search.distance[until]):
        node = pop_nearest(search)
        for slot in range(graph.start[node], graph.start[node + 1]):
            arc = graph.out[slot]
            head = graph.head[arc]
            distance = search.distance[node] + weight[arc]
            if distance < min(search.distance[head], ceiling[head]):
                relax(search, head, distance, arc)


@njit(cache=True, nogil=True)
def clear(search: Search) -> None:
    """Makes a search whose heap has run out ready for another."""
    for index in range(search.counts[REACHED]):
        search.distance[search.reached[index]] = np.inf
    search.counts[REACHED] = 0


@njit(cache=True, nogil=True, inline="always")
def _put(search: Search, place: int, node: int, distance: float) -> None:
    search.heap_node[place] = node
    search.heap_distance[place] = distance
    search.heap_place[node] = place


@njit(cache=True, nogil=True)
def _grow_tree(
    graph: Graph,
    weight: Floats,
    seeds: Ints,
    head_start: Floats,
    ceiling: Floats,
    targets: Ints,
    search: Search,
) -> None:
    for index in range(len(seeds)):
        seed = seeds[index]
        if head_start[index] < min(search.distance[seed], ceiling[seed]):
            relax(search, seed, head_start[index], NO_ARC)

    for index in range(max(len(targets), 1)):
        target = targets[index] if len(targets) else _NO_TARGET
        settle(graph, weight, ceiling, search, target)
