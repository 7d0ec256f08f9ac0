"""Trains both models, and scores them on held-out policies."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import some
from urbanloom.learning.folds import random_folds
from urbanloom.surrogate.assessment import forward_scores, held_out_table, hold_out
from urbanloom.surrogate.contest import Contest, hold_contest
from urbanloom.surrogate.forward import Encoded, Forward
from urbanloom.surrogate.inference import inverse_features
from urbanloom.surrogate.model import Model
from urbanloom.surrogate.runs import Runs

_LEAST_R2 = 0.5


@dataclass(frozen=True)
class Trained:
    model: Model
    scores: pd.DataFrame
    held_out: pd.DataFrame
    contest: Contest
    strong_runs: int
    warnings: list[str]


def train(
    runs: Runs,
    *,
    folds: int = 10,
    seed: int = 0,
    progress: Callable[[float], object] = lambda share: None,
) -> Trained:
    splits, forward = (
        list(random_folds(len(runs.kpis), folds, seed)),
        Forward.fit(runs.kpis, runs.noise, runs.space),
    )
    held = hold_out(runs, splits)
    scores = forward_scores(runs, held)

    def hours_and_areas(index: pd.MultiIndex) -> tuple[Floats, Bools]:
        encoded = Encoded.of(pd.DataFrame(index=index), forward.areas)
        return encoded.hours, encoded.closed > 0

    features = runs.kpis[inverse_features(runs.kpis)]
    contest = hold_contest(
        features,
        hours_and_areas(runs.kpis.index),
        hours_and_areas(held.found),
        held.strong,
        splits,
        progress,
    )
    noisy, weak = (
        scores["kpi"][scores["mostly_noise"]],
        scores[(scores["r2"] < _LEAST_R2) & ~scores["mostly_noise"]],
    )
    doubts = {
        kpi: f"{kpi} is mostly noise: another seed changes it about as much as another policy."
        for kpi in noisy
    }
    doubts |= {
        row.kpi: f"The model predicts {row.kpi} poorly: its held-out R² is {row.r2:.2f}."
        for row in weak.itertuples()
    }
    warnings = [
        f"Mostly noise, as another seed changes them about as much as another policy: {some(noisy, 20)}."
    ] * bool(len(noisy))
    warnings += [
        f"Predicted poorly, with a held-out R² under {_LEAST_R2}: {some(weak['kpi'], 20)}."
    ] * bool(len(weak))
    if scores["noise"].isna().all():
        warnings.append("No policy was run twice, so the noise is not known.")
    model = Model(forward, runs.space, runs.kpis, contest.regressor, doubts)
    return Trained(
        model,
        scores,
        held_out_table(runs, held),
        contest,
        int(held.strong.sum()),
        runs.warnings + warnings,
    )
