"""The forward model: from a policy to its KPIs, by ridge regression with conformal intervals.

A policy's effect and its noise both grow with the cars that it displaces. So the terms are scaled
by them, the fit is weighted, and the intervals are calibrated apart for faint, middling and
strong policies.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Objects, evenly
from urbanloom.city.policies import BASELINE, in_percent, split_areas
from urbanloom.learning.folds import random_folds
from urbanloom.learning.scores import conformal_width
from urbanloom.surrogate.features import FAINT, MIDDLING, STRONG, PolicyFeatures
from urbanloom.surrogate.ridge import fit_ridge

LEVEL = 0.9
_Z_SCORE = 1.645  # The normal distribution's half-width at that level.
_LEAST_RUNS_IN_BAND = 15
_CALIBRATION_FOLDS = 5
_MOST_CENTRES = 200
_GROWTH_EXPONENTS = np.array([0, 0.25, 0.5, 0.75, 1])


class Estimates(NamedTuple):
    """Predicted changes, each with shape (policies, KPIs) and in its KPI's unit.

    The interval is for a run with the random numbers that the sweep's runs share.
    """

    value: Floats
    low: Floats
    high: Floats
    noise: Floats  # The standard deviation between seeds. NaN if no run was repeated.

    def with_noise(self) -> "Estimates":
        """Widen the intervals for other seeds, to sqrt(half-width² + (1.645 noise)²)."""
        half_width = np.hypot(self.high - self.value, _Z_SCORE * np.nan_to_num(self.noise))
        return self._replace(low=self.value - half_width, high=self.value + half_width)


@dataclass(frozen=True)
class ForwardModel:
    """The fitted parameters, which are stored under these names.

    A percentage that follows from another KPI and its baseline is worked out, not fitted. So the
    arrays with an axis of fitted KPIs leave it out.
    """

    areas: Objects
    kpis: Objects
    centres: Floats  # Of the radial basis functions.
    coefficients: Floats  # Shape (terms, fitted KPIs).
    growth: Floats  # The power of the displaced cars by which each fitted KPI's errors grow.
    widths: Floats  # The intervals' half-widths before that growth. Shape (bands, fitted KPIs).
    noise: Floats  # For one displaced car. It grows with the square root of their number.
    seen_areas: Bools  # Whether any run closed each area.
    seen_low: Floats  # The runs' least start hour, duration and covariates.
    seen_high: Floats  # Their greatest.

    @classmethod
    def fit(cls, kpis: pd.DataFrame, noise: pd.DataFrame, space: pd.DataFrame) -> "ForwardModel":
        """Fit a weighted ridge regression, and calibrate its intervals.

        A run that displaces n cars has the weight 1 / (n + 1). An interval's half-width is
        q (n + 1)^g, where q is the conformal quantile of the scaled errors in the policy's band.
        Those errors are of runs that had no part in the fit or in choosing its penalty.

        Args:
            kpis: Each KPI's change, indexed by the simulated policies.
            noise: Each KPI's standard deviation between seeds, with NaN for a policy that was not
                repeated. It has at least those rows.
            space: The covariates of every policy.

        Returns:
            The fitted model.
        """
        areas = _all_areas(space)
        fitted_kpis = kpis.drop(columns=list(_derived_percentages(list(kpis), space)))
        runs = PolicyFeatures.from_space(space.loc[kpis.index], areas)
        centres = runs.coordinates[evenly(len(kpis), _MOST_CENTRES)]

        noise_scale = np.sqrt(runs.strength + 1)[:, None]
        design = runs.design_matrix(centres) / noise_scale
        targets = fitted_kpis.to_numpy() / noise_scale
        # The covariates are the main terms. Without any, the policy's linear terms are.
        main_count = runs.covariates.shape[1] or design.shape[1] - len(centres)
        solve = partial(fit_ridge, main_count=main_count, radial_count=len(centres))

        errors = np.zeros(targets.shape)
        for held_out in random_folds(len(kpis), _CALIBRATION_FOLDS, 0):
            predicted = design[held_out] @ solve(design[~held_out], targets[~held_out])
            errors[held_out] = np.abs(targets[held_out] - predicted) * noise_scale[held_out]
        growth, widths = _calibrate(runs, errors)

        repeated = noise.loc[kpis.index, fitted_kpis.columns]
        variance_a_car = (repeated**2).sum() / (repeated.notna() * noise_scale**2).sum()
        return cls(
            areas=areas,
            kpis=np.array(kpis.columns, str),
            centres=centres,
            coefficients=solve(design, targets),
            growth=growth,
            widths=widths,
            noise=np.sqrt(variance_a_car).to_numpy(),
            seen_areas=runs.closed.max(axis=0) > 0,
            seen_low=runs.hours_and_covariates.min(axis=0),
            seen_high=runs.hours_and_covariates.max(axis=0),
        )

    @property
    def seen_hours(self) -> tuple[Floats, Floats]:
        """The runs' least start hour and duration, and their greatest."""
        return self.seen_low[:2], self.seen_high[:2]

    def predict(self, space: pd.DataFrame) -> Estimates:
        """Predict every KPI.

        Args:
            space: Covariates, indexed by the policies to predict.

        Returns:
            The changes, with 90% intervals and the noise between seeds.
        """
        policies = PolicyFeatures.from_space(space, self.areas)
        cars = policies.strength[:, None] + 1
        value = policies.design_matrix(self.centres) @ self.coefficients
        half_width = self.widths[policies.band] * cars**self.growth
        noise = np.sqrt(cars) * self.noise

        columns, factor = self._from_fitted_kpis(space)
        value = value[:, columns] * factor
        half_width = half_width[:, columns] * np.abs(factor)
        noise = noise[:, columns] * np.abs(factor)
        return Estimates(value, value - half_width, value + half_width, noise)

    def flags(self, space: pd.DataFrame) -> dict[str, Bools]:
        """Which policies touch almost no traffic, and which lie outside what the runs covered."""
        policies = PolicyFeatures.from_space(space, self.areas)
        values = policies.hours_and_covariates
        is_beyond_range = ((values < self.seen_low) | (values > self.seen_high)).any(axis=1)
        closes_new_area = policies.closed[:, ~self.seen_areas].any(axis=1)
        return {"faint": policies.band == FAINT, "outside": is_beyond_range | closes_new_area}

    def _from_fitted_kpis(self, space: pd.DataFrame) -> tuple[list[int], Floats]:
        """For each KPI, the fitted KPI that it follows from, and each policy's factor on that."""
        names = self.kpis.tolist()
        derived = _derived_percentages(names, space)
        fitted_names = [name for name in names if name not in derived]
        columns = [fitted_names.index(derived.get(name, name)) for name in names]

        factor = np.ones((len(space), len(names)))
        for percentage, amount in derived.items():
            baseline = space[BASELINE.format(amount)].to_numpy()
            factor[:, names.index(percentage)] = 100 / np.where(baseline != 0, baseline, np.inf)
        return columns, factor


