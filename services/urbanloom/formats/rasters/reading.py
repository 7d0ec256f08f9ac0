"""A raster's values at points, on a grid, or whole. Only the last needs memory for the raster."""

from collections.abc import Iterator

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
    """Read a raster's one band into memory.

    Args:
        source: The input.
        around: Points (n, 2) and their CRS. Only the part around them is read, and must exist.
        data: The source's file, if that is open already.
        most_cells: A larger raster is read as an even sample of about so many cells. 0 reads all.
        quantity: What the values are converted to. By default, the input's declared unit.

    Returns:
        The values, with NaN for no data, and where they lie.
    """
    with open_mosaic(source, data, Reading(quantity)) as mosaic:
        mosaic.require_one_band()
        if around:
            mosaic = mosaic.around(*around)
        grid = mosaic.grid
        step = int(np.ceil(np.sqrt(grid.size / most_cells))) if most_cells else 1
        _require_readable(source, grid.size // step**2)
        values = mosaic.read(_whole(grid), step=step)[0]

    height, width = grid.shape
    sampled_height, sampled_width = values.shape
    stretch = Affine.scale(width / sampled_width, height / sampled_height)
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
    """Resample a raster to a grid: finer cells are averaged, and coarser ones interpolated.

    Args:
        grid: The target, in any CRS.
        source: The input.
        data: The source's file, if that is open already.
        quantity: What the values are converted to. By default, the input's declared unit.

    Returns:
        An array of the grid's shape, with NaN where the raster has no data.
    """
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
    mosaic: Mosaic, xy: Floats, crs: CRS, within: tuple[float, float] | None = None
) -> Floats:
    """Interpolate a raster bilinearly at points. Only the blocks that hold points are read.

    Neighbouring cells without data are left out, and the others' weights are scaled up.

    Args:
        mosaic: A raster with one band.
        xy: The points, shape (n, 2).
        crs: The points' CRS.
        within: The least and the greatest value that count as data.

    Returns:
        Shape (n,). NaN for a point that lies off the raster, or in a cell without data.
    """
    mosaic.require_one_band()
    rows, columns = mosaic.grid.positions(xy, crs)
    samples = np.full(len(xy), np.nan)
    for points in _by_block(mosaic, rows, columns):
        top = int(rows[points].min())
        left = int(columns[points].min())
        height = int(rows[points].max()) + 1 - top
        width = int(columns[points].max()) + 1 - left
        window = mosaic.grid.around(Window(left, top, width, height), 1)

        block = mosaic.read(window)[0]
        if within:
            least, most = within
            block[(block < least) | (block > most)] = np.nan

        for part in np.array_split(points, len(points) // _SAMPLES_AT_ONCE + 1):
            block_rows = rows[part] - window.row_off
            block_columns = columns[part] - window.col_off
            samples[part] = _bilinear(block, block_rows, block_columns)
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
    total_weight = np.zeros(len(rows))
    column_neighbours = _neighbours(columns, width)
    for row, row_weight in _neighbours(rows, height):
        for column, column_weight in column_neighbours:
            values = block.take(row * width + column)
            weight = np.where(np.isnan(values), 0, row_weight * column_weight)
            total += weight * np.nan_to_num(values)
            total_weight += weight

    has_data = ~np.isnan(block[rows.astype(int), columns.astype(int)])
    samples = np.full(len(rows), np.nan)
    np.divide(total, total_weight, out=samples, where=has_data)
    return samples


def _neighbours(position: Floats, cells: int) -> list[tuple[Ints, Floats]]:
    """Along one axis: the two cells whose centres lie around each position, with their weights."""
    before = np.floor(position - 0.5)
    share = position - 0.5 - before
    return [
        (np.maximum(before, 0).astype(int), 1 - share),
        (np.minimum(before + 1, cells - 1).astype(int), share),
    ]


def _whole(grid: Grid) -> Window:
    height, width = grid.shape
    return Window(0, 0, width, height)


def _require_readable(source: Source, cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(
            f"{source.name}: at most {MAX_CELLS:,} cells can be read. Use larger cells.",
        )
