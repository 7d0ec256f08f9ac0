"""Live readings: their corrected values, and their means."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.air.sensors.correction import Calibration
from urbanloom.arrays import Floats
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.writers import write_table

_LEAST_HOURS = 18


def values_of(
    raw: Sequence[Mapping[str, float]], calibration: Calibration | None, channel: str
) -> Floats:
    table = pd.DataFrame([dict(own) for own in raw], dtype=float)
    return (
        calibration.correct(table)
        if calibration
        else np.asarray(table.get(channel, np.full(len(table), np.nan)))
    )


def by_hour(
    site: str, raw: Mapping[int, Mapping[str, float]], calibration: Calibration | None, channel: str
) -> pd.DataFrame:
    """From raw values by their time in microseconds. A calibration was made on hourly means, and so is given those."""
    table = (
        pd.DataFrame(raw.values(), pd.to_datetime(list(raw), unit="us", utc=True))
        .sort_index()
        .sort_index(axis=1)
    )
    hours = table.groupby(table.index.floor("h")).mean()
    known = {
        "site": site,
        "time": hours.index,
        "value": values_of(hours.to_dict("records"), calibration, channel),
    }
    if calibration and calibration.unit:
        known |= {"pollutant": calibration.pollutant, "unit": calibration.unit}
    return pd.DataFrame(known).join(hours.add_prefix("raw_").reset_index(drop=True))


def write_means(
    hours: Sequence[pd.DataFrame], places: Mapping[str, tuple[float, float]], folder: Path
) -> tuple[Path, Path]:
    """Daily means as Train reads them, and the hours."""
    table = pd.concat(hours, ignore_index=True)
    days = (
        table.groupby(["site", table["time"].dt.floor("D").rename("start")])["value"]
        .agg(value="mean", hours="count")
        .reset_index()
    )
    days = days[days["hours"] >= _LEAST_HOURS].join(
        pd.DataFrame(places.values(), list(places), ["lat", "lon"]), on="site"
    )
    days = days.assign(
        start=days["start"].map(stamp), end=(days["start"] + pd.Timedelta(days=1)).map(stamp)
    )
    days = days[["site", "lat", "lon", "start", "end", "value", "hours"]]
    if "unit" in table:
        days = days.join(table.groupby("site")[["pollutant", "unit"]].first(), on="site")
    means = write_table(days, folder / "means")
    return means, write_table(table.assign(time=table["time"].map(stamp)), folder / "readings")
