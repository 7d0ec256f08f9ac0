"""Takes each person through the day, up to each trip on the roads. Nothing else that one does affects another."""

import math
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.day import NEVER, TRIP
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.routing import leaves_at, selected_plan
from urbanloom.mobility.engine.rules import DRIVEN, TIMETABLE
from urbanloom.mobility.engine.transit import find_journey, journey_utility
from urbanloom.mobility.engine.walks import walk_seconds
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans
from urbanloom.routing.paths import Search, relax

_AGENT = np.dtype(
    [
        ("at", "i8"),  # The current passage.
        ("last", "i8"),
        ("row", "i4"),  # Of the current trip.
        ("link", "i4"),
        ("exit_s", "i4"),  # The earliest from the link.
        ("behind", "i4"),  # The next in the same line.
        ("next_due", "i4"),  # Another with the same earliest exit.
        ("mode", "i2"),
        ("held", "?"),  # Whether a closed link has stopped them today.
    ],
    align=True,
)


class Journal(NamedTuple):
    """The day so far. A trip has the row of the step that it leaves."""

    agents: Records
    trips: Records
    utility: Floats  # Of each trip by the timetable.
    link: Ints
    entered_s: Ints
    counts: Ints  # Of passages given out, and of persons on the roads.
    departures: Search  # A heap of those who will next need the roads.

    @classmethod
    def for_day(cls, plans: Plans) -> "Journal":
        trips, persons = np.zeros(plans.row[-1], TRIP), len(plans.count)
        trips["departure_s"] = trips["arrival_s"] = NEVER
        link, entered_s = np.zeros((2, _count_passages(plans)), np.int32)
        agents, counts = np.zeros(persons, _AGENT), np.zeros(2, np.int64)
        return cls(
            agents,
            trips,
            np.full(len(trips), np.nan),
            link,
            entered_s,
            counts,
            Search.among(persons),
        )


@kernel
def _count_passages(plans: Plans) -> int:
    total = 0
    for person in range(len(plans.count)):
        for step in selected_plan(plans, person)[:-1]:
            total += max(step.links, 0)
    return total


@inlined
def await_road(world: World, journal: Journal, person: int, time_s: int, early: bool) -> None:
    """Join the cars that start on the person's link. `early` ones come before those whose activity ends then."""
    relax(journal.departures, person, 2.0 * time_s + (not early) + world.turn[person], 0)


@inner
def go_on(
    world: World, plans: Plans, journal: Journal, person: int, position: int, now: int
) -> None:
    """From arriving at the activity at a position in the plan."""
    plan, agent = selected_plan(plans, person), journal.agents[person]
    for index in range(position, len(plan) - 1):
        here, there, row = plan[index], plan[index + 1], plans.row[person] + index
        end_s = max(leaves_at(world, here, float(now)), world.traffic.start_s)
        if end_s > world.traffic.end_s:
            return
        is_late, now = index > 0 and end_s <= now, math.ceil(end_s)
        trip, mode = journal.trips[row], world.modes[here.mode]
        trip.person, trip.mode, trip.departure_s, trip.distance_m = (
            person,
            here.mode,
            now,
            here.distance_m,
        )
        trip.from_link = here.link
        trip.to_link = there.link
        trip.from_activity = here.activity
        trip.to_activity = there.activity
        walked_m = _add_walks(trip, here)
        now += trip.access_s
        if mode.kind == DRIVEN:
            _take_to_the_road(world, plans, journal, agent, here, row)
            trip.distance_m += walked_m
            is_late |= trip.has_access  # A walk ends after the links have moved in that second.
            await_road(world, journal, person, now + is_late, is_late)
            return
        travel_s = here.travel_s
        if mode.kind == TIMETABLE:
            table, group = world.timetable, world.group[person]
            find_journey(table, world.scoring, group, here, there, float(now))
            found = table.found[0]
            journal.utility[row] = journey_utility(
                table, world.scoring, group, here.mode, found, now
            )
            travel_s, trip.distance_m = int(found.time_s - now), found.walk_m + found.ride_m
            trip.mode = here.mode if found.rides else table.walk
        elif math.isnan(trip.distance_m):
            trip.distance_m = mode.detour * math.hypot(there.x - here.x, there.y - here.y)
        trip.distance_m += walked_m
        if now + travel_s + trip.egress_s > world.traffic.end_s:
            return
        now = trip.arrival_s = math.ceil(now + travel_s) + trip.egress_s


@inlined
def _add_walks(trip: Records, step: Records) -> float:
    """Give a trip the walks that its step plans. Returns their metres."""
    if not math.isnan(step.access_s):
        trip.has_access = True
        trip.access_s = walk_seconds(step.access_s)
        trip.access_m = step.access_m
    if not math.isnan(step.egress_s):
        trip.has_egress = True
        trip.egress_s = walk_seconds(step.egress_s)
        trip.egress_m = step.egress_m
    return float(trip.access_m) + float(trip.egress_m)


@inlined
def _take_to_the_road(
    world: World, plans: Plans, journal: Journal, agent: Records, step: Records, row: int
) -> None:
    trip = journal.trips[row]
    trip.first, trip.distance_m = journal.counts[0], 0.0
    journal.counts[0] += step.links
    for position in range(step.links):
        link = journal.link[trip.first + position] = plans.routes[step.route + position]
        trip.distance_m += world.networks.length_m[link] * (position > 0)
    agent.row, agent.mode, agent.link = row, step.mode, journal.link[trip.first]
    agent.at, agent.last = trip.first, trip.first + step.links - 1
    journal.entered_s[trip.first] = NEVER
