"""From a policy to its KPIs: ridge regression on the traffic that it displaces, with conformal intervals.

A policy's effect and its noise both grow with the cars that it displaces. So every term is scaled by
them, the fit is weighted, and intervals are calibrated apart for faint, middling and strong policies.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from urbanloom.arrays import Bools, Floats, Ints, Objects, evenly
from urbanloom.city.policies import BASELINE, in_percent, split_areas
from urbanloom.learning.folds import random_folds
from urbanloom.learning.scores import conformal_width

LEVEL, _DEVIATIONS = 0.9, 1.645
FAINT_CARS, STRONG_CARS = 5, 30
_CARS = "displaced_cars"
_LEAST_IN_BAND = 15
_CALIBRATION_FOLDS = 5
_CENTRES = 200
_HOURS_APART = 2.0  # Policies that differ by this much, or by two areas, begin to act differently.
_SIDE_WEIGHTS = (0, 0.1, 0.3, 1, 3)  # Of the other terms, against those that come first.
_PENALTIES = np.logspace(-6, 1, 15)
_GROWTHS = np.array([0, 0.25, 0.5, 0.75, 1])


class Estimates(NamedTuple):
    """By policy and KPI. The interval is for the random numbers that the runs share. Noise comes on top."""

    value: Floats
    low: Floats
    high: Floats
    noise: Floats  # The standard deviation between seeds. NaN if no run was repeated.

    def widened(self) -> "Estimates":
        """With intervals for the mean over all seeds."""
        width = np.hypot(self.high - self.value, _DEVIATIONS * np.nan_to_num(self.noise))
        return self._replace(low=self.value - width, high=self.value + width)


@dataclass(frozen=True)
class Encoded:
    """Policies as numbers."""

    closed: Floats  # By policy and area.
    hours: Floats  # Start and duration.
    known: Floats  # What the space says of each.
    cars: Floats  # NaN if it does not say.

    @classmethod
    def of(cls, space: pd.DataFrame, areas: Objects) -> "Encoded":
        codes, combinations = pd.factorize(space.index.get_level_values("areas"))
        closed = np.array(
            [np.isin(areas, split_areas(combination)) for combination in combinations], float
        )[codes]
        known = space.loc[
            :, [not name.startswith(BASELINE.format("")) for name in space.columns]
        ].to_numpy(float)
        cars = space[_CARS].to_numpy(float) if _CARS in space else np.full(len(space), np.nan)
        return cls(closed, space.index.to_frame().iloc[:, 1:].to_numpy(float), known, cars)

    @property
    def band(self) -> Ints:
        """0 for faint policies, 2 for strong ones and those of unknown strength."""
        return np.digitize(self.cars, [FAINT_CARS + 0.5, STRONG_CARS])

    @property
    def size(self) -> Floats:
        return np.asarray(np.nan_to_num(self.cars.clip(0), nan=1))

    @property
    def position(self) -> Floats:
        return np.column_stack(
            [
                self.closed / np.sqrt(2),
                self.hours[:, 0] / _HOURS_APART,
                self.hours.sum(axis=1) / _HOURS_APART,
            ]
        )

    def terms(self, centres: Floats) -> Floats:
        """What is known; then the policy's own description; then a bump around each centre, for what those miss."""
        own = np.column_stack(
            [np.ones(len(self.hours)), self.hours, self.closed, self.closed * self.hours[:, 1:]]
        )
        bumps = np.exp(-cdist(self.position, centres, "sqeuclidean") / 2)
        return np.column_stack([self.known, self.size[:, None] * own, self.size[:, None] * bumps])


