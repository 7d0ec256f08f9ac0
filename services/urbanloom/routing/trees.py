"""Trees of shortest paths, given by each node's last arc: their paths, sums along them, and flows on them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.routing.paths import NO_ARC, Graph


class Paths(NamedTuple):
    """Arcs of many paths: those of path p are arc[start[p]:start[p + 1]], from its far end back to its seed."""

    start: Ints
    arc: Ints


class TreeBuffer(NamedTuple):
    """Memory for passing over a tree."""

    order: Ints
    is_listed: Bools
    totals: Floats  # (nodes, values)

    @classmethod
    def over(cls, graph: Graph, values: int) -> "TreeBuffer":
        return cls(
            np.empty(graph.nodes, np.int32),
            np.zeros(graph.nodes, bool),
            np.empty((graph.nodes, values)),
        )


def trace(graph: Graph, via: Ints, ends: Ints) -> Paths:
    """The paths to some nodes. That to a seed, or to a node that was not reached, is empty."""
    return Paths(*_trace(graph.tail, via, ends.astype(np.int32)))


def totals_at(graph: Graph, via: Ints, ends: Ints, values: Floats) -> Floats:
    """The sums of some values (arcs, k) along the path to each end. Paths that share arcs share the work."""
    climb = TreeBuffer.over(graph, values.shape[1])
    sum_along(graph.tail, via, ends.astype(np.int32), np.ascontiguousarray(values), climb)
    return climb.totals[ends]


def flows(graph: Graph, via: Ints, ends: Ints, demand: Floats) -> Floats:
    """How much passes each arc if each end sends its demand along its path."""
    order = sum_along(
        graph.tail,
        via,
        ends.astype(np.int32),
        np.zeros((len(graph.tail), 0)),
        TreeBuffer.over(graph, 0),
    )
    return _flows(graph.tail, via, order, np.bincount(ends, demand, graph.nodes).astype(float))


@njit(cache=True, nogil=True)
def sum_along(tail: Ints, via: Ints, ends: Ints, values: Floats, climb: TreeBuffer) -> Ints:
    """Fill in the totals of every node on the way to the ends, and list those nodes, each after its parent."""
    order, is_listed, totals = climb
    count = 0
    for node in ends:
        first = count
        while node >= 0 and not is_listed[node]:
            is_listed[node], order[count] = True, node
            count += 1
            node = -1 if via[node] == NO_ARC else tail[via[node]]
        for step in range((count - first) // 2):
            order[first + step], order[count - 1 - step] = (
                order[count - 1 - step],
                order[first + step],
            )
    for index in range(count):
        node, arc = order[index], via[order[index]]
        is_listed[node] = False
        for column in range(values.shape[1]):
            totals[node, column] = (
                0.0 if arc == NO_ARC else totals[tail[arc], column] + values[arc, column]
            )
    return order[:count]


@njit(cache=True, nogil=True)
def _flows(tail: Ints, via: Ints, order: Ints, passing: Floats) -> Floats:
    flow = np.zeros(len(tail))
    for node in order[::-1]:
        if via[node] != NO_ARC:
            flow[via[node]] = passing[node]
            passing[tail[via[node]]] += passing[node]
    return flow


@njit(cache=True, nogil=True)
def _trace(tail: Ints, via: Ints, ends: Ints) -> tuple[Ints, Ints]:
    start = np.zeros(len(ends) + 1, np.int64)
    arcs = []
    for path in range(len(ends)):
        arc = via[ends[path]]
        while arc != NO_ARC:
            arcs.append(arc)
            arc = via[tail[arc]]
        start[path + 1] = len(arcs)
    return start, np.array(arcs)
