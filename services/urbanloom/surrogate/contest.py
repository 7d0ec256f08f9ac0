"""The inverse model's scores, as the paper measures them, beside trivial guesses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.stats import ttest_rel
from sklearn.tree import DecisionTreeRegressor

from urbanloom.arrays import Bools, Floats
from urbanloom.learning import scores
from urbanloom.learning.folds import random_folds
from urbanloom.surrogate.inverse import REGRESSORS, Inverse, fit_hours

CHOSEN, SEARCH, GUESS, TREE = (
    "chosen_in_each_fold",
    "forward_search",
    "median_guess",
    "explaining_tree",
)
_INNER_FOLDS = 3
_NEIGHBOURS = 3


@dataclass(frozen=True)
class Contest:
    regressor: str  # The one with the least error over all folds.
    scores: pd.DataFrame  # A row for each method.
    tree: pd.DataFrame


def hold_contest(
    kpis: pd.DataFrame,
    truth: tuple[Floats, Bools],
    searched: tuple[Floats, Bools],
    strong: Bools,
    folds: list[Bools],
    progress: Callable[[float], object],
) -> Contest:
    """`truth` and `searched` are each run's hours and areas: as they were, and as the forward search found them."""
    features, (hours, closed) = kpis.to_numpy(), truth
    timed = {name: np.zeros(hours.shape) for name in (CHOSEN, *REGRESSORS, TREE, GUESS)} | {
        SEARCH: searched[0]
    }
    placed = {CHOSEN: np.zeros_like(closed), GUESS: np.zeros_like(closed), SEARCH: searched[1]}
    for number, out in enumerate(folds):
        progress(number / len(folds))
        known = features[~out], hours[~out]
        for name in REGRESSORS:
            timed[name][out] = fit_hours(name, *known).predict(features[out])
        timed[CHOSEN][out], placed[CHOSEN][out] = Inverse.fit(
            _choose(*known), *known, closed[~out]
        ).predict(features[out])
        timed[TREE][out] = _tree(*known).predict(features[out])
        combinations, counts = np.unique(closed[~out], axis=0, return_counts=True)
        timed[GUESS][out], placed[GUESS][out] = (
            np.median(hours[~out], axis=0),
            combinations[counts.argmax()],
        )
    best = min(REGRESSORS, key=lambda name: scores.mae(hours, timed[name]).mean())
    rows = [
        {"method": name, **_hour_scores(hours, found, timed[best], strong)}
        | (_area_scores(features, closed, placed[name], strong) if name in placed else {})
        for name, found in timed.items()
    ]
    return Contest(best, pd.DataFrame(rows), _tree_table(_tree(features, hours), list(kpis)))


def _choose(kpis: Floats, hours: Floats) -> str:
    folds = list(random_folds(len(kpis), _INNER_FOLDS, 0))

    def error(name: str) -> float:
        return sum(
            np.abs(fit_hours(name, kpis[~out], hours[~out]).predict(kpis[out]) - hours[out]).sum()
            for out in folds
        )

    return min(REGRESSORS, key=error)


def _hour_scores(hours: Floats, found: Floats, best: Floats, strong: Bools) -> dict[str, float]:
    errors, least = (np.abs(some - hours).mean(axis=1) for some in (found, best))
    start_h, duration_h = scores.mae(hours, found)
    return {
        "mae_h": errors.mean(),
        "start_mae_h": start_h,
        "duration_mae_h": duration_h,
        "mse": scores.mse(hours, found).mean(),
        "rmse_h": np.sqrt(scores.mse(hours, found).mean()),
        "r2": pd.Series(scores.r2(hours, found)).mean(),
        "p_value": ttest_rel(errors, least).pvalue if np.ptp(errors - least) > 1e-12 else np.nan,
        "strong_mae_h": errors[strong].mean() if strong.any() else np.nan,
    }


def _area_scores(kpis: Floats, closed: Bools, found: Bools, strong: Bools) -> dict[str, float]:
    """Exact; off by one area at most; and exact for the run or for one of those whose KPIs are most like its own."""
    wrong, standard = (
        (found != closed).sum(axis=1),
        kpis / np.where(kpis.std(axis=0) > 0, kpis.std(axis=0), 1),
    )
    alike = KDTree(standard).query(standard, _NEIGHBOURS + 1)[1]
    return {
        "area_share": (found == closed).mean(),
        "exact_share": (wrong == 0).mean(),
        "near_share": (wrong <= 1).mean(),
        "neighbour_share": (
            (wrong == 0) | (closed[alike] == found[:, None]).all(axis=2).any(axis=1)
        ).mean(),
        "strong_exact_share": (wrong[strong] == 0).mean() if strong.any() else np.nan,
    }


def _tree(kpis: Floats, hours: Floats) -> DecisionTreeRegressor:
    return DecisionTreeRegressor(
        max_depth=3, min_samples_leaf=max(len(kpis) // 25, 3), random_state=0
    ).fit(kpis, hours)


def _tree_table(model: DecisionTreeRegressor, names: list[str]) -> pd.DataFrame:
    """A run goes to the node `at_most` if its KPI is at most the threshold, and else to `above`."""
    tree = model.tree_
    splits = pd.DataFrame(
        {"kpi": np.array(names)[tree.feature.clip(0)], "threshold": tree.threshold}
    )
    splits = splits.assign(at_most=tree.children_left, above=tree.children_right).convert_dtypes()[
        tree.feature >= 0
    ]
    nodes = {
        "runs": tree.n_node_samples,
        "start_hour": tree.value[:, 0, 0],
        "duration_h": tree.value[:, 1, 0],
    }
    return pd.DataFrame(nodes).join(splits).rename_axis("node").reset_index()
