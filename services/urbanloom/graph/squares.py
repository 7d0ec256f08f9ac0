"""Squares and other pedestrian areas. The map has only their outline, but people walk across."""

from dataclasses import replace

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects, ranges
from urbanloom.graph.joining import LOOSE_END_M, find_crossings, join_crossings
from urbanloom.graph.segments import Segments

_CROSSINGS_PER_ENTRANCE = 8
# A vertex or a line this near to a square counts as lying within it.
_MARGIN_M = 0.1


def open_squares(segments: Segments, lifts: Ints) -> Segments:
    """Joins each square to the ways that run into it, and adds straight ways across it.

    An entrance is a junction on the outline, a way that ends within the square, or a lift that
    stands in it. Each is joined to those of its eight nearest that it can reach in a straight line.

    Args:
        segments: The walkable ways.
        lifts: The vertices that are mapped as lifts.
    """
    square_way, polygons = _level_squares(segments)
    if not len(square_way):
        return segments

    is_outline = np.isin(segments.way, square_way)
    on_the_ground = segments.where("kind", "street", "path") & segments.where("structure", "")
    segments = join_crossings(segments, *find_crossings(segments, is_outline, on_the_ground))

    outlines = shapely.buffer(polygons, _MARGIN_M, quad_segs=1)
    shapely.prepare(outlines)
    square, u, v = _nearest_entrances(segments, outlines, lifts)
    stays_inside = shapely.contains(outlines[square], replace(segments, u=u, v=v).lines())
    return segments.plus(u[stays_inside], v[stays_inside], square_way[square[stays_inside]])


def _nearest_entrances(
    segments: Segments, outlines: Objects, lifts: Ints
) -> tuple[Ints, Ints, Ints]:
    """Pairs of entrances: their square, the one vertex, and the other."""
    is_square = segments.where("kind", "square")
    is_entrance = segments.touching(~is_square & segments.where("structure", ""))
    is_entrance &= segments.touching(is_square) | (segments.degree == 1)
    is_entrance[lifts] = True
    entrance = np.flatnonzero(is_entrance)

    square, found = _points_within(outlines, segments.xyz[entrance, :2])
    vertex = entrance[found]

    # The entrances come square by square, and each is paired with all others of its square.
    counts = np.bincount(square)[square]
    this = np.repeat(np.arange(len(vertex)), counts)
    other = ranges(np.searchsorted(square, square), counts)
    is_pair = this != other
    this = this[is_pair]
    other = other[is_pair]

    length_m = replace(segments, u=vertex[this], v=vertex[other]).length_m
    rank = ranges(np.zeros_like(counts), counts - 1)
    nearest = np.lexsort((length_m, this))[rank < _CROSSINGS_PER_ENTRANCE]
    # The shortest crossings come first.
    nearest = nearest[np.lexsort((nearest, length_m[nearest]))]
    return square[this[nearest]], vertex[this[nearest]], vertex[other[nearest]]


def _points_within(polygons: Objects, xy: Floats) -> tuple[Ints, Ints]:
    """The pairs of a polygon and a point in it. Only the points between its sides are tested."""
    west, south, east, north = np.nan_to_num(shapely.bounds(polygons)).T
    order = np.argsort(xy[:, 0], kind="stable")
    first = np.searchsorted(xy[order, 0], west)
    counts = np.searchsorted(xy[order, 0], east, side="right") - first
    polygon = np.repeat(np.arange(len(polygons)), counts)
    point = order[ranges(first, counts)]

    x, y = xy[point].T
    is_inside = (y >= south[polygon]) & (y <= north[polygon])
    is_inside[is_inside] = shapely.intersects_xy(
        polygons[polygon[is_inside]], x[is_inside], y[is_inside]
    )
    return polygon[is_inside], point[is_inside]


def _level_squares(segments: Segments) -> tuple[Ints, Objects]:
    """The ways and polygons of the whole squares on the ground that have no steps in them."""
    is_square = segments.where("kind", "square") & segments.where("structure", "")
    is_multipolygon = segments.where("is_multipolygon", True)
    ring_ways, rings = _ring_polygons(segments, is_square & ~is_multipolygon)
    area_ways, areas = _multipolygons(segments, is_square & is_multipolygon)
    way = np.concatenate([ring_ways, area_ways])
    polygons = shapely.make_valid(np.concatenate([rings, areas]))
    if not len(way):
        return way, polygons

    steps = segments.lines(segments.where("kind", "steps"))
    square, flight = shapely.STRtree(steps).query(polygons, "intersects")
    overlap_m = shapely.length(shapely.intersection(polygons[square], steps[flight]))
    is_level = np.bincount(square, overlap_m, len(polygons)) < LOOSE_END_M
    return way[is_level], polygons[is_level]


def _ring_polygons(segments: Segments, chosen: Bools) -> tuple[Ints, Objects]:
    """The ways whose chosen segments form one unbroken ring, and their polygons."""
    outlines = segments.only(chosen)
    way, first, ring, sides = np.unique(
        outlines.way, return_index=True, return_inverse=True, return_counts=True
    )
    following = np.arange(1, len(ring) + 1)
    following[first + sides - 1] = first
    gaps = np.bincount(ring[outlines.v != outlines.u[following]], minlength=len(way))
    is_whole = (gaps == 0) & (sides > 2)
    if not is_whole.any():
        return way[is_whole], np.zeros(0, object)

    is_corner = is_whole[ring]
    number = np.cumsum(is_whole) - 1
    corners = segments.xyz[outlines.u[is_corner], :2]
    rings = shapely.linearrings(corners, indices=number[ring[is_corner]])
    return way[is_whole], np.asarray(shapely.polygons(rings))


def _multipolygons(segments: Segments, chosen: Bools) -> tuple[Ints, Objects]:
    """The multipolygons whose rings all close, and their areas without the holes."""
    outlines = segments.only(chosen & ~segments.where("lacks_parts", True))
    if not len(outlines.way):
        return outlines.way, np.zeros(0, object)

    # An open ring has an end, at which an odd number of its segments meet.
    ends = np.tile(outlines.way, 2) * len(segments.xyz) + np.concatenate([outlines.u, outlines.v])
    ends, meeting = np.unique(ends, return_counts=True)
    is_open = np.isin(outlines.way, ends[meeting % 2 == 1] // len(segments.xyz))
    outlines = outlines.only(~is_open)
    if not len(outlines.way):
        return outlines.way, np.zeros(0, object)

    way, area = np.unique(outlines.way, return_inverse=True)
    rings = shapely.multilinestrings(outlines.lines(), indices=area)
    return way, np.asarray(shapely.build_area(rings))
