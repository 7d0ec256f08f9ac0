"""Routes the plans that need it, and keeps the store of routes small."""

import math

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Ints, Records
from urbanloom.mobility.closures import opens_at
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.paths import (
    MARGIN_S,
    breaks_turn_restriction,
    link_seconds,
    penalty_factor,
)
from urbanloom.mobility.engine.random_streams import lognormal, mix
from urbanloom.mobility.engine.rules import DRIVEN, TIMETABLE
from urbanloom.mobility.engine.search_graphs import SearchGraphs
from urbanloom.mobility.engine.trip_routing import Router, route_trip
from urbanloom.mobility.engine.walks import walk_seconds
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import UNROUTED, Plans

# What a person's selected plan needs before the next day.
KEEP_ROUTES = 0
CHECK_ROUTES = 1  # It is routed anew if it lacks a route or meets a closure.
REROUTE = 2


def route_plans(world: World, plans: Plans, router: Router, needs: Ints, key: int) -> Plans:
    """Route the selected plans that need it. All the trips of such a plan are routed.

    Args:
        world: The scenario.
        plans: The plans, whose steps are changed in place.
        router: The link times to plan by.
        needs: For each person, KEEP_ROUTES, CHECK_ROUTES or REROUTE.
        key: That of the day's random stream for routes.

    Returns:
        The plans, whose store of routes may have been replaced by a larger one.
    """
    longest_route = len(router.memory.labels) + 2
    room_for_a_plan = int(np.diff(plans.row).max()) * longest_route
    person = 0
    while True:
        person = _route_from(person, world, plans, router, needs, key, room_for_a_plan)
        if person == len(needs):
            return plans
        plans = _with_room(plans, room_for_a_plan)


def illegal_routes(world: World, plans: Plans) -> Bools:
    """By slot and row, the trips whose routes break a turn restriction."""
    is_illegal = plans.in_use(trips=True) & (plans.steps["links"] > 1)
    steps = plans.steps[is_illegal]
    verdicts = np.zeros(len(steps), bool)
    _check_turns(world.graphs, world.modes, steps, plans.routes, verdicts)
    is_illegal[is_illegal] = verdicts
    return np.asarray(is_illegal)


@njit(cache=True, nogil=True, inline="always")  # A kernel may not return a slice.
def selected_plan(plans: Plans, person: int) -> Records:
    """The steps of the plan that a person follows today."""
    slot = plans.selected[person]
    row = plans.row[person]
    return plans.steps[slot, row : row + plans.length[slot, person]]


@inlined
def activity_end_s(world: World, step: Records, arrival_s: float) -> float:
    """When someone who arrives at an activity leaves it."""
    end_s: float = step.end_s
    by_duration_s = arrival_s + step.duration_s
    if math.isnan(end_s) or (world.traffic.earlier_of_end_and_duration and by_duration_s < end_s):
        end_s = by_duration_s
    return max(end_s, arrival_s)


def _with_room(plans: Plans, room_for_a_plan: int) -> Plans:
    """Drop the routes that no plan has any more, and grow the store if that is not enough."""
    steps = plans.steps
    has_route = plans.in_use(trips=True) & (steps["links"] > 0)
    starts, first_user, route_of_step = np.unique(
        steps["route"][has_route], return_index=True, return_inverse=True
    )
    lengths = steps["links"][has_route][first_user]
    steps["route"][has_route] = (np.cumsum(lengths) - lengths)[route_of_step]

    used = int(lengths.sum())
    needed = used + used // 2 + 2 * room_for_a_plan
    routes = plans.routes
    if needed > len(routes):
        routes = np.empty(needed + used // 2, np.int32)
    _pack(plans.routes, starts, lengths, routes)
    return plans._replace(routes=routes, routes_used=np.array([used]))


@kernel
def _pack(routes: Ints, starts: Ints, lengths: Ints, packed: Ints) -> None:
    used = 0
    for route in range(len(starts)):
        for position in range(lengths[route]):
            packed[used + position] = routes[starts[route] + position]
        used += lengths[route]


@kernel
def _check_turns(
    graphs: SearchGraphs, modes: Records, steps: Records, routes: Ints, is_illegal: Bools
) -> None:
    for index in range(len(steps)):
        step = steps[index]
        route = routes[step.route : step.route + step.links]
        is_illegal[index] = breaks_turn_restriction(graphs, modes[step.mode].graph, route)


@kernel
def _route_from(
    first_person: int,
    world: World,
    plans: Plans,
    router: Router,
    needs: Ints,
    key: int,
    room_for_a_plan: int,
) -> int:
    """Returns the person at whom the store of routes ran out, or else the number of persons."""
    for person in range(first_person, len(needs)):
        plan = selected_plan(plans, person)
        if needs[person] == KEEP_ROUTES:
            continue
        if needs[person] == CHECK_ROUTES and not _needs_routes(world, plans, router, plan):
            continue
        if plans.routes_used[0] + room_for_a_plan > len(plans.routes):
            return person

        distance_weight = lognormal(world.route_randomness, mix(key, person))
        time_s = 0.0
        for position in range(len(plan) - 1):
            # By default MATSim plans with the stated end time, even for someone who comes later.
            if not (math.isnan(plan[position].end_s) or world.traffic.plans_with_delays):
                time_s = 0.0
            time_s = activity_end_s(world, plan[position], time_s)
            row = plans.row[person] + position
            time_s += route_trip(world, plans, router, person, row, distance_weight, time_s)
    return len(needs)


@inner
def _needs_routes(world: World, plans: Plans, router: Router, plan: Records) -> bool:
    """Whether a plan has a trip that lacks its route or time, or that would meet a closure."""
    closures = world.closures
    time_s = 0.0
    for step in plan[:-1]:
        kind = world.modes[step.mode].kind
        lacks_time = kind != DRIVEN and not step.travel_s >= 0
        if kind != TIMETABLE and (step.links == UNROUTED or lacks_time):
            return True

        time_s = activity_end_s(world, step, time_s) + walk_seconds(step.access_s)
        if step.links > 0 and len(closures.windows):
            for link in plans.routes[step.route + 1 : step.route + step.links]:
                must_wait = opens_at(closures, link, step.mode, time_s, MARGIN_S) > time_s
                if must_wait or penalty_factor(closures, link, step.mode, time_s):
                    return True
                time_s += link_seconds(router.expected, link, time_s)
        elif step.travel_s > 0:
            time_s += step.travel_s
        time_s += walk_seconds(step.egress_s)
    return False
