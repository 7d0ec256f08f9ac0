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
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.spatial.grids import Grid


def read_people(source: Source, grid: Grid) -> Floats:
    """In each cell, from a raster of counts, or from points or polygons with a column population."""
    with open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster, points or polygons") as data:
        if data.kind in RASTER_KINDS:
            return _from_raster(source, data, grid)
        features = read_features(source, data).require("points", "polygons")
    counts = np.nan_to_num(refuse_codes(features.table.values("population"), source))
    places = features.to(grid.crs)
    if (counts < 0).any():
        raise features.table.error(int(counts.argmin()), "its population is negative.")
    cell_area = abs(grid.transform.determinant)
    is_wide = shapely.area(places) > cell_area
    cells = grid.cells(shapely.get_coordinates(shapely.centroid(places)), grid.crs)
    people = (
        np.bincount(cells[own := ~is_wide & (cells >= 0)], counts[own], grid.size)
        .reshape(grid.shape)
        .astype(float)
    )
    for shape, count in zip(places[is_wide], counts[is_wide], strict=True):
        window, share = grid.covered(shape)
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
                    f'it has negative counts. If they mean no data, give missing = ["{np.nanmin(raster.values):g}"].'
                )
            counts = replace(raster, values=np.nan_to_num(raster.values))
            people[window.toslices()] = grid.part(window).resample(counts, counts=True)
    return np.nan_to_num(people)
