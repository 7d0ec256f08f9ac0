"""Compares inverse models by cross-validation, with the paper's scores and beside plain guesses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.stats import ttest_rel
from sklearn.tree import DecisionTreeRegressor

from urbanloom.arrays import Bools, Floats
from urbanloom.learning import scores
from urbanloom.learning.folds import random_folds
from urbanloom.surrogate.shulajkovska.regressors import REGRESSORS, fit_hours, fit_inverse

# The methods that are scored besides the ten regressors.
CHOSEN = "chosen_in_each_fold"
SEARCH = "forward_search"
GUESS = "median_guess"
TREE = "explaining_tree"
_INNER_FOLDS = 3
_SIMILAR_RUNS = 3


class HoursAndAreas(NamedTuple):
    """A policy for each run."""

    hours: Floats  # The start hour and the duration in hours, with shape (runs, 2).
    closed: Bools  # Shape (runs, areas).


@dataclass(frozen=True)
class InverseComparison:
    regressor: str  # The one with the least error over all folds.
    scores: pd.DataFrame  # A row for each method.
    tree: pd.DataFrame  # A small regression tree that explains the hours, with a row for each node.


def compare_inverse_models(
    kpis: pd.DataFrame,
    truth: HoursAndAreas,
    searched: HoursAndAreas,
    is_strong: Bools,
    folds: list[Bools],
    progress: Callable[[float], object],
) -> InverseComparison:
    """Score each way of recovering held-out policies from their KPIs.

    Picking the best of ten regressors flatters its score. So the method `CHOSEN` repeats that
    choice within each fold, and is the honest score of the whole procedure.

    Args:
        kpis: The inverse model's inputs, with a row for each run.
        truth: The policies that were simulated.
        searched: The policies that a search of the forward model found for the held-out runs.
        is_strong: Which runs displace enough cars to be scored apart as well.
        folds: Which runs each fold holds out.
        progress: Called with the share of the folds that are done.

    Returns:
        The best regressor, every method's scores, and the explaining tree.
    """
    features = kpis.to_numpy()
    methods = (CHOSEN, *REGRESSORS, TREE, GUESS)
    hours: dict[str, Floats] = {name: np.zeros(truth.hours.shape) for name in methods}
    hours[SEARCH] = searched.hours
    closed = {name: np.zeros_like(truth.closed) for name in (CHOSEN, GUESS)}
    closed[SEARCH] = searched.closed

    for number, held_out in enumerate(folds):
        progress(number / len(folds))
        train_features = features[~held_out]
        train_hours = truth.hours[~held_out]
        train_closed = truth.closed[~held_out]
        test_features = features[held_out]

        for name in REGRESSORS:
            model = fit_hours(name, train_features, train_hours)
            hours[name][held_out] = model.predict(test_features)

        chosen = _choose_regressor(train_features, train_hours)
        inverse = fit_inverse(chosen, train_features, train_hours, train_closed)
        hours[CHOSEN][held_out], closed[CHOSEN][held_out] = inverse.predict(test_features)
        hours[TREE][held_out] = _explaining_tree(train_features, train_hours).predict(test_features)

        combinations, counts = np.unique(train_closed, axis=0, return_counts=True)
        hours[GUESS][held_out] = np.median(train_hours, axis=0)
        closed[GUESS][held_out] = combinations[counts.argmax()]

    best = min(REGRESSORS, key=lambda name: scores.mae(truth.hours, hours[name]).mean())
    rows = []
    for name, predicted in hours.items():
        row = {"method": name, **_hour_scores(truth.hours, predicted, hours[best], is_strong)}
        if name in closed:
            row |= _area_scores(features, truth.closed, closed[name], is_strong)
        rows.append(row)

    tree = _tree_table(_explaining_tree(features, truth.hours), list(kpis))
    return InverseComparison(best, pd.DataFrame(rows), tree)


def _choose_regressor(features: Floats, hours: Floats) -> str:
    """The regressor with the least absolute error in an inner cross-validation."""
    folds = list(random_folds(len(features), _INNER_FOLDS, 0))

    def total_error(name: str) -> float:
        error = 0.0
        for held_out in folds:
            model = fit_hours(name, features[~held_out], hours[~held_out])
            error += np.abs(model.predict(features[held_out]) - hours[held_out]).sum()
        return error

    return min(REGRESSORS, key=total_error)


def _hour_scores(
    truth: Floats, predicted: Floats, best_predicted: Floats, is_strong: Bools
) -> dict[str, float]:
    errors = np.abs(predicted - truth).mean(axis=1)
    best_errors = np.abs(best_predicted - truth).mean(axis=1)
    differs_from_best = np.ptp(errors - best_errors) > 1e-12
    start_mae_h, duration_mae_h = scores.mae(truth, predicted)
    mse = scores.mse(truth, predicted).mean()

    return {
        "mae_h": errors.mean(),
        "start_mae_h": start_mae_h,
        "duration_mae_h": duration_mae_h,
        "mse": mse,
        "rmse_h": np.sqrt(mse),
        "r2": pd.Series(scores.r2(truth, predicted)).mean(),  # It skips an hour that never varies.
        "p_value": ttest_rel(errors, best_errors).pvalue if differs_from_best else np.nan,
        "strong_mae_h": errors[is_strong].mean() if is_strong.any() else np.nan,
    }


def _area_scores(
    features: Floats, truth: Bools, predicted: Bools, is_strong: Bools
) -> dict[str, float]:
    """The shares of runs whose areas are right, nearly right, or those of a similar run."""
    wrong_areas = (predicted != truth).sum(axis=1)
    is_exact = wrong_areas == 0

    spread = features.std(axis=0)
    standardised = features / np.where(spread > 0, spread, 1)
    _, similar = KDTree(standardised).query(standardised, _SIMILAR_RUNS + 1)  # With the run itself.
    matches_similar = (truth[similar] == predicted[:, None]).all(axis=2).any(axis=1)

    return {
        "area_share": (predicted == truth).mean(),
        "exact_share": is_exact.mean(),
        "near_share": (wrong_areas <= 1).mean(),
        "neighbour_share": (is_exact | matches_similar).mean(),
        "strong_exact_share": is_exact[is_strong].mean() if is_strong.any() else np.nan,
    }


def _explaining_tree(features: Floats, hours: Floats) -> DecisionTreeRegressor:
    smallest_leaf = max(len(features) // 25, 3)
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=smallest_leaf, random_state=0)
    return tree.fit(features, hours)


def _tree_table(model: DecisionTreeRegressor, kpi_names: list[str]) -> pd.DataFrame:
    """A run goes to the node `at_most` if its KPI is at most the threshold, and else to `above`."""
    tree = model.tree_
    start_hour, duration_h = tree.value.squeeze(axis=2).T
    nodes = {"runs": tree.n_node_samples, "start_hour": start_hour, "duration_h": duration_h}
    splits = {
        "kpi": np.array(kpi_names)[tree.feature.clip(0)],
        "threshold": tree.threshold,
        "at_most": tree.children_left,
        "above": tree.children_right,
    }
    is_split = tree.feature >= 0
    split_rows = pd.DataFrame(splits).convert_dtypes()[is_split]
    return pd.DataFrame(nodes).join(split_rows).rename_axis("node").reset_index()
