"""Turns changes to the streets into the closures and speed limits that the engines take."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from urbanloom.arrays import Bools, Ints
from urbanloom.city.changes import Change
from urbanloom.city.street_changes import PickedStreet, StreetLines, pick_streets
from urbanloom.errors import some, suggest
from urbanloom.mobility.closures import (
    ACCESS_ONLY,
    DIVERT,
    END_OF_DAY_S,
    Closure,
    Zone,
    closed_links,
)
from urbanloom.mobility.engine.parking import find_cut_off
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.one_way import AcrossStreetError, already_opposed, links_against
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import network_modes
from urbanloom.mobility.speed_changes import SpeedLimit

TRANSIT_MODES = ("bus", "pt", "tram")
_UNPOWERED_MODES = ("bike", "bicycle", "walk")
# A sign may except these although a scenario does not simulate them.
_OTHER_USERS = ("taxi", "emergency")

_MOST_OPPOSED_SHARE = 0.1
_LONG_WALK_M = 500
_MANY_SIDE_STREETS_KM = 5
_SAME_SPEED_MS = 1e-6


@dataclass(frozen=True, eq=False)
class AppliedChange:
    """One change as the engines take it.

    Attributes:
        label: Its kind and its streets, such as "close High Street".
        rule: What it does to which links.
        lets_transit_pass: Whether it says that transit may still pass.
    """

    label: str
    rule: Closure | SpeedLimit
    lets_transit_pass: bool = False


@dataclass(eq=False)
class StreetChanges:
    """A scenario's changes to the streets, and what a planner should know of them."""

    applied: list[AppliedChange] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def closures(self) -> list[Closure]:
        return [change.rule for change in self.applied if isinstance(change.rule, Closure)]

    @property
    def speed_limits(self) -> list[SpeedLimit]:
        return [change.rule for change in self.applied if isinstance(change.rule, SpeedLimit)]

    @property
    def zone(self) -> Zone:
        """All the links that are changed."""
        return Zone.union([change.rule.zone for change in self.applied])


def apply_changes(changes: Sequence[Change], scenario: Scenario) -> StreetChanges:
    """Work out what changes of the kinds close, speed_limit, one_way and filter do to a network.

    Args:
        changes: The changes. Each has a place, names of streets, or both.
        scenario: Its network has the streets, and its config has the modes.

    Returns:
        A closure or a speed limit for each change, with any warnings.
    """
    roads = scenario.roads
    lines = StreetLines(roads.name, roads.shapes, roads.middle, roads.crs)
    result = StreetChanges()

    for change in changes:
        streets, warnings = pick_streets(change, lines)
        result.warnings += warnings
        names = dict.fromkeys(street.name or "the file's streets" for street in streets)
        label = f"{change.kind} {some(names)}"
        links = np.unique(np.concatenate([street.lines for street in streets]))

        rule: Closure | SpeedLimit
        if change.kind == "speed_limit":
            rule = _speed_limit(change, links, scenario)
        else:
            if change.kind == "one_way":
                links = _wrong_way_links(change, streets, scenario, lines, result.warnings)
            rule = Closure(
                Zone.of_positions(links, roads),
                *_window_s(change),
                modes=_barred_modes(change, scenario),
                rule=ACCESS_ONLY if change.kind == "filter" else DIVERT,
            )
        lets_transit_pass = not _excepted(change).isdisjoint(TRANSIT_MODES)
        result.applied.append(AppliedChange(label, rule, lets_transit_pass))

    result.warnings += _about_long_walks(result.closures, roads, lines)
    result.warnings += _about_only_ways(result.closures, roads, lines)
    return result


def _window_s(change: Change) -> tuple[int, int]:
    start_s = round(3600 * (change.start_hour or 0))
    if change.duration_h is None:
        return start_s, END_OF_DAY_S
    end_s = start_s + round(3600 * change.duration_h)
    # A change that holds for 24 hours from midnight also holds for those who are out later.
    return start_s, END_OF_DAY_S if start_s == 0 and change.duration_h >= 24 else end_s


def _speed_limit(change: Change, links: Ints, scenario: Scenario) -> SpeedLimit:
    """A limit that lowers any of its links leaves the slower ones, such as living streets, be."""
    roads = scenario.roads
    speed_ms = change.settings["kmh"] / 3.6 * roads.speed_factor
    excess_ms = roads.speed_ms[links].max() - speed_ms
    is_raised = bool(excess_ms < -_SAME_SPEED_MS)
    return SpeedLimit(Zone.of_positions(links, roads), *_window_s(change), speed_ms, is_raised)


