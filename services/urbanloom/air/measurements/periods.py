"""The time that each measurement covers: a year, a tube's exposure, a day or an hour."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.air.measurements.period_headers import MONTH_NUMBERS, hour_columns, month_columns
from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import some
from urbanloom.formats.tables.series import Stamps, find_stamps, in_order
from urbanloom.formats.tables.table import Table, as_text

ANY_YEAR = 2001  # Months without a year are put in this one.
HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
SHORTEST_DAY = 23 * HOUR  # The day on which the clocks go forward.

_START_COLUMNS = (
    "start",
    "start date",
    ".start_date",
    "date on",
    "startdatum",
    "start time",
    "datetime begin",
    "datetime from",
    "date de début",
    "date",
)
_END_COLUMNS = (
    "end",
    "end date",
    ".end_date",
    "date off",
    "einddatum",
    "end time",
    "datetime end",
    "datetime to",
    "date de fin",
    "date end",
)
_YEAR_COLUMNS = ("year", "year of measurement")
_FIRST_YEAR = 1900
_LAST_YEAR = 2200
_DATE = r"\d{4}[-/]\d\d?[-/]\d|\d\d?[-/.]\d\d?[-/.]\d{4}"


@dataclass(frozen=True)
class Periods:
    """The time that each row of a table covers.

    Attributes:
        start: When it starts, by the table's clock.
        end: When it ends.
        columns: The columns that these were read from.
    """

    start: pd.Series
    end: pd.Series
    columns: list[str]

    @property
    def is_series(self) -> bool:
        """Whether they are a monitor's days or hours, and not the weeks of tubes."""
        return bool((self.end - self.start).median() <= DAY)


def period_columns(table: Table) -> list[str]:
    """The columns of a wide table, which are named like 2023, Jan, Jan-23, 2023-01 or 13:00."""
    return list(hour_columns(table) or month_columns(table))


def periods_of_columns(table: Table) -> dict[str, Periods]:
    """The periods of a wide table, for each of its `period_columns`."""
    hours = hour_columns(table)
    if hours:
        return _periods_of_hours(table, hours)

    years_of_rows = _years(table)
    found = {}
    for name, (year, month) in month_columns(table).items():
        years = np.full(len(table), float(year)) if year else years_of_rows
        found[name] = _calendar_periods(table, years, np.full(len(table), month))
    return found


def periods_of_rows(table: Table, site: Ints) -> Periods:
    """The periods of a long table. `site` numbers each row's site."""
    start = table.find(*_START_COLUMNS)
    end = table.find(*_END_COLUMNS)
    if start and end and not table.text(start).equals(table.text(end)):
        return _periods_between(table, start, end)

    stamps = find_stamps(table) or _other_stamps(table, start, site)
    if stamps is None or _says_no_more_than_the_month(table, stamps, site):
        return _calendar_periods(table, _years(table), _months(table))
    return _periods_from_stamps(stamps, site)


def _periods_of_hours(table: Table, hours: dict[str, int]) -> dict[str, Periods]:
    """For a table with a row for each day. Its hours may run from 0 or from 1."""
    column = table.find("date") or str(table.frame.columns[0])
    dates = table.text(column).str.lstrip("# ")  # UK-AIR marks a provisional day with ##.
    days = _times(replace(table, frame=table.frame.assign(**{column: dates})), column)

    first_hour = min(hours.values())
    found = {}
    for name, hour in hours.items():
        start = days + (hour - first_hour) * HOUR
        found[name] = Periods(start, start + HOUR, [column])
    return found


def _periods_between(table: Table, start_column: str, end_column: str) -> Periods:
    """Periods of a day or more are rounded to whole days."""
    starts = _times(table, start_column)
    ends = _times(table, end_column)

    # When the clocks go back, a reading seems to end before it starts.
    usual = (ends - starts).median()
    if pd.Timedelta(0) < usual < SHORTEST_DAY:
        is_set_back = (starts - ends).between(pd.Timedelta(0), HOUR)
        ends = ends.mask(is_set_back, starts + usual)
    _refuse_rows(table, ~(starts < ends), f"its {end_column} must be after its {start_column}.")

    is_long = ends - starts >= SHORTEST_DAY
    first_days = starts.dt.round("D")
    last_days = ends.dt.round("D").clip(lower=first_days + DAY)
    starts = starts.mask(is_long, first_days)
    ends = ends.mask(is_long, last_days)
    return Periods(starts, ends, [start_column, end_column])


def _other_stamps(table: Table, start_column: str | None, site: Ints) -> Stamps | None:
    """Where a site has several rows, their dates count under whatever name they have."""
    if start_column:
        return Stamps(table, start_column, [start_column])

    year = table.find(*_YEAR_COLUMNS)
    month = table.find("month")
    day = table.find("day")
    if year and month and day:
        month_numbers = pd.Series(_months(table).astype(int), table.frame.index).astype("str")
        dates = table.text(year) + "-" + month_numbers + "-" + table.text(day)
        joined = Table(replace(table.source, columns={}), dates.to_frame("day"))
        return Stamps(joined, "day", [year, month, day])
    if year or month or len(set(site)) == len(site):
        return None

    first_rows = table.frame.head(20).loc[:, ~table.frame.columns.duplicated()]
    headers = [name for name in first_rows if name != "geometry"]
    dated = [str(name) for name in headers if as_text(first_rows[name]).str.match(_DATE).all()]
    if len(dated) > 1:
        raise table.source.error(
            f"the columns {some(dated)} hold dates. Say which of them date the measurements, with "
            'columns = { start = "...", end = "..." } or columns = { time = "..." }.'
        )
    return Stamps(table, dated[0], dated) if dated else None


