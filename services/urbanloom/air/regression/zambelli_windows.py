"""Zambelli's (2015) predictors: presence, distance and sky view, averaged over square windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import shapely
from scipy import ndimage

from urbanloom.air.regression.land_use import ROADS, LandUse
from urbanloom.air.regression.sites import Predictor
from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.traffic import ROAD_CLASSES
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import burn
from urbanloom.spatial.sky_view import REACH_M, flat_sky_view, sky_view

CELL_M = 5
WINDOW_CELLS = (3, 5, 9, 15, 21, 27, 33, 39, 45)
TUNNEL = "tunnel"

# Whether each measure rises or falls with more of a class nearby.
_MEASURE_SIGNS = {"presence": 1, "distance": -1, "skyview": -1}
_FARTHEST_M = 500
_MARGIN_M = _FARTHEST_M + CELL_M * (max(WINDOW_CELLS) // 2 + 1)
# Only the distances need the whole margin, so all the measures are kept for a smaller grid.
_TRIMMED_CELLS = (_FARTHEST_M - REACH_M) // CELL_M
_INNER = np.s_[_TRIMMED_CELLS:-_TRIMMED_CELLS, _TRIMMED_CELLS:-_TRIMMED_CELLS]
_FLAT_CLASSES = ("grass", "water")


@dataclass(frozen=True, eq=False)
class Windows:
    """Measures the predictors of Zambelli (2015) in a city, on a grid of 5 m.

    Each class of cover, each class of road and the tunnels have three measures: whether they are
    present in a cell, the distance to them up to 500 m, and the sky view that they leave. Each is
    averaged over nine windows, of 3 to 45 cells across. A name is such as tree_distance_9.
    """

    land_use: LandUse

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """In the order of the columns of `at`."""
        layer_of_kind = {name: name for name in self.land_use.stack.classes}
        layer_of_kind |= dict.fromkeys([*ROAD_CLASSES.index, TUNNEL], ROADS)
        layer_signs = self.land_use.signs | {ROADS: 1}

        predictors = {}
        for kind, measure, size in product(layer_of_kind, _MEASURE_SIGNS, WINDOW_CELLS):
            layer = layer_of_kind[kind]
            sign = layer_signs[layer] * _MEASURE_SIGNS[measure]
            predictors[f"{kind}_{measure}_{size}"] = Predictor(layer, size * CELL_M // 2, sign)
        return predictors

    def at(self, xy: Floats) -> Floats:
        """All the predictors at some points, shape (points, predictors)."""
        return np.vstack([self._at_cluster(point[None], list(self.predictors)) for point in xy])

    def on(self, grid: Grid, names: Sequence[str]) -> Floats:
        """Some predictors in the cells of a grid, shape (cells, names)."""
        return self._at_cluster(grid.middles(), names)

    def _at_cluster(self, xy: Floats, names: Sequence[str]) -> Floats:
        """For points that lie close together, since one grid is made around them all."""
        south_west = xy.min(axis=0) // CELL_M * CELL_M - _MARGIN_M
        north_east = xy.max(axis=0) // CELL_M * CELL_M + CELL_M + _MARGIN_M
        grid = Grid.within(south_west, north_east, self.land_use.grid.crs, CELL_M)
        rows, columns = np.unravel_index(grid.cells(xy, grid.crs), grid.shape)
        inner_rows = rows - _TRIMMED_CELLS
        inner_columns = columns - _TRIMMED_CELLS
        stack_cells = self.land_use.grid.cells(grid.middles(), grid.crs).reshape(grid.shape)

        values = np.empty((len(names), len(xy)), np.float32)
        for kind, measures in _grouped(names).items():
            is_present = self._presence(kind, grid, stack_cells)
            for measure, windows in measures.items():
                field = self._measure(measure, kind, is_present, stack_cells)
                summed_area = np.pad(field.cumsum(axis=0, dtype=float).cumsum(axis=1), (1, 0))
                for position, size in windows:
                    values[position] = _window_means(summed_area, inner_rows, inner_columns, size)
        return values.T

    def _presence(self, kind: str, grid: Grid, stack_cells: Ints) -> Bools:
        """`stack_cells` has each cell's place in the layers, or -1 beyond them."""
        stack = self.land_use.stack
        if kind in stack.classes:
            shares = stack.layers[kind].values.ravel()[stack_cells]
            return np.asarray((stack_cells >= 0) & (shares > 0.5))

        index, kinds, widths_m = self._roads
        near = index.query(shapely.Polygon(grid.corners))
        near = near[kinds[near] == kind]
        if not len(near):
            return np.zeros(grid.shape, bool)
        strips = shapely.buffer(index.geometries[near], widths_m[near], quad_segs=2)
        return burn(strips, np.ones(len(strips)), grid, "uint8").view(bool)

    def _measure(self, measure: str, kind: str, is_present: Bools, stack_cells: Ints) -> Floats:
        """One measure of one kind, on the inner part of the grid."""
        inner = is_present[_INNER]
        if measure == "presence":
            return inner.astype(np.float32)
        if not is_present.any():
            return np.full(inner.shape, _FARTHEST_M if measure == "distance" else 1, np.float32)
        if measure == "distance":
            distances_m = ndimage.distance_transform_edt(~is_present, CELL_M)
            return np.asarray(np.minimum(distances_m[_INNER], _FARTHEST_M))

        heights = self.land_use.heights
        is_raised_cover = kind in self.land_use.stack.classes and kind not in _FLAT_CLASSES
        if heights is None or not is_raised_cover:
            return flat_sky_view(inner, CELL_M)
        return sky_view(np.where(inner, heights.ravel()[stack_cells[_INNER]], 0), CELL_M)

    @cached_property
    def _roads(self) -> tuple[shapely.STRtree, Objects, Floats]:
        """An index of the roads, each one's kind, and how far its strip reaches to each side."""
        roads = self.land_use.roads
        classes = ROAD_CLASSES.iloc[roads["rank"]]
        kinds = np.where(roads[TUNNEL], TUNNEL, classes.index)
        index = shapely.STRtree(np.asarray(roads.geometry))
        return index, kinds, classes["width_m"].to_numpy(float)


def _grouped(names: Sequence[str]) -> dict[str, dict[str, list[tuple[int, int]]]]:
    """By kind and then by measure: each name's position, and the size of its window."""
    grouped: dict[str, dict[str, list[tuple[int, int]]]] = {}
    for position, name in enumerate(names):
        kind, measure, size = name.rsplit("_", 2)
        measures = grouped.setdefault(kind, {})
        measures.setdefault(measure, []).append((position, int(size)))
    return grouped


def _window_means(summed_area: Floats, rows: Ints, columns: Ints, size: int) -> Floats:
    """The means in squares around some cells, from a summed-area table."""
    top = rows - size // 2
    left = columns - size // 2
    bottom = top + size
    right = left + size
    totals = (
        summed_area[bottom, right]
        - summed_area[top, right]
        - summed_area[bottom, left]
        + summed_area[top, left]
    )
    return np.asarray(totals / size**2)
