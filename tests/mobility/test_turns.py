"""Turn restrictions in the built-in engine, against a search over all short histories."""

from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

from tests.scenarios import commuter, module
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.network import TurnRestriction
from urbanloom.mobility.results.verification import turn_warnings


def banning(scenario, sequences):
    bans = tuple(TurnRestriction(first, tuple(rest)) for first, *rest in sequences)
    return replace(scenario, roads=replace(scenario.roads, turn_restrictions=bans))


def routes(day):
    return [day.link[trip["first"] :][: trip["passages"]].tolist() for trip in day.trips]


def is_legal(route, banned):
    runs = [tuple(route[start : start + 2]) for start in range(len(route))]
    runs += [tuple(route[start : start + 3]) for start in range(len(route))]
    return banned.isdisjoint(runs)


def legal_moves(roads, onward, banned):
    """A graph whose nodes are the last two links driven. A trip starts at (None, its link)."""
    graph = nx.DiGraph()
    for link in range(len(roads)):
        for before in (None, *np.flatnonzero(roads.head == roads.tail[link]).tolist()):
            for after in onward[link]:
                if is_legal([before, link, after], banned):
                    graph.add_edge((before, link), (link, after), weight=roads.free_s[after])
                    graph.add_edge((link, after), after, weight=0)
    return graph


def test_routes_are_the_quickest_that_break_no_restriction(grid):
    random = np.random.default_rng(1)
    ends = [random.choice(grid.links, 2, replace=False) for _ in range(60)]
    grid.plans(commuter(n, home, work) for n, (home, work) in enumerate(ends))
    scenario = grid.read()
    roads = replace(scenario.roads, speed_ms=random.uniform(5, 15, len(scenario.roads)))
    onward = [np.flatnonzero(roads.tail == head).tolist() for head in roads.head]
    banned = set()
    for length in (2, 3) * 60:
        sequence = [int(random.integers(len(roads)))]
        while len(sequence) < length:
            sequence.append(int(random.choice(onward[sequence[-1]])))
        banned.add(tuple(sequence))

    free = replace(scenario, roads=roads)
    day = simulate(banning(free, banned), iterations=0, seed=1)[0].day
    oracle = legal_moves(roads, onward, banned)
    compared = 0
    for route in routes(day):
        assert all(roads.head[a] == roads.tail[b] for a, b in pairwise(route))
        start = (None, route[0])
        if start in oracle and route[-1] in oracle and nx.has_path(oracle, start, route[-1]):
            best_s = nx.shortest_path_length(oracle, start, route[-1], "weight")
            assert is_legal(route, banned)
            assert roads.free_s[route[1:]].sum() == pytest.approx(best_s, rel=1e-5)
            compared += 1
    unrestricted = routes(simulate(free, iterations=0, seed=1)[0].day)
    assert compared > 100
    assert sum(not is_legal(route, banned) for route in unrestricted) > 40


def test_a_given_route_that_breaks_a_restriction_is_made_anew(grid):
    grid.plans([commuter("a", "00-10", "30-40")])
    scenario = grid.read()
    routed = replace(scenario, population=simulate(scenario, iterations=0, seed=1)[1])
    ban = tuple(map(scenario.roads.find, ("10-20", "20-30", "30-40")))
    restricted = banning(routed, [ban])

    illegal = simulate(routed, iterations=0, seed=1)[0].day
    legal = simulate(restricted, iterations=0, seed=1)[0].day
    assert "1 simulated trips take a turn" in turn_warnings(illegal, restricted.roads)[0]
    assert turn_warnings(legal, restricted.roads) == []
    assert legal.trips["distance_m"][0] == 1000


def test_a_trip_with_no_legal_way_still_arrives_and_is_reported(grid):
    grid.config(module("qsim", endTime="30:00:00"))
    scenario = grid.read()
    roads = scenario.roads
    home = roads.find("00-10")
    exits = np.flatnonzero(roads.tail == roads.head[home]).tolist()
    trapped = banning(scenario, [(home, link) for link in exits])

    day = simulate(trapped, iterations=0, seed=1)[0].day
    assert (day.stuck, day.trips["distance_m"][0]) == (0, 800)
    assert len(turn_warnings(day, trapped.roads)) == 1
