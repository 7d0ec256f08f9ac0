"""Classifiers as plain arrays. Only fitting needs scikit-learn, so a stored one never changes."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints

_HIDDEN_UNITS = 96
_L2_PENALTY = 0.05
_LEARNING_RATE = 0.002
_MAX_GRADIENT_STEPS = 3000
_BATCH_SIZE = 200
# With this bias a class is never chosen.
_ABSENT_CLASS_BIAS = -1e4

_TREES_PER_MEMBER = 100
_MAX_ROWS_PER_TREE = 10_000
_LEFT, _RIGHT = range(2)


@dataclass(frozen=True)
class NetworkEnsemble:
    """Multilayer perceptrons with one hidden layer, whose probabilities are averaged.

    Attributes:
        hidden: The weights of the hidden layers, (networks, features, units).
        hidden_bias: (networks, 1, units).
        output: The weights of the output layers, (networks, units, classes).
        output_bias: (networks, 1, classes).
    """

    kind: ClassVar[str] = "networks"

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def fit(
        cls, features: Floats, classes: Ints, class_count: int, feature_masks: Bools, seed: int
    ) -> "NetworkEnsemble":
        """Fits a network for each member of the ensemble.

        Args:
            features: Standardised, (objects, features).
            classes: The index of each object's class.
            class_count: The size of the legend. Some of its classes may have no object.
            feature_masks: Which features each member sees, (members, features).
            seed: Of the first weights and the order of the batches.

        Returns:
            The ensemble.
        """
        seeds = np.random.SeedSequence(seed).generate_state(len(feature_masks))
        networks = [
            _fit_network(features, classes, class_count, mask, member_seed)
            for mask, member_seed in zip(feature_masks, seeds, strict=True)
        ]
        return cls(*map(np.array, zip(*networks, strict=True)))

    def probabilities(self, features: Floats) -> Floats:
        """Gives each class's probability, (objects, classes), from standardised features."""
        activations = np.maximum(features @ self.hidden + self.hidden_bias, 0)
        logits = activations @ self.output + self.output_bias
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        softmax = odds / odds.sum(axis=-1, keepdims=True)
        return np.asarray(softmax.mean(axis=0))


@dataclass(frozen=True)
class TreeEnsemble:
    """Extremely randomised trees, with the nodes of all trees end to end.

    Attributes:
        roots: Each tree's first node.
        feature: The feature that each node tests.
        threshold: An object goes right if its value is above this.
        children: Each node's left and right child, (nodes, 2), or -1 in a leaf.
        shares: The share of each class in each node, (nodes, classes).
    """

    kind: ClassVar[str] = "forest"

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints
    shares: Floats

    def __post_init__(self) -> None:
        # These arrays may come from a file, and the kernel does not check its indices.
        nodes = len(self.feature)
        if not len(self.threshold) == len(self.shares) == nodes or self.children.shape != (
            nodes,
            2,
        ):
            raise ValueError("the arrays of a forest differ in length")

        is_split = self.children[:, _LEFT] >= 0
        leads_onward = (self.children > np.arange(nodes)[:, None])[is_split].all()
        last_used = max(self.children.max(), self.roots.max())
        if not leads_onward or self.roots.min() < 0 or last_used >= nodes:
            raise ValueError("the nodes of a forest do not form trees")

    @classmethod
    def fit(
        cls, features: Floats, classes: Ints, class_count: int, feature_masks: Bools, seed: int
    ) -> "TreeEnsemble":
        """Grows some trees for each member of the ensemble, and fewer on a large training set.

        Args:
            features: Standardised, (objects, features).
            classes: The index of each object's class.
            class_count: The size of the legend. Some of its classes may have no object.
            feature_masks: A row for each member. Every tree draws from all features regardless.
            seed: Of the trees.

        Returns:
            The ensemble.
        """
        from sklearn.ensemble import ExtraTreesClassifier

        rows = len(classes)
        trees_each = _TREES_PER_MEMBER if rows < _MAX_ROWS_PER_TREE / 2 else _TREES_PER_MEMBER // 3
        forest = ExtraTreesClassifier(len(feature_masks) * trees_each, random_state=seed)
        if rows > _MAX_ROWS_PER_TREE:
            forest.set_params(bootstrap=True, max_samples=_MAX_ROWS_PER_TREE)
        trees = [estimator.tree_ for estimator in forest.fit(features, classes)]

        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum(sizes) - sizes
        within_tree = np.concatenate(
            [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        )
        children = np.where(within_tree < 0, -1, within_tree + np.repeat(roots, sizes)[:, None])
        shares = np.zeros((len(children), class_count), np.float32)
        shares[:, forest.classes_] = np.concatenate([tree.value[:, 0] for tree in trees])
        return cls(
            roots=roots,
            feature=np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            children=children.astype(np.int32),
            shares=shares,
        )

    def probabilities(self, features: Floats) -> Floats:
        """Gives each class's probability, (objects, classes), from standardised features."""
        features = np.ascontiguousarray(features)
        tested = self.feature.clip(0, features.shape[1] - 1)
        return _mean_of_leaves(
            features, self.roots, tested, self.threshold, self.children, self.shares
        )


Classifier = NetworkEnsemble | TreeEnsemble
CLASSIFIERS: dict[str, type[Classifier]] = {
    NetworkEnsemble.kind: NetworkEnsemble,
    TreeEnsemble.kind: TreeEnsemble,
}


def _fit_network(
    features: Floats, classes: Ints, class_count: int, mask: Bools, seed: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """Gives one member's arrays, in the order of the fields of NetworkEnsemble."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    rows_seen = _MAX_GRADIENT_STEPS * min(_BATCH_SIZE, len(classes))
    network = MLPClassifier(
        (_HIDDEN_UNITS,),
        alpha=_L2_PENALTY,
        max_iter=-(-rows_seen // len(classes)),
        learning_rate_init=_LEARNING_RATE,
        random_state=seed,
    )
    # The network is meant to stop before it converges.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(features[:, mask], classes)
    fitted_hidden, fitted_output = network.coefs_
    hidden_bias, fitted_output_bias = network.intercepts_

    hidden = np.zeros((len(mask), _HIDDEN_UNITS), np.float32)
    hidden[mask] = fitted_hidden

    # Of two classes scikit-learn scores only the second, and the first has a logit of 0.
    scored = network.classes_[-network.n_outputs_ :]
    output = np.zeros((_HIDDEN_UNITS, class_count), np.float32)
    output[:, scored] = fitted_output
    output_bias = np.full(class_count, _ABSENT_CLASS_BIAS, np.float32)
    output_bias[network.classes_] = 0
    output_bias[scored] = fitted_output_bias
    return hidden, hidden_bias[None], output, output_bias[None]


@njit(cache=True, nogil=True)
def _mean_of_leaves(
    features: Floats, roots: Ints, feature: Ints, threshold: Floats, children: Ints, shares: Floats
) -> Floats:
    votes = np.zeros((len(features), shares.shape[1]))
    for root in roots:
        for row in range(len(features)):
            node = root
            while children[node, _LEFT] >= 0:
                side = _RIGHT if features[row, feature[node]] > threshold[node] else _LEFT
                node = children[node, side]
            for index in range(shares.shape[1]):
                votes[row, index] += shares[node, index]
    return votes / len(roots)
