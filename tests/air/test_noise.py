import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from tests.airs import Here, write_shapes
from tests.heat import NORTH, WEST, read_tif
from urbanloom.air.noise.emission import daytime_power

STREETS = shapely.linestrings([[(0, 0), (300, 100)], [(300, 100), (0, 0)], [(300, 100), (700, 90)]])


def model_noise(folder, name, **columns):
    roads = write_shapes(folder / f"{name}.gpkg", STREETS, **columns)
    return Here(folder).call("ModelNoise", roads=roads)


def test_the_same_traffic_at_half_of_20_kmh_is_3_db_louder():
    roads = pd.DataFrame({"vehicles_per_day": 1000.0, "speed_kmh": [10, 20], "tunnel": False})
    crawling, slow = daytime_power(roads, 0.1)
    assert crawling == pytest.approx(2 * slow)


def test_a_long_road_against_the_formula_for_a_line(city, fetch, tmp_path):
    """At 70 km/h a car's levels are the directive's A coefficients themselves."""
    rolling = [83.1, 89.2, 87.7, 93.1, 100.1, 96.7, 86.8, 76.2]
    propulsion = [97.9, 92.5, 90.7, 87.2, 84.7, 88.0, 84.4, 77.1]
    a_weights = np.array([-26.2, -16.1, -8.6, -3.2, 0, 1.2, 1, -1.1])
    car = (10 ** ((np.array([rolling, propulsion]) + a_weights) / 10)).sum()

    roads = write_shapes(
        tmp_path / "roads.gpkg",
        shapely.linestrings([[(0, 0), (3000, 0)], [(0, 2000), (3000, 2000)]]),
        vehicles_per_day=[16_000] * 2,
        speed_kmh=[70] * 2,
        tunnel=["no", "yes"],
    )
    done = city.call("air.ModelNoise", roads=roads, heavy_share=0)
    away_m = np.array([2.5, 12.5, 52.5, 102.5, 1997.5])
    places = [(WEST + 1500, NORTH - south_m) for south_m in away_m]
    with rasterio.open(fetch(done.day)) as day, rasterio.open(fetch(done.lden)) as lden:
        heard = np.ravel(list(day.sample(places)))
        weighted = np.ravel(list(lden.sample(places)))

    slant_m = np.hypot(away_m[:4], 4)
    angle = 2 * np.arctan(np.sqrt(500**2 - away_m[:4] ** 2) / slant_m)
    power_per_m = car * 1000 / 70_000
    expected = 10 * np.log10(power_per_m * angle / (2 * np.pi * slant_m))
    assert heard == pytest.approx([*expected, 35], abs=0.15)

    penalty_db = 10 * np.log10((0.75 + 0.17 * 10**0.5 + 0.8) / 24 / (0.75 / 12))
    assert weighted[0] - heard[0] == pytest.approx(penalty_db, abs=0.02)


def test_the_two_directions_of_a_road_add_up(tmp_path):
    both = model_noise(tmp_path, "both", vehicles_per_day=[3000, 1000, 0], speed_kmh=[50] * 3)
    one = model_noise(tmp_path, "one", vehicles_per_day=[0, 4000, 0], speed_kmh=[50] * 3)
    np.testing.assert_allclose(read_tif(both.day.id), read_tif(one.day.id), atol=0.011)


def test_the_margin_is_the_level_with_every_flow_raised(tmp_path):
    flows = np.array([4000, 0, 900])
    margins = np.array([300, 50, 200])
    speeds = [50, 30, 70]
    done = model_noise(
        tmp_path, "after", vehicles_per_day=flows, speed_kmh=speeds, vehicles_margin=margins
    )
    raised = model_noise(tmp_path, "raised", vehicles_per_day=flows + margins, speed_kmh=speeds)
    assert not raised.HasField("change_margin")

    rise_db = read_tif(raised.day.id) - read_tif(done.day.id)
    assert rise_db.max() == pytest.approx(10 * np.log10(1100 / 900), abs=0.02)
    np.testing.assert_allclose(read_tif(done.change_margin.id), rise_db, atol=0.011)

    table = pd.read_csv(done.indicators.id).set_index("title")
    mean = table.loc["Daytime noise, mean over the map"]
    loud = table.loc["Area above 55 dB Lden"]
    assert mean["value"] == pytest.approx(read_tif(done.day.id).mean())
    assert loud["value"] == pytest.approx((read_tif(done.lden.id) > 55).sum() * 25 / 1e4)
    assert loud["margin"] == pytest.approx(raised.above_55_ha - done.above_55_ha, abs=0.01)


def test_a_flow_that_is_todays_adds_no_margin(tmp_path):
    done = model_noise(
        tmp_path,
        "after",
        vehicles_per_day=[4000, 0, 900],
        vehicles_change=[0, 0, 0],
        vehicles_margin=[300, 50, 200],
    )
    assert not read_tif(done.change_margin.id).any()


def test_a_rise_within_chance_on_a_quiet_street_is_within_the_margin(tmp_path):
    today = model_noise(tmp_path, "today", vehicles_per_day=[10, 0, 900])
    after = model_noise(
        tmp_path,
        "after",
        vehicles_per_day=[70, 0, 900],
        vehicles_change=[60, 0, 0],
        vehicles_margin=[65, 50, 200],
    )
    rise_db = read_tif(after.day.id) - read_tif(today.day.id)
    assert rise_db.max() > 4
    assert (rise_db <= read_tif(after.change_margin.id) + 0.011).all()


def test_the_grid_stays_when_a_street_at_the_edge_is_emptied(tmp_path):
    classes = ["primary", "primary", "service"]
    today = model_noise(tmp_path, "today", highway=classes, vehicles_per_day=[900, 900, 40])
    after = model_noise(tmp_path, "after", highway=classes, vehicles_per_day=[900, 900, 0])
    with rasterio.open(today.day.id) as old, rasterio.open(after.day.id) as new:
        assert (new.transform, new.shape) == (old.transform, old.shape)
    assert after.mean_day_db < today.mean_day_db
