"""Whether a road runs in a tunnel or on a bridge, by its tags or a layer's columns of that name."""

import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.city.osm.access import has_value

KEYS = ("tunnel", "bridge", "covered", "layer", "location")
_TRUE = ("yes", "y", "true", "t", "1")
_BRIDGES = ("bridge", "viaduct", "movable", "cantilever", "covered", "trestle", "aqueduct")
_BELOW_GROUND = ("-1", "-2", "-3", "-4", "-5")


def is_tunnel(tags: pd.DataFrame) -> Bools:
    """Which roads are enclosed, so that their noise does not reach the ground above.

    A passage through a building, a gallery or a roof at street level is open to its surroundings,
    and counts only if it also lies below ground. A negative `layer` alone may be an open cutting.
    """
    is_enclosed = has_value(tags, "tunnel", *_TRUE, "tunnel")
    is_enclosed |= has_value(tags, "location", "underground")
    is_roofed = has_value(tags, "tunnel", "building_passage", "covered", "passage")
    is_roofed |= has_value(tags, "covered", *_TRUE)
    return is_enclosed | (is_roofed & has_value(tags, "layer", *_BELOW_GROUND))


def is_bridge(tags: pd.DataFrame) -> Bools:
    """Which roads are on a bridge of any kind."""
    return has_value(tags, "bridge", *_TRUE, *_BRIDGES)
