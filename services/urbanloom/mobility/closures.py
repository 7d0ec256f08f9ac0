"""Closures: links that some modes may not enter for some hours."""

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
_WINDOW = np.dtype([("start_s", "i4"), ("end_s", "i4"), ("mode", "i4")])


@dataclass(frozen=True, eq=False)
class Zone:
    """A part of the city, and the links that count as in it."""

    links: Ints
    shape: shapely.Geometry

    @classmethod
    def of_area(cls, shape: shapely.Geometry, roads: Network) -> "Zone":
        return cls(np.flatnonzero(shapely.intersects_xy(shape, *roads.middle.T)), shape)

    @classmethod
    def of_links(cls, ids: Sequence[str], roads: Network) -> "Zone":
        try:
            links = np.unique([roads.find(link) for link in ids])
        except ValueError as error:
            raise InputError(f"closures: {error}") from error
        return cls(links, shapely.union_all(roads.shapes[links]))

    @classmethod
    def union(cls, zones: Sequence["Zone"]) -> "Zone":
        links = np.unique(np.concatenate([zone.links for zone in zones]))
        return cls(links, shapely.union_all([zone.shape for zone in zones]))

    def holds(self, roads: Network) -> Bools:
        return np.bincount(self.links, minlength=len(roads)) > 0

    def surroundings(self, roads: Network) -> Bools:
        """Its links, and those near it."""
        return np.asarray(
            self.holds(roads)
            | shapely.intersects_xy(shapely.buffer(self.shape, SURROUNDINGS_M), *roads.middle.T)
        )


@dataclass(frozen=True, eq=False)
class Closure:
    zone: Zone
    start_s: int
    end_s: int
    modes: Sequence[str] = (CAR,)


class ClosureWindows(NamedTuple):
    """The windows in which link l is closed are windows[first[l] : first[l + 1]], in order of their start."""

    first: Ints
    windows: Records

    @classmethod
    def of(
        cls, closures: Sequence[Closure], roads: Network, modes: Sequence[str]
    ) -> "ClosureWindows":
        rows = sorted(
            (link, closure.start_s, closure.end_s, modes.index(mode))
            for closure in closures
            for mode in closure.modes
            if mode in modes
            for link in closure.zone.links.tolist()
        )
        first = offsets(np.array([row[0] for row in rows], int), len(roads))
        return cls(first.astype(np.int32), np.array([row[1:] for row in rows], _WINDOW))


@njit(cache=True, nogil=True, inline="always")
def opens_at(gates: ClosureWindows, link: int, mode: int, time_s: float, margin_s: float) -> float:
    """When a link can next be entered, by someone who keeps a margin before each closure."""
    for index in range(gates.first[link], gates.first[link + 1]):
        window = gates.windows[index]
        if window.mode == mode and window.start_s - margin_s <= time_s < window.end_s:
            time_s = window.end_s
    return time_s


@njit(cache=True, nogil=True, inline="always")
def closed_between(
    gates: ClosureWindows, link: int, mode: int, start_s: float, end_s: float
) -> bool:
    return opens_at(gates, link, mode, start_s, end_s - start_s) > start_s
