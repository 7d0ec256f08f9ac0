"""Reference labels as users have them: a raster of codes, or polygons or points with a class."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.errors import some
from urbanloom.formats.files import RASTER_KINDS, open_all
from urbanloom.formats.rasters.mosaic import Mosaic, mosaic_of
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.headers import label
from urbanloom.formats.tables.spelling import NO_VALUE
from urbanloom.formats.tables.table import Table
from urbanloom.landcover.legend import Legend
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import burn

_MAX_CODES = 1000
_WINDOW_PX = 2048
# A whole number that is written with decimals, such as 7.0.
_CODE_WITH_DECIMALS = r"^(-?\d+)[.,]0*$"


@dataclass(frozen=True, eq=False)
class RasterLabels:
    """A raster of class codes."""

    source: Source
    raster: Mosaic

    @cached_property
    def values(self) -> set[str]:
        """The codes that occur, as text."""
        found = set[float]()
        for window in self.raster.windows(_WINDOW_PX):
            codes = pd.unique(self.raster.read(window).ravel())
            found |= set(codes[~np.isnan(codes)].tolist())
            if len(found) > _MAX_CODES or any(code % 1 for code in found):
                raise self.source.error(
                    "it holds quantities, but whole codes of classes are needed here."
                )
        return set(map(label, found))

    def on(self, grid: Grid, legend: Legend) -> Ints:
        """Gives the index of each cell's class, or -1."""
        return class_indices(self.raster.on(grid), legend)


@dataclass(frozen=True, eq=False)
class VectorLabels:
    """Polygons or points that each have a class.

    Attributes:
        source: Their file.
        shapes: The largest first, so that small ones are drawn on top.
        classes: Each shape's label, in lower case.
    """

    source: Source
    shapes: shapely.STRtree
    classes: Objects

    @property
    def values(self) -> set[str]:
        """The labels that occur."""
        return set(self.classes)

    @property
    def are_points(self) -> bool:
        return not shapely.get_dimensions(self.shapes.geometries).any()

    def points(self, legend: Legend) -> tuple[Floats, Ints]:
        """Gives each point's coordinates, and the index of its class or -1."""
        xy, shape = shapely.get_coordinates(self.shapes.geometries, return_index=True)
        return xy, legend.indices_of(self.classes)[shape]

    def on(self, grid: Grid, legend: Legend) -> Ints:
        """Gives the index of each cell's class, or -1."""
        near = np.sort(self.shapes.query(shapely.polygons(grid.corners)))
        if not len(near):
            return np.full(grid.shape, -1, np.int16)
        # Burning leaves 0 where there is no shape, so the classes count from 1 meanwhile.
        from_one = legend.indices_of(self.classes[near]) + 1
        return np.asarray(burn(self.shapes.geometries[near], from_one.tolist(), grid, "int16") - 1)


Labels = RasterLabels | VectorLabels


@contextmanager
def open_labels(source: Source, crs: CRS) -> Iterator[Labels]:
    """Opens labels of either form.

    Args:
        source: A raster of codes, or polygons or points with a column class.
        crs: That of the image or the map that they label.

    Yields:
        The labels. Shapes without a class are left out.
    """
    with open_all(source) as files:
        if any(file.kind in RASTER_KINDS for file in files.values()):
            raster = mosaic_of(source, files)
            raster.require_one_band()
            yield RasterLabels(source, raster)
            return

    features = read_features(source).require("points", "polygons")
    classes = class_column(features.table)
    shapes = features.to(crs)
    largest_first = np.argsort(-shapely.area(shapes), kind="stable")
    labelled = largest_first[classes[largest_first] != ""]
    if not len(labelled):
        raise source.error("no row of it has a class.")
    yield VectorLabels(source, shapely.STRtree(shapes[labelled]), classes[labelled])


def class_indices(codes: Floats, legend: Legend) -> Ints:
    """Gives the index of each code's class, or -1 for NaN and for a code in no class."""
    position, distinct = pd.factorize(codes.ravel())
    indices = legend.indices_of(map(label, distinct.tolist()))
    # NaN has the position -1, which picks the entry that is appended here.
    return np.asarray(np.append(indices, -1).astype(np.int16)[position].reshape(codes.shape))


def class_column(table: Table) -> Objects:
    """Reads each row's label in lower case, with "" for a row that has none."""
    labels = table.text(table.source.column or "class").str.casefold()
    labels = labels.str.replace(_CODE_WITH_DECIMALS, r"\1", regex=True)
    no_label = {*NO_VALUE, *map(str.casefold, table.source.missing)}
    return np.asarray(labels.mask(labels.isin(no_label), ""), object)


def labels_in_no_class(source: Source, values: set[str], legend: Legend) -> set[str]:
    """Gives the labels that stand for no class, and refuses a file that has no others."""
    if not values:
        raise source.error("it holds no labels.")
    unknown = values - set(legend.index_by_label())
    if unknown == values:
        raise source.error(
            f"it holds {some(sorted(values), 10)}, "
            f"and none is a code or name of {some(legend.names, 10)}."
        )
    return unknown


def warn_of_left_out(source: Source, labels: set[str]) -> list[str]:
    """Gives a warning that these labels were left out, if there are any."""
    if not labels:
        return []
    listed = some(sorted(labels), 10)
    return [f"{source.name}: the labels {listed} are in no class, and were left out."]
