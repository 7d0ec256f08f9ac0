"""Local weather types: days grouped by their weather."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from urbanloom.city.weather.reading import LONGEST_GAP_H, Weather
from urbanloom.errors import InputError

HOT_TYPE = 1
_LEAST_HOURS_A_DAY = 20
_DAYS_PER_TYPE = 5
_MOST_DEFAULT_TYPES = 12
_QUADRANTS = np.array(["north", "east", "south", "west"])


class _Wording(NamedTuple):
    """A word for the values below each bound, and one for those above the last."""

    bounds: list[float]
    words: list[str]


# The measures of a day that are clustered.
_MEASURES = {
    "max_c": _Wording([5, 12, 19, 25, 30], ["very cold", "cold", "cool", "mild", "warm", "hot"]),
    "range_k": _Wording(
        [5, 11],
        ["with little change between day and night", "", "with a wide range between day and night"],
    ),
    "rain_mm": _Wording([0.5, 5], ["dry", "with some rain", "wet"]),
    "humidity_gkg": _Wording([4, 12], ["in dry air", "", "humid"]),
    "wind_ms": _Wording([1.5, 4], ["calm", "with a light wind", "windy"]),
}


def classify(
    weather: Weather, types: int | None = None, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Group days into weather types by k-means.

    Delgado-Enales (2024) groups by the range of temperature, rain, humidity, and the wind's speed
    and quadrant. The day's peak is added here, so that the hot type is hot. Each measure is
    standardised, rain after taking ln(1 + mm).

    Args:
        weather: Hourly. The measures that it lacks are left out.
        types: How many to make. By default there is one for every five days, from 2 to 12.
        seed: For the starts of k-means.

    Returns:
        A table of the days, each with its type, and a table of the types with their mean weather.
        Types are numbered from the hottest, which is 1.
    """
    days = _daily_weather(weather)
    types = types or max(min(_MOST_DEFAULT_TYPES, len(days) // _DAYS_PER_TYPE), 2)
    if not 2 <= types <= len(days) // 2:
        raise InputError(
            f"The weather has {len(days)} whole days, which is too few for {types} types. "
            f"A whole day has {_LEAST_HOURS_A_DAY} hours, "
            f"and gaps of up to {LONGEST_GAP_H} hours are bridged."
        )

    k_means = KMeans(types, n_init=10, random_state=seed)
    cluster = pd.Series(k_means.fit_predict(_standardised(days)), days.index)
    rank_by_heat = days["max_c"].groupby(cluster).mean().rank(ascending=False, method="first")
    days["type"] = cluster.map(rank_by_heat).astype(int)

    summary = _summarise_types(days)
    days["hot"] = days["type"] == HOT_TYPE
    summary["hot"] = summary.index == HOT_TYPE
    return days.reset_index(), summary.reset_index()


def _daily_weather(weather: Weather) -> pd.DataFrame:
    """A row for each whole local day, indexed by its start in UTC."""
    hours = weather.hours.dropna()
    ahead = pd.Timedelta(hours=round(weather.ahead_h))
    starts = (hours.index + ahead).floor("D") - ahead
    by_day = hours.groupby(starts.rename("start"))
    mean = by_day.mean()

    days = pd.DataFrame({"date": (mean.index + ahead).strftime("%Y-%m-%d")}, mean.index)
    days["max_c"] = by_day["temperature_c"].max()
    days["range_k"] = days["max_c"] - by_day["temperature_c"].min()
    days = days.join([mean.filter(["humidity_gkg", "wind_ms"]), 24 * mean.filter(["rain_mm"])])
    if "wind_u_ms" in mean and "wind_v_ms" in mean:
        from_degrees = np.degrees(np.arctan2(-mean["wind_u_ms"], -mean["wind_v_ms"]))
        quadrant = (from_degrees + 45) // 90 % 4
        days["wind_from"] = _QUADRANTS[quadrant.astype(int)]
    return days[by_day.size() >= _LEAST_HOURS_A_DAY]


def _standardised(days: pd.DataFrame) -> pd.DataFrame:
    measures = days.filter(list(_MEASURES))
    if "rain_mm" in measures:
        measures["rain_mm"] = np.log1p(measures["rain_mm"])
    scores = ((measures - measures.mean()) / measures.std()).fillna(0)
    if "wind_from" in days:
        return scores.join(pd.get_dummies(days["wind_from"], dtype=float))
    return scores


def _summarise_types(days: pd.DataFrame) -> pd.DataFrame:
    by_type = days.groupby("type")
    summary = by_type[[name for name in _MEASURES if name in days]].mean()
    summary["days"] = by_type.size()
    if "wind_from" in days:
        summary["wind_from"] = by_type["wind_from"].agg(lambda names: names.mode().iloc[0])
    summary["months"] = by_type["date"].agg(_commonest_months)
    summary["description"] = [_describe(row) for _, row in summary.iterrows()]
    return summary


def _commonest_months(dates: pd.Series) -> str:
    months = pd.to_datetime(dates).dt.strftime("%b")
    return ", ".join(months.value_counts().head(3).index)


def _describe(weather_type: pd.Series) -> str:
    words = {}
    for name, wording in _MEASURES.items():
        if name in weather_type:
            words[name] = wording.words[np.digitize(weather_type[name], wording.bounds)]
    if "wind_from" in weather_type and words.get("wind_ms", "calm") != "calm":
        words["wind_ms"] += f" from the {weather_type['wind_from']}"

    description = ", ".join(filter(None, words.values())).capitalize()
    return f"{description}; mostly in {weather_type['months']}"
