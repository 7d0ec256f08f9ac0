"""Weather from ERA5 and ERA5-Land, as NetCDF grids or as the tables of one point."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.city.weather.totals import are_running_sums, from_running_sums
from urbanloom.city.weather.variables import QUANTITIES
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, Kind
from urbanloom.formats.rasters.mosaic import source_of
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import stamp, timed
from urbanloom.formats.units import convert, measures

# Each variable's column, and its unit where the file states none. A temperature needs none,
# because its values show whether it is in kelvin.
_VARIABLES = {
    "t2m": ("temperature_c", ""),
    "d2m": ("dew_point_c", ""),
    "sp": ("pressure_hpa", "Pa"),
    "tp": ("rain_mm", "m"),
    "u10": ("wind_u_ms", "m/s"),
    "v10": ("wind_v_ms", "m/s"),
    "ssrd": ("radiation_jm2", "J/m2"),
}
_RATE_OF_TOTAL = {"rain_mm": "rain_mm_h", "radiation_jm2": "radiation_wm2"}
_AXES = ("latitude", "longitude")
_SHORT_AXES = {"lat": "latitude", "lon": "longitude"}
_REACH_DEGREES = 0.5
_KM_PER_DEGREE = 111.2
_MOST_DAILY_RAIN_MM = 2000
# Two packings of the same hour differ by less than this share of the variable's range.
_PACKING_TOLERANCE = 0.01


def is_era5(data: DataFile) -> bool:
    """Whether a file is NetCDF, or a table with the header of ERA5's series of one point."""
    if data.kind != Kind.TEXT:
        return data.kind == Kind.NETCDF
    with data.path.open(encoding="utf-8-sig", errors="replace") as file:
        header = set(file.readline(1000).strip().split(","))
    return {"valid_time", *_AXES} <= header and not header.isdisjoint(_VARIABLES)


def from_era5(
    source: Source, files: Mapping[str, DataFile], lonlat: Floats | None
) -> tuple[pd.DataFrame, float, list[str]]:
    """Read the weather of one point from any number of ERA5 files.

    Args:
        source: The input that holds the files.
        files: Its ERA5 files by name.
        lonlat: The nearest point with data to this place is read. None means the files' middle.

    Returns:
        Columns of QUANTITIES by time in UTC, the point's longitude, and warnings.
    """
    if source.scale != 1 or source.band or source.crs or source.column or source.columns:
        raise source.error(
            "ERA5 says what it holds, so it takes no scale, band, crs, column or columns."
        )
    files = _picked_by_layer(source, files)

    parts = []
    lon = 0.0
    variables_found: list[str] = []
    warnings = []
    for name, data in files.items():
        file = source_of(source, name, files)
        if data.kind == Kind.TEXT:
            part, lon = _from_table(file, data)
            parts.append(part)
            continue

        from urbanloom.city.weather.netcdf import open_netcdf  # xarray is slow to import.

        with open_netcdf(file, data) as dataset:
            variables_found += map(str, dataset.data_vars)
            wanted = [variable for variable in _VARIABLES if variable in dataset]
            if not wanted:
                continue
            point, lon, warning = _nearest_point(file, dataset[wanted], lonlat)
            parts.append(_from_point(file, point))
            if warning:
                warnings.append(f"{source.name}: {warning}")

    if not parts:
        raise source.error(
            "ERA5 with latitude, longitude and t2m is needed here, "
            f"but it has {some(variables_found)}."
        )
    weather = _joined(source, parts)
    if "temperature_c" not in weather:
        raise source.error(
            "it lacks t2m. New downloads have two files: give the folder or the zip with both."
        )
    return _with_rates(weather), lon, list(dict.fromkeys(warnings))


def _picked_by_layer(source: Source, files: Mapping[str, DataFile]) -> Mapping[str, DataFile]:
    if not source.layer:
        return files
    picked = {name: data for name, data in files.items() if source.layer.lower() in name.lower()}
    if not picked:
        raise source.error(
            f"layer picks ERA5's files by a part of their names, and none has {source.layer}."
        )
    return picked


def _from_table(source: Source, data: DataFile) -> tuple[pd.DataFrame, float]:
    """The weather in a table of one point, and its longitude."""
    source = replace(source, timezone="UTC", columns={"time": "valid_time"})
    times, table = timed(read_table(source, data))
    if table.frame[list(_AXES)].nunique().max() > 1:
        raise source.error(
            "it has several points. Pick one with keep, by its latitude and longitude."
        )

    columns: dict[str, Floats] = {}
    for name in filter(table.find, _VARIABLES):
        columns |= _converted(source, name, table.numbers(name), table.unit_row.get(name, ""))
    return pd.DataFrame(columns, times), _signed_degrees(table.numbers("longitude")[0])


def _from_point(source: Source, point: Any) -> pd.DataFrame:
    """The weather in a NetCDF dataset that has been cut down to one point."""
    from urbanloom.city.weather.netcdf import utc_hours, valid_values

    times = utc_hours(source, point)
    columns: dict[str, Floats] = {}
    for name, field in point.items():
        values = field.copy(data=valid_values(source, field))
        if "expver" in values.dims:
            # Final and provisional data each fill some of the hours.
            values = values.max("expver")
        for dimension, size in values.sizes.items():
            if dimension != "time" and size > 1:
                raise source.error(
                    f"{name} has {size} values of {dimension} for each hour, and one is needed."
                )
        unit = str(field.attrs.get("units", ""))
        columns |= _converted(source, name, values.to_numpy().ravel(), unit)
    return pd.DataFrame(columns, times)


