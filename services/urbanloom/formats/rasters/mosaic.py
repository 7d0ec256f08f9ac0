"""The raster reader: a file or a folder of tiles, as one image read a window at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import ceil

import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.warp import reproject, transform_bounds
from rasterio.windows import Window

from urbanloom.arrays import Floats
from urbanloom.errors import LimitError
from urbanloom.formats.files import DataFile, open_all
from urbanloom.formats.rasters.choosing import box_of, refuse_layers, window_of
from urbanloom.formats.rasters.choosing import raster_files as raster_files
from urbanloom.formats.rasters.choosing import source_of as source_of
from urbanloom.formats.rasters.tiles import Reading, Tile
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import place, project
from urbanloom.spatial.grids import Grid

MAX_PIXELS = 20_000_000_000
MAX_SPAN_PIXELS = 200_000_000_000
# Reading for a coarser grid keeps at least this many cells along each side of one of its cells.
_MOST_FINER = 4
_MARGIN_CELLS = 12
# Points all over the unit square. A box's corners alone miss how another CRS bends its sides.
_LATTICE = np.array(list(product(np.linspace(0, 1, 50), repeat=2)))
_AS_DECLARED = Reading()


@dataclass(frozen=True, eq=False)
class Mosaic:
    """A raster of one or more tiles. It holds only their headers, and reads cells on request."""

    source: Source
    grid: Grid
    tiles: Sequence[Tile]  # Where they overlap, the last is on top.
    places: Sequence[Window]  # Of each tile, in the grid.
    main: Tile  # The one that the others are judged by.

    @property
    def bands(self) -> list[str]:
        """What the file calls each band, or ""."""
        return list(self.main.bands.values())

    @property
    def tags(self) -> Mapping[str, str]:
        return self.main.tags

    @property
    def pixels(self) -> int:
        return sum(tile.grid.size for tile in self.tiles)

    def require_one_band(self) -> None:
        if len(self.bands) > 1:
            raise self.source.error(
                f"it has {len(self.bands)} bands, and one is needed here. Pick it with band = 1.",
            )

    def windows(self, side: int) -> list[Window]:
        """The squares of `side` cells that hold any of the image, row by row."""
        corners: set[tuple[int, int]] = set()
        for tile_window in self.places:
            (top, bottom), (left, right) = tile_window.crop(*self.grid.shape).toranges()
            tops = range(top // side * side, bottom, side)
            lefts = range(left // side * side, right, side)
            corners.update(product(tops, lefts))
        squares = (Window(left, top, side, side) for top, left in sorted(corners))
        return [square.crop(*self.grid.shape) for square in squares]

    def cells_around(self, xy: Floats, crs: CRS) -> Window | None:
        """The window around some points (n, 2), with a margin. None if it lies off the grid."""
        low = xy.min(axis=0)
        box = low + _LATTICE * (xy.max(axis=0) - low)
        cells = np.column_stack(self.grid.positions(box, crs))
        cells = cells[np.isfinite(cells).all(axis=1)]
        if not len(cells):
            return None
        if (cells.max(axis=0) < 0).any() or (cells.min(axis=0) > self.grid.shape).any():
            return None
        top, left = np.maximum(cells.min(axis=0) - _MARGIN_CELLS, 0).astype(int).tolist()
        ends = np.minimum(cells.max(axis=0) + _MARGIN_CELLS, self.grid.shape)
        bottom, right = ends.astype(int).tolist()
        return Window(left, top, right - left, bottom - top)

    def around(self, xy: Floats, crs: CRS) -> "Mosaic":
        """The part around some points (n, 2) in a CRS, which it must reach."""
        whole = self
        across = self.grid.corners[:, 0]
        wraps = self.grid.crs.is_geographic and across.max() > 181
        if wraps and project(xy[:1], crs, self.grid.crs)[0, 0] < across.min():
            # Its longitudes run from 0 to 360, so the west lies at its far end.
            turned = Affine.translation(-360, 0) @ self.grid.transform
            whole = replace(self, grid=replace(self.grid, transform=turned))
        window = whole.cells_around(xy, crs)
        if window is None:
            raise self.source.error(
                "it does not cover the area. "
                f"It lies around {place(self.grid.corners, self.grid.crs)}, and the "
                f"area around {place(xy, crs)}. Is it the right file, and is its crs right?",
            )
        return replace(
            self,
            grid=whole.grid.part(window),
            places=[inside(tile_window, window) for tile_window in self.places],
        )

    def read(self, window: Window, bands: int = 1, step: int = 1) -> Floats:
        """Read a window, in the unit that was asked for when the mosaic was opened.

        Args:
            window: In the cells of the mosaic's grid.
            bands: How many bands to read, from the first.
            step: Read only every so many rows and columns.

        Returns:
            Shape (bands, rows, columns). A cell without data in one band is NaN in all.
        """
        shape = (ceil(window.height / step), ceil(window.width / step))
        values = np.full((bands, *shape), np.nan, np.float32)
        for number in sorted(self._index.query(box_of(window))):
            tile = self.tiles[number]
            tile_window = self.places[number]
            if not rasterio.windows.intersect(window, tile_window):
                continue
            common = window.intersection(tile_window)
            rows, columns = inside(common, window).toranges()
            target = values[:, _thinned(rows, step), _thinned(columns, step)]
            if not target.size:
                continue

            with tile.open() as dataset:
                part = inside(common, tile_window)
                found = tile.read(dataset, list(tile.bands)[:bands], part, target.shape[1:])
            np.copyto(target, found, where=~np.isnan(found[0]))
        return values

    def on(self, grid: Grid) -> Floats:
        """The first band's value at the middle of each cell of another grid."""
        xs, ys = grid.corners.T
        box = transform_bounds(grid.crs, self.grid.crs, xs.min(), ys.min(), xs.max(), ys.max())
        values = np.full(grid.shape, np.nan, np.float32)
        window = self.grid.window(np.reshape(box, (2, 2)))
        if window.width and window.height:
            step = max(int(np.sqrt(window.width * window.height / grid.size) / _MOST_FINER), 1)
            reproject(
                self.read(window, step=step)[0],
                values,
                src_transform=self.grid.part(window).transform @ Affine.scale(step),
                src_crs=self.grid.crs,
                src_nodata=np.nan,
                dst_transform=grid.transform,
                dst_crs=grid.crs,
                dst_nodata=np.nan,
            )
        return values

    @cached_property
    def _index(self) -> shapely.STRtree:
        return shapely.STRtree([box_of(window) for window in self.places])


