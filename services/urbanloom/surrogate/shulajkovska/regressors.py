"""Fits the paper's regressors with scikit-learn, and takes their parameters out as arrays."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.multioutput import RegressorChain
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from urbanloom.arrays import Bools, Floats
from urbanloom.surrogate.shulajkovska.inverse import InverseModel, Standardiser
from urbanloom.surrogate.shulajkovska.predictors import (
    LinearPredictor,
    NearestNeighbours,
    Predictor,
    SupportVectors,
    TreeEnsemble,
)

# The first four predict both hours at once. In a chain, the duration's model is given the start.
# Models of format 1 are migrated by fitting these again, so other settings need another name.
REGRESSORS = {
    "linear": linear_model.LinearRegression(),
    "nearest_neighbours": KNeighborsRegressor(),
    "decision_tree": DecisionTreeRegressor(random_state=0),
    "random_forest": ensemble.RandomForestRegressor(50, random_state=0),
    "linear_svr_chain": RegressorChain(svm.LinearSVR(random_state=0)),
    "gradient_boosting_chain": RegressorChain(
        ensemble.GradientBoostingRegressor(n_estimators=60, random_state=0)
    ),
    "elastic_net_chain": RegressorChain(linear_model.ElasticNet()),
    "sgd_chain": RegressorChain(linear_model.SGDRegressor(random_state=0, eta0=0.002)),
    "svr_chain": RegressorChain(svm.SVR()),
    "bayesian_ridge_chain": RegressorChain(linear_model.BayesianRidge()),
}


def fit_hours(regressor: str, kpis: Floats, hours: Floats) -> Pipeline:
    """Fit one of `REGRESSORS`, on standardised KPIs, to the start hour and the duration."""
    with _ignoring_convergence():
        return make_pipeline(StandardScaler(), clone(REGRESSORS[regressor])).fit(kpis, hours)


def fit_inverse(regressor: str, kpis: Floats, hours: Floats, closed: Bools) -> InverseModel:
    """Fit the inverse model of Shulajkovska et al. (2023).

    The hours are regressed on the KPIs. Each area then has a logistic regression of its own, on
    the KPIs and the true hours.

    Args:
        regressor: The name in `REGRESSORS` of the model for the hours.
        kpis: Each run's changes, with shape (runs, features).
        hours: Each run's start hour and duration in hours, with shape (runs, 2).
        closed: Whether each run closed each area, with shape (runs, areas).

    Returns:
        The model as plain arrays.
    """
    kpi_scaler, hour_model = fit_hours(regressor, kpis, hours).named_steps.values()
    if isinstance(hour_model, KNeighborsRegressor):
        hour_chain: list[Predictor] = [NearestNeighbours(kpi_scaler.transform(kpis), hours)]
    elif isinstance(hour_model, RegressorChain):
        hour_chain = [_as_arrays(estimator) for estimator in hour_model.estimators_]
    else:
        hour_chain = [_as_arrays(hour_model)]

    area_scaler = StandardScaler()
    area_inputs = area_scaler.fit_transform(np.column_stack([kpis, hours]))
    return InverseModel(
        kpi_scaler=Standardiser(kpi_scaler.mean_, kpi_scaler.scale_),
        hour_chain=tuple(hour_chain),
        area_scaler=Standardiser(area_scaler.mean_, area_scaler.scale_),
        area_logits=_fit_area_logits(area_inputs, closed),
    )


def _fit_area_logits(inputs: Floats, closed: Bools) -> LinearPredictor:
    coefficients = np.zeros((inputs.shape[1], closed.shape[1]))
    # An area that every run closed, or that none did, has a probability of 1 or 0.
    intercept = np.where(closed[0], np.inf, -np.inf)

    for area in np.flatnonzero(closed.any(axis=0) & ~closed.all(axis=0)):
        with _ignoring_convergence():
            logistic = linear_model.LogisticRegression(C=100, max_iter=300)
            logistic.fit(inputs, closed[:, area])
        coefficients[:, area] = logistic.coef_.ravel()
        intercept[area] = logistic.intercept_.item()
    return LinearPredictor(coefficients, intercept)


def _as_arrays(estimator: Any) -> Predictor:
    if isinstance(estimator, DecisionTreeRegressor):
        return _tree_ensemble([estimator], weight=1)
    if isinstance(estimator, ensemble.RandomForestRegressor):
        return _tree_ensemble(estimator.estimators_, weight=1 / len(estimator.estimators_))
    if isinstance(estimator, ensemble.GradientBoostingRegressor):
        first_guess = estimator.init_.constant_.item()
        return _tree_ensemble(estimator.estimators_.ravel(), estimator.learning_rate, first_guess)
    if isinstance(estimator, svm.SVR):
        return SupportVectors(
            vectors=estimator.support_vectors_,
            weights=estimator.dual_coef_.T,
            gamma=np.array(estimator._gamma),  # The public attribute only says "scale".
            intercept=estimator.intercept_,
        )
    return LinearPredictor(np.atleast_2d(estimator.coef_).T, np.atleast_1d(estimator.intercept_))


def _tree_ensemble(
    estimators: Sequence[DecisionTreeRegressor], weight: float, intercept: float = 0
) -> TreeEnsemble:
    trees = [estimator.tree_ for estimator in estimators]
    sizes = np.array([tree.node_count for tree in trees])
    roots = np.cumsum(sizes) - sizes
    root_of_node = np.repeat(roots, sizes)

    value = np.concatenate([tree.value.squeeze(axis=2) for tree in trees])
    return TreeEnsemble(
        roots=roots,
        feature=np.concatenate([tree.feature for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        left=root_of_node + np.concatenate([tree.children_left for tree in trees]),
        right=root_of_node + np.concatenate([tree.children_right for tree in trees]),
        value=weight * value,
        intercept=np.full(value.shape[1], intercept, float),
    )


@contextmanager
def _ignoring_convergence() -> Iterator[None]:
    """A regressor that has not converged is judged by its held-out error, like any other."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
