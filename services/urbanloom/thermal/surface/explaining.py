"""Which planning factors go with a plot's surface temperature. They are associations, not causes."""

import warnings
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from urbanloom.arrays import Ints
from urbanloom.errors import InputError
from urbanloom.learning import scores
from urbanloom.learning.folds import random_folds
from urbanloom.thermal.surface.plots import FACTORS

GRADES = np.array(["very cool", "cool", "average", "warm", "very warm"])
_GRADE_BOUNDS = (-1.5, -0.5, 0.5, 1.5)  # In standard deviations about the mean.
_LEAST_PLOTS, _PLOTS_A_FACTOR = 50, 3
_BLOCKS_A_SIDE, _FOLDS, _HIDDEN, _MOST_LEARNT = 5, 5, 11, 20_000


@dataclass(frozen=True)
class Explanation:
    plots: gpd.GeoDataFrame
    correlations: pd.DataFrame
    anova: pd.DataFrame
    regressions: pd.DataFrame
    scores: dict[str, float]
    left_out: dict[str, str]  # Each factor that the inputs cannot give, and what it needs.
    warnings: list[str]


def explain(plots: gpd.GeoDataFrame, seed: int = 0) -> Explanation:
    if len(plots) < _LEAST_PLOTS or plots["temperature_c"].nunique() == 1:
        raise InputError(
            f"{len(plots)} plots have a temperature and a land cover, and {_LEAST_PLOTS} that differ are needed. Use "
            "smaller plots."
        )
    factors, heat = (
        [name for name in FACTORS if name in plots and plots[name].nunique() > 1],
        plots["temperature_c"],
    )
    plots = plots.assign(
        block=_blocks(plots), grade=GRADES[np.digitize(stats.zscore(heat), _GRADE_BOUNDS)]
    )
    correlations = pd.DataFrame(
        {
            "factor": factors,
            "pearson": plots[factors].corrwith(heat),
            "spearman": plots[factors].corrwith(heat, method="spearman"),
        }
    )
    correlations["p"] = [_regress(plots, [name]).pvalues[name] for name in factors]
    groupings = {"land_use": plots["land_use"]} | {
        name: np.ceil(5 * plots[name].rank(pct=True)) for name in factors
    }
    anova = pd.DataFrame(
        _anova(name, heat, groups)
        for name, groups in groupings.items()
        if 1 < groups.nunique() < len(groups)
    )
    by_use = {"all": plots} | dict(iter(plots.groupby("land_use")))
    small = [
        use
        for use, own in by_use.items()
        if len(own) < _PLOTS_A_FACTOR * (len(factors) + 1) or own["block"].nunique() < 3
    ]
    regressions = pd.concat(
        _coefficients(use, own, factors) for use, own in by_use.items() if use not in small
    )
    plots, held = _hold_out(plots, factors, seed)
    found = [f"Too few plots for a regression of their own: {', '.join(small)}."] * bool(small)
    left_out = {name: needs for name, needs in FACTORS.items() if name not in factors}
    return Explanation(plots, correlations, anova, regressions, held, left_out, found)


def _blocks(plots: gpd.GeoDataFrame) -> Ints:
    middles = plots.centroid.get_coordinates().round(3)
    column, row = (
        np.ceil(_BLOCKS_A_SIDE * middles[axis].rank(pct=True)).to_numpy(int) for axis in "xy"
    )
    return np.unique(column * 100 + row, return_inverse=True)[1]


def _regress(plots: pd.DataFrame, factors: list[str]) -> Any:
    """Neighbouring plots are alike, so errors are clustered by block. Plain ones would make everything significant."""
    model = sm.OLS(plots["temperature_c"], sm.add_constant(plots[factors], has_constant="add"))
    return model.fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(plots["block"])[0]}, use_t=True
    )


def _coefficients(use: str, plots: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    fit = _regress(plots, factors := [name for name in factors if plots[name].nunique() > 1])
    table = pd.DataFrame(
        {
            "b": fit.params,
            "beta": fit.params * plots[factors].std() / plots["temperature_c"].std(),
            "t": fit.tvalues,
            "p": fit.pvalues,
        }
    )
    table["vif"] = pd.Series(np.diag(np.linalg.pinv(plots[factors].corr())), factors)
    table = (
        table.loc[["const", *factors]]
        .rename({"const": "constant"})
        .rename_axis("factor")
        .reset_index()
    )
    return table.assign(land_use=use, plots=len(plots), r2=fit.rsquared)[
        ["land_use", "plots", "r2", *table.columns]
    ]


def _anova(name: str, heat: pd.Series, groups: pd.Series) -> dict[str, object]:
    test = stats.f_oneway(*(own for _, own in heat.groupby(groups)))
    explained = heat.groupby(groups).transform("mean").var() / heat.var()
    return {
        "factor": name,
        "groups": groups.nunique(),
        "f": test.statistic,
        "p": test.pvalue,
        "eta_squared": explained,
    }


def _hold_out(
    plots: gpd.GeoDataFrame, factors: list[str], seed: int
) -> tuple[gpd.GeoDataFrame, dict[str, float]]:
    """The network's grade and the regression's temperature for each plot, learnt without its block."""
    known = plots[factors].to_numpy()
    heat = plots["temperature_c"].to_numpy()
    grade = pd.Index(GRADES).get_indexer(plots["grade"])
    graded, commonest, regressed = (
        np.zeros(len(plots), int),
        np.zeros(len(plots), int),
        np.zeros(len(plots)),
    )
    for blocks in random_folds(plots["block"].max() + 1, _FOLDS, seed):
        out = blocks[plots["block"]]
        learnt = np.random.default_rng(seed).permutation(np.flatnonzero(~out))[:_MOST_LEARNT]
        network = MLPClassifier(
            [_HIDDEN], "tanh", solver="lbfgs", alpha=3, max_iter=300, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            graded[out] = (
                make_pipeline(StandardScaler(), network)
                .fit(known[learnt], grade[learnt])
                .predict(known[out])
            )
        commonest[out] = np.bincount(grade[~out]).argmax()
        regressed[out] = LinearRegression().fit(known[~out], heat[~out]).predict(known[out])
    held = {
        "grade_accuracy": (graded == grade).mean(),
        "grade_within_one": (np.abs(graded - grade) <= 1).mean(),
        "commonest_grade_accuracy": (commonest == grade).mean(),
        "r2": scores.r2(heat, regressed).item(),
        "rmse_k": np.sqrt(scores.mse(heat, regressed)).item(),
        "spread_k": heat.std(),
    }
    return plots.assign(held_out_grade=GRADES[graded], held_out_c=regressed), held
