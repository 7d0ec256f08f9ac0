"""Coordinate reference systems. Coordinates are always x then y: longitude before latitude."""

from functools import lru_cache

import numpy as np
from pyproj import CRS, Proj, Transformer

from urbanloom.arrays import Floats

WGS84 = CRS.from_epsg(4326)
# Lengths count as true where the projection stretches them by less than this share.
_MOST_SCALE_ERROR = 0.002
_FIRST_UTM_NORTH = 32601
_FIRST_UTM_SOUTH = 32701


def project(xy: Floats, source: CRS, target: CRS) -> Floats:
    """Move points from one CRS to another.

    Args:
        xy: Coordinates in `source`, of shape (points, 2).
        source: Their CRS.
        target: The CRS that is wanted.

    Returns:
        Coordinates in `target`, of the same shape. A point that has no place there is infinite.
    """
    if source is target or source == target:
        return xy
    return np.column_stack(_transformer(source, target).transform(xy[:, 0], xy[:, 1]))


def metric_crs(xy: Floats, crs: CRS) -> CRS:
    """Choose a CRS whose units are true metres among some points.

    Args:
        xy: Coordinates, of shape (points, 2).
        crs: Their CRS.

    Returns:
        `crs` itself if it is true to 0.2% at the points' median, and otherwise the UTM zone there.
    """
    lon, lat = _median_lonlat(xy, crs)
    if _is_true_to_scale(crs, lon, lat):
        return crs

    first_zone = _FIRST_UTM_NORTH if lat >= 0 else _FIRST_UTM_SOUTH
    zones_east = int((lon + 180) // 6) % 60
    return CRS.from_epsg(first_zone + zones_east)


def place(xy: Floats, crs: CRS) -> str:
    """The middle of some points, in words that a user can paste into a map."""
    lon, lat = _median_lonlat(np.atleast_2d(xy), crs)
    return f"lat {lat:.5f}, lon {lon:.5f}"


def _median_lonlat(xy: Floats, crs: CRS) -> Floats:
    median = np.median(xy, axis=0, keepdims=True)
    return np.asarray(project(median, crs, WGS84)[0])


def _is_true_to_scale(crs: CRS, lon: float, lat: float) -> bool:
    is_in_metres = crs.is_projected and crs.axis_info[0].unit_name == "metre"
    # Web Mercator is defined on a sphere, so its scale factors do not show its whole error.
    if not is_in_metres or "Pseudo" in crs.name:
        return False

    factors = Proj(crs).get_factors(lon, lat)
    error = max(abs(factors.tissot_semimajor - 1), abs(factors.tissot_semiminor - 1))
    return bool(error < _MOST_SCALE_ERROR)


@lru_cache(maxsize=32)
def _transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
