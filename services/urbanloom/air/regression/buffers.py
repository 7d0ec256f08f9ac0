"""ESCAPE's predictors: what lies within circles around a point, and the nearest roads.

None of them rises when a road's traffic or class falls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numba import njit

from urbanloom.air.regression.ground import ROADS, Ground, Predictor
from urbanloom.arrays import Floats, Ints
from urbanloom.city.traffic import MAJOR_RANKS
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.lattices import interpolate
from urbanloom.spatial.pieces import cut_into_pieces, offset_from, pieces_near, rows_near

ROAD_RADII_M, LAYER_RADII_M = (25, 50, 100, 300, 500, 1000), (100, 300, 500, 1000)
NEAR_M, _KERB_M = 100, 3.0
_NEAREST = ("road_nearness", "major_road_nearness", "traffic_over_distance", "nearest_traffic")
# Predictors of wide reach are smooth, so maps compute them on coarser lattices. Only near roads need every cell.
_LATTICES_M = {100: 20, 300: 40, 500: 40, 1000: 100}


@dataclass(frozen=True, eq=False)
class Buffers:
    ground: Ground

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """In the order of the columns of `at`."""
        found = {
            f"{name}_{radius}": Predictor(ROADS, radius, 1)
            for radius in ROAD_RADII_M
            for name in self._weights
        }
        found |= dict.fromkeys(_NEAREST, Predictor(ROADS, NEAR_M, 1, weight=2))
        layers = self.ground.signs.items()
        return found | {
            f"{name}_{radius}": Predictor(name, radius, sign)
            for radius in LAYER_RADII_M
            for name, sign in layers
        }

    def at(self, xy: Floats) -> Floats:
        """Points by predictors."""
        return np.concatenate(
            [self._roads(xy, ROAD_RADII_M), self._layers(xy, LAYER_RADII_M)], axis=1
        )

    def on(self, grid: Grid, names: Sequence[str]) -> Floats:
        """Cells by predictors."""
        found = np.empty((len(names), grid.size), np.float32)
        spacings_m = [
            0 if own.layer == ROADS and own.reach_m <= NEAR_M else _LATTICES_M[own.reach_m]
            for own in map(self.predictors.__getitem__, names)
        ]
        for spacing_m in set(spacings_m):
            rows = [row for row, own in enumerate(spacings_m) if own == spacing_m]
            found[rows] = interpolate(
                partial(self._within, [names[row] for row in rows]), grid, spacing_m
            )
        return found.T

    def _within(self, wanted: Sequence[str], xy: Floats) -> Floats:
        """Predictors by points. The cost grows with the square of the greatest reach."""
        reaches = {
            (self.predictors[name].layer == ROADS, self.predictors[name].reach_m) for name in wanted
        }
        roads, layers = (
            tuple(sorted(reach for own, reach in reaches if own == is_road))
            for is_road in (True, False)
        )
        names = [f"{name}_{radius}" for radius in roads for name in self._weights] + list(
            _NEAREST
        ) * (NEAR_M in roads)
        found = dict(zip(names, self._roads(xy, roads).T, strict=False))
        names = [f"{name}_{radius}" for radius in layers for name in self.ground.signs]
        found |= dict(zip(names, self._layers(xy, layers).T, strict=True))
        return np.array([found[name] for name in wanted])

    @cached_property
    def _weights(self) -> dict[str, Floats]:
        roads = self.ground.roads
        flow, major = (
            roads["vehicles_per_day"].to_numpy(float),
            (roads["rank"] < MAJOR_RANKS).to_numpy(float),
        )
        heavy = (
            {"heavy_load": roads["heavy_per_day"].fillna(0).to_numpy(float)}
            if "heavy_per_day" in roads
            else {}
        )
        return {
            "traffic_load": flow,
            "major_road_length": major,
            "road_length": np.ones(len(flow)),
            "major_traffic_load": major * flow,
        } | heavy

    @cached_property
    def _pieces(self) -> tuple[Floats, Floats, Ints, Floats]:
        pieces = cut_into_pieces(np.asarray(self.ground.roads.geometry))
        return (
            pieces.geometry,
            np.column_stack(list(self._weights.values()))[pieces.road],
            pieces.bin_starts,
            pieces.bins,
        )

    def _roads(self, xy: Floats, radii_m: tuple[int, ...]) -> Floats:
        return (
            _along_roads(xy, np.array(radii_m, float), *self._pieces)
            if radii_m
            else np.zeros((len(xy), 0))
        )

    def _layers(self, xy: Floats, radii_m: tuple[int, ...]) -> Floats:
        return _disc_means(xy, np.array(radii_m, float), self._running_sums, self.ground.frame)

    @cached_property
    def _running_sums(self) -> Floats:
        """Along each row, so that a circle costs a lookup at each end of each of its rows. Layers come last."""
        rows, columns = self.ground.grid.shape
        sums = np.zeros((rows, columns + 1, len(self.ground.layers)), np.float32)
        for number, layer in enumerate(self.ground.layers.values()):
            np.cumsum(layer, axis=1, dtype=np.float32, out=sums[:, 1:, number])
        return sums


@njit(cache=True, nogil=True, fastmath=True)
def _along_roads(
    xy: Floats, radii: Floats, ends: Floats, weights: Floats, starts: Ints, frame: Floats
) -> Floats:
    """Each weight times the exact length in each circle, then the terms of the nearest roads. Radii must rise."""
    kinds, reach = weights.shape[1], radii[-1]
    found = np.zeros((len(xy), len(radii) * kinds + len(_NEAREST)), np.float32)
    sums = np.empty((len(radii), kinds))
    for point in range(len(xy)):
        x, y = xy[point, 0], xy[point, 1]
        sums[:] = 0
        nearest = major = float(NEAR_M)
        strongest = nearest_flow = 0.0
        first_row, last_row = rows_near(frame, y, reach)
        for row in range(first_row, last_row):
            first, last = pieces_near(frame, starts, row, x, reach)
            for piece in range(first, last):
                along, off = offset_from(ends, piece, x, y)
                half = ends[piece, 4]
                closest2, farthest2 = (
                    off**2 + max(abs(along) - half, 0) ** 2,
                    off**2 + (abs(along) + half) ** 2,
                )
                for circle in range(len(radii) - 1, -1, -1):
                    if closest2 >= radii[circle] ** 2:
                        break
                    length = 2 * half
                    if farthest2 > radii[circle] ** 2:
                        chord = np.sqrt(radii[circle] ** 2 - off**2)
                        length = min(along + half, chord) - max(along - half, -chord)
                    for kind in range(kinds):
                        sums[circle, kind] += length * weights[piece, kind]
                if closest2 < NEAR_M**2:
                    distance, flow = np.sqrt(closest2), weights[piece, 0]
                    strongest = max(strongest, flow * _nearness(distance))
                    if weights[piece, 1]:
                        major = min(major, distance)
                    if distance < nearest - 1e-6:
                        nearest, nearest_flow = distance, flow
                    elif distance < nearest + 1e-6:  # The two directions of a road lie on one line.
                        nearest_flow = max(nearest_flow, flow)
        for column in range(sums.size):
            found[point, column] = sums[column // kinds, column % kinds]
        nearest_flow *= (
            1 - nearest / NEAR_M
        )  # ESCAPE has no fade, which would draw cliffs on a map.
        for column, term in enumerate(
            (_nearness(nearest), _nearness(major), strongest, nearest_flow)
        ):
            found[point, sums.size + column] = term
    return found


@njit(cache=True, nogil=True, inline="always")
def _nearness(distance_m: float) -> float:
    """The inverse distance, but finite on the road and 0 at the reach."""
    return 1 / (distance_m + _KERB_M) - 1 / (NEAR_M + _KERB_M)


@njit(cache=True, nogil=True, fastmath=True)
def _disc_means(xy: Floats, radii: Floats, sums: Floats, frame: Floats) -> Floats:
    """Over the part of each circle that lies on the grid."""
    rows, columns, layers = sums.shape[0], sums.shape[1] - 1, sums.shape[2]
    found, totals = np.zeros((len(xy), len(radii) * layers), np.float32), np.empty(layers)
    for point in range(len(xy)):
        across, down = (xy[point, 0] - frame[0]) / frame[2], (frame[1] - xy[point, 1]) / frame[2]
        for circle in range(len(radii)):
            radius, area = radii[circle] / frame[2], 1e-9
            totals[:] = 0
            for row in range(max(int(down - radius), 0), min(int(down + radius) + 1, rows)):
                chord = np.sqrt(max(radius**2 - (row + 0.5 - down) ** 2, 0))
                left, right = (
                    min(max(across - chord, 0), columns),
                    min(max(across + chord, 0), columns),
                )
                area += right - left
                for edge, side in ((left, -1.0), (right, 1.0)):
                    cell = min(int(edge), columns - 1)
                    for layer in range(layers):
                        before = np.float64(sums[row, cell, layer])
                        totals[layer] += side * (
                            before + (edge - cell) * (sums[row, cell + 1, layer] - before)
                        )
            for layer in range(layers):
                found[point, circle * layers + layer] = totals[layer] / area
    return found
