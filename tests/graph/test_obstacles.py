"""What stands on nodes, and the other tags that open or close a way to some walkers."""

import math

import pytest

from tests.towns import walk, way
from urbanloom.graph.build import build_graph
from urbanloom.routing.walking.barriers import find_barriers
from urbanloom.routing.walking.costs import WALKERS

WEST = (0, 0)
MIDDLE = (50, 0)
EAST = (100, 0)
DETOUR = way(WEST, (0, 100), (100, 100), EAST)


def approx(value):
    return pytest.approx(value, rel=2e-3, abs=0.02)


def lengths_m(built, start=WEST, end=EAST):
    """The shortest way for an adult, and that for a wheelchair."""
    return tuple(walk(built, start, end, "length_m", walker) for walker in ("adult", "wheelchair"))


@pytest.mark.parametrize(
    ("tags", "adult_m", "wheelchair_m"),
    [
        ({"barrier": "gate"}, 100, 100),
        ({"barrier": "bollard"}, 100, 100),
        ({"barrier": "gate", "access": "private"}, 300, 300),
        ({"barrier": "gate", "locked": "yes"}, 300, 300),
        ({"barrier": "gate", "access": "private", "foot": "yes"}, 100, 100),
        ({"barrier": "fence"}, 300, 300),
        ({"barrier": "stile"}, 100, 300),
        ({"barrier": "kissing_gate"}, 100, 300),
        ({"barrier": "kissing_gate", "wheelchair": "yes"}, 100, 100),
        ({"barrier": "turnstile"}, 100, 300),
        ({"barrier": "cycle_barrier"}, 100, 300),
        ({"barrier": "kerb", "kerb": "raised"}, 100, 300),
        ({"barrier": "kerb", "kerb": "lowered"}, 100, 100),
        ({"barrier": "kerb"}, 100, 100),
        ({"wheelchair": "no"}, 100, 300),
        ({"wheelchair": "no", "shop": "bakery"}, 100, 100),
        ({"highway": "bus_stop", "kerb": "raised"}, 100, 100),
    ],
)
def test_who_passes_a_node(town, tags, adult_m, wheelchair_m):
    streets = town.osm([way(WEST, MIDDLE, EAST, highway="footway"), DETOUR], nodes={MIDDLE: tags})
    assert lengths_m(build_graph(streets)) == approx((adult_m, wheelchair_m))


def test_a_kerb_is_a_short_row_that_changes_no_time_or_barrier(town):
    ways = [way(WEST, (47, 0), EAST, highway="footway", name="Ridge")]
    plain = town.build(ways, lambda x, y: 0.2 * x)
    built = town.build(ways, lambda x, y: 0.2 * x, nodes={(47, 0): {"kerb": "raised"}})
    (row,) = built.streets.to_frame().query("kerb != ''").itertuples()
    assert (row.kerb, row.obstacle, row.name, row.osm_id) == ("raised", "kerb", "Ridge", "way/1")
    assert (row.length_m, row.step_free) == (approx(1), False)
    assert walk(built, WEST, EAST, "effort_s") == pytest.approx(walk(plain, WEST, EAST, "effort_s"))
    assert list(find_barriers(built.streets, WALKERS["older"])["run_m"]) == [approx(100)]


@pytest.mark.parametrize(
    "side_way",
    [{"highway": "service", "access": "private"}, {"highway": "footway"}, {}],
)
def test_a_gate_at_a_junction_closes_only_the_side_way(town, side_way):
    ways = [way(WEST, MIDDLE, EAST), way(MIDDLE, (50, 5), **side_way)]
    built = build_graph(town.osm(ways, nodes={MIDDLE: {"barrier": "gate", "locked": "yes"}}))
    assert lengths_m(built) == approx((100, 100))
    assert built.streets["length_m"].sum() == approx(100)


def test_the_kerbs_of_a_crossing_do_not_stop_anyone_on_the_road(town):
    crossing = way((50, -10), MIDDLE, (50, 10), highway="footway", footway="crossing")
    nodes = {xy: {"highway": "crossing", "kerb": "raised"} for xy in (MIDDLE, (70, 0))}
    built = build_graph(town.osm([way(WEST, MIDDLE, (70, 0), EAST), crossing], nodes=nodes))
    assert lengths_m(built) == approx((100, 100))
    assert lengths_m(built, (50, -10), (50, 10)) == (approx(20), None)


@pytest.mark.parametrize(
    ("tags", "wheelchair_m"),
    [
        ({}, 300),
        ({"ramp": "yes", "ramp__bicycle": "yes"}, 300),
        ({"ramp__wheelchair": "yes", "wheelchair": "no"}, 300),
        ({"ramp__wheelchair": "yes"}, 100),
        ({"wheelchair": "yes"}, 100),
    ],
)
def test_steps_with_a_ramp(town, tags, wheelchair_m):
    built = build_graph(town.osm([way(WEST, EAST, highway="steps", step_count=3, **tags), DETOUR]))
    assert lengths_m(built) == approx((100, wheelchair_m))


def test_a_ramp_is_as_long_as_its_rise_needs_and_is_no_barrier_to_a_wheelchair(town):
    steps = way(WEST, (3, 0), highway="steps", step_count=10, incline="up", ramp__wheelchair="yes")
    built = build_graph(town.osm([steps]))
    speed_ms = 1.1 * math.exp(-3.5 * (1 / 12 + 0.05))
    assert walk(built, WEST, (3, 0), "effort_s", "wheelchair") == approx(12 * 1.6 / speed_ms)
    assert walk(built, WEST, (3, 0), "effort_s", "older") == approx(3 * 1.6 / 0.2)
    assert find_barriers(built.streets, WALKERS["wheelchair"]).empty


@pytest.mark.parametrize(
    ("tags", "east_m", "west_m"),
    [
        ({"oneway": "yes"}, 100, 100),
        ({"oneway__foot": "yes"}, 100, 300),
        ({"oneway__foot": "-1"}, 300, 100),
        ({"foot__backward": "no"}, 100, 300),
        ({"foot__forward": "no"}, 300, 100),
        ({"conveying": "backward"}, 300, 100),
        ({"conveying": "yes", "oneway": "yes"}, 100, 300),
    ],
)
def test_access_by_direction(town, tags, east_m, west_m):
    built = build_graph(town.osm([way(WEST, EAST, highway="footway", **tags), DETOUR]))
    assert walk(built, WEST, EAST, "length_m") == approx(east_m)
    assert walk(built, EAST, WEST, "length_m") == approx(west_m)


@pytest.mark.parametrize("mark", ['action="delete"', 'visible="false"'])
def test_a_deleted_way_is_not_walked(town, mark):
    streets = town.osm([way(WEST, EAST, highway="footway"), DETOUR])
    streets.path.write_text(streets.path.read_text().replace('<way id="1"', f'<way id="1" {mark}'))
    assert lengths_m(build_graph(streets)) == approx((300, 300))
