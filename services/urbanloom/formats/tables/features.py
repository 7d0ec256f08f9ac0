"""Tables whose rows have a place: vector layers, and tables with coordinates or WKT."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.errors import some
from urbanloom.formats.declared_crs import crs_of
from urbanloom.formats.files import DataFile
from urbanloom.formats.source import Source
from urbanloom.formats.tables.damage import refuse_damaged_rows
from urbanloom.formats.tables.headers import WKT
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.spatial.crs import WGS84, project

_LONGITUDES = ("lon", "longitude", "lng", "long")
_DEGREES = (_LONGITUDES, ("lat", "latitude"))
_GRID = (("x", "easting", "eastings", "xcoord"), ("y", "northing", "northings", "ycoord"))
_PAIRS = ("geo_point_2d", "lat,lon", "lat/lon", "latlon", "latlng")
# The position of each is its number of dimensions.
_SHAPES = ("points", "lines", "polygons")
_LARGEST_DEGREES = (360, 90)
_LARGEST_PROJECTED = (1e9, 1e9)


@dataclass(frozen=True)
class Features:
    """A table with a shapely geometry for each row."""

    table: Table
    geometry: Objects
    crs: CRS

    def to(self, crs: CRS) -> Objects:
        """The geometries in another CRS."""
        return moved(self.geometry, self.crs, crs)

    def require(self, *shapes: str) -> "Features":
        """Refuse any row that is not of the listed shapes: "points", "lines" or "polygons"."""
        allowed = [_SHAPES.index(shape) for shape in shapes]
        is_wrong = ~np.isin(shapely.get_dimensions(self.geometry), allowed)
        if is_wrong.any():
            position = int(is_wrong.argmax())
            found = self.geometry[position].geom_type
            problem = f"it is a {found}, but {' or '.join(shapes)} are needed here."
            raise self.table.error(position, problem)
        return self


def moved(geometry: Objects, source: CRS, target: CRS) -> Objects:
    """Geometries in another CRS. Heights are kept as they are."""

    def move(xyz: Objects) -> Objects:
        return np.column_stack([project(xyz[:, :2], source, target), xyz[:, 2:]])

    return np.asarray(shapely.transform(geometry, move, include_z=None))


def read_features(source: Source, data: DataFile | None = None) -> Features:
    """Read a vector layer, or a table with coordinates or WKT. Every row must have a place.

    Args:
        source: The input.
        data: The source's file, if that is open already.

    Returns:
        The rows that the source keeps, with their geometries and their CRS.
    """
    return features_of(read_table(source, data))


def has_places(table: Table) -> bool:
    """Whether a table is a vector layer, or has columns of coordinates or of WKT."""
    if isinstance(table.frame, gpd.GeoDataFrame):
        return True
    return bool(
        _coordinate_columns(table) or table.find(*_PAIRS) or _wkt_column(table, points=True)
    )


def features_of(table: Table, *, allow_strays: bool = False) -> Features:
    """Find the place of each row of a table, and refuse a row that has none.

    Args:
        table: A vector layer, or a table with coordinates or WKT.
        allow_strays: Accept places that lie far from the rest. The caller must then list them.

    Returns:
        The table with its geometries, in the CRS that the file or the key `crs` gives.
    """
    geometry, stated_crs = _geometry_of(table)
    has_no_place = shapely.is_missing(geometry) | shapely.is_empty(geometry)
    if has_no_place.any():
        position = int(has_no_place.argmax())
        raise table.error(position, "it has no coordinates. Give them, or remove the row.")

    xy, row = shapely.get_coordinates(geometry, return_index=True)
    if stated_crs is None and _could_be_degrees(xy):
        stated_crs = WGS84
    crs = crs_of(table.source, stated_crs)

    _refuse_places_off_earth(table, xy, row, crs)
    if not allow_strays:
        refuse_damaged_rows(table, geometry, xy, row, crs)
    return Features(table, geometry, crs)


def read_area(source: Source, crs: CRS) -> shapely.Geometry:
    """Read a source's polygons, and return their union as one valid shape in `crs`."""
    polygons = read_features(source).require("polygons").to(crs)
    return shapely.union_all(shapely.make_valid(polygons))


