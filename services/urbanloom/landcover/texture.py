"""Haralick's co-occurrence textures in each pixel's 3 by 3 window."""

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

TEXTURES = ("uniformity", "contrast", "correlation", "variance", "homogeneity", "entropy")
GREY_LEVELS = 64
# The window's 20 pairs of neighbours, in all four directions.
_PAIRS = np.array(
    [
        (a // 3, a % 3, b // 3, b % 3)
        for a in range(9)
        for b in range(a)
        if max(a // 3 - b // 3, abs(a % 3 - b % 3)) == 1
    ]
)


def textures(grey: Ints) -> Floats:
    """Of levels from 0 to GREY_LEVELS - 1. The matrix is symmetric, and the edge repeats outward."""
    return _textures(np.pad(grey.astype(np.uint8), 1, "edge"))


@njit(cache=True, nogil=True)
def _textures(padded: Ints) -> Floats:
    entries = 2 * len(_PAIRS)
    found = np.empty((len(TEXTURES), padded.shape[0] - 2, padded.shape[1] - 2), np.float32)
    matrix, logs = (
        np.zeros((GREY_LEVELS, GREY_LEVELS), np.uint8),
        np.log2(np.arange(entries + 1) / entries),
    )
    nearness, levels = 1 / (1 + np.arange(GREY_LEVELS) ** 2), np.empty((len(_PAIRS), 2), np.int64)
    for row in range(found.shape[1]):
        for column in range(found.shape[2]):
            total = squares = products = counts = np.int64(0)
            homogeneity = entropy = 0.0
            for pair in range(len(_PAIRS)):
                a = np.int64(padded[row + _PAIRS[pair, 0], column + _PAIRS[pair, 1]])
                b = np.int64(padded[row + _PAIRS[pair, 2], column + _PAIRS[pair, 3]])
                levels[pair, 0], levels[pair, 1] = min(a, b), max(a, b)
                matrix[min(a, b), max(a, b)] += 1 + (a == b)
                total, squares, products = (
                    total + a + b,
                    squares + a * a + b * b,
                    products + 2 * a * b,
                )
                homogeneity += nearness[abs(a - b)]
            for pair in range(len(_PAIRS)):
                count = matrix[levels[pair, 0], levels[pair, 1]]
                counts, entropy = counts + count, entropy - logs[count]
            for pair in range(len(_PAIRS)):
                matrix[levels[pair, 0], levels[pair, 1]] = 0
            spread = entries * squares - total**2
            found[0, row, column] = 2 * counts / entries**2
            found[1, row, column] = 2 * (squares - products) / entries
            found[2, row, column] = (entries * products - total**2) / spread if spread else 1
            found[3, row, column] = spread / entries**2
            found[4, row, column] = 2 * homogeneity / entries
            found[5, row, column] = 2 * entropy / entries
    return found
