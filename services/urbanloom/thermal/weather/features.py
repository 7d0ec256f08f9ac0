"""What a model is told of each hour."""

import numpy as np
import pandas as pd

from urbanloom.errors import InputError

_MOST_LAG_H, _LEAST_FIT = 1.5, 0.3
_LEAST_HOURS = 48


def recent_hours(weather: pd.DataFrame) -> pd.DataFrame:
    """The thesis's: each variable in the hour and the two before. Where those are missing, the hour stands in."""
    earlier = (
        weather.shift(lag, freq="h").reindex(weather.index).fillna(weather).add_suffix(f"_{lag}h")
        for lag in (1, 2)
    )
    return pd.concat([weather, *earlier], axis=1)


def state_of_the_air(weather: pd.DataFrame, lon: float) -> pd.DataFrame:
    """What sets how a city differs from its weather: stored heat, calm, and the time of day by the sun."""

    def remembered(values: pd.Series, hours: float) -> pd.Series:
        return values.ewm(halflife=pd.Timedelta(hours=hours), times=values.index).mean()

    angle = 2 * np.pi * (weather.index.hour + lon / 15) / 24
    temperature_c = weather["temperature_c"]
    features = {
        f"{wave.__name__}_{turns}": wave(turns * angle)
        for turns in (1, 2)
        for wave in (np.sin, np.cos)
    }
    features |= {
        f"warming_{hours}h": temperature_c - remembered(temperature_c, hours)
        for hours in (1, 4, 16)
    }
    # Gauges and loggers answer at different speeds, so the hours on both sides tell something.
    for name, lag in (
        ("temperature_c", -1),
        ("temperature_c", 1),
        ("temperature_c", 2),
        ("radiation_wm2", -1),
        ("radiation_wm2", 1),
    ):
        if name in weather:
            features[f"{name}_{lag}h"] = (
                weather[name].shift(lag, freq="h").reindex(weather.index) - weather[name]
            ).fillna(0)
    for name in weather:
        features[name] = (
            np.log1p(remembered(weather[name], 3)) if name == "rain_mm" else weather[name]
        )
    if "radiation_wm2" in weather:
        features |= {
            f"sun_{hours}h": remembered(weather["radiation_wm2"], hours) for hours in (2, 8)
        }
    if "wind_ms" in weather:
        calm = 1 / (1 + remembered(weather["wind_ms"], 1))
        features |= {"calm": calm, "calm_cooling": calm * features["warming_4h"].clip(upper=0)}
    return pd.DataFrame(features, weather.index)


def refuse_shifted(target_c: pd.Series, weather_c: pd.Series) -> None:
    """A city's daily cycle trails the weather's by an hour or so, but what departs from that cycle comes at once."""
    warming = (series.asfreq("h").diff() for series in (target_c, weather_c))
    ours, theirs = (own - own.groupby(own.index.hour).transform("mean") for own in warming)
    if (ours.notna() & theirs.reindex(ours.index).notna()).sum() < _LEAST_HOURS:
        return
    lags = np.arange(-13, 14)
    fits = np.nan_to_num([ours.corr(theirs.shift(lag, freq="h")) for lag in lags], nan=-1)
    before, peak, after = fits[(best := fits[1:-1].argmax() + 1) - 1 : best + 2]
    lag_h = lags[best] + (before - after) / (2 * min(before - 2 * peak + after, -1e-9))
    if abs(lag_h) > _MOST_LAG_H and peak > _LEAST_FIT:
        raise InputError(
            f"The weather warms and cools about {abs(lag_h):.0f} hours {'before' if lag_h > 0 else 'after'} the "
            "temperatures do, so one of them is in another time zone than it says. Correct its timezone."
        )
