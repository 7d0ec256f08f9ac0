"""Reads a day from MATSim's events."""

from array import array
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import offsets
from urbanloom.formats.source import Source
from urbanloom.mobility.day import NEVER, TRIP, Day
from urbanloom.mobility.formats.legs import is_stage, main_mode
from urbanloom.mobility.formats.markup import Attributes, scan
from urbanloom.mobility.network import Network

_ENTERS_TRAFFIC = ("vehicle enters traffic", "wait2link")
_BOARDS = ("PersonEntersVehicle", "PersonEntersPtVehicle")
_ALIGHTS = ("PersonLeavesVehicle", "PersonLeavesPtVehicle")


class _Parking(NamedTuple):
    """How far a trip had come when its vehicle left the traffic."""

    time_s: int
    leg_count: int
    distance_m: float


@dataclass(slots=True)
class _ObservedTrip:
    """A trip as far as the events have told it. Fields with the names of TRIP's are copied."""

    number: int
    person: int
    departure_s: int
    from_link: int
    from_activity: int
    to_link: int
    to_activity: int
    arrival_s: int = NEVER
    distance_m: float = 0.0
    has_access: bool = False
    has_egress: bool = False
    access_s: int = 0
    egress_s: int = 0
    access_m: float = 0.0
    egress_m: float = 0.0
    leg_modes: list[str] = field(default_factory=list)
    leg_start_s: int = 0  # Of the latest leg.
    driven_mode: str = ""
    parking: _Parking | None = None

    def start_driving(self) -> None:
        """Whatever came before the first drive is the trip's access."""
        if self.driven_mode:
            return
        self.driven_mode = self.leg_modes[-1] if self.leg_modes else ""
        if len(self.leg_modes) > 1:
            self.has_access = True
            self.access_s = self.leg_start_s - self.departure_s
            self.access_m = self.distance_m

    def note_egress(self) -> None:
        """On arrival, whatever followed the drive is the egress, and not time on the last link."""
        if self.parking and len(self.leg_modes) > self.parking.leg_count:
            self.has_egress = True
            self.egress_s = self.arrival_s - self.parking.time_s
            self.egress_m = self.distance_m - self.parking.distance_m

    def main_mode(self) -> str:
        """A drive to or from a station makes it a car trip, since its exhaust must count."""
        if self.driven_mode:
            return main_mode([self.driven_mode, *self.leg_modes])
        return main_mode(self.leg_modes)


def read_events(source: Source, network: Network) -> Day:
    """Read the trips of a day, and the links that their vehicles entered.

    The legs between two real activities are one trip. A transit vehicle counts only towards the
    distances of those who ride it.
    """
    parser = _EventsParser(network)
    scan(source, ["events"], parser.start)
    if not parser.trips:
        raise source.error("nobody sets out on a trip in it.")
    return parser.day()


class _EventsParser:
    """Follows each person and vehicle through the events as they stream past."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._length_m = network.length_m.tolist()
        self.trips: list[_ObservedTrip] = []
        self._persons: dict[str, int] = {}
        self._activities: dict[str, int] = {}
        self._stuck: set[str] = set()
        self._passages = array("i")  # The trip, the link and the time of each, end to end.
        self._trip_of_person: dict[str, _ObservedTrip] = {}
        self._trip_of_vehicle: dict[str, _ObservedTrip] = {}
        self._odometer_m: dict[str, float] = {}  # Of transit vehicles.

    def start(self, tag: str, event: Attributes) -> None:
        kind = event.get("type", "")
        if kind == "entered link":  # This is the commonest, so it is handled in place.
            link = self._network.find(event["link"])
            vehicle = event["vehicle"]
            trip = self._trip_of_vehicle.get(vehicle)
            if trip:
                self._passages.extend((trip.number, link, int(float(event["time"]))))
                trip.distance_m += self._length_m[link]
            elif vehicle in self._odometer_m:
                self._odometer_m[vehicle] += self._length_m[link]
        elif kind == "left link":
            return
        elif kind == "actend" and not is_stage(event["actType"]):
            self._begin_trip(event)
        elif kind == "TransitDriverStarts":
            self._odometer_m.setdefault(event["vehicleId"], 0.0)
        elif kind == "stuckAndAbort" and event["person"] in self._persons:
            self._stuck.add(event["person"])
        elif kind == "vehicle leaves traffic":
            trip = self._trip_of_vehicle.pop(event["vehicle"], None)
            if trip:
                trip.parking = _Parking(_time_s(event), len(trip.leg_modes), trip.distance_m)
        else:
            trip = self._trip_of_person.get(event.get("person", ""))
            if trip:
                self._continue_trip(trip, kind, event)

    def _begin_trip(self, event: Attributes) -> None:
        person = self._persons.setdefault(event["person"], len(self._persons))
        time_s, link, activity = self._time_and_place(event)
        # Until it arrives, the trip is taken to end where it began.
        trip = _ObservedTrip(len(self.trips), person, time_s, link, activity, link, activity)
        self.trips.append(trip)
        self._trip_of_person[event["person"]] = trip

    def _continue_trip(self, trip: _ObservedTrip, kind: str, event: Attributes) -> None:
        if kind == "departure":
            trip.leg_modes.append(event["legMode"])
            trip.leg_start_s = _time_s(event)
        elif kind in _ENTERS_TRAFFIC:
            self._trip_of_vehicle[event["vehicle"]] = trip
            trip.start_driving()
            self._passages.extend((trip.number, self._network.find(event["link"]), _time_s(event)))
        elif kind == "travelled":
            trip.distance_m += float(event["distance"])
        elif kind in _BOARDS:
            trip.distance_m -= self._odometer_m.get(event["vehicle"], 0)
        elif kind in _ALIGHTS:
            trip.distance_m += self._odometer_m.get(event["vehicle"], 0)
        elif kind == "actstart" and not is_stage(event["actType"]):
            trip.arrival_s, trip.to_link, trip.to_activity = self._time_and_place(event)
            trip.note_egress()
            del self._trip_of_person[event["person"]]

    def _time_and_place(self, event: Attributes) -> tuple[int, int, int]:
        """The time, the link and the activity of an event that starts or ends one."""
        activity = self._activities.setdefault(event["actType"], len(self._activities))
        return _time_s(event), self._network.find(event["link"]), activity

    def day(self) -> Day:
        """What the file held, once it has been read to its end."""
        trip_number, link, entered_s = np.frombuffer(self._passages, np.int32).reshape(-1, 3).T
        by_trip = np.argsort(trip_number, kind="stable")
        first_passage = offsets(trip_number, len(self.trips))

        modes: dict[str, int] = {}
        trips = np.zeros(len(self.trips), TRIP)
        trips["first"] = first_passage[:-1]
        trips["passages"] = np.diff(first_passage)
        trips["mode"] = [modes.setdefault(trip.main_mode(), len(modes)) for trip in self.trips]
        for name in set(TRIP.names or ()) & set(_ObservedTrip.__slots__):
            trips[name] = [getattr(trip, name) for trip in self.trips]

        return Day(
            persons=np.array(list(self._persons), object),
            activities=list(self._activities),
            modes=list(modes),
            trips=trips[np.argsort(trips["person"], kind="stable")],
            link=link[by_trip],
            entered_s=entered_s[by_trip],
            stuck=len(self._stuck),
        )


def _time_s(event: Attributes) -> int:
    return int(float(event["time"]))
