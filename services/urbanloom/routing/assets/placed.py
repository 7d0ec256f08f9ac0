"""Assets placed on the streets, whether offered by the optimiser or drawn by a planner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.routing.assets.catalogue import Catalogue, priced_length_m
from urbanloom.routing.walking.streets import Streets

# The columns that say which street an asset is on, each with the graph's column that it is from.
STREET_COLUMNS = {
    "street": "name",
    "osm_id": "osm_id",
    "highway": "highway",
    "structure": "structure",
}
# The columns of Assets.table, each with its default.
_TABLE_COLUMNS: dict[str, Any] = {
    "asset": "",  # The kind.
    **dict.fromkeys(STREET_COLUMNS, ""),
    "geometry": None,
    "length_m": 0.0,  # The length that per_m_eur is paid for, when all of it is built.
    "fixed_eur": 0.0,
    "per_m_eur": 0.0,
    "divisible": False,  # Whether a part of it can be built, from its start.
    "built": False,  # Whether it exists already.
    # The rest are for links only: their shape, and the two positions on the streets that they join.
    "run_m": np.nan,
    "rise_m": np.nan,
    "rise_from": "",
    "start_row": 0,
    "start_at": 0.0,
    "end_row": 0,
    "end_at": 0.0,
    "approach_m": 0.0,  # The level walk between those positions and the link's two ends.
}
# The columns of Assets.cover, each with its default.
_COVER_COLUMNS: dict[str, Any] = {
    "asset": 0,  # The screen's row in Assets.table.
    "row": 0,  # The row of the graph that it covers.
    "start": 0.0,  # Where the stretch starts and stops, as shares of that row's length.
    "stop": 0.0,
    "offset_m": 0.0,  # How far along the screen the stretch starts.
}


@dataclass(frozen=True, eq=False)
class Assets:
    """Some assets, numbered by their rows.

    Attributes:
        table: A row for each asset.
        cover: A row for each stretch of street that a screen covers.
    """

    table: pd.DataFrame
    cover: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame | None = None, cover: pd.DataFrame | None = None) -> "Assets":
        """Makes assets from tables that may lack some columns, which then take their defaults."""
        return cls(_complete(table, _TABLE_COLUMNS), _complete(cover, _COVER_COLUMNS))

    @classmethod
    def join(cls, parts: Sequence["Assets"]) -> "Assets":
        """Puts sets of assets one after another."""
        parts = [part for part in parts if len(part)]
        if not parts:
            return NO_ASSETS

        covers = []
        first_asset = 0
        for part in parts:
            covers.append(part.cover.assign(asset=part.cover["asset"] + first_asset))
            first_asset += len(part)
        table = pd.concat([part.table for part in parts], ignore_index=True)
        return cls(table, pd.concat(covers, ignore_index=True))

    def __len__(self) -> int:
        return len(self.table)

    def only(self, kept: Bools) -> "Assets":
        """Selects some of the assets, and numbers them anew."""
        new_number = np.cumsum(kept) - 1
        cover = self.cover[kept[self.cover["asset"]]]
        cover = cover.assign(asset=new_number[cover["asset"]])
        return Assets(self.table[kept].reset_index(drop=True), cover)

    def in_order(self, order: Ints) -> "Assets":
        """Puts the assets into another order, and numbers them anew."""
        new_number = np.argsort(order)
        cover = self.cover.assign(asset=new_number[self.cover["asset"]])
        return Assets(self.table.iloc[order].reset_index(drop=True), cover)

    def as_built(self) -> "Assets":
        """Marks all the assets as existing already."""
        if not len(self):
            return self
        return Assets(self.table.assign(built=True), self.cover)

    @property
    def cover_kinds(self) -> Objects:
        """The kind of screen that covers each stretch in `cover`."""
        return np.asarray(self.table["asset"].to_numpy()[self.cover["asset"]])

    @property
    def cost_eur(self) -> Floats:
        """What each asset costs when all of it is built."""
        table = self.table
        return np.asarray(table["fixed_eur"] + table["per_m_eur"] * table["length_m"])


def price_links(links: pd.DataFrame, asset: str, catalogue: Catalogue) -> Assets:
    """Makes links of one kind, at the catalogue's prices.

    Args:
        links: A row for each link, with its line, its shape and the positions that it joins.
        asset: One of LINKS.
        catalogue: The prices.

    Returns:
        The links as assets.
    """
    fixed_eur, per_m_eur = catalogue.prices(asset)
    length_m = priced_length_m(asset, links["run_m"].to_numpy(), links["rise_m"].to_numpy())
    table = links.assign(asset=asset, length_m=length_m, fixed_eur=fixed_eur, per_m_eur=per_m_eur)
    return Assets.of(table)


def street_columns(streets: Streets, rows: Ints) -> dict[str, Objects]:
    """Gives the STREET_COLUMNS of assets that lie on some rows of a graph."""
    return {column: streets.text(source, rows) for column, source in STREET_COLUMNS.items()}


def _complete(frame: pd.DataFrame | None, defaults: dict[str, Any]) -> pd.DataFrame:
    """Gives a table exactly these columns, and fills those that it lacks."""
    if frame is None:
        frame = pd.DataFrame()
    columns = {
        name: frame[name].to_numpy() if name in frame else np.full(len(frame), default)
        for name, default in defaults.items()
    }
    return pd.DataFrame(columns)


NO_ASSETS = Assets.of()
