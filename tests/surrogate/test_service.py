"""On a made-up law, so that the truth is known for every policy."""

import json
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from urbanloom.errors import InputError

POLICY = ["areas", "start_hour", "duration_h"]
TRAFFIC = {"a": 30, "b": 12, "c": 5, "d": 20}


def law(seed):
    names = ["+".join(some) for count in (1, 2, 3) for some in combinations(TRAFFIC, count)]
    table = pd.DataFrame(product(names, range(5, 20), range(1, 5)), columns=POLICY)
    busy = np.exp(-((np.arange(24) - 8) ** 2) / 3) + 2 * np.exp(-((np.arange(24) - 17) ** 2) / 3)
    cars = np.array(
        [
            round(sum(map(TRAFFIC.get, a.split("+"))) * busy[s : s + d].sum())
            for a, s, d in table.to_numpy()
        ]
    )
    noise = np.random.default_rng(seed).standard_normal((3, len(table))) * np.sqrt(cars)
    return table.assign(
        displaced_cars=cars,
        co2_kg=-2 * cars + noise[0],
        delay_pct=0.01 * (cars + noise[1]),
        luck_pct=noise[2],
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("law")
    whole = law(0)
    runs = whole.sample(150, random_state=0)
    pd.concat([runs, law(1).loc[runs.index[:20]]]).drop(columns="displaced_cars").to_csv(
        folder / "runs.csv", index=False
    )
    whole[[*POLICY, "displaced_cars"]].to_csv(folder / "space.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def trained(city, folder):
    return city.call(
        "surrogate.Train", runs=folder / "runs.csv", space=folder / "space.csv", folds=5
    )


def test_predictions_and_intervals_hold_for_policies_never_seen(city, trained, folder):
    predictions = city.call(
        "surrogate.Predict", model=trained.model.id, table=folder / "space.csv"
    ).predictions
    fresh = law(7)
    co2 = predictions.kpis["co2_kg"]
    unseen = ~np.array(predictions.simulated) & (fresh["displaced_cars"] >= 30)
    assert np.array(co2.value)[unseen] == pytest.approx(
        -2 * fresh["displaced_cars"][unseen], rel=0.1
    )
    assert 0.83 < fresh["co2_kg"].between(list(co2.low), list(co2.high))[unseen].mean() < 0.97
    assert list(predictions.faint) == list(fresh["displaced_cars"] <= 5)
    assert (
        predictions.outside[fresh["displaced_cars"].argmax()]
        != predictions.simulated[fresh["displaced_cars"].argmax()]
    )


def test_scores_stand_beside_a_guess_and_noise_is_called_noise(trained, fetch):
    scores = {score.kpi: score for score in trained.forward}
    assert scores["co2_kg"].r2 > 0.99
    assert scores["co2_kg"].mean_guess_rmse > 10 * scores["co2_kg"].rmse
    assert scores["co2_kg"].noise == pytest.approx(scores["co2_kg"].rmse, rel=0.5)
    assert [name for name, score in scores.items() if score.mostly_noise] == ["luck_pct"]
    assert scores["luck_pct"].r2 < 0.1
    held = fetch(trained.held_out).query("kpi == 'co2_kg'")
    assert (held["simulated"] - held["predicted"]).abs().mean() == pytest.approx(
        scores["co2_kg"].mae
    )
    methods = {score.method: score for score in trained.inverse}
    assert len(methods) == 14
    assert methods[trained.regressor].mae_h == min(
        score.mae_h for score in list(trained.inverse)[1:11]
    )
    assert methods["chosen_in_each_fold"].exact_share <= methods["chosen_in_each_fold"].near_share
    assert not trained.HasField("paper")
    tree = fetch(trained.tree)
    assert tree["runs"][tree["kpi"].isna()].sum() == tree["runs"][0] == trained.run_count == 150


@pytest.mark.slow
def test_the_inverse_model_recovers_policies_that_the_kpis_give_away(city, tmp_path):
    runs = law(0).sample(120, random_state=1)[POLICY]
    closed = {f"{name}_pct": runs["areas"].str.contains(name) * 10.0 for name in TRAFFIC}
    runs.assign(
        early_pct=20 - runs["start_hour"], long_pct=3 * runs["duration_h"], **closed
    ).to_csv(tmp_path / "runs.csv", index=False)
    trained = city.call("surrogate.Train", runs=tmp_path / "runs.csv", folds=3)
    chosen = trained.inverse[0]
    guess = next(score for score in trained.inverse if score.method == "median_guess")
    assert chosen.mae_h < 0.01
    assert chosen.exact_share == 1
    assert guess.mae_h > 2
    assert guess.exact_share < 0.2
    assert "noise is not known" in trained.warnings[-1]
    wanted = {"early_pct": 11, "long_pct": 6, "a_pct": 10, "b_pct": 0, "c_pct": 10, "d_pct": 0}
    found = city.call("surrogate.Infer", model=trained.model.id, wanted=wanted)
    assert found.inverse.areas == found.nearest.areas[0] == "a+c"
    assert (found.inverse.start_hour, found.inverse.duration_h) == pytest.approx((9, 2))
    assert (found.nearest.start_hour[0], found.nearest.duration_h[0]) == (9, 2)
    # With no space, any policy on the known areas can be predicted.
    new = city.call(
        "surrogate.Predict",
        model=trained.model.id,
        policies=[{"areas": "d+c+b+a", "start_hour": 22, "duration_h": 2}],
    )
    assert (new.predictions.areas[0], new.predictions.outside[0]) == ("a+b+c+d", True)


def test_infer_says_when_no_policy_gives_what_is_wanted(city, trained):
    near, far = (
        city.call("surrogate.Infer", model=trained.model.id, wanted={"co2_kg": kg})
        for kg in (-200, 5000)
    )
    assert near.reachable
    assert near.nearest.kpis["co2_kg"].value[0] == pytest.approx(-200, abs=3)
    assert not far.reachable
    assert "No policy" in far.warnings[0]


def test_recommend_keeps_to_the_limits_and_agrees_with_rank(city, trained, fetch):
    goals = {"model": trained.model.id, "minimise": {"co2_kg": 1}, "at_most": {"delay_pct": 1.5}}
    best = city.call("surrogate.Recommend", top=4, **goals)
    ranked = city.call("surrogate.Rank", **goals)
    policies, ranking, front, untried = map(
        fetch, (best.policies, best.ranking, best.front, best.next)
    )
    assert ranking["areas"].tolist() == list(ranked.ranked.areas)
    assert best.feasible == ranked.feasible == (ranking["delay_pct"] <= 1.5).sum()
    assert (
        policies["co2_kg"].tolist()
        == ranking.query("delay_pct <= 1.5")["co2_kg"].nsmallest(4).tolist()
    )
    assert law(0).merge(policies[POLICY])["displaced_cars"].between(135, 160).all()
    assert "may break a limit" in best.warnings[0]
    goal = ranking[["co2_kg", "delay_pct"]].to_numpy()
    unbeaten = {
        tuple(point)
        for point in goal
        if not ((goal <= point).all(axis=1) & (goal < point).any(axis=1)).any()
    }
    assert set(map(tuple, front[["co2_kg", "delay_pct"]].to_numpy())) == unbeaten
    assert (len(untried), untried["simulated"].any()) == (10, False)


def test_limits_that_no_policy_meets_are_said_to_be_so(city, trained, fetch):
    best = city.call(
        "surrogate.Recommend",
        model=trained.model.id,
        maximise={"luck_pct": 1},
        at_most={"co2_kg": -1e5},
    )
    assert (best.feasible, len(fetch(best.policies))) == (0, 0)
    assert best.verdict.startswith("No policy is predicted to meet the limits")
    assert "luck_pct is mostly noise" in best.warnings[0]


@pytest.mark.parametrize(
    ("method", "fields", "message"),
    [
        ("Rank", {"minimise": {"co2": 1}}, "Did you mean 'co2_kg'"),
        ("Rank", {"at_most": {"co2_kg": 1}}, "Give a KPI to minimise"),
        (
            "Predict",
            {"policies": [{"areas": "a+z", "start_hour": 8, "duration_h": 1}]},
            "no area 'z'",
        ),
        (
            "Predict",
            {"policies": [{"areas": "a", "start_hour": 2, "duration_h": 1}]},
            "not in the model's space",
        ),
        ("Predict", {}, "Give either policies or a table"),
    ],
)
def test_a_wrong_query_says_what_to_do(city, trained, method, fields, message):
    with pytest.raises(InputError, match=message):
        city.call(f"surrogate.{method}", model=trained.model.id, **fields)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda runs: runs[:10], "has 10 different policies, and a model needs 20"),
        (lambda runs: runs.drop(columns="start_hour"), "no column 'start_hour'"),
        (lambda runs: runs.assign(duration_h=9), "row 2: this policy is not in the space"),
        (
            lambda runs: runs.astype(str).replace({"co2_kg": {str(runs["co2_kg"][3]): "high"}}),
            "'high' in column co2_kg",
        ),
    ],
)
def test_a_wrong_table_is_named(city, folder, tmp_path, change, message):
    change(pd.read_csv(folder / "runs.csv")).to_csv(tmp_path / "runs.csv", index=False)
    with pytest.raises(InputError, match=message):
        city.call("surrogate.Train", runs=tmp_path / "runs.csv", space=folder / "space.csv")


def test_a_model_of_another_format_or_kind_is_refused(city, trained, folder, fetch):
    model = fetch(trained.model)
    (model / "model.json").write_text(json.dumps({"format": 3}))
    for source, message in ((model, "format 3"), (folder / "runs.csv", "not a model")):
        with pytest.raises(InputError, match=message):
            city.call("surrogate.Rank", model=source, minimise={"co2_kg": 1})
