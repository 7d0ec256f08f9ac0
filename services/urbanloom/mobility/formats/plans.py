"""Reads MATSim plans, versions 4 to 6. The legs between two real activities are one trip."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from urbanloom.errors import LimitError
from urbanloom.geo.arrays import Ints, Records
from urbanloom.geo.source import Source
from urbanloom.mobility.formats.facilities import Facilities
from urbanloom.mobility.formats.markup import Attributes, number, scan, seconds
from urbanloom.mobility.formats.network import CRS_ATTRIBUTE, named_crs
from urbanloom.mobility.formats.routes import RouteParser
from urbanloom.mobility.population import STEP, UNROUTED, Population, gather_plans
from urbanloom.mobility.roads import CAR, Roads

MAX_PERSONS = 5_000_000
TASTE = "placeTaste"
_BATCH_STEPS = 20_000
_FAR_M = 50_000
_WALKS = ("walk", "non_network_walk", "access_walk", "egress_walk", "transit_walk")
_OLD_ATTRIBUTES = {
    "sex": ("sex", "java.lang.String"),
    "age": ("age", "java.lang.Integer"),
    "license": ("hasLicense", "java.lang.String"),
    "car_avail": ("carAvail", "java.lang.String"),
}
_DISTANCE, _LINKS, _TRAVEL, _TASTE, _MODE = map(
    (STEP.names or ()).index, ("distance_m", "links", "travel_s", "taste", "mode")
)


def is_stage(activity: str) -> bool:
    """Whether an activity only parts the legs of one trip."""
    return activity.endswith(" interaction")


def main_mode(legs: Collection[str]) -> str:
    """A trip's mode: its first that is not walking."""
    return next((mode for mode in legs if mode not in _WALKS), "walk")


def read_plans(source: Source, roads: Roads, facilities: Facilities, network_modes: Collection[str]) -> Population:
    reader = _Reader(source, roads, facilities, network_modes)
    scan(source, ["population", "plans"], reader.start, reader.end)
    if not reader.ids:
        raise source.error("it has no persons.")
    reader.flush()
    source.use("crs")
    own_crs = named_crs(source, source.crs or reader.crs)
    if own_crs and roads.crs and own_crs != roads.crs:
        raise source.error(f"it is in {own_crs.name}, but the network is in {roads.crs.name}. Project one of them.")
    plans = gather_plans(
        np.concatenate(reader.batches),
        np.array(reader.lengths),
        np.array(reader.scores),
        np.array(reader.counts),
        np.array(reader.selected),
        np.concatenate(reader.routes),
    )
    ids, places = np.array(list(reader.ids), object), np.array(list(facilities.index), object)
    return Population(ids, reader.attributes, list(reader.activities), list(reader.modes), places, plans)


