from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest

from tests.city.extracts import local
from urbanloom.formats.source import Source
from urbanloom.mobility.demand.sites import frontage
from urbanloom.mobility.formats.network import read_network, write_network
from urbanloom.mobility.osm_network import build_network

CENTRE = (0, 0)
WEST = (-100, 0)
EAST = (100, 0)
NORTH = (0, 100)
SOUTH = (0, -100)


def shortest_m(roads, start, end):
    graph = nx.MultiDiGraph()
    for tail, head, length_m in zip(roads.tail, roads.head, roads.length_m, strict=True):
        graph.add_edge(tail, head, weight=length_m)
    points = [local(xy) for xy in roads.xy]
    return round(nx.dijkstra_path_length(graph, points.index(start), points.index(end)))


def bans(roads):
    """Each banned sequence of links, as the points that it passes."""
    found = set()
    for link, next_links, _ in roads.turn_restrictions:
        nodes = [roads.tail[link], *roads.head[[link, *next_links]]]
        found.add(tuple(local(xy) for xy in roads.xy[nodes]))
    return found


def doubts(built):
    return {(doubt.kind, doubt.osm_id) for doubt in built.doubts}


def assert_all_links_reach_each_other(roads):
    """By brute force: a state is as many of the last links as the longest ban needs."""
    banned = {(link, *next_links) for link, next_links, _ in roads.turn_restrictions}
    memory = max(map(len, banned), default=2) - 1
    leaving = {}
    for link, tail in enumerate(roads.tail):
        leaving.setdefault(tail, []).append(link)

    graph = nx.DiGraph()
    waiting = [(link,) for link in range(len(roads))]
    seen = set(waiting)
    while waiting:
        state = waiting.pop()
        for link in leaving[roads.head[state[-1]]]:
            driven = (*state, link)
            if not any(driven[start:] in banned for start in range(len(state))):
                graph.add_edge(state, driven[-memory:])
                if driven[-memory:] not in seen:
                    seen.add(driven[-memory:])
                    waiting.append(driven[-memory:])
    core = max(nx.strongly_connected_components(graph), key=len)
    assert {state[-1] for state in core} == set(range(len(roads)))
    can_reach_core = nx.ancestors(graph, next(iter(core))) | core
    assert all((link,) in can_reach_core for link in range(len(roads)))


@pytest.fixture
def arms(osm):
    """A crossroads whose arms are dead ends."""
    return {end: osm.road(end, CENTRE) for end in (WEST, EAST, NORTH, SOUTH)}


def restrict(osm, from_way, via, to_way, **tags):
    vias = [("via", member) for member in via]
    return osm.relation(("from", from_way), *vias, ("to", to_way), **{"type": "restriction"} | tags)


def test_links_keep_their_streets(osm):
    osm.road((0, 0), (10, 0), name="Hill Road", highway="primary")
    longer = osm.road((10, 0), (100, 0), name="Hill Road", highway="primary")
    tunnel = osm.road((100, 0), (200, 0), name="Hill Road", highway="primary", tunnel="yes")
    bridge = osm.road((200, 0), (300, 0), ref="B 8", highway="primary", bridge="viaduct")
    roads = build_network(osm.source()).roads
    assert roads.street_table().drop_duplicates().to_numpy().tolist() == [
        ["Hill Road", longer, "primary", False, False],
        ["Hill Road", tunnel, "primary", True, False],
        ["B 8", bridge, "primary", False, True],
    ]
    assert not frontage(roads)[roads.tunnel].any()


def test_speeds_lanes_and_access_go_by_direction(osm):
    osm.road((0, 0), (100, 0), maxspeed="none", maxspeed__backward="20", highway="living_street")
    osm.road((100, 0), (100, 200), lanes=4, lanes__bus=1, motor_vehicle__backward="no")
    osm.road((100, 200), (0, 0), oneway="yes", maxspeed__type="GB:nsl_single")
    roads = build_network(osm.source()).roads
    figures = np.column_stack([roads.length_m, roads.speed_ms * 3.6, roads.lanes]).round(1)
    assert figures.tolist() == [[100, 10, 1], [100, 20, 1], [200, 30, 1.5], [223.6, 96.6, 1]]


