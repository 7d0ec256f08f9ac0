"""Routes and reach, for one walker on one graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from urbanloom.errors import LimitError
from urbanloom.geo.arrays import Floats, Ints, Objects
from urbanloom.geo.crs import WGS84, project
from urbanloom.geo.lines import point_at
from urbanloom.network.assets import Assets
from urbanloom.network.catalogue import Catalogue
from urbanloom.network.layout import Layout, lay_out_with_assets
from urbanloom.network.paths import Graph, shortest_tree, trace
from urbanloom.network.places import MAX_SNAP_M, Places, doorsteps, snap_places
from urbanloom.network.streets import Spots, Streets
from urbanloom.network.walking import WALK, Costs, Walker, priorities, route_weights, walking_costs

MAX_BATCH = 1000
_OUTLINE_MARGIN_M = 10.0


@dataclass(frozen=True)
class Route:
    measures: Floats  # In the order of the router's costs.names.
    length_m: float
    line: shapely.LineString  # In longitude and latitude.


@dataclass(frozen=True)
class Reach:
    street_km: float
    outline: shapely.Geometry  # In longitude and latitude.
    destinations: Ints  # Nearest first.
    walk_s: Floats


@dataclass(frozen=True)
class Router:
    streets: Streets
    walker: Walker

    @cached_property
    def costs(self) -> Costs:
        return walking_costs(self.streets, self.walker)

    def routes(
        self,
        origins: Places,
        destinations: Places,
        *,
        weights: Mapping[str, float],
        plan: Assets,
        catalogue: Catalogue,
        max_snap_m: float = MAX_SNAP_M,
    ) -> list[Route | None]:
        """The route from each origin to the destination of the same position, or None where there is none."""
        spots = [self._snap(places, max_snap_m) for places in (origins, destinations)]
        layout, graph, (starts, ends) = self._lay_out(spots, plan, catalogue)
        weight = np.where(
            layout.is_open, layout.measures @ route_weights(self.costs, priorities(self.streets, weights)), np.inf
        )
        stays = shapely.linestrings(
            np.repeat(point_at(self.streets.lines[spots[0].row], spots[0].at)[:, None], 2, axis=1)
        )
        routes: list[Route | None] = [None] * len(origins)
        for start in np.unique(starts):
            trips = np.flatnonzero(starts == start)
            distance, via = shortest_tree(graph, weight, start[None], targets=ends[trips])
            paths = trace(graph, via, ends[trips])
            for trip, measures, arcs in zip(
                trips, paths.total(layout.measures), np.split(paths.arc, paths.start[1:-1]), strict=True
            ):
                if distance[ends[trip]] < np.inf:
                    line = layout.draw(arcs[::-1], np.zeros(len(arcs), int))[0] if len(arcs) else stays[trip]
                    routes[trip] = Route(measures, line.length, self._on_earth(line))
        return routes

    def reaches(
        self,
        origins: Places,
        minutes: float,
        *,
        destinations: Places | None,
        plan: Assets,
        catalogue: Catalogue,
        max_snap_m: float = MAX_SNAP_M,
    ) -> list[Reach]:
        points = destinations.points(self.streets) if destinations else np.zeros(0, object)
        goals, gap_m = self.streets.snap(points, doorsteps(self.streets, self.walker))
        own = self._snap(origins, max_snap_m)
        layout, graph, (starts, ends) = self._lay_out([own, goals], plan, catalogue)
        time_s, limit_s = np.where(layout.is_open, layout.measures[:, WALK], np.inf), minutes * 60
        reaches = []
        for start, home in zip(starts, point_at(self.streets.lines[own.row], own.at), strict=True):
            arrival_s = shortest_tree(graph, time_s, start[None], ceiling=np.nextafter(limit_s, np.inf))[0]
            arcs = np.flatnonzero((arrival_s[layout.tail] < limit_s) & layout.is_open)
            walked = np.minimum((limit_s - arrival_s[layout.tail[arcs]]) / np.maximum(time_s[arcs], 1e-9), 1)
            length = (layout.stop - layout.start)[arcs]
            tips = np.where(
                layout.backward[arcs], layout.stop[arcs] - walked * length, layout.start[arcs] + walked * length
            )
            tips_xy = np.vstack([home, point_at(layout.lines[layout.line[arcs]], tips)])
            outline = shapely.concave_hull(shapely.multipoints(tips_xy), 0.15).buffer(_OUTLINE_MARGIN_M, quad_segs=2)
            found = np.flatnonzero((arrival_s[ends] <= limit_s) & (gap_m <= max_snap_m))
            found = found[np.argsort(arrival_s[ends[found]], kind="stable")]
            reaches.append(
                Reach(_street_km(layout, arcs, walked), self._on_earth(outline), found, arrival_s[ends[found]])
            )
        return reaches

    def _snap(self, places: Places, max_snap_m: float) -> Spots:
        if len(places) > MAX_BATCH:
            raise LimitError(f"One query takes {MAX_BATCH:,} {places.called}, not {len(places):,}. Send several.")
        return snap_places(places, self.streets, self.walker, max_snap_m=max_snap_m)[0]

    def _lay_out(self, spots: list[Spots], plan: Assets, catalogue: Catalogue) -> tuple[Layout, Graph, list[Ints]]:
        layout, nodes = lay_out_with_assets(
            self.streets, self.costs, Spots.join(spots), plan.as_built(), self.walker, catalogue
        )
        return layout, Graph.of(layout.tail, layout.head, layout.nodes), np.split(nodes, [len(spots[0].row)])

    def _on_earth(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, lambda xy: project(xy, self.streets.crs, WGS84))


def numbered_places(called: str, lonlat: list[tuple[float, float]]) -> Places:
    names: Objects = np.array([f"point {index}" for index in range(len(lonlat))], object)
    return Places(called, names, np.array(lonlat), np.ones(len(lonlat)))


def _street_km(layout: Layout, arcs: Ints, walked: Floats) -> float:
    """A stretch that is walked into from both ends counts once."""
    length_m = shapely.length(layout.lines[layout.line[arcs]]) * (layout.stop - layout.start)[arcs]
    ends = np.sort([layout.tail[arcs], layout.head[arcs]], axis=0)
    _, first, stretch = np.unique(
        (ends[0] * layout.nodes + ends[1]) + 1j * length_m.round(3), return_index=True, return_inverse=True
    )
    return float(np.minimum(np.bincount(stretch, walked), 1) @ length_m[first] / 1000)
