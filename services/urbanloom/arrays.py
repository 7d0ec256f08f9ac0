"""Names for the kinds of array that the science passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Objects = NDArray[Any]  # Text, or shapely geometries.
Records = (
    Any  # An array with named fields, or one of its rows. Kernels read a field as an attribute.
)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The runs start, start + 1, ... of each count, end to end."""
    return np.asarray(
        np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    )


def evenly(count: int, most: int) -> Ints:
    """At most so many of the positions up to `count`, evenly spread."""
    return np.unique(np.linspace(0, count - 1, most).astype(int))


def offsets(group: Ints, groups: int) -> Ints:
    """Where each group begins once its members are sorted, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(group, minlength=groups))])
