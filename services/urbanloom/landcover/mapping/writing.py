"""Writing a map of land cover part by part, so that memory does not grow with the image."""

from collections.abc import Iterable, Iterator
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
from urbanloom.landcover.image_settings import VISIBLE, ImageSettings
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.mapping.classification import (
    NO_CLASS,
    NO_CONFIDENCE,
    ClassifiedTile,
    PixelTotals,
)
from urbanloom.landcover.tiles import Tile, with_margin
from urbanloom.landcover.training.model import LandCoverModel
from urbanloom.spatial.grids import Grid

_PREVIEW_PX = 1000
# The value that a band's reference level has in the preview.
_PREVIEW_WHITE = 240


@dataclass(frozen=True)
class MapPart:
    """What one tile adds to a map.

    Attributes:
        window: Where it lies in the map.
        codes: Each pixel's class.
        confidence_pct: Each pixel's probability of that class.
        totals: Sums over its pixels.
        uncertain: Points in its most uncertain objects.
        objects: Its objects as polygons, if they were asked for.
    """

    window: Window
    codes: Ints
    confidence_pct: Ints
    totals: PixelTotals
    uncertain: gpd.GeoDataFrame
    objects: gpd.GeoDataFrame | None


def map_one_tile(
    model: LandCoverModel, tile: Tile, uncertain_count: int, with_objects: bool
) -> Iterator[MapPart]:
    """Yields the only part of a map that covers one tile's core, unless that has no data."""
    if tile.is_blank:
        return
    classified = ClassifiedTile.of(model, tile)
    yield MapPart(
        window=Window(0, 0, tile.core.width, tile.core.height),
        codes=classified.codes(),
        confidence_pct=classified.confidence_pct(),
        totals=classified.totals(),
        uncertain=classified.most_uncertain(uncertain_count),
        objects=classified.polygons() if with_objects else None,
    )


def write_map(
    parts: Iterable[MapPart], grid: Grid, legend: Legend, uncertain_count: int, folder: Path
) -> tuple[dict[str, Path], PixelTotals]:
    """Writes a map's files, with one part in memory at a time.

    Args:
        parts: They must not overlap. What none covers has no data.
        grid: The map's cells.
        legend: Its classes.
        uncertain_count: How many of the parts' uncertain objects to keep.
        folder: Where to write.

    Returns:
        The files by name (land_cover, confidence, and any objects and uncertain), and the totals.
    """
    paths = {name: folder / f"{name}.tif" for name in ("land_cover", "confidence")}
    totals = PixelTotals(np.zeros(len(legend.names)), confidence=0, novel=0)
    uncertain = None
    with (
        writing_raster(
            ["class"], grid, paths["land_cover"], dtype="uint8", nodata=NO_CLASS
        ) as class_file,
        writing_raster(
            ["confidence"], grid, paths["confidence"], dtype="uint8", nodata=NO_CONFIDENCE, unit="%"
        ) as confidence_file,
    ):
        class_file.update_tags(**legend.tags())
        class_file.write_colormap(1, legend.colours())
        for part in parts:
            class_file.write(part.codes, 1, window=part.window)
            confidence_file.write(part.confidence_pct, 1, window=part.window)
            totals += part.totals
            uncertain = pd.concat([uncertain, part.uncertain])
            uncertain = uncertain.sort_values("margin", kind="stable").head(uncertain_count)
            if part.objects is not None:
                stem = folder / "objects"
                paths["objects"] = write_geopackage(part.objects, stem, "Polygon", append=True)

    if uncertain is not None:
        paths["uncertain"] = write_geopackage(uncertain, folder / "uncertain", "Point")
    return paths, totals


def write_preview(image: Mosaic, settings: ImageSettings, path: Path) -> Path:
    """Writes a small copy of an image in 8-bit colour, to show beside its map."""
    if set(VISIBLE) <= set(settings.bands):
        shown = [settings.bands.index(name) for name in VISIBLE]
    else:
        shown = np.resize(settings.spectral_bands, len(VISIBLE)).tolist()

    rows, columns = image.grid.shape
    step = -(-max(rows, columns) // _PREVIEW_PX)
    values = image.read(Window(0, 0, columns, rows), max(shown) + 1, step)[shown]
    levels = np.array(settings.reference_levels)[shown, None, None]
    colours = np.nan_to_num(np.clip(_PREVIEW_WHITE * values / levels, 1, 255))

    grid = Grid(image.grid.transform @ Affine.scale(step), image.grid.crs, values.shape[1:])
    with writing_raster(VISIBLE, grid, path, dtype="uint8", nodata=0) as file:
        file.write(colours.astype(np.uint8))
    return path


def write_tile_image(image: Mosaic, window: Window, bands: int, path: Path) -> Path | None:
    """Writes a window with its margin, so that its worker need not fetch the whole image.

    Args:
        image: The whole image.
        window: The tile's core.
        bands: How many of the image's first bands to write.
        path: The GeoTIFF to write.

    Returns:
        The path, or None if the tile has no data.
    """
    extent = with_margin(image.grid, window)
    values = image.read(extent, bands)
    has_data = ~np.isnan(values[0])
    if not has_data.any():
        return None

    values[:, ~has_data] = 0
    dtype = next(dtype for dtype in ("uint8", "uint16", "float32") if _is_exact_as(values, dtype))
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=extent.width,
        height=extent.height,
        count=bands,
        crs=image.grid.crs,
        transform=image.grid.part(extent).transform,
        dtype=dtype,
        compress="zstd",
        zstd_level=1,
        interleave="band",
        blockysize=256,
        photometric="minisblack",
    ) as file:
        file.write(values.astype(dtype))
        if not has_data.all():
            file.write_mask(has_data)
    return path


def _is_exact_as(values: Floats, dtype: str) -> bool:
    with np.errstate(invalid="ignore"):
        return all(np.array_equal(band, band.astype(dtype)) for band in values)
