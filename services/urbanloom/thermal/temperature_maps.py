"""Maps of temperature over time, from rasters or NetCDF, read an hour at a time."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from affine import Affine
from pyproj import CRS
from pyproj.exceptions import CRSError

from urbanloom.arrays import Floats
from urbanloom.formats.declared_crs import crs_of
from urbanloom.formats.files import RASTER_KINDS, DataFile, Kind, open_all, pick
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic, raster_files, source_of
from urbanloom.formats.rasters.reading import each_band
from urbanloom.formats.rasters.tiles import Reading
from urbanloom.formats.source import Source
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import AIR_TEMPERATURE, Quantity, convert
from urbanloom.spatial.grids import Grid

_VALUES_AT_ONCE = 4_000_000
_Y_NAMES = ("y", "lat", "latitude")
_X_NAMES = ("x", "lon", "longitude")
_URBCLIM_VARIABLE = "tas"
_STARTS_WITH_A_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d")


@dataclass(frozen=True)
class TemperatureMap:
    """One map of temperature.

    Attributes:
        time: Its hour in UTC, if the file gives one.
        grid: Where its cells lie.
        values_c: In °C, in the grid's shape, with NaN where there is no data.
    """

    time: pd.Timestamp | None
    grid: Grid
    values_c: Floats


@contextmanager
def open_maps(
    source: Source, quantity: Quantity = AIR_TEMPERATURE
) -> Iterator[Iterator[TemperatureMap] | None]:
    """Open the maps of every raster in a source, which must all be on one grid.

    Args:
        source: A raster, a NetCDF file, or a folder or archive of them.
        quantity: The kind of temperature, which sets the values that are plausible.

    Yields:
        The maps, which are read as they are asked for, or None if the source holds no raster.
    """
    with open_all(source) as files:
        has_rasters = any(data.kind in RASTER_KINDS for data in files.values())
        yield _maps(source, raster_files(source, files), quantity) if has_rasters else None


def _maps(
    source: Source, files: Mapping[str, DataFile], quantity: Quantity
) -> Iterator[TemperatureMap]:
    grid = None
    holds_bytes: set[bool] = set()
    for name, data in files.items():
        file = source_of(source, name, files)
        if data.kind == Kind.NETCDF:
            maps = _from_netcdf(file, data, quantity)
        else:
            maps = _from_bands(file, data, quantity, holds_bytes)

        for hourly_map in maps:
            # Comparing two grids is slow, and the maps of one file share theirs.
            if grid is not None and hourly_map.grid is not grid and hourly_map.grid != grid:
                raise file.error("it is on another grid than the files before it.")
            grid = hourly_map.grid
            yield hourly_map


def _from_bands(
    source: Source, data: DataFile, quantity: Quantity, holds_bytes: set[bool]
) -> Iterator[TemperatureMap]:
    """`holds_bytes` notes whether each file so far holds bare bytes, as quality flags do."""
    with open_mosaic(source, data, Reading(quantity)) as mosaic:
        holds_bytes.add(mosaic.main.dtypes[0] == "uint8")
        if len(holds_bytes) > 1:
            raise source.error(
                "it is stored in another way than the files before it, so one may hold quality "
                'flags and not temperatures. Pick the maps with layer = "...", which may be any '
                "part of their names."
            )
        for time, values_c in zip(_band_times(mosaic), each_band(mosaic), strict=True):
            yield TemperatureMap(time, mosaic.grid, values_c)


def _band_times(mosaic: Mosaic) -> list[pd.Timestamp | None]:
    """A band's description may be its time, as in the maps that Urbanloom writes."""
    texts = [name if _STARTS_WITH_A_TIME.match(name) else "" for name in mosaic.bands]
    if not any(texts):
        return [None] * len(texts)

    timezone = mosaic.source.timezone or "UTC"
    source = replace(mosaic.source, timezone=timezone, columns={}, day_first=False)
    table = Table(source, pd.DataFrame({"band": texts}, list(mosaic.main.bands)))
    return [None if pd.isna(time) else time.floor("h") for time in table.times("band")]


