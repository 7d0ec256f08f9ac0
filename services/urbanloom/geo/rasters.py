"""One band of a GeoTIFF or a NetCDF variable."""

import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
from affine import Affine
from pyproj import CRS, Geod
from rasterio.errors import RasterioError
from rasterio.windows import Window

from urbanloom.errors import LimitError
from urbanloom.geo.arrays import Floats, Ints
from urbanloom.geo.crs import WGS84, crs_of, place, project
from urbanloom.geo.files import POINTS_ELSEWHERE, DataFile, Kind, open_data, parsing, pick
from urbanloom.geo.source import Source
from urbanloom.geo.spelling import numbers_with

RASTER_KINDS = (Kind.GEOTIFF, Kind.NETCDF)
MAX_CELLS = 1_000_000_000
_MARGIN_CELLS = 12
_SAMPLES_AT_ONCE = 16_384
_EDGE = np.linspace(0, 1, 50)


@dataclass(frozen=True)
class Raster:
    values: Floats  # Rows by columns, NaN where there is no data.
    transform: Affine
    crs: CRS
    unit: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def cell_m(self) -> float:
        """The side of a square with the area of a cell, on the ground."""
        return float(f"{np.sqrt(self.cell_m2):.3g}")

    @cached_property
    def cell_m2(self) -> float:
        """On the ground, in the middle of the raster."""
        rows, columns = self.values.shape
        corners = _apply(self.transform, np.array([[0, 0], [1, 0], [0, 1]]) + np.array([columns, rows]) / 2)
        (lon, lat), *others = project(corners, self.crs, WGS84)
        sides_m = [Geod(ellps="WGS84").inv(lon, lat, *other)[2] for other in others]
        return float(np.prod(sides_m))

    def sample(self, xy: Floats, crs: CRS) -> Floats:
        """Bilinear values at points. NaN in a cell without data; its neighbours lean on the cells that have."""
        parts = np.array_split(xy, len(xy) // _SAMPLES_AT_ONCE + 1)
        return np.concatenate(
            [self._bilinear(*_apply(~self.transform, project(part, crs, self.crs)).T) for part in parts]
        )

    def _bilinear(self, x: Floats, y: Floats) -> Floats:
        rows, columns = self.values.shape
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        x, y = np.where(inside, x, 0), np.where(inside, y, 0)
        inside &= ~np.isnan(self.values[y.astype(int), x.astype(int)])
        total, weight = np.zeros(len(x)), np.zeros(len(x))
        for (row, down), (column, across) in product(_neighbours(y, rows), _neighbours(x, columns)):
            values = self.values.take(row * columns + column)
            share = down * across * ~np.isnan(values)
            total += share * np.nan_to_num(values)
            weight += share
        return np.asarray(np.divide(total, weight, out=np.full(len(x), np.nan), where=inside))


def _neighbours(position: Floats, cells: int) -> list[tuple[Ints, Floats]]:
    """Along one axis: the two cells whose centres lie around each position, and the weight of each."""
    before = np.floor(position - 0.5)
    share = position - 0.5 - before
    return [(np.maximum(before, 0).astype(int), 1 - share), (np.minimum(before + 1, cells - 1).astype(int), share)]


def read_raster(
    source: Source, around: tuple[Floats, CRS] | None = None, data: DataFile | None = None, most_cells: int = 0
) -> Raster:
    """The whole band, or only the part `around` some points (n, 2) in a CRS, which it must reach.

    Past `most_cells`, it is an even sample of the cells.
    """
    if data is None:
        with open_data(source, RASTER_KINDS, "a raster (GeoTIFF or NetCDF)") as opened:
            return read_raster(source, around, opened, most_cells)
    with open_raster(source, data) as dataset:
        return _read_band(source, dataset, source.band or int(dataset.count == 1), around, most_cells)


def read_bands(source: Source, data: DataFile) -> Iterator[tuple[str, Raster]]:
    """Each band with its description, or only the source's `band`."""
    with open_raster(source, data) as dataset:
        descriptions = dataset.descriptions
        for band in [source.band] if source.band else dataset.indexes:
            raster = _read_band(source, dataset, band, None)
            yield descriptions[band - 1] or "", raster


def raster_crs(source: Source, dataset: Any) -> CRS:
    if dataset.transform.is_identity or dataset.transform.is_degenerate:
        raise source.error("it is a plain image: it does not say where it lies. Export it as a GeoTIFF.")
    return crs_of(source, dataset.crs or (WGS84 if "degrees_east" in dataset.tags().values() else None))


def missing_values(source: Source) -> list[float]:
    return list(numbers_with(".", pd.Series(list(source.missing), dtype="str")).dropna()) if source.missing else []


def _read_band(
    source: Source, dataset: Any, band: int, around: tuple[Floats, CRS] | None, most_cells: int = 0
) -> Raster:
    crs = raster_crs(source, dataset)
    if band not in dataset.indexes:
        raise source.error(f"it has {dataset.count} bands, and one is needed here. Pick it with band = 1.")
    transform = dataset.transform
    if crs.is_geographic and transform.c >= 180:  # Longitudes from 0 to 360.
        transform = Affine.translation(-360, 0) @ transform
    window = Window(0, 0, dataset.width, dataset.height)
    if around:
        window = _window_around(source, window, transform, crs, *around)
    step = max(np.sqrt(window.width * window.height / most_cells), 1) if most_cells else 1
    rows, columns = (int(np.ceil(side / step)) for side in (window.height, window.width))
    if rows * columns > MAX_CELLS:
        raise LimitError(f"{source.name}: at most {MAX_CELLS:,} cells can be read. Use larger cells or a smaller area.")
    stored = dataset.read(band, window=window, out_shape=(rows, columns), masked=True)
    scale, offset, unit = dataset.scales[band - 1], dataset.offsets[band - 1], dataset.units[band - 1]
    # Floats first, so that unsigned heights cannot wrap when subtracted.
    values = stored.astype(np.promote_types(stored.dtype, np.float32)).filled(np.nan)
    values[np.isin(values, np.array(missing_values(source), values.dtype)) | np.isinf(values)] = np.nan
    values *= scale * source.scale
    values += offset * source.scale
    transform = transform @ Affine.translation(window.col_off, window.row_off)
    return Raster(
        values, transform @ Affine.scale(window.width / columns, window.height / rows), crs, unit or "", dataset.tags()
    )


@contextmanager
def open_raster(source: Source, data: DataFile) -> Iterator[Any]:
    """GDAL would follow a VRT, a mask or an overview to anywhere. So it is told the driver, and sees few files."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        parsing(source, replace(data, path=(link := _linked(source, data.path, Path(scratch)))), RasterioError),
        warnings.catch_warnings(action="ignore"),
        # No overview is used: it may hold means, and the mean of two codes is a third.
        rasterio.Env(GDAL_PAM_ENABLED=data.kind == Kind.GEOTIFF, GDAL_OVERVIEW_OVERSAMPLING_THRESHOLD="0"),
    ):
        name, driver = str(link), "netCDF" if data.kind == Kind.NETCDF else "GTiff"
        if data.kind == Kind.NETCDF:
            with rasterio.open(name, driver=driver) as container:
                variables = [path.rpartition(":")[2] for path in container.subdatasets]
                variables = variables or [container.tags(1).get("NETCDF_VARNAME", "")]
            name = f'NETCDF:"{name}":{pick(source, data.layer or source.column, variables, "layer")}'
        with rasterio.open(name, driver=driver) as dataset:
            if dataset.tags(ns="OVERVIEWS"):
                raise source.error(POINTS_ELSEWHERE)
            yield dataset


def _linked(source: Source, raster: Path, folder: Path) -> Path:
    """With only the sidecars that place it."""
    if any(Path(f"{raster}{suffix}").exists() for suffix in (".msk", ".MSK")):
        raise source.error(POINTS_ELSEWHERE)
    worlds = (raster.with_suffix(suffix) for suffix in (".tfw", ".tifw", ".TFW", ".TIFW", ".wld"))
    for file in filter(Path.exists, {raster, Path(f"{raster}.aux.xml"), *worlds}):
        (folder / file.name).symlink_to(file.resolve())
    return folder / raster.name


def _window_around(source: Source, whole: Window, transform: Affine, own: CRS, xy: Floats, crs: CRS) -> Window:
    size = np.array([whole.width, whole.height])
    low, high = xy.min(axis=0), xy.max(axis=0)
    box = low + np.array(list(product(_EDGE, _EDGE))) * (high - low)
    cells = _apply(~transform, project(box, crs, own))
    cells = cells[np.isfinite(cells).all(axis=1)]
    if not len(cells) or (cells.max(axis=0) < 0).any() or (cells.min(axis=0) > size).any():
        raise source.error(
            f"it does not cover the area. It lies around {place(_apply(transform, size[None] / 2), own)}, and the "
            f"area around {place(xy, crs)}. Is it the right file, and is its crs right?"
        )
    start = np.maximum(cells.min(axis=0) - _MARGIN_CELLS, 0).astype(int)
    stop = np.minimum(cells.max(axis=0) + _MARGIN_CELLS, size).astype(int)
    return Window(*start.tolist(), *(stop - start).tolist())


def _apply(transform: Any, xy: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.column_stack(transform @ (xy[:, 0], xy[:, 1]))
