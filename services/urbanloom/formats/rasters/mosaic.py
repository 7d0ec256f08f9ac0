"""The raster reader: a file or a folder of tiles, as one image read a window at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import ceil
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import CRS
from rasterio.warp import reproject, transform_bounds
from rasterio.windows import Window

from urbanloom.arrays import Floats
from urbanloom.errors import LimitError, some, suggest
from urbanloom.formats.files import RASTER_KINDS, DataFile, Kind, open_all
from urbanloom.formats.rasters.tiles import Reading, Tile
from urbanloom.formats.rasters.xyz import has_three_numbers
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import place, project
from urbanloom.spatial.grids import Grid

MAX_PIXELS = 20_000_000_000
MAX_SPAN_PIXELS = 200_000_000_000
RASTERS = "a raster (GeoTIFF, NetCDF, JPEG 2000, SRTM, Esri ASCII or XYZ) or a folder of tiles"
_MOST_FINER = 4
_MARGIN_CELLS = 12
_MOST_OVERLAP = 0.9
_LATTICE = np.array(list(product(np.linspace(0, 1, 50), repeat=2)))
_AS_DECLARED = Reading()


@dataclass(frozen=True, eq=False)
class Mosaic:
    source: Source
    grid: Grid
    tiles: Sequence[Tile]  # Where they overlap, the last is on top.
    places: Sequence[Window]  # Of each tile, in the grid.
    main: Tile  # The one that the others are judged by.

    @property
    def bands(self) -> list[str]:
        """What the file calls each, or ""."""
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
        """Those that hold any of the image, along the rows."""
        corners = {
            (top, left)
            for rows, columns in (own.crop(*self.grid.shape).toranges() for own in self.places)
            for top in range(rows[0] // side * side, rows[1], side)
            for left in range(columns[0] // side * side, columns[1], side)
        }
        squares = (Window(left, top, side, side) for top, left in sorted(corners))
        return [square.crop(*self.grid.shape) for square in squares]

    def cells_around(self, xy: Floats, crs: CRS) -> Window | None:
        """Those of the box around some points, with a margin. None if it lies off the grid."""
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
            places=[inside(own, window) for own in self.places],
        )

    def read(self, window: Window, bands: int = 1, step: int = 1) -> Floats:
        """The first bands, with every `step`th row and column. NaN in all where one has no data."""
        shape = (ceil(window.height / step), ceil(window.width / step))
        values = np.full((bands, *shape), np.nan, np.float32)
        for number in sorted(self._index.query(_box(window))):
            if not rasterio.windows.intersect(window, self.places[number]):
                continue
            common = window.intersection(self.places[number])
            rows, columns = (_thinned(ends, step) for ends in inside(common, window).toranges())
            target = values[:, rows, columns]
            if target.size:
                tile = self.tiles[number]
                with tile.open() as dataset:
                    part = inside(common, self.places[number])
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
        return shapely.STRtree([_box(window) for window in self.places])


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
    """`data` is the source's file, if that is open already."""
    if data:
        yield mosaic_of(source, data.tiles or {source.name: data}, reading)
        return
    with open_all(source) as files:
        yield mosaic_of(source, files, reading)


def mosaic_of(
    source: Source,
    files: Mapping[str, DataFile],
    reading: Reading = _AS_DECLARED,
) -> Mosaic:
    """Where tiles overlap, the last by name is on top."""
    source.use("band", "missing", "scale", "crs")
    if source.keep:
        raise source.error("keep picks rows of a table, but a raster is needed here.")
    chosen = raster_files(source, files)
    named = {name: source_of(source, name, chosen) for name in chosen}
    # The largest file is the least likely to be blank, so the others are judged by it.
    largest = max(chosen, key=lambda name: chosen[name].path.stat().st_size)
    main = Tile.of(named[largest], chosen[largest], reading)
    tiles = []
    for name, data in chosen.items():
        tiles.append(main if name == largest else Tile.of(named[name], data, reading, main.alpha))
    places = [_place(tile, main, largest) for tile in tiles]
    _refuse_layers(source, list(chosen), places)

    whole = rasterio.windows.union(*places).round()
    mosaic = Mosaic(
        source,
        main.grid.part(whole),
        tiles,
        [inside(own, whole) for own in places],
        main,
    )
    if mosaic.pixels > MAX_PIXELS or mosaic.grid.size > MAX_SPAN_PIXELS:
        raise LimitError(
            f"{source.name}: a raster may have {MAX_PIXELS:,} pixels, within a rectangle of "
            f"{MAX_SPAN_PIXELS:,}. Split it, or keep tiles that lie far apart in separate folders.",
        )
    return mosaic


