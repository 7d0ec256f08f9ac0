from collections import Counter

import networkx as nx
import numpy as np
import pytest

from urbanloom.optimiser.evaluation.contraction import contract
from urbanloom.routing.paths import Graph, shortest_tree
from urbanloom.routing.trees import flows, totals_at, trace
from urbanloom.spatial.chains import find_chains


def random_arcs(seed, nodes=60, edges=70):
    """Sparse, with loops, parallel arcs and one-way arcs."""
    rng = np.random.default_rng(seed)
    u, v = rng.integers(nodes, size=(2, edges))
    both = rng.random(edges) < 0.85
    tail, head = np.concatenate([u, v[both]]), np.concatenate([v, u[both]])
    weight = rng.uniform(0, 10, len(tail))
    oracle = nx.MultiDiGraph()
    oracle.add_nodes_from(range(nodes))
    oracle.add_weighted_edges_from(zip(tail, head, weight, strict=True))
    return tail, head, weight, oracle


@pytest.mark.parametrize("seed", range(20))
def test_trees_equal_networkx(seed):
    tail, head, weight, oracle = random_arcs(seed, edges=120)
    graph, nodes = Graph.of(tail, head, 60), np.arange(60)
    known = nx.multi_source_dijkstra_path_length(oracle, {0, 1})
    expected = np.array([known.get(node, np.inf) for node in nodes])
    distance, via = shortest_tree(graph, weight, nodes[:2])
    np.testing.assert_allclose(distance, expected)
    paths, lengths = trace(graph, via, nodes), np.nan_to_num(expected, posinf=0)
    np.testing.assert_allclose(
        [weight[arcs].sum() for arcs in np.split(paths.arc, paths.start[1:-1])], lengths
    )
    np.testing.assert_allclose(
        totals_at(graph, via, nodes[::-1], weight[:, None])[::-1, 0], lengths
    )
    np.testing.assert_array_equal(
        flows(graph, via, nodes, np.ones(60)), np.bincount(paths.arc, minlength=len(tail))
    )
    np.testing.assert_allclose(
        shortest_tree(graph, weight, nodes[:2], ceiling=9)[0],
        np.where(expected < 9, expected, np.inf),
    )
    np.testing.assert_allclose(
        shortest_tree(graph, weight, nodes[:2], targets=nodes[7:9])[0][7:9], expected[7:9]
    )


@pytest.mark.parametrize("seed", range(20))
def test_chains_are_whole_and_end_only_where_they_must(seed):
    rng = np.random.default_rng(seed)
    u, v = rng.integers(50, size=(2, 55))
    group, stops = rng.choice([-1, 0, 0, 0, 1], 55), rng.random(50) < 0.1
    chains = find_chains(u, v, group, stops)
    assert sorted(chains.edge) == np.flatnonzero(group >= 0).tolist()
    met = Counter([*u[group >= 0], *v[group >= 0]])
    passable = {
        n
        for n in met
        if met[n] == 2
        and not stops[n]
        and len(set(group[((u == n) | (v == n)) & (group >= 0)])) == 1
    }
    enter, leave = chains.nodes(u, v)
    for first, last in zip(chains.first, chains.last, strict=True):
        assert enter[first + 1 : last + 1].tolist() == leave[first:last].tolist()
        assert set(leave[first:last]) <= passable
        assert enter[first] == leave[last] or not {enter[first], leave[last]} & passable


@pytest.mark.parametrize("seed", range(20))
def test_contraction_keeps_the_distances_between_kept_nodes(seed):
    tail, head, weight, oracle = random_arcs(seed)
    small = contract(tail, head, np.ones(len(tail), bool), np.arange(60) < 6)
    link_weight = np.bincount(small.link[small.arcs], weight[small.arcs])
    assert small.graph.nodes < 45
    for source in range(6):
        known = nx.single_source_dijkstra_path_length(oracle, source)
        distance = shortest_tree(small.graph, link_weight, small.node[[source]])[0]
        np.testing.assert_allclose(
            distance[small.node[:6]], [known.get(node, np.inf) for node in range(6)]
        )
    same_link = np.diff(small.link[small.arcs]) == 0
    assert (head[small.arcs[:-1]] == tail[small.arcs[1:]])[same_link].all()
