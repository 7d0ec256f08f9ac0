"""Each link's traffic after a change: today's, plus the effect that paired days show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.mobility.results.tables import EXHAUST_COLUMNS

_Z_95 = 1.96
_LINKS_IN_A_POOL = 100
_LEAST_SPEED_CHANGE = 0.1  # On a link that a change spares, a smaller share is chance.


@dataclass(frozen=True, eq=False)
class ChangedLinks:
    """What the changes do to each link of the network.

    Attributes:
        is_barred: Whether it is closed or filtered for some hours.
        is_shut: Whether it is closed to cars all day.
        has_new_limit: Whether its speed limit changes.
        top_speed_kmh: Its greatest free-flow speed with the changes.
    """

    is_barred: Bools
    is_shut: Bools
    has_new_limit: Bools
    top_speed_kmh: Floats


def flows_after(
    today: pd.DataFrame,
    controls: Sequence[pd.DataFrame],
    changed: Sequence[pd.DataFrame],
    links: ChangedLinks,
    sample_share: float,
    *,
    is_noisy: bool = False,
) -> pd.DataFrame:
    """Add the effect of some changes to today's traffic.

    A link's cars and exhaust are today's plus the mean of the seeds' differences, and never below
    zero. On a barred link that loses traffic, they are today's times the share that is left. The
    speed is today's times the ratio of the speeds on the changed and the control days. So a link
    on which the paired days agree keeps exactly today's figures.

    Args:
        today: The baseline's table, with FLOW_COLUMNS and a row for each link.
        controls: The same table for each seed's control day.
        changed: The same for each seed's changed day.
        links: What the changes do to each link.
        sample_share: The share of the population that was simulated.
        is_noisy: Whether the paired days differ by chance on every link. A difference within its
            margin then counts as none, except on the changed links.

    Returns:
        FLOW_COLUMNS, and vehicles_change, vehicles_margin and co2_change_kg, for a day of the
        whole population.
    """
    control_cars = _by_seed(controls, "entered")
    added_cars = _by_seed(changed, "entered") - control_cars
    margin_cars = _margin(added_cars, control_cars, sample_share)

    mean_added = added_cars.mean(axis=0)
    has_effect = abs(mean_added) > (margin_cars if is_noisy else 0)
    has_effect |= links.is_barred | links.has_new_limit
    speed_ratio = _speed_kmh(changed) / _speed_kmh(controls)
    if not is_noisy:
        has_effect |= abs(speed_ratio - 1) > _LEAST_SPEED_CHANGE

    after = {}
    for column in ("vehicles_per_day", *EXHAUST_COLUMNS):
        usual = today[column].to_numpy()
        pivoted = _pivot(usual, _by_seed(controls, column), _by_seed(changed, column), links)
        after[column] = np.where(has_effect, pivoted, usual)
    vehicles = after.pop("vehicles_per_day")
    for exhaust_kg in after.values():
        exhaust_kg[has_effect & (vehicles == 0)] = 0

    usual_kmh = today["speed_kmh"].to_numpy()
    speed_kmh = usual_kmh * np.nan_to_num(speed_ratio, nan=1)
    speed_kmh = np.fmin(speed_kmh, np.where(np.isnan(usual_kmh), np.nan, links.top_speed_kmh))
    speed_kmh = np.where(np.isnan(usual_kmh), _speed_kmh(changed), speed_kmh)
    speed_kmh = np.where(has_effect, speed_kmh, usual_kmh)

    columns = {
        "entered": np.rint(vehicles * sample_share).astype(int),
        "vehicles_per_day": vehicles,
        "speed_kmh": np.where(vehicles > 0, speed_kmh, np.nan),
        **after,
        "vehicles_change": vehicles - today["vehicles_per_day"],
        "vehicles_margin": margin_cars / sample_share,
        "co2_change_kg": after["co2_kg"] - today["co2_kg"],
    }
    return pd.DataFrame(columns)


def _by_seed(tables: Sequence[pd.DataFrame], column: str) -> Floats:
    return np.array([table[column].to_numpy(float) for table in tables])


def _pivot(today: Floats, controls: Floats, changed: Floats, links: ChangedLinks) -> Floats:
    before = controls.mean(axis=0)
    after = changed.mean(axis=0)
    pivoted = np.maximum(today + (after - before), 0)

    # A control day is not quite today, so a difference could leave traffic on an empty street.
    by_share = links.is_barred & (after < before)
    pivoted[by_share] = today[by_share] * after[by_share] / before[by_share]
    pivoted[links.is_shut] = 0
    return np.asarray(pivoted)


def _speed_kmh(tables: Sequence[pd.DataFrame]) -> Floats:
    """Each link's distance over its time on several days. It is NaN without cars."""
    cars = _by_seed(tables, "entered")
    hours_per_km = np.nansum(cars / _by_seed(tables, "speed_kmh"), axis=0)
    return np.asarray(cars.sum(axis=0) / np.where(hours_per_km > 0, hours_per_km, np.nan))


def _margin(added_cars: Floats, control_cars: Floats, sample_share: float) -> Floats:
    """Half the width of the 95% interval of each link's mean difference, in simulated cars.

    A few seeds say little of one link's variance, and often say 0. So a link takes the mean
    variance of the links with like flow, unless its own is greater. The seeds all share one sample
    of persons, so the binomial variance of the cars that were moved is added.
    """
    seeds = len(added_cars)
    flow = control_cars.mean(axis=0)
    mean_added = added_cars.mean(axis=0)
    if seeds > 1:
        variance = added_cars.var(axis=0, ddof=1)
        variance = np.maximum(variance, _pooled_by_flow(variance, flow))
    else:
        variance = 2 * flow + mean_added  # That of a difference of two independent Poisson counts.
    sampling_variance = np.maximum(abs(mean_added), 1) * (1 - sample_share)
    return np.asarray(_Z_95 * np.sqrt(variance / seeds + sampling_variance))


def _pooled_by_flow(variance: Floats, flow: Floats) -> Floats:
    """The mean variance of links with like flow, interpolated between pools of 100 links."""
    pools = np.array_split(np.argsort(flow, kind="stable"), max(len(flow) // _LINKS_IN_A_POOL, 1))
    means = pd.DataFrame(
        [(flow[pool].mean(), variance[pool].mean()) for pool in pools], columns=["flow", "variance"]
    )
    by_flow = means.groupby("flow")["variance"].mean()
    return np.asarray(np.interp(flow, by_flow.index, by_flow))
