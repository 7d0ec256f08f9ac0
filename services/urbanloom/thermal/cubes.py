"""Maps of temperature over time, from GeoTIFF or NetCDF, read an hour at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from affine import Affine

from urbanloom.geo.arrays import Floats
from urbanloom.geo.crs import crs_of
from urbanloom.geo.files import DataFile, Kind, open_all, pick
from urbanloom.geo.grids import Grid
from urbanloom.geo.rasters import RASTER_KINDS, missing_values, read_bands
from urbanloom.geo.source import Source
from urbanloom.thermal.units import AIR_C, celsius

_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Frame:
    time: pd.Timestamp | None
    grid: Grid
    values_c: Floats


@contextmanager
def open_frames(source: Source, possible: tuple[int, int] = AIR_C) -> Iterator[Iterator[Frame] | None]:
    """The frames of every raster in a file, a folder or an archive, all on one grid. None if it holds no raster."""
    with open_all(source) as files:
        rasters = {
            name: data for name, data in files.items() if data.kind in RASTER_KINDS and not name.endswith(".ovr")
        }
        yield _frames(source, rasters, possible) if rasters else None


def _frames(source: Source, files: dict[str, DataFile], possible: tuple[int, int]) -> Iterator[Frame]:
    grid = None
    for name, data in files.items():
        own = replace(source, filename=f"{source.name}/{name}") if len(files) > 1 else source
        for time, own_grid, values, unit in (_from_netcdf if data.kind == Kind.NETCDF else _from_geotiff)(own, data):
            if own_grid is not grid and own_grid != (grid or own_grid):
                raise own.error("it is on another grid than the files before it.")
            grid = own_grid
            yield Frame(time, grid, celsius(values, own, possible, unit).astype(np.float32))


def _from_geotiff(source: Source, data: DataFile) -> Iterator[tuple[Any, Grid, Floats, str]]:
    """A band's description may be its time, as in the maps that Urbanloom writes."""
    for description, raster in read_bands(source, data):
        is_dated = re.match(r"\d{4}-\d\d-\d\d[T ]\d\d", description)
        time = pd.to_datetime(description if is_dated else "", utc=True, errors="coerce")
        yield (None if pd.isna(time) else time.floor("h")), Grid.of(raster), raster.values, raster.unit


def _from_netcdf(source: Source, data: DataFile) -> Iterator[tuple[Any, Grid, Floats, str]]:
    from urbanloom.thermal.netcdf import open_netcdf, utc_hours  # xarray is slow to import.

    with open_netcdf(source, data) as dataset:
        fields = [
            str(name)
            for name, field in dataset.items()
            if field.ndim >= 2 and name not in ("longitude", "latitude", "lon", "lat")
        ]
        field = dataset[pick(source, source.layer or source.column or "tas" * ("tas" in fields), fields, "layer")]
        axes = [
            next((name for name in names if name in field.dims and name in field.coords), "")
            for names in (("y", "lat", "latitude"), ("x", "lon", "longitude"))
        ]
        if not all(axes) or set(field.dims) - {"time", *axes}:
            raise source.error(
                f"{field.name} is over {', '.join(map(str, field.dims))}, but time, y and x with their coordinates are "
                "needed."
            )
        y, x = (field[axis].values.astype(float) for axis in axes)
        if any(len(axis) < 2 or np.ptp(np.diff(axis)) > 0.02 * abs(axis[1] - axis[0]) for axis in (x, y)):
            raise source.error("its cells are not evenly spaced.")
        mapping = dataset[name].attrs if (name := field.attrs.get("grid_mapping")) in dataset.variables else {}
        # UrbClim states no system, and is always in ETRS89-LAEA.
        assumed = (
            "EPSG:4326"
            if axes[0] != "y"
            else "EPSG:3035"
            if field.name == "tas" and 1e6 < x.min() < 8e6 and y.min() > 8e5
            else None
        )
        crs = crs_of(source, mapping.get("crs_wkt") or mapping.get("spatial_ref") or assumed)
        wide, high = np.ptp(x) / (len(x) - 1), np.ptp(y) / (len(y) - 1)
        grid = Grid(Affine(wide, 0, x.min() - wide / 2, 0, -high, y.max() + high / 2), crs, (len(y), len(x)))
        times = utc_hours(source, field) if "time" in field.dims else [None]
        field = (field if "time" in field.dims else field.expand_dims("time")).transpose("time", *axes)
        missing, step = np.array(missing_values(source), np.float32), max(_AT_ONCE // grid.size, 1)
        for first in range(0, len(times), step):
            block = field[first : first + step].values.astype(np.float32)[
                :, :: 1 if y[0] > y[-1] else -1, :: 1 if x[0] < x[-1] else -1
            ]
            block = np.where(np.isin(block, missing), np.nan, block * source.scale)
            for time, values in zip(times[first : first + step], block, strict=True):
                yield time, grid, values, str(field.attrs.get("units", ""))
