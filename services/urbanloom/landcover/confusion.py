"""The confusion matrix, and the scores that follow from it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints


@dataclass(frozen=True)
class ConfusionMatrix:
    """How labelled pixels or points were classified.

    Attributes:
        names: Of the classes.
        counts: (true class, predicted class).
    """

    names: list[str]
    counts: Floats

    @classmethod
    def of(cls, names: list[str], label_counts: Floats, predicted: Ints) -> "ConfusionMatrix":
        """Counts objects, from their labelled pixels (objects, classes) and predicted classes."""
        return cls(names, label_counts.T @ np.eye(len(names))[predicted])

    def by_class(self) -> pd.DataFrame:
        """Scores each class.

        Returns:
            A row for each class: its labelled count, precision (user's accuracy), recall
            (producer's accuracy), F1, and intersection over union.
        """
        correct = pd.Series(self.counts.diagonal())
        labelled = pd.Series(self.counts.sum(axis=1))
        predicted = pd.Series(self.counts.sum(axis=0))
        return pd.DataFrame(
            {
                "class": self.names,
                "labelled": labelled.astype(int),
                "precision": correct / predicted,
                "recall": correct / labelled,
                "f1": 2 * correct / (labelled + predicted),
                "iou": correct / (labelled + predicted - correct),
            }
        )

    def scores(self) -> dict[str, float]:
        """Scores the whole classification.

        Returns:
            The accuracy; Cohen's kappa, (accuracy - chance) / (1 - chance); the mean intersection
            over union of the labelled classes; and the accuracy of always giving the commonest.
        """
        shares = self.counts / self.counts.sum()
        accuracy = shares.trace()
        by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
        by_class = self.by_class()
        return {
            "accuracy": accuracy,
            "kappa": (accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else 0,
            "mean_iou": by_class["iou"][by_class["labelled"] > 0].mean(),
            "baseline_accuracy": shares.sum(axis=1).max(),
        }

    def table(self) -> pd.DataFrame:
        """The matrix, with a row for each true class."""
        table = pd.DataFrame(self.counts.astype(int), columns=[f"as {name}" for name in self.names])
        table.insert(0, "class", self.names)
        return table
