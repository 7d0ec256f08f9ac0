"""A trained land use regression: its levels, their intervals, and where it applies."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.air.measurements.pollutants import unit_of
from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.fits import Fit
from urbanloom.air.regression.land_use import LandUse
from urbanloom.air.regression.sites import Sites
from urbanloom.air.regression.zambelli_windows import Windows
from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError
from urbanloom.spatial.crs import place
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.lattices import interpolate

PredictorSet = Buffers | Windows
PREDICTOR_SETS: dict[str, type[PredictorSet]] = {"buffers": Buffers, "thesis": Windows}
_SPATIAL_LATTICE_M = 40


class Prediction(NamedTuple):
    """The level at some points, in the model's unit.

    Attributes:
        value: The level, which is never below 0.
        half_width: Of its 90% interval.
        is_outside: Whether the point lies outside the area of applicability.
    """

    value: Floats
    half_width: Floats
    is_outside: Bools


@dataclass(frozen=True)
class ModelNotes:
    """How a model was made.

    Attributes:
        method: Such as "best".
        predictor_set: "buffers" or "thesis".
        interval_factor: So many of the fit's standard errors held 90% of the held-out errors.
        pollutant: What was measured, or "".
        crs: That of the sites as WKT, or "".
        unit: That of the measurements, if they stated one.
    """

    method: str
    predictor_set: str
    interval_factor: float
    pollutant: str
    crs: str
    unit: str = ""


@dataclass(frozen=True, eq=False)
class AreaOfApplicability:
    """The surroundings that are like those of some site (Meyer and Pebesma 2021).

    Distances are measured in standardised predictors, each weighted by its importance. A point is
    outside if its nearest site is farther than the upper whisker, Q3 + 1.5 IQR, of the distances
    from each site to the nearest other.

    Attributes:
        weights: Multiply the scaled predictors, shape (columns,).
        sites: The sites' weighted predictors, shape (columns, sites).
        squared_norms: Of each site's weighted predictors.
        squared_threshold: The square of the whisker.
    """

    weights: Floats
    sites: Floats
    squared_norms: Floats
    squared_threshold: float

    @classmethod
    def of(cls, scaled: Floats, importance: Floats) -> "AreaOfApplicability":
        """From the sites' scaled predictors, shape (sites, columns), and each one's importance."""
        weights = (importance / scaled.std(axis=0)).astype(np.float32)
        sites = (scaled * weights).astype(np.float32)
        squared_norms = np.square(sites).sum(axis=1)

        squared_distances = squared_norms + squared_norms[:, None] - 2 * sites @ sites.T
        squared_distances = squared_distances.astype(float)
        np.fill_diagonal(squared_distances, np.inf)
        nearest = np.sqrt(squared_distances.min(axis=1).clip(0))
        lower, upper = np.percentile(nearest, (25, 75))

        whisker = float(upper + 1.5 * (upper - lower))
        rounding_error = 1e-6 * float(squared_norms.max())
        return cls(weights, sites.T.copy(), squared_norms, whisker**2 + rounding_error)

    def excludes(self, scaled: Floats) -> Bools:
        """For scaled predictors that have not been clipped, shape (points, columns)."""
        weighted = scaled * self.weights
        squared_nearest = (self.squared_norms - 2 * (weighted @ self.sites)).min(axis=1)
        squared_nearest = squared_nearest + np.square(weighted).sum(axis=1)
        return np.asarray(squared_nearest > self.squared_threshold)


@dataclass(frozen=True, eq=False)
class LandUseRegression:
    """A fit, with the sites that it learnt from and the city around them.

    A model of a ready table has no `city`.
    """

    notes: ModelNotes
    fit: Fit
    sites: Sites
    city: LandUse | None

    @property
    def unit(self) -> str:
        return self.notes.unit or unit_of(self.notes.pollutant)

    @property
    def land_use(self) -> LandUse:
        if self.city is None:
            raise InputError(
                "This model learnt from a ready table, so it knows no ground. Train one with roads."
            )
        return self.city

    @cached_property
    def predictor_set(self) -> PredictorSet:
        """Measures the predictors in the city as the model learnt it."""
        return PREDICTOR_SETS[self.notes.predictor_set](self.land_use)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """What each predictor does, in the model's unit.

        Its importance is the standard deviation of how the sites' levels move when it is set to
        its mean. Its effect is their mean rise from its least value to its greatest.
        """
        scaled = self.fit.scale(self.sites.features(self.fit.columns))
        means = scaled.mean(axis=0)
        spatial_fields = self.fit.spatial_fields(self.sites.xy)
        fitted, _ = self.fit.estimate(scaled, spatial_fields)

        def levels_with(column: int, value: float) -> Floats:
            altered = scaled.copy()
            altered[:, column] = value
            levels, _ = self.fit.estimate(altered, spatial_fields)
            return levels

        rows = []
        for column, mean in enumerate(means):
            importance = (fitted - levels_with(column, mean)).std()
            effect = (levels_with(column, 1) - levels_with(column, 0)).mean()
            rows.append((importance, effect))
        return pd.DataFrame(rows, self.fit.columns, ["importance", "effect"], float)

    def predict(self, features: Floats, spatial_fields: Floats) -> Prediction:
        """Predicts from the values of the fit's predictors.

        Args:
            features: Shape (points, columns), in the order of `fit.columns`.
            spatial_fields: From `fit.spatial_fields` or `spatial_fields_on`.
        """
        scaled = self.fit.scale(features)
        # For one point, these two are much quicker than np.clip.
        clipped = np.minimum(np.maximum(scaled, 0), 1)
        value, standard_error = self.fit.estimate(clipped, spatial_fields)
        half_width = self.notes.interval_factor * standard_error
        return Prediction(np.maximum(value, 0), half_width, self._applicability.excludes(scaled))

    def predict_at(self, xy: Floats, predictor_set: PredictorSet | None = None) -> Prediction:
        """Predicts at points in the model's CRS, in the city as it is or in a changed one."""
        self.require_covered(xy)
        features = (predictor_set or self.predictor_set).at(xy)[:, self._column_positions]
        return self.predict(features, self.fit.spatial_fields(xy))

    def spatial_fields_on(self, grid: Grid) -> Floats:
        """The fit's spatial fields in each cell, shape (fields, cells)."""
        return interpolate(self.fit.spatial_fields, grid, _SPATIAL_LATTICE_M)

    def require_covered(self, xy: Floats) -> None:
        is_covered = self.land_use.covers(xy)
        if not is_covered.all():
            grid = self.land_use.grid
            raise InputError(
                f"Point {is_covered.argmin() + 1} is off the model's ground, which lies around "
                f"{place(grid.corners, grid.crs)}."
            )

    @cached_property
    def _column_positions(self) -> Ints:
        return np.asarray(pd.Index(self.predictor_set.predictors).get_indexer(self.fit.columns))

    @cached_property
    def _applicability(self) -> AreaOfApplicability:
        scaled = self.fit.scale(self.sites.features(self.fit.columns))
        return AreaOfApplicability.of(scaled, self.effects["importance"].to_numpy())
