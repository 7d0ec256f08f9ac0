"""Roads cut into short straight pieces, sorted into bins so that those near a point are quick to find."""

from typing import NamedTuple

import numpy as np
import shapely
from numba import njit

from urbanloom.arrays import Floats, Ints, Objects, offsets

_LONGEST_M, _LEAST_BIN_M, _MOST_BINS = 40, 50.0, 2000


class Pieces(NamedTuple):
    ends: Floats  # x and y of the middle, the direction as a unit vector, and half the length.
    road: Ints
    starts: Ints  # Where each bin's pieces begin. Bins run along the rows.
    frame: Floats  # West, south, the side of a bin, and how many there are across and up.


def cut(lines: Objects) -> Pieces:
    parts, road = shapely.get_parts(shapely.segmentize(lines, _LONGEST_M), return_index=True)
    xy, part = shapely.get_coordinates(parts, return_index=True)
    step = np.diff(xy, axis=0)
    length_m = np.hypot(*step.T)
    kept = (part[1:] == part[:-1]) & (length_m > 0)
    middle, length_m = (xy[:-1] + step / 2)[kept], length_m[kept, None]
    corner, span = (middle.min(axis=0), np.ptp(middle, axis=0)) if kept.any() else np.zeros((2, 2))
    side = max(_LEAST_BIN_M, span.max() / _MOST_BINS)
    (across, up), (column, row) = span // side + 1, ((middle - corner) // side).T
    order = np.argsort(bins := (row * across + column).astype(int), kind="stable")
    ends = np.column_stack([middle, step[kept] / length_m, length_m / 2])[order]
    return Pieces(
        ends,
        road[part[1:][kept]][order],
        offsets(bins, int(across * up)),
        np.array([*corner, side, across, up]),
    )


@njit(cache=True, nogil=True, inline="always")
def rows_near(frame: Floats, y: float, reach_m: float) -> tuple[int, int]:
    """The range of the rows of bins that may hold a piece within reach."""
    reach_m += _LONGEST_M / 2
    return max(int((y - reach_m - frame[1]) // frame[2]), 0), min(
        int((y + reach_m - frame[1]) // frame[2]) + 1, int(frame[4])
    )


@njit(cache=True, nogil=True, inline="always")
def pieces_near(frame: Floats, starts: Ints, row: int, x: float, reach_m: float) -> tuple[int, int]:
    """The range of those pieces in one row of bins."""
    across, reach_m = int(frame[3]), reach_m + _LONGEST_M / 2
    first = min(max(int((x - reach_m - frame[0]) // frame[2]), 0), across)
    last = min(max(int((x + reach_m - frame[0]) // frame[2]) + 1, 0), across)
    return starts[row * across + first], starts[row * across + last]


@njit(cache=True, nogil=True, inline="always")
def seen_from(ends: Floats, piece: int, x: float, y: float) -> tuple[float, float]:
    """How far along its line a piece's middle is from the point's foot, and how far the point is off that line."""
    east, north = ends[piece, 0] - x, ends[piece, 1] - y
    return east * ends[piece, 2] + north * ends[piece, 3], abs(
        east * ends[piece, 3] - north * ends[piece, 2]
    )
