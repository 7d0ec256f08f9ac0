"""Rasters as people download them. Each holds a plane, so the height at any point is known."""

import gzip
import shutil
import tracemalloc

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from urbanloom.city.people import read_people
from urbanloom.client.files import Upload
from urbanloom.errors import InputError
from urbanloom.formats.files import RASTER_KINDS, open_data
from urbanloom.formats.rasters import reading as rasters
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_onto, read_raster, sample
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import TABLE_KINDS, read_table
from urbanloom.spatial.crs import WGS84
from urbanloom.spatial.grids import Grid

UTM = CRS.from_epsg(32632)
WEST = 500_000
NORTH = 5_000_400
ROWS, COLUMNS = np.indices((40, 60))
PLANE = (100 + 2 * COLUMNS + ROWS).astype("int16")
X = WEST + 10 * COLUMNS + 5
Y = NORTH - 10 * ROWS - 5
POINTS = np.array([WEST, NORTH]) + np.random.default_rng(0).uniform(
    [20, -380], [580, -20], (200, 2)
)
HEIGHTS = 100 + 2 * ((POINTS[:, 0] - WEST) / 10 - 0.5) + (NORTH - POINTS[:, 1]) / 10 - 0.5


def write(path, values=PLANE, driver="GTiff", column=0, row=0, crs=UTM, unit="", **profile):
    transform = Affine(10, 0, WEST + 10 * column, 0, -10, NORTH - 10 * row)
    with rasterio.open(
        path, "w", driver, *values.shape[::-1], 1, crs, transform, values.dtype, **profile
    ) as file:
        file.write(values, 1)
        if unit:
            file.units = [unit]
    return path


def sampled(path, xy=POINTS, points_crs=UTM, **keys):
    """Through the opening that inputs of several kinds have."""
    source = Source(path, declared_unit="m", **keys)
    with (
        open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster") as data,
        open_mosaic(source, data) as mosaic,
    ):
        return sample(mosaic.around(xy, points_crs), xy, points_crs)


def srtm(folder, name="N45W009.hgt", west=-9):
    rows, columns = np.indices((1201, 1201))
    heights = (columns + 1200 * (west + 9) + rows).astype(">i2")
    heights[600, 600] = -32768
    (folder / name).write_bytes(heights.tobytes())
    return folder / name


@pytest.mark.parametrize("form", ["plain", "zip", "gz", "long name"])
def test_an_srtm_tile_lies_where_its_name_says(tmp_path, form):
    path = srtm(tmp_path, "n45w009.SRTMGL3.HGT" if form == "long name" else "N45W009.hgt")
    if form == "zip":
        path = type(path)(shutil.make_archive(tmp_path / "download", "zip", tmp_path, path.name))
    if form == "gz":
        packed = gzip.compress(path.read_bytes(), 1)
        (path := tmp_path / "N45W009.hgt.gz").write_bytes(packed)
    heights = sampled(path, np.array([[-8.75, 45.9], [-8.5, 45.5]]), WGS84)
    np.testing.assert_allclose(heights, [300 + 120, np.nan])


def test_an_srtm_tiles_name_is_part_of_its_id_or_else_it_is_refused(tmp_path):
    here = srtm(tmp_path)
    there = shutil.copy(here, tmp_path / "N46W009.hgt")
    assert Upload.of(here).artifact_id() != Upload.of(there).artifact_id()
    with pytest.raises(InputError, match="only its name says where it lies"):
        read_raster(Source(here.rename(tmp_path / "file-0a1b"), filename="N45W009.hgt"))
    there.write_bytes(there.read_bytes()[:9000])
    with pytest.raises(InputError, match="SRTM tile, but damaged or cut short"):
        read_raster(Source(there))


def test_srtm_tiles_join_on_the_column_that_they_share(tmp_path):
    srtm(tmp_path)
    srtm(tmp_path, "N45W008.hgt", west=-8)
    lon = np.linspace(-8.002, -7.998, 9)
    heights = sampled(tmp_path, np.column_stack([lon, np.full(9, 45.9)]), WGS84)
    np.testing.assert_allclose(heights, (lon + 9) * 1200 + 120, atol=1e-3)


