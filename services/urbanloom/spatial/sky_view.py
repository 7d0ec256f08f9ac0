"""The sky view factor of Zambelli (2015): the mean cosine of the horizon, every 5 degrees.

Each step along a ray is one pass over a row of cells, of which the processor does many at a time.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints

DIRECTIONS = 72
REACH_M = 225
FLAT_HEIGHT_M = 100
_FULL_BYTE = 255


class _Rays(NamedTuple):
    """The cells on all the rays from a cell, end to end.

    Attributes:
        steps: The rows and the columns from the cell to each, shape (cells, 2).
        starts: Where each ray begins, and where the last one ends.
        distances_m: To each cell.
        reach: The greatest number of rows or columns in any step.
    """

    steps: Ints
    starts: Ints
    distances_m: Floats
    reach: int


def sky_view(heights_m: Floats, cell_m: float) -> Floats:
    """Gives the share of the sky that is seen from the top of each cell.

    SVF = mean(cos β) over 72 directions, where β is the steepest rise to any cell within 225 m
    (Zambelli 2015). Beyond the edge, nothing blocks the sky.

    Args:
        heights_m: The surface, shape (rows, columns).
        cell_m: The side of a cell.

    Returns:
        Factors from 0 to 1, in the same shape.
    """
    rays = _rays(cell_m)
    padded = np.pad(heights_m.astype(np.float32), rays.reach, constant_values=-1e9)
    inverse_distances = (1 / rays.distances_m).astype(np.float32)
    return _view_over_heights(padded, rays.reach, rays.steps, rays.starts, inverse_distances)


def flat_sky_view(is_raised: Bools, cell_m: float) -> Floats:
    """Gives the same as `sky_view`, to within 0.002, for cells that are all raised by 100 m.

    Only the nearest raised cell on a ray matters then, so its shade is looked up as a byte.

    Args:
        is_raised: Shape (rows, columns).
        cell_m: The side of a cell.

    Returns:
        Factors from 0 to 1, in the same shape.
    """
    rays = _rays(cell_m)
    horizons = np.arctan2(FLAT_HEIGHT_M, rays.distances_m)
    shades = np.round(_FULL_BYTE * (1 - np.cos(horizons))).astype(np.uint8)
    masks = np.pad(is_raised.astype(np.uint8) * np.uint8(_FULL_BYTE), rays.reach)

    shade = _shade_over_flat(masks, rays.reach, rays.steps, rays.starts, shades)
    view = 1 - shade / np.float32(_FULL_BYTE * DIRECTIONS)
    return np.where(is_raised, np.float32(1), view)


@cache
def _rays(cell_m: float) -> _Rays:
    radii = np.arange(1, max(round(REACH_M / cell_m), 1) + 1)
    rays = []
    for angle in np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False):
        # The first rounding keeps a half from falling to either side by a floating-point error.
        points = np.outer(radii, [np.sin(angle), np.cos(angle)]).round(9)
        rays.append(np.unique(np.round(points).astype(int), axis=0))

    steps = np.concatenate(rays)
    starts = np.cumsum([0, *(len(ray) for ray in rays)])
    return _Rays(steps, starts, cell_m * np.hypot(*steps.T), int(np.abs(steps).max()))


@njit(cache=True, nogil=True, fastmath=True)
def _view_over_heights(
    padded: Floats, reach: int, steps: Ints, starts: Ints, inverse_distances: Floats
) -> Floats:
    rows = padded.shape[0] - 2 * reach
    columns = padded.shape[1] - 2 * reach
    view = np.zeros((rows, columns), np.float32)
    steepest = np.empty(columns, np.float32)

    for row in range(rows):
        heights = padded[row + reach, reach : reach + columns]
        row_view = view[row]
        for ray in range(DIRECTIONS):
            steepest[:] = 0
            for step in range(starts[ray], starts[ray + 1]):
                down, across = steps[step]
                others = padded[row + reach + down, reach + across :]
                _keep_steepest(steepest, others, heights, inverse_distances[step])
            for column in range(columns):
                # The cosine of a rise with the slope s is 1 / √(1 + s²).
                secant = np.sqrt(np.float32(1) + steepest[column] * steepest[column])
                row_view[column] += np.float32(1 / DIRECTIONS) / secant
    return view


@njit(cache=True, nogil=True, fastmath=True)
def _keep_steepest(
    steepest: Floats, others: Floats, heights: Floats, inverse_distance: np.float32
) -> None:
    """Raises each slope to that of the rise to another cell, if that is steeper.

    The slopes are compared as integers, since the compiler vectorises a maximum of those. The bits
    of floats that are not negative have the same order as the floats, and a negative one loses.
    """
    bits = steepest.view(np.int32)
    for column in range(len(bits)):
        slope = np.float32((others[column] - heights[column]) * inverse_distance)
        bits[column] = max(bits[column], slope.view(np.int32))


@njit(cache=True, nogil=True)
def _shade_over_flat(masks: Ints, reach: int, steps: Ints, starts: Ints, shades: Ints) -> Ints:
    """The sum over the rays of the darkest shade on each. A mask has all its bits set, or none."""
    rows = masks.shape[0] - 2 * reach
    columns = masks.shape[1] - 2 * reach
    total = np.zeros((rows, columns), np.uint16)
    darkest = np.empty(columns, np.uint8)

    for row in range(rows):
        row_total = total[row]
        for ray in range(DIRECTIONS):
            darkest[:] = 0
            for step in range(starts[ray], starts[ray + 1]):
                down, across = steps[step]
                others = masks[row + reach + down, reach + across :]
                shade = shades[step]
                for column in range(columns):
                    darkest[column] = max(darkest[column], np.uint8(others[column] & shade))
            for column in range(columns):
                row_total[column] += darkest[column]
    return total
