"""Policies as numbers, and the terms that the forward model regresses on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.city.policies import BASELINE, split_areas

# Policies are in three bands, by the number of simulated cars that they displace.
FAINT = 0
MIDDLING = 1
STRONG = 2
_MOST_FAINT_CARS = 5
_LEAST_STRONG_CARS = 30
_CARS_COLUMN = "displaced_cars"
_LENGTH_SCALE_H = 2.0  # Policies that differ by this, or by two areas, begin to act differently.


@dataclass(frozen=True)
class PolicyFeatures:
    """Each array has a row for each policy."""

    closed: Floats  # 1 for each area that it closes, with shape (policies, areas).
    hours: Floats  # The start hour and the duration in hours, with shape (policies, 2).
    covariates: Floats  # The space's columns, apart from the KPIs' baselines.
    displaced_cars: Floats  # NaN if the space does not say.

    @classmethod
    def from_space(cls, space: pd.DataFrame, areas: Objects) -> "PolicyFeatures":
        """Encode a table that is indexed by areas, start_hour and duration_h."""
        codes, combinations = pd.factorize(space.index.get_level_values("areas"))
        closed = np.array([np.isin(areas, split_areas(names)) for names in combinations], float)
        hours = space.index.to_frame()[["start_hour", "duration_h"]].to_numpy(float)

        is_covariate = [not name.startswith(BASELINE.format("")) for name in space.columns]
        covariates = space.loc[:, is_covariate].to_numpy(float)

        displaced_cars = np.full(len(space), np.nan)
        if _CARS_COLUMN in space:
            displaced_cars = space[_CARS_COLUMN].to_numpy(float)
        return cls(closed[codes], hours, covariates, displaced_cars)

    @property
    def band(self) -> Ints:
        """FAINT, MIDDLING or STRONG. A policy of unknown strength counts as strong."""
        return np.digitize(self.displaced_cars, [_MOST_FAINT_CARS + 0.5, _LEAST_STRONG_CARS])

    @property
    def strength(self) -> Floats:
        """The displaced cars, or 1 where they are not known."""
        return np.asarray(np.nan_to_num(self.displaced_cars.clip(0), nan=1))

    @property
    def hours_and_covariates(self) -> Floats:
        """The numbers by whose range a policy is judged to lie outside the runs."""
        return np.column_stack([self.hours, self.covariates])

    @property
    def coordinates(self) -> Floats:
        """The areas, start and end, scaled so that a distance of 1 is one length scale."""
        start_hour, duration_h = self.hours.T
        end_hour = start_hour + duration_h
        return np.column_stack(
            [self.closed / np.sqrt(2), start_hour / _LENGTH_SCALE_H, end_hour / _LENGTH_SCALE_H]
        )

    def design_matrix(self, centres: Floats) -> Floats:
        """The regression's terms, in three blocks.

        First come the covariates. Then come a constant, the hours, the areas, and each area times
        the duration. Last comes a Gaussian radial basis function exp(-d² / 2) for each centre,
        which takes up what the others miss. The last two blocks are multiplied by the strength.

        Args:
            centres: Points in the space of `coordinates`, with shape (centres, areas + 2).

        Returns:
            A matrix with shape (policies, terms).
        """
        _, duration_h = self.hours.T
        constant = np.ones(len(self.hours))
        linear = np.column_stack(
            [constant, self.hours, self.closed, self.closed * duration_h[:, None]]
        )
        radial = np.exp(-cdist(self.coordinates, centres, "sqeuclidean") / 2)

        strength = self.strength[:, None]
        return np.column_stack([self.covariates, strength * linear, strength * radial])
