"""Paths, sums and flows on a tree of shortest paths.

A tree is given by `via`, the last arc of the path to each node, as `shortest_tree` returns it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.routing.paths import NO_ARC, Graph

_NO_NODE = -1


class Paths(NamedTuple):
    """Many paths. Path p is arc[start[p]:start[p + 1]], from its far end back to its seed."""

    start: Ints
    arc: Ints


class TreeBuffer(NamedTuple):
    """Working memory for `sum_along`, which can be used again.

    Attributes:
        order: The nodes that were passed, each after its parent.
        is_listed: Whether each node is in `order`. It is false everywhere between calls.
        totals: The sums at each node, with the shape (nodes, values).
    """

    order: Ints
    is_listed: Bools
    totals: Floats

    @classmethod
    def over(cls, graph: Graph, values: int) -> "TreeBuffer":
        """A buffer for summing so many values on a graph."""
        return cls(
            order=np.empty(graph.nodes, np.int32),
            is_listed=np.zeros(graph.nodes, bool),
            totals=np.empty((graph.nodes, values)),
        )


def trace(graph: Graph, via: Ints, ends: Ints) -> Paths:
    """The path to each of `ends`. That to a seed, or to a node that was not reached, is empty."""
    start, arc = _trace(graph.tail, via, ends.astype(np.int32))
    return Paths(start, arc)


def totals_at(graph: Graph, via: Ints, ends: Ints, values: Floats) -> Floats:
    """Sums values along paths. An arc that several paths share is added only once.

    Args:
        graph: The arcs.
        via: The last arc of the path to each node.
        ends: The nodes at which the paths end.
        values: What each arc adds, with the shape (arcs, values).

    Returns:
        The sums, with the shape (ends, values).
    """
    buffer = TreeBuffer.over(graph, values.shape[1])
    sum_along(graph.tail, via, ends.astype(np.int32), np.ascontiguousarray(values), buffer)
    return buffer.totals[ends]


def flows(graph: Graph, via: Ints, ends: Ints, demand: Floats) -> Floats:
    """Assigns demand to the tree, all or nothing.

    Args:
        graph: The arcs.
        via: The last arc of the path to each node.
        ends: The nodes at which the paths end.
        demand: What travels along the path to each end.

    Returns:
        The flow on each arc, in the unit of `demand`.
    """
    no_values = np.zeros((len(graph.tail), 0))
    order = sum_along(graph.tail, via, ends.astype(np.int32), no_values, TreeBuffer.over(graph, 0))
    node_demand = np.bincount(ends, demand, graph.nodes).astype(float)
    return _flows(graph.tail, via, order, node_demand)


@njit(cache=True, nogil=True)
def sum_along(tail: Ints, via: Ints, ends: Ints, values: Floats, buffer: TreeBuffer) -> Ints:
    """The kernel of `totals_at`. It fills in buffer.totals for every node on the paths.

    Returns:
        Those nodes, each after its parent.
    """
    order, is_listed, totals = buffer
    count = 0
    for node in ends:
        # The path is followed back to a node that is listed already, and then turned round.
        first = count
        while node != _NO_NODE and not is_listed[node]:
            is_listed[node] = True
            order[count] = node
            count += 1
            node = _NO_NODE if via[node] == NO_ARC else tail[via[node]]
        for step in range((count - first) // 2):
            front = first + step
            back = count - 1 - step
            order[front], order[back] = order[back], order[front]

    for index in range(count):
        node = order[index]
        arc = via[node]
        is_listed[node] = False
        for column in range(values.shape[1]):
            if arc == NO_ARC:
                totals[node, column] = 0.0
            else:
                totals[node, column] = totals[tail[arc], column] + values[arc, column]
    return order[:count]


@njit(cache=True, nogil=True)
def _flows(tail: Ints, via: Ints, order: Ints, passing: Floats) -> Floats:
    flow = np.zeros(len(tail))
    for node in order[::-1]:
        arc = via[node]
        if arc != NO_ARC:
            flow[arc] = passing[node]
            passing[tail[arc]] += passing[node]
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
