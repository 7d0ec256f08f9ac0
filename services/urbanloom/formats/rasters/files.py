"""Opens one raster file of any format, so that it can lead to no other file."""

import re
import shutil
import tempfile
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import rasterio
import rasterio.shutil
from pyproj import CRS
from pyproj.exceptions import CRSError
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from urbanloom.formats.declared_crs import crs_of
from urbanloom.formats.files import POINTS_ELSEWHERE, DataFile, Kind, parsing, pick
from urbanloom.formats.rasters.xyz import write_as_geotiff
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84
from urbanloom.spatial.grids import GDAL_CACHE_BYTES

_DRIVERS = {
    Kind.GEOTIFF: "GTiff",
    Kind.NETCDF: "netCDF",
    Kind.JPEG_2000: "JP2OpenJPEG",
    Kind.SRTM: "SRTMHGT",
    Kind.ESRI_ASCII: "AAIGrid",
}
_PLACING_SUFFIXES = (".tfw", ".tifw", ".j2w", ".jp2w", ".wld", ".prj")
_SRTM_NAME = re.compile(r"[NS][0-8]\d[EW](?:0\d\d|1[0-7]\d|180)", re.IGNORECASE)
_OLD_PRJ_UNIT = re.compile(r"(?im)^Zunits\s+(feet|meters)")


@contextmanager
def open_raster(source: Source, data: DataFile) -> Iterator[Any]:
    """Yield a raster file as a rasterio dataset.

    GDAL would follow a VRT, a mask or an overview to any file on the server. So it is told the
    driver, and sees only a folder with links to the raster and its sidecars.
    """
    settings = {
        "GDAL_PAM_ENABLED": data.kind != Kind.NETCDF,
        # No overview is used: it may hold means, and the mean of two codes is a third.
        "GDAL_OVERVIEW_OVERSAMPLING_THRESHOLD": "0",
        "GDAL_CACHEMAX": GDAL_CACHE_BYTES,
        "AAIGRID_DATATYPE": "Float32",
    }
    with tempfile.TemporaryDirectory() as scratch:
        link = _linked(source, data, Path(scratch))
        with (
            parsing(source, replace(data, path=link), RasterioError, CPLE_BaseError),
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(**settings),
        ):
            name = _netcdf_variable(source, data, link) if data.kind == Kind.NETCDF else link
            with rasterio.open(name, driver=_DRIVERS[data.kind]) as dataset:
                if dataset.tags(ns="OVERVIEWS"):
                    raise source.error(POINTS_ELSEWHERE)
                yield dataset


def without_text(source: Source, data: DataFile) -> DataFile:
    """Convert a text grid to a GeoTIFF, which can be read by windows. Other files stay as is."""
    if data.kind not in (Kind.ESRI_ASCII, Kind.XYZ):
        return data
    copy = Path(tempfile.mkdtemp(dir=data.scratch), "grid.tif")
    if data.kind == Kind.XYZ:
        write_as_geotiff(source, data.path, copy)
        prj = _sidecar(data.path, ".prj")
        if prj:
            shutil.copyfile(prj, copy.with_suffix(".prj"))
    else:
        with open_raster(source, data) as dataset:
            rasterio.shutil.copy(dataset, copy, driver="GTiff", bigtiff="if_safer")
    return replace(data, path=copy, kind=Kind.GEOTIFF)


def raster_crs(source: Source, data: DataFile, dataset: Any) -> CRS:
    """The CRS from the key `crs`, the file or its .prj. A NetCDF grid in degrees is in WGS 84."""
    if dataset.transform.is_identity or dataset.transform.is_degenerate:
        raise source.error(
            "it is a plain image: it does not say where it lies. Put its world file beside it, or "
            "export it as a GeoTIFF.",
        )
    in_degrees = "degrees_east" in dataset.tags().values()
    return crs_of(source, dataset.crs or _prj(data) or (WGS84 if in_degrees else None))


def height_unit(source: Source, data: DataFile, dataset: Any) -> str:
    """The unit that a raster's coordinate system gives for heights, or ""."""
    old_style = _OLD_PRJ_UNIT.search(_prj(data))
    if old_style:
        return old_style[1]
    for stated in filter(None, (source.crs, _prj(data), dataset.crs)):
        try:
            axes = CRS.from_user_input(stated).axis_info
        except CRSError:  # It is an old .prj, or one that the key crs replaces.
            continue
        for axis in axes:
            if axis.direction == "up":
                return axis.unit_name
    return ""


def _prj(data: DataFile) -> str:
    prj = _sidecar(data.path, ".prj")
    return prj.read_text("utf-8-sig", "replace").strip() if prj else ""


def _sidecar(raster: Path, suffix: str) -> Path | None:
    spellings = (raster.with_suffix(suffix), raster.with_suffix(suffix.upper()))
    return next(filter(Path.is_file, spellings), None)


def _netcdf_variable(source: Source, data: DataFile, link: Path) -> str:
    with rasterio.open(link, driver="netCDF") as container:
        variables = [path.rpartition(":")[2] for path in container.subdatasets]
        variables = variables or [container.tags(1).get("NETCDF_VARNAME", "")]
    source.use("column")
    variable = pick(source, data.layer or source.column, variables, "layer")
    return f'NETCDF:"{link}":{variable}'


def _linked(source: Source, data: DataFile, folder: Path) -> Path:
    """The raster in a folder of its own, with only the sidecars that place it."""
    raster = data.path
    if any(Path(f"{raster}{suffix}").exists() for suffix in (".msk", ".MSK")):
        raise source.error(POINTS_ELSEWHERE)
    link = folder / (_srtm_name(source, raster) if data.kind == Kind.SRTM else raster.name)
    with raster.open("rb") as file:
        if file.read(len(BOM_UTF8)) == BOM_UTF8:
            with link.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        else:
            link.symlink_to(raster.resolve())
    sidecars = [_sidecar(raster, suffix) for suffix in _PLACING_SUFFIXES]
    for sidecar in [*sidecars, Path(f"{raster}.aux.xml")]:
        if sidecar and sidecar.exists() and sidecar != raster:
            (folder / sidecar.name).symlink_to(sidecar.resolve())
    return link


def _srtm_name(source: Source, tile: Path) -> str:
    """The tile's standard name, from its path. The name of an upload is no part of its content."""
    corner = _SRTM_NAME.search(tile.name)
    if not corner:
        raise source.error(
            "it is an SRTM tile, and only its name says where it lies. Give it under that name, "
            "such as N45E009.hgt; through the API, upload it in a folder or a zip.",
        )
    return f"{corner[0].upper()}.hgt"
