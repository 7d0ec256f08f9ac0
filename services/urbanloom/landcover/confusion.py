"""Scores from a confusion matrix, whose rows are the truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints


@dataclass(frozen=True)
class Confusion:
    names: list[str]
    matrix: Floats

    @classmethod
    def of(cls, names: list[str], counts: Floats, predicted: Ints) -> "Confusion":
        """From each object's count in each true class."""
        return cls(names, counts.T @ np.eye(len(names))[predicted])

    def by_class(self) -> pd.DataFrame:
        right, true, said = (
            pd.Series(own)
            for own in (self.matrix.diagonal(), self.matrix.sum(axis=1), self.matrix.sum(axis=0))
        )
        scores = {
            "precision": right / said,
            "recall": right / true,
            "f1": 2 * right / (true + said),
            "iou": right / (true + said - right),
        }
        return pd.DataFrame({"class": self.names, "labelled": true.astype(int), **scores})

    def scores(self) -> dict[str, float]:
        shares, by_class = self.matrix / self.matrix.sum(), self.by_class()
        accuracy, by_chance = shares.trace(), shares.sum(axis=0) @ shares.sum(axis=1)
        return {
            "accuracy": accuracy,
            "kappa": (accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else 0,
            "mean_iou": by_class["iou"][by_class["labelled"] > 0].mean(),
            "baseline_accuracy": shares.sum(axis=1).max(),
        }

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.matrix.astype(int), columns=[f"as {name}" for name in self.names])
        return pd.concat([pd.DataFrame({"class": self.names}), table], axis=1)
