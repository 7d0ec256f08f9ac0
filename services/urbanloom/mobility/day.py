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

NEVER = -1  # In place of the time of something that did not happen.

# A trip from one activity to the next. Its distance, departure and arrival are from door to door.
# A passage is one link of a trip's route. The first is the start link, which is not driven.
TRIP = np.dtype(
    [
        ("distance_m", "f8"),
        ("first", "i8"),  # Where its passages begin in Day.link and Day.entered_s.
        ("passages", "i4"),  # How many they are, which is 0 off the network.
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
_SIGNS_OF_DAMAGE = (OSError, KeyError, ValueError, TypeError, IndexError, zipfile.BadZipFile)


@dataclass(frozen=True, eq=False)
class Day:
    """The trips of a day. They refer to persons, activities and modes by position."""

    persons: Objects  # Their ids.
    activities: list[str]
    modes: list[str]
    trips: Records  # Those that were begun, by person and then by time. The dtype is TRIP.
    link: Ints  # Of each passage.
    entered_s: Ints  # When each passage began, in seconds after midnight.
    stuck: int  # How many persons had not finished their plan when the day ended.

    def mode(self, name: str) -> int:
        """A mode's position, or -1 if the day does not have it."""
        return self.modes.index(name) if name in self.modes else -1

    @property
    def mode_shares(self) -> dict[str, float]:
        """Each mode's share of the trips."""
        counts = np.bincount(self.trips["mode"], minlength=len(self.modes))
        shares = counts / max(counts.sum(), 1)
        return dict(zip(self.modes, shares.tolist(), strict=True))

    @property
    def arrived(self) -> Bools:
        return np.asarray(self.trips["arrival_s"] != NEVER)

    @property
    def leg(self) -> Ints:
        """Each trip's number in its person's day, from 0."""
        person = self.trips["person"]
        first_of_person = np.searchsorted(person, person)
        return np.asarray(np.arange(len(person)) - first_of_person)


@dataclass(frozen=True, eq=False)
class Run:
    """The last day of a run, and how the iterations led to it."""

    day: Day
    iterations: pd.DataFrame  # iteration, mean_score, and share_MODE of the trips.
    innovated_until: int  # The last iteration in which persons made new plans.


def ridden_m(trips: Records) -> Floats:
    """Each trip's distance in metres, without its access and egress walks."""
    return np.asarray(trips["distance_m"] - trips["access_m"] - trips["egress_m"])


def save_day(day: Day, stem: Path) -> Path:
    return write_arrays(vars(day) | {"persons": day.persons.astype(str)}, stem)


def load_day(source: Source, links: int) -> Day:
    """Read what `save_day` wrote, for a network with so many links."""
    try:
        with np.load(source.path) as saved:
            day = Day(
                persons=saved["persons"].astype(object),
                activities=saved["activities"].tolist(),
                modes=saved["modes"].tolist(),
                trips=require_fields(saved["trips"], TRIP),  # Older days lack the walks' fields.
                link=saved["link"],
                entered_s=saved["entered_s"],
                stuck=int(saved["stuck"]),
            )
        _check_bounds(day, links)
    except _SIGNS_OF_DAMAGE as error:
        raise source.error("it is not a day that Trial wrote for this scenario.") from error
    return day


def _check_bounds(day: Day, links: int) -> None:
    """The kernels do not check their indices, so a file that is not ours must not reach them."""
    first = day.trips["first"]
    counts = day.trips["passages"]
    if (first < 0).any() or (first + counts > len(day.entered_s)).any():
        raise IndexError("A trip's passages lie outside the day.")

    used_links = day.link[ranges(first, counts)]
    if (used_links < 0).any() or (used_links >= links).any():
        raise IndexError("A passage's link lies outside the network.")
