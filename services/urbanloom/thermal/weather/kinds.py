"""Local weather types: days grouped by their weather."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from urbanloom.errors import InputError
from urbanloom.thermal.weather.reading import LONGEST_GAP_H, Weather

_LEAST_HOURS, _DAYS_PER_TYPE = 20, 5
_QUADRANTS = np.array(["north", "east", "south", "west"])
_WORDS: dict[str, tuple[list[float], list[str]]] = {
    "max_c": ([5, 12, 19, 25, 30], ["very cold", "cold", "cool", "mild", "warm", "hot"]),
    "range_k": (
        [5, 11],
        ["with little change between day and night", "", "with a wide range between day and night"],
    ),
    "rain_mm": ([0.5, 5], ["dry", "with some rain", "wet"]),
    "humidity_gkg": ([4, 12], ["in dry air", "", "humid"]),
    "wind_ms": ([1.5, 4], ["calm", "with a light wind", "windy"]),
}


def classify(
    weather: Weather, types: int | None = None, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The days and their types. Types are numbered from the hottest.

    The thesis groups by range, rain, humidity and wind. The day's peak is added, so that the hot type is hot.
    """
    days = _days(weather)
    if not 2 <= (types := types or max(min(12, len(days) // _DAYS_PER_TYPE), 2)) <= len(days) // 2:
        raise InputError(
            f"The weather has {len(days)} whole days, which is too few for {types} types. A whole day has "
            f"{_LEAST_HOURS} hours, and gaps of up to {LONGEST_GAP_H} hours are bridged."
        )
    measures = days.filter(list(_WORDS))
    measures = measures.assign(**{name: np.log1p(days[name]) for name in {"rain_mm"} & set(days)})
    standard = ((measures - measures.mean()) / measures.std()).fillna(0)
    traits = (
        standard.join(pd.get_dummies(days["wind_from"], dtype=float))
        if "wind_from" in days
        else standard
    )
    cluster = pd.Series(KMeans(types, n_init=10, random_state=seed).fit_predict(traits), days.index)
    days["type"] = cluster.map(
        days["max_c"].groupby(cluster).mean().rank(ascending=False, method="first")
    ).astype(int)
    by_type = days.groupby("type")
    kinds = by_type[list(measures)].mean().assign(days=by_type.size())
    if "wind_from" in days:
        kinds["wind_from"] = by_type["wind_from"].agg(lambda names: names.mode()[0])
    kinds["months"] = by_type["date"].agg(
        lambda dates: ", ".join(pd.to_datetime(dates).dt.strftime("%b").value_counts().index[:3])
    )
    kinds["description"] = [_describe(kind) for _, kind in kinds.iterrows()]
    return days.assign(hot=days["type"] == 1).reset_index(), kinds.assign(
        hot=kinds.index == 1
    ).reset_index()


def _days(weather: Weather) -> pd.DataFrame:
    hours, ahead = weather.hours.dropna(), pd.Timedelta(hours=round(weather.ahead_h))
    by_day = hours.groupby(((hours.index + ahead).floor("D") - ahead).rename("start"))
    mean, peak = by_day.mean(), by_day["temperature_c"].max()
    days = pd.DataFrame(
        {
            "date": (mean.index + ahead).strftime("%Y-%m-%d"),
            "max_c": peak,
            "range_k": peak - by_day["temperature_c"].min(),
        }
    )
    days = days.join([mean.filter(["humidity_gkg", "wind_ms"]), 24 * mean.filter(["rain_mm"])])
    if {"wind_u_ms", "wind_v_ms"} <= set(mean):
        days["wind_from"] = _QUADRANTS[
            (
                (np.degrees(np.arctan2(-mean["wind_u_ms"], -mean["wind_v_ms"])) + 45) // 90 % 4
            ).astype(int)
        ]
    return days[by_day.size() >= _LEAST_HOURS]


def _describe(kind: pd.Series) -> str:
    words = {
        name: names[np.digitize(kind[name], bounds)]
        for name, (bounds, names) in _WORDS.items()
        if name in kind
    }
    if "wind_from" in kind and words.get("wind_ms", "calm") != "calm":
        words["wind_ms"] += f" from the {kind['wind_from']}"
    return f"{', '.join(filter(None, words.values())).capitalize()}; mostly in {kind['months']}"
