import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from tests.airs import write_shapes
from tests.heat import NORTH, WEST
from urbanloom.air.noise.emission import daytime_power


def test_the_same_traffic_at_half_of_20_kmh_is_3_db_louder():
    roads = pd.DataFrame(
        {"rank": 0, "vehicles_per_day": 1000.0, "speed_kmh": [10, 20], "tunnel": False}
    )
    crawling, slow = daytime_power(roads, 0.1)
    assert crawling == pytest.approx(2 * slow)


def test_a_long_road_against_the_formula_for_a_line(city, fetch, tmp_path):
    """At 70 km/h a car's levels are the directive's A coefficients themselves."""
    rolling, propulsion = (
        [83.1, 89.2, 87.7, 93.1, 100.1, 96.7, 86.8, 76.2],
        [97.9, 92.5, 90.7, 87.2, 84.7, 88.0, 84.4, 77.1],
    )
    car = (
        10
        ** (
            (
                np.array([rolling, propulsion])
                + np.array([-26.2, -16.1, -8.6, -3.2, 0, 1.2, 1, -1.1])
            )
            / 10
        )
    ).sum()
    lines = shapely.linestrings([[(0, 0), (3000, 0)], [(0, 2000), (3000, 2000)]])
    roads = write_shapes(
        tmp_path / "roads.gpkg",
        lines,
        vehicles_per_day=[16_000] * 2,
        speed_kmh=[70] * 2,
        tunnel=["no", "yes"],
    )
    done = city.call("air.ModelNoise", roads=roads, heavy_share=0)
    away_m = np.array([2.5, 12.5, 52.5, 102.5, 1997.5])
    with rasterio.open(fetch(done.day)) as day, rasterio.open(fetch(done.lden)) as lden:
        heard, weighted = (
            np.ravel(list(file.sample([(WEST + 1500, NORTH - own) for own in away_m])))
            for file in (day, lden)
        )
    slant_m = np.hypot(away_m[:4], 4)
    expected = 10 * np.log10(
        car
        * 1000
        / 70_000
        * 2
        * np.arctan(np.sqrt(500**2 - away_m[:4] ** 2) / slant_m)
        / (2 * np.pi * slant_m)
    )
    assert heard == pytest.approx([*expected, 35], abs=0.15)
    assert weighted[0] - heard[0] == pytest.approx(
        10 * np.log10((0.75 + 0.17 * 10**0.5 + 0.8) / 24 / (0.75 / 12)), abs=0.02
    )
