"""Reads a day from MATSim's events."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from urbanloom.arrays import offsets
from urbanloom.formats.source import Source
from urbanloom.mobility.day import NEVER, TRIP, Day
from urbanloom.mobility.formats.markup import Attributes, scan
from urbanloom.mobility.formats.plans import is_stage, main_mode
from urbanloom.mobility.network import Network


@dataclass(slots=True)
class _Trip:
    number: int
    person: int
    departure_s: int
    from_link: int
    from_activity: int
    to_link: int
    to_activity: int
    arrival_s: int = NEVER
    distance_m: float = 0.0
    legs: list[str] = field(default_factory=list)
    leg_start_s: int = 0  # Of the latest leg.
    driven_mode: str = ""
    parked: tuple[int, int, float] | None = None  # The time, and the legs and metres until then.
    has_access: bool = False
    has_egress: bool = False
    access_s: int = 0
    egress_s: int = 0
    access_m: float = 0.0
    egress_m: float = 0.0

    def start_driving(self) -> None:
        if self.driven_mode:
            return
        self.driven_mode = self.legs[-1] if self.legs else ""
        if len(self.legs) > 1:
            self.has_access = True
            self.access_s = self.leg_start_s - self.departure_s
            self.access_m = self.distance_m

    def note_egress(self) -> None:
        """On arrival. Whatever followed the drive is no time on its last link."""
        if not self.parked:
            return
        parked_s, legs, distance_m = self.parked
        if len(self.legs) > legs:
            self.has_egress = True
            self.egress_s = self.arrival_s - parked_s
            self.egress_m = self.distance_m - distance_m


def read_events(source: Source, roads: Network) -> Day:
    """The legs between two real activities are one trip. Transit vehicles count only for those who ride them."""
    reader = _Reader(roads)
    scan(source, ["events"], reader.start)
    if not reader.trips:
        raise source.error("nobody sets out on a trip in it.")
    trip, link, entered_s = np.frombuffer(reader.passages, np.int32).reshape(-1, 3).T
    order, first, modes = (
        np.argsort(trip, kind="stable"),
        offsets(trip, len(reader.trips)),
        dict[str, int](),
    )
    trips = np.zeros(len(reader.trips), TRIP)
    trips["first"], trips["passages"] = first[:-1], np.diff(first)
    trips["mode"] = [modes.setdefault(_mode_of(own), len(modes)) for own in reader.trips]
    for name in set(TRIP.names or ()) & set(_Trip.__slots__):
        trips[name] = [getattr(own, name) for own in reader.trips]
    persons, trips = (
        np.array(list(reader.persons), object),
        trips[np.argsort(trips["person"], kind="stable")],
    )
    return Day(
        persons,
        list(reader.activities),
        list(modes),
        trips,
        link[order],
        entered_s[order],
        len(reader.stuck),
    )


def _mode_of(trip: _Trip) -> str:
    """A drive to or from a station is a car trip, since its exhaust must count."""
    return main_mode([trip.driven_mode, *trip.legs] if trip.driven_mode else trip.legs)


class _Reader:
    def __init__(self, roads: Network) -> None:
        self._roads, self._length_m = roads, roads.length_m.tolist()
        self.persons, self.activities, self.stuck = dict[str, int](), dict[str, int](), set[str]()
        self.trips: list[_Trip] = []
        self.passages = array("i")  # Trip, link and time.
        self._travelling: dict[str, _Trip] = {}  # By person.
        self._driven: dict[str, _Trip] = {}  # By vehicle.
        self._odometer_m: dict[str, float] = {}  # Of transit vehicles.

    def start(self, tag: str, event: Attributes) -> None:
        kind = event.get("type")
        if kind == "entered link":
            link, vehicle = self._roads.find(event["link"]), event["vehicle"]
            if trip := self._driven.get(vehicle):
                self.passages.extend((trip.number, link, int(float(event["time"]))))
                trip.distance_m += self._length_m[link]
            elif vehicle in self._odometer_m:
                self._odometer_m[vehicle] += self._length_m[link]
        elif kind == "actend" and not is_stage(event["actType"]):
            person = self.persons.setdefault(event["person"], len(self.persons))
            time_s, link, activity = self._at(event)
            self.trips.append(
                _Trip(len(self.trips), person, time_s, link, activity, link, activity)
            )
            self._travelling[event["person"]] = self.trips[-1]
        elif kind == "TransitDriverStarts":
            self._odometer_m.setdefault(event["vehicleId"], 0.0)
        elif kind == "stuckAndAbort" and event["person"] in self.persons:
            self.stuck.add(event["person"])
        elif kind == "vehicle leaves traffic":
            if trip := self._driven.pop(event["vehicle"], None):
                trip.parked = int(float(event["time"])), len(trip.legs), trip.distance_m
        elif trip := self._travelling.get(event.get("person", "")):
            self._on_trip(trip, kind or "", event)

    def _on_trip(self, trip: _Trip, kind: str, event: Attributes) -> None:
        if kind == "departure":
            trip.legs.append(event["legMode"])
            trip.leg_start_s = int(float(event["time"]))
        elif kind in ("vehicle enters traffic", "wait2link"):
            self._driven[event["vehicle"]] = trip
            trip.start_driving()
            self.passages.extend(
                (trip.number, self._roads.find(event["link"]), int(float(event["time"])))
            )
        elif kind == "travelled":
            trip.distance_m += float(event["distance"])
        elif kind in (
            "PersonEntersVehicle",
            "PersonLeavesVehicle",
            "PersonEntersPtVehicle",
            "PersonLeavesPtVehicle",
        ):
            trip.distance_m += self._odometer_m.get(event["vehicle"], 0) * (
                -1 if "Enters" in kind else 1
            )
        elif kind == "actstart" and not is_stage(event["actType"]):
            trip.arrival_s, trip.to_link, trip.to_activity = self._at(event)
            trip.note_egress()
            del self._travelling[event["person"]]

    def _at(self, event: Attributes) -> tuple[int, int, int]:
        activity = self.activities.setdefault(event["actType"], len(self.activities))
        return int(float(event["time"])), self._roads.find(event["link"]), activity
