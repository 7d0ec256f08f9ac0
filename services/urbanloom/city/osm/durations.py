"""Spans of time as OpenStreetMap's tags duration and interval write them."""

import math
import re

_CLOCK = re.compile(r"(\d+):(\d\d)(?::(\d\d))?")
_ISO_8601 = re.compile(r"pt(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?")
_MINUTES = re.compile(r"(\d+(?:\.\d+)?)\s*(?:min|mins|minutes)?")


def duration_s(tag: str) -> float:
    """The seconds in "20" (minutes), "0:20", "00:20:00" or "PT20M". Anything else gives NaN."""
    text = tag.strip().lower()
    seconds = 0.0
    if parts := _CLOCK.fullmatch(text) or _ISO_8601.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in parts.groups())
        seconds += 3600 * hours + 60 * minutes
    elif plain := _MINUTES.fullmatch(text):
        seconds = 60 * float(plain[1])
    return seconds if seconds > 0 else math.nan
