"""What a regression learns from, and what it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.air.regression.ground import Predictor
from urbanloom.arrays import Bools, Floats

Choice = dict[
    str, Any
]  # What a regression selected, as JSON. With the sites, it gives the same fit again.


@dataclass(frozen=True)
class Sites:
    values: Floats
    table: pd.DataFrame  # The predictors' values.
    xy: Floats  # In metres. All zero for a table without places.
    predictors: dict[str, Predictor]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_placed(self) -> bool:
        return bool(np.ptp(self.xy, axis=0).any())

    def rows(self, chosen: Bools) -> "Sites":
        return replace(
            self, values=self.values[chosen], table=self.table[chosen], xy=self.xy[chosen]
        )

    def of(self, columns: list[str]) -> Floats:
        return np.asarray(self.table[columns], float)

    def varying(self, least_sites: float) -> list[str]:
        """The predictors in which this many sites differ from the usual value."""
        values = self.table.to_numpy(float)
        differs = np.abs(values - np.median(values, axis=0)) > 1e-6 * np.abs(values).max(axis=0)
        return list(self.table.columns[differs.sum(axis=0) >= least_sites])

    def signs(self, columns: list[str]) -> Floats:
        return np.array([self.predictors[name].sign for name in columns], float)


class Fit(ABC):
    """A fitted regression. Predictors are clipped to their range at the sites, so it never extrapolates."""

    name: str

    def __init__(self, sites: Sites, columns: list[str]) -> None:
        self.columns = columns
        self.low, self.span = sites.of(columns).min(axis=0), np.ptp(sites.of(columns), axis=0)
        self.span[self.span == 0] = 1

    def unit(self, features: Floats) -> Floats:
        """From 0 to 1 over the sites' range, and not yet clipped."""
        return np.asarray(
            (features - self.low.astype(features.dtype)) / self.span.astype(features.dtype)
        )

    def place(self, xy: Floats) -> Floats:
        """What it needs to know of points, as fields by points. They are smooth, so maps may interpolate them."""
        return np.zeros((1, len(xy)))

    @abstractmethod
    def estimate(self, unit: Floats, place: Floats) -> tuple[Floats, Floats]:
        """Levels, and their errors' likely size up to a factor, from clipped predictors."""

    def predict(self, sites: Sites) -> tuple[Floats, Floats]:
        return self.estimate(self.unit(sites.of(self.columns)).clip(0, 1), self.place(sites.xy))
