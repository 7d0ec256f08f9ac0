"""Weather from any of its formats as one checked hourly table, in UTC."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.city.weather import totals
from urbanloom.city.weather.epw import from_epw, is_epw
from urbanloom.city.weather.era5 import from_era5, is_era5
from urbanloom.city.weather.humidity import specific_humidity_gkg
from urbanloom.city.weather.tables import from_table
from urbanloom.city.weather.variables import QUANTITIES
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, open_all, open_data
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.tables.spelling import zone
from urbanloom.formats.units import check, conversion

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
_LEAST_SHARE_PRESENT = 0.9
# A relative humidity that never passes this was given as a fraction.
_GREATEST_FRACTION = 1.1


@dataclass(frozen=True, eq=False)
class Weather:
    """The weather of one place.

    Attributes:
        hours: A row for each hour in UTC that has a temperature. The columns are those of
            VARIABLES that the source has, each in the unit that ends its name.
        ahead_h: The hours by which local time is ahead of UTC, where that is known.
        warnings: What a user should know of how it was read.
        is_era5: Whether it is a point of ERA5, and not a station.
    """

    hours: pd.DataFrame
    ahead_h: float = 0.0
    warnings: tuple[str, ...] = ()
    is_era5: bool = False

    def complete(self, times: pd.Index | None = None) -> "Weather":
        """Drop the variables that it often lacks at these times, then the hours that lack any."""
        needed = self.hours if times is None else self.hours[self.hours.index.isin(times)]
        share_present = needed.notna().mean()
        patchy = share_present.index[share_present < _LEAST_SHARE_PRESENT]

        warnings = [f"The weather often lacks {name}, so that is not used." for name in patchy]
        hours = self.hours.drop(columns=patchy).dropna()
        return replace(self, hours=hours, warnings=(*self.warnings, *warnings))


def read_weather(source: Source, lonlat: Floats | None = None) -> Weather:
    """Read weather, check it, and bring it to whole hours.

    Finer series are averaged, totals are spread over their hours, and gaps of up to three hours
    are bridged linearly.

    Args:
        source: ERA5, an EPW file or a table.
        lonlat: The longitude and latitude at which to take ERA5. None means its middle.

    Returns:
        The hourly weather.
    """
    with open_all(source) as files:
        era5_files = {name: data for name, data in files.items() if is_era5(data)}
        if era5_files:
            raw, lon, warnings = from_era5(source, era5_files, lonlat)
            ahead_h = _ahead_h(source, raw.index[0]) if source.timezone else round(lon / 15)
            return Weather(_hourly(raw, source, ahead_h), ahead_h, tuple(warnings), is_era5=True)
        if any(map(_is_grib, files.values())):
            raise source.error("it is GRIB, which is not read. Download ERA5 as NetCDF.")

    with open_data(source, TABLE_KINDS, "weather (ERA5, EPW or a table)") as data:
        if is_epw(data):
            raw, ahead_h = from_epw(source, data)
            return Weather(_hourly(raw, source, ahead_h), ahead_h)
        raw, ahead_h, unknown = from_table(source, data)

    warnings = []
    if unknown:
        warnings.append(
            f"{source.name}: the columns {some(unknown, 10)} are not used. "
            "To use one, name it in columns, such as rain_mm."
        )
    return Weather(_hourly(raw, source, ahead_h), ahead_h, tuple(warnings))


def _is_grib(data: DataFile) -> bool:
    with data.path.open("rb") as file:
        magic = file.read(7)
        edition = file.read(1)
    return magic.startswith(b"GRIB") and edition in (b"\1", b"\2")


def _ahead_h(source: Source, time: pd.Timestamp) -> float:
    """ERA5 is in UTC, so its timezone says only where a day begins."""
    source.use("timezone")
    try:
        return float(time.tz_convert(zone(source.timezone)).utcoffset() / totals.HOUR)
    except (KeyError, ValueError, OSError) as error:
        problem = f"'{source.timezone}' is not a zone, like Europe/Lisbon or +01:00."
        raise source.error(problem) from error


def _hourly(raw: pd.DataFrame, source: Source, ahead_h: float) -> pd.DataFrame:
    raw = raw.dropna(axis=1, how="all").sort_index(kind="stable")
    is_repeat = raw.reset_index().duplicated().to_numpy()
    raw = raw[~is_repeat]
    _refuse_inconsistent(raw, source, ahead_h)

    rates = _states_and_rates(raw)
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

    is_short_gap = hours.apply(_gap_lengths) <= LONGEST_GAP_H
    hours = hours.fillna(hours.interpolate(limit_area="inside").where(is_short_gap))
    return hours.dropna(subset="temperature_c").rename_axis("time")


def _gap_lengths(values: pd.Series) -> pd.Series:
    """For each missing value, the number of rows in its gap."""
    return values.isna().groupby(values.notna().cumsum()).transform("sum")


def _refuse_inconsistent(raw: pd.DataFrame, source: Source, ahead_h: float) -> None:
    if "temperature_c" not in raw:
        raise source.error("it has no temperatures.")
    if raw.index.has_duplicates:
        time = stamp(raw.index[raw.index.duplicated()][0])
        raise source.error(
            f"it has two different rows for {time}. For one station of several, give keep."
        )
    if _is_daily_or_coarser(raw.index, ahead_h):
        raise source.error(
            "it has a value for each day or month, but weather by the hour is needed."
        )
    if "dew_point_c" in raw and (raw["dew_point_c"] - raw["temperature_c"]).median() > 1:
        raise source.error(
            "its dew point lies above its temperature. Is one of them in another unit?"
        )
    if "relative_humidity_pct" in raw and raw["relative_humidity_pct"].max() <= _GREATEST_FRACTION:
        raise source.error(
            "its relative humidity never passes 1%. Give it in percent, and not as a fraction."
        )


def _is_daily_or_coarser(times: pd.DatetimeIndex, ahead_h: float) -> bool:
    """Summer time can move local midnight by an hour, and make a day 23 hours long."""
    local_hours = (times + ahead_h * totals.HOUR).hour
    starts_a_day = local_hours.isin([23, 0, 1]) | (times.hour == 0)
    return bool(len(times) > 2 and starts_a_day.all() and times.diff().min() >= 23 * totals.HOUR)


def _states_and_rates(raw: pd.DataFrame) -> pd.DataFrame:
    """All that is averaged over an hour, with the variables that follow from the given ones."""
    rates = raw.drop(columns=["rain_mm", "radiation_jm2"], errors="ignore")
    rates = rates.rename(columns={"rain_mm_h": "rain_mm"})

    if "humidity_gkg" not in raw and ("dew_point_c" in raw or "relative_humidity_pct" in raw):
        rates["humidity_gkg"] = specific_humidity_gkg(raw)

    if "wind_kmh" in raw and "wind_ms" not in raw:
        factor, _ = conversion("km/h", "m/s")
        rates["wind_ms"] = raw["wind_kmh"] * factor
    if "wind_u_ms" in raw and "wind_v_ms" in raw:
        if "wind_ms" not in rates:
            rates["wind_ms"] = np.hypot(raw["wind_u_ms"], raw["wind_v_ms"])
    elif "wind_ms" in rates and "wind_direction" in rates:
        # The direction is where the wind comes from, and a calm has none.
        angle = np.radians(raw["wind_direction"].mask(rates["wind_ms"] == 0, 0))
        rates["wind_u_ms"] = -rates["wind_ms"] * np.sin(angle)
        rates["wind_v_ms"] = -rates["wind_ms"] * np.cos(angle)
    return rates
