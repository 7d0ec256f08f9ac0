import geopandas as gpd
import moocore
import numpy as np
import pandas as pd
import pytest
import shapely
from pymoo.indicators.gd_plus import GDPlus
from pymoo.indicators.igd_plus import IGDPlus

from tests.optimiser.hills import FIELDS
from tests.towns import Town, grid, way
from urbanloom.errors import InputError
from urbanloom.optimiser.comparison import quality_indicators, wilcoxon_tests, winner
from urbanloom.schema.studies import make_step, make_study


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return Town(tmp_path_factory.mktemp("town"))


def points(town, *xy, **columns):
    return town.layer(shapely.points(xy), **columns).path


def build(city, town, ways, height_at):
    return city.call(
        "graph.Build", streets=town.osm(ways).path, terrain=town.raster(height_at).path
    ).graph.id


@pytest.fixture(scope="module")
def setting(city, town):
    graph = city.call(
        "graph.Annotate", graph=build(city, town, *grid(1)), heat=town.raster(FIELDS["heat"]).path
    ).graph.id
    origins = points(
        town,
        (10, 10),
        (120, 30),
        (280, 20),
        (50, 60),
        (5000, 0),
        name=["=A", "B", "C", "Nobody", "Far"],
        weight=[1, 3, 2, 0, 1],
    )
    return {
        "graph": graph,
        "origins": origins,
        "destinations": points(town, (60, 290), (240, 280)),
        "skip_unsnapped": True,
    }


def read(city, artifact, folder):
    path = city.download(artifact.id, folder / artifact.filename)
    return pd.read_csv(path) if path.suffix == ".csv" else gpd.read_file(path)


def test_what_a_planner_gets(city, town, setting, tmp_path):
    districts = town.layer([shapely.box(-50, -50, 200, 99)], name=["West"]).path
    found = city.call(
        "optimiser.Optimise",
        max_cost_eur=2e6,
        budgets_eur=[1e5, 1e6],
        districts=districts,
        evaluations=3000,
        front_size=30,
        variations=3,
        **setting,
    )
    front, assets, gains, by_district = (
        read(city, getattr(found, name), tmp_path)
        for name in ("front", "assets", "gains", "districts")
    )
    assert (found.skipped_count, found.skipped[0], len(front)) == (1, "origin Far", 30)
    assert moocore.is_nondominated(front[["cost_eur", "effort_s", "heat"]]).all()
    assert "shade" in set(assets["asset"])
    assert assets["street"].str.startswith("Way").all()
    assert assets["osm_id"].str.startswith("way/").all()
    (far,) = read(city, found.data_check, tmp_path).itertuples()
    assert (far.kind, far.name, far.file, far.row) == (
        "place far from a street",
        "Far",
        "origins",
        5,
    )
    np.testing.assert_allclose(assets.groupby("plan")["cost_eur"].sum(), front["cost_eur"][1:])
    for pick in found.best_for_budget:
        assert pick.plan == front["benefit_pct"][front["cost_eur"] <= pick.budget_eur].idxmax()
    assert list(gains["origin"][:3]) == ["'=A", "B", "C"]
    west = by_district[by_district["district"] == "West"]
    np.testing.assert_allclose(
        west["effort_s"], gains["effort_s"].to_numpy().reshape(-1, 3) @ [0.25, 0.75, 0]
    )

    # The last plan, its dearest asset alone, and the plan without that asset, as the planner's own.
    plan = assets[assets["plan"] == len(front) - 1]
    pd.concat(
        [plan.assign(plan="all"), plan[:1].assign(plan="alone"), plan[1:].assign(plan="rest")]
    ).to_file(tmp_path / "own.gpkg")
    answer = city.call("optimiser.Evaluate", plans=tmp_path / "own.gpkg", **setting)
    today = answer.today.walk
    benefit = [
        50 * (2 - score.walk.effort_s / today.effort_s - score.walk.heat / today.heat)
        for score in answer.scores
    ]
    dearest = plan.iloc[0]
    assert [benefit[0], benefit[1], benefit[0] - benefit[2]] == pytest.approx(
        [
            front["benefit_pct"].iloc[-1],
            dearest["alone_benefit_pct"],
            dearest["in_plan_benefit_pct"],
        ]
    )


def test_the_same_seed_gives_the_same_bytes(city, setting):
    # A changed year makes a new request without changing the problem.
    first, second, other = (
        city.call(
            "optimiser.Optimise", evaluations=600, variations=3, years=years, seed=seed, **setting
        )
        for years, seed in ((1, 1), (2, 1), (1, 2))
    )
    assert first == second
    assert first.front != other.front


def test_firmness_falls_when_other_terrain_favours_another_site(city, town, tmp_path):
    ways = [way((0, 0), (100, 0), (200, 0)), way((0, 40), (100, 40), (200, 40))]
    ways += [
        way((x, 0), (x, 40), highway="steps", name=name) for x, name in ((0, "West"), (200, "East"))
    ]
    # Each terrain has a hump on the way to one of the two flights.
    graphs = [
        build(city, town, ways, lambda x, y, at=at: 0.4 * y + 9 * np.exp(-(((x - at) / 18) ** 2)))
        for at in (150, 50)
    ]
    request = {
        "graph": graphs[0],
        "origins": points(town, (100, 0)),
        "destinations": points(town, (100, 40)),
        "assets": ["escalator"],
        "evaluations": 200,
    }
    for others, firm in (([], 1), (graphs[1:], 0)):
        (asset,) = read(
            city, city.call("optimiser.Optimise", other_graphs=others, **request).assets, tmp_path
        ).itertuples()
        assert (asset.street, asset.firmness_assumptions, asset.firmness_terrain) == (
            "West",
            1,
            firm,
        )


