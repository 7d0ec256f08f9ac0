"""The policy study at full size on a second city, where nothing was tuned."""

import pandas as pd

from tests.policy_studies import porto_study
from tests.servers import urbanloom


def run(shared, folder):
    study = porto_study(shared, folder, residents=60_000, samples=192, iterations=200)
    out = folder / "out"
    done = urbanloom("run", study, "--out", out, home=folder / "home", timeout_s=3600)
    assert done.returncode == 0, done.stderr
    for row in (
        pd.read_csv(out / "model/scores.csv")
        .query("kpi.str.match('co2|nox_local|pm_local')")
        .itertuples()
    ):
        scores = f"R² {row.strong_r2:.3f}, coverage {row.strong_coverage:.1%}"
        yield f"Porto, {row.kpi}, 30 or more cars: {scores}"
    swept = pd.read_csv(out / "sweep/runs.csv").query("mean_travel_time_pct <= 2")
    afresh = pd.read_csv(out / "check/runs.csv").iloc[0]
    best = f"{afresh['co2_extended_kg']:.0f} ± {afresh['co2_extended_kg_noise']:.0f} kg"
    best_run = f"{swept['co2_extended_kg'].min():.0f} kg"
    yield f"Porto, the best recommendation afresh: {best}; best run in limits: {best_run}"
    inverse_scores = pd.read_csv(out / "model/inverse_scores.csv")
    yield f"Porto, the inverse model: {inverse_scores['mae_h'][0]:.2f} h"
