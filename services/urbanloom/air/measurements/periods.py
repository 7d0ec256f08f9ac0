"""The time that each measurement covers: a year, a tube's exposure, a day or an hour."""

import calendar
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import some
from urbanloom.formats.tables.series import Stamps, find_stamps, in_order
from urbanloom.formats.tables.spelling import full_year
from urbanloom.formats.tables.table import Table, as_text
from urbanloom.formats.unit_names import split_header

ANY_YEAR = 2001  # For months without one.
DAY = pd.Timedelta(days=1)
# A day on which the clocks go forward.
SHORTEST_DAY = pd.Timedelta(hours=23)
_STARTS = (
    *("start", "start date", ".start_date", "date on", "startdatum", "start time"),
    *("datetime begin", "datetime from", "date de début", "date"),
)
_ENDS = (
    *("end", "end date", ".end_date", "date off", "einddatum", "end time"),
    *("datetime end", "datetime to", "date de fin", "date end"),
)
_YEARS = ("year", "year of measurement")
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_abbr, calendar.month_name)
    for number, name in enumerate(names)
    if name
}
_DATE = r"\d{4}[-/]\d\d?[-/]\d|\d\d?[-/.]\d\d?[-/.]\d{4}"


@dataclass(frozen=True)
class Periods:
    """Of each row of a table."""

    start: pd.Series
    end: pd.Series
    columns: list[str]  # Those that gave them.

    @property
    def is_series(self) -> bool:
        """Whether they are a monitor's days or hours, and not the weeks of tubes."""
        return bool((self.end - self.start).median() <= DAY)


def period_columns(table: Table) -> list[str]:
    """Those of a wide table, which are named like 2023, Jan, Jan-23, 2023-01 or 13:00."""
    return list(_hour_columns(table) or _month_columns(table))


def periods_of_columns(table: Table) -> dict[str, Periods]:
    """For each of a wide table's `period_columns`."""
    if hours := _hour_columns(table):
        column = table.find("date") or str(table.frame.columns[0])
        # UK-AIR marks a provisional day with ##.
        dates = table.frame.assign(**{column: table.text(column).str.lstrip("# ")})
        days = _times(replace(table, frame=dates), column)
        hour = pd.Timedelta(hours=1)
        first = min(hours.values())
        starts = {name: days + (number - first) * hour for name, number in hours.items()}
        return {name: Periods(start, start + hour, [column]) for name, start in starts.items()}
    years = _years(table)
    return {
        name: _calendar_periods(table, np.where(year, year, years), np.full(len(table), month))
        for name, (year, month) in _month_columns(table).items()
    }


def periods_of_rows(table: Table, site: Ints) -> Periods:
    """For a long table. `site` numbers each row's site."""
    start = table.find(*_STARTS)
    end = table.find(*_ENDS)
    if start and end and not table.text(start).equals(table.text(end)):
        return _between(table, start, end)
    stamps = find_stamps(table) or _other_stamps(table, start, site)
    if stamps is None or _says_no_more_than_the_month(table, stamps, site):
        return _calendar_periods(table, _years(table), _months(table))
    return _from_stamps(stamps, site)


def _between(table: Table, start: str, end: str) -> Periods:
    starts = _times(table, start)
    ends = _times(table, end)
    usual = (ends - starts).median()
    # When the clocks go back, a reading seems to end before it starts.
    if pd.Timedelta(0) < usual < SHORTEST_DAY:
        ends = ends.mask(
            (starts - ends).between(pd.Timedelta(0), pd.Timedelta(hours=1)), starts + usual
        )
    if (wrong := ~(starts < ends)).any():
        raise table.error(int(wrong.argmax()), f"its {end} must be after its {start}.")
    is_long = ends - starts >= SHORTEST_DAY
    first_days = starts.dt.round("D")
    last_days = ends.dt.round("D").clip(lower=first_days + DAY)
    return Periods(starts.mask(is_long, first_days), ends.mask(is_long, last_days), [start, end])


def _other_stamps(table: Table, start: str | None, site: Ints) -> Stamps | None:
    """Where a site has several rows, their dates count under whatever name they have."""
    if start:
        return Stamps(table, start, [start])
    if table.find(*_YEARS) and table.find("month") and table.find("day"):
        parts = [table.require(name) for name in (str(table.find(*_YEARS)), "month", "day")]
        months = pd.Series(_months(table).astype(int), table.frame.index).astype("str")
        dates = table.text(parts[0]) + "-" + months + "-" + table.text(parts[2])
        return Stamps(Table(replace(table.source, columns={}), dates.to_frame("day")), "day", parts)
    if len(set(site)) == len(site) or table.find(*_YEARS, "month"):
        return None
    top = table.frame.head(20).loc[:, ~table.frame.columns.duplicated()]
    dated = [
        str(name)
        for name in top
        if name != "geometry" and as_text(top[name]).str.match(_DATE).all()
    ]
    if len(dated) > 1:
        raise table.source.error(
            f"the columns {some(dated)} hold dates. Say which of them date the measurements, with "
            'columns = { start = "...", end = "..." } or columns = { time = "..." }.'
        )
    return Stamps(table, dated[0], dated) if dated else None


