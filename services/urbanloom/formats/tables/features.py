"""Tables whose rows have a place: vector layers, and tables with coordinates or WKT."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Objects
from urbanloom.errors import some
from urbanloom.formats.declared_crs import crs_of
from urbanloom.formats.files import DataFile
from urbanloom.formats.source import Source
from urbanloom.formats.tables.damage import refuse_damaged_rows
from urbanloom.formats.tables.headers import WKT
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.spatial.crs import WGS84, project

_DEGREES = (("lon", "longitude", "lng", "long"), ("lat", "latitude"))
_GRID = (("x", "easting", "eastings", "xcoord"), ("y", "northing", "northings", "ycoord"))
_PAIRS = ("geo_point_2d", "lat,lon", "lat/lon", "latlon", "latlng")
_SHAPES = ("points", "lines", "polygons")


@dataclass(frozen=True)
class Features:
    table: Table
    geometry: Objects
    crs: CRS

    def to(self, crs: CRS) -> Objects:
        return moved(self.geometry, self.crs, crs)

    def require(self, *shapes: str) -> "Features":
        """Refuse any row that is not one of "points", "lines" and "polygons" as listed."""
        dimensions = shapely.get_dimensions(self.geometry)
        if (wrong := ~np.isin(dimensions, [_SHAPES.index(shape) for shape in shapes])).any():
            found = self.geometry[position := int(wrong.argmax())].geom_type
            raise self.table.error(
                position, f"it is a {found}, but {' or '.join(shapes)} are needed here."
            )
        return self


def moved(geometry: Objects, source: CRS, target: CRS) -> Objects:
    """Geometries in another CRS. Heights are kept as they are."""

    def move(xyz: Objects) -> Objects:
        return np.column_stack([project(xyz[:, :2], source, target), xyz[:, 2:]])

    return np.asarray(shapely.transform(geometry, move, include_z=None))


def read_features(source: Source, data: DataFile | None = None) -> Features:
    """Every row must have a place."""
    return features_of(read_table(source, data))


def has_places(table: Table) -> bool:
    is_layer = isinstance(table.frame, gpd.GeoDataFrame)
    return is_layer or bool(
        _coordinate_columns(table) or table.find(*_PAIRS) or _wkt_column(table, points=True)
    )


def features_of(table: Table, *, allow_strays: bool = False) -> Features:
    """Only a caller that lists the places which lie far away should `allow_strays`."""
    source, own_crs = table.source, None
    if isinstance(table.frame, gpd.GeoDataFrame) and not (source.x or source.y):
        geometry, own_crs = (
            np.asarray(table.frame.geometry),
            table.frame.attrs.get("crs", table.frame.crs),
        )
    elif not (source.x or source.crs or table.find(*_DEGREES[0])) and (
        pairs := table.find(*_PAIRS)
    ):
        lat, lon = (
            table.text(pairs)
            .str.extract(r"^(-?[\d.]+) ?, ?(-?[\d.]+)$")
            .apply(pd.to_numeric, errors="coerce")
            .T.to_numpy()
        )
        geometry, own_crs = shapely.points(lon, lat), WGS84
        geometry[np.isnan(lat + lon)] = None
    elif (source.x or source.y or not _wkt_column(table, points=False)) and (
        columns := _coordinate_columns(table)
    ):
        x, y = map(table.numbers, columns)
        geometry = shapely.points(x, y)
        geometry[np.isnan(x + y)] = None
        own_crs = WGS84 if columns[0] == table.find(*_DEGREES[0]) else None
    else:
        geometry = _from_wkt(table)
    if (placeless := shapely.is_missing(geometry) | shapely.is_empty(geometry)).any():
        raise table.error(
            int(placeless.argmax()), "it has no coordinates. Give them, or remove the row."
        )
    xy, row = shapely.get_coordinates(geometry, return_index=True)
    could_be_degrees = (np.abs(xy) <= 180).all()
    crs = crs_of(source, WGS84 if own_crs is None and could_be_degrees else own_crs)
    beyond = np.abs(xy) > ((360, 90) if crs.is_geographic else (1e9, 1e9))
    if (wrong := (beyond | np.isnan(xy)).any(axis=1)).any():
        x, y = xy[wrong.argmax()]
        advice = (
            "Are latitude and longitude swapped?"
            if could_be_degrees
            else 'If they are metres, give crs = "EPSG:...".'
        )
        raise table.error(
            int(row[wrong.argmax()]),
            f"longitude {x:.10g}, latitude {y:.10g} is not on Earth. {advice}",
        )
    if not allow_strays:
        refuse_damaged_rows(table, geometry, xy, row, crs)
    return Features(table, geometry, crs)


def read_area(source: Source, crs: CRS) -> shapely.Geometry:
    """A source's polygons as one shape."""
    return shapely.union_all(shapely.make_valid(read_features(source).require("polygons").to(crs)))


def _coordinate_columns(table: Table) -> tuple[str, str] | None:
    source = table.source
    if source.x or source.y:
        if not (source.x and source.y):
            raise source.error("give both x and y, or neither.")
        return table.require(source.x), table.require(source.y)
    on_a_grid = bool(source.crs) and crs_of(source, None).is_projected
    for x_names, y_names in (_GRID, _DEGREES) if on_a_grid else (_DEGREES, _GRID):
        if (x := table.find(*x_names)) and (y := table.find(*y_names)):
            return x, y
    spelt_out = [
        [str(name) for name in table.frame if axis in str(name).lower()]
        for axis in ("easting", "northing")
    ]
    return (
        (spelt_out[0][0], spelt_out[1][0])
        if [len(names) for names in spelt_out] == [1, 1]
        else None
    )


def _wkt_column(table: Table, *, points: bool) -> str | None:
    """The column that the user named, or the only one with WKT. Lines and polygons outrank a lat and lon."""
    if "geometry" in table.source.columns:
        return table.require("geometry")
    top = table.frame.head(20).loc[:, ~table.frame.columns.duplicated(keep=False)].astype("str")
    found = [name for name in top if top[name].str.match(WKT).any()]
    found = [
        name for name in found if points or not top[name].str.contains("point", case=False).any()
    ]
    return str(found[0]) if len(found) == 1 else None


def _from_wkt(table: Table) -> Objects:
    if not (column := _wkt_column(table, points=True)):
        raise table.source.error(
            f"it has no columns of coordinates, such as lat and lon. Its columns are {some(table.frame.columns, 20)}. "
            'Name them with x = "..." and y = "...", or a WKT column with columns = { geometry = "..." }.'
        )
    texts = table.text(column).to_numpy(dtype=object)
    geometry: Objects = shapely.from_wkt(texts, on_invalid="ignore")
    if (wrong := shapely.is_missing(geometry) & (texts != "")).any():
        raise table.error(
            int(wrong.argmax()), f"column {column} is not valid WKT. Is it cut short?"
        )
    return geometry
