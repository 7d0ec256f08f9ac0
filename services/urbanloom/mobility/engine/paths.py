"""The least-cost path over links whose times change during the day: A* with landmarks."""

from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.closures import ACCESS_ONLY, DIVERT, ClosureWindows, opens_at
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.engine.search_graphs import LANDMARKS, METRES, SECONDS, SearchGraphs
from urbanloom.routing.paths import NO_ARC, Search, pop_nearest, relax

# Drivers do not plan to slip through just before a closure, since any delay would trap them.
MARGIN_S = 300
NO_VERTEX = -1

# A barred link is not taken out of the graph, but costs as much as a detour this many times its
# length. So every trip still has a path, and drives as little as it can on such links.
_ACCESS_ONLY_FACTOR = 1e4
_DIVERT_FACTOR = 1e7
_LEAST_PENALISED_M = 50
_DETOUR_S_PER_M = 0.1

_LABEL = np.dtype(
    [
        ("cost", "f8"),  # Of the best path to the vertex so far.
        ("time_s", "f8"),  # When that path arrives.
        ("remaining", "f8"),  # A lower bound of the cost from here to the target.
        ("previous", "i8"),  # The vertex before this one on that path.
    ]
)


class LinkTimes(NamedTuple):
    """How long links take."""

    seconds: Floats  # By the time bin in which the link is entered, and by link.
    bin_s: float


class Traveller(NamedTuple):
    """Whom a path is for."""

    graph: int
    mode: int
    cost_per_s: float
    cost_per_m: float


class PathMemory(NamedTuple):
    """What one search leaves behind, by vertex. The next search uses it again."""

    search: Search
    labels: Records

    @classmethod
    def over(cls, graphs: SearchGraphs) -> "PathMemory":
        _, vertex_count = graphs.node.shape
        return cls(Search.among(vertex_count), np.zeros(vertex_count, _LABEL))


@inlined
def link_seconds(times: LinkTimes, link: int, time_s: float) -> float:
    """How long a link takes for someone who enters it at a time."""
    time_bin = int(min(time_s / times.bin_s, len(times.seconds) - 1))
    seconds: float = times.seconds[time_bin, link]
    return seconds


@inlined
def penalty_factor(closures: ClosureWindows, link: int, mode: int, time_s: float) -> float:
    """How strongly a driver who would enter a link at a time avoids it. An open link has 0."""
    factor = 0.0
    for index in range(closures.first[link], closures.first[link + 1]):
        window = closures.windows[index]
        if window.mode == mode and window.start_s - MARGIN_S <= time_s < window.end_s:
            if window.rule == DIVERT:
                factor += _DIVERT_FACTOR
            elif window.rule == ACCESS_ONLY:
                factor += _ACCESS_ONLY_FACTOR
    return factor


