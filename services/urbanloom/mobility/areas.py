"""Named areas, and closures of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from urbanloom.arrays import Ints
from urbanloom.city.policies import AREA_JOINER, split_areas
from urbanloom.city.street_changes import as_areas
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.network import CAR, Network
from urbanloom.spatial.crs import place

_AREA_COLUMN = "area"


def read_polygons(source: Source, roads: Network, name_column: str) -> dict[str, shapely.Geometry]:
    """Read named polygons.

    Args:
        source: A layer of polygons. A layer of areas may hold lines too, which become strips.
        roads: The network, into whose coordinates they are projected.
        name_column: The column of names. Without it, name or id serves, or else the rows count
            from 1.

    Returns:
        The shapes by name. Rows that share a name are one shape.
    """
    crs = roads.crs_for(source)
    allowed = ("polygons", "lines") if name_column == _AREA_COLUMN else ("polygons",)
    features = read_features(source).require(*allowed)
    shapes = as_areas(features.to(crs))

    table = features.table
    if source.column:
        column: str | None = table.require(source.column)
    else:
        column = table.find(name_column, "name", "id")
    names = table.text(column).to_numpy() if column else np.arange(1, len(table) + 1).astype(str)
    is_unnamed = names == ""
    if is_unnamed.any():
        raise table.error(int(is_unnamed.argmax()), f"it has no {column}.")
    return {str(name): shapely.union_all(shapes[names == name]) for name in dict.fromkeys(names)}


def positions(names: Iterable[str], known: Iterable[str]) -> Ints:
    """Where each name stands among the known ones, or -1.

    Letter case matters only where it tells two known names apart.
    """
    exact = {name: position for position, name in enumerate(known)}
    folded = {name.casefold(): position for name, position in exact.items()}
    return np.array([exact.get(name, folded.get(name.casefold(), -1)) for name in names], int)


@dataclass(frozen=True, eq=False)
class Areas:
    """The named areas of one file, in a network's coordinates."""

    source: Source
    roads: Network
    shapes: dict[str, shapely.Geometry]

    @classmethod
    def read(cls, source: Source, roads: Network) -> "Areas":
        return cls(source, roads, read_polygons(source, roads, _AREA_COLUMN))

    def named(self, combination: str) -> list[str]:
        """The areas in a text such as "1+4+8", as the file spells them."""
        known = list(self.shapes)
        for name in known:
            if AREA_JOINER in name:
                raise self.source.error(
                    f"the name '{name}' has a {AREA_JOINER}, which joins areas. Rename it."
                )

        names = split_areas(combination) or [""]
        found = positions(names, known)
        for name, position in zip(names, found, strict=True):
            if position < 0:
                raise self.source.error(
                    f"it has no area '{name}'. Join areas with +. {suggest(name, known)}"
                )
        return [known[position] for position in found]

    def zone(self, combination: str = "") -> Zone:
        """The zone of the areas that are named, or else of them all."""
        names = self.named(combination) if combination else self.shapes
        shape = shapely.union_all([self.shapes[name] for name in names])
        zone = Zone.of_area(shape, self.roads)
        if not len(zone.links):
            crs = self.roads.crs_for(self.source)
            raise self.source.error(
                f"no link lies in the area {combination} at "
                f"{place(shapely.get_coordinates(shape), crs)}. "
                f"The network is at {place(self.roads.xy, crs)}."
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
    """Make the closure that an entry of `closures`, or a sweep's policy, describes.

    Args:
        roads: The network.
        known: The request's areas, if it has any.
        areas: Names among those. With neither areas nor links, every known area is closed.
        links: Ids of links.
        start_hour: When it starts, such as 7.5 for half past seven.
        duration_h: How many hours it lasts. None means until midnight.
        modes: The modes that are barred.

    Returns:
        A closure at which drivers with no way round wait.
    """
    zones = []
    uses_areas = bool(areas) or not links
    if uses_areas and not known:
        raise InputError("closures: give areas, a file of polygons, or list the ids of links.")
    if links:
        zones.append(Zone.of_links(links, roads))
    if uses_areas and known:
        zones.append(known.zone(AREA_JOINER.join(areas)))

    end_hour = 24 if duration_h is None else start_hour + duration_h
    start_s = round(3600 * start_hour)
    end_s = round(3600 * end_hour)
    if end_s <= start_s:
        raise InputError("closures: give a duration_h above 0.")
    return Closure(Zone.union(zones), start_s, end_s, modes)
