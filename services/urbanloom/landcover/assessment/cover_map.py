"""A finished map of land cover, and what it says of some areas."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rasterio
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.city.cover import LABEL_CODES, tagged_classes
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.landcover.labels import RasterLabels, class_indices
from urbanloom.landcover.legend import Legend
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import burn

_WINDOW_PX = 1024


@dataclass(frozen=True, eq=False)
class CoverMap:
    """An open map of land cover.

    Attributes:
        raster: Its codes.
        legend: Its classes, with the map's codes as their label codes.
        training_legend: Its classes, with the label codes that its model learnt from.
    """

    raster: Mosaic
    legend: Legend
    training_legend: Legend
    _open_files: ExitStack | None = None

    def count_pixels(self, areas: Objects) -> Floats:
        """Counts the pixels of each class whose middles lie in each area.

        Args:
            areas: Polygons in the map's CRS. They may overlap.

        Returns:
            The counts, (areas, classes).
        """
        grid = self.raster.grid
        tree = shapely.STRtree(areas)
        counts = np.zeros((len(areas), len(self.legend.names)))
        for window in self.raster.windows(_WINDOW_PX):
            near = tree.query(shapely.polygons(grid.part(window).corners), "intersects")
            if not len(near):
                continue
            around_areas = grid.window(shapely.total_bounds(areas[near]).reshape(2, 2))
            if not rasterio.windows.intersect(window, around_areas):
                continue

            needed = window.intersection(around_areas)
            needed_grid = grid.part(needed)
            classes = self.classes_in(needed)
            for area in near:
                inside = _values_inside(areas[area], classes, needed_grid)
                counts[area] += count_classes(inside, len(self.legend.names))
        return counts

    def classes_in(self, window: rasterio.windows.Window) -> Ints:
        """Reads the index of each pixel's class, or -1 where there is no data."""
        return class_indices(self.raster.read(window)[0], self.legend)


@contextmanager
def open_cover(source: Source) -> Iterator[CoverMap]:
    """Opens a map. If its tags name no classes, each of its codes is a class."""
    with open_mosaic(source) as raster:
        raster.require_one_band()
        classes = tagged_classes(raster.tags, source)
        legend = Legend.of(classes, () if classes else RasterLabels(source, raster).values)
        training_codes = tagged_classes(raster.tags, source, LABEL_CODES) or legend.label_codes
        yield CoverMap(raster, legend, replace(legend, label_codes=training_codes))


def hold_cover(source: Source) -> CoverMap:
    """Opens a copy of a map that lasts as long as the result. It stays on disk, however large."""
    files = ExitStack()
    folder = files.enter_context(tempfile.TemporaryDirectory(prefix="urbanloom-cover-"))
    copy = Path(folder, "map")
    if source.path.is_dir():
        shutil.copytree(source.path, copy)
    else:
        shutil.copy(source.path, copy)
    cover = files.enter_context(open_cover(replace(source, path=copy, filename=source.name)))
    return replace(cover, _open_files=files)


def read_areas(source: Source, crs: CRS) -> tuple[list[str], Objects]:
    """Reads polygons in a map's CRS, and their names, which are "" if they have none."""
    features = read_features(source).require("polygons")
    table = features.table
    column = table.find(source.column or "name")
    names = list(table.text(column)) if column else [""] * len(table)
    return names, features.to(crs)


def count_classes(classes: Ints, class_count: int) -> Ints:
    """Counts each index of a class, and passes over -1."""
    return np.bincount(classes.ravel() + 1, minlength=class_count + 1)[1:]


def _values_inside(area: shapely.Geometry, values: Ints, grid: Grid) -> Ints:
    window = grid.window(np.reshape(area.bounds, (2, 2)))
    if not (window.width and window.height):
        return np.zeros(0, int)
    is_inside = burn([area], [1], grid.part(window), "uint8").view(bool)
    return np.asarray(values[window.toslices()][is_inside])
