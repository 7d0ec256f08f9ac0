"""The indicators of traffic that a scenario compares."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from urbanloom.city.indicators import Measure
from urbanloom.mobility.network import CAR

_EXHAUST = "Cars' exhaust, by emission factors at each car's speed on each link."
_MEASURES = (
    Measure("driven_city_km", "Distance driven", "km a day", "lower", None, "By all cars."),
    Measure("mean_travel_time_s", "Mean trip", "s", "lower", None, "Door to door, by every mode."),
    Measure("co2_city_kg", "CO₂ from cars", "kg a day", "lower", None, _EXHAUST),
    Measure("nox_city_kg", "NOx from cars", "kg a day", "lower", None, _EXHAUST),
    Measure("car_share_pct", "Trips by car", "%", "lower", None, "A share of all trips."),
)
_LEAST_SHARE = 0.001  # A change of less than this share of an indicator is too small to matter.


def indicator_values(kpis: Mapping[str, float], mode_shares: Mapping[str, float]) -> list[float]:
    """The value of each indicator on one day, in the order of their table."""
    values = {**kpis, "car_share_pct": 100 * mode_shares.get(CAR, 0.0)}
    return [values[measure.name] for measure in _MEASURES]


def traffic_indicators(
    today: Sequence[float], persons: int, differences: Sequence[Sequence[float]] = ()
) -> list[Measure]:
    """The indicators of a run, or of a scenario that changes it.

    A change is the mean of the seeds' differences. Its margin is t * s / sqrt(n) for n seeds with
    the standard deviation s, where t is Student's 97.5th percentile on n - 1 degrees of freedom.

    Args:
        today: The run's values, as `indicator_values` gives them.
        persons: How many persons were simulated.
        differences: For a scenario: each seed's changed day less its control day.

    Returns:
        The indicators. With differences, each value is today's plus the change.
    """
    seeds = len(differences)
    measures = []
    for number, (blank, value) in enumerate(zip(_MEASURES, today, strict=True)):
        basis = f"{blank.basis} From a simulated day of {persons:,} persons."
        measure = replace(blank, value=value, basis=basis, least_change=_LEAST_SHARE * abs(value))
        by_seed = [row[number] for row in differences]
        if seeds:
            change = float(np.mean(by_seed))
            measure = replace(measure, value=value + change, change=change)
        if seeds > 1:
            deviation = float(np.std(by_seed, ddof=1))
            margin = float(stdtrit(seeds - 1, 0.975)) * deviation / math.sqrt(seeds)
            measure = replace(measure, margin=margin, seed_deviation=deviation)
        measures.append(measure)
    return measures
