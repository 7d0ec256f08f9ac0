from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

from tests.towns import CORNER, way
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.table import Table
from urbanloom.graph.annotate import annotate
from urbanloom.graph.levels import read_levels


@pytest.fixture
def streets(town):
    return town.build(
        [way((0, 0), (100, 0), (201, 0)), way((100, 0), (100, 201), highway="footway")]
    ).streets


def level_at(streets, column, x, y):
    return streets[column][streets.snap(shapely.points([CORNER + np.array([x, y])]))[0].row[0]]


def levels(*cells, exposure="air", **keys):
    table = Table(Source(Path("in.csv"), **keys), pd.DataFrame({"v": cells}, dtype="str"))
    return read_levels(table, "v", exposure).tolist()


def test_bands_count_as_their_midpoints():
    assert levels(
        "20-30 µg/m³", "30 \u2013 40 ug/m3", ">70", "<10 µg/m³", "70+", "40 to 50", "33,5"
    ) == [
        25,
        35,
        75,
        5,
        75,
        45,
        33.5,
    ]
    assert levels("55-60 dB(A)", "≥ 75 dB", exposure="noise") == [57.5, 77.5]
    assert levels("0.02-0.04 mg/m³", "30-40 µg/m³", "") == pytest.approx(
        [30, 35, np.nan], nan_ok=True
    )
    assert levels("-2", "0.025", unit="ng/m3") == pytest.approx([0, 0.000025])
    assert levels("12.5", "1e1") == [12.5, 10]
    assert np.isnan(levels("20-30", "Sense dades", missing=["sense dades"])[1])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["20-30", "high"], "'high'"),
        (["55-60 dB"], "cannot be converted"),
        (["12", "-9999"], r'missing = \["-9999"\]'),
        (["20-30", "1-2-3"], "'1-2-3'"),
    ],
)
def test_what_is_no_level_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        levels(*cells)


def test_a_raster_in_kelvin(town, streets):
    annotated, coverage = annotate(streets, "heat", town.raster(lambda x, y: 300 + x / 100))
    assert level_at(annotated, "heat_c", 100, 150) == pytest.approx(27.85, abs=0.01)
    assert (coverage.method, coverage.share, coverage.gap_level) == ("raster", 1, None)


def test_lines_match_within_20_m_and_gaps_take_a_low_level(town, streets):
    layer = town.layer(
        [[(0, 5), (40, 5)], [(40, 5), (201, 5)]], Rang=["10-20", "40-50"], source={"column": "rang"}
    )
    annotated, coverage = annotate(streets, "air", layer)
    assert [
        level_at(annotated, "air_ugm3", *xy) for xy in ((5, 0), (190, 0), (100, 15), (100, 150))
    ] == [
        15,
        45,
        45,
        15,
    ]
    assert [level_at(annotated, "air_gap", 100, y) for y in (15, 35)] == [False, True]
    assert (coverage.share, coverage.gap_level) == (pytest.approx(0.56, abs=0.02), 15)


def test_nested_contours_give_the_highest_and_decibels_average_as_energy(town):
    streets = town.build([way((0, 0), (19, 0), highway="steps")]).streets
    annotated, _ = annotate(
        streets,
        "noise",
        town.layer([shapely.box(-5, -5, 30, 5), shapely.box(-5, -5, 9.5, 5)], noise=[50, 70]),
    )
    assert annotated["noise_db"][0] == pytest.approx(10 * np.log10((1e5 + 1e7) / 2))


def test_stations_are_interpolated_within_their_reach(town, streets):
    stations = town.layer(shapely.points([(0, 0), (200, 0), (50, 50)]), value=[10, 30, None])
    annotated, coverage = annotate(streets, "air", stations, max_station_distance_m=150)
    assert [
        level_at(annotated, "air_ugm3", *xy) for xy in ((1, 0), (100, 50), (200, 0))
    ] == pytest.approx([10, 20, 30], abs=0.1)
    assert level_at(annotated, "air_gap", 100, 190)
    assert coverage.method == "stations"


def test_a_station_that_is_flagged_as_invalid_is_left_out(town, streets):
    stations = town.layer(shapely.points([(0, 0), (200, 0)]), value=[40, -999], validity=[1, -1])
    assert annotate(streets, "air", stations)[1].mean == pytest.approx(40)


def test_rows_at_one_station_must_be_replicates(town, streets):
    points = shapely.points([(0, 0), (0, 0)])
    tubes = town.layer(points, value=[39, 41], tube=["a", "b"])
    assert annotate(streets, "air", tubes)[1].mean == pytest.approx(40)
    mixed = town.layer(points, value=[40, 10], parameter=["no2", "pm25"])
    with pytest.raises(InputError, match="column parameter splits"):
        annotate(streets, "air", mixed)


def test_a_new_layer_replaces_the_whole_column(town, streets):
    partly, _ = annotate(streets, "air", town.layer([[(0, 0), (200, 0)]], air=[50]))
    wholly, _ = annotate(partly, "air", town.raster(lambda x, y: 20))
    assert not wholly["air_gap"].any()
    np.testing.assert_allclose(wholly["air_ugm3"], 20)


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"air": [5]}, "covers none of the streets"), ({"no2": [5]}, "say which column")],
)
def test_a_layer_that_says_nothing_of_the_streets_is_refused(town, streets, columns, message):
    with pytest.raises(InputError, match=message):
        annotate(streets, "air", town.layer([[(500, 500), (600, 500)]], **columns))
