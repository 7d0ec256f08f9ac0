"""Isochrones: what lies within so many minutes' walk."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.graph.walkways import (
    ArcPositions,
    Walkways,
    partial_weight,
    weights_along_one_arc,
    weights_by_tree,
)
from urbanloom.routing.paths import shortest_tree
from urbanloom.routing.walking.costs import WALK
from urbanloom.routing.walking.places import MAX_SNAP_M, Places
from urbanloom.spatial.lines import point_at

_OUTLINE_MARGIN_M = 10.0
_OUTLINE_CELLS = 16
_OUTLINE_CONCAVITY = 0.3


@dataclass(frozen=True)
class Reach:
    """What one origin reaches.

    Attributes:
        street_km: The length of street within reach.
        outline: A polygon round those streets, in longitudes and latitudes.
        destinations: The positions of the destinations within reach, with the nearest first.
        walk_s: The seconds to each of those.
    """

    street_km: float
    outline: shapely.Geometry
    destinations: Ints
    walk_s: Floats


def find_reach(
    ways: Walkways,
    origins: Places,
    minutes: float,
    *,
    destinations: Places | None = None,
    max_snap_m: float = MAX_SNAP_M,
) -> list[Reach]:
    """Finds the streets and destinations within a time of each origin, by the quickest way.

    Args:
        ways: The graph, ready for one walker.
        origins: Where the walks start.
        minutes: The time allowed.
        destinations: Places to look for.
        max_snap_m: An origin that is more metres than this from any street is an error. Such a
            destination is never reached.

    Returns:
        What each origin reaches.
    """
    layout = ways.layout
    time_s = _arc_times(ways)
    limit_s = minutes * 60
    starts = ways.snap(origins, max_snap_m)

    reaches = []
    for origin in range(len(origins)):
        start = starts.only(origin)
        head_start = partial_weight(time_s[start.arc], 1 - start.share)
        arrival_s, _ = shortest_tree(
            ways.graph, time_s, layout.head[start.arc], head_start=head_start, ceiling=limit_s
        )

        walk_s: Floats = np.zeros(0)
        if destinations:
            walk_s = _times_to(ways, start, arrival_s, destinations, max_snap_m)
        found = np.flatnonzero(walk_s <= limit_s)
        found = found[np.argsort(walk_s[found], kind="stable")]

        # The origin's own arcs are walked from the origin, and all others from their tail.
        entered = ways.graph.leaving(np.flatnonzero(arrival_s < limit_s))
        arcs = np.append(start.arc, entered)
        begin = np.append(start.share, np.zeros(len(entered)))
        entry_s = np.append(np.zeros(len(start.arc)), arrival_s[layout.tail[entered]])
        end = np.minimum(begin + (limit_s - entry_s) / np.maximum(time_s[arcs], 1e-9), 1)

        # Nobody gets off a funicular or a ferry half way.
        runs_out = (end < 1) & (time_s[arcs] < np.inf) & ~ways.is_vehicle_line[layout.line[arcs]]
        outline = _outline(ways, arcs, end, is_tip=runs_out | np.isin(arcs, start.arc))
        street_km = _street_km(ways, arcs, begin, end)
        reaches.append(Reach(street_km, ways.in_degrees(outline), found, walk_s[found]))
    return reaches


@lru_cache(maxsize=4)
def _arc_times(ways: Walkways) -> Floats:
    return np.where(ways.layout.is_open, ways.layout.measures[:, WALK], np.inf)


@lru_cache(maxsize=4)
def _snapped(ways: Walkways, destinations: Places) -> tuple[ArcPositions, Floats]:
    """Where destinations join the arcs, and how many metres they lie from there."""
    points = destinations.points(ways.streets)
    positions, distance_m = ways.streets.snap(points, ways.starting_rows)
    return ways.on_arcs(positions), distance_m


def _times_to(
    ways: Walkways, start: ArcPositions, arrival_s: Floats, destinations: Places, max_snap_m: float
) -> Floats:
    """The seconds to each destination, given those to each node."""
    time_s = _arc_times(ways)
    ends, distance_m = _snapped(ways, destinations)
    by_tree_s = weights_by_tree(time_s, ends, arrival_s, ways.layout.tail).min(axis=1)
    direct_s = weights_along_one_arc(time_s, start, ends).min(axis=(1, 2))
    return np.where(distance_m <= max_snap_m, np.minimum(by_tree_s, direct_s), np.inf)


def _street_km(ways: Walkways, arcs: Ints, begin: Floats, end: Floats) -> float:
    """The length of the parts of some arcs. A stretch that is walked both ways counts once."""
    line = ways.layout.line[arcs]
    ends = ways.layout.along_line(arcs, np.array([begin, end]))
    low = np.minimum(*ends)
    high = np.maximum(*ends)

    # A part of a second twin is counted on the first. The lines of assets come after the rows.
    is_mirrored = np.append(ways.streets.is_second_twin, False).take(line, mode="clip")
    line = np.where(is_mirrored, ways.streets.twin.take(line, mode="clip"), line)
    low, high = np.where(is_mirrored, [1 - high, 1 - low], [low, high])

    # With each line on a stretch of one axis of its own, this is the union of intervals.
    low += 2 * line
    high += 2 * line
    order = np.argsort(low)
    covered_to = np.maximum.accumulate(np.append(0, high[order][:-1]))
    new_share = np.maximum(high[order] - np.maximum(low[order], covered_to), 0)
    line = line[order]
    street_m = np.where(ways.is_vehicle_line[line], 0.0, ways.line_m[line])
    return float(new_share @ street_m / 1000)


def _outline(ways: Walkways, arcs: Ints, end: Floats, is_tip: Bools) -> shapely.Geometry:
    """A concave hull round the tips at which time runs out, and round the nodes that are reached.

    To keep the hull quick, only the outermost point in each cell of a coarse grid is used.
    """
    layout = ways.layout
    tip_arcs = arcs[is_tip]
    tips = point_at(layout.lines[layout.line[tip_arcs]], layout.along_line(tip_arcs, end[is_tip]))
    nodes = layout.head[arcs[end >= 1]]
    nodes = pd.unique(nodes[nodes < ways.streets.nodes])
    xy = np.vstack([ways.streets.node_xy[nodes], tips])

    offset_m = xy - xy.mean(axis=0)
    outermost_first = np.argsort(-np.hypot(*offset_m.T))
    radius_m = np.abs(offset_m).max() + 1
    column, row = np.floor(offset_m[outermost_first] / radius_m * _OUTLINE_CELLS / 2).T
    _, first_in_cell = np.unique(column + row * 2 * _OUTLINE_CELLS, return_index=True)

    corners = shapely.multipoints(np.vstack([xy[outermost_first[first_in_cell]], tips]))
    hull = shapely.concave_hull(corners, _OUTLINE_CONCAVITY)
    return hull.buffer(_OUTLINE_MARGIN_M, quad_segs=2)
