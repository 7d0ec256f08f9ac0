"""Whether closures worked, judged from the result and not from what was asked."""

from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Bools
from urbanloom.errors import InternalError
from urbanloom.mobility.closures import Closure
from urbanloom.mobility.day import NEVER
from urbanloom.mobility.formats.schedule import Schedule
from urbanloom.mobility.results.link_traffic import LinkTraffic

_MOST_LEFT = 0.05


@dataclass(frozen=True)
class Check:
    """Counts are of simulated vehicles and persons. "Before" is the baseline."""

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
        found = []
        if self.entries_after > _MOST_LEFT * self.entries_before:
            found.append(
                f"Entries into the closed links fell only from {self.entries_before:,} to {self.entries_after:,}. On "
                "MATSim, a car that has found no other way enters and waits. More iterations may help."
            )
        if self.stuck_after > self.stuck_before:
            found.append(
                f"With the closure {self.stuck_after:,} persons do not finish their day, against {self.stuck_before:,} "
                "without it. The KPIs lack the rest of their trips. Set a later qsim.endTime."
            )
        if not self.entries_before:
            found.append(
                "Nobody drives on the closed links in those hours, so any change is noise."
            )
        return found


def verify(before: LinkTraffic, after: LinkTraffic, schedule: Schedule | None) -> Check:
    closures, trips = after.closures, before.day.trips
    closed = np.any([closure.zone.holds(after.roads) for closure in closures], axis=0)
    entries_before, entries_after = (
        np.any([intruding(day, one) for one in closures], axis=0) for day in (before, after)
    )
    left_s = after.passages["left_s"]
    through = np.any(
        [intruding(after, one) & (left_s != NEVER) & (left_s < one.end_s - 1) for one in closures],
        axis=0,
    )
    if through.sum() > max(_MOST_LEFT * entries_before.sum(), 1):
        raise InternalError(
            f"The closure leaked: the engine let {through.sum():,} vehicles drive along closed links."
        )
    inside = np.zeros(len(trips), bool)
    for closure in closures:
        during = (trips["departure_s"] < closure.end_s) & (trips["arrival_s"] >= closure.start_s)
        ends_inside = closure.zone.holds(after.roads)[[trips["from_link"], trips["to_link"]]].any(
            axis=0
        )
        inside |= (
            during
            & ends_inside
            & np.isin(trips["mode"], [before.day.mode(mode) for mode in closure.modes])
        )
    return Check(
        int(closed.sum()),
        int(entries_before.sum()),
        int(entries_after.sum()),
        len(np.unique(after.passages["trip"][after.passages["held"]])),
        before.day.stuck,
        after.day.stuck,
        int(inside.sum()),
        tuple(sorted({own.line for own in schedule.services if closed[own.links].any()}))
        if schedule
        else (),
        bool(
            entries_after.sum() <= _MOST_LEFT * entries_before.sum()
            and after.day.stuck <= before.day.stuck
        ),
    )


def intruding(tally: LinkTraffic, closure: Closure) -> Bools:
    """Which passages enter the closure's links in its hours, by its modes."""
    passages = tally.passages
    barred = np.isin(tally.day.trips["mode"], [tally.day.mode(mode) for mode in closure.modes])
    during = (passages["entered_s"] >= closure.start_s) & (passages["entered_s"] < closure.end_s)
    return np.asarray(
        during & closure.zone.holds(tally.roads)[passages["link"]] & barred[passages["trip"]]
    )
