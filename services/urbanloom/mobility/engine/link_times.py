"""How long each link takes at each time of day, as drivers expect it from the day before."""

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.mobility.closures import ClosureWindows, closed_between
from urbanloom.mobility.engine.agents import DayRecord
from urbanloom.mobility.engine.kernels import inlined, kernel
from urbanloom.mobility.engine.paths import LinkTimes
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import values

_MOST_BINS = 2000


class TravelTimeCalculator:
    """Measures link times as MATSim's travelTimeCalculator does.

    Attributes:
        free_flow: The times on empty roads. One bin serves the whole day, unless speeds change.
    """

    def __init__(self, scenario: Scenario) -> None:
        bins, bin_s = _time_bins(scenario)
        shape = (bins, len(scenario.roads))
        self.free_flow = _free_flow_times(scenario, bins, bin_s)
        self._times = LinkTimes(np.zeros(shape, np.float32), bin_s)
        self._cars = np.zeros(shape, np.int32)

    def measure(self, record: DayRecord, closures: ClosureWindows) -> LinkTimes:
        """Work out each link's mean time in each bin, by the time at which cars entered it.

        Args:
            record: A simulated day.
            closures: That day's closures. A wait for one to end is not part of a link's time.

        Returns:
            The times in seconds. The next call overwrites them.
        """
        _measure(record, closures, self.free_flow.seconds, self._times, self._cars)
        return self._times


def _time_bins(scenario: Scenario) -> tuple[int, float]:
    """How many bins the day has, and the seconds in each."""
    calculator = values(scenario.config, "travelTimeCalculator")
    bin_s = calculator.number("travelTimeBinSize", 900, above=0)
    bins = calculator.number("maxTime", 108_000, 0) // bin_s + 1
    if bins > _MOST_BINS:
        raise LimitError(
            f"{scenario.config.name}: travelTimeBinSize may cut the day into {_MOST_BINS:,} bins."
        )
    return int(bins), float(bin_s)


def _free_flow_times(scenario: Scenario, bins: int, bin_s: float) -> LinkTimes:
    roads = scenario.roads
    events = scenario.changes
    varies = (events["time_s"] > 0).any()
    seconds = np.tile(roads.free_s.astype(np.float32), (bins if varies else 1, 1))
    for time_s, link, speed_ms in events[["time_s", "link", "speed_ms"]].tolist():
        first_bin = int(np.ceil(time_s / bin_s))
        seconds[first_bin:, link] = roads.length_m[link] / speed_ms
    return LinkTimes(seconds, bin_s)


@kernel
def _measure(
    record: DayRecord, closures: ClosureWindows, free_s: Floats, times: LinkTimes, cars: Ints
) -> None:
    _add_up(record, closures, times, cars)

    seconds = times.seconds
    for time_bin in range(len(seconds)):
        free = free_s[min(time_bin, len(free_s) - 1)]
        current = seconds[time_bin]
        previous = seconds[max(time_bin - 1, 0)]
        count = cars[time_bin]
        since_previous_s = np.float32(times.bin_s if time_bin else np.inf)
        for link in range(len(current)):
            # Nobody who enters a link later may leave it sooner.
            least_s = max(free[link], previous[link] - since_previous_s)
            if count[link]:
                current[link] = max(current[link] / np.float32(count[link]), least_s)
            else:
                current[link] = least_s
            count[link] = 0


@inlined
def _add_up(record: DayRecord, closures: ClosureWindows, times: LinkTimes, cars: Ints) -> None:
    """Sum the seconds and count the cars, by bin and link. A trip's end links are left out."""
    seconds = times.seconds
    for trip in record.trips:
        for passage in range(trip.first + 1, trip.first + trip.passages - 1):
            entered_s = record.entered_s[passage]
            left_s = record.entered_s[passage + 1]
            if closed_between(closures, record.link[passage + 1], trip.mode, entered_s, left_s):
                continue
            cell = min(int(entered_s / times.bin_s), len(seconds) - 1), record.link[passage]
            seconds[cell] = left_s - entered_s + (seconds[cell] if cars[cell] else 0)
            cars[cell] += 1
