"""Draws where people live and where they go: by an origin-destination matrix, or else by gravity."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import shapely
from scipy.spatial.distance import cdist

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import LimitError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.mobility.areas import positions
from urbanloom.mobility.demand.drawing import draw_columns, draw_within
from urbanloom.mobility.demand.sites import ACTIVITIES, Sites

MAX_MATRIX_ZONES = 5000
_GRID = 45  # Gravity works between this many cells a side.
_LAST_RESORT = 1e-9


def read_matrices(source: Source, zones: pd.Index) -> dict[str, Floats]:
    """Trips from home by activity: rows of origin, destination, trips and optionally activity, or a square table."""
    if len(zones) > MAX_MATRIX_ZONES:
        raise LimitError(f"{source.name}: a matrix may have {MAX_MATRIX_ZONES:,} zones.")
    table = read_table(source)
    if table.find("destination"):
        rows = pd.DataFrame({name: table.text(name) for name in ("origin", "destination")})
        rows["trips"] = table.values("trips")
        rows["activity"] = table.text("activity").str.lower() if table.find("activity") else "work"
    else:
        origin, *columns = map(str, table.frame.columns)
        wide = pd.DataFrame(
            {"origin": table.text(origin), **{column: table.numbers(column) for column in columns}}
        )
        rows = wide.melt(
            "origin", var_name="destination", value_name="trips", ignore_index=False
        ).assign(activity="work")
    rows = rows.dropna(subset="trips")
    for column, known in (("origin", zones), ("destination", zones), ("activity", ACTIVITIES[1:])):
        if len(unknown := rows[column][positions(rows[column], known) < 0]):
            raise source.error(
                f"the {column} '{unknown.iloc[0]}' is not known. {suggest(unknown.iloc[0], known)}",
                f"row {unknown.index[0]}",
            )
    if (rows["trips"] < 0).any() or not rows["trips"].any():
        raise source.error("trips must be 0 or more, and some above 0.")
    matrices: dict[str, Floats] = {
        activity: np.zeros((len(zones), len(zones))) for activity in rows["activity"].unique()
    }
    for activity, own in rows.groupby("activity"):
        np.add.at(
            matrices[activity],
            (positions(own["origin"], zones), positions(own["destination"], zones)),
            own["trips"],
        )
    return matrices


@dataclass(frozen=True, eq=False)
class Geography:
    sites: Sites
    zone: Ints  # Of each site. Those outside every zone have the number after the last.
    matrices: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls, sites: Sites, zones: list[shapely.Geometry], matrices: dict[str, Floats]
    ) -> "Geography":
        """Each zone gets a site of its own too, which is used only if it has no other."""
        if not zones:
            return cls(sites, np.zeros(len(sites.xy), int))
        zone = np.full(len(sites.xy), len(zones))
        inside, site = shapely.STRtree(shapely.points(sites.xy)).query(
            zones, predicate="intersects"
        )
        zone[site] = inside
        xy = np.concatenate([sites.xy, shapely.get_coordinates(shapely.point_on_surface(zones))])
        draw = np.column_stack([sites.of(activity) for activity in ACTIVITIES])
        draw = np.concatenate(
            [draw + _LAST_RESORT, np.full((len(zones), len(ACTIVITIES)), _LAST_RESORT**2)]
        )
        return cls(Sites(xy, draw), np.append(zone, np.arange(len(zones))), matrices)

    def within(self, zones: Ints, activity: str, random: np.random.Generator) -> Ints:
        return draw_within(self.zone, self.sites.of(activity), zones, random)

    def destinations(
        self, activity: str, homes: Ints, origins: Ints, decay_m: float, random: np.random.Generator
    ) -> Ints:
        """A site for each person. The matrix goes by their home, and gravity by where they set out from."""
        chosen = self._by_gravity(activity, origins, decay_m, random)
        if (matrix := self.matrices.get(activity)) is not None:
            listed = matrix.sum(axis=1)[self.zone[homes]] > 0
            chosen[listed] = self.within(
                draw_columns(matrix, self.zone[homes][listed], random), activity, random
            )
        return chosen

    def _by_gravity(
        self, activity: str, origins: Ints, decay_m: float, random: np.random.Generator
    ) -> Ints:
        """A site's chance is its draw times exp(-distance / decay)."""
        xy, draw = self.sites.xy, self.sites.of(activity)
        # Cuts at quantiles keep the cells small in town, however far the network reaches.
        column, row = (
            np.searchsorted(np.quantile(axis, np.arange(1, _GRID) / _GRID), axis) for axis in xy.T
        )
        cell = np.unique(column * _GRID + row, return_inverse=True)[1]
        middle = (
            np.column_stack([np.bincount(cell, axis) for axis in xy.T]) / np.bincount(cell)[:, None]
        )
        starts, start = np.unique(cell[origins], return_inverse=True)
        pull = np.bincount(cell, draw) * np.exp(
            -np.minimum(cdist(middle[starts], middle) / decay_m, 500)
        )
        return draw_within(cell, draw, draw_columns(pull, start, random), random)
