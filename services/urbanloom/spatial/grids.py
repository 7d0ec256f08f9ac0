"""Grids of cells, and how points and rasters are brought onto one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Geod, Transformer
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window

from urbanloom.arrays import Floats, Ints
from urbanloom.spatial.crs import WGS84, metric_crs, project

# By default GDAL takes a twentieth of the machine's memory.
GDAL_CACHE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Raster:
    """One band of values, and where it lies.

    Attributes:
        values: Rows by columns, with NaN where there is no data.
        transform: From a column and a row to coordinates.
        crs: The CRS of those coordinates.
        tags: The metadata of the file that it came from.
    """

    values: Floats
    transform: Affine
    crs: CRS
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Grid:
    """Where the cells of a raster lie. Cells are numbered along the rows, from 0.

    Attributes:
        transform: From a column and a row to coordinates.
        crs: The CRS of those coordinates.
        shape: The number of rows and of columns.
    """

    transform: Affine
    crs: CRS
    shape: tuple[int, int]

    @classmethod
    def of(cls, raster: Raster) -> "Grid":
        """The grid on which a raster lies."""
        rows, columns = raster.values.shape[:2]
        return cls(raster.transform, raster.crs, (rows, columns))

    @classmethod
    def over(cls, xy: Floats, crs: CRS, cell_m: float) -> "Grid":
        """Square cells around some points of shape (points, 2), in a CRS of true metres."""
        metric = metric_crs(xy, crs)
        xy = project(xy, crs, metric)
        return cls.within(xy.min(axis=0), xy.max(axis=0), metric, cell_m)

    @classmethod
    def within(cls, south_west: Floats, north_east: Floats, crs: CRS, cell_m: float) -> "Grid":
        """Square cells that cover a box, starting from its north-west corner."""
        west, south = south_west
        east, north = north_east
        rows = _cells_spanning(north - south, cell_m)
        columns = _cells_spanning(east - west, cell_m)
        return cls(Affine(cell_m, 0, west, 0, -cell_m, north), crs, (rows, columns))

    @property
    def size(self) -> int:
        """The number of cells."""
        rows, columns = self.shape
        return rows * columns

    @cached_property
    def cell_m(self) -> float:
        """The side of a square with a cell's area on the ground, to three significant digits."""
        return float(f"{np.sqrt(self._geodesic_cell_m2):.3g}")

    @cached_property
    def cell_m2(self) -> float:
        """A cell's area on the ground."""
        if metric_crs(self.corners, self.crs) is self.crs:
            return abs(float(self.transform.determinant))
        return self._geodesic_cell_m2

    @property
    def corners(self) -> Floats:
        """The coordinates of the grid's four corners in turn, of shape (4, 2)."""
        rows, columns = self.shape
        return self.xy(np.array([0, 0, rows, rows]), np.array([0, columns, columns, 0]))

    def part(self, window: Window) -> "Grid":
        """The grid of a window's cells. The window may reach beyond this grid."""
        transform = self.transform @ Affine.translation(window.col_off, window.row_off)
        return Grid(transform, self.crs, (int(window.height), int(window.width)))

    def window(self, xy: Floats) -> Window:
        """The cells around some points of this CRS, as far as the grid goes. It may be empty."""
        rows, columns = self.shape
        return _window_around(np.clip(self._columns_and_rows(xy), 0, (columns, rows)))

    def windows(self, side: int) -> Iterator[Window]:
        """Tiles of up to `side` cells each way, which cover the grid row by row."""
        rows, columns = self.shape
        for top in range(0, rows, side):
            for left in range(0, columns, side):
                yield Window(left, top, min(side, columns - left), min(side, rows - top))

    def around(self, window: Window, margin: int) -> Window:
        """A window with a margin of some cells, as far as the grid goes."""
        wider = Window(
            window.col_off - margin,
            window.row_off - margin,
            window.width + 2 * margin,
            window.height + 2 * margin,
        )
        return wider.crop(*self.shape)

    def extended_to(self, shape: shapely.Geometry) -> "Grid":
        """The same cells, over the bounds of a shape in this CRS."""
        vertices = self._columns_and_rows(shapely.get_coordinates(shape))
        return self.part(_window_around(vertices))

    def xy(self, rows: Floats | Ints, columns: Floats | Ints) -> Floats:
        """Coordinates, of shape (points, 2). A cell's middle is at its row and column plus 0.5."""
        transform: Any = self.transform
        return np.column_stack(transform @ (columns, rows))

    def middles(self) -> Floats:
        """The coordinates of every cell's middle, of shape (cells, 2)."""
        rows, columns = np.indices(self.shape).reshape(2, -1) + 0.5
        return self.xy(rows, columns)

    def positions(self, xy: Floats, crs: CRS) -> tuple[Floats, Floats]:
        """The row and the column of each point, with their fractions."""
        x, y = project(xy, crs, self.crs).T
        with np.errstate(invalid="ignore"):
            columns, rows = self._inverse @ (x, y)
        return rows, columns

    def cells(self, xy: Floats, crs: CRS) -> Ints:
        """The number of each point's cell, or -1 for a point off the grid."""
        rows, columns = self.shape
        with np.errstate(invalid="ignore"):
            row, column = np.floor(self.positions(xy, crs))
            is_inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
            return np.where(is_inside, row * columns + column, -1).astype(int)

    def from_degrees(
        self, lons: Sequence[float] | Floats, lats: Sequence[float] | Floats
    ) -> Floats:
        """Coordinates in this CRS. It is quicker than `project`, which a point query notices."""
        return np.array(self._from_degrees.transform(lons, lats)).T.copy()

    def resample(self, raster: Raster, *, counts: bool = False) -> Floats:
        """Bring a raster onto this grid.

        Finer cells are averaged, and coarser ones are interpolated bilinearly.

        Args:
            raster: In any CRS and cell size.
            counts: Whether its values are counts, such as of people, which must keep their sum.

        Returns:
            32-bit values in this grid's shape, with NaN where the raster has no data.
        """
        source = Grid.of(raster)
        if source == self:
            return raster.values.astype(np.float32)

        rim = 0
        if counts:
            method = Resampling.sum
            rim = 1  # GDAL's sums can be a little too high unless the grid has a rim to spare.
        elif source.cell_m <= self.cell_m * 1.01:
            method = Resampling.average
        else:
            method = Resampling.bilinear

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
            resampling=method,
        )
        return values[rim : rim + rows, rim : rim + columns]

    def _columns_and_rows(self, xy: Floats) -> Floats:
        x, y = xy.T
        return np.array(self._inverse @ (x, y)).T

    @cached_property
    def _geodesic_cell_m2(self) -> float:
        """The area on the ellipsoid of the cell in the middle."""
        rows, columns = self.shape
        corners = self.xy(np.array([0, 0, 1]) + rows / 2, np.array([0, 1, 0]) + columns / 2)
        corner, along_row, along_column = project(corners, self.crs, WGS84)

        ellipsoid = Geod(ellps="WGS84")
        *_, width_m = ellipsoid.inv(*corner, *along_row)
        *_, height_m = ellipsoid.inv(*corner, *along_column)
        return float(width_m * height_m)

    @cached_property
    def _from_degrees(self) -> Transformer:
        return Transformer.from_crs(WGS84, self.crs, always_xy=True)

    @cached_property
    def _inverse(self) -> Any:
        return ~self.transform


def _cells_spanning(length_m: float, cell_m: float) -> int:
    """The tolerance keeps a rounding error from adding a cell."""
    return max(int(np.ceil(length_m / cell_m - 1e-6)), 1)


def _window_around(columns_and_rows: Floats) -> Window:
    left, top = np.floor(columns_and_rows.min(axis=0))
    right, bottom = np.ceil(columns_and_rows.max(axis=0))
    return Window(int(left), int(top), int(right - left), int(bottom - top))
