"""Named areas, and closures of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from urbanloom.arrays import Ints
from urbanloom.city.policies import AREA_JOINER, split_areas
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.network import CAR, Network
from urbanloom.spatial.crs import place

_BESIDE_M = 10  # A line stands for the streets this near to it.


def read_polygons(source: Source, roads: Network, name_column: str) -> dict[str, shapely.Geometry]:
    """In the network's coordinates, by name. Rows with one name are one shape; without names, they count from 1."""
    crs = roads.crs_for(source)
    features = read_features(source).require("polygons", *["lines"] * (name_column == "area"))
    table, shapes = features.table, shapely.make_valid(features.to(crs))
    is_line = shapely.get_dimensions(shapes) == 1
    shapes[is_line] = shapely.buffer(shapes[is_line], _BESIDE_M, cap_style="flat")
    column = (
        table.require(source.column) if source.column else table.find(name_column, "name", "id")
    )
    names = table.text(column).to_numpy() if column else np.arange(1, len(table) + 1).astype(str)
    if (names == "").any():
        raise table.error(int((names == "").argmax()), f"it has no {column}.")
    return {str(name): shapely.union_all(shapes[names == name]) for name in dict.fromkeys(names)}


def positions(names: Iterable[str], known: Iterable[str]) -> Ints:
    """Where each name stands among the known ones, or -1. Letter case matters only where it tells two apart."""
    exact = {name: position for position, name in enumerate(known)}
    folded = {name.casefold(): position for name, position in exact.items()}
    return np.array([exact.get(name, folded.get(name.casefold(), -1)) for name in names], int)


@dataclass(frozen=True, eq=False)
class Areas:
    source: Source
    roads: Network
    shapes: dict[str, shapely.Geometry]

    @classmethod
    def read(cls, source: Source, roads: Network) -> "Areas":
        return cls(source, roads, read_polygons(source, roads, "area"))

    def named(self, combination: str) -> list[str]:
        """The areas in a text such as "1+4+8", as the file spells them."""
        if joined := [name for name in self.shapes if AREA_JOINER in name]:
            raise self.source.error(
                f"the name '{joined[0]}' has a {AREA_JOINER}, which joins areas. Rename it."
            )
        names = split_areas(combination) or [""]
        if unknown := [
            name for name, at in zip(names, positions(names, self.shapes), strict=True) if at < 0
        ]:
            raise self.source.error(
                f"it has no area '{unknown[0]}'. Join areas with +. {suggest(unknown[0], self.shapes)}"
            )
        return [list(self.shapes)[at] for at in positions(names, self.shapes)]

    def zone(self, combination: str = "") -> Zone:
        """Of all the areas, unless some are named."""
        shape = shapely.union_all(
            [
                self.shapes[name]
                for name in (self.named(combination) if combination else self.shapes)
            ]
        )
        if not len((zone := Zone.of_area(shape, self.roads)).links):
            assert self.roads.crs
            here, there = (
                place(xy, self.roads.crs) for xy in (shapely.get_coordinates(shape), self.roads.xy)
            )
            raise self.source.error(
                f"no link lies in the area {combination} at {here}. The network is at {there}."
            )
        return zone


def make_closure(
    roads: Network,
    known: Areas | None,
    *,
    areas: Sequence[str] = (),
    links: Sequence[str] = (),
    start_hour: float = 0,
    duration_h: float | None = None,
    modes: Sequence[str] = (CAR,),
) -> Closure:
    """Of the named areas and links, or else of every known area. Without a duration, it lasts until midnight."""
    if not known and (areas or not links):
        raise InputError("closures: give areas, a file of polygons, or list the ids of links.")
    zones = [Zone.of_links(links, roads)] if links else []
    if known and (areas or not links):
        zones.append(known.zone(AREA_JOINER.join(areas)))
    start_s, end_s = (
        round(start_hour * 3600),
        round(3600 * (24 if duration_h is None else start_hour + duration_h)),
    )
    if end_s <= start_s:
        raise InputError("closures: give a duration_h above 0.")
    return Closure(Zone.union(zones), start_s, end_s, modes)
