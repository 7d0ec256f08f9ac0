"""Connections that a walker has but the data only implies: squares, lifts, and lines that merely touch."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Ints, Objects
from urbanloom.graph.segments import SAME_LEVEL_M, Segments
from urbanloom.spatial.lines import share_at

LOOSE_END_M = 0.5
_CROSSINGS_PER_ENTRANCE = 8


def join_loose_lines(segments: Segments) -> Segments:
    """Join a line that ends on another, and lines that cross on the ground and are not connected otherwise.

    Lines that cross within one connected network are taken for a bridge, since the layer has junctions elsewhere.
    """
    segments = _join_loose_ends(segments)
    part, on_the_ground = segments.parts()[segments.u], segments.where("structure", "")
    outside_the_main = on_the_ground & (part != np.bincount(part).argmax())
    these, those = _crossings(segments, outside_the_main, on_the_ground)
    apart = part[these] != part[those]
    return _join_crossings(segments, these[apart], those[apart])


def open_squares(segments: Segments) -> Segments:
    """Join each square to the ways that run into it, and let people walk straight across."""
    way, polygons = _level_squares(segments)
    if not len(way):
        return segments
    on_the_ground = segments.where("kind", "street", "path") & segments.where("structure", "")
    segments = _join_crossings(
        segments, *_crossings(segments, np.isin(segments.way, way), on_the_ground)
    )

    is_square = segments.where("kind", "square")
    used = segments.touching(~is_square & segments.where("structure", ""))
    entrance = np.flatnonzero(used & (segments.touching(is_square) | (segments.degree == 1)))
    margins = shapely.buffer(polygons, LOOSE_END_M / 5, quad_segs=1)
    shapely.prepare(margins)
    square, found = shapely.STRtree(shapely.points(segments.xyz[entrance, :2])).query(
        margins, "intersects"
    )
    entrances = pd.DataFrame({"square": square, "vertex": entrance[found]})
    pairs = entrances.merge(entrances, on="square").query("vertex_x != vertex_y")
    across = replace(segments, u=pairs["vertex_x"].to_numpy(), v=pairs["vertex_y"].to_numpy())
    pairs = pairs.assign(m=across.length_m).sort_values("m", kind="stable")
    pairs = pairs.groupby(["square", "vertex_x"]).head(_CROSSINGS_PER_ENTRANCE)
    square, u, v = (pairs[column].to_numpy() for column in ("square", "vertex_x", "vertex_y"))
    stays_inside = shapely.contains(margins[square], replace(segments, u=u, v=v).lines())
    return segments.plus(u[stays_inside], v[stays_inside], way[square[stays_inside]])


def install_lifts(segments: Segments, lifts: Ints) -> Segments:
    """Give each storey at a lift its own vertex, so that changing storey takes a ride.

    Where no tag tells the storeys apart, each way is one.
    """
    ends, xyz = np.stack([segments.u, segments.v]), [segments.xyz]
    rides: list[tuple[int, int]] = []
    side, segment = np.nonzero(
        np.isin(ends, lifts[~segments.touching(segments.where("kind", "lift"))[lifts]])
    )
    order = np.argsort(ends[side, segment], kind="stable")
    at, starts = np.unique(ends[side, segment][order], return_index=True)
    storeys, vertices = segments.ways["storey"].array.codes, len(segments.xyz)
    for lift, arms in zip(at, np.split(order, starts[1:]), strict=False):
        way = segments.way[segment[arms]]
        names, storey = np.unique(
            storeys[way] if np.ptp(storeys[way]) else way, return_inverse=True
        )
        stops = [lift, *range(vertices, vertices := vertices + len(names) - 1)]
        xyz.append(np.tile(segments.xyz[lift], (len(names) - 1, 1)))
        ends[side[arms], segment[arms]] = np.array(stops)[storey]
        rides += [(low, high) for index, high in enumerate(stops) for low in stops[:index]]
    if not rides:
        return segments
    facts = {
        "kind": "lift",
        "highway": "elevator",
        "name": "",
        "structure": "",
        "direction": 0,
        "step_free": True,
    }
    ways = pd.concat(
        [segments.ways, segments.ways[:1].assign(has_own_sidewalk=False)], ignore_index=True
    )
    for column, value in facts.items():
        ways.loc[len(ways) - 1, column] = value
    parted = replace(segments, ways=ways, xyz=np.concatenate(xyz), u=ends[0], v=ends[1])
    low, high = np.array(rides).T
    return parted.plus(low, high, np.full(len(rides), len(ways) - 1))


def _join_loose_ends(segments: Segments) -> Segments:
    is_loose, lines = segments.degree == 1, segments.lines()
    points = shapely.points(segments.xyz[is_loose, :2])
    found, line = shapely.STRtree(lines).query(points, "dwithin", distance=LOOSE_END_M)
    end, point = np.flatnonzero(is_loose)[found], points[found]
    own_way = np.zeros(len(segments.xyz), int)
    own_way[segments.u] = own_way[segments.v] = segments.way
    # An end meets a bridge at the bridge's own loose end, not from underneath.
    can_meet = segments.where("structure", "")[line]
    for vertex in (segments.u[line], segments.v[line]):
        can_meet |= is_loose[vertex] & shapely.dwithin(
            shapely.points(segments.xyz[vertex, :2]), point, LOOSE_END_M
        )
    joins = can_meet & (segments.way[line] != own_way[end])
    segments, on_the_line = segments.split(line[joins], share_at(lines[line[joins]], point[joins]))
    return _merge_if_level(segments, end[joins], on_the_line)


def _level_squares(segments: Segments) -> tuple[Ints, Objects]:
    """The ways and polygons of whole squares on the ground. One that has steps in it is no level floor."""
    chosen = np.flatnonzero(segments.where("kind", "square") & segments.where("structure", ""))
    way, first, ring, sides = np.unique(
        segments.way[chosen], return_index=True, return_inverse=True, return_counts=True
    )
    following = np.arange(1, len(chosen) + 1)
    following[first + sides - 1] = first
    whole = (
        np.bincount(ring, segments.v[chosen] != segments.u[chosen[following]], len(way)) == 0
    ) & (sides > 2)
    if not whole.any():
        return way[whole], np.zeros(0, object)
    corners = segments.xyz[segments.u[chosen[whole[ring]]], :2]
    polygons = shapely.make_valid(
        shapely.polygons(
            shapely.linearrings(corners, indices=(np.cumsum(whole) - 1)[ring[whole[ring]]])
        )
    )
    steps = segments.lines(segments.where("kind", "steps"))
    square, flight = shapely.STRtree(steps).query(polygons, "intersects")
    steps_m = np.bincount(
        square, shapely.length(shapely.intersection(polygons[square], steps[flight])), len(polygons)
    )
    return way[whole][steps_m < LOOSE_END_M], polygons[steps_m < LOOSE_END_M]


def _crossings(segments: Segments, these: Bools, those: Bools) -> tuple[Ints, Ints]:
    """Pairs of one of these segments and one of those that cross."""
    those = those & segments.near(these)
    this, that = shapely.STRtree(segments.lines(these)).query(segments.lines(those), "crosses")[
        ::-1
    ]
    return np.flatnonzero(these)[this], np.flatnonzero(those)[that]


def _join_crossings(segments: Segments, these: Ints, those: Ints) -> Segments:
    these, those = np.unique(np.sort([these, those], axis=0), axis=1)
    both = np.concatenate([these, those])
    points = shapely.centroid(shapely.intersection(segments.lines(these), segments.lines(those)))
    segments, vertex = segments.split(both, share_at(segments.lines(both), np.tile(points, 2)))
    return _merge_if_level(segments, *vertex.reshape(2, -1))


def _merge_if_level(segments: Segments, these: Ints, those: Ints) -> Segments:
    level = ~(np.abs(segments.xyz[these, 2] - segments.xyz[those, 2]) > SAME_LEVEL_M)
    return segments.merged(these[level], those[level]) if level.any() else segments
