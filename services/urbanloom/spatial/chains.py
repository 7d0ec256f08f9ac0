"""Chains: runs of edges joined end to end."""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints, offsets


class Chains(NamedTuple):
    """Edges in the order in which their chains pass them."""

    edge: Ints
    backward: Bools  # Whether the chain passes the edge from v to u.
    chain: Ints  # Rising from 0.

    @property
    def number(self) -> int:
        return int(self.chain[-1]) + 1 if len(self.chain) else 0

    @property
    def first(self) -> Ints:
        """Where each chain begins in these arrays."""
        return offsets(self.chain, self.number)[:-1]

    @property
    def last(self) -> Ints:
        return offsets(self.chain, self.number)[1:] - 1

    def total(self, values: Floats | Bools, *, signed: bool = False) -> Floats:
        """Each chain's sum of a value per edge. A `signed` value, such as a rise, follows the chain."""
        along = values[self.edge] * (np.where(self.backward, -1.0, 1.0) if signed else 1.0)
        return np.bincount(self.chain, along, minlength=self.number).astype(float)

    def nodes(self, u: Ints, v: Ints) -> tuple[Ints, Ints]:
        """The node at which the chain enters each edge, and that at which it leaves."""
        return np.where(self.backward, v[self.edge], u[self.edge]), np.where(
            self.backward, u[self.edge], v[self.edge]
        )


def find_chains(u: Ints, v: Ints, group: Ints, stops: Bools) -> Chains:
    """Chains of the edges whose group is not negative.

    A chain goes on through a node that has just two such edges, of one group, and is not a stop.
    """
    return Chains(
        *_walk(u.astype(np.int64), v.astype(np.int64), group.astype(np.int64), stops.copy())
    )


def degrees(u: Ints, v: Ints, nodes: int) -> Ints:
    return np.bincount(u, minlength=nodes) + np.bincount(v, minlength=nodes)


@njit(cache=True, nogil=True)
def _walk(u: Ints, v: Ints, group: Ints, stops: Bools) -> tuple[Ints, Bools, Ints]:
    met = np.zeros(len(stops), np.int64)
    pair = np.zeros((len(stops), 2), np.int64)
    count = 0
    for edge in range(len(u)):
        if group[edge] >= 0:
            count += 1
            for node in (u[edge], v[edge]):
                pair[node, min(met[node], 1)] = edge
                met[node] += 1
    for node in range(len(stops)):
        stops[node] |= met[node] != 2 or group[pair[node, 0]] != group[pair[node, 1]]

    edges, backward, chains = (
        np.empty(count, np.int64),
        np.empty(count, np.bool_),
        np.empty(count, np.int64),
    )
    taken = np.zeros(len(u), np.bool_)
    done = chain = 0
    for rings in (False, True):  # What is left after the chains with ends is rings.
        for start in range(len(u)):
            if (
                group[start] < 0
                or taken[start]
                or not (rings or stops[u[start]] or stops[v[start]])
            ):
                continue
            edge, node = start, u[start] if rings or stops[u[start]] else v[start]
            while not taken[edge]:
                taken[edge] = True
                edges[done], backward[done], chains[done] = edge, node != u[edge], chain
                done += 1
                node = u[edge] + v[edge] - node
                if not stops[node]:
                    edge = pair[node, 0] + pair[node, 1] - edge
            chain += 1
    return edges, backward, chains
