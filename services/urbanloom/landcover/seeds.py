"""Small patches of like colour, from which regions grow: SLIC (Achanta et al. 2012) on a fixed lattice.

A patch depends only on the pixels near it, so a tile gives the same patches as the whole image.
"""

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

STEP = 8
_ROUNDS = 4


def seeds(colours: Floats, stiffness: float) -> Ints:
    """Each pixel's patch, or -1 where `colours` (rows, columns, bands) is NaN.

    A step of the lattice counts as much as a squared difference in colour of `stiffness`.
    """
    rows, columns, _ = colours.shape
    across = -(-columns // STEP)
    owner = (np.arange(rows, dtype=np.int32)[:, None] // STEP) * across + np.arange(
        columns, dtype=np.int32
    ) // STEP
    owner[np.isnan(colours[..., 0])] = -1
    for _ in range(_ROUNDS):
        _assign(
            colours,
            _centres(colours, owner, -(-rows // STEP), across),
            np.float32(stiffness / STEP**2),
            owner,
        )
    return _connected(owner)


@njit(cache=True, nogil=True)
def _centres(colours: Floats, owner: Ints, down: int, across: int) -> Floats:
    """Each cell's mean colour, then its mean row and column from the cell's corner. NaN if it has no pixel."""
    bands = colours.shape[2]
    sums, counts = np.zeros((down * across, bands + 2)), np.zeros((down * across, 1))
    for row in range(owner.shape[0]):
        for column in range(owner.shape[1]):
            cell = owner[row, column]
            if cell >= 0:
                for band in range(bands):
                    sums[cell, band] += colours[row, column, band]
                sums[cell, bands] += row - cell // across * STEP
                sums[cell, bands + 1] += column - cell % across * STEP
                counts[cell, 0] += 1
    return (sums / counts).astype(np.float32).reshape(down, across, bands + 2)


@njit(cache=True, nogil=True)
def _assign(colours: Floats, centres: Floats, pull: np.float32, owner: Ints) -> None:
    """Give each pixel to the nearest of the four cells around it."""
    (down, across, _), bands = centres.shape, colours.shape[2]
    for row in range(owner.shape[0]):
        above = (row - STEP // 2) // STEP
        for column in range(owner.shape[1]):
            left, least = (column - STEP // 2) // STEP, np.float32(np.inf)
            for i in range(max(above, 0), min(above + 2, down)):
                for j in range(max(left, 0), min(left + 2, across)):
                    dy = np.float32(row - i * STEP) - centres[i, j, bands]
                    dx = np.float32(column - j * STEP) - centres[i, j, bands + 1]
                    distance = pull * (dy * dy + dx * dx)
                    for band in range(bands):
                        distance += (colours[row, column, band] - centres[i, j, band]) ** 2
                    if distance < least:
                        least, owner[row, column] = distance, i * across + j


@njit(cache=True, nogil=True)
def _connected(owner: Ints) -> Ints:
    """Number each connected piece, in the order of their first pixels."""
    rows, columns = owner.shape
    piece, stack, pieces = (
        np.full(owner.shape, -1, np.int32),
        np.empty((4 * STEP * STEP, 2), np.int64),
        0,
    )
    for row in range(rows):
        for column in range(columns):
            if owner[row, column] < 0 or piece[row, column] >= 0:
                continue
            piece[row, column], stack[0, 0], stack[0, 1], height = pieces, row, column, 1
            while height:
                height -= 1
                y, x = stack[height, 0], stack[height, 1]
                for i, j in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if (
                        0 <= i < rows
                        and 0 <= j < columns
                        and piece[i, j] < 0
                        and owner[i, j] == owner[row, column]
                    ):
                        piece[i, j], stack[height, 0], stack[height, 1] = pieces, i, j
                        height += 1
            pieces += 1
    return piece
