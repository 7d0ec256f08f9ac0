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
    """Texts as numbers with this decimal mark, and the other as a thousands mark. NaN where they are none."""
    groups = f"[{_OTHER_MARK[mark]}{_GAPS}]"
    whole, point = rf"([1-9][0-9]{{0,2}}({groups}[0-9]{{3}})+|[0-9]+)", re.escape(mark)
    # A long column repeats its values, so each is parsed once.
    which, distinct = pd.factorize(texts, use_na_sentinel=False)
    cells = pd.Series(distinct, dtype="str").str.replace("\u2212", "-")
    fits = cells.str.fullmatch(rf"[+-]?({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?")
    numbers = (
        cells.where(fits).str.replace(groups, "", regex=True).str.replace(mark, ".").astype(float)
    )
    return numbers.iloc[which].set_axis(texts.index)


def day_first_evidence(texts: pd.Series) -> set[bool]:
    """The orders of day and month that every date allows. Where it cannot matter, just one."""
    if not texts.str.match(_DAY_AND_MONTH).any():
        return {True}
    parts = texts.str.extract(_DAY_AND_MONTH).astype(float)
    return {day_first for day_first in (True, False) if not (parts[int(day_first)] > 12).any()}


def local_times(texts: pd.Series, *, day_first: bool) -> tuple[pd.Series, pd.Series]:
    """Texts as clock times, NaT where they are none; and which of them stated a zone, and so are in UTC."""
    texts = _from_digits(texts.str.upper())
    # The parser would read UTC+1 as POSIX does, with the opposite sign.
    texts = texts.str.replace(r"(?:UTC|GMT) ?(?=[+-]\d)", "", regex=True)
    texts = texts.str.replace(r"(?<=[ T])(\d{1,2})\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
    ends_day = texts.str.contains(END_OF_DAY)
    texts = texts.str.replace(END_OF_DAY, " 00:00", regex=True)

    def year_first(date: re.Match[str]) -> str:
        day, month = (date[1], date[2]) if day_first else (date[2], date[1])
        return f"{date[3] if len(date[3]) == 4 else full_year(date[3])}-{month}-{day}"

    texts = texts.str.replace(_DAY_AND_MONTH, year_first, regex=True)
    # Without a year, the parser would take today's.
    dated, zones = texts.where(texts.str.contains(r"\d{4}")), texts.str.extract(_ZONE)[0]
    if zones.nunique() > _MOST_ZONES:  # Spans such as 10:00-11:00, whose ends would pass for zones.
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
    return int(two_digits) + (2000 if int(two_digits) < 70 else 1900)


def zone(name: str) -> tzinfo:
    """A zone from "Europe/Lisbon" or "+01:00". Raises KeyError or ValueError for any other text."""
    if offset := re.fullmatch(r"(?:UTC)?([+-])(\d\d?):?(\d\d)?", name):
        return timezone(
            int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        )
    return ZoneInfo(name)
