"""Weather from any of its formats as one checked hourly table, in UTC."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, open_all, open_data
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.tables.spelling import zone
from urbanloom.formats.units import check, conversion
from urbanloom.thermal.weather import totals
from urbanloom.thermal.weather.epw import from_epw, is_epw
from urbanloom.thermal.weather.era5 import from_era5, is_era5
from urbanloom.thermal.weather.tables import from_table
from urbanloom.thermal.weather.variables import QUANTITIES

VARIABLES = (
    "temperature_c",
    "humidity_gkg",
    "rain_mm",
    "wind_u_ms",
    "wind_v_ms",
    "wind_ms",
    "radiation_wm2",
)
LONGEST_GAP_H = 3
_LEAST_PRESENT = 0.9
_SEA_LEVEL_HPA = 1013.25
_DRIEST_PCT = 1.1


@dataclass(frozen=True, eq=False)
class Weather:
    hours: pd.DataFrame  # Those that have a temperature, with the VARIABLES that the source has.
    ahead_h: float = 0.0  # Of local time, where that is known.
    warnings: tuple[str, ...] = ()
    is_era5: bool = False

    def complete(self, times: pd.Index | None = None) -> "Weather":
        """Without the variables that it often lacks at these times, or the hours that lack any."""
        needed = self.hours if times is None else self.hours[self.hours.index.isin(times)]
        present = needed.notna().mean()
        patchy = present.index[present < _LEAST_PRESENT]
        warnings = [f"The weather often lacks {name}, so that is not used." for name in patchy]
        hours = self.hours.drop(columns=patchy).dropna()
        return Weather(hours, self.ahead_h, (*self.warnings, *warnings), self.is_era5)


def read_weather(source: Source, lonlat: Floats | None = None) -> Weather:
    """ERA5, EPW or a table. `lonlat` is where to take ERA5, by default in its middle."""
    with open_all(source) as files:
        if gridded := {name: data for name, data in files.items() if is_era5(data)}:
            raw, lon, warnings = from_era5(source, gridded, lonlat)
            ahead_h = _ahead_h(source, raw.index[0]) if source.timezone else round(lon / 15)
            return Weather(_hourly(raw, source, ahead_h), ahead_h, tuple(warnings), is_era5=True)
        if any(map(_is_grib, files.values())):
            raise source.error("it is GRIB, which is not read. Download ERA5 as NetCDF.")
    with open_data(source, TABLE_KINDS, "weather (ERA5, EPW or a table)") as data:
        if is_epw(data):
            raw, ahead_h = from_epw(source, data)
            return Weather(_hourly(raw, source, ahead_h), ahead_h)
        raw, ahead_h, unknown = from_table(source, data)
    warning = f"{source.name}: the columns {some(unknown, 10)} are not used. To use one, name it in columns, such as rain_mm."
    return Weather(_hourly(raw, source, ahead_h), ahead_h, (warning,) if unknown else ())


def dew_point_c(humidity_gkg: Floats) -> Floats:
    log = np.log(
        np.maximum(humidity_gkg, 1e-3) * _SEA_LEVEL_HPA / (622 + 0.378 * humidity_gkg) / 6.112,
    )
    return np.asarray(243.5 * log / (17.67 - log))


def _is_grib(data: DataFile) -> bool:
    with data.path.open("rb") as file:
        head = file.read(8)
    return head.startswith(b"GRIB") and head[7:] in (b"\1", b"\2")


def _ahead_h(source: Source, time: pd.Timestamp) -> float:
    """ERA5 is in UTC, so its timezone says only where a day begins."""
    source.use("timezone")
    try:
        return float(time.tz_convert(zone(source.timezone)).utcoffset() / totals.HOUR)
    except (KeyError, ValueError, OSError) as error:
        raise source.error(
            f"'{source.timezone}' is not a zone, like Europe/Lisbon or +01:00.",
        ) from error


def _saturation_hpa(temperature_c: pd.Series) -> pd.Series:
    """Bolton (1980)."""
    return 6.112 * np.exp(17.67 * temperature_c / (temperature_c + 243.5))


def _hourly(raw: pd.DataFrame, source: Source, ahead_h: float) -> pd.DataFrame:
    raw = raw.dropna(axis=1, how="all").sort_index(kind="stable")
    raw = raw[~raw.reset_index().duplicated().to_numpy()]
    _refuse_inconsistent(raw, source, ahead_h)
    rates = _derived(raw)
    hours = rates.groupby(rates.index.floor("h")).mean().asfreq("h")
    if "rain_mm" in raw:
        hours["rain_mm"] = totals.by_hour(raw["rain_mm"])
    if "radiation_jm2" in raw:
        hours["radiation_wm2"] = totals.by_hour(raw["radiation_jm2"]) / 3600
    for name in ("rain_mm", "radiation_wm2"):
        if name in hours:
            hours[name] = hours[name].clip(lower=0)
            check(source, hours[name].to_numpy(), QUANTITIES[name])
    hours = hours[[name for name in VARIABLES if name in hours]]

    # Only short gaps are bridged.
    gap_h = hours.apply(
        lambda values: values.isna().groupby(values.notna().cumsum()).transform("sum"),
    )
    hours = hours.fillna(hours.interpolate(limit_area="inside").where(gap_h <= LONGEST_GAP_H))
    return hours.dropna(subset="temperature_c").rename_axis("time")


def _refuse_inconsistent(raw: pd.DataFrame, source: Source, ahead_h: float) -> None:
    if "temperature_c" not in raw:
        raise source.error("it has no temperatures.")
    if raw.index.has_duplicates:
        raise source.error(
            f"it has two different rows for {stamp(raw.index[raw.index.duplicated()][0])}. "
            "For one station of several, "
            "give keep.",
        )
    starts_a_day = (raw.index + ahead_h * totals.HOUR).hour.isin([23, 0, 1]) | (raw.index.hour == 0)
    if len(raw) > 2 and starts_a_day.all() and raw.index.diff().min() >= 23 * totals.HOUR:
        raise source.error(
            "it has a value for each day or month, but weather by the hour is needed.",
        )
    if "dew_point_c" in raw and (raw["dew_point_c"] - raw["temperature_c"]).median() > 1:
        raise source.error(
            "its dew point lies above its temperature. Is one of them in another unit?",
        )
    if "relative_humidity_pct" in raw and raw["relative_humidity_pct"].max() <= _DRIEST_PCT:
        raise source.error(
            "its relative humidity never passes 1%. Give it in percent, and not as a fraction.",
        )


def _derived(raw: pd.DataFrame) -> pd.DataFrame:
    """All that is averaged over an hour."""
    made = raw.drop(columns=["rain_mm", "radiation_jm2"], errors="ignore").rename(
        columns={"rain_mm_h": "rain_mm"},
    )
    if "humidity_gkg" not in raw and {"dew_point_c", "relative_humidity_pct"} & set(raw):
        given = raw.reindex(columns=["dew_point_c", "relative_humidity_pct", "pressure_hpa"])
        saturation_hpa = _saturation_hpa(raw["temperature_c"])
        from_relative_hpa = saturation_hpa * given["relative_humidity_pct"] / 100
        vapour_hpa = _saturation_hpa(given["dew_point_c"]).fillna(from_relative_hpa)
        pressure_hpa = given["pressure_hpa"]
        pressure_hpa = pressure_hpa.fillna(pressure_hpa.mean()).fillna(_SEA_LEVEL_HPA)
        made["humidity_gkg"] = 622 * vapour_hpa / (pressure_hpa - 0.378 * vapour_hpa)
    if "wind_kmh" in raw and "wind_ms" not in raw:
        factor, _ = conversion("km/h", "m/s")
        made["wind_ms"] = raw["wind_kmh"] * factor
    if {"wind_u_ms", "wind_v_ms"} <= set(raw):
        made["wind_ms"] = made.get("wind_ms", np.hypot(raw["wind_u_ms"], raw["wind_v_ms"]))
    elif {"wind_ms", "wind_direction"} <= set(made):
        # The direction is where the wind comes from, and a calm has none.
        angle = np.radians(raw["wind_direction"].mask(made["wind_ms"] == 0, 0))
        made["wind_u_ms"] = -made["wind_ms"] * np.sin(angle)
        made["wind_v_ms"] = -made["wind_ms"] * np.cos(angle)
    return made
