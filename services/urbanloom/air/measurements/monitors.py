"""The series of automatic monitors: leave out what no working one would read, and average by day."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.air.measurements.periods import DAY, SHORTEST_DAY
from urbanloom.formats.source import Source
from urbanloom.formats.tables.station_checks import (
    CONCENTRATION,
    FLAT_LINE,
    check_stations,
    trusted_stations,
)

_LEAST_VARIETY = 10
_MOST_LISTED = 20
# Levels below this share of the median are mostly an instrument's noise, whatever the unit.
_FLOOR_SHARE = 0.25


def checked(
    readings: pd.DataFrame, trusted: Collection[str], least_floor: float = 5
) -> tuple[pd.DataFrame, list[str]]:
    """Times by stations, with NaN for flat lines, spikes and gross offsets; and a list of those.

    `least_floor` is the level, in the readings' unit, below which ratios mean nothing.
    """
    floor = max(least_floor, _FLOOR_SHARE * abs(readings.median().median()), 1e-9)
    kept, faults = check_stations(
        readings, replace(CONCENTRATION, log_floor=floor), trusted=trusted
    )
    flat = sum(fault.readings for fault in faults if fault.kind == FLAT_LINE)
    # Where nothing varies, as in modelled or filled data, nothing shows what a working monitor reads.
    if 2 * flat > readings.count().sum() and kept.stack().nunique() < _LEAST_VARIETY:
        return readings, [
            "The readings hardly ever change. If they are measured, the monitor is stuck."
        ]
    warnings = [str(fault) for fault in faults[:_MOST_LISTED]]
    if rest := faults[_MOST_LISTED:]:
        stations = ", ".join(dict.fromkeys(fault.station for fault in rest))
        warnings.append(f"Faulty readings are also left out at {stations}.")
    if faults:
        warnings.append(
            f'If a station is right, keep all its readings with trusted = ["{faults[0].station}"].'
        )
    return kept, warnings


def without_faults(rows: pd.DataFrame, source: Source) -> tuple[pd.DataFrame, list[str]]:
    """Checks the hourly and the daily rows of measurements, each against their own kind."""
    length = rows["end"] - rows["start"]
    is_faulty = pd.Series(False, rows.index)
    trusted = trusted_stations(source, rows["site"].unique())
    warnings = []
    for is_series, step in ((length < SHORTEST_DAY, "h"), (length == DAY, "D")):
        if not is_series.any():
            continue
        series = rows[is_series]
        times = series["start"].dt.floor(step)
        by_station = series.groupby(["key", "site"], sort=False)
        station = by_station.ngroup()
        readings = series["value"].groupby([times, station]).mean().unstack()
        readings.columns = _distinct(by_station["site"].first())
        kept, found = checked(readings, trusted)
        is_blank = kept.isna().to_numpy()
        is_faulty[series.index] = is_blank[kept.index.get_indexer(times), station]
        warnings += found
    return rows[~is_faulty], warnings


def _distinct(names: pd.Series) -> list[str]:
    repeats = names.groupby(names.to_numpy()).cumcount()
    return [
        f"{name} ({repeat + 1})" if repeat else name
        for name, repeat in zip(names, repeats, strict=True)
    ]


def by_day(rows: pd.DataFrame) -> pd.DataFrame:
    """Joins the rows that are shorter than a day, and adds `cover`: the share of its days that a row covers.

    Noise must come as energies.
    """
    length = rows["end"] - rows["start"]
    is_short = length < SHORTEST_DAY
    rows = rows.assign(cover=np.where(is_short, length / DAY, 1.0))
    if not is_short.any():
        return rows
    short = rows[is_short]
    short = short.assign(total=short["value"] * short["cover"], start=short["start"].dt.floor("D"))
    sums = {"total": "sum", "cover": "sum"}
    others = dict.fromkeys(short.columns.difference(["key", "site", "start", *sums]), "first")
    days = short.groupby(["key", "site", "start"], sort=False).agg(sums | others).reset_index()
    days["value"] = days.pop("total") / days["cover"]
    days["end"] = days["start"] + DAY
    return pd.concat([rows[~is_short], days], ignore_index=True)
