"""Parses a column of times, and applies the source's time zone."""

import re
from datetime import tzinfo

import pandas as pd

from urbanloom.formats.source import Source
from urbanloom.formats.tables import spelling
from urbanloom.formats.tables.columns import Columns

_SPREADSHEET_DAYS = re.compile(r"[2-6]\d{4}([.,]\d+)?")


def parse_times(table: Columns, name: str, clock: str = "") -> tuple[pd.Series, pd.Series]:
    """Parse a column of times. A cell that is neither blank nor a time is refused by its row.

    Args:
        table: The table.
        name: The column of times or dates.
        clock: A column with the time of day for each date, if there is one.

    Returns:
        Times without a zone, with NaT for a blank cell; and which of them are in UTC.
    """
    table.source.use("timezone", "day_first")
    column = table.require(name)
    cells = table.frame[column]
    if not clock and pd.api.types.is_datetime64_any_dtype(cells):
        has_zone = cells.dt.tz is not None
        times = cells.dt.tz_convert(None) if has_zone else cells
        return times, pd.Series(has_zone, cells.index)

    texts = table.text(name)
    if clock:
        texts = texts + " " + table.text(clock)
    texts = texts.mask(table.blank_cells(column), "")

    # A table of many stations repeats each time, and parsing is slow.
    which, distinct = pd.factorize(texts)
    times, in_utc = _parse_distinct(table.source, column, pd.Series(distinct))
    times = times.iloc[which].set_axis(texts.index)

    is_wrong = times.isna() & (texts != "")
    if is_wrong.any():
        cell = texts[is_wrong].iloc[0]
        problem = f"'{cell}' in column {column} is not a time."
        if _SPREADSHEET_DAYS.fullmatch(cell):
            problem += (
                " If it is a spreadsheet's count of days, "
                "format the column as dates and save it again."
            )
        raise table.error(int(is_wrong.argmax()), problem)
    return times, in_utc.iloc[which].set_axis(texts.index)


def local_to_utc(source: Source, column: str, times: pd.Series) -> pd.Series:
    """Convert times from the zone that the source's key `timezone` gives."""
    if not source.timezone:
        raise source.error(
            f'the times in column {column} state no zone. Give one, such as timezone = "UTC".'
        )
    zone = zone_of(source)
    try:
        return times.dt.tz_localize(zone, ambiguous="infer").dt.tz_convert("UTC")
    except ValueError as error:
        raise source.error(
            f"column {column} has a time that is skipped or repeated when the clocks change in "
            f"{zone}. If the logger kept one clock all year, give its offset, such as "
            'timezone = "+01:00".'
        ) from error


def zone_of(source: Source) -> tzinfo:
    """The zone that the source's key `timezone` names."""
    try:
        return spelling.zone(source.timezone)
    except (KeyError, ValueError, OSError) as error:
        problem = f"'{source.timezone}' is not a zone, like Europe/Lisbon or +01:00."
        raise source.error(problem) from error


def _parse_distinct(source: Source, column: str, texts: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Without the key `day_first`, every order of day and month that fits must give one result."""
    if source.day_first is not None:
        return spelling.local_times(texts, day_first=source.day_first)

    orders = spelling.day_first_evidence(texts)
    results = [spelling.local_times(texts, day_first=order) for order in orders]
    if results:
        times, in_utc = results[0]
        other_times, _ = results[-1]
        if times.equals(other_times):
            return times, in_utc
    raise source.error(
        f"the dates in column {column}, such as '{texts.max()}', do not show whether the day or "
        "the month comes first. Give day_first = true or false."
    )
