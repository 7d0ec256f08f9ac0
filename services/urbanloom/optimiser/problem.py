"""A siting problem: who walks where, and what could be built."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.routing.assets.catalogue import SCREENS, Catalogue
from urbanloom.routing.assets.placed import NO_ASSETS, Assets
from urbanloom.routing.walking.costs import (
    WALKERS,
    Walker,
    priorities,
    route_weights,
    walking_costs,
)
from urbanloom.routing.walking.layout import Layout
from urbanloom.routing.walking.places import Places, snap_places, starting_rows
from urbanloom.routing.walking.streets import StreetPositions, Streets
from urbanloom.routing.walking.with_assets import lay_out_with_assets

MAX_TRIPS = 1_000_000
# A plan is the built share, above 0 and up to 1, of some assets.
Plan = dict[int, float]


@dataclass(frozen=True)
class Setting:
    """The city as it is."""

    streets: Streets
    origins: Places
    destinations: Places
    nearest: bool = False  # Each origin walks to its nearest destination, not to all.
    walker: Walker = WALKERS["older"]
    weights: Mapping[str, float] = field(default_factory=dict)
    catalogue: Catalogue = field(default_factory=Catalogue)
    existing: Assets = NO_ASSETS

    @cached_property
    def _doorsteps(self) -> Bools:
        return starting_rows(self.streets, self.walker)

    def within_reach(self, **limits: float) -> tuple["Setting", list[str]]:
        """Check that the places are near streets. With skip_unsnapped, drop and name those that are not."""
        both = (self.origins, self.destinations)
        near = [snap_places(places, self.streets, self._doorsteps, **limits)[1] for places in both]  # type: ignore[arg-type]
        sides = zip(("origin", "destination"), both, near, strict=True)
        skipped = [f"{side} {name}" for side, places, kept in sides for name in places.name[~kept]]
        setting = replace(
            self, origins=self.origins.only(near[0]), destinations=self.destinations.only(near[1])
        )
        if (
            not self.nearest
            and (trips := len(setting.origins) * len(setting.destinations)) > MAX_TRIPS
        ):
            raise LimitError(
                f'All pairs make {trips:,} trips; the limit is {MAX_TRIPS:,}. Use fewer places, or pairing = "nearest".'
            )
        return setting, skipped

    def spots(self) -> StreetPositions:
        """Of the origins, then the destinations."""
        both = [
            snap_places(places, self.streets, self._doorsteps, max_snap_m=np.inf)[0]
            for places in (self.origins, self.destinations)
        ]
        return StreetPositions.join(both)


@dataclass(frozen=True)
class Problem:
    setting: Setting
    assets: Assets
    layout: Layout
    place_nodes: Ints  # Of the origins, then the destinations.
    route_weights: Floats  # Routes minimise the measures, weighted so.
    priorities: dict[
        str, float
    ]  # For each objective but cost, by its measure's name; they sum to 1.
    is_published: bool = False
    max_per_family: int = (
        0  # If above 0: the most machines, and the most screens of each kind, in a plan.
    )

    @property
    def weights(self) -> Floats:
        return np.array(list(self.priorities.values()))

    @property
    def objectives(self) -> list[int]:
        """The measures that are minimised beside cost."""
        return [self.layout.names.index(name) for name in self.priorities]


def default_problem(setting: Setting, assets: Assets) -> Problem:
    costs = walking_costs(setting.streets, setting.walker)
    with_existing = Assets.join([assets, setting.existing])
    layout, nodes = lay_out_with_assets(
        setting.streets, costs, setting.spots(), with_existing, setting.walker, setting.catalogue
    )
    shares = priorities(setting.streets, setting.weights)
    return Problem(setting, assets, layout, nodes, route_weights(costs, shares), by_measure(shares))


def by_measure(shares: Mapping[str, float]) -> dict[str, float]:
    return {"effort_s" if name == "effort" else name: share for name, share in shares.items()}


def families(kinds: pd.Series) -> Ints:
    """0 for any link, and a number of its own for each kind of screen."""
    return np.select([kinds == screen for screen in SCREENS], range(1, len(SCREENS) + 1), 0)
