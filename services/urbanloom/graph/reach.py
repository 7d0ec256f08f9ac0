"""What lies within so many minutes' walk."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.graph.walkways import Doors, Walkways, joins, part_of
from urbanloom.routing.paths import shortest_tree
from urbanloom.routing.walking.costs import WALK
from urbanloom.routing.walking.places import MAX_SNAP_M, Places
from urbanloom.spatial.lines import point_at

_OUTLINE_MARGIN_M = 10.0
_OUTLINE_CELLS = 16


@dataclass(frozen=True)
class Reach:
    street_km: float
    outline: shapely.Geometry  # In longitude and latitude.
    destinations: Ints  # Nearest first.
    walk_s: Floats


def find_reach(
    ways: Walkways,
    origins: Places,
    minutes: float,
    *,
    destinations: Places | None = None,
    max_snap_m: float = MAX_SNAP_M,
) -> list[Reach]:
    layout, time_s, limit_s = ways.layout, _arc_times(ways), minutes * 60
    starts, reaches = ways.doors(ways.snap(origins, max_snap_m)), []
    goals, gap_m = (
        _goals(ways, destinations)
        if destinations
        else (Doors(starts.arc[:0], starts.share[:0]), np.zeros(0))
    )
    for start in map(Doors, starts.arc, starts.share):
        head_start = part_of(time_s[start.arc], 1 - start.share)
        arrival_s, _ = shortest_tree(
            ways.graph, time_s, layout.head[start.arc], head_start=head_start, ceiling=limit_s
        )
        walk_s = joins(time_s, start, goals, arrival_s, layout.tail).min(axis=1)
        found = np.flatnonzero((walk_s <= limit_s) & (gap_m <= max_snap_m))
        found = found[np.argsort(walk_s[found], kind="stable")]

        # The parts of arcs that are walked: from the origin on its own arcs, and from the tail on the others.
        entered = ways.graph.leaving(np.flatnonzero(arrival_s < limit_s))
        arcs, begin = np.append(start.arc, entered), np.append(start.share, np.zeros(len(entered)))
        left_s = np.append(
            np.full(len(start.arc), limit_s), limit_s - arrival_s[layout.tail[entered]]
        )
        end = np.minimum(begin + left_s / np.maximum(time_s[arcs], 1e-9), 1)
        outline = _outline(
            ways, arcs, end, (end < 1) & (time_s[arcs] < np.inf) | np.isin(arcs, start.arc)
        )
        reaches.append(
            Reach(_street_km(ways, arcs, begin, end), ways.on_earth(outline), found, walk_s[found])
        )
    return reaches


@lru_cache(maxsize=4)
def _arc_times(ways: Walkways) -> Floats:
    return np.where(ways.layout.is_open, ways.layout.measures[:, WALK], np.inf)


@lru_cache(maxsize=4)
def _goals(ways: Walkways, destinations: Places) -> tuple[Doors, Floats]:
    spots, gap_m = ways.streets.snap(destinations.points(ways.streets), ways.doorsteps)
    return ways.doors(spots), gap_m


def _street_km(ways: Walkways, arcs: Ints, begin: Floats, end: Floats) -> float:
    """A stretch that is walked in both directions counts once."""
    layout, line = ways.layout, ways.layout.line[arcs]
    ends = layout.along_line(arcs, np.array([begin, end]))
    low, high = np.minimum(*ends), np.maximum(*ends)
    on_a_twin = np.append(ways.streets.is_second_twin, False).take(line, mode="clip")
    line = np.where(on_a_twin, ways.streets.twin.take(line, mode="clip"), line)
    low, high = 2 * line + np.where(on_a_twin, [1 - high, 1 - low], [low, high])
    order = np.argsort(low)
    new = np.maximum(
        high[order] - np.maximum(low[order], np.maximum.accumulate(np.append(0, high[order][:-1]))),
        0,
    )
    return float(new @ ways.line_m[line[order]] / 1000)


def _outline(ways: Walkways, arcs: Ints, end: Floats, is_tip: Bools) -> shapely.Geometry:
    """Round the tips at which time runs out, and the outermost nodes in each cell of a coarse grid."""
    layout, streets = ways.layout, ways.streets
    tips = point_at(
        layout.lines[layout.line[arcs[is_tip]]], layout.along_line(arcs[is_tip], end[is_tip])
    )
    nodes = layout.head[arcs[end >= 1]]
    xy = np.vstack([streets.node_xy[pd.unique(nodes[nodes < streets.nodes])], tips])
    offset = xy - xy.mean(axis=0)
    order = np.argsort(-np.hypot(*offset.T))
    cell = np.floor(offset[order] / (np.abs(offset).max() + 1) * _OUTLINE_CELLS / 2) @ [
        1,
        2 * _OUTLINE_CELLS,
    ]
    corners = np.vstack([xy[order[np.unique(cell, return_index=True)[1]]], tips])
    return shapely.concave_hull(shapely.multipoints(corners), 0.3).buffer(
        _OUTLINE_MARGIN_M, quad_segs=2
    )
