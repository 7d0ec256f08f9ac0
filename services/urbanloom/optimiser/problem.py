"""A siting problem: who walks where, and what could be built."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.routing.assets.catalogue import DEFAULT_TERMS, SCREENS, Catalogue
from urbanloom.routing.assets.placed import NO_ASSETS, Assets
from urbanloom.routing.walking.costs import (
    WALKERS,
    Walker,
    priorities,
    route_weights,
    walking_costs,
)
from urbanloom.routing.walking.layout import Layout
from urbanloom.routing.walking.places import MAX_SNAP_M, Places, snap_places, starting_rows
from urbanloom.routing.walking.streets import StreetPositions, Streets
from urbanloom.routing.walking.with_assets import lay_out_with_assets

MAX_TRIPS = 1_000_000
# All links are one family, and each kind of screen is another.
FAMILY_COUNT = 1 + len(SCREENS)
# A plan gives the share that is built, above 0 and up to 1, of some assets by their numbers.
Plan = dict[int, float]


@dataclass(frozen=True)
class Setting:
    """The city as it is, and the trips that count.

    Attributes:
        streets: The walking graph.
        origins: Where people start.
        destinations: Where they go.
        nearest: Whether each origin walks to its nearest destination, and not to all of them.
        walker: Who is walking.
        weights: How much effort, noise, air and heat count. If empty, they count equally.
        catalogue: The prices and effects of assets.
        existing: Assets that stand already but are not in the graph.
    """

    streets: Streets
    origins: Places
    destinations: Places
    nearest: bool = False
    walker: Walker = WALKERS["older"]
    weights: Mapping[str, float] = field(default_factory=dict)
    catalogue: Catalogue = field(default_factory=Catalogue)
    existing: Assets = NO_ASSETS

    def within_reach(
        self, *, max_snap_m: float = MAX_SNAP_M, skip_unsnapped: bool = False
    ) -> tuple["Setting", list[str]]:
        """Checks that the places lie near streets, and that the trips are not too many.

        Args:
            max_snap_m: A place that is farther than this from any street is an error.
            skip_unsnapped: Whether such a place is left out instead.

        Returns:
            The setting without those places, and their names, such as "origin Town Hall".
        """
        kept = []
        skipped = []
        for side, places in (("origin", self.origins), ("destination", self.destinations)):
            _, is_near = snap_places(
                places,
                self.streets,
                self._starting_rows,
                max_snap_m=max_snap_m,
                skip_unsnapped=skip_unsnapped,
            )
            kept.append(places.only(is_near))
            skipped += [f"{side} {name}" for name in places.name[~is_near]]

        origins, destinations = kept
        trips = len(origins) * len(destinations)
        if trips > MAX_TRIPS and not self.nearest:
            raise LimitError(
                f"All pairs make {trips:,} trips; the limit is {MAX_TRIPS:,}. "
                'Use fewer places, or pairing = "nearest".'
            )
        return replace(self, origins=origins, destinations=destinations), skipped

    def positions(self) -> StreetPositions:
        """Gives the positions on the streets of the origins, and then of the destinations."""
        sides = []
        for places in (self.origins, self.destinations):
            positions, _ = snap_places(places, self.streets, self._starting_rows, max_snap_m=np.inf)
            sides.append(positions)
        return StreetPositions.join(sides)

    @cached_property
    def _starting_rows(self) -> Bools:
        return starting_rows(self.streets, self.walker)


@dataclass(frozen=True)
class Scope:
    """What the planner allows to be built.

    Attributes:
        kinds: The kinds of asset to find sites for.
        candidates: The planner's own, which are offered whatever their kind.
        only_candidates: Whether to offer nothing else.
        forbidden: An area, in the graph's CRS, that no asset may touch.
    """

    kinds: Collection[str] = tuple(DEFAULT_TERMS)
    candidates: Assets = NO_ASSETS
    only_candidates: bool = False
    forbidden: shapely.Geometry | None = None


@dataclass(frozen=True)
class Problem:
    """A setting with candidate assets, laid out as arcs.

    Attributes:
        setting: The city and its trips.
        assets: The candidates.
        layout: The arcs, their measures, and what each candidate does to them.
        place_nodes: The layout's node of each origin, and then of each destination.
        route_weights: A route minimises the sum of its measures, each with this weight.
        priorities: The weight of each objective but cost, by its measure's name. They sum to 1.
        is_published: Whether this is the model of Delgado-Enales et al. (2023).
        max_per_family: The most assets of one family in a plan, or 0 for no limit.
    """

    setting: Setting
    assets: Assets
    layout: Layout
    place_nodes: Ints
    route_weights: Floats
    priorities: dict[str, float]
    is_published: bool = False
    max_per_family: int = 0

    @property
    def weights(self) -> Floats:
        """The priorities, in the order of `objectives`."""
        return np.array(list(self.priorities.values()))

    @property
    def objectives(self) -> list[int]:
        """The columns of the measures that are minimised beside cost. Effort is the first."""
        return [self.layout.names.index(name) for name in self.priorities]


def default_problem(setting: Setting, assets: Assets) -> Problem:
    """Lays out a problem in the model that docs/streets.md describes.

    Args:
        setting: The city and its trips.
        assets: The candidates.

    Returns:
        The problem, in which the setting's existing assets are already in effect.
    """
    costs = walking_costs(setting.streets, setting.walker)
    layout, place_nodes = lay_out_with_assets(
        setting.streets,
        costs,
        setting.positions(),
        Assets.join([assets, setting.existing]),
        setting.walker,
        setting.catalogue,
    )
    shares = priorities(setting.streets, setting.weights)
    weights = route_weights(costs, shares)
    return Problem(setting, assets, layout, place_nodes, weights, by_measure(shares))


def by_measure(shares: Mapping[str, float]) -> dict[str, float]:
    """Renames the keys of a user's weights to the measures that they weigh."""
    return {"effort_s" if name == "effort" else name: share for name, share in shares.items()}


def families(kinds: pd.Series) -> Ints:
    """Gives each asset's family: 0 for any link, and another number for each kind of screen."""
    return np.select([kinds == screen for screen in SCREENS], range(1, FAMILY_COUNT), 0)
