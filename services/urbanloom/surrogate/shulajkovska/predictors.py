"""Fitted regressors as plain arrays.

They need no learning library, so a stored model's answers do not depend on its version. Each
maps inputs of shape (rows, features) to outputs of shape (rows, outputs).
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from urbanloom.arrays import Floats, Ints

_NEIGHBOURS = 5


@dataclass(frozen=True)
class LinearPredictor:
    """y = x @ coefficients + intercept."""

    coefficients: Floats  # Shape (features, outputs).
    intercept: Floats  # Shape (outputs,).

    def predict(self, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self.coefficients + self.intercept)


@dataclass(frozen=True)
class TreeEnsemble:
    """y = intercept + the sum of the leaves that x reaches, one in each tree.

    The trees' nodes lie end to end. A forest's averaging and boosting's learning rate are already
    part of the leaves' values.
    """

    roots: Ints  # Each tree's first node.
    feature: Ints  # The input that each node tests, or a negative number for a leaf.
    threshold: Floats
    left: Ints  # The next node if the input is at most the threshold.
    right: Ints
    value: Floats  # Shape (nodes, outputs).
    intercept: Floats  # Shape (outputs,).

    def __post_init__(self) -> None:
        splits = np.flatnonzero(self.feature >= 0)
        if (self.left[splits] <= splits).any() or (self.right[splits] <= splits).any():
            raise ValueError("A node leads back to an earlier one, so its tree might never end.")

    def predict(self, inputs: Floats) -> Floats:
        inputs = inputs.astype(np.float32)  # The thresholds were chosen at this precision.
        node = np.tile(self.roots, (len(inputs), 1))
        while (self.feature[node] >= 0).any():
            row, tree = np.nonzero(self.feature[node] >= 0)
            split = node[row, tree]
            goes_left = inputs[row, self.feature[split]] <= self.threshold[split]
            node[row, tree] = np.where(goes_left, self.left[split], self.right[split])
        return np.asarray(self.intercept + self.value[node].sum(axis=1))


@dataclass(frozen=True)
class SupportVectors:
    """y = intercept + sum(weight[i] * exp(-gamma * |x - vector[i]|²))."""

    vectors: Floats  # Shape (vectors, features).
    weights: Floats  # Shape (vectors, outputs).
    gamma: Floats  # One number.
    intercept: Floats  # Shape (outputs,).

    def predict(self, inputs: Floats) -> Floats:
        kernel = np.exp(-self.gamma * cdist(inputs, self.vectors, "sqeuclidean"))
        return np.asarray(kernel @ self.weights + self.intercept)


@dataclass(frozen=True)
class NearestNeighbours:
    """y = the mean target of the five nearest points. Of equally near points, the first count."""

    points: Floats  # Shape (points, features).
    targets: Floats  # Shape (points, outputs).

    def predict(self, inputs: Floats) -> Floats:
        nearest_first = np.argsort(cdist(inputs, self.points), axis=1, kind="stable")
        return np.asarray(self.targets[nearest_first[:, :_NEIGHBOURS]].mean(axis=1))


@dataclass(frozen=True)
class Format1Neighbours(NearestNeighbours):
    """Nearest neighbours in a model of format 1, which left ties to scikit-learn's search.

    Ties are common, since all policies that touch no traffic have the same KPIs.
    """

    def predict(self, inputs: Floats) -> Floats:
        from sklearn.neighbors import KNeighborsRegressor  # It is slow to import.

        search = KNeighborsRegressor(_NEIGHBOURS).fit(self.points, self.targets)
        return np.asarray(search.predict(inputs))


Predictor = LinearPredictor | TreeEnsemble | SupportVectors | NearestNeighbours

# The names under which they are stored.
PREDICTOR_KINDS: dict[str, type[Predictor]] = {
    "linear": LinearPredictor,
    "trees": TreeEnsemble,
    "support_vectors": SupportVectors,
    "neighbours": NearestNeighbours,
    "format_1_neighbours": Format1Neighbours,
}
