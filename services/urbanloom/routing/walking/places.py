"""Where people walk from and to."""

from dataclasses import dataclass

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.errors import InputError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import features_of
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.routing.walking.costs import Walker, is_passable
from urbanloom.routing.walking.streets import StreetPositions, Streets
from urbanloom.spatial.crs import WGS84, place, project

MAX_SNAP_M = 200.0


@dataclass(frozen=True, eq=False)
class Places:
    called: str  # What error messages call them all.
    name: Objects
    lonlat: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.name)

    def only(self, kept: Bools) -> "Places":
        return Places(self.called, self.name[kept], self.lonlat[kept], self.weight[kept])

    def points(self, streets: Streets) -> Objects:
        # A place that the CRS cannot hold is simply very far away.
        return np.asarray(
            shapely.points(
                np.nan_to_num(project(self.lonlat, WGS84, streets.crs), posinf=1e9, neginf=1e9)
            )
        )


def read_places(source: Source, skip_unsnapped: bool = False) -> Places:
    """Points, or a point inside each polygon. A row whose weight is 0 or blank is left out."""
    features = features_of(read_table(source), allow_strays=skip_unsnapped).require(
        "points",
        "polygons",
    )
    table = features.table
    column = source.column or table.find("weight")
    weight = np.nan_to_num(table.values(column)) if column else np.ones(len(table))
    if (negative := weight < 0).any():
        value = f"{weight[negative][0]:g}"
        raise table.error(
            int(negative.argmax()),
            f"a weight cannot be {value}. If that means no data, give missing = [{value}].",
        )
    if not weight.any():
        raise source.error(f"every weight in column {column} is 0 or blank.")
    lonlat = project(
        shapely.get_coordinates(shapely.point_on_surface(features.geometry)), features.crs, WGS84
    )
    return Places(source.name, names_of(table), lonlat, weight).only(weight > 0)


def numbered_places(called: str, lonlat: list[tuple[float, float]]) -> Places:
    names = np.array([f"point {index}" for index in range(len(lonlat))], object)
    return Places(called, names, np.array(lonlat), np.ones(len(lonlat)))


def names_of(table: Table) -> Objects:
    """Each row's name or id, or else its number."""
    rows = np.array([f"row {row}" for row in table.frame.index], dtype=object)
    column = table.find("name", "id")
    return (
        np.where(table.text(column) != "", table.text(column).to_numpy(dtype=object), rows)
        if column
        else rows
    )


def starting_rows(streets: Streets, walker: Walker) -> Bools:
    """The rows on which a walk can start: nobody lives on a bridge, in a tunnel or in a lift."""
    usable = (
        is_passable(streets, walker)
        & ~streets.is_one_of("kind", "lift", "escalator")
        & ~streets.is_second_twin
    )
    if not (on_the_ground := usable & streets.is_one_of("structure", "")).any():
        raise InputError("The graph has no street on the ground that this walker can use.")
    return on_the_ground


def snap_places(
    places: Places,
    streets: Streets,
    among: Bools,
    *,
    max_snap_m: float = MAX_SNAP_M,
    skip_unsnapped: bool = False,
) -> tuple[StreetPositions, Bools]:
    """The spots of the places that are near one of some rows, and which places those are."""
    spots, distance_m = streets.snap(places.points(streets), among)
    near = distance_m <= max_snap_m
    if near.all() or (skip_unsnapped and near.any()):
        return StreetPositions(spots.row[near], spots.at[near]), near
    far = places.only(~near)
    swapped = Places(far.called, far.name, far.lonlat[:, ::-1], far.weight)
    if (would_fit := streets.snap(swapped.points(streets), among)[1] <= max_snap_m).any():
        raise InputError(
            f"{places.called}: latitude and longitude are swapped for {some(far.name[would_fit])}: "
            "the other way round, that lies on the streets."
        )
    listed = some(
        f"{name} ({distance:,.0f} m)"
        for name, distance in zip(far.name, distance_m[~near], strict=True)
    )
    if near.any():
        advice = "Move it, raise max_snap_m, or set skip_unsnapped = true."
    else:
        middle = place(streets.node_xy, streets.crs)
        advice = f"The streets lie around {middle}. Check the crs, or raise max_snap_m."
    raise InputError(
        f"{places.called}: too far from any street (over {max_snap_m:,.0f} m): {listed}. {advice}"
    )
