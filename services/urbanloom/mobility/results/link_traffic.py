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
from urbanloom.mobility.results.emissions import POLLUTANTS, SPEEDS_KMH, EmissionFactors

_HELD_S = 60
_PASSAGE = np.dtype(
    [
        ("trip", "i4"),
        ("link", "i4"),
        ("entered_s", "i4"),
        ("left_s", "i4"),
        ("moving_s", "f4"),
        ("held", "?"),
    ]
)


@dataclass(frozen=True, eq=False)
class LinkTraffic:
    """Amounts are of the simulated persons, not yet scaled up."""

    day: Day
    roads: Network
    factors: EmissionFactors
    closures: Sequence[Closure] = ()

    @cached_property
    def passages(self) -> Records:
        """Over each link that a vehicle entered. `held` says that it waited for a closure to end."""
        day, gates = self.day, ClosureWindows.of(self.closures, self.roads, self.day.modes)
        passages = np.zeros(np.maximum(day.trips["passages"] - 1, 0).sum(), _PASSAGE)
        _list_passages(day.trips, day.link, day.entered_s, self.roads.free_s, gates, passages)
        return passages

    @cached_property
    def cars(self) -> Records:
        """The passages of cars."""
        by_car = (self.day.trips["mode"] == self.day.mode(CAR))[self.passages["trip"]]
        return self.passages if by_car.all() else self.passages[by_car]

    def total(self, amounts: Floats | None = None) -> Floats:
        """For each link: its cars, or the sum of an amount of each."""
        return np.bincount(self.cars["link"], amounts, len(self.roads))  # type: ignore[return-value]

    @cached_property
    def entered(self) -> Floats:
        return self.total()

    @cached_property
    def grams(self) -> Floats:
        """By pollutant and link. A cold start's excess falls on the link where the car stood."""
        trips, cold_g = (
            self.day.trips[self.day.trips["mode"] == self.day.mode(CAR)],
            self.factors.cold_g,
        )
        parked_s = trips["arrival_s"] - trips["egress_s"]
        stood_s = trips["departure_s"] + trips["access_s"] - np.roll(parked_s, 1)
        parked_h = np.where(np.diff(trips["person"], prepend=-1) == 0, stood_s // 3600, 24)
        km = np.minimum(ridden_m(trips) // 1000, cold_g.shape[2] - 1).astype(int)
        starts = cold_g[:, np.clip(parked_h, 0, cold_g.shape[1] - 1), km] * (trips["passages"] > 1)
        return np.array(
            [
                self.total(self.hot_grams(self.cars, number))
                + np.bincount(trips["from_link"], starts[number], len(self.roads))
                for number in range(len(POLLUTANTS))
            ]
        )

    def hot_grams(self, passages: Records, pollutant: int) -> Floats:
        return _hot_grams(
            passages, self.roads.length_m, self.factors.road_kind, self.factors.hot_g_km[pollutant]
        )


@njit(cache=True, nogil=True)
def _list_passages(
    trips: Records,
    links: Ints,
    entered_s: Ints,
    free_s: Floats,
    gates: ClosureWindows,
    passages: Records,
) -> None:
    count = 0
    for number, trip in enumerate(trips):
        stop = trip.first + trip.passages
        parked_s = NEVER if trip.arrival_s == NEVER else trip.arrival_s - trip.egress_s
        for index in range(trip.first + 1, stop):
            own, link, goes_on = passages[count], links[index], index + 1 < stop
            own.trip, own.link, own.entered_s = number, link, entered_s[index]
            own.left_s, count = entered_s[index + 1] if goes_on else parked_s, count + 1
            # The queue model rounds a link's time down and spends a second on each node. Neither is a delay.
            delay_s = (
                max(own.left_s - own.entered_s - int(free_s[link]) - goes_on, 0)
                if own.left_s != NEVER
                else 0
            )
            since_s = entered_s[index - 1] if index == trip.first + 1 else own.entered_s
            waited = closed_between(gates, link, trip.mode, since_s, max(own.left_s, own.entered_s))
            waited |= goes_on and closed_between(
                gates, links[index + 1], trip.mode, own.entered_s, own.left_s
            )
            own.held = waited and delay_s + own.entered_s - since_s > _HELD_S
            own.moving_s = free_s[link] + (
                0 if own.held else delay_s
            )  # No one idles until a street reopens.


@njit(cache=True, nogil=True)
def _hot_grams(passages: Records, length_m: Floats, road_kind: Ints, g_km: Floats) -> Floats:
    grams, step_kmh = np.zeros(len(passages)), SPEEDS_KMH[1]
    for index, passage in enumerate(passages):
        place = min(
            3.6 * length_m[passage.link] / max(passage.moving_s, 1e-9) / step_kmh,
            len(SPEEDS_KMH) - 1.5,
        )
        below, above = (
            g_km[road_kind[passage.link], int(place)],
            g_km[road_kind[passage.link], int(place) + 1],
        )
        grams[index] = (below + (above - below) * (place % 1)) * length_m[passage.link] / 1000
    return grams
