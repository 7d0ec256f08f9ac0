"""Sums over the pixels of each region. They are in 64 bits, and a label of -1 is in no region."""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints


class ValueSums(NamedTuple):
    """For each region, the sum of its pixels' values and that of their squares."""

    total: Floats
    squares: Floats


class ShapeSums(NamedTuple):
    """For each region, sums of its pixels' positions and of their products, and its perimeter."""

    row: Floats
    column: Floats
    row_squared: Floats
    column_squared: Floats
    row_by_column: Floats
    perimeter: Floats


def value_sums(labels: Ints, values: Floats, count: int) -> ValueSums:
    """Sums a layer over each region.

    Args:
        labels: Each pixel's region, (rows, columns).
        values: The layer, in the same shape.
        count: The number of regions.

    Returns:
        The sums, from which means and variances follow.
    """
    return ValueSums(*_value_sums(labels, values, count).T)


def shape_sums(labels: Ints, count: int) -> ShapeSums:
    """Sums the positions of each region's pixels.

    Args:
        labels: Each pixel's region, (rows, columns).
        count: The number of regions.

    Returns:
        The raw moments up to the second order, and the perimeters, in pixels.
    """
    return ShapeSums(*_shape_sums(labels, count).T)


@njit(cache=True, nogil=True)
def _value_sums(labels: Ints, values: Floats, count: int) -> Floats:
    """The columns are the fields of ValueSums."""
    sums = np.zeros((count, 2))
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            region = labels[row, column]
            value = np.float64(values[row, column])
            if region >= 0:
                sums[region, 0] += value
                sums[region, 1] += value * value
    return sums


@njit(cache=True, nogil=True)
def _shape_sums(labels: Ints, count: int) -> Floats:
    """The columns are the fields of ShapeSums."""
    sums = np.zeros((count, 6))
    rows, columns = labels.shape
    for row in range(rows):
        for column in range(columns):
            region = labels[row, column]
            if region < 0:
                continue

            outer_sides = 4
            for i, j in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                if 0 <= i < rows and 0 <= j < columns and labels[i, j] == region:
                    outer_sides -= 1
            terms = (row, column, row * row, column * column, row * column, outer_sides)
            for field, term in enumerate(terms):
                sums[region, field] += term
    return sums
