"""A key or a column that would have had no effect is refused, and a unit is converted."""

import pytest

from tests.towns import point, way
from urbanloom.city.policies import policies_in
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.graph.build import build_graph
from urbanloom.routing.assets.catalogue import make_catalogue
from urbanloom.routing.assets.drawings import read_drawing

STREET = [(0, 0), (100, 0)]


def test_a_request_key_without_effect_is_named(city, town, grid):
    osm = town.osm([way(*STREET)]).path
    graph = city.call("graph.Build", streets=osm).graph.id
    lines = town.layer([STREET], noise_db=[60]).path
    requests = {
        "min_terrain_share": ("graph.Build", {"streets": osm, "min_terrain_share": 0.2}),
        "max_station_distance_m": (
            "graph.Annotate",
            {"graph": graph, "noise": lines, "max_station_distance_m": 9},
        ),
        "catalogue": (
            "graph.Reach",
            {
                "graph": graph,
                "origins": [point(0, 0)],
                "minutes": 5,
                "catalogue": {"lift": {"wait_s": 5}},
            },
        ),
        "categories": (
            "mobility.Synthesise",
            {"network": grid.folder / "network.xml", "categories": {"f": "sex=f"}},
        ),
        "seeds": (
            "mobility.Sweep",
            {"baseline": grid.folder, "areas": lines, "repeated_policies": 0, "seeds": 4},
        ),
    }
    for key, (method, fields) in requests.items():
        with pytest.raises(InputError, match=f"^{key} "):
            city.call(method, **fields)


def test_a_term_that_an_asset_lacks_is_refused():
    with pytest.raises(InputError, match=r"catalogue\.shade\.wait_s applies only to ramp, "):
        make_catalogue({"shade": {"wait_s": 5}})


def test_a_drawn_asset_may_rise_in_feet_but_not_cost_pounds(town):
    streets = town.build([way(*STREET)]).streets
    assert read_drawing(town.layer([STREET], rise_ft=[100]), streets).rise_m() == pytest.approx(
        [30.48],
    )
    with pytest.raises(InputError, match="its column price_gbp is not read"):
        read_drawing(town.layer([STREET], price_gbp=[9000]), streets)


def test_a_policy_may_last_minutes(tmp_path):
    (tmp_path / "policies.csv").write_text("areas,start_hour,Duration (min)\n1,8,30\n")
    policies = policies_in(read_table(Source(tmp_path / "policies.csv")))
    assert policies["duration_h"].tolist() == pytest.approx([0.5])


def test_a_street_layer_may_give_its_heat_in_fahrenheit(town):
    streets = build_graph(town.layer([STREET], heat_f=[86])).streets
    assert streets["heat_c"].tolist() == pytest.approx([30] * len(streets))


def test_a_row_of_dashes_under_the_header_is_no_policy(tmp_path):
    (tmp_path / "policies.csv").write_text("areas,start_hour,duration_h\n,-,-\n1,8,2\n")
    assert len(policies_in(read_table(Source(tmp_path / "policies.csv")))) == 1
