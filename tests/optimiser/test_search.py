from itertools import combinations, product

import moocore
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from tests.optimiser.hills import evaluator_of, hill
from urbanloom.optimiser.evolution import archive
from urbanloom.optimiser.evolution.algorithms import ALGORITHMS
from urbanloom.optimiser.evolution.archive import Archive, ScoredPlans
from urbanloom.optimiser.results.front import benefit, best_for, choose_front, knee
from urbanloom.optimiser.search import SearchSettings, State, generations, search


def least_effort(evaluator, budget_eur):
    """Proved by HiGHS. Each trip is a unit of flow, which may use only the assets bought."""
    problem, graph, effects = evaluator.problem, evaluator.graph, evaluator.link_effects.effects
    links, assets = len(graph.tail), len(problem.assets)
    trips = list(product(np.concatenate(evaluator.trips.roots), evaluator.trips.leaves))
    identity = sparse.eye_array(len(trips))
    ends = np.eye(graph.nodes)
    supply = np.concatenate([ends[root] - ends[leaf] for root, leaf in trips])
    balance = sparse.kron(identity, sparse.csr_array((ends[graph.tail] - ends[graph.head]).T))
    gates = sparse.kron(identity, sparse.csr_array(np.eye(links)[effects.arc]))
    bought = sparse.csr_array(np.tile(np.eye(assets)[effects.asset], (len(trips), 1)))
    rows = [
        LinearConstraint(
            sparse.hstack([balance, sparse.csr_array((len(supply), assets))]), supply, supply
        ),
        LinearConstraint(sparse.hstack([gates, -bought]), ub=0),
        LinearConstraint(
            np.append(np.zeros(links * len(trips)), problem.assets.cost_eur), ub=budget_eur
        ),
    ]
    cost = np.append(
        np.kron(evaluator.trips.demand.ravel(), evaluator.links.measures[:, 0]), np.zeros(assets)
    )
    whole = np.append(np.zeros(links * len(trips)), np.ones(assets))
    return milp(
        cost, constraints=rows, integrality=whole, bounds=Bounds(0, 1), options={"mip_rel_gap": 0}
    ).fun


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_the_search_reaches_the_optimum_that_highs_proves(town, seed):
    evaluator = evaluator_of(hill(town, seed, size=8))
    best = search(evaluator, SearchSettings(4e6, seed=seed))
    assert len(evaluator.problem.assets) > 50
    for budget_eur in (0.6e6, 1.3e6, 2.1e6, 3e6, 4e6):
        found = best.scores[best.scores[:, 0] <= budget_eur, 1].min() * evaluator.baseline[0]
        assert found == pytest.approx(least_effort(evaluator, budget_eur), rel=1e-8)


@pytest.mark.parametrize(("algorithm", "operators"), list(product(ALGORITHMS, ["guided", "plain"])))
def test_every_algorithm_finds_the_whole_front_that_enumeration_gives(town, algorithm, operators):
    evaluator = evaluator_of(hill(town, 2, exposures=["air"], size=5), kinds=["escalator"])
    assets = range(len(evaluator.problem.assets))
    assert 6 <= len(assets) <= 14
    every = [
        dict.fromkeys(chosen, 1.0)
        for size in range(len(assets) + 1)
        for chosen in combinations(assets, size)
    ]
    scores = ScoredPlans.of(evaluator, every, prune=False).scores
    expected = moocore.filter_dominated(scores[scores[:, 0] <= 2e6])
    best = search(
        evaluator,
        SearchSettings(
            2e6, evaluations=3000, population=40, algorithm=algorithm, operators=operators
        ),
    )
    assert len(expected) > 3
    np.testing.assert_allclose(best.scores, expected[np.lexsort(expected.T[::-1])])


@pytest.mark.parametrize(
    ("algorithm", "operators"), [*product(ALGORITHMS, ["guided"]), ("nsga2", "plain")]
)
def test_a_resumed_run_equals_an_unbroken_one(town, algorithm, operators):
    setting = hill(town, 1, exposures=["noise", "air"])
    settings = SearchSettings(
        8e5, evaluations=900, population=30, algorithm=algorithm, operators=operators, seed=5
    )
    states = [state.to_bytes() for state in generations(evaluator_of(setting), settings)]
    for stop in (0, 11):
        *_, last = generations(
            evaluator_of(setting), settings, resume=State.from_bytes(states[stop])
        )
        assert last.to_bytes() == states[-1]
    assert last.evaluations == 900
    assert last.best.scores[:, 0].max() <= 8e5


@pytest.mark.parametrize("operators", ["guided", "plain"])
@pytest.mark.parametrize(("scope", "max_cost_eur"), [({"kinds": []}, np.inf), ({}, 0)])
def test_with_nothing_to_build_the_front_is_doing_nothing(town, operators, scope, max_cost_eur):
    best = search(
        evaluator_of(hill(town, 0), **scope),
        SearchSettings(max_cost_eur, evaluations=300, operators=operators),
    )
    assert best.plans == [{}]


def test_the_knee_and_the_best_for_a_budget():
    scores = np.array([[0, 1], [10, 0.99], [20, 0.7], [50, 0.65], [100, 0.6]])
    gain = benefit(scores, np.ones(1))
    assert knee(scores, gain) == 2
    assert [best_for(scores, gain, budget) for budget in (0, 49, 50, 1e9)] == [0, 2, 3, 4]
    assert knee(scores[:2], gain[:2]) == 1


def test_thinning_keeps_the_best_for_each_budget_and_beats_chance(monkeypatch):
    monkeypatch.setattr(archive, "_ARCHIVE_SIZE", 1000)
    points = np.abs(np.random.default_rng(0).normal(size=(4000, 3)))
    scores = np.vstack(
        [[0, 1, 1], (1 - points / np.linalg.norm(points, axis=1, keepdims=True)) * [1e6, 1, 1]]
    )
    weights, budgets_eur = np.array([0.3, 0.7]), [123_456, 500_000]
    best = Archive(np.inf, budgets_eur, weights).best_of(ScoredPlans([{}] * len(scores), scores))
    front = choose_front(best, weights, budgets_eur, 40)
    assert (len(best) < 1000, len(front), front.scores[0, 0]) == (True, 40, 0)
    for budget, mix in product(budgets_eur, [weights, *np.eye(2)]):
        assert (front.scores[front.scores[:, 0] <= budget, 1:] @ mix).min() == (
            scores[scores[:, 0] <= budget, 1:] @ mix
        ).min()
    by_chance = (np.random.default_rng(seed).choice(scores, 40) for seed in range(200))
    chosen, *others = (
        moocore.hypervolume(points, [1.1e6, 1.1, 1.1]) for points in (front.scores, *by_chance)
    )
    assert chosen > max(others)
