"""Writes a day in the forms of MATSim's outputs: its events, and its table of trips."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints, Records, ranges
from urbanloom.formats.tables.formulas import guarded
from urbanloom.mobility.day import Day, ridden_m
from urbanloom.mobility.formats.markup import clock, escape, heading, write_gzipped
from urbanloom.mobility.network import Network

# Templates of events, from the value of their type on. Each person's vehicle has their id.
_AT_LINK = 'person="{person}" link="{link}"'
_IN_VEHICLE = 'person="{person}" vehicle="{person}"'
_IN_TRAFFIC = f'{_IN_VEHICLE} link="{{link}}" networkMode="{{mode}}" relativePosition="1.0"'
_WALKED = (
    '"travelled" person="{person}" distance="{distance_m}" mode="walk"',
    f'"arrival" {_AT_LINK} legMode="walk"',
)
_STAGE = (
    f'"actstart" {_AT_LINK} actType="{{mode}} interaction"',
    f'"actend" {_AT_LINK} actType="{{mode}} interaction"',
)
# The events of each moment of a trip. The moments are in the order in which a trip has them.
_MOMENTS = {
    "leave_activity": (f'"actend" {_AT_LINK} actType="{{activity}}"',),
    "begin_access": (f'"departure" {_AT_LINK} legMode="walk"',),
    "end_access": (*_WALKED, *_STAGE),
    "depart": (f'"departure" {_AT_LINK} legMode="{{mode}}"',),
    "board": (f'"PersonEntersVehicle" {_IN_VEHICLE}',),
    "enter_traffic": (f'"vehicle enters traffic" {_IN_TRAFFIC}',),
    "cross_node": (
        '"left link" link="{previous_link}" vehicle="{person}"',
        '"entered link" link="{link}" vehicle="{person}"',
    ),
    "park": (f'"vehicle leaves traffic" {_IN_TRAFFIC}', f'"PersonLeavesVehicle" {_IN_VEHICLE}'),
    "teleport": ('"travelled" person="{person}" distance="{distance_m}" mode="{mode}"',),
    "alight": (f'"arrival" {_AT_LINK} legMode="{{mode}}"',),
    "begin_egress": (*_STAGE, f'"departure" {_AT_LINK} legMode="walk"'),
    "end_egress": _WALKED,
    "arrive": (f'"actstart" {_AT_LINK} actType="{{activity}}"',),
    "get_stuck": (f'"stuckAndAbort" {_AT_LINK} legMode="{{mode}}"',),
}
_MOMENT_NUMBER = {name: number for number, name in enumerate(_MOMENTS)}
_MOMENT = np.dtype(
    [("time_s", "i4"), ("trip", "i4"), ("kind", "i4"), ("link", "i4"), ("previous_link", "i4")]
)
_BATCH_MOMENTS = 50_000


def write_trips(day: Day, network: Network, path: Path) -> Path:
    """Write the trips that arrived, as gzipped CSV. Coordinates are the links' middles."""
    trips = day.trips[day.arrived]
    trip_number = day.leg[day.arrived] + 1
    person = pd.Series(day.persons[trips["person"]], dtype="str")
    activities = np.array(day.activities)
    start_x, start_y = network.middle[trips["from_link"]].T
    end_x, end_y = network.middle[trips["to_link"]].T

    mode = np.array(day.modes, object)[trips["mode"]]
    access = np.where(trips["has_access"], "walk-", "").astype(object)
    egress = np.where(trips["has_egress"], "-walk", "").astype(object)
    walked_m = trips["access_m"] + trips["egress_m"]

    columns = {
        "person": person,
        "trip_number": trip_number,
        "trip_id": person + "_" + trip_number.astype(str),
        "dep_time": list(map(clock, trips["departure_s"].tolist())),
        "trav_time": list(map(clock, (trips["arrival_s"] - trips["departure_s"]).tolist())),
        "traveled_distance": trips["distance_m"].round().astype(int),
        "euclidean_distance": np.hypot(end_x - start_x, end_y - start_y).round().astype(int),
        "main_mode": mode,
        "longest_distance_mode": np.where(walked_m > ridden_m(trips), "walk", mode),
        "modes": access + mode + egress,
        "start_activity_type": activities[trips["from_activity"]],
        "end_activity_type": activities[trips["to_activity"]],
        "start_link": network.ids[trips["from_link"]],
        "start_x": start_x,
        "start_y": start_y,
        "end_link": network.ids[trips["to_link"]],
        "end_x": end_x,
        "end_y": end_y,
    }
    text = guarded(pd.DataFrame(columns)).to_csv(sep=";", index=False, lineterminator="\n")
    return write_gzipped(path, [text])


def write_events(day: Day, network: Network, path: Path) -> Path:
    """Write the events that MATSim would have had on this day, as gzipped XML."""
    return write_gzipped(path, _events_xml(day, network))


