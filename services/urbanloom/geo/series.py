"""Hourly series in tables."""

from dataclasses import replace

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
    return pd.DatetimeIndex(times).as_unit("s"), replace(table, frame=table.frame.drop(columns=used))


def stamp(time: pd.Timestamp) -> str:
    return str(time.strftime("%Y-%m-%dT%H:%M:%SZ"))