@dataclass(frozen=True)
class Forward:
    """Plain arrays. Those with a last axis over KPIs leave out percentages that follow from another KPI."""

    areas: Objects
    kpis: Objects
    centres: Floats
    coefficients: Floats
    growth: Floats  # The power of the displaced cars by which errors grow.
    widths: Floats  # By band.
    noise: Floats  # For one displaced car. It grows with their root.
    seen_areas: Bools
    seen_low: Floats  # Of hours and of what is known.
    seen_high: Floats

    @classmethod
    def fit(cls, kpis: pd.DataFrame, noise: pd.DataFrame, space: pd.DataFrame) -> "Forward":
        """The intervals come from errors on runs that had no say in the fit or in its choices."""
        areas = np.array(
            sorted({name for names in space.index.unique("areas") for name in split_areas(names)})
        )
        learnt = kpis.drop(columns=list(_percentages(list(kpis), space)))
        runs, truth = Encoded.of(space.loc[kpis.index], areas), learnt.to_numpy()
        centres = runs.position[evenly(len(truth), _CENTRES)]
        spread = np.sqrt(runs.size + 1)[:, None]
        terms, weighted, errors = (
            runs.terms(centres) / spread,
            truth / spread,
            np.zeros(truth.shape),
        )
        solve = partial(_best_ridge, known=runs.known.shape[1], bumps=len(centres))
        for out in random_folds(len(truth), _CALIBRATION_FOLDS, 0):
            errors[out] = (
                np.abs(weighted[out] - terms[out] @ solve(terms[~out], weighted[~out]))
                * spread[out]
            )
        felt = runs.band >= min(runs.band.max(), 1)
        # The likeliest growth, if errors follow a Laplace distribution.
        scales = (runs.size[felt, None] + 1) ** _GROWTHS
        misfit = (
            np.log((errors[felt, None] / scales[..., None]).mean(axis=0) + 1e-300)
            + np.log(scales).mean(axis=0)[:, None]
        )
        growth = _GROWTHS[misfit.argmin(axis=0)]
        scaled, bands = (
            errors / (runs.size[:, None] + 1) ** growth,
            [runs.band == band for band in range(3)],
        )
        widths = [
            conformal_width(scaled[rows if rows.sum() >= _LEAST_IN_BAND else felt | rows], LEVEL)
            for rows in bands
        ]
        seen, repeated = (
            np.column_stack([runs.hours, runs.known]),
            noise.loc[kpis.index, learnt.columns],
        )
        return cls(
            areas,
            np.array(kpis.columns, str),
            centres,
            solve(terms, weighted),
            growth,
            np.array(widths),
            np.sqrt((repeated**2).sum() / (repeated.notna() * spread**2).sum()).to_numpy(),
            runs.closed.max(axis=0) > 0,
            seen.min(axis=0),
            seen.max(axis=0),
        )

    def predict(self, space: pd.DataFrame) -> Estimates:
        policies, names = Encoded.of(space, self.areas), self.kpis.tolist()
        percentages = _percentages(names, space)
        learnt = [name for name in names if name not in percentages]
        column = [learnt.index(percentages.get(name, name)) for name in names]
        level = np.column_stack(
            [
                space[BASELINE.format(percentages[n])]
                if n in percentages
                else np.full(len(space), 100.0)
                for n in names
            ]
        )
        factor = 100 / np.where(level != 0, level, np.inf)
        value = (policies.terms(self.centres) @ self.coefficients)[:, column] * factor
        width = (self.widths[policies.band] * (policies.size[:, None] + 1) ** self.growth)[
            :, column
        ] * np.abs(factor)
        noise = np.sqrt(policies.size[:, None] + 1) * self.noise[column] * np.abs(factor)
        return Estimates(value, value - width, value + width, noise)

    def flags(self, space: pd.DataFrame) -> dict[str, Bools]:
        """Which policies touch almost no traffic, and which lie outside what the runs covered."""
        policies = Encoded.of(space, self.areas)
        described = np.column_stack([policies.hours, policies.known])
        beyond = ((described < self.seen_low) | (described > self.seen_high)).any(axis=1)
        return {
            "faint": policies.band == 0,
            "outside": beyond | policies.closed[:, ~self.seen_areas].any(axis=1),
        }


def _percentages(kpis: list[str], space: pd.DataFrame) -> dict[str, str]:
    """The percentages that are another KPI over its known baseline, and that KPI."""
    return {
        in_percent(name): name
        for name in kpis
        if BASELINE.format(name) in space and in_percent(name) in set(kpis) - {name}
    }


def _best_ridge(terms: Floats, truth: Floats, known: int, bumps: int) -> Floats:
    """For each column of the truth, the coefficients with the least leave-one-out error."""
    norms = np.linalg.norm(terms, axis=0)
    norms[-bumps:] = norms[-bumps:].max()
    is_main = np.arange(len(norms)) < (known or len(norms) - bumps)
    least, coefficients = np.full(truth.shape[1], np.inf), np.zeros((len(norms), truth.shape[1]))
    for weight in _SIDE_WEIGHTS:
        scale = np.where(is_main, 1, weight) / np.where(norms > 0, norms, np.inf)
        left, singular, right = np.linalg.svd(terms * scale, full_matrices=False)
        projected = left.T @ truth
        for penalty in _PENALTIES:
            kept = singular**2 / (singular**2 + penalty)
            left_out = (truth - left @ (kept[:, None] * projected)) / (1 - left**2 @ kept)[:, None]
            better = (loss := np.square(left_out).sum(axis=0)) < least
            solved = right.T @ (
                (singular / (singular**2 + penalty))[:, None] * projected[:, better]
            )
            least[better], coefficients[:, better] = loss[better], solved * scale[:, None]
    return coefficients
