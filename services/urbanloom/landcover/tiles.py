"""One part of an image with its margin: its objects, and what is known of them."""

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.features import shapes
from rasterio.windows import Window
from scipy.ndimage import minimum_filter

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.formats.rasters.mosaic import Mosaic, inside
from urbanloom.landcover import zonal
from urbanloom.landcover.features import measure
from urbanloom.landcover.recipe import Recipe
from urbanloom.landcover.segmentation import ALIGN_PX, MARGIN_PX, Segments, segment
from urbanloom.spatial.grids import Grid

TILE_PX = 1792


def with_margin(grid: Grid, window: Window) -> Window:
    wider = grid.around(window, MARGIN_PX)
    left, top = wider.col_off % ALIGN_PX, wider.row_off % ALIGN_PX
    return Window(wider.col_off - left, wider.row_off - top, wider.width + left, wider.height + top)


@dataclass(frozen=True, eq=False)
class Tile:
    recipe: Recipe
    image: Floats  # Bands by rows by columns, margin included.
    grid: Grid
    place: Window  # Of all that, in the whole image.
    core: Window  # The part that this tile answers for, counted from its own corner.

    @classmethod
    def read(cls, image: Mosaic, window: Window, recipe: Recipe) -> "Tile":
        place = with_margin(image.grid, window)
        return cls(
            recipe,
            image.read(place, len(recipe.bands)),
            image.grid.part(place),
            place,
            inside(window, place),
        )

    @property
    def is_blank(self) -> bool:
        return bool(np.isnan(self.image[0][self.core.toslices()]).all())

    @cached_property
    def segments(self) -> Segments:
        return segment(self.recipe.colours(self.image), self.recipe.scale)

    @cached_property
    def features(self) -> pd.DataFrame:
        return measure(self.image, self.segments, self.recipe)

    @cached_property
    def owned(self) -> Bools:
        """The objects that begin in the core. So each is in one tile, and whole."""
        ((top, bottom), (left, right)), (row, column) = (
            self.core.toranges(),
            self.segments.first_pixels,
        )
        return np.asarray((top <= row) & (row < bottom) & (left <= column) & (column < right))

    @property
    def middles(self) -> Floats:
        sums = zonal.shape_sums(self.segments.labels, len(self.segments))
        return self.grid.xy(*(sums[:, :2].T / self.segments.objects.pixels + 0.5))

    def painted(self, values: Ints, blank: int) -> Ints:
        return np.asarray(self.segments.painted(values, blank)[self.core.toslices()])

    def point_in(self, number: int) -> shapely.Point:
        """The middle of one of an object's pixels, away from its edge."""
        top, left, bottom, right = np.abs(self.segments.objects.box[number])
        own = self.segments.labels[top : bottom + 1, left : right + 1] == number
        depth = sum(minimum_filter(own, size, mode="constant").astype(int) for size in (1, 3, 5, 9))
        row, column = np.divmod([np.argmax(depth)], own.shape[1])
        return shapely.Point(self.grid.xy(top + row + 0.5, left + column + 0.5)[0])

    def objects(self, attributes: pd.DataFrame) -> gpd.GeoDataFrame:
        """The owned ones as polygons, with these attributes and their features."""
        labels = self.segments.labels
        outlines: Objects = np.empty(len(self.segments), object)
        for shape, number in shapes(
            labels, np.append(self.owned, False)[labels], transform=self.grid.transform
        ):
            outer, *holes = map(np.array, shape["coordinates"])
            outlines[int(number)] = shapely.Polygon(outer, holes)
        table = attributes.assign(area_m2=self.segments.objects.pixels * self.grid.cell_m2).join(
            self.features
        )
        return gpd.GeoDataFrame(table[self.owned], geometry=outlines[self.owned], crs=self.grid.crs)
