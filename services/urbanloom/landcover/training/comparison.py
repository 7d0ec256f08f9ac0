"""Ten families of classifier, scored on the same rows and folds."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree

from urbanloom.landcover.training.fitting import make_folds, sample_rows
from urbanloom.landcover.training.scaling import FeatureScaler
from urbanloom.landcover.training.training_set import ObjectTrainingSet

# The time of a support vector machine grows with the square of the rows.
_MAX_ROWS = 4000


def compare_classifiers(
    training_set: ObjectTrainingSet, seed: int, progress: Callable[[float], None]
) -> pd.DataFrame:
    """Cross-validates each family of classifier.

    Args:
        training_set: The labelled objects.
        seed: Of the folds, the sampling and the classifiers.
        progress: Called with the share of the folds that is done.

    Returns:
        A row for each family with its accuracy, kappa and mean IoU, the most accurate first.
    """
    object_count = len(training_set.features)
    predicted = {name: np.zeros(object_count, int) for name in _families(seed)}
    folds = make_folds(training_set, seed)
    for number, (is_learnt, is_held_out) in enumerate(folds):
        progress(number / len(folds))
        features, classes = sample_rows(training_set, is_learnt, _MAX_ROWS, seed)
        scaler = FeatureScaler.fit(features)
        learnt = scaler.standardise(features)
        held_out = scaler.standardise(training_set.features[is_held_out])

        for name, classifier in _families(seed).items():
            if not np.ptp(classes):
                # Most families cannot be fitted to a single class.
                predicted[name][is_held_out] = classes[0]
                continue
            with warnings.catch_warnings(action="ignore"):
                predicted[name][is_held_out] = classifier.fit(learnt, classes).predict(held_out)

    rows = [
        {"classifier": name, **training_set.confusion(predictions).scores()}
        for name, predictions in predicted.items()
    ]
    table = pd.DataFrame(rows).drop(columns="baseline_accuracy")
    return table.sort_values("accuracy", ascending=False, kind="stable")


def _families(seed: int) -> dict[str, Any]:
    discriminant = discriminant_analysis.LinearDiscriminantAnalysis("lsqr", shrinkage=0.1)
    boosting = ensemble.HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=30,
        max_bins=32,
        max_features=0.2,
        min_samples_leaf=5,
        random_state=seed,
    )
    return {
        "stochastic gradient descent": linear_model.SGDClassifier(random_state=seed),
        "nearest neighbours": neighbors.KNeighborsClassifier(3),
        "nearest centroid": neighbors.NearestCentroid(),
        "naive Bayes": naive_bayes.GaussianNB(),
        "linear discriminant": discriminant,
        "support vector machine": svm.SVC(),
        "decision tree": tree.DecisionTreeClassifier(random_state=seed),
        "random forest": ensemble.RandomForestClassifier(60, random_state=seed),
        "extra trees": ensemble.ExtraTreesClassifier(100, random_state=seed),
        "gradient boosting": boosting,
    }
