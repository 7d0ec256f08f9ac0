"""Whether closures, speed limits and turn restrictions held, judged from the simulated day."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Bools, offsets, ranges
from urbanloom.errors import InternalError
from urbanloom.mobility.closures import WAIT, Closure, closed_links
from urbanloom.mobility.day import NEVER, Day
from urbanloom.mobility.formats.schedule import Schedule
from urbanloom.mobility.network import Network
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.speed_changes import SpeedLimit

_MOST_LEFT = 0.05  # A change has worked if at most this share of the forbidden entries is left.


@dataclass(frozen=True)
class ClosureCheck:
    """The message ClosureCheck. Counts are of simulated vehicles, and "before" is the baseline."""

    links: int
    entries_before: int
    entries_after: int
    held_trips: int
    stuck_before: int
    stuck_after: int
    trips_inside: int
    transit_lines: tuple[str, ...]
    verified: bool

    def warnings(self) -> list[str]:
        warnings = []
        if self.entries_after > _MOST_LEFT * self.entries_before:
            warnings.append(
                f"Entries into the closed links fell only from {self.entries_before:,} to "
                f"{self.entries_after:,}. On MATSim, a car that has found no other way enters and "
                "waits. More iterations may help."
            )
        warnings += stuck_warnings(self.stuck_before, self.stuck_after)
        if not self.entries_before:
            warnings.append(
                "Nobody drives on the closed links in those hours, so any change is noise."
            )
        return warnings


@dataclass(frozen=True)
class ChangeCheck:
    """The message ChangeCheck. Counts are of simulated vehicles that did what it forbids."""

    change: str
    links: int
    entries_before: int
    entries_after: int
    verified: bool

    def warnings(self) -> list[str]:
        if not self.verified:
            return [
                f"{self.change} did not take full effect: {self.entries_after:,} entries into its "
                f"links go against it, and {self.entries_before:,} did without it. Drivers may "
                "have no other way."
            ]
        if not self.entries_before:
            return [
                f"{self.change} changes nothing: no simulated driver does in those hours what it "
                "would alter."
            ]
        return []


def verify(before: LinkTraffic, after: LinkTraffic, schedule: Schedule | None) -> ClosureCheck:
    """Check a day's closures against its baseline.

    Args:
        before: The baseline's day.
        after: The day with the closures, which it holds.
        schedule: The transit schedule, if there is one.

    Returns:
        The check. It is verified if entries fell by 95% or more, and no more persons are stuck.

    Raises:
        InternalError: If vehicles drove along links at which they should have waited.
    """
    closures = after.closures
    entries_before = int(np.any([_intrudes(before, one) for one in closures], axis=0).sum())
    entries_after = int(np.any([_intrudes(after, one) for one in closures], axis=0).sum())
    _refuse_leak(after, entries_before)

    is_closed = closed_links(closures, after.roads)
    services = schedule.services if schedule else ()
    lines = {service.line for service in services if is_closed[service.links].any()}
    has_fallen = entries_after <= _MOST_LEFT * entries_before
    return ClosureCheck(
        links=int(is_closed.sum()),
        entries_before=entries_before,
        entries_after=entries_after,
        held_trips=len(np.unique(after.passages["trip"][after.passages["held"]])),
        stuck_before=before.day.stuck,
        stuck_after=after.day.stuck,
        trips_inside=_count_trips_inside(before, closures),
        transit_lines=tuple(sorted(lines)),
        verified=has_fallen and after.day.stuck <= before.day.stuck,
    )


def check_closure(
    label: str, closure: Closure, doors: Bools | None, before: LinkTraffic, after: LinkTraffic
) -> ChangeCheck:
    """Count the entries into barred links. Trips from or to the links `doors` may enter."""

    def count(traffic: LinkTraffic) -> int:
        is_forbidden = _intrudes(traffic, closure)
        if doors is not None:
            trips = traffic.day.trips
            has_access = doors[trips["from_link"]] | doors[trips["to_link"]]
            is_forbidden &= ~has_access[traffic.passages["trip"]]
        return int(is_forbidden.sum())

    entries_before = count(before)
    entries_after = count(after)
    verified = entries_after <= _MOST_LEFT * entries_before
    return ChangeCheck(label, len(closure.zone.links), entries_before, entries_after, verified)


def check_speed_limit(
    label: str, limit: SpeedLimit, before: LinkTraffic, after: LinkTraffic
) -> ChangeCheck:
    """Count the passages that are faster than a lowered limit, or slower than a raised one."""
    roads = before.roads
    # The queue model rounds a link's time down, and spends a second on the node after it.
    new_s = np.floor(roads.length_m / limit.speed_ms) + 1

    def count(traffic: LinkTraffic) -> int:
        passages = traffic.passages
        passages = passages[_enters(traffic, limit) & (passages["left_s"] != NEVER)]
        taken_s = passages["left_s"] - passages["entered_s"]
        if limit.is_raised:
            return int((taken_s > new_s[passages["link"]]).sum())
        return int((taken_s < new_s[passages["link"]] - 1).sum())

    entries_before = count(before)
    entries_after = count(after)
    if limit.is_raised:
        # Queues keep some cars slow, so it is enough that any passage has reached the new speed.
        verified = not entries_after or entries_after < _enters(after, limit).sum()
    else:
        verified = entries_after <= _MOST_LEFT * entries_before
    return ChangeCheck(label, len(limit.zone.links), entries_before, entries_after, bool(verified))


def stuck_warnings(stuck_before: int, stuck_after: int) -> list[str]:
    if stuck_after <= stuck_before:
        return []
    return [
        f"With the closure {stuck_after:,} persons do not finish their day, against "
        f"{stuck_before:,} without it. The KPIs lack the rest of their trips. Set a later "
        "qsim.endTime."
    ]


def turn_warnings(day: Day, roads: Network) -> list[str]:
    """A warning if any of a day's trips broke one of the network's turn restrictions."""
    if not roads.turn_restrictions:
        return []
    trips = day.trips
    link = day.link[ranges(trips["first"], trips["passages"])]
    trip = np.repeat(np.arange(len(trips)), trips["passages"])
    restricted = np.flatnonzero(np.isin(link, [ban.link for ban in roads.turn_restrictions]))
    by_link = restricted[np.argsort(link[restricted], kind="stable")]
    first = offsets(link[restricted], len(roads))

    offenders: set[int] = set()
    for ban in roads.turn_restrictions:
        starts = by_link[first[ban.link] : first[ban.link + 1]]
        starts = starts[starts + len(ban.next_links) < len(link)]
        matches = trips["mode"][trip[starts]] == day.mode(ban.mode)
        for ahead, next_link in enumerate(ban.next_links, start=1):
            matches &= (link[starts + ahead] == next_link) & (trip[starts + ahead] == trip[starts])
        offenders.update(trip[starts[matches]].tolist())

    if not offenders:
        return []
    return [
        f"{len(offenders):,} simulated trips take a turn that the network bans. An old MATSim jar "
        "ignores turn restrictions. The built-in engine breaks one only where a trip has no other "
        "way."
    ]


def _enters(traffic: LinkTraffic, rule: Closure | SpeedLimit) -> Bools:
    """Which passages enter a rule's links in its hours."""
    passages = traffic.passages
    during = (passages["entered_s"] >= rule.start_s) & (passages["entered_s"] < rule.end_s)
    return np.asarray(during & rule.zone.holds(traffic.roads)[passages["link"]])


