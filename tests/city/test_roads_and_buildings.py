import pandas as pd
import pytest
import shapely

from tests.city.extracts import CRS
from urbanloom.city.buildings import read_buildings
from urbanloom.city.places import read_points_of_interest
from urbanloom.city.traffic import read_traffic
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_vectors
from urbanloom.graph.homes import homes_and_services
from urbanloom.mobility.osm_network import build_network
from urbanloom.mobility.results.tables import road_table

STREET_COLUMNS = ["name", "osm_id", "highway", "tunnel", "bridge", "speed_kmh"]
STRUCTURES = [
    ({"tunnel": "yes"}, True),
    ({"covered": "yes", "layer": "-1"}, True),
    ({"tunnel": "building_passage", "layer": "-2"}, True),
    ({"tunnel": "building_passage"}, False),
    ({"tunnel": "avalanche_protector"}, False),
    ({"covered": "yes"}, False),
    ({"layer": "-1"}, False),
    ({"tunnel": "no", "bridge": "yes"}, False),
]


def test_a_road_is_the_same_from_osm_from_a_layer_and_from_links(osm, town, tmp_path):
    lines = [[(100 * number, 0), (100 * number + 100, 0)] for number in range(len(STRUCTURES))]
    rows = []
    for number, (structure, _) in enumerate(STRUCTURES):
        tags = {"name": f"Road {number}", "highway": "trunk", **structure}
        rows.append(tags | {"osm_id": osm.way(*lines[number], **tags)})
    layer = town.layer(lines, **pd.DataFrame(rows).to_dict("list"))
    links = write_vectors(road_table(build_network(osm.source()).roads), tmp_path / "links")

    expected = read_traffic(osm.source()).table[STREET_COLUMNS]
    assert expected["tunnel"].tolist() == [is_tunnel for _, is_tunnel in STRUCTURES]
    assert expected.iloc[-1].tolist() == ["Road 7", "way/8", "trunk", False, True, 80]
    for source in (layer, Source(links)):
        found = read_traffic(source).table[STREET_COLUMNS].drop_duplicates(ignore_index=True)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_simulated_links_keep_their_margins_and_idle_links_but_no_ferry(town):
    links = town.layer(
        [[(0, y), (100, y)] for y in range(3)],
        highway=["primary", "", "ferry"],
        vehicles_per_day=[900, 0, 400],
        vehicles_margin=[35.0, 2.0, 9.0],
    )
    table = read_traffic(links).table
    assert table[["rank", "vehicles_margin"]].to_numpy().tolist() == [[1, 35], [4, 2]]


def test_a_main_road_that_is_closed_to_cars_has_little_traffic(osm):
    osm.road((0, 0), (100, 0), highway="primary")
    osm.road((100, 0), (200, 0), highway="primary", motor_vehicle="no", psv="yes")
    assert read_traffic(osm.source()).table["vehicles_per_day"].tolist() == [15_000, 1200]


def test_buildings_have_courtyards_heights_and_uses(osm):
    rings = [("outer", osm.box(0, 0, 30, 30)), ("inner", osm.box(10, 10, 20, 20))]
    osm.relation(*rings, type="multipolygon", building="apartments", building__levels="3;4")
    osm.box(100, 0, 110, 10, building="yes", height="40'")
    osm.box(200, 0, 210, 10, building="church", height="30 m")
    osm.box(300, 0, 310, 10, building="yes", amenity="school")
    osm.box(400, 0, 410, 10, building="house", shop="bakery")
    osm.box(500, 0, 510, 10, building="no")

    table = read_buildings(osm.source(), CRS).table
    assert table["osm_id"].tolist() == ["relation/3", "way/4", "way/5", "way/6", "way/7"]
    assert table["floor_area_m2"].tolist() == pytest.approx([3200, 400, 200, 200, 200], rel=0.005)
    assert table["height_m"].tolist() == pytest.approx([12, 12.192, 30, 6, 6])
    assert table["use"].tolist() == ["home", "", "other", "education", "shopping"]
    assert table["has_homes"].tolist() == [True, True, False, False, True]


def test_nobody_lives_in_an_untagged_warehouse_on_an_estate(osm):
    osm.box(0, 0, 200, 100, landuse="industrial")
    osm.box(10, 10, 20, 20, building="yes")
    osm.box(50, 10, 60, 20, building="house")
    osm.box(300, 0, 500, 100, landuse="retail")
    osm.box(310, 10, 350, 50, building="yes")
    osm.box(400, 10, 410, 20, building="yes")
    osm.box(600, 10, 640, 50, building="yes")

    table = read_buildings(osm.source(), CRS).table
    assert table["use"].tolist() == ["work", "home", "shopping", "", ""]
    assert table["has_homes"].tolist() == [False, True, False, True, True]


def test_a_layer_of_buildings_may_state_storeys_or_heights(town):
    footprints = [shapely.box(0, 0, 20, 10), shapely.box(50, 0, 70, 10), shapely.Point(100, 0)]
    layer = town.layer(
        footprints, storeys=[5, None, None], height_m=[None, 9.5, None], use=["Office", "", "home"]
    )
    table = read_buildings(layer, CRS).table
    assert table["weight"].tolist() == pytest.approx([1000, 600, 200])
    assert table["use"].tolist() == ["work", "", "home"]


def test_places_are_points_and_areas_with_their_names_and_ids(osm):
    osm.road((0, 0), (200, 0))
    pharmacy = osm.node((50, 10), amenity="pharmacy", name="Bell, Book & Candle")
    market = osm.box(100, 10, 120, 30, shop="supermarket", amenity="cafe")
    osm.box(150, 10, 170, 30, shop="supermarket", attributes='action="delete"')
    osm.node((60, 10), amenity="bench")

    places = read_points_of_interest(osm.source(), ["pharmacy", "supermarket"], CRS)
    assert places[["name", "kind", "osm_id"]].to_numpy().tolist() == [
        ["Bell, Book & Candle", "pharmacy", f"node/{pharmacy}"],
        ["", "supermarket", f"way/{market}"],
    ]
    _, destinations, warnings = homes_and_services(osm.source())
    assert destinations["category"].tolist() == ["pharmacy", "supermarket"]
    assert "few buildings" in warnings[0]
