"""Closures as MATSim can do them.

A speed of 0 strands cars for good, and a capacity of 0 lets them in. What works is a speed at which
a car that enters comes out just as the link reopens, set anew every quarter of an hour.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from urbanloom.arrays import Records
from urbanloom.errors import InputError
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.formats.change_events import CHANGE
from urbanloom.mobility.formats.markup import Attributes, seconds
from urbanloom.mobility.matsim.staging import RouteFilter
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes

_STEP_S = 900
_LONGEST_APPROACH_S = 3600


def closing_changes(scenario: Scenario, closures: Sequence[Closure]) -> Records:
    """The scenario's own changes, with the closures among them."""
    roads, windows = scenario.roads, defaultdict(list)
    for closure in sorted(closures, key=lambda closure: closure.start_s):
        for mode in set(driven_modes(scenario.config)) - set(closure.modes):
            if roads.allows(mode)[closure.zone.links].any():
                raise InputError(
                    f"MATSim closes a link to every mode. Close it to {mode} too, or use the built-in engine."
                )
        for link in closure.zone.links.tolist():
            windows[link].append((closure.start_s, closure.end_s))
    changes = scenario.changes[~np.isin(scenario.changes["link"], list(windows))].tolist()
    for link, spans in windows.items():
        own = scenario.changes[scenario.changes["link"] == link].tolist()
        states = [(0, link, roads.flow_per_s[link], roads.speed_ms[link], roads.lanes[link]), *own]
        steps = {
            time_s
            for start_s, end_s in spans
            for time_s in (*range(start_s, end_s, _STEP_S), end_s)
        }
        for time_s in steps | {change[0] for change in own}:
            *_, flow_per_s, speed_ms, lanes = [state for state in states if state[0] <= time_s][-1]
            opens_s, length_m = time_s, max(roads.length_m[link], 1e-3)
            for start_s, end_s in spans:
                opens_s = end_s if start_s <= opens_s < end_s else opens_s
            if opens_s > time_s:
                speed_ms = length_m / (opens_s - time_s + length_m / speed_ms)
            changes.append((time_s, link, flow_per_s, speed_ms, lanes))
    return np.sort(np.array(changes, CHANGE), order=["time_s", "link"])


def routes_to_drop(scenario: Scenario, closures: Sequence[Closure]) -> RouteFilter:
    """Those that may meet a closure. MATSim then routes them anew, as drivers would who know of it."""
    roads, links = scenario.roads, Zone.union([closure.zone for closure in closures]).links
    closed = set(roads.ids[links])
    hops = set(
        zip(roads.node_ids[roads.tail[links]], roads.node_ids[roads.head[links]], strict=True)
    )
    start_s, end_s = (
        min(closure.start_s for closure in closures),
        max(closure.end_s for closure in closures),
    )

    def meets(leg: Attributes, route: str) -> bool:
        departure_s, names = seconds(leg.get("dep_time")), route.split()
        is_clear = (
            departure_s < start_s - _LONGEST_APPROACH_S
            or departure_s >= end_s + _LONGEST_APPROACH_S
        )
        return not is_clear and not (closed.isdisjoint(names) and hops.isdisjoint(pairwise(names)))

    return meets