def _all_areas(space: pd.DataFrame) -> Objects:
    names: set[str] = set()
    for combination in space.index.unique("areas"):
        names.update(split_areas(combination))
    return np.array(sorted(names))


def _derived_percentages(kpis: list[str], space: pd.DataFrame) -> dict[str, str]:
    """The percentages that are another KPI over its known baseline, each with that KPI."""
    derived = {}
    for name in kpis:
        percentage = in_percent(name)
        if percentage != name and percentage in kpis and BASELINE.format(name) in space:
            derived[percentage] = name
    return derived


def _calibrate(runs: PolicyFeatures, errors: Floats) -> tuple[Floats, Floats]:
    """Each KPI's growth exponent and each band's half-widths, from absolute held-out errors."""
    # Faint runs have next to no error, so they count only where there are no others.
    is_informative = runs.band >= min(runs.band.max(), MIDDLING)

    # The exponent is the likeliest one if the errors follow a Laplace distribution.
    scales = (runs.strength[is_informative, None] + 1) ** _GROWTH_EXPONENTS
    mean_scaled_error = (errors[is_informative, None] / scales[..., None]).mean(axis=0)
    mean_log_scale = np.log(scales).mean(axis=0)
    negative_log_likelihood = np.log(mean_scaled_error + 1e-300) + mean_log_scale[:, None]
    growth = _GROWTH_EXPONENTS[negative_log_likelihood.argmin(axis=0)]

    scaled_errors = errors / (runs.strength[:, None] + 1) ** growth
    widths = []
    for band in (FAINT, MIDDLING, STRONG):
        in_band = runs.band == band
        if in_band.sum() < _LEAST_RUNS_IN_BAND:
            in_band |= is_informative
        widths.append(conformal_width(scaled_errors[in_band], LEVEL))
    return growth, np.array(widths)
