"""The series of automatic monitors: leaves out what no working one would read, and joins hours."""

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

# Below this level, a ratio between two readings means nothing.
RATIO_FLOOR_UG_M3 = 5
# Levels below this share of the median are mostly an instrument's noise, whatever the unit.
_FLOOR_SHARE = 0.25
_LEAST_DISTINCT_VALUES = 10
_MOST_FAULTS_LISTED = 20


def mask_faults(
    readings: pd.DataFrame, trusted: Collection[str], ratio_floor: float = RATIO_FLOOR_UG_M3
) -> tuple[pd.DataFrame, list[str]]:
    """Takes flat lines, spikes and gross offsets out of some stations' series.

    Args:
        readings: Times by stations.
        trusted: The stations whose readings are all kept.
        ratio_floor: The level, in the readings' unit, below which ratios mean nothing.

    Returns:
        The readings with NaN in place of the faults, and warnings that list them.
    """
    median = abs(readings.median().median())
    floor = max(ratio_floor, _FLOOR_SHARE * median, 1e-9)
    checks = replace(CONCENTRATION, log_floor=floor)
    kept, faults = check_stations(readings, checks, trusted=trusted)

    # Where nothing varies, as in modelled data, nothing shows what a working monitor reads.
    flat_readings = sum(fault.readings for fault in faults if fault.kind == FLAT_LINE)
    is_mostly_flat = flat_readings > readings.count().sum() / 2
    if is_mostly_flat and kept.stack().nunique() < _LEAST_DISTINCT_VALUES:
        warning = "The readings hardly ever change. If they are measured, the monitor is stuck."
        return readings, [warning]

    warnings = [str(fault) for fault in faults[:_MOST_FAULTS_LISTED]]
    unlisted = faults[_MOST_FAULTS_LISTED:]
    if unlisted:
        stations = ", ".join(dict.fromkeys(fault.station for fault in unlisted))
        warnings.append(f"Faulty readings are also left out at {stations}.")
    if faults:
        warnings.append(
            f'If a station is right, keep all its readings with trusted = ["{faults[0].station}"].'
        )
    return kept, warnings


def without_faults(rows: pd.DataFrame, source: Source) -> tuple[pd.DataFrame, list[str]]:
    """Checks the hourly rows of measurements against each other, and so the daily ones.

    Args:
        rows: As in `Measurements.rows`.
        source: Their file, which may name trusted stations.

    Returns:
        The rows that are not faulty, and warnings about the others.
    """
    duration = rows["end"] - rows["start"]
    trusted = trusted_stations(source, rows["site"].unique())
    is_faulty = pd.Series(False, rows.index)
    warnings = []

    for step, has_step in (("h", duration < SHORTEST_DAY), ("D", duration == DAY)):
        if not has_step.any():
            continue
        series = rows[has_step]
        times = series["start"].dt.floor(step)
        by_station = series.groupby(["key", "site"], sort=False)
        station = by_station.ngroup()
        readings = series["value"].groupby([times, station]).mean().unstack()
        readings.columns = _distinct_names(by_station["site"].first())

        kept, fault_warnings = mask_faults(readings, trusted)
        is_masked = kept.isna().to_numpy()
        is_faulty[series.index] = is_masked[kept.index.get_indexer(times), station]
        warnings += fault_warnings
    return rows[~is_faulty], warnings


def _distinct_names(names: pd.Series) -> list[str]:
    repeats = names.groupby(names.to_numpy()).cumcount()
    return [
        f"{name} ({repeat + 1})" if repeat else name
        for name, repeat in zip(names, repeats, strict=True)
    ]


def joined_by_day(rows: pd.DataFrame) -> pd.DataFrame:
    """Joins a site's rows that are shorter than a day into one row for each day.

    Args:
        rows: As in `Measurements.rows`. Noise must come as energies.

    Returns:
        Rows of whole days, with a column coverage: the share of its days that a row measured.
    """
    duration = rows["end"] - rows["start"]
    is_short = duration < SHORTEST_DAY
    rows = rows.assign(coverage=np.where(is_short, duration / DAY, 1.0))
    if not is_short.any():
        return rows

    short = rows[is_short].copy()
    short["total"] = short["value"] * short["coverage"]
    short["start"] = short["start"].dt.floor("D")

    site_and_day = ["key", "site", "start"]
    summed = {"total": "sum", "coverage": "sum"}
    copied = dict.fromkeys(short.columns.difference([*site_and_day, *summed]), "first")
    days = short.groupby(site_and_day, sort=False).agg(summed | copied).reset_index()
    days["value"] = days.pop("total") / days["coverage"]
    days["end"] = days["start"] + DAY
    return pd.concat([rows[~is_short], days], ignore_index=True)
