"""The thesis's sky view factor: the mean cosine of the horizon, every 5 degrees.

Each step along a ray is one pass over a row of cells, which the processor does many at a time.
"""

from functools import cache

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints

DIRECTIONS, REACH_M, FLAT_HEIGHT_M = 72, 225, 100


def sky_view(heights_m: Floats, cell_m: float) -> Floats:
    """Beyond the edge, nothing blocks the sky."""
    steps, starts, distances_m = _rays(cell_m)
    padded = np.pad(
        heights_m.astype(np.float32), reach := int(np.abs(steps).max()), constant_values=-1e9
    )
    return _over_heights(padded, reach, steps, starts, (1 / distances_m).astype(np.float32))


def flat_sky_view(is_raised: Bools, cell_m: float) -> Floats:
    """For a class of one height. Only its nearest cell on a ray matters, so bytes will do, to within 0.002."""
    steps, starts, distances_m = _rays(cell_m)
    shades = np.round(255 * (1 - np.cos(np.arctan2(FLAT_HEIGHT_M, distances_m)))).astype(np.uint8)
    padded = np.pad(is_raised * np.uint8(255), reach := int(np.abs(steps).max()))
    return np.where(
        is_raised,
        np.float32(1),
        1 - _over_flat(padded, reach, steps, starts, shades) / np.float32(255 * DIRECTIONS),
    )


@cache
def _rays(cell_m: float) -> tuple[Ints, Ints, Floats]:
    """The cells on each ray as rows and columns, where each ray begins, and each cell's distance."""
    radii = np.arange(1, max(round(REACH_M / cell_m), 1) + 1)
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False)
    rays = [
        np.unique(
            np.round(np.outer(radii, [np.sin(angle), np.cos(angle)]).round(9)).astype(int), axis=0
        )
        for angle in angles
    ]
    steps = np.concatenate(rays)
    return steps, np.cumsum([0, *map(len, rays)]), cell_m * np.hypot(*steps.T)


@njit(cache=True, nogil=True, fastmath=True)
def _over_heights(
    padded: Floats, reach: int, steps: Ints, starts: Ints, inverse_distances: Floats
) -> Floats:
    rows, columns = padded.shape[0] - 2 * reach, padded.shape[1] - 2 * reach
    view, steepest = np.zeros((rows, columns), np.float32), np.empty(columns, np.float32)
    for row in range(rows):
        own, total = padded[row + reach, reach : reach + columns], view[row]
        for ray in range(DIRECTIONS):
            steepest[:] = 0
            for step in range(starts[ray], starts[ray + 1]):
                other = padded[row + reach + steps[step, 0], reach + steps[step, 1] :]
                _raise(steepest, other, own, inverse_distances[step])
            for column in range(columns):
                total[column] += np.float32(1 / DIRECTIONS) / np.sqrt(
                    np.float32(1) + steepest[column] * steepest[column]
                )
    return view


@njit(cache=True, nogil=True, fastmath=True)
def _raise(steepest: Floats, other: Floats, own: Floats, inverse_distance: np.float32) -> None:
    """Floats that are not negative are in the order of their bits, and a maximum of those is vectorised."""
    bits = steepest.view(np.int32)
    for column in range(len(bits)):
        bits[column] = max(
            bits[column],
            np.float32((other[column] - own[column]) * inverse_distance).view(np.int32),
        )


@njit(cache=True, nogil=True)
def _over_flat(padded: Ints, reach: int, steps: Ints, starts: Ints, shades: Ints) -> Ints:
    rows, columns = padded.shape[0] - 2 * reach, padded.shape[1] - 2 * reach
    shaded, darkest = np.zeros((rows, columns), np.uint16), np.empty(columns, np.uint8)
    for row in range(rows):
        total = shaded[row]
        for ray in range(DIRECTIONS):
            darkest[:] = 0
            for step in range(starts[ray], starts[ray + 1]):
                other, shade = (
                    padded[row + reach + steps[step, 0], reach + steps[step, 1] :],
                    shades[step],
                )
                for column in range(columns):
                    darkest[column] = max(darkest[column], np.uint8(other[column] & shade))
            for column in range(columns):
                total[column] += darkest[column]
    return shaded
