"""How long each link takes at each time of day, as drivers expect it from the day before."""

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.mobility.closures import ClosureWindows, closed_between
from urbanloom.mobility.engine.agents import Journal
from urbanloom.mobility.engine.kernels import kernel
from urbanloom.mobility.engine.paths import LinkTimes
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import values

_MOST_BINS = 2000


def free_times(scenario: Scenario) -> LinkTimes:
    """On empty roads. One bin serves the whole day, unless speeds change."""
    roads, changes = scenario.roads, scenario.changes
    bins, bin_s = _bins(scenario)
    seconds = np.tile(roads.free_s.astype(np.float32), (bins if len(changes) else 1, 1))
    for time_s, link, speed_ms in changes[["time_s", "link", "speed_ms"]].tolist():
        seconds[int(np.ceil(time_s / bin_s)) :, link] = roads.length_m[link] / speed_ms
    return LinkTimes(seconds, bin_s)


class Stopwatch:
    def __init__(self, scenario: Scenario) -> None:
        self.free = free_times(scenario)
        bins, bin_s = _bins(scenario)
        self._times = LinkTimes(np.zeros((bins, len(scenario.roads)), np.float32), bin_s)
        self._cars = np.zeros(self._times.seconds.shape, np.int32)

    def measure(self, journal: Journal, gates: ClosureWindows) -> LinkTimes:
        """Mean times by time of entry. They are valid until the next call."""
        _measure(journal, gates, self.free.seconds, self._times, self._cars)
        return self._times


def _bins(scenario: Scenario) -> tuple[int, float]:
    own = values(scenario.config, "travelTimeCalculator")
    bin_s = own.number("travelTimeBinSize", 900, above=0)
    if (bins := own.number("maxTime", 108_000, 0) // bin_s + 1) > _MOST_BINS:
        raise LimitError(
            f"{scenario.config.name}: travelTimeBinSize may cut the day into {_MOST_BINS:,} bins."
        )
    return int(bins), float(bin_s)


@kernel
def _measure(
    journal: Journal, gates: ClosureWindows, free_s: Floats, times: LinkTimes, cars: Ints
) -> None:
    seconds, entered_s = times.seconds, journal.entered_s
    for trip in journal.trips:
        for passage in range(trip.first + 1, trip.first + trip.passages - 1):
            start_s, end_s = entered_s[passage], entered_s[passage + 1]
            if not closed_between(gates, journal.link[passage + 1], trip.mode, start_s, end_s):
                cell = min(int(start_s / times.bin_s), len(seconds) - 1), journal.link[passage]
                seconds[cell] = end_s - start_s + (seconds[cell] if cars[cell] else 0)
                cars[cell] += 1
    for period in range(len(seconds)):
        free, row, before = (
            free_s[min(period, len(free_s) - 1)],
            seconds[period],
            seconds[max(period - 1, 0)],
        )
        count, overlap_s = cars[period], np.float32(times.bin_s if period else np.inf)
        for link in range(len(row)):
            # No one who enters later leaves sooner.
            least_s = max(free[link], before[link] - overlap_s)
            row[link] = (
                max(row[link] / np.float32(count[link]), least_s) if count[link] else least_s
            )
            count[link] = 0
