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
from urbanloom.formats.gaps import blank_codes
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic
from urbanloom.formats.rasters.reading import sample
from urbanloom.formats.rasters.tiles import Reading
from urbanloom.formats.source import Source
from urbanloom.formats.units import HEIGHT
from urbanloom.graph.segments import LAND_M, Segments
from urbanloom.graph.stations import FLIGHTS, Stations, find_stations
from urbanloom.spatial.chains import degrees

MIN_SPAN_M = 10.0
# No street is steeper; more comes from a wall or a cliff beside it.
MAX_SLOPE = 0.5
_FAINT_PULL = 1e-9
# What a rise rests on.
RISE_FROM = ("none", "terrain", "geometry", "ends", "estimated", "step_count")
NONE, TERRAIN, GEOMETRY, ENDS, ESTIMATED, STEP_COUNT = range(len(RISE_FROM))
# Terrain may go on under the sea.
_GROUND = Reading(replace(HEIGHT, least=-np.inf), blank_codes)


@dataclass(frozen=True)
class Terrain:
    mosaic: Mosaic
    crs: CRS  # Of the streets.

    @property
    def cell_m(self) -> float:
        return self.mosaic.grid.cell_m

    def heights_m(self, xy: Floats) -> Floats:
        return sample(self.mosaic, xy, self.crs, within=LAND_M)


@contextmanager
def open_terrain(source: Source | None, segments: Segments) -> Iterator[Terrain | None]:
    if source is None:
        yield None
        return
    with open_mosaic(source, reading=_GROUND) as mosaic:
        junctions = segments.xyz[segments.degree > 0, :2]
        yield Terrain(mosaic.around(junctions, segments.crs), segments.crs)


@dataclass(frozen=True)
class Profile:
    stations: Stations
    # For each span:
    first: Ints  # Its stations.
    last: Ints
    run_m: Floats
    start_m: Floats  # Its heights, NaN where unknown.
    end_m: Floats
    rise_m: Floats
    rise_from: pd.Categorical


def find_profile(segments: Segments, terrain: Terrain | None) -> Profile:
    is_flight, is_deck = segments.where("kind", *FLIGHTS), ~segments.where("structure", "")
    span_m = max(terrain.cell_m if terrain else 0, MIN_SPAN_M)
    # A flight or a bridge runs straight between its ends, and the arcs of a directed 3-D layer stay as they are.
    varies = (
        ~is_deck
        if terrain
        else segments.where("direction", 0) & ~np.isnan(segments.xyz[segments.u, 2])
    )
    stations = find_stations(segments, np.where(varies & ~is_flight, span_m, np.inf))
    first, last, run_m = stations.stretches(stations.is_knot)
    is_flight, is_deck = (
        is_flight[stations.segment[first]],
        (is_deck & ~is_flight)[stations.segment[first]],
    )

    if terrain:
        u, v = stations.node[first], stations.node[last]
        short = np.flatnonzero(~is_deck & ~is_flight & (run_m < span_m))
        before, after, share = _span_through(
            stations.xyz[first[short], :2], stations.xyz[last[short], :2], span_m
        )
        # All points are sampled together, so that the terrain is read once.
        sampled_m = terrain.heights_m(
            np.concatenate([before, after, stations.xyz[stations.is_knot, :2]])
        )
        before_m, after_m, knot_m = np.split(sampled_m, [len(short), 2 * len(short)])
        height_m = np.full(stations.node.max() + 1, np.nan)
        height_m[stations.node[stations.is_knot]] = knot_m
        height_m = _off_the_ground(height_m, u, v, run_m, is_deck, ~is_deck & ~is_flight)
        start_m, end_m = height_m[u], height_m[v]
        rise_m, rise_from = end_m - start_m, np.where(is_deck, ENDS, TERRAIN)
        wider_m = (after_m - before_m) * share
        rise_m[short] = np.where(np.isnan(wider_m), rise_m[short], wider_m)
    else:
        start_m, end_m = stations.xyz[first, 2], stations.xyz[last, 2]
        rise_m, rise_from = end_m - start_m, np.array(GEOMETRY)

    too_steep = ~is_flight & (np.abs(rise_m) > MAX_SLOPE * run_m)
    rise_from = np.select([np.isnan(rise_m), too_steep], [NONE, ESTIMATED], rise_from)
    rise_m = np.nan_to_num(np.where(too_steep, np.sign(rise_m) * MAX_SLOPE * run_m, rise_m))
    return Profile(
        stations,
        first,
        last,
        run_m,
        start_m,
        end_m,
        rise_m,
        pd.Categorical.from_codes(rise_from, RISE_FROM),
    )


def _off_the_ground(
    height_m: Floats, u: Ints, v: Ints, run_m: Floats, deck: Bools, ground: Bools
) -> Floats:
    """Junctions on bridges and in tunnels take their height from where the structure meets the ground."""
    on_a_deck, grounded = (
        degrees(u[spans], v[spans], len(height_m)) > 0 for spans in (deck, ground)
    )
    if not len(free := np.flatnonzero(on_a_deck & ~grounded)):
        return height_m
    # Each free junction is the mean of its neighbours, the nearer counting more. A faint pull to the terrain
    # settles a deck that only steps lead to. Solving for the known share too leaves out unknown heights.
    links = coo_array(
        (1 / np.maximum(run_m[deck], 0.1), (u[deck], v[deck])), shape=(len(height_m),) * 2
    )
    pull = (links + links.T).tocsr()[free]
    known = np.column_stack([np.nan_to_num(height_m), ~np.isnan(height_m)])
    anchors = pull @ (known * grounded[:, None]) + _FAINT_PULL * known[free]
    balance = diags_array(pull.sum(axis=1) + _FAINT_PULL) - pull[:, free]
    total, share = spsolve(balance.tocsc(), anchors).reshape(-1, 2).T
    height_m = height_m.copy()
    height_m[free] = np.divide(total, share, out=np.full(len(free), np.nan), where=share > 1e-3)
    return height_m


def _span_through(start: Floats, end: Floats, span_m: float) -> tuple[Floats, Floats, Floats]:
    """A short chain takes its slope from a whole span through it: that span's ends, and the chain's share."""
    chord_m = np.hypot(*(end - start).T)
    reach = (end - start) * (span_m / 2 / np.maximum(chord_m, 1e-9))[:, None]
    middle = (start + end) / 2
    return middle - reach, middle + reach, chord_m / span_m
