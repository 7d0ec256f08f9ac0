"""The thesis's pipeline: a Spearman screen, recursive elimination, and the best of 18 regressors."""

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

from urbanloom.air.regression.sites import Choice, Fit, Sites
from urbanloom.arrays import Floats
from urbanloom.learning.folds import random_folds

_SCREEN, _LEAST_SCREENED, _KEPT, _INNER_FOLDS = 0.4, 5, 10, 3


def regressors(seed: int) -> dict[str, Any]:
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


def choose(sites: Sites, seed: int) -> Choice:
    columns = np.array(sites.varying(2))
    strength = np.abs(
        stats.zscore(stats.rankdata(sites.values))
        @ stats.zscore(stats.rankdata(sites.of(list(columns)), axis=0))
    ) / len(sites)
    columns = columns[
        np.argsort(-strength, kind="stable")[: max((strength >= _SCREEN).sum(), _LEAST_SCREENED)]
    ]
    features, target = stats.zscore(sites.of(list(columns))), stats.zscore(sites.values)
    if len(columns) > _KEPT:
        kept = (
            RFE(linear_model.Ridge(len(sites) / 4), n_features_to_select=_KEPT, step=0.1)
            .fit(features, target)
            .support_
        )
        columns, features = columns[kept], features[:, kept]
    errors = dict.fromkeys(regressors(seed), 0.0)
    for held in random_folds(len(sites), _INNER_FOLDS, seed):
        for name, regressor in regressors(seed).items():
            predicted = _fitted(regressor, features[~held], target[~held]).predict(features[held])
            errors[name] += np.square(predicted.ravel() - target[held]).sum()
    return {
        "columns": columns.tolist(),
        "regressor": min(errors, key=errors.__getitem__),
        "seed": seed,
    }


class Regressor(Fit):
    def __init__(self, sites: Sites, choice: Choice) -> None:
        super().__init__(sites, choice["columns"])
        self.name, unit = choice["regressor"], self.unit(sites.of(self.columns))
        self._middle, self._spread, self._values = unit.mean(axis=0), unit.std(axis=0), sites.values
        self._regressor = _fitted(
            regressors(choice["seed"])[self.name], stats.zscore(unit), stats.zscore(sites.values)
        )

    def estimate(self, unit: Floats, place: Floats) -> tuple[Floats, Floats]:
        predicted, spread = (
            self._regressor.predict((unit - self._middle) / self._spread).ravel(),
            self._values.std(),
        )
        return self._values.mean() + spread * predicted, np.full(len(unit), spread)


def _fitted(regressor: Any, features: Floats, target: Floats) -> Any:
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return regressor.fit(features, target)