def _from_netcdf(source: Source, data: DataFile, quantity: Quantity) -> Iterator[TemperatureMap]:
    from urbanloom.city.weather import netcdf  # xarray is slow to import.

    source.use("layer", "column", "scale")
    if source.band:
        raise source.error("band does not pick a map of a NetCDF file, whose hours are all read.")

    with netcdf.open_netcdf(source, data) as dataset:
        field = _pick_field(source, data, dataset)
        y_axis, x_axis = _spatial_axes(source, field)
        grid = _grid(source, dataset, field, y_axis, x_axis)
        times = netcdf.utc_hours(source, field) if "time" in field.dims else [None]
        unit = str(field.attrs.get("units", ""))

        # A grid starts in the north-west, whichever way the file's axes run.
        row_step = -1 if field.indexes[y_axis].is_monotonic_increasing else 1
        column_step = 1 if field.indexes[x_axis].is_monotonic_increasing else -1

        hours_at_once = max(_VALUES_AT_ONCE // grid.size, 1)
        for first in range(0, len(times), hours_at_once):
            hours = slice(first, first + hours_at_once)
            part = field.isel(time=hours, missing_dims="ignore").transpose(..., y_axis, x_axis)
            values = netcdf.valid_values(source, part).astype(np.float32).reshape(-1, *grid.shape)
            values = values[:, ::row_step, ::column_step]
            maps_c = convert(source, values * source.scale, quantity, unit)
            for time, values_c in zip(times[hours], maps_c, strict=True):
                yield TemperatureMap(time, grid, values_c)


def _pick_field(source: Source, data: DataFile, dataset: Any) -> Any:
    """The variable that the source names, or else UrbClim's, or else the only map."""
    bounds = {axis.attrs.get("bounds") for axis in dataset.coords.values()}
    coordinates = {*_X_NAMES, *_Y_NAMES, *bounds}
    names = [str(name) for name in dataset if dataset[name].ndim >= 2 and name not in coordinates]

    wanted = data.layer or source.column
    if not wanted and _URBCLIM_VARIABLE in names:
        wanted = _URBCLIM_VARIABLE
    return dataset[pick(source, wanted, names, "layer")]


def _spatial_axes(source: Source, field: Any) -> tuple[str, str]:
    """The names of the dimensions y and x."""
    y_axis = next((name for name in _Y_NAMES if name in field.indexes), "")
    x_axis = next((name for name in _X_NAMES if name in field.indexes), "")
    others = [name for name in field.dims if name not in ("time", y_axis, x_axis)]
    if not y_axis or not x_axis or any(field.sizes[name] > 1 for name in others):
        raise source.error(
            f"{field.name} is over {', '.join(map(str, field.dims))}, "
            "but time, y and x with their coordinates are needed."
        )
    return y_axis, x_axis


def _grid(source: Source, dataset: Any, field: Any, y_axis: str, x_axis: str) -> Grid:
    y = field[y_axis].to_numpy().astype(float)
    x = field[x_axis].to_numpy().astype(float)
    if not _is_evenly_spaced(x) or not _is_evenly_spaced(y):
        raise source.error("its cells are not evenly spaced.")
    if field[x_axis].attrs.get("units") == "km":
        x = x * 1000
        y = y * 1000

    assumed_crs = None
    if y_axis != "y":
        assumed_crs = "EPSG:4326"
    elif field.name == _URBCLIM_VARIABLE and 1e6 < x.min() < 8e6 and y.min() > 8e5:
        assumed_crs = "EPSG:3035"  # UrbClim states no system, and is always in ETRS89-LAEA.
    crs = crs_of(source, _stated_crs(source, dataset, field) or assumed_crs)
    if crs.is_geographic and x.min() >= 180:
        x = x - 360

    width = np.ptp(x) / (len(x) - 1)
    height = np.ptp(y) / (len(y) - 1)
    transform = Affine(width, 0, x.min() - width / 2, 0, -height, y.max() + height / 2)
    return Grid(transform, crs, (len(y), len(x)))


def _is_evenly_spaced(positions: Floats) -> bool:
    steps = np.diff(positions)
    return bool(len(steps) and np.ptp(steps) <= 0.02 * abs(steps[0]))


def _stated_crs(source: Source, dataset: Any, field: Any) -> CRS | None:
    """The CRS of the variable's grid mapping, by the CF conventions."""
    name = field.attrs.get("grid_mapping")
    if source.crs or name not in dataset.variables:
        return None
    attributes = dataset[name].attrs
    if {"crs_wkt", "spatial_ref", "grid_mapping_name"}.isdisjoint(attributes):
        return None

    try:
        return CRS.from_cf(attributes)
    except (CRSError, KeyError) as error:
        raise source.error(
            f'its grid mapping {name} is not understood. Give its crs, such as "EPSG:3035".'
        ) from error
