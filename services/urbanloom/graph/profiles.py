"""Rows with a rise, from segments and terrain.

Heights are read at even spacing between junctions, never at the vertices that a mapper happened to draw.
So short segments get no false slopes, and drawing a street with more vertices changes nothing.
"""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import shapely
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import spsolve

from urbanloom.geo.arrays import Bools, Floats, Ints, ranges
from urbanloom.geo.rasters import Raster
from urbanloom.graph.segments import Segments
from urbanloom.network.chains import Chains, find_chains
from urbanloom.network.streets import LEVELS

MIN_SPAN_M = 10.0
# No street is steeper; more comes from a wall or a cliff beside it.
MAX_SLOPE = 0.5
_FLIGHTS = ("steps", "escalator", "lift")


@dataclass(frozen=True)
class _Stations:
    """The vertices of all chains in order, and among them the knots, at which heights are read."""

    xyz: Floats
    node: Ints
    segment: (
        Ints  # The segment that leads on from here, as an index into the chains' arrays; -1 at a chain's end.
    )
    is_knot: Bools


def make_rows(segments: Segments, terrain: Raster | None) -> gpd.GeoDataFrame:
    """The graph's rows, with the columns `way` and `along` that say which way each comes from, and in which sense."""
    segments, flipped = _in_standard_order(segments)
    ways, cell_m = segments.ways, round(terrain.cell_m, 1) if terrain else 0.0
    span_m = max(cell_m, MIN_SPAN_M)
    is_flight, directed = segments.where("kind", *_FLIGHTS), ~segments.where("direction", 0)
    style = (
        ways.assign(slope=ways["kind"].where(ways["kind"].isin(_FLIGHTS), ""))
        .groupby(["slope", "structure"])
        .ngroup()
    )
    chains = find_chains(segments.u, segments.v, style.to_numpy()[segments.way], segments.touching(directed))
    on_the_ground = segments.where("structure", "") & ~is_flight
    # The arcs of a directed 3-D layer stay as they are, and a flight or a bridge runs straight between its ends.
    has_profile = (
        on_the_ground if terrain else ~is_flight & ~directed & ~np.isnan(segments.xyz[segments.u, 2])
    )
    stations = _stations(segments, chains, np.where(has_profile[chains.edge[chains.first]], span_m, np.inf))

    knots = np.flatnonzero(stations.is_knot)
    start, end = knots[:-1], knots[1:]
    start, end = start[stations.segment[start] >= 0], end[stations.segment[start] >= 0]
    step_m = np.hypot(*np.diff(stations.xyz[:, :2], axis=0, append=0).T) * (stations.segment >= 0)
    run_m, spanned = np.add.reduceat(step_m, start), chains.edge[stations.segment[start]]
    if terrain:
        height_m = np.full(stations.node.max() + 1, np.nan)
        height_m[stations.node[knots]] = terrain.sample(stations.xyz[knots, :2], segments.crs)
        height_m = _off_the_ground(
            height_m, stations.node[start], stations.node[end], run_m, segments, spanned
        )
        low_m, high_m = height_m[stations.node[start]], height_m[stations.node[end]]
        rise_m = high_m - low_m
        short = np.flatnonzero(on_the_ground[spanned] & (run_m < span_m) & (run_m > 0))
        rise_m[short] = _over_a_span(
            terrain,
            segments,
            stations.xyz[start[short], :2],
            stations.xyz[end[short], :2],
            span_m,
            rise_m[short],
        )
    else:
        low_m, high_m = stations.xyz[start, 2], stations.xyz[end, 2]
        rise_m = high_m - low_m
    too_steep = ~is_flight[spanned] & (np.abs(rise_m) > MAX_SLOPE * run_m)
    source = "terrain" if terrain else "geometry"
    rise_from = np.select(
        [np.isnan(rise_m), too_steep, ~segments.where("structure", "")[spanned] & bool(terrain)],
        ["none", "estimated", "ends"],
        source,
    )
    rise_m = np.nan_to_num(np.where(too_steep, np.sign(rise_m) * MAX_SLOPE * run_m, rise_m))

    # A row runs from one knot or change of way to the next.
    way = np.where(stations.segment >= 0, segments.way[chains.edge[stations.segment]], -1)
    cuts = np.flatnonzero(stations.is_knot | (way != np.roll(way, 1)))
    first, last = cuts[:-1][way[cuts[:-1]] >= 0], cuts[1:][way[cuts[:-1]] >= 0]
    span = np.searchsorted(start, first, side="right") - 1
    length_m = np.add.reduceat(step_m, first)
    before_m = (passed_m := np.cumsum(length_m) - length_m) - passed_m[np.searchsorted(first, start)][span]
    is_whole = (first == start[span]) & (last == end[span])
    begin, share = (
        np.where(is_whole, whole, part / np.maximum(run_m[span], 1e-9))
        for whole, part in ((0, before_m), (1, length_m))
    )
    counts = last - first + 1
    lines = shapely.linestrings(
        stations.xyz[ranges(first, counts), :2], indices=np.repeat(np.arange(len(first)), counts)
    )
    nodes = np.unique([stations.node[first], stations.node[last]], return_inverse=True)[1]
    described = [
        "kind",
        "name",
        "highway",
        "structure",
        "step_free",
        *(column for column in LEVELS.values() if column in ways),
    ]
    columns = {
        "u": nodes[0],
        "v": nodes[1],
        "length_m": length_m,
        "rise_m": rise_m[span] * share,
        **{column: ways[column].array.take(way[first]) for column in described},
        "rise_from": rise_from[span],
        "terrain_cell_m": cell_m,
        "height_u_m": low_m[span] + (high_m - low_m)[span] * begin,
        "height_v_m": high_m[span] - (high_m - low_m)[span] * (1 - begin - share),
        "way": way[first],
        "along": np.where(flipped[chains.edge] ^ chains.backward, -1, 1)[stations.segment[first]],
    }
    return _facing_their_direction(
        gpd.GeoDataFrame(columns, geometry=lines, crs=segments.crs), ways["direction"].to_numpy()
    )


