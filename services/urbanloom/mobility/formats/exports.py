"""Writes a day as MATSim's events and its table of trips."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints, ranges
from urbanloom.formats.tables.formulas import guarded
from urbanloom.mobility.day import Day, ridden_m
from urbanloom.mobility.formats.markup import clock, escape, heading, write_gzipped
from urbanloom.mobility.network import Network

_WHO, _CAR = 'person="{person}" link="{link}"', 'person="{person}" vehicle="{person}"'
_TRAFFIC = f'{_CAR} link="{{link}}" networkMode="{{mode}}" relativePosition="1.0"'
_WALKED = (
    '"travelled" person="{person}" distance="{distance_m}" mode="walk"',
    f'"arrival" {_WHO} legMode="walk"',
)
_STAGE = tuple(f'"{kind}" {_WHO} actType="{{mode}} interaction"' for kind in ("actstart", "actend"))
# What happens at each moment of a trip. The moments are in the order in which a trip has them.
_MOMENTS = {
    "leave": (f'"actend" {_WHO} actType="{{activity}}"',),
    "begin_access": (f'"departure" {_WHO} legMode="walk"',),
    "end_access": (*_WALKED, *_STAGE),
    "depart": (f'"departure" {_WHO} legMode="{{mode}}"',),
    "board": (f'"PersonEntersVehicle" {_CAR}',),
    "start": (f'"vehicle enters traffic" {_TRAFFIC}',),
    "cross": (
        '"left link" link="{behind}" vehicle="{person}"',
        '"entered link" link="{link}" vehicle="{person}"',
    ),
    "park": (f'"vehicle leaves traffic" {_TRAFFIC}', f'"PersonLeavesVehicle" {_CAR}'),
    "land": ('"travelled" person="{person}" distance="{distance_m}" mode="{mode}"',),
    "alight": (f'"arrival" {_WHO} legMode="{{mode}}"',),
    "begin_egress": (*_STAGE, f'"departure" {_WHO} legMode="walk"'),
    "end_egress": _WALKED,
    "arrive": (f'"actstart" {_WHO} actType="{{activity}}"',),
    "strand": (f'"stuckAndAbort" {_WHO} legMode="{{mode}}"',),
}
_BATCH = 50_000


def write_events(day: Day, roads: Network, path: Path) -> Path:
    return write_gzipped(path, _events(day, roads))


def write_trips(day: Day, roads: Network, path: Path) -> Path:
    """The trips that arrived. Coordinates are those of the links' middles."""
    trips, number = day.trips[day.arrived], day.leg[day.arrived] + 1
    person, mode = (
        pd.Series(day.persons[trips["person"]], dtype="str"),
        np.array(day.modes, object)[trips["mode"]],
    )
    start, end, activities = (
        roads.middle[trips["from_link"]],
        roads.middle[trips["to_link"]],
        np.array(day.activities),
    )
    before = np.where(trips["has_access"], "walk-", "").astype(object)
    after = np.where(trips["has_egress"], "-walk", "").astype(object)
    walked_m = trips["access_m"] + trips["egress_m"]
    table = {
        "person": person,
        "trip_number": number,
        "trip_id": person + "_" + number.astype(str),
        "dep_time": list(map(clock, trips["departure_s"].tolist())),
        "trav_time": list(map(clock, (trips["arrival_s"] - trips["departure_s"]).tolist())),
        "traveled_distance": trips["distance_m"].round().astype(int),
        "euclidean_distance": np.hypot(*(end - start).T).round().astype(int),
        "main_mode": mode,
        "longest_distance_mode": np.where(walked_m > ridden_m(trips), "walk", mode),
        "modes": before + mode + after,
        "start_activity_type": activities[trips["from_activity"]],
        "end_activity_type": activities[trips["to_activity"]],
        "start_link": roads.ids[trips["from_link"]],
        "start_x": start[:, 0],
        "start_y": start[:, 1],
        "end_link": roads.ids[trips["to_link"]],
        "end_x": end[:, 0],
        "end_y": end[:, 1],
    }
    return write_gzipped(
        path, [guarded(pd.DataFrame(table)).to_csv(sep=";", index=False, lineterminator="\n")]
    )


