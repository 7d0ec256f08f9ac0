"""Splits for cross-validation."""

from collections.abc import Iterator

import numpy as np

from urbanloom.geo.arrays import Bools


def random_folds(rows: int, folds: int, seed: int) -> Iterator[Bools]:
    """Which rows each fold holds out. For rows that are independent, as runs of a simulation are."""
    fold = np.random.default_rng(seed).permutation(rows) % folds
    return (fold == number for number in range(min(folds, rows)))
