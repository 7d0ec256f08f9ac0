"""Trains the forward and inverse models, and scores them on held-out policies."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from urbanloom.arrays import Objects
from urbanloom.errors import some
from urbanloom.learning.folds import random_folds
from urbanloom.surrogate.features import PolicyFeatures
from urbanloom.surrogate.forward import ForwardModel
from urbanloom.surrogate.model import Surrogate
from urbanloom.surrogate.runs import SimulatedRuns
from urbanloom.surrogate.shulajkovska.comparison import (
    HoursAndAreas,
    InverseComparison,
    compare_inverse_models,
)
from urbanloom.surrogate.shulajkovska.inverse import inverse_features
from urbanloom.surrogate.shulajkovska.regressors import fit_inverse
from urbanloom.surrogate.validation import cross_validate, forward_scores, held_out_table

_LEAST_R2 = 0.5
_MOST_NAMES_LISTED = 20


@dataclass(frozen=True)
class ScoredSurrogate:
    model: Surrogate
    scores: pd.DataFrame  # The forward model's, with a row for each KPI.
    held_out: pd.DataFrame  # A row for each run and KPI.
    inverse_comparison: InverseComparison
    strong_run_count: int
    warnings: list[str]


def train(
    runs: SimulatedRuns,
    *,
    folds: int = 10,
    seed: int = 0,
    progress: Callable[[float], object] = lambda share: None,
) -> ScoredSurrogate:
    """Fit both models to all runs, and score them by cross-validation.

    Args:
        runs: The simulated policies and their space.
        folds: The number of random folds.
        seed: For dealing the runs into folds.
        progress: Called with the share of the work that is done.

    Returns:
        The model, its scores, and warnings about the KPIs that it predicts badly.
    """
    splits = list(random_folds(len(runs.kpis), folds, seed))
    forward = ForwardModel.fit(runs.kpis, runs.noise, runs.space)
    held_out = cross_validate(runs, splits)
    scores = forward_scores(runs, held_out)

    features = runs.kpis[inverse_features(runs.kpis)]
    simulated = _hours_and_areas(runs.kpis.index, forward.areas)
    searched = _hours_and_areas(held_out.nearest_policy, forward.areas)
    comparison = compare_inverse_models(
        features, simulated, searched, held_out.is_strong, splits, progress
    )
    regressor = comparison.regressor
    inverse = fit_inverse(regressor, features.to_numpy(), simulated.hours, simulated.closed)

    noisy = scores[scores["mostly_noise"]]
    weak = scores[(scores["r2"] < _LEAST_R2) & ~scores["mostly_noise"]]
    model = Surrogate(
        forward, inverse, runs.space, runs.kpis, regressor, _kpi_warnings(noisy, weak)
    )
    return ScoredSurrogate(
        model=model,
        scores=scores,
        held_out=held_out_table(runs, held_out),
        inverse_comparison=comparison,
        strong_run_count=int(held_out.is_strong.sum()),
        warnings=runs.warnings + _training_warnings(scores, noisy, weak),
    )


def _hours_and_areas(policies: pd.MultiIndex, areas: Objects) -> HoursAndAreas:
    features = PolicyFeatures.from_space(pd.DataFrame(index=policies), areas)
    return HoursAndAreas(features.hours, features.closed > 0)


def _kpi_warnings(noisy: pd.DataFrame, weak: pd.DataFrame) -> dict[str, str]:
    """What a later query about each of these KPIs is told."""
    warnings = {}
    for kpi in noisy["kpi"]:
        warnings[kpi] = (
            f"{kpi} is mostly noise: another seed changes it about as much as another policy."
        )
    for kpi, r2 in zip(weak["kpi"], weak["r2"], strict=True):
        warnings[kpi] = f"The model predicts {kpi} poorly: its held-out R² is {r2:.2f}."
    return warnings


def _training_warnings(scores: pd.DataFrame, noisy: pd.DataFrame, weak: pd.DataFrame) -> list[str]:
    warnings = []
    if len(noisy):
        names = some(noisy["kpi"], _MOST_NAMES_LISTED)
        warnings.append(
            f"Mostly noise, as another seed changes them about as much as another policy: {names}."
        )
    if len(weak):
        names = some(weak["kpi"], _MOST_NAMES_LISTED)
        warnings.append(f"Predicted poorly, with a held-out R² under {_LEAST_R2}: {names}.")
    if scores["noise"].isna().all():
        warnings.append("No policy was run twice, so the noise is not known.")
    return warnings
