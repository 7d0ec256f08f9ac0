"""One walker's arcs with a plan built, kept for many queries. A query's points join them without cutting them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.routing.assets.catalogue import Catalogue
from urbanloom.routing.assets.placed import NO_ASSETS, Assets
from urbanloom.routing.paths import Graph
from urbanloom.routing.walking.costs import Costs, Walker, walking_costs
from urbanloom.routing.walking.layout import Layout
from urbanloom.routing.walking.places import Places, snap_places, starting_rows
from urbanloom.routing.walking.streets import StreetPositions, Streets
from urbanloom.routing.walking.with_assets import lay_out_with_assets
from urbanloom.spatial.crs import WGS84, project

MAX_BATCH = 1000
_NO_DISTANCE = 1e-9


@dataclass(frozen=True)
class Doors:
    """For each spot, the three arcs that may pass it (forward, back, and the twin's), and how far along each."""

    arc: Ints
    share: Floats


@dataclass(frozen=True, eq=False)
class Walkways:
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
        costs, cover = walking_costs(streets, walker), plan.cover
        # Cut where screens end, so that every arc is alike along its length.
        ends = StreetPositions(
            np.tile(cover["row"], 2), np.concatenate([cover["start"], cover["stop"]])
        )
        layout, _ = lay_out_with_assets(
            streets, costs, ends, plan.as_built(), walker, catalogue or Catalogue()
        )
        return cls(streets, walker, costs, layout, Graph.of(layout.tail, layout.head, layout.nodes))

    @cached_property
    def doorsteps(self) -> Bools:
        return starting_rows(self.streets, self.walker)

    @cached_property
    def line_m(self) -> Floats:
        return np.asarray(shapely.length(self.layout.lines))

    @cached_property
    def _piece_starts(self) -> Floats:
        return (2 * self.layout.line + self.layout.start)[
            : np.count_nonzero(self.layout.line < len(self.streets)) // 2
        ]

    def snap(self, places: Places, max_snap_m: float) -> StreetPositions:
        if len(places) > MAX_BATCH:
            raise LimitError(
                f"One query takes {MAX_BATCH:,} {places.called}, not {len(places):,}. Send several."
            )
        return snap_places(places, self.streets, self.doorsteps, max_snap_m=max_snap_m)[0]

    def doors(self, spots: StreetPositions) -> Doors:
        twin = self.streets.twin[spots.row]
        row = np.column_stack([spots.row, spots.row, np.where(twin < 0, spots.row, twin)])
        at = np.column_stack([spots.at, spots.at, np.where(twin < 0, spots.at, 1 - spots.at)])
        piece = np.searchsorted(self._piece_starts, 2 * row + at, side="right") - 1
        share = np.clip(
            (at - self.layout.start[piece]) / (self.layout.stop[piece] - self.layout.start[piece]),
            0,
            1,
        )
        piece[:, 1], share[:, 1] = piece[:, 1] + len(self._piece_starts), 1 - share[:, 1]
        return Doors(piece, share)

    def on_earth(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, lambda xy: project(xy, self.streets.crs, WGS84))


def part_of(weight: Floats, share: Floats) -> Floats:
    """The weight of a share of some arcs. None of a closed arc costs nothing, and less than none cannot be walked."""
    some = weight * np.maximum(share, _NO_DISTANCE)
    return np.where(share > _NO_DISTANCE, some, np.where(share < -_NO_DISTANCE, np.inf, 0))


def joins(weight: Floats, start: Doors, end: Doors, distance: Floats, tail: Ints) -> Floats:
    """From one spot to each of `end`, the weights (spots, 12) of the ways there: by the tree, then along one arc."""
    by_the_tree = distance[tail[end.arc]] + part_of(weight[end.arc], end.share)
    direct = part_of(weight[start.arc], end.share[:, :, None] - start.share)
    return np.hstack(
        [by_the_tree, np.where(end.arc[:, :, None] == start.arc, direct, np.inf).reshape(-1, 9)]
    )