def _events_xml(day: Day, network: Network) -> Iterator[str]:
    persons = list(map(escape, day.persons))
    links = list(map(escape, network.ids))
    modes = list(map(escape, day.modes))
    activities = list(map(escape, day.activities))
    templates = [_template(events) for events in _MOMENTS.values()]
    moments = _moments(day)

    yield heading() + '<events version="1.0">\n'
    for first in range(0, len(moments), _BATCH_MOMENTS):
        rows = _rows(day, moments[first : first + _BATCH_MOMENTS])
        yield "".join(
            templates[kind].format(
                time=time_s,
                person=persons[person],
                link=links[link],
                previous_link=links[previous_link],
                mode=modes[mode],
                activity=activities[activity],
                distance_m=distance_m,
            )
            for kind, time_s, person, link, previous_link, mode, activity, distance_m in rows
        )
    yield "</events>\n"


def _template(events: tuple[str, ...]) -> str:
    return "".join(f'<event time="{{time}}.0" type={event}/>\n' for event in events)


def _rows(day: Day, moments: Records) -> Iterator[Records]:
    """The values that fill each moment's template."""
    trips = day.trips[moments["trip"]]
    kind = moments["kind"]
    is_arrival = kind == _MOMENT_NUMBER["arrive"]
    activity = np.where(is_arrival, trips["to_activity"], trips["from_activity"])
    distance_m = np.select(
        [kind == _MOMENT_NUMBER["end_access"], kind == _MOMENT_NUMBER["end_egress"]],
        [trips["access_m"], trips["egress_m"]],
        default=ridden_m(trips),
    )

    columns = (
        kind,
        moments["time_s"],
        trips["person"],
        moments["link"],
        moments["previous_link"],
        trips["mode"],
        activity,
        distance_m,
    )
    return zip(*(column.tolist() for column in columns), strict=True)


def _moments(day: Day) -> Records:
    """Every moment of every trip, in order of time and then of trip."""
    trips = day.trips
    drove = trips["passages"] > 0
    arrived = day.arrived
    parked = drove & arrived
    set_out = drove | arrived | ~trips["has_access"]  # The others never ended their access walk.
    walked_on = arrived & trips["has_egress"]

    first_link = np.zeros(len(trips), np.int32)
    first_link[drove] = day.link[trips["first"][drove]]
    last_link = np.zeros(len(trips), np.int32)
    last_link[parked] = day.link[(trips["first"] + trips["passages"] - 1)[parked]]
    # Without a walk, the main leg starts and ends on the activities' own links.
    start_link = np.where(drove & trips["has_access"], first_link, trips["from_link"])
    end_link = np.where(parked & trips["has_egress"], last_link, trips["to_link"])

    start_s = trips["departure_s"] + trips["access_s"]
    in_traffic_s = np.zeros(len(trips), np.int32)
    in_traffic_s[drove] = day.entered_s[trips["first"][drove]]
    alight_s = trips["arrival_s"] - trips["egress_s"]

    crossings = _node_crossings(day)
    times_s = (trips["arrival_s"], trips["departure_s"], start_s[set_out], crossings["time_s"])
    day_end_s = np.full(len(trips), max(some.max(initial=0) for some in times_s))

    parts = [
        _of_trips("leave_activity", np.ones_like(drove), trips["departure_s"], trips["from_link"]),
        _of_trips("begin_access", trips["has_access"], trips["departure_s"], trips["from_link"]),
        _of_trips("end_access", trips["has_access"] & set_out, start_s, start_link),
        _of_trips("depart", set_out, start_s, start_link),
        _of_trips("board", drove, start_s, start_link),
        _of_trips("enter_traffic", drove, in_traffic_s, first_link),
        crossings,
        _of_trips("park", parked, alight_s, last_link),
        _of_trips("teleport", arrived & ~drove, alight_s, end_link),
        _of_trips("alight", arrived, alight_s, end_link),
        _of_trips("begin_egress", walked_on, alight_s, end_link),
        _of_trips("end_egress", walked_on, trips["arrival_s"], trips["to_link"]),
        _of_trips("arrive", arrived, trips["arrival_s"], trips["to_link"]),
        _of_trips("get_stuck", ~arrived, day_end_s, trips["from_link"]),
    ]
    moments = np.concatenate(parts)
    return moments[np.lexsort((moments["trip"], moments["time_s"]))]


def _of_trips(kind: str, is_chosen: Bools, time_s: Ints, link: Ints) -> Records:
    """One moment for each chosen trip. The other arguments have a value for every trip."""
    moments = np.zeros(is_chosen.sum(), _MOMENT)
    moments["kind"] = _MOMENT_NUMBER[kind]
    moments["trip"] = np.flatnonzero(is_chosen)
    moments["time_s"] = time_s[is_chosen]
    moments["link"] = link[is_chosen]
    return moments


def _node_crossings(day: Day) -> Records:
    """A moment for each link that a vehicle entered, apart from its trip's first."""
    counts = np.maximum(day.trips["passages"] - 1, 0)
    passages = ranges(day.trips["first"] + 1, counts)

    moments = np.zeros(len(passages), _MOMENT)
    moments["kind"] = _MOMENT_NUMBER["cross_node"]
    moments["trip"] = np.repeat(np.arange(len(counts)), counts)
    moments["time_s"] = day.entered_s[passages]
    moments["link"] = day.link[passages]
    moments["previous_link"] = day.link[passages - 1]
    return moments
