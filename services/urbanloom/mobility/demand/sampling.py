"""Weighted random draws, many at a time."""

import numpy as np

from urbanloom.arrays import Floats, Ints, offsets


def draw_within(group: Ints, weight: Floats, wanted: Ints, rng: np.random.Generator) -> Ints:
    """Draw one member from each wanted group, with a probability in proportion to its weight.

    Args:
        group: Each member's group.
        weight: Each member's weight. Every wanted group must have a weight above 0.
        wanted: The group of each draw.
        rng: The random stream, from which one number is taken for each draw.

    Returns:
        The position of the member that each draw chose.
    """
    usable = np.flatnonzero(weight > 0)
    # NumPy sorts short integers several times faster.
    short_group = group[usable].astype(np.min_scalar_type(group.max()))
    members = usable[np.argsort(short_group, kind="stable")]
    member_group = group[members]
    group_start = offsets(member_group, wanted.max(initial=0) + 1)

    # Each group's probabilities sum to 1, so one running sum holds every group's distribution.
    group_weight = np.bincount(member_group, weight[members])
    probability = weight[members] / group_weight[member_group]
    cumulative = np.append(0, np.cumsum(probability))

    target = cumulative[group_start[wanted]] + rng.random(len(wanted))
    drawn = np.searchsorted(cumulative, target, side="right") - 1
    last_of_group = group_start[wanted + 1] - 1  # Rounding must not lead into the next group.
    return np.asarray(members[np.minimum(drawn, last_of_group)])


def draw_columns(matrix: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of these rows of a matrix of weights, draw a column.

    This is `draw_within` with a group for each row, which needs no sorting and is much faster.
    """
    width = matrix.shape[1]
    # This adds each row from left to right, as `draw_within` does, where `sum` would add in pairs.
    row_weight = np.cumsum(matrix, axis=1)[:, -1]
    probability = matrix / np.where(row_weight > 0, row_weight, 1)[:, None]
    cumulative = np.zeros(matrix.size + 1)
    np.cumsum(probability, out=cumulative[1:])

    row_start = rows * width
    target = cumulative[row_start] + rng.random(len(rows))
    column = np.searchsorted(cumulative, target, side="right") - 1 - row_start
    # Rounding must not lead past the row's last column that has any weight.
    last_column = width - 1 - (matrix[:, ::-1] > 0).argmax(axis=1)
    return np.asarray(np.minimum(column, last_column[rows]))


def integerise(expected: Floats, rng: np.random.Generator) -> Ints:
    """Round fractional counts up or down at random.

    This is "truncate, replicate, sample" (Lovelace and Ballas 2013) with a systematic sample:
    the running sum is shifted by one uniform number and floored. So no row's sum, nor the whole
    sum, is off by one or more.

    Args:
        expected: Counts of any shape.
        rng: The random stream, from which one number is taken.

    Returns:
        Whole counts of the same shape.
    """
    running_total = np.floor(np.cumsum(expected) + rng.random()).astype(int)
    return np.asarray(np.diff(running_total, prepend=0).reshape(expected.shape))
