"""Fits the Gaussian process that `gaussian_process` describes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from urbanloom.air.regression.fits import Selection, scale_to_range
from urbanloom.air.regression.gaussian_process import GaussianProcess, basis, interaction_kernel
from urbanloom.air.regression.sites import Sites
from urbanloom.air.regressors import TreeEnsemble, copy_forest
from urbanloom.arrays import Bools, Floats


class Hyperparameters(NamedTuple):
    """Four variances of the standardised level, and a range in median distances between sites."""

    linear_variance: float
    spatial_variance: float
    interaction_variance: float
    noise_variance: float
    spatial_range: float


# Each hyperparameter has a log-normal prior around these, with a standard deviation of 1.
_LOG_PRIOR_MEANS = np.log(Hyperparameters(0.3, 0.3, 0.1, 0.3, 0.5))
_LOG_BOUNDS = (-9, 5)
# A predictor is used if it varies at this many sites, and at this share of them.
_LEAST_SITES = 2
_LEAST_SHARE = 0.04
# This is added to a basis function's correlation with the level, so that none is ruled out.
_LEAST_RELEVANCE = 0.05
_TREES = 100


@dataclass(frozen=True)
class _Design:
    """The sites as the process sees them. `GaussianProcess` explains the fields that it shares.

    Attributes:
        target: The standardised levels, shape (sites,).
        matrix: The centred and scaled basis, shape (sites, basis).
        signs: Of each basis function's weight.
        interaction: The kernel of the interactions, shape (sites, sites).
        distances: Between the sites, as shares of `median_distance_m`.
    """

    level_mean: float
    level_deviation: float
    target: Floats
    basis_mean: Floats
    basis_scale: Floats
    matrix: Floats
    signs: Floats
    interacts: Bools
    interaction: Floats
    median_distance_m: float
    distances: Floats


def select(sites: Sites, seed: int) -> Selection:
    """Finds the hyperparameters with the greatest marginal likelihood, times their prior.

    The signs are left free at this stage, so that the likelihood is Gaussian.

    Args:
        sites: The training set.
        seed: For the extra trees of a ready table.

    Returns:
        The predictors that vary enough, the hyperparameters and the seed.
    """
    columns = sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(sites)))
    design = _design(sites, columns)
    linear_kernel = design.matrix @ design.matrix.T

    optimum = optimize.minimize(
        _negative_log_posterior,
        _LOG_PRIOR_MEANS,
        args=(design, linear_kernel),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_BOUNDS] * len(_LOG_PRIOR_MEANS),
        tol=1e-4,
    )
    return {"columns": columns, "parameters": np.exp(optimum.x).tolist(), "seed": seed}


def fit(sites: Sites, selection: Selection) -> GaussianProcess:
    """Finds the posterior for given hyperparameters.

    The weights minimise |L⁻¹ (y - Φ w)|² + |w|² / v within their signs, where L Lᵀ is the
    covariance of all the other terms and v is the linear variance.

    Args:
        sites: The training set.
        selection: From `select`.
    """
    columns = selection["columns"]
    hyper = Hyperparameters(*selection["parameters"])
    design = _design(sites, columns)
    scaled, low, span = scale_to_range(sites.features(columns))
    identity = np.eye(len(sites))

    spatial_variance = hyper.spatial_variance if sites.are_placed else 0.0
    covariance = (
        spatial_variance * np.exp(-design.distances / hyper.spatial_range)
        + hyper.interaction_variance * design.interaction
        + hyper.noise_variance * identity
        + 1
    )
    whitening = linalg.solve_triangular(np.linalg.cholesky(covariance), identity, lower=True)

    prior_rows = np.eye(len(design.signs)) / np.sqrt(hyper.linear_variance)
    system = np.vstack([whitening @ design.matrix, prior_rows])
    right_side = np.append(whitening @ design.target, np.zeros(len(design.signs)))
    weights = _signed_least_squares(system, right_side, design.signs)
    residuals = design.target - design.matrix @ weights

    return GaussianProcess(
        name="Gaussian process",
        columns=columns,
        low=low,
        span=span,
        regressor=_extra_trees(sites, scaled, design.target, selection["seed"]),
        level_mean=design.level_mean,
        level_deviation=design.level_deviation,
        basis_mean=design.basis_mean,
        basis_scale=design.basis_scale,
        weights=weights,
        covariance_factor=np.linalg.inv(np.linalg.cholesky(system.T @ system)).T,
        site_xy=sites.xy,
        site_design=design.matrix,
        interacts=design.interacts,
        whitening=whitening,
        dual_weights=whitening.T @ whitening @ residuals,
        spatial_variance=spatial_variance,
        spatial_range_m=hyper.spatial_range * design.median_distance_m,
        interaction_variance=hyper.interaction_variance,
        noise_variance=hyper.noise_variance,
    )


def _design(sites: Sites, columns: list[str]) -> _Design:
    level_mean = float(sites.values.mean())
    level_deviation = float(sites.values.std()) or 1.0
    target = (sites.values - level_mean) / level_deviation

    scaled, _, _ = scale_to_range(sites.features(columns))
    functions = basis(scaled)
    basis_mean = functions.mean(axis=0)
    basis_deviation = functions.std(axis=0)
    centred = functions - basis_mean

    # More is expected of a basis function that goes with the level. Each predictor has two.
    predictors = [sites.predictors[name] for name in columns]
    correlation = np.abs(target @ centred) / basis_deviation / len(sites)
    prior_weights = np.tile([predictor.weight for predictor in predictors], 2)
    relevance = (correlation + _LEAST_RELEVANCE) * prior_weights
    basis_scale = relevance / np.linalg.norm(relevance) / basis_deviation
    matrix = centred * basis_scale

    signs = np.tile(sites.signs(columns), 2)
    is_from_table = np.array([not predictor.layer for predictor in predictors], bool)
    interacts = (signs == 0) & np.tile(is_from_table, 2)

    distances_m = cdist(sites.xy, sites.xy)
    median_distance_m = float(np.median(distances_m)) or 1.0
    return _Design(
        level_mean=level_mean,
        level_deviation=level_deviation,
        target=target,
        basis_mean=basis_mean,
        basis_scale=basis_scale,
        matrix=matrix,
        signs=signs,
        interacts=interacts,
        interaction=interaction_kernel(matrix, matrix, interacts),
        median_distance_m=median_distance_m,
        distances=distances_m / median_distance_m,
    )


def _negative_log_posterior(
    log_hyper: Floats, design: _Design, linear_kernel: Floats
) -> tuple[float, Floats]:
    """Its value up to a constant, and its gradient in the logarithms of the hyperparameters.

    With the covariance K and a = K⁻¹ y, the negative log marginal likelihood is
    (yᵀ a + log |K|) / 2, and its derivative is tr((K⁻¹ - a aᵀ) ∂K) / 2.
    """
    hyper = Hyperparameters(*np.exp(log_hyper))
    identity = np.eye(len(design.target))
    spatial_kernel = np.exp(-design.distances / hyper.spatial_range)
    if not design.distances.any():  # The sites have no places.
        spatial_kernel = np.zeros_like(spatial_kernel)

    linear = hyper.linear_variance * linear_kernel
    spatial = hyper.spatial_variance * spatial_kernel
    interaction = hyper.interaction_variance * design.interaction
    noise = hyper.noise_variance * identity
    covariance = linear + spatial + interaction + noise + 1

    cholesky, is_lower = linalg.cho_factor(covariance, check_finite=False)
    precision = linalg.cho_solve((cholesky, is_lower), identity, check_finite=False)
    dual_weights = precision @ design.target
    from_prior = log_hyper - _LOG_PRIOR_MEANS
    half_log_determinant = np.log(cholesky.diagonal()).sum()
    value = (design.target @ dual_weights + from_prior @ from_prior) / 2 + half_log_determinant

    # A term's derivative in the logarithm of its variance is the term itself.
    by_range = spatial * design.distances / hyper.spatial_range
    derivatives = (linear, spatial, interaction, noise, by_range)
    sensitivity = precision - np.outer(dual_weights, dual_weights)
    traces = np.array([np.vdot(sensitivity, derivative) for derivative in derivatives])
    return value, traces / 2 + from_prior


def _signed_least_squares(system: Floats, right_side: Floats, signs: Floats) -> Floats:
    if not len(signs):
        return np.zeros(0)
    lower = np.where(signs > 0, 0, -np.inf)
    upper = np.where(signs < 0, 0, np.inf)
    weights: Floats = optimize.lsq_linear(system, right_side, (lower, upper), "bvls").x
    weights[np.abs(weights) < 1e-12] = 0
    return weights


def _extra_trees(sites: Sites, scaled: Floats, target: Floats, seed: int) -> TreeEnsemble | None:
    """Trees keep no signs, so only a ready table without any has them."""
    if not scaled.size or any(known.layer or known.sign for known in sites.predictors.values()):
        return None
    from sklearn.ensemble import ExtraTreesRegressor  # It is slow to import.

    trees = ExtraTreesRegressor(_TREES, max_features=1 / 3, min_samples_leaf=2, random_state=seed)
    offsets_m = sites.xy - sites.xy[0]
    return copy_forest(trees.fit(np.hstack([scaled, offsets_m]), target))