def inside(window: Window, outer: Window) -> Window:
    """A window, counted from the corner of another."""
    return Window(
        window.col_off - outer.col_off,
        window.row_off - outer.row_off,
        window.width,
        window.height,
    )


@contextmanager
def open_mosaic(
    source: Source,
    data: DataFile | None = None,
    reading: Reading = _AS_DECLARED,
) -> Iterator[Mosaic]:
    """Open a raster, or a folder or an archive of tiles, as one image.

    Args:
        source: The input.
        data: The source's file, if that is open already.
        reading: The quantity that its values are converted to, and their check for no-data codes.

    Yields:
        The mosaic, which can be read for as long as the block lasts.
    """
    if data:
        yield mosaic_of(source, data.tiles or {source.name: data}, reading)
        return
    with open_all(source) as files:
        yield mosaic_of(source, files, reading)


def mosaic_of(
    source: Source, files: Mapping[str, DataFile], reading: Reading = _AS_DECLARED
) -> Mosaic:
    """The mosaic of files that are open already. Where tiles overlap, the last by name wins."""
    source.use("band", "missing", "scale", "crs")
    if source.keep:
        raise source.error("keep picks rows of a table, but a raster is needed here.")
    chosen = raster_files(source, files)

    # The largest file is the least likely to be blank, so the others are judged by it.
    largest = max(chosen, key=lambda name: chosen[name].path.stat().st_size)
    main = Tile.of(source_of(source, largest, chosen), chosen[largest], reading)
    tiles = []
    for name, data in chosen.items():
        if name == largest:
            tiles.append(main)
        else:
            tiles.append(Tile.of(source_of(source, name, chosen), data, reading, main.alpha))
    windows = [window_of(tile, main, largest) for tile in tiles]
    refuse_layers(source, list(chosen), windows)

    whole = rasterio.windows.union(*windows).round()
    places = [inside(window, whole) for window in windows]
    mosaic = Mosaic(source, main.grid.part(whole), tiles, places, main)
    if mosaic.pixels > MAX_PIXELS or mosaic.grid.size > MAX_SPAN_PIXELS:
        raise LimitError(
            f"{source.name}: a raster may have {MAX_PIXELS:,} pixels, within a rectangle of "
            f"{MAX_SPAN_PIXELS:,}. Split it, or keep tiles that lie far apart in separate folders.",
        )
    return mosaic


def _thinned(ends: tuple[int, int], step: int) -> slice:
    """A range of cells, counted in a copy that has only every `step`th one."""
    start, stop = ends
    return slice(ceil(start / step), ceil(stop / step))
