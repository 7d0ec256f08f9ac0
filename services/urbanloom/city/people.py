"""Where people live."""

from dataclasses import replace

import numpy as np
import shapely

from urbanloom.arrays import Floats
from urbanloom.formats.files import RASTER_KINDS, DataFile, open_data
from urbanloom.formats.gaps import refuse_codes
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import parts_over
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import covered_shares


def read_people(source: Source, grid: Grid) -> Floats:
    """Count the residents of each cell.

    The people of a polygon that is larger than a cell are spread evenly over it. Those of a point
    or of a smaller polygon go to the cell at its centroid.

    Args:
        source: A raster of counts, or points or polygons with a column population.
        grid: The cells.

    Returns:
        People in each cell, in the grid's shape.
    """
    with open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster, points or polygons") as data:
        if data.kind in RASTER_KINDS:
            return _from_raster(source, data, grid)
        features = read_features(source, data).require("points", "polygons")
    return _from_features(source, features, grid)


def _from_features(source: Source, features: Features, grid: Grid) -> Floats:
    counts = np.nan_to_num(refuse_codes(features.table.values("population"), source))
    shapes = features.to(grid.crs)
    if (counts < 0).any():
        raise features.table.error(int(counts.argmin()), "its population is negative.")

    cell_area = abs(grid.transform.determinant)
    is_large = shapely.area(shapes) > cell_area
    cells = grid.cells(shapely.get_coordinates(shapely.centroid(shapes)), grid.crs)
    is_in_one_cell = ~is_large & (cells >= 0)
    by_cell = np.bincount(cells[is_in_one_cell], counts[is_in_one_cell], grid.size)
    people = by_cell.reshape(grid.shape).astype(float)

    for shape, count in zip(shapes[is_large], counts[is_large], strict=True):
        window, share = covered_shares(shape, grid)
        people[window] += share * count * cell_area / shape.area

    if not people.any():
        raise source.error("nobody in it lives on the map. Is its crs right?")
    return people


def _from_raster(source: Source, data: DataFile, grid: Grid) -> Floats:
    people = np.zeros(grid.shape, np.float32)
    with open_mosaic(source, data) as mosaic:
        for window, raster in parts_over(mosaic, grid):
            if (raster.values < 0).any():
                raise source.error(
                    "it has negative counts. If they mean no data, "
                    f'give missing = ["{np.nanmin(raster.values):g}"].'
                )
            counts = replace(raster, values=np.nan_to_num(raster.values))
            people[window.toslices()] = grid.part(window).resample(counts, counts=True)
    return np.nan_to_num(people)
