"""Comparing the fronts of many runs."""

from collections.abc import Sequence
from itertools import combinations

import moocore
import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from urbanloom.arrays import Floats

INDICATORS = ("hypervolume", "gd_plus", "igd_plus", "epsilon")
_OBJECTIVES = ("cost_eur", "effort_s", "noise", "air", "heat")
_LEVEL = 0.05


def indicators(fronts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each front against the best of all pooled, with every objective scaled by the range of that pool."""
    points = [
        front[[name for name in _OBJECTIVES if name in front]].to_numpy(float) for front in fronts
    ]
    pool = moocore.filter_dominated(np.concatenate(points))
    low, span = pool.min(axis=0), np.where(np.ptp(pool, axis=0) > 0, np.ptp(pool, axis=0), 1)
    return pd.DataFrame(
        [_score((front - low) / span, (pool - low) / span) for front in points], columns=INDICATORS
    )


def wilcoxon_tests(runs: pd.DataFrame) -> pd.DataFrame:
    """Rank-sum tests, since runs with one seed are no more alike than any others. Holm's correction is by indicator."""
    groups = dict(iter(runs.groupby("contender", sort=False)))
    rows = []
    for indicator in INDICATORS:
        for first, second in combinations(groups, 2):
            these, those = groups[first][indicator], groups[second][indicator]
            test = mannwhitneyu(these, those)
            first_is_higher = test.statistic > len(these) * len(those) / 2
            better = first if first_is_higher == (indicator == "hypervolume") else second
            rows.append(
                (
                    indicator,
                    first,
                    second,
                    these.median(),
                    those.median(),
                    np.nan_to_num(test.pvalue, nan=1),
                    better,
                )
            )
    tests = pd.DataFrame(
        rows,
        columns=["indicator", "first", "second", "first_median", "second_median", "p", "better"],
    )
    tests.insert(6, "p_holm", tests.groupby("indicator")["p"].transform(_holm))
    return tests.assign(better=tests["better"].where(tests["p_holm"] < _LEVEL, ""))


def winner(tests: pd.DataFrame, contenders: int) -> str:
    wins = tests["better"][
        (tests["indicator"] == "hypervolume") & (tests["better"] != "")
    ].value_counts()
    return str(next(iter(wins.index[wins == contenders - 1]), ""))


def _score(front: Floats, pool: Floats) -> tuple[float, ...]:
    shortfalls = [np.linalg.norm(np.maximum(point - pool, 0), axis=1).min() for point in front]
    return (
        moocore.hypervolume(front, ref=1.1),
        float(np.mean(shortfalls)),
        moocore.igd_plus(front, pool),
        moocore.epsilon_additive(front, pool),
    )


def _holm(p: pd.Series) -> Floats:
    from statsmodels.stats.multitest import multipletests  # It is slow to import.

    return np.asarray(multipletests(p, method="holm")[1])
