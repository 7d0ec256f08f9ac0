"""Checks that each trip has a way from its start to its end. No trip needs a way back."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from urbanloom.arrays import Bools, Ints
from urbanloom.formats.source import Source
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import Population


def refuse_cut_off(
    source: Source, network: Network, population: Population, mode: str, trips: Bools
) -> None:
    """Raise an error for a trip that the mode cannot make.

    Args:
        source: The plans file, which the error names.
        network: The links, with the modes that they allow.
        population: The persons and their plans.
        mode: The mode by which the trips would be made.
        trips: Which steps' trips to check, by slot and row.
    """
    if not trips.any() or not network.allows(mode).any():
        return

    steps = population.plans.steps
    slot, row = np.nonzero(trips)
    entries = network.entries(mode)
    start = entries[steps["link"][slot, row]]
    end = entries[steps["link"][slot, row + 1]]
    trip = _trip_without_way(network, mode, start, end)
    if trip is None:
        return

    activity = population.activities[steps["activity"][slot[trip], row[trip]]]
    person = population.ids[population.plans.person[row[trip]]]
    raise source.error(
        f"the activity {activity} is on link {network.ids[start[trip]]}, which is cut off for "
        f"{mode} from the next activity's link {network.ids[end[trip]]}. Connect the links, or "
        "move the activity.",
        f"person {person}",
    )


def _trip_without_way(network: Network, mode: str, start: Ints, end: Ints) -> int | None:
    allowed = network.allows(mode)
    tail = network.tail[allowed]
    head = network.head[allowed]
    graph = _adjacency(tail, head, len(network.xy))
    component_count, component = connected_components(graph, connection="strong")

    origin = component[network.head[start]]
    destination = component[network.tail[end]]
    in_doubt = np.flatnonzero((origin != destination) & (start != end))

    # Within a component every node reaches every other, so one search serves all trips from it.
    condensation = _adjacency(component[tail], component[head], component_count)
    for origin_component in np.unique(origin[in_doubt]):
        reached = breadth_first_order(condensation, origin_component, return_predecessors=False)
        leaving = in_doubt[origin[in_doubt] == origin_component]
        stranded = leaving[~np.isin(destination[leaving], reached)]
        if len(stranded):
            return int(stranded[0])
    return None


def _adjacency(tail: Ints, head: Ints, node_count: int) -> csr_array:
    return csr_array((np.ones(len(tail)), (tail, head)), shape=(node_count, node_count))
