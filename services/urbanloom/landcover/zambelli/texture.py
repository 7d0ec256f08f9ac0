"""Haralick's co-occurrence textures in each pixel's 3 by 3 window, as in Zambelli (2015)."""

from itertools import product

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

TEXTURES = ("uniformity", "contrast", "correlation", "variance", "homogeneity", "entropy")
_UNIFORMITY, _CONTRAST, _CORRELATION, _VARIANCE, _HOMOGENEITY, _ENTROPY = range(len(TEXTURES))
GREY_LEVELS = 64


def _neighbouring_cells() -> tuple[Ints, Ints]:
    """The rows and the columns of the window's 20 pairs of neighbours, each (pairs, 2)."""
    cells = list(product(range(3), repeat=2))
    rows = []
    columns = []
    for number, (row, column) in enumerate(cells):
        for other_row, other_column in cells[:number]:
            if max(abs(row - other_row), abs(column - other_column)) == 1:
                rows.append((row, other_row))
                columns.append((column, other_column))
    return np.array(rows), np.array(columns)


_PAIR_ROWS, _PAIR_COLUMNS = _neighbouring_cells()


def haralick_textures(grey: Ints) -> Floats:
    """Works out six textures from the grey-level co-occurrence matrix around each pixel.

    The matrix p(i, j) is symmetric, and pools all four directions. Uniformity is Σ p², contrast
    Σ p (i - j)², homogeneity Σ p / (1 + (i - j)²) and entropy -Σ p log₂ p. Variance is that of i,
    and correlation that of i and j, or 1 in an even window. The image's edge repeats outward.

    Args:
        grey: Levels from 0 to GREY_LEVELS - 1, (rows, columns).

    Returns:
        The textures, (TEXTURES, rows, columns).
    """
    return _textures(np.pad(grey.astype(np.uint8), 1, "edge"))


@njit(cache=True, nogil=True)
def _textures(padded: Ints) -> Floats:
    """Sums run over the 20 pairs, not over the matrix, which is nearly empty."""
    rows = padded.shape[0] - 2
    columns = padded.shape[1] - 2
    textures = np.empty((len(TEXTURES), rows, columns), np.float32)

    pairs = len(_PAIR_ROWS)
    entries = 2 * pairs
    log_probability = np.log2(np.arange(entries + 1) / entries)
    closeness = 1 / (1 + np.arange(GREY_LEVELS) ** 2)
    # Only the upper triangle of the matrix is kept, and it is cleared after each pixel.
    matrix = np.zeros((GREY_LEVELS, GREY_LEVELS), np.uint8)
    darker = np.empty(pairs, np.int64)
    lighter = np.empty(pairs, np.int64)

    for row in range(rows):
        for column in range(columns):
            total = squares = products = np.int64(0)
            homogeneity = 0.0
            for pair in range(pairs):
                i = np.int64(padded[row + _PAIR_ROWS[pair, 0], column + _PAIR_COLUMNS[pair, 0]])
                j = np.int64(padded[row + _PAIR_ROWS[pair, 1], column + _PAIR_COLUMNS[pair, 1]])
                darker[pair] = min(i, j)
                lighter[pair] = max(i, j)
                matrix[min(i, j), max(i, j)] += 2 if i == j else 1
                total += i + j
                squares += i * i + j * j
                products += 2 * i * j
                homogeneity += closeness[abs(i - j)]

            counts = np.int64(0)
            entropy = 0.0
            for pair in range(pairs):
                count = matrix[darker[pair], lighter[pair]]
                counts += count
                entropy -= log_probability[count]
            for pair in range(pairs):
                matrix[darker[pair], lighter[pair]] = 0

            # Both are entries² times the true moment, which keeps them whole and exact.
            variance = entries * squares - total**2
            covariance = entries * products - total**2
            textures[_UNIFORMITY, row, column] = 2 * counts / entries**2
            textures[_CONTRAST, row, column] = 2 * (squares - products) / entries
            textures[_CORRELATION, row, column] = covariance / variance if variance else 1
            textures[_VARIANCE, row, column] = variance / entries**2
            textures[_HOMOGENEITY, row, column] = 2 * homogeneity / entries
            textures[_ENTROPY, row, column] = 2 * entropy / entries
    return textures
