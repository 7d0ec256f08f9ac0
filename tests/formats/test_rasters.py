import gzip
from contextlib import nullcontext

import h5py
import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from pyhdf.SD import SD, SDC
from pyproj import CRS
from rasterio.enums import Resampling
from rasterio.windows import Window
from scipy.interpolate import RegularGridInterpolator

from urbanloom.errors import InputError
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_onto, read_raster, sample
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid

UTM = CRS.from_epsg(32629)
VALUES = np.random.default_rng(1).uniform(0, 100, (60, 50)).astype("float32")
CORNER = np.array([500_000, 4_550_600])


def write(path, values=VALUES, **profile):
    bands = values.reshape(-1, *values.shape[-2:])
    profile = {"crs": UTM, "transform": Affine(10, 0, CORNER[0], 0, -10, CORNER[1]), **profile}
    with rasterio.open(
        path, "w", "GTiff", *bands.shape[::-1], dtype=values.dtype, **profile
    ) as file:
        file.write(bands)
    return path


def sampled(source, xy, crs):
    with open_mosaic(source) as mosaic:
        return sample(mosaic.around(xy, crs), xy, crs)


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
    oracle = RegularGridInterpolator(
        (np.arange(60) + 0.5, np.arange(50) + 0.5), VALUES.astype(float)
    )
    np.testing.assert_allclose(
        sampled(Source(path), lonlat, WGS84), oracle(cells[:, ::-1]), atol=1e-4
    )
    assert raster.values.size < VALUES.size
    assert Grid.of(raster).cell_m == pytest.approx(10, rel=1e-3)


def test_no_data_is_no_cliff(tmp_path):
    path = write(tmp_path / "in.tif", np.array([[50, 255, 254]], dtype="uint8"), nodata=255)
    points = CORNER + np.array([[9.9, -5], [10.1, -5], [25, -5], [-1, -5]])
    values = sampled(Source(path, missing=["254"], scale=0.1), points, UTM)
    np.testing.assert_allclose(values, [5, np.nan, np.nan, np.nan])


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
    assert "XML or HTML, but a raster" in refusal(tmp_path / "in.vrt")


def test_real_packed_netcdf(shared):
    path = shared / "data/thermal/era5/old_berlin_2017.nc"
    with pytest.raises(InputError, match="Pick one with layer"):
        read_raster(Source(path))
    assert (
        260 < sampled(Source(path, layer="t2m", band=1), np.array([[13.2, 52.5]]), WGS84)[0] < 285
    )


@pytest.mark.parametrize("code", [-9999, np.finfo("float32").min])
def test_an_undeclared_code_is_not_averaged_into_a_coarser_grid(tmp_path, code):
    values = np.full_like(VALUES, 7)
    values[10, 10] = code
    path = write(tmp_path / "in.tif", values)
    grid = Grid.within(CORNER - (0, 600), CORNER + np.array([500, 0]), UTM, 100)
    with pytest.raises(InputError, match="give missing") as refused:
        read_onto(grid, Source(path))
    assert read_onto(
        grid, Source(path, missing=[str(refused.value).split('"')[1]])
    ) == pytest.approx(7)


@pytest.mark.parametrize("pointer", ["in.tif.ovr", "in.tif.msk", "in.tif.aux.xml", "in.tif"])
def test_a_sidecar_or_a_tag_leads_to_no_other_file(tmp_path, pointer):
    (folder := tmp_path / "upload").mkdir()
    write(folder / "in.tif", np.full((60, 50), 7, "uint8"))
    elsewhere = write(
        tmp_path / "other.tif", np.zeros((60, 50) if "msk" in pointer else (30, 25), "uint8")
    )
    if pointer == "in.tif":
        with rasterio.open(folder / pointer, "r+") as file:
            file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=elsewhere)
    elif pointer == "in.tif.aux.xml":
        tag = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{elsewhere}</MDI></Metadata>'
        (folder / pointer).write_text(f"<PAMDataset>{tag}</PAMDataset>")
    else:
        with rasterio.open(elsewhere, "r+") as file:
            file.update_tags(INTERNAL_MASK_FLAGS_1=2)
        rasterio.shutil.copy(elsewhere, folder / pointer, driver="VRT")
    with (
        nullcontext()
        if pointer == "in.tif.ovr"
        else pytest.raises(InputError, match="data in another file")
    ):
        assert (read_raster(Source(folder), most_cells=750).values == 7).all()
        with open_mosaic(Source(folder)) as mosaic:
            assert (mosaic.read(Window(0, 0, 50, 60), step=2) == 7).all()


@pytest.mark.parametrize("pointer", ["storage", "link", "virtual", "hdf4"])
def test_an_hdf_file_leads_to_no_other_file(tmp_path, pointer):
    path, elsewhere = tmp_path / "in.nc", str(tmp_path / "other")
    if pointer == "hdf4":
        field = (granule := SD(str(path), SDC.WRITE | SDC.CREATE)).create("v", SDC.UINT8, (4, 4))
        field.setexternalfile(elsewhere, 0)
        field[:] = np.ones((4, 4), "uint8")
        granule.end()
    else:
        with h5py.File(path, "w") as file:
            group, layout = file.create_group("inner"), h5py.VirtualLayout((4, 4), "u1")
            layout[:] = h5py.VirtualSource(elsewhere, "v", (4, 4))
            if pointer == "storage":
                group.create_dataset("v", (4, 4), "u1", external=[(elsewhere, 0, 16)])
            elif pointer == "link":
                group["v"] = h5py.ExternalLink(elsewhere, "v")
            else:
                group.create_virtual_dataset("v", layout)
    with pytest.raises(InputError, match="data in another file"):
        read_raster(Source(path))


def test_a_world_file_and_gdals_notes_place_a_plain_tiff(tmp_path):
    write(tmp_path / "in.tif", profile="baseline", tfw="yes")
    assert {file.name for file in tmp_path.iterdir()} == {"in.tif", "in.tfw", "in.tif.aux.xml"}
    raster = read_raster(Source(tmp_path))
    assert (raster.crs, raster.transform @ (0, 0)) == (UTM, tuple(CORNER))


def test_a_sample_of_codes_is_not_taken_from_averaged_overviews(tmp_path):
    path = write(
        tmp_path / "in.tif", (10 + 20 * (np.indices((60, 50)).sum(axis=0) % 2)).astype("uint8")
    )
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2], Resampling.average)
    assert set(read_raster(Source(path), most_cells=750).values.ravel()) <= {10, 30}
