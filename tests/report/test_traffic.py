import pandas as pd
import pytest

from tests.policy_studies import porto_study
from tests.report.pages import drawn, run

HOSTILE = "<img src=x onerror=alert(1)>"


def test_a_closure_gets_maps_curves_and_its_check(grid, tmp_path, open_report):
    grid.commuters(200)
    grid.areas(centre=(1.6, 0.6, 3.4, 4.4))
    grid.edit("network.xml", 'id="55-54"', 'id="&lt;img src=x onerror=alert(1)&gt;"')
    (tmp_path / "counts.csv").write_text(f"link,count\n21-31,300\n{HOSTILE},5\n")
    (tmp_path / "study.toml").write_text(
        'name = "s"\n[steps.day]\nrun = "mobility.Simulate"\nscenario = "grid"\n'
        'sample_share = 0.1\nareas = "areas.geojson"\ncounts = "counts.csv"\n'
        "closures = [{ start_hour = 6, duration_h = 4 }]\n"
    )
    out = run(tmp_path / "study.toml", tmp_path)
    page, kpis = open_report(out), pd.read_csv(out / "day/kpis.csv", index_col="kpi")
    assert f"{kpis['change_pct']['co2_local_kg']:+.1f}%" in page.inner_text(".finding")
    assert "The closure is verified" in page.inner_text("section")
    keys = " ".join(trace["name"] for trace in drawn(page, ".difference"))
    assert ("fewer" in keys, "more" in keys) == (True, True)
    assert page.locator(".volume .shapelayer path").count() >= 2
    assert drawn(page, ".score")[0]["y"] == pytest.approx(
        pd.read_csv(out / "day/iterations.csv")["mean_score"].tolist()
    )
    assert drawn(page, ".counts")[1]["x"] == [300, 5]


@pytest.mark.full_size
@pytest.mark.timeout(900)
def test_the_cottbus_policy_study_meets_its_targets(shared, tmp_path, open_report):
    out = run(shared / "studies/cottbus-policies.toml", tmp_path)
    runs, best, check = (
        pd.read_csv(out / name, dtype={"areas": str})
        for name in ("sweep/runs.csv", "best/policies.csv", "check/runs.csv")
    )
    assert (len(runs), len(pd.read_csv(out / "sweep/space.csv")), runs["verified"].all()) == (
        192,
        1452,
        True,
    )
    local = pd.read_csv(out / "model/scores.csv", index_col="kpi").filter(
        regex=r"^(co2|nox|pm)_local", axis=0
    )
    assert len(local) == 6
    assert (local["strong_r2"] >= 0.9).all()
    assert local["strong_coverage"].between(0.85, 0.95).all()
    afresh = best[:1][["areas", "start_hour", "duration_h"]].merge(check).iloc[0]
    assert (
        afresh["co2_extended_kg"]
        <= runs["co2_extended_kg"].min() + 2 * afresh["co2_extended_kg_noise"]
    )

    page = open_report(out)
    assert best["areas"][0] in page.inner_text(".finding")
    assert f"{afresh['co2_extended_kg']:+,.0f}" in page.inner_text("table.best")
    page.locator("[data-chart=best] button").nth(2).click()
    closed = next(
        trace for trace in drawn(page, "[data-chart=best] .map") if trace["name"] == "Closed"
    )
    assert closed["x"].count(None) == len(best["areas"][2].split("+"))
    page.select_option("[data-chart=model] select", "nox_city_kg")
    assert sorted(drawn(page, "[data-chart=model] .curve")[1]["x"]) == pytest.approx(
        sorted(runs["nox_city_kg"]), abs=1e-6
    )
    assert all(
        figure in page.inner_text("table.inverse")
        for figure in ("1.50", "77%", "91%", "Median guess")
    )
    assert page.locator(".tree b").count() >= 4


@pytest.mark.full_size
@pytest.mark.timeout(900)
def test_the_same_study_runs_on_a_synthetic_porto(shared, tmp_path, open_report):
    out = run(porto_study(shared, tmp_path, residents=15_000, samples=30, iterations=20), tmp_path)
    space = pd.read_csv(out / "sweep/space.csv")
    assert (
        space.groupby("start_hour")["displaced_cars"].max() > 30
    ).all()  # Traffic all day, unlike Cottbus.
    assert pd.read_csv(out / "model/scores.csv", index_col="kpi")["r2"]["co2_local_kg"] > 0.8
    assert (pd.read_csv(out / "check/runs.csv")["co2_extended_kg"] < 0).all()
    assert "Daily routines and first modes are assumed" in open_report(out).inner_text("body")
