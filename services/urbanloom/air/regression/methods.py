"""The ways to learn the level, under the names that Train knows. They are slow to import."""

from collections.abc import Callable
from dataclasses import dataclass

from urbanloom.air.regression import escape, gaussian_process_fitting, zambelli_regressors
from urbanloom.air.regression.fits import Fit, Selection
from urbanloom.air.regression.sites import Sites


@dataclass(frozen=True)
class RegressionMethod:
    """A method first selects predictors and settings, given a seed, and then fits them."""

    select: Callable[[Sites, int], Selection]
    fit: Callable[[Sites, Selection], Fit]

    def learn(self, sites: Sites, seed: int) -> Fit:
        return self.fit(sites, self.select(sites, seed))


METHODS = {
    "best": RegressionMethod(gaussian_process_fitting.select, gaussian_process_fitting.fit),
    "escape": RegressionMethod(escape.select, escape.fit),
    "linear": RegressionMethod(escape.select_all, escape.fit),
    "thesis": RegressionMethod(zambelli_regressors.select, zambelli_regressors.fit),
}
