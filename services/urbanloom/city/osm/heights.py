"""Buildings' heights and storeys, as people tag them."""

import math
import re

_M_PER_FOOT = 0.3048
_INCHES_PER_FOOT = 12
_TALLEST_M = 1000
_MOST_STOREYS = 200

_NUMBER = r"\d+(?:[.,]\d+)?"
_METRES = re.compile(rf"({_NUMBER})\s*(?:m|meters?|metres?)?")
_FEET = re.compile(rf"({_NUMBER})\s*(?:'|ft|feet)\s*(?:({_NUMBER})\s*(?:\"|''|in))?")
_STOREYS = re.compile(rf"({_NUMBER})\+?")
_LIST_OR_RANGE = re.compile(r";|(?<=\d)\s*-")


def height_m(tag: str) -> float:
    """A height such as "12", "12,5 m", "40'" or "12'6\"", or NaN. Of a list, it is the greatest."""
    heights = []
    for part in _parts(tag):
        if metres := _METRES.fullmatch(part):
            heights.append(_number(metres[1]))
        elif feet := _FEET.fullmatch(part):
            inches = _number(feet[2] or "0")
            heights.append((_number(feet[1]) + inches / _INCHES_PER_FOOT) * _M_PER_FOOT)
    height = max(heights, default=math.nan)
    return height if 0 < height <= _TALLEST_M else math.nan


def storeys(tag: str) -> float:
    """A count such as "3", "2.5", "3;4" or "2-3", or NaN. Of a list, it is the greatest."""
    matches = map(_STOREYS.fullmatch, _parts(tag))
    count = max((_number(match[1]) for match in matches if match), default=math.nan)
    return count if count <= _MOST_STOREYS else math.nan


def _parts(tag: str) -> list[str]:
    return [part.strip() for part in _LIST_OR_RANGE.split(tag.lower())]


def _number(text: str) -> float:
    return float(text.replace(",", "."))
