"""Chains: runs of edges that are joined end to end, as a street is between two junctions."""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints, offsets

# The group of an edge that belongs to no chain.
NO_GROUP = -1


class Chains(NamedTuple):
    """Edges, in the order in which their chains pass them.

    Attributes:
        edge: The edges.
        backward: Whether the chain passes each of them from v to u.
        chain: The chain of each, rising from 0.
    """

    edge: Ints
    backward: Bools
    chain: Ints

    @property
    def number(self) -> int:
        """How many chains there are."""
        return int(self.chain[-1]) + 1 if len(self.chain) else 0

    @property
    def first(self) -> Ints:
        """Where each chain begins in these arrays."""
        return offsets(self.chain, self.number)[:-1]

    @property
    def last(self) -> Ints:
        """Where each chain's last edge stands in these arrays."""
        return offsets(self.chain, self.number)[1:] - 1

    def total(self, values: Floats | Bools, *, signed: bool = False) -> Floats:
        """Each chain's sum of a value that is given for every edge of the graph.

        A `signed` value, such as a rise, is negated where the chain passes its edge backward.
        """
        along = values[self.edge].astype(float)
        if signed:
            along = np.where(self.backward, -along, along)
        return np.bincount(self.chain, along, minlength=self.number).astype(float)

    def nodes(self, u: Ints, v: Ints) -> tuple[Ints, Ints]:
        """The node at which the chain enters each edge, and that at which it leaves."""
        entry = np.where(self.backward, v[self.edge], u[self.edge])
        leave = np.where(self.backward, u[self.edge], v[self.edge])
        return entry, leave


def find_chains(u: Ints, v: Ints, group: Ints, stops: Bools) -> Chains:
    """Joins the edges of an undirected graph into chains.

    A chain goes on through a node that has just two grouped edges, both of one group, and is not
    a stop.

    Args:
        u: The first node of each edge.
        v: Its second node.
        group: A number for each edge. An edge with a negative one is left out.
        stops: For each node, whether every chain must end there.

    Returns:
        The chains that have ends, and then the rings.
    """
    edge, backward, chain = _follow_chains(
        u.astype(np.int64), v.astype(np.int64), group.astype(np.int64), stops.copy()
    )
    return Chains(edge, backward, chain)


def degrees(u: Ints, v: Ints, nodes: int) -> Ints:
    """How many ends of edges each node has."""
    return np.bincount(u, minlength=nodes) + np.bincount(v, minlength=nodes)


@njit(cache=True, nogil=True)
def _follow_chains(u: Ints, v: Ints, group: Ints, stops: Bools) -> tuple[Ints, Bools, Ints]:
    # Two edges are kept for each node, since a chain passes only nodes that have just two.
    degree = np.zeros(len(stops), np.int64)
    pair = np.zeros((len(stops), 2), np.int64)
    count = 0
    for edge in range(len(u)):
        if group[edge] >= 0:
            count += 1
            for node in (u[edge], v[edge]):
                pair[node, min(degree[node], 1)] = edge
                degree[node] += 1
    for node in range(len(stops)):
        if degree[node] != 2 or group[pair[node, 0]] != group[pair[node, 1]]:
            stops[node] = True

    edges = np.empty(count, np.int64)
    backward = np.empty(count, np.bool_)
    chains = np.empty(count, np.int64)
    taken = np.zeros(len(u), np.bool_)
    done = 0
    chain = 0
    # The edges that are left after the chains with ends form rings.
    for rings in (False, True):
        for start in range(len(u)):
            if group[start] < 0 or taken[start]:
                continue
            if rings or stops[u[start]]:
                node = u[start]
            elif stops[v[start]]:
                node = v[start]
            else:
                continue

            edge = start
            while not taken[edge]:
                taken[edge] = True
                edges[done] = edge
                backward[done] = node != u[edge]
                chains[done] = chain
                done += 1
                # The sum of a pair, less one of the two, is the other.
                node = u[edge] + v[edge] - node
                if not stops[node]:
                    edge = pair[node, 0] + pair[node, 1] - edge
            chain += 1
    return edges, backward, chains
