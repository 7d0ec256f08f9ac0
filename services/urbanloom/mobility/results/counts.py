"""Sets simulated traffic beside counted traffic."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.mobility.formats.counts import DAY_S, HOUR_S
from urbanloom.mobility.results.link_traffic import LinkTraffic

_GOOD_GEH = 5


def compare_counts(
    counts: pd.DataFrame, traffic: LinkTraffic, sample_share: float
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Compare each count with the cars that entered its link in its time.

    With M the simulated and C the counted vehicles an hour, GEH = sqrt(2 (M - C)² / (M + C)).
    The statistic is not defined for a whole day's count.

    Args:
        counts: The table that `read_counts` gives.
        traffic: The simulated day.
        sample_share: The share of the population that was simulated, from 0 to 1.

    Returns:
        A row for each count, and a summary with the bias, the error and the share of GEH under 5.
    """
    counted = counts["counted"]
    simulated = _entries(counts, traffic) / sample_share
    duration_h = counts["duration_s"] / HOUR_S
    is_daily = counts["duration_s"] == DAY_S
    total = np.maximum(simulated + counted, 1e-9)
    geh = np.sqrt(2 * (simulated - counted) ** 2 / total / duration_h)

    summary = {"counts": len(counts), "links": counts["link"].nunique()}
    if counted.sum():
        summary["bias_pct"] = 100 * (simulated.sum() / counted.sum() - 1)
        summary["error_pct"] = 100 * (simulated - counted).abs().sum() / counted.sum()
    if not is_daily.all():
        summary["geh_under_5_share"] = (geh[~is_daily] < _GOOD_GEH).mean()

    columns = {
        "link": counts["link"],
        "hour": (counts["start_s"] / HOUR_S).mask(is_daily),
        "counted": counted,
        "simulated": simulated,
        "geh": geh.mask(is_daily),
        "duration_h": duration_h,
    }
    return pd.DataFrame(columns), summary


def _entries(counts: pd.DataFrame, traffic: LinkTraffic) -> Ints:
    """The cars that enter each count's link in its time. Hour 25 is taken as hour 1."""
    cars = traffic.cars[np.isin(traffic.cars["link"], counts["position"])]

    # All links lie on one sorted time line. Each has its day twice, so that a count may run over
    # midnight.
    entered = cars["link"].astype(np.int64) * 2 * DAY_S + cars["entered_s"] % DAY_S
    time_line = np.sort(np.concatenate([entered, entered + DAY_S]))

    start = counts["position"] * 2 * DAY_S + counts["start_s"] % DAY_S
    end = start + counts["duration_s"]
    return np.asarray(np.searchsorted(time_line, end) - np.searchsorted(time_line, start))
