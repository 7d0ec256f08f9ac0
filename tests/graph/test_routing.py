import networkx as nx
import numpy as np
import pytest
import shapely

from tests import oracle
from tests.optimiser.hills import FIELDS, drawn, evaluator_of, hill, oracle_of, random_plans
from tests.towns import CORNER, places, to_networkx
from urbanloom.formats.source import Source
from urbanloom.graph.build import build_graph
from urbanloom.graph.reach import find_reach
from urbanloom.graph.routing import find_routes
from urbanloom.graph.walkways import Walkways
from urbanloom.routing.assets.drawings import read_assets
from urbanloom.routing.walking.costs import WALKERS


@pytest.mark.parametrize("seed", range(4))
def test_routes_with_a_plan_built_equal_the_oracles(town, tmp_path, seed):
    setting = hill(town, seed, exposures=FIELDS, origins=5, destinations=4)
    evaluator = evaluator_of(setting)
    (assets := drawn(evaluator, random_plans(evaluator, seed, 1))).to_file(tmp_path / "plan.gpkg")
    ways = Walkways.of(
        setting.streets,
        setting.walker,
        read_assets(Source(tmp_path / "plan.gpkg"), setting.streets, setting.catalogue),
    )
    origins, destinations = np.indices((5, 4)).reshape(2, -1)
    routes = find_routes(
        ways, setting.origins.only(origins), setting.destinations.only(destinations), weights={}
    )
    means = np.average(
        [route.measures for route in routes],
        axis=0,
        weights=setting.origins.weight[origins] * setting.destinations.weight[destinations],
    )
    expected = oracle_of(setting, walker=oracle.OLDER).score(assets)
    assert {name: means[ways.layout.names.index(name)] for name in expected} == pytest.approx(
        expected, rel=1e-8
    )
    assert all(route.line.is_simple for route in routes)


@pytest.mark.parametrize("minutes", [0.1, 1, 3, 1000])
def test_reach_counts_the_streets_that_networkx_reaches(town, minutes):
    streets = hill(town, 0).streets
    network, start = to_networkx(streets, WALKERS["older"]), int(streets["u"][200])
    arrival_s = nx.single_source_dijkstra_path_length(network, start, weight="walk_s")
    walked = np.zeros(len(streets))
    for u, _, arc in network.edges(data=True):
        walked[arc["row"]] += np.clip((60 * minutes - arrival_s[u]) / arc["walk_s"], 0, 1)
    (reach,) = find_reach(
        Walkways.of(streets, WALKERS["older"]), places(streets.node_xy[start] - CORNER), minutes
    )
    assert reach.street_km * 1000 == pytest.approx(
        np.minimum(walked, 1) @ streets["length_m"], abs=1e-3
    )
    inside = places(
        *(streets.node_xy[[node for node, s in arrival_s.items() if s < 60 * minutes]] - CORNER)
    )
    assert shapely.contains_xy(reach.outline, *inside.lonlat.T).mean() > 0.97


def test_a_street_of_two_arcs_is_entered_in_the_middle_either_way(town):
    arcs = [[(0, 0, 0), (100, 0, 5)], [(100, 0, 5), (0, 0, 0)]]
    ways = Walkways.of(build_graph(town.layer(arcs, oneway=[True, True])).streets, WALKERS["older"])
    up, down = find_routes(ways, places((20, 1), (70, 1)), places((70, 1), (20, 1)), weights={})
    assert (up.length_m, down.length_m, up.measures[1] / down.measures[1]) == pytest.approx(
        (50, 50, np.exp(0.35))
    )
    assert find_reach(ways, places((20, 1)), 100)[0].street_km == pytest.approx(0.1)
