"""The baseline traffic that a policy would displace, which is known before it is simulated."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.city.policies import BASELINE
from urbanloom.mobility.areas import Areas
from urbanloom.mobility.closures import Zone
from urbanloom.mobility.day import ridden_m
from urbanloom.mobility.results import kpis
from urbanloom.mobility.results.emissions import POLLUTANTS
from urbanloom.mobility.results.link_traffic import LinkTraffic


def describe_policies(
    policies: pd.DataFrame, areas: Areas, baseline: LinkTraffic, sample_share: float
) -> pd.DataFrame:
    """Give each policy the baseline's traffic in its areas and hours.

    Args:
        policies: The columns areas, start_hour and duration_h.
        areas: The areas that they name.
        baseline: The day without any closure.
        sample_share: The share of the population that was simulated.

    Returns:
        The policies, with the traffic that each displaces and the baseline's KPIs in its areas.
    """
    described = []
    for combination, group in policies.groupby("areas", sort=False):
        zone = areas.zone(combination)
        traffic = ZoneTraffic(baseline, zone, sample_share)
        rows = [
            traffic.displaced(3600 * start_hour, 3600 * (start_hour + duration_h))
            for start_hour, duration_h in group[["start_hour", "duration_h"]].to_numpy()
        ]
        measured = kpis.measure(baseline, kpis.levels(baseline.roads, zone), sample_share)
        baseline_columns = {BASELINE.format(name): value for name, value in measured.items()}
        described.append(pd.DataFrame(rows, group.index).assign(**baseline_columns))
    return policies.join(pd.concat(described))


class ZoneTraffic:
    """The passages of the baseline's cars over the links of one zone."""

    def __init__(self, baseline: LinkTraffic, zone: Zone, sample_share: float) -> None:
        trips = baseline.day.trips
        is_inside = zone.holds(baseline.roads)
        cars = baseline.cars[is_inside[baseline.cars["link"]]]
        has_end_inside = is_inside[trips["from_link"]] | is_inside[trips["to_link"]]

        self._cars = cars
        self._person = trips["person"][cars["trip"]]
        self._length_m = baseline.roads.length_m[cars["link"]]
        self._has_end_inside = has_end_inside[cars["trip"]]
        self._grams = [baseline.hot_grams(cars, number) for number in range(len(POLLUTANTS))]
        self._to_thousands = 1 / 1000 / sample_share  # From grams and metres of the sample.

        drives = trips["passages"] > 0
        self._persons = len(baseline.day.persons)
        self._day_m = np.bincount(trips["person"][drives], ridden_m(trips)[drives], self._persons)

    def displaced(self, start_s: float, end_s: float) -> dict[str, float]:
        """What a closure between two times would meet. Kilograms and kilometres are scaled up.

        A trapped trip starts or ends inside, so its driver cannot just go round.
        """
        cars = self._cars
        scale = self._to_thousands
        during = (cars["entered_s"] >= start_s) & (cars["entered_s"] < end_s)
        trapped = during & self._has_end_inside
        _, first_passages = np.unique(cars["trip"][trapped], return_index=True)

        found: dict[str, float] = {"displaced_cars": len(np.unique(cars["trip"][during]))}
        for pollutant, grams in zip(POLLUTANTS, self._grams, strict=True):
            found[f"displaced_{pollutant}_kg"] = grams[during].sum() * scale
        found["trapped_trips"] = len(first_passages)
        found["trapped_wait_h"] = (end_s - cars["entered_s"][trapped][first_passages]).sum() / 3600

        for name, passages in (("through", during & ~trapped), ("trapped", trapped)):
            is_driver = self._drivers_of(passages)
            other_hours = is_driver[self._person] & ~during
            found[f"{name}_km"] = self._length_m[passages].sum() * scale
            found[f"{name}_other_hours_km"] = self._length_m[other_hours].sum() * scale
            found[f"{name}_whole_day_km"] = self._day_m[is_driver].sum() * scale
        return found

    def _drivers_of(self, passages: Bools) -> Bools:
        return np.bincount(self._person[passages], minlength=self._persons) > 0
