"""The inverse model of Shulajkovska et al. (2023): from KPIs to a start and a duration, and from all three to areas."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import RegressorChain
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from urbanloom.arrays import Bools, Floats

# The first four predict both hours at once. The others are chains: the duration is given the start.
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


@contextmanager
def _quietly() -> Iterator[None]:
    """A learner that has not converged is judged by its held-out error like any other."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "Label .* is present in all training examples")
        yield


def fit_hours(regressor: str, kpis: Floats, hours: Floats) -> Any:
    with _quietly():
        return make_pipeline(StandardScaler(), clone(REGRESSORS[regressor])).fit(kpis, hours)


@dataclass(frozen=True)
class Inverse:
    hours: Any
    areas: Any

    @classmethod
    def fit(cls, regressor: str, kpis: Floats, hours: Floats, closed: Bools) -> "Inverse":
        """Each area has a logistic regression of its own."""
        by_area = OneVsRestClassifier(linear_model.LogisticRegression(C=100, max_iter=300))
        with _quietly():
            # A spare label keeps the problem multi-label where there is only one area.
            labels = np.column_stack([closed, np.zeros(len(closed), bool)])
            areas = make_pipeline(StandardScaler(), by_area).fit(
                np.column_stack([kpis, hours]), labels
            )
        return cls(fit_hours(regressor, kpis, hours), areas)

    def predict(self, kpis: Floats) -> tuple[Floats, Bools]:
        """The hours, and which areas to close: always at least the likeliest."""
        hours = self.hours.predict(kpis)
        chance = self.areas.predict_proba(np.column_stack([kpis, hours]))[:, :-1]
        return hours, (chance > 0.5) | (
            np.arange(chance.shape[1]) == chance.argmax(axis=1, keepdims=True)
        )
