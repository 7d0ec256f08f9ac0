"""Hourly series in tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.errors import LimitError
from urbanloom.geo.table import Table

MAX_YEARS = 100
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
    _refuse_swapped_dates(table, times)
    return pd.DatetimeIndex(times).as_unit("s"), replace(table, frame=table.frame.drop(columns=used))


def _refuse_swapped_dates(table: Table, times: pd.Series) -> None:
    """A spreadsheet may have read some rows month first. A steady series then jumps by just that much."""
    steps, day = times.diff(), pd.Timedelta(days=1)
    if not pd.Timedelta(0) < (usual := steps.median()) < day:
        return
    for position in np.flatnonzero(steps.abs() > 20 * day).tolist():
        due = times.iloc[position - 1] + usual
        # The swap was made on local dates, which may be a day off these.
        dates = [date for date in (due - day, due, due + day) if date.day <= 12]
        if times.iloc[position] - due in [date.replace(month=date.day, day=date.month) - date for date in dates]:
            raise table.error(
                position, f"its day and month seem swapped, since {stamp(due)} is due. Correct or remove such rows."
            )


def stamp(time: pd.Timestamp) -> str:
    return str(time.strftime("%Y-%m-%dT%H:%M:%SZ"))
