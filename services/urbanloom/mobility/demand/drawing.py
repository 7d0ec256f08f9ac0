"""Weighted draws."""

import numpy as np

from urbanloom.arrays import Floats, Ints, offsets


def draw_within(group: Ints, weight: Floats, wanted: Ints, random: np.random.Generator) -> Ints:
    """For each wanted group, one of its members by weight. Each wanted group must have some weight."""
    usable = np.flatnonzero(weight > 0)
    members = usable[np.argsort(group[usable], kind="stable")]
    bounds = offsets(group[members], wanted.max(initial=0) + 1)
    share = weight[members] / np.bincount(group[members], weight[members])[group[members]]
    below = np.append(0, np.cumsum(share))
    drawn = (
        np.searchsorted(below, below[bounds[wanted]] + random.random(len(wanted)), side="right") - 1
    )
    return np.asarray(members[np.minimum(drawn, bounds[wanted + 1] - 1)])


def draw_columns(matrix: Floats, rows: Ints, random: np.random.Generator) -> Ints:
    """For each of these rows, a column by its weight there."""
    width = matrix.shape[1]
    return np.asarray(
        draw_within(np.arange(matrix.size) // width, matrix.ravel(), rows, random) % width
    )


def whole_counts(expected: Floats, random: np.random.Generator) -> Ints:
    """Each value rounded up or down at random, so that no sum along a row, nor the whole, is off by one or more.

    This is "truncate, replicate, sample" (Lovelace and Ballas 2013), with a systematic sample.
    """
    running = np.floor(np.cumsum(expected) + random.random()).astype(int)
    return np.asarray(np.diff(running, prepend=0).reshape(expected.shape))
