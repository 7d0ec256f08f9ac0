"""How many lanes OpenStreetMap's tags leave to cars.

The tag `lanes` counts the lanes of both directions, with bus lanes and a central turning lane.
"""

import math
from collections.abc import Mapping

_SUFFIXES = ("", ":forward", ":backward")
_BUS_COUNTS = ("lanes:bus", "lanes:psv")
_BUS_LISTS = ("bus:lanes", "psv:lanes")
# From the most specific to the most general.
_ACCESS_LISTS = ("motorcar:lanes", "motor_vehicle:lanes", "vehicle:lanes", "access:lanes")
_BUSWAYS = ("busway", "busway:both", "busway:left", "busway:right")
_MOST_LANES = 20


def _keys() -> list[str]:
    keys = ["lanes:both_ways", *_BUSWAYS]
    for key in ("lanes", *_BUS_COUNTS, *_BUS_LISTS, *_ACCESS_LISTS):
        keys += [key + suffix for suffix in _SUFFIXES]
    return keys


KEYS = _keys()


def car_lanes(tags: Mapping[str, str], direction: str, *, is_one_way: bool) -> float:
    """The lanes in one direction that are not set aside for buses or for turning.

    Args:
        tags: A way's tags, of which KEYS are read.
        direction: "forward" or "backward".
        is_one_way: Whether cars drive in this direction alone. Buses may have a lane against it.

    Returns:
        At least 1, or NaN if the tags give no number. Where they do not say how an odd number is
        shared between the directions, it may be a half.
    """
    opposite = "backward" if direction == "forward" else "forward"
    total = _count(tags, "lanes") - _count(tags, "lanes:both_ways", default=0)
    lanes = _count(tags, f"lanes:{direction}")
    opposite_lanes = _count(tags, f"lanes:{opposite}")
    bus_lanes = _bus_lanes(tags, f":{direction}")
    opposite_bus_lanes = _bus_lanes(tags, f":{opposite}")
    if is_one_way and not math.isnan(opposite_lanes):
        opposite_bus_lanes = opposite_lanes
    all_bus_lanes = max(
        _bus_lanes(tags, ""), _busways(tags, is_one_way), bus_lanes + opposite_bus_lanes
    )
    unplaced_bus_lanes = all_bus_lanes - bus_lanes - opposite_bus_lanes

    if math.isnan(lanes):
        if is_one_way:
            lanes = total - opposite_bus_lanes
        elif not math.isnan(opposite_lanes):
            lanes = total - opposite_lanes
        elif total % 2 == 0:
            lanes = total / 2
        else:
            # An odd lane is most likely the bus lane.
            lanes = (total + bus_lanes - opposite_bus_lanes) / 2
    if math.isnan(lanes):
        return math.nan
    if math.isnan(opposite_lanes):
        opposite_lanes = total - lanes

    # A bus lane of no stated direction is taken from the side that has more lanes.
    if is_one_way:
        bus_lanes += unplaced_bus_lanes
    else:
        surplus = 0 if math.isnan(opposite_lanes) else lanes - opposite_lanes
        bus_lanes += min(max((unplaced_bus_lanes + surplus) / 2, 0), unplaced_bus_lanes)
    return max(min(lanes - bus_lanes, _open_lanes(tags, direction, is_one_way)), 1)


def _count(tags: Mapping[str, str], key: str, default: float = math.nan) -> float:
    try:
        count = float(tags.get(key, "").partition(";")[0])
    except ValueError:
        return default
    return count if 1 <= count <= _MOST_LANES else default


def _bus_lanes(tags: Mapping[str, str], suffix: str) -> float:
    """From a count such as lanes:bus=1, or a list by lane such as bus:lanes=||designated."""
    counts = [_count(tags, key + suffix, default=0) for key in _BUS_COUNTS]
    counts += [tags.get(key + suffix, "").split("|").count("designated") for key in _BUS_LISTS]
    return max(counts)


def _busways(tags: Mapping[str, str], is_one_way: bool) -> int:
    """The bus lanes that the older tags such as busway:right=lane state."""
    keys = [key for key in _BUSWAYS if tags.get(key) in ("lane", "opposite_lane")]
    if "busway:both" in keys or ("busway" in keys and not is_one_way):
        return 2
    return len(keys)


def _open_lanes(tags: Mapping[str, str], direction: str, is_one_way: bool) -> float:
    """The lanes that a list such as access:lanes=yes|yes|no leaves open, or else infinity."""
    for key in _ACCESS_LISTS:
        listed = tags.get(f"{key}:{direction}") or (tags.get(key) if is_one_way else None)
        if listed:
            return sum(access != "no" for access in listed.split("|"))
    return math.inf
