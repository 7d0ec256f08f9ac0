"""Closures as MATSim can do them.

A speed of 0 strands cars for good, and a capacity of 0 lets them in. What works for some hours is a
speed at which a car that enters comes out just as the link reopens, set anew every quarter of an
hour. A street that is closed for the whole day loses its modes in the network instead.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from urbanloom.arrays import Records
from urbanloom.errors import InputError, some
from urbanloom.mobility.closures import (
    ACCESS_ONLY,
    DIVERT,
    END_OF_DAY_S,
    Closure,
    Zone,
    closed_links,
)
from urbanloom.mobility.engine.parking import find_cut_off
from urbanloom.mobility.engine.rules import day_end_s
from urbanloom.mobility.formats.markup import Attributes, seconds
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes
from urbanloom.mobility.speed_changes import overlay_speeds, sorted_events
from urbanloom.routing.paths import NO_ARC, Graph, shortest_tree

_STEP_S = 900
_LONGEST_APPROACH_S = 3600
_SHORTEST_LINK_M = 1e-3
_OPEN_LINK_WEIGHT = 1e-4  # Of a metre on an open link, against one on a filtered link.
_NO_MODE = "closed"
# The attributes that say on which link an activity, a facility or a route's end lies.
_LINK_ATTRIBUTES = {
    "activity": ("link",),
    "act": ("link",),
    "facility": ("linkId",),
    "route": ("start_link", "end_link"),
}


class MatsimClosures:
    """What must change in a scenario's files so that MATSim has some closures.

    MATSim cannot let only some drivers in. So a filter closes those of its links that no other
    street depends on. A door that a street change cuts off moves to where its drivers would park.
    """

    def __init__(
        self, scenario: Scenario, closures: Sequence[Closure], *, obeys_turns: bool
    ) -> None:
        roads = scenario.roads if obeys_turns else replace(scenario.roads, turn_restrictions=())
        self._scenario = scenario
        closures = _filters_as_closures(closures, roads)
        diverting = [closure for closure in closures if closure.rule == DIVERT]
        all_day = [closure for closure in diverting if closure.lasts_all_day]
        self._timed = [closure for closure in closures if closure not in all_day]

        self._parked_at: dict[str, str] = {}
        if diverting:
            cut_off = find_cut_off(roads, CAR, closed_links(diverting, roads))
            doors = roads.ids[cut_off.links]
            self._parked_at = dict(zip(doors, roads.ids[cut_off.instead], strict=True))

        # MATSim's router needs a mode's links to be connected, so those that are cut off go too.
        self._lost_modes: dict[str, set[str]] = defaultdict(set)
        for mode in set().union(*(closure.modes for closure in all_day)):
            barring = [closure for closure in all_day if mode in closure.modes]
            for link in roads.ids[find_cut_off(roads, mode, closed_links(barring, roads)).links]:
                self._lost_modes[link].add(mode)

        # A route names its links, or in old files its nodes.
        links = np.flatnonzero(closed_links(closures, roads))
        tails = roads.node_ids[roads.tail[links]]
        self._closed_ids = set(roads.ids[links])
        self._closed_node_pairs = set(zip(tails, roads.node_ids[roads.head[links]], strict=True))
        self._start_s = min((closure.start_s for closure in closures), default=0)
        self._end_s = max((closure.end_s for closure in closures), default=0)

    def change_events(self) -> Records:
        """The scenario's own change events, with the closures of some hours among them."""
        scenario = self._scenario
        if not self._timed:
            return scenario.changes

        windows = defaultdict(list)
        for closure in sorted(self._timed, key=lambda closure: closure.start_s):
            _refuse_sparing(closure, scenario)
            end_s = day_end_s(scenario.config) if closure.end_s == END_OF_DAY_S else closure.end_s
            for link in closure.zone.links.tolist():
                windows[link].append((closure.start_s, end_s))

        rows = scenario.changes[~np.isin(scenario.changes["link"], list(windows))].tolist()
        for link, spans in windows.items():
            moments_s = set()
            for start_s, end_s in spans:
                moments_s |= {*range(start_s, end_s, _STEP_S), end_s}
            length_m = max(scenario.roads.length_m[link], _SHORTEST_LINK_M)
            speed_at = partial(_speed_until_open, spans, length_m)
            rows += overlay_speeds(scenario.roads, scenario.changes, link, moments_s, speed_at)
        return sorted_events(rows)

    def may_meet(self, leg: Attributes, route: str) -> bool:
        """Whether a route must be dropped. MATSim then makes it anew, knowing of the closures."""
        names = route.split()
        if not self._parked_at.keys().isdisjoint(names):
            return True

        departure_s = seconds(leg.get("dep_time"))
        is_long_before = departure_s < self._start_s - _LONGEST_APPROACH_S
        is_long_after = departure_s >= self._end_s + _LONGEST_APPROACH_S
        if is_long_before or is_long_after:
            return False
        avoids_links = self._closed_ids.isdisjoint(names)
        return not (avoids_links and self._closed_node_pairs.isdisjoint(pairwise(names)))

    def edit(self, tag: str, attributes: Attributes) -> None:
        """Change the attributes of one element of the network, the plans or the facilities."""
        for name in _LINK_ATTRIBUTES.get(tag, ()):
            if attributes.get(name) in self._parked_at:
                attributes[name] = self._parked_at[attributes[name]]

        if tag == "link" and attributes.get("id") in self._lost_modes:
            modes = [mode.strip() for mode in attributes.get("modes", CAR).split(",")]
            kept = [mode for mode in modes if mode not in self._lost_modes[attributes["id"]]]
            attributes["modes"] = ",".join(kept) or _NO_MODE


