"""Who may use a way, and who may pass a node, by OpenStreetMap's access tags.

The keys form a hierarchy (OSM wiki, Key:access), in which the most specific tag that is present
decides. Tags that hold only at certain times, such as `access:conditional`, are not read.

Each function takes a table of tags, with "" for a missing tag. A key that has no column counts as
missing everywhere, so the attributes of a line layer serve as well.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints
from urbanloom.formats.osm.objects import Query

Mode = Literal["foot", "wheelchair", "bicycle", "car", "bus"]

# The keys that apply to each mode, from the most general to the most specific. The key wheelchair
# is not among them, since it says what is physically possible and grants no right of way.
_HIERARCHY: dict[Mode, tuple[str, ...]] = {
    "foot": ("access", "foot"),
    "wheelchair": ("access", "foot"),
    "bicycle": ("access", "vehicle", "bicycle"),
    "car": ("access", "vehicle", "motor_vehicle", "motorcar"),
    "bus": ("access", "vehicle", "motor_vehicle", "psv", "bus"),
}
_ON_FOOT = ("foot", "wheelchair")

_UNSTATED = -1
_CLOSED = 0
_OPEN = 1
# These values shut out the public. Any other, such as destination, lets it in.
_CLOSED_TO_ALL = frozenset({"no", "private", "permit", "military", "delivery"})
# Customers may drive to a shop, but a path for customers is no public right of way. Walkers may
# use a farm track. A mode as the value, as in access=bus, shuts out other vehicles.
_CLOSED_TO_WALKERS = _CLOSED_TO_ALL | {"customers"}
_CLOSED_TO_VEHICLES = _CLOSED_TO_ALL | {"emergency", "agricultural", "forestry", "psv", "bus"}
_SAYING_NOTHING = frozenset({"", "unknown", "use_sidepath"})

_STOPS_MOTOR_VEHICLES = {"access": _CLOSED, "foot": _OPEN, "bicycle": _OPEN}
_LETS_BUSES_PASS = {**_STOPS_MOTOR_VEHICLES, "psv": _OPEN}
_STOPS_WHEELS = {"vehicle": _CLOSED, "wheelchair": _CLOSED}
_STOPS_ALL = {"access": _CLOSED}
_GATES = ("gate", "lift_gate", "sliding_gate", "wicket_gate", "hampshire_gate", "bump_gate")
_OPENINGS = ("", "no", "entrance", "arch", "sally_port", "coupure", "height_restrictor")
_DRIVEN_OVER = ("kerb", "cattle_grid", "toll_booth", "border_control", "checkpoint")
_STILES = ("stile", "horse_stile", "turnstile", "full-height_turnstile", "kissing_gate", "log")
# The tags that each barrier implies. Any other barrier stops motor vehicles, as a bollard does
# (OSM wiki, Tag:barrier=bollard).
_IMPLIED_BY_BARRIER: dict[str, dict[str, int]] = {
    **{barrier: {} for barrier in (*_GATES, *_OPENINGS, *_DRIVEN_OVER)},
    **dict.fromkeys(("bus_trap", "sump_buster"), _LETS_BUSES_PASS),
    **dict.fromkeys(_STILES, _STOPS_WHEELS),
    **dict.fromkeys(("wall", "fence", "hedge", "retaining_wall", "city_wall"), _STOPS_ALL),
}

_ONLY_FORWARD = ("yes", "true", "1")
_ONLY_BACKWARD = ("-1", "reverse")
_ROUNDABOUTS = ("roundabout", "circular")


class Directions(NamedTuple):
    """Whether each way may be used along the order of its nodes, and against it."""

    forward: Bools
    backward: Bools


def way_keys(mode: Mode) -> list[str]:
    """The tags that `way_access` reads."""
    keys = ["wheelchair"] if mode == "wheelchair" else []
    for key in _HIERARCHY[mode]:
        keys += [key, f"{key}:forward", f"{key}:backward"]
    keys += _oneway_keys(mode)
    return keys if mode in _ON_FOOT else [*keys, "highway", "junction"]


def barrier_query(mode: Mode) -> Query:
    """The nodes and tags that `passable_nodes` reads."""
    keys = [*_HIERARCHY[mode], "locked"]
    if mode == "wheelchair":
        keys.append("wheelchair")
    return Query(("barrier", "entrance", "door", "highway=elevator"), keys)


def way_access(tags: pd.DataFrame, mode: Mode, by_default: Bools | bool = True) -> Directions:
    """Which ways a mode may use, in each direction, by their access and one-way tags.

    Args:
        tags: A row for each way, with any of the columns that `way_keys` names.
        mode: Who travels. A wheelchair goes where walkers may, unless wheelchair=no.
        by_default: Whether the class of each way admits the mode. Where it does not, only a tag
            that is more specific than `access` lets it in: access=yes opens no motorway to walkers.
    """
    permitted = permitted_directions(tags, mode, by_default)
    by_oneway = oneway_directions(tags, mode)
    forward = permitted.forward & by_oneway.forward
    backward = permitted.backward & by_oneway.backward
    return Directions(forward, backward)


def permitted_directions(
    tags: pd.DataFrame, mode: Mode, by_default: Bools | bool = True
) -> Directions:
    """As `way_access`, but by the access tags alone."""
    by_default = np.broadcast_to(by_default, len(tags))
    allowed = []
    for direction in Directions._fields:
        is_open = by_default
        for key in _HIERARCHY[mode]:
            stated = _stated(tags, key, mode)
            by_direction = _stated(tags, f"{key}:{direction}", mode)
            stated = np.where(by_direction == _UNSTATED, stated, by_direction)
            is_open = np.where(stated == _UNSTATED, is_open, stated == _OPEN)
            if key == "access":
                is_open &= by_default
        if mode == "wheelchair":
            is_open &= _stated(tags, "wheelchair", mode) != _CLOSED
        allowed.append(is_open)
    return Directions(*allowed)


def oneway_directions(tags: pd.DataFrame, mode: Mode) -> Directions:
    """By the one-way tags alone. Motorways and roundabouts are one-way unless they say not."""
    forward = np.ones(len(tags), bool)
    backward = np.ones(len(tags), bool)
    if mode not in _ON_FOOT:
        backward &= ~has_value(tags, "highway", "motorway")
        backward &= ~has_value(tags, "junction", *_ROUNDABOUTS)
    for key in _oneway_keys(mode):
        is_unstated = has_value(tags, key, "")
        # A reversible road changes its direction by the hour, so neither can be relied on.
        bars_forward = has_value(tags, key, *_ONLY_BACKWARD, "reversible")
        bars_backward = has_value(tags, key, *_ONLY_FORWARD, "reversible")
        forward = np.where(is_unstated, forward, ~bars_forward)
        backward = np.where(is_unstated, backward, ~bars_backward)
    return Directions(forward, backward)


def passable_nodes(tags: pd.DataFrame, mode: Mode) -> Bools:
    """Which nodes a mode may pass.

    Each kind of barrier implies some access tags, and the node's own tags override them key by
    key. A lock counts as access=no. Only barriers, entrances, doors and lifts can stop anyone:
    on other nodes, such as crossings and shops, access tags describe something beside the way.
    The height of a kerb is left to the caller.

    Args:
        tags: A row for each node, with any of the columns that `barrier_query` names.
        mode: Who travels.
    """

    def stated_or_implied(key: str) -> Ints:
        stated = _stated(tags, key, mode)
        implied = _by_value(tags, "barrier", lambda barrier: _implied(barrier, key))
        return np.where(stated == _UNSTATED, implied, stated)

    is_open = (stated_or_implied("access") != _CLOSED) & ~has_value(tags, "locked", "yes")
    for key in _HIERARCHY[mode][1:]:
        access = stated_or_implied(key)
        is_open = np.where(access == _UNSTATED, is_open, access == _OPEN)
    if mode == "wheelchair":
        is_open &= stated_or_implied("wheelchair") != _CLOSED

    can_stop = has_value(tags, "highway", "elevator")
    for key in ("barrier", "entrance", "door"):
        can_stop |= ~has_value(tags, key, "")
    return np.asarray(is_open | ~can_stop)


def has_value(tags: pd.DataFrame, key: str, *values: str) -> Bools:
    """Whether each object's tag has any of some values, in any letter case."""
    return _by_value(tags, key, lambda value: value in values).astype(bool)


