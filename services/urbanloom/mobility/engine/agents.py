"""Takes each person through the day, up to the next trip on the roads.

Nothing else that a person does affects anyone, so activities and teleported trips need no clock.
"""

import math
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.day import NEVER, TRIP
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.raptor import find_journey, journey_utility
from urbanloom.mobility.engine.routing import activity_end_s, selected_plan
from urbanloom.mobility.engine.rules import DRIVEN, TIMETABLE
from urbanloom.mobility.engine.walks import walk_seconds
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans
from urbanloom.routing.paths import Search, relax

# What DayRecord.counts holds.
PASSAGES_GIVEN_OUT, CARS_ON_ROAD = range(2)

_AGENT = np.dtype(
    [
        ("passage", "i8"),  # The current one.
        ("last_passage", "i8"),  # Of the current trip.
        ("row", "i4"),  # Of the current trip.
        ("link", "i4"),
        ("exit_s", "i4"),  # The earliest time at which the car can leave the link.
        ("behind", "i4"),  # The next person in the same queue.
        ("next_due", "i4"),  # Another person with the same earliest exit.
        ("mode", "i2"),
        ("held", "?"),  # Whether a closed link has stopped the person today.
    ],
    align=True,
)


class DayRecord(NamedTuple):
    """The day so far. A passage is one car's visit to one link."""

    agents: Records  # By person.
    trips: Records  # A trip has the row of the step that it leaves.
    transit_utility: Floats  # By row. It is NaN unless the trip went by the timetable.
    link: Ints  # By passage.
    entered_s: Ints  # By passage.
    counts: Ints
    departures: Search  # A heap of the persons who will next need the roads.

    @classmethod
    def for_day(cls, plans: Plans) -> "DayRecord":
        persons = len(plans.count)
        trips = np.zeros(plans.row[-1], TRIP)
        trips["departure_s"] = NEVER
        trips["arrival_s"] = NEVER
        link, entered_s = np.zeros((2, _count_passages(plans)), np.int32)
        return cls(
            agents=np.zeros(persons, _AGENT),
            trips=trips,
            transit_utility=np.full(len(trips), np.nan),
            link=link,
            entered_s=entered_s,
            counts=np.zeros(2, np.int64),
            departures=Search.among(persons),
        )


@kernel
def _count_passages(plans: Plans) -> int:
    total = 0
    for person in range(len(plans.count)):
        for step in selected_plan(plans, person)[:-1]:
            total += max(step.links, 0)
    return total


@inlined
def schedule_departure(
    world: World, record: DayRecord, person: int, time_s: int, goes_first: bool
) -> None:
    """Have a person's car join its link at a time.

    The heap counts in half seconds. The first half of each second is for those who go first,
    ahead of everyone whose activity ends in that second.
    """
    half_seconds = 2.0 * time_s + (0 if goes_first else 1)
    relax(record.departures, person, half_seconds + world.departure_rank[person], 0)


@inner
def continue_plan(
    world: World, plans: Plans, record: DayRecord, person: int, position: int, now: int
) -> None:
    """Follow a plan from the arrival at one of its activities, until the person needs the roads."""
    plan = selected_plan(plans, person)
    for index in range(position, len(plan) - 1):
        step = plan[index]
        destination = plan[index + 1]
        row = plans.row[person] + index
        end_s = max(activity_end_s(world, step, float(now)), world.traffic.start_s)
        if end_s > world.traffic.end_s:
            return
        leaves_at_once = index > 0 and end_s <= now
        now = math.ceil(end_s)

        trip = record.trips[row]
        _begin_trip(trip, person, step, destination, now)
        walked_m = float(trip.access_m) + float(trip.egress_m)
        now += trip.access_s

        mode = world.modes[step.mode]
        if mode.kind == DRIVEN:
            _begin_drive(world, plans, record, record.agents[person], step, row)
            trip.distance_m += walked_m
            # An arrival or a walk ends after the links have moved in that second.
            misses_second = leaves_at_once or trip.has_access
            entry_s = now + 1 if misses_second else now
            schedule_departure(world, record, person, entry_s, misses_second)
            return

        travel_s = step.travel_s
        if mode.kind == TIMETABLE:
            table = world.timetable
            subpopulation = world.subpopulation[person]
            find_journey(table, world.scoring, subpopulation, step, destination, float(now))
            journey = table.found[0]
            record.transit_utility[row] = journey_utility(
                table, world.scoring, subpopulation, step.mode, journey, now
            )
            travel_s = int(journey.time_s - now)
            trip.distance_m = journey.walk_m + journey.ride_m
            trip.mode = step.mode if journey.rides else table.walk
        elif math.isnan(trip.distance_m):
            beeline_m = math.hypot(destination.x - step.x, destination.y - step.y)
            trip.distance_m = mode.beeline_factor * beeline_m
        trip.distance_m += walked_m

        if now + travel_s + trip.egress_s > world.traffic.end_s:
            return
        now = math.ceil(now + travel_s) + trip.egress_s
        trip.arrival_s = now


@inlined
def _begin_trip(
    trip: Records, person: int, step: Records, destination: Records, departure_s: int
) -> None:
    """Record what the plan says of a trip."""
    trip.person = person
    trip.mode = step.mode
    trip.departure_s = departure_s
    trip.distance_m = step.distance_m
    trip.from_link = step.link
    trip.to_link = destination.link
    trip.from_activity = step.activity
    trip.to_activity = destination.activity

    if not math.isnan(step.access_s):
        trip.has_access = True
        trip.access_s = walk_seconds(step.access_s)
        trip.access_m = step.access_m
    if not math.isnan(step.egress_s):
        trip.has_egress = True
        trip.egress_s = walk_seconds(step.egress_s)
        trip.egress_m = step.egress_m


@inlined
def _begin_drive(
    world: World, plans: Plans, record: DayRecord, agent: Records, step: Records, row: int
) -> None:
    """Give a trip a passage for each link of its route, and put the car on the first."""
    trip = record.trips[row]
    trip.first = record.counts[PASSAGES_GIVEN_OUT]
    record.counts[PASSAGES_GIVEN_OUT] += step.links

    trip.distance_m = 0.0
    for position in range(step.links):
        link = plans.routes[step.route + position]
        record.link[trip.first + position] = link
        if position > 0:  # A car starts at the end of its first link.
            trip.distance_m += world.graphs.length_m[link]

    agent.row = row
    agent.mode = step.mode
    agent.link = record.link[trip.first]
    agent.passage = trip.first
    agent.last_passage = trip.first + step.links - 1
    record.entered_s[trip.first] = NEVER
