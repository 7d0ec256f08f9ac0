"""Grids of cells: bring rasters and shapes onto one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Geod, Transformer
from rasterio.features import rasterize
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window

from urbanloom.arrays import Floats, Ints
from urbanloom.spatial.crs import WGS84, metric_crs, project

_SUBCELLS = 10
# By default GDAL takes a twentieth of the machine's memory.
GDAL_CACHE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Raster:
    values: Floats  # Rows by columns, NaN where there is no data.
    transform: Affine
    crs: CRS
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Grid:
    transform: Affine
    crs: CRS
    shape: tuple[int, int]  # Rows and columns.

    @classmethod
    def of(cls, raster: Raster) -> "Grid":
        return cls(raster.transform, raster.crs, (raster.values.shape[0], raster.values.shape[1]))

    @classmethod
    def over(cls, xy: Floats, crs: CRS, cell_m: float) -> "Grid":
        """Square cells around some points, in true metres."""
        xy = project(xy, crs, metric := metric_crs(xy, crs))
        return cls.within(xy.min(axis=0), xy.max(axis=0), metric, cell_m)

    @classmethod
    def within(cls, south_west: Floats, north_east: Floats, crs: CRS, cell_m: float) -> "Grid":
        (west, south), (east, north) = south_west, north_east
        rows, columns = (
            max(int(np.ceil(span / cell_m - 1e-6)), 1) for span in (north - south, east - west)
        )
        return cls(Affine(cell_m, 0, west, 0, -cell_m, north), crs, (rows, columns))

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def cell_m(self) -> float:
        """The side of a square with the area of a cell, on the ground."""
        return float(f"{np.sqrt(self._ground_m2):.3g}")

    @cached_property
    def cell_m2(self) -> float:
        is_metric = metric_crs(self.corners, self.crs) is self.crs
        return abs(float(self.transform.determinant)) if is_metric else self._ground_m2

    @cached_property
    def _ground_m2(self) -> float:
        """Of the cell in the middle."""
        corners = self.xy(
            np.array([0, 0, 1]) + self.shape[0] / 2, np.array([0, 1, 0]) + self.shape[1] / 2
        )
        (lon, lat), *others = project(corners, self.crs, WGS84)
        sides_m = [Geod(ellps="WGS84").inv(lon, lat, *other)[2] for other in others]
        return float(np.prod(sides_m))

    def part(self, window: Window) -> "Grid":
        shape = (int(window.height), int(window.width))
        return Grid(
            self.transform @ Affine.translation(window.col_off, window.row_off), self.crs, shape
        )

    def window(self, xy: Floats) -> Window:
        """The cells around some points of this CRS. It may be empty."""
        ends = np.clip(np.array(self._inverse @ tuple(xy.T)).T, 0, self.shape[::-1])
        (left, top), (right, bottom) = np.floor(ends.min(axis=0)), np.ceil(ends.max(axis=0))
        return Window(int(left), int(top), int(right - left), int(bottom - top))

    def windows(self, side: int) -> Iterator[Window]:
        for top, left in product(range(0, self.shape[0], side), range(0, self.shape[1], side)):
            yield Window(left, top, min(side, self.shape[1] - left), min(side, self.shape[0] - top))

    def around(self, window: Window, margin: int) -> Window:
        """A window with a margin, as far as the grid goes."""
        wider = Window(
            window.col_off - margin,
            window.row_off - margin,
            window.width + 2 * margin,
            window.height + 2 * margin,
        )
        return wider.crop(*self.shape)

    @property
    def corners(self) -> Floats:
        return self.xy(
            np.array([0, 0, 1, 1]) * self.shape[0], np.array([0, 1, 1, 0]) * self.shape[1]
        )

    def xy(self, rows: Floats | Ints, columns: Floats | Ints) -> Floats:
        """A cell's middle is at its row and column plus a half."""
        transform: Any = self.transform
        return np.column_stack(transform @ (columns, rows))

    def middles(self) -> Floats:
        return self.xy(*(np.indices(self.shape).reshape(2, -1) + 0.5))

    def extended_to(self, shape: shapely.Geometry) -> "Grid":
        """The same cells, over a shape of this CRS."""
        ends = np.array(self._inverse @ tuple(shapely.get_coordinates(shape).T))
        (left, top), (right, bottom) = (
            np.floor(ends.min(axis=1)).astype(int),
            np.ceil(ends.max(axis=1)).astype(int),
        )
        return Grid(
            self.transform @ Affine.translation(left, top),
            self.crs,
            (int(bottom - top), int(right - left)),
        )

    def positions(self, xy: Floats, crs: CRS) -> tuple[Floats, Floats]:
        """The row and the column of each point, with their fractions."""
        with np.errstate(invalid="ignore"):
            columns, rows = self._inverse @ tuple(project(xy, crs, self.crs).T)
        return rows, columns

    def cells(self, xy: Floats, crs: CRS) -> Ints:
        """Each point's cell, counted along the rows, or -1."""
        with np.errstate(invalid="ignore"):
            row, column = np.floor(self.positions(xy, crs))
            inside = (row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1])
            return np.where(inside, row * self.shape[1] + column, -1).astype(int)

    def from_degrees(
        self, lons: Sequence[float] | Floats, lats: Sequence[float] | Floats
    ) -> Floats:
        """Quicker than `project`, which a point query would notice."""
        return np.array(self._from_degrees.transform(lons, lats)).T.copy()

    @cached_property
    def _from_degrees(self) -> Transformer:
        return Transformer.from_crs(WGS84, self.crs, always_xy=True)

    def resample(self, raster: Raster, *, counts: bool = False) -> Floats:
        """Means of finer cells, and bilinear between coarser ones. `counts`, such as of people, keep their sum."""
        if Grid.of(raster) == self:
            return raster.values.astype(np.float32)
        method = (
            Resampling.average
            if Grid.of(raster).cell_m <= self.cell_m * 1.01
            else Resampling.bilinear
        )
        # GDAL's sums can be a little too high unless the grid has a rim to spare.
        rim = 1 if counts else 0
        rows, columns = self.shape
        target = self.part(Window(-rim, -rim, columns + 2 * rim, rows + 2 * rim))
        values = np.full(target.shape, np.nan, np.float32)
        reproject(
            raster.values.astype(np.float32),
            values,
            src_transform=raster.transform,
            src_crs=raster.crs,
            src_nodata=np.nan,
            dst_transform=target.transform,
            dst_crs=self.crs,
            dst_nodata=np.nan,
            resampling=Resampling.sum if counts else method,
        )
        return values[rim : rim + rows, rim : rim + columns]

    def covered(self, shape: shapely.Geometry) -> tuple[tuple[slice, slice], Floats]:
        """The rows and columns around a shape of this CRS, and the share of each of their cells that lies in it."""
        part = self.part(window := self.window(shapely.get_coordinates(shape)))
        share = np.zeros(part.shape, np.float32)
        if share.size:
            fine = part.transform @ Affine.scale(1 / _SUBCELLS)
            inside = rasterize(
                [shape], np.multiply(share.shape, _SUBCELLS), transform=fine, dtype="uint8"
            )
            share[:] = inside.reshape(len(share), _SUBCELLS, -1, _SUBCELLS).mean(
                axis=(1, 3), dtype=np.float32
            )
        return window.toslices(), share

    @cached_property
    def _inverse(self) -> Any:
        return ~self.transform
