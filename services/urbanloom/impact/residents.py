"""The people whom a scenario affects: where they live, how many they are, and how old."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats
from urbanloom.city.people import read_people
from urbanloom.formats.files import RASTER_KINDS, open_data
from urbanloom.formats.gaps import refuse_codes
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.spatial.grids import Grid

# People who are given by area are spread over cells of this size, or coarser in a vast region.
_CELL_M = 25
_MOST_CELLS = 4_000_000
_OLDEST = 125
_NEAR_MAP_M = 1000


@dataclass(frozen=True, eq=False)
class Residents:
    """Each row stands for some people at one spot."""

    xy: Floats  # In metres, with shape (rows, 2).
    people: Floats
    age: Floats | None = None  # In years, or NaN where it is unknown.


def read_residents(source: Source, extent: Floats, crs: CRS) -> Residents:
    """Residents from points, polygons or a raster. Only points can give ages.

    Args:
        source: A layer with a column people or population, or a raster of people in each cell.
        extent: Points (n, 2) that span the ground which the models cover. Polygons and rasters
            are read only there.
        crs: That of `extent` and of the result, in metres.
    """
    residents = _read(source, extent, crs)
    south_west = extent.min(axis=0) - _NEAR_MAP_M
    north_east = extent.max(axis=0) + _NEAR_MAP_M
    is_on_map = ((residents.xy >= south_west) & (residents.xy <= north_east)).all(axis=1)
    if not residents.people[is_on_map].any():
        raise source.error("nobody in it lives on the map. Are its crs and its counts right?")
    return residents


def _read(source: Source, extent: Floats, crs: CRS) -> Residents:
    with open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster, points or polygons") as data:
        features = None if data.kind in RASTER_KINDS else read_features(source, data)
    if features is None:
        return _spread_over_cells(source, extent, crs)

    column = source.column or features.table.find("people", "population") or "people"
    if (shapely.get_type_id(features.geometry) == shapely.GeometryType.POINT).all():
        return _at_points(features, column, crs)
    return _spread_over_cells(replace(source, column=column), extent, crs)


def _at_points(features: Features, column: str, crs: CRS) -> Residents:
    table = features.table
    people = np.nan_to_num(refuse_codes(table.values(column), table.source))
    if (people < 0).any():
        raise table.error(int(people.argmin()), "its number of people is negative.")

    age = None
    if table.find("age"):
        age = table.numbers("age")
        is_impossible = (age < 0) | (age > _OLDEST)
        if is_impossible.any():
            row = int(is_impossible.argmax())
            raise table.error(
                row, f'{age[row]:g} is no age. If it means none, give missing = ["{age[row]:g}"].'
            )
    return Residents(shapely.get_coordinates(features.to(crs)), people, age)


def _spread_over_cells(source: Source, extent: Floats, crs: CRS) -> Residents:
    south_west = extent.min(axis=0) - _CELL_M
    north_east = extent.max(axis=0) + _CELL_M
    cell_m = max(_CELL_M, np.sqrt(np.prod(north_east - south_west) / _MOST_CELLS))
    grid = Grid.within(south_west, north_east, crs, cell_m)

    people = read_people(source, grid)
    rows, columns = np.nonzero(people)
    return Residents(grid.xy(rows + 0.5, columns + 0.5), people[rows, columns].astype(float))
