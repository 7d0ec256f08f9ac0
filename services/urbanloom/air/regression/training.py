"""Fit a model, score it on sites that took no part in any choice, and look for what could be wrong with it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist

from urbanloom.air.regression.escape import Linear, inflation_factors, least_squares
from urbanloom.air.regression.gathering import Gathered
from urbanloom.air.regression.model import Model, Notes, choose, fit
from urbanloom.air.regression.sites import Fit, Sites
from urbanloom.air.regression.zambelli_regressors import Regressor
from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, some
from urbanloom.learning import scores
from urbanloom.learning.folds import random_folds, spatial_folds

_LEAVE_ONE_OUT_BELOW, _FOLDS, _SPATIAL_FOLDS, _LEVEL = 60, 10, 5, 0.9
_SHUFFLES, _SITES_FOR_EACH, _MOST_CHECKED = 999, 6, 8


@dataclass(frozen=True)
class Trained:
    model: Model
    validation: pd.DataFrame
    ranking: pd.DataFrame
    coefficients: pd.DataFrame
    figures: dict[str, float]
    contenders: dict[str, float]
    warnings: list[str]


def train(
    gathered: Gathered,
    method: str,
    predictor_set: str,
    pollutant: str,
    unit: str,
    crs: str,
    seed: int,
    progress: Callable[[float], None],
) -> Trained:
    sites, observed = gathered.sites, gathered.sites.values
    if not np.ptp(observed) or not sites.varying(3):
        raise InputError(
            "Nothing can be learnt: the levels, or else all the predictors, are the same at nearly every site."
        )
    folds = folds_for(sites, seed)

    predicted, errors = held_out(sites, folds, learner(method, seed), progress)
    misses, half = (observed - predicted) / errors, np.zeros(len(sites))
    for held in folds:
        half[held] = errors[held] * scores.conformal_width(misses[~held], _LEVEL)
    notes = Notes(
        method,
        predictor_set,
        choose(method, sites, seed),
        float(scores.conformal_width(misses, _LEVEL)),
        pollutant,
        crs,
        unit,
    )
    model = Model(notes, sites, gathered.ground)
    validation = pd.DataFrame(
        {"site": gathered.names, "observed": observed, "predicted": predicted}
    )
    validation = validation.assign(low=np.maximum(predicted - half, 0), high=predicted + half)
    means = sum(held * observed[~held].mean() for held in folds)
    figures = {
        "r2": scores.r2(observed, predicted),
        "rmse": np.sqrt(scores.mse(observed, predicted)),
        "mae": scores.mae(observed, predicted),
        "baseline_rmse": np.sqrt(scores.mse(observed, np.asarray(means))),
        "fitted_r2": scores.r2(observed, model.fit.predict(sites)[0]),
        "coverage": scores.coverage(observed, predicted - half, predicted + half),
    }
    clusters = list(spatial_folds(sites.xy, _SPATIAL_FOLDS, seed)) if sites.are_placed else []
    if clusters and min((~held).sum() for held in clusters) >= _SITES_FOR_EACH:
        validation["predicted_spatial"] = apart = held_out(sites, clusters, learner(method, seed))[
            0
        ]
        figures |= {
            "spatial_r2": scores.r2(observed, apart),
            "spatial_rmse": np.sqrt(scores.mse(observed, apart)),
        }
        figures |= _morans(observed - predicted, sites.xy, seed)
    coefficients, validation["cooks_d"] = _coefficients(model)
    others = (
        {
            "escape": learner("escape", seed),
            **{name: _plain(name, seed) for name in ("ridge", "random forest")},
        }
        if method == "best"
        else {}
    )
    contenders = {
        name: float(scores.r2(observed, held_out(sites, folds, own)[0]))
        for name, own in others.items()
    }
    ranks = (
        sites.table[sites.varying(1)]
        .corrwith(pd.Series(observed), method="spearman")
        .sort_values(key=abs, ascending=False)
    )
    plain = {name: float(value) for name, value in figures.items()}
    ranking = ranks.rename_axis("predictor").reset_index(name="spearman")
    return Trained(
        model,
        validation,
        ranking,
        coefficients,
        plain,
        contenders,
        gathered.warnings + _doubts(plain, validation),
    )


def learner(method: str, seed: int) -> Callable[[Sites], Fit]:
    return lambda known: fit(method, known, choose(method, known, seed))


def folds_for(sites: Sites, seed: int) -> list[Bools]:
    return list(
        random_folds(len(sites), len(sites) if len(sites) < _LEAVE_ONE_OUT_BELOW else _FOLDS, seed)
    )


def held_out(
    sites: Sites,
    folds: Iterable[Bools],
    learn: Callable[[Sites], Fit],
    progress: Callable[[float], None] = lambda share: None,
) -> Floats:
    found, done = np.zeros((2, len(sites))), 0
    for held in folds:
        progress((done := done + held.sum()) / len(sites) / 2)
        found[:, held] = learn(sites.rows(~held)).predict(sites.rows(held))
    return found.clip(0)


def _plain(regressor: str, seed: int) -> Callable[[Sites], Fit]:
    return lambda known: Regressor(
        known, {"columns": known.varying(1), "regressor": regressor, "seed": seed}
    )


def _coefficients(model: Model) -> tuple[pd.DataFrame, Floats]:
    """VIF and Cook's D belong to least squares. For other models they are those of its main predictors."""
    table = model.effects.sort_values("importance", ascending=False, kind="stable")
    is_linear = isinstance(model.fit, Linear)
    table = table[table["importance"] > 1e-9 * model.sites.values.std()]
    main = list(
        table.index
        if is_linear
        else table.index[: min(len(model.sites) // _SITES_FOR_EACH, _MOST_CHECKED)]
    )
    features = model.sites.of(main)
    squares = least_squares(stats.zscore(features), model.sites.values)
    table["vif"] = pd.Series(inflation_factors(squares), main)
    if is_linear:
        table["coefficient"] = squares.params[1:] / features.std(axis=0)
        table["p"] = squares.pvalues[1:]
        table.loc["intercept", "coefficient"] = squares.params[0] - table[
            "coefficient"
        ] @ features.mean(axis=0)
    return table.rename_axis("predictor").reset_index(), squares.get_influence().cooks_distance[0]


def _morans(errors: Floats, xy: Floats, seed: int) -> dict[str, Floats]:
    """With weights of inverse distance that sum to 1 for each site."""
    weights = 1 / (cdist(xy, xy).clip(1) + np.diag(np.full(len(xy), np.inf)))
    weights /= weights.sum(axis=1, keepdims=True)
    off = errors - errors.mean()
    trials = np.vstack(
        [off, np.random.default_rng(seed).permuted(np.tile(off, (_SHUFFLES, 1)), axis=1)]
    )
    values = np.einsum("ij,ij->i", trials @ weights, trials) / (off @ off)
    return {"morans_i": values[0], "morans_p": (values >= values[0]).mean()}


def _doubts(figures: dict[str, float], validation: pd.DataFrame) -> list[str]:
    swaying = validation["site"][validation["cooks_d"] > 1]
    doubts = {
        "The model does hardly better than the mean of the sites. Do not use its maps.": figures[
            "r2"
        ]
        < 0.1,
        "Far from its sites it does no better than their mean.": figures["r2"] >= 0.1
        and figures.get("spatial_r2", 1) <= 0,
        "Its errors cluster (Moran's I), so it lacks something that varies across the city.": figures.get(
            "morans_p", 1
        )
        < 0.01,
        f"Single sites sway it (Cook's D over 1): {some(swaying)}.": len(swaying) > 0,
    }
    return [doubt for doubt, applies in doubts.items() if applies]
