"""Gates, stiles and kerbs. The map has them on nodes, but routes are closed by segment.

So the half metre of way on either side of such a node becomes a way of its own, which is dropped
or marked. The rest of the street stays open, and its slopes and times do not change.
"""

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints
from urbanloom.graph.segments import Arms, Segments

OBSTACLE_REACH_M = 0.5
# An obstacle at a junction stands on the ways of the lowest rank.
_CLOSED, _CROSSING, _PATH, _SERVICE_ROAD, _ROAD, _SQUARE = range(6)


def place_obstacles(segments: Segments, obstacles: pd.DataFrame) -> Segments:
    """Puts what stands on nodes onto short segments.

    Args:
        segments: All ways. Those that will be dropped are needed too, since a gate at the mouth of
            a private drive does not close the public street.
        obstacles: As `OsmPaths.obstacles`.

    Returns:
        The segments. A closed gate's are `dropped`, and others have their `kerb`, and with an
        `obstacle` are not `step_free`.
    """
    if obstacles.empty:
        return segments
    arms = segments.arms(obstacles["vertex"].to_numpy())
    obstacle = pd.Index(obstacles["vertex"]).get_indexer(arms.vertex)
    is_affected = _affected_arms(segments, arms, obstacles["spans_road"].to_numpy()[obstacle])
    if not is_affected.any():
        return segments
    arms = arms.only(is_affected)
    obstacle = obstacle[is_affected]

    # The two sides of an obstacle on one way share a new way, so that they become one row.
    pairs = np.column_stack([obstacle, segments.way[arms.segment]])
    pairs, pair = np.unique(pairs, axis=0, return_inverse=True)
    paired_obstacle, host_way = pairs.T
    facts = obstacles.iloc[paired_obstacle]
    is_step_free = segments.ways["step_free"].to_numpy()[host_way] & (facts["obstacle"] == "")
    segments, new_ways = segments.plus_ways(
        host_way,
        dropped=np.where(facts["is_closed"], "private_or_closed", ""),
        step_free=is_step_free.to_numpy(),
        obstacle=facts["obstacle"].to_numpy(),
        kerb=facts["kerb"].to_numpy(),
    )
    return _with_stubs(segments, arms, new_ways[pair])


def _affected_arms(segments: Segments, arms: Arms, spans_road: Bools) -> Bools:
    """The arms on which an obstacle stands: the lowest in rank, and first those that end there."""
    at_arms = segments.only(arms.segment)
    ranks = {
        _CLOSED: ~at_arms.where("dropped", ""),
        _SQUARE: at_arms.where("kind", "square"),
        _CROSSING: at_arms.where("is_crossing", True),
        _SERVICE_ROAD: at_arms.where("highway", "service", "track"),
        _ROAD: at_arms.where("kind", "street"),
    }
    rank = np.select(list(ranks.values()), list(ranks), _PATH)

    vertex_and_way = pd.Index(arms.vertex * len(segments.ways) + at_arms.way)
    passes_through = vertex_and_way.duplicated(keep=False)
    precedence = pd.Series(np.where(passes_through, rank + 0.5, rank))
    is_lowest = precedence == precedence.groupby(arms.vertex).transform("min")

    is_beside_road = at_arms.where("kind", "street") & ~spans_road
    return np.asarray(is_lowest & ~np.isin(rank, (_CLOSED, _SQUARE)) & ~is_beside_road)


def _with_stubs(segments: Segments, arms: Arms, way: Ints) -> Segments:
    """Cuts the first half metre off each arm, and gives it to another way."""
    is_start = arms.side == 0
    far_end = np.where(is_start, segments.v[arms.segment], segments.u[arms.segment])
    # A short segment may have an obstacle at each end, so a stub takes at most a third of it.
    length_m = np.maximum(segments.length_m[arms.segment], 1e-9)
    share = np.minimum(OBSTACLE_REACH_M / length_m, 1 / 3)[:, None]
    xyz = segments.xyz[arms.vertex] * (1 - share) + segments.xyz[far_end] * share

    segments, cut = segments.plus_vertices(xyz)
    u = np.where(is_start, arms.vertex, cut)
    v = np.where(is_start, cut, arms.vertex)
    return segments.with_arms_at(arms, cut).plus(u, v, way)
