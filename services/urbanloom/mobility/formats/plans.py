"""Reads MATSim plans, versions 4 to 6. The legs between two real activities are one trip."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from urbanloom.arrays import Ints, Records
from urbanloom.errors import LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.strays import StrayPoint, find_stray_point
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, require_same_crs
from urbanloom.mobility.formats.facilities import Facilities
from urbanloom.mobility.formats.markup import Attributes, number, scan, seconds
from urbanloom.mobility.formats.routes import RouteParser
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.population import STEP, UNROUTED, Population, gather_plans

MAX_PERSONS = 5_000_000
TASTE = "placeTaste"
_BATCH_STEPS = 20_000
_FAR_M = 50_000
_ABSURD_M = 2_000_000  # Freight models do have trips from abroad.
_WALKS = ("walk", "non_network_walk", "access_walk", "egress_walk", "transit_walk")
# The mode of a trip that is one such walk.
_LONE_MODES = dict.fromkeys(_WALKS, "walk") | {"transit_walk": "pt"}
_OLD_ATTRIBUTES = {
    "sex": ("sex", "java.lang.String"),
    "age": ("age", "java.lang.Integer"),
    "license": ("hasLicense", "java.lang.String"),
    "car_avail": ("carAvail", "java.lang.String"),
}
_DISTANCE, _LINKS, _TRAVEL, _ACCESS, _TASTE, _MODE = map(
    (STEP.names or ()).index,
    ("distance_m", "links", "travel_s", "access_s", "taste", "mode"),
)
_NO_WALK = (math.nan, 0.0)


def is_stage(activity: str) -> bool:
    """Whether an activity only parts the legs of one trip."""
    return activity.endswith(" interaction")


def is_walk(mode: str) -> bool:
    return mode in _WALKS


def main_mode(legs: Collection[str]) -> str:
    """A trip's mode: its first that is not walking."""
    return next((mode for mode in legs if mode not in _WALKS), "walk")


def read_plans(
    source: Source, roads: Network, facilities: Facilities, network_modes: Collection[str]
) -> Population:
    reader = _Reader(source, roads, facilities, network_modes)
    scan(source, ["population", "plans"], reader.start, reader.end)
    if not reader.ids:
        raise source.error("it has no persons.")
    reader.flush()
    require_same_crs(source, reader.crs, roads.crs)
    plans = gather_plans(
        np.concatenate(reader.batches),
        np.array(reader.lengths),
        np.array(reader.scores),
        np.array(reader.counts),
        np.array(reader.selected),
        np.concatenate(reader.routes),
    )
    ids, places = np.array(list(reader.ids), object), np.array(list(facilities.index), object)
    return Population(
        ids,
        reader.attributes,
        list(reader.activities),
        list(reader.modes),
        places,
        plans,
        tuple(reader.beyond_builtin.values()),
    )


def _walk(legs: Sequence[Attributes]) -> tuple[float, float] | None:
    """The seconds and metres of the legs on one side of a trip's main leg. None if not stated."""
    if not legs:
        return _NO_WALK
    walk_s = sum(seconds(leg.get("trav_time")) for leg in legs)
    walk_m = sum(map(_distance_m, legs))
    are_walks = all(is_walk(leg["mode"]) for leg in legs)
    return (walk_s, walk_m) if are_walks and walk_s >= 0 and walk_m >= 0 else None


def _distance_m(leg: Attributes) -> float:
    return float(leg.get("distance", leg.get("dist", "nan")))


