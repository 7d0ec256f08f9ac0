"""Cross-validates the forward model on policies that it has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.learning import scores
from urbanloom.surrogate.features import STRONG, PolicyFeatures
from urbanloom.surrogate.forward import Estimates, ForwardModel
from urbanloom.surrogate.runs import SimulatedRuns
from urbanloom.surrogate.search import kpi_distance
from urbanloom.surrogate.shulajkovska.inverse import inverse_features

_LEAST_STRONG_RUNS = 10


@dataclass(frozen=True)
class HeldOutRuns:
    """Each run, as the fold that left it out sees it."""

    estimates: Estimates
    mean_guess: Floats  # The training runs' mean, with shape (runs, KPIs).
    nearest_policy: pd.MultiIndex  # The policy whose predicted KPIs are nearest to the run's.
    is_strong: Bools  # Whether the run is known to displace many cars.


def cross_validate(runs: SimulatedRuns, folds: list[Bools]) -> HeldOutRuns:
    """Fit the forward model without each fold, and predict that fold's runs.

    Args:
        runs: The simulated policies and their space.
        folds: Which runs each fold holds out. Each run is in exactly one.

    Returns:
        The held-out predictions, and the policy that a search finds from each run's KPIs.
    """
    truth = runs.kpis.to_numpy()
    row_in_space = runs.space.index.get_indexer(runs.kpis.index)
    searched_kpis = runs.kpis.columns.get_indexer(inverse_features(runs.kpis))

    estimates = Estimates(*(np.zeros(truth.shape) for _ in Estimates._fields))
    mean_guess = np.zeros(truth.shape)
    nearest_row = np.zeros(len(truth), int)
    for held_out in folds:
        model = ForwardModel.fit(runs.kpis[~held_out], runs.noise, runs.space)
        whole_space = model.predict(runs.space)
        for gathered, predicted in zip(estimates, whole_space, strict=True):
            gathered[held_out] = predicted[row_in_space[held_out]]
        mean_guess[held_out] = truth[~held_out].mean(axis=0)

        candidates = whole_space.value[:, searched_kpis]
        spread = truth[~held_out][:, searched_kpis].std(axis=0)
        for run in np.flatnonzero(held_out):
            nearest_row[run] = kpi_distance(candidates, truth[run, searched_kpis], spread).argmin()

    policies = PolicyFeatures.from_space(runs.space.iloc[row_in_space], model.areas)
    is_strong = (policies.band == STRONG) & ~np.isnan(policies.displaced_cars)
    return HeldOutRuns(estimates, mean_guess, runs.space.index[nearest_row], is_strong)


def forward_scores(runs: SimulatedRuns, held_out: HeldOutRuns) -> pd.DataFrame:
    """Score each KPI's held-out predictions, beside guessing the mean.

    Args:
        runs: The simulated policies.
        held_out: Their predictions from `cross_validate`.

    Returns:
        A row for each KPI, with errors in its unit. The column noise is the root mean square
        error that a perfect model would have on another seed.
    """
    truth = runs.kpis.to_numpy()
    value, low, high, _ = held_out.estimates
    noise = np.sqrt((runs.noise**2).mean()).to_numpy()
    table = {
        "kpi": runs.kpis.columns,
        "r2": scores.r2(truth, value),
        "mae": scores.mae(truth, value),
        "rmse": np.sqrt(scores.mse(truth, value)),
        "mean_guess_mae": scores.mae(truth, held_out.mean_guess),
        "mean_guess_rmse": np.sqrt(scores.mse(truth, held_out.mean_guess)),
        "noise": noise,
        "coverage": scores.coverage(truth, low, high),
        "mostly_noise": noise**2 > truth.std(axis=0) ** 2 / 2,
    }

    strong = held_out.is_strong
    if strong.sum() >= _LEAST_STRONG_RUNS:
        table["strong_r2"] = scores.r2(truth[strong], value[strong])
        table["strong_coverage"] = scores.coverage(truth[strong], low[strong], high[strong])
    return pd.DataFrame(table)


def held_out_table(runs: SimulatedRuns, held_out: HeldOutRuns) -> pd.DataFrame:
    """A row for each run and KPI, with what was simulated and what was predicted."""
    simulated = runs.kpis.rename_axis(columns="kpi").stack().rename("simulated")
    return simulated.reset_index().assign(
        predicted=held_out.estimates.value.ravel(),
        low=held_out.estimates.low.ravel(),
        high=held_out.estimates.high.ravel(),
        strong=np.repeat(held_out.is_strong, len(runs.kpis.columns)),
    )
