"""Write an image's nested segments."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.formats.rasters.mosaic import Mosaic
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.formats.writers import write_geopackage
from urbanloom.landcover.recipe import Recipe
from urbanloom.landcover.segmentation import LEVELS
from urbanloom.landcover.tiles import TILE_PX, Tile


def write_segments(
    image: Mosaic,
    recipe: Recipe,
    raster: Path,
    objects: Path | None,
    progress: Callable[[float], None],
) -> list[int]:
    """A region's id is the number of its first pixel, from 1, so tiles agree on it. Returns each level's count."""
    counts, windows = np.zeros(len(LEVELS), int), image.windows(TILE_PX)
    dtype = "uint32" if image.grid.size < 2**32 else "float64"
    with writing_raster(LEVELS, image.grid, raster, dtype=dtype, nodata=0) as file:
        for done, window in enumerate(windows):
            progress(done / len(windows))
            if (tile := Tile.read(image, window, recipe)).is_blank:
                continue
            row, column = tile.segments.first_pixels
            own = (row + tile.place.row_off) * image.grid.shape[1] + column + tile.place.col_off + 1
            ids = np.array(
                [
                    own[np.unique(group, return_index=True)[1]][group]
                    for group in tile.segments.groups
                ]
            )
            counts += ((ids == own) & tile.owned).sum(axis=1)
            file.write(
                np.array([tile.painted(level.astype(dtype), 0) for level in ids]), window=window
            )
            if objects:
                write_geopackage(
                    tile.objects(pd.DataFrame(ids.T, columns=LEVELS)),
                    objects,
                    "Polygon",
                    append=True,
                )
    return list(counts.tolist())
