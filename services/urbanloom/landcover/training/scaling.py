"""Standardising features, and telling which objects are unlike those that a model learnt from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats

_SHRINKAGE = 0.1
_FAMILIAR_SHARE = 0.99


@dataclass(frozen=True)
class FeatureScaler:
    """The distribution of the training objects' features.

    Attributes:
        mean: Of each feature.
        std: Each feature's standard deviation, or 1 for one that does not vary.
        whitening: The Cholesky factor of the inverse covariance of the standardised features.
        novelty_distance: The Mahalanobis distance that 99% of the training objects lie within.
    """

    mean: Floats
    std: Floats
    whitening: Floats
    novelty_distance: Floats

    @classmethod
    def fit(cls, features: Floats) -> "FeatureScaler":
        """Estimates the distribution. The covariance has 0.1 added to its diagonal.

        Args:
            features: (objects, features), with NaN for a missing value.

        Returns:
            The scaler.
        """
        table = pd.DataFrame(features, dtype=float)
        mean = np.nan_to_num(table.mean().to_numpy())
        std = np.nan_to_num(table.std(ddof=0).to_numpy())
        std = np.where(std > 0, std, 1)

        standardised = _standardise(features, mean, std)
        covariance = standardised.T @ standardised / len(standardised)
        precision = np.linalg.inv(covariance + _SHRINKAGE * np.eye(len(mean)))
        whitening = np.linalg.cholesky(precision)
        distance = np.linalg.norm(standardised @ whitening, axis=1)
        return cls(mean, std, whitening, np.quantile(distance, _FAMILIAR_SHARE))

    def standardise(self, features: Floats) -> Floats:
        """Gives z-scores, (objects, features). A missing value takes the mean."""
        return _standardise(features, self.mean, self.std)

    def is_novel(self, standardised: Floats) -> Bools:
        """Says which objects lie farther out than 99% of the training objects."""
        distance = np.linalg.norm(standardised @ self.whitening, axis=1)
        return np.asarray(distance > self.novelty_distance)


def _standardise(features: Floats, mean: Floats, std: Floats) -> Floats:
    return np.nan_to_num((features - mean) / std).astype(np.float32)
