"""Smooth fields on a fine grid, from their values on a coarse lattice."""

from collections.abc import Callable

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.spatial.grids import Grid


def interpolated(fields: Callable[[Floats], Floats], grid: Grid, spacing_m: float) -> Floats:
    """Fields by cells. The lattice is tied to the origin of the CRS, so every tile has the same one."""
    if spacing_m <= 1.5 * grid.transform.a:
        return fields(grid.middles())
    xs = grid.transform.c + grid.transform.a * (np.arange(grid.shape[1]) + 0.5)
    ys = grid.transform.f + grid.transform.e * (np.arange(grid.shape[0]) + 0.5)
    (node_xs, across), (node_ys, down) = _weights(xs, spacing_m), _weights(ys, spacing_m)
    nodes = np.column_stack([axis.ravel() for axis in np.meshgrid(node_xs, node_ys)])
    values = fields(nodes).astype(np.float32).reshape(-1, len(node_ys), len(node_xs))
    return np.asarray((down @ (values @ across.T)).reshape(len(values), -1))


def _weights(places: Floats, spacing_m: float) -> tuple[Floats, Floats]:
    nodes = spacing_m * np.arange(places.min() // spacing_m, places.max() // spacing_m + 2)
    return nodes, np.maximum(1 - np.abs(places[:, None] - nodes) / spacing_m, 0).astype(np.float32)