class _Reader:
    def __init__(self, source: Source, roads: Roads, facilities: Facilities, network_modes: Collection[str]) -> None:
        self._source, self._roads, self._facilities, self._network_modes = source, roads, facilities, network_modes
        self._route_parser = RouteParser(source, roads)
        self.ids: dict[str, None] = {}
        self.attributes: list[dict[str, tuple[str, str]]] = []
        self.activities: dict[str, int] = {}
        self.modes: dict[str, int] = {}
        self.counts, self.selected, self.lengths, self.scores = list[int](), list[int](), list[int](), list[float]()
        self.batches, self.routes = list[Records](), list[Ints]()
        self.crs = self._person = self._holder = ""
        self._by_nodes = False
        self._steps: list[list[Any]] = []
        self._owners: list[str] = []  # Of those steps.
        self._texts: dict[int, str] = {}  # Their routes on the network.
        self._legs: list[str] = []  # Since the last real activity.
        self._leg: Attributes = {}
        self._attribute: Attributes = {}

    def start(self, tag: str, at: Attributes) -> None:
        if tag in ("activity", "act"):
            self._holder = tag
            if not is_stage(at["type"]):
                self._add_activity(at)
        elif tag == "leg":
            if not self.lengths or not self.lengths[-1]:
                raise ValueError(f"a plan of person {self._person} begins with a leg.")
            self._holder, self._leg = tag, at
            self._legs.append(at["mode"])
        elif tag == "route":
            self._leg = self._leg | at
        elif tag == "attribute":
            self._attribute = at
        elif tag == "plan" and self.ids:
            if at.get("selected") == "yes":
                self.selected[-1] = self.counts[-1]
            self._holder = tag
            self.counts[-1] += 1
            self.lengths.append(0)
            self.scores.append(float(at.get("score", "nan")))
        elif tag == "person":
            self._add_person(at)
        elif tag == "plans":
            self._by_nodes = True

    def end(self, tag: str, text: str) -> None:
        if tag == "route" and self._legs:
            self._leg["text"] = text
        elif tag == "attribute":
            name = self._attribute["name"]
            if self._holder == "person":
                self.attributes[-1][name] = text, self._attribute["class"]
            elif name == TASTE and self._steps:
                self._steps[-1][_TASTE] = number(text)
            elif name == "routingMode":
                self._leg[name] = text
            elif name == CRS_ATTRIBUTE:
                self.crs = text
        elif tag == "plan" and self.ids and (self._legs or not self.lengths[-1]):
            raise ValueError(f"a plan of person {self._person} does not end with an activity.")
        elif tag == "person":
            if not self.counts[-1]:
                raise ValueError(f"person {self._person} has no plan.")
            if len(self._steps) > _BATCH_STEPS:
                self.flush()

    def flush(self) -> None:
        """Turn the steps read so far into arrays."""
        steps = np.array(list(map(tuple, self._steps)), STEP)
        self._place(steps)
        routed = np.array(list(self._texts), int)
        links, counts = self._route_parser.parse(
            list(self._texts.values()), steps, routed, list(self.modes), self._owners, by_nodes=self._by_nodes
        )
        steps["route"][routed] = sum(map(len, self.routes)) + np.cumsum(counts) - counts
        steps["links"][routed] = np.where(counts > 0, counts, UNROUTED)
        self.batches.append(steps)
        self.routes.append(links)
        self._steps, self._owners, self._texts = [], [], {}

    def _add_person(self, at: Attributes) -> None:
        self._holder, self._person = "person", at["id"]
        if self._person in self.ids:
            raise ValueError(f"two persons have the id {self._person}.")
        if len(self.ids) == MAX_PERSONS:
            raise LimitError(f"{self._source.name}: a population may have {MAX_PERSONS:,} persons. Take a sample.")
        self.ids[self._person] = None
        self.attributes.append({name: (at[old], kind) for old, (name, kind) in _OLD_ATTRIBUTES.items() if old in at})
        self.counts.append(0)
        self.selected.append(0)

    def _add_activity(self, at: Attributes) -> None:
        if not self.lengths:
            raise ValueError("an activity stands outside any plan.")
        if self.lengths[-1]:
            self._add_trip()
        x, y, link, facility = math.nan, math.nan, -1, self._facilities.index.get(at.get("facility", ""), -1)
        if facility >= 0:
            x, y, link = self._facilities.places[facility]
        elif "facility" in at and (self._facilities.index or not ("link" in at or "x" in at)):
            raise ValueError(f"facility {at['facility']} is not among the facilities. Give the file that has it.")
        if "link" in at:
            link = self._roads.find(at["link"])
        if "x" in at or (link < 0 and facility < 0):
            x, y = number(at["x"]), number(at["y"])
        end_s, duration_s = seconds(at.get("end_time")), seconds(at.get("max_dur", at.get("dur")))
        activity = self.activities.setdefault(at["type"], len(self.activities))
        self._steps.append([x, y, math.nan, 0, UNROUTED, link, facility, end_s, duration_s, math.nan, 0, activity, 0])
        self._owners.append(self._person)
        self.lengths[-1] += 1

    def _add_trip(self) -> None:
        step, leg, legs = self._steps[-1], self._leg, self._legs
        if not legs:
            raise ValueError(f"person {self._person} has two activities with no leg between them.")
        mode = leg.get("routingMode") or ("pt" if legs == ["transit_walk"] else main_mode(legs))
        step[_MODE] = self.modes.setdefault(mode, len(self.modes))
        if legs == [mode] and "text" in leg:  # Any other trip is routed anew.
            step[_TRAVEL] = seconds(leg.get("trav_time"))
            if mode in self._network_modes:
                self._texts[len(self._steps) - 1] = leg["text"]
            elif step[_TRAVEL] >= 0:
                step[_LINKS], step[_DISTANCE] = 0, float(leg.get("distance", leg.get("dist", "nan")))
        self._legs = []

    def _place(self, steps: Records) -> None:
        """Give each activity both a link and coordinates."""
        roads, bare, loose = self._roads, np.isnan(steps["x"]), np.flatnonzero(steps["link"] < 0)
        steps["x"][bare], steps["y"][bare] = roads.middle[steps["link"][bare]].T
        if not len(loose):
            return
        xy, drivable = np.column_stack([steps["x"][loose], steps["y"][loose]]), roads.connected(CAR)
        steps["link"][loose] = roads.nearest(xy, drivable if drivable.any() else ~drivable)
        away_m = np.hypot(*(xy - roads.middle[steps["link"][loose]]).T)
        if np.median(away_m) > _FAR_M:
            raise self._source.error(
                f"most activities lie over {_FAR_M // 1000} km from any link. Are the plans and the network "
                "in one coordinate system?"
            )