@pytest.mark.parametrize(
    ("tags", "distance_m"),
    [
        ({"barrier": "bollard"}, 400),
        ({"barrier": "gate", "access": "private"}, 400),
        ({"barrier": "gate"}, 200),
        ({"barrier": "bollard", "motorcar": "yes"}, 200),
    ],
)
def test_a_barrier_stops_through_traffic_but_leaves_both_sides_reachable(osm, tags, distance_m):
    osm.road(WEST, CENTRE, EAST, name="Short Street")
    osm.road(WEST, (-100, 100), (100, 100), EAST, name="Long Street")
    osm.node(CENTRE, **tags)
    built = build_network(osm.source())
    assert shortest_m(built.roads, WEST, EAST) == distance_m
    assert built.roads.length_m.sum() == pytest.approx(1200, abs=1)
    assert not built.doubts


def test_a_barrier_on_a_junction_bars_only_the_side_road(osm):
    osm.road(WEST, CENTRE, EAST, highway="primary")
    osm.road(CENTRE, NORTH, name="Side Street")
    osm.road(NORTH, (100, 100), EAST)
    osm.node(CENTRE, barrier="bollard")
    roads = build_network(osm.source()).roads
    assert shortest_m(roads, WEST, EAST) == 200
    assert shortest_m(roads, WEST, NORTH) == 400


def test_a_loop_is_kept(osm):
    osm.road(WEST, CENTRE)
    osm.road(CENTRE, EAST, (100, 100), NORTH, CENTRE, oneway="yes")
    assert build_network(osm.source()).roads.length_m.sum() == pytest.approx(600, abs=1)


@pytest.mark.parametrize(
    ("tags", "banned_ends"),
    [
        ({"restriction": "no_left_turn"}, [NORTH]),
        ({"restriction": "only_left_turn"}, [WEST, EAST, SOUTH]),
        ({"restriction:motorcar": "no_left_turn"}, [NORTH]),
        ({"restriction": "no_left_turn", "except": "psv;bicycle"}, [NORTH]),
        ({"restriction": "no_left_turn", "except": "psv; motorcar"}, []),
        ({"restriction:hgv": "no_left_turn"}, []),
        ({"restriction": "no_left_turn", "type": "restriction:hgv"}, []),
        ({"restriction": "no_right_turn_on_red"}, []),
    ],
)
def test_a_restriction_at_a_node_binds_cars_unless_it_exempts_them(osm, arms, tags, banned_ends):
    restrict(osm, arms[WEST], [CENTRE], arms[NORTH], **tags)
    built = build_network(osm.source())
    assert bans(built.roads) == {(WEST, CENTRE, end) for end in banned_ends}
    assert len(built.roads) == 8
    assert not built.doubts


@pytest.mark.parametrize("kind", ["no", "only"])
def test_a_restriction_by_ways_bans_a_sequence(osm, arms, kind):
    far = (200, 0)
    north_east = (200, 100)
    south_east = (200, -100)
    onward = osm.road(EAST, far, name="Far Road")
    turning = osm.road(north_east, far)
    osm.road(far, south_east)
    restrict(osm, arms[WEST], [onward, arms[EAST]], turning, restriction=f"{kind}_left_turn")

    roads = build_network(osm.source()).roads
    route = (WEST, CENTRE, EAST, far)
    expected = {(*route, north_east)}
    if kind == "only":
        expected = {(WEST, CENTRE, end) for end in (WEST, NORTH, SOUTH)}
        expected |= {(WEST, CENTRE, EAST, CENTRE), (*route, EAST), (*route, south_east)}
    assert bans(roads) == expected
    assert_all_links_reach_each_other(roads)


def test_a_u_turn_is_allowed_at_a_dead_end(osm, arms):
    osm.road(EAST, (200, 0), oneway="yes")
    restrict(osm, arms[EAST], [EAST], arms[EAST], restriction="no_u_turn")
    restrict(osm, arms[EAST], [CENTRE], arms[EAST], restriction="no_u_turn")
    roads = build_network(osm.source()).roads
    assert bans(roads) == {(EAST, CENTRE, EAST)}
    assert len(roads) == 8


