"""What a planner should look at before trusting a walking graph."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, evenly
from urbanloom.city.data_check import Doubt, doubt_about_gap
from urbanloom.city.osm.path_tags import MAIN_ROADS, VEHICLES
from urbanloom.graph.network import WalkableNetwork
from urbanloom.graph.segments import Segments
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.lines import Lines

# Less of a main road, or of a part of the network, is not worth a planner's time.
LEAST_MAIN_ROAD_M = 50.0
LEAST_CUT_OFF_M = 500.0
LEAST_UNCOVERED_SHARE = 0.001
_MOST_OUTLINE_SEGMENTS = 1000

_EXPLANATIONS = {
    "not_for_walking": "it is tagged as a road for motor vehicles only. If people walk there, tag "
    "it foot=yes.",
    "private_or_closed": "its access or foot tag shuts out the public. If people may use it, tag "
    "it foot=yes.",
    "islands": "it is not connected to the main network. Look for a gap in the map, a closed gate "
    "or a private way that leads to it.",
    "dead_end": "walkable ways meet it at fewer than two stops. Map the path to each stop.",
}


def doubts_about_network(network: WalkableNetwork) -> list[Doubt]:
    """Lists the lifts, funiculars, ferries, main roads and large parts that were left out.

    What lies outside the user's area is not listed, nor is a road that has its own sidewalks.
    """
    doubts = list(_idle_lifts(network))
    for reason, explanation in _EXPLANATIONS.items():
        if reason in network.dropped:
            doubts += _dropped_rides(network.dropped[reason], explanation)
            doubts += _dropped_main_roads(network.dropped[reason], explanation)
    doubts += _islands(network)
    doubts += _second_networks(network)
    return sorted(doubts, key=lambda doubt: (doubt.kind, doubt.name, doubt.osm_id))


def doubt_about_coverage(
    streets: Streets, is_known: Bools, layer: str, outcome: str
) -> list[Doubt]:
    """One doubt for all the streets that a layer does not cover, or none if they are very few.

    Args:
        streets: The graph.
        is_known: The rows that the layer covers.
        layer: The field of the request that holds the layer, such as "terrain".
        outcome: A sentence that says what was done with those streets.
    """
    street_m = np.where(streets.is_second_twin, 0.0, streets.street_m)
    rows = np.flatnonzero(~is_known & (street_m > 0))
    if not len(rows):
        return []

    gap_m = street_m[rows].sum()
    share = gap_m / street_m.sum()
    if share < LEAST_UNCOVERED_SHARE:
        return []

    area = f"the streets ({gap_m / 1000:,.1f} km)"
    geometry = _as_one_shape(streets.geometry.take(rows))
    osm_id = _longest(streets.table["osm_id"].array, rows, street_m[rows])
    return [doubt_about_gap(layer, share, area, outcome, geometry, osm_id)]


def _idle_lifts(network: WalkableNetwork) -> Iterator[Doubt]:
    lifts = network.idle_lifts
    if lifts.empty:
        return
    ways = network.segments.ways[["name", "osm_id", "dropped"]].iloc[lifts["way"]]
    points = network.segments.points(lifts["vertex"].to_numpy())
    for way, storeys, point in zip(ways.itertuples(), lifts["storeys"], points, strict=True):
        if way.dropped:
            explanation = _EXPLANATIONS["private_or_closed"]
        elif storeys:
            explanation = (
                "public ways meet it on only one storey. Map the way that it leads to, or check "
                "that way's access and level tags."
            )
        else:
            explanation = "no public way meets it. Map the ways that lead to its doors."
        problem = f"It was left out, because {explanation}"
        yield Doubt("dropped lift", problem, point, way.name, way.osm_id, "streets")


def _dropped_rides(dropped: Segments, explanation: str) -> Iterator[Doubt]:
    for kind in ("lift", *VEHICLES):
        rides = dropped.only(dropped.where("kind", kind))
        for ride in _groups(rides, rides.way):
            yield _doubt(f"dropped {kind}", f"It was left out, because {explanation}", ride)


def _dropped_main_roads(dropped: Segments, explanation: str) -> Iterator[Doubt]:
    """One doubt for each name of a street, and one for all that have no name."""
    is_main_road = dropped.where("highway", *MAIN_ROADS) & dropped.where("has_own_sidewalk", False)
    roads = dropped.only(is_main_road)
    for road in _groups(roads, roads.ways["name"].array.codes[roads.way]):
        length_m = road.length_m.sum()
        if length_m >= LEAST_MAIN_ROAD_M:
            problem = f"{length_m:,.0f} m of it were left out, because {explanation}"
            yield _doubt("dropped main road", problem, road)


def _islands(network: WalkableNetwork) -> Iterator[Doubt]:
    if "islands" not in network.dropped:
        return
    islands = network.dropped["islands"]
    part = islands.parts()[islands.u]
    # The outline of a lawn or a forecourt can be long, but is no network.
    path_m = np.where(islands.where("kind", "square"), 0.0, islands.street_m)
    is_large = np.bincount(part, path_m)[part] >= LEAST_CUT_OFF_M
    for island in _groups(islands.only(is_large), part[is_large]):
        problem = (
            f"{island.length_m.sum() / 1000:,.1f} km of ways were left out, because they are not "
            "connected to the main network. Look for a gap in the map, a closed gate or a private "
            "way that leads to them."
        )
        yield _doubt("cut-off streets", problem, island)


def _second_networks(network: WalkableNetwork) -> Iterator[Doubt]:
    is_apart = network.part != network.main_part
    for town in _groups(network.segments.only(is_apart), network.part[is_apart]):
        problem = (
            f"{town.length_m.sum() / 1000:,.1f} km of ways were kept, but no way leads from them "
            "to the main network. Look for a missing bridge or a gap in the map."
        )
        # This may be a whole town, so an outline stands for its streets.
        sample = town.only(evenly(len(town.way), _MOST_OUTLINE_SEGMENTS))
        corners = town.xyz[np.append(sample.u, sample.v), :2]
        outline = shapely.convex_hull(shapely.linestrings(corners))
        yield _doubt("cut-off streets", problem, town, outline)


def _groups(segments: Segments, group: Ints) -> Iterator[Segments]:
    """The segments of each group in turn."""
    if not len(group):
        return
    order = np.argsort(group, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        yield segments.only(members)


def _doubt(
    kind: str, problem: str, segments: Segments, geometry: shapely.Geometry | None = None
) -> Doubt:
    """A doubt about some segments, under the name and the id that most of their length has."""
    if geometry is None and segments.length_m.any():
        xy = segments.xyz[np.column_stack([segments.u, segments.v]).ravel(), :2]
        geometry = _as_one_shape(Lines(xy, np.arange(0, len(xy) + 1, 2)))
    elif geometry is None:
        geometry = segments.points(segments.u)[0]
    name = _longest(segments.ways["name"].array, segments.way, segments.length_m)
    osm_id = _longest(segments.ways["osm_id"].array, segments.way, segments.length_m)
    return Doubt(kind, problem, geometry, name, osm_id, "streets")


def _as_one_shape(lines: Lines) -> shapely.MultiLineString:
    bounds = (lines.start, np.array([0, len(lines.start) - 1]))
    return shapely.from_ragged_array(shapely.GeometryType.MULTILINESTRING, lines.xy, bounds)[0]


def _longest(texts: pd.Categorical, rows: Ints, length_m: Floats) -> str:
    """The text that has the most length among some rows. It is "" only if there is no other."""
    member, codes = pd.factorize(texts.codes[rows])
    longest_first = codes[np.argsort(-np.bincount(member, length_m), kind="stable")]
    candidates = (texts.categories[code] for code in longest_first)
    return next((text for text in candidates if text), "")
