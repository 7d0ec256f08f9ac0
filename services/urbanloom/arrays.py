"""Names for the kinds of array that the science passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Objects = NDArray[Any]  # Text, or shapely geometries.
# An array with named fields, or one of its rows. Kernels read a field as an attribute.
Records = Any


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Runs of consecutive integers, end to end: starts [5, 0] and counts [2, 1] give [5, 6, 0]."""
    first_positions = np.cumsum(counts) - counts
    return np.asarray(np.repeat(starts - first_positions, counts) + np.arange(counts.sum()))


def evenly(count: int, most: int) -> Ints:
    """At most `most` of the positions below `count`, evenly spread."""
    return np.unique(np.linspace(0, count - 1, most).astype(int))


def offsets(group: Ints, groups: int) -> Ints:
    """Where each group begins once its members are sorted, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(group, minlength=groups))])