def test_what_was_dropped_or_not_applied_is_listed(osm, arms):
    leaving = osm.road(EAST, (300, 0), highway="motorway")
    closed = osm.road(NORTH, EAST, highway="secondary", motor_vehicle="no")
    osm.road(SOUTH, EAST, motor_vehicle="no")
    unreachable = osm.road(WEST, NORTH, highway="tertiary", oneway="yes")
    restrict(osm, arms[WEST], [WEST], unreachable, restriction="no_right_turn")
    parted = osm.road(WEST, (-50, -50), SOUTH, highway="primary", access__conditional="no @ Su")
    bollard = osm.node((-50, -50), barrier="bollard")
    restrict(osm, parted, [WEST], unreachable, restriction="no_right_turn")
    apart = restrict(osm, arms[WEST], [NORTH], arms[EAST], restriction="no_left_turn")
    timed = restrict(
        osm, arms[WEST], [CENTRE], arms[EAST], restriction__conditional="no_entry @ Su"
    )
    yard = osm.road(SOUTH, (0, -150), highway="service")
    into_yard = restrict(osm, arms[SOUTH], [SOUTH], yard, restriction="only_straight_on")

    built = build_network(osm.source())
    assert doubts(built) == {
        *(("dropped main road", f"way/{way}") for way in (leaving, closed, unreachable)),
        ("barrier on a main road", f"node/{bollard}"),
        ("main road with timed access", f"way/{parted}"),
        *(
            ("turn restriction not applied", f"relation/{rule}")
            for rule in (apart, timed, into_yard)
        ),
    }
    why = {doubt.osm_id: doubt.problem for doubt in built.doubts}
    assert "turn restrictions" in why[f"way/{unreachable}"]
    assert "its tags close it" in why[f"way/{closed}"]
    assert "(motorway, 200 m)" in why[f"way/{leaving}"]


@pytest.mark.parametrize("seed", range(6))
def test_every_link_stays_reachable_whatever_the_restrictions(osm, seed):
    random = np.random.default_rng(seed)
    points = list(product(range(0, 400, 100), repeat=2))
    streets = nx.Graph()
    for start, end in product(points, repeat=2):
        if start < end and np.hypot(*np.subtract(start, end)) == 100:
            oneway = random.choice(["no", "yes", "-1"], p=[0.7, 0.15, 0.15])
            streets.add_edge(start, end, way=osm.road(start, end, oneway=oneway))
    for _ in range(30):
        walk = [points[random.integers(len(points))]]
        for _ in range(random.integers(2, 5)):
            neighbours = list(streets[walk[-1]])
            walk.append(neighbours[random.integers(len(neighbours))])
        first, *vias, last = (streets.edges[step]["way"] for step in pairwise(walk))
        restriction = random.choice(["no_left_turn", "only_left_turn"], p=[0.8, 0.2])
        restrict(osm, first, vias or [walk[1]], last, restriction=restriction)

    roads = build_network(osm.source()).roads
    assert len(roads.turn_restrictions) > 5
    assert_all_links_reach_each_other(roads)


def test_a_real_town_stays_reachable_with_its_restrictions(shared):
    roads = build_network(Source(shared / "data/streets/limburg/limburg.osm.pbf")).roads
    assert len(roads.turn_restrictions) > 50
    assert "Schiedetunnel" in roads.name[roads.tunnel]
    assert_all_links_reach_each_other(roads)


def test_a_car_ferry_joins_two_banks_by_its_service_roads(osm, tmp_path):
    osm.road((0, 0), (100, 0))
    osm.road((100, 0), (150, 0), highway="service")
    osm.road((0, 0), (0, 50), highway="service")
    ferry = {"route": "ferry", "motor_vehicle": "yes"}
    osm.way((150, 0), (450, 0), duration="00:05", interval="20", **ferry)
    osm.road((450, 0), (600, 0))
    osm.way((0, 0), (300, 300), (600, 0), route="ferry", foot="yes")
    abroad = osm.way((600, 0), (50_000, 0), **ferry)

    built = build_network(osm.source())
    roads = read_network(Source(write_network(built.roads, tmp_path / "network.xml.gz")))
    is_ferry = roads.highway == "ferry"
    assert roads.length_m.sum() == pytest.approx(1200, abs=1)
    assert roads.free_s[is_ferry] == pytest.approx([900, 900], abs=1)
    assert not frontage(roads)[is_ferry].any()
    assert doubts(built) == {("dropped ferry", f"way/{abroad}")}
