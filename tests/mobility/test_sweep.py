from itertools import product

import pandas as pd
import pytest

from tests.servers import urbanloom
from urbanloom.errors import InputError
from urbanloom.mobility.sweeps import latin_hypercube

POLICY = ["areas", "start_hour", "duration_h"]
AREAS = {"1": (1.6, 0.6, 3.4, 2.4), "2": (1.6, 2.6, 3.4, 4.4), "10": (3.6, 0.6, 5.4, 1.4)}


@pytest.mark.parametrize("samples", [7, 192, 726, 1400, 5000])
def test_the_design_is_even_and_repeats_no_policy(samples):
    space = pd.DataFrame(product(map(str, range(33)), range(7, 18), range(1, 5)), columns=POLICY)
    chosen = latin_hypercube(space, samples, 1)
    assert len(chosen) == len(chosen.drop_duplicates()) == min(samples, 1452)
    for column in POLICY:
        assert chosen[column].value_counts().max() - chosen[column].value_counts().min() <= 1


@pytest.fixture
def fields(city, grid):
    grid.commuters(150)
    baseline = city.call("mobility.Simulate", scenario=grid.folder, sample_share=0.5).scenario.id
    return {"baseline": baseline, "areas": grid.areas(**AREAS), "iterations": 4, "seed": 3}


def test_a_run_is_what_simulate_gives_and_the_space_counts_its_traffic(city, fetch, fields):
    design = {
        "combinations": ["1", "10 + 2"],
        "start_hours": [3, 7, 8],
        "durations_h": [1, 2],
        "samples": 6,
    }
    swept = city.call("mobility.Sweep", repeated_policies=2, **design, **fields)
    runs, space = fetch(swept.runs), fetch(swept.space)
    assert (len(runs), len(space), set(space["areas"]), swept.unverified) == (
        6,
        12,
        {"1", "2+10"},
        0,
    )
    assert runs["co2_city_kg_noise"].notna().sum() == 2
    run = runs.merge(space).nlargest(1, "displaced_cars").iloc[0]
    closure = {
        "areas": run["areas"].split("+"),
        "start_hour": float(run["start_hour"]),
        "duration_h": float(run["duration_h"]),
    }
    alone = city.call(
        "mobility.Simulate", scenario=fields.pop("baseline"), closures=[closure], seeds=1, **fields
    )
    assert run[list(alone.changes)].to_dict() == pytest.approx(dict(alone.changes))
    assert run["baseline_co2_local_kg"] == pytest.approx(
        alone.values["co2_local_kg"] - alone.changes["co2_local_kg"]
    )
    assert (run["through_km"] + run["trapped_km"]) * 0.5 == pytest.approx(
        0.2 * alone.closure.entries_before
    )
    at_night = runs.merge(space).query("start_hour == 3")
    assert len(at_night) == 2
    assert not at_night[["displaced_cars", "co2_city_kg"]].any(axis=None)


def test_listed_policies_are_checked_before_any_runs(city, fetch, fields, tmp_path):
    (listed := tmp_path / "policies.csv").write_text(
        "Areas;Start hour;Duration h\n2+1;7,5;1\n1+2;7,5;1\n"
    )
    assert fetch(city.call("mobility.Sweep", policies=listed, seeds=1, **fields).runs)[
        POLICY
    ].to_numpy().tolist() == [["1+2", 7.5, 1]]
    listed.write_text("areas,start_hour,duration_h\n12,7,1\n")
    with pytest.raises(InputError, match=r"no area '12'. Join areas with \+"):
        city.call("mobility.Sweep", policies=listed, **fields)


@pytest.mark.slow
def test_two_workers_give_the_same_table_as_one(grid, tmp_path):
    grid.commuters(150)
    grid.areas(**AREAS)
    (tmp_path / "study.toml").write_text(
        'name = "s"\n[steps.day]\nrun = "mobility.Simulate"\nscenario = "grid"\nsample_share = 1\n'
        '[steps.sweep]\nrun = "mobility.Sweep"\nbaseline = "@day.scenario"\n'
        'areas = "areas.geojson"\n'
        "start_hours = [7, 8]\ndurations_h = [1, 2]\nrepeated_policies = 2\n"
    )
    for count in "12":
        done = urbanloom(
            "run",
            tmp_path / "study.toml",
            "--out",
            tmp_path / count,
            home=tmp_path / f"home{count}",
            URBANLOOM_WORKERS=count,
        )
        assert done.returncode == 0, done.stderr
    for name in ("runs.csv", "space.csv"):
        assert (tmp_path / "1/sweep" / name).read_bytes() == (
            tmp_path / "2/sweep" / name
        ).read_bytes()
