"""Fitting a classifier, and scoring it on parts of the map that it did not see."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError, some
from urbanloom.landcover.confusion import ConfusionMatrix
from urbanloom.landcover.image_settings import HEIGHT
from urbanloom.landcover.training.classifiers import (
    CLASSIFIERS,
    Classifier,
    NetworkEnsemble,
    TreeEnsemble,
)
from urbanloom.landcover.training.model import LandCoverModel
from urbanloom.landcover.training.scaling import FeatureScaler
from urbanloom.landcover.training.training_set import ObjectTrainingSet
from urbanloom.learning.folds import random_folds, spatial_folds

_FOLDS = 5
_MEMBERS = 8
_MIN_OBJECTS = 10
_MIN_OBJECTS_PER_CLASS = 5
# An object is learnt only if more than this share of its labelled pixels is of one class.
_MIN_PURITY = 0.6
_MAX_ROWS = 80_000
_IMPORTANCE_ROWS = 500
# At 0, classes are drawn as they come. At 1, they are drawn equally.
_CLASS_BALANCE = 0.25
# The share of the rows in which each level's features are hidden. An image has few large regions,
# and a classifier that always saw them would learn them by heart.
_DROPOUT = {"parent_": 0.2, "grandparent_": 0.4}
# Given heights, some networks see only those, colour and edges. They stay right where an object's
# texture or parents are unfamiliar.
_BASIC_MEMBER_SHARE = 3 / 8
_BASIC_FEATURE = re.compile(
    r"(object_|neighbours_)?(?!(grand)?parent_)"
    r"(brightness|\w+_to_\w+|(relative_)?edges|height|slope|roughness)"
)


class Fold(NamedTuple):
    """Which objects a fold learns from, and which it is scored on."""

    is_learnt: Bools
    is_held_out: Bools


@dataclass(frozen=True)
class TrainingResult:
    """A model, and how well its kind does in cross-validation.

    Attributes:
        model: Fitted to all the objects.
        confusion: Of the held-out objects, in labelled pixels.
        importance: Each feature's permutation importance, the greatest first.
        warnings: What the user should know.
    """

    model: LandCoverModel
    confusion: ConfusionMatrix
    importance: pd.DataFrame
    warnings: list[str]


def train(
    training_set: ObjectTrainingSet,
    classifier: str = "",
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> TrainingResult:
    """Cross-validates a classifier in five folds, and then fits it to all the objects.

    A feature's importance is the fall in the mean probability of the true class when the feature
    is shuffled among held-out objects. For speed, a fold's ensemble has one member and not eight.

    Args:
        training_set: The labelled objects.
        classifier: "networks" or "forest". By default, networks for the context features.
        seed: Of the folds, the sampling and the classifier.
        progress: Called with the share of the work that is done.

    Returns:
        The model and its scores.
    """
    classes = training_set.classes
    random_stream = np.random.default_rng(seed)
    predicted = np.zeros(len(classes), int)
    importance = np.zeros(len(training_set.columns))
    for number, (is_learnt, is_held_out) in enumerate(make_folds(training_set, seed)):
        progress(number / (_FOLDS + _MEMBERS))
        model = fit(training_set, is_learnt, classifier, seed, members=1)
        features = model.scaler.standardise(training_set.features[is_held_out])
        predicted[is_held_out] = model.classifier.probabilities(features).argmax(axis=1)

        sample = random_stream.permutation(len(features))[:_IMPORTANCE_ROWS]
        fold_share = is_held_out.sum() / training_set.is_original.sum()
        importance += fold_share * _permutation_importance(
            model.classifier, features[sample], classes[is_held_out][sample], random_stream
        )

    progress(0.5)
    ranking = pd.DataFrame({"feature": training_set.columns, "importance": importance.round(6)})
    return TrainingResult(
        model=fit(training_set, np.ones(len(classes), bool), classifier, seed),
        confusion=training_set.confusion(predicted),
        importance=ranking.sort_values("importance", ascending=False, kind="stable"),
        warnings=training_set.warnings + _warn_of_rare_classes(training_set),
    )


def fit(
    training_set: ObjectTrainingSet,
    is_learnt: Bools,
    classifier: str,
    seed: int,
    members: int = _MEMBERS,
) -> LandCoverModel:
    """Fits a model to some of the objects.

    Args:
        training_set: The labelled objects.
        is_learnt: Which of them the model may learn from.
        classifier: "networks", "forest", or "" for the default.
        seed: Of the sampling and the classifier.
        members: The size of the ensemble.

    Returns:
        The model.
    """
    settings = training_set.settings
    columns = training_set.columns
    has_context = settings is not None and settings.features == "context"

    feature_masks = np.ones((members, len(columns)), bool)
    if settings and has_context and HEIGHT in settings.bands:
        first_basic = members - round(members * _BASIC_MEMBER_SHARE)
        feature_masks[first_basic:] = [bool(_BASIC_FEATURE.match(name)) for name in columns]

    features, classes = sample_rows(training_set, is_learnt, _MAX_ROWS, seed)
    scaler = FeatureScaler.fit(features)
    standardised = scaler.standardise(features)
    if settings:
        random_stream = np.random.default_rng(seed)
        for prefix, share in _DROPOUT.items():
            is_hidden = random_stream.random(len(standardised)) < share
            standardised[np.ix_(is_hidden, np.char.startswith(columns, prefix))] = 0

    kind = classifier or (NetworkEnsemble.kind if has_context else TreeEnsemble.kind)
    if not np.ptp(classes):
        # A fold may hold a single class, which a network cannot be fitted to.
        kind = TreeEnsemble.kind
    class_count = len(training_set.legend.names)
    fitted = CLASSIFIERS[kind].fit(standardised, classes, class_count, feature_masks, seed)
    return LandCoverModel(training_set.legend, columns, settings, scaler, fitted)


def make_folds(training_set: ObjectTrainingSet, seed: int) -> list[Fold]:
    """Splits the objects for cross-validation: in space if they have places, else at random.

    Args:
        training_set: The labelled objects.
        seed: Of the split.

    Returns:
        The folds. Augmented variants of a held-out place are neither learnt nor scored.
    """
    is_original = training_set.is_original
    if is_original.sum() < _MIN_OBJECTS:
        raise InputError(
            f"Only {is_original.sum()} objects are labelled, and at least {_MIN_OBJECTS} must be."
        )

    if training_set.xy is None:
        parts = random_folds(len(is_original), _FOLDS, seed)
    else:
        parts = spatial_folds(training_set.xy, _FOLDS, seed)
    folds = [Fold(is_learnt=~part, is_held_out=part & is_original) for part in parts]
    return [fold for fold in folds if fold.is_held_out.any()]


def sample_rows(
    training_set: ObjectTrainingSet, is_learnt: Bools, size: int, seed: int
) -> tuple[Floats, Ints]:
    """Chooses the rows that a classifier is fitted to, from the objects that are mostly one class.

    If those are more than half of `size`, then `size` rows are drawn with replacement. An object's
    weight is its labelled pixels, over the fourth root of those of its class.

    Args:
        training_set: The labelled objects.
        is_learnt: Which of them may be chosen.
        size: The number of rows to draw.
        seed: Of the draw.

    Returns:
        The features, (rows, features), and the index of each row's class.
    """
    classes = training_set.classes
    pixels = training_set.label_counts.sum(axis=1)
    purity = training_set.label_counts.max(axis=1) / pixels
    is_pure = is_learnt & (purity > _MIN_PURITY)
    chosen = np.flatnonzero(is_pure if is_pure.any() else is_learnt)

    if len(chosen) > size // 2:
        class_pixels = np.bincount(classes[chosen], pixels[chosen])
        weights = pixels[chosen] / class_pixels[classes[chosen]] ** _CLASS_BALANCE
        chosen = np.random.default_rng(seed).choice(chosen, size, p=weights / weights.sum())
    return training_set.features[chosen], classes[chosen]


def _permutation_importance(
    classifier: Classifier, features: Floats, classes: Ints, random_stream: np.random.Generator
) -> Floats:
    def true_class_probability(rows: Floats) -> float:
        return float(classifier.probabilities(rows)[np.arange(len(classes)), classes].mean())

    intact = true_class_probability(features)
    shuffled = random_stream.permutation(features)
    columns = np.arange(features.shape[1])
    importance = np.zeros(len(columns))
    for column in columns:
        with_one_shuffled = np.where(columns == column, shuffled, features)
        importance[column] = intact - true_class_probability(with_one_shuffled)
    return importance


def _warn_of_rare_classes(training_set: ObjectTrainingSet) -> list[str]:
    names = np.array(training_set.legend.names)
    counts = np.bincount(training_set.classes[training_set.is_original], minlength=len(names))
    rare = names[counts < _MIN_OBJECTS_PER_CLASS]
    if not len(rare):
        return []
    return [
        f"Under {_MIN_OBJECTS_PER_CLASS} objects are labelled {some(rare, 20)}, "
        "so maps will miss that."
    ]
