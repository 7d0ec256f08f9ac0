"""A day's traffic and exhaust, link by link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.closures import Closure, ClosureWindows, closed_between
from urbanloom.mobility.day import NEVER, Day, ridden_m
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.results.emissions import (
    POLLUTANTS,
    SPEED_STEP_KMH,
    SPEEDS_KMH,
    EmissionFactors,
)

_HELD_S = 60  # A shorter delay at a closure is taken for an ordinary queue.
_OVERNIGHT_H = 24  # How long a car is taken to have stood before its first trip.

# One vehicle's drive over one link.
_PASSAGE = np.dtype(
    [
        ("trip", "i4"),
        ("link", "i4"),
        ("entered_s", "i4"),
        ("left_s", "i4"),  # Or NEVER.
        ("moving_s", "f4"),  # Its time on the link with the engine running.
        ("held", "?"),  # Whether it waited for a closure to end.
    ]
)


@dataclass(frozen=True, eq=False)
class LinkTraffic:
    """Sums over a simulated day. They are of the simulated persons, and not yet scaled up."""

    day: Day
    roads: Network
    factors: EmissionFactors
    closures: Sequence[Closure] = ()

    @cached_property
    def passages(self) -> Records:
        """A record for each link that any vehicle entered. A trip's start link has none."""
        day = self.day
        windows = ClosureWindows.of(self.closures, self.roads, day.modes)
        passages = np.zeros(np.maximum(day.trips["passages"] - 1, 0).sum(), _PASSAGE)
        _fill_passages(day.trips, day.link, day.entered_s, self.roads.free_s, windows, passages)
        return passages

    @cached_property
    def cars(self) -> Records:
        """The passages of cars."""
        is_car_trip = self.day.trips["mode"] == self.day.mode(CAR)
        by_car = is_car_trip[self.passages["trip"]]
        return self.passages if by_car.all() else self.passages[by_car]

    def total(self, amounts: Floats | None = None) -> Floats:
        """For each link, the sum of an amount that each of `cars` has, or else their number."""
        return np.asarray(np.bincount(self.cars["link"], amounts, len(self.roads)))

    @cached_property
    def entered(self) -> Floats:
        """How many cars entered each link."""
        return self.total()

    @cached_property
    def grams(self) -> Floats:
        """The cars' exhaust, with shape (POLLUTANTS, links).

        A cold start's excess falls on the link where the car stood.
        """
        trips = self.day.trips[self.day.trips["mode"] == self.day.mode(CAR)]
        cold_start_g = self._cold_start_grams(trips)

        grams = np.zeros((len(POLLUTANTS), len(self.roads)))
        for pollutant, excess_g in enumerate(cold_start_g):
            hot_g = self.total(self.hot_grams(self.cars, pollutant))
            grams[pollutant] = hot_g + np.bincount(trips["from_link"], excess_g, len(self.roads))
        return grams

    def hot_grams(self, passages: Records, pollutant: int) -> Floats:
        """The exhaust of warm engines: a link's length times the factor for the speed on it.

        The speed is the link's length over the passage's moving time, and the factor is
        interpolated linearly between the tabulated speeds.

        Args:
            passages: Some of `passages`.
            pollutant: A position in `POLLUTANTS`.

        Returns:
            The grams of each passage.
        """
        g_km = self.factors.hot_g_km[pollutant]
        return _hot_grams(passages, self.roads.length_m, self.factors.road_kind, g_km)

    def _cold_start_grams(self, car_trips: Records) -> Floats:
        """The excess by hours parked and distance, with shape (POLLUTANTS, trips)."""
        _, hour_classes, distance_classes = self.factors.cold_g.shape
        started_s = car_trips["departure_s"] + car_trips["access_s"]
        parked_s = car_trips["arrival_s"] - car_trips["egress_s"]
        stood_h = (started_s - np.roll(parked_s, 1)) // 3600
        is_first_of_day = np.diff(car_trips["person"], prepend=-1) != 0
        stood_h[is_first_of_day] = _OVERNIGHT_H

        hour_class = np.clip(stood_h, 0, hour_classes - 1)
        distance_class = np.minimum(ridden_m(car_trips) // 1000, distance_classes - 1).astype(int)
        has_moved = car_trips["passages"] > 1
        return np.where(has_moved, self.factors.cold_g[:, hour_class, distance_class], 0)


@njit(cache=True, nogil=True)
def _fill_passages(
    trips: Records,
    links: Ints,
    entered_s: Ints,
    free_s: Floats,
    closures: ClosureWindows,
    passages: Records,
) -> None:
    filled = 0
    for trip_number, trip in enumerate(trips):
        stop = trip.first + trip.passages
        parked_s = NEVER if trip.arrival_s == NEVER else trip.arrival_s - trip.egress_s

        for index in range(trip.first + 1, stop):
            link = links[index]
            goes_on = index + 1 < stop
            start_s = entered_s[index]
            end_s = entered_s[index + 1] if goes_on else parked_s

            # The queue model rounds a link's time down, and spends a second on each node.
            # Neither is a delay.
            node_s = 1 if goes_on else 0
            delay_s = 0
            if end_s != NEVER:
                delay_s = max(end_s - start_s - int(free_s[link]) - node_s, 0)

            # A wait on the start link, which has no passage, counts towards the first that has.
            since_s = entered_s[index - 1] if index == trip.first + 1 else start_s
            met_closure = closed_between(closures, link, trip.mode, since_s, max(end_s, start_s))
            if goes_on:
                met_closure |= closed_between(closures, links[index + 1], trip.mode, start_s, end_s)
            is_held = met_closure and delay_s + start_s - since_s > _HELD_S

            passage = passages[filled]
            passage.trip = trip_number
            passage.link = link
            passage.entered_s = start_s
            passage.left_s = end_s
            passage.held = is_held
            # Nobody leaves the engine running until a street reopens.
            passage.moving_s = free_s[link] if is_held else free_s[link] + delay_s
            filled += 1


@njit(cache=True, nogil=True)
def _hot_grams(passages: Records, length_m: Floats, road_kind: Ints, g_km: Floats) -> Floats:
    grams = np.zeros(len(passages))
    last_position = len(SPEEDS_KMH) - 1.5  # There must be a tabulated speed above it.
    for index, passage in enumerate(passages):
        speed_kmh = 3.6 * length_m[passage.link] / max(passage.moving_s, 1e-9)
        position = min(speed_kmh / SPEED_STEP_KMH, last_position)

        kind = road_kind[passage.link]
        below = g_km[kind, int(position)]
        above = g_km[kind, int(position) + 1]
        factor_g_km = below + (above - below) * (position % 1)
        grams[index] = factor_g_km * length_m[passage.link] / 1000
    return grams
