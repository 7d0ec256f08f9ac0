"""From shapes to cells: which cells a shape holds, and what share of each.

Every shape must be in the grid's CRS. A cell, or a part of one, belongs to the shape that holds
its middle. Shares are found by dividing each cell into subcells and counting those.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize

from urbanloom.arrays import Floats, Objects
from urbanloom.spatial.grids import Grid

_SUBCELLS_A_SIDE = 10
_TILE_CELLS = 256
# A map of classes covers the whole grid at once, so a larger grid gets fewer subcells.
_MOST_CLASS_SUBCELLS_A_SIDE = 8
_MOST_CLASS_SUBCELLS = 40_000_000


def burn(
    shapes: Iterable[shapely.Geometry], values: Iterable[float], grid: Grid, dtype: str
) -> NDArray[Any]:
    """Give each cell the value of the shape that holds its middle.

    Args:
        shapes: Where they overlap, a later one lies over an earlier one.
        values: One for each shape.
        grid: The cells.
        dtype: The type of the result, such as "int32".

    Returns:
        An array in the grid's shape, with 0 where there is no shape.
    """
    pairs = zip(shapes, values, strict=True)
    return np.asarray(rasterize(pairs, grid.shape, transform=grid.transform, dtype=dtype))


def covered_shares(shape: shapely.Geometry, grid: Grid) -> tuple[tuple[slice, slice], Floats]:
    """Find the share of each cell that lies in a shape, to a hundredth of a cell.

    Args:
        shape: A polygon, or several as one geometry.
        grid: The cells.

    Returns:
        The rows and the columns around the shape, and the share of each of those cells, from 0
        to 1. Both are empty if the shape lies off the grid.
    """
    window = grid.window(shapely.get_coordinates(shape))
    around = grid.part(window)
    shares = np.zeros(around.shape, np.float32)

    # Tiles bound the memory that subcells take, and skip the ground between scattered polygons.
    polygons = shapely.get_parts(shape)
    for tile in around.windows(_TILE_CELLS):
        tile_grid = around.part(tile)
        near = polygons[shapely.intersects(shapely.polygons(tile_grid.corners), polygons)]
        if len(near):
            subgrid = _subdivided(tile_grid, _SUBCELLS_A_SIDE)
            is_inside = burn(near, np.ones(len(near)), subgrid, "uint8")
            shares[tile.toslices()] = _cell_means(is_inside, _SUBCELLS_A_SIDE)
    return window.toslices(), shares


def class_shares(shapes_by_class: Mapping[str, Objects], grid: Grid) -> dict[str, Floats]:
    """Find the share of each cell that each class of shapes takes.

    Args:
        shapes_by_class: The polygons of each class. A later class lies over an earlier one.
        grid: The cells.

    Returns:
        For each class, shares from 0 to 1 in the grid's shape.
    """
    affordable = np.sqrt(_MOST_CLASS_SUBCELLS / grid.size)
    subcells = int(np.clip(affordable, 1, _MOST_CLASS_SUBCELLS_A_SIDE))

    numbers = {name: number for number, name in enumerate(shapes_by_class, start=1)}
    shapes: list[shapely.Geometry] = []
    values: list[int] = []
    for name, polygons in shapes_by_class.items():
        shapes.extend(polygons)
        values.extend([numbers[name]] * len(polygons))
    drawn = burn(shapes, values, _subdivided(grid, subcells), "uint8")

    shares = {}
    for name, number in numbers.items():
        is_member = drawn == number
        shares[name] = _cell_means(is_member.view(np.uint8), subcells)
    return shares


def _subdivided(grid: Grid, subcells: int) -> Grid:
    rows, columns = grid.shape
    transform = grid.transform @ Affine.scale(1 / subcells)
    return Grid(transform, grid.crs, (rows * subcells, columns * subcells))


def _cell_means(ones_and_zeros: NDArray[np.uint8], subcells: int) -> Floats:
    """Adding strided slices is several times quicker than a mean over two axes."""
    by_row: Any = sum(ones_and_zeros[row::subcells] for row in range(subcells))
    counts = sum(by_row[:, column::subcells] for column in range(subcells))
    return np.asarray(np.divide(counts, subcells**2, dtype=np.float32))
