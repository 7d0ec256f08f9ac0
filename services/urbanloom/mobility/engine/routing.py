"""Gives each trip of a plan its route and its expected time."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Ints, Records
from urbanloom.mobility.closures import opens_at
from urbanloom.mobility.engine import random_streams
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.paths import MARGIN_S, LinkTimes, Scratch, find_path, link_seconds
from urbanloom.mobility.engine.rules import BEELINE, DRIVEN, FREE_FLOW, ROUTED, TIMETABLE
from urbanloom.mobility.engine.transit import find_journey
from urbanloom.mobility.engine.walks import ACCESS, EGRESS, walk_seconds, walk_to_link
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import UNROUTED, Plans

# What has happened to a person's selected plan since it was last routed.
SAME, CHANGED, REROUTE = range(3)
_FREE_TRIP = np.dtype([("start", "i4"), ("end", "i4"), ("travel_s", "f8")])
_LEAST_COST_PER_S = 1e-6  # So that a config with no cost of time still gets sensible routes.


class Router(NamedTuple):
    expected: LinkTimes
    free: LinkTimes
    scratch: Scratch
    free_trips: (
        Records  # By row: the last free-flow time that was worked out, and between which links.
    )

    @classmethod
    def on_empty_roads(cls, free: LinkTimes, roads: Network, plans: Plans) -> "Router":
        return cls(free, free, Scratch.over(roads), np.zeros(plans.row[-1], _FREE_TRIP))


def route_plans(world: World, plans: Plans, router: Router, status: Ints, key: int) -> Plans:
    """Route the selected plans that lack a route, are marked for it, or have changed and now meet a closure."""
    person, spare = 0, int(np.diff(plans.row).max()) * (len(router.scratch.visits) + 2)
    while (person := _route_from(person, world, plans, router, status, key, spare)) < len(status):
        plans = _with_room(plans, spare)
    return plans


def _with_room(plans: Plans, spare: int) -> Plans:
    """Drop the routes that no plan has any more, and grow if that is not enough."""
    live = plans.in_use(trips=True) & (plans.steps["links"] > 0)
    starts, first, shared = np.unique(
        plans.steps["route"][live], return_index=True, return_inverse=True
    )
    counts = plans.steps["links"][live][first]
    plans.steps["route"][live], used = (np.cumsum(counts) - counts)[shared], int(counts.sum())
    size = used + used // 2 + 2 * spare
    routes = plans.routes if size <= len(plans.routes) else np.empty(size + used // 2, np.int32)
    _pack(plans.routes, starts, counts, routes)
    return plans._replace(routes=routes, routes_used=np.array([used]))


@kernel
def _pack(routes: Ints, starts: Ints, counts: Ints, packed: Ints) -> None:
    used = 0
    for route in range(len(starts)):
        for position in range(counts[route]):
            packed[used + position] = routes[starts[route] + position]
        used += counts[route]


@njit(cache=True, nogil=True, inline="always")  # A kernel may not return a slice.
def selected_plan(plans: Plans, person: int) -> Records:
    slot, row = plans.selected[person], plans.row[person]
    return plans.steps[slot, row : row + plans.length[slot, person]]


@inlined
def leaves_at(world: World, step: Records, arrival_s: float) -> float:
    """When someone who arrives at an activity leaves it."""
    end_s: float = step.end_s
    if math.isnan(end_s) or (
        world.traffic.earlier_of_end_and_duration and arrival_s + step.duration_s < end_s
    ):
        end_s = arrival_s + step.duration_s
    return max(end_s, arrival_s)


@kernel
def _route_from(
    first: int, world: World, plans: Plans, router: Router, status: Ints, key: int, spare: int
) -> int:
    """Returns the person at whom the room for routes ran out."""
    for person in range(first, len(status)):
        plan = selected_plan(plans, person)
        if status[person] == REROUTE or (
            status[person] == CHANGED and _is_unfit(world, plans, router, plan)
        ):
            if plans.routes_used[0] + spare > len(plans.routes):
                return person
            weight = random_streams.lognormal(
                world.route_randomness, random_streams.mix(key, person)
            )
            time_s = 0.0
            for trip in range(len(plan) - 1):
                # By default MATSim plans with the stated end time, even for one who comes later.
                if not (math.isnan(plan[trip].end_s) or world.traffic.plans_with_delays):
                    time_s = 0.0
                time_s = leaves_at(world, plan[trip], time_s)
                time_s += _route(world, plans, router, person, trip, weight, time_s)
    return len(status)


@inner
def _is_unfit(world: World, plans: Plans, router: Router, plan: Records) -> bool:
    time_s = 0.0
    for step in plan[:-1]:
        time_s = leaves_at(world, step, time_s)
        kind = world.modes[step.mode].kind
        if kind != TIMETABLE and (
            step.links == UNROUTED or (kind != DRIVEN and not step.travel_s >= 0)
        ):
            return True
        time_s += walk_seconds(step.access_s)
        if step.links > 0 and len(world.gates.windows):
            for link in plans.routes[step.route + 1 : step.route + step.links]:
                if opens_at(world.gates, link, step.mode, time_s, MARGIN_S) > time_s:
                    return True
                time_s += link_seconds(router.expected, link, time_s)
        elif step.travel_s > 0:
            time_s += step.travel_s
        time_s += walk_seconds(step.egress_s)
    return False


@inner
def _route(
    world: World, plans: Plans, router: Router, person: int, trip: int, weight: float, time_s: float
) -> float:
    """Returns the trip's expected time. `weight` is this person's on distance."""
    plan, group, networks = selected_plan(plans, person), world.group[person], world.networks
    here, there, mode = plan[trip], plan[trip + 1], world.modes[plan[trip].mode]
    here.links, here.distance_m = 0, mode.detour * math.hypot(there.x - here.x, there.y - here.y)
    here.access_s = here.egress_s = math.nan
    if mode.kind == TIMETABLE:
        find_journey(world.timetable, world.scoring, group, here, there, time_s)
        here.links, here.travel_s = UNROUTED, world.timetable.found[0].time_s - time_s
        return float(here.travel_s)
    if mode.kind == BEELINE:
        here.travel_s = int(here.distance_m / mode.speed_ms)
        return float(here.travel_s)
    start, end = networks.access[mode.network, here.link], networks.access[mode.network, there.link]
    if mode.kind == FREE_FLOW:
        known = router.free_trips[plans.row[person] + trip]
        if known.start != start or known.end != end or len(world.changes):
            driven_s = _search(
                world, router.free, router.scratch, here.mode, 1.0, 0.0, start, end, time_s
            )
            known.start, known.end, known.travel_s = (
                start,
                end,
                int(driven_s) + link_seconds(router.free, end, time_s),
            )
        here.travel_s = int(known.travel_s * mode.slowness) * (start != end)
        here.distance_m *= start != end
        return float(here.travel_s)
    if world.walks.wanted:
        here.access_s, here.access_m = walk_to_link(world.walks, here, mode.network, ACCESS, start)
        here.egress_s, here.egress_m = walk_to_link(world.walks, there, mode.network, EGRESS, end)
        time_s += walk_seconds(here.access_s)
    rates, times = (
        world.scoring.travel[group, here.mode],
        router.expected if mode.kind == DRIVEN else router.free,
    )
    per_s = max(world.scoring.rates[group].performing - rates.per_s, _LEAST_COST_PER_S)
    travel_s = _search(
        world,
        times,
        router.scratch,
        here.mode,
        per_s,
        max(-rates.per_m, 0.0) * weight,
        start,
        end,
        time_s,
    )
    here.travel_s = int(
        travel_s + link_seconds(times, end, time_s) * (mode.kind == ROUTED and start != end)
    )
    _keep_route(world, plans, router.scratch.search.via, here, start, end)
    return float(walk_seconds(here.access_s) + here.travel_s + walk_seconds(here.egress_s))


@inlined
def _search(
    world: World,
    times: LinkTimes,
    scratch: Scratch,
    mode: int,
    per_s: float,
    per_m: float,
    start: int,
    end: int,
    time_s: float,
) -> float:
    """The seconds from the end of one link to the start of another."""
    if start == end:
        return 0.0
    networks, traveller = world.networks, (int(world.modes[mode].network), int(mode), per_s, per_m)
    origin, target = networks.head[start], networks.tail[end]
    return (
        find_path(networks, times, world.gates, scratch, traveller, origin, target, time_s) - time_s
    )


@inlined
def _keep_route(world: World, plans: Plans, via: Ints, step: Records, start: int, end: int) -> None:
    first = last = plans.routes_used[0]
    step.distance_m, link = 0.0, end
    while start != end and link >= 0:
        plans.routes[last], last = link, last + 1
        step.distance_m += world.networks.length_m[link]
        link = via[world.networks.tail[link]]
    plans.routes[last] = start
    step.route, step.links, plans.routes_used[0] = first, last + 1 - first, last + 1
    while first < last:
        plans.routes[first], plans.routes[last] = plans.routes[last], plans.routes[first]
        first, last = first + 1, last - 1
