"""Which planning factors go with surface temperature. They are associations, not causes."""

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

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError
from urbanloom.learning import scores
from urbanloom.learning.folds import sample_of_cells, spatial_clusters, spatial_fold_numbers
from urbanloom.thermal.surface.plots import FACTORS

GRADES = np.array(["very cool", "cool", "average", "warm", "very warm"])
_GRADE_BOUNDS = (-1.5, -0.5, 0.5, 1.5)  # In standard deviations about the mean.
_LEAST_PLOTS = 50
# A land use gets a regression of its own if it has this many plots for each coefficient, and they
# lie in this many blocks.
_LEAST_PLOTS_A_COEFFICIENT = 3
_LEAST_BLOCKS = 3
_BLOCKS = 25
_FOLDS = 5
_ANOVA_QUANTILES = 5
_HIDDEN_UNITS = 11
_MOST_PLOTS_LEARNT = 20_000


@dataclass(frozen=True)
class Explanation:
    """What goes with surface temperature.

    Attributes:
        plots: Those that were given, with block, fold, grade, held_out_grade and held_out_c.
        tables: correlations, anova and regressions.
        scores: On held-out plots, by the names in the response of ExplainSurface.
        left_out: Each factor that the inputs cannot give, and what it needs.
        warnings: What a user should know of the rest.
    """

    plots: gpd.GeoDataFrame
    tables: dict[str, pd.DataFrame]
    scores: dict[str, float]
    left_out: dict[str, str]
    warnings: list[str]


def explain(plots: gpd.GeoDataFrame, seed: int = 0) -> Explanation:
    """Relate surface temperature to planning factors, as Zhao, Li and Chai (2021) do.

    That takes correlations, one-way analyses of variance, least squares for each land use, and a
    network that grades each plot. Neighbouring plots are alike, so standard errors are clustered
    in 25 blocks, and the regression and the network are scored on five spatial folds.

    Args:
        plots: From `measure_plots`.
        seed: For the folds and the network.

    Returns:
        The tables and the scores.
    """
    temperature_c = plots["temperature_c"]
    if len(plots) < _LEAST_PLOTS or temperature_c.nunique() == 1:
        raise InputError(
            f"{len(plots)} plots have a temperature and a land cover, "
            f"and {_LEAST_PLOTS} that differ are needed. Use smaller plots."
        )
    factors = _varying(plots, [name for name in FACTORS if name in plots])

    xy = plots.centroid.get_coordinates().to_numpy()
    plots = plots.assign(
        # The blocks have a seed of their own, so that no p value depends on the user's.
        block=spatial_clusters(xy, _BLOCKS, 0, sample_of_cells(xy, 0)),
        fold=spatial_fold_numbers(
            xy, _FOLDS, seed, blocks=_BLOCKS, sample=sample_of_cells(xy, seed)
        ),
        grade=GRADES[np.digitize(stats.zscore(temperature_c), _GRADE_BOUNDS)],
    )

    regressions, small_uses = _regressions_by_land_use(plots, factors)
    tables = {
        "correlations": _correlations(plots, factors),
        "anova": _analyses_of_variance(plots, factors),
        "regressions": regressions,
    }
    notes = []
    if small_uses:
        notes.append(f"Too few plots for a regression of their own: {', '.join(small_uses)}.")

    plots, held_out_scores = _cross_validate(plots, factors, seed)
    if held_out_scores["r2"] <= 0:
        notes.append(
            "On blocks that it has not seen, the regression does no better than the mean "
            "temperature. Do not carry its coefficients to other ground."
        )
    left_out = {name: needs for name, needs in FACTORS.items() if name not in factors}
    return Explanation(plots, tables, held_out_scores, left_out, notes)


def _varying(plots: pd.DataFrame, factors: list[str]) -> list[str]:
    return [name for name in factors if plots[name].nunique() > 1]


def _least_squares(plots: pd.DataFrame, factors: list[str]) -> Any:
    """Its errors are clustered by block. Plain ones would make every factor significant."""
    design = sm.add_constant(plots[factors], has_constant="add")
    blocks, _ = pd.factorize(plots["block"])
    model = sm.OLS(plots["temperature_c"], design)
    return model.fit(cov_type="cluster", cov_kwds={"groups": blocks}, use_t=True)


