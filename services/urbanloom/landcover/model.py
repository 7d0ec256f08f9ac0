"""A trained model, and its folder: JSON and plain arrays."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays
from urbanloom.landcover.learners import LEARNERS, Learner
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.recipe import Recipe
from urbanloom.learning.stored import ModelFormat

FORMAT = ModelFormat("landcover.Train", version=1)
_SHRINKAGE, _USUAL_SHARE = 0.1, 0.99


@dataclass(frozen=True)
class Usual:
    """What the training objects were like."""

    mean: Floats
    spread: Floats
    whitening: Floats
    farthest: Floats  # The Mahalanobis distance that 99% of them were within.

    @classmethod
    def of(cls, features: Floats) -> "Usual":
        spread = np.nan_to_num(
            (table := pd.DataFrame(features, dtype=float)).std(ddof=0).to_numpy()
        )
        mean, unit = np.nan_to_num(table.mean().to_numpy()), np.eye(features.shape[1])
        scaled = (plain := cls(mean, np.where(spread > 0, spread, 1), unit, np.zeros(()))).scaled(
            features
        )
        whitening = np.linalg.cholesky(
            np.linalg.inv(scaled.T @ scaled / len(scaled) + _SHRINKAGE * unit)
        )
        return cls(
            mean,
            plain.spread,
            whitening,
            np.quantile(np.linalg.norm(scaled @ whitening, axis=1), _USUAL_SHARE),
        )

    def scaled(self, features: Floats) -> Floats:
        """A missing value takes the mean."""
        return np.nan_to_num((features - self.mean) / self.spread).astype(np.float32)

    def is_unlike(self, scaled: Floats) -> Bools:
        return np.asarray(np.linalg.norm(scaled @ self.whitening, axis=1) > self.farthest)


@dataclass(frozen=True)
class Model:
    legend: Legend
    columns: list[str]
    recipe: Recipe | None  # None for a model of a table.
    usual: Usual
    learner: Learner

    def predict(self, features: pd.DataFrame) -> tuple[Floats, Bools]:
        """Each class's probability, and whether the object is unlike the training."""
        scaled = self.usual.scaled(features[self.columns].to_numpy())
        return self.learner.probabilities(scaled), self.usual.is_unlike(scaled)


def write_model(model: Model, folder: Path) -> Path:
    notes = {
        "classifier": type(model.learner).__name__.lower(),
        "legend": asdict(model.legend),
        "recipe": model.recipe and asdict(model.recipe),
        "columns": model.columns,
    }
    FORMAT.create(folder, notes)
    write_arrays(vars(model.usual), folder / "usual")
    write_arrays(vars(model.learner), folder / "classifier")
    return folder


def read_model(source: Source) -> Model:
    with (
        FORMAT.open(source) as (folder, notes),
        np.load(folder / "usual.npz") as usual,
        np.load(folder / "classifier.npz") as arrays,
    ):
        recipe, learner = (
            notes["recipe"] and Recipe(**notes["recipe"]),
            LEARNERS[notes["classifier"]](**arrays),
        )
        return Model(Legend(**notes["legend"]), notes["columns"], recipe, Usual(**usual), learner)
