"""Fits a model, and scores it on sites that took no part in any of its choices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from urbanloom.air.measurements.averaging import lat_lon_columns
from urbanloom.air.regression import diagnostics, zambelli_regressors
from urbanloom.air.regression.fits import Fit
from urbanloom.air.regression.methods import METHODS
from urbanloom.air.regression.model import LandUseRegression, ModelNotes
from urbanloom.air.regression.sites import Sites
from urbanloom.air.regression.training_set import TrainingSet
from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError
from urbanloom.learning import scores
from urbanloom.learning.folds import random_folds, spatial_folds

_RANDOM_FOLDS = 10
_LEAVE_ONE_OUT_BELOW = 60
_SPATIAL_FOLDS = 5
_LEAST_SITES_FOR_A_FOLD = 6
_INTERVAL_LEVEL = 0.9

# Selects and fits, given the sites and a seed.
Learner = Callable[[Sites, int], Fit]


@dataclass(frozen=True)
class TrainedRegression:
    """A model, and how well it does. Train's response explains each table and figure.

    Attributes:
        model: Fitted to all the sites.
        tables: validation, ranking, coefficients and predictors.
        figures: The scores, such as r2 and spatial_rmse.
        contenders: The R² of other models on the same folds.
        used: The predictors that have an effect, the most important first.
        warnings: What to bear in mind.
    """

    model: LandUseRegression
    tables: dict[str, pd.DataFrame]
    figures: dict[str, float]
    contenders: dict[str, float]
    used: list[str]
    warnings: list[str]


def train(
    training_set: TrainingSet,
    method: str = "best",
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> TrainedRegression:
    """Trains a land use regression, and validates it with all selection inside the folds.

    The 90% interval is the fit's standard error times a factor: the conformal quantile of the
    held-out errors, each divided by its standard error. Its coverage is scored with a factor that
    comes from the other folds alone.

    Args:
        training_set: The sites and their predictors.
        method: "best", "escape", "linear" or "thesis".
        seed: For the folds, and for any regressor that is random.
        progress: Is told the share of the work that is done.
    """
    sites = training_set.sites
    observed = sites.values
    if not np.ptp(observed) or not sites.varying(3):
        raise InputError(
            "Nothing can be learnt: the levels, or else all the predictors, are the same at "
            "nearly every site."
        )

    learn = METHODS[method].learn
    folds = validation_folds(sites, seed)
    predicted, standard_errors = cross_validate(sites, folds, learn, seed, progress)
    standardised = (observed - predicted) / standard_errors
    half_width = np.zeros(len(sites))
    baseline = np.zeros(len(sites))
    for is_held_out in folds:
        factor = scores.conformal_width(standardised[~is_held_out], _INTERVAL_LEVEL)
        half_width[is_held_out] = standard_errors[is_held_out] * factor
        baseline[is_held_out] = observed[~is_held_out].mean()

    interval_factor = float(scores.conformal_width(standardised, _INTERVAL_LEVEL))
    notes = _notes(training_set, method, interval_factor)
    model = LandUseRegression(notes, learn(sites, seed), sites, training_set.land_use)
    fitted, _ = model.fit.predict(sites)

    low = predicted - half_width
    high = predicted + half_width
    validation = pd.DataFrame({"site": training_set.names, "observed": observed})
    validation = validation.assign(predicted=predicted, low=np.maximum(low, 0), high=high)
    figures = {
        "r2": float(scores.r2(observed, predicted)),
        "rmse": _rmse(observed, predicted),
        "mae": float(scores.mae(observed, predicted)),
        "baseline_rmse": _rmse(observed, baseline),
        "fitted_r2": float(scores.r2(observed, fitted)),
        "coverage": float(scores.coverage(observed, low, high)),
    }

    clusters = _clusters(sites, seed)
    if clusters:
        from_afar, _ = cross_validate(sites, clusters, learn, seed)
        validation["predicted_spatial"] = from_afar
        figures["spatial_r2"] = float(scores.r2(observed, from_afar))
        figures["spatial_rmse"] = _rmse(observed, from_afar)
        figures |= diagnostics.morans_i(observed - predicted, sites.xy, seed)

    coefficients, validation["cooks_d"] = diagnostics.coefficient_table(model)
    crs = training_set.measured.crs
    if crs:
        validation = validation.assign(**lat_lon_columns(sites.xy, crs))

    return TrainedRegression(
        model=model,
        tables={
            "validation": validation,
            "ranking": diagnostics.spearman_ranking(sites),
            "coefficients": coefficients,
            "predictors": pd.concat([validation["site"], sites.table], axis=1),
        },
        figures=figures,
        contenders=_score_contenders(sites, folds, seed) if method == "best" else {},
        used=list(coefficients.dropna(subset="importance")["predictor"]),
        warnings=training_set.warnings + diagnostics.warnings(figures, validation),
    )


def validation_folds(sites: Sites, seed: int) -> list[Bools]:
    """The sites that each fold holds out: a random tenth, or one at a time if there are few."""
    count = len(sites) if len(sites) < _LEAVE_ONE_OUT_BELOW else _RANDOM_FOLDS
    return list(random_folds(len(sites), count, seed))


def cross_validate(
    sites: Sites,
    folds: Iterable[Bools],
    learn: Learner,
    seed: int,
    progress: Callable[[float], None] = lambda share: None,
) -> tuple[Floats, Floats]:
    """Predicts each site from a fit that never saw it.

    Args:
        sites: All the sites.
        folds: Which of them each fold holds out. Each must be in one.
        learn: Is given the other sites and the seed.
        seed: For `learn`.
        progress: Is told up to a half, since these folds are about half of a training.

    Returns:
        The levels, which are never below 0, and their standard errors. Each has shape (sites,).
    """
    levels = np.zeros(len(sites))
    standard_errors = np.zeros(len(sites))
    done = 0
    for is_held_out in folds:
        done += int(is_held_out.sum())
        progress(done / len(sites) / 2)
        fit = learn(sites.subset(~is_held_out), seed)
        levels[is_held_out], standard_errors[is_held_out] = fit.predict(sites.subset(is_held_out))
    return levels.clip(0), standard_errors


def _notes(training_set: TrainingSet, method: str, interval_factor: float) -> ModelNotes:
    measured = training_set.measured
    return ModelNotes(
        method=method,
        predictor_set=training_set.predictor_set,
        interval_factor=interval_factor,
        pollutant=measured.pollutant,
        crs=measured.crs.to_wkt() if measured.crs else "",
        unit=measured.unit,
    )


def _rmse(observed: Floats, predicted: Floats) -> float:
    return float(np.sqrt(scores.mse(observed, predicted)))


def _clusters(sites: Sites, seed: int) -> list[Bools]:
    """The spatial folds. There are none if one of them would leave too few sites to learn from."""
    if not sites.are_placed:
        return []
    clusters = list(spatial_folds(sites.xy, _SPATIAL_FOLDS, seed))
    fewest_left = min(np.count_nonzero(~is_held_out) for is_held_out in clusters)
    return clusters if fewest_left >= _LEAST_SITES_FOR_A_FOLD else []


def _score_contenders(sites: Sites, folds: list[Bools], seed: int) -> dict[str, float]:
    learners: dict[str, Learner] = {"escape": METHODS["escape"].learn}
    for regressor in ("ridge", "random forest"):
        learners[regressor] = partial(_learn_without_selection, regressor)

    r2 = {}
    for name, learn in learners.items():
        predicted, _ = cross_validate(sites, folds, learn, seed)
        r2[name] = float(scores.r2(sites.values, predicted))
    return r2


def _learn_without_selection(regressor: str, sites: Sites, seed: int) -> Fit:
    selection = {"columns": sites.varying(1), "regressor": regressor, "seed": seed}
    return zambelli_regressors.fit(sites, selection)
