"""Car ferries, and the service roads that lead to them."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.osm.durations import duration_s
from urbanloom.city.roads import FERRY, SERVICE
from urbanloom.mobility.osm.segments import Segments

KEYS = ("duration", "interval")
_USUAL_WAIT_S = 600


def in_through_network(segments: Segments, ways: pd.DataFrame) -> Bools:
    """Which segments of the ways open to cars belong in the network.

    All roads do but service roads. A ferry does if it lands at two places in the extract, and so do
    the service roads that lead from its landings to the other roads.
    """
    highway = ways["highway"].to_numpy()[segments.way]
    is_ferry = highway == FERRY
    is_service = highway == SERVICE
    is_road = ~(is_ferry | is_service)
    if not is_ferry.any():
        return np.asarray(is_road)

    is_landing = _touched(segments, is_ferry) & _touched(segments, ~is_ferry)
    crossing = _components(segments.u[is_ferry], segments.v[is_ferry], len(segments.xy))
    landing_count = np.bincount(crossing, is_landing)
    is_ferry &= landing_count[crossing[segments.u]] >= 2

    is_off_road = ~_touched(segments, is_road)
    is_inland = is_service & is_off_road[segments.u] & is_off_road[segments.v]
    yard = _components(segments.u[is_inland], segments.v[is_inland], len(segments.xy))
    is_in_terminal = np.isin(yard, yard[_touched(segments, is_ferry) & is_off_road])
    is_approach = is_service & (is_in_terminal[segments.u] | is_in_terminal[segments.v])
    return np.asarray(is_road | is_ferry | is_approach)


def with_ferry_speeds(ways: pd.DataFrame, tags: pd.DataFrame, segments: Segments) -> pd.DataFrame:
    """Gives each ferry the speed at which its length takes as long as the wait and the crossing.

    The crossing takes its `duration`, or else runs at the ferry's usual speed. The mean wait is
    half its `interval`, or else ten minutes.
    """
    is_ferry = (ways["highway"] == FERRY).to_numpy()
    length_m = np.bincount(segments.way, segments.length_m, len(ways))[is_ferry]

    def seconds(key: str, otherwise: Floats | float) -> Floats:
        stated = np.array([duration_s(tag) for tag in tags[key][is_ferry]])
        return np.where(np.isnan(stated), otherwise, stated)

    crossing_s = seconds("duration", length_m / (ways["speed_kmh"].to_numpy()[is_ferry] / 3.6))
    wait_s = seconds("interval", 2 * _USUAL_WAIT_S) / 2
    ways = ways.copy()
    for column in ("forward_kmh", "backward_kmh"):
        ways.loc[is_ferry, column] = 3.6 * length_m / (crossing_s + wait_s)
    return ways


def _touched(segments: Segments, chosen: Bools) -> Bools:
    """Which nodes are an end of a chosen segment."""
    is_touched = np.zeros(len(segments.xy), bool)
    is_touched[segments.u[chosen]] = True
    is_touched[segments.v[chosen]] = True
    return is_touched


def _components(u: Ints, v: Ints, node_count: int) -> Ints:
    adjacency = coo_array((np.ones(len(u), bool), (u, v)), shape=(node_count, node_count))
    return np.asarray(connected_components(adjacency, directed=False)[1])
