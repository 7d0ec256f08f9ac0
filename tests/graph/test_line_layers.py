import geopandas as gpd
import numpy as np
import pytest
import shapely

from tests.graph.test_build import approx, walk
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.graph.build import build_graph


def test_lines_that_end_on_or_near_another_are_joined(town):
    built = build_graph(
        town.layer([[(0, 0), (200, 0)], [(100, 0.3), (100, 100)], [(200.2, 0), (300, 0)]])
    )
    assert walk(built, (100, 100), (300, 0), "length_m") == approx(300)


def test_lines_drawn_across_each_other_are_joined_unless_one_is_a_bridge(town):
    lines = [[(0, 0), (200, 0)], [(100, -100), (100, 100)]]
    assert walk(build_graph(town.layer(lines)), (0, 0), (100, 100), "length_m") == approx(200)
    assert walk(build_graph(town.layer(lines, Bridge=["F", "T"])), (0, 0), (100, 100)) is None
    apart = [[(0, 0, 5), (200, 0, 5)], [(100, -100, 12), (100, 100, 12)]]
    assert walk(build_graph(town.layer(apart)), (0, 0), (100, 100)) is None


def test_a_crossing_inside_a_network_that_has_junctions_is_a_bridge(town):
    lines = [[(0, 0), (200, 0)], [(200, 0), (100, -100)], [(100, -100), (100, 100)]]
    assert walk(build_graph(town.layer(lines)), (0, 0), (100, 100), "length_m") == approx(541.42)


def test_a_citys_own_columns_and_heights(town):
    lines = [[(0, 0, 10), (100, 0, 15)], [(100, 0, 15), (120, 0, 25)], [(120, 0, 25), (200, 0, 25)]]
    layer = town.layer(
        lines,
        TIPO=["Rua", "Steps", "Rua"],
        NOME=["a", "b", "c"],
        noise_db=[60, None, 70],
        source={"columns": {"highway": "tipo", "name": "nome"}},
    )
    rows = (
        build_graph(layer)
        .streets.to_frame()
        .groupby("name")
        .agg({"kind": "first", "rise_m": "sum", "noise_db": "first", "noise_gap": "first"})
    )
    assert rows.to_numpy().tolist() == [
        ["street", approx(5), 60, False],
        ["steps", approx(10), 60, True],
        ["street", 0, 70, False],
    ]


def test_oneway_is_for_cars_and_a_street_drawn_twice_stands_once(town):
    lines = [[(0, 0), (100, 0)], [(100, 0), (200, 0)], [(200, 0), (100, 0)]]
    built = build_graph(town.layer(lines, oneway=[True, False, False]))
    assert walk(built, (200, 0), (0, 0), "length_m") == built.streets["length_m"].sum() == 200


def test_a_directed_layer_keeps_its_arcs(town):
    arcs = [[(0, 0, 0), (100, 0, 5)], [(100, 0, 5), (0, 0, 0)]]
    streets = build_graph(town.layer(arcs, oneway=[True, True], noise_db=[50, 70])).streets
    assert sorted(zip(streets["rise_m"], streets["noise_db"], streets["oneway"], strict=True)) == [
        (-5, 70, True),
        (5, 50, True),
    ]


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:4326"])
def test_lengths_are_true_in_any_crs(town, tmp_path, crs):
    gpd.read_parquet(
        town.layer([shapely.MultiLineString([[(0, 0), (300, 0)], [(300, 0), (300, 400)]])]).path
    ).to_crs(crs).to_file(tmp_path / "in.gpkg")
    assert build_graph(Source(tmp_path / "in.gpkg")).streets["length_m"].sum() == approx(700)


def test_heights_of_zero_are_no_heights_and_terrain_wins(town):
    layer = town.layer([[(0, 0, 0), (100, 0, 0)]])
    assert build_graph(layer).terrain_share == 0
    assert np.abs(
        build_graph(layer, town.raster(lambda x, y: 0.1 * x)).streets["rise_m"].sum()
    ) == approx(10)


def test_points_are_not_streets(town):
    with pytest.raises(InputError, match="it is a Point, but lines are needed"):
        build_graph(town.layer([shapely.Point(0, 0)]))


def test_lines_meet_at_a_shared_vertex_though_their_heights_differ_a_little(town):
    ring = [(200, 0, 5), (200, 100, 5), (100, 100, 5)]
    built = build_graph(
        town.layer(
            [
                [(0, 0, 5), (100, 0, 5), (200, 0, 5)],
                ring,
                [(100, -50, 5), (100, 0, 5.2), (100, 100, 5)],
            ]
        )
    )
    assert walk(built, (0, 0), (100, -50), "length_m") == approx(150)
    assert "No steps were found" in built.warnings[0]
