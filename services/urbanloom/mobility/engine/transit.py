"""Trips by the timetable: RAPTOR (Delling, Pajor and Werneck 2012), asked when the traveller really sets out."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Ints, Records, offsets
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.engine.rules import Scoring
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.formats.schedule import Schedule
from urbanloom.mobility.settings import values

_MOST_RIDES = 6
_CALL = np.dtype(
    [
        ("stop", "i8"),
        ("arrive_s", "f8"),
        ("depart_s", "f8"),
        ("along_m", "f8"),
        ("boards", "?"),
        ("alights", "?"),
    ],
    align=True,
)
_TRANSFER = np.dtype([("stop", "i8"), ("time_s", "f8"), ("walk_m", "f8")])
# How someone came to a stop, or to the end of the trip.
_JOURNEY = np.dtype([(name, "f8") for name in ("time_s", "walk_m", "wait_s", "ride_m", "rides")])


class Timetable(NamedTuple):
    """Service s makes calls[first_call[s] : first_call[s + 1]]. The other lists are held in the same way."""

    xy: Floats
    first_call: Ints
    calls: Records
    first_departure: Ints
    departures_s: Floats
    first_service: Ints
    services: Ints  # That call at each stop.
    first_transfer: Ints
    transfers: Records  # From each stop to itself and to those within a walk.
    walk: int  # The mode.
    walk_ms: float
    detour: float
    transfer_s: float
    search_m: float
    extension_m: float
    direct_walk_factor: float
    # A search's memory.
    before: Records  # The best journey to each stop with fewer rides than the current round has.
    best: Records
    ridden: Records  # The same for journeys that end with a ride, since one walk may not follow another.
    marked: Ints  # The last round in which each service is worth scanning.
    egress_m: Floats
    found: Records  # One journey: the answer.


def make_timetable(schedule: Schedule, config: Config, walk: int, walking: Records) -> Timetable:
    router, services, xy = values(config, "transitRouter"), schedule.services, schedule.stop_xy
    calls = [
        call
        for own in services
        for call in zip(
            own.stops,
            own.arrive_s,
            own.depart_s,
            own.along_m,
            own.boards,
            own.alights,
            strict=True,
        )
    ]
    table, counts = np.array(calls, _CALL), [len(own.stops) for own in services]
    return Timetable(
        xy,
        np.cumsum([0, *counts]),
        table,
        np.cumsum([0, *(len(own.departures_s) for own in services)]),
        np.concatenate([[], *(own.departures_s for own in services)]),
        offsets(table["stop"], len(xy)),
        np.repeat(np.arange(len(services)), counts)[np.argsort(table["stop"], kind="stable")],
        *_transfers(schedule, router.number("maxBeelineWalkConnectionDistance", 100, 0), walking),
        walk,
        float(walking["speed_ms"]),
        float(walking["detour"]),
        float(router.number("additionalTransferTime", 0, 0)),
        float(router.number("searchRadius", 1000, 0)),
        float(router.number("extensionRadius", 200, 0)),
        float(router.number("directWalkFactor", 1, 0)),
        np.zeros(len(xy), _JOURNEY),
        np.zeros(len(xy), _JOURNEY),
        np.zeros(len(xy), _JOURNEY),
        np.zeros(len(services), np.int64),
        np.zeros(len(xy)),
        np.zeros(1, _JOURNEY),
    )


def _transfers(schedule: Schedule, reach_m: float, walking: Records) -> tuple[Ints, Records]:
    """A change takes the time that the schedule states for its two stops, or else the walk."""
    xy = schedule.stop_xy
    near = KDTree(xy).query_pairs(reach_m, output_type="ndarray")
    staying = np.repeat(np.arange(len(xy)), 2).reshape(-1, 2)
    stated = np.array(list(schedule.transfers_s), int).reshape(-1, 2)
    listed = np.concatenate([stated, staying, near, near[:, ::-1]])
    pairs, first = np.unique(listed, axis=0, return_index=True)
    is_stated = first < len(stated)
    speed_ms = walking["speed_ms"] or math.nan  # A scenario with a timetable is then refused.
    transfers = np.zeros(len(pairs), _TRANSFER)
    transfers["stop"] = pairs[:, 1]
    walk_m = walking["detour"] * np.hypot(*(xy[pairs[:, 1]] - xy[pairs[:, 0]]).T)
    transfers["time_s"] = walk_m / speed_ms
    transfers["time_s"][is_stated] = np.array(list(schedule.transfers_s.values()))[first[is_stated]]
    transfers["walk_m"] = np.where(
        is_stated,
        np.minimum(walk_m, transfers["time_s"] * speed_ms),
        walk_m,
    )
    return offsets(pairs[:, 0], len(xy)), transfers


@inlined
def journey_utility(
    table: Timetable, scoring: Scoring, group: int, mode: int, journey: Records, start_s: float
) -> float:
    rates, riding, walking = (
        scoring.rates[group],
        scoring.travel[group, mode],
        scoring.travel[group, table.walk],
    )
    walk_s = journey.walk_m / table.walk_ms
    utility: float = (
        walking.constant * (journey.rides + 1)
        + walking.per_s * walk_s
        + walking.per_m * journey.walk_m
    )
    if journey.rides:
        ride_s = journey.time_s - start_s - walk_s - journey.wait_s
        utility += riding.constant + riding.per_s * ride_s + riding.per_m * journey.ride_m
        utility += rates.waiting_pt * journey.wait_s + rates.transfer * (journey.rides - 1)
    return utility


@inner
def find_journey(
    table: Timetable, scoring: Scoring, group: int, here: Records, there: Records, start_s: float
) -> None:
    """Of walking, and the earliest arrival with each number of rides, leave the one that costs least in `found`."""
    found, performing = table.found[0], scoring.rates[group].performing
    _start(found, table, start_s, table.detour * math.hypot(there.x - here.x, there.y - here.y))
    utility = journey_utility(table, scoring, group, here.mode, found, start_s) - performing * (
        found.time_s - start_s
    )
    utility *= table.direct_walk_factor
    latest_s = start_s + (found.time_s - start_s) * max(table.direct_walk_factor, 1)
    _walks(table, here)
    for stop in range(len(table.xy)):
        _start(table.best[stop], table, start_s, table.egress_m[stop])
        table.before[stop].time_s = table.ridden[stop].time_s = np.inf
    _walks(table, there)
    table.marked[:] = 0
    for rides in range(1, _MOST_RIDES + 1):
        for stop in range(len(table.xy)):
            if table.best[stop].time_s < min(table.before[stop].time_s, latest_s):
                table.before[stop] = table.best[stop]
                for index in range(table.first_service[stop], table.first_service[stop + 1]):
                    table.marked[table.services[index]] = rides
        for service in range(len(table.marked)):
            if table.marked[service] == rides:
                _ride(table, service, rides, latest_s)
        last = -1
        for stop in range(len(table.xy)):
            if table.ridden[stop].time_s < latest_s and table.ridden[stop].rides == rides:
                _transfer(table, stop)
                if table.ridden[stop].time_s + table.egress_m[stop] / table.walk_ms < latest_s:
                    last, latest_s = (
                        stop,
                        table.ridden[stop].time_s + table.egress_m[stop] / table.walk_ms,
                    )
        if last >= 0:
            journey = table.ridden[last]
            journey.time_s, journey.walk_m = latest_s, journey.walk_m + table.egress_m[last]
            gain = journey_utility(
                table, scoring, group, here.mode, journey, start_s
            ) - performing * (latest_s - start_s)
            if gain > utility:
                table.found[0], utility = journey, gain


@inlined
def _start(journey: Records, table: Timetable, start_s: float, walk_m: float) -> None:
    journey.time_s, journey.walk_m = start_s + walk_m / table.walk_ms, walk_m
    journey.wait_s = journey.ride_m = journey.rides = 0.0


@inner
def _walks(table: Timetable, place: Records) -> None:
    """Put the walk to each stop near a place in `egress_m`. With under two in reach, look past the nearest."""
    nearest_m, within = np.inf, 0
    for stop in range(len(table.xy)):
        away_m = table.egress_m[stop] = math.sqrt(
            (table.xy[stop, 0] - place.x) ** 2 + (table.xy[stop, 1] - place.y) ** 2
        )
        nearest_m, within = min(nearest_m, away_m), within + (away_m <= table.search_m)
    reach_m = table.search_m if within >= 2 else max(table.search_m, nearest_m + table.extension_m)
    for stop in range(len(table.xy)):
        table.egress_m[stop] = (
            table.egress_m[stop] * table.detour if table.egress_m[stop] <= reach_m else np.inf
        )


@inner
def _ride(table: Timetable, service: int, rides: int, latest_s: float) -> None:
    departures_s = table.departures_s[
        table.first_departure[service] : table.first_departure[service + 1]
    ]
    run, boarded = len(departures_s), -1
    for index in range(table.first_call[service], table.first_call[service + 1]):
        call = table.calls[index]
        can_alight = boarded >= 0 and call.alights
        if can_alight and departures_s[run] + call.arrive_s < min(
            table.ridden[call.stop].time_s,
            latest_s,
        ):
            entry = table.calls[boarded]
            table.ridden[call.stop] = table.before[entry.stop]
            journey = table.ridden[call.stop]
            journey.wait_s += max(departures_s[run] + entry.arrive_s - journey.time_s, 0)
            journey.ride_m += call.along_m - entry.along_m
            journey.time_s, journey.rides = departures_s[run] + call.arrive_s, rides
        waiting = table.before[call.stop]
        ready_s = waiting.time_s + (table.transfer_s if waiting.rides else 0) - call.depart_s
        if call.boards and run > 0 and departures_s[run - 1] >= ready_s:
            run, boarded = int(np.searchsorted(departures_s, ready_s)), index


@inlined
def _transfer(table: Timetable, stop: int) -> None:
    for transfer in table.transfers[table.first_transfer[stop] : table.first_transfer[stop + 1]]:
        if table.ridden[stop].time_s + transfer.time_s < table.best[transfer.stop].time_s:
            table.best[transfer.stop] = table.ridden[stop]
            journey = table.best[transfer.stop]
            journey.time_s += transfer.time_s
            journey.walk_m += transfer.walk_m
            journey.wait_s += transfer.time_s - transfer.walk_m / table.walk_ms
