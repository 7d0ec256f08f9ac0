"""What a planner should look at before trusting a walking graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects, evenly, offsets
from urbanloom.city.data_check import Doubt, doubt_about_gap
from urbanloom.city.osm.path_tags import MAIN_ROADS, VEHICLES
from urbanloom.graph.network import WalkableNetwork
from urbanloom.graph.segments import Segments, connected_parts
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


class _Group(NamedTuple):
    """Some segments, with the name and the id that most of their length has."""

    length_m: float
    geometry: shapely.Geometry
    name: str
    osm_id: str

    def doubt(self, kind: str, problem: str) -> Doubt:
        return Doubt(kind, problem, self.geometry, self.name, self.osm_id, "streets")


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
    one_group = np.zeros(len(rows), int)
    [geometry] = _multilines(streets.geometry.take(rows), one_group)
    [osm_id] = _longest(streets.table["osm_id"].array[rows], street_m[rows], one_group)
    return [doubt_about_gap(layer, share, area, outcome, geometry, osm_id)]


def _idle_lifts(network: WalkableNetwork) -> Iterator[Doubt]:
    lifts = network.idle_lifts
    if lifts.empty:
        return
    way = lifts["way"].to_numpy()
    facts = [network.segments.ways[column].array[way] for column in ("name", "osm_id", "dropped")]
    points = network.segments.points(lifts["vertex"].to_numpy())
    for name, osm_id, dropped, storeys, point in zip(*facts, lifts["storeys"], points, strict=True):
        if dropped:
            explanation = _EXPLANATIONS["private_or_closed"]
        elif storeys:
            explanation = (
                "public ways meet it on only one storey. Map the way that it leads to, or check "
                "that way's access and level tags."
            )
        else:
            explanation = "no public way meets it. Map the ways that lead to its doors."
        problem = f"It was left out, because {explanation}"
        yield Doubt("dropped lift", problem, point, name, osm_id, "streets")


def _dropped_rides(dropped: Segments, explanation: str) -> Iterator[Doubt]:
    for kind in ("lift", *VEHICLES):
        rides = dropped.only(dropped.where("kind", kind))
        for ride in _groups(rides, rides.way):
            yield ride.doubt(f"dropped {kind}", f"It was left out, because {explanation}")


def _dropped_main_roads(dropped: Segments, explanation: str) -> Iterator[Doubt]:
    """One doubt for each name of a street, and one for all that have no name."""
    is_main_road = dropped.where("highway", *MAIN_ROADS) & dropped.where("has_own_sidewalk", False)
    roads = dropped.only(is_main_road)
    for road in _groups(roads, roads.ways["name"].array.codes[roads.way]):
        if road.length_m >= LEAST_MAIN_ROAD_M:
            problem = f"{road.length_m:,.0f} m of it were left out, because {explanation}"
            yield road.doubt("dropped main road", problem)


def _islands(network: WalkableNetwork) -> Iterator[Doubt]:
    if "islands" not in network.dropped:
        return
    islands = network.dropped["islands"]
    # The islands have few of the network's vertices, so theirs are numbered anew.
    vertices, (u, v) = np.unique([islands.u, islands.v], return_inverse=True)
    part = connected_parts(u, v, len(vertices))[u]
    # The outline of a lawn or a forecourt can be long, but is no network.
    path_m = np.where(islands.where("kind", "square"), 0.0, islands.street_m)
    is_large = np.bincount(part, path_m)[part] >= LEAST_CUT_OFF_M
    for island in _groups(islands.only(is_large), part[is_large]):
        problem = (
            f"{island.length_m / 1000:,.1f} km of ways were left out, because they are not "
            "connected to the main network. Look for a gap in the map, a closed gate or a private "
            "way that leads to them."
        )
        yield island.doubt("cut-off streets", problem)


def _second_networks(network: WalkableNetwork) -> Iterator[Doubt]:
    parts = np.flatnonzero(np.bincount(network.part))
    if len(parts) == 1:
        return
    for part in parts[parts != network.main_part]:
        town = network.segments.only(network.part == part)
        problem = (
            f"{town.length_m.sum() / 1000:,.1f} km of ways were kept, but no way leads from them "
            "to the main network. Look for a missing bridge or a gap in the map."
        )
        # This may be a whole town, so an outline stands for its streets.
        sample = town.only(evenly(len(town.way), _MOST_OUTLINE_SEGMENTS))
        corners = town.xyz[np.append(sample.u, sample.v), :2]
        outline = shapely.convex_hull(shapely.linestrings(corners))
        [name], [osm_id] = _names_and_ids(town, np.zeros(len(town.way), int))
        yield Doubt("cut-off streets", problem, outline, name, osm_id, "streets")


def _groups(segments: Segments, label: Ints) -> list[_Group]:
    """Gathers the segments that have the same label, in the order of the labels."""
    if not len(label):
        return []
    order = np.argsort(label, kind="stable")
    segments = segments.only(order)
    _, first, group = np.unique(label[order], return_index=True, return_inverse=True)
    length_m = np.bincount(group, segments.length_m)

    xy = segments.xyz[np.column_stack([segments.u, segments.v]).ravel(), :2]
    lines = _multilines(Lines(xy, np.arange(0, len(xy) + 1, 2)), group)
    # A lift has no length on the map.
    geometry = np.where(length_m > 0, lines, segments.points(segments.u[first]))
    return list(map(_Group, length_m, geometry, *_names_and_ids(segments, group)))


def _multilines(lines: Lines, group: Ints) -> Objects:
    """A MultiLineString for each group of lines. The groups are numbered in order, from 0."""
    bounds = (lines.start, offsets(group, group[-1] + 1))
    kind = shapely.GeometryType.MULTILINESTRING
    return np.asarray(shapely.from_ragged_array(kind, lines.xy, bounds))


def _names_and_ids(segments: Segments, group: Ints) -> tuple[list[str], list[str]]:
    names = _longest(segments.ways["name"].array[segments.way], segments.length_m, group)
    ids = _longest(segments.ways["osm_id"].array[segments.way], segments.length_m, group)
    return names, ids


def _longest(texts: pd.Categorical, length_m: Floats, group: Ints) -> list[str]:
    """The text that has the most length in each group. It is "" only if there is no other."""
    text_count = len(texts.categories)
    # Pairs of a group and a text are numbered as they are met, which settles ties.
    pair, pairs = pd.factorize(group * text_count + texts.codes)
    pair_group, code = np.divmod(pairs, text_count)
    candidates = texts.categories.array.take(code)
    is_blank = np.asarray(candidates == "")

    order = np.lexsort((-np.bincount(pair, length_m), is_blank, pair_group))
    _, first_of_group = np.unique(pair_group[order], return_index=True)
    return list(candidates.take(order[first_of_group]))
