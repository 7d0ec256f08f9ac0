"""Numbers and names as the page shows them. The templates use these as filters."""

import math

from urbanloom.air.measurements.pollutants import limit_words, pollutant_words

_MOST_DECIMALS = 6
_KPI_WORDS = {
    "co2": "CO₂",
    "nox": "NOx",
    "pm": "PM",
    "pt": "transit",
    "local": "in the area",
    "extended": "with surroundings",
    "city": "city-wide",
}


def number(value: float | None, decimals: int = 0) -> str:
    """With commas between the thousands. None is blank."""
    return "" if value is None else f"{value:,.{decimals}f}"


def percent(share: float | None, decimals: int = 0) -> str:
    return "" if share is None else f"{number(100 * share, decimals)}%"


def figure(value: float | None, sign: str = "") -> str:
    """Three significant digits, or all that come before the point. `sign` may be "+"."""
    if value is None:
        return ""
    if round(value, _MOST_DECIMALS) == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(value)))
    return f"{value:{sign},.{min(max(decimals, 0), _MOST_DECIMALS)}f}"


def change(value: float | None, least_change: float) -> str:
    """With its sign, and with one more digit than the least change that counts needs."""
    if value is None:
        return ""
    if not least_change:
        return figure(value, "+")
    decimals = max(1 - math.floor(math.log10(least_change)), 0)
    return f"{value:+,.{decimals}f}" if round(value, decimals) else "0"


def words(name: str) -> str:
    """A key such as "noise_panel", in words."""
    return name.replace("_", " ")


def kpi(name: str) -> str:
    """A key such as "co2_local_kg" as "CO₂ in the area (kg)"."""
    *stem, unit = name.split("_")
    if not stem:
        return name
    title = " ".join(_KPI_WORDS.get(word, word) for word in stem)
    unit = "%" if unit == "pct" else unit
    return f"{title[:1].upper()}{title[1:]} ({unit})"


def substance(pollutant: str) -> str:
    return pollutant_words(pollutant)


def limit(name: str) -> str:
    return limit_words(name)


FILTERS = {
    function.__name__: function
    for function in (number, percent, figure, change, words, kpi, substance, limit)
}
