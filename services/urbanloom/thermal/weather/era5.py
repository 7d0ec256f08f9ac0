"""Weather from ERA5 and ERA5-Land, as NetCDF grids or as the tables of one point."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, Kind
from urbanloom.formats.rasters.mosaic import source_of
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import stamp, timed
from urbanloom.formats.units import convert, measures
from urbanloom.thermal.weather.totals import are_running_sums, from_running_sums
from urbanloom.thermal.weather.variables import QUANTITIES

# Each variable's column, and its unit where the file states none. Kelvin shows by itself.
_VARIABLES = {
    "t2m": ("temperature_c", ""),
    "d2m": ("dew_point_c", ""),
    "sp": ("pressure_hpa", "Pa"),
    "tp": ("rain_mm", "m"),
    "u10": ("wind_u_ms", "m/s"),
    "v10": ("wind_v_ms", "m/s"),
    "ssrd": ("radiation_jm2", "J/m2"),
}
_OTHER_KIND = {"rain_mm": "rain_mm_h", "radiation_jm2": "radiation_wm2"}
_SHORT_AXES = {"lat": "latitude", "lon": "longitude"}
_REACH_DEGREES = 0.5
_KM_PER_DEGREE = 111.2
# Of a variable's range: two packings of the same hour differ by less.
_SAME = 0.01


def is_era5(data: DataFile) -> bool:
    if data.kind != Kind.TEXT:
        return data.kind == Kind.NETCDF
    with data.path.open(encoding="utf-8-sig", errors="replace") as file:
        header = set(file.readline(1000).strip().split(","))
    return {"valid_time", "latitude", "longitude"} <= header and bool(header & set(_VARIABLES))


def from_era5(
    source: Source,
    files: Mapping[str, DataFile],
    lonlat: Floats | None,
) -> tuple[pd.DataFrame, float, list[str]]:
    """At the nearest point with data to a place, or else to the middle.

    Also returns that point's longitude, and warnings.
    """
    if source.scale != 1 or source.band or source.crs or source.column or source.columns:
        raise source.error(
            "ERA5 says what it holds, so it takes no scale, band, crs, column or columns.",
        )
    if source.layer:
        files = {name: data for name, data in files.items() if source.layer.lower() in name.lower()}
        if not files:
            raise source.error(
                f"layer picks ERA5's files by a part of their names, and none has {source.layer}.",
            )
    parts = []
    lon = 0.0
    held: list[str] = []
    warnings = []
    for name, data in files.items():
        own = source_of(source, name, files)
        if data.kind == Kind.TEXT:
            part, lon = _from_table(own, data)
            parts.append(part)
            continue
        from urbanloom.thermal.netcdf import open_netcdf  # xarray is slow to import.

        with open_netcdf(own, data) as dataset:
            held += map(str, dataset.data_vars)
            if names := [variable for variable in _VARIABLES if variable in dataset]:
                point, lon, warning = _nearest_point(own, dataset[names], lonlat)
                parts.append(_from_point(own, point))
                warnings += [f"{source.name}: {warning}"] if warning else []
    if not parts:
        raise source.error(
            f"ERA5 with latitude, longitude and t2m is needed here, but it has {some(held)}.",
        )
    weather = _joined(source, parts)
    if "temperature_c" not in weather:
        raise source.error(
            "it lacks t2m. New downloads have two files: give the folder or the zip with both.",
        )
    return _with_rates(weather), lon, list(dict.fromkeys(warnings))


def _from_table(source: Source, data: DataFile) -> tuple[pd.DataFrame, float]:
    source = replace(source, timezone="UTC", columns={"time": "valid_time"})
    times, table = timed(read_table(source, data))
    if table.frame[["latitude", "longitude"]].nunique().max() > 1:
        raise source.error(
            "it has several points. Pick one with keep, by its latitude and longitude.",
        )
    columns: dict[str, Floats] = {}
    for name in filter(table.find, _VARIABLES):
        columns |= _converted(source, name, table.numbers(name), table.unit_row.get(name, ""))
    return pd.DataFrame(columns, times), (table.numbers("longitude")[0] + 180) % 360 - 180


def _from_point(source: Source, point: Any) -> pd.DataFrame:
    from urbanloom.thermal.netcdf import utc_hours, valid_values

    times = utc_hours(source, point)
    columns: dict[str, Floats] = {}
    for name, field in point.items():
        values = field.copy(data=valid_values(source, field))
        # Final and provisional data each fill some of the hours.
        values = values.max("expver") if "expver" in values.dims else values
        for dimension, size in values.sizes.items():
            if dimension != "time" and size > 1:
                raise source.error(
                    f"{name} has {size} values of {dimension} for each hour, and one is needed.",
                )
        columns |= _converted(
            source,
            name,
            values.to_numpy().ravel(),
            str(field.attrs.get("units", "")),
        )
    return pd.DataFrame(columns, times)


def _converted(source: Source, name: str, values: Floats, stated: str) -> dict[str, Floats]:
    column, usual_unit = _VARIABLES[name]
    unit = stated or usual_unit
    if column in _OTHER_KIND and measures(unit, QUANTITIES[_OTHER_KIND[column]]):
        column = _OTHER_KIND[column]
    # A running sum reaches what falls in a whole day.
    quantity = replace(QUANTITIES[column], most=2000) if column == "rain_mm" else QUANTITIES[column]
    is_temperature = quantity.unit == "°C"
    return {column: convert(source, values.astype(float), quantity, unit, is_main=is_temperature)}


def _nearest_point(source: Source, grid: Any, lonlat: Floats | None) -> tuple[Any, float, str]:
    """Also its longitude, and a warning if a nearer one has no data. ERA5-Land has none at sea."""
    grid = grid.rename(
        {short: name for short, name in _SHORT_AXES.items() if short in grid},
    )
    if not {"latitude", "longitude"} <= set(grid.coords) or grid["latitude"].ndim > 1:
        raise source.error(
            f"ERA5 over latitude and longitude is needed here, but it is over {some(grid.dims)}.",
        )
    grid = grid.expand_dims([axis for axis in ("latitude", "longitude") if not grid[axis].ndim])
    lat = grid["latitude"].to_numpy()
    lon = (grid["longitude"].to_numpy() + 180) % 360 - 180
    wanted_lon, wanted_lat = (np.median(lon), np.median(lat)) if lonlat is None else lonlat
    north = lat - wanted_lat
    east = (lon - wanted_lon + 180) % 360 - 180
    rows = np.flatnonzero(np.abs(north) <= _REACH_DEGREES)
    columns = np.flatnonzero(np.abs(east) <= _REACH_DEGREES)
    city = f"lat {wanted_lat:.2f}, lon {wanted_lon:.2f}"
    if not len(rows) or not len(columns):
        raise source.error(
            f"its nearest point, lat {lat[np.abs(north).argmin()]:.2f}, "
            f"lon {lon[np.abs(east).argmin()]:.2f}, "
            f"is far from the city at {city}.",
        )

    near = grid.isel(latitude=rows, longitude=columns)
    field = next(iter(near.values()))
    hours = field.sizes.get("time", 1)
    probes = field.isel(time=sorted({0, hours // 2, hours - 1}), missing_dims="ignore").notnull()
    has_data = probes.any(set(probes.dims) - {"latitude", "longitude"}).transpose(
        "latitude",
        "longitude",
    )
    if not has_data.any():
        raise source.error(
            f"{field.name} is blank within {_REACH_DEGREES}° of {city}. "
            "ERA5-Land has no data at sea: "
            "download an area with more land, or use ERA5.",
        )
    away_km = _KM_PER_DEGREE * np.hypot(
        north[rows, None],
        east[columns] * np.cos(np.radians(wanted_lat)),
    )
    row, column = np.unravel_index(np.where(has_data, away_km, np.inf).argmin(), away_km.shape)
    warning = ""
    if away_km[row, column] > away_km.min():
        warning = (
            f"its nearest point to {city} has no data, as at sea. The weather is that of lat "
            f"{lat[rows[row]]:.2f}, lon {lon[columns[column]]:.2f}, "
            f"{away_km[row, column]:.0f} km away."
        )
    return near.isel(latitude=row, longitude=column), float(lon[columns[column]]), warning


def _joined(source: Source, parts: list[pd.DataFrame]) -> pd.DataFrame:
    together = pd.concat(parts)
    by_time = together.groupby(level=0)
    differs = (by_time.max() - by_time.min() > _SAME * (together.max() - together.min())).any(
        axis=1,
    )
    if differs.any():
        raise source.error(
            f"it has two different values for {stamp(differs.idxmax())}. Remove one download.",
        )
    return by_time.first()


def _with_rates(weather: pd.DataFrame) -> pd.DataFrame:
    """ERA5's sums are of the one hour before each time, however far apart the times are."""
    rates = {}
    for total, rate in _OTHER_KIND.items():
        if total in weather:
            sums = weather[total]
            hourly = from_running_sums(sums) if are_running_sums(sums) else sums
            rates[rate] = hourly / 3600 if total == "radiation_jm2" else hourly
    others = weather.drop(columns=list(_OTHER_KIND), errors="ignore")
    return others.combine_first(pd.DataFrame(rates)) if rates else others
