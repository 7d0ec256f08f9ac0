"""The rise of each span of street, from terrain or from 3-D lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyproj import CRS
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import spsolve

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.formats.gaps import blank_codes
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic
from urbanloom.formats.rasters.reading import sample
from urbanloom.formats.rasters.tiles import Reading
from urbanloom.formats.source import Source
from urbanloom.formats.units import HEIGHT
from urbanloom.graph.chainage import FLIGHTS, Chainage, find_chainage
from urbanloom.graph.segments import LAND_M, Segments
from urbanloom.spatial.chains import degrees

MIN_SPAN_M = 10.0
# No street is steeper than this. More comes from a wall or a cliff beside it.
MAX_SLOPE = 0.5
# What a rise rests on, and the codes of those words.
RISE_FROM = ("none", "terrain", "geometry", "ends", "estimated", "step_count")
NONE, TERRAIN, GEOMETRY, ENDS, ESTIMATED, STEP_COUNT = range(len(RISE_FROM))

# Terrain may go on under the sea.
_TERRAIN_READING = Reading(replace(HEIGHT, least=-np.inf), blank_codes)
_TERRAIN_WEIGHT = 1e-9
_LEAST_KNOWN_SHARE = 1e-3


@dataclass(frozen=True)
class Terrain:
    """A digital terrain model, to be sampled at points in the streets' `crs`."""

    mosaic: Mosaic
    crs: CRS

    @property
    def cell_m(self) -> float:
        return self.mosaic.grid.cell_m

    def heights_m(self, xy: Floats) -> Floats:
        """The bilinear height at some points, or NaN where there is none."""
        return sample(self.mosaic, xy, self.crs, within=LAND_M)


@contextmanager
def open_terrain(source: Source | None, segments: Segments) -> Iterator[Terrain | None]:
    """Opens the part of a terrain model that lies under the streets, if one is given."""
    if source is None:
        yield None
        return
    with open_mosaic(source, reading=_TERRAIN_READING) as mosaic:
        on_a_street = segments.touching(~segments.where("kind", *VEHICLES))
        yield Terrain(mosaic.around(segments.xyz[on_a_street, :2], segments.crs), segments.crs)


@dataclass(frozen=True)
class Profile:
    """The longitudinal profile of all streets, with one entry for each span.

    Attributes:
        chainage: The points of the chains.
        first: The point at which each span starts.
        last: The point at which it ends.
        run_m: Its length on the map.
        start_m: Its height at the start, or NaN if that is unknown.
        end_m: Its height at the end.
        rise_m: Its rise, which is 0 if that is unknown.
        rise_from: What the rise rests on, as one of RISE_FROM.
    """

    chainage: Chainage
    first: Ints
    last: Ints
    run_m: Floats
    start_m: Floats
    end_m: Floats
    rise_m: Floats
    rise_from: pd.Categorical


def find_profile(segments: Segments, terrain: Terrain | None) -> Profile:
    """Divides the streets into spans, and finds the rise of each.

    A span is at least one cell of the terrain long, and at least MIN_SPAN_M. Its rise is the
    difference between the heights at its ends, held to MAX_SLOPE except on flights.

    Args:
        segments: The walkable streets.
        terrain: Without it, heights come from the segments' own vertices, if they have any.
    """
    span_m = max(terrain.cell_m if terrain else 0, MIN_SPAN_M)
    segment_is_flight = segments.where("kind", *FLIGHTS)
    segment_is_deck = ~segments.where("structure", "") & ~segment_is_flight
    if terrain:
        # Bridges and tunnels run straight between their ends.
        is_divided = ~segment_is_deck
    else:
        # The arcs of a directed 3-D layer stay as they are.
        is_divided = segments.where("direction", 0) & ~np.isnan(segments.xyz[segments.u, 2])
    chainage = find_chainage(segments, np.where(is_divided & ~segment_is_flight, span_m, np.inf))

    first, last, run_m = chainage.stretches(chainage.is_knot)
    segment = chainage.segment[first]
    is_flight = segment_is_flight[segment]
    is_deck = segment_is_deck[segment]
    if terrain:
        is_ground = ~is_deck & ~is_flight
        start_m, end_m, rise_m = _from_terrain(
            terrain, chainage, (first, last, run_m), span_m, is_deck, is_ground
        )
        rise_from = np.where(is_deck, ENDS, TERRAIN)
    else:
        start_m = chainage.xyz[first, 2]
        end_m = chainage.xyz[last, 2]
        rise_m = end_m - start_m
        rise_from = np.array(GEOMETRY)

    is_vehicle = segments.where("kind", *VEHICLES)[segment]
    for values_m in (start_m, end_m, rise_m):
        values_m[is_vehicle] = np.nan

    is_too_steep = ~is_flight & (np.abs(rise_m) > MAX_SLOPE * run_m)
    rise_from = np.select([np.isnan(rise_m), is_too_steep], [NONE, ESTIMATED], rise_from)
    rise_m = np.nan_to_num(np.where(is_too_steep, np.sign(rise_m) * MAX_SLOPE * run_m, rise_m))
    words = pd.Categorical.from_codes(rise_from, RISE_FROM)
    return Profile(chainage, first, last, run_m, start_m, end_m, rise_m, words)


