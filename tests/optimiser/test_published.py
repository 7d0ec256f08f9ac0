import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from tests.optimiser import barcelona
from urbanloom.errors import InputError


@pytest.fixture(scope="module")
def setting(city, shared):
    folder = shared / "data/streets/barcelona"
    graph = city.call("graph.Build", streets=folder / "arcs.parquet").graph.id
    return {
        "graph": graph,
        "origins": folder / "origins.csv",
        "destinations": folder / "destinations.csv",
        "model": "published",
    }


def evaluate(city, setting, plans):
    answer = city.call("optimiser.Evaluate", plans=plans, **setting)
    rows = [
        (int(s.plan or -1), s.cost_eur, s.walk.effort_s, s.walk.noise, s.walk.air)
        for s in [answer.today, *answer.scores]
    ]
    return pd.DataFrame(rows, columns=["plan", *barcelona.OBJECTIVES]).set_index("plan")


def test_every_reproducible_published_plan_gets_its_published_objectives(
    city, setting, shared, tmp_path
):
    barcelona.published_assets(shared).to_parquet(tmp_path / "plans.parquet")
    ours = evaluate(city, setting, tmp_path / "plans.parquet")
    theirs = barcelona.published_plans(shared).query("reproducible")
    # A plan with no assets is today.
    ours = ours.loc[theirs["plan"].where(theirs["plan"].isin(ours.index), -1)]
    assert len(theirs) == 6878
    np.testing.assert_allclose(ours["cost_eur"], theirs["cost_eur"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(
        ours[["effort_s", "noise", "air"]], theirs[["effort_s", "noise", "air"]], rtol=1e-9
    )


def test_our_measure_of_the_published_runs_is_the_known_one(shared):
    published = barcelona.published_plans(shared)
    assert barcelona.hypervolume(published, published) == pytest.approx(0.669, abs=1e-3)
    assert barcelona.effort_cuts(published) == pytest.approx([0.100, 0.116, 0.145, 0.216], abs=1e-3)


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.full_size) for seed in range(2, 6))]
)
@pytest.mark.slow
def test_the_search_beats_the_80_published_runs(city, setting, shared, tmp_path, seed):
    found = city.call(
        "optimiser.Optimise",
        max_cost_eur=1_340_000,
        evaluations=20_000,
        front_size=100,
        seed=seed,
        **setting,
    )
    front = pd.read_csv(city.download(found.front.id, tmp_path / "front.csv"))
    published = barcelona.published_plans(shared)
    assert (found.evaluations, len(front)) == (20_000, 100)
    assert barcelona.hypervolume(front, published) >= 1.2
    assert (barcelona.effort_cuts(front) > np.maximum(barcelona.effort_cuts(published), 0.12)).all()

    assets = gpd.read_file(city.download(found.assets.id, tmp_path / "assets.gpkg"))
    family = assets["asset"].where(assets["asset"].str.endswith("panel"), "machine")
    assert assets.groupby(["plan", family]).size().max() <= 20
    np.testing.assert_allclose(
        evaluate(city, setting, tmp_path / "assets.gpkg"), front[barcelona.OBJECTIVES], rtol=1e-9
    )


def test_a_published_plan_that_is_built_scores_as_it_did_as_a_plan(city, setting, shared, tmp_path):
    assets = barcelona.published_assets(shared)
    path = tmp_path / "plan.parquet"
    assets[assets["plan"] == assets["plan"].iloc[-1]].to_parquet(path)
    (as_plan,) = city.call("optimiser.Evaluate", plans=path, **setting).scores
    changes = [{"kind": "build", "file": str(path)}]
    built = city.call("optimiser.Evaluate", changes=changes, **setting).today
    assert (built.walk, built.cost_eur) == (as_plan.walk, as_plan.cost_eur)


def test_the_published_model_takes_no_options_of_the_default_one(city, setting):
    with pytest.raises(InputError, match="takes no walker"):
        city.call("optimiser.Optimise", walker="adult", **setting)
