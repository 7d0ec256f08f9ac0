"""The indicators of traffic that a scenario compares."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from urbanloom.arrays import Floats
from urbanloom.city.indicators import Measure
from urbanloom.mobility.day import Day, ridden_m
from urbanloom.mobility.network import CAR

_EXHAUST = "Cars' exhaust, by emission factors at each car's speed on each link."
_MEASURES = (
    Measure("driven_city_km", "Distance driven", "km a day", "lower", None, "By all cars."),
    Measure("mean_travel_time_s", "Mean trip", "s", "lower", None, "Door to door, by every mode."),
    Measure("co2_city_kg", "CO₂ from cars", "kg a day", "lower", None, _EXHAUST),
    Measure("nox_city_kg", "NOx from cars", "kg a day", "lower", None, _EXHAUST),
    Measure("car_share_pct", "Trips by car", "%", "lower", None, "A share of all trips."),
)
_NORMAL_95 = 1.96
_LEAST_SHARE = 0.001  # A change of less than this share of an indicator is too small to matter.


def indicator_values(kpis: Mapping[str, float], mode_shares: Mapping[str, float]) -> list[float]:
    """The value of each indicator on one day, in the order of their table."""
    values = {**kpis, "car_share_pct": 100 * mode_shares.get(CAR, 0.0)}
    return [values[measure.name] for measure in _MEASURES]


def by_person(day: Day, sample_share: float) -> Floats:
    """What each person adds to the distance driven, the mean trip and the car's share of trips.

    Returns:
        An array of shape (3, persons), in the units of those indicators.
    """
    trips = day.trips
    is_by_car = trips["mode"] == day.mode(CAR)
    driven_km = np.where(is_by_car, ridden_m(trips), 0) / 1000 / sample_share
    time_s = np.where(day.arrived, trips["arrival_s"] - trips["departure_s"], 0)
    by_trip = (
        driven_km,
        time_s / max(np.count_nonzero(day.arrived), 1),
        np.where(is_by_car, 100 / max(len(trips), 1), 0),
    )
    return np.array([np.bincount(trips["person"], part, len(day.persons)) for part in by_trip])


def sampling_margins(
    today: Sequence[float], person_changes: Floats, sample_share: float
) -> list[float]:
    """How far each indicator's change could move with another sample of persons.

    All the seeds share one sample, so they cannot show this. The margin of a sum over n persons is
    1.96 * s * sqrt(n * (1 - f)), where s is the standard deviation of the persons' changes and f
    is the sample's share of the population. Exhaust is taken to vary as the distance does.

    Args:
        today: The run's values, as `indicator_values` gives them.
        person_changes: The change of `by_person`, as a mean over the seeds.
        sample_share: The share of the population that was simulated.

    Returns:
        Half the width of a 95% interval for each indicator, in its unit.
    """
    persons = person_changes.shape[1]
    deviations = person_changes.std(axis=1) * math.sqrt(persons * (1 - sample_share))
    driven_km, trip_s, car_share_pct = (_NORMAL_95 * deviations).tolist()
    todays_km, _, co2_kg, nox_kg, _ = today
    driven_share = driven_km / todays_km if todays_km else 0
    return [driven_km, trip_s, driven_share * co2_kg, driven_share * nox_kg, car_share_pct]


def traffic_indicators(
    today: Sequence[float],
    persons: int,
    differences: Sequence[Sequence[float]] = (),
    of_the_sample: Sequence[float] = (),
) -> list[Measure]:
    """The indicators of a run, or of a scenario that changes it.

    A change is the mean of the seeds' differences. Its margin is t * s / sqrt(n) for n seeds with
    the standard deviation s, where t is Student's 97.5th percentile on n - 1 degrees of freedom.
    The sample's margin is added to that in quadrature.

    Args:
        today: The run's values, as `indicator_values` gives them.
        persons: How many persons were simulated.
        differences: For a scenario: each seed's changed day less its control day.
        of_the_sample: For a scenario: what `sampling_margins` gives.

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
            margin = math.hypot(margin, of_the_sample[number])
            measure = replace(measure, margin=margin, seed_deviation=deviation)
        measures.append(measure)
    return measures