def _from_terrain(
    terrain: Terrain,
    chainage: Chainage,
    spans: tuple[Ints, Ints, Floats],
    span_m: float,
    is_deck: Bools,
    is_ground: Bools,
) -> tuple[Floats, Floats, Floats]:
    """The height at the start of each span, that at its end, and its rise."""
    first, last, run_m = spans
    xy = chainage.xyz[:, :2]
    short = np.flatnonzero(is_ground & (run_m < span_m))
    before, after, share = _whole_span_through(xy[first[short]], xy[last[short]], span_m)

    # Several chains end at a junction, and one of their points stands for it.
    knots = np.flatnonzero(chainage.is_knot)
    point_at_node = np.full(chainage.node.max() + 1, -1)
    point_at_node[chainage.node[knots]] = knots
    is_sampled = point_at_node >= 0
    knot_xy = chainage.xyz.take(point_at_node[is_sampled], axis=0)[:, :2]

    # All points are sampled together, so that the terrain is read once.
    sampled_m = terrain.heights_m(np.concatenate([before, after, knot_xy]))
    before_m, after_m, knot_m = np.split(sampled_m, [len(short), 2 * len(short)])
    height_m = np.full(len(is_sampled), np.nan)
    height_m[is_sampled] = knot_m

    u = chainage.node[first]
    v = chainage.node[last]
    height_m = _with_decks_interpolated(height_m, u, v, run_m, is_deck, is_ground)
    start_m = height_m[u]
    end_m = height_m[v]
    rise_m = end_m - start_m

    smoothed_m = (after_m - before_m) * share
    rise_m[short] = np.where(np.isnan(smoothed_m), rise_m[short], smoothed_m)
    return start_m, end_m, rise_m


def _with_decks_interpolated(
    height_m: Floats, u: Ints, v: Ints, run_m: Floats, is_deck: Bools, is_ground: Bools
) -> Floats:
    """Gives junctions on bridges and in tunnels a height from where those meet the ground.

    Each such junction is the mean of its neighbours, weighted by inverse distance, which is a
    sparse linear system. The terrain has a tiny weight too, which settles a deck that only steps
    lead to.
    """
    nodes = len(height_m)
    is_on_deck = degrees(u[is_deck], v[is_deck], nodes) > 0
    is_on_ground = degrees(u[is_ground], v[is_ground], nodes) > 0
    free = np.flatnonzero(is_on_deck & ~is_on_ground)
    if not len(free):
        return height_m

    closeness = 1 / np.maximum(run_m[is_deck], 0.1)
    links = coo_array((closeness, (u[is_deck], v[is_deck])), shape=(nodes, nodes))
    weights = (links + links.T).tocsr()[free]

    # The system is also solved for the share of each mean that is known. Dividing by that share
    # leaves unknown heights out of the mean.
    known = np.column_stack([np.nan_to_num(height_m), ~np.isnan(height_m)])
    anchors = np.where(is_on_ground[:, None], known, 0.0)
    right_side = weights @ anchors + _TERRAIN_WEIGHT * known[free]
    laplacian = diags_array(weights.sum(axis=1) + _TERRAIN_WEIGHT) - weights[:, free]
    total_m, known_share = spsolve(laplacian.tocsc(), right_side).reshape(-1, 2).T

    height_m = height_m.copy()
    is_known = known_share > _LEAST_KNOWN_SHARE
    height_m[free] = np.nan
    height_m[free[is_known]] = total_m[is_known] / known_share[is_known]
    return height_m


def _whole_span_through(start: Floats, end: Floats, span_m: float) -> tuple[Floats, Floats, Floats]:
    """A chain that is shorter than a span takes its slope from a whole span through its middle.

    Returns:
        The two ends of that span, and the chain's share of it.
    """
    chord_m = np.hypot(*(end - start).T)
    half_span = (end - start) * (span_m / 2 / np.maximum(chord_m, 1e-9))[:, None]
    middle = (start + end) / 2
    return middle - half_span, middle + half_span, chord_m / span_m
