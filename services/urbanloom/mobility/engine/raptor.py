"""Trips by the timetable, found with RAPTOR (Delling, Pajor and Werneck 2012)."""

import math

import numpy as np

from urbanloom.arrays import Records
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.engine.scoring_rules import ScoringRules
from urbanloom.mobility.engine.timetable import Timetable

_MOST_RIDES = 6
_NONE = -1


@inlined
def journey_utility(
    table: Timetable,
    scoring: ScoringRules,
    subpopulation: int,
    mode: int,
    journey: Records,
    start_s: float,
) -> float:
    """The utility of a journey's walks, rides, waits and changes of line."""
    rates = scoring.rates[subpopulation]
    riding = scoring.travel[subpopulation, mode]
    walking = scoring.travel[subpopulation, table.walk]

    walks = journey.rides + 1
    walk_s = journey.walk_m / table.walk_ms
    utility: float = (
        walking.constant * walks + walking.per_s * walk_s + walking.per_m * journey.walk_m
    )
    if journey.rides:
        ride_s = journey.time_s - start_s - walk_s - journey.wait_s
        utility += riding.constant + riding.per_s * ride_s + riding.per_m * journey.ride_m
        utility += rates.waiting_pt * journey.wait_s + rates.transfer * (journey.rides - 1)
    return utility


@inner
def find_journey(
    table: Timetable,
    scoring: ScoringRules,
    subpopulation: int,
    origin: Records,
    destination: Records,
    start_s: float,
) -> None:
    """Find the best journey between two activities, and leave it in `table.found`.

    Round k finds the earliest arrival with k rides. Of those journeys and the direct walk, the one
    is taken whose utility is highest once its time is counted as lost to activities.

    Args:
        table: The timetable.
        scoring: The scoring parameters.
        subpopulation: The traveller's.
        origin: The step of the plan that the trip leaves.
        destination: The step that it leads to.
        start_s: When the traveller sets out, in seconds after midnight.
    """
    stop_count = len(table.stop_xy)
    walk = table.found[0]
    beeline_m = math.hypot(destination.x - origin.x, destination.y - origin.y)
    _begin_with_walk(walk, table, start_s, table.beeline_factor * beeline_m)
    best_utility = _net_utility(table, scoring, subpopulation, origin.mode, walk, start_s)
    best_utility *= table.direct_walk_factor
    latest_s = start_s + (walk.time_s - start_s) * max(table.direct_walk_factor, 1)

    _measure_stop_walks(table, origin)
    for stop in range(stop_count):
        _begin_with_walk(table.best[stop], table, start_s, table.stop_walk_m[stop])
        table.previous_round[stop].time_s = np.inf
        table.ridden[stop].time_s = np.inf
    _measure_stop_walks(table, destination)
    table.marked[:] = 0

    for rides in range(1, _MOST_RIDES + 1):
        _mark_services(table, rides, latest_s)
        for service in range(len(table.marked)):
            if table.marked[service] == rides:
                _scan_service(table, service, rides, latest_s)

        last_stop = _NONE
        for stop in range(stop_count):
            ridden = table.ridden[stop]
            if ridden.time_s < latest_s and ridden.rides == rides:
                _transfer(table, stop)
                arrival_s = ridden.time_s + table.stop_walk_m[stop] / table.walk_ms
                if arrival_s < latest_s:
                    last_stop = stop
                    latest_s = arrival_s

        if last_stop != _NONE:
            journey = table.ridden[last_stop]
            journey.time_s = latest_s
            journey.walk_m += table.stop_walk_m[last_stop]
            utility = _net_utility(table, scoring, subpopulation, origin.mode, journey, start_s)
            if utility > best_utility:
                table.found[0] = journey
                best_utility = utility


@inlined
def _net_utility(
    table: Timetable,
    scoring: ScoringRules,
    subpopulation: int,
    mode: int,
    journey: Records,
    start_s: float,
) -> float:
    """A journey's utility, less what its time would have been worth at an activity."""
    forgone: float = scoring.rates[subpopulation].performing * (journey.time_s - start_s)
    return journey_utility(table, scoring, subpopulation, mode, journey, start_s) - forgone


