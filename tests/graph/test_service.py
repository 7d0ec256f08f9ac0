import math

import geopandas as gpd
import networkx as nx
import pytest
import shapely

from tests.towns import Town, lonlat, point, way
from urbanloom.errors import InputError, LimitError

LEVEL_MS = 1.1 * math.exp(-0.175)
# A quiet loop of 300 m round a loud street of 200 m, and steps from its end up to a dead end.
WAYS = [
    way((0, 0), (200, 0), name="Loud"),
    way((0, 0), (0, -50), (200, -50), (200, 0), name="Quiet"),
    way((200, 0), (200, 30), highway="steps", step_count=75),
    way((200, 30), (260, 30)),
    way((100, -200), (100, 200), bridge="yes"),
]


def approx(value):
    return pytest.approx(value, rel=2e-3)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return Town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="module")
def graph(city, town):
    built = city.call(
        "graph.Build", streets=town.osm(WAYS).path, terrain=town.raster(lambda x, y: 0).path
    )
    assert (built.flights, built.flights_estimated, built.barriers_on_terrain_alone) == (1, 0, 0)
    assert built.terrain_share == 1
    annotated = city.call(
        "graph.Annotate",
        graph=built.graph.id,
        noise=town.layer(
            [shapely.box(-9, -99, 299, 99), shapely.box(1, -1, 199, 1)], noise=[50, 75]
        ).path,
    )
    assert annotated.coverage["noise"].method == "polygons"
    return annotated.graph.id


def route(city, graph, start, end, **fields):
    answer = city.call(
        "graph.Route",
        graph=graph,
        trips=[{"origin": point(*start), "destination": point(*end)}],
        **fields,
    )
    assert answer.graph_id == graph
    return answer.routes[0]


def test_weights_choose_the_route(city, graph):
    easy = route(city, graph, (0, 0), (200, 0), weights={"effort": 1})
    assert (easy.length_m, easy.walk.walk_s, easy.walk.noise) == approx(
        (200, 200 / LEVEL_MS, 200 / LEVEL_MS * 10**7.5)
    )
    assert not easy.walk.HasField("air")
    assert route(
        city, graph, (0, 0), (200, 0), weights={"effort": 1, "noise": 1}
    ).length_m == approx(300)
    with pytest.raises(InputError, match="the graph has no heat"):
        route(city, graph, (0, 0), (200, 0), weights={"heat": 1})


def test_a_route_runs_from_spot_to_spot_and_never_starts_on_a_bridge(city, graph):
    found = route(city, graph, (100, 7), (93, -3))
    line = shapely.from_wkt(found.wkt)
    assert found.length_m == approx(7)
    assert (*line.coords[0], *line.coords[-1]) == pytest.approx(
        (*lonlat(100, 0), *lonlat(93, 0)), abs=1e-6
    )
    assert route(city, graph, (50, 5), (50, 5)).length_m == 0


def test_a_route_lists_its_streets_if_asked(city, graph):
    trip = (city, graph, (150, 0), (230, 30))
    assert not route(*trip).legs
    legs = route(*trip, weights={"effort": 1}, legs=True).legs
    assert [(leg.name, leg.osm_id, leg.highway, leg.length_m) for leg in legs] == [
        ("Loud", "way/1", "residential", approx(50)),
        ("", "way/3", "steps", approx(30)),
        ("", "way/4", "residential", approx(30)),
    ]


def test_each_job_writes_its_doubts(city, graph, town, tmp_path):
    def doubts(response):
        rows = gpd.read_file(city.download(response.data_check.id, tmp_path / "check.gpkg"))
        return list(zip(rows["kind"], rows["file"], strict=True))

    pharmacy = {(0, 400): {"amenity": "pharmacy"}}
    extract = town.osm(WAYS[:4], lifts=[(260, 30)], nodes=pharmacy).path
    assert doubts(city.call("graph.Build", streets=extract)) == [("dropped lift", "streets")]
    assert doubts(city.call("graph.FindPlaces", osm=extract)) == [("cut-off place", "destinations")]
    air = town.layer([shapely.box(-9, -99, 99, 99)], air=[30]).path
    assert doubts(city.call("graph.Annotate", graph=graph, air=air)) == [("not covered", "air")]