def _wrong_way_links(
    change: Change,
    streets: Sequence[PickedStreet],
    scenario: Scenario,
    lines: StreetLines,
    warnings: list[str],
) -> Ints:
    """The links that a one-way change bars. What is worth knowing is added to `warnings`."""
    roads = scenario.roads
    towards = change.settings["towards"]
    barred = []
    for street in streets:
        name = street.name or "the street"
        try:
            is_against = links_against(roads, street.lines, towards)
        except AcrossStreetError as error:
            raise change.error(
                f"{towards} is across {name} at {lines.where(street.lines)}, which runs {error}. "
                "Give one of those as towards."
            ) from error
        barred.append(street.lines[is_against])

        opposed = street.lines[already_opposed(roads, street.lines, is_against)]
        if not len(opposed):
            continue
        opposed_m = roads.length_m[opposed].sum()
        problem = (
            f"{opposed_m:,.0f} m of {name}, at {lines.where(opposed)}, are already one-way "
            f"against {towards}, and a change cannot turn a street round."
        )
        if opposed_m > _MOST_OPPOSED_SHARE * roads.length_m[barred[-1]].sum():
            raise change.error(
                f"{problem} Pick the two-way part with a file, or turn it round in the network."
            )
        warnings.append(f"one_way: {problem} That stretch is closed to motor vehicles.")

    links = np.unique(np.concatenate(barred))
    if not len(links):
        raise change.error(f"the streets are already one-way towards {towards}. Remove the change.")
    return links


def _excepted(change: Change) -> set[str]:
    return {mode.strip().lower() for mode in change.settings.get("except", ())}


def _barred_modes(change: Change, scenario: Scenario) -> list[str]:
    """The motor vehicles that are routed on the network, less any that the change excepts."""
    on_network = network_modes(scenario.config)
    simulated = [mode.lower() for mode in (*on_network, *scenario.population.modes)]
    known = dict.fromkeys([*simulated, *TRANSIT_MODES, *_UNPOWERED_MODES, *_OTHER_USERS])
    excepted = _excepted(change)
    for mode in sorted(excepted):
        if mode not in known:
            raise change.error(f"except names '{mode}', which is no mode. {suggest(mode, known)}")

    free = {*excepted, *TRANSIT_MODES, *_UNPOWERED_MODES}
    barred = [mode for mode in on_network if mode.lower() not in free]
    if not barred:
        raise change.error("it bars none of the scenario's motor vehicles, so it changes nothing.")
    return barred


def _about_long_walks(closures: Sequence[Closure], roads: Network, lines: StreetLines) -> list[str]:
    """A warning if the changes leave doors far from any street that a car can reach."""
    is_closed = closed_links([closure for closure in closures if closure.rule == DIVERT], roads)
    if not is_closed.any():
        return []

    cut_off = find_cut_off(roads, CAR, is_closed)
    far = cut_off.links[cut_off.walk_m > _LONG_WALK_M]
    if not len(far):
        return []
    links = "a link" if len(far) == 1 else f"{len(far):,} links"
    return [
        f"The changes cut {links} around {lines.where(far)} off from the network. "
        f"Drivers to them park outside and walk up to {cut_off.walk_m.max():,.0f} m. "
        "A filter would keep every door within reach."
    ]


def _about_only_ways(closures: Sequence[Closure], roads: Network, lines: StreetLines) -> list[str]:
    """A warning if a filter lies on the only way to more than a few side streets."""
    if all(closure.rule != ACCESS_ONLY for closure in closures):
        return []
    closed = [closure for closure in closures if closure.rule == DIVERT]
    is_behind = doors_behind(closures, roads) & ~doors_behind(closed, roads)
    behind = np.flatnonzero(is_behind & ~closed_links(closures, roads))
    behind_km = roads.length_m[behind].sum() / 1000
    if behind_km < _MANY_SIDE_STREETS_KM:
        return []
    return [
        f"filter: {behind_km:,.1f} km of links around {lines.where(behind)} can be reached only "
        "through the filtered streets, so the traffic to them still passes."
    ]


def doors_behind(closures: Sequence[Closure], roads: Network) -> Bools:
    """The links of some closures, and those that cars could reach or leave only along them."""
    is_behind = closed_links(closures, roads)
    if closures:
        is_behind[find_cut_off(roads, CAR, is_behind).links] = True
    return is_behind
