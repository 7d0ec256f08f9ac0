"""A trained model, and its folder of JSON and plain arrays. Opening one fits nothing."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays
from urbanloom.landcover.image_settings import ImageSettings
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.training.classifiers import CLASSIFIERS, Classifier
from urbanloom.landcover.training.scaling import FeatureScaler
from urbanloom.learning.stored import ModelFormat

FORMAT = ModelFormat("landcover.Train", version=1)
# What the format calls some parts of a model.
_SETTINGS_KEY = "recipe"
_SCALER_FILE = "usual.npz"
_CLASSIFIER_FILE = "classifier.npz"
_KEY_OF_FIELD = {
    "stated_bands": "stated",
    "reference_levels": "levels",
    "principal_component": "component",
    "std": "spread",
    "novelty_distance": "farthest",
}
_FIELD_OF_KEY = {key: field for field, key in _KEY_OF_FIELD.items()}


@dataclass(frozen=True)
class LandCoverModel:
    """All that is needed to classify an image or a table.

    Attributes:
        legend: Its classes.
        columns: The names of the features that it takes.
        settings: How to segment and measure an image. None for a model that learnt from a table.
        scaler: The distribution of the training objects' features.
        classifier: It takes standardised features.
    """

    legend: Legend
    columns: list[str]
    settings: ImageSettings | None
    scaler: FeatureScaler
    classifier: Classifier

    def predict(self, features: pd.DataFrame) -> tuple[Floats, Bools]:
        """Classifies objects.

        Args:
            features: A row for each object, with at least the model's `columns`.

        Returns:
            Each class's probability, (objects, classes), and whether each object is unlike those
            that the model learnt from.
        """
        standardised = self.scaler.standardise(features[self.columns].to_numpy())
        return self.classifier.probabilities(standardised), self.scaler.is_novel(standardised)


def write_model(model: LandCoverModel, folder: Path) -> Path:
    """Stores a model in a new folder."""
    settings = _renamed(asdict(model.settings), _KEY_OF_FIELD) if model.settings else None
    notes = {
        "classifier": model.classifier.kind,
        "legend": asdict(model.legend),
        _SETTINGS_KEY: settings,
        "columns": model.columns,
    }
    FORMAT.create(folder, notes)
    write_arrays(_renamed(vars(model.scaler), _KEY_OF_FIELD), folder / _SCALER_FILE)
    write_arrays(vars(model.classifier), folder / _CLASSIFIER_FILE)
    return folder


def read_model(source: Source) -> LandCoverModel:
    """Opens a stored model."""
    with (
        FORMAT.open(source) as (folder, notes),
        np.load(folder / _SCALER_FILE) as scaler,
        np.load(folder / _CLASSIFIER_FILE) as classifier,
    ):
        settings = notes[_SETTINGS_KEY]
        return LandCoverModel(
            legend=Legend(**notes["legend"]),
            columns=notes["columns"],
            settings=ImageSettings(**_renamed(settings, _FIELD_OF_KEY)) if settings else None,
            scaler=FeatureScaler(**_renamed(scaler, _FIELD_OF_KEY)),
            classifier=CLASSIFIERS[notes["classifier"]](**classifier),
        )


def _renamed(values: Mapping[str, Any], new_names: Mapping[str, str]) -> dict[str, Any]:
    return {new_names.get(name, name): values[name] for name in values}
