"""The routes that a walker would choose."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.graph.walkways import Doors, Walkways, joins, part_of
from urbanloom.routing.paths import shortest_tree
from urbanloom.routing.trees import trace
from urbanloom.routing.walking.costs import priorities, route_weights
from urbanloom.routing.walking.places import MAX_SNAP_M, Places


@dataclass(frozen=True)
class Route:
    measures: Floats  # In the order of the layout's names.
    length_m: float
    line: shapely.LineString  # In longitude and latitude.


def find_routes(
    ways: Walkways,
    origins: Places,
    destinations: Places,
    *,
    weights: Mapping[str, float],
    max_snap_m: float = MAX_SNAP_M,
) -> list[Route | None]:
    """The route from each origin to the destination of the same position, or None where there is none."""
    starts, ends = (ways.doors(ways.snap(places, max_snap_m)) for places in (origins, destinations))
    weight, layout = (
        _arc_weights(ways, tuple(priorities(ways.streets, weights).items())),
        ways.layout,
    )
    routes: list[Route | None] = [None] * len(origins)
    same_start = np.unique(starts.arc[:, 0] + 1j * starts.share[:, 0], return_inverse=True)[1]
    for trips in (np.flatnonzero(same_start == group) for group in range(same_start.max() + 1)):
        start, end = (
            Doors(starts.arc[trips[0]], starts.share[trips[0]]),
            Doors(ends.arc[trips], ends.share[trips]),
        )
        seeds, head_start = layout.head[start.arc], part_of(weight[start.arc], 1 - start.share)
        targets = layout.tail[end.arc][part_of(weight[end.arc], end.share) < np.inf]
        distance, via = shortest_tree(
            ways.graph, weight, seeds, head_start=head_start, targets=targets
        )
        for trip, totals in zip(
            trips, joins(weight, start, end, distance, layout.tail), strict=True
        ):
            if totals.min() == np.inf:
                continue
            if (way := int(totals.argmin())) < 3:
                last, arcs = (
                    way,
                    trace(ways.graph, via, layout.tail[ends.arc[trip, [way]]]).arc[::-1],
                )
                arcs = np.append(arcs, ends.arc[trip, last])
                first = int(np.where(seeds == layout.tail[arcs[0]], head_start, np.inf).argmin())
                arcs = np.append(start.arc[first], arcs)
            else:
                last, first = divmod(way - 3, 3)
                arcs = start.arc[[first]]
            routes[trip] = _route(ways, arcs, start.share[first], ends.share[trip, last])
    return routes


@lru_cache(maxsize=4)
def _arc_weights(ways: Walkways, shares: tuple[tuple[str, float], ...]) -> Floats:
    return np.where(
        ways.layout.is_open, ways.layout.measures @ route_weights(ways.costs, dict(shares)), np.inf
    )


def _route(ways: Walkways, arcs: Ints, first_share: float, last_share: float) -> Route:
    """Along some arcs, from part of the way along the first to part of the way along the last."""
    begin, end = np.zeros(len(arcs)), np.ones(len(arcs))
    begin[0], end[-1] = first_share, last_share
    end = np.maximum(begin, end)
    line = shapely.remove_repeated_points(ways.layout.draw_parts(arcs, begin, end))
    return Route((end - begin) @ ways.layout.measures[arcs], line.length, ways.on_earth(line))
