"""Superpixels: small patches of like colour, from which regions grow.

A superpixel depends only on the pixels near it, so a tile has the same ones as the whole image.
"""

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

SPACING_PX = 8
_ITERATIONS = 4


def slic(colours: Floats, compactness: float) -> Ints:
    """Cuts an image into superpixels by SLIC (Achanta et al. 2012), on a fixed lattice.

    Each cell of the lattice starts a cluster. In each iteration a pixel joins the nearest of the
    four clusters around it, by d² = |colour difference|² + compactness (distance / SPACING_PX)².

    Args:
        colours: The image, (rows, columns, bands), with NaN where it has no data.
        compactness: The squared difference in colour that counts as one step of the lattice.

    Returns:
        Each pixel's superpixel, (rows, columns), or -1 where there is no data. They are connected,
        and numbered in the order of their first pixels.
    """
    rows, columns, _ = colours.shape
    cells_down = -(-rows // SPACING_PX)
    cells_across = -(-columns // SPACING_PX)
    cell_row = np.arange(rows, dtype=np.int32) // SPACING_PX
    cell_column = np.arange(columns, dtype=np.int32) // SPACING_PX
    cluster = cell_row[:, None] * cells_across + cell_column
    cluster[np.isnan(colours[..., 0])] = -1

    spatial_weight = np.float32(compactness / SPACING_PX**2)
    for _ in range(_ITERATIONS):
        centres = _cluster_centres(colours, cluster, cells_down, cells_across)
        _assign_pixels(colours, centres, spatial_weight, cluster)
    return _connected_components(cluster)


@njit(cache=True, nogil=True)
def _cluster_centres(colours: Floats, cluster: Ints, cells_down: int, cells_across: int) -> Floats:
    """Each cluster's mean colour, then its mean row and column from the corner of its cell.

    They are NaN for a cluster that has no pixel.
    """
    bands = colours.shape[2]
    sums = np.zeros((cells_down * cells_across, bands + 2))
    counts = np.zeros((cells_down * cells_across, 1))
    for row in range(cluster.shape[0]):
        for column in range(cluster.shape[1]):
            cell = cluster[row, column]
            if cell < 0:
                continue
            for band in range(bands):
                sums[cell, band] += colours[row, column, band]
            sums[cell, bands] += row - cell // cells_across * SPACING_PX
            sums[cell, bands + 1] += column - cell % cells_across * SPACING_PX
            counts[cell, 0] += 1
    return (sums / counts).astype(np.float32).reshape(cells_down, cells_across, bands + 2)


@njit(cache=True, nogil=True)
def _assign_pixels(
    colours: Floats, centres: Floats, spatial_weight: np.float32, cluster: Ints
) -> None:
    """Gives each pixel to the nearest of the four clusters around it."""
    cells_down, cells_across, _ = centres.shape
    bands = colours.shape[2]
    for row in range(cluster.shape[0]):
        above = (row - SPACING_PX // 2) // SPACING_PX
        for column in range(cluster.shape[1]):
            left = (column - SPACING_PX // 2) // SPACING_PX
            least_distance = np.float32(np.inf)
            for i in range(max(above, 0), min(above + 2, cells_down)):
                for j in range(max(left, 0), min(left + 2, cells_across)):
                    dy = np.float32(row - i * SPACING_PX) - centres[i, j, bands]
                    dx = np.float32(column - j * SPACING_PX) - centres[i, j, bands + 1]
                    distance = spatial_weight * (dy * dy + dx * dx)
                    for band in range(bands):
                        distance += (colours[row, column, band] - centres[i, j, band]) ** 2
                    if distance < least_distance:
                        least_distance = distance
                        cluster[row, column] = i * cells_across + j


@njit(cache=True, nogil=True)
def _connected_components(cluster: Ints) -> Ints:
    """Numbers each connected piece of each cluster, by a flood fill from its first pixel."""
    rows, columns = cluster.shape
    component = np.full(cluster.shape, -1, np.int32)
    count = 0
    # A cluster lies within two cells of the lattice each way, which bounds the stack.
    stack_row = np.empty(4 * SPACING_PX * SPACING_PX, np.int64)
    stack_column = np.empty_like(stack_row)
    for row in range(rows):
        for column in range(columns):
            filling = cluster[row, column]
            if filling < 0 or component[row, column] >= 0:
                continue

            component[row, column] = count
            stack_row[0] = row
            stack_column[0] = column
            depth = 1
            while depth:
                depth -= 1
                y = stack_row[depth]
                x = stack_column[depth]
                for i, j in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    is_inside = 0 <= i < rows and 0 <= j < columns
                    if is_inside and component[i, j] < 0 and cluster[i, j] == filling:
                        component[i, j] = count
                        stack_row[depth] = i
                        stack_column[depth] = j
                        depth += 1
            count += 1
    return component