def _converted(source: Source, name: str, values: Floats, stated_unit: str) -> dict[str, Floats]:
    """One of ERA5's variables as a column of QUANTITIES."""
    column, usual_unit = _VARIABLES[name]
    unit = stated_unit or usual_unit
    if column in _RATE_OF_TOTAL and measures(unit, QUANTITIES[_RATE_OF_TOTAL[column]]):
        column = _RATE_OF_TOTAL[column]

    quantity = QUANTITIES[column]
    if column == "rain_mm":
        # A running sum reaches what falls in a whole day.
        quantity = replace(quantity, most=_MOST_DAILY_RAIN_MM)
    is_temperature = quantity.unit == "°C"
    return {column: convert(source, values.astype(float), quantity, unit, is_main=is_temperature)}


def _nearest_point(source: Source, grid: Any, lonlat: Floats | None) -> tuple[Any, float, str]:
    """The nearest point with data, its longitude, and a warning if a nearer one has no data."""
    grid = _over_latitude_and_longitude(source, grid)
    lat = grid["latitude"].to_numpy()
    lon = _signed_degrees(grid["longitude"].to_numpy())
    city_lon, city_lat = (np.median(lon), np.median(lat)) if lonlat is None else lonlat
    city = f"lat {city_lat:.2f}, lon {city_lon:.2f}"

    north = lat - city_lat
    east = _signed_degrees(lon - city_lon)
    rows = np.flatnonzero(np.abs(north) <= _REACH_DEGREES)
    columns = np.flatnonzero(np.abs(east) <= _REACH_DEGREES)
    if not len(rows) or not len(columns):
        nearest = f"lat {lat[np.abs(north).argmin()]:.2f}, lon {lon[np.abs(east).argmin()]:.2f}"
        raise source.error(f"its nearest point, {nearest}, is far from the city at {city}.")

    near = grid.isel(latitude=rows, longitude=columns)
    field = next(iter(near.values()))
    has_data = _points_with_data(field)
    if not has_data.any():
        raise source.error(
            f"{field.name} is blank within {_REACH_DEGREES}° of {city}. ERA5-Land has no data "
            "at sea: download an area with more land, or use ERA5."
        )

    away_degrees = np.hypot(north[rows, None], east[columns] * np.cos(np.radians(city_lat)))
    away_km = _KM_PER_DEGREE * away_degrees
    row, column = np.unravel_index(np.where(has_data, away_km, np.inf).argmin(), away_km.shape)
    point_lon = float(lon[columns[column]])
    warning = ""
    if away_km[row, column] > away_km.min():
        warning = (
            f"its nearest point to {city} has no data, as at sea. The weather is that of "
            f"lat {lat[rows[row]]:.2f}, lon {point_lon:.2f}, {away_km[row, column]:.0f} km away."
        )
    return near.isel(latitude=row, longitude=column), point_lon, warning


def _over_latitude_and_longitude(source: Source, grid: Any) -> Any:
    """The dataset with both as dimensions, also if it holds a single point."""
    grid = grid.rename({short: name for short, name in _SHORT_AXES.items() if short in grid})
    if not set(_AXES) <= set(grid.coords) or grid["latitude"].ndim > 1:
        raise source.error(
            f"ERA5 over latitude and longitude is needed here, but it is over {some(grid.dims)}."
        )
    return grid.expand_dims([axis for axis in _AXES if not grid[axis].ndim])


def _points_with_data(field: Any) -> Bools:
    """By latitude and longitude. Only three hours are read, since the sea is blank in all."""
    hours = field.sizes.get("time", 1)
    sample = field.isel(time=sorted({0, hours // 2, hours - 1}), missing_dims="ignore")
    has_data = sample.notnull().any(set(sample.dims) - set(_AXES))
    return np.asarray(has_data.transpose(*_AXES))


def _signed_degrees(degrees: Any) -> Any:
    """Longitudes from -180 to 180."""
    return (degrees + 180) % 360 - 180


def _joined(source: Source, parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The files may hold different variables or hours. Where they overlap, they must agree."""
    together = pd.concat(parts)
    tolerance = _PACKING_TOLERANCE * (together.max() - together.min())
    by_time = together.groupby(level=0)
    differs = (by_time.max() - by_time.min() > tolerance).any(axis=1)
    if differs.any():
        raise source.error(
            f"it has two different values for {stamp(differs.idxmax())}. Remove one download."
        )
    return by_time.first()


def _with_rates(weather: pd.DataFrame) -> pd.DataFrame:
    """ERA5's sums are of the one hour before each time, however far apart the times are."""
    rates = {}
    for total, rate in _RATE_OF_TOTAL.items():
        if total not in weather:
            continue
        sums = weather[total]
        hourly = from_running_sums(sums) if are_running_sums(sums) else sums
        rates[rate] = hourly / 3600 if total == "radiation_jm2" else hourly

    others = weather.drop(columns=list(_RATE_OF_TOTAL), errors="ignore")
    return others.combine_first(pd.DataFrame(rates)) if rates else others