@pytest.mark.parametrize("saved", ["plain", "windows", "decimal commas", "middles"])
def test_an_esri_ascii_grid_takes_its_crs_from_beside_it(tmp_path, saved):
    corner = f"XLLCENTER {WEST + 5}\nYLLCENTER {NORTH - 395}" if saved == "middles" else ""
    corner = corner or f"xllcorner {WEST}\nyllcorner {NORTH - 400}"
    text = f"ncols 60\nnrows 40\n{corner}\ncellsize 10\nNODATA_value -9999\n"
    values = PLANE + 0.5
    values[0, 0] = -9999
    text += "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in values)
    text = text.replace(".", ",") if saved == "decimal commas" else text
    path = tmp_path / "ground.asc"
    path.write_bytes(
        text.replace("\n", "\r\n").encode("utf-8-sig") if saved == "windows" else text.encode()
    )
    with pytest.raises(InputError, match="Give its crs"):
        sampled(path)
    path.with_suffix(".prj").write_text(UTM.to_wkt("WKT1_ESRI"))
    assert set(Upload.of(path).files) == {"ground.asc", "ground.prj"}
    np.testing.assert_allclose(sampled(path), HEIGHTS + 0.5)
    assert np.isnan(read_raster(Source(path)).values).sum() == 1
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match="damaged or cut short"):
        sampled(path)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{x} {y} {z}"),
        ("X Y Z\n", "  {x}.0   {y}.0  {z}.00"),
        ("", "{x},{y},{z}"),
        ("", "{x},0;{y},0;{z},0"),
        ("northing,easting,height\n", "{y},{x},{z}"),
    ],
)
def test_an_xyz_grid_may_have_any_order_and_gaps(tmp_path, header, line):
    cells = list(zip(X.T.ravel(), Y.T.ravel(), PLANE.T.ravel(), strict=True))[3:]
    (path := tmp_path / "ground.txt").write_text(
        header + "".join(line.format(x=x, y=y, z=z) + "\n" for x, y, z in cells)
    )
    np.testing.assert_allclose(sampled(path, crs="EPSG:32632"), HEIGHTS)


@pytest.mark.parametrize("header", ["X,Y,Elevation (ft)", "x_m,y_m,z_ft"])
def test_an_xyz_grid_may_state_its_unit(tmp_path, header):
    cells = zip(X.ravel(), Y.ravel(), PLANE.ravel() / 0.3048, strict=True)
    path = tmp_path / "ground.xyz"
    path.write_text(f"{header}\n" + "".join(f"{x},{y},{z}\n" for x, y, z in cells))
    heights = read_raster(Source(path, crs="EPSG:32632", declared_unit="m")).values
    np.testing.assert_allclose(heights, PLANE, rtol=1e-5)


def test_scattered_points_are_no_grid_and_a_table_stays_a_table(tmp_path):
    (path := tmp_path / "points.csv").write_text(
        "x,y,z\n" + "".join(f"{x},{y},5\n" for x, y in POINTS)
    )
    assert len(read_table(Source(path))) == len(POINTS)
    with pytest.raises(InputError, match="not on a regular grid"):
        read_raster(Source(path, crs="EPSG:32632"))


def test_jpeg_2000_is_read_at_full_detail(tmp_path):
    lossless = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}
    np.testing.assert_allclose(sampled(write(tmp_path / "ground.jp2", **lossless)), HEIGHTS)
    codes = (10 + 20 * (np.indices((600, 600)).sum(axis=0) % 2)).astype("uint8")
    path = write(tmp_path / "codes.jp2", codes, resolutions=3, **lossless)
    assert set(read_raster(Source(path), most_cells=25_000).values.ravel()) <= {10, 30}


@pytest.mark.parametrize(("driver", "name"), [("JP2OpenJPEG", "in.jp2"), ("AAIGrid", "in.asc")])
def test_no_format_leads_to_another_file(tmp_path, driver, name):
    (folder := tmp_path / "upload").mkdir()
    elsewhere = write(tmp_path / "other.tif")
    rasterio.shutil.copy(elsewhere, folder / name, driver=driver)
    tag = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{elsewhere}</MDI></Metadata>'
    (folder / f"{name}.aux.xml").write_text(f"<PAMDataset>{tag}</PAMDataset>")
    with pytest.raises(InputError, match="data in another file"):
        read_raster(Source(folder))


