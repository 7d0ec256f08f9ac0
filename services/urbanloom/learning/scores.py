"""Scores of predictions.

Every argument has a row for each case, and may have a column for each quantity. Each column is
scored apart, so a result has one value for each column, or is a single value.
"""

import numpy as np

from urbanloom.arrays import Floats


def mae(truth: Floats, predicted: Floats) -> Floats:
    """The mean absolute error, in the unit of the truth."""
    return np.asarray(np.abs(truth - predicted).mean(axis=0))


def mse(truth: Floats, predicted: Floats) -> Floats:
    """The mean squared error, in the square of the unit of the truth."""
    return np.asarray(np.square(truth - predicted).mean(axis=0))


def r2(truth: Floats, predicted: Floats) -> Floats:
    """The coefficient of determination, 1 - MSE / variance. It is NaN for a constant truth."""
    varies = np.ptp(truth, axis=0) > 0
    variance = np.where(varies, truth.var(axis=0), np.nan)
    return np.asarray(1 - mse(truth, predicted) / variance)


def coverage(truth: Floats, low: Floats, high: Floats) -> Floats:
    """The share of cases whose truth lies in its interval, ends included."""
    return np.asarray(((low <= truth) & (truth <= high)).mean(axis=0))


def conformal_width(errors: Floats, level: float) -> Floats:
    """Find the half width of a split-conformal interval.

    Of n absolute errors in rising order, it is the one of rank ⌈(n + 1) level⌉, or else the last.
    A new case that is exchangeable with these has a smaller error with that probability.

    Args:
        errors: Of cases that the model did not learn from.
        level: The probability, such as 0.9.

    Returns:
        The half width for each column, in the unit of the errors.
    """
    rank = min(int(np.ceil((len(errors) + 1) * level)), len(errors))
    return np.asarray(np.sort(np.abs(errors), axis=0)[rank - 1])
