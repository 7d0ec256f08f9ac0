"""A transit schedule as the router reads it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Ints, Records, offsets
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.formats.schedule import Schedule
from urbanloom.mobility.settings import values

# One stop of a service. Its times and its distance count from the service's first stop.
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
# When and how someone came to a stop, or to the end of the trip.
_JOURNEY = np.dtype([(name, "f8") for name in ("time_s", "walk_m", "wait_s", "ride_m", "rides")])


class Timetable(NamedTuple):
    """Service s makes calls[first_call[s] : first_call[s + 1]]. The other lists are held alike."""

    stop_xy: Floats
    first_call: Ints
    calls: Records
    first_departure: Ints
    departures_s: Floats  # By service: when its vehicles leave the first stop.
    first_service: Ints
    services: Ints  # By stop: the services that call there.
    first_transfer: Ints
    transfers: Records  # By stop: the changes to itself and to the stops within a walk.

    # The router's settings.
    walk: int  # The number of the mode walk.
    walk_ms: float
    beeline_factor: float
    transfer_s: float
    search_m: float
    extension_m: float
    direct_walk_factor: float

    # The memory of a search. The first three hold a journey for each stop.
    previous_round: Records  # The best with fewer rides than the current round has.
    best: Records
    ridden: Records  # The best that ends with a ride, since one walk may not follow another.
    marked: Ints  # By service: the last round in which it is worth scanning.
    stop_walk_m: Floats  # By stop: the walk between it and the trip's start or end.
    found: Records  # One journey, which is the answer.


def make_timetable(schedule: Schedule, config: Config, walk: int, walking: Records) -> Timetable:
    """`walk` is the number of the mode walk, and `walking` holds its rules."""
    router = values(config, "transitRouter")
    services = schedule.services
    stop_count = len(schedule.stop_xy)

    rows: list[tuple[object, ...]] = []
    for service in services:
        times = (service.arrive_s, service.depart_s)
        permissions = (service.boards, service.alights)
        rows += zip(service.stops, *times, service.along_m, *permissions, strict=True)
    calls = np.array(rows, _CALL)
    call_counts = [len(service.stops) for service in services]
    service_of_call = np.repeat(np.arange(len(services)), call_counts)
    departures_s = [service.departures_s for service in services]

    reach_m = router.number("maxBeelineWalkConnectionDistance", 100, 0)
    first_transfer, transfers = _transfers(schedule, reach_m, walking)

    return Timetable(
        stop_xy=schedule.stop_xy,
        first_call=np.cumsum([0, *call_counts]),
        calls=calls,
        first_departure=np.cumsum([0, *map(len, departures_s)]),
        departures_s=np.concatenate([[], *departures_s]),
        first_service=offsets(calls["stop"], stop_count),
        services=service_of_call[np.argsort(calls["stop"], kind="stable")],
        first_transfer=first_transfer,
        transfers=transfers,
        walk=walk,
        walk_ms=float(walking["speed_ms"]),
        beeline_factor=float(walking["beeline_factor"]),
        transfer_s=float(router.number("additionalTransferTime", 0, 0)),
        search_m=float(router.number("searchRadius", 1000, 0)),
        extension_m=float(router.number("extensionRadius", 200, 0)),
        direct_walk_factor=float(router.number("directWalkFactor", 1, 0)),
        previous_round=np.zeros(stop_count, _JOURNEY),
        best=np.zeros(stop_count, _JOURNEY),
        ridden=np.zeros(stop_count, _JOURNEY),
        marked=np.zeros(len(services), np.int64),
        stop_walk_m=np.zeros(stop_count),
        found=np.zeros(1, _JOURNEY),
    )


def _transfers(schedule: Schedule, reach_m: float, walking: Records) -> tuple[Ints, Records]:
    """A change takes the time that the schedule states for its two stops, or else the walk."""
    xy = schedule.stop_xy
    stated = np.array(list(schedule.transfers_s), int).reshape(-1, 2)
    stated_s = np.array(list(schedule.transfers_s.values()))
    same_stop = np.repeat(np.arange(len(xy)), 2).reshape(-1, 2)
    near = KDTree(xy).query_pairs(reach_m, output_type="ndarray")

    listed = np.concatenate([stated, same_stop, near, np.fliplr(near)])
    pairs, first_listed = np.unique(listed, axis=0, return_index=True)
    from_stop, to_stop = pairs.T
    is_stated = first_listed < len(stated)

    # A scenario with a timetable but no walking speed is refused later.
    speed_ms = walking["speed_ms"] or math.nan
    walk_m = walking["beeline_factor"] * np.hypot(*(xy[to_stop] - xy[from_stop]).T)
    time_s = walk_m / speed_ms
    time_s[is_stated] = stated_s[first_listed[is_stated]]

    transfers = np.zeros(len(pairs), _TRANSFER)
    transfers["stop"] = to_stop
    transfers["time_s"] = time_s
    transfers["walk_m"] = np.where(is_stated, np.minimum(walk_m, time_s * speed_ms), walk_m)
    return offsets(from_stop, len(xy)), transfers
