"""Closures: links that some modes may not enter for some hours.

This is the one form in which the engines receive a closed street, the barred direction of a
one-way street, a modal filter, and a sweep's policy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from numba import njit

from urbanloom.arrays import Bools, Ints, Records, offsets
from urbanloom.errors import InputError
from urbanloom.mobility.network import CAR, Network

SURROUNDINGS_M = 500
END_OF_DAY_S = 2**30  # This is later than any simulated day ends.

# The rules that a closure can have.
WAIT = 0  # Drivers go round if they can, and otherwise wait at the kerb until it ends.
DIVERT = 1  # Drivers always go round. For a door inside, they park outside and walk.
ACCESS_ONLY = 2  # Drivers enter only as far as they must to reach a door.

_WINDOW = np.dtype([("start_s", "i4"), ("end_s", "i4"), ("mode", "i4"), ("rule", "i4")])


@dataclass(frozen=True, eq=False)
class Zone:
    """A part of the city, and the positions of the links that count as in it."""

    links: Ints
    shape: shapely.Geometry

    @classmethod
    def of_area(cls, shape: shapely.Geometry, roads: Network) -> "Zone":
        """A link is in an area if its middle is."""
        is_inside = shapely.intersects_xy(shape, *roads.middle.T)
        return cls(np.flatnonzero(is_inside), shape)

    @classmethod
    def of_links(cls, ids: Sequence[str], roads: Network) -> "Zone":
        """The links with these ids."""
        try:
            links = np.unique([roads.find(link) for link in ids])
        except ValueError as error:
            raise InputError(f"closures: {error}") from error
        return cls.of_positions(links, roads)

    @classmethod
    def of_positions(cls, links: Ints, roads: Network) -> "Zone":
        """The links at these positions in the network."""
        return cls(links, shapely.union_all(roads.shapes[links]))

    @classmethod
    def union(cls, zones: Sequence["Zone"]) -> "Zone":
        links = np.unique(np.concatenate([zone.links for zone in zones]))
        return cls(links, shapely.union_all([zone.shape for zone in zones]))

    def holds(self, roads: Network) -> Bools:
        """For each link of the network, whether it is in the zone."""
        return np.bincount(self.links, minlength=len(roads)) > 0

    def surroundings(self, roads: Network) -> Bools:
        """For each link of the network, whether it is in the zone or within 500 m of it."""
        around = shapely.buffer(self.shape, SURROUNDINGS_M)
        return np.asarray(self.holds(roads) | shapely.intersects_xy(around, *roads.middle.T))


@dataclass(frozen=True, eq=False)
class Closure:
    """Links that are barred to some modes.

    Attributes:
        zone: The links.
        start_s: When it starts, in seconds after midnight.
        end_s: When it ends. That second is open again.
        modes: The modes that are barred.
        rule: What drivers do about it: WAIT, DIVERT or ACCESS_ONLY.
    """

    zone: Zone
    start_s: int
    end_s: int
    modes: Sequence[str] = (CAR,)
    rule: int = WAIT

    @property
    def lasts_all_day(self) -> bool:
        return self.start_s == 0 and self.end_s == END_OF_DAY_S


def closed_links(closures: Sequence[Closure], roads: Network) -> Bools:
    """For each link, whether any of the closures covers it at any time."""
    is_closed = np.zeros(len(roads), bool)
    for closure in closures:
        is_closed[closure.zone.links] = True
    return is_closed


class ClosureWindows(NamedTuple):
    """Closures as the kernels read them.

    Link l is closed in windows[first[l] : first[l + 1]], which are in order of their start.
    """

    first: Ints
    windows: Records

    @classmethod
    def of(
        cls, closures: Sequence[Closure], roads: Network, modes: Sequence[str]
    ) -> "ClosureWindows":
        """A window names its mode by the position in `modes`."""
        rows = []
        for closure in closures:
            for mode in set(closure.modes) & set(modes):
                window = (closure.start_s, closure.end_s, modes.index(mode), closure.rule)
                rows += [(link, window) for link in closure.zone.links.tolist()]
        rows.sort()

        links = np.array([link for link, _ in rows], int)
        windows = np.array([window for _, window in rows], _WINDOW)
        return cls(offsets(links, len(roads)).astype(np.int32), windows)


@njit(cache=True, nogil=True, inline="always")
def opens_at(
    closures: ClosureWindows, link: int, mode: int, time_s: float, margin_s: float
) -> float:
    """When a link can next be entered by someone who waits for its closures to end.

    Each closure counts as starting `margin_s` early. Only those with the rule WAIT count.
    """
    for index in range(closures.first[link], closures.first[link + 1]):
        window = closures.windows[index]
        applies = window.mode == mode and window.rule == WAIT
        if applies and window.start_s - margin_s <= time_s < window.end_s:
            time_s = window.end_s
    return time_s


@njit(cache=True, nogil=True, inline="always")
def closed_between(
    closures: ClosureWindows, link: int, mode: int, start_s: float, end_s: float
) -> bool:
    """Whether someone would have to wait for the link at any moment between two times."""
    return opens_at(closures, link, mode, start_s, end_s - start_s) > start_s
