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
_DAY = pd.Timedelta(days=1)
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
    """A table's times, from the columns that the usual names mark. None if it has no such."""
    is_named = any(name.casefold() == "time" for name in table.source.columns)
    if not is_named and all(map(table.find, _PARTS)):
        return _from_parts(table)

    for day_name, clock_names in _DAYS_AND_CLOCKS.items():
        day = table.find(day_name)
        clock = table.find(*clock_names) if day else None
        if day and clock and not table.text(clock).str.contains(r"\d{4}").any():
            timezone = "UTC" if _says_utc(day_name) else ""
            return _joined(table, _day_and_clock(table, day, clock), [day, clock], timezone)

    column = table.find(*_TIMES)
    if column is None:
        return None
    if _says_utc(column) and not table.source.timezone:
        table = replace(table, source=replace(table.source, timezone="UTC"))
    return Stamps(table, column, [column])


def _day_and_clock(table: Table, day: str, clock: str) -> pd.Series:
    """A column of dates and one of times of day, as one text."""
    hours = table.text(clock)
    hours = hours.mask(hours.str.fullmatch(r"\d\d?"), hours + ":00")
    hours = hours.mask(hours.str.lower().isin(NO_VALUE), "")
    # A workbook holds a date as its midnight.
    days = table.text(day).str.removesuffix(" 00:00:00")
    return (days + " " + hours).str.strip().mask(days == "", "")


def _from_parts(table: Table) -> Stamps:
    columns = [table.require(name) for name in _PARTS]
    year, month, day, hour = (table.text(name).str.zfill(2) for name in columns)
    minute: pd.Series | str = "00"
    column = table.find("minute")
    if column:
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
    """Take the times out of a series. Without a usual name for them, they are the first column.

    Returns:
        Each row's time in UTC, and the table without the columns that gave it.
    """
    first_column = str(table.frame.columns[0])
    stamps = find_stamps(table) or Stamps(table, first_column, [first_column])
    times = stamps.table.times(stamps.column)
    if times.isna().any():
        raise table.error(int(times.isna().argmax()), "it has no time.")

    first_year = times.min().year
    last_year = times.max().year
    if last_year - first_year > MAX_YEARS:
        raise LimitError(
            f"{table.source.name}: a series may span {MAX_YEARS} years, "
            f"not {first_year} to {last_year}."
        )

    index = pd.DatetimeIndex(in_order(table, times)).as_unit("s")
    return index, replace(table, frame=table.frame.drop(columns=stamps.taken_from))


def in_order(table: Table, times: pd.Series) -> pd.Series:
    """Find the rows of a steady series whose day and month a spreadsheet has swapped.

    They are refused, unless the source's key `mend_dates` asks to put them right.

    Returns:
        The times, in the order of the rows.
    """
    table.source.use("mend_dates")
    steps = times.diff()
    usual_step = steps.median()
    # Rows in no order jump by any amount, and so some would look swapped by chance.
    jumps = (steps.abs() > _LEAST_SWAP).sum()
    if jumps > max(len(times) / 5, _MOST_SWAPS):
        return times

    # A day past the twelfth cannot have been swapped, so the check works outwards from one.
    sure = int((times.dt.day > _LAST_SWAPPED_DAY).argmax())
    backwards = _unswapped(table, times.iloc[sure::-1], -usual_step)
    forwards = _unswapped(table, times.iloc[sure:], usual_step)
    return pd.concat([backwards.iloc[:0:-1], forwards])


def _unswapped(table: Table, times: pd.Series, usual_step: pd.Timedelta) -> pd.Series:
    """From a first row that is right, undo each jump that is just the size of a swap."""
    times = times.copy()
    if not -_DAY < usual_step < _DAY or not usual_step:
        return times

    jump_positions = np.flatnonzero(times.diff().abs() > _LEAST_SWAP).tolist()
    for first, stop in pairwise([*jump_positions, len(times)]):
        due = times.iloc[first - 1] + usual_step
        jump = times.iloc[first] - due
        if jump not in _jumps_of_a_swap(due):
            continue

        can_mend = times.iloc[0].day > _LAST_SWAPPED_DAY
        if not (can_mend and table.source.mend_dates):
            advice = "Correct or remove such rows."
            if can_mend:
                advice = "If they are, give mend_dates = true."
            problem = f"its day and month seem swapped, since {stamp(due)} is due. {advice}"
            raise table.source.error(problem, f"row {times.index[first]}")
        times.iloc[first:stop] -= jump
    return times


def _jumps_of_a_swap(due: pd.Timestamp) -> list[pd.Timedelta]:
    """The swap was made on the local date, which may be a day before or after that in UTC."""
    dates = [date for date in (due - _DAY, due, due + _DAY) if date.day <= 12]
    return [date.replace(month=date.day, day=date.month) - date for date in dates]


def stamp(time: pd.Timestamp) -> str:
    """A time in UTC as ISO 8601 text."""
    return str(time.strftime("%Y-%m-%dT%H:%M:%SZ"))
