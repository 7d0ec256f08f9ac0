"""Numbers and times as people spell them."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import pandas as pd

NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "no data", "nodata"})
DECIMAL_MARKS = (".", ",")
_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " '\u00a0\u202f\u2019"
_DAY_AND_MONTH = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b"
_CLOCK = r"(?:\d:\d\d(?::\d\d)?|T\d{4,6})(?:\.\d+)?(?: ?[AP]M)?"
_ZONE = rf"{_CLOCK} ?(Z|UTC|GMT|[+-] ?\d\d?(?::?\d\d)?)\b"
END_OF_DAY = r"[ T]24:00(?::00)?"
_MOST_ZONES = 4


def numbers_with(mark: str, texts: pd.Series) -> pd.Series:
    """Parse texts as numbers with one decimal mark. The other mark may separate thousands.

    Returns:
        Floats with the same index, and NaN for a text that is no such number.
    """
    separator = f"[{_OTHER_MARK[mark]}{_GAPS}]"
    whole = rf"([1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+|[0-9]+)"
    point = re.escape(mark)
    number = rf"[+-]?({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?"

    # A long column repeats its values, so each is parsed once.
    which, distinct = pd.factorize(texts, use_na_sentinel=False)
    cells = pd.Series(distinct, dtype="str").str.replace("\u2212", "-")
    cells = cells.where(cells.str.fullmatch(number))
    numbers = cells.str.replace(separator, "", regex=True).str.replace(mark, ".").astype(float)
    return numbers.iloc[which].set_axis(texts.index)


def day_first_evidence(texts: pd.Series) -> set[bool]:
    """The values of `day_first` that every date allows. Where it cannot matter, just one."""
    if not texts.str.match(_DAY_AND_MONTH).any():
        return {True}

    parts = texts.str.extract(_DAY_AND_MONTH).astype(float)
    parts.columns = ["first", "second", "year"]
    allowed = set()
    if not (parts["second"] > 12).any():
        allowed.add(True)
    if not (parts["first"] > 12).any():
        allowed.add(False)
    return allowed


def local_times(texts: pd.Series, *, day_first: bool) -> tuple[pd.Series, pd.Series]:
    """Parse texts as times.

    Args:
        texts: Dates with or without a time of day and a zone, or Unix times.
        day_first: Whether 01/02/2024 is in February.

    Returns:
        Times without a zone, with NaT for a text that is no time; and which of the texts stated a
        zone. Those times are in UTC.
    """

    def year_first(date: re.Match[str]) -> str:
        first, second, year = date.groups()
        if len(year) == 2:
            year = full_year(year)
        return f"{year}-{second}-{first}" if day_first else f"{year}-{first}-{second}"

    texts = _from_digits(texts.str.upper())
    # The parser would read UTC+1 as POSIX does, with the opposite sign.
    texts = texts.str.replace(r"(?:UTC|GMT) ?(?=[+-]\d)", "", regex=True)
    texts = texts.str.replace(r"(?<=[ T])(\d{1,2})\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
    ends_day = texts.str.contains(END_OF_DAY)
    texts = texts.str.replace(END_OF_DAY, " 00:00", regex=True)
    texts = texts.str.replace(_DAY_AND_MONTH, year_first, regex=True)

    # Without a year, the parser would take today's.
    dated = texts.where(texts.str.contains(r"\d{4}"))
    zones = texts.str.extract(_ZONE)[0]
    # Many zones mean spans such as 10:00-11:00, whose ends would pass for zones.
    if zones.nunique() > _MOST_ZONES:
        dated = dated.where(zones.isna())

    times = pd.to_datetime(dated, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    return times.mask(ends_day, times + pd.Timedelta(days=1)), zones.notna()


def _from_digits(texts: pd.Series) -> pd.Series:
    """Spells out times such as 2024070113, and Unix times in seconds or milliseconds."""
    filled = texts[texts != ""]
    if filled.empty or not filled.str.fullmatch(r"\d{9,14}(?:\.\d*)?").all():
        return texts
    # As a Unix time, such a number would lie after 2030.
    if filled.str.fullmatch(r"(?:19|20)\d{8}(?:\d\d){0,2}").all():
        parts = r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)"
        spelt = filled.str.ljust(14, "0").str.replace(parts, r"\1-\2-\3 \4:\5:\6", regex=True)
    else:
        seconds = filled.astype(float)
        seconds = seconds.mask(seconds > 1e11, seconds / 1000)
        times = pd.to_datetime(seconds.where(seconds < 5e9).round(), unit="s")
        spelt = times.astype("M8[s]").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return spelt.reindex(texts.index).fillna("")


def full_year(two_digits: str) -> int:
    """A year from 1970 to 2069."""
    year = int(two_digits)
    return year + 2000 if year < 70 else year + 1900


def zone(name: str) -> tzinfo:
    """A zone from "Europe/Lisbon" or "+01:00". Raises KeyError or ValueError for any other text."""
    match = re.fullmatch(r"(?:UTC)?([+-])(\d\d?):?(\d\d)?", name)
    if not match:
        return ZoneInfo(name)
    sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)
