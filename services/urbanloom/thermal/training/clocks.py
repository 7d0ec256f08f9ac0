"""Catches temperatures and weather whose clocks disagree."""

import numpy as np
import pandas as pd

from urbanloom.errors import InputError

_MOST_LAG_H = 1.5
_LEAST_CORRELATION = 0.3
_LEAST_SHARED_HOURS = 48
_LAGS_H = np.arange(-13, 14)


def refuse_shifted(observed_c: pd.Series, weather_c: pd.Series) -> None:
    """Refuse two hourly series if one warms and cools well before the other.

    A city's daily cycle trails the weather's by an hour or so, but what departs from that cycle
    comes at once. So the departures are correlated at each lag, and a parabola through the best
    three lags finds the peak between whole hours.

    Args:
        observed_c: The city's mean temperature, by hour in UTC.
        weather_c: The weather's temperature, by hour in UTC.
    """
    observed = _unusual_warming(observed_c)
    weather = _unusual_warming(weather_c)
    is_shared = observed.notna() & weather.reindex(observed.index).notna()
    if is_shared.sum() < _LEAST_SHARED_HOURS:
        return

    by_lag = [observed.corr(weather.shift(lag_h, freq="h")) for lag_h in _LAGS_H]
    correlations = np.nan_to_num(by_lag, nan=-1)
    # The first and the last lag serve only as neighbours.
    best = correlations[1:-1].argmax() + 1
    before, peak, after = correlations[best - 1 : best + 2]
    curvature = min(before - 2 * peak + after, -1e-9)
    lag_h = _LAGS_H[best] + (before - after) / (2 * curvature)

    if abs(lag_h) > _MOST_LAG_H and peak > _LEAST_CORRELATION:
        when = "before" if lag_h > 0 else "after"
        raise InputError(
            f"The weather warms and cools about {abs(lag_h):.0f} hours {when} the temperatures "
            "do, so one of them is in another time zone than it says. Correct its timezone."
        )


def _unusual_warming(temperature_c: pd.Series) -> pd.Series:
    """The rise in each hour, less the mean rise at that hour of the day."""
    warming_k = temperature_c.asfreq("h").diff()
    return warming_k - warming_k.groupby(warming_k.index.hour).transform("mean")
