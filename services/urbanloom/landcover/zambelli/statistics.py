"""The twenty statistics that Zambelli (2015) takes of each layer within each object."""

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

STATISTICS = (
    *("min", "max", "range", "sum", "sum_abs", "mean", "mean_abs", "variance", "std", "variation"),
    *("skewness", "kurtosis", "mode", "mode_count", "iqr", "p10", "p25", "median", "p75", "p90"),
)
_SIGN_BIT = np.uint32(0x80000000)
_OTHER_BITS = np.uint32(0x7FFFFFFF)
_REGION_SHIFT = np.uint64(32)


def zonal_statistics(labels: Ints, values: Floats, count: int) -> Floats:
    """Works out the statistics of each region exactly, without a histogram.

    Moments are those of the population, kurtosis is the excess, and percentiles are interpolated.

    Args:
        labels: Each pixel's region, (rows, columns), or -1 for none.
        values: The layer, in the same shape.
        count: The number of regions, each of which has a pixel.

    Returns:
        A table of (regions, STATISTICS).
    """
    # A key holds the region in its upper half and the value in its lower, so that one sort puts
    # each region's values in order. Adding zero turns -0.0 into 0.0.
    in_region = labels >= 0
    bits = (values[in_region].astype(np.float32) + np.float32(0)).view(np.uint32)
    keys = labels[in_region].astype(np.uint64) << _REGION_SHIFT | _flip(bits, sign=bits >> 31)
    keys.sort()

    lower_half = keys.astype(np.uint32)
    sorted_values = _flip(lower_half, sign=~lower_half >> 31).view(np.float32)
    starts = np.searchsorted(keys, np.arange(count + 1, dtype=np.uint64) << _REGION_SHIFT)
    return _statistics_of_sorted(sorted_values, starts)


def _flip(bits: Ints, sign: Ints) -> Ints:
    """Converts a float's bits to a whole number that sorts as the float does, or back.

    The sign bit is flipped, and so are the other bits where the float's sign bit is 1.
    """
    return np.asarray(bits ^ (sign * _OTHER_BITS | _SIGN_BIT))


@njit(cache=True, nogil=True)
def _statistics_of_sorted(sorted_values: Floats, starts: Ints) -> Floats:
    table = np.zeros((len(starts) - 1, len(STATISTICS)))
    for region in range(len(table)):
        values = sorted_values[starts[region] : starts[region + 1]].astype(np.float64)
        count = len(values)
        least = values[0]
        greatest = values[-1]
        total = values.sum()
        absolute_total = np.abs(values).sum()
        mean = total / count

        squares = cubes = fourth_powers = mode = 0.0
        run = longest_run = 0
        for position, value in enumerate(values):
            deviation = value - mean
            squares += deviation**2
            cubes += deviation**3
            fourth_powers += deviation**4
            run = run + 1 if position and value == values[position - 1] else 1
            if run > longest_run:
                mode = value
                longest_run = run

        variance = squares / count
        std = np.sqrt(variance)
        variation = skewness = kurtosis = 0.0
        if greatest > least:
            variation = std / mean if mean else 0.0
            skewness = cubes / count / variance**1.5
            kurtosis = fourth_powers / count / variance**2 - 3

        lower_quartile = _quantile(values, 0.25)
        upper_quartile = _quantile(values, 0.75)
        table[region] = (
            least,
            greatest,
            greatest - least,
            total,
            absolute_total,
            mean,
            absolute_total / count,
            variance,
            std,
            variation,
            skewness,
            kurtosis,
            mode,
            float(longest_run),
            upper_quartile - lower_quartile,
            _quantile(values, 0.1),
            lower_quartile,
            _quantile(values, 0.5),
            upper_quartile,
            _quantile(values, 0.9),
        )
    return table


@njit(cache=True, nogil=True, inline="always")
def _quantile(sorted_values: Floats, share: float) -> float:
    last = len(sorted_values) - 1
    whole, fraction = divmod(share * last, 1)
    below = sorted_values[int(whole)]
    above = sorted_values[min(int(whole) + 1, last)]
    return float(below + fraction * (above - below))
