"""NetCDF files, opened lazily."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import xarray as xr

from urbanloom.geo.files import DataFile, parsing
from urbanloom.geo.source import Source


@contextmanager
def open_netcdf(source: Source, data: DataFile) -> Iterator[xr.Dataset]:
    """With its dimension of time called time. ERA5 has called it valid_time since 2024."""
    with (
        parsing(source, data, OSError, ValueError, RuntimeError),
        xr.open_dataset(data.path, engine="netcdf4", cache=False, decode_timedelta=False) as dataset,
    ):
        yield dataset.rename(valid_time="time") if "valid_time" in dataset.dims else dataset


def utc_hours(source: Source, dataset: xr.Dataset | xr.DataArray) -> pd.DatetimeIndex:
    """Times that were stored as fractions of a day are a hair off."""
    if "time" not in dataset.dims or dataset["time"].dtype.kind != "M":
        raise source.error("it has no dimension time with dates in the ordinary calendar.")
    return pd.DatetimeIndex(dataset["time"].values, tz="UTC").round("min").floor("h").as_unit("s")
