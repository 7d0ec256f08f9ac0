"""The truth as users have it: a raster of codes, or polygons or points with a class."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from rasterio.features import rasterize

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

_MOST_CODES = 1000


@dataclass(frozen=True, eq=False)
class RasterLabels:
    source: Source
    raster: Mosaic

    @cached_property
    def values(self) -> set[str]:
        found = set[float]()
        for window in self.raster.windows(2048):
            codes = pd.unique(self.raster.read(window).ravel())
            found |= set(codes[~np.isnan(codes)].tolist())
            if len(found) > _MOST_CODES or any(code % 1 for code in found):
                raise self.source.error(
                    "it holds quantities, but whole codes of classes are needed here."
                )
        return set(map(label, found))

    def on(self, grid: Grid, legend: Legend) -> Ints:
        """Each cell's place in the legend, or -1."""
        return numbered(self.raster.on(grid), legend)


@dataclass(frozen=True, eq=False)
class VectorLabels:
    source: Source
    shapes: shapely.STRtree  # The largest first, so that small ones are drawn on top.
    classes: Objects

    @property
    def are_points(self) -> bool:
        return not shapely.get_dimensions(self.shapes.geometries).any()

    @property
    def values(self) -> set[str]:
        return set(self.classes)

    def points(self, legend: Legend) -> tuple[Floats, Ints]:
        """The coordinates of each point, and its place in the legend or -1."""
        xy, rows = shapely.get_coordinates(self.shapes.geometries, return_index=True)
        numbers = legend.numbers()
        return xy, np.array([numbers.get(str(name), -1) for name in self.classes])[rows]

    def on(self, grid: Grid, legend: Legend) -> Ints:
        near, numbers = np.sort(self.shapes.query(shapely.polygons(grid.corners))), legend.numbers()
        shapes = [
            (self.shapes.geometries[row], numbers.get(str(self.classes[row]), -1)) for row in near
        ]
        blank = np.full(grid.shape, -1, np.int16)
        return (
            np.asarray(rasterize(shapes, out=blank, transform=grid.transform)) if shapes else blank
        )


Labels = RasterLabels | VectorLabels


@contextmanager
def open_labels(source: Source, crs: CRS) -> Iterator[Labels]:
    """For an image in a CRS."""
    with open_all(source) as files:
        if any(file.kind in RASTER_KINDS for file in files.values()):
            raster = mosaic_of(source, files)
            raster.require_one_band()
            yield RasterLabels(source, raster)
            return
    features = read_features(source).require("points", "polygons")
    classes, shapes = class_column(features.table), features.to(crs)
    order = [row for row in np.argsort(-shapely.area(shapes), kind="stable") if classes[row]]
    if not order:
        raise source.error("no row of it has a class.")
    yield VectorLabels(source, shapely.STRtree(shapes[order]), classes[order])


def numbered(codes: Floats, legend: Legend) -> Ints:
    """Each code's place in the legend, or -1."""
    (which, found), numbers = pd.factorize(codes.ravel()), legend.numbers()
    places = np.array([*(numbers.get(label(code), -1) for code in found.tolist()), -1], np.int16)
    return np.asarray(places[which].reshape(codes.shape))


def class_column(table: Table) -> Objects:
    """In lower case, with "" for a row that has no class."""
    texts = (
        table.text(table.source.column or "class")
        .str.casefold()
        .str.replace(r"^(-?\d+)[.,]0*$", r"\1", regex=True)
    )
    return np.asarray(
        texts.mask(texts.isin({*NO_VALUE, *map(str.casefold, table.source.missing)}), ""), object
    )


def require_known(source: Source, values: set[str], legend: Legend) -> None:
    if not values:
        raise source.error("it holds no labels.")
    if not values & set(legend.numbers()):
        raise source.error(
            f"it holds {some(sorted(values), 10)}, and none is a code or name of {some(legend.names, 10)}."
        )


def unknown_values(source: Source, values: set[str], legend: Legend) -> list[str]:
    """A warning, if some of the labels are in no class."""
    require_known(source, values, legend)
    unknown = sorted(values - set(legend.numbers()))
    return (
        [f"{source.name}: the labels {some(unknown, 10)} are in no class, and were left out."]
        if unknown
        else []
    )
