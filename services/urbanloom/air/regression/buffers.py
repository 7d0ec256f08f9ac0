"""ESCAPE's predictors: what lies within circles around a point, and the nearest roads.

None of them rises when a road's traffic or class falls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product

import numpy as np
from numba import njit

from urbanloom.air.regression.land_use import ROADS, LandUse
from urbanloom.air.regression.sites import Predictor
from urbanloom.arrays import Floats, Ints
from urbanloom.city.traffic import MAJOR_RANKS
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.lattices import interpolate
from urbanloom.spatial.pieces import (
    HALF_LENGTH,
    cut_into_pieces,
    offset_from,
    pieces_near,
    rows_near,
)

ROAD_RADII_M = (25, 50, 100, 300, 500, 1000)
LAYER_RADII_M = (100, 300, 500, 1000)
NEAR_M = 100  # The nearest road is looked for within this distance.
_KERB_M = 3.0  # This is added to a distance, so that its inverse is finite on the road.

_NEAREST_ROAD = ("road_nearness", "major_road_nearness", "traffic_over_distance", "nearest_traffic")
# The columns of a road's weights that the terms of the nearest roads read.
_FLOW = 0
_IS_MAJOR = 1
# Predictors of wide reach are smooth, so maps compute them on lattices of this spacing, by radius.
# Only near roads need every cell.
_LATTICE_M = {100: 20, 300: 40, 500: 40, 1000: 100}


@dataclass(frozen=True, eq=False)
class Buffers:
    """Measures the predictors of ESCAPE (Beelen et al. 2013) in a city.

    A road predictor is the sum over the roads of a weight, such as the vehicles a day, times the
    metres of that road within the circle. A layer's predictor is its mean within the circle.
    """

    land_use: LandUse

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """In the order of the columns of `at`."""
        predictors = {}
        for radius_m, name in product(ROAD_RADII_M, self._road_weights):
            predictors[f"{name}_{radius_m}"] = Predictor(ROADS, radius_m, sign=1)
        for name in _NEAREST_ROAD:
            predictors[name] = Predictor(ROADS, NEAR_M, sign=1, weight=2)
        for radius_m, name in product(LAYER_RADII_M, self.land_use.stack.layers):
            predictors[f"{name}_{radius_m}"] = Predictor(name, radius_m, self.land_use.signs[name])
        return predictors

    def at(self, xy: Floats) -> Floats:
        """All the predictors at some points, shape (points, predictors)."""
        of_roads = self._of_roads(xy, ROAD_RADII_M)
        of_layers = self._of_layers(xy, LAYER_RADII_M)
        return np.concatenate([of_roads, of_layers], axis=1)

    def on(self, grid: Grid, names: Sequence[str]) -> Floats:
        """Some predictors in the cells of a grid, shape (cells, names)."""
        rows_by_spacing: dict[int, list[int]] = {}
        for row, name in enumerate(names):
            predictor = self.predictors[name]
            is_sharp = predictor.layer == ROADS and predictor.reach_m <= NEAR_M
            spacing_m = 0 if is_sharp else _LATTICE_M[predictor.reach_m]
            rows_by_spacing.setdefault(spacing_m, []).append(row)

        values = np.empty((len(names), grid.size), np.float32)
        for spacing_m, rows in rows_by_spacing.items():
            fields = partial(self._some_at, [names[row] for row in rows])
            values[rows] = interpolate(fields, grid, spacing_m)
        return values.T

    def _some_at(self, names: Sequence[str], xy: Floats) -> Floats:
        """Shape (names, points). Only their radii are measured, since wide circles cost most."""
        wanted = [self.predictors[name] for name in names]
        road_radii_m = sorted({known.reach_m for known in wanted if known.layer == ROADS})
        layer_radii_m = sorted({known.reach_m for known in wanted if known.layer != ROADS})

        values: dict[str, Floats] = {}
        if road_radii_m:
            measured = [*_buffer_names(list(self._road_weights), road_radii_m), *_NEAREST_ROAD]
            values.update(zip(measured, self._of_roads(xy, road_radii_m).T, strict=True))
        if layer_radii_m:
            measured = _buffer_names(list(self.land_use.stack.layers), layer_radii_m)
            values.update(zip(measured, self._of_layers(xy, layer_radii_m).T, strict=True))
        return np.array([values[name] for name in names])

    def _of_roads(self, xy: Floats, radii_m: Sequence[int]) -> Floats:
        return _road_predictors(xy, np.array(radii_m, float), *self._pieces)

    def _of_layers(self, xy: Floats, radii_m: Sequence[int]) -> Floats:
        return _disc_means(xy, np.array(radii_m, float), self._row_sums, self.land_use.placement)

    @cached_property
    def _road_weights(self) -> dict[str, Floats]:
        roads = self.land_use.roads
        flow = roads["vehicles_per_day"].to_numpy(float)
        is_major = (roads["rank"] < MAJOR_RANKS).to_numpy()
        weights = {
            "traffic_load": flow,
            "major_road_length": is_major.astype(float),
            "road_length": np.ones(len(roads)),
            "major_traffic_load": np.where(is_major, flow, 0),
        }
        if "heavy_per_day" in roads:
            weights["heavy_load"] = roads["heavy_per_day"].fillna(0).to_numpy(float)
        return weights

    @cached_property
    def _pieces(self) -> tuple[Floats, Floats, Ints, Floats]:
        """The arguments of `_road_predictors` that describe the roads."""
        pieces = cut_into_pieces(np.asarray(self.land_use.roads.geometry))
        weights = np.column_stack(list(self._road_weights.values()))
        return pieces.geometry, weights[pieces.road], pieces.bin_starts, pieces.bins

    @cached_property
    def _row_sums(self) -> Floats:
        """Running sums along each row, shape (rows, columns + 1, layers).

        A circle then costs only a look-up at each end of each of its rows.
        """
        layers = self.land_use.stack.values
        rows, columns = self.land_use.grid.shape
        sums = np.zeros((rows, columns + 1, len(layers)), np.float32)
        for number, values in enumerate(layers.values()):
            np.cumsum(values, axis=1, dtype=np.float32, out=sums[:, 1:, number])
        return sums


def _buffer_names(names: Sequence[str], radii_m: Sequence[int]) -> list[str]:
    return [f"{name}_{radius_m}" for radius_m, name in product(radii_m, names)]


@njit(cache=True, nogil=True, fastmath=True)
def _road_predictors(
    xy: Floats, radii_m: Floats, geometry: Floats, weights: Floats, bin_starts: Ints, bins: Floats
) -> Floats:
    """Each weight times the exact length in each circle, and then the terms of the nearest roads.

    The radii must rise. The last terms are right only if the greatest is at least NEAR_M.
    """
    kinds = weights.shape[1]
    reach_m = radii_m[-1]
    sums = np.empty((len(radii_m), kinds))
    predictors = np.zeros((len(xy), sums.size + len(_NEAREST_ROAD)), np.float32)

    for point in range(len(xy)):
        x = xy[point, 0]
        y = xy[point, 1]
        sums[:] = 0
        nearest_m = float(NEAR_M)
        nearest_major_m = float(NEAR_M)
        nearest_flow = 0.0
        flow_over_distance = 0.0

        first_row, stop_row = rows_near(bins, y, reach_m)
        for row in range(first_row, stop_row):
            first_piece, stop_piece = pieces_near(bins, bin_starts, row, x, reach_m)
            for piece in range(first_piece, stop_piece):
                along_m, across_m = offset_from(geometry, piece, x, y)
                half_m = geometry[piece, HALF_LENGTH]
                squared_closest = across_m**2 + max(abs(along_m) - half_m, 0) ** 2
                squared_farthest = across_m**2 + (abs(along_m) + half_m) ** 2

                for circle in range(len(radii_m) - 1, -1, -1):
                    if squared_closest >= radii_m[circle] ** 2:
                        break
                    length_m = 2 * half_m
                    if squared_farthest > radii_m[circle] ** 2:
                        half_chord_m = np.sqrt(radii_m[circle] ** 2 - across_m**2)
                        end_m = min(along_m + half_m, half_chord_m)
                        length_m = end_m - max(along_m - half_m, -half_chord_m)
                    for kind in range(kinds):
                        sums[circle, kind] += length_m * weights[piece, kind]

                if squared_closest < NEAR_M**2:
                    distance_m = np.sqrt(squared_closest)
                    flow = weights[piece, _FLOW]
                    flow_over_distance = max(flow_over_distance, flow * _nearness(distance_m))
                    if weights[piece, _IS_MAJOR]:
                        nearest_major_m = min(nearest_major_m, distance_m)
                    if distance_m < nearest_m - 1e-6:
                        nearest_m = distance_m
                        nearest_flow = flow
                    elif distance_m < nearest_m + 1e-6:  # Both directions lie on one line.
                        nearest_flow = max(nearest_flow, flow)

        for column in range(sums.size):
            predictors[point, column] = sums[column // kinds, column % kinds]
        # ESCAPE does not fade the nearest road's traffic, which would draw cliffs on a map.
        faded_flow = nearest_flow * (1 - nearest_m / NEAR_M)
        terms = (_nearness(nearest_m), _nearness(nearest_major_m), flow_over_distance, faded_flow)
        for column, term in enumerate(terms):
            predictors[point, sums.size + column] = term
    return predictors


@njit(cache=True, nogil=True, inline="always")
def _nearness(distance_m: float) -> float:
    """The inverse distance, shifted so that it is finite on the road and 0 at NEAR_M."""
    return 1 / (distance_m + _KERB_M) - 1 / (NEAR_M + _KERB_M)


@njit(cache=True, nogil=True, fastmath=True)
def _disc_means(xy: Floats, radii_m: Floats, row_sums: Floats, placement: Floats) -> Floats:
    """Each layer's mean over the part of each circle that lies on the grid.

    Positions and lengths are in cells.
    """
    west, north, cell_m = placement
    rows, edges, layers = row_sums.shape
    columns = edges - 1
    totals = np.empty(layers)
    means = np.zeros((len(xy), len(radii_m) * layers), np.float32)

    for point in range(len(xy)):
        across = (xy[point, 0] - west) / cell_m
        down = (north - xy[point, 1]) / cell_m
        for circle in range(len(radii_m)):
            radius = radii_m[circle] / cell_m
            area = 1e-9
            totals[:] = 0
            for row in range(max(int(down - radius), 0), min(int(down + radius) + 1, rows)):
                half_chord = np.sqrt(max(radius**2 - (row + 0.5 - down) ** 2, 0))
                left = min(max(across - half_chord, 0), columns)
                right = min(max(across + half_chord, 0), columns)
                area += right - left

                # The row's sum is the running sum at its right end less that at its left.
                for end, sign in ((left, -1.0), (right, 1.0)):
                    cell = min(int(end), columns - 1)
                    for layer in range(layers):
                        before = np.float64(row_sums[row, cell, layer])
                        in_cell = row_sums[row, cell + 1, layer] - before
                        totals[layer] += sign * (before + (end - cell) * in_cell)
            for layer in range(layers):
                means[point, circle * layers + layer] = totals[layer] / area
    return means
