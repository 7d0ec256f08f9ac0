"""Finds coordinates that have gone astray. One such node can be most of a town's length of road.

A long segment alone is no damage, since bridges, tunnels and country roads have them. A vertex is
astray if everything that it is joined to lies close together and far from it, by the standard of
the file's other segments.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pyproj import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanloom.arrays import Bools, Floats, Ints

# The longest straight segment that is believed of a line which then ends or turns back.
_LOCAL_STREET_M = 2000
_ANY_LINE_M = 10_000
LONG_STRUCTURE_M = 30_000
_LOCAL_STREETS = ("residential", "living_street", "pedestrian", "footway", "steps", "corridor")
_FAST_ROADS = ("motorway", "trunk")
_NOT_ON_THE_GROUND = ("ferry", "proposed", "planned")
TAGS = ("highway", "bridge", "tunnel", "route")

LONG_M = 1000  # No shorter segment is ever in doubt.
_SPIKE_M = 3000  # Fast roads and polygons may narrow to a point over this distance.
_FAR = 4  # Times the spread of a vertex's neighbours, and times the file's long segments.
_VERY_FAR = 20
_MOST_VERTICES = 5  # That may have gone astray together. More of them are a village.
_FAR_POINT_M = 50_000
_M_PER_DEGREE = 111_195


class StrayVertex(NamedTuple):
    vertex: int
    neighbour: int
    segment: int  # Between the two.
    distance_m: float


class StrayPoint(NamedTuple):
    position: int
    problem: str  # It follows a subject, as in "the home ...".


def rough_metres(xy: Floats, crs: CRS) -> Floats:
    """Coordinates on a plane that is true enough near their middle, with no projection's cost."""
    if not crs.is_geographic:
        return np.asarray(xy * crs.axis_info[0].unit_conversion_factor)
    sample = xy[:: len(xy) // 1000 + 1]
    sample = sample[~np.isnan(sample[:, 0])]
    if not len(sample):
        return xy
    lon, lat = np.quantile(sample, 0.5, axis=0, method="lower")
    east = xy[:, 0] - lon
    east -= 360 * np.rint(east / 360)
    return np.column_stack([east * np.cos(np.radians(lat)), xy[:, 1]]) * _M_PER_DEGREE


def believable_m(tags: pd.DataFrame) -> Floats:
    """For each line, by those of TAGS that it has: the longest segment that is believed of it."""

    def has(key: str, *values: str) -> Bools:
        return np.asarray(tags[key].isin(values)) if key in tags else np.zeros(len(tags), bool)

    longest_m = np.full(len(tags), float(_ANY_LINE_M))
    longest_m[has("highway", *_LOCAL_STREETS)] = _LOCAL_STREET_M
    longest_m[has("highway", *_FAST_ROADS)] = LONG_STRUCTURE_M
    for key in {"bridge", "tunnel"} & set(tags):
        longest_m[~has(key, "", "no", "false", "f", "0")] = LONG_STRUCTURE_M
    longest_m[has("highway", *_NOT_ON_THE_GROUND) | has("route", "ferry")] = np.inf
    return longest_m


def vouched_m(length_m: Floats) -> Floats:
    """The longest segment that is believed of lines that state their own length."""
    return np.asarray(np.maximum(1.5 * length_m, _LOCAL_STREET_M))


def find_stray_vertex(xy: Floats, u: Ints, v: Ints, longest_m: Floats) -> StrayVertex | None:
    """The worst of any strays among the segments from u to v.

    xy: Each vertex in metres, or NaN.
    longest_m: What is believed of each segment. One of infinity is never in doubt.
    """
    x, y = xy.T
    length_m = np.sqrt((x[u] - x[v]) ** 2 + (y[u] - y[v]) ** 2)
    is_long = length_m >= LONG_M
    if not is_long.any():
        return None
    is_short = length_m < LONG_M
    # Most files end here: no segment is too long, and no vertex lies between long ones alone.
    long_ends = np.bincount(np.concatenate([u[is_long], v[is_long]]), minlength=len(xy))
    long_ends[u[is_short]] = long_ends[v[is_short]] = 0
    if long_ends.max() < 2 and not (length_m > longest_m).any():
        return None
    joined = coo_array((np.ones(is_short.sum(), bool), (u[is_short], v[is_short])), (len(xy),) * 2)
    cluster = connected_components(joined, directed=False)[1]
    # Each long segment is seen from both of its ends.
    segment = np.tile(np.flatnonzero(is_long), 2)
    vertex = np.concatenate([u[is_long], v[is_long]])
    neighbour = np.concatenate([v[is_long], u[is_long]])
    ends = pd.DataFrame(
        {
            "vertices": np.bincount(cluster)[cluster[vertex]],
            "length_m": length_m[segment],
            "longest_m": longest_m[segment],
            "neighbour": neighbour,
            "x": x[neighbour],
            "y": y[neighbour],
        },
    )
    is_spike, is_too_long = _in_doubt(ends, cluster[vertex])
    is_other = np.isfinite(length_m)
    is_other[segment[is_spike | is_too_long]] = False
    if is_other.sum() < 2:
        return None
    usual_m = np.quantile(length_m[is_other], 0.99)
    # A coarse drawing has long segments everywhere, and so at its ends too.
    ordinary_m = length_m[is_other & (longest_m <= _ANY_LINE_M)].max(initial=0)
    is_too_long = is_too_long & (length_m[segment] > 2 * ordinary_m)
    astray = (is_spike | is_too_long) & (length_m[segment] > _FAR * usual_m)
    if not astray.any():
        return None
    from_middle_m = np.hypot(*(xy[vertex] - np.nanmedian(xy, axis=0)).T)
    worst = np.where(astray, from_middle_m, -1).argmax()
    return StrayVertex(vertex[worst], neighbour[worst], segment[worst], length_m[segment[worst]])


def _in_doubt(ends: pd.DataFrame, cluster: Ints) -> tuple[Bools, Bools]:
    """Which ends of long segments are the tip of a spike, and which are a dead end too far out."""
    clusters = ends.groupby(cluster)
    least = clusters.transform("min")
    most = clusters.transform("max")
    spread_m = np.hypot(most["x"] - least["x"], most["y"] - least["y"])
    distance_m = least["length_m"]
    leads_back = (ends["vertices"] <= _MOST_VERTICES) & (distance_m > _FAR * spread_m)
    is_spike = (ends["vertices"] == 1) & (least["neighbour"] != most["neighbour"])
    may_taper = (most["longest_m"] >= LONG_STRUCTURE_M) & (distance_m < _SPIKE_M)
    is_spike &= ~may_taper | (distance_m > _VERY_FAR * spread_m)
    is_spike &= np.isfinite(most["longest_m"])
    is_too_long = distance_m > most["longest_m"]
    # Two strays in a row lead to each other, and so not only back.
    is_absurd = ends["length_m"] > np.maximum(ends["longest_m"], LONG_STRUCTURE_M)
    is_absurd &= (ends["vertices"] <= _MOST_VERTICES) & (distance_m > LONG_STRUCTURE_M)
    return np.asarray(leads_back & is_spike), np.asarray((leads_back & is_too_long) | is_absurd)


def find_stray_point(xy: Floats, crs: CRS | None, among: Floats | None = None) -> StrayPoint | None:
    """The first point that lies far from the others, or from `among`, by a known kind of slip.

    Those are 0, 0 for no place, swapped axes and a lost sign. Without a CRS, all is in metres.
    """
    is_zero = np.asarray(~xy.any(axis=1))
    others = xy[~is_zero] if among is None else among
    if not len(others):
        return None
    others = others[:: len(others) // 10_000 + 1]
    middle = np.median(others, axis=0)
    scale = np.ones(2)
    if crs and crs.is_geographic:
        scale = _M_PER_DEGREE * np.array([np.cos(np.radians(middle[1])), 1])

    def away_m(points: Floats) -> Floats:
        return np.asarray(np.hypot(*((points - middle) * scale).T))

    far_m = max(_FAR_POINT_M, _VERY_FAR * float(np.median(away_m(others))))
    far = np.flatnonzero(away_m(xy) > far_m)
    near_m = away_m(xy[far]) / _VERY_FAR
    if_swapped_m = away_m(xy[far, ::-1])
    if_mirrored_m = np.minimum(away_m(xy[far] * [-1, 1]), away_m(xy[far] * [1, -1]))
    slips = {
        "If that stands for no place, give the right one or leave it out.": is_zero[far],
        "Its coordinates are swapped: the other way round, it is near.": if_swapped_m < near_m,
        "A sign is wrong: with the other, it is near.": if_mirrored_m < near_m,
    }
    for advice, fits in slips.items():
        if fits.any():
            position = int(far[fits.argmax()])
            x, y = xy[position]
            distance_km = away_m(xy[position]) / 1000
            how_far = f"about {distance_km:,.0f} km from the other places"
            return StrayPoint(position, f"lies at x {x:.10g}, y {y:.10g}, {how_far}. {advice}")
    return None
