import shutil

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from pyhdf.SD import SD, SDC

from tests.heat import CRS, NORTH, WEST, read_tif, write_tif
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84
from urbanloom.thermal.surface import radiation
from urbanloom.thermal.surface.retrieval import retrieve


@pytest.mark.parametrize(
    ("vapour", "t31", "t32", "expected"),
    [
        (1, 297.597, 297.606, 300.017),
        (2, 306.061, 305.282, 310.100),
        (3, 316.790, 314.154, 325.489),
    ],
)
def test_the_split_window_meets_its_checks(vapour, t31, t32, expected):
    assert radiation.split_window(
        *map(np.array, (t31, t32, 0.972, 0.980, vapour))
    ) == pytest.approx(expected, abs=0.01)


def test_a_generated_modis_granule_is_read_masked_and_placed(tmp_path):
    def radiance(kelvin, um):
        return 1.19104e8 / um**5 / np.expm1(14388 / um / kelvin)

    granule = SD(str(tmp_path / "MOD021KM.hdf"), SDC.WRITE | SDC.CREATE)
    bands = {
        ("EV_1KM_Emissive", "radiance", 16, 8e-4): {
            10: radiance(306.061, 11.03),
            11: radiance(305.282, 12.02),
        },
        ("EV_250_Aggr1km_RefSB", "reflectance", 2, 5e-5): {0: 0.1, 1: 0.2},
        ("EV_1KM_RefSB", "reflectance", 15, 3e-5): {13: 0.2 * np.exp(0.02 - 0.651 * 2**0.5)},
    }
    for (name, quantity, count, scale), values in bands.items():
        counts = np.zeros((count, 40, 30), np.uint16)
        for band, value in values.items():
            counts[band] = round(value / scale + 300)
        counts[:, :10] = 12_000 if count == 2 else counts[:, :10]  # A bright cloud in the north.
        counts[:, 20, 20] = 65_535
        uncertainty = np.zeros(counts.shape, np.uint8)
        counts[:, 25, 25] += 500  # It could not be calibrated.
        uncertainty[:, 25, 25] = 15
        granule.create(f"{name}_Uncert_Indexes", SDC.UINT8, counts.shape)[:] = uncertainty
        field = granule.create(name, SDC.UINT16, counts.shape)
        field[:] = counts
        setattr(field, f"{quantity}_scales", [scale] * count)
        setattr(field, f"{quantity}_offsets", [300.0] * count)
    down, across = 2 + 5 * np.indices((8, 6), np.float32)
    for name, degrees in (("Latitude", 0.2 - down / 110.6), ("Longitude", 10 + across / 111.3)):
        granule.create(name, SDC.FLOAT32, degrees.shape)[:] = degrees
    granule.end()
    scene = retrieve(Source(tmp_path / "MOD021KM.hdf"))
    green = (1 / 3 - 0.15) / 0.75
    e31, e32 = (
        green * (0.92762 + 0.07033 * green) * v
        + (1 - green) * (0.99782 + 0.08362 * green) * s
        + 0.003796 * green
        for v, s in ((0.98672, 0.96767), (0.98990, 0.97790))
    )
    cloud, clear = scene.grid.cells(np.array([[10.1, 0.17], [10.05, -0.1]]), WGS84)
    assert np.isnan(scene.kelvin.flat[cloud])
    assert scene.kelvin.flat[clear] == pytest.approx(
        radiation.split_window(*map(np.array, (306.061, 305.282, e31, e32, 2))), abs=0.03
    )
    assert (np.nanmax(scene.vapour), scene.cloud_share) == (pytest.approx(2, abs=0.01), 0.25)
    assert np.nanmax(scene.kelvin) == np.nanmin(scene.kelvin)


def test_landsat_level_2_matches_the_official_product_without_reading_it(
    city, fetch, shared, tmp_path
):
    folder = shared / "data/thermal/landsat_l2_colombia"
    shutil.copytree(folder, tmp_path / "scene", ignore=shutil.ignore_patterns("*ST_B10*"))
    found = city.call(
        "thermal.RetrieveSurface",
        scene=shutil.make_archive(tmp_path / "scene", "tar", tmp_path / "scene"),
    )
    ours, official = (
        read_tif(fetch(found.temperature)),
        read_tif(next(folder.glob("*ST_B10.TIF"))) * 0.00341802 + 149 - 273.15,
    )
    # The USGS's values for clear land and clear water.
    clear = np.isin(read_tif(next(folder.glob("*QA_PIXEL.TIF"))), (21824, 21952, 22080))
    assert found.masked_shares["cloud_shadow"] > 0.05
    assert np.isnan(ours[~clear]).all()
    assert np.isfinite(ours[clear]).mean() > 0.99
    assert np.sqrt(np.nanmean((ours - official) ** 2)) < 0.3


