"""Cut an image into parts for other workers, and write a map from its parts."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
from affine import Affine
from rasterio.windows import Window

from urbanloom.arrays import Floats, Ints
from urbanloom.formats.rasters.mosaic import Mosaic
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.formats.writers import write_geopackage
from urbanloom.landcover.classification import NO_CONFIDENCE, Tally
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.recipe import VISIBLE, Recipe
from urbanloom.landcover.tiles import with_margin
from urbanloom.spatial.grids import Grid

_PREVIEW_PX = 1000


@dataclass(frozen=True)
class Part:
    window: Window
    codes: Ints
    confidence: Ints
    tally: Tally
    uncertain: gpd.GeoDataFrame
    objects: gpd.GeoDataFrame | None


def cut(image: Mosaic, window: Window, bands: int, path: Path) -> Path | None:
    """A window and its margin as a file, so that no worker fetches the whole image. None if it has no data."""
    place = with_margin(image.grid, window)
    values, grid = image.read(place, bands), image.grid.part(place)
    if not (has_data := ~np.isnan(values[0])).any():
        return None
    values[:, ~has_data] = 0
    dtype = next(kind for kind in ("uint8", "uint16", "float32") if _fits(values, kind))
    with rasterio.open(
        path, "w", "GTiff", place.width, place.height, bands, grid.crs, grid.transform, dtype,
        compress="zstd", zstd_level=1, interleave="band", blockysize=256, photometric="minisblack",
    ) as file:  # fmt: skip
        file.write(values.astype(dtype))
        if not has_data.all():
            file.write_mask(has_data)
    return path


def write_map(
    parts: Iterable[Part], grid: Grid, legend: Legend, uncertain_count: int, folder: Path
) -> tuple[dict[str, Path], Tally]:
    """One part is in memory at a time."""
    paths = {name: folder / f"{name}.tif" for name in ("land_cover", "confidence")}
    tally, uncertain = Tally(np.zeros(len(legend.names)), 0, 0), None
    with (
        writing_raster(["class"], grid, paths["land_cover"], dtype="uint8", nodata=0) as classes,
        writing_raster(
            ["confidence"], grid, paths["confidence"], dtype="uint8", nodata=NO_CONFIDENCE, unit="%"
        ) as confidence,
    ):
        classes.update_tags(**legend.tags())
        classes.write_colormap(1, legend.colours())
        for part in parts:
            classes.write(part.codes, 1, window=part.window)
            confidence.write(part.confidence, 1, window=part.window)
            tally += part.tally
            uncertain = (
                pd.concat([uncertain, part.uncertain])
                .sort_values("margin", kind="stable")
                .head(uncertain_count)
            )
            if part.objects is not None:
                paths["objects"] = write_geopackage(
                    part.objects, folder / "objects", "Polygon", append=True
                )
    if uncertain is not None:
        paths["uncertain"] = write_geopackage(uncertain, folder / "uncertain", "Point")
    return paths, tally


def write_preview(image: Mosaic, recipe: Recipe, path: Path) -> Path:
    step = -(-max(image.grid.shape) // _PREVIEW_PX)
    shown = [recipe.bands.index(name) for name in VISIBLE if name in recipe.bands]
    shown = shown if len(shown) == len(VISIBLE) else (recipe.light * 3)[:3]
    values = image.read(Window(0, 0, *image.grid.shape[::-1]), max(shown) + 1, step)[shown]
    levels = np.array(recipe.levels)[shown, None, None]
    grid = Grid(image.grid.transform @ Affine.scale(step), image.grid.crs, values.shape[1:])
    with writing_raster(VISIBLE, grid, path, dtype="uint8", nodata=0) as file:
        file.write(np.nan_to_num(np.clip(240 * values / levels, 1, 255)).astype(np.uint8))
    return path


def _fits(values: Floats, dtype: str) -> bool:
    with np.errstate(invalid="ignore"):
        return all(np.array_equal(band, band.astype(dtype)) for band in values)
