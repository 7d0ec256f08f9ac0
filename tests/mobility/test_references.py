"""The built-in engine against runs of MATSim itself."""

import numpy as np
import pandas as pd
import pytest

from tests.scenarios import real
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.formats.markup import seconds
from urbanloom.mobility.results.emissions import fleet_factors
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.tables import leg_table
from urbanloom.mobility.scenario import read_scenario


def reference(shared, pattern, **options):
    return pd.read_csv(
        next((shared / "data/mobility").glob(pattern)),
        dtype={"person": str, "link": str},
        **options,
    )


def replay(shared, name):
    scenario = real(shared, name)
    run, population = simulate(scenario, iterations=0, seed=1)
    legs = leg_table(run.day, scenario.roads).merge(
        reference(shared, f"reference/{name}/it0_legs*"), "outer", ["person", "leg"]
    )
    return (legs["arrival_s_x"].astype(float) - legs["arrival_s_y"]).abs().to_numpy(), population


@pytest.mark.parametrize("name", ["equil100", "equil2000"])
def test_equil_of_2019_arrives_to_the_second_with_the_same_scores(shared, name):
    errors_s, population = replay(shared, name)
    scores = reference(shared, f"reference/{name}/it0_scores*").set_index("person").iloc[:, 0]
    assert errors_s.max() == 0
    assert np.abs(scores[population.ids] - population.plans.score[0]).max() < 1e-9


def test_equil_of_2025_arrives_to_the_second_with_the_same_score(shared):
    folder = "equil-matsim2025-output"
    files = {"config": "output_config", "network": "output_network", "plans": "0.plans"}
    scenario = real(
        shared, "equil100", **{key: f"{folder}/{name}.xml.gz" for key, name in files.items()}
    )
    run, _ = simulate(scenario, iterations=0, seed=1)
    theirs = reference(shared, f"{folder}/0.legs.csv.gz", sep=";")
    theirs["arrival_s"] = theirs["dep_time"].map(seconds) + theirs["trav_time"].map(seconds)
    ours = leg_table(run.day, scenario.roads)
    assert (
        ours.groupby("person")["arrival_s"].agg(list).to_dict()
        == theirs.groupby("person")["arrival_s"].agg(list).to_dict()
    )
    score = reference(shared, f"{folder}/scorestats.csv", sep=";")["avg_executed"][0]
    assert run.iterations["mean_score"][0] == pytest.approx(score, abs=1e-9)


def test_cottbus_arrives_within_six_seconds_on_average(shared):
    assert replay(shared, "cottbus20")[0].mean() < 6


def test_activities_get_the_links_that_matsim_gives_them(shared):
    ours, theirs = (
        real(shared, "cottbus20", plans="cottbus/plans-car-20pct.xml.gz"),
        real(shared, "cottbus20"),
    )
    assert (
        ours.population.plans.steps["link"] == theirs.population.plans.steps["link"]
    ).mean() > 0.999


@pytest.mark.parametrize(
    ("name", "plans", "iterations"),
    [
        ("equil2000", "equil/plans2000.xml.gz", 60),
        ("cottbus20", "cottbus/plans-car-20pct.xml.gz", 40),
    ],
)
def test_learning_ends_where_matsims_does(shared, name, plans, iterations):
    scenario = real(shared, name, plans=plans)
    run, _ = simulate(scenario, iterations=iterations, seed=1)
    last = run.iterations.iloc[-1]
    scores, shares = (
        reference(shared, f"reference/{name}/seed1_{kind}stats.txt", sep="\t").iloc[-1]
        for kind in ("score", "mode")
    )
    assert last["mean_score"] == pytest.approx(scores["avg. EXECUTED"], rel=0.005)
    for mode, share in shares.drop("Iteration").items():
        assert last.get(f"share_{mode}", 0) == pytest.approx(share, abs=0.02)
    if name == "cottbus20":
        entered = pd.Series(
            LinkTraffic(run.day, scenario.roads, fleet_factors(len(scenario.roads))).entered,
            scenario.roads.ids,
        )
        busy = (
            reference(shared, "reference/cottbus20/seed1_link_volumes.csv.gz")
            .set_index("link")["entered"]
            .loc[lambda v: v >= 50]
        )
        assert (entered[busy.index] / busy - 1).abs().mean() < 0.1


@pytest.mark.slow
def test_berlin_scores_as_on_matsim(shared):
    scenario = read_scenario(Source(shared / "data/mobility/berlin-1pct-hwh"), sample_share=0.01)
    run, _ = simulate(scenario, iterations=10, seed=1)
    assert (len(scenario.population), scenario.roads.crs.to_epsg()) == (15_931, 31468)
    assert run.iterations["mean_score"][0] == pytest.approx(
        94.7506, abs=0.01
    )  # From the 2019 jar, as is the next.
    assert run.iterations["mean_score"][10] == pytest.approx(95.503, rel=0.005)
    assert run.day.stuck == 0
    assert run.day.trips["arrival_s"].max() > 86_400


def test_pt_tutorial_scores_as_on_matsim(shared):
    folder = shared / "data/mobility/pt-tutorial"
    scenario = read_scenario(
        Source(folder), sample_share=1, plans=Source(folder / "population.xml.gz")
    )
    history = simulate(scenario, iterations=50, seed=1)[0].iterations
    assert history["mean_score"][[0, 50]].tolist() == pytest.approx(
        [129.864, 136.83], rel=0.005
    )  # From the 2019 jar.
    assert history["share_car"][50] == pytest.approx(0.894, abs=0.02)
    assert history["share_pt"][50] > 0.02
