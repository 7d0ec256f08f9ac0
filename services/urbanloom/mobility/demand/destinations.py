"""Location choice: where people live, and where they go by a matrix or else by gravity."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from urbanloom.arrays import Floats, Ints
from urbanloom.mobility.demand.sampling import draw_columns, draw_within
from urbanloom.mobility.demand.sites import ACTIVITIES, Sites

_CELLS_A_SIDE = 45  # The gravity model works between the cells of a grid.
_LAST_RESORT = 1e-9  # An attraction so small that it counts only where a zone has no other.
_LARGEST_EXPONENT = 500  # Beyond this, exp(-x) would underflow and leave nowhere to go.


@dataclass(frozen=True, eq=False)
class LocationChoice:
    """The sites at which activities can take place, and the ways of choosing among them."""

    sites: Sites
    zone: Ints  # Of each site. Those outside every zone have the number after the last.
    # Trips from home by activity, each with shape (zones, zones).
    matrices: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def in_zones(
        cls, sites: Sites, zones: list[shapely.Geometry], matrices: dict[str, Floats]
    ) -> "LocationChoice":
        """Place the sites in zones. Without zones, all sites are in zone 0.

        Totals or a matrix may send people to a zone that has no site for their activity. They
        then use any site in it, or failing that a point that is added inside each zone.
        """
        if not zones:
            return cls(sites, np.zeros(len(sites.xy), int))

        tree = shapely.STRtree(shapely.points(sites.xy))
        containing_zone, site = tree.query(zones, predicate="intersects")
        zone = np.full(len(sites.xy), len(zones))
        zone[site] = containing_zone

        attraction = np.column_stack([sites.of(activity) for activity in ACTIVITIES])
        added_xy = shapely.get_coordinates(shapely.point_on_surface(zones))
        added_attraction = np.full((len(zones), len(ACTIVITIES)), _LAST_RESORT**2)
        all_sites = Sites(
            np.concatenate([sites.xy, added_xy]),
            np.concatenate([attraction + _LAST_RESORT, added_attraction]),
        )
        return cls(all_sites, np.append(zone, np.arange(len(zones))), matrices)

    def within(self, zones: Ints, activity: str, rng: np.random.Generator) -> Ints:
        """Draw a site in each of these zones, in proportion to its attraction for the activity."""
        return draw_within(self.zone, self.sites.of(activity), zones, rng)

    def destinations(
        self, activity: str, homes: Ints, origins: Ints, decay_m: float, rng: np.random.Generator
    ) -> Ints:
        """Draw the site at which each person does an activity.

        If the activity's matrix has trips from the person's home zone, the matrix gives the zone.
        Otherwise a singly constrained gravity model chooses site j from origin i:

            P(j | i) ∝ attraction[j] * exp(-distance[i, j] / decay)

        Args:
            activity: One of `ACTIVITIES`.
            homes: Each person's home site.
            origins: The site from which each person sets out.
            decay_m: The distance in metres over which a site's pull falls by a factor of e.
            rng: The random stream.

        Returns:
            Each person's site.
        """
        chosen = self._by_gravity(activity, origins, decay_m, rng)
        matrix = self.matrices.get(activity)
        if matrix is None:
            return chosen

        home_zone = self.zone[homes]
        is_listed = matrix.sum(axis=1)[home_zone] > 0
        destination_zone = draw_columns(matrix, home_zone[is_listed], rng)
        chosen[is_listed] = self.within(destination_zone, activity, rng)
        return chosen

    def _by_gravity(
        self, activity: str, origins: Ints, decay_m: float, rng: np.random.Generator
    ) -> Ints:
        """Choose a cell by gravity between cells' centres, and then a site within it."""
        cell, centres = self._grid
        attraction = self.sites.of(activity)
        origin_cells, origin_row = np.unique(cell[origins], return_inverse=True)

        # This matrix is large, so each step overwrites it.
        exponent = cdist(centres[origin_cells], centres)
        exponent /= -decay_m
        np.maximum(exponent, -_LARGEST_EXPONENT, out=exponent)
        pull = np.exp(exponent, out=exponent)
        pull *= np.bincount(cell, attraction)

        destination_cell = draw_columns(pull, origin_row, rng)
        return draw_within(cell, attraction, destination_cell, rng)

    @cached_property
    def _grid(self) -> tuple[Ints, Floats]:
        """Each site's cell, and each cell's centre.

        The grid is cut at quantiles, which keeps the cells small in town however far the network
        reaches.
        """
        x, y = self.sites.xy.T
        cuts = np.arange(1, _CELLS_A_SIDE) / _CELLS_A_SIDE
        column = np.searchsorted(np.quantile(x, cuts), x)
        row = np.searchsorted(np.quantile(y, cuts), y)
        _, cell = np.unique(column * _CELLS_A_SIDE + row, return_inverse=True)

        sums = np.column_stack([np.bincount(cell, x), np.bincount(cell, y)])
        return cell, sums / np.bincount(cell)[:, None]
