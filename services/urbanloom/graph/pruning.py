"""Which segments to leave out. Each function says which to keep."""

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools
from urbanloom.graph.segments import Segments

# A part of the network with less than this share of the largest part's length is an island.
ISLAND_SHARE = 0.1
_PRECEDENCE = {"lift": 0, "escalator": 1, "steps": 2, "street": 3, "path": 4, "square": 5}


def inside(segments: Segments, area: shapely.Geometry) -> Bools:
    shapely.prepare(area)
    return np.asarray(shapely.intersects(area, segments.lines()))


def distinct(segments: Segments) -> Bools:
    """One of each set of segments between the same vertices, and none from a vertex to itself.

    Steps outrank a street or an outline that is drawn over them. A machine stands beside them.
    """
    ways = segments.ways
    heading = ways["direction"].to_numpy()[segments.way] * np.sign(segments.v - segments.u)
    pair = np.minimum(segments.u, segments.v) * len(segments.xyz) + np.maximum(
        segments.u, segments.v
    )
    key = (pair * 3 + heading + 1) * 2 + segments.where("kind", "lift", "escalator")
    rivals = np.flatnonzero(pd.Index(key).duplicated(keep=False))
    facts = ways[["kind", "name"]].iloc[segments.way[rivals]].astype("str")
    rivals = rivals[
        np.lexsort((facts["name"].rank(ascending=False), facts["kind"].map(_PRECEDENCE)))
    ]
    kept = segments.u != segments.v
    kept[rivals[pd.Index(key[rivals]).duplicated()]] = False
    return np.asarray(kept)


def without_doubled_roads(segments: Segments) -> Bools:
    """A road whose sidewalks are mapped on their own is left out, unless it alone holds parts together."""
    doubled = segments.where("has_own_sidewalk", True)
    if not doubled.any():
        return ~doubled
    part, walked = segments.parts(~doubled), segments.touching(~doubled)
    road = segments.parts(doubled)
    contacts = np.flatnonzero(walked & segments.touching(doubled))
    parts_joined = pd.Series(part[contacts]).groupby(road[contacts]).nunique()
    return np.asarray(~doubled | ~np.isin(road[segments.u], parts_joined.index[parts_joined == 1]))


def mainland(segments: Segments) -> Bools:
    part = segments.parts()[segments.u]
    length_m = np.bincount(part, segments.length_m)
    return np.asarray(length_m[part] >= ISLAND_SHARE * length_m.max())
