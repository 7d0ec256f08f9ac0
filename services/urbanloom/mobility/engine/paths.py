"""The cheapest way over links whose times change during the day: A*, steered by landmarks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.mobility.closures import ClosureWindows, opens_at
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.network import Network
from urbanloom.routing.paths import Graph, Search, pop_nearest, relax, shortest_tree

# Drivers do not plan to slip through just before a closure: a little delay would cost them hours.
MARGIN_S = 300
_LANDMARKS = 8
_NO_WAY = 1e12  # Longer than any way, but finite, so that two of them cancel.
_ARC = np.dtype([("link", "i4"), ("head", "i4"), ("length_m", "f8")])
_VISIT = np.dtype([("cost", "f8"), ("time_s", "f8"), ("left", "f8")])


class Networks(NamedTuple):
    """A graph for each network mode. The arcs that leave node n in graph g are arcs[first[g, n] : first[g, n + 1]]."""

    first: Ints
    arcs: np.ndarray
    tail: Ints
    head: Ints
    length_m: Floats
    access: Ints  # By graph and link: the link itself, or the nearest that the mode can use.
    bounds: Floats  # By graph, node, seconds or metres, and landmark. No way is shorter than the greatest difference.


class LinkTimes(NamedTuple):
    seconds: Floats  # By time of entry and link.
    bin_s: float


class Scratch(NamedTuple):
    search: Search
    visits: np.ndarray

    @classmethod
    def over(cls, roads: Network) -> "Scratch":
        return cls(Search.among(len(roads.xy)), np.zeros(len(roads.xy), _VISIT))


def make_networks(roads: Network, modes: Sequence[str], visited: Ints, least_s: Floats) -> Networks:
    """`visited` are the links of the activities, and `least_s` is each link's shortest time."""
    first = np.zeros((len(modes), len(roads.xy) + 1), np.int32)
    access = np.zeros((len(modes), len(roads)), np.int32)
    bounds = np.zeros((len(modes), len(roads.xy), 2, 2 * _LANDMARKS), np.float32)
    arcs = [np.zeros(0, _ARC)]
    for number, mode in enumerate(modes):
        allowed = roads.allows(mode)
        if not allowed.any():
            continue
        access[number] = roads.entries(mode)
        # A way between two links of the connected part never leaves it.
        connected = roads.connected(mode)
        links = np.flatnonzero(connected if connected[access[number, visited]].all() else allowed)
        graph = Graph.of(roads.tail[links], roads.head[links], len(roads.xy))
        first[number], out = graph.start + sum(map(len, arcs)), links[graph.out]
        arcs.append(np.rec.fromarrays([out, roads.head[out], roads.length_m[out]], dtype=_ARC))
        bounds[number] = _bounds(graph, least_s[links], roads.length_m[links])
    return Networks(
        first, np.concatenate(arcs), roads.tail, roads.head, roads.length_m, access, bounds
    )


def _bounds(graph: Graph, least_s: Floats, length_m: Floats) -> Floats:
    """Each landmark is the node farthest from those before it."""
    bounds, backward = np.zeros((graph.nodes, 2, _LANDMARKS, 2)), graph.reversed()
    away = shortest_tree(graph, length_m, graph.tail[:1])[0]
    for number in range(_LANDMARKS):
        landmark = np.where(np.isfinite(away), away, -1).argmax(axis=0, keepdims=True)
        for measure, weight in enumerate((least_s, length_m)):
            bounds[:, measure, number, 0] = shortest_tree(graph, weight, landmark)[0]
            bounds[:, measure, number, 1] = -shortest_tree(backward, weight, landmark)[0]
        away = np.minimum(away if number else np.inf, bounds[:, 1, number, 0])
    return np.nan_to_num(bounds, posinf=_NO_WAY, neginf=-_NO_WAY).reshape(graph.nodes, 2, -1)


@inlined
def link_seconds(times: LinkTimes, link: int, time_s: float) -> float:
    seconds: float = times.seconds[int(min(time_s / times.bin_s, len(times.seconds) - 1)), link]
    return seconds


@inner
def find_path(
    networks: Networks,
    times: LinkTimes,
    gates: ClosureWindows,
    scratch: Scratch,
    traveller: tuple[int, int, float, float],
    origin: int,
    target: int,
    departure_s: float,
) -> float:
    """When the traveller (graph, mode, cost of a second, cost of a metre) reaches a node.

    There must be a way, which is left in the search's `via`.
    One who meets a closed link waits for it to open.
    """
    graph, mode, per_s, per_m = traveller
    search, visits, first, bounds = (
        scratch.search,
        scratch.visits,
        networks.first[graph],
        networks.bounds[graph],
    )
    for index in range(search.counts[0]):
        search.distance[search.reached[index]], search.heap_place[search.reached[index]] = (
            np.inf,
            -1,
        )
    search.counts[0] = search.counts[1] = 0
    visits[origin].cost, visits[origin].time_s = 0.0, departure_s
    relax(search, origin, 0.0, -1)
    node = pop_nearest(search)
    while node != target:
        cost, time_s = visits[node].cost, visits[node].time_s
        for index in range(first[node], first[node + 1]):
            arc = networks.arcs[index]
            entry_s = opens_at(gates, arc.link, mode, time_s, MARGIN_S)
            exit_s = entry_s + link_seconds(times, arc.link, entry_s)
            total, visit = cost + per_s * (exit_s - time_s) + per_m * arc.length_m, visits[arc.head]
            if search.distance[arc.head] == np.inf:
                visit.left = per_s * _least(bounds, 0, arc.head, target) + per_m * _least(
                    bounds, 1, arc.head, target
                )
            elif total >= visit.cost:
                continue
            visit.cost, visit.time_s = total, exit_s
            relax(search, arc.head, total + visit.left, arc.link)
        node = pop_nearest(search)
    arrival_s: float = visits[target].time_s
    return arrival_s


@inlined
def _least(bounds: Floats, measure: int, node: int, target: int) -> float:
    # Two running maxima, since each comparison waits for the last.
    outward = inward = np.float32(0)
    for landmark in range(0, 2 * _LANDMARKS, 2):
        ahead = bounds[target, measure, landmark] - bounds[node, measure, landmark]
        behind = bounds[target, measure, landmark + 1] - bounds[node, measure, landmark + 1]
        outward, inward = (
            ahead if ahead > outward else outward,
            behind if behind > inward else inward,
        )
    return float(outward if outward > inward else inward)
