"""Least squares, and ESCAPE's supervised forward selection for it (Beelen et al. 2013)."""

from typing import Any

import numpy as np
from scipy import stats

from urbanloom.air.regression.sites import Choice, Fit, Sites
from urbanloom.arrays import Floats
from urbanloom.errors import InputError

_LEAST_GAIN, _MOST_P, _MOST_VIF = 0.01, 0.1, 3
_LEAST_SITES, _LEAST_SHARE = 3, 0.1


def least_squares(features: Floats, values: Floats) -> Any:
    """The results of statsmodels. The intercept comes first."""
    from statsmodels.regression.linear_model import OLS  # It is slow to import.

    return OLS(values, _with_intercept(features), hasconst=True).fit()


def inflation_factors(fit: Any) -> Floats:
    """Each predictor's VIF."""
    design = fit.model.exog
    return np.asarray(fit.normalized_cov_params.diagonal() * design.var(axis=0) * len(design))[1:]


def _with_intercept(features: Floats) -> Floats:
    return np.column_stack([np.ones(len(features)), features])


def choose(sites: Sites, seed: int) -> Choice:
    columns = sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(sites)))
    features = stats.zscore(sites.of(columns))
    signs = sites.signs(columns)
    chosen = _add_predictors(features, signs, sites.values)
    while chosen:
        fit = least_squares(features[:, chosen], sites.values)
        faults = (
            fit.pvalues[1:] - _MOST_P,
            inflation_factors(fit) - _MOST_VIF,
            -fit.params[1:] * signs[chosen],
        )
        worst = next((fault for fault in faults if fault.max() > 0), None)
        if worst is None:
            break
        del chosen[int(worst.argmax())]
    return {"columns": [columns[number] for number in chosen]}


def _add_predictors(features: Floats, signs: Floats, values: Floats) -> list[int]:
    """Takes the best one whose signs hold, for as long as the adjusted R² gains enough."""
    chosen: list[int] = []
    total = unexplained = values.var(ddof=1)
    while len(chosen) < min(len(signs), len(values) - 3):
        variances = {}
        for new in (column for column in range(len(signs)) if column not in chosen):
            design = _with_intercept(features[:, [*chosen, new]])
            coefficients = np.linalg.lstsq(design, values)[0]
            if (coefficients[1:] * signs[[*chosen, new]] >= 0).all():
                errors = values - design @ coefficients
                variances[new] = errors @ errors / (len(values) - design.shape[1])
        if not variances or unexplained - min(variances.values()) <= _LEAST_GAIN * total:
            break
        chosen.append(min(variances, key=variances.__getitem__))
        unexplained = variances[chosen[-1]]
    return chosen


def choose_all(sites: Sites, seed: int) -> Choice:
    if len(columns := sites.varying(1)) > len(sites) - 3:
        raise InputError(
            f"Least squares cannot fit {len(columns)} predictors to so few sites. Name fewer with predictors."
        )
    return {"columns": columns}


class Linear(Fit):
    name = "least squares"

    def __init__(self, sites: Sites, choice: Choice) -> None:
        super().__init__(sites, choice["columns"])
        self._fit = least_squares(self.unit(sites.of(self.columns)), sites.values)

    def estimate(self, unit: Floats, place: Floats) -> tuple[Floats, Floats]:
        design = _with_intercept(unit)
        leverage = np.einsum("ij,ij->i", design @ self._fit.normalized_cov_params, design)
        # An exact fit has no error, but intervals are scaled by dividing by it.
        variance = max(self._fit.scale, 1e-300)
        return design @ self._fit.params, np.sqrt(variance * (1 + leverage))
