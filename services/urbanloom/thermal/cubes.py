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

_AT_ONCE = 4_000_000
_Y_NAMES = ("y", "lat", "latitude")
_X_NAMES = ("x", "lon", "longitude")


@dataclass(frozen=True)
class Frame:
    time: pd.Timestamp | None
    grid: Grid
    values_c: Floats


@contextmanager
def open_frames(
    source: Source,
    quantity: Quantity = AIR_TEMPERATURE,
) -> Iterator[Iterator[Frame] | None]:
    """The frames of every raster in a source, all on one grid. None if it holds no raster."""
    with open_all(source) as files:
        has_rasters = any(data.kind in RASTER_KINDS for data in files.values())
        yield _frames(source, raster_files(source, files), quantity) if has_rasters else None


def _frames(source: Source, files: Mapping[str, DataFile], quantity: Quantity) -> Iterator[Frame]:
    grid = None
    storage: set[bool] = set()
    for name, data in files.items():
        own = source_of(source, name, files)
        if data.kind == Kind.NETCDF:
            frames = _from_netcdf(own, data, quantity)
        else:
            frames = _from_bands(own, data, quantity, storage)
        for frame in frames:
            if grid is not None and frame.grid is not grid and frame.grid != grid:
                raise own.error("it is on another grid than the files before it.")
            grid = frame.grid
            yield frame


def _from_bands(
    source: Source,
    data: DataFile,
    quantity: Quantity,
    storage: set[bool],
) -> Iterator[Frame]:
    """`storage` notes whether each file so far holds bare bytes, as quality flags do."""
    with open_mosaic(source, data, Reading(quantity)) as mosaic:
        storage.add(mosaic.main.dtypes[0] == "uint8")
        if len(storage) > 1:
            raise source.error(
                "it is stored in another way than the files before it, so one may hold quality "
                "flags and not temperatures. "
                'Pick the maps with layer = "...", which may be any part of their names.',
            )
        for time, values in zip(_band_times(mosaic), each_band(mosaic), strict=True):
            yield Frame(time, mosaic.grid, values)


def _band_times(mosaic: Mosaic) -> list[pd.Timestamp | None]:
    """A band's description may be its time, as in the maps that Urbanloom writes."""
    texts = [name if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d", name) else "" for name in mosaic.bands]
    if not any(texts):
        return [None] * len(texts)
    source = replace(
        mosaic.source,
        timezone=mosaic.source.timezone or "UTC",
        columns={},
        day_first=False,
    )
    times = Table(source, pd.DataFrame({"band": texts}, list(mosaic.main.bands))).times("band")
    return [None if pd.isna(time) else time.floor("h") for time in times]


def _from_netcdf(source: Source, data: DataFile, quantity: Quantity) -> Iterator[Frame]:
    from urbanloom.thermal.netcdf import (
        open_netcdf,
        utc_hours,
        valid_values,
    )  # xarray is slow to import.

    source.use("layer", "column", "scale")
    if source.band:
        raise source.error(
            "band does not pick a map of a NetCDF file, whose hours are all read.",
        )
    with open_netcdf(source, data) as dataset:
        fields = [name for name in map(str, dataset) if _is_map(name, dataset)]
        wanted = data.layer or source.column or ("tas" if "tas" in fields else "")
        field = dataset[pick(source, wanted, fields, "layer")]
        axes = [_axis(field, _Y_NAMES), _axis(field, _X_NAMES)]
        others = [name for name in field.dims if name not in ("time", *axes)]
        if not all(axes) or any(field.sizes[name] > 1 for name in others):
            raise source.error(
                f"{field.name} is over {', '.join(map(str, field.dims))}, "
                "but time, y and x with their coordinates are "
                "needed.",
            )
        y, x = (field[axis].to_numpy().astype(float) for axis in axes)
        grid = _grid(source, dataset, field, axes)
        times = utc_hours(source, field) if "time" in field.dims else [None]
        step = max(_AT_ONCE // grid.size, 1)
        for first in range(0, len(times), step):
            part = field.isel(time=slice(first, first + step), missing_dims="ignore").transpose(
                ...,
                *axes,
            )
            block = valid_values(source, part).astype(np.float32).reshape(-1, *grid.shape)
            block = block[:, :: 1 if y[0] > y[-1] else -1, :: 1 if x[0] < x[-1] else -1]
            block = convert(
                source,
                block * source.scale,
                quantity,
                str(field.attrs.get("units", "")),
            )
            for time, values in zip(times[first : first + step], block, strict=True):
                yield Frame(time, grid, values)


def _is_map(name: str, dataset: Any) -> bool:
    bounds = {axis.attrs.get("bounds") for axis in dataset.coords.values()}
    return dataset[name].ndim >= 2 and name not in (*_X_NAMES, *_Y_NAMES, *bounds)


def _axis(field: Any, names: tuple[str, ...]) -> str:
    return next((name for name in names if name in field.indexes), "")


def _is_even(positions: Floats) -> bool:
    steps = np.diff(positions)
    return bool(len(steps) and np.ptp(steps) <= 0.02 * abs(steps[0]))


def _grid(source: Source, dataset: Any, field: Any, axes: list[str]) -> Grid:
    y, x = (field[axis].to_numpy().astype(float) for axis in axes)
    if not all(map(_is_even, (x, y))):
        raise source.error("its cells are not evenly spaced.")
    if field[axes[1]].attrs.get("units") == "km":
        x = x * 1000
        y = y * 1000
    assumed = None
    if axes[0] != "y":
        assumed = "EPSG:4326"
    elif field.name == "tas" and 1e6 < x.min() < 8e6 and y.min() > 8e5:
        assumed = "EPSG:3035"  # UrbClim states no system, and is always in ETRS89-LAEA.
    crs = crs_of(source, _mapping(source, dataset, field) or assumed)
    if crs.is_geographic and x.min() >= 180:
        x = x - 360
    wide = np.ptp(x) / (len(x) - 1)
    high = np.ptp(y) / (len(y) - 1)
    return Grid(
        Affine(wide, 0, x.min() - wide / 2, 0, -high, y.max() + high / 2),
        crs,
        (len(y), len(x)),
    )


def _mapping(source: Source, dataset: Any, field: Any) -> CRS | None:
    name = field.attrs.get("grid_mapping")
    if source.crs or name not in dataset.variables:
        return None
    stated = dataset[name].attrs
    if not {"crs_wkt", "spatial_ref", "grid_mapping_name"} & set(stated):
        return None
    try:
        return CRS.from_cf(stated)
    except (CRSError, KeyError) as error:
        raise source.error(
            f'its grid mapping {name} is not understood. Give its crs, such as "EPSG:3035".',
        ) from error
