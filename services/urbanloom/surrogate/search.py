"""From wanted KPIs to a policy, by searching the forward model's predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.city.policies import join_areas
from urbanloom.surrogate.model import Surrogate
from urbanloom.surrogate.shulajkovska.inverse import inverse_features


@dataclass(frozen=True)
class Inference:
    """The policies that come nearest to some wanted KPIs."""

    order: Ints  # The rows of the space, nearest first.
    distance: Floats  # Of each row of the space, in standard deviations.
    is_reachable: bool  # Whether any policy's intervals hold all that is wanted.
    # The answer of the paper's inverse model, which need not be in the space.
    areas: str
    start_hour: float
    duration_h: float


def kpi_distance(predicted: Floats, wanted: Floats, spread: Floats) -> Floats:
    """How far each policy is from what is wanted: sqrt(mean(((predicted - wanted) / spread)²)).

    Args:
        predicted: Changes with shape (policies, KPIs), each KPI in its own unit.
        wanted: The wanted change of each KPI.
        spread: Each KPI's standard deviation. One that is 0 is taken as 1.

    Returns:
        Each policy's distance, in standard deviations.
    """
    deviations = (predicted - wanted) / np.where(spread > 0, spread, 1)
    return np.asarray(np.sqrt(np.square(deviations).mean(axis=1)))


def infer_policy(model: Surrogate, kpis: list[str], wanted: Floats) -> Inference:
    """Find the policies that would change some KPIs as wanted.

    Args:
        model: A trained surrogate.
        kpis: The names of any of its KPIs.
        wanted: The wanted change of each, in its own unit.

    Returns:
        The space in order of `kpi_distance`, and the inverse model's answer.
    """
    columns = [model.column(name) for name in kpis]
    estimates = model.estimates_with_noise
    spread = model.runs.to_numpy()[:, columns].std(axis=0)
    distance = kpi_distance(estimates.value[:, columns], wanted, spread)
    order = np.argsort(distance, kind="stable")
    in_interval = (estimates.low[:, columns] <= wanted) & (wanted <= estimates.high[:, columns])

    # The inverse model needs every KPI. Those that were not given come from the nearest policy.
    all_kpis = pd.Series(estimates.value[order[0]], model.runs.columns)
    all_kpis.iloc[columns] = wanted
    features = all_kpis[inverse_features(model.runs)].to_numpy()
    (hours,), (closed,) = model.inverse.predict(features[None])
    start_hour, duration_h = hours.clip(*model.forward.seen_hours)

    return Inference(
        order=order,
        distance=distance,
        is_reachable=bool(in_interval.all(axis=1).any()),
        areas=join_areas(model.forward.areas[closed].tolist()),
        start_hour=start_hour,
        duration_h=duration_h,
    )
