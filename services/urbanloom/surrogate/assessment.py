"""How good the forward model is on policies that it has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.learning import scores
from urbanloom.surrogate.forward import Encoded, Estimates, Forward
from urbanloom.surrogate.inference import inverse_features, nearest
from urbanloom.surrogate.runs import Runs

_LEAST_STRONG = 10


@dataclass(frozen=True)
class HeldOut:
    """Each run, as seen by the fold that left it out."""

    estimates: Estimates
    mean_guess: Floats
    found: pd.MultiIndex  # The policy whose predicted KPIs are nearest to the run's.
    strong: Bools


def hold_out(runs: Runs, folds: list[Bools]) -> HeldOut:
    truth, row = runs.kpis.to_numpy(), runs.space.index.get_indexer(runs.kpis.index)
    held, guess, found = (
        np.zeros((4, *truth.shape)),
        np.zeros(truth.shape),
        np.zeros(len(truth), int),
    )
    wanted = runs.kpis.columns.get_indexer(inverse_features(runs.kpis))
    for out in folds:
        everywhere = np.array(
            (model := Forward.fit(runs.kpis[~out], runs.noise, runs.space)).predict(runs.space)
        )
        held[:, out], guess[out] = everywhere[:, row[out]], truth[~out].mean(axis=0)
        predicted, spread = everywhere[0][:, wanted], truth[~out][:, wanted].std(axis=0)
        found[out] = [nearest(predicted, run, spread)[0][0] for run in truth[out][:, wanted]]
    policies = Encoded.of(runs.space.iloc[row], model.areas)
    return HeldOut(
        Estimates(*held),
        guess,
        runs.space.index[found],
        (policies.band == 2) & ~np.isnan(policies.cars),
    )


def forward_scores(runs: Runs, held: HeldOut) -> pd.DataFrame:
    """A row for each KPI. `noise` is the root mean square error that a perfect model would have on another seed."""
    truth, (value, low, high, _), strong = runs.kpis.to_numpy(), held.estimates, held.strong
    noise, spread = np.sqrt((runs.noise**2).mean()).to_numpy(), truth.std(axis=0)
    table = {
        "kpi": runs.kpis.columns,
        "r2": scores.r2(truth, value),
        "mae": scores.mae(truth, value),
        "rmse": np.sqrt(scores.mse(truth, value)),
        "mean_guess_mae": scores.mae(truth, held.mean_guess),
        "mean_guess_rmse": np.sqrt(scores.mse(truth, held.mean_guess)),
        "noise": noise,
        "coverage": scores.coverage(truth, low, high),
        "mostly_noise": noise**2 > spread**2 / 2,
    }
    if strong.sum() >= _LEAST_STRONG:
        table["strong_r2"] = scores.r2(truth[strong], value[strong])
        table["strong_coverage"] = scores.coverage(truth[strong], low[strong], high[strong])
    return pd.DataFrame(table)


def held_out_table(runs: Runs, held: HeldOut) -> pd.DataFrame:
    """A row for each run and KPI."""
    columns = dict(
        zip(
            ("predicted", "low", "high"), (part.ravel() for part in held.estimates[:3]), strict=True
        )
    )
    table = runs.kpis.rename_axis(columns="kpi").stack().rename("simulated").reset_index()
    return table.assign(**columns, strong=np.repeat(held.strong, runs.kpis.shape[1]))
