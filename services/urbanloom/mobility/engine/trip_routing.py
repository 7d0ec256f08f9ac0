"""Gives one trip its route, its walks and its expected time."""

import math
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Records
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.engine.parking import NO_PART, NO_WINDOW, Parking, parking_window
from urbanloom.mobility.engine.paths import (
    NO_VERTEX,
    LinkTimes,
    PathMemory,
    Traveller,
    find_path,
    link_seconds,
)
from urbanloom.mobility.engine.raptor import find_journey
from urbanloom.mobility.engine.rules import BEELINE, DRIVEN, FREE_FLOW, ROUTED, TIMETABLE
from urbanloom.mobility.engine.walks import ACCESS, EGRESS, walk_seconds, walk_to_link
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import UNROUTED, Plans
from urbanloom.routing.paths import NO_ARC

_FREE_FLOW_TRIP = np.dtype([("start", "i4"), ("end", "i4"), ("travel_s", "f8")])
_LEAST_COST_PER_S = 1e-6  # So that a config with no cost of time still gets sensible routes.
# Drivers park outside if a door would be cut off before they are sure to have left or reached it.
_PARKING_MARGIN_S = 600
_SLOWEST_BEELINE_MS = 5


class Router(NamedTuple):
    """The link times that routes are planned by, and the memory that planning needs."""

    expected: LinkTimes
    free_flow: LinkTimes
    memory: PathMemory
    free_flow_trips: Records  # By row: the last free-flow time worked out, and its two links.

    @classmethod
    def on_empty_roads(cls, world: World, free_flow: LinkTimes, plans: Plans) -> "Router":
        known_trips = np.zeros(plans.row[-1], _FREE_FLOW_TRIP)
        return cls(free_flow, free_flow, PathMemory.over(world.graphs), known_trips)


@inner
def route_trip(
    world: World,
    plans: Plans,
    router: Router,
    person: int,
    row: int,
    distance_weight: float,
    departure_s: float,
) -> float:
    """Plan one trip of a person's selected plan.

    On the network, a second costs what it would earn at an activity plus the mode's disutility of
    travel. A metre costs the mode's disutility of distance times `distance_weight`.

    Args:
        world: The scenario.
        plans: The plans. The trip's step is filled in, and its route is added to `plans.routes`.
        router: The link times.
        person: The person's position in the population.
        row: The row of the step that the trip leaves.
        distance_weight: The person's random weight on distance, with a mean of 1.
        departure_s: When the trip starts, in seconds after midnight.

    Returns:
        The seconds that the trip is expected to take from door to door.
    """
    step = plans.steps[plans.selected[person], row]
    destination = plans.steps[plans.selected[person], row + 1]
    subpopulation = world.subpopulation[person]
    mode = world.modes[step.mode]
    beeline_m = math.hypot(destination.x - step.x, destination.y - step.y)
    step.links = 0
    step.distance_m = mode.beeline_factor * beeline_m
    step.access_s = math.nan
    step.egress_s = math.nan

    if mode.kind == TIMETABLE:
        find_journey(world.timetable, world.scoring, subpopulation, step, destination, departure_s)
        step.links = UNROUTED
        step.travel_s = world.timetable.found[0].time_s - departure_s
        return float(step.travel_s)

    if mode.kind == BEELINE:
        step.travel_s = int(step.distance_m / mode.speed_ms)
        return float(step.travel_s)

    start = int(world.graphs.entry_link[mode.graph, step.link])
    end = int(world.graphs.entry_link[mode.graph, destination.link])
    if mode.kind == FREE_FLOW:
        _time_by_free_flow(world, router, step, row, start, end, departure_s)
        return float(step.travel_s)

    walks = world.walks
    if walks.wanted:
        step.access_s, step.access_m = walk_to_link(walks, step, mode.graph, ACCESS, start)
        step.egress_s, step.egress_m = walk_to_link(walks, destination, mode.graph, EGRESS, end)
    if len(world.parking.windows):
        start, end = _park_outside(world.parking, step, start, end, departure_s, beeline_m)
    departure_s += walk_seconds(step.access_s)

    rates = world.scoring.travel[subpopulation, step.mode]
    cost_per_s = max(world.scoring.rates[subpopulation].performing - rates.per_s, _LEAST_COST_PER_S)
    cost_per_m = max(-rates.per_m, 0.0) * distance_weight
    traveller = Traveller(int(mode.graph), int(step.mode), cost_per_s, cost_per_m)
    times = router.expected if mode.kind == DRIVEN else router.free_flow
    last_vertex, travel_s = _search(world, times, router.memory, traveller, start, end, departure_s)
    if mode.kind == ROUTED and start != end:
        travel_s += link_seconds(times, end, departure_s)
    step.travel_s = int(travel_s)
    _store_route(world, plans, router.memory, step, start, end, last_vertex)
    return float(walk_seconds(step.access_s) + step.travel_s + walk_seconds(step.egress_s))