def _by_value(tags: pd.DataFrame, key: str, meaning: Callable[[str], int]) -> Ints:
    """The meaning of each object's tag, which is worked out once for each distinct value."""
    if key not in tags:
        return np.full(len(tags), meaning(""), np.int8)
    column = tags[key].array
    if not isinstance(column, pd.Categorical):
        column = pd.Categorical(column)
    meanings = [meaning(value.strip().lower()) for value in column.categories.tolist()]
    return np.asarray(np.array(meanings, np.int8).take(column.codes))


def _stated(tags: pd.DataFrame, key: str, mode: Mode) -> Ints:
    """What one key says. A list such as agricultural;forestry is open if any of its values is."""
    closed_values = _CLOSED_TO_WALKERS if mode in _ON_FOOT else _CLOSED_TO_VEHICLES
    closed_values = closed_values.difference(_HIERARCHY[mode])

    def meaning(tag: str) -> int:
        values = {value.strip() for value in tag.split(";")} - _SAYING_NOTHING
        if not values:
            return _UNSTATED
        return _OPEN if values - closed_values else _CLOSED

    return _by_value(tags, key, meaning)


def _implied(barrier: str, key: str) -> int:
    first_value = barrier.partition(";")[0]
    return _IMPLIED_BY_BARRIER.get(first_value, _STOPS_MOTOR_VEHICLES).get(key, _UNSTATED)


def _oneway_keys(mode: Mode) -> list[str]:
    """From the most general to the most specific. The plain key binds vehicles alone."""
    specific = [f"oneway:{key}" for key in _HIERARCHY[mode][1:]]
    return specific if mode in _ON_FOOT else ["oneway", *specific]
