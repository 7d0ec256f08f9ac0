from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests import oracle
from tests.optimiser.hills import (
    FIELDS,
    drawn,
    evaluator_of,
    expose,
    hill,
    oracle_of,
    random_plans,
    split_and_shuffle,
)
from tests.towns import grid, places, way
from urbanloom.formats.source import Source
from urbanloom.graph.build import build_graph
from urbanloom.optimiser.problem import Setting
from urbanloom.optimiser.results.gains import follow_plans
from urbanloom.optimiser.scoring import score_drawn_plans
from urbanloom.routing.walking.costs import WALKERS
from urbanloom.routing.walking.streets import as_streets

CASES = [
    {},
    {"exposures": FIELDS},
    {"exposures": ["noise"], "origins": 2, "destinations": 5},
    {"exposures": ["air"], "nearest": True, "origins": 12},
    {"walker": WALKERS["wheelchair"]},
    {"walker": WALKERS["wheelchair"], "nearest": True, "exposures": ["heat"]},
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("case", CASES)
def test_any_plan_scores_as_the_oracle_says(town, seed, case):
    setting = hill(town, seed, **case)
    evaluator = evaluator_of(setting)
    plans = [{}, *random_plans(evaluator, seed, 4)]
    truth = oracle_of(setting, walker=oracle.WHEELCHAIR if "walker" in case else oracle.OLDER)
    assets = drawn(evaluator, plans)
    for number, (measures, cost_eur) in enumerate(
        zip(evaluator.evaluate(plans), evaluator.cost_eur(plans), strict=True)
    ):
        built = assets[assets["plan"] == number]
        expected = truth.score(built)
        assert {name: measures[evaluator.names.index(name)] for name in expected} == pytest.approx(
            expected, rel=1e-8
        )
        assert cost_eur == pytest.approx(sum(map(oracle.price_eur, built.itertuples())))


@pytest.mark.parametrize("case", CASES)
def test_pruning_and_the_listed_routes_agree_with_the_scores(town, case):
    evaluator = evaluator_of(hill(town, 3, **case))
    plans = [{}, *random_plans(evaluator, 3, 20)]
    measures, pruned = evaluator.evaluate_and_prune(plans)
    assert sum(map(len, pruned)) < sum(map(len, plans))
    np.testing.assert_allclose(evaluator.evaluate(pruned), measures, rtol=1e-9, atol=1e-9)
    walks, setting = follow_plans(evaluator, plans), evaluator.problem.setting
    for table in (walks.trips, walks.gains):
        means = table.groupby("plan").apply(
            lambda rows: np.average(rows["effort_s"], weights=rows["weight"])
        )
        np.testing.assert_allclose(means, measures[:, 0], rtol=1e-9)
    trips = walks.trips.dropna(subset="route").merge(walks.routes, on="route")
    for side, column, end in (
        (setting.origins, "origin", 0),
        (setting.destinations, "destination", -1),
    ):
        points = dict(zip(side.name, side.points(setting.streets), strict=True))
        route_ends = shapely.get_point(trips["geometry"], end)
        assert shapely.distance(route_ends, trips[column].map(points)).max() < 65


@pytest.mark.parametrize("seed", range(4))
def test_splitting_rows_or_shuffling_the_graph_changes_no_objective(town, tmp_path, seed):
    setting = hill(town, seed, exposures=FIELDS, weights={"effort": 1} if seed % 2 else {})
    evaluator = evaluator_of(setting)
    plans = random_plans(evaluator, seed)
    drawn(evaluator, plans).to_file(tmp_path / "plans.gpkg")
    other = replace(
        setting, streets=as_streets(split_and_shuffle(setting.streets.to_frame(), seed))
    )
    for graph in (setting, other):
        scores = score_drawn_plans(graph, Source(tmp_path / "plans.gpkg"))
        np.testing.assert_allclose(
            scores.measures, evaluator.evaluate([{}, *plans]), rtol=1e-8, atol=1e-8
        )
        np.testing.assert_allclose(scores.cost_eur[1:], evaluator.cost_eur(plans))
    assert sorted(evaluator_of(other).problem.assets.cost_eur) == pytest.approx(
        sorted(evaluator.problem.assets.cost_eur)
    )


@pytest.mark.parametrize("seed", range(3))
def test_splitting_the_input_lines_changes_no_objective(town, seed):
    ways, height_at = grid(seed)
    rng, terrain = np.random.default_rng(seed), town.raster(height_at)
    whole = [(np.array(points), tags["highway"]) for points, tags in ways]
    halves = [
        (half, kind)
        for (a, b), kind in whole
        for cut in [a + (b - a) * rng.uniform(0.1, 0.9)]
        for half in ([a, cut], [b, cut])
    ]
    results = []
    for lines in (whole, halves):
        layer = town.layer(
            [line for line, _ in lines],
            highway=[kind for _, kind in lines],
            air_ugm3=[20 + len(kind) for _, kind in lines],
        )
        evaluator = evaluator_of(
            Setting(
                build_graph(layer, terrain).streets, places((10, 10), (250, 40)), places((150, 290))
            )
        )
        results.append(
            evaluator.evaluate([{}, dict.fromkeys(range(len(evaluator.fixed_eur)), 1.0)])
        )
    np.testing.assert_allclose(*results, rtol=1e-7, atol=1e-7)


def test_equal_routes_are_told_apart_the_same_way_in_any_order(town):
    square = [[(0, 0), (100, 0), (100, 100)], [(0, 0), (0, 100), (100, 100)]]
    for levels in ([20, 40], [40, 20]):
        streets = build_graph(town.layer(square, air_ugm3=levels)).streets
        baseline = evaluator_of(
            Setting(streets, places((-1, -1)), places((101, 101)), weights={"effort": 1})
        ).baseline
        assert baseline[3] / baseline[1] == pytest.approx(20)


def test_a_pair_with_no_route_costs_twice_the_worst_until_a_lift_is_built(town):
    streets = town.build(
        [
            way((0, 0), (100, 0)),
            way((100, 0), (100, 12), highway="steps"),
            way((100, 12), (150, 12)),
        ],
        lambda x, y: 8 * (y > 6),
    ).streets
    evaluator = evaluator_of(
        Setting(streets, places((0, 0)), places((60, 0), (150, 12)), walker=WALKERS["wheelchair"])
    )
    assert set(evaluator.problem.assets.table["asset"]) == {"lift", "inclined_lift"}
    today, with_lift = evaluator.evaluate([{}, {0: 1.0}])
    assert (today[0], today[-1], with_lift[-1]) == pytest.approx(
        (1.5 * 60 / (1.1 * np.exp(-0.175)), 0.5, 0), rel=1e-3
    )


def test_a_missing_exposure_is_no_objective(town):
    setting = hill(town, 0)
    assert list(evaluator_of(setting).problem.priorities) == ["effort_s"]
    with_air = replace(setting, streets=expose(town, setting.streets, ["air"]))
    assert list(evaluator_of(with_air).problem.priorities) == ["effort_s", "air"]
