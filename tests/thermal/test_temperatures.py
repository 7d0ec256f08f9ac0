"""Stations, maps and scenes: their units, their flags and their faults."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from pyproj import CRS as Crs  # noqa: N811

from tests.heat import CRS, NORTH, WEST, write_tif
from urbanloom.city.layers import Layer, LayerStack
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.hotspots import read_heat
from urbanloom.thermal.layers import LayerSources, read_layers
from urbanloom.thermal.stations import read_stations
from urbanloom.thermal.surface.retrieval import retrieve

GRID = Grid.within(np.array([WEST, NORTH - 100]), np.array([WEST + 1400, NORTH]), Crs(CRS), 100)
HOURS = pd.date_range("2023-07-01", periods=72, freq="h", tz="UTC", name="time")
CYCLE = 6 * np.sin(2 * np.pi * HOURS.hour.to_numpy() / 24)
AIR_C = pd.DataFrame({f"s{number}": 20 + number / 10 + CYCLE for number in range(14)}, HOURS)


def stations(tmp_path, table, elevation_m=None, **keys):
    places = pd.DataFrame(
        {"station": AIR_C.columns, "x": WEST + 50 + 100 * np.arange(14), "y": NORTH - 50}
    )
    places.to_csv(tmp_path / "places.csv", index=False)
    table.to_csv(tmp_path / "air.csv")
    return read_stations(
        Source(tmp_path / "air.csv", **keys),
        read_features(Source(tmp_path / "places.csv", crs=CRS)),
        GRID,
        elevation_m,
    )


def test_faulty_stations_are_left_out_but_one_on_a_hill_is_not(tmp_path):
    air_c = AIR_C.assign(s0=31, s1=AIR_C["s1"] + 9, s2=AIR_C["s2"] - 6)
    elevation_m = np.where(np.arange(14) == 2, 900, 100)
    found = stations(tmp_path, air_c, elevation_m)
    assert [(fault.station, fault.kind) for fault in found.faults] == [
        ("s0", "flat_line"),
        ("s1", "offset"),
    ]
    assert found.hourly_c.to_numpy() == pytest.approx(air_c.iloc[:, 2:].to_numpy())
    assert "144 hourly readings of s0, s1" in found.warnings[0]


def test_stations_may_be_in_fahrenheit(tmp_path):
    air_f = AIR_C * 1.8 + 32
    rows = air_f.melt(var_name="station", value_name="temperature", ignore_index=False)
    for table, keys in (
        (air_f.add_suffix(" (°F)"), {}),
        (air_f, {"unit": "°F"}),
        (rows.assign(unit="F"), {}),
    ):
        assert stations(tmp_path, table, **keys).hourly_c.to_numpy() == pytest.approx(
            AIR_C.to_numpy()
        )


def test_rows_of_two_heights_are_not_averaged(tmp_path):
    rows = AIR_C.melt(var_name="station", value_name="temperature_c", ignore_index=False)
    both = pd.concat([rows.assign(sensor="air"), rows.assign(sensor="soil", temperature_c=15)])
    with pytest.raises(InputError, match="the column sensor holds air, soil"):
        stations(tmp_path, both)
    assert stations(tmp_path, both, keep={"sensor": ["air"]}).hourly_c.to_numpy() == pytest.approx(
        AIR_C.to_numpy()
    )


def test_readings_that_are_flagged_as_invalid_are_left_out(tmp_path):
    flags = np.where(np.arange(72) == 5, "invalid", "ok")
    wide = AIR_C.assign(s0=AIR_C["s0"].mask(flags != "ok", 9999))
    rows = wide.melt(var_name="station", value_name="temperature_c", ignore_index=False)
    for table in (
        wide.assign(s0_flag=flags),
        rows.assign(validity=np.where(rows["temperature_c"] > 99, -1, 1)),
    ):
        assert np.argwhere(stations(tmp_path, table).hourly_c.isna()).tolist() == [[5, 0]]


def test_a_new_map_of_land_cover_is_read_by_its_own_legend(tmp_path):
    path = write_tif(tmp_path / "cover.tif", np.ones((1, 14), "uint8"))
    with rasterio.open(path, "r+") as file:
        file.update_tags(URBANLOOM_LEGEND='{"tree": [1], "built": [2]}')
    blank = Layer(np.zeros(GRID.shape))
    learnt = LayerStack(GRID, {"built": blank, "tree": blank}, {"built": [1], "tree": [2]})
    assert read_layers(LayerSources(Source(path)), GRID, learnt).values["tree"].mean() == 1


def test_a_vast_terrain_is_cut_down_to_the_other_layers_or_the_stations(tmp_path):
    terrain = Source(write_tif(tmp_path / "terrain.tif", np.zeros((1200, 1200), "uint8"), 90))
    corner = np.array([WEST + 45_000, NORTH - 45_000])
    built = Source(
        write_tif(tmp_path / "built.tif", np.zeros((90, 90), "uint8"), 50, corner=corner)
    )
    places = (corner + np.array([[100, -100], [2100, -2100]]), Crs(CRS))
    both = LayerSources(others={"built": built, "elevation": terrain})
    assert both.grid(places).shape == (50, 50)
    assert LayerSources(others={"elevation": terrain}).grid(places).shape == (134, 134)


def test_a_maps_own_unit_is_followed(tmp_path):
    path = write_tif(tmp_path / "map.tif", np.full((4, 4), 50, "float32"))
    assert read_heat(Source(path, unit="°F")).mean_c == pytest.approx(10)
    with rasterio.open(path, "r+") as file:
        file.units = ["degF"]
    assert read_heat(Source(path)).mean_c == pytest.approx(10)


def test_netcdf_values_beyond_the_valid_range_are_no_data(tmp_path):
    packed = np.array([[[8600, 12000], [12001, -1]]], "int16")
    stated = {"scale_factor": 0.01, "units": "degF", "valid_range": np.array([0, 12000], "int16")}
    cube = xr.Dataset(
        {"lst": (("height", "lat", "lon"), packed, stated)},
        {"lat": [45.1, 45], "lon": [351, 351.1]},
    )
    cube.to_netcdf(tmp_path / "map.nc")
    heat = read_heat(Source(tmp_path / "map.nc"))
    np.testing.assert_allclose(heat.mean_c, [[30, 48.889], [np.nan, np.nan]], atol=1e-3)
    assert heat.grid.transform.c == pytest.approx(-9.05)


def test_a_layer_of_quality_flags_is_not_a_map_of_temperature(tmp_path):
    write_tif(tmp_path / "LST_day.tif", np.full((4, 4), 303.15, "float32"))
    write_tif(tmp_path / "QC_day.tif", np.zeros((4, 4), "uint8"))
    with pytest.raises(InputError, match="quality flags"):
        read_heat(Source(tmp_path))
    assert read_heat(Source(tmp_path, layer="LST")).mean_c == pytest.approx(30, abs=1e-4)


def scene(folder, metadata, **bands):
    metadata = {"SPACECRAFT_ID": "LANDSAT_8", **metadata}
    (folder / "scene_MTL.txt").write_text(
        "".join(f"{key} = {value}\n" for key, value in metadata.items())
    )
    for name, values in bands.items():
        write_tif(folder / f"scene_{name}.TIF", np.array([values], "uint16"), 30)
    return retrieve(Source(folder))


# Clear, cloud, cloud shadow, cirrus and snow, as the USGS's guides list them.
@pytest.mark.parametrize(
    ("collection", "band", "values"),
    [
        (2, "QA_PIXEL", [21824, 22280, 23888, 54596, 30048]),
        (1, "BQA", [2720, 2800, 2976, 6816, 3744]),
    ],
)
def test_only_clear_and_unsaturated_pixels_are_kept(tmp_path, collection, band, values):
    metadata = {
        "COLLECTION_NUMBER": collection,
        "RADIANCE_MULT_BAND_10": 3.342e-4,
        "RADIANCE_ADD_BAND_10": 0.1,
        "K1_CONSTANT_BAND_10": 774.8853,
        "K2_CONSTANT_BAND_10": 1321.0789,
        "QUANTIZE_CAL_MAX_BAND_10": 65535,
    }
    found = scene(tmp_path, metadata, B10=[30_000] * 5 + [65_535], **{band: [*values, values[0]]})
    assert np.isfinite(found.kelvin).tolist() == [[True] + [False] * 5]
    assert found.masked_shares == dict.fromkeys(
        ["cloud", "cloud_shadow", "cirrus", "snow", "saturated"], 1 / 6
    )
    assert found.cloud_share == pytest.approx(0.5)


def test_level_2_without_its_atmosphere_gives_the_official_temperature(tmp_path):
    metadata = {
        "PROCESSING_LEVEL": "L2SP",
        "COLLECTION_NUMBER": 2,
        "TEMPERATURE_MULT_BAND_ST_B10": 0.00341802,
        "TEMPERATURE_ADD_BAND_ST_B10": 149,
    }
    found = scene(
        tmp_path,
        metadata,
        ST_B10=[45_000] * 3,
        QA_PIXEL=[21824, 23888, 21824],
        QA_RADSAT=[0, 0, 2048],
    )
    np.testing.assert_allclose(found.celsius, [[29.661, np.nan, np.nan]], atol=1e-3)
    with pytest.raises(InputError, match="another grid"):
        scene(tmp_path, metadata, QA_PIXEL=[21824])