def _geometry_of(table: Table) -> tuple[Objects, Any]:
    """Each row's geometry or None, and the CRS that the file states or None."""
    source = table.source
    names_columns = bool(source.x or source.y)
    if isinstance(table.frame, gpd.GeoDataFrame) and not names_columns:
        return np.asarray(table.frame.geometry), table.frame.attrs.get("crs", table.frame.crs)

    if not (source.x or source.crs or table.find(*_LONGITUDES)):
        pairs = table.find(*_PAIRS)
        if pairs:
            return _from_pairs(table.text(pairs)), WGS84

    if names_columns or not _wkt_column(table, points=False):
        columns = _coordinate_columns(table)
        if columns:
            x_column, y_column = columns
            points = _points(table.numbers(x_column), table.numbers(y_column))
            return points, WGS84 if x_column == table.find(*_LONGITUDES) else None

    return _from_wkt(table), None


def _from_pairs(texts: pd.Series) -> Objects:
    """Points from cells such as "48.85, 2.35", which have the latitude first."""
    parts = texts.str.extract(r"^(-?[\d.]+) ?, ?(-?[\d.]+)$")
    lat, lon = parts.apply(pd.to_numeric, errors="coerce").T.to_numpy()
    return _points(lon, lat)


def _points(x: Floats, y: Floats) -> Objects:
    points: Objects = shapely.points(x, y)
    points[np.isnan(x + y)] = None
    return points


def _could_be_degrees(xy: Floats) -> bool:
    return bool((np.abs(xy) <= 180).all())


def _refuse_places_off_earth(table: Table, xy: Floats, row: Ints, crs: CRS) -> None:
    largest = _LARGEST_DEGREES if crs.is_geographic else _LARGEST_PROJECTED
    is_off_earth = ((np.abs(xy) > largest) | np.isnan(xy)).any(axis=1)
    if not is_off_earth.any():
        return

    if _could_be_degrees(xy):
        advice = "Are latitude and longitude swapped?"
    else:
        advice = 'If they are metres, give crs = "EPSG:...".'
    first = is_off_earth.argmax()
    x, y = xy[first]
    problem = f"longitude {x:.10g}, latitude {y:.10g} is not on Earth. {advice}"
    raise table.error(int(row[first]), problem)


def _coordinate_columns(table: Table) -> tuple[str, str] | None:
    """The columns of x and y: those that the source names, or else those with the usual names."""
    source = table.source
    if source.x or source.y:
        if not (source.x and source.y):
            raise source.error("give both x and y, or neither.")
        return table.require(source.x), table.require(source.y)

    is_projected = bool(source.crs) and crs_of(source, None).is_projected
    usual_names = (_GRID, _DEGREES) if is_projected else (_DEGREES, _GRID)
    for x_names, y_names in usual_names:
        x_column = table.find(*x_names)
        y_column = table.find(*y_names) if x_column else None
        if x_column and y_column:
            return x_column, y_column

    headers = [str(header) for header in table.frame]
    eastings = [header for header in headers if "easting" in header.lower()]
    northings = [header for header in headers if "northing" in header.lower()]
    if len(eastings) == 1 and len(northings) == 1:
        return eastings[0], northings[0]
    return None


def _wkt_column(table: Table, *, points: bool) -> str | None:
    """The column that the user named, or else the only one with WKT.

    Without `points`, only lines and polygons count. Those outrank columns of coordinates.
    """
    if "geometry" in table.source.columns:
        return table.require("geometry")

    has_unique_name = ~table.frame.columns.duplicated(keep=False)
    top = table.frame.head(20).loc[:, has_unique_name].astype("str")
    found = [name for name in top if top[name].str.match(WKT).any()]
    if not points:
        found = [name for name in found if not top[name].str.contains("point", case=False).any()]
    return str(found[0]) if len(found) == 1 else None


def _from_wkt(table: Table) -> Objects:
    column = _wkt_column(table, points=True)
    if not column:
        raise table.source.error(
            "it has no columns of coordinates, such as lat and lon. "
            f"Its columns are {some(table.frame.columns, 20)}. "
            'Name them with x = "..." and y = "...", '
            'or a WKT column with columns = { geometry = "..." }.'
        )

    texts = table.text(column).to_numpy(dtype=object)
    geometry: Objects = shapely.from_wkt(texts, on_invalid="ignore")
    is_invalid = shapely.is_missing(geometry) & (texts != "")
    if is_invalid.any():
        position = int(is_invalid.argmax())
        raise table.error(position, f"column {column} is not valid WKT. Is it cut short?")
    return geometry
