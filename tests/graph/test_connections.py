"""Multipolygon squares, lifts, funiculars and ferries."""

import math

import numpy as np
import pytest
import shapely

from tests.towns import CORNER, places, walk, way
from urbanloom.graph.build import build_graph
from urbanloom.graph.reach import find_reach
from urbanloom.graph.routing import find_routes, legs_of
from urbanloom.graph.walkways import Walkways
from urbanloom.routing.walking.barriers import find_barriers
from urbanloom.routing.walking.costs import WALKERS

LEVEL_MS = 1.1 * math.exp(-0.175)
PEDESTRIAN_AREA = {"type": "multipolygon", "highway": "pedestrian", "name": "Market"}
# Two halves of an outline, a pond in the middle, and a street to the west and one to the east.
MARKET = [
    way((100, 0), (100, 50), (200, 50), (200, 0), highway=None),
    way((100, 0), (100, -50), (200, -50), (200, 0), highway=None),
    way((140, -10), (160, -10), (160, 10), (140, 10), (140, -10), highway=None, natural="water"),
    way((0, 0), (100, 0)),
    way((200, 0), (300, 0)),
]
BANKS = [way((0, 0), (100, 0)), way((400, 0), (500, 0))]


def approx(value):
    return pytest.approx(value, rel=2e-3, abs=0.02)


def lift_ids(built):
    return set(built.streets.to_frame().query("kind == 'lift'")["osm_id"])


@pytest.mark.parametrize(
    ("members", "length_m"),
    [([1, 2], 300), ([1, 2, 3], 400), ([1], 400), ([1, 2, 99], 400)],
    ids=["whole", "with a hole", "open", "with a missing ring"],
)
def test_a_multipolygon_is_crossed_where_it_is_known_to_be_open(town, members, length_m):
    built = build_graph(town.osm(MARKET, relations=[(members, PEDESTRIAN_AREA)]))
    assert walk(built, (0, 0), (300, 0), "length_m") == approx(length_m)
    squares = built.streets.to_frame().query("kind == 'square'")
    assert set(zip(squares["name"], squares["osm_id"], strict=True)) == {("Market", "relation/1")}
    assert "not_for_walking" not in built.dropped_km


BELOW = way((0, 0), (100, 0))
SHAFT = way((100, 0), (101, 1), (102, 0), (101, -1), (100, 0), highway="elevator")


def above(x):
    return way((x, 0), (200, 0), highway="footway", level="1")


@pytest.mark.parametrize(
    ("ways", "lift"),
    [
        ([BELOW, above(100)], (100, 0)),
        ([BELOW, above(102)], (100, 0)),
        ([BELOW, above(102)], (101, 0)),
        (
            [way((0, 0), (100, 0), (100, -40)), way((101, -2), (101, 0), (200, 0), layer=1)],
            (101, 0),
        ),
        ([way((0, 0), (100, 0), (200, 0), highway="footway", level="0;1")], (100, 0)),
        ([BELOW, above(102), SHAFT], None),
    ],
    ids=["joined", "a way ends short", "on no way", "a street passes", "one way", "an area"],
)
def test_a_lift_joins_its_storeys(town, ways, lift):
    built = build_graph(town.osm(ways, lifts=[lift] if lift else []))
    assert walk(built, (0, 0), (200, 0), walker="wheelchair") == approx(200 / LEVEL_MS + 30)
    assert len(lift_ids(built)) == 1
    assert built.doubts == []


def test_a_lift_in_a_railway_platform_leads_onto_it(town):
    corners = [(90, -5), (200, -5), (200, 5), (90, 5), (90, -5)]
    ways = [
        way((0, 0), (100, 0), highway="footway", tunnel="yes"),
        way(*corners, highway=None, railway="platform"),
        way((190, 0), (300, 0), highway="footway"),
    ]
    built = build_graph(town.osm(ways, lifts=[(100, 0)]))
    assert walk(built, (0, 0), (300, 0)) == approx(300 / LEVEL_MS + 30)
    assert lift_ids(built) == {"node/2"}


def test_a_lift_may_be_private_or_too_small_for_a_wheelchair(town):
    def with_lift(**tags):
        nodes = {(100, 0): {"highway": "elevator", **tags}}
        return build_graph(town.osm([BELOW, above(100)], nodes=nodes))

    small = with_lift(wheelchair="no")
    assert walk(small, (0, 0), (200, 0)) == approx(200 / LEVEL_MS + 30)
    assert walk(small, (0, 0), (200, 0), walker="wheelchair") is None
    assert walk(with_lift(access="private"), (0, 0), (200, 0)) is None


@pytest.mark.parametrize(
    ("tags", "ride_s"),
    [
        ({"route": "ferry"}, 300 + 300 / (5 / 3.6)),
        ({"route": "ferry", "duration": "00:02", "interval": "30"}, 900 + 120),
        ({"route": "ferry", "duration": "00:00:01"}, 300 + 300 / (5 / 3.6)),
        ({"railway": "funicular"}, 300 + 300 * 180 / 281),
    ],
)
def test_a_ride_takes_its_time_whatever_the_ground_does(town, tags, ride_s):
    line = way((100, 0), (250, 0), (400, 0), highway=None, **tags)
    built = town.build([*BANKS, line], lambda x, y: 0.4 * np.clip(x - 120, 0, 260))
    for walker in ("older", "wheelchair"):
        assert walk(built, (100, 0), (400, 0), "effort_s", walker) == approx(ride_s)
    assert find_barriers(built.streets, WALKERS["older"]).empty
    assert (built.terrain_share, built.streets.street_m.sum()) == (1, approx(200))


def test_a_funicular_with_a_passing_loop_has_one_wait_and_is_joined_to_the_streets(town):
    track = {"highway": None, "railway": "funicular", "name": "Cliff Railway"}
    lines = [
        way((110, 0), (240, 0), (260, 0), (390, 0), **track),
        way((240, 0), (250, 2), (260, 0), **track),
    ]
    ways = Walkways.of(build_graph(town.osm(BANKS + lines)).streets, WALKERS["older"])
    (route,) = find_routes(ways, places((50, 0)), places((450, 0)), weights={})
    walk_s = route.measures[ways.layout.names.index("walk_s")]
    assert walk_s == approx(120 / LEVEL_MS + 300 + 280 * 180 / 281)
    assert [(leg.kind, leg.osm_id, leg.length_m) for leg in legs_of(ways, route)] == [
        ("street", "way/1", approx(50)),
        ("path", "way/3", approx(10)),
        ("funicular", "way/3", approx(280)),
        ("path", "way/3", approx(10)),
        ("street", "way/2", approx(50)),
    ]


def test_nothing_starts_or_stops_on_a_ferry(town):
    ferry = way((100, 0), (400, 0), highway=None, route="ferry")
    streets = build_graph(town.osm([*BANKS, ferry])).streets
    _, distance_m = streets.snap(shapely.points([np.add(CORNER, (200, 0))]))
    assert distance_m == approx([100])
    (reach,) = find_reach(Walkways.of(streets, WALKERS["older"]), places((0, 0)), minutes=7)
    assert reach.street_km == approx(0.1)
    assert not shapely.contains_xy(reach.outline, *places((150, 0)).lonlat[0])