@inlined
def _time_by_free_flow(
    world: World, router: Router, step: Records, row: int, start: int, end: int, departure_s: float
) -> None:
    """Give a teleported trip its multiple of a car's time on empty roads."""
    mode = world.modes[step.mode]
    times = router.free_flow
    known = router.free_flow_trips[row]
    if known.start != start or known.end != end or len(times.seconds) > 1:
        quickest = Traveller(int(mode.graph), int(step.mode), 1.0, 0.0)
        _, driven_s = _search(world, times, router.memory, quickest, start, end, departure_s)
        known.start = start
        known.end = end
        known.travel_s = int(driven_s) + link_seconds(times, end, departure_s)

    if start == end:
        step.travel_s = 0
        step.distance_m = 0.0
    else:
        step.travel_s = int(known.travel_s * mode.free_flow_factor)


@inlined
def _park_outside(
    parking: Parking, step: Records, start: int, end: int, departure_s: float, beeline_m: float
) -> tuple[int, int]:
    """The links that a trip drives between if a door is cut off. The step gains the walks."""
    gone_s = departure_s + _PARKING_MARGIN_S
    arrived_s = gone_s + beeline_m / _SLOWEST_BEELINE_MS
    at_start = parking_window(parking, start, step.mode, departure_s, gone_s)
    at_end = parking_window(parking, end, step.mode, departure_s, arrived_s)

    if at_start != NO_WINDOW and at_end != NO_WINDOW:
        part = parking.windows[at_start].part
        if part != NO_PART and part == parking.windows[at_end].part:
            return start, end  # Both doors lie in the same part that is cut off.

    if at_start != NO_WINDOW:
        start = parking.windows[at_start].instead
        walk_m = parking.windows[at_start].walk_m
        step.access_s, step.access_m = _longer_walk(parking, step.access_s, step.access_m, walk_m)
    if at_end != NO_WINDOW:
        end = parking.windows[at_end].instead
        walk_m = parking.windows[at_end].walk_m
        step.egress_s, step.egress_m = _longer_walk(parking, step.egress_s, step.egress_m, walk_m)
    return start, end


@inlined
def _longer_walk(
    parking: Parking, walk_s: float, walk_m: float, added_m: float
) -> tuple[float, float]:
    """The seconds and metres of a walk with some metres added. NaN seconds mean no walk."""
    if not added_m:
        return float(walk_s), float(walk_m)
    added_s = float(math.ceil(added_m / parking.walk_ms))
    if math.isnan(walk_s):
        return added_s, float(added_m)
    return walk_s + added_s, float(walk_m + added_m)


@inlined
def _search(
    world: World,
    times: LinkTimes,
    memory: PathMemory,
    traveller: Traveller,
    start: int,
    end: int,
    departure_s: float,
) -> tuple[int, float]:
    """The path's last vertex, and the seconds from the end of one link to the start of another.

    Where turn restrictions leave no path at all, they are broken, so that nobody is stranded.
    """
    if start == end:
        return NO_VERTEX, 0.0

    graphs = world.graphs
    closures = world.closures
    for obeys_turns in (True, False):
        vertex = find_path(
            graphs, times, closures, memory, traveller, start, end, departure_s, obeys_turns
        )
        if vertex != NO_VERTEX:
            break
    return vertex, memory.labels[vertex].time_s - departure_s


@inlined
def _store_route(
    world: World,
    plans: Plans,
    memory: PathMemory,
    step: Records,
    start: int,
    end: int,
    vertex: int,
) -> None:
    """Add the path that ends at a vertex to `plans.routes`, with its start link and end link."""
    routes = plans.routes
    first = plans.routes_used[0]
    last = first
    step.distance_m = 0.0

    # The path is known from its end, so it is written backwards and then turned round.
    link = end if start != end else NO_ARC
    while link != NO_ARC:
        routes[last] = link
        last += 1
        step.distance_m += world.graphs.length_m[link]
        link = memory.search.via[vertex]
        vertex = memory.labels[vertex].previous
    routes[last] = start

    step.route = first
    step.links = last + 1 - first
    plans.routes_used[0] = last + 1
    while first < last:
        routes[first], routes[last] = routes[last], routes[first]
        first += 1
        last -= 1
