"""Statistics of the pixels in each region. Sums are in 64 bits, and a label of -1 is in none."""

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

STATISTICS = (
    *("min", "max", "range", "sum", "sum_abs", "mean", "mean_abs", "variance", "std", "variation"),
    *("skewness", "kurtosis", "mode", "mode_count", "iqr", "p10", "p25", "median", "p75", "p90"),
)


@njit(cache=True, nogil=True)
def sums(labels: Ints, values: Floats, count: int) -> Floats:
    """Each region's sum and sum of squares."""
    totals = np.zeros((count, 2))
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            region, value = labels[row, column], np.float64(values[row, column])
            if region >= 0:
                totals[region, 0] += value
                totals[region, 1] += value * value
    return totals


@njit(cache=True, nogil=True)
def shape_sums(labels: Ints, count: int) -> Floats:
    """Each region's sums of row, column, row², column² and row by column, and its perimeter."""
    totals, (rows, columns) = np.zeros((count, 6)), labels.shape
    for row in range(rows):
        for column in range(columns):
            region = labels[row, column]
            if region >= 0:
                sides = 0
                for i, j in (
                    (row - 1, column),
                    (row + 1, column),
                    (row, column - 1),
                    (row, column + 1),
                ):
                    sides += not (0 <= i < rows and 0 <= j < columns and labels[i, j] == region)
                for place, term in enumerate(
                    (row, column, row * row, column * column, row * column, sides)
                ):
                    totals[region, place] += term
    return totals


def statistics(labels: Ints, values: Floats, count: int) -> Floats:
    """The thesis's twenty, exactly. One sort of region and value together puts each region's values in order."""
    bits = (values[labels >= 0].astype(np.float32) + np.float32(0)).view(np.uint32)
    keys = labels[labels >= 0].astype(np.uint64) << np.uint64(32) | _in_order(bits, bits >> 31)
    keys.sort()
    low = keys.astype(np.uint32)
    starts = np.searchsorted(keys, np.arange(count + 1, dtype=np.uint64) << np.uint64(32))
    return _of_sorted(_in_order(low, ~low >> 31).view(np.float32), starts)


def _in_order(bits: Ints, is_negative: Ints) -> Ints:
    """Between a float's bits and a whole number that sorts as the float does."""
    return np.asarray(bits ^ (is_negative * np.uint32(0x7FFFFFFF) | np.uint32(0x80000000)))


@njit(cache=True, nogil=True)
def _of_sorted(values: Floats, starts: Ints) -> Floats:
    table = np.zeros((len(starts) - 1, len(STATISTICS)))
    for region in range(len(table)):
        own = values[starts[region] : starts[region + 1]].astype(np.float64)
        total, size, count = own.sum(), np.abs(own).sum(), len(own)
        second = third = fourth = mode = 0.0
        run = longest = 0
        for place, value in enumerate(own):
            off = value - total / count
            second, third, fourth = second + off**2, third + off**3, fourth + off**4
            run = run + 1 if place and value == own[place - 1] else 1
            if run > longest:
                mode, longest = value, run
        row, mean, variance = table[region], total / count, second / count
        row[:9] = (
            own[0],
            own[-1],
            own[-1] - own[0],
            total,
            size,
            mean,
            size / count,
            variance,
            np.sqrt(variance),
        )
        if own[-1] > own[0]:
            row[9] = np.sqrt(variance) / mean if mean else 0
            row[10], row[11] = third / count / variance**1.5, fourth / count / variance**2 - 3
        for column, share in enumerate((0.1, 0.25, 0.5, 0.75, 0.9)):
            below, between = divmod(share * (count - 1), 1)
            row[15 + column] = own[int(below)] + between * (
                own[min(int(below) + 1, count - 1)] - own[int(below)]
            )
        row[12], row[13], row[14] = mode, longest, row[18] - row[16]
    return table
