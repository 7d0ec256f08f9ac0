"""Whether a run had settled."""

from dataclasses import dataclass

import pandas as pd

_LEAST_ITERATIONS = 8
_SCORE_PCT = 0.25
_SHARE_POINTS = 1.0
_RECALIBRATE_POINTS = 10


@dataclass(frozen=True)
class Convergence:
    converged: bool
    verdict: str
    score_drift_pct: float | None = None
    share_drift_points: float | None = None


def judge_convergence(iterations: pd.DataFrame, innovated_until: int) -> Convergence:
    """Compares the last two quarters of the iterations that made new plans. Any run goes flat once they stop."""
    free = iterations[iterations["iteration"] <= innovated_until].drop(columns="iteration")
    if len(free) <= _LEAST_ITERATIONS:
        return Convergence(
            False, f"Too short to judge convergence: under {_LEAST_ITERATIONS} days had new plans."
        )
    quarter = len(free) // 4
    earlier, later = free[-2 * quarter : -quarter].mean(), free[-quarter:].mean()
    moved = later - earlier
    score_pct = float(100 * moved["mean_score"] / max(abs(earlier["mean_score"]), 1e-9))
    points = float(100 * max(moved.filter(like="share_").abs(), default=0))
    converged = abs(score_pct) < _SCORE_PCT and points < _SHARE_POINTS
    verdict = (
        f"{'Converged' if converged else 'Not converged'}: over the last {quarter} iterations that made new plans, the "
        f"mean score moved by {score_pct:+.2f}% and the mode shares by up to {points:.1f} points."
    )
    return Convergence(
        converged, verdict + ("" if converged else " Run more iterations."), score_pct, points
    )


def calibration_warnings(iterations: pd.DataFrame) -> list[str]:
    shares = iterations.filter(like="share_")
    if (
        not shares.size
        or 100 * (moved := (shares.iloc[-1] - shares.iloc[0]).abs()).max() <= _RECALIBRATE_POINTS
    ):
        return []
    first, last = shares[moved.idxmax()].iloc[[0, -1]]
    return [
        f"The share of {str(moved.idxmax()).removeprefix('share_')} went from {first:.0%} to {last:.0%}. If the plans' "
        "modes were observed, the config's mode constants are not calibrated to them."
    ]
