"""Whether each trip has a way from its start to its end. No trip needs a way back."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from urbanloom.arrays import Bools, Ints
from urbanloom.formats.source import Source
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import Population


def refuse_cut_off(
    source: Source,
    roads: Network,
    population: Population,
    mode: str,
    trips: Bools,
) -> None:
    """Refuse the first of some trips, chosen by slot and row, that the mode cannot make."""
    if not trips.any() or not roads.allows(mode).any():
        return
    steps = population.plans.steps
    slot, row = np.nonzero(trips)
    entries = roads.entries(mode)
    start = entries[steps["link"][slot, row]]
    end = entries[steps["link"][slot, row + 1]]
    trip = _first_without_way(roads, mode, start, end)
    if trip is None:
        return
    activity = population.activities[steps["activity"][slot[trip], row[trip]]]
    person = population.ids[population.plans.person[row[trip]]]
    raise source.error(
        f"the activity {activity} is on link {roads.ids[start[trip]]}, which is cut off for {mode} "
        f"from the next activity's link {roads.ids[end[trip]]}. Connect the links, or move the "
        "activity.",
        f"person {person}",
    )


def _first_without_way(roads: Network, mode: str, start: Ints, end: Ints) -> int | None:
    allowed = roads.allows(mode)
    tail = roads.tail[allowed]
    head = roads.head[allowed]
    count, part = connected_components(_graph(tail, head, len(roads.xy)), connection="strong")
    origin = part[roads.head[start]]
    target = part[roads.tail[end]]
    doubtful = np.flatnonzero((origin != target) & (start != end))
    # Within a part every node reaches every other, so one search serves all trips from it.
    between_parts = _graph(part[tail], part[head], count)
    for own in np.unique(origin[doubtful]):
        reached = breadth_first_order(between_parts, own, return_predecessors=False)
        leaving = doubtful[origin[doubtful] == own]
        stranded = leaving[~np.isin(target[leaving], reached)]
        if len(stranded):
            return int(stranded[0])
    return None


def _graph(tail: Ints, head: Ints, nodes: int) -> csr_array:
    return csr_array((np.ones(len(tail)), (tail, head)), shape=(nodes, nodes))
