"""Coordinate reference systems. Coordinates are always x then y: longitude before latitude."""

from functools import lru_cache

import numpy as np
from pyproj import CRS, Proj, Transformer

from urbanloom.arrays import Floats

WGS84 = CRS.from_epsg(4326)
_TRUE_SCALE = 0.002


def project(xy: Floats, source: CRS, target: CRS) -> Floats:
    """Points (n, 2) in another CRS. Those that have no place there become infinite."""
    if source is target or source == target:
        return xy
    return np.column_stack(_transformer(source, target).transform(xy[:, 0], xy[:, 1]))


def metric_crs(xy: Floats, crs: CRS) -> CRS:
    """A CRS whose units are true metres among these points: their own if it is, else their UTM zone."""
    lon, lat = project(np.median(xy, axis=0, keepdims=True), crs, WGS84)[0]
    if crs.is_projected and crs.axis_info[0].unit_name == "metre" and "Pseudo" not in crs.name:
        factors = Proj(crs).get_factors(lon, lat)
        if max(abs(factors.tissot_semimajor - 1), abs(factors.tissot_semiminor - 1)) < _TRUE_SCALE:
            return crs
    return CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) // 6) % 60)


def place(xy: Floats, crs: CRS) -> str:
    """The middle of some points in words that a user can paste into a map."""
    lon, lat = project(np.median(np.atleast_2d(xy), axis=0, keepdims=True), crs, WGS84)[0]
    return f"lat {lat:.5f}, lon {lon:.5f}"


@lru_cache(maxsize=32)
def _transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
