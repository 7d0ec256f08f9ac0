"""NetCDF files, opened lazily."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from urbanloom.arrays import Floats
from urbanloom.formats.files import DataFile, parsing
from urbanloom.formats.rasters.tiles import missing_values
from urbanloom.formats.source import Source


@contextmanager
def open_netcdf(source: Source, data: DataFile) -> Iterator[xr.Dataset]:
    """With its dimension of time called time. ERA5 has called it valid_time since 2024."""
    with (
        parsing(source, data, OSError, ValueError, RuntimeError),
        xr.open_dataset(
            data.path,
            engine="netcdf4",
            cache=False,
            decode_timedelta=False,
        ) as dataset,
    ):
        yield dataset.rename(valid_time="time") if "valid_time" in dataset.dims else dataset


def utc_hours(source: Source, dataset: xr.Dataset | xr.DataArray) -> pd.DatetimeIndex:
    """Times that were stored as fractions of a day are a hair off."""
    if "time" not in dataset.dims or dataset["time"].dtype.kind != "M":
        raise source.error("it has no dimension time with dates in the ordinary calendar.")
    return pd.DatetimeIndex(dataset["time"].values, tz="UTC").round("min").floor("h").as_unit("s")


def valid_values(source: Source, field: xr.DataArray) -> Floats:
    """NaN for the source's `missing`, and beyond the valid range, which xarray ignores."""
    source.use("missing")
    values = field.to_numpy().astype(np.promote_types(field.dtype, np.float32))
    low, high = field.attrs.get(
        "valid_range",
        (field.attrs.get("valid_min"), field.attrs.get("valid_max")),
    )
    ends = sorted([_unpacked(field, low, -np.inf), _unpacked(field, high, np.inf)])
    is_blank = (values < ends[0]) | (values > ends[1])
    # A code for no data is given as the file stores it, or as it reads.
    for code in missing_values(source):
        is_blank |= np.isclose(values, code, rtol=1e-6) | np.isclose(
            values,
            _unpack(field, code),
            rtol=1e-6,
        )
    values[is_blank] = np.nan
    return values


def _unpacked(field: xr.DataArray, limit: Any, default: float) -> float:
    """A limit of the valid range. By the CF conventions, one of the packed type is packed."""
    if limit is None or isinstance(limit, str):
        return default * float(np.sign(field.encoding.get("scale_factor", 1)))
    limit = np.asarray(limit)
    if limit.dtype.kind == "f" and np.dtype(field.encoding.get("dtype", float)).kind != "f":
        return float(limit)
    if limit.dtype.kind == "i" and field.encoding.get("_Unsigned") == "true":
        limit = limit.astype(f"u{limit.itemsize}")
    # A quarter of a step to spare keeps the limit itself valid after rounding.
    spare = 0 if limit.dtype.kind == "f" else np.copysign(0.25, default)
    return _unpack(field, float(limit) + spare)


def _unpack(field: xr.DataArray, stored: float) -> float:
    return float(
        stored * field.encoding.get("scale_factor", 1) + field.encoding.get("add_offset", 0),
    )
