"""The sequences of links that turn restrictions ban, and what can be driven in spite of them."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanloom.arrays import Bools, Ints, offsets, ranges
from urbanloom.city.osm.restrictions import Restriction, Step
from urbanloom.mobility.osm.links import NO_LINK, Links
from urbanloom.mobility.osm.segments import Segments

# Links that may not all be driven in this order. A banned turn has two.
Ban = tuple[int, ...]


class Successors:
    """The usable links that begin where each link ends."""

    def __init__(self, links: Links, usable: Bools) -> None:
        tail = links.table["tail"].to_numpy()
        self._head = links.table["head"].to_numpy()
        self._usable = np.flatnonzero(usable)
        self._by_tail = self._usable[np.argsort(tail[usable], kind="stable")]
        self._first = offsets(tail[usable], max(tail.max(), self._head.max()) + 1)

    def of(self, link: int) -> list[int]:
        node = self._head[link]
        return list(self._by_tail[self._first[node] : self._first[node + 1]].tolist())

    def pairs(self) -> tuple[Ints, Ints]:
        """Every turn between usable links: the link before it and the link after it."""
        heads = self._head[self._usable]
        counts = np.diff(self._first)[heads]
        return np.repeat(self._usable, counts), self._by_tail[ranges(self._first[heads], counts)]


def junctions_of(restrictions: Iterable[Restriction], vertex_nodes: Ints) -> Ints:
    """The nodes at which restricted movements leave their from way and enter their to way.

    `vertex_nodes` is `OsmExtract.node`.
    """
    vertices = []
    for restriction in restrictions:
        if restriction.steps:
            first = restriction.steps[0]
            last = restriction.steps[-1]
            vertices.append(first.segment if first.is_backward else first.segment + 1)
            vertices.append(last.segment + 1 if last.is_backward else last.segment)
    return np.asarray(vertex_nodes[vertices])


def find_bans(
    restrictions: Iterable[Restriction], segments: Segments, links: Links
) -> tuple[set[Ban], list[Restriction]]:
    """The sequences of links that restrictions ban, and the restrictions that cannot be applied.

    A mandatory movement bans every turn that leaves it, from its first link to its last. A ban on
    a movement that cars cannot make anyway is passed over.
    """
    successors = Successors(links, np.ones(len(links.table), bool))

    def link_of(step: Step) -> int:
        row = np.searchsorted(segments.position, step.segment)
        if row == len(segments) or segments.position[row] != step.segment:
            return NO_LINK
        return int(links.of_segment[row, int(step.is_backward)])

    def is_drivable(path: list[int]) -> bool:
        if NO_LINK in path:
            return False
        return all(after in successors.of(before) for before, after in pairwise(path))

    bans: set[Ban] = set()
    unapplied = []
    for restriction in restrictions:
        if restriction.problem:
            unapplied.append(restriction)
            continue
        path = [link for link, _ in groupby(map(link_of, restriction.steps))]
        if not is_drivable(path):
            if restriction.is_mandatory and path[0] != NO_LINK:
                problem = "The movement that it prescribes cannot be driven on the network's roads"
                unapplied.append(replace(restriction, problem=problem))
        elif restriction.is_mandatory:
            for count in range(1, len(path)):
                others = set(successors.of(path[count - 1])) - {path[count]}
                bans.update((*path[:count], other) for other in others)
        elif len(path) > 1:
            bans.add(tuple(path))
    return bans, unapplied


def without_dead_end_bans(bans: Collection[Ban], links: Links, usable: Bools) -> set[Ban]:
    """Allows the U-turn from each link that has no other way on among the usable links."""
    successors = Successors(links, usable)
    reverse = links.table["reverse"].to_numpy()
    kept = set()
    for ban in bans:
        link = ban[0]
        is_u_turn = ban == (link, reverse[link])
        if not is_u_turn or any((link, after) not in bans for after in successors.of(link)):
            kept.add(ban)
    return kept


def mutually_reachable(links: Links, bans: Collection[Ban] = ()) -> Bools:
    """The largest set of links in which each can be reached from every other, obeying the bans.

    That is the largest strongly connected component of a graph of drivers' states. A state is the
    link being driven, together with the links before it for as long as they could still grow into
    a banned sequence, as in the string matching of Aho and Corasick.
    """
    link_count = len(links.table)
    successors = Successors(links, np.ones(link_count, bool))
    state_of: dict[Ban, int] = {}
    for ban in sorted(bans):
        for count in range(2, len(ban)):
            state_of.setdefault(ban[:count], link_count + len(state_of))
    first_links = sorted({ban[0] for ban in bans})

    # After a link that begins no ban, every turn is free and leaves nothing to remember.
    before, after = successors.pairs()
    is_free = ~np.isin(before, first_links)
    transitions = []
    for driven in [*((link,) for link in first_links), *state_of]:
        for link in successors.of(driven[-1]):
            endings = [(*driven[start:], link) for start in range(len(driven))]
            if not any(ending in bans for ending in endings):
                remembered = (state_of[ending] for ending in endings if ending in state_of)
                transitions.append((state_of.get(driven, driven[0]), next(remembered, link)))
    sources, targets = np.array(transitions, int).reshape(-1, 2).T
    sources = np.concatenate([before[is_free], sources])
    targets = np.concatenate([after[is_free], targets])

    state_count = link_count + len(state_of)
    ones = np.ones(len(sources), bool)
    graph = coo_array((ones, (sources, targets)), shape=(state_count, state_count))
    _, component = connected_components(graph, connection="strong")
    sizes = np.bincount(component)
    link_of_state = np.array([*range(link_count), *(driven[-1] for driven in state_of)])
    is_reachable = np.zeros(link_count, bool)
    if sizes.max() > 1:
        is_reachable[link_of_state[component == sizes.argmax()]] = True
    return is_reachable