def _in_standard_order(segments: Segments) -> tuple[Segments, Bools]:
    """Vertices by position and segments by vertex, so that the order of the input leaves no trace."""
    used = np.flatnonzero(segments.degree)
    used = used[np.lexsort(segments.xyz[used].T[::-1])]
    number = np.zeros(len(segments.xyz), int)
    number[used] = np.arange(len(used))
    u, v = number[segments.u], number[segments.v]
    order = np.lexsort((u > v, np.maximum(u, v), np.minimum(u, v)))
    ordered = replace(segments, xyz=segments.xyz[used], u=np.minimum(u, v), v=np.maximum(u, v)).only(order)
    return ordered, (u > v)[order]


def _stations(segments: Segments, chains: Chains, span_m: Floats) -> _Stations:
    """Each chain is divided evenly into parts of one to two spans."""
    enter, leave = chains.nodes(segments.u, segments.v)
    length_m, chain_m = segments.length_m[chains.edge], chains.total(segments.length_m)
    parts = np.maximum(np.floor(chain_m / span_m + 1e-9), 1).astype(int)
    chain = np.repeat(np.arange(chains.number), parts - 1)
    passed_m = np.cumsum(length_m) - length_m
    knot_m = (
        passed_m[chains.first][chain]
        + ranges(np.ones(chains.number, int), parts - 1) * (chain_m / parts)[chain]
    )
    host = np.searchsorted(passed_m, knot_m, side="right") - 1
    share = ((knot_m - passed_m[host]) / length_m[host])[:, None]
    knot_xyz = segments.xyz[enter[host]] * (1 - share) + segments.xyz[leave[host]] * share

    # Knots follow the vertex that starts their segment, and a chain's last vertex follows those.
    at, ends = np.concatenate([host, chains.last]) + 1, leave[chains.last]
    is_first = np.zeros(len(enter), bool)
    is_first[chains.first] = True
    return _Stations(
        xyz=np.insert(segments.xyz[enter], at, np.concatenate([knot_xyz, segments.xyz[ends]]), axis=0),
        node=np.insert(enter, at, np.concatenate([len(segments.xyz) + np.arange(len(host)), ends])),
        segment=np.insert(np.arange(len(enter)), at, np.concatenate([host, np.full(len(ends), -1)])),
        is_knot=np.insert(is_first, at, True),
    )


def _off_the_ground(
    height_m: Floats, u: Ints, v: Ints, run_m: Floats, segments: Segments, spanned: Ints
) -> Floats:
    """Junctions on bridges and in tunnels take their height from where the structure meets the ground."""
    is_flight = segments.where("kind", *_FLIGHTS)[spanned]
    deck = ~segments.where("structure", "")[spanned] & ~is_flight
    on_a_deck, grounded = (
        np.bincount(np.concatenate([u[rows], v[rows]]), minlength=len(height_m)) > 0
        for rows in (deck, ~deck & ~is_flight)
    )
    if not len(free := np.flatnonzero(on_a_deck & ~grounded)):
        return height_m
    # Each free junction is the mean of its neighbours, the nearer counting more. A faint pull to the
    # terrain settles a deck that only steps lead to. Solving for the known share too leaves out unknown heights.
    pull = coo_array((1 / np.maximum(run_m[deck], 0.1), (u[deck], v[deck])), shape=(len(height_m),) * 2)
    pull, faint = (pull + pull.T).tocsr()[free], 1e-9
    known = np.column_stack([np.nan_to_num(height_m), ~np.isnan(height_m)])
    anchors = pull @ (known * grounded[:, None]) + faint * known[free]
    total, share = (
        spsolve((diags_array(pull.sum(axis=1) + faint) - pull[:, free]).tocsc(), anchors).reshape(-1, 2).T
    )
    height_m = height_m.copy()
    height_m[free] = np.divide(total, share, out=np.full(len(free), np.nan), where=share > 1e-3)
    return height_m


def _over_a_span(
    terrain: Raster, segments: Segments, start: Floats, end: Floats, span_m: float, own_m: Floats
) -> Floats:
    """The rise of a short chain, from the slope of a whole span through it."""
    chord_m = np.hypot(*(end - start).T)
    reach = (end - start) * (span_m / 2 / np.maximum(chord_m, 1e-9))[:, None]
    low_m, high_m = (terrain.sample((start + end) / 2 + side * reach, segments.crs) for side in (-1, 1))
    return np.where(np.isnan(high_m - low_m), own_m, (high_m - low_m) * chord_m / span_m)


def _facing_their_direction(rows: gpd.GeoDataFrame, direction: Ints) -> gpd.GeoDataFrame:
    """A one-way row runs from u to v."""
    heading = direction[rows["way"]] * rows["along"]
    turn = heading < 0
    rows.loc[turn, ["u", "v"]] = rows.loc[turn, ["v", "u"]].to_numpy()
    rows.loc[turn, ["height_u_m", "height_v_m"]] = rows.loc[turn, ["height_v_m", "height_u_m"]].to_numpy()
    rows.loc[turn, ["rise_m", "along"]] *= -1
    rows.loc[turn, "geometry"] = rows.geometry[turn].reverse()
    rows.insert(5, "oneway", heading != 0)
    return rows
