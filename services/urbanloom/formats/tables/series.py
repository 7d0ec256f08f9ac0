"""Hourly series in tables."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from urbanloom.errors import LimitError
from urbanloom.formats.tables.spelling import END_OF_DAY, NO_VALUE
from urbanloom.formats.tables.table import Table

MAX_YEARS = 100
_LAST_SWAPPED_DAY = 13  # The twelfth, in another zone.
_LEAST_SWAP = pd.Timedelta(days=20)
_MOST_SWAPS = 15  # A month has twelve days that can be swapped.
_PARTS = ("year", "month", "day", "hour")
_DAYS_AND_CLOCKS = {
    "date (utc)": ("time (utc)",),
    "date gmt": ("time gmt",),
    "date": ("time", "hour"),
    "date local": ("time local",),
    "datum": ("uhrzeit", "zeit"),
}
_TIMES = (
    *("time", "time_utc", "datetime", "timestamp", "date", "datetime_utc", "utc_datetime", "utc"),
    *("date_utc", "timestamp_utc", "created_at", "reading_datetime", "date local", "datum"),
    *("start", "start time", "datetime begin", "datetime from", "date de début"),
)


@dataclass(frozen=True)
class Stamps:
    """A table's times, joined into one column."""

    table: Table
    column: str
    taken_from: list[str]

    @property
    def are_ends(self) -> bool:
        """A day that runs to 24:00 stamps each period at its end."""
        return bool(self.table.text(self.column).str.contains(END_OF_DAY).any())


def find_stamps(table: Table) -> Stamps | None:
    """From the columns that the usual names mark as times."""
    is_named = any(name.casefold() == "time" for name in table.source.columns)
    if not is_named and all(map(table.find, _PARTS)):
        return _from_parts(table)
    for day_name, clock_names in _DAYS_AND_CLOCKS.items():
        day = table.find(day_name)
        clock = day and table.find(*clock_names)
        if day and clock and not table.text(clock).str.contains(r"\d{4}").any():
            hours = table.text(clock)
            hours = hours.mask(hours.str.fullmatch(r"\d\d?"), hours + ":00")
            hours = hours.mask(hours.str.lower().isin(NO_VALUE), "")
            # A workbook holds a date as its midnight.
            days = table.text(day).str.removesuffix(" 00:00:00")
            texts = (days + " " + hours).str.strip().mask(days == "", "")
            return _joined(table, texts, [day, clock], "UTC" if _says_utc(day_name) else "")
    column = table.find(*_TIMES)
    if column is None:
        return None
    if _says_utc(column) and not table.source.timezone:
        table = replace(table, source=replace(table.source, timezone="UTC"))
    return Stamps(table, column, [column])


def _from_parts(table: Table) -> Stamps:
    columns = [table.require(name) for name in _PARTS]
    year, month, day, hour = (table.text(name).str.zfill(2) for name in columns)
    minute: pd.Series | str = "00"
    if column := table.find("minute"):
        minute = table.text(column).str.zfill(2)
        columns.append(column)
    texts = year + "-" + month + "-" + day + " " + hour + ":" + minute
    return _joined(table, texts, columns, "")


def _joined(table: Table, texts: pd.Series, columns: list[str], timezone: str) -> Stamps:
    source = replace(table.source, columns={}, timezone=timezone or table.source.timezone)
    name = " and ".join(columns)
    return Stamps(Table(source, pd.DataFrame({name: texts})), name, columns)


def _says_utc(header: str) -> bool:
    return "utc" in header.lower() or "gmt" in header.lower()


def timed(table: Table) -> tuple[pd.DatetimeIndex, Table]:
    """Each row's time in UTC, and the table without the columns that gave it."""
    first = str(table.frame.columns[0])
    stamps = find_stamps(table) or Stamps(table, first, [first])
    times = stamps.table.times(stamps.column)
    if times.isna().any():
        raise table.error(int(times.isna().argmax()), "it has no time.")
    if times.max().year - times.min().year > MAX_YEARS:
        raise LimitError(
            f"{table.source.name}: a series may span {MAX_YEARS} years, not {times.min().year} to {times.max().year}."
        )
    times = in_order(table, times)
    return pd.DatetimeIndex(times).as_unit("s"), replace(
        table, frame=table.frame.drop(columns=stamps.taken_from)
    )


def in_order(table: Table, times: pd.Series) -> pd.Series:
    """Refuses, or with mend_dates puts right, the rows of a steady series with day and month swapped."""
    table.source.use("mend_dates")
    steps = times.diff()
    usual = steps.median()
    # Rows in no order jump by any amount, and so by chance as swapped ones do.
    jumps = (steps.abs() > _LEAST_SWAP).sum()
    if jumps > max(len(times) / 5, _MOST_SWAPS):
        return times
    sure = int((times.dt.day > _LAST_SWAPPED_DAY).argmax())
    before = _unswapped(table, times.iloc[sure::-1], -usual)
    after = _unswapped(table, times.iloc[sure:], usual)
    return pd.concat([before.iloc[:0:-1], after])


def _unswapped(table: Table, times: pd.Series, usual: pd.Timedelta) -> pd.Series:
    """A spreadsheet may have read some rows month first. From a right first row, a series then jumps by just that."""
    times, steps, day = times.copy(), times.diff(), pd.Timedelta(days=1)
    if not -day < usual < day or not usual:
        return times
    for first, stop in pairwise([*np.flatnonzero(steps.abs() > _LEAST_SWAP).tolist(), len(times)]):
        due = times.iloc[first - 1] + usual
        # The swap was made on local dates, which may be a day off these.
        dates = [date for date in (due - day, due, due + day) if date.day <= 12]
        if (jump := times.iloc[first] - due) in [
            date.replace(month=date.day, day=date.month) - date for date in dates
        ]:
            can_mend = times.iloc[0].day > _LAST_SWAPPED_DAY
            if not (can_mend and table.source.mend_dates):
                advice = (
                    "If they are, give mend_dates = true."
                    if can_mend
                    else "Correct or remove such rows."
                )
                raise table.source.error(
                    f"its day and month seem swapped, since {stamp(due)} is due. {advice}",
                    f"row {times.index[first]}",
                )
            times.iloc[first:stop] -= jump
    return times


def stamp(time: pd.Timestamp) -> str:
    return str(time.strftime("%Y-%m-%dT%H:%M:%SZ"))
