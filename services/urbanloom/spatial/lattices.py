"""Smooth fields on a fine grid, from their values on a coarse lattice.

The lattice is tied to the origin of the CRS, so every tile of a map has the same one.
"""

from collections.abc import Callable

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.spatial.grids import Grid

# A lattice saves too little unless its spacing is more than so many cells.
_LEAST_SPACING_CELLS = 1.5


def interpolate(fields: Callable[[Floats], Floats], grid: Grid, spacing_m: float) -> Floats:
    """Computes fields at the nodes of a lattice, and interpolates them bilinearly to the cells.

    Args:
        fields: Takes points of shape (points, 2), and gives values of shape (fields, points).
        grid: The cells, with north up, in a CRS of metres.
        spacing_m: The distance between nodes. If it is small, every cell is computed.

    Returns:
        The values, shape (fields, cells).
    """
    if _is_too_fine(spacing_m, grid):
        return fields(grid.middles())

    def on_axes(xs: Floats, ys: Floats) -> Floats:
        nodes = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
        return fields(nodes).astype(np.float32).reshape(-1, len(ys), len(xs))

    values = interpolate_from_axes(on_axes, grid, spacing_m)
    return values.reshape(len(values), -1)


def interpolate_from_axes(
    fields: Callable[[Floats, Floats], Floats], grid: Grid, spacing_m: float
) -> Floats:
    """Does the same as `interpolate`, for fields that are computed a row at a time.

    Args:
        fields: Takes the columns' x and the rows' y, and gives values of shape
            (fields, rows, columns).
        grid: The cells, with north up, in a CRS of metres.
        spacing_m: The distance between nodes. If it is small, every cell is computed.

    Returns:
        The values, shape (fields, rows, columns).
    """
    xs, ys = cell_axes(grid)
    if _is_too_fine(spacing_m, grid):
        return fields(xs, ys)

    node_xs, column_weights = _linear_weights(xs, spacing_m)
    node_ys, row_weights = _linear_weights(ys, spacing_m)
    return np.asarray(row_weights @ (fields(node_xs, node_ys) @ column_weights.T))


def cell_axes(grid: Grid) -> tuple[Floats, Floats]:
    """The x of the middle of each column, and the y of the middle of each row."""
    rows, columns = grid.shape
    xs = grid.transform.c + grid.transform.a * (np.arange(columns) + 0.5)
    ys = grid.transform.f + grid.transform.e * (np.arange(rows) + 0.5)
    return xs, ys


def _is_too_fine(spacing_m: float, grid: Grid) -> bool:
    return bool(spacing_m <= _LEAST_SPACING_CELLS * grid.transform.a)


def _linear_weights(positions: Floats, spacing_m: float) -> tuple[Floats, Floats]:
    """The nodes around some positions on an axis, and their weights, shape (positions, nodes)."""
    nodes = spacing_m * np.arange(positions.min() // spacing_m, positions.max() // spacing_m + 2)
    weights = np.maximum(1 - np.abs(positions[:, None] - nodes) / spacing_m, 0)
    return nodes, weights.astype(np.float32)
