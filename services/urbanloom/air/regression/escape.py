"""Least squares, and ESCAPE's supervised forward selection for it (Beelen et al. 2013)."""

from typing import Any

import numpy as np
from scipy import stats
from statsmodels.regression.linear_model import OLS

from urbanloom.air.regression.fits import (
    LeastSquaresFit,
    Selection,
    scale_to_range,
    with_intercept,
)
from urbanloom.air.regression.sites import Sites
from urbanloom.arrays import Floats
from urbanloom.errors import InputError

_LEAST_R2_GAIN = 0.01
_MOST_P_VALUE = 0.1
_MOST_VIF = 3
# A predictor is a candidate if it varies at this many sites, and at this share of them.
_LEAST_SITES = 3
_LEAST_SHARE = 0.1
# There must be so many more sites than predictors.
_SPARE_SITES = 3


def least_squares(features: Floats, values: Floats) -> Any:
    """Fits ordinary least squares, and gives statsmodels' results. The intercept comes first."""
    return OLS(values, with_intercept(features), hasconst=True).fit()


def inflation_factors(results: Any) -> Floats:
    """Each predictor's VIF = 1 / (1 - R²), where R² is that of its regression on the others."""
    design = results.model.exog
    factors = results.normalized_cov_params.diagonal() * design.var(axis=0) * len(design)
    return np.asarray(factors[1:])


def select(sites: Sites, seed: int) -> Selection:
    """Selects predictors as ESCAPE did (Beelen et al. 2013).

    The best predictor that turns no sign is added for as long as the adjusted R² gains more than
    0.01. Then those with p over 0.1, a VIF over 3 or the wrong sign go, the worst first.

    Args:
        sites: The training set.
        seed: Not used, since nothing here is random.

    Returns:
        The predictors, in the order in which they were added.
    """
    columns = sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(sites)))
    features = stats.zscore(sites.features(columns))
    signs = sites.signs(columns)

    chosen = _add_predictors(features, signs, sites.values)
    while chosen:
        worst = _worst_predictor(least_squares(features[:, chosen], sites.values), signs[chosen])
        if worst is None:
            break
        del chosen[worst]
    return {"columns": [columns[number] for number in chosen]}


def select_all(sites: Sites, seed: int) -> Selection:
    """Selects every predictor that varies."""
    columns = sites.varying(1)
    if len(columns) > len(sites) - _SPARE_SITES:
        raise InputError(
            f"Least squares cannot fit {len(columns)} predictors to so few sites. "
            "Name fewer with predictors."
        )
    return {"columns": columns}


def fit(sites: Sites, selection: Selection) -> LeastSquaresFit:
    """Fits least squares to the selected predictors."""
    scaled, low, span = scale_to_range(sites.features(selection["columns"]))
    results = least_squares(scaled, sites.values)
    return LeastSquaresFit(
        name="least squares",
        columns=selection["columns"],
        low=low,
        span=span,
        regressor=None,
        coefficients=results.params,
        inverse_gram=results.normalized_cov_params,
        residual_variance=float(results.scale),
    )


def _add_predictors(features: Floats, signs: Floats, values: Floats) -> list[int]:
    """The adjusted R² is 1 less the residual variance over the total, so variances are compared."""
    total_variance = values.var(ddof=1)
    residual_variance = total_variance
    chosen: list[int] = []
    while len(chosen) < min(len(signs), len(values) - _SPARE_SITES):
        variances = {}
        for candidate in range(len(signs)):
            if candidate in chosen:
                continue
            tried = [*chosen, candidate]
            design = with_intercept(features[:, tried])
            coefficients, *_ = np.linalg.lstsq(design, values)
            if (coefficients[1:] * signs[tried] >= 0).all():
                residuals = values - design @ coefficients
                variances[candidate] = residuals @ residuals / (len(values) - len(coefficients))
        if not variances:
            break

        best = min(variances, key=variances.__getitem__)
        if residual_variance - variances[best] <= _LEAST_R2_GAIN * total_variance:
            break
        chosen.append(best)
        residual_variance = variances[best]
    return chosen


def _worst_predictor(results: Any, signs: Floats) -> int | None:
    """The one that is farthest beyond the first rule that any breaks."""
    p_excess = results.pvalues[1:] - _MOST_P_VALUE
    vif_excess = inflation_factors(results) - _MOST_VIF
    against_sign = -results.params[1:] * signs
    for excess in (p_excess, vif_excess, against_sign):
        if excess.max() > 0:
            return int(excess.argmax())
    return None