@pytest.mark.parametrize(
    ("folder", "layer", "band", "gain", "offset", "k1", "k2"),
    [
        (
            "marburg",
            "LC08_L1TP_195025_20130707_20170503_01_T1",
            "LC08*B10.TIF",
            3.342e-4,
            0.1,
            774.8853,
            1321.0789,
        ),
        (
            "marburg",
            "LE07_L1TP_195025_20010730_20170204_01_T1",
            "*VCID_1.TIF",
            6.7087e-2,
            -0.06709,
            666.09,
            1282.71,
        ),
        ("mendoza", "", "*band10.tif", 3.342e-4, 0.1, 774.8853, 1321.0789),
    ],
)
def test_level_1_is_a_brightness_temperature_until_the_air_is_known(
    city, fetch, shared, folder, layer, band, gain, offset, k1, k2
):
    scene = {"file": (folder := shared / f"data/thermal/landsat_l1_{folder}"), "layer": layer}
    plain = city.call("thermal.RetrieveSurface", scene=scene)
    assert not plain.HasField("temperature")
    expected = k2 / np.log(k1 / (read_tif(next(folder.glob(band))) * gain + offset) + 1) - 273.15
    assert read_tif(fetch(plain.brightness_temperature)) == pytest.approx(expected, abs=0.001)
    corrected = city.call(
        "thermal.RetrieveSurface",
        scene=scene,
        atmosphere={"transmittance": 0.8, "upwelling": 1.5, "downwelling": 2.5},
    )
    assert 2 < corrected.mean_c - plain.mean_c < 8
    assert corrected.HasField("temperature")


def test_level_1_clouds_are_masked_and_two_scenes_are_not_mixed(shared, tmp_path):
    shutil.copytree(
        shared / "data/thermal/landsat_l1_marburg", tmp_path / "both", copy_function=shutil.copyfile
    )
    with rasterio.open(next((tmp_path / "both").glob("LC08*BQA.TIF")), "r+") as quality:
        quality.write(np.where(np.indices(quality.shape)[0] < 10, 2800, 2720), 1)
    with pytest.raises(InputError, match="Pick one with layer"):
        retrieve(Source(tmp_path / "both"))
    scene = retrieve(Source(tmp_path / "both", layer="LC08_L1TP_195025_20130707_20170503_01_T1"))
    assert np.isnan(scene.kelvin).sum() == 410


def test_factors_and_coefficients_are_recovered_for_each_land_use(city, fetch, tmp_path):
    """Plots of 10 by 10 cells, each with some rows of building and some of green."""
    random = np.random.default_rng(0)
    built, green, floors = (
        random.integers(1, 5, (20, 20)),
        random.integers(0, 6, (20, 20)),
        random.integers(1, 9, (20, 20)),
    )
    row, is_west = np.indices((200, 200))[0] % 10, np.indices((20, 20))[1] < 10
    fine = {
        name: np.kron(values, np.ones((10, 10)))
        for name, values in (("built", built), ("green", green), ("floors", floors))
    }
    cover = np.where(row < fine["built"], 1, np.where(row >= 10 - fine["green"], 2, 3)).astype(
        np.uint8
    )
    heat = (
        40
        + np.where(is_west, 10, 4) * built / 10
        - 6 * green / 10
        + random.normal(0, 0.05, built.shape)
    )
    halves = [shapely.box(WEST + x, NORTH - 2000, WEST + x + 1000, NORTH) for x in (0, 1000)]
    gpd.GeoDataFrame({"land_use": ["homes", "works"]}, geometry=halves, crs=CRS).to_file(
        tmp_path / "uses.gpkg"
    )
    found = city.call(
        "thermal.ExplainSurface",
        temperature=write_tif(
            tmp_path / "heat.tif", np.kron(heat, np.ones((10, 10), np.float32)), 10
        ),
        land_cover=write_tif(tmp_path / "cover.tif", cover, 10),
        heights=write_tif(tmp_path / "heights.tif", 3 * fine["floors"], 10),
        classes={"building": [1], "green": [2]},
        land_use=tmp_path / "uses.gpkg",
    )
    plots, b = fetch(found.plots), fetch(found.regressions).set_index(["land_use", "factor"])["b"]
    assert plots["floor_area_density"].tolist() == pytest.approx((built * floors / 10).ravel())
    assert plots["mean_floors"].tolist() == pytest.approx(floors.ravel())
    assert plots["around_green_share"][21] == pytest.approx(
        (green[:3, :3].sum() - green[1, 1]) / 80
    )
    assert [
        b["homes", "building_density"],
        b["works", "building_density"],
        b["all", "green_share"],
    ] == pytest.approx([10, 4, -6], abs=0.4)
    assert set(found.left_out) == {"area_m2", "water_vapour"}
    assert fetch(found.anova).set_index("factor")["p"]["land_use"] < 1e-6
    assert found.grade_accuracy > found.commonest_grade_accuracy


def test_keys_without_an_effect_are_refused(city, tmp_path):
    (weather := tmp_path / "weather.csv").write_text("time_utc,temp\n2020-01-01 00:00,5\n")
    with pytest.raises(InputError, match="Leave place out"):
        city.call("thermal.ClassifyWeather", weather=weather, place={"lat": 45, "lon": 9})
    with pytest.raises(InputError, match="takes no band or scale"):
        retrieve(Source(tmp_path, scale=0.1))
