"""A smaller graph with the same shortest paths between the nodes that matter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, offsets, ranges
from urbanloom.routing.paths import Graph
from urbanloom.spatial.chains import NO_GROUP, Chains, degrees, find_chains

DROPPED = -1


@dataclass(frozen=True)
class Contraction:
    """A graph whose arcs, called links, are each a chain of the original arcs.

    Attributes:
        graph: The links.
        node: For each original node, its number in `graph`, or DROPPED.
        link: For each original arc, the link that holds it, or DROPPED.
        start: The arcs of link l, in order, are arcs[start[l]:start[l + 1]].
        arcs: The original arcs of all links.
    """

    graph: Graph
    node: Ints
    link: Ints
    start: Ints
    arcs: Ints

    @property
    def first_arcs(self) -> Ints:
        """The first original arc of each link."""
        return self.arcs[self.start[:-1]]

    def total(self, values: Floats) -> Floats:
        """Sums the original arcs' values (arcs, k) over each link."""
        if not len(self.arcs):
            return values[:0]
        return np.add.reduceat(values[self.arcs], self.start[:-1])

    def expand(self, links: Ints) -> tuple[Ints, Ints]:
        """Gives the original arcs of some links, and how many each link has."""
        counts = np.diff(self.start)[links]
        return self.arcs[ranges(self.start[links], counts)], counts


def contract(tail: Ints, head: Ints, usable: Bools, kept: Bools) -> Contraction:
    """Drops dead ends and loops, and joins each chain of arcs into one link.

    Args:
        tail: The node that each arc leaves.
        head: The node that each arc reaches.
        usable: Which arcs can be used.
        kept: Which nodes must stay.

    Returns:
        The smaller graph, and how it maps to the original.
    """
    node_count = len(kept)
    arc = np.flatnonzero(usable & (tail != head))
    u, v, edge_of_arc = _undirected_edges(tail[arc], head[arc], node_count)
    chains, is_live = _chains_without_dead_ends(u, v, kept)
    entry_node, exit_node = chains.nodes(u, v)
    chain_begin = entry_node[chains.first]
    chain_end = exit_node[chains.last]

    # Find each remaining arc's position among the edges of all chains.
    position_of_edge = np.full(len(u), DROPPED)
    position_of_edge[chains.edge] = np.arange(len(chains.edge))
    remains = is_live[edge_of_arc]
    arc = arc[remains]
    position = position_of_edge[edge_of_arc[remains]]

    # Chain c has two directions: 2c along it, and 2c + 1 against it. A direction becomes a link
    # only if every edge of the chain has an arc that way.
    is_against = tail[arc] != entry_node[position]
    direction = 2 * chains.chain[position] + np.where(is_against, 1, 0)
    direction_tail = np.column_stack([chain_begin, chain_end]).ravel()
    direction_head = np.column_stack([chain_end, chain_begin]).ravel()
    arcs_needed = np.repeat(chains.last - chains.first + 1, 2)
    passable = np.flatnonzero(np.bincount(direction, minlength=len(arcs_needed)) == arcs_needed)
    passable = passable[np.argsort(direction_tail[passable], kind="stable")]

    link_of_direction = np.full(len(arcs_needed), DROPPED)
    link_of_direction[passable] = np.arange(len(passable))
    link = np.full(len(tail), DROPPED)
    link[arc] = link_of_direction[direction]
    along_link = np.where(is_against, -position, position)
    arcs_in_order = arc[np.lexsort((along_link, link[arc]))]
    arcs_in_order = arcs_in_order[link[arcs_in_order] != DROPPED]

    stays = kept | (degrees(chain_begin, chain_end, node_count) > 0)
    node = np.where(stays, np.cumsum(stays) - 1, DROPPED)
    graph = Graph.of(
        node[direction_tail[passable]], node[direction_head[passable]], int(stays.sum())
    )
    start = offsets(link[arcs_in_order], len(passable))
    return Contraction(graph, node, link, start, arcs_in_order)


def _undirected_edges(tail: Ints, head: Ints, node_count: int) -> tuple[Ints, Ints, Ints]:
    """Gives the two nodes of each edge, and each arc's edge.

    An arc and its reverse are one edge. Parallel arcs are edges of their own.
    """
    lower = np.minimum(tail, head)
    higher = np.maximum(tail, head)
    node_pair = lower * node_count + higher
    parallel_rank = pd.Series(node_pair).groupby(tail * node_count + head).cumcount().to_numpy()

    key = node_pair * (parallel_rank.max(initial=0) + 1) + parallel_rank
    _, first_arc, edge_of_arc = np.unique(key, return_index=True, return_inverse=True)
    return lower[first_arc], higher[first_arc], edge_of_arc


def _chains_without_dead_ends(u: Ints, v: Ints, kept: Bools) -> tuple[Chains, Bools]:
    """Removes dead ends and loops until none is left. Gives the chains, and the edges in them."""
    is_live = np.ones(len(u), bool)
    while True:
        chains = find_chains(u, v, np.where(is_live, 0, NO_GROUP), kept)
        entry_node, exit_node = chains.nodes(u, v)
        begin = entry_node[chains.first]
        end = exit_node[chains.last]

        is_dead_end = (degrees(u[is_live], v[is_live], len(kept)) == 1) & ~kept
        is_useless = is_dead_end[begin] | is_dead_end[end] | (begin == end)
        if not is_useless.any():
            return chains, is_live
        is_live[chains.edge[is_useless[chains.chain]]] = False
