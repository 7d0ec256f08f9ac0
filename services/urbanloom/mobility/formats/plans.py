"""Reads MATSim's plans, versions 4 to 6. The legs between two real activities are one trip."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from urbanloom.errors import LimitError
from urbanloom.formats.source import Source
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, require_same_crs
from urbanloom.mobility.formats.facilities import Facilities
from urbanloom.mobility.formats.legs import is_stage, is_walk, lone_leg_mode, main_mode
from urbanloom.mobility.formats.markup import Attributes, number, scan, seconds
from urbanloom.mobility.formats.plan_steps import StatedStep, StepPacker
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import Population, gather_plans

MAX_PERSONS = 5_000_000
TASTE = "placeTaste"  # The attribute of an activity that holds what its place adds to the score.
_BATCH_STEPS = 20_000
# Early versions have these on the person's own element. Each has today's name and Java class.
_OLD_ATTRIBUTES = {
    "sex": ("sex", "java.lang.String"),
    "age": ("age", "java.lang.Integer"),
    "license": ("hasLicense", "java.lang.String"),
    "car_avail": ("carAvail", "java.lang.String"),
}


def read_plans(
    source: Source, network: Network, facilities: Facilities, network_modes: Collection[str]
) -> Population:
    """Read every person, with all the plans that they remember.

    Args:
        source: The plans file.
        network: The links that its activities and routes name.
        facilities: The places that its activities may name.
        network_modes: The modes whose routes are lists of links.

    Returns:
        The population. Every activity has both a link and coordinates.
    """
    parser = _PlansParser(source, network, facilities, network_modes)
    scan(source, ["population", "plans"], parser.start, parser.end)
    return parser.population()


class _PlansParser:
    """Gathers a plans file's elements as they stream past."""

    def __init__(
        self,
        source: Source,
        network: Network,
        facilities: Facilities,
        network_modes: Collection[str],
    ) -> None:
        self._source = source
        self._network = network
        self._facilities = facilities
        self._network_modes = network_modes
        self._packer = StepPacker(source, network)

        # What is known of the whole file.
        self._crs = ""
        self._routes_by_nodes = False
        self._activities: dict[str, int] = {}
        self._modes: dict[str, int] = {}
        self._beyond_builtin: dict[str, str] = {}  # The first example of each kind.

        # For each person, and for each plan.
        self._person_attributes: dict[str, dict[str, tuple[str, str]]] = {}
        self._plan_counts: list[int] = []
        self._selected: list[int] = []
        self._plan_lengths: list[int] = []
        self._plan_scores: list[float] = []

        # Where the parser stands.
        self._person = ""
        self._attribute_owner = ""  # The tag to which the next <attribute> belongs.
        self._attribute: Attributes = {}
        self._in_knowledge = False
        self._steps: list[StatedStep] = []  # Those that are not yet packed.
        self._legs: list[Attributes] = []  # Since the last real activity, each with its route's.
        self._stages: list[Attributes] = []  # The activities between those legs.

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in ("activity", "act"):
            self._attribute_owner = tag
            if is_stage(attributes["type"]):
                self._add_stage(attributes)
            elif not self._in_knowledge:
                self._add_activity(attributes)
        elif tag == "leg":
            self._attribute_owner = tag
            if not self._plan_lengths or not self._plan_lengths[-1]:
                raise ValueError(f"a plan of person {self._person} begins with a leg.")
            if "mode" not in attributes:
                raise KeyError("mode")
            self._legs.append(attributes)
        elif tag == "route" and self._legs:
            self._legs[-1].update(attributes)
        elif tag == "attribute":
            self._attribute = attributes
        elif tag == "plan" and self._plan_counts:
            self._attribute_owner = tag
            self._add_plan(attributes)
        elif tag == "person":
            self._attribute_owner = tag
            self._add_person(attributes)
        elif tag == "plans":  # Only version 4 has this root.
            self._routes_by_nodes = True
        elif tag == "knowledge":  # It lists places that a person knows, which no run uses.
            self._in_knowledge = True

    def end(self, tag: str, text: str) -> None:
        if tag == "route" and self._legs:
            self._legs[-1]["text"] = text
        elif tag == "attribute":
            self._add_attribute(self._attribute["name"], text)
        elif tag == "plan" and self._plan_counts:
            if self._legs or not self._plan_lengths[-1]:
                raise ValueError(f"a plan of person {self._person} does not end with an activity.")
        elif tag == "person":
            if not self._plan_counts[-1]:
                raise ValueError(f"person {self._person} has no plan.")
            if len(self._steps) > _BATCH_STEPS:
                self._pack_steps()
        elif tag == "knowledge":
            self._in_knowledge = False

    def population(self) -> Population:
        """What the file held, once it has been read to its end."""
        if not self._person_attributes:
            raise self._source.error("it has no persons.")
        self._pack_steps()
        require_same_crs(self._source, self._crs, self._network.crs)

        plans = gather_plans(
            self._packer.steps(),
            length=np.array(self._plan_lengths),
            score=np.array(self._plan_scores),
            count=np.array(self._plan_counts),
            selected=np.array(self._selected),
            routes=self._packer.route_links(),
        )
        return Population(
            ids=np.array(list(self._person_attributes), object),
            attributes=list(self._person_attributes.values()),
            activities=list(self._activities),
            modes=list(self._modes),
            facilities=np.array(list(self._facilities.index), object),
            plans=plans,
            beyond_builtin=tuple(self._beyond_builtin.values()),
        )

    def _pack_steps(self) -> None:
        activities = list(self._activities)
        self._packer.add(self._steps, activities, list(self._modes), by_nodes=self._routes_by_nodes)
        self._steps = []

    def _add_person(self, person: Attributes) -> None:
        self._person = person["id"]
        if self._person in self._person_attributes:
            raise ValueError(f"two persons have the id {self._person}.")
        if len(self._person_attributes) == MAX_PERSONS:
            raise LimitError(
                f"{self._source.name}: a population may have {MAX_PERSONS:,} persons. "
                "Take a sample."
            )

        self._person_attributes[self._person] = {
            name: (person[old_name], java_class)
            for old_name, (name, java_class) in _OLD_ATTRIBUTES.items()
            if old_name in person
        }
        self._plan_counts.append(0)
        self._selected.append(0)

    def _add_plan(self, plan: Attributes) -> None:
        if plan.get("selected") in ("yes", "true"):
            self._selected[-1] = self._plan_counts[-1]
        self._plan_counts[-1] += 1
        self._plan_lengths.append(0)
        self._plan_scores.append(float(plan.get("score", "nan")))

    def _add_attribute(self, name: str, text: str) -> None:
        if self._attribute_owner == "person":
            self._person_attributes[self._person][name] = (text, self._attribute["class"])
        elif name == TASTE and self._steps:
            self._steps[-1].taste = number(text)
        elif name == "routingMode" and self._legs:
            self._legs[-1][name] = text
        elif name == CRS_ATTRIBUTE:
            self._crs = text

    def _add_activity(self, activity: Attributes) -> None:
        if not self._plan_lengths:
            raise ValueError("an activity stands outside any plan.")
        if self._plan_lengths[-1]:
            self._add_trip(self._steps[-1])

        x, y, link, facility = self._place(activity)
        end_s = seconds(activity.get("end_time"))
        duration_s = seconds(activity.get("max_dur", activity.get("dur")))
        kind = self._activities.setdefault(activity["type"], len(self._activities))
        self._steps.append(StatedStep(self._person, x, y, link, facility, end_s, duration_s, kind))
        self._plan_lengths[-1] += 1

    def _place(self, activity: Attributes) -> tuple[float, float, int, int]:
        """Its x, y, link and facility. What the activity states overrides its facility's."""
        x = y = math.nan
        link = facility = -1
        if "facility" in activity:
            facility = self._facilities.index.get(activity["facility"], -1)
            if facility >= 0:
                x, y, link = self._facilities.places[facility]
            elif self._facilities.index or not ("link" in activity or "x" in activity):
                raise ValueError(
                    f"facility {activity['facility']} is not among the facilities. "
                    "Give the file that has it."
                )

        if "link" in activity:
            link = self._network.find(activity["link"])
        if "x" in activity or (link < 0 and facility < 0):
            x = number(activity["x"])
            y = number(activity["y"])
        return x, y, link, facility

    def _add_stage(self, stage: Attributes) -> None:
        self._stages.append(stage)
        if seconds(stage.get("max_dur", stage.get("dur"))) > 0:
            example = f"a '{stage['type']}' that takes time (person {self._person})"
            self._beyond_builtin.setdefault("stage", example)

    def _add_trip(self, step: StatedStep) -> None:
        """A trip keeps its route only if that is whole. Any other is routed anew."""
        if not self._legs:
            raise ValueError(f"person {self._person} has two activities with no leg between them.")
        if len(self._legs) == 1:
            self._add_lone_leg(step, self._legs[0])
        else:
            self._add_legs(step, self._legs)
        self._legs.clear()
        self._stages.clear()

    def _add_lone_leg(self, step: StatedStep, leg: Attributes) -> None:
        mode = leg.get("routingMode") or lone_leg_mode(leg["mode"])
        step.mode = self._modes.setdefault(mode, len(self._modes))
        if leg["mode"] != mode or "text" not in leg:
            return

        step.travel_s = seconds(leg.get("trav_time"))
        if mode in self._network_modes:
            step.route_text = leg["text"]
        elif step.travel_s >= 0:  # The trip is teleported.
            step.links = 0
            step.distance_m = _distance_m(leg)

    def _add_legs(self, step: StatedStep, legs: list[Attributes]) -> None:
        """Of several legs, only a route on the network is kept, with the walks to and from it."""
        leg_modes = [leg["mode"] for leg in legs]
        mode = legs[-1].get("routingMode") or main_mode(leg_modes)
        step.mode = self._modes.setdefault(mode, len(self._modes))

        ridden = [name for name in dict.fromkeys(leg_modes) if not is_walk(name)]
        if len(ridden) > 1 and any(name in self._network_modes for name in ridden):
            example = f"a trip by both {' and '.join(ridden)} (person {self._person})"
            self._beyond_builtin.setdefault("modes", example)
        if mode not in self._network_modes or leg_modes.count(mode) != 1:
            return

        main = leg_modes.index(mode)
        access = _walk(legs[:main])
        egress = _walk(legs[main + 1 :])
        has_every_stage = len(self._stages) == len(legs) - 1
        if not (access and egress and "text" in legs[main] and has_every_stage):
            return

        step.travel_s = seconds(legs[main].get("trav_time"))
        step.route_text = legs[main]["text"]
        step.access_s, step.access_m = access
        step.egress_s, step.egress_m = egress
        if main > 0:
            step.route_start = self._stage_link(main - 1)
        if main < len(self._stages):
            step.route_end = self._stage_link(main)

    def _stage_link(self, position: int) -> int:
        link_id = self._stages[position].get("link")
        return self._network.find(link_id) if link_id else -1


def _walk(legs: Sequence[Attributes]) -> tuple[float, float] | None:
    """The seconds and metres of the legs on one side of a trip's main leg.

    Without any legs, the seconds are NaN. It is None if the legs are not walks that state both.
    """
    if not legs:
        return math.nan, 0.0

    walk_s = sum(seconds(leg.get("trav_time")) for leg in legs)
    walk_m = sum(map(_distance_m, legs))
    are_walks = all(is_walk(leg["mode"]) for leg in legs)
    return (walk_s, walk_m) if are_walks and walk_s >= 0 and walk_m >= 0 else None


def _distance_m(leg: Attributes) -> float:
    return float(leg.get("distance", leg.get("dist", "nan")))
