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

_MOST_COG_BANDS, _MOST_COG_CELLS = 48, 2**32


def write_raster(
    bands: Iterable[Floats], names: Sequence[str], grid: Grid, stem: Path, unit: str = ""
) -> Path:
    """A band at a time."""
    with writing_raster(names, grid, path := stem.with_suffix(".tif"), unit=unit) as file:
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
    """A file to write bands or windows to. What is not written is no data.

    It ends up cloud-optimised, unless it is vast, or has many bands: that layout would put them all in every tile.
    """
    plain, (rows, columns), is_float = (
        path.with_suffix(".plain.tif"),
        grid.shape,
        dtype == "float32",
    )
    packing = {"compress": "deflate", "predictor": 3 if is_float else 1, "bigtiff": "if_safer"}
    layout = {
        "tiled": True,
        "interleave": "band",
        "nodata": nodata,
        "zlevel": 1,
        "sparse_ok": True,
        **packing,
    }
    stays_plain = len(names) > _MOST_COG_BANDS or grid.size > _MOST_COG_CELLS
    if not stays_plain:  # The file is only read back once, so the quickest packing will do.
        layout |= {"compress": "zstd", "zstd_level": 1, "predictor": 1}
    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES):
        with rasterio.open(
            plain,
            "w",
            "GTiff",
            columns,
            rows,
            len(names),
            grid.crs,
            grid.transform,
            dtype,
            **layout,
        ) as file:
            file.descriptions, file.units = names, [unit] * len(names)
            yield file
        if stays_plain:
            plain.rename(path)
            return
        packing["predictor"] = "yes" if is_float else "no"
        rasterio.shutil.copy(
            plain,
            path,
            driver="COG",
            level=1,
            resampling="average" if is_float else "nearest",
            **packing,
        )
    plain.unlink()
