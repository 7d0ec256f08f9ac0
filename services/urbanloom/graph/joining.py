"""Joins lines that touch or cross without sharing a vertex."""

import numpy as np
import shapely

from urbanloom.arrays import Bools, Ints
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.graph.segments import SAME_LEVEL_M, Segments
from urbanloom.spatial.lines import share_at

LOOSE_END_M = 0.5


def join_loose_lines(segments: Segments) -> Segments:
    """Finds the junctions that a layer of lines only draws.

    A line that ends on another is joined to it. So are lines that cross on the ground and are not
    connected otherwise. Lines that cross within one connected network are taken for a bridge,
    since the layer has junctions elsewhere.
    """
    segments = _join_loose_ends(segments)
    part = segments.parts()[segments.u]
    on_the_ground = _is_on_the_ground(segments)
    is_outlying = part != np.bincount(part).argmax()
    these, those = find_crossings(segments, on_the_ground & is_outlying, on_the_ground)
    are_apart = part[these] != part[those]
    return join_crossings(segments, these[are_apart], those[are_apart])


def find_crossings(segments: Segments, these: Bools, those: Bools) -> tuple[Ints, Ints]:
    """The pairs of one of these segments and one of those that cross."""
    those = those & segments.near(these)
    that, this = shapely.STRtree(segments.lines(these)).query(segments.lines(those), "crosses")
    return np.flatnonzero(these)[this], np.flatnonzero(those)[that]


def join_crossings(segments: Segments, these: Ints, those: Ints) -> Segments:
    """Gives each pair of segments a vertex where they cross, unless their heights differ."""
    these, those = np.unique(np.sort([these, those], axis=0), axis=1)
    points = shapely.centroid(shapely.intersection(segments.lines(these), segments.lines(those)))
    both = np.concatenate([these, those])
    segments, vertex = segments.split(both, share_at(segments.lines(both), np.tile(points, 2)))
    on_these, on_those = np.split(vertex, 2)
    return _merge_if_level(segments, on_these, on_those)


def _is_on_the_ground(segments: Segments) -> Bools:
    return segments.where("structure", "") & ~segments.where("kind", *VEHICLES)


def _join_loose_ends(segments: Segments) -> Segments:
    is_loose = segments.degree == 1
    lines = segments.lines()
    loose_points = segments.points(is_loose)
    found, line = shapely.STRtree(lines).query(loose_points, "dwithin", distance=LOOSE_END_M)
    end = np.flatnonzero(is_loose)[found]
    point = loose_points[found]

    # An end meets a bridge at the bridge's own loose end, and not from underneath.
    can_meet = _is_on_the_ground(segments)[line]
    for vertex in (segments.u[line], segments.v[line]):
        can_meet |= is_loose[vertex] & shapely.dwithin(segments.points(vertex), point, LOOSE_END_M)

    way_at = np.zeros(len(segments.xyz), int)
    way_at[segments.u] = segments.way
    way_at[segments.v] = segments.way
    joins = can_meet & (segments.way[line] != way_at[end])
    segments, on_the_line = segments.split(line[joins], share_at(lines[line[joins]], point[joins]))
    return _merge_if_level(segments, end[joins], on_the_line)


def _merge_if_level(segments: Segments, these: Ints, those: Ints) -> Segments:
    """Vertices whose heights are unknown count as level."""
    height_m = segments.xyz[:, 2]
    are_apart = np.abs(height_m[these] - height_m[those]) > SAME_LEVEL_M
    if are_apart.all():
        return segments
    return segments.merged(these[~are_apart], those[~are_apart])
