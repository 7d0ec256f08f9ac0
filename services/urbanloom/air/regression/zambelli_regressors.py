"""Zambelli's (2015) pipeline: a Spearman screen, elimination, and the best of 18 regressors."""

import warnings
from typing import Any

import numpy as np
from scipy import stats
from sklearn import (
    config_context,
    cross_decomposition,
    ensemble,
    kernel_ridge,
    linear_model,
    neighbors,
    svm,
    tree,
)
from sklearn.feature_selection import RFE

from urbanloom.air.regression.fits import Selection, StandardisedFit, scale_to_range
from urbanloom.air.regression.sites import Sites
from urbanloom.air.regressors import (
    KernelRegressor,
    LinearRegressor,
    NeighboursRegressor,
    StoredRegressor,
    copy_forest,
    copy_trees,
)
from urbanloom.arrays import Floats, Objects
from urbanloom.learning.folds import random_folds

_LEAST_SPEARMAN = 0.4
_LEAST_SCREENED = 5
_KEPT_PREDICTORS = 10
_INNER_FOLDS = 3


def _candidates(seed: int) -> dict[str, Any]:
    return {
        "least squares": linear_model.LinearRegression(),
        "ridge": linear_model.RidgeCV(np.logspace(-1, 4, 11)),
        "lasso": linear_model.Lasso(0.05),
        "elastic net": linear_model.ElasticNet(0.1),
        "least angle": linear_model.Lars(n_nonzero_coefs=4),
        "orthogonal matching pursuit": linear_model.OrthogonalMatchingPursuit(),
        "Bayesian ridge": linear_model.BayesianRidge(),
        "automatic relevance": linear_model.ARDRegression(max_iter=30),
        "stochastic gradient descent": linear_model.SGDRegressor(random_state=seed),
        "Huber": linear_model.HuberRegressor(alpha=1),
        "partial least squares": cross_decomposition.PLSRegression(1),
        "kernel ridge": kernel_ridge.KernelRidge(kernel="rbf"),
        "linear support vectors": svm.SVR(kernel="linear", C=0.3),
        "radial support vectors": svm.SVR(),
        "nearest neighbours": neighbors.KNeighborsRegressor(3),
        "decision tree": tree.DecisionTreeRegressor(min_samples_leaf=4, random_state=seed),
        "random forest": ensemble.RandomForestRegressor(
            20, min_samples_leaf=3, max_features=1 / 3, random_state=seed
        ),
        "gradient boosting": ensemble.GradientBoostingRegressor(
            n_estimators=20, learning_rate=0.2, max_depth=2, random_state=seed
        ),
    }


def select(sites: Sites, seed: int) -> Selection:
    """Selects predictors and a regressor as Zambelli (2015) did.

    Predictors pass if their Spearman correlation with the level is at least 0.4 in size, and the
    best five always do. Recursive elimination with ridge regression leaves ten. The regressor with
    the least squared error in three folds is chosen.

    Args:
        sites: The training set.
        seed: For the folds and the regressors.

    Returns:
        The predictors, the regressor's name and the seed.
    """
    columns = _screen(sites)
    features = stats.zscore(sites.features(list(columns)))
    target = stats.zscore(sites.values)

    if len(columns) > _KEPT_PREDICTORS:
        ridge = linear_model.Ridge(len(sites) / 4)
        elimination = RFE(ridge, n_features_to_select=_KEPT_PREDICTORS, step=0.1)
        is_kept = elimination.fit(features, target).support_
        columns = columns[is_kept]
        features = features[:, is_kept]

    squared_errors = dict.fromkeys(_candidates(seed), 0.0)
    for is_held_out in random_folds(len(sites), _INNER_FOLDS, seed):
        for name, regressor in _candidates(seed).items():
            _fit_quietly(regressor, features[~is_held_out], target[~is_held_out])
            predicted = regressor.predict(features[is_held_out]).ravel()
            squared_errors[name] += np.square(predicted - target[is_held_out]).sum()

    best = min(squared_errors, key=squared_errors.__getitem__)
    return {"columns": columns.tolist(), "regressor": best, "seed": seed}


def fit(sites: Sites, selection: Selection) -> StandardisedFit:
    """Fits the selected regressor to standardised predictors and levels."""
    scaled, low, span = scale_to_range(sites.features(selection["columns"]))
    features = stats.zscore(scaled)
    target = stats.zscore(sites.values)
    regressor = _candidates(selection["seed"])[selection["regressor"]]
    _fit_quietly(regressor, features, target)

    return StandardisedFit(
        name=selection["regressor"],
        columns=selection["columns"],
        low=low,
        span=span,
        regressor=_copy_parameters(regressor, features, target),
        scaled_mean=scaled.mean(axis=0),
        scaled_deviation=scaled.std(axis=0),
        level_mean=float(sites.values.mean()),
        level_deviation=float(sites.values.std()),
    )


def _screen(sites: Sites) -> Objects:
    """The predictors that pass the screen, the strongest first."""
    columns = sites.varying(2)
    level_ranks = stats.zscore(stats.rankdata(sites.values))
    predictor_ranks = stats.zscore(stats.rankdata(sites.features(columns), axis=0))
    strength = np.abs(level_ranks @ predictor_ranks) / len(sites)

    count = max(np.count_nonzero(strength >= _LEAST_SPEARMAN), _LEAST_SCREENED)
    strongest_first = np.argsort(-strength, kind="stable")
    return np.array(columns)[strongest_first[:count]]


def _fit_quietly(regressor: Any, features: Floats, target: Floats) -> None:
    """Some regressors do not converge on a few sites, and then simply lose the comparison."""
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        regressor.fit(features, target)


def _copy_parameters(regressor: Any, features: Floats, target: Floats) -> StoredRegressor:
    """The same regressor as plain arrays. The gammas are scikit-learn's documented defaults."""
    count = features.shape[1]
    if isinstance(regressor, ensemble.RandomForestRegressor):
        return copy_forest(regressor)
    if isinstance(regressor, ensemble.GradientBoostingRegressor):
        trees = list(regressor.estimators_.ravel())
        return copy_trees(
            trees, offset=regressor.init_.constant_.item(), rate=regressor.learning_rate
        )
    if isinstance(regressor, tree.DecisionTreeRegressor):
        return copy_trees([regressor])
    if isinstance(regressor, neighbors.KNeighborsRegressor):
        return NeighboursRegressor(features, target, regressor.n_neighbors)
    if isinstance(regressor, kernel_ridge.KernelRidge):
        return KernelRegressor(features, regressor.dual_coef_, gamma=1 / count, intercept=0)
    if isinstance(regressor, svm.SVR) and regressor.kernel == "rbf":
        return KernelRegressor(
            centres=regressor.support_vectors_,
            weights=regressor.dual_coef_.ravel(),
            gamma=1 / (count * float(features.var())),
            intercept=regressor.intercept_.item(),
        )

    # All the others are linear.
    intercept = regressor.predict(np.zeros((1, count))).item()
    return LinearRegressor(np.ravel(regressor.coef_), intercept)
