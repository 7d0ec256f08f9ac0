"""The graph's rows: one from each end of a span, or change of way, to the next."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import shapely

from urbanloom.geo.arrays import Bools, Ints, ranges
from urbanloom.geo.rasters import Raster
from urbanloom.graph.heights import find_profile
from urbanloom.graph.segments import Segments
from urbanloom.graph.stations import END
from urbanloom.network.streets import LEVELS

_FROM_THE_WAY = ("kind", "name", "highway", "structure", "step_free", *LEVELS.values())


def make_rows(segments: Segments, terrain: Raster | None) -> gpd.GeoDataFrame:
    """The columns `way` and `along` say which way each row comes from, and whether it follows that (1) or not (-1)."""
    segments, flipped = _in_standard_order(segments)
    profile = find_profile(segments, terrain)
    stations, ways = profile.stations, segments.ways
    way = np.where(stations.segment == END, END, segments.way[stations.segment])
    first, last, length_m = stations.stretches(stations.is_knot | (way != np.roll(way, 1)))

    # Where in its span each row begins, and what share of the span it is.
    span = np.searchsorted(profile.first, first, side="right") - 1
    passed_m = np.cumsum(length_m) - length_m
    before_m, run_m = passed_m - passed_m[np.searchsorted(first, profile.first)][span], profile.run_m[span]
    begin = before_m / np.maximum(run_m, 1e-9)
    share = np.where(
        (first == profile.first[span]) & (last == profile.last[span]), 1, length_m / np.maximum(run_m, 1e-9)
    )
    climb_m = (profile.end_m - profile.start_m)[span]

    u, v = np.unique([stations.node[first], stations.node[last]], return_inverse=True)[1]
    columns = {
        "u": u,
        "v": v,
        "length_m": length_m,
        "rise_m": profile.rise_m[span] * share,
        **{column: ways[column].array.take(way[first]) for column in _FROM_THE_WAY if column in ways},
        "rise_from": profile.rise_from[span],
        "terrain_cell_m": terrain.cell_m if terrain else 0.0,
        "height_u_m": profile.start_m[span] + climb_m * begin,
        "height_v_m": profile.end_m[span] - climb_m * (1 - begin - share),
        "way": way[first],
        "along": np.where(flipped[stations.segment[first]] ^ stations.backward[first], -1, 1),
    }
    counts = last - first + 1
    lines = shapely.linestrings(stations.xyz[ranges(first, counts), :2], indices=np.repeat(np.arange(len(u)), counts))
    return _facing_their_direction(
        gpd.GeoDataFrame(columns, geometry=lines, crs=segments.crs), ways["direction"].to_numpy()
    )


def _in_standard_order(segments: Segments) -> tuple[Segments, Bools]:
    """Vertices by position and segments by vertex, so that the order of the input leaves no trace."""
    used = np.flatnonzero(segments.degree)
    used = used[np.lexsort(segments.xyz[used].T[::-1])]
    number = np.zeros(len(segments.xyz), int)
    number[used] = np.arange(len(used))
    u, v = number[segments.u], number[segments.v]
    order = np.lexsort((u > v, np.maximum(u, v), np.minimum(u, v)))
    ordered = replace(segments, xyz=segments.xyz[used], u=np.minimum(u, v), v=np.maximum(u, v)).only(order)
    return ordered, (u > v)[order]


def _facing_their_direction(rows: gpd.GeoDataFrame, direction: Ints) -> gpd.GeoDataFrame:
    """A one-way row runs from u to v."""
    heading = direction[rows["way"]] * rows["along"]
    turn = heading < 0
    rows.loc[turn, ["u", "v"]] = rows.loc[turn, ["v", "u"]].to_numpy()
    rows.loc[turn, ["height_u_m", "height_v_m"]] = rows.loc[turn, ["height_v_m", "height_u_m"]].to_numpy()
    rows.loc[turn, ["rise_m", "along"]] *= -1
    rows.loc[turn, "geometry"] = rows.geometry[turn].reverse()
    rows.insert(5, "oneway", heading != 0)
    return rows
