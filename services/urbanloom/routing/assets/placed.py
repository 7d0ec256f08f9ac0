"""Assets placed on the streets, whether offered by the optimiser or drawn by a planner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.routing.assets.catalogue import Catalogue, priced_length_m

_COLUMNS: dict[str, Any] = {
    "asset": "",
    "street": "",
    "geometry": None,
    "length_m": 0.0,  # What per_m_eur is paid for, when all of it is built.
    "fixed_eur": 0.0,
    "per_m_eur": 0.0,
    "divisible": False,  # Whether a part from its start can be built.
    "built": False,  # Whether it exists already.
    # For links: their shape, the spots that they join, and the level walk from those to their ends.
    "run_m": np.nan,
    "rise_m": np.nan,
    "rise_from": "",
    "start_row": 0,
    "start_at": 0.0,
    "end_row": 0,
    "end_at": 0.0,
    "approach_m": 0.0,
}
# A screen covers a row from one share of its length to another, beginning offset_m along the screen.
_COVER_COLUMNS: dict[str, Any] = {"asset": 0, "row": 0, "start": 0.0, "stop": 0.0, "offset_m": 0.0}


@dataclass(frozen=True, eq=False)
class Assets:
    table: pd.DataFrame
    cover: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame | None = None, cover: pd.DataFrame | None = None) -> "Assets":
        """Columns that are left out take their usual value."""
        return cls(_complete(table, _COLUMNS), _complete(cover, _COVER_COLUMNS))

    @classmethod
    def join(cls, parts: Sequence["Assets"]) -> "Assets":
        if not (parts := [part for part in parts if len(part)]):
            return NO_ASSETS
        firsts = np.cumsum([0, *map(len, parts[:-1])])
        covers = [
            part.cover.assign(asset=part.cover["asset"] + first)
            for part, first in zip(parts, firsts, strict=True)
        ]
        return cls(
            pd.concat([part.table for part in parts], ignore_index=True),
            pd.concat(covers, ignore_index=True),
        )

    def __len__(self) -> int:
        return len(self.table)

    def only(self, kept: Bools) -> "Assets":
        cover = self.cover[kept[self.cover["asset"]]]
        return Assets(
            self.table[kept].reset_index(drop=True),
            cover.assign(asset=(np.cumsum(kept) - 1)[cover["asset"]]),
        )

    def as_built(self) -> "Assets":
        return Assets(self.table.assign(built=True), self.cover) if len(self) else self

    @property
    def cost_eur(self) -> Floats:
        return np.asarray(
            self.table["fixed_eur"] + self.table["per_m_eur"] * self.table["length_m"]
        )


def price_links(links: pd.DataFrame, asset: str, catalogue: Catalogue) -> Assets:
    """Links of one kind, from a table of their shapes and spots."""
    fixed_eur, per_m_eur = catalogue.prices(asset)
    length_m = priced_length_m(asset, links["run_m"].to_numpy(), links["rise_m"].to_numpy())
    return Assets.of(
        links.assign(asset=asset, length_m=length_m, fixed_eur=fixed_eur, per_m_eur=per_m_eur)
    )


def _complete(frame: pd.DataFrame | None, columns: dict[str, Any]) -> pd.DataFrame:
    given = (
        {} if frame is None else {name: frame[name].to_numpy() for name in columns if name in frame}
    )
    rows = 0 if frame is None else len(frame)
    return pd.DataFrame(
        {
            name: given[name] if name in given else np.full(rows, usual)
            for name, usual in columns.items()
        }
    )


NO_ASSETS = Assets.of()
