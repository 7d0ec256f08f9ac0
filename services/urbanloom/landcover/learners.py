"""Classifiers as plain arrays. Only fitting them needs scikit-learn."""

import warnings
from dataclasses import dataclass

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints

_HIDDEN, _PENALTY, _STEPS, _BATCH = 96, 0.05, 3000, 200
_TREES_EACH, _ROWS_EACH = 100, 10_000


@dataclass(frozen=True)
class Networks:
    """The first axis of each array counts the networks."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def fit(
        cls, features: Floats, truth: Ints, classes: int, views: Bools, seed: int
    ) -> "Networks":
        """A network for each row of `views`, which marks the features that it sees."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        epochs, parts = -(-_STEPS * min(_BATCH, len(truth)) // len(truth)), []
        for view, member_seed in zip(
            views, np.random.SeedSequence(seed).generate_state(len(views)), strict=True
        ):
            network = MLPClassifier(
                (_HIDDEN,),
                alpha=_PENALTY,
                max_iter=epochs,
                learning_rate_init=0.002,
                random_state=member_seed,
            )
            with warnings.catch_warnings(
                action="ignore", category=ConvergenceWarning
            ):  # Stopping early is meant.
                network.fit(features[:, view], truth)
            # A class that a fold lacks is never chosen. Of two classes, scikit-learn scores only the second.
            output, bias = (
                np.zeros((_HIDDEN, classes), np.float32),
                np.full(classes, -1e4, np.float32),
            )
            scored, bias[network.classes_] = network.classes_[-network.n_outputs_ :], 0
            output[:, scored], bias[scored] = network.coefs_[1], network.intercepts_[1]
            hidden = np.zeros((len(view), _HIDDEN), np.float32)
            hidden[view] = network.coefs_[0]
            parts.append((hidden, network.intercepts_[0][None], output, bias[None]))
        return cls(*map(np.array, zip(*parts, strict=True)))

    def probabilities(self, features: Floats) -> Floats:
        scores = (
            np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output
            + self.output_bias
        )
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return np.asarray((odds / odds.sum(axis=-1, keepdims=True)).mean(axis=0))


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end."""

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints  # Left and right, or -1 in a leaf.
    shares: Floats

    def __post_init__(self) -> None:
        # The kernel trusts these, and they come from a file.
        nodes, is_inner = len(self.feature), self.children[:, 0] >= 0
        is_whole = len(self.threshold) == len(self.shares) == nodes and self.children.shape == (
            nodes,
            2,
        )
        leads_on = (self.children > np.arange(nodes)[:, None])[
            is_inner
        ].all() and self.children.max() < nodes
        if not (is_whole and leads_on and 0 <= self.roots.min() <= self.roots.max() < nodes):
            raise ValueError("not a forest")

    @classmethod
    def fit(cls, features: Floats, truth: Ints, classes: int, views: Bools, seed: int) -> "Forest":
        """Some trees for each of the `views`. All of them draw from every feature."""
        from sklearn.ensemble import ExtraTreesClassifier

        options = {"bootstrap": True, "max_samples": _ROWS_EACH} if len(truth) > _ROWS_EACH else {}
        count = len(views) * (_TREES_EACH if len(truth) < _ROWS_EACH / 2 else _TREES_EACH // 3)
        forest = ExtraTreesClassifier(count, random_state=seed, **options)
        trees = [tree.tree_ for tree in forest.fit(features, truth)]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum(sizes) - sizes
        children = np.concatenate(
            [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        )
        shares = np.zeros((len(children), classes), np.float32)
        shares[:, forest.classes_] = np.concatenate([tree.value[:, 0] for tree in trees])
        return cls(
            roots,
            np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.where(children < 0, -1, children + np.repeat(roots, sizes)[:, None]).astype(
                np.int32
            ),
            shares,
        )

    def probabilities(self, features: Floats) -> Floats:
        feature = self.feature.clip(0, features.shape[1] - 1)
        return _votes(
            np.ascontiguousarray(features),
            self.roots,
            feature,
            self.threshold,
            self.children,
            self.shares,
        )


Learner = Networks | Forest
LEARNERS: dict[str, type[Networks] | type[Forest]] = {"networks": Networks, "forest": Forest}


@njit(cache=True, nogil=True)
def _votes(
    features: Floats, roots: Ints, feature: Ints, threshold: Floats, children: Ints, shares: Floats
) -> Floats:
    votes = np.zeros((len(features), shares.shape[1]))
    for root in roots:
        for row in range(len(features)):
            node = root
            while children[node, 0] >= 0:
                node = children[node, int(features[row, feature[node]] > threshold[node])]
            for kind in range(shares.shape[1]):
                votes[row, kind] += shares[node, kind]
    return votes / len(roots)
