"""NetCDF files of weather, opened lazily. Import this module late, since xarray loads slowly."""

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
    """Open a file, with its dimension of time called time. Newer ERA5 calls it valid_time."""
    with (
        parsing(source, data, OSError, ValueError, RuntimeError),
        xr.open_dataset(data.path, engine="netcdf4", cache=False, decode_timedelta=False) as opened,
    ):
        yield opened.rename(valid_time="time") if "valid_time" in opened.dims else opened


def utc_hours(source: Source, dataset: xr.Dataset | xr.DataArray) -> pd.DatetimeIndex:
    """The hour in UTC of each step of time."""
    if "time" not in dataset.dims or dataset["time"].dtype.kind != "M":
        raise source.error("it has no dimension time with dates in the ordinary calendar.")
    times = pd.DatetimeIndex(dataset["time"].values, tz="UTC")
    # A time that was stored as a fraction of a day may fall just short of its hour.
    return times.round("min").floor("h").as_unit("s")


def valid_values(source: Source, field: xr.DataArray) -> Floats:
    """A variable's values, with NaN for the source's `missing` and beyond the valid range.

    xarray itself ignores the valid range.
    """
    source.use("missing")
    values = field.to_numpy().astype(np.promote_types(field.dtype, np.float32))

    separate_limits = (field.attrs.get("valid_min"), field.attrs.get("valid_max"))
    stated_low, stated_high = field.attrs.get("valid_range", separate_limits)
    # A negative scale factor swaps the two.
    low, high = sorted([_limit(field, stated_low, -np.inf), _limit(field, stated_high, np.inf)])
    is_blank = (values < low) | (values > high)

    # A user may give a code for no data as it reads, or as the file stores it.
    for code in missing_values(source):
        is_blank |= np.isclose(values, code, rtol=1e-6)
        is_blank |= np.isclose(values, _unpack(field, code), rtol=1e-6)

    values[is_blank] = np.nan
    return values


def _limit(field: xr.DataArray, stated: Any, default: float) -> float:
    """A limit of the valid range. By the CF conventions, one of the packed type is packed."""
    if stated is None or isinstance(stated, str):
        return default * float(np.sign(field.encoding.get("scale_factor", 1)))

    limit = np.asarray(stated)
    is_float = limit.dtype.kind == "f"
    is_stored_as_float = np.dtype(field.encoding.get("dtype", float)).kind == "f"
    if is_float and not is_stored_as_float:
        return float(limit)

    if limit.dtype.kind == "i" and field.encoding.get("_Unsigned") == "true":
        limit = limit.astype(f"u{limit.itemsize}")
    # A quarter of a step to spare keeps the limit itself valid after rounding.
    spare = 0 if is_float else np.copysign(0.25, default)
    return _unpack(field, float(limit) + spare)


def _unpack(field: xr.DataArray, stored: float) -> float:
    scale = field.encoding.get("scale_factor", 1)
    offset = field.encoding.get("add_offset", 0)
    return float(stored * scale + offset)