def test_walkers_and_a_plan(city, graph, town):
    def up(**fields):
        return route(city, graph, (200, 0), (230, 30), weights={"effort": 1}, **fields)

    assert (up().walk.effort_s, up().walk.barrier_m) == approx((3 * 60 + 30 / LEVEL_MS, 30))
    assert up(walker="adult").walk.walk_s == approx(60 + 30 / LEVEL_MS * 1.1 / (6 / 3.6))
    assert up(walker={"barrier_factor": 1}).walk.effort_s == approx(up().walk.walk_s)
    assert not up(walker="wheelchair").reachable
    lift, escalator = (
        town.layer([[(200, 0), (200, 30)]], asset=[asset], rise_m=[12]).path
        for asset in ("Inclined lift", "escalator")
    )
    assert up(walker="wheelchair", plan=lift).walk.walk_s == approx(
        30 + math.hypot(30, 12) + 30 / LEVEL_MS
    )
    assert up(
        walker="wheelchair", plan=lift, catalogue={"inclined_lift": {"wait_s": 0}}
    ).walk.walk_s == approx(math.hypot(30, 12) + 30 / LEVEL_MS)
    assert not up(walker="wheelchair", plan=escalator).reachable


def test_a_batch_keeps_its_order_and_has_a_limit(city, graph):
    trips = [{"origin": point(x, 0), "destination": point(10, 0)} for x in (50, 20, 50, 30)]
    routes = city.call("graph.Route", graph=graph, trips=trips, weights={"effort": 1}).routes
    assert [found.length_m for found in routes] == approx([40, 10, 40, 20])
    with pytest.raises(LimitError, match="1,000 origins"):
        city.call("graph.Route", graph=graph, trips=trips * 251)
    with pytest.raises(InputError, match=r"too far from any street.*point 0"):
        route(city, graph, (0, 600), (0, 0))


def test_reach(city, graph, town):
    places = town.layer(
        shapely.points([(180, 0), (30, 0), (0, -20), (0, 900)]),
        name=["far", "near", "round", "off"],
        weight=[1, 2, 4, 8],
    )
    (reach,) = city.call(
        "graph.Reach",
        graph=graph,
        origins=[point(20, 0)],
        minutes=65 / LEVEL_MS / 60,
        destinations=places.path,
    ).reaches
    assert reach.street_km == approx(0.13)
    assert [(place.name, place.walk_s) for place in reach.destinations] == [
        ("near", approx(10 / LEVEL_MS)),
        ("round", approx(40 / LEVEL_MS)),
    ]
    assert reach.weight == 6
    outline = shapely.from_wkt(reach.wkt)
    assert [outline.contains(shapely.Point(lonlat(x, 0))) for x in (80, 110)] == [True, False]


def test_export(city, graph, tmp_path):
    exported = city.call("graph.Export", graph=graph, walker="wheelchair")
    network = nx.read_graphml(city.download(exported.network.id, tmp_path / "n.graphml"))
    streets = gpd.read_file(city.download(exported.streets.id, tmp_path / "s.gpkg"))
    assert network.size("walk_s") == approx(2 * 960 / LEVEL_MS)
    assert streets["walk_s"].sum() == approx(960 / LEVEL_MS)
    assert streets["walk_s"].isna().equals(streets["kind"] == "steps")
    assert set(streets["osm_id"]) == {f"way/{number}" for number in range(1, 6)}
    assert set(nx.get_edge_attributes(network, "structure").values()) >= {"bridge"}
    assert network.graph["crs"] == "EPSG:32629"


def test_a_file_that_is_no_graph_is_refused(city, town):
    with pytest.raises(InputError, match=r"a graph made by graph\.Build"):
        route(city, town.layer([[(0, 0), (1, 1)]]).path, (0, 0), (1, 1))
