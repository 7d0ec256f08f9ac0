"""A GeoTIFF of any size, or a folder of tiles, as one image that is read a window at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.warp import reproject, transform_bounds
from rasterio.windows import Window

from urbanloom.errors import LimitError, some
from urbanloom.geo.arrays import Floats
from urbanloom.geo.files import DataFile, Kind, open_all
from urbanloom.geo.grids import GDAL_CACHE_BYTES, Grid
from urbanloom.geo.rasters import missing_values, open_raster, raster_crs
from urbanloom.geo.source import Source

MAX_PIXELS, MAX_SPAN_PIXELS = 20_000_000_000, 200_000_000_000
_MOST_FINER = 4
_FLOAT32 = (float(np.finfo(np.float32).min), float(np.finfo(np.float32).max))


@dataclass(frozen=True)
class _Piece:
    source: Source
    data: DataFile
    window: Window  # In the mosaic.
    bands: list[int]
    alpha: int  # The band that is a mask, or 0.


@dataclass(frozen=True, eq=False)
class Mosaic:
    source: Source
    grid: Grid
    bands: list[str]  # What the file calls them, or "".
    tags: Mapping[str, str]
    _pieces: list[_Piece]

    @property
    def pixels(self) -> int:
        return sum(int(piece.window.width * piece.window.height) for piece in self._pieces)

    def windows(self, side: int) -> list[Window]:
        """Those that hold any of the image, along the rows."""
        corners = {
            (top, left)
            for (rows, columns) in (piece.window.toranges() for piece in self._pieces)
            for top in range(rows[0] // side * side, rows[1], side)
            for left in range(columns[0] // side * side, columns[1], side)
        }
        return [Window(left, top, side, side).crop(*self.grid.shape) for top, left in sorted(corners)]

    def read(self, window: Window, bands: int = 1, step: int = 1) -> Floats:
        """The first bands, with every `step`th row and column. A pixel without data is NaN in all."""
        values = np.full((bands, -(-window.height // step), -(-window.width // step)), np.nan, np.float32)
        for number in sorted(self._index.query(_box(window))):
            piece = self._pieces[number]
            if rasterio.windows.intersect(window, piece.window):
                common = window.intersection(piece.window)
                rows, columns = (
                    slice(-(-start // step), -(-stop // step)) for start, stop in inside(common, window).toranges()
                )
                if (target := values[:, rows, columns]).size:
                    own = _read(piece, inside(common, piece.window), target.shape)
                    np.copyto(target, own, where=~np.isnan(own[0]))
        return values

    def on(self, grid: Grid) -> Floats:
        """The first band's value at the middle of each cell of another grid."""
        xs, ys = grid.corners.T
        box = transform_bounds(grid.crs, self.grid.crs, xs.min(), ys.min(), xs.max(), ys.max())
        values, window = np.full(grid.shape, np.nan, np.float32), self.grid.window(np.reshape(box, (2, 2)))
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
        return shapely.STRtree([_box(piece.window) for piece in self._pieces])


def inside(window: Window, outer: Window) -> Window:
    """A window, counted from the corner of another."""
    return Window(window.col_off - outer.col_off, window.row_off - outer.row_off, window.width, window.height)


@contextmanager
def open_mosaic(source: Source) -> Iterator[Mosaic]:
    with open_all(source) as files:
        yield mosaic_of(source, files)


