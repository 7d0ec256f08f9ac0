"""Which segments to leave out. Each function is true for those to keep."""

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Ints
from urbanloom.graph.segments import Segments
from urbanloom.routing.walking.streets import RIDES

# A part of the network with less than this share of the largest part's length is an island.
ISLAND_SHARE = 0.1
# Of ways that are drawn over each other, that of the first kind is kept.
_PRECEDENCE = ("lift", "escalator", "funicular", "ferry", "steps", "street", "path", "square")


def inside(segments: Segments, area: shapely.Geometry) -> Bools:
    """The segments that lie in an area, wholly or partly."""
    shapely.prepare(area)
    return np.asarray(shapely.intersects(area, segments.lines()))


def distinct(segments: Segments) -> Bools:
    """One of each set of segments between the same vertices, and none from a vertex to itself.

    Steps outrank a street or an outline that is drawn over them. A ride, such as an escalator,
    stands beside them, and so does a way that is walked in another direction.
    """
    low = np.minimum(segments.u, segments.v)
    high = np.maximum(segments.u, segments.v)
    direction = segments.ways["direction"].to_numpy()[segments.way]
    heading = direction * np.sign(segments.v - segments.u)
    is_ride = segments.where("kind", *RIDES)

    # Segments with the same key are rivals.
    vertices = len(segments.xyz)
    key = np.ravel_multi_index((low, high, heading + 1, is_ride), (vertices, vertices, 3, 2))
    rivals = np.flatnonzero(pd.Index(key).duplicated(keep=False))

    kind = np.asarray(segments.ways["kind"].array[segments.way[rivals]])
    name = np.asarray(segments.ways["name"].array[segments.way[rivals]])
    precedence = pd.Index(_PRECEDENCE, dtype=object).get_indexer(kind)
    name_rank, _ = pd.factorize(name, sort=True)
    rivals = rivals[np.lexsort((-name_rank, precedence))]
    is_kept = segments.u != segments.v
    is_kept[rivals[pd.Index(key[rivals]).duplicated()]] = False
    return np.asarray(is_kept)


def without_doubled_roads(segments: Segments) -> Bools:
    """Leaves out a road whose sidewalks are mapped on their own, unless it alone joins parts."""
    is_doubled = segments.where("has_own_sidewalk", True)
    if not is_doubled.any():
        return ~is_doubled

    part = segments.parts(~is_doubled)
    road = segments.parts(is_doubled)
    contacts = np.flatnonzero(segments.touching(~is_doubled) & segments.touching(is_doubled))
    parts_joined = pd.Series(part[contacts]).groupby(road[contacts]).nunique()
    needless_roads = parts_joined.index[parts_joined == 1]
    return np.asarray(~(is_doubled & np.isin(road[segments.u], needless_roads)))


def outside_islands(segments: Segments, part: Ints | None = None) -> Bools:
    """The largest connected part, and any other that is large enough to be a second town.

    `part` is each segment's connected part, if that is known already.
    """
    if part is None:
        part = segments.parts()[segments.u]
    length_m = np.bincount(part, segments.street_m)
    return np.asarray(length_m[part] >= ISLAND_SHARE * length_m.max())
