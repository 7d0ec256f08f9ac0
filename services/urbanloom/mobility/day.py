"""One simulated day, in the same form from either engine."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.recfunctions import require_fields

from urbanloom.arrays import Bools, Floats, Ints, Objects, Records, ranges
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays

NEVER = -1
TRIP = np.dtype(
    [
        ("distance_m", "f8"),  # Like the departure and the arrival, it is from door to door.
        (
            "first",
            "i8",
        ),  # Where its passages begin in the day. The first is over the start link, which is not driven.
        ("passages", "i4"),
        ("person", "i4"),
        ("departure_s", "i4"),
        ("arrival_s", "i4"),  # Or NEVER.
        ("from_link", "i4"),
        ("to_link", "i4"),
        ("from_activity", "i2"),
        ("to_activity", "i2"),
        ("mode", "i2"),
        ("has_access", "?"),  # Whether it begins with a walk to its start link.
        ("has_egress", "?"),  # Whether it ends with a walk from its end link.
        ("access_s", "i4"),
        ("egress_s", "i4"),
        ("access_m", "f4"),
        ("egress_m", "f4"),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Day:
    persons: Objects
    activities: list[str]
    modes: list[str]
    trips: Records  # Those that were begun, by person and then by time.
    link: Ints  # Of each passage.
    entered_s: Ints
    stuck: int  # Persons who had not finished their plan when the day ended.

    def mode(self, name: str) -> int:
        return self.modes.index(name) if name in self.modes else -1

    @property
    def mode_shares(self) -> dict[str, float]:
        counts = np.bincount(self.trips["mode"], minlength=len(self.modes))
        return dict(zip(self.modes, (counts / max(counts.sum(), 1)).tolist(), strict=True))

    @property
    def arrived(self) -> Bools:
        return np.asarray(self.trips["arrival_s"] != NEVER)

    @property
    def leg(self) -> Ints:
        """Each trip's number in its person's day, from 0."""
        person = self.trips["person"]
        return np.asarray(np.arange(len(person)) - np.searchsorted(person, person))


@dataclass(frozen=True, eq=False)
class Run:
    """The last day of a run, and how it got there."""

    day: Day
    iterations: pd.DataFrame  # iteration, mean_score, and share_MODE of the trips.
    innovated_until: int  # The last iteration in which persons made new plans.


def ridden_m(trips: Records) -> Floats:
    """Each trip's distance without its access and egress walks."""
    return np.asarray(trips["distance_m"] - trips["access_m"] - trips["egress_m"])


def save_day(day: Day, stem: Path) -> Path:
    return write_arrays(vars(day) | {"persons": day.persons.astype(str)}, stem)


def load_day(source: Source, links: int) -> Day:
    try:
        with np.load(source.path) as saved:
            names = (
                saved["persons"].astype(object),
                saved["activities"].tolist(),
                saved["modes"].tolist(),
            )
            trips = require_fields(
                saved["trips"],
                TRIP,
            )  # A day without walks may lack their fields.
            day = Day(*names, trips, saved["link"], saved["entered_s"], int(saved["stuck"]))
        # The kernels trust these, so a file that is not ours must not reach them.
        first, stop = day.trips["first"], day.trips["first"] + day.trips["passages"]
        used = day.link[ranges(first, day.trips["passages"])]
        if (
            (first >= 0).all()
            and (stop <= len(day.entered_s)).all()
            and ((used >= 0) & (used < links)).all()
        ):
            return day
    except (OSError, KeyError, ValueError, TypeError, IndexError, zipfile.BadZipFile):
        pass
    raise source.error("it is not a day that Trial wrote for this scenario.")