def test_tiles_leave_no_seam_whatever_their_format_and_unit(tmp_path, monkeypatch):
    monkeypatch.setattr(rasters, "_BLOCK_SIDE", 16)
    write(tmp_path / "a.tif", PLANE[:20, :30])
    write(tmp_path / "b.tif", PLANE[:20, 30:] / 0.3048, column=30, unit="foot")
    write(tmp_path / "c.asc", PLANE[20:], "AAIGrid", row=20)
    (tmp_path / "licence.txt").write_text("Free to use.\n")
    np.testing.assert_allclose(sampled(tmp_path), HEIGHTS, atol=1e-4)
    grid = Grid(Affine(20, 0, WEST, 0, -20, NORTH), UTM, (20, 30))
    means = PLANE.reshape(20, 2, 30, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(
        read_onto(grid, Source(tmp_path, declared_unit="m")), means, atol=1e-4
    )
    np.testing.assert_allclose(
        read_people(Source(tmp_path / "a.tif"), grid)[:10, :15], 4 * means[:10, :15], rtol=1e-5
    )


def test_people_keep_their_number_where_the_raster_is_wider_than_the_grid(tmp_path):
    path = tmp_path / "people.tif"
    transform = Affine(1, 0, 370_000, 0, -1, 5_812_000)
    with rasterio.open(path, "w", "GTiff", 600, 600, 1, UTM, transform, "float32") as file:
        file.write(np.ones((600, 600), "float32"), 1)
    grid = Grid(transform @ Affine.scale(50), UTM, (4, 4))
    np.testing.assert_allclose(read_people(Source(path), grid), 2500)


def test_two_layers_of_the_same_ground_are_not_tiles(tmp_path):
    write(tmp_path / "dtm_1.tif")
    write(tmp_path / "dsm_1.tif", PLANE + 20)
    with pytest.raises(
        InputError, match=r"dsm_1.tif and dtm_1.tif cover the same ground. Pick one with layer"
    ):
        sampled(tmp_path)
    np.testing.assert_allclose(sampled(tmp_path, layer="dtm"), HEIGHTS)


def test_a_window_and_a_whole_band_share_one_rule_for_scale_and_no_data(tmp_path):
    path = write(tmp_path / "in.tif", np.array([[10, 255, 254]], "uint8"), nodata=255)
    with rasterio.open(path, "r+") as file:
        file.scales = [0.5]
        file.offsets = [100]
    source = Source(path, missing=["254"], scale=2)
    with open_mosaic(source) as mosaic:
        np.testing.assert_equal(mosaic.read(Window(0, 0, 3, 1))[0], [[210, np.nan, np.nan]])
    np.testing.assert_equal(read_raster(source).values, [[210, np.nan, np.nan]])


def test_heights_in_feet(tmp_path):
    feet = PLANE / 0.3048
    np.testing.assert_allclose(
        sampled(write(tmp_path / "key.tif", feet), unit="ft"), HEIGHTS, rtol=1e-6
    )
    stated = write(tmp_path / "band.tif", feet, unit="ft")
    np.testing.assert_allclose(sampled(stated, scale=0.3048), HEIGHTS, rtol=1e-6)
    compound = write(tmp_path / "crs.asc", feet, "AAIGrid")
    compound.with_suffix(".prj").write_text(CRS("EPSG:32632+8228").to_wkt("WKT1_GDAL"))
    np.testing.assert_allclose(sampled(compound), HEIGHTS, rtol=1e-6)
    with pytest.raises(InputError, match="coordinates are in feet"):
        sampled(write(tmp_path / "plane.tif", feet, crs="EPSG:2263"))
    with pytest.raises(InputError, match="cannot be converted to m"):
        sampled(write(tmp_path / "heat.tif", unit="degC"))


def test_memory_follows_the_points_and_not_the_raster(tmp_path):
    side = 20_000
    transform = Affine(1, 0, WEST, 0, -1, NORTH)
    with rasterio.open(
        tmp_path / "vast.tif",
        "w",
        "GTiff",
        side,
        side,
        1,
        UTM,
        transform,
        "float32",
        tiled=True,
        sparse_ok=True,
    ) as file:
        file.write(np.full((4, 4), 7, "float32"), 1, window=Window(side - 4, side - 4, 4, 4))
    corners = np.array([[WEST + 2, NORTH - 2], [WEST + side - 2, NORTH - side + 2]])
    tracemalloc.start()
    heights = sampled(tmp_path / "vast.tif", corners)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert heights.tolist() == [0, 7]
    assert peak < 50e6
