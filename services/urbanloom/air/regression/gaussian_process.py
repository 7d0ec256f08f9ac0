"""The default regression, once it is fitted: a Gaussian process with signed linear terms.

The standardised level at a place s with the scaled predictors x is

    y = φ(x)ᵀ w + c + g(s) + h(x) + ε.

The basis φ has each predictor straight and as a cube root. Both weights keep the predictor's sign,
so its effect may level off but never turn. c is a constant of variance 1, g is a spatial process
with an exponential kernel, and ε is noise. h lets the unsigned columns of a ready table interact,
through a squared exponential kernel.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from urbanloom.air.regression.fits import Fit
from urbanloom.arrays import Bools, Floats

# A ready table's estimate is blended with that of extra trees, which get this share.
TREES_SHARE = 1 / 3


class _LinearTerms(NamedTuple):
    basis_mean: Floats
    basis_scale: Floats
    weights: Floats
    covariance_factor: Floats


@dataclass(frozen=True, eq=False)
class GaussianProcess(Fit):
    """The posterior of the process. Variances are those of the standardised level.

    Attributes:
        level_mean: The mean of the sites' levels.
        level_deviation: Their standard deviation.
        basis_mean: The mean of each basis function at the sites, shape (basis,).
        basis_scale: Multiplies each centred basis function, so that all weights have one prior.
        weights: The most probable w that keeps the signs, shape (basis,).
        covariance_factor: F, such that F Fᵀ is the covariance of w when its signs are left free.
        site_xy: In metres, shape (sites, 2).
        site_design: The centred and scaled basis at the sites, shape (sites, basis).
        interacts: Which basis functions enter h, shape (basis,).
        whitening: L⁻¹, where L Lᵀ = K is the covariance of c + g + h + ε at the sites.
        dual_weights: K⁻¹ (y - Φ w), shape (sites,).
        spatial_variance: Of g.
        spatial_range_m: The distance over which the correlation of g falls to 1/e.
        interaction_variance: Of h.
        noise_variance: Of ε.
    """

    level_mean: float
    level_deviation: float
    basis_mean: Floats
    basis_scale: Floats
    weights: Floats
    covariance_factor: Floats
    site_xy: Floats
    site_design: Floats
    interacts: Bools
    whitening: Floats
    dual_weights: Floats
    spatial_variance: float
    spatial_range_m: float
    interaction_variance: float
    noise_variance: float

    def spatial_fields(self, xy: Floats) -> Floats:
        """The mean and the variance of c + g; and for any trees, the points' x and y."""
        correlation = np.exp(cdist(xy, self.site_xy) / -self.spatial_range_m)
        covariance = self.spatial_variance * correlation + 1
        whitened = covariance @ self.whitening.T

        mean = covariance @ self.dual_weights
        variance = self.spatial_variance + 1 - np.vecdot(whitened, whitened)
        if self.regressor is None:
            return np.array([mean, variance])
        return np.vstack([mean, variance, (xy - self.site_xy[0]).T])

    def estimate(self, scaled: Floats, spatial_fields: Floats) -> tuple[Floats, Floats]:
        terms = self._linear_terms[scaled.dtype.itemsize]
        spatial_mean = spatial_fields[0]
        spatial_variance = spatial_fields[1]

        design = (basis(scaled) - terms.basis_mean) * terms.basis_scale
        estimate = design @ terms.weights + spatial_mean
        if self._has_interactions:
            kernel = interaction_kernel(design, self.site_design, self.interacts)
            estimate += self.interaction_variance * kernel @ self.dual_weights
        if self.regressor is not None:
            offsets_m = spatial_fields[2:].T
            by_trees = self.regressor.predict(np.hstack([scaled, offsets_m]))
            estimate += TREES_SHARE * (by_trees - estimate)

        weight_errors = design @ terms.covariance_factor
        variance = np.vecdot(weight_errors, weight_errors) + spatial_variance + self.noise_variance
        levels = self.level_mean + self.level_deviation * estimate
        return levels, self.level_deviation * np.sqrt(variance)

    def change_errors(self, scaled_before: Floats, scaled_after: Floats) -> Floats:
        """Of a change at one place only Δφᵀ w remains, since c, g and ε are the same after it."""
        terms = self._linear_terms[scaled_after.dtype.itemsize]
        design_change = (basis(scaled_after) - basis(scaled_before)) * terms.basis_scale
        return np.asarray(self.level_deviation * (design_change @ terms.covariance_factor))

    @cached_property
    def _has_interactions(self) -> bool:
        return bool(self.interacts.any())

    @cached_property
    def _linear_terms(self) -> dict[int, _LinearTerms]:
        """By the bytes of a number, since layers give predictors of 32 bits and tables of 64."""
        terms = _LinearTerms(
            self.basis_mean, self.basis_scale, self.weights, self.covariance_factor
        )
        return {4: _LinearTerms(*(array.astype(np.float32) for array in terms)), 8: terms}


def basis(scaled: Floats) -> Floats:
    """All the predictors straight, and then their cube roots, shape (points, 2 * columns)."""
    return np.concatenate([scaled, np.cbrt(scaled)], axis=1)


def interaction_kernel(design: Floats, site_design: Floats, interacts: Bools) -> Floats:
    """exp(-d² / 2) for the distance d in the interacting functions, shape (points, sites)."""
    if not interacts.any():
        return np.zeros((len(design), len(site_design)))
    squared_distances = cdist(design[:, interacts], site_design[:, interacts], "sqeuclidean")
    return np.asarray(np.exp(-squared_distances / 2))
