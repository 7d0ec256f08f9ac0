"""The thesis's predictors: presence, distance and sky view of each class, averaged over nine windows on a 5 m grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from rasterio.features import rasterize
from scipy import ndimage

from urbanloom.air.regression.ground import ROADS, Ground, Predictor
from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.traffic import ROAD_CLASSES
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.sky_view import REACH_M, flat_sky_view, sky_view

CELL_M, WINDOWS = 5, (3, 5, 9, 15, 21, 27, 33, 39, 45)
TUNNEL = "tunnel"
_FARTHEST_M = 500
_MARGIN_M = _FARTHEST_M + CELL_M * (max(WINDOWS) // 2 + 1)
_SKY_TRIM = (_FARTHEST_M - REACH_M) // CELL_M  # The sky view needs less of the margin.


@dataclass(frozen=True, eq=False)
class Windows:
    ground: Ground

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        layers = {name: name for name in self.ground.classes} | dict.fromkeys(
            [*ROAD_CLASSES.index, TUNNEL], ROADS
        )
        signs = self.ground.signs | {ROADS: 1}
        return {
            f"{name}_{measure}_{size}": Predictor(layer, size * CELL_M // 2, signs[layer] * sign)
            for name, layer in layers.items()
            for measure, sign in (("presence", 1), ("distance", -1), ("skyview", -1))
            for size in WINDOWS
        }

    def at(self, xy: Floats) -> Floats:
        return np.vstack([self._near(point[None], list(self.predictors)) for point in xy])

    def on(self, grid: Grid, names: Sequence[str]) -> Floats:
        return self._near(grid.middles(), names)

    def _near(self, xy: Floats, names: Sequence[str]) -> Floats:
        """For points that lie close together."""
        low = xy.min(axis=0) // CELL_M * CELL_M - _MARGIN_M
        high = xy.max(axis=0) // CELL_M * CELL_M + CELL_M + _MARGIN_M
        grid, wanted = (
            Grid.within(low, high, self.ground.grid.crs, CELL_M),
            dict[str, dict[str, list[int]]](),
        )
        for name in names:
            kind, measure, cells_across = name.rsplit("_", 2)
            wanted.setdefault(kind, {}).setdefault(measure, []).append(int(cells_across))
        rows, columns = np.array(np.divmod(grid.cells(xy, grid.crs), grid.shape[1])) - _SKY_TRIM
        cells, found = self.ground.grid.cells(grid.middles(), grid.crs).reshape(grid.shape), {}
        for kind, measures in wanted.items():
            present = self._presence(kind, grid, cells)
            for measure, sizes in measures.items():
                sums = np.pad(
                    self._measure(measure, kind, present, cells).cumsum(0, float).cumsum(1), (1, 0)
                )
                for size in sizes:
                    top, left = rows - size // 2, columns - size // 2
                    bottom, right = rows + size // 2 + 1, columns + size // 2 + 1
                    total = (
                        sums[bottom, right]
                        - sums[top, right]
                        - sums[bottom, left]
                        + sums[top, left]
                    )
                    found[f"{kind}_{measure}_{size}"] = (total / size**2).astype(np.float32)
        return np.array([found[name] for name in names], np.float32).reshape(len(names), len(xy)).T

    def _presence(self, kind: str, grid: Grid, cells: Ints) -> Bools:
        if kind in self.ground.classes:
            return np.asarray((cells >= 0) & (self.ground.layers[kind].ravel()[cells] > 0.5))
        index, kinds, widths_m = self._roads
        near = index.query(shapely.Polygon(grid.corners))
        if not len(near := near[kinds[near] == kind]):
            return np.zeros(grid.shape, bool)
        shapes = shapely.buffer(index.geometries[near], widths_m[near], quad_segs=2)
        return np.asarray(
            rasterize(shapes, grid.shape, transform=grid.transform, dtype="uint8").view(bool)
        )

    def _measure(self, measure: str, kind: str, present: Bools, cells: Ints) -> Floats:
        inner = np.s_[_SKY_TRIM:-_SKY_TRIM, _SKY_TRIM:-_SKY_TRIM]
        if measure == "presence":
            return present[inner].astype(np.float32)
        if not present.any():
            return np.full(
                present[inner].shape, _FARTHEST_M if measure == "distance" else 1, np.float32
            )
        if measure == "distance":
            return np.asarray(
                np.minimum(ndimage.distance_transform_edt(~present, CELL_M)[inner], _FARTHEST_M)
            )
        if (
            self.ground.heights is not None
            and kind in self.ground.classes
            and kind not in ("grass", "water")
        ):
            return sky_view((self.ground.heights.ravel()[cells] * present)[inner], CELL_M)
        return flat_sky_view(present[inner], CELL_M)

    @cached_property
    def _roads(self) -> tuple[shapely.STRtree, Floats, Floats]:
        roads = self.ground.roads
        classes = ROAD_CLASSES.iloc[roads["rank"]]
        kinds = np.where(roads[TUNNEL], TUNNEL, classes.index)
        return (
            shapely.STRtree(np.asarray(roads.geometry)),
            kinds,
            classes["width_m"].to_numpy(float),
        )
