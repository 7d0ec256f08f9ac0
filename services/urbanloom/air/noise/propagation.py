"""How sound spreads from roads over hard, open ground, with nothing in its way."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numba import njit
from numpy import float32

from urbanloom.arrays import Floats, Objects
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.lattices import cell_axes, interpolate_from_axes
from urbanloom.spatial.pieces import (
    DIRECTION_X,
    DIRECTION_Y,
    HALF_LENGTH,
    MIDDLE_X,
    MIDDLE_Y,
    cut_into_pieces,
)

RECEIVER_HEIGHT_M = 4.0
REACH_M = 500.0
# The sound of distant roads varies slowly, so it is computed on a coarse lattice. Between these
# two distances, a piece of road passes gradually from the near sum to the far one.
_FADE_START_M = 40.0
_FADE_END_M = 120.0
_FAR_LATTICE_M = 30
# Beyond so many times its half length, a piece of road passes for a point.
_POINT_DISTANCE_RATIO = 8


@dataclass(frozen=True)
class LineSources:
    """Straight pieces of road that emit sound.

    Attributes:
        geometry: Each piece's middle, direction and half length in metres, as in `spatial.pieces`.
        powers: In pW for each metre, shape (pieces, cases). A case is one state of the traffic.
    """

    geometry: Floats
    powers: Floats


def line_sources(lines: Objects, powers: Floats) -> LineSources:
    """Cuts roads into straight sources.

    The two directions of a road lie on one line, so they become one source with the sum of their
    powers. Silent pieces are left out.

    Args:
        lines: The roads in a CRS of metres, shape (roads,).
        powers: In pW for each metre, shape (roads, cases).
    """
    pieces = cut_into_pieces(lines)
    geometry = pieces.geometry

    # These products are the same for a direction and its opposite.
    slope = geometry[:, DIRECTION_X] * geometry[:, DIRECTION_Y]
    flatness = geometry[:, DIRECTION_X] ** 2
    identity = np.column_stack([geometry[:, [MIDDLE_Y, MIDDLE_X, HALF_LENGTH]], slope, flatness])
    _, first, source_of_piece = np.unique(
        identity.round(4), axis=0, return_index=True, return_inverse=True
    )

    summed = np.zeros((len(first), powers.shape[1]))
    np.add.at(summed, source_of_piece, powers[pieces.road])
    is_audible = summed.any(axis=1)
    return LineSources(geometry[first[is_audible]], summed[is_audible])


def intensities(sources: LineSources, grid: Grid) -> Floats:
    """Gives the intensity of the sound in each cell, 4 m above the ground.

    Each metre of road radiates into a half space. A straight piece of power W' that is seen under
    the angle θ, from a distance d to its line, so gives I = W' θ / (2π d). Pieces count up to
    500 m away.

    Args:
        sources: The roads, in the grid's CRS.
        grid: The cells, in a CRS of metres.

    Returns:
        The intensity in pW/m², shape (cases, rows, columns).
    """
    west_south = grid.corners.min(axis=0) - REACH_M - _FAR_LATTICE_M
    east_north = grid.corners.max(axis=0) + REACH_M + _FAR_LATTICE_M
    middles = sources.geometry[:, [MIDDLE_X, MIDDLE_Y]]
    is_in_reach = ((west_south <= middles) & (middles <= east_north)).all(axis=1)
    nearby = LineSources(sources.geometry[is_in_reach], sources.powers[is_in_reach])

    near = _on_axes(nearby, *cell_axes(grid), is_far=False)
    far = interpolate_from_axes(partial(_on_axes, nearby, is_far=True), grid, _FAR_LATTICE_M)
    return near + far


def _on_axes(sources: LineSources, xs: Floats, ys: Floats, *, is_far: bool) -> Floats:
    """The near or the far sum at each crossing of xs, which rise, and ys."""
    powers = sources.powers.astype(np.float32)
    return _add_sources(sources.geometry, powers, xs, ys, is_far)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add_sources(geometry: Floats, powers: Floats, xs: Floats, ys: Floats, is_far: bool) -> Floats:
    """Adds each piece to the cells around it.

    The innermost loops run along a row in 32 bits and have no jumps, so that the processor does
    many cells at a time.
    """
    cases = powers.shape[1]
    total = np.zeros((cases, len(ys), len(xs)), np.float32)
    east_m = np.empty(len(xs), np.float32)
    transfer = np.empty(len(xs), np.float32)
    reach_m = REACH_M if is_far else _FADE_END_M

    for piece in range(len(geometry)):
        middle_x = geometry[piece, MIDDLE_X]
        direction_x = float32(geometry[piece, DIRECTION_X])
        direction_y = float32(geometry[piece, DIRECTION_Y])
        half_m = float32(geometry[piece, HALF_LENGTH])
        first = np.searchsorted(xs, middle_x - reach_m)
        columns = np.searchsorted(xs, middle_x + reach_m) - first
        if columns == 0:
            continue
        for column in range(columns):
            east_m[column] = middle_x - xs[first + column]

        for row in range(len(ys)):
            north_m = float32(geometry[piece, MIDDLE_Y] - ys[row])
            if abs(north_m) >= reach_m:
                continue
            for column in range(columns):
                along_m = east_m[column] * direction_x + north_m * direction_y
                across_m = east_m[column] * direction_y - north_m * direction_x
                weight = _weight(along_m * along_m + across_m * across_m, is_far)
                transfer[column] = weight * _spreading(along_m, across_m, half_m)
            for case in range(cases):
                cells = total[case, row, first:]
                power = powers[piece, case]
                for column in range(columns):
                    cells[column] += power * transfer[column]
    return total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _weight(squared_distance: float32, is_far: bool) -> float32:
    """The share of a piece that belongs to the far sum, or to the near one."""
    beyond_start = squared_distance - float32(_FADE_START_M**2)
    far_share = beyond_start * float32(1 / (_FADE_END_M**2 - _FADE_START_M**2))
    far_share = min(max(far_share, float32(0)), float32(1))
    weight = far_share if is_far else float32(1) - far_share
    return weight if squared_distance < float32(REACH_M**2) else float32(0)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _spreading(along_m: float32, across_m: float32, half_m: float32) -> float32:
    """The intensity that a piece gives for each unit of its power: θ / (2π d)."""
    squared_to_line = across_m * across_m + float32(RECEIVER_HEIGHT_M**2)
    squared_to_middle = squared_to_line + along_m * along_m
    squared_half = half_m * half_m
    length_m = half_m + half_m

    to_line_m = np.sqrt(squared_to_line)
    angle = _arctan2(length_m * to_line_m, squared_to_middle - squared_half)
    is_point = squared_to_middle >= float32(_POINT_DISTANCE_RATIO**2) * squared_half
    numerator = length_m if is_point else angle
    denominator = squared_to_middle if is_point else to_line_m
    return numerator / denominator * float32(1 / (2 * np.pi))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _arctan2(y: float32, x: float32) -> float32:
    """For y > 0, to the precision of 32 bits (Abramowitz and Stegun 1964, formula 4.4.49).

    The library's function takes one cell at a time, and most of the time of a map.
    """
    ratio = min(y, abs(x)) / max(y, abs(x))
    square = ratio * ratio
    series = float32(0.0028662257)
    series = series * square - float32(0.0161657367)
    series = series * square + float32(0.0429096138)
    series = series * square - float32(0.0752896400)
    series = series * square + float32(0.1065626393)
    series = series * square - float32(0.1420889944)
    series = series * square + float32(0.1999355085)
    series = series * square - float32(0.3333314528)
    angle = ratio * (series * square + float32(1))

    angle = float32(np.pi / 2) - angle if y > abs(x) else angle
    return float32(np.pi) - angle if x < 0 else angle
