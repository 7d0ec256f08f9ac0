"""Fitted regressions. They hold only arrays, so they can be stored and need no fitting library."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from urbanloom.air.regression.sites import Sites
from urbanloom.air.regressors import StoredRegressor
from urbanloom.arrays import Floats

# What a method selected, as JSON: the key "columns", and any settings of its own.
Selection = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Fit(ABC):
    """A fitted regression.

    Predictors are scaled to run from 0 to 1 over the sites. They are clipped to that range before
    an estimate, so a fit never extrapolates.

    Attributes:
        name: What was fitted, in words.
        columns: The predictors in use.
        low: Each one's least value at the sites.
        span: Each one's range at the sites, or 1 if it has none.
        regressor: Any regressor of scikit-learn that is part of the fit.
    """

    name: str
    columns: list[str]
    low: Floats
    span: Floats
    regressor: StoredRegressor | None

    def scale(self, features: Floats) -> Floats:
        """Scales predictors, shape (points, columns), in their own precision. It does not clip."""
        precision = features.dtype
        return np.asarray((features - self.low.astype(precision)) / self.span.astype(precision))

    def spatial_fields(self, xy: Floats) -> Floats:
        """What the fit needs to know of where points are, shape (fields, points).

        The fields are smooth, so a map may interpolate them.
        """
        return np.zeros((1, len(xy)))

    @abstractmethod
    def estimate(self, scaled: Floats, spatial_fields: Floats) -> tuple[Floats, Floats]:
        """The levels at some points, and their standard errors, from scaled, clipped predictors."""

    def change_errors(self, scaled_before: Floats, scaled_after: Floats) -> Floats:
        """How the error of a change in the level arises from those of the coefficients.

        Args:
            scaled_before: Scaled, clipped predictors, shape (points, columns).
            scaled_after: The same after a change.

        Returns:
            For each point, what each of some independent errors of variance 1 adds to the change,
            shape (points, errors). The length of a row is the standard error of that point's
            change, and the length of a mean of rows is that of the mean change.
        """
        raise TypeError(f"A fit of {self.name} has no covariance of its coefficients.")

    def predict(self, sites: Sites) -> tuple[Floats, Floats]:
        """The levels at some sites, and their standard errors."""
        scaled = self.scale(sites.features(self.columns)).clip(0, 1)
        return self.estimate(scaled, self.spatial_fields(sites.xy))


@dataclass(frozen=True, eq=False)
class LeastSquaresFit(Fit):
    """Ordinary least squares.

    Attributes:
        coefficients: The intercept, and then one for each scaled predictor.
        inverse_gram: (XᵀX)⁻¹, where X is the design matrix of the sites.
        residual_variance: The unbiased estimate s² of the errors' variance.
    """

    coefficients: Floats
    inverse_gram: Floats
    residual_variance: float

    def estimate(self, scaled: Floats, spatial_fields: Floats) -> tuple[Floats, Floats]:
        """The standard error of a prediction at x is s √(1 + xᵀ(XᵀX)⁻¹x)."""
        design = with_intercept(scaled)
        leverage = np.einsum("ij,ij->i", design @ self.inverse_gram, design)
        # An exact fit has no error, but intervals are scaled by dividing by it.
        variance = max(self.residual_variance, 1e-300)
        return design @ self.coefficients, np.sqrt(variance * (1 + leverage))

    def change_errors(self, scaled_before: Floats, scaled_after: Floats) -> Floats:
        slope_covariance = self.residual_variance * self.inverse_gram[1:, 1:]
        variances, axes = np.linalg.eigh(slope_covariance)
        return np.asarray((scaled_after - scaled_before) @ (axes * np.sqrt(variances.clip(0))))


@dataclass(frozen=True, eq=False)
class StandardisedFit(Fit):
    """A regressor that learnt standardised levels from standardised predictors.

    Attributes:
        scaled_mean: Each scaled predictor's mean at the sites.
        scaled_deviation: Its standard deviation.
        level_mean: The mean of the sites' levels.
        level_deviation: Their standard deviation. It stands for the error at every point.
    """

    regressor: StoredRegressor
    scaled_mean: Floats
    scaled_deviation: Floats
    level_mean: float
    level_deviation: float

    def estimate(self, scaled: Floats, spatial_fields: Floats) -> tuple[Floats, Floats]:
        standardised = self.regressor.predict((scaled - self.scaled_mean) / self.scaled_deviation)
        levels = self.level_mean + self.level_deviation * standardised
        return levels, np.full(len(scaled), self.level_deviation)


def scale_to_range(features: Floats) -> tuple[Floats, Floats, Floats]:
    """Gives the sites' predictors from 0 to 1, and the `low` and the `span` of a fit."""
    low = features.min(axis=0)
    span = np.ptp(features, axis=0)
    span[span == 0] = 1
    return (features - low) / span, low, span


def with_intercept(features: Floats) -> Floats:
    """The design matrix: a column of ones, and then the features."""
    return np.column_stack([np.ones(len(features)), features])