def _says_no_more_than_the_month(table: Table, stamps: Stamps, site: Ints) -> bool:
    """Such as the day on which each month's tube was collected."""
    columns = [name for name in (table.find(*_YEARS), table.find("month")) if name]
    if not table.find(*_YEARS):
        return False
    periods = [site, *(table.text(name) for name in columns)]
    return bool(stamps.table.text(stamps.column).groupby(periods).nunique().max() == 1)


def _from_stamps(stamps: Stamps, site: Ints) -> Periods:
    """Each row covers its site's usual step from one row to the next."""
    table = stamps.table
    times = in_order(table, _times(table, stamps.column))
    distinct = pd.DataFrame({"site": site, "time": times}).drop_duplicates().sort_values("time")
    distinct["gap"] = distinct.groupby("site")["time"].shift(-1) - distinct["time"]
    steps = distinct.groupby("site")["gap"].quantile(0.5, interpolation="lower")
    steps = steps.fillna(steps.median()).fillna(_lone_step(times))
    step = steps[site].set_axis(times.index)
    if stamps.are_ends:
        times = times - step.clip(upper=DAY)

    # Midnight to the east of Greenwich falls late on the day before in UTC.
    days = (times + pd.Timedelta(hours=3)).dt.floor("D")
    is_long = step >= SHORTEST_DAY
    start = times.mask(is_long, days)
    end = start + step.mask(is_long, step.dt.round("D"))
    for unit, lengths in (("M", (30, 31)), ("Y", (365, 366))):
        first = days.to_numpy().astype(f"M8[{unit}]")
        is_calendar = step.dt.round("D").dt.days.isin(lengths)
        start = start.mask(is_calendar, first.astype("M8[s]"))
        end = end.mask(is_calendar, (first + 1).astype("M8[s]"))
    return Periods(start, end, stamps.taken_from)


def _lone_step(times: pd.Series) -> pd.Timedelta:
    """With one date for each site, 1 January stands for its year, and the 1st for its month."""
    if (times.dt.day_of_year == 1).all():
        return 365 * DAY
    return 30 * DAY if (times.dt.day == 1).all() else DAY


def _times(table: Table, column: str) -> pd.Series:
    times = table.clock_times(column)
    if times.isna().any():
        raise table.error(int(times.isna().argmax()), f"it has a value, but no {column}.")
    if (wrong := ~times.dt.year.between(1900, 2200)).any():
        raise table.error(int(wrong.argmax()), f"its {column} is not in this age.")
    return times.dt.as_unit("s")


def _years(table: Table) -> Floats:
    column = table.find(*_YEARS)
    return table.numbers(column) if column else np.full(len(table), np.nan)


def _months(table: Table) -> Floats:
    """From 1, or 0 for the whole year."""
    column = table.find("month")
    if column is None:
        return np.zeros(len(table))
    texts = table.text(column).str.lower()
    months: Floats = (
        texts.map(_MONTHS).fillna(pd.to_numeric(texts, errors="coerce")).to_numpy(float)
    )
    if (wrong := ~np.isin(months, range(1, 13))).any():
        raise table.error(
            int(wrong.argmax()), f"'{texts.iloc[int(wrong.argmax())]}' is not a month."
        )
    return months


def _calendar_periods(table: Table, years: Floats, months: Floats) -> Periods:
    lacks_year = np.isnan(years) & ~np.isnan(years).all()
    if (wrong := (years < 1900) | (years > 2200) | lacks_year).any():
        raise table.error(int(wrong.argmax()), "its year must have four digits.")
    since_1970 = 12 * (np.nan_to_num(years, nan=ANY_YEAR) - 1970) + np.maximum(months - 1, 0)
    first = since_1970.astype(int).astype("M8[M]")
    last = first + np.where(months, 1, 12)
    start = pd.Series(first.astype("M8[s]"), table.frame.index)
    end = pd.Series(last.astype("M8[s]"), table.frame.index)
    return Periods(
        start, end, [name for name in (table.find(*_YEARS), table.find("month")) if name]
    )


def _hour_columns(table: Table) -> dict[str, int]:
    """Those of a table with a row for each day."""
    hours = {}
    for name in map(str, table.frame.columns):
        if hour := re.fullmatch(r"(\d\d?):00(?::00)?", name):
            hours[name] = int(hour[1])
    return hours if len(hours) == 24 and not table.source.column else {}


def _month_columns(table: Table) -> dict[str, tuple[int, int]]:
    """With their year and month, or 0."""
    found = {}
    for name in () if table.source.column else map(str, table.frame.columns):
        plain = split_header(name)[0].lower()
        if named := re.fullmatch(r"([a-z]+)[ ./-]*(\d\d|\d{4})?", plain):
            if named[1] in _MONTHS:
                year = named[2] or "0"
                found[name] = full_year(year) if len(year) == 2 else int(year), _MONTHS[named[1]]
        elif dated := re.fullmatch(
            r"((?:19|20)\d\d)(?:[-/](0?[1-9]|1[0-2])(?:-01(?: 00:00:00)?)?)?", plain
        ):
            found[name] = int(dated[1]), int(dated[2] or 0)
    return found
