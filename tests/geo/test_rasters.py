import gzip

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from pyproj import CRS
from scipy.interpolate import RegularGridInterpolator

from urbanloom.errors import InputError
from urbanloom.geo.crs import WGS84, project
from urbanloom.geo.grids import Grid
from urbanloom.geo.rasters import read_raster
from urbanloom.geo.source import Source

UTM = CRS.from_epsg(32629)
VALUES = np.random.default_rng(1).uniform(0, 100, (60, 50)).astype("float32")
CORNER = np.array([500_000, 4_550_600])


def write(path, values=VALUES, **profile):
    bands = values.reshape(-1, *values.shape[-2:])
    profile = {"crs": UTM, "transform": Affine(10, 0, CORNER[0], 0, -10, CORNER[1]), **profile}
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], dtype=values.dtype, **profile) as file:
        file.write(bands)
    return path


@pytest.mark.parametrize("form", ["tif", "gz", "nc"])
def test_sampling_is_bilinear_from_any_crs(tmp_path, form):
    path = write(tmp_path / "in.tif")
    if form == "gz":
        path.write_bytes(gzip.compress(path.read_bytes()))
    if form == "nc":
        rasterio.shutil.copy(path, path := tmp_path / "in.nc", driver="netCDF")
        path = path.rename(tmp_path / "no-suffix")
    cells = np.random.default_rng(2).uniform(20, 30, (100, 2))
    lonlat = project(CORNER + cells * [10, -10], UTM, WGS84)
    raster = read_raster(Source(path), around=(lonlat, WGS84))
    oracle = RegularGridInterpolator((np.arange(60) + 0.5, np.arange(50) + 0.5), VALUES.astype(float))
    np.testing.assert_allclose(raster.sample(lonlat, WGS84), oracle(cells[:, ::-1]), atol=1e-4)
    assert raster.values.size < VALUES.size
    assert raster.cell_m == pytest.approx(10, rel=1e-3)


def test_no_data_is_no_cliff(tmp_path):
    path = write(tmp_path / "in.tif", np.array([[50, 255, 254]], dtype="uint8"), nodata=255)
    points = CORNER + np.array([[9.9, -5], [10.1, -5], [25, -5], [-1, -5]])
    sampled = read_raster(Source(path, missing=["254"], scale=0.1)).sample(points, UTM)
    np.testing.assert_allclose(sampled, [5, np.nan, np.nan, np.nan])


def test_wrong_rasters(tmp_path):
    def refusal(path, around=None):
        with pytest.raises(InputError) as caught:
            read_raster(Source(path), around)
        return str(caught.value)

    assert "Pick it with band" in refusal(write(tmp_path / "rgb.tif", np.stack([VALUES] * 3)))
    assert "Give its crs" in refusal(write(tmp_path / "bare.tif", crs=None))
    path = write(tmp_path / "far.tif")
    assert "does not cover the area" in refusal(path, (np.array([[2.0, 41]]), WGS84))
    path.write_bytes(path.read_bytes()[:5000])
    assert "damaged or cut short" in refusal(path)
    assert str(tmp_path) not in refusal(path)
    rasterio.shutil.copy(write(tmp_path / "secret.tif"), tmp_path / "in.vrt", driver="VRT")
    assert "a raster (GeoTIFF or NetCDF) is needed" in refusal(tmp_path / "in.vrt")


def test_real_packed_netcdf(shared):
    path = shared / "data/thermal/era5/old_berlin_2017.nc"
    with pytest.raises(InputError, match="Pick one with layer"):
        read_raster(Source(path))
    raster = read_raster(Source(path, layer="t2m", band=1))
    assert 260 < raster.sample(np.array([[13.2, 52.5]]), WGS84)[0] < 285


@pytest.mark.parametrize("code", [-9999, np.finfo("float32").min])
def test_an_undeclared_code_is_not_averaged_into_a_coarser_grid(tmp_path, code):
    values = np.full_like(VALUES, 7)
    values[10, 10] = code
    path, grid = (
        write(tmp_path / "in.tif", values),
        Grid.within(CORNER - (0, 600), CORNER + np.array([500, 0]), UTM, 100),
    )
    with pytest.raises(InputError, match="give missing") as refused:
        grid.read(Source(path))
    assert grid.read(Source(path, missing=[str(refused.value).split('"')[1]])) == pytest.approx(7)
