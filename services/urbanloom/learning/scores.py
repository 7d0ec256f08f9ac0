"""Scores of predictions. Rows are cases, and each column is scored apart."""

import numpy as np

from urbanloom.arrays import Floats


def mae(truth: Floats, predicted: Floats) -> Floats:
    return np.asarray(np.abs(truth - predicted).mean(axis=0))


def mse(truth: Floats, predicted: Floats) -> Floats:
    return np.asarray(np.square(truth - predicted).mean(axis=0))


def r2(truth: Floats, predicted: Floats) -> Floats:
    """NaN where the truth does not vary."""
    return np.asarray(
        1 - mse(truth, predicted) / np.where(np.ptp(truth, axis=0) > 0, truth.var(axis=0), np.nan)
    )


def coverage(truth: Floats, low: Floats, high: Floats) -> Floats:
    return np.asarray(((low <= truth) & (truth <= high)).mean(axis=0))


def conformal_width(errors: Floats, level: float) -> Floats:
    """The half-width that a new case's error stays within at this level, if it is exchangeable with these."""
    rank = min(int(np.ceil((len(errors) + 1) * level)), len(errors))
    return np.asarray(np.sort(np.abs(errors), axis=0)[rank - 1])
