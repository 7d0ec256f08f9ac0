"""Rain and sunshine that are given as totals over some time."""

import numpy as np
import pandas as pd

HOUR = pd.Timedelta(hours=1)
_LONGEST_SPAN_H = 24
# The usual time between rows is the median over this many of them.
_NEIGHBOURING_ROWS = 7
# Packing into integers can make a running sum fall by up to this share of its greatest value.
_PACKING_NOISE = 0.005


def by_hour(totals: pd.Series) -> pd.Series:
    """Turn totals since the row before into totals of each hour.

    A total is spread over no more than the usual time between rows, so that a missing row does
    not stretch the next one.

    Args:
        totals: Indexed by the time at which each total ends.

    Returns:
        Totals in the same unit, indexed by hour.
    """
    totals = totals.dropna()
    hourly = totals.groupby(totals.index.floor("h")).sum()

    gaps_h = _gaps_h(hourly.index)
    usual_h = gaps_h.rolling(_NEIGHBOURING_ROWS, center=True, min_periods=1).median()
    span_h = np.fmin(gaps_h, usual_h).fillna(1).clip(upper=_LONGEST_SPAN_H)
    return _spread_evenly(hourly, span_h)


def are_running_sums(sums: pd.Series) -> bool:
    """Whether values add up from midnight UTC, as ERA5-Land's do.

    Its files do not say so, and plain ERA5 may have the same grid. But a running sum never falls
    before the day is over, whereas hourly rain stops and the sun sets.
    """
    sums = sums.dropna()
    changes = sums.groupby(_day_summed(sums.index)).diff().dropna()
    if changes.empty:
        return False

    noise = _PACKING_NOISE * sums.max()
    never_falls = changes.min() >= -noise
    varies = sums.max() - sums.min() > noise
    return bool(never_falls and varies)


def from_running_sums(sums: pd.Series) -> pd.Series:
    """Turn sums since midnight UTC into totals of each hour.

    Args:
        sums: Indexed by time in UTC. The sum at midnight is that of the whole day before.

    Returns:
        Totals in the same unit, indexed by hour.
    """
    sums = sums.dropna()
    day = _day_summed(sums.index)
    since_midnight_h = pd.Series((sums.index - day) / HOUR, sums.index)
    span_h = since_midnight_h.groupby(day).diff().fillna(since_midnight_h)
    totals = sums.groupby(day).diff().fillna(sums)

    # After a gap, or in the first row, it is not known when the rain fell.
    is_known = span_h <= _gaps_h(sums.index).median()
    return _spread_evenly(totals[is_known], span_h[is_known])


def _day_summed(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The day that each running sum is of. Midnight belongs to the day before."""
    return (times - HOUR).floor("D")


def _gaps_h(times: pd.DatetimeIndex) -> pd.Series:
    return times.to_series().diff() / HOUR


def _spread_evenly(totals: pd.Series, span_h: pd.Series) -> pd.Series:
    """Share each total among the hours that lead up to its time."""
    hours = span_h.to_numpy(int)
    shares = (totals / hours).repeat(hours)
    hours_before = shares.groupby(level=0).cumcount(ascending=False).to_numpy()
    shares.index -= hours_before * HOUR
    return shares
