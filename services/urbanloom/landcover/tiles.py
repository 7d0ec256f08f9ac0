"""One part of an image with its margin: its objects, and their features."""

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
from urbanloom.formats.gaps import filled
from urbanloom.formats.rasters.mosaic import Mosaic, inside
from urbanloom.landcover.features.context import context_features
from urbanloom.landcover.features.zonal import shape_sums
from urbanloom.landcover.image_settings import ImageSettings
from urbanloom.landcover.segmentation.hierarchy import ALIGN_PX, MARGIN_PX, Segmentation, segment
from urbanloom.landcover.zambelli.features import zambelli_features
from urbanloom.spatial.grids import Grid

TILE_PX = 1792
_EROSIONS_PX = (1, 3, 5, 9)


def with_margin(grid: Grid, window: Window) -> Window:
    """Widens a window by the margin that segmentation needs, from an aligned corner."""
    wider = grid.around(window, MARGIN_PX)
    left = wider.col_off % ALIGN_PX
    top = wider.row_off % ALIGN_PX
    return Window(wider.col_off - left, wider.row_off - top, wider.width + left, wider.height + top)


def measure_objects(
    image: Floats, segmentation: Segmentation, settings: ImageSettings
) -> pd.DataFrame:
    """Measures the features that the settings ask for.

    Args:
        image: As it was read, (bands, rows, columns), with NaN where it has no data.
        segmentation: Its objects.
        settings: What its bands are, and which features to measure.

    Returns:
        A row for each object, and a column for each feature.
    """
    measure = zambelli_features if settings.features == "thesis" else context_features
    return pd.DataFrame(measure(filled(image), segmentation, settings), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Tile:
    """A part of an image that is small enough to segment at once.

    Attributes:
        settings: How to segment and measure it.
        image: Its values with the margin, (bands, rows, columns).
        grid: Where those lie on the ground.
        extent: Where those lie in the whole image.
        core: The part without the margin, counted from the corner of `extent`.
    """

    settings: ImageSettings
    image: Floats
    grid: Grid
    extent: Window
    core: Window

    @classmethod
    def read(cls, image: Mosaic, window: Window, settings: ImageSettings) -> "Tile":
        """Reads the tile whose core is a window of the image."""
        extent = with_margin(image.grid, window)
        values = image.read(extent, len(settings.bands))
        return cls(settings, values, image.grid.part(extent), extent, inside(window, extent))

    @property
    def is_blank(self) -> bool:
        return bool(np.isnan(self.image[0][self.core.toslices()]).all())

    @cached_property
    def segmentation(self) -> Segmentation:
        return segment(self.settings.colours(self.image), self.settings.scale)

    @cached_property
    def features(self) -> pd.DataFrame:
        return measure_objects(self.image, self.segmentation, self.settings)

    @cached_property
    def starts_in_core(self) -> Bools:
        """Which objects belong to this tile. Each object belongs to one, which holds it whole."""
        (top, bottom), (left, right) = self.core.toranges()
        row, column = self.segmentation.first_pixels
        return np.asarray((top <= row) & (row < bottom) & (left <= column) & (column < right))

    @property
    def centroids(self) -> Floats:
        """Each object's centroid in the image's CRS, (objects, 2)."""
        sums = shape_sums(self.segmentation.labels, len(self.segmentation))
        area = self.segmentation.objects.pixels
        return self.grid.xy(sums.row / area + 0.5, sums.column / area + 0.5)

    def to_core_pixels(self, values: Ints, nodata: int) -> Ints:
        """Gives each pixel of the core the value of its object."""
        return np.asarray(self.segmentation.to_pixels(values, nodata)[self.core.toslices()])

    def point_inside(self, number: int) -> shapely.Point:
        """Finds the middle of one of an object's pixels, away from its edge."""
        top, left, bottom, right = self.segmentation.objects.box[number]
        mask = self.segmentation.labels[top : bottom + 1, left : right + 1] == number
        depth = np.zeros(mask.shape, int)
        for size in _EROSIONS_PX:
            depth[minimum_filter(mask, size, mode="constant")] += 1

        row, column = np.divmod([np.argmax(depth)], mask.shape[1])
        return shapely.Point(self.grid.xy(top + row + 0.5, left + column + 0.5)[0])

    def polygons(self, attributes: pd.DataFrame) -> gpd.GeoDataFrame:
        """Draws the objects that belong to this tile, with some attributes and their features."""
        labels = self.segmentation.labels
        belongs = self.starts_in_core
        is_drawn = np.append(belongs, False)[labels]
        outlines: Objects = np.empty(len(self.segmentation), object)
        for shape, number in shapes(labels, is_drawn, transform=self.grid.transform):
            outer, *holes = map(np.array, shape["coordinates"])
            outlines[int(number)] = shapely.Polygon(outer, holes)

        area_m2 = self.segmentation.objects.pixels * self.grid.cell_m2
        table = attributes.assign(area_m2=area_m2).join(self.features)
        return gpd.GeoDataFrame(table[belongs], geometry=outlines[belongs], crs=self.grid.crs)
