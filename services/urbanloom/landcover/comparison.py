"""Ten families of classifier, on the same rows and folds."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree

from urbanloom.landcover.lessons import Lessons
from urbanloom.landcover.model import Usual
from urbanloom.landcover.training import folds, rows_to_learn

_MOST_ROWS = 4000  # A support vector machine's time grows with their square.


def compare(lessons: Lessons, seed: int, progress: Callable[[float], None]) -> pd.DataFrame:
    predicted = {name: np.zeros(len(lessons.counts), int) for name in _families(seed)}
    for number, (learnt, held) in enumerate(own_folds := folds(lessons, seed)):
        progress(number / len(own_folds))
        features, truth = rows_to_learn(lessons, learnt, _MOST_ROWS, seed)
        usual = Usual.of(features)
        known, unknown = usual.scaled(features), usual.scaled(lessons.features[held])
        for name, family in _families(seed).items():
            with warnings.catch_warnings(action="ignore"):
                predicted[name][held] = (
                    family.fit(known, truth).predict(unknown) if np.ptp(truth) else truth[0]
                )
    rows = [{"classifier": name, **lessons.scored(own).scores()} for name, own in predicted.items()]
    return (
        pd.DataFrame(rows)
        .drop(columns="baseline_accuracy")
        .sort_values("accuracy", ascending=False, kind="stable")
    )


def _families(seed: int) -> dict[str, Any]:
    return {
        "stochastic gradient descent": linear_model.SGDClassifier(random_state=seed),
        "nearest neighbours": neighbors.KNeighborsClassifier(3),
        "nearest centroid": neighbors.NearestCentroid(),
        "naive Bayes": naive_bayes.GaussianNB(),
        "linear discriminant": discriminant_analysis.LinearDiscriminantAnalysis(
            "lsqr", shrinkage=0.1
        ),
        "support vector machine": svm.SVC(),
        "decision tree": tree.DecisionTreeClassifier(random_state=seed),
        "random forest": ensemble.RandomForestClassifier(60, random_state=seed),
        "extra trees": ensemble.ExtraTreesClassifier(100, random_state=seed),
        "gradient boosting": ensemble.HistGradientBoostingClassifier(
            learning_rate=0.2,
            max_iter=30,
            max_bins=32,
            max_features=0.2,
            min_samples_leaf=5,
            random_state=seed,
        ),
    }
