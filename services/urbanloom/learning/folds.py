"""Splits for cross-validation."""

from collections.abc import Iterator

import numpy as np

from urbanloom.arrays import Bools, Floats


def random_folds(rows: int, folds: int, seed: int) -> Iterator[Bools]:
    """Which rows each fold holds out. For rows that are independent, as runs of a simulation are."""
    fold = np.random.default_rng(seed).permutation(rows) % folds
    return (fold == number for number in range(min(folds, rows)))


def spatial_folds(xy: Floats, folds: int, seed: int) -> Iterator[Bools]:
    """Each fold holds out one cluster of places, since near neighbours would give each other away."""
    from sklearn.cluster import KMeans  # Slow to import.

    clusters = min(folds, len(np.unique(xy, axis=0)))
    fold = KMeans(clusters, n_init=1, random_state=seed).fit_predict(xy - xy.mean(axis=0))
    return (fold == number for number in range(clusters))