def mosaic_of(source: Source, files: Mapping[str, DataFile]) -> Mosaic:
    """Where tiles overlap, the last by name is on top."""
    tiles = {
        name: data
        for name, data in files.items()
        if data.kind == Kind.GEOTIFF
        and not name.lower().endswith((".ovr", ".msk"))
        and source.layer.lower() in name.lower()
    }
    if not tiles:
        held = (
            f"it is {next(iter(files.values())).kind.value}"
            if len(files) == 1
            else f"it holds {some(files) or 'nothing'}"
        )
        raise source.error(f"{held}, but a GeoTIFF or a folder of them is needed here.")
    named = {name: replace(source, filename=f"{source.name}/{name}") if len(tiles) > 1 else source for name in tiles}
    # The largest file is the least likely to be blank, so the others are judged by it.
    main = max(tiles, key=lambda name: tiles[name].path.stat().st_size)
    with open_raster(named[main], tiles[main]) as dataset:
        grid = Grid(dataset.transform, raster_crs(source, dataset), dataset.shape)
        dtypes = dataset.dtypes
        tags = dataset.tags()
        if (source.band or 0) > dataset.count:
            raise source.error(f"it has {dataset.count} bands, so band cannot be {source.band}.")
        alpha = _alpha(dataset)
        numbers = [source.band] if source.band else [band for band in dataset.indexes if band != alpha]
        bands = [_band_name(dataset, band) for band in numbers]
    pieces = []
    for name, data in tiles.items():
        with open_raster(named[name], data) as dataset:
            shift: Any = ~grid.transform @ dataset.transform
            slip = np.abs(np.subtract([shift.a, shift.b, shift.d, shift.e], [1, 0, 0, 1])).max() * max(dataset.shape)
            for what, is_same in {
                "crs": raster_crs(named[name], dataset) == grid.crs,
                "cell size": slip < 0.5,
                "number or depth of bands": dataset.dtypes == dtypes,
            }.items():
                if not is_same:
                    raise named[name].error(f"its {what} is not that of {main}. The tiles of a folder must be alike.")
            window = Window(round(shift.c), round(shift.f), dataset.width, dataset.height)
        pieces.append(_Piece(named[name], data, window, numbers, alpha))
    whole = rasterio.windows.union(*(piece.window for piece in pieces)).round()
    placed = [replace(piece, window=inside(piece.window, whole)) for piece in pieces]
    mosaic = Mosaic(source, grid.part(whole), bands, tags, placed)
    if mosaic.pixels > MAX_PIXELS or mosaic.grid.size > MAX_SPAN_PIXELS:
        raise LimitError(
            f"{source.name}: an image may have {MAX_PIXELS:,} pixels, within a rectangle of {MAX_SPAN_PIXELS:,}. "
            "Split it, or keep tiles that lie far apart in separate folders."
        )
    return mosaic


def _read(piece: _Piece, window: Window, shape: tuple[int, ...]) -> Floats:
    with (
        open_raster(piece.source, piece.data) as dataset,
        rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
    ):
        values: Floats = dataset.read(piece.bands[: shape[0]], window=window, out_shape=shape, out_dtype=np.float32)
        blank = ~np.isfinite(values).all(axis=0)
        for code in [dataset.nodata] * (dataset.nodata is not None) + missing_values(piece.source):
            # Black and white are real in one band, and so is a height of 0.
            is_code = values == np.float32(np.clip(code, *_FLOAT32))
            blank |= is_code.all(axis=0) if code in (0, 255, 65535) else is_code.any(axis=0)
        if piece.alpha:
            blank |= dataset.read(piece.alpha, window=window, out_shape=shape[1:]) == 0
        elif dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]:
            blank |= dataset.read_masks(1, window=window, out_shape=shape[1:]) == 0
    values[:, blank] = np.nan
    values *= piece.source.scale
    return values


def _alpha(dataset: Any) -> int:
    """GDAL marks any fourth band as alpha, infrared too. A real one is nearly all clear or opaque."""
    if ColorInterp.alpha not in dataset.colorinterp:
        return 0
    band: int = dataset.colorinterp.index(ColorInterp.alpha) + 1
    first, sample = dataset.read([1, band], out_shape=(2, *(min(side, 256) for side in dataset.shape)))
    is_quantity = ~np.isin(sample, (0, 255, 65535))
    return 0 if is_quantity.sum() > 0.1 * ((first > 0) & (first != 255) & (sample > 0)).sum() else band


def _band_name(dataset: Any, band: int) -> str:
    colour = dataset.colorinterp[band - 1].name
    return str(dataset.descriptions[band - 1] or (colour if colour in ("red", "green", "blue", "nir") else ""))


def _box(window: Window) -> shapely.Polygon:
    return shapely.box(window.col_off, window.row_off, window.col_off + window.width, window.row_off + window.height)
