"""Writing an image's objects, parents and grandparents, without classifying them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.formats.rasters.mosaic import Mosaic
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.formats.writers import write_geopackage
from urbanloom.landcover.image_settings import ImageSettings
from urbanloom.landcover.segmentation.hierarchy import LEVELS
from urbanloom.landcover.tiles import TILE_PX, Tile


def write_segments(
    image: Mosaic,
    settings: ImageSettings,
    raster_path: Path,
    objects_path: Path | None,
    progress: Callable[[float], None],
) -> list[int]:
    """Segments an image tile by tile, and writes the ids of its regions.

    A region's id is the number of its first pixel in the whole image, from 1, so tiles agree on it.

    Args:
        image: The image.
        settings: How to segment and measure it.
        raster_path: The GeoTIFF to write, with a band for each of LEVELS.
        objects_path: A GeoPackage to write the objects to, with their features, or None.
        progress: Called with the share of the tiles that is done.

    Returns:
        The number of regions at each level.
    """
    counts = np.zeros(len(LEVELS), int)
    windows = image.windows(TILE_PX)
    dtype = "uint32" if image.grid.size < 2**32 else "float64"
    with writing_raster(LEVELS, image.grid, raster_path, dtype=dtype, nodata=0) as file:
        for done, window in enumerate(windows):
            progress(done / len(windows))
            tile = Tile.read(image, window, settings)
            if tile.is_blank:
                continue

            ids = _region_ids(tile, image_width=image.grid.shape[1])
            is_first_of_region = ids == ids[LEVELS.index("object")]
            counts += np.count_nonzero(is_first_of_region & tile.starts_in_core, axis=1)
            bands = [tile.to_core_pixels(level.astype(dtype), nodata=0) for level in ids]
            file.write(np.array(bands), window=window)
            if objects_path:
                polygons = tile.polygons(pd.DataFrame(ids.T, columns=LEVELS))
                write_geopackage(polygons, objects_path, "Polygon", append=True)
    return list(counts.tolist())


def _region_ids(tile: Tile, image_width: int) -> Ints:
    """The id of each object's region at each level, (levels, objects)."""
    row, column = tile.segmentation.first_pixels
    object_id = (row + tile.extent.row_off) * image_width + column + tile.extent.col_off + 1
    ids = []
    for group in tile.segmentation.groups:
        _, first_object = np.unique(group, return_index=True)
        ids.append(object_id[first_object][group])
    return np.array(ids)