class _Reader:
    def __init__(
        self, source: Source, roads: Network, facilities: Facilities, network_modes: Collection[str]
    ) -> None:
        self._source, self._roads, self._facilities, self._network_modes = (
            source,
            roads,
            facilities,
            network_modes,
        )
        self._route_parser = RouteParser(source, roads)
        self.ids: dict[str, None] = {}
        self.attributes: list[dict[str, tuple[str, str]]] = []
        self.activities: dict[str, int] = {}
        self.modes: dict[str, int] = {}
        self.counts, self.selected, self.lengths, self.scores = (
            list[int](),
            list[int](),
            list[int](),
            list[float](),
        )
        self.batches, self.routes = list[Records](), list[Ints]()
        self.crs = self._person = self._holder = ""
        self._by_nodes = False
        self._steps: list[list[Any]] = []
        self._owners: list[str] = []  # Of those steps.
        self._texts: dict[int, str] = {}  # Their routes on the network.
        self._ends: dict[int, tuple[int, int]] = {}  # Where walks meet those routes, or -1.
        self._legs: list[Attributes] = []  # Since the last real activity.
        self._stages: list[Attributes] = []  # The activities between those legs.
        self._in_knowledge = False
        self.beyond_builtin: dict[str, str] = {}  # The first example of each kind.
        self._attribute: Attributes = {}

    def start(self, tag: str, at: Attributes) -> None:
        if tag in ("activity", "act"):
            self._holder = tag
            if is_stage(at["type"]):
                self._add_stage(at)
            elif not self._in_knowledge:
                self._add_activity(at)
        elif tag == "leg":
            if not self.lengths or not self.lengths[-1]:
                raise ValueError(f"a plan of person {self._person} begins with a leg.")
            if "mode" not in at:
                raise KeyError("mode")
            self._holder = tag
            self._legs.append(at)
        elif tag == "route" and self._legs:
            self._legs[-1].update(at)
        elif tag == "attribute":
            self._attribute = at
        elif tag == "plan" and self.ids:
            if at.get("selected") in ("yes", "true"):
                self.selected[-1] = self.counts[-1]
            self._holder = tag
            self.counts[-1] += 1
            self.lengths.append(0)
            self.scores.append(float(at.get("score", "nan")))
        elif tag == "person":
            self._add_person(at)
        elif tag == "plans":
            self._by_nodes = True
        elif tag == "knowledge":  # It lists places that a person knows, which no run uses.
            self._in_knowledge = True

    def end(self, tag: str, text: str) -> None:
        if tag == "route" and self._legs:
            self._legs[-1]["text"] = text
        elif tag == "attribute":
            name = self._attribute["name"]
            if self._holder == "person":
                self.attributes[-1][name] = text, self._attribute["class"]
            elif name == TASTE and self._steps:
                self._steps[-1][_TASTE] = number(text)
            elif name == "routingMode" and self._legs:
                self._legs[-1][name] = text
            elif name == CRS_ATTRIBUTE:
                self.crs = text
        elif tag == "plan" and self.ids and (self._legs or not self.lengths[-1]):
            raise ValueError(f"a plan of person {self._person} does not end with an activity.")
        elif tag == "person":
            if not self.counts[-1]:
                raise ValueError(f"person {self._person} has no plan.")
            if len(self._steps) > _BATCH_STEPS:
                self.flush()
        elif tag == "knowledge":
            self._in_knowledge = False

    def flush(self) -> None:
        """Turn the steps read so far into arrays."""
        steps = np.array(list(map(tuple, self._steps)), STEP)
        self._place(steps)
        routed = np.array(list(self._texts), int)
        ends = np.column_stack([steps["link"][routed], steps["link"][routed + 1]])
        stated = np.array(list(self._ends.values()), int).reshape(-1, 2)
        walked = np.searchsorted(routed, list(self._ends))
        ends[walked] = np.where(stated >= 0, stated, ends[walked])
        links, counts = self._route_parser.parse(
            list(self._texts.values()),
            ends,
            steps["mode"][routed],
            list(self.modes),
            lambda route: self._owners[routed[route]],
            by_nodes=self._by_nodes,
        )
        steps["route"][routed] = sum(map(len, self.routes)) + np.cumsum(counts) - counts
        steps["links"][routed] = np.where(counts > 0, counts, UNROUTED)
        self.batches.append(steps)
        self.routes.append(links)
        for batch in (self._steps, self._owners, self._texts, self._ends):
            batch.clear()

    def _add_person(self, at: Attributes) -> None:
        self._holder, self._person = "person", at["id"]
        if self._person in self.ids:
            raise ValueError(f"two persons have the id {self._person}.")
        if len(self.ids) == MAX_PERSONS:
            raise LimitError(
                f"{self._source.name}: a population may have {MAX_PERSONS:,} persons. Take a sample."
            )
        self.ids[self._person] = None
        self.attributes.append(
            {name: (at[old], kind) for old, (name, kind) in _OLD_ATTRIBUTES.items() if old in at}
        )
        self.counts.append(0)
        self.selected.append(0)

    def _add_activity(self, at: Attributes) -> None:
        if not self.lengths:
            raise ValueError("an activity stands outside any plan.")
        if self.lengths[-1]:
            self._add_trip()
        x, y, link, facility = (
            math.nan,
            math.nan,
            -1,
            self._facilities.index.get(at.get("facility", ""), -1),
        )
        if facility >= 0:
            x, y, link = self._facilities.places[facility]
        elif "facility" in at and (self._facilities.index or not ("link" in at or "x" in at)):
            raise ValueError(
                f"facility {at['facility']} is not among the facilities. Give the file that has it."
            )
        if "link" in at:
            link = self._roads.find(at["link"])
        if "x" in at or (link < 0 and facility < 0):
            x, y = number(at["x"]), number(at["y"])
        end_s, duration_s = seconds(at.get("end_time")), seconds(at.get("max_dur", at.get("dur")))
        activity = self.activities.setdefault(at["type"], len(self.activities))
        place = [x, y, math.nan, 0, UNROUTED, link, facility, end_s, duration_s]
        self._steps.append([*place, math.nan, *_NO_WALK, *_NO_WALK, 0, activity, 0])
        self._owners.append(self._person)
        self.lengths[-1] += 1

    def _add_stage(self, at: Attributes) -> None:
        self._stages.append(at)
        if seconds(at.get("max_dur", at.get("dur"))) > 0:
            example = f"a '{at['type']}' that takes time (person {self._person})"
            self.beyond_builtin.setdefault("stage", example)

    def _add_trip(self) -> None:
        """A trip keeps its route only if that is whole. Any other is routed anew."""
        step, legs = self._steps[-1], self._legs
        if not legs:
            raise ValueError(f"person {self._person} has two activities with no leg between them.")
        if len(legs) > 1:
            self._add_legs()
        else:
            leg = legs[0]
            mode = leg.get("routingMode") or _LONE_MODES.get(leg["mode"], leg["mode"])
            step[_MODE] = self.modes.setdefault(mode, len(self.modes))
            if leg["mode"] == mode and "text" in leg:
                step[_TRAVEL] = seconds(leg.get("trav_time"))
                if mode in self._network_modes:
                    self._texts[len(self._steps) - 1] = leg["text"]
                elif step[_TRAVEL] >= 0:
                    step[_LINKS] = 0
                    step[_DISTANCE] = _distance_m(leg)
        legs.clear()
        self._stages.clear()

    def _add_legs(self) -> None:
        """Of several legs, only a route on the network is kept, with the walks to and from it."""
        modes = [leg["mode"] for leg in self._legs]
        mode = self._legs[-1].get("routingMode") or main_mode(modes)
        self._steps[-1][_MODE] = self.modes.setdefault(mode, len(self.modes))
        ridden = [own for own in dict.fromkeys(modes) if not is_walk(own)]
        if len(ridden) > 1 and any(own in self._network_modes for own in ridden):
            example = f"a trip by both {' and '.join(ridden)} (person {self._person})"
            self.beyond_builtin.setdefault("modes", example)
        if mode not in self._network_modes or modes.count(mode) != 1:
            return
        main = modes.index(mode)
        leg = self._legs[main]
        access = _walk(self._legs[:main])
        egress = _walk(self._legs[main + 1 :])
        if not (access and egress and "text" in leg and len(self._stages) == len(modes) - 1):
            return
        number = len(self._steps) - 1
        self._steps[number][_TRAVEL] = seconds(leg.get("trav_time"))
        self._steps[number][_ACCESS : _ACCESS + 4] = *access, *egress
        self._texts[number] = leg["text"]
        stages = [{}, *self._stages, {}]
        start, end = (stage.get("link") for stage in stages[main : main + 2])
        self._ends[number] = (
            self._roads.find(start) if start else -1,
            self._roads.find(end) if end else -1,
        )

    def _place(self, steps: Records) -> None:
        """Give each activity both a link and coordinates."""
        roads, bare, loose = self._roads, np.isnan(steps["x"]), np.flatnonzero(steps["link"] < 0)
        steps["x"][bare], steps["y"][bare] = roads.middle[steps["link"][bare]].T
        xy = np.column_stack([steps["x"], steps["y"]])
        if len(loose):
            drivable = roads.main_part(CAR)
            steps["link"][loose] = roads.nearest(
                xy[loose],
                drivable if drivable.any() else ~drivable,
            )
        away_m = np.hypot(*(xy - roads.middle[steps["link"]]).T)
        if not (away_m > _FAR_M).any():
            return
        if np.median(away_m[~bare]) > _FAR_M:
            raise self._source.error(
                f"most activities lie over {_FAR_M // 1000} km from their links. Are the plans and the network "
                "in one coordinate system?"
            )
        far = np.flatnonzero(away_m > _FAR_M)
        stray = find_stray_point(xy[far], roads.crs, among=roads.xy)
        if not stray and away_m.max() > _ABSURD_M:
            problem = f"lies {away_m.max() / 1000:,.0f} km from its link. Correct its coordinates."
            stray = StrayPoint(int(away_m[far].argmax()), problem)
        if stray:
            step = far[stray.position]
            activity = list(self.activities)[steps["activity"][step]]
            raise self._source.error(
                f"the activity {activity} {stray.problem}",
                f"person {self._owners[step]}",
            )
