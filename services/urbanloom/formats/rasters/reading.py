"""A raster's values at points, on a grid, or whole. Only the last needs memory for the raster."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.formats.files import DataFile
from urbanloom.formats.gaps import refuse_codes
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic
from urbanloom.formats.rasters.tiles import Reading
from urbanloom.formats.source import Source
from urbanloom.formats.units import Quantity
from urbanloom.spatial.grids import Grid, Raster

MAX_CELLS = 1_000_000_000
_BLOCK_SIDE = 2048
_SAMPLES_AT_ONCE = 16_384


def read_raster(
    source: Source,
    around: tuple[Floats, CRS] | None = None,
    data: DataFile | None = None,
    most_cells: int = 0,
    quantity: Quantity | None = None,
) -> Raster:
    """The whole band, or only the part `around` some points (n, 2) in a CRS, which it must reach.

    Past `most_cells`, it is an even sample of the cells.
    """
    with open_mosaic(source, data, Reading(quantity)) as mosaic:
        mosaic.require_one_band()
        if around:
            mosaic = mosaic.around(*around)
        grid = mosaic.grid
        step = int(np.ceil(np.sqrt(grid.size / most_cells))) if most_cells else 1
        _require_readable(source, grid.size // step**2)
        values = mosaic.read(_whole(grid), step=step)[0]
    stretch = Affine.scale(grid.shape[1] / values.shape[1], grid.shape[0] / values.shape[0])
    return Raster(values, grid.transform @ stretch, grid.crs, mosaic.tags)


def each_band(mosaic: Mosaic) -> Iterator[Floats]:
    """The whole bands of one file, one after the other."""
    tile = mosaic.main
    _require_readable(mosaic.source, tile.grid.size)
    with tile.open() as dataset:
        for band in tile.bands:
            yield tile.read(dataset, [band], _whole(tile.grid), tile.grid.shape)[0]


def read_onto(
    grid: Grid,
    source: Source,
    data: DataFile | None = None,
    quantity: Quantity | None = None,
) -> Floats:
    """A raster's values on a grid: means of finer cells, and bilinear between coarser ones."""
    values = np.full(grid.shape, np.nan, np.float32)
    with open_mosaic(source, data, Reading(quantity, refuse_codes)) as mosaic:
        for window, raster in parts_over(mosaic, grid):
            values[window.toslices()] = grid.part(window).resample(raster)
    return values


def parts_over(mosaic: Mosaic, grid: Grid) -> Iterator[tuple[Window, Raster]]:
    """Windows of a grid, each with the block of the raster that lies under it."""
    mosaic.require_one_band()
    mosaic = mosaic.around(grid.corners, grid.crs)
    if mosaic.grid.size <= _BLOCK_SIDE**2:
        side = max(grid.shape)
    else:
        side = max(int(_BLOCK_SIDE * mosaic.grid.cell_m / grid.cell_m), 1)
    for window in grid.windows(side):
        block = mosaic.cells_around(grid.part(window).corners, grid.crs)
        if block is not None:
            _require_readable(mosaic.source, block.width * block.height)
            under = mosaic.grid.part(block)
            yield window, Raster(mosaic.read(block)[0], under.transform, under.crs, mosaic.tags)


def sample(
    mosaic: Mosaic,
    xy: Floats,
    crs: CRS,
    within: tuple[float, float] | None = None,
) -> Floats:
    """Bilinear values at points. NaN in a cell without data, whose neighbours lean on the others.

    Only the blocks with points are read, one at a time. Cells beyond `within` count as no data.
    """
    mosaic.require_one_band()
    rows, columns = mosaic.grid.positions(xy, crs)
    samples = np.full(len(xy), np.nan)
    for points in _by_block(mosaic, rows, columns):
        top = int(rows[points].min())
        left = int(columns[points].min())
        window = Window(
            left,
            top,
            int(columns[points].max()) + 1 - left,
            int(rows[points].max()) + 1 - top,
        )
        window = mosaic.grid.around(window, 1)
        block = mosaic.read(window)[0]
        if within:
            block[(block < within[0]) | (block > within[1])] = np.nan
        for part in np.array_split(points, len(points) // _SAMPLES_AT_ONCE + 1):
            samples[part] = _bilinear(
                block,
                rows[part] - window.row_off,
                columns[part] - window.col_off,
            )
    return samples


def _by_block(mosaic: Mosaic, rows: Floats, columns: Floats) -> list[Ints]:
    """The points on the grid, in groups. A file of strips is read in blocks as wide as it is."""
    height, width = mosaic.grid.shape
    points = np.flatnonzero((rows >= 0) & (rows < height) & (columns >= 0) & (columns < width))
    if not len(points):
        return []
    if mosaic.grid.size <= _BLOCK_SIDE**2:
        return [points]
    block_width = _BLOCK_SIDE
    if mosaic.main.in_strips:
        block_width = max(mosaic.main.grid.shape[1], _BLOCK_SIDE)
    block_height = max(_BLOCK_SIDE**2 // block_width, 1)
    blocks = rows[points].astype(int) // block_height * width
    blocks += columns[points].astype(int) // block_width
    order = np.argsort(blocks, kind="stable")
    return np.split(points[order], np.flatnonzero(np.diff(blocks[order])) + 1)


def _bilinear(block: Floats, rows: Floats, columns: Floats) -> Floats:
    height, width = block.shape
    total = np.zeros(len(rows))
    weight = np.zeros(len(rows))
    for (row, down), (column, across) in product(
        _neighbours(rows, height),
        _neighbours(columns, width),
    ):
        values = block.take(row * width + column)
        share = np.where(np.isnan(values), 0, down * across)
        total += share * np.nan_to_num(values)
        weight += share
    has_data = ~np.isnan(block[rows.astype(int), columns.astype(int)])
    return np.asarray(np.divide(total, weight, out=np.full(len(rows), np.nan), where=has_data))


def _neighbours(position: Floats, cells: int) -> list[tuple[Ints, Floats]]:
    """Along one axis: the two cells whose centres lie around each position, with their weights."""
    before = np.floor(position - 0.5)
    share = position - 0.5 - before
    return [
        (np.maximum(before, 0).astype(int), 1 - share),
        (np.minimum(before + 1, cells - 1).astype(int), share),
    ]


def _whole(grid: Grid) -> Window:
    return Window(0, 0, grid.shape[1], grid.shape[0])


def _require_readable(source: Source, cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(
            f"{source.name}: at most {MAX_CELLS:,} cells can be read. Use larger cells.",
        )
