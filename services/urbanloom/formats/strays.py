"""Finds coordinates that have gone astray. One such node can be most of a town's length of road.

A long segment alone is no damage, since bridges, tunnels and country roads have them. A vertex is
astray if everything that it is joined to lies close together and far from it, by the standard of
the file's other segments. docs/streets.md gives the thresholds as a table.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pyproj import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanloom.arrays import Bools, Floats, Ints

# The tags that bear on how long a segment is believed.
TAGS = ("highway", "bridge", "tunnel", "route")
_LOCAL_STREETS = ("residential", "living_street", "pedestrian", "footway", "steps", "corridor")
_FAST_ROADS = ("motorway", "trunk")
_NOT_ON_THE_GROUND = ("ferry", "proposed", "planned")
_FALSE = ("", "no", "false", "f", "0")

# No shorter segment is ever in doubt.
LONG_M = 1000
# The longest straight segment that is believed of a line which then ends or turns back.
_LOCAL_STREET_M = 2000
_ANY_LINE_M = 10_000
LONG_STRUCTURE_M = 30_000
# Fast roads and polygons may narrow to a point over this distance.
_TAPER_M = 3000

# These multiply the spread of a vertex's neighbours, and the length of the file's long segments.
_FAR = 4
_VERY_FAR = 20
_LONG_SEGMENT_QUANTILE = 0.99
# So many vertices may have gone astray together. More of them are a village.
_MOST_VERTICES = 5
_FAR_POINT_M = 50_000
_M_PER_DEGREE = 111_195


class StrayVertex(NamedTuple):
    """A vertex that is astray, a vertex that it is joined to, and the segment between the two."""

    vertex: int
    neighbour: int
    segment: int
    distance_m: float


class StrayPoint(NamedTuple):
    """A point that is astray. Its problem is worded to follow a subject, such as "the home"."""

    position: int
    problem: str


def rough_metres(xy: Floats, crs: CRS) -> Floats:
    """Coordinates on a plane that is true enough near their middle, with no projection's cost."""
    if not crs.is_geographic:
        return np.asarray(xy * crs.axis_info[0].unit_conversion_factor)
    sample = xy[:: len(xy) // 1000 + 1]
    sample = sample[~np.isnan(sample[:, 0])]
    if not len(sample):
        return xy

    middle_lon, middle_lat = np.quantile(sample, 0.5, axis=0, method="lower")
    lon, lat = xy.T
    east = lon - middle_lon
    # The shorter way round counts, so a city may lie across the 180th meridian.
    east -= 360 * np.rint(east / 360)
    degrees = np.column_stack([east * np.cos(np.radians(middle_lat)), lat])
    return np.asarray(degrees * _M_PER_DEGREE)


def believable_m(tags: pd.DataFrame) -> Floats:
    """The longest segment that is believed of each line, by those of TAGS that the table has."""

    def has(key: str, *values: str) -> Bools:
        return np.asarray(tags[key].isin(values)) if key in tags else np.zeros(len(tags), bool)

    longest_m = np.full(len(tags), float(_ANY_LINE_M))
    longest_m[has("highway", *_LOCAL_STREETS)] = _LOCAL_STREET_M
    longest_m[has("highway", *_FAST_ROADS)] = LONG_STRUCTURE_M
    for key in ("bridge", "tunnel"):
        if key in tags:
            longest_m[~has(key, *_FALSE)] = LONG_STRUCTURE_M
    longest_m[has("highway", *_NOT_ON_THE_GROUND) | has("route", "ferry")] = np.inf
    return longest_m


def vouched_m(length_m: Floats) -> Floats:
    """The longest segment that is believed of lines that state their own length."""
    return np.asarray(np.maximum(1.5 * length_m, _LOCAL_STREET_M))


def find_stray_vertex(xy: Floats, u: Ints, v: Ints, longest_m: Floats) -> StrayVertex | None:
    """Finds the vertex that is astray, or of several the one farthest from the middle.

    Args:
        xy: Each vertex in metres, with shape (vertices, 2). It is NaN for one that is missing.
        u: The vertex at which each segment begins.
        v: The vertex at which it ends.
        longest_m: The length that is believed of each segment. With infinity it is never in doubt.
    """
    x, y = xy.T
    length_m = np.sqrt((x[u] - x[v]) ** 2 + (y[u] - y[v]) ** 2)
    is_long = length_m >= LONG_M
    if not is_long.any():
        return None
    is_short = length_m < LONG_M

    # Each long segment is seen from both of its ends.
    segment = np.tile(np.flatnonzero(is_long), 2)
    vertex = np.concatenate([u[is_long], v[is_long]])
    neighbour = np.concatenate([v[is_long], u[is_long]])

    # Most files end here: no segment is too long, and no vertex lies between long ones alone.
    long_ends = np.bincount(vertex, minlength=len(xy))
    long_ends[u[is_short]] = 0
    long_ends[v[is_short]] = 0
    if long_ends.max() < 2 and not (length_m > longest_m).any():
        return None

    cluster = _clusters(u[is_short], v[is_short], len(xy))
    ends = pd.DataFrame(
        {
            "cluster_size": np.bincount(cluster)[cluster[vertex]],
            "length_m": length_m[segment],
            "longest_m": longest_m[segment],
            "neighbour": neighbour,
            "neighbour_x": x[neighbour],
            "neighbour_y": y[neighbour],
        }
    )
    is_spike, is_too_long = _in_doubt(ends, cluster[vertex])

    # The segments that are in no doubt set the standard.
    is_sound = np.isfinite(length_m)
    is_sound[segment[is_spike | is_too_long]] = False
    if is_sound.sum() < 2:
        return None
    usual_long_m = np.quantile(length_m[is_sound], _LONG_SEGMENT_QUANTILE)
    # A coarse drawing has long segments everywhere, and so at its ends too.
    longest_ordinary_m = length_m[is_sound & (longest_m <= _ANY_LINE_M)].max(initial=0)
    is_too_long = is_too_long & (length_m[segment] > 2 * longest_ordinary_m)
    is_astray = (is_spike | is_too_long) & (length_m[segment] > _FAR * usual_long_m)
    if not is_astray.any():
        return None

    from_middle_m = np.hypot(*(xy[vertex] - np.nanmedian(xy, axis=0)).T)
    worst = np.where(is_astray, from_middle_m, -1).argmax()
    return StrayVertex(vertex[worst], neighbour[worst], segment[worst], length_m[segment[worst]])


def _clusters(u: Ints, v: Ints, vertex_count: int) -> Ints:
    """A number for each vertex, which is the same for those that the segments join."""
    joined = coo_array((np.ones(len(u), bool), (u, v)), (vertex_count, vertex_count))
    _, cluster = connected_components(joined, directed=False)
    return np.asarray(cluster)


def _in_doubt(ends: pd.DataFrame, cluster: Ints) -> tuple[Bools, Bools]:
    """Which ends of long segments are the tip of a spike, and which are a dead end too far out.

    Ends are judged together if short segments join them into one cluster.
    """
    by_cluster = ends.groupby(cluster)
    least = by_cluster.transform("min")
    greatest = by_cluster.transform("max")
    width_m = greatest["neighbour_x"] - least["neighbour_x"]
    height_m = greatest["neighbour_y"] - least["neighbour_y"]
    spread_m = np.hypot(width_m, height_m)
    distance_m = least["length_m"]
    is_small = ends["cluster_size"] <= _MOST_VERTICES
    leads_back = is_small & (distance_m > _FAR * spread_m)

    is_spike = (ends["cluster_size"] == 1) & (least["neighbour"] != greatest["neighbour"])
    may_taper = (greatest["longest_m"] >= LONG_STRUCTURE_M) & (distance_m < _TAPER_M)
    is_spike &= ~may_taper | (distance_m > _VERY_FAR * spread_m)
    is_spike &= np.isfinite(greatest["longest_m"])
    is_too_long = distance_m > greatest["longest_m"]

    # Two strays in a row lead to each other, and so not only back.
    is_absurd = ends["length_m"] > np.maximum(ends["longest_m"], LONG_STRUCTURE_M)
    is_absurd &= is_small & (distance_m > LONG_STRUCTURE_M)
    return np.asarray(leads_back & is_spike), np.asarray((leads_back & is_too_long) | is_absurd)


def find_stray_point(xy: Floats, crs: CRS | None, among: Floats | None = None) -> StrayPoint | None:
    """Finds the first point that lies far from the others by a known kind of slip.

    The slips are 0, 0 for no place, swapped axes and a lost sign.

    Args:
        xy: The points, with shape (points, 2).
        crs: Their CRS. Without one, they are in metres.
        among: The points that they should lie near. By default those are the points themselves.
    """
    is_zero = np.asarray(~xy.any(axis=1))
    others = xy[~is_zero] if among is None else among
    if not len(others):
        return None
    others = others[:: len(others) // 10_000 + 1]
    middle = np.median(others, axis=0)
    m_per_unit = np.ones(2)
    if crs and crs.is_geographic:
        _, middle_lat = middle
        m_per_unit = _M_PER_DEGREE * np.array([np.cos(np.radians(middle_lat)), 1])

    def from_middle_m(points: Floats) -> Floats:
        return np.asarray(np.hypot(*((points - middle) * m_per_unit).T))

    far_m = max(_FAR_POINT_M, _VERY_FAR * float(np.median(from_middle_m(others))))
    far = np.flatnonzero(from_middle_m(xy) > far_m)
    far_xy = xy[far]
    near_m = from_middle_m(far_xy) / _VERY_FAR
    if_swapped_m = from_middle_m(far_xy[:, ::-1])
    if_mirrored_m = np.minimum(from_middle_m(far_xy * [-1, 1]), from_middle_m(far_xy * [1, -1]))
    slips = {
        "If that stands for no place, give the right one or leave it out.": is_zero[far],
        "Its coordinates are swapped: the other way round, it is near.": if_swapped_m < near_m,
        "A sign is wrong: with the other, it is near.": if_mirrored_m < near_m,
    }
    for advice, is_explained in slips.items():
        if is_explained.any():
            position = int(far[is_explained.argmax()])
            x, y = xy[position]
            how_far = f"about {from_middle_m(xy[position]) / 1000:,.0f} km from the other places"
            return StrayPoint(position, f"lies at x {x:.10g}, y {y:.10g}, {how_far}. {advice}")
    return None
