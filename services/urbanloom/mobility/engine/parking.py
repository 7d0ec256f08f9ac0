"""Where drivers park when a closure cuts their door off from the rest of the network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from urbanloom.arrays import Bools, Floats, Ints, Records, offsets
from urbanloom.errors import InputError
from urbanloom.mobility.closures import DIVERT, Closure, closed_links
from urbanloom.mobility.engine.kernels import inlined
from urbanloom.mobility.engine.turn_graph import TurnGraph, make_turn_graph
from urbanloom.mobility.network import Network

NO_WINDOW = -1
NO_PART = -1

_WINDOW = np.dtype(
    [
        ("start_s", "i4"),
        ("end_s", "i4"),
        ("mode", "i4"),
        ("instead", "i4"),
        ("part", "i4"),
        ("walk_m", "f4"),
    ]
)


@dataclass(frozen=True, eq=False)
class CutOff:
    """The links that a car can no longer both reach and leave. Each array has a value for each.

    Attributes:
        links: Their positions. The closed links are among them.
        instead: The position of the link on which the driver parks.
        walk_m: The walk along the streets from there to the link's middle.
        part: A number that links share if cars can still drive between them, or NO_PART.
    """

    links: Ints
    instead: Ints
    walk_m: Floats
    part: Ints


class Parking(NamedTuple):
    """Link l is cut off in windows[first[l] : first[l + 1]]. Their fields are those of CutOff."""

    first: Ints
    windows: Records
    walk_ms: float


def find_cut_off(roads: Network, mode: str, is_closed: Bools) -> CutOff:
    """Find the links that drop out of the largest strongly connected part when some are closed.

    Turn restrictions count. The driver parks on the other side of the same street if that is still
    open, and otherwise at the open junction from which the walk along the streets is shortest.

    Args:
        roads: The network.
        mode: The mode that is barred.
        is_closed: For each link, whether it is closed.

    Returns:
        Those links, each with its place to park.
    """
    allowed = roads.allows(mode)
    turns = make_turn_graph(roads, mode, np.flatnonzero(allowed))
    was_connected, _ = _connected_parts(turns, allowed)
    is_connected, part = _connected_parts(turns, allowed & ~is_closed)
    if not is_connected.any():
        raise InputError(
            f"The changes leave no streets on which a {mode} can go anywhere and back."
        )
    links = np.flatnonzero((was_connected | (allowed & is_closed)) & ~is_connected)

    # A trip begins and ends at the head of its link. The shortest link there adds the least.
    open_links = np.flatnonzero(is_connected)
    longest_first = open_links[np.argsort(-roads.length_m[open_links], kind="stable")].tolist()
    link_into = {roads.head[link]: link for link in longest_first}
    link_between = {(roads.tail[link], roads.head[link]): link for link in longest_first}
    away_m, nearest_node = _walks_from(roads, np.array(list(link_into)))

    instead = links.copy()
    walk_m = np.zeros(len(links))
    for index, link in enumerate(links):
        tail = roads.tail[link]
        head = roads.head[link]
        node = head if away_m[head] < away_m[tail] else tail
        if (head, tail) in link_between:
            instead[index] = link_between[head, tail]
        elif np.isfinite(away_m[node]):
            instead[index] = link_into[nearest_node[node]]
            walk_m[index] = away_m[node] + roads.length_m[link] / 2
    return CutOff(links, instead, walk_m, part[links])


def make_parking(
    closures: Sequence[Closure], roads: Network, modes: Sequence[str], walk_ms: float
) -> Parking:
    """Work out the places to park for each stretch of time in which the same closures hold."""
    links = [np.zeros(0, int)]
    windows = [np.zeros(0, _WINDOW)]
    for number, mode in enumerate(modes):
        barring = [one for one in closures if one.rule == DIVERT and mode in one.modes]
        moments_s = {one.start_s for one in barring} | {one.end_s for one in barring}
        for start_s, end_s in pairwise(sorted(moments_s)):
            in_force = [one for one in barring if one.start_s <= start_s < one.end_s]
            if not in_force:
                continue
            cut_off = find_cut_off(roads, mode, closed_links(in_force, roads))
            columns = (start_s, end_s, number, cut_off.instead, cut_off.part, cut_off.walk_m)
            links.append(cut_off.links)
            windows.append(np.rec.fromarrays(np.broadcast_arrays(*columns), dtype=_WINDOW))

    link = np.concatenate(links)
    by_link = np.concatenate(windows)[np.argsort(link, kind="stable")]
    return Parking(offsets(link, len(roads)).astype(np.int32), by_link, walk_ms)


@inlined
def parking_window(parking: Parking, link: int, mode: int, start_s: float, end_s: float) -> int:
    """The first window in which a link is cut off between two times, or NO_WINDOW."""
    for index in range(parking.first[link], parking.first[link + 1]):
        window = parking.windows[index]
        if window.mode == mode and window.start_s <= end_s and start_s < window.end_s:
            return index
    return NO_WINDOW


def _connected_parts(turns: TurnGraph, is_open: Bools) -> tuple[Bools, Ints]:
    """For each link, whether it is in the largest strongly connected part, and its part."""
    usable = is_open[turns.link]
    tail = turns.tail[usable]
    head = turns.head[usable]
    size = len(turns.node)
    adjacency = coo_array((np.ones(len(tail), bool), (tail, head)), shape=(size, size))
    _, component = connected_components(adjacency, connection="strong")

    is_internal = component[tail] == component[head]
    arc_link = turns.link[usable][is_internal]
    arc_part = component[tail[is_internal]]
    largest = np.bincount(arc_part, minlength=1).argmax()

    part = np.full(len(is_open), NO_PART)
    part[arc_link] = arc_part
    in_largest = np.zeros(len(is_open), bool)
    in_largest[arc_link[arc_part == largest]] = True
    return in_largest, part


def _walks_from(roads: Network, sources: Ints) -> tuple[Floats, Ints]:
    """For each node, the metres along any links to the nearest of some nodes, and which that is."""
    size = len(roads.xy)
    # A sparse matrix would add up the lengths of parallel links, so only one of them is given.
    _, distinct = np.unique(roads.tail.astype(np.int64) * size + roads.head, return_index=True)
    ends = (roads.tail[distinct], roads.head[distinct])
    streets = coo_array((roads.length_m[distinct], ends), shape=(size, size)).tocsr()
    away_m, _, nearest = dijkstra(
        streets, directed=False, indices=sources, return_predecessors=True, min_only=True
    )
    return away_m, nearest
