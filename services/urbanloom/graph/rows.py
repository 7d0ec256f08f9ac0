"""The graph's rows. A row runs from one end of a span, or one change of way, to the next."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, ranges
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.graph.chainage import CHAIN_END, Chainage
from urbanloom.graph.heights import Profile, Terrain, find_profile
from urbanloom.graph.segments import Segments
from urbanloom.routing.walking.costs import VEHICLE_MS, VEHICLE_WAIT_S
from urbanloom.routing.walking.streets import LEVELS, Streets, one_of
from urbanloom.spatial.chains import degrees
from urbanloom.spatial.lines import Lines

_COPIED_FROM_WAYS = (
    *("kind", "name", "osm_id", "highway", "structure"),
    *("step_free", "ramp", "kerb", "obstacle"),
    *LEVELS.values(),
)
# A duration that implies a speed outside these is a slip, or that of a longer line than the way.
_BELIEVABLE_VEHICLE_MS = (0.1, 25.0)


class Rows(NamedTuple):
    """A graph, and where its rows come from.

    Attributes:
        streets: The graph.
        way: The way of each row.
        along: 1 where the row runs in the direction of its way, and -1 where against it.
    """

    streets: Streets
    way: Ints
    along: Ints


def make_rows(segments: Segments, terrain: Terrain | None) -> Rows:
    """Joins segments into rows, each with its share of its span's rise."""
    segments, is_flipped = _in_standard_order(segments)
    profile = find_profile(segments, terrain)
    chainage = profile.chainage

    way_at = np.where(chainage.segment == CHAIN_END, CHAIN_END, segments.way[chainage.segment])
    first, last, length_m = chainage.stretches(chainage.is_knot | (way_at != np.roll(way_at, 1)))
    way = way_at[first]
    along = np.where(is_flipped[chainage.segment[first]] ^ chainage.backward[first], -1, 1)
    span = np.searchsorted(profile.first, first, side="right") - 1
    rise_m, height_u_m, height_v_m = _share_out(profile, span, first, last, length_m)

    # A one-way row must run from u to v, so some rows are turned round.
    heading = segments.ways["direction"].to_numpy()[way] * along
    turned = np.flatnonzero(heading < 0)
    height_u_m[turned], height_v_m[turned] = height_v_m[turned], height_u_m[turned]
    first[turned], last[turned] = last[turned], first[turned]
    rise_m[turned] *= -1
    along[turned] *= -1

    u = chainage.node[first]
    v = chainage.node[last]
    node_number = np.cumsum(degrees(u, v, chainage.node.max() + 1) > 0) - 1
    copied = [column for column in _COPIED_FROM_WAYS if column in segments.ways]
    columns = {
        "u": node_number[u],
        "v": node_number[v],
        "length_m": length_m,
        "rise_m": rise_m,
        "oneway": heading != 0,
        **{column: segments.ways[column].array.take(way) for column in copied},
        "rise_from": profile.rise_from.take(span),
        "terrain_cell_m": terrain.cell_m if terrain else 0.0,
        "height_u_m": height_u_m,
        "height_v_m": height_v_m,
        **_vehicle_columns(segments.ways, way),
    }
    table = pd.DataFrame(columns, copy=False)
    return Rows(Streets(table, _lines(chainage, first, last), segments.crs), way, along)


def _in_standard_order(segments: Segments) -> tuple[Segments, Bools]:
    """Sorts vertices by position and segments by vertex, so that the input's order leaves no trace.

    Returns:
        The segments, each from its lower vertex to its higher, and which were flipped for that.
    """
    used = np.flatnonzero(segments.degree)
    used = used[np.argsort(segments.xyz[used, 0] + 1j * segments.xyz[used, 1])]
    number = np.zeros(len(segments.xyz), int)
    number[used] = np.arange(len(used))

    u = number[segments.u]
    v = number[segments.v]
    is_flipped = u > v
    low = np.minimum(u, v)
    high = np.maximum(u, v)
    order = np.argsort(np.ravel_multi_index((low, high, is_flipped), (len(used), len(used), 2)))
    xyz = segments.xyz.take(used, axis=0)
    ordered = replace(segments, xyz=xyz, u=low[order], v=high[order], way=segments.way[order])
    return ordered, is_flipped[order]


def _share_out(
    profile: Profile, span: Ints, first: Ints, last: Ints, length_m: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each row's part of its span's rise, the height at its start, and that at its end."""
    starts_span = first == profile.first[span]
    is_whole_span = starts_span & (last == profile.last[span])
    span_m = np.maximum(profile.run_m[span], 1e-9)
    passed_m = np.cumsum(length_m) - length_m
    share_before = (passed_m - passed_m[starts_span][span]) / span_m
    share = np.where(is_whole_span, 1, length_m / span_m)

    span_start_m = profile.start_m[span]
    span_end_m = profile.end_m[span]
    difference_m = span_end_m - span_start_m
    start_m = span_start_m + difference_m * share_before
    end_m = span_end_m - difference_m * (1 - share_before - share)
    return profile.rise_m[span] * share, start_m, end_m


def _lines(chainage: Chainage, first: Ints, last: Ints) -> Lines:
    """The line through the points from each first to its last, which may come before it."""
    counts = np.abs(last - first) + 1
    # Counting up from a negative number counts down, once the sign is dropped.
    points = np.abs(ranges(np.where(first > last, -first, first), counts))
    xy = np.column_stack([chainage.xyz[:, 0][points], chainage.xyz[:, 1][points]])
    return Lines(xy, np.append(0, np.cumsum(counts)))


def _vehicle_columns(ways: pd.DataFrame, way: Ints) -> dict[str, Floats]:
    """The speed and the wait on funiculars and ferries. A graph without any lacks these columns."""
    is_vehicle = one_of(ways["kind"], *VEHICLES)[way]
    if not is_vehicle.any():
        return {}

    vehicles = ways.iloc[way[is_vehicle]]
    stated_ms = vehicles["length_m"] / vehicles["duration_s"]
    usual_ms = vehicles["kind"].astype("str").map(VEHICLE_MS)
    speed_ms = np.full(len(way), np.nan)
    speed_ms[is_vehicle] = np.where(stated_ms.between(*_BELIEVABLE_VEHICLE_MS), stated_ms, usual_ms)

    # Someone who arrives at a random time waits for half of the interval.
    wait_s = np.full(len(way), np.nan)
    wait_s[is_vehicle] = (vehicles["interval_s"] / 2).fillna(VEHICLE_WAIT_S)
    return {"speed_ms": speed_ms, "wait_s": wait_s}
