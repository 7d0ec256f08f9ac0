"""Rain and sunshine that are given as totals over some time."""

import numpy as np
import pandas as pd

HOUR = pd.Timedelta(hours=1)
_LONGEST_H = 24
_NEIGHBOURS = 7
# Packing makes a running sum fall a little: by this share of the greatest at most.
_PACKING_NOISE = 0.005


def by_hour(totals: pd.Series) -> pd.Series:
    """Totals since the row before, as totals of each hour. A missing row lengthens no other."""
    totals = totals.dropna()
    hourly = totals.groupby(totals.index.floor("h")).sum()
    gaps_h = _gaps_h(hourly.index)
    usual_h = gaps_h.rolling(_NEIGHBOURS, center=True, min_periods=1).median()
    return _spread(hourly, np.fmin(gaps_h, usual_h).fillna(1).clip(upper=_LONGEST_H))


def are_running_sums(sums: pd.Series) -> bool:
    """Whether values add up from midnight UTC, as ERA5-Land's do.

    Its files do not say so, and plain ERA5 may have the same grid. But a running sum never falls
    before the day is over, whereas hourly rain stops and the sun sets.
    """
    sums = sums.dropna()
    changes = sums.groupby(_day(sums.index)).diff().dropna()
    noise = _PACKING_NOISE * sums.max()
    return bool(len(changes) and changes.min() >= -noise and sums.max() - sums.min() > noise)


def from_running_sums(sums: pd.Series) -> pd.Series:
    """The total of each hour. The sum at midnight is that of the whole day before."""
    sums = sums.dropna()
    day = _day(sums.index)
    since_midnight_h = pd.Series((sums.index - day) / HOUR, sums.index)
    span_h = since_midnight_h.groupby(day).diff().fillna(since_midnight_h)
    totals = sums.groupby(day).diff().fillna(sums)
    # After a gap, or in the first row, it is not known when the rain fell.
    is_known = span_h <= _gaps_h(sums.index).median()
    return _spread(totals[is_known], span_h[is_known])


def _day(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return (times - HOUR).floor("D")


def _gaps_h(times: pd.DatetimeIndex) -> pd.Series:
    return times.to_series().diff() / HOUR


def _spread(totals: pd.Series, span_h: pd.Series) -> pd.Series:
    """Evenly over the hours up to each."""
    hours = span_h.to_numpy(int)
    each = (totals / hours).repeat(hours)
    each.index -= each.groupby(level=0).cumcount(ascending=False).to_numpy() * HOUR
    return each
