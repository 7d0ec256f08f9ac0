"""Shortest paths: Dijkstra's search from any seeds, under a ceiling for each node."""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints, offsets, ranges

NO_ARC = -1
_NONE = np.zeros(0, np.int32)


class Graph(NamedTuple):
    """Directed arcs. Those that leave node n are out[start[n]:start[n + 1]]."""

    tail: Ints
    head: Ints
    start: Ints
    out: Ints

    @classmethod
    def of(cls, tail: Ints, head: Ints, nodes: int) -> "Graph":
        arrays = (tail, head, offsets(tail, nodes), np.argsort(tail, kind="stable"))
        return cls(*(array.astype(np.int32) for array in arrays))

    @property
    def nodes(self) -> int:
        return len(self.start) - 1

    def leaving(self, nodes: Ints) -> Ints:
        return self.out[ranges(self.start[nodes], self.start[nodes + 1] - self.start[nodes])]

    def reversed(self) -> "Graph":
        return Graph.of(self.head, self.tail, self.nodes)


class Search(NamedTuple):
    """One search's memory. It is cleared in the time that the search took, so it can be used again."""

    distance: Floats  # Infinite where the search has not come.
    via: Ints  # The last arc of the path to each node that it has come to.
    reached: Ints  # Those nodes.
    heap_node: Ints
    heap_distance: Floats
    heap_place: Ints  # Where each node stands in the heap, or -1.
    counts: Ints  # Of reached nodes, and of nodes in the heap.

    @classmethod
    def over(cls, graph: Graph) -> "Search":
        return cls.among(graph.nodes)

    @classmethod
    def among(cls, nodes: int) -> "Search":
        via, reached, heap_node, heap_place = (np.full(nodes, -1, np.int32) for _ in range(4))
        distance, heap_distance = np.full(nodes, np.inf), np.empty(nodes)
        return cls(
            distance, via, reached, heap_node, heap_distance, heap_place, np.zeros(2, np.int64)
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
    """Each node's distance from the nearest seed, and the last arc on the way. Paths stay under the ceiling.

    With `targets`, only their distances are sure to be final.
    """
    search = Search.over(graph)
    starts, ceilings = np.full(len(seeds), head_start, float), np.full(graph.nodes, ceiling, float)
    _grow_tree(
        graph,
        np.ascontiguousarray(weight, float),
        seeds.astype(np.int32),
        starts,
        ceilings,
        _NONE if targets is None else targets.astype(np.int32),
        search,
    )
    return search.distance, search.via


@njit(cache=True, nogil=True, inline="always")
def relax(search: Search, node: int, distance: float, arc: int) -> None:
    """Record a shorter way to a node."""
    if search.distance[node] == np.inf:
        search.reached[search.counts[0]] = node
        search.counts[0] += 1
    search.distance[node], search.via[node] = distance, arc
    place: int = search.heap_place[node]
    if place < 0:
        place = search.counts[1]
        search.counts[1] += 1
    while place > 0 and search.heap_distance[(place - 1) >> 1] > distance:
        parent = (place - 1) >> 1
        _put(search, place, search.heap_node[parent], search.heap_distance[parent])
        place = parent
    _put(search, place, node, distance)


@njit(cache=True, nogil=True)
def settle(graph: Graph, weight: Floats, ceiling: Floats, search: Search, until: int) -> None:
    """Go on from the nodes that were offered, under each node's ceiling, to the end or `until` a node is final."""
    while search.counts[1] and (until < 0 or search.heap_distance[0] < search.distance[until]):
        node = pop_nearest(search)
        for slot in range(graph.start[node], graph.start[node + 1]):
            arc = graph.out[slot]
            head, distance = graph.head[arc], search.distance[node] + weight[arc]
            if distance < min(search.distance[head], ceiling[head]):
                relax(search, head, distance, arc)


@njit(cache=True, nogil=True)
def clear(search: Search) -> None:
    for index in range(search.counts[0]):
        search.distance[search.reached[index]] = np.inf
    search.counts[0] = 0


@njit(cache=True, nogil=True, inline="always")
def _put(search: Search, place: int, node: int, distance: float) -> None:
    search.heap_node[place], search.heap_distance[place], search.heap_place[node] = (
        node,
        distance,
        place,
    )


@njit(cache=True, nogil=True, inline="always")
def pop_nearest(search: Search) -> int:
    nearest: int = search.heap_node[0]
    search.counts[1] -= 1
    size = search.counts[1]
    node, distance = search.heap_node[size], search.heap_distance[size]
    place, child = 0, 1
    while child < size:
        # The slot past the end still holds the node being placed, so it is safe to compare with.
        child += search.heap_distance[child + 1] < search.heap_distance[child]
        if search.heap_distance[child] >= distance:
            break
        _put(search, place, search.heap_node[child], search.heap_distance[child])
        place, child = child, 2 * child + 1
    _put(search, place, node, distance)
    search.heap_place[nearest] = -1
    return nearest


@njit(cache=True, nogil=True)
def _grow_tree(
    graph: Graph,
    weight: Floats,
    seeds: Ints,
    starts: Floats,
    ceiling: Floats,
    targets: Ints,
    search: Search,
) -> None:
    for index in range(len(seeds)):
        if starts[index] < min(search.distance[seeds[index]], ceiling[seeds[index]]):
            relax(search, seeds[index], starts[index], NO_ARC)
    for index in range(max(len(targets), 1)):
        settle(graph, weight, ceiling, search, targets[index] if len(targets) else -1)
