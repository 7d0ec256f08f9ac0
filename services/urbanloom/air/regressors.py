"""Fitted regressors as plain arrays.

scikit-learn fits them, and its parameters are then copied out. A stored model so gives the same
predictions under any version of that library, and opening one runs no code from the file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

Arrays = Mapping[str, Any]
_LEAF = -1


@dataclass(frozen=True, eq=False)
class LinearRegressor:
    """Predicts x · coefficients + intercept."""

    coefficients: Floats
    intercept: float

    def predict(self, features: Floats) -> Floats:
        return np.asarray(features @ self.coefficients + self.intercept)


@dataclass(frozen=True, eq=False)
class KernelRegressor:
    """Predicts Σ weight · exp(-gamma |x - centre|²) + intercept."""

    centres: Floats
    weights: Floats
    gamma: float
    intercept: float

    def predict(self, features: Floats) -> Floats:
        from scipy.spatial.distance import cdist  # Live sensors have no need of SciPy.

        kernel = np.exp(-self.gamma * cdist(features, self.centres, "sqeuclidean"))
        return np.asarray(kernel @ self.weights + self.intercept)


@dataclass(frozen=True, eq=False)
class NeighboursRegressor:
    """Predicts the mean of the values at the nearest `count` points."""

    points: Floats
    values: Floats
    count: int

    def predict(self, features: Floats) -> Floats:
        nearest = self._index.query(features, self.count, return_distance=False)
        return np.asarray(self.values[nearest].mean(axis=1))

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import KDTree  # It is slow to import.

        # This is the index of KNeighborsRegressor, so that ties are broken in the same way.
        return KDTree(self.points, leaf_size=30)


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """Predicts (offset + the sum of one leaf of each tree) / divisor.

    The nodes of all the trees lie end to end, and a node comes before its children.

    Attributes:
        roots: Each tree's first node.
        feature: The column that each node tests.
        threshold: A value up to this goes left.
        left: The node to the left, or -1 in a leaf.
        right: The node to the right.
        value: What each leaf adds.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    value: Floats
    offset: float
    divisor: float

    def __post_init__(self) -> None:
        # The arrays may come from a damaged file, and the walk down a tree must end.
        inner = np.flatnonzero(self.left != _LEAF)
        if (self.left[inner] <= inner).any() or (self.right[inner] <= inner).any():
            raise ValueError("A tree leads back to an earlier node.")

    def predict(self, features: Floats) -> Floats:
        # scikit-learn chose the thresholds for features of 32 bits.
        features = np.ascontiguousarray(features, np.float32)
        total = np.full(len(features), float(self.offset))
        nodes = (self.feature, self.threshold, self.left, self.right, self.value)
        _add_leaves(total, features, self.roots, *nodes)
        return np.asarray(total / self.divisor)


StoredRegressor = LinearRegressor | KernelRegressor | NeighboursRegressor | TreeEnsemble
_KINDS: dict[str, type[StoredRegressor]] = {
    "linear": LinearRegressor,
    "kernel": KernelRegressor,
    "neighbours": NeighboursRegressor,
    "trees": TreeEnsemble,
}


def copy_trees(
    trees: list[Any], *, offset: float = 0, rate: float = 1, divisor: float = 1
) -> TreeEnsemble:
    """Copies fitted decision trees of scikit-learn. Their leaves are multiplied by `rate`."""
    structures = [tree.tree_ for tree in trees]
    sizes = [structure.node_count for structure in structures]
    roots = np.cumsum(sizes) - sizes
    root_of_node = np.repeat(roots, sizes)

    def joined(name: str) -> Any:
        return np.concatenate([getattr(structure, name) for structure in structures])

    def children(name: str) -> Ints:
        within_tree = joined(name)
        return np.where(within_tree == _LEAF, _LEAF, within_tree + root_of_node).astype(np.int32)

    return TreeEnsemble(
        roots=roots,
        feature=joined("feature").astype(np.int32),
        threshold=joined("threshold"),
        left=children("children_left"),
        right=children("children_right"),
        value=rate * joined("value").ravel(),
        offset=offset,
        divisor=divisor,
    )


def copy_forest(forest: Any) -> TreeEnsemble:
    """Copies a fitted random forest or extra trees, which predict the mean of their trees."""
    return copy_trees(forest.estimators_, divisor=len(forest.estimators_))


def regressor_arrays(regressor: StoredRegressor, name: str) -> dict[str, Any]:
    """The arrays to store for a regressor. Their keys begin with its name."""
    kind = next(kind for kind, known in _KINDS.items() if isinstance(regressor, known))
    arrays = {f"{name}.{field.name}": getattr(regressor, field.name) for field in fields(regressor)}
    return {f"{name}.kind": kind} | arrays


def read_regressor(arrays: Arrays, name: str) -> StoredRegressor:
    """Reverses `regressor_arrays`."""
    kind = _KINDS[read_parameter(arrays, f"{name}.kind")]
    keys = [field.name for field in fields(kind)]
    return kind(**{key: read_parameter(arrays, f"{name}.{key}") for key in keys})


def read_parameter(arrays: Arrays, key: str) -> Any:
    """A stored array, or the plain number or text that was stored as one."""
    array = arrays[key]
    return array if array.ndim else array.item()


@njit(cache=True, nogil=True, boundscheck=True)
def _add_leaves(
    total: Floats,
    features: Floats,
    roots: Ints,
    feature: Ints,
    threshold: Floats,
    left: Ints,
    right: Ints,
    value: Floats,
) -> None:
    for root in roots:
        for row in range(len(features)):
            node = root
            while left[node] != _LEAF:
                goes_left = features[row, feature[node]] <= threshold[node]
                node = left[node] if goes_left else right[node]
            total[row] += value[node]
