"""Roads cut into short straight pieces, and sorted into square bins to find those near a point.

The pieces are plain arrays, since a kernel takes those with the least delay.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numba import njit

from urbanloom.arrays import Floats, Ints, Objects, offsets

# The columns of Pieces.geometry.
MIDDLE_X = 0
MIDDLE_Y = 1
DIRECTION_X = 2
DIRECTION_Y = 3
HALF_LENGTH = 4

# The items of Pieces.bins.
_WEST = 0
_SOUTH = 1
_BIN_SIDE = 2
_BIN_COLUMNS = 3
_BIN_ROWS = 4

_LONGEST_PIECE_M = 40
_SMALLEST_BIN_M = 50.0
_MOST_BINS_ACROSS = 2000


class Pieces(NamedTuple):
    """Straight pieces of road, in the order of their bins, which run along the rows.

    Attributes:
        geometry: Each piece's middle in metres, its direction as a unit vector, and half its
            length in metres, shape (pieces, 5).
        road: The road that each piece is cut from, shape (pieces,).
        bin_starts: Each bin's first piece, and the end of the last bin, shape (bins + 1,).
        bins: The bins' west and south edges and their side in metres, and their numbers of
            columns and of rows.
    """

    geometry: Floats
    road: Ints
    bin_starts: Ints
    bins: Floats


def cut_into_pieces(lines: Objects) -> Pieces:
    """Cuts lines, which are in a CRS of metres, into straight pieces of at most 40 m."""
    segmented = shapely.segmentize(lines, _LONGEST_PIECE_M)
    parts, road_of_part = shapely.get_parts(segmented, return_index=True)
    xy, part_of_vertex = shapely.get_coordinates(parts, return_index=True)

    step = np.diff(xy, axis=0)
    length_m = np.hypot(*step.T)
    is_piece = (part_of_vertex[1:] == part_of_vertex[:-1]) & (length_m > 0)
    middle = (xy[:-1] + step / 2)[is_piece]
    length_m = length_m[is_piece, None]
    geometry = np.column_stack([middle, step[is_piece] / length_m, length_m / 2])
    road = road_of_part[part_of_vertex[1:][is_piece]]

    corner = middle.min(axis=0) if len(middle) else np.zeros(2)
    extent_m = np.ptp(middle, axis=0) if len(middle) else np.zeros(2)
    side_m = max(_SMALLEST_BIN_M, extent_m.max() / _MOST_BINS_ACROSS)
    columns, rows = extent_m // side_m + 1
    column, row = ((middle - corner) // side_m).T
    bin_of_piece = (row * columns + column).astype(int)

    order = np.argsort(bin_of_piece, kind="stable")
    return Pieces(
        geometry=geometry[order],
        road=road[order],
        bin_starts=offsets(bin_of_piece, int(columns * rows)),
        bins=np.array([*corner, side_m, columns, rows]),
    )


@njit(cache=True, nogil=True, inline="always")
def rows_near(bins: Floats, y: float, reach_m: float) -> tuple[int, int]:
    """The start and the stop of the rows of bins that may hold a piece within reach."""
    reach_m += _LONGEST_PIECE_M / 2
    start = int((y - reach_m - bins[_SOUTH]) // bins[_BIN_SIDE])
    stop = int((y + reach_m - bins[_SOUTH]) // bins[_BIN_SIDE]) + 1
    return max(start, 0), min(stop, int(bins[_BIN_ROWS]))


@njit(cache=True, nogil=True, inline="always")
def pieces_near(
    bins: Floats, bin_starts: Ints, row: int, x: float, reach_m: float
) -> tuple[int, int]:
    """The start and the stop of the pieces in one row of bins that may be within reach."""
    reach_m += _LONGEST_PIECE_M / 2
    columns = int(bins[_BIN_COLUMNS])
    start = int((x - reach_m - bins[_WEST]) // bins[_BIN_SIDE])
    stop = int((x + reach_m - bins[_WEST]) // bins[_BIN_SIDE]) + 1
    start = min(max(start, 0), columns)
    stop = min(max(stop, 0), columns)
    return bin_starts[row * columns + start], bin_starts[row * columns + stop]


@njit(cache=True, nogil=True, inline="always")
def offset_from(geometry: Floats, piece: int, x: float, y: float) -> tuple[float, float]:
    """Where a piece's middle lies from a point, in metres along the piece and across it."""
    east_m = geometry[piece, MIDDLE_X] - x
    north_m = geometry[piece, MIDDLE_Y] - y
    along_m = east_m * geometry[piece, DIRECTION_X] + north_m * geometry[piece, DIRECTION_Y]
    across_m = east_m * geometry[piece, DIRECTION_Y] - north_m * geometry[piece, DIRECTION_X]
    return along_m, abs(across_m)
