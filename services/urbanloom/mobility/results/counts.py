"""Simulated traffic beside counted traffic."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.mobility.formats.counts import DAY_S, HOUR_S
from urbanloom.mobility.results.link_traffic import LinkTraffic

_GOOD_GEH = 5


def compare_counts(
    counts: pd.DataFrame,
    tally: LinkTraffic,
    sample_share: float,
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Each count with its simulated value, and a summary. A day's count has no hour or GEH."""
    counted = counts["counted"]
    simulated = _entries(counts, tally) / sample_share
    duration_h = counts["duration_s"] / HOUR_S
    is_daily = counts["duration_s"] == DAY_S
    # The statistic is defined for vehicles an hour.
    geh = np.sqrt(
        2 * (simulated - counted) ** 2 / np.maximum(simulated + counted, 1e-9) / duration_h,
    )
    summary = {"counts": len(counts), "links": counts["link"].nunique()}
    if counted.sum():
        summary["bias_pct"] = 100 * (simulated.sum() / counted.sum() - 1)
        summary["error_pct"] = 100 * (simulated - counted).abs().sum() / counted.sum()
    if not is_daily.all():
        summary["geh_under_5_share"] = (geh[~is_daily] < _GOOD_GEH).mean()
    compared = {
        "link": counts["link"],
        "hour": (counts["start_s"] / HOUR_S).mask(is_daily),
        "counted": counted,
        "simulated": simulated,
        "geh": geh.mask(is_daily),
        "duration_h": duration_h,
    }
    return pd.DataFrame(compared), summary


def _entries(counts: pd.DataFrame, tally: LinkTraffic) -> Ints:
    """The cars that enter each count's link in its time, by the clock even after midnight."""
    cars = tally.cars[np.isin(tally.cars["link"], counts["position"])]
    # Each link has two days on one scale, so that a count may run over midnight.
    entered = cars["link"].astype(np.int64) * 2 * DAY_S + cars["entered_s"] % DAY_S
    entered = np.sort(np.concatenate([entered, entered + DAY_S]))
    start = counts["position"] * 2 * DAY_S + counts["start_s"] % DAY_S
    end = start + counts["duration_s"]
    return np.asarray(np.searchsorted(entered, end) - np.searchsorted(entered, start))
