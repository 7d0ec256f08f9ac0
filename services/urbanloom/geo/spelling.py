"""Numbers and times as people spell them."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import pandas as pd

NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
DECIMAL_MARKS = (".", ",")
_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " '\u00a0\u202f\u2019"
_DAY_AND_MONTH = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b"
_CLOCK = r"(?:\d:\d\d(?::\d\d)?|T\d{4,6})(?:\.\d+)?(?: ?[AP]M)?"
_ZONE = rf"{_CLOCK} ?(Z|UTC|GMT|[+-] ?\d\d?(?::?\d\d)?)\b"
_MOST_ZONES = 4


def numbers_with(mark: str, texts: pd.Series) -> pd.Series:
    """Texts as numbers with this decimal mark, and the other as a thousands mark. NaN where they are none."""
    groups = f"[{_OTHER_MARK[mark]}{_GAPS}]"
    whole, point = rf"([1-9][0-9]{{0,2}}({groups}[0-9]{{3}})+|[0-9]+)", re.escape(mark)
    texts = texts.str.replace("\u2212", "-")
    fits = texts.str.fullmatch(rf"[+-]?({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?")
    return texts.where(fits).str.replace(groups, "", regex=True).str.replace(mark, ".").astype(float)


def day_first_evidence(texts: pd.Series) -> set[bool]:
    """The orders of day and month that every date allows. Dates that start with the year allow both."""
    parts = texts.str.extract(_DAY_AND_MONTH).astype(float)
    return {day_first for day_first in (True, False) if not (parts[int(day_first)] > 12).any()}


def local_times(texts: pd.Series, *, day_first: bool) -> tuple[pd.Series, pd.Series]:
    """Texts as clock times, NaT where they are none; and which of them stated a zone, and so are in UTC."""
    # The parser would read UTC+1 as POSIX does, with the opposite sign.
    texts = texts.str.upper().str.replace(r"(?:UTC|GMT) ?(?=[+-]\d)", "", regex=True)
    texts = texts.str.replace(r"(?<=[ T])(\d{1,2})\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)

    def year_first(date: re.Match[str]) -> str:
        day, month = (date[1], date[2]) if day_first else (date[2], date[1])
        return f"{date[3] if len(date[3]) == 4 else full_year(date[3])}-{month}-{day}"

    texts = texts.str.replace(_DAY_AND_MONTH, year_first, regex=True)
    # Without a year, the parser would take today's.
    dated, zones = texts.where(texts.str.contains(r"\d{4}")), texts.str.extract(_ZONE)[0]
    if zones.nunique() > _MOST_ZONES:  # Spans such as 10:00-11:00, whose ends would pass for zones.
        dated = dated.where(zones.isna())
    times = pd.to_datetime(dated, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    return times, zones.notna()


def full_year(two_digits: str) -> int:
    return int(two_digits) + (2000 if int(two_digits) < 70 else 1900)


def zone(name: str) -> tzinfo:
    """A zone from "Europe/Lisbon" or "+01:00". Raises KeyError or ValueError for any other text."""
    if offset := re.fullmatch(r"(?:UTC)?([+-])(\d\d?):?(\d\d)?", name):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    return ZoneInfo(name)
