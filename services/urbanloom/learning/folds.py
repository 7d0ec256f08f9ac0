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
    """Hold out one of `folds` whole regions at a time. See `spatial_fold_numbers`.

    Returns:
        For each fold, a mask of the places that it holds out.
    """
    fold_of_place = spatial_fold_numbers(xy, folds, seed, blocks=folds)
    return (fold_of_place == fold for fold in range(fold_of_place.max() + 1))


def spatial_fold_numbers(
    xy: Floats, folds: int, seed: int, *, blocks: int, sample: Floats | None = None
) -> Ints:
    """Spatial block cross-validation, which is the one scheme of every model of a place.

    Near neighbours are alike, so a model that had seen one would flatter itself on the other.
    Places are therefore clustered into compact blocks by k-means, and whole blocks are dealt out
    to the folds at random. Fewer and larger blocks make a harder test.

    Args:
        xy: Coordinates of shape (places, 2), with the same unit on both axes.
        folds: How many folds to make. There are never more than blocks.
        seed: For the start of k-means, and for the deal.
        blocks: How many blocks to make. There are never more than distinct places.
        sample: See `spatial_clusters`.

    Returns:
        Each place's fold, from 0.
    """
    block = spatial_clusters(xy, blocks, seed, sample)
    block_count = block.max() + 1
    if block_count <= folds:
        return block
    fold_of_block = np.random.default_rng(seed).permutation(block_count) % folds
    return np.asarray(fold_of_block[block])


def spatial_clusters(xy: Floats, clusters: int, seed: int, sample: Floats | None = None) -> Ints:
    """Group places into compact clusters by k-means.

    Args:
        xy: Coordinates of shape (places, 2), with the same unit on both axes.
        clusters: How many to make. There are never more than distinct places.
        seed: For the start of k-means.
        sample: The places among which the centres are found, if not all. Every place then joins
            its nearest centre. See `sample_of_cells`.

    Returns:
        Each place's cluster, from 0.
    """
    if sample is None:
        distinct, place = np.unique(xy, axis=0, return_inverse=True)
        if len(distinct) <= clusters:
            return np.asarray(place)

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
