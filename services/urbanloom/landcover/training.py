"""Fit a classifier, and score it on parts of the map that it did not see."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError, some
from urbanloom.landcover.confusion import Confusion
from urbanloom.landcover.learners import LEARNERS, Learner
from urbanloom.landcover.lessons import Lessons
from urbanloom.landcover.model import Model, Usual
from urbanloom.landcover.recipe import HEIGHT
from urbanloom.learning.folds import random_folds, spatial_folds

_FOLDS, _MEMBERS = 5, 8
_LEAST_OBJECTS, _FEW_OBJECTS = 10, 5
_LEAST_PURITY = 0.6
_MOST_ROWS, _SHUFFLED_ROWS = 80_000, 500
_BALANCE = 0.25  # From 0, which draws classes as they come, to 1, which draws them equally.
# An image has few large regions, and a learner that always saw them would learn them by heart.
_HIDDEN_SHARES = {"parent_": 0.2, "grandparent_": 0.4}
# With heights, some networks see only those, colour and edges. They stay right where texture or parents are new.
_PLAIN_SHARE = 3 / 8
_PLAIN = r"(object_|neighbours_)?(?!(grand)?parent_)(brightness|\w+_to_\w+|(relative_)?edges|height|slope|roughness)"


@dataclass(frozen=True)
class Trained:
    model: Model
    confusion: Confusion
    importance: pd.DataFrame
    warnings: list[str]


def train(
    lessons: Lessons,
    classifier: str = "",
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> Trained:
    names, truth, random = lessons.legend.names, lessons.truth, np.random.default_rng(seed)
    predicted, importance = np.zeros(len(truth), int), np.zeros(len(lessons.columns))
    for number, (known, held) in enumerate(folds(lessons, seed)):
        progress(number / (_FOLDS + _MEMBERS))
        model = fit(lessons, known, classifier, seed, members=1)
        scaled = model.usual.scaled(lessons.features[held])
        predicted[held] = model.learner.probabilities(scaled).argmax(axis=1)
        tried = random.permutation(len(scaled))[:_SHUFFLED_ROWS]
        share = held.sum() / lessons.is_original.sum()
        importance += share * _importance(model.learner, scaled[tried], truth[held][tried], random)
    progress(0.5)
    model = fit(lessons, np.ones(len(truth), bool), classifier, seed)
    ranked = pd.DataFrame({"feature": lessons.columns, "importance": importance.round(6)})
    few = [
        name
        for name, count in zip(
            names, np.bincount(truth[lessons.is_original], minlength=len(names)), strict=True
        )
        if count < _FEW_OBJECTS
    ]
    return Trained(
        model,
        lessons.scored(predicted),
        ranked.sort_values("importance", ascending=False, kind="stable"),
        lessons.warnings
        + [f"Under {_FEW_OBJECTS} objects are labelled {some(few, 20)}, so maps will miss that."]
        * bool(few),
    )


def fit(
    lessons: Lessons, objects: Bools, classifier: str, seed: int, members: int = _MEMBERS
) -> Model:
    """A model that learns from only these objects."""
    recipe, random = lessons.recipe, np.random.default_rng(seed)
    has_context = recipe is not None and recipe.features == "context"
    views = np.ones((members, len(lessons.columns)), bool)
    if recipe and has_context and HEIGHT in recipe.bands:
        views[members - round(members * _PLAIN_SHARE) :] = [
            bool(re.match(_PLAIN, name)) for name in lessons.columns
        ]
    features, classes = rows_to_learn(lessons, objects, _MOST_ROWS, seed)
    usual = Usual.of(features)
    scaled = usual.scaled(features)
    for level, share in _HIDDEN_SHARES.items() if recipe else ():
        scaled[
            np.ix_(random.random(len(scaled)) < share, np.char.startswith(lessons.columns, level))
        ] = 0
    kind = LEARNERS[
        (classifier or ("networks" if has_context else "forest")) if np.ptp(classes) else "forest"
    ]
    learner = kind.fit(scaled, classes, len(lessons.legend.names), views, seed)
    return Model(lessons.legend, lessons.columns, recipe, usual, learner)


def folds(lessons: Lessons, seed: int) -> list[tuple[Bools, Bools]]:
    """What each learns from, and what it is scored on."""
    original = lessons.is_original
    if original.sum() < _LEAST_OBJECTS:
        raise InputError(
            f"Only {original.sum()} objects are labelled, and at least {_LEAST_OBJECTS} must be."
        )
    if lessons.xy is None:
        return [(~held, held) for held in random_folds(len(original), _FOLDS, seed)]
    return [
        (~held, held & original)
        for held in spatial_folds(lessons.xy, _FOLDS, seed)
        if (held & original).any()
    ]


def rows_to_learn(lessons: Lessons, objects: Bools, most: int, seed: int) -> tuple[Floats, Ints]:
    """Features and classes of the purer objects. Of too many, it favours large ones and rare classes."""
    pixels, truth = lessons.counts.sum(axis=1), lessons.truth
    pure = objects & (lessons.counts.max(axis=1) / pixels > _LEAST_PURITY)
    if len(chosen := np.flatnonzero(pure if pure.any() else objects)) > most // 2:
        weights = pixels[chosen]
        weights /= np.bincount(truth[chosen], weights)[truth[chosen]] ** _BALANCE
        chosen = np.random.default_rng(seed).choice(chosen, most, p=weights / weights.sum())
    return lessons.features[chosen], truth[chosen]


def _importance(
    learner: Learner, scaled: Floats, truth: Ints, random: np.random.Generator
) -> Floats:
    def belief(features: Floats) -> float:
        return float(learner.probabilities(features)[np.arange(len(truth)), truth].mean())

    whole, others, columns = belief(scaled), random.permutation(scaled), np.arange(scaled.shape[1])
    return np.array(
        [whole - belief(np.where(columns == column, others, scaled)) for column in columns]
    )
