"""One walker's arcs with a plan built, which are kept for many queries.

A query's points join the arcs part of the way along, so that the arcs need not be cut again.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.errors import LimitError
from urbanloom.routing.assets.catalogue import Catalogue
from urbanloom.routing.assets.placed import NO_ASSETS, Assets
from urbanloom.routing.paths import Graph
from urbanloom.routing.walking.costs import Costs, Walker, walking_costs
from urbanloom.routing.walking.layout import Layout
from urbanloom.routing.walking.places import Places, snap_places, starting_rows
from urbanloom.routing.walking.streets import NO_TWIN, StreetPositions, Streets
from urbanloom.routing.walking.with_assets import lay_out_with_assets
from urbanloom.spatial.crs import WGS84, project

MAX_BATCH = 1000
# A smaller share of an arc than this is none of it.
_NO_SHARE = 1e-9


class ArcPositions(NamedTuple):
    """Positions on the streets, each seen from the three arcs that may pass it.

    Those are its row forward, its row back, and its row's twin. Without a twin, the third repeats
    the first. Both arrays have the shape (positions, 3), or (3,) for a single position.

    Attributes:
        arc: The arcs.
        share: How far along each of them the position lies.
    """

    arc: Ints
    share: Floats

    def only(self, chosen: Ints | int) -> "ArcPositions":
        return ArcPositions(self.arc[chosen], self.share[chosen])


@dataclass(frozen=True, eq=False)
class Walkways:
    """A graph that is ready for one walker's queries.

    Attributes:
        streets: The graph.
        walker: Who is walking.
        costs: The walker's costs on each row.
        layout: The arcs, with the plan's assets built.
        graph: The same arcs as adjacency lists.
    """

    streets: Streets
    walker: Walker
    costs: Costs
    layout: Layout
    graph: Graph

    @classmethod
    def of(
        cls,
        streets: Streets,
        walker: Walker,
        plan: Assets = NO_ASSETS,
        catalogue: Catalogue | None = None,
    ) -> "Walkways":
        """Lays out a graph for a walker, with all the assets of a plan built."""
        costs = walking_costs(streets, walker)
        # Rows are cut where screens end, so that every arc is alike along its length.
        cover = plan.cover
        screen_ends = StreetPositions(
            np.tile(cover["row"], 2), np.concatenate([cover["start"], cover["stop"]])
        )
        layout, _ = lay_out_with_assets(
            streets, costs, screen_ends, plan.as_built(), walker, catalogue or Catalogue()
        )
        graph = Graph.of(layout.tail, layout.head, layout.nodes)
        return cls(streets, walker, costs, layout, graph)

    @cached_property
    def starting_rows(self) -> Bools:
        """The rows on which this walker can start or end a walk."""
        return starting_rows(self.streets, self.walker)

    @cached_property
    def is_vehicle_line(self) -> Bools:
        """Which of the layout's lines are funiculars or ferries."""
        is_vehicle = np.zeros(len(self.layout.lines), bool)
        is_vehicle[: len(self.streets)] = self.streets.is_one_of("kind", *VEHICLES)
        return is_vehicle

    @cached_property
    def line_m(self) -> Floats:
        """The length of each of the layout's lines."""
        return np.asarray(shapely.length(self.layout.lines))

    @cached_property
    def _piece_keys(self) -> Floats:
        """For each piece of a row, a rising key to search by: twice its row, plus its start."""
        pieces = np.count_nonzero(self.layout.line < len(self.streets)) // 2
        return np.asarray(2 * self.layout.line[:pieces] + self.layout.start[:pieces])

    def snap(self, places: Places, max_snap_m: float) -> ArcPositions:
        """Joins a query's places to the arcs. One that is too far from a street is an error."""
        if len(places) > MAX_BATCH:
            raise LimitError(
                f"One query takes {MAX_BATCH:,} {places.called}, not {len(places):,}. Send several."
            )
        positions, _ = snap_places(places, self.streets, self.starting_rows, max_snap_m=max_snap_m)
        return self.on_arcs(positions)

    def on_arcs(self, positions: StreetPositions) -> ArcPositions:
        """Converts positions on rows to positions on arcs."""
        twin = self.streets.twin[positions.row]
        third_row = np.where(twin == NO_TWIN, positions.row, twin)
        third_at = np.where(twin == NO_TWIN, positions.at, 1 - positions.at)
        row = np.column_stack([positions.row, positions.row, third_row])
        at = np.column_stack([positions.at, positions.at, third_at])

        piece = np.searchsorted(self._piece_keys, 2 * row + at, side="right") - 1
        start = self.layout.start[piece]
        share = np.clip((at - start) / (self.layout.stop[piece] - start), 0, 1)

        is_backward = np.array([False, True, False])
        arc = np.where(is_backward, piece + len(self._piece_keys), piece)
        return ArcPositions(arc, np.where(is_backward, 1 - share, share))

    def in_degrees(self, shape: shapely.Geometry) -> shapely.Geometry:
        """A shape in the graph's CRS, in longitudes and latitudes."""
        return shapely.transform(shape, lambda xy: project(xy, self.streets.crs, WGS84))


def partial_weight(weight: Floats, share: Floats) -> Floats:
    """The weight of walking a share of each arc.

    A share of zero costs nothing, even of a closed arc. A negative share would be a walk against
    the arc, and so has infinite weight.
    """
    walked = weight * np.maximum(share, _NO_SHARE)
    not_walked = np.where(share < -_NO_SHARE, np.inf, 0)
    return np.where(share > _NO_SHARE, walked, not_walked)


def weights_by_tree(weight: Floats, ends: ArcPositions, distance: Floats, tail: Ints) -> Floats:
    """The weight (ends, 3) of reaching each end by a search's tree, and then along each arc."""
    return np.asarray(distance[tail[ends.arc]] + partial_weight(weight[ends.arc], ends.share))


def weights_along_one_arc(weight: Floats, start: ArcPositions, ends: ArcPositions) -> Floats:
    """The weight of walking from a single start to each end without leaving one arc.

    Returns:
        An array of the shape (ends, 3, 3), for each arc of an end and each arc of the start. It is
        infinite where the two differ.
    """
    direct = partial_weight(weight[start.arc], ends.share[:, :, None] - start.share)
    return np.where(ends.arc[:, :, None] == start.arc, direct, np.inf)
