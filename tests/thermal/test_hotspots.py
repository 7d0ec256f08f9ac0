import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from scipy.ndimage import generic_filter

from tests.heat import CRS, NORTH, WEST, read_tif, write_tif
from urbanloom.errors import InputError


@pytest.fixture
def slope(tmp_path):
    """Hotter towards the east, with a small and a large warm patch in the cool west."""
    values = 20 + 0.1 * np.indices((60, 80), np.float32)[1]
    values[10:13, 15:18] += 3
    values[40:46, 20:26] += 2
    values[30, 30] = -9999
    return write_tif(tmp_path / "heat.tif", values, nodata=-9999)


def test_patches_are_outlined_and_the_hottest_place_is_listed_too(city, fetch, slope):
    found = city.call("thermal.FindHotspots", temperature=slope)
    spots = fetch(found.hotspots)
    assert spots[["kind", "rank", "rank_by_temperature", "area_ha"]].to_numpy().tolist() == [
        ["warmer_than_around", 1, 2, pytest.approx(36)],
        ["warmer_than_around", 2, 1, pytest.approx(9)],
        ["hottest", 1, 1, pytest.approx(240)],
    ]
    assert spots.geometry[1].equals(
        shapely.box(WEST + 1500, NORTH - 1300, WEST + 1800, NORTH - 1000)
    )
    values, (anomaly,) = read_tif(slope)[0], read_tif(fetch(found.anomaly))
    near = np.hypot(*(np.indices(values.shape) - [[[33]], [[25]]])) <= 10
    assert anomaly[33, 25] == pytest.approx(
        values[33, 25] - values[near & (values > 0)].mean(), abs=1e-4
    )
    assert np.isnan(anomaly[30, 30])


@pytest.mark.parametrize("form", ["raster", "polygons", "points"])
def test_people_are_counted_and_change_the_ranking(city, fetch, slope, tmp_path, form):
    if form == "raster":
        counts = np.zeros((120, 160), np.float32)
        counts[20:26, 30:42] = 900 / 72
        population = write_tif(tmp_path / "people.tif", counts, 50)
    else:
        block = shapely.box(WEST + 1500, NORTH - 1300, WEST + 2100, NORTH - 1000)
        shapes = (
            [block]
            if form == "polygons"
            else shapely.points([(WEST + 1550, NORTH - 1050), (WEST + 2050, NORTH - 1050)])
        )
        gpd.GeoDataFrame(
            {"population": [900 / len(shapes)] * len(shapes)}, geometry=shapes, crs=CRS
        ).to_file(population := tmp_path / "people.gpkg")
    found = city.call("thermal.FindHotspots", temperature=slope, population=population)
    assert found.people == pytest.approx(450, rel=1e-3)
    assert fetch(found.hotspots).iloc[0][["area_ha", "people"]].tolist() == pytest.approx(
        [9, 450], rel=1e-3
    )


def test_the_thesis_index_has_percentiles_over_days_for_each_hour(city, fetch, tmp_path):
    maps = np.random.default_rng(0).uniform(15, 25, (10, 12, 12)).astype(np.float32)
    with rasterio.open(write_tif(tmp_path / "days.tif", maps), "r+") as file:
        file.descriptions = [
            f"2020-07-0{day}T{hour}:00:00Z" for day in range(1, 6) for hour in ("03", "15")
        ]
    found = city.call("thermal.FindHotspots", temperature=tmp_path / "days.tif", hours_utc=[15])
    others = generic_filter(
        maps[1::2],
        lambda window: np.nanmean(np.delete(window, 12)),
        (1, 5, 5),
        mode="constant",
        cval=np.nan,
    )
    expected = np.percentile(
        100 * (maps[1::2] - others) / maps[1::2], [10, 30, 50, 70, 90, 95], axis=0
    )
    assert read_tif(fetch(found.index)) == pytest.approx(expected, abs=0.03)
    assert found.hours == 5


def test_an_even_map_has_no_hotspots(city, fetch, tmp_path):
    found = city.call(
        "thermal.FindHotspots",
        temperature=write_tif(tmp_path / "even.tif", np.full((20, 20), 300, np.float32)),
    )
    assert (found.count, found.hottest_count, len(fetch(found.hotspots))) == (0, 0, 0)


def test_undeclared_nodata_is_not_a_temperature(city, tmp_path):
    values = np.full((20, 20), 300, np.float32)
    values[0] = 0
    with pytest.raises(InputError, match=r'missing = \["0"\]'):
        city.call("thermal.FindHotspots", temperature=write_tif(tmp_path / "zeros.tif", values))
