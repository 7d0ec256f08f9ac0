"""Evaluate's changes of the kind build, and what it gives a scenario to compare."""

import math

import numpy as np
import pytest

from tests.optimiser.hills import FIELDS, drawn, evaluator_of, hill, oracle_of, random_plans
from tests.towns import places, way
from urbanloom.city.changes import Change
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.optimiser.problem import Setting
from urbanloom.optimiser.results.indicators import (
    TripsAfterChanges,
    walk_indicators,
    walks_by_origin,
)
from urbanloom.optimiser.scoring import score_drawn_plans
from urbanloom.routing.walking.costs import WALKERS

LEVEL_MS = 1.1 * math.exp(-0.175)


def build(source, **fields):
    return Change("build", source, **fields)


def compared(setting, *changes):
    trips = TripsAfterChanges.of(score_drawn_plans(setting, None, changes=changes))
    return {measure.title: measure for measure in walk_indicators(trips)}, walks_by_origin(trips)


@pytest.fixture
def terraces(town):
    """Two level streets that only steps join, and a lift to build beside the steps."""
    ways = [
        way((0, 0), (100, 0)),
        way((100, 0), (100, 12), highway="steps"),
        way((100, 12), (400, 12)),
    ]
    streets = town.build(ways, lambda x, y: 8 * (y > 6)).streets
    return streets, town.layer([[(100, 0), (100, 12)]], asset=["lift"], rise_m=[8])


@pytest.mark.parametrize("case", [{"exposures": FIELDS}, {"walker": WALKERS["wheelchair"]}])
def test_a_plan_that_is_built_scores_as_it_did_as_a_plan(town, tmp_path, case):
    setting = hill(town, 1, **case)
    evaluator = evaluator_of(setting)
    plans = random_plans(evaluator, 1, 2)
    path = tmp_path / "assets.gpkg"
    drawn(evaluator, plans).to_file(path)

    as_plan = score_drawn_plans(setting, Source(path))
    built = score_drawn_plans(setting, None, changes=[build(Source(path, keep={"plan": ["1"]}))])
    for expected in (evaluator.evaluate(plans)[1], as_plan.measures[2]):
        np.testing.assert_allclose(built.measures[0], expected, rtol=1e-8, atol=1e-8)
    assert built.cost_eur[0] == pytest.approx(evaluator.cost_eur(plans)[1])

    with pytest.raises(InputError, match=r"several plans \(0, 1\).*keep = \{ plan = \[0\] \}"):
        score_drawn_plans(setting, None, changes=[build(Source(path))])


def test_changes_add_up_and_plans_stand_on_top_of_them(town, tmp_path):
    setting = hill(town, 0, exposures=["heat"])
    evaluator = evaluator_of(setting)
    (plan,) = random_plans(evaluator, 0, 1)
    assets = drawn(evaluator, [plan])
    thirds = [Source(tmp_path / f"{third}.gpkg") for third in range(3)]
    for third, source in enumerate(thirds):
        assets[third::3].to_file(source.path)

    changes = [build(thirds[0], price_eur=1234), build(thirds[1])]
    scores = score_drawn_plans(setting, thirds[2], changes=changes)
    np.testing.assert_allclose(scores.measures[1], evaluator.evaluate([plan])[0], atol=1e-6)
    cost_eur = assets["cost_eur"]
    assert scores.cost_eur == pytest.approx([1234 + cost_eur[1::3].sum(), cost_eur[2::3].sum()])

    with pytest.raises(InputError, match="overlaps"):
        score_drawn_plans(setting, None, changes=[build(thirds[0])] * 2)


def test_the_indicators_are_the_oracles_means(town, tmp_path):
    setting = hill(town, 0, exposures=FIELDS)
    evaluator = evaluator_of(setting)
    assets = drawn(evaluator, random_plans(evaluator, 0, 1))
    assets.to_file(tmp_path / "plan.gpkg")

    measures, walks = compared(setting, build(Source(tmp_path / "plan.gpkg")))
    truth = oracle_of(setting).score(assets)
    assert {title: measure.value for title, measure in measures.items()} == pytest.approx(
        {
            "Mean walk": truth["walk_s"],
            "Effort of the mean walk": truth["effort_s"],
            "Noise on walks": 10 * math.log10(truth["noise"] / truth["walk_s"]),
            "Pollution on walks": truth["air"] / truth["walk_s"],
            "Heat on walks": truth["heat"] / truth["walk_s"],
            "Trips with no route": 0,
            "Cost of what is built": assets["cost_eur"].sum(),
        }
    )
    assert 60 * np.average(walks["walk"], weights=walks["weight"]) == pytest.approx(truth["walk_s"])
    mean_effort_min = np.average(walks["effort"], weights=walks["weight"])
    assert 60 * mean_effort_min == pytest.approx(truth["effort_s"])


def test_connecting_an_origin_leaves_the_mean_walk_as_it_is_and_says_so(terraces):
    streets, lift = terraces
    origins = places((60, 0), (400, 12), weights=[3, 1])
    setting = Setting(streets, origins, places((0, 0)), walker=WALKERS["wheelchair"])

    before, walks_before = compared(setting)
    after, walks_after = compared(setting, build(lift))
    assert before["Mean walk"].value == pytest.approx(60 / LEVEL_MS, rel=1e-3)
    assert after["Mean walk"].value == before["Mean walk"].value
    assert "gives a route to 25% of all trips" in after["Mean walk"].basis
    assert [side["Trips with no route"].value for side in (before, after)] == [25, 0]
    assert [side["Cost of what is built"].value for side in (before, after)] == [0, 180_000]
    assert list(walks_before["walk"].isna()) == [False, True]
    assert 60 * walks_after["walk"][1] == pytest.approx(412 / LEVEL_MS + 30 + 8, rel=1e-3)


def test_connecting_a_destination_makes_no_origins_walk_longer(terraces):
    streets, lift = terraces
    destinations = places((60, 0), (400, 12))
    setting = Setting(streets, places((0, 0)), destinations, walker=WALKERS["wheelchair"])
    assert compared(setting, build(lift))[1]["walk"][0] == compared(setting)[1]["walk"][0]


def test_a_scenario_may_build_the_very_first_route(terraces):
    streets, lift = terraces
    setting = Setting(streets, places((0, 0)), places((400, 12)), walker=WALKERS["wheelchair"])
    before, _ = compared(setting)
    after, _ = compared(setting, build(lift))
    assert [side["Trips with no route"].value for side in (before, after)] == [100, 0]
    assert after["Mean walk"].value is None
