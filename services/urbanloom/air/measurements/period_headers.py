"""The headers of a wide table that name an hour, a month or a year."""

import calendar
import re

from urbanloom.formats.tables.spelling import full_year
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import split_header

MONTH_NUMBERS = {calendar.month_abbr[month].lower(): month for month in range(1, 13)}
MONTH_NUMBERS |= {calendar.month_name[month].lower(): month for month in range(1, 13)}

_HOUR = re.compile(r"(?P<hour>\d\d?):00(?::00)?")
# Such as Jan, Jan-23 or January 2023.
_MONTH_BY_NAME = re.compile(r"(?P<month>[a-z]+)[ ./-]*(?P<year>\d\d|\d{4})?")
# Such as 2023 or 2023-01. A workbook may write the latter as its first day.
_MONTH_BY_NUMBER = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?:[-/](?P<month>0?[1-9]|1[0-2])(?:-01(?: 00:00:00)?)?)?"
)


def hour_columns(table: Table) -> dict[str, int]:
    """The hour of each column, if the table has a row for each day and a column for each hour."""
    if table.source.column:
        return {}
    hours = {}
    for name in map(str, table.frame.columns):
        match = _HOUR.fullmatch(name)
        if match:
            hours[name] = int(match["hour"])
    return hours if len(hours) == 24 else {}


def month_columns(table: Table) -> dict[str, tuple[int, int]]:
    """The year and the month of each column that names one. What it does not name is 0."""
    if table.source.column:
        return {}
    found = {}
    for name in map(str, table.frame.columns):
        header = split_header(name)[0].lower()
        by_name = _MONTH_BY_NAME.fullmatch(header)
        by_number = _MONTH_BY_NUMBER.fullmatch(header)
        if by_name and by_name["month"] in MONTH_NUMBERS:
            digits = by_name["year"] or "0"
            year = full_year(digits) if len(digits) == 2 else int(digits)
            found[name] = (year, MONTH_NUMBERS[by_name["month"]])
        elif by_number:
            found[name] = (int(by_number["year"]), int(by_number["month"] or 0))
    return found
