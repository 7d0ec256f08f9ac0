"""New speeds for some hours, which both engines receive as network change events."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.arrays import Records
from urbanloom.mobility.closures import END_OF_DAY_S, Zone
from urbanloom.mobility.formats.change_events import CHANGE
from urbanloom.mobility.network import Network
from urbanloom.mobility.scenario import Scenario


@dataclass(frozen=True, eq=False)
class SpeedLimit:
    """A new speed limit on some links.

    Attributes:
        zone: The links.
        start_s: When it starts, in seconds after midnight.
        end_s: When it ends.
        speed_ms: The free-flow speed under it, in metres a second.
        is_raised: Whether it raises the links' speeds. Otherwise it only lowers them.
    """

    zone: Zone
    start_s: int
    end_s: int
    speed_ms: float
    is_raised: bool = False

    @property
    def lasts_all_day(self) -> bool:
        return self.start_s == 0 and self.end_s == END_OF_DAY_S

    def speed_at(self, time_s: float, usual_ms: float) -> float:
        """A link's speed at a time, given what it would be without this limit."""
        if not self.start_s <= time_s < self.end_s:
            return usual_ms
        return max(usual_ms, self.speed_ms) if self.is_raised else min(usual_ms, self.speed_ms)


def with_speed_limits(scenario: Scenario, limits: Sequence[SpeedLimit]) -> Scenario:
    """The scenario with the limits among its change events."""
    if not limits:
        return scenario

    events = scenario.changes
    for limit in limits:
        moments_s = {limit.start_s, limit.end_s} - {END_OF_DAY_S}
        rows = events[~np.isin(events["link"], limit.zone.links)].tolist()
        for link in limit.zone.links.tolist():
            rows += overlay_speeds(scenario.roads, events, link, moments_s, limit.speed_at)
        events = sorted_events(rows)

    # The scenario's own file of events no longer holds them all.
    files = {name: source for name, source in scenario.files.items() if name != "changes"}
    return replace(scenario, changes=events, files=files)


def top_speeds(roads: Network, limits: Sequence[SpeedLimit]) -> Network:
    """The network with the greatest speed that each link has during the day under the limits."""
    speed_ms = roads.speed_ms.copy()
    for limit in limits:
        if limit.is_raised or limit.lasts_all_day:
            for link in limit.zone.links:
                speed_ms[link] = limit.speed_at(limit.start_s, speed_ms[link])
    return replace(roads, speed_ms=speed_ms) if limits else roads


def overlay_speeds(
    roads: Network,
    events: Records,
    link: int,
    moments_s: Iterable[float],
    speed_at: Callable[[float, float], float],
) -> list[tuple[float, ...]]:
    """One link's change events, with another speed laid over them.

    Args:
        roads: The network.
        events: The change events so far, in order of time.
        link: The link's position.
        moments_s: When the other speed changes, in seconds after midnight.
        speed_at: Gives the speed from a time and the speed that the link would have had then.

    Returns:
        A row of CHANGE for each of those moments, and for each of the link's earlier events.
    """
    earlier = events[events["link"] == link]
    rows: list[tuple[float, ...]] = []
    for time_s in {*moments_s, *earlier["time_s"].tolist()}:
        state = (roads.flow_per_s[link], roads.speed_ms[link], roads.lanes[link])
        so_far = earlier[earlier["time_s"] <= time_s]
        if len(so_far):
            state = so_far[["flow_per_s", "speed_ms", "lanes"]][-1].tolist()
        flow_per_s, speed_ms, lanes = state
        rows.append((time_s, link, flow_per_s, speed_at(time_s, speed_ms), lanes))
    return rows


def sorted_events(rows: list[tuple[float, ...]]) -> Records:
    return np.sort(np.array(rows, CHANGE), order=["time_s", "link"])