def _correlations(plots: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    columns = {
        "factor": factors,
        "pearson": plots[factors].corrwith(plots["temperature_c"]),
        "spearman": plots[factors].corrwith(plots["temperature_c"], method="spearman"),
        "p": [_least_squares(plots, [name]).pvalues[name] for name in factors],
    }
    return pd.DataFrame(columns)


def _analyses_of_variance(plots: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """A row for the land use, and one for the fifths of each factor."""
    temperature_c = plots["temperature_c"]
    groupings = {"land_use": plots["land_use"]}
    for name in factors:
        groupings[name] = np.ceil(_ANOVA_QUANTILES * plots[name].rank(pct=True))

    rows = []
    for name, group in groupings.items():
        if not 1 < group.nunique() < len(plots):
            continue
        by_group = temperature_c.groupby(group)
        test = stats.f_oneway(*(values for _, values in by_group))
        row = {
            "factor": name,
            "groups": group.nunique(),
            "f": test.statistic,
            "p": test.pvalue,
            "eta_squared": by_group.transform("mean").var() / temperature_c.var(),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _regressions_by_land_use(
    plots: pd.DataFrame, factors: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The coefficients for all plots and for each land use, and the uses with too few plots."""
    plots_by_use = {"all": plots} | dict(iter(plots.groupby("land_use")))
    least_plots = _LEAST_PLOTS_A_COEFFICIENT * (len(factors) + 1)

    tables = []
    small_uses = []
    for use, subset in plots_by_use.items():
        if len(subset) < least_plots or subset["block"].nunique() < _LEAST_BLOCKS:
            small_uses.append(use)
        else:
            tables.append(_coefficients(use, subset, _varying(subset, factors)))
    return pd.concat(tables), small_uses


def _coefficients(use: str, plots: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    fit = _least_squares(plots, factors)
    # The variance inflation factors are the diagonal of the inverse of the correlations.
    inflation = np.diag(np.linalg.pinv(plots[factors].corr()))
    columns = {
        "b": fit.params,
        "beta": fit.params * plots[factors].std() / plots["temperature_c"].std(),
        "t": fit.tvalues,
        "p": fit.pvalues,
        "vif": pd.Series(inflation, factors),
    }
    table = pd.DataFrame(columns, index=["const", *factors]).rename({"const": "constant"})
    table = table.assign(land_use=use, plots=len(plots), r2=fit.rsquared, factor=table.index)
    return table[["land_use", "plots", "r2", "factor", *columns]].reset_index(drop=True)


def _cross_validate(
    plots: gpd.GeoDataFrame, factors: list[str], seed: int
) -> tuple[gpd.GeoDataFrame, dict[str, float]]:
    """Give each plot the network's grade and the regression's temperature, without its fold."""
    design = plots[factors].to_numpy()
    temperature_c = plots["temperature_c"].to_numpy()
    grade = pd.Index(GRADES).get_indexer(plots["grade"])

    predicted_grade = np.zeros(len(plots), int)
    commonest_grade = np.zeros(len(plots), int)
    predicted_c = np.zeros(len(plots))
    for fold in plots["fold"].unique():
        is_held = (plots["fold"] == fold).to_numpy()
        grader = _fit_grader(design[~is_held], grade[~is_held], seed)
        predicted_grade[is_held] = grader.predict(design[is_held])
        commonest_grade[is_held] = np.bincount(grade[~is_held]).argmax()
        regression = LinearRegression().fit(design[~is_held], temperature_c[~is_held])
        predicted_c[is_held] = regression.predict(design[is_held])

    held_out_scores = {
        "grade_accuracy": (predicted_grade == grade).mean(),
        "grade_within_one": (np.abs(predicted_grade - grade) <= 1).mean(),
        "commonest_grade_accuracy": (commonest_grade == grade).mean(),
        "r2": scores.r2(temperature_c, predicted_c).item(),
        "rmse_k": np.sqrt(scores.mse(temperature_c, predicted_c)).item(),
        "spread_k": temperature_c.std(),
    }
    plots = plots.assign(held_out_grade=GRADES[predicted_grade], held_out_c=predicted_c)
    return plots, held_out_scores


def _fit_grader(design: Floats, grade: Ints, seed: int) -> Any:
    """The paper's network, with one hidden layer of 11 units."""
    chosen = np.random.default_rng(seed).permutation(len(design))[:_MOST_PLOTS_LEARNT]
    network = MLPClassifier(
        [_HIDDEN_UNITS], "tanh", solver="lbfgs", alpha=3, max_iter=300, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(StandardScaler(), network).fit(design[chosen], grade[chosen])
