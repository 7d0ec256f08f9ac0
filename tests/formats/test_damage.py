"""Geometry that has gone astray is refused by name, and long lines that are honest are not."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from tests.towns import CORNER, CRS, lonlat, way
from urbanloom.city.traffic import read_traffic
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.graph.build import build_graph
from urbanloom.graph.homes import homes_and_services
from urbanloom.mobility.demand.sites import read_buildings
from urbanloom.mobility.osm_network import build_network
from urbanloom.routing.walking.places import read_places

FAR = (38_500, 100)


def blocks(moved=None):
    """Four streets each way, 100 m apart. The first runs on past the last junction."""
    steps = range(0, 400, 100)
    lines = [[(x, y) for x in steps] for y in steps] + [[(x, y) for y in steps] for x in steps]
    lines[0] += [(400, 0), (450, 0), (500, 0)]
    return [[(moved or {}).get(point, point) for point in line] for line in lines]


def streets(moved=None):
    return [way(*line) for line in blocks(moved)]


def layer(tmp_path, shapes, crs=CRS, **columns):
    placed = shapely.transform(shapes, lambda xy: xy + CORNER)
    gpd.GeoDataFrame(columns, geometry=placed, crs=CRS).to_crs(crs).to_file(tmp_path / "layer.gpkg")
    return Source(tmp_path / "layer.gpkg")


@pytest.mark.parametrize("read", [build_network, build_graph, read_traffic])
def test_a_stray_node_is_named_with_its_way(town, read):
    with pytest.raises(
        InputError,
        match=r"way 1: its node 5 lies at lat 41\.1.*about 38 km from the next, node [46]",
    ):
        read(town.osm(streets({(400, 0): FAR})))


@pytest.mark.parametrize(
    "moved",
    [
        {(100, 100): FAR},
        {(100, 100): (2500, 100)},
        {(500, 0): (3500, 0)},
        {(400, 0): FAR, (450, 0): (38_550, 100)},
        {(400, 0): FAR, (450, 0): (0, 45_000)},
        {(400, 0): FAR, (100, 200): (-9000, 0)},
    ],
    ids=["junction", "nearer", "end", "pair", "pair apart", "two places"],
)
def test_other_stray_nodes_are_refused(town, moved):
    with pytest.raises(InputError, match="taken for damage"):
        build_network(town.osm(streets(moved)))


@pytest.mark.parametrize(
    "long_way",
    [
        way((500, 0), (24_000, 0), highway="primary", tunnel="yes"),
        way((500, 0), (16_000, 0), highway="secondary", bridge="yes"),
        way((500, 0), (15_000, 0), highway="motorway", oneway="no"),
        way((500, 0), (8000, 0), highway="unclassified"),
        way((500, 0), (12_000, 0), (12_000, 9000), (300, 300), highway="tertiary"),
        way((500, 0), *((40_000 + 50 * n, 0) for n in range(10)), highway="primary"),
    ],
    ids=["tunnel", "bridge", "motorway", "lane", "loop", "to a village"],
)
def test_honest_long_segments_are_kept(town, long_way):
    added_m = build_network(town.osm([*streets(), long_way])).roads.length_m.sum() - 5200
    both_ways_m = 2 * shapely.LineString(long_way[0]).length
    assert added_m == pytest.approx(both_ways_m, rel=0.001)


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326"])
def test_a_stray_vertex_of_a_line_layer_is_named(tmp_path, crs):
    lines = list(map(shapely.LineString, blocks({(450, 0): FAR})))
    source = layer(tmp_path, lines, crs, link=list("abcdefgh"), vehicles_per_day=500)
    for read in (read_traffic, build_graph):
        with pytest.raises(
            InputError,
            match=r"row 1: a has a vertex at x .* about 38 km from the next",
        ):
            read(source)


def test_a_ferry_may_be_as_long_as_it_is(tmp_path):
    lines = list(map(shapely.LineString, [*blocks(), [(500, 0), (90_000, 0)]]))
    assert len(read_features(layer(tmp_path, lines, route=[""] * 8 + ["ferry"])).geometry) == 9


def test_a_stray_corner_is_refused_but_a_long_thin_area_is_not(tmp_path):
    with pytest.raises(InputError, match="row 1: it has a vertex"):
        read_features(layer(tmp_path, [shapely.Polygon([(0, 0), (400, 0), FAR, (0, 400)])]))
    honest = [
        shapely.box(0, 0, 6000, 40),
        shapely.Polygon([(0, 0), (0, 200), (2000, 0)]),
        shapely.box(0, 0, 9, 9),
    ]
    assert len(read_features(layer(tmp_path, honest)).geometry) == 3


def test_a_building_with_a_stray_corner_is_named(town):
    house = ((10, 10), (20, 10), (38_000, 20), (10, 20), (10, 10)), {"building": "house"}
    source = town.osm([*streets(), house])
    with pytest.raises(InputError, match="way 9: it has a vertex"):
        read_buildings(source, build_network(source).roads)
    with pytest.raises(InputError, match="way 9: it has a vertex"):
        homes_and_services(source)


def homes(tmp_path, last):
    rows = [
        f"home {n},{lon},{lat}"
        for n, (lon, lat) in enumerate([*(lonlat(100 * n, 0) for n in range(4)), last])
    ]
    (tmp_path / "homes.csv").write_text("\n".join(["name,lon,lat", *rows]))
    return Source(tmp_path / "homes.csv")


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ((0, 0), "no place"),
        (lonlat(0, 0)[::-1], "swapped"),
        (np.abs(lonlat(0, 0)), "A sign is wrong"),
    ],
)
def test_a_point_astray_is_named(tmp_path, slip, message):
    with pytest.raises(InputError, match=f"row 6: home 4 lies at .*{message}"):
        read_features(homes(tmp_path, slip))
    assert len(read_places(homes(tmp_path, slip), skip_unsnapped=True)) == 5


def test_a_station_in_the_next_region_is_no_slip(tmp_path):
    assert len(read_features(homes(tmp_path, lonlat(120_000, 90_000))).geometry) == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'version="0.6"',
            'version="0.5"',
            r"\.osm: it states version 0\.5 of OpenStreetMap's format",
        ),
        ("</osm>", '<node id="2" lat="41.1" lon="-9"/></osm>', "node 2: it is there twice"),
        (
            "</osm>",
            '<way id="2"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/></way></osm>',
            "way 2: it is there twice",
        ),
        ('<node id="', '<node id="9', "none of their nodes"),
    ],
)
def test_an_extract_that_cannot_be_read_says_why(town, old, new, message):
    source = town.osm(streets())
    source.path.write_text(source.path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        build_network(source)


@pytest.mark.parametrize(
    ("columns", "keys", "expected"),
    [
        ({"aadt": 900, "speed_mph": 30}, {}, (900, 48.28)),
        ({"vehicles_per_hour": 100, "Speed (m/s)": 10}, {}, (2400, 36)),
        ({"flow": 100, "maxspeed": "20 mph"}, {"column": "flow", "unit": "veh/h"}, (2400, 32.19)),
        (
            {"aadt": 9, "LIMIT_MPH": 30},
            {"scale": 100, "columns": {"speed_kmh": "LIMIT_MPH"}},
            (900, 48.28),
        ),
    ],
)
def test_traffic_and_speeds_are_in_the_units_that_the_layer_states(
    tmp_path,
    columns,
    keys,
    expected,
):
    path = layer(
        tmp_path,
        [shapely.LineString([(0, 0), (99, 0)])],
        **{k: [v] for k, v in columns.items()},
    ).path
    roads = read_traffic(Source(path, **keys)).table
    assert (roads["vehicles_per_day"][0], roads["speed_kmh"][0]) == pytest.approx(
        expected,
        abs=0.01,
    )


def test_a_speed_without_a_unit_is_not_passed_over(tmp_path):
    with pytest.raises(InputError, match="its column speed states no unit"):
        read_traffic(
            layer(tmp_path, [shapely.LineString([(0, 0), (99, 0)])], aadt=[900], speed=[30]),
        )