def _events(day: Day, roads: Network) -> Iterator[str]:
    persons, links, modes, activities = (
        list(map(escape, some)) for some in (day.persons, roads.ids, day.modes, day.activities)
    )
    forms = [
        "".join(f'<event time="{{time}}.0" type={event}/>\n' for event in events)
        for events in _MOMENTS.values()
    ]
    moments = _moments(day)
    end_access, end_egress, arrive = map(
        list(_MOMENTS).index,
        ("end_access", "end_egress", "arrive"),
    )
    yield heading() + '<events version="1.0">\n'
    for first in range(0, len(moments), _BATCH):
        batch = moments[first : first + _BATCH]
        own = day.trips[batch[:, 1]]
        own["distance_m"] = np.select(
            [batch[:, 2] == end_access, batch[:, 2] == end_egress],
            [own["access_m"], own["egress_m"]],
            ridden_m(own),
        )
        trips = own[["person", "mode", "from_activity", "to_activity", "distance_m"]].tolist()
        yield "".join(
            forms[kind].format(
                time=time_s,
                person=persons[person],
                link=links[link],
                behind=links[behind],
                mode=modes[mode],
                activity=activities[reached if kind == arrive else left],
                distance_m=distance_m,
            )
            for (time_s, _, kind, link, behind), (person, mode, left, reached, distance_m) in zip(
                batch.tolist(), trips, strict=True
            )
        )
    yield "</events>\n"


def _moments(day: Day) -> Ints:
    """Rows of time, trip, kind of moment, link and the link before, in order."""
    trips, counts = day.trips, day.trips["passages"]
    every, drove, arrived = np.arange(len(trips)), counts > 0, day.arrived
    first, last = trips["first"][drove], (trips["first"] + counts - 1)[drove & arrived]
    crossed = ranges(first + 1, counts[drove] - 1)
    end_s = max(
        trips["arrival_s"].max(initial=0),
        trips["departure_s"].max(initial=0),
        day.entered_s[crossed].max(initial=0),
    )
    # Without a walk, a leg starts and ends on the activities' own links.
    start_link = trips["from_link"].copy()
    end_link = trips["to_link"].copy()
    start_link[drove] = np.where(trips["has_access"][drove], day.link[first], start_link[drove])
    parked = drove & arrived
    end_link[parked] = np.where(trips["has_egress"][parked], day.link[last], end_link[parked])
    start_s = trips["departure_s"] + trips["access_s"]
    alight_s = trips["arrival_s"] - trips["egress_s"]
    set_out = drove | arrived | ~trips["has_access"]
    walked_on = arrived & trips["has_egress"]

    def of(chosen: Bools, time_s: Ints, link: Ints) -> tuple[Ints, Ints, Ints]:
        return time_s[chosen], every[chosen], link[chosen]

    columns = {
        "leave": (trips["departure_s"], every, trips["from_link"]),
        "begin_access": of(trips["has_access"], trips["departure_s"], trips["from_link"]),
        "end_access": of(trips["has_access"] & set_out, start_s, start_link),
        "depart": of(set_out, start_s, start_link),
        "board": of(drove, start_s, start_link),
        "start": (day.entered_s[first], every[drove], day.link[first]),
        "cross": (
            day.entered_s[crossed],
            np.repeat(every[drove], counts[drove] - 1),
            day.link[crossed],
        ),
        "park": (alight_s[parked], every[parked], day.link[last]),
        "land": of(~drove & arrived, alight_s, end_link),
        "alight": of(arrived, alight_s, end_link),
        "begin_egress": of(walked_on, alight_s, end_link),
        "end_egress": of(walked_on, trips["arrival_s"], trips["to_link"]),
        "arrive": of(arrived, trips["arrival_s"], trips["to_link"]),
        "strand": of(
            ~arrived,
            np.full(len(trips), max(end_s, start_s[set_out].max(initial=0))),
            trips["from_link"],
        ),
    }
    parts = [
        np.stack(
            np.broadcast_arrays(
                time_s, trip, kind, link, day.link[crossed - 1] if name == "cross" else 0
            ),
            1,
            dtype=np.int32,
        )
        for kind, (name, (time_s, trip, link)) in enumerate(columns.items())
    ]
    moments = np.concatenate(parts)
    return moments[np.lexsort((moments[:, 1], moments[:, 0]))]
