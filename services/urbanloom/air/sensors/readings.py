"""Live readings: their corrected values, and their hourly and daily means."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.air.sensors.correction import Calibration
from urbanloom.arrays import Floats
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.writers import write_table

_LEAST_HOURS_A_DAY = 18


def values_of(
    raw: Sequence[Mapping[str, float]], calibration: Calibration | None, channel: str
) -> Floats:
    """Each reading's corrected value, or without a calibration that of one channel; or NaN."""
    table = pd.DataFrame([dict(reading) for reading in raw], dtype=float)
    if calibration:
        return calibration.correct(table)
    if channel in table:
        return np.asarray(table[channel])
    return np.full(len(table), np.nan)


def by_hour(
    site: str, raw: Mapping[int, Mapping[str, float]], calibration: Calibration | None, channel: str
) -> pd.DataFrame:
    """Averages one sensor's readings by the hour, and then corrects them.

    That is the order in which its calibration was made.

    Args:
        site: The sensor's name.
        raw: The raw values by channel, under their time in microseconds since 1970.
        calibration: The sensor's, if it has one.
        channel: The channel that is the value of a sensor without a calibration.

    Returns:
        The columns site, time and value, any pollutant and unit, and raw_NAME for each channel.
    """
    times = pd.to_datetime(list(raw), unit="us", utc=True)
    readings = pd.DataFrame(raw.values(), times).sort_index().sort_index(axis=1)
    hours = readings.groupby(readings.index.floor("h")).mean()

    values = values_of(hours.to_dict("records"), calibration, channel)
    table = pd.DataFrame({"site": site, "time": hours.index, "value": values})
    if calibration and calibration.unit:
        table = table.assign(pollutant=calibration.pollutant, unit=calibration.unit)
    return table.join(hours.add_prefix("raw_").reset_index(drop=True))


def write_means(
    hours: Sequence[pd.DataFrame], places: Mapping[str, tuple[float, float]], folder: Path
) -> tuple[Path, Path]:
    """Writes daily means as Train reads them, and the hourly readings.

    Args:
        hours: Each sensor's table from `by_hour`. A day needs 18 hours.
        places: Each sensor's latitude and longitude.
        folder: Where to write.

    Returns:
        The files of the means and of the readings.
    """
    readings = pd.concat(hours, ignore_index=True)
    day = readings["time"].dt.floor("D").rename("start")
    days = readings.groupby(["site", day])["value"].agg(value="mean", hours="count").reset_index()
    days = days[days["hours"] >= _LEAST_HOURS_A_DAY]

    coordinates = pd.DataFrame(places.values(), list(places), ["lat", "lon"])
    days = days.join(coordinates, on="site")
    ends = days["start"] + pd.Timedelta(days=1)
    days = days.assign(start=days["start"].map(stamp), end=ends.map(stamp))
    days = days[["site", "lat", "lon", "start", "end", "value", "hours"]]
    if "unit" in readings:
        days = days.join(readings.groupby("site")[["pollutant", "unit"]].first(), on="site")

    readings["time"] = readings["time"].map(stamp)
    return write_table(days, folder / "means"), write_table(readings, folder / "readings")