def _says_no_more_than_the_month(table: Table, stamps: Stamps, site: Ints) -> bool:
    """Whether each month has one stamp, such as the day on which its tube was collected."""
    if not table.find(*_YEAR_COLUMNS):
        return False
    site_and_month = [site, *(table.text(name) for name in _calendar_columns(table))]
    stamps_in_month = stamps.table.text(stamps.column).groupby(site_and_month).nunique()
    return bool(stamps_in_month.max() == 1)


def _periods_from_stamps(stamps: Stamps, site: Ints) -> Periods:
    """Each row covers its site's usual step from one row to the next."""
    times = in_order(stamps.table, _times(stamps.table, stamps.column))
    step = _usual_steps(times, site)
    if stamps.are_ends:
        times = times - step.clip(upper=DAY)

    # Midnight to the east of Greenwich falls late on the day before in UTC.
    days = (times + 3 * HOUR).dt.floor("D")
    is_long = step >= SHORTEST_DAY
    start = times.mask(is_long, days)
    end = start + step.mask(is_long, step.dt.round("D"))

    # Steps of about a month or a year are those of the calendar.
    step_days = step.dt.round("D").dt.days
    for unit, lengths in (("M", (30, 31)), ("Y", (365, 366))):
        month_or_year = days.to_numpy().astype(f"datetime64[{unit}]")
        is_calendar = step_days.isin(lengths)
        start = start.mask(is_calendar, month_or_year.astype("datetime64[s]"))
        end = end.mask(is_calendar, (month_or_year + 1).astype("datetime64[s]"))
    return Periods(start, end, stamps.taken_from)


def _usual_steps(times: pd.Series, site: Ints) -> pd.Series:
    """For each row, the median time from one of its site's rows to the next."""
    distinct = pd.DataFrame({"site": site, "time": times}).drop_duplicates().sort_values("time")
    distinct["gap"] = distinct.groupby("site")["time"].shift(-1) - distinct["time"]
    steps = distinct.groupby("site")["gap"].quantile(0.5, interpolation="lower")
    steps = steps.fillna(steps.median()).fillna(_lone_step(times))
    return steps[site].set_axis(times.index)


def _lone_step(times: pd.Series) -> pd.Timedelta:
    """With one date for each site, 1 January stands for its year, and the 1st for its month."""
    if (times.dt.day_of_year == 1).all():
        return 365 * DAY
    if (times.dt.day == 1).all():
        return 30 * DAY
    return DAY


def _times(table: Table, column: str) -> pd.Series:
    times = table.clock_times(column)
    _refuse_rows(table, times.isna(), f"it has a value, but no {column}.")
    is_in_range = times.dt.year.between(_FIRST_YEAR, _LAST_YEAR)
    _refuse_rows(table, ~is_in_range, f"its {column} is not in this age.")
    return times.dt.as_unit("s")


def _years(table: Table) -> Floats:
    """Each row's year, or NaN."""
    column = table.find(*_YEAR_COLUMNS)
    return table.numbers(column) if column else np.full(len(table), np.nan)


def _months(table: Table) -> Floats:
    """Each row's month from 1, or 0 for the whole year."""
    column = table.find("month")
    if column is None:
        return np.zeros(len(table))

    texts = table.text(column).str.lower()
    months = texts.map(MONTH_NUMBERS).fillna(pd.to_numeric(texts, errors="coerce"))
    is_wrong = ~months.isin(range(1, 13))
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise table.error(row, f"'{texts.iloc[row]}' is not a month.")
    return np.asarray(months, float)


def _calendar_columns(table: Table) -> list[str]:
    return [name for name in (table.find(*_YEAR_COLUMNS), table.find("month")) if name]


def _calendar_periods(table: Table, years: Floats, months: Floats) -> Periods:
    """Whole months, or whole years where the month is 0."""
    lacks_year = np.isnan(years) & ~np.isnan(years).all()
    is_wrong = (years < _FIRST_YEAR) | (years > _LAST_YEAR) | lacks_year
    _refuse_rows(table, is_wrong, "its year must have four digits.")

    years = np.nan_to_num(years, nan=ANY_YEAR)
    months_since_1970 = 12 * (years - 1970) + np.maximum(months - 1, 0)
    first_month = months_since_1970.astype(int).astype("datetime64[M]")
    month_after = first_month + np.where(months > 0, 1, 12)

    start = pd.Series(first_month.astype("datetime64[s]"), table.frame.index)
    end = pd.Series(month_after.astype("datetime64[s]"), table.frame.index)
    return Periods(start, end, _calendar_columns(table))


def _refuse_rows(table: Table, is_wrong: Bools | pd.Series, problem: str) -> None:
    if is_wrong.any():
        raise table.error(int(is_wrong.argmax()), problem)