@inlined
def _begin_with_walk(journey: Records, table: Timetable, start_s: float, walk_m: float) -> None:
    journey.time_s = start_s + walk_m / table.walk_ms
    journey.walk_m = walk_m
    journey.wait_s = 0.0
    journey.ride_m = 0.0
    journey.rides = 0.0


@inner
def _measure_stop_walks(table: Timetable, place: Records) -> None:
    """Put the walk between a place and each stop in `stop_walk_m`. Out of reach is infinite."""
    nearest_m = np.inf
    in_reach = 0
    for stop in range(len(table.stop_xy)):
        east_m = table.stop_xy[stop, 0] - place.x
        north_m = table.stop_xy[stop, 1] - place.y
        beeline_m = math.sqrt(east_m**2 + north_m**2)
        table.stop_walk_m[stop] = beeline_m
        nearest_m = min(nearest_m, beeline_m)
        in_reach += 1 if beeline_m <= table.search_m else 0

    # With fewer than two stops in reach, the search goes a little past the nearest.
    reach_m = table.search_m
    if in_reach < 2:
        reach_m = max(reach_m, nearest_m + table.extension_m)
    for stop in range(len(table.stop_xy)):
        beeline_m = table.stop_walk_m[stop]
        walk_m = beeline_m * table.beeline_factor
        table.stop_walk_m[stop] = walk_m if beeline_m <= reach_m else np.inf


@inlined
def _mark_services(table: Timetable, rides: int, latest_s: float) -> None:
    """Mark the services that call at a stop which the last round reached sooner than before."""
    for stop in range(len(table.stop_xy)):
        if table.best[stop].time_s < min(table.previous_round[stop].time_s, latest_s):
            table.previous_round[stop] = table.best[stop]
            for index in range(table.first_service[stop], table.first_service[stop + 1]):
                table.marked[table.services[index]] = rides


@inner
def _scan_service(table: Timetable, service: int, rides: int, latest_s: float) -> None:
    """Follow a service from stop to stop, always aboard the earliest vehicle that can be caught."""
    first = table.first_departure[service]
    departures_s = table.departures_s[first : table.first_departure[service + 1]]
    vehicle = len(departures_s)
    boarding_call = _NONE

    for index in range(table.first_call[service], table.first_call[service + 1]):
        call = table.calls[index]
        if boarding_call != _NONE and call.alights:
            arrival_s = departures_s[vehicle] + call.arrive_s
            if arrival_s < min(table.ridden[call.stop].time_s, latest_s):
                boarding = table.calls[boarding_call]
                table.ridden[call.stop] = table.previous_round[boarding.stop]
                journey = table.ridden[call.stop]
                boarded_s = departures_s[vehicle] + boarding.arrive_s
                journey.wait_s += max(boarded_s - journey.time_s, 0)
                journey.ride_m += call.along_m - boarding.along_m
                journey.time_s = arrival_s
                journey.rides = rides

        waiting = table.previous_round[call.stop]
        ready_s = waiting.time_s + (table.transfer_s if waiting.rides else 0)
        earliest_departure_s = ready_s - call.depart_s
        if call.boards and vehicle > 0 and departures_s[vehicle - 1] >= earliest_departure_s:
            vehicle = int(np.searchsorted(departures_s, earliest_departure_s))
            boarding_call = index


@inlined
def _transfer(table: Timetable, stop: int) -> None:
    """Walk on from a stop at which a ride has ended."""
    for transfer in table.transfers[table.first_transfer[stop] : table.first_transfer[stop + 1]]:
        if table.ridden[stop].time_s + transfer.time_s < table.best[transfer.stop].time_s:
            table.best[transfer.stop] = table.ridden[stop]
            journey = table.best[transfer.stop]
            journey.time_s += transfer.time_s
            journey.walk_m += transfer.walk_m
            journey.wait_s += transfer.time_s - transfer.walk_m / table.walk_ms
