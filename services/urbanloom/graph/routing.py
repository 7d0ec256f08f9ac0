"""The routes that a walker would choose."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.graph.walkways import (
    ArcPositions,
    Walkways,
    partial_weight,
    weights_along_one_arc,
    weights_by_tree,
)
from urbanloom.routing.paths import shortest_tree
from urbanloom.routing.trees import trace
from urbanloom.routing.walking.costs import priorities, route_weights
from urbanloom.routing.walking.places import MAX_SNAP_M, Places

_LEG_COLUMNS = ("name", "osm_id", "highway", "kind", "structure")
_LEAST_LEG_M = 1e-3


@dataclass(frozen=True)
class Route:
    """One walk.

    Attributes:
        measures: Its effort, time, barriers and exposures, in the order of the layout's names.
        length_m: Its length on the map.
        line: Its course, in longitudes and latitudes.
        arcs: The arcs that it passes, in order.
        shares: The share of each of those that it walks.
    """

    measures: Floats
    length_m: float
    line: shapely.LineString
    arcs: Ints
    shares: Floats


class Leg(NamedTuple):
    """A stretch of a route along one way. On an asset of a plan, `kind` is "asset"."""

    length_m: float
    name: str = ""
    osm_id: str = ""
    highway: str = ""
    kind: str = "asset"
    structure: str = ""


def find_routes(
    ways: Walkways,
    origins: Places,
    destinations: Places,
    *,
    weights: Mapping[str, float],
    max_snap_m: float = MAX_SNAP_M,
) -> list[Route | None]:
    """Finds the routes of least generalised cost, which `route_weights` defines.

    Args:
        ways: The graph, ready for one walker.
        origins: Where each trip starts.
        destinations: Where each trip ends.
        weights: How much effort and each exposure count. If none is given, all count equally.
        max_snap_m: A place that is more metres than this from any street is an error.

    Returns:
        A route for each trip, or None where the walker has no way.
    """
    starts = ways.snap(origins, max_snap_m)
    ends = ways.snap(destinations, max_snap_m)
    weight = _arc_weights(ways, tuple(priorities(ways.streets, weights).items()))

    # Trips from one position share a search.
    trips_by_start: dict[tuple[int, float], list[int]] = {}
    for trip, position in enumerate(zip(starts.arc[:, 0], starts.share[:, 0], strict=True)):
        trips_by_start.setdefault(position, []).append(trip)

    routes: list[Route | None] = [None] * len(origins)
    for trips in trips_by_start.values():
        found = _routes_from(ways, weight, starts.only(trips[0]), ends.only(np.array(trips)))
        for trip, route in zip(trips, found, strict=True):
            routes[trip] = route
    return routes


def legs_of(ways: Walkways, route: Route) -> list[Leg]:
    """The ways that a route follows, in order."""
    layout = ways.layout
    line = layout.line[route.arcs]
    share_of_line = route.shares * (layout.stop[route.arcs] - layout.start[route.arcs])
    length_m = share_of_line * ways.line_m[line]

    # A lift may have no length, so a row counts if it was walked at all.
    is_walked = (length_m > _LEAST_LEG_M) | (route.shares == 1)
    line = line[is_walked]
    is_street = line < len(ways.streets)
    rows = np.where(is_street, line, 0)
    labels = zip(*(ways.streets.text(column, rows) for column in _LEG_COLUMNS), strict=True)
    keys = [label if on_street else () for label, on_street in zip(labels, is_street, strict=True)]

    legs = []
    for key, steps in groupby(zip(keys, length_m[is_walked], strict=True), lambda step: step[0]):
        legs.append(Leg(sum(step_m for _, step_m in steps), *map(str, key)))
    return legs


@lru_cache(maxsize=4)
def _arc_weights(ways: Walkways, shares: tuple[tuple[str, float], ...]) -> Floats:
    generalised_cost = ways.layout.measures @ route_weights(ways.costs, dict(shares))
    return np.where(ways.layout.is_open, generalised_cost, np.inf)


def _routes_from(
    ways: Walkways, weight: Floats, start: ArcPositions, ends: ArcPositions
) -> Iterator[Route | None]:
    """The route from one position to each of several."""
    tail = ways.layout.tail
    seeds = ways.layout.head[start.arc]
    head_start = partial_weight(weight[start.arc], 1 - start.share)
    can_end = partial_weight(weight[ends.arc], ends.share) < np.inf
    targets = tail[ends.arc[can_end]]
    distance, via = shortest_tree(ways.graph, weight, seeds, head_start=head_start, targets=targets)

    all_by_tree = weights_by_tree(weight, ends, distance, tail)
    all_direct = weights_along_one_arc(weight, start, ends)
    for index, (by_tree, direct) in enumerate(zip(all_by_tree, all_direct, strict=True)):
        # `first` and `last` say which of its three arcs the route takes at each of its ends.
        end = ends.only(index)
        if direct.min() < by_tree.min():
            last, first = map(int, np.unravel_index(direct.argmin(), direct.shape))
            yield _route(ways, start.arc[[first]], start.share[first], end.share[last])
        elif by_tree.min() < np.inf:
            last = int(by_tree.argmin())
            between = trace(ways.graph, via, tail[end.arc[[last]]]).arc[::-1]
            arcs = np.append(between, end.arc[last])
            first = int(np.where(seeds == tail[arcs[0]], head_start, np.inf).argmin())
            arcs = np.append(start.arc[first], arcs)
            yield _route(ways, arcs, start.share[first], end.share[last])
        else:
            yield None


def _route(ways: Walkways, arcs: Ints, first_share: float, last_share: float) -> Route:
    """Along some arcs, from a share of the way along the first to a share of the last."""
    begin = np.zeros(len(arcs))
    begin[0] = first_share
    end = np.ones(len(arcs))
    end[-1] = last_share
    end = np.maximum(begin, end)

    shares = end - begin
    line = shapely.remove_repeated_points(ways.layout.draw_parts(arcs, begin, end))
    measures = shares @ ways.layout.measures[arcs]
    return Route(measures, line.length, ways.in_degrees(line), arcs, shares)
