"""Hourly series in tables."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from urbanloom.errors import LimitError
from urbanloom.geo.table import Table

MAX_YEARS = 100
_LAST_SWAPPED_DAY = 13  # The twelfth, in another zone.
_PARTS = ("year", "month", "day", "hour")


def timed(table: Table) -> tuple[pd.DatetimeIndex, Table]:
    """Each row's time in UTC, and the table without the columns that gave it."""
    if all(map(table.find, _PARTS)):
        used = [table.require(name) for name in _PARTS]
        year, month, day, hour = (table.text(name).str.zfill(2) for name in used)
        times = replace(table, frame=pd.DataFrame({"time": year + "-" + month + "-" + day + " " + hour + ":00"})).times(
            "time"
        )
    elif (day := table.find("date (utc)")) and (clock := table.find("time (utc)")):
        used, times = [day, clock], replace(table, source=replace(table.source, timezone="UTC")).times(day, clock)
    elif (
        table.find("date")
        and (clock := table.find("time", "hour"))
        and not table.text(clock).str.contains(r"\d{4}").any()
    ):
        used, times = [table.require("date"), clock], table.times("date", clock)
    else:
        used = [table.find("time", "time_utc", "datetime", "timestamp", "date") or str(table.frame.columns[0])]
        if used[0] == table.find("time_utc") and not table.source.timezone:
            table = replace(table, source=replace(table.source, timezone="UTC"))
        times = table.times(used[0])
    if times.isna().any():
        raise table.error(int(times.isna().argmax()), "it has no time.")
    if times.max().year - times.min().year > MAX_YEARS:
        raise LimitError(
            f"{table.source.name}: a series may span {MAX_YEARS} years, not {times.min().year} to {times.max().year}."
        )
    sure, usual = int((times.dt.day > _LAST_SWAPPED_DAY).argmax()), times.diff().median()
    before, after = _unswapped(table, times.iloc[sure::-1], -usual), _unswapped(table, times.iloc[sure:], usual)
    times = pd.concat([before.iloc[:0:-1], after])
    return pd.DatetimeIndex(times).as_unit("s"), replace(table, frame=table.frame.drop(columns=used))


def _unswapped(table: Table, times: pd.Series, usual: pd.Timedelta) -> pd.Series:
    """A spreadsheet may have read some rows month first. From a right first row, a series then jumps by just that."""
    times, steps, day = times.copy(), times.diff(), pd.Timedelta(days=1)
    if not -day < usual < day or not usual:
        return times
    for first, stop in pairwise([*np.flatnonzero(steps.abs() > 20 * day).tolist(), len(times)]):
        due = times.iloc[first - 1] + usual
        # The swap was made on local dates, which may be a day off these.
        dates = [date for date in (due - day, due, due + day) if date.day <= 12]
        if (jump := times.iloc[first] - due) in [date.replace(month=date.day, day=date.month) - date for date in dates]:
            can_mend = times.iloc[0].day > _LAST_SWAPPED_DAY
            if not (can_mend and table.source.mend_dates):
                advice = "If they are, give mend_dates = true." if can_mend else "Correct or remove such rows."
                raise table.source.error(
                    f"its day and month seem swapped, since {stamp(due)} is due. {advice}",
                    f"row {times.index[first]}",
                )
            times.iloc[first:stop] -= jump
    return times


def stamp(time: pd.Timestamp) -> str:
    return str(time.strftime("%Y-%m-%dT%H:%M:%SZ"))
