"""Weather from any of its formats as one checked hourly table, in UTC."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.errors import some
from urbanloom.geo.arrays import Floats
from urbanloom.geo.files import Kind, open_all, open_data
from urbanloom.geo.series import stamp
from urbanloom.geo.source import Source
from urbanloom.geo.spelling import zone
from urbanloom.geo.tables import TABLE_KINDS, read_table
from urbanloom.thermal.units import celsius
from urbanloom.thermal.weather.formats import from_epw, from_era5, from_table

VARIABLES = ("temperature_c", "humidity_gkg", "rain_mm", "wind_u_ms", "wind_v_ms", "wind_ms", "radiation_wm2")
_POSSIBLE = {
    "relative_humidity_pct": (0, 105),
    "humidity_gkg": (0, 50),
    "pressure_hpa": (400, 1100),
    "rain_mm": (-0.1, 400),
    "wind_u_ms": (-80, 80),
    "wind_v_ms": (-80, 80),
    "wind_ms": (0, 80),
    "wind_kmh": (0, 290),
    "wind_direction": (0, 360),
    "radiation_wm2": (-20, 1500),
}
_LONGEST_GAP_H = 3
_SEA_LEVEL_HPA = 1013.25


@dataclass(frozen=True, eq=False)
class Weather:
    hours: pd.DataFrame  # Those that have a temperature, with the VARIABLES that the source has.
    ahead_h: float = 0.0  # Of local time, where that is known.
    warnings: tuple[str, ...] = ()


def read_weather(source: Source, lonlat: Floats | None = None) -> Weather:
    with open_all(source) as files:
        if gridded := [data for data in files.values() if data.kind == Kind.NETCDF]:
            raw, lon = from_era5(source, gridded, lonlat)
            return Weather(_hourly(raw, source), round(lon / 15))
    with open_data(source, TABLE_KINDS, "weather (ERA5, EPW or a table)") as data:
        with data.path.open("rb") as file:
            if b"LOCATION," in file.readline(1000) and file.readline(1000).startswith(b"DESIGN CONDITIONS"):
                raw, ahead_h = from_epw(source, data)
                return Weather(_hourly(raw, source), ahead_h)
        raw, unknown = from_table(read_table(source, data))
    ahead_h = raw.index[0].tz_convert(zone(source.timezone or "UTC")).utcoffset().total_seconds() / 3600
    warning = (
        f"{source.name}: the columns {some(unknown, 10)} are not used. To use one, name it in columns, such as rain_mm."
    )
    return Weather(_hourly(raw, source), ahead_h, (warning,) * bool(unknown))


def dew_point_c(humidity_gkg: Floats) -> Floats:
    log = np.log(np.maximum(humidity_gkg, 1e-3) * _SEA_LEVEL_HPA / (622 + 0.378 * humidity_gkg) / 6.112)
    return np.asarray(243.5 * log / (17.67 - log))


def _saturation_hpa(temperature_c: pd.Series) -> pd.Series:
    """Bolton (1980)."""
    return 6.112 * np.exp(17.67 * temperature_c / (temperature_c + 243.5))


def _hourly(raw: pd.DataFrame, source: Source) -> pd.DataFrame:
    raw = raw.dropna(axis=1, how="all")
    if "temperature_c" not in raw:
        raise source.error("it has no temperatures.")
    for name in {"temperature_c", "dew_point_c"} & set(raw):
        raw[name] = celsius(raw[name].to_numpy(), source)
    for name in (name for name in raw if name in _POSSIBLE):
        if len(wrong := raw[name].dropna().loc[lambda values, name=name: ~values.between(*_POSSIBLE[name])]):
            raise source.error(
                f"{wrong.iloc[0]:g} is not a possible {name}. Is it in another unit? If it means no data, give missing "
                f'= ["{wrong.iloc[0]:g}"].',
                stamp(wrong.index[0]),
            )
    raw = raw[~raw.reset_index().duplicated().to_numpy()]
    if raw.index.has_duplicates:
        raise source.error(
            f"it has two different rows for {stamp(raw.index[raw.index.duplicated()][0])}. For one station of several, "
            "give keep."
        )
    by_hour = _derived(raw).groupby(raw.index.floor("h"))
    hours = (
        by_hour.mean().assign(**{name: by_hour[name].sum(min_count=1) for name in {"rain_mm"} & set(raw)}).asfreq("h")
    )
    # Only short gaps are bridged.
    is_short = hours.apply(
        lambda values: values.isna().groupby(values.notna().cumsum()).transform("sum") <= _LONGEST_GAP_H
    )
    hours = hours.fillna(hours.interpolate(limit_area="inside").where(is_short))
    return hours.dropna(subset="temperature_c").rename_axis("time")


def _derived(raw: pd.DataFrame) -> pd.DataFrame:
    made = raw.copy()
    if "humidity_gkg" not in raw and {"dew_point_c", "relative_humidity_pct"} & set(raw):
        vapour_hpa = (
            _saturation_hpa(raw["dew_point_c"])
            if "dew_point_c" in raw
            else _saturation_hpa(raw["temperature_c"]) * raw["relative_humidity_pct"] / 100
        )
        pressure_hpa = (
            raw["pressure_hpa"].fillna(raw["pressure_hpa"].mean()) if "pressure_hpa" in raw else _SEA_LEVEL_HPA
        )
        made["humidity_gkg"] = 622 * vapour_hpa / (pressure_hpa - 0.378 * vapour_hpa)
    if "wind_kmh" in raw and "wind_ms" not in raw:
        made["wind_ms"] = raw["wind_kmh"] / 3.6
    if {"wind_u_ms", "wind_v_ms"} <= set(raw):
        made["wind_ms"] = made.get("wind_ms", np.hypot(raw["wind_u_ms"], raw["wind_v_ms"]))
    elif {"wind_ms", "wind_direction"} <= set(made):  # The direction is where it comes from, and a calm has none.
        angle = np.radians(raw["wind_direction"].mask(made["wind_ms"] == 0, 0))
        made["wind_u_ms"], made["wind_v_ms"] = -made["wind_ms"] * np.sin(angle), -made["wind_ms"] * np.cos(angle)
    positive = {name: made[name].clip(lower=0) for name in {"rain_mm", "radiation_wm2"} & set(made)}
    return made.assign(**positive)[[name for name in VARIABLES if name in made]]
