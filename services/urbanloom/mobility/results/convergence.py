"""Judges whether a run had settled."""

from dataclasses import dataclass

import pandas as pd

_LEAST_ITERATIONS = 8
_SCORE_TOLERANCE_PCT = 0.25
_SHARE_TOLERANCE_POINTS = 1.0
_RECALIBRATE_POINTS = 10


@dataclass(frozen=True)
class Convergence:
    converged: bool
    verdict: str  # In words.
    score_drift_pct: float | None = None  # Of the mean score.
    share_drift_points: float | None = None  # Of the mode whose share moved most.


def judge_convergence(iterations: pd.DataFrame, innovated_until: int) -> Convergence:
    """Compare the means of the last two quarters of the iterations that made new plans.

    Later iterations do not count, because any run goes flat once no new plans are made. A run has
    converged if its mean score moved by under 0.25%, and every mode's share by under 1 point.

    Args:
        iterations: A row for each, with iteration, mean_score, and share_MODE from 0 to 1.
        innovated_until: The last iteration in which persons made new plans.

    Returns:
        The verdict, and both drifts unless the run is too short to judge.
    """
    innovating = iterations[iterations["iteration"] <= innovated_until].drop(columns="iteration")
    if len(innovating) <= _LEAST_ITERATIONS:
        verdict = f"Too short to judge convergence: under {_LEAST_ITERATIONS} days had new plans."
        return Convergence(converged=False, verdict=verdict)

    quarter = len(innovating) // 4
    earlier = innovating[-2 * quarter : -quarter].mean()
    drift = innovating[-quarter:].mean() - earlier
    score_pct = float(100 * drift["mean_score"] / max(abs(earlier["mean_score"]), 1e-9))
    share_points = float(100 * max(drift.filter(like="share_").abs(), default=0))
    converged = abs(score_pct) < _SCORE_TOLERANCE_PCT and share_points < _SHARE_TOLERANCE_POINTS

    evidence = (
        f"over the last {quarter} iterations that made new plans, the mean score moved by "
        f"{score_pct:+.2f}% and the mode shares by up to {share_points:.1f} points."
    )
    if converged:
        verdict = f"Converged: {evidence}"
    else:
        verdict = f"Not converged: {evidence} Run more iterations."
    return Convergence(converged, verdict, score_pct, share_points)


def calibration_warnings(iterations: pd.DataFrame) -> list[str]:
    """Warn if a mode's share ended far from where the given plans had it."""
    shares = iterations.filter(like="share_")
    if shares.empty:
        return []

    first = shares.iloc[0]
    last = shares.iloc[-1]
    moved_points = 100 * (last - first).abs()
    if moved_points.max() <= _RECALIBRATE_POINTS:
        return []

    column = str(moved_points.idxmax())
    return [
        f"The share of {column.removeprefix('share_')} went from {first[column]:.0%} to "
        f"{last[column]:.0%}. If the plans' modes were observed, the config's mode constants are "
        "not calibrated to them."
    ]