def _is_barred(day: Day, closure: Closure) -> Bools:
    """Which trips go by one of a closure's modes."""
    return np.isin(day.trips["mode"], [day.mode(mode) for mode in closure.modes])


def _intrudes(traffic: LinkTraffic, closure: Closure) -> Bools:
    """Which passages enter a closure's links in its hours, by one of its modes."""
    is_barred = _is_barred(traffic.day, closure)[traffic.passages["trip"]]
    return np.asarray(_enters(traffic, closure) & is_barred)


def _refuse_leak(after: LinkTraffic, entries_before: int) -> None:
    left_s = after.passages["left_s"]
    drove_through = np.zeros(len(left_s), bool)
    for closure in after.closures:
        if closure.rule == WAIT:
            left_early = (left_s != NEVER) & (left_s < closure.end_s - 1)
            drove_through |= _intrudes(after, closure) & left_early

    if drove_through.sum() > max(_MOST_LEFT * entries_before, 1):
        raise InternalError(
            f"The closure leaked: the engine let {drove_through.sum():,} vehicles drive along "
            "closed links."
        )


def _count_trips_inside(before: LinkTraffic, closures: Sequence[Closure]) -> int:
    """The baseline's trips that start or end on a closed link while it is closed."""
    trips = before.day.trips
    is_inside = np.zeros(len(trips), bool)
    for closure in closures:
        is_closed = closure.zone.holds(before.roads)
        during = (trips["departure_s"] < closure.end_s) & (trips["arrival_s"] >= closure.start_s)
        has_end_inside = is_closed[trips["from_link"]] | is_closed[trips["to_link"]]
        is_inside |= during & has_end_inside & _is_barred(before.day, closure)
    return int(is_inside.sum())
