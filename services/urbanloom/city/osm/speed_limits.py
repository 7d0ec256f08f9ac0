"""OpenStreetMap's maxspeed tag: numbers, words, zones and national codes."""

import math
import re

_KM_PER_MILE = 1.609344
_KMH_PER_UNIT = {None: 1, "mph": _KM_PER_MILE, "knots": 1.852}
_PLAUSIBLE_KMH = (3, 200)
_WALKING_PACE_KMH = 7
_UNLIMITED_KMH = 130
_MAY_BE_UNLIMITED = ("motorway", "trunk")
_COUNTRIES_IN_MPH = ("gb", "uk", "us")

# What a code such as DE:rural stands for. The defaults, and most national exceptions, are those of
# the car profile of the Open Source Routing Machine (OSRM).
_USUAL_KMH = {
    "urban": 50,
    "rural": 90,
    "trunk": 110,
    "motorway": 130,
    "living_street": 10,
    "bicycle_road": 30,
    "walk": _WALKING_PACE_KMH,
}
_BRITISH_MPH = {
    "urban": 30,
    "nsl_restricted": 30,
    "rural": 60,
    "nsl_single": 60,
    "nsl_dual": 70,
    "motorway": 70,
}
_BRITISH_KMH = {road: mph * _KM_PER_MILE for road, mph in _BRITISH_MPH.items()}
_NATIONAL_KMH: dict[str, dict[str, float]] = {
    "ar": {"urban": 40, "rural": 110},
    "at": {"rural": 100, "trunk": 100},
    "be": {"motorway": 120},
    "be-bru": {"urban": 30, "rural": 70},
    "be-vlg": {"rural": 70},
    "bg": {"motorway": 140},
    "by": {"urban": 60, "motorway": 110},
    "ca-on": {"rural": 80},
    "ch": {"rural": 80, "trunk": 100, "motorway": 120},
    "de": {"rural": 100, "living_street": _WALKING_PACE_KMH},
    "dk": {"rural": 80},
    "es": {"trunk": 90, "motorway": 120},
    "fi": {"rural": 80, "motorway": 120},
    "fr": {"rural": 80},
    "gb": _BRITISH_KMH,
    "gb-wls": {"nsl_restricted": 20 * _KM_PER_MILE},
    "lv": {"living_street": 20},
    "nl": {"rural": 80, "trunk": 100},
    "no": {"rural": 80, "motorway": 110},
    "ph": {"urban": 40, "rural": 80, "motorway": 100},
    "pl": {"trunk": 120, "expressway": 120, "motorway": 140},
    "pt": {"trunk": 100, "motorway": 120},
    "ro": {"trunk": 100},
    "ru": {"urban": 60, "motorway": 110, "living_street": 20},
    "se": {"rural": 70, "motorway": 110},
    "uk": _BRITISH_KMH,
    "za": {"urban": 60, "rural": 100, "motorway": 120},
}

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)\s*(mph|knots)?")
_ZONE = re.compile(r"(?:zone:?)?(\d{1,3})")


def speed_kmh(tag: str, highway: str = "") -> float:
    """The speed limit that a maxspeed tag states.

    Args:
        tag: Such as "50", "30 mph", "walk", "DE:zone30" or "GB:nsl_single". Of a list with
            semicolons, the first counts.
        highway: The road's class. "none" means no limit on a motorway or a trunk road. On any
            other road mappers use it for "no sign", which states nothing.

    Returns:
        The limit in km/h, or NaN if the tag gives none that is plausible.
    """
    text = tag.partition(";")[0].strip().lower()
    number = _NUMBER.match(text)
    if number:
        speed = float(number[1]) * _KMH_PER_UNIT[number[2]]
    elif text == "none":
        speed = _UNLIMITED_KMH if highway in _MAY_BE_UNLIMITED else math.nan
    else:
        speed = _coded_kmh(text)
    lowest, highest = _PLAUSIBLE_KMH
    return float(speed) if lowest <= speed <= highest else math.nan


def _coded_kmh(code: str) -> float:
    """A region's own limit goes before its country's, and that before the usual one."""
    region, _, road = code.partition(":")
    if not road or region == "zone":
        region = ""
        road = code
    country = region.partition("-")[0]

    zone = _ZONE.fullmatch(road)
    if zone:
        return int(zone[1]) * (_KM_PER_MILE if country in _COUNTRIES_IN_MPH else 1)
    limits = _USUAL_KMH | _NATIONAL_KMH.get(country, {}) | _NATIONAL_KMH.get(region, {})
    return limits.get(road, math.nan)