def test_a_town_with_nothing_to_build_says_so(city, town, tmp_path):
    graph = build(city, town, [way((0, 0), (200, 0))], lambda x, y: 0)
    for origin in ((0, 0), (200, 0)):
        found = city.call(
            "optimiser.Optimise",
            graph=graph,
            origins=points(town, origin),
            destinations=points(town, (200, 0)),
        )
        assert (found.plans, found.knee_plan, len(read(city, found.assets, tmp_path))) == (1, 0, 0)
        assert "no site" in found.warnings[0]
        assert not found.HasField("data_check")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"skip_unsnapped": False}, r"too far from any street.*Far \(4,\d+ m\)"),
        ({"assets": ["lifts"]}, "Did you mean 'lift'"),
        ({"weights": {"efort": 1}}, "Did you mean 'effort'"),
        ({"weights": {"effort": 0}}, "above 0"),
        ({"only_candidates": True}, "no candidates"),
        ({"max_cost_eur": 10, "budgets_eur": [20]}, "above max_cost_eur"),
        ({"model": "published"}, "needs a graph with heights, noise and air"),
    ],
)
def test_a_wrong_request_gets_its_cause(city, setting, fields, message):
    with pytest.raises(InputError, match=message):
        city.call("optimiser.Optimise", **(setting | fields))


@pytest.mark.slow
def test_compare_fans_out_and_finds_that_guidance_helps(city, setting, tmp_path):
    search = setting | {"evaluations": 400, "population": 20, "max_cost_eur": 1e6}
    found = city.call(
        "optimiser.Compare",
        search=search,
        algorithms=["mocell"],
        operators=["plain", "guided"],
        seeds=5,
    )
    runs = read(city, found.runs, tmp_path)
    assert runs.groupby("contender")["seed"].agg(list).to_dict() == {
        f"mocell {name}": list(range(5)) for name in ("guided", "plain")
    }
    assert found.winner == found.standings[0].contender == "mocell guided"
    assert read(city, found.tests, tmp_path)["p"][0] == pytest.approx(2 / 252)


def test_indicators_equal_pymoos():
    pool = np.array([[0, 1], [0.2, 0.5], [0.6, 0.2], [1, 0]])
    worse = np.array([[0, 1], [0.5, 0.6], [1, 0.1]])
    best, other = quality_indicators(
        [
            pd.DataFrame(front * [1e6, 50] + [0, 7], columns=["cost_eur", "effort_s"])
            for front in (pool, worse)
        ]
    ).itertuples(index=False)
    assert best == pytest.approx((0.2 * 0.1 + 0.4 * 0.6 + 0.4 * 0.9 + 0.1 * 1.1, 0, 0, 0))
    assert other[1:] == pytest.approx((GDPlus(pool)(worse), IGDPlus(pool)(worse), 0.4))


def test_contenders_that_do_alike_have_no_winner():
    runs = pd.DataFrame(
        np.random.default_rng(0).random((30, 4)),
        columns=["hypervolume", "gd_plus", "igd_plus", "epsilon"],
    )
    tests = wilcoxon_tests(runs.assign(contender=list("abc") * 10))
    assert (winner(tests, 3), len(tests)) == ("", 12)
    assert (tests["p_holm"] >= tests["p"]).all()
    assert winner(wilcoxon_tests(runs.assign(contender="a")), 1) == ""


def test_as_a_step_evaluate_builds_a_plan_and_writes_what_scenarios_compare(
    city, setting, tmp_path
):
    found = city.call("optimiser.Optimise", evaluations=200, variations=0, **setting)
    knee = read(city, found.front, tmp_path).iloc[found.knee_plan]
    plan = {"file": found.assets.id, "keep": {"plan": [found.knee_plan]}}
    fields = setting | {"changes": [{"kind": "build", **plan}]}
    fields |= {side: str(setting[side]) for side in ("origins", "destinations")}

    as_query = city.call("optimiser.Evaluate", **fields)
    assert as_query.today.walk.effort_s == pytest.approx(knee["effort_s"])
    assert not as_query.HasField("indicators")

    step = make_step("walks", {"run": "optimiser.Evaluate", **fields})
    city.apply(make_study("built", [step]), tmp_path)
    as_step = city.wait(city.wait_study("built").steps[0].operation)
    assert as_step.today == as_query.today
    values = read(city, as_step.indicators, tmp_path).set_index("name")["value"]
    assert values[["walk_s", "heat_on_walks", "cost_eur"]].tolist() == pytest.approx(
        knee[["walk_s", "heat_c", "cost_eur"]].tolist()
    )
    assert list(read(city, as_step.walks, tmp_path)["name"]) == ["=A", "B", "C"]
    assert list(read(city, as_step.data_check, tmp_path)["name"]) == ["Far"]
