"""A smaller graph with the same shortest paths between the nodes that matter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, offsets, ranges
from urbanloom.routing.paths import Graph
from urbanloom.spatial.chains import degrees, find_chains


@dataclass(frozen=True)
class Contraction:
    graph: Graph  # Its arcs are called links.
    node: Ints  # For each original node: its number here, or -1.
    link: Ints  # For each original arc: the link that holds it, or -1.
    # The arcs of link l, in order, are arcs[start[l]:start[l + 1]].
    start: Ints
    arcs: Ints

    def total(self, values: Floats) -> Floats:
        """Each link's sum of some values (arcs, k)."""
        return np.add.reduceat(values[self.arcs], self.start[:-1]) if len(self.arcs) else values[:0]

    def expand(self, links: Ints) -> tuple[Ints, Ints]:
        """The arcs of some links, and how many each has."""
        counts = np.diff(self.start)[links]
        return self.arcs[ranges(self.start[links], counts)], counts


def contract(tail: Ints, head: Ints, usable: Bools, kept: Bools) -> Contraction:
    """Drop dead ends and join each chain of usable arcs into one link. The `kept` nodes all stay."""
    nodes, arc = len(kept), np.flatnonzero(usable & (tail != head))
    # An arc and its reverse are one edge. Parallel arcs are edges of their own.
    low, high, upward = np.minimum(tail, head)[arc], np.maximum(tail, head)[arc], (tail < head)[arc]
    pair = low * nodes + high
    copy = pd.Series(pair).groupby(pair * 2 + upward).cumcount().to_numpy()
    _, first, edge = np.unique(
        pair * (copy.max(initial=0) + 1) + copy, return_index=True, return_inverse=True
    )
    u, v, alive = low[first], high[first], np.ones(len(first), bool)

    while True:
        chains = find_chains(u, v, np.where(alive, 0, -1), kept)
        enter, leave = chains.nodes(u, v)
        begin, end = enter[chains.first], leave[chains.last]
        loose = (degrees(u[alive], v[alive], nodes) == 1) & ~kept
        if not (useless := loose[begin] | loose[end] | (begin == end)).any():
            break
        alive[chains.edge[useless[chains.chain]]] = False

    arc, place = (
        arc[alive[edge]],
        np.argsort(chains.edge)[(np.cumsum(alive) - 1)[edge[alive[edge]]]],
    )
    chain, against = chains.chain[place], tail[arc] != enter[place]
    # A chain can be passed in a direction only if every one of its edges can.
    way = 2 * chain + against
    ways = np.flatnonzero(
        np.bincount(way, minlength=2 * chains.number)
        == np.repeat(chains.last - chains.first + 1, 2)
    )
    ends = np.column_stack([begin, end]).ravel()
    ways = ways[np.argsort(ends[ways], kind="stable")]
    link_of_way = np.full(2 * chains.number, -1)
    link_of_way[ways] = np.arange(len(ways))
    link = np.full(len(tail), -1)
    link[arc] = link_of_way[way]
    in_order = arc[np.lexsort((np.where(against, -place, place), link[arc]))]
    in_order = in_order[link[in_order] >= 0]

    stays = kept | (degrees(begin, end, nodes) > 0)
    node = np.where(stays, np.cumsum(stays) - 1, -1)
    graph = Graph.of(node[ends[ways]], node[ends[ways ^ 1]], int(stays.sum()))
    return Contraction(graph, node, link, offsets(link[in_order], len(ways)), in_order)