def raster_files(source: Source, files: Mapping[str, DataFile]) -> dict[str, DataFile]:
    """The rasters among some files. The source's layer may be a name, or any part of the names."""
    rasters = {
        name: data
        for name, data in files.items()
        if data.kind in RASTER_KINDS and not name.lower().endswith((".ovr", ".msk"))
    }
    # Where only a raster will do, a table of three numbers is a grid.
    rasters = rasters or {
        name: replace(data, kind=Kind.XYZ)
        for name, data in files.items()
        if data.kind == Kind.TEXT and has_three_numbers(data.path)
    }
    if not rasters:
        only = next(iter(files.values())) if len(files) == 1 else None
        if only and not only.path.stat().st_size:
            raise source.error("the file is empty.")
        held = f"it is {only.kind.value}" if only else f"it holds {some(files) or 'nothing'}"
        raise source.error(f"{held}, but {RASTERS} is needed here.")

    layer = next(iter(rasters.values())).layer.lower()
    if not layer:
        return rasters
    source.use("layer")
    exact = [name for name in rasters if layer in _spellings(name.lower())]
    picks_a_file = len(exact) == 1 and len(rasters) > 1
    if not picks_a_file and all(data.kind == Kind.NETCDF for data in rasters.values()):
        return rasters  # The layer is a variable.
    matching = exact or [name for name in rasters if layer in name.lower()]
    if not matching:
        raise source.error(f"it has no layer '{source.layer}'. {suggest(source.layer, rasters)}")
    return {name: replace(rasters[name], layer="") for name in matching}


def source_of(source: Source, name: str, files: Mapping[str, DataFile]) -> Source:
    """A source whose errors name one of its files, if it has several."""
    return replace(source, filename=f"{source.name}/{name}") if len(files) > 1 else source


def _thinned(ends: tuple[int, int], step: int) -> slice:
    return slice(ceil(ends[0] / step), ceil(ends[1] / step))


def _spellings(name: str) -> tuple[str, ...]:
    return name, PurePosixPath(name).name, PurePosixPath(name).stem


def _place(tile: Tile, main: Tile, main_name: str) -> Window:
    shift: Any = ~main.grid.transform @ tile.grid.transform
    slip = np.abs(np.subtract([shift.a, shift.b, shift.d, shift.e], [1, 0, 0, 1])).max() * max(
        tile.grid.shape,
    )
    # Heights may be whole in one tile and not in the next, but an image's bit depth is its scale.
    is_image = any(dtype.startswith("u") for dtype in (*tile.dtypes, *main.dtypes))
    same_bands = tile.dtypes == main.dtypes if is_image else len(tile.dtypes) == len(main.dtypes)
    for what, is_same in {
        "crs": tile.grid.crs == main.grid.crs,
        "cell size": slip < 0.5,
        "number or depth of bands": same_bands,
    }.items():
        if not is_same:
            raise tile.source.error(
                f"its {what} is not that of {main_name}. The tiles of a folder must be alike. "
                'If they are different layers, pick one with layer = "...".',
            )
    return Window(round(shift.c), round(shift.f), tile.grid.shape[1], tile.grid.shape[0])


def _refuse_layers(source: Source, names: Sequence[str], places: Sequence[Window]) -> None:
    """Two files of the same ground are not tiles, but such as terrain and surface."""
    boxes = np.array([_box(window) for window in places])
    first, second = shapely.STRtree(boxes).query(boxes)
    common = shapely.area(shapely.intersection(boxes[first], boxes[second]))
    larger = np.maximum(shapely.area(boxes[first]), shapely.area(boxes[second]))
    twins = np.flatnonzero((first < second) & (common > _MOST_OVERLAP * larger))
    if len(twins):
        raise source.error(
            f"{names[first[twins[0]]]} and {names[second[twins[0]]]} cover the same ground. "
            "Pick one with "
            'layer = "...", which may be any part of the names that are wanted.',
        )


def _box(window: Window) -> shapely.Polygon:
    return shapely.box(
        window.col_off,
        window.row_off,
        window.col_off + window.width,
        window.row_off + window.height,
    )
