"""Splits for cross-validation."""

from collections.abc import Iterator

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints

_MOST_CLUSTERED_CELLS = 20_000


def random_folds(rows: int, folds: int, seed: int) -> Iterator[Bools]:
    """Deal rows out at random. This suits independent rows, such as runs of a simulation.

    Args:
        rows: How many there are.
        folds: How many folds to make. There are never more than rows.
        seed: For the shuffle.

    Returns:
        For each fold, a mask of the rows that it holds out.
    """
    fold_of_row = np.random.default_rng(seed).permutation(rows) % folds
    return (fold_of_row == fold for fold in range(min(folds, rows)))


def spatial_folds(xy: Floats, folds: int, seed: int) -> Iterator[Bools]:
    """Hold out one k-means cluster of places at a time.

    Near neighbours are alike, so a model that had seen one would flatter itself on the other.

    Args:
        xy: Coordinates of shape (places, 2), with the same unit on both axes.
        folds: How many folds to make. There are never more than distinct places.
        seed: For the start of k-means.

    Returns:
        For each fold, a mask of the places that it holds out.
    """
    fold_of_place = spatial_clusters(xy, folds, seed)
    return (fold_of_place == fold for fold in range(fold_of_place.max() + 1))


def spatial_clusters(xy: Floats, clusters: int, seed: int, sample: Floats | None = None) -> Ints:
    """Number the places by the clusters that `spatial_folds` holds out.

    Args:
        xy: Coordinates of shape (places, 2), with the same unit on both axes.
        clusters: How many to make. There are never more than distinct places.
        seed: For the start of k-means.
        sample: The places among which the centres are found, if not all. Every place then joins
            its nearest centre. See `sample_of_cells`.

    Returns:
        Each place's cluster, from 0.
    """
    from sklearn.cluster import KMeans  # Slow to import.

    clustered = xy if sample is None else sample
    middle = clustered.mean(axis=0)
    distinct_places = len(np.unique(clustered, axis=0))
    k_means = KMeans(min(clusters, distinct_places), n_init=1, random_state=seed)
    k_means.fit(clustered - middle)
    return np.asarray(k_means.labels_ if sample is None else k_means.predict(xy - middle))


def sample_of_cells(xy: Floats, seed: int) -> Floats:
    """Up to 20,000 places at random, which fix the clusters of millions of cells well enough."""
    if len(xy) <= _MOST_CLUSTERED_CELLS:
        return xy
    chosen = np.random.default_rng(seed).choice(len(xy), _MOST_CLUSTERED_CELLS, replace=False)
    return xy[chosen]
