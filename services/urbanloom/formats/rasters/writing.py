"""Writes rasters as GeoTIFF."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil

from urbanloom.arrays import Floats
from urbanloom.spatial.grids import GDAL_CACHE_BYTES, Grid

_MOST_COG_BANDS = 48
_MOST_COG_CELLS = 2**32
_NO_PREDICTOR = 1
_FLOATING_POINT_PREDICTOR = 3


def write_raster(
    bands: Iterable[Floats], names: Sequence[str], grid: Grid, stem: Path, unit: str = ""
) -> Path:
    """Write bands as a GeoTIFF of 32-bit floats, holding only one in memory at a time.

    Args:
        bands: Each has the grid's shape, with NaN for no data.
        names: A name for each band.
        grid: Where the cells lie.
        stem: The path without its suffix.
        unit: The unit of all the bands.

    Returns:
        The file's path.
    """
    path = stem.with_suffix(".tif")
    with writing_raster(names, grid, path, unit=unit) as file:
        for number, band in enumerate(bands, 1):
            file.write(band.astype(np.float32), number)
    return path


@contextmanager
def writing_raster(
    names: Sequence[str],
    grid: Grid,
    path: Path,
    *,
    dtype: str = "float32",
    nodata: float = np.nan,
    unit: str = "",
) -> Iterator[Any]:
    """Yield a rasterio dataset to write bands or windows to. What is not written is no data.

    The file ends up as a cloud-optimised GeoTIFF, unless it is vast or has many bands, since that
    layout would put all the bands in every tile.
    """
    draft = path.with_suffix(".plain.tif")
    height, width = grid.shape
    is_float = dtype == "float32"
    draft_is_final = len(names) > _MOST_COG_BANDS or grid.size > _MOST_COG_CELLS
    packing: dict[str, Any]
    if draft_is_final:
        predictor = _FLOATING_POINT_PREDICTOR if is_float else _NO_PREDICTOR
        packing = {"compress": "deflate", "zlevel": 1, "predictor": predictor}
    else:  # The draft is only read back once, so the quickest packing will do.
        packing = {"compress": "zstd", "zstd_level": 1, "predictor": _NO_PREDICTOR}

    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES):
        with rasterio.open(
            draft,
            "w",
            driver="GTiff",
            width=width,
            height=height,
            count=len(names),
            crs=grid.crs,
            transform=grid.transform,
            dtype=dtype,
            nodata=nodata,
            tiled=True,
            interleave="band",
            sparse_ok=True,
            bigtiff="if_safer",
            **packing,
        ) as file:
            file.descriptions = names
            file.units = [unit] * len(names)
            yield file

        if draft_is_final:
            draft.rename(path)
            return
        rasterio.shutil.copy(
            draft,
            path,
            driver="COG",
            level=1,
            resampling="average" if is_float else "nearest",
            predictor="yes" if is_float else "no",
            compress="deflate",
            bigtiff="if_safer",
        )
    draft.unlink()
