"""OpenStreetMap's maxspeed tag."""

import math
import re

_NAMED_KMH = {
    "walk": 7,
    "none": 130,
    "urban": 50,
    "rural": 90,
    "living_street": 10,
    "zone30": 30,
    "30": 30,
    "20": 20,
}


def speed_kmh(tag: str) -> float:
    """NaN if the tag gives none that is plausible."""
    if stated := re.match(r"(\d+(?:\.\d+)?)\s*(mph)?", tag):
        speed = float(stated[1]) * (1.609344 if stated[2] else 1)
        return speed if 3 <= speed <= 200 else math.nan
    return _NAMED_KMH.get(tag.rpartition(":")[2], math.nan)
