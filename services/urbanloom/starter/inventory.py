"""What each of a user's files is good for, from its contents and its name."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from rasterio.windows import Window

from urbanloom.errors import InputError
from urbanloom.geo.cover import LEGEND
from urbanloom.geo.features import features_of, has_places
from urbanloom.geo.files import Kind, open_all
from urbanloom.geo.mosaic import Mosaic, mosaic_of
from urbanloom.geo.osm import OSM_KINDS
from urbanloom.geo.source import Source
from urbanloom.geo.table import Table
from urbanloom.geo.tables import TABLE_KINDS, read_table

# The first role that a name fits. Those of rasters come before those of tables.
_RASTER_NAMES = {
    "labels": "label|truth",
    "land_cover": "cover|corine|clc",
    "population": "popul|^pop",
    "noise": "noise|lden",
    "air": "no2|pm2|pm10",
    "temperature": "temp|heat|^tas|urbclim",
}
_TABLE_NAMES = {
    "labels": "label|truth",
    "stations": "station",
    "origins": "origin|home|resident",
    "destinations": "destin|service|interest|poi(?!nt)|amenit",
}
_POLLUTANT = re.compile(r"^(no2|pm ?2.?5|pm ?10)", re.IGNORECASE)
_LOWEST_M, _HIGHEST_M, _FEW_CODES = -450, 9000, 50


@dataclass(frozen=True)
class Item:
    path: Path
    role: str  # Or "", if it is not used.
    column: str = ""
    why_not: str = ""


def identify(path: Path) -> Item:
    source, name = Source(path), path.name.lower()
    try:
        with open_all(source) as files:
            kinds = {data.kind for data in files.values()}
            if kinds & set(OSM_KINDS):
                return Item(path, "osm")
            if Kind.GEOTIFF in kinds:
                return Item(path, _raster_role(mosaic_of(source, files), name))
        if name.endswith(".epw") or Kind.NETCDF in kinds:
            return Item(path, "temperature" if re.search(_RASTER_NAMES["temperature"], name) else "weather")
        if kinds & set(TABLE_KINDS):
            return Item(path, *_table_role(read_table(source), name))
        raise source.error("it is of no kind that a first study uses.")
    except InputError as error:
        return Item(path, "", why_not=str(error))


def _raster_role(raster: Mosaic, name: str) -> str:
    if LEGEND in raster.tags:
        return "land_cover"
    if len(raster.bands) >= 3 and not re.search(_RASTER_NAMES["temperature"], name):
        return "image"
    if role := _by_name(name, _RASTER_NAMES):
        return role
    values = raster.read(Window(0, 0, *raster.grid.shape[::-1]), step=-(-max(raster.grid.shape) // 500))
    values = np.unique(values[~np.isnan(values)])
    if len(values) <= _FEW_CODES and not (values % 1).any():
        return "land_cover"
    if not _LOWEST_M < np.median(values) < _HIGHEST_M:
        raise raster.source.error("its values are neither heights nor codes of land cover.")
    return "terrain"


def _table_role(table: Table, name: str) -> tuple[str, str]:
    if not has_places(table):
        if re.search("weather", name):
            return "weather", ""
        if re.search(_RASTER_NAMES["temperature"], name):
            return "series", ""
        raise table.source.error("it has no coordinates, and its name has neither 'weather' nor 'temperature'.")
    dimension = shapely.get_dimensions(features_of(table).geometry).max()
    if column := next((str(own) for own in table.frame if _POLLUTANT.match(str(own))), ""):
        return "measurements", column
    if role := _by_name(name, _TABLE_NAMES):
        return role, ""
    if people := table.find("population", "residents"):
        return "population", people
    if dimension == 1:
        return "streets", ""
    raise table.source.error("it is not clear what it holds. Put homes, services, stations or labels in its name.")


def _by_name(name: str, roles: dict[str, str]) -> str:
    return next((role for role, words in roles.items() if re.search(words, name)), "")
