"""The sites that a regression learns from, and their predictors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats


@dataclass(frozen=True)
class Predictor:
    """What is known of a predictor before any fit.

    Attributes:
        layer: The layer that it is measured in, "roads", or "" for a column of a ready table.
        reach_m: How far from a site it looks.
        sign: Which way it may move the level: 1, -1, or 0 for either.
        weight: The size of its effect that is expected beforehand, relative to the others'.
    """

    layer: str = ""
    reach_m: int = 0
    sign: int = 0
    weight: float = 1


@dataclass(frozen=True)
class Sites:
    """Measured levels with their predictors.

    Attributes:
        values: The mean level at each site, shape (sites,).
        table: Sites by predictors.
        xy: In metres, shape (sites, 2). All are zero for a table without places.
        predictors: One for each column of the table.
    """

    values: Floats
    table: pd.DataFrame
    xy: Floats
    predictors: dict[str, Predictor]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_placed(self) -> bool:
        return bool(np.ptp(self.xy, axis=0).any())

    def subset(self, is_chosen: Bools) -> "Sites":
        return replace(
            self, values=self.values[is_chosen], table=self.table[is_chosen], xy=self.xy[is_chosen]
        )

    def features(self, columns: list[str]) -> Floats:
        """The values of some predictors, shape (sites, columns)."""
        return np.asarray(self.table[columns], float)

    def signs(self, columns: list[str]) -> Floats:
        return np.array([self.predictors[name].sign for name in columns], float)

    def varying(self, least_sites: float) -> list[str]:
        """The predictors in which at least this many sites differ from the median."""
        values = self.table.to_numpy(float)
        tolerance = 1e-6 * np.abs(values).max(axis=0)
        differs = np.abs(values - np.median(values, axis=0)) > tolerance
        return list(self.table.columns[differs.sum(axis=0) >= least_sites])