def _speed_until_open(
    spans: Sequence[tuple[int, int]], length_m: float, time_s: float, usual_ms: float
) -> float:
    """The speed at which a car that enters now comes out as if it had waited for the link."""
    opens_s = time_s
    for start_s, end_s in spans:
        if start_s <= opens_s < end_s:
            opens_s = end_s
    if opens_s == time_s:
        return usual_ms
    return length_m / (opens_s - time_s + length_m / usual_ms)


def _refuse_sparing(closure: Closure, scenario: Scenario) -> None:
    """A low speed holds up every vehicle, so a closure of some hours can spare none."""
    for mode in driven_modes(scenario.config):
        if mode not in closure.modes and scenario.roads.allows(mode)[closure.zone.links].any():
            raise InputError(
                f"MATSim closes a link to every mode. Close it to {mode} too, or use the built-in "
                "engine."
            )

    if closure.rule == DIVERT and scenario.schedule:
        is_closed = closure.zone.holds(scenario.roads)
        services = scenario.schedule.services
        lines = sorted({service.line for service in services if is_closed[service.links].any()})
        if lines:
            raise InputError(
                f"On MATSim, a change for some hours would hold up the lines {some(lines)}. Make "
                "it for the whole day, or use the built-in engine."
            )


def _filters_as_closures(closures: Sequence[Closure], roads: Network) -> list[Closure]:
    """Each filter becomes a closure of the links that no street behind it depends on."""
    filters = [closure for closure in closures if closure.rule == ACCESS_ONLY]
    if not filters:
        return list(closures)

    is_filtered = closed_links(filters, roads)
    is_closed = closed_links([closure for closure in closures if closure.rule == DIVERT], roads)
    cut_off = find_cut_off(roads, CAR, is_filtered | is_closed)
    behind = cut_off.links[~(is_filtered | is_closed)[cut_off.links]]

    weight = np.where(is_filtered, 1, _OPEN_LINK_WEIGHT) * roads.length_m
    weight[is_closed | ~roads.allows(CAR)] = np.inf
    forward = Graph.of(roads.tail, roads.head, len(roads.xy))
    outside = roads.head[cut_off.instead[:1]]
    is_needed = np.zeros(len(roads), bool)
    for graph in (forward, forward.reversed()):
        _, via = shortest_tree(graph, weight, outside)
        is_on_way = np.zeros(len(roads), bool)
        for node in graph.tail[behind]:
            while via[node] != NO_ARC and not is_on_way[via[node]]:
                is_on_way[via[node]] = True
                node = graph.tail[via[node]]
        is_needed |= is_on_way

    converted = [closure for closure in closures if closure.rule != ACCESS_ONLY]
    for closure in filters:
        links = closure.zone.links[~is_needed[closure.zone.links]]
        converted.append(replace(closure, zone=Zone.of_positions(links, roads), rule=DIVERT))
    return converted
