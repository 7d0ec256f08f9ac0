"""Comparing searches: quality indicators of their fronts, and tests of which does best."""

from collections.abc import Sequence
from itertools import combinations

import moocore
import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from urbanloom.arrays import Floats

QUALITY_INDICATORS = ("hypervolume", "gd_plus", "igd_plus", "epsilon")
_OBJECTIVES = ("cost_eur", "effort_s", "noise", "air", "heat")
_REFERENCE_POINT = 1.1
_SIGNIFICANCE_LEVEL = 0.05
_TEST_COLUMNS = ["indicator", "first", "second", "first_median", "second_median", "p", "better"]


def quality_indicators(fronts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Scores each front against the reference front, which is the best of all of them pooled.

    Each objective is first scaled to run from 0 to 1 on the reference front.

    Args:
        fronts: Tables with a column for cost and for each objective.

    Returns:
        A row for each front: its hypervolume up to the point 1.1, of which more is better, and its
        GD+, IGD+ and additive epsilon, of which less is better.
    """
    objectives = [name for name in _OBJECTIVES if name in fronts[0]]
    all_points = [front[objectives].to_numpy(float) for front in fronts]
    pooled = moocore.filter_dominated(np.concatenate(all_points))
    lowest = pooled.min(axis=0)
    span = np.ptp(pooled, axis=0)
    span[span == 0] = 1
    reference = (pooled - lowest) / span

    rows = []
    for unscaled in all_points:
        points = (unscaled - lowest) / span
        rows.append(
            {
                "hypervolume": moocore.hypervolume(points, ref=_REFERENCE_POINT),
                "gd_plus": _gd_plus(points, reference),
                "igd_plus": moocore.igd_plus(points, reference),
                "epsilon": moocore.epsilon_additive(points, reference),
            }
        )
    return pd.DataFrame(rows)


def wilcoxon_tests(runs: pd.DataFrame) -> pd.DataFrame:
    """Tests each two contenders on each indicator, with Holm's correction within an indicator.

    The tests are rank-sum tests, since runs that share a seed are no more alike than any others.

    Args:
        runs: A row for each run, with its contender and its quality indicators.

    Returns:
        A row for each test. Its column better is "" unless the corrected p is below 0.05.
    """
    runs_of = dict(iter(runs.groupby("contender", sort=False)))
    rows = []
    for indicator in QUALITY_INDICATORS:
        for first, second in combinations(runs_of, 2):
            first_values = runs_of[first][indicator]
            second_values = runs_of[second][indicator]
            test = mannwhitneyu(first_values, second_values)
            first_is_higher = test.statistic > len(first_values) * len(second_values) / 2
            first_is_better = first_is_higher if indicator == "hypervolume" else not first_is_higher
            rows.append(
                {
                    "indicator": indicator,
                    "first": first,
                    "second": second,
                    "first_median": first_values.median(),
                    "second_median": second_values.median(),
                    "p": np.nan_to_num(test.pvalue, nan=1),
                    "better": first if first_is_better else second,
                }
            )

    tests = pd.DataFrame(rows, columns=_TEST_COLUMNS)
    better = tests.pop("better")
    tests["p_holm"] = tests.groupby("indicator")["p"].transform(_holm_correction)
    tests["better"] = better.where(tests["p_holm"] < _SIGNIFICANCE_LEVEL, "")
    return tests


def winner(tests: pd.DataFrame, contender_count: int) -> str:
    """Names the contender whose hypervolume beats that of every other, or gives ""."""
    is_decided = (tests["indicator"] == "hypervolume") & (tests["better"] != "")
    for contender, wins in tests["better"][is_decided].value_counts().items():
        if wins == contender_count - 1:
            return str(contender)
    return ""


def _gd_plus(points: Floats, reference: Floats) -> float:
    """The mean distance to the nearest reference point, in only the objectives that are worse."""
    distances = [np.linalg.norm(np.maximum(point - reference, 0), axis=1).min() for point in points]
    return float(np.mean(distances))


def _holm_correction(p: pd.Series) -> Floats:
    # This is slow to import.
    from statsmodels.stats.multitest import multipletests

    _, corrected, *_ = multipletests(p, method="holm")
    return np.asarray(corrected)