@inner
def find_path(
    graphs: SearchGraphs,
    times: LinkTimes,
    closures: ClosureWindows,
    memory: PathMemory,
    traveller: Traveller,
    start: int,
    end: int,
    departure_s: float,
    obeys_turns: bool,
) -> int:
    """Find the least-cost path from the end of one link to the beginning of another.

    A path costs cost_per_s times its seconds, with any wait for a closure to end, plus cost_per_m
    times its metres.

    Args:
        graphs: The graphs of all network modes.
        times: The link times to expect.
        closures: When links are closed.
        memory: Receives the path. `search.via` and `labels.previous` lead back along it.
        traveller: The graph, the mode and the costs.
        start: The position of the link that the trip starts on.
        end: The position of the link that it must be able to enter.
        departure_s: When the trip starts, in seconds after midnight.
        obeys_turns: Whether turn restrictions count.

    Returns:
        The path's last vertex, or NO_VERTEX if there is no path.
    """
    graph, mode, cost_per_s, cost_per_m = traveller
    search = memory.search
    labels = memory.labels
    first = graphs.first[graph]
    node = graphs.node[graph]
    landmarks = graphs.landmark_distances[graph]
    target = graphs.tail[end]

    _clear(search)
    origin = graphs.vertex_after[graph, start] if obeys_turns else graphs.head[start]
    labels[origin].cost = 0.0
    labels[origin].time_s = departure_s
    relax(search, origin, 0.0, NO_ARC)

    while heap_size(search):
        vertex = pop_nearest(search)
        if node[vertex] == target and _next_vertex(graphs, graph, vertex, end) != NO_VERTEX:
            return vertex

        cost = labels[vertex].cost
        time_s = labels[vertex].time_s
        for index in range(first[vertex], first[vertex + 1]):
            arc = graphs.arcs[index]
            entry_s = time_s
            penalty = 0.0
            if closures.first[arc.link] != closures.first[arc.link + 1]:
                entry_s = opens_at(closures, arc.link, mode, time_s, MARGIN_S)
                factor = penalty_factor(closures, arc.link, mode, entry_s)
                detour_m = factor * (arc.length_m + _LEAST_PENALISED_M)
                penalty = detour_m * (cost_per_m + cost_per_s * _DETOUR_S_PER_M)
            exit_s = entry_s + link_seconds(times, arc.link, entry_s)
            total = cost + cost_per_s * (exit_s - time_s) + cost_per_m * arc.length_m + penalty

            head = arc.head if obeys_turns else node[arc.head]
            label = labels[head]
            if search.distance[head] == np.inf:
                least_s = _lower_bound(landmarks, SECONDS, node[head], target)
                least_m = _lower_bound(landmarks, METRES, node[head], target)
                label.remaining = cost_per_s * least_s + cost_per_m * least_m
            elif total >= label.cost:
                continue
            label.cost = total
            label.time_s = exit_s
            label.previous = vertex
            relax(search, head, total + label.remaining, arc.link)

    return NO_VERTEX


@inner
def breaks_turn_restriction(graphs: SearchGraphs, graph: int, route: Ints) -> bool:
    """Whether a route, from its start link to its end link, holds a banned sequence."""
    vertex = int(graphs.vertex_after[graph, route[0]])
    for link in route[1:]:
        vertex = _next_vertex(graphs, graph, vertex, link)
        if vertex == NO_VERTEX:
            return True
    return False


@inlined
def heap_size(search: Search) -> int:
    _, size = search.counts
    return int(size)


@inlined
def _clear(search: Search) -> None:
    """Forget the last search, which may have ended with vertices still in its heap."""
    reached_count, _ = search.counts
    for vertex in search.reached[:reached_count]:
        search.distance[vertex] = np.inf
        search.heap_place[vertex] = -1
    search.counts[:] = 0


@inlined
def _next_vertex(graphs: SearchGraphs, graph: int, vertex: int, link: int) -> int:
    """Where a link that leaves a vertex's node leads, or NO_VERTEX if that turn is banned."""
    if graphs.node[graph, vertex] == vertex:
        return int(graphs.vertex_after[graph, link])
    for index in range(graphs.first[graph, vertex], graphs.first[graph, vertex + 1]):
        if graphs.arcs[index].link == link:
            return int(graphs.arcs[index].head)
    return NO_VERTEX


@inlined
def _lower_bound(landmarks: Floats, measure: int, node: int, target: int) -> float:
    """By the triangle inequality, no path is shorter than the greatest difference of distances."""
    # Two running maxima are quicker than one, since each comparison waits for the one before.
    outward = np.float32(0)
    inward = np.float32(0)
    for column in range(0, 2 * LANDMARKS, 2):
        ahead = landmarks[target, measure, column] - landmarks[node, measure, column]
        behind = landmarks[target, measure, column + 1] - landmarks[node, measure, column + 1]
        outward = ahead if ahead > outward else outward
        inward = behind if behind > inward else inward
    return float(outward if outward > inward else inward)
