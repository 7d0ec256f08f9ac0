"""A graph that release 0.1.0 built of an invented hill, and the answers that release gave on it."""

import json
from pathlib import Path

import pytest

from tests.towns import places
from urbanloom.formats.source import Source
from urbanloom.graph.reach import find_reach
from urbanloom.graph.routing import find_routes, legs_of
from urbanloom.graph.walkways import Walkways
from urbanloom.routing.walking.costs import WALKERS
from urbanloom.routing.walking.streets import read_streets

STORED = Path(__file__).parents[1] / "stored/format1/graph"


@pytest.mark.parametrize("walker", WALKERS)
def test_a_stored_graph_routes_as_it_did(walker):
    answers = json.loads((STORED / "answers.json").read_text())
    expected = answers["walkers"][walker]
    origins = places(*answers["origins"])
    ways = Walkways.of(read_streets(Source(STORED / "graph.parquet")), WALKERS[walker])

    routes = find_routes(ways, origins, places(*answers["destinations"]), weights={})
    for route, figures in zip(routes, expected["routes"], strict=True):
        if figures is None:
            assert route is None
        else:
            assert [route.length_m, *route.measures] == pytest.approx(figures, rel=1e-12)
            assert sum(leg.length_m for leg in legs_of(ways, route)) == pytest.approx(
                route.length_m
            )

    street_km = [reach.street_km for reach in find_reach(ways, origins, minutes=3)]
    assert street_km == pytest.approx(expected["street_km"], rel=1e-12)
