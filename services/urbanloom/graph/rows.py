"""The graph's rows: one from each end of a span, or change of way, to the next."""

from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, ranges
from urbanloom.graph.heights import Profile, Terrain, find_profile
from urbanloom.graph.segments import Segments
from urbanloom.graph.stations import END
from urbanloom.routing.walking.streets import LEVELS, Streets
from urbanloom.spatial.chains import degrees
from urbanloom.spatial.lines import Lines

_FROM_THE_WAY = ("kind", "name", "highway", "structure", "step_free", *LEVELS.values())


def make_rows(segments: Segments, terrain: Terrain | None) -> tuple[Streets, Ints, Ints]:
    """Also the way that each row comes from, and whether the row follows that (1) or runs against it (-1)."""
    segments, flipped = _in_standard_order(segments)
    profile = find_profile(segments, terrain)
    stations, ways = profile.stations, segments.ways
    way = np.where(stations.segment == END, END, segments.way[stations.segment])
    first, last, length_m = stations.stretches(stations.is_knot | (way != np.roll(way, 1)))
    way, along = (
        way[first],
        np.where(flipped[stations.segment[first]] ^ stations.backward[first], -1, 1),
    )
    span = np.searchsorted(profile.first, first, side="right") - 1
    rise_m, *heights_m = _share_out(profile, span, first, last, length_m)

    # A one-way row runs from u to v, so some are turned round.
    heading = ways["direction"].to_numpy()[way] * along
    turn, sign = heading < 0, np.where(heading < 0, -1, 1)
    heights_m[0][turn], heights_m[1][turn] = heights_m[1][turn], heights_m[0][turn]
    first[turn], last[turn] = last[turn], first[turn]
    number = (
        np.cumsum(degrees(stations.node[first], stations.node[last], stations.node.max() + 1) > 0)
        - 1
    )
    columns = {
        "u": number[stations.node[first]],
        "v": number[stations.node[last]],
        "length_m": length_m,
        "rise_m": rise_m * sign,
        "oneway": heading != 0,
        **{column: ways[column].array.take(way) for column in _FROM_THE_WAY if column in ways},
        "osm_id": "",
        "ramp": False,
        "rise_from": profile.rise_from.take(span),
        "terrain_cell_m": terrain.cell_m if terrain else 0.0,
        "height_u_m": heights_m[0],
        "height_v_m": heights_m[1],
    }
    counts = np.abs(last - first) + 1
    points = np.abs(ranges(first * sign, counts))
    lines = Lines(
        np.column_stack([axis[points] for axis in stations.xyz.T[:2]]),
        np.append(0, np.cumsum(counts)),
    )
    return Streets(pd.DataFrame(columns, copy=False), lines, segments.crs), way, along * sign


def _share_out(
    profile: Profile, span: Ints, first: Ints, last: Ints, length_m: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each row's part of its span's rise, and the heights at its ends."""
    passed_m, run_m = np.cumsum(length_m) - length_m, np.maximum(profile.run_m[span], 1e-9)
    begin = (passed_m - passed_m[first == profile.first[span]][span]) / run_m
    share = np.where(
        (first == profile.first[span]) & (last == profile.last[span]), 1, length_m / run_m
    )
    start_m, end_m = profile.start_m[span], profile.end_m[span]
    return (
        profile.rise_m[span] * share,
        start_m + (end_m - start_m) * begin,
        end_m - (end_m - start_m) * (1 - begin - share),
    )


def _in_standard_order(segments: Segments) -> tuple[Segments, Bools]:
    """Vertices by position and segments by vertex, so that the order of the input leaves no trace."""
    used = np.flatnonzero(segments.degree)
    used = used[np.argsort(segments.xyz[used, 0] + 1j * segments.xyz[used, 1])]
    number = np.zeros(len(segments.xyz), int)
    number[used] = np.arange(len(used))
    u, v = number[segments.u], number[segments.v]
    low, high = np.minimum(u, v), np.maximum(u, v)
    order = np.argsort((low * len(used) + high) * 2 + (u > v))
    return replace(
        segments, xyz=segments.xyz[used], u=low[order], v=high[order], way=segments.way[order]
    ), (u > v)[order]
