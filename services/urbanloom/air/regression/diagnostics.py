"""Looks for what could be wrong with a trained model."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist

from urbanloom.air.regression.escape import inflation_factors, least_squares
from urbanloom.air.regression.fits import LeastSquaresFit
from urbanloom.air.regression.model import LandUseRegression
from urbanloom.air.regression.sites import Sites
from urbanloom.arrays import Floats
from urbanloom.errors import some

_PERMUTATIONS = 999
# The main predictors of a model are so many at most, with so many sites for each.
_MOST_MAIN_PREDICTORS = 8
_SITES_FOR_A_PREDICTOR = 6
_USELESS_R2 = 0.1
_CLUSTERED_P = 0.01


def coefficient_table(model: LandUseRegression) -> tuple[pd.DataFrame, Floats]:
    """Describes the predictors that have an effect, and how much each site sways them.

    VIF and Cook's D belong to least squares. For any other model, they are those of a fit of least
    squares to its main predictors.

    Returns:
        A table with predictor, importance, effect and vif, the most important first, which for
        least squares also has coefficient and p; and each site's Cook's D.
    """
    sites = model.sites
    table = model.effects.sort_values("importance", ascending=False, kind="stable")
    table = table[table["importance"] > 1e-9 * sites.values.std()]

    is_linear = isinstance(model.fit, LeastSquaresFit)
    main = list(table.index)
    if not is_linear:
        main = main[: min(len(sites) // _SITES_FOR_A_PREDICTOR, _MOST_MAIN_PREDICTORS)]
    features = sites.features(main)
    results = least_squares(stats.zscore(features), sites.values)
    table["vif"] = pd.Series(inflation_factors(results), main)

    if is_linear:
        # The fit was to standardised predictors, but the table is for them as they are.
        intercept, *slopes = results.params
        table["coefficient"] = slopes / features.std(axis=0)
        table["p"] = results.pvalues[1:]
        at_means = table["coefficient"] @ features.mean(axis=0)
        table.loc["intercept", "coefficient"] = intercept - at_means

    cooks_d, _ = results.get_influence().cooks_distance
    return table.rename_axis("predictor").reset_index(), cooks_d


def spearman_ranking(sites: Sites) -> pd.DataFrame:
    """Each predictor's rank correlation with the level, the strongest first."""
    varying = sites.table[sites.varying(1)]
    correlations = varying.corrwith(pd.Series(sites.values), method="spearman")
    ranked = correlations.sort_values(key=abs, ascending=False)
    return ranked.rename_axis("predictor").reset_index(name="spearman")


def morans_i(errors: Floats, xy: Floats, seed: int) -> dict[str, float]:
    """Tests whether errors cluster in space, with Moran's I = zᵀ W z / zᵀ z.

    z holds the errors less their mean. The weights W are inverse distances, which sum to 1 for
    each site.

    Args:
        errors: Shape (sites,).
        xy: In metres, shape (sites, 2).
        seed: For the permutations.

    Returns:
        morans_i, and morans_p: the share of 1,000 orders of the errors, the true one among them,
        whose I is at least as high.
    """
    distances_m = cdist(xy, xy).clip(1)
    np.fill_diagonal(distances_m, np.inf)
    weights = 1 / distances_m
    weights /= weights.sum(axis=1, keepdims=True)

    centred = errors - errors.mean()
    random_stream = np.random.default_rng(seed)
    permuted = random_stream.permuted(np.tile(centred, (_PERMUTATIONS, 1)), axis=1)
    orders = np.vstack([centred, permuted])
    statistics = np.einsum("ij,ij->i", orders @ weights, orders) / (centred @ centred)

    observed = float(statistics[0])
    return {"morans_i": observed, "morans_p": float((statistics >= observed).mean())}


def warnings(figures: dict[str, float], validation: pd.DataFrame) -> list[str]:
    """What a model's scores and its sites' Cook's D give cause to say."""
    found = []
    if figures["r2"] < _USELESS_R2:
        found.append(
            "The model does hardly better than the mean of the sites. Do not use its maps."
        )
    elif figures.get("spatial_r2", 1) <= 0:
        found.append("Far from its sites it does no better than their mean.")

    if figures.get("morans_p", 1) < _CLUSTERED_P:
        found.append(
            "Its errors cluster (Moran's I), so it lacks something that varies across the city."
        )
    influential = validation["site"][validation["cooks_d"] > 1]
    if len(influential):
        found.append(f"Single sites sway it (Cook's D over 1): {some(influential)}.")
    return found
