"""The walking graph: a row for each street segment. docs/streets.md describes the columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.errors import some
from urbanloom.formats.files import Kind, open_data
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_line_parquet
from urbanloom.spatial.chains import degrees
from urbanloom.spatial.lines import Lines, point_at, share_at

# The column that holds each exposure's level.
LEVELS = {"noise": "noise_db", "air": "air_ugm3", "heat": "heat_c"}
_REQUIRED = ("u", "v", "length_m", "rise_m", "kind", "oneway")
_OPTIONAL = {
    "name": "",
    "structure": "",
    "step_free": True,
    "rise_from": "given",
    "terrain_cell_m": 0.0,
    "height_u_m": np.nan,
    "height_v_m": np.nan,
}


class StreetPositions(NamedTuple):
    """Places on the streets."""

    row: Ints
    at: Floats  # The share of the row's length from u.

    @classmethod
    def join(cls, parts: Sequence["StreetPositions"]) -> "StreetPositions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Streets:
    table: pd.DataFrame  # With nodes numbered from 0, and text as categories.
    geometry: Lines
    crs: CRS  # Of true metres.
    _trees: dict[bytes, tuple[Ints, shapely.STRtree]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Any:
        return self.table[column].to_numpy()

    def text(self, column: str, rows: Ints) -> Objects:
        return np.asarray(self.table[column].array.take(rows), dtype=object)

    def to_frame(self) -> gpd.GeoDataFrame:
        plain = self.table.astype(dict.fromkeys(self.table.select_dtypes("category"), "str"))
        return gpd.GeoDataFrame(plain, geometry=self.lines, crs=self.crs)

    @property
    def lines(self) -> Objects:
        return self.geometry.shapes

    @cached_property
    def nodes(self) -> int:
        return int(max(self["u"].max(), self["v"].max())) + 1

    @cached_property
    def node_xy(self) -> Floats:
        xy, bounds, at_nodes = self.geometry.xy, self.geometry.start, np.zeros((self.nodes, 2))
        at_nodes[self["u"]], at_nodes[self["v"]] = xy[bounds[:-1]], xy[bounds[1:] - 1]
        return at_nodes

    @cached_property
    def twin(self) -> Ints:
        """Where two one-way rows make a two-way street, each one's other; else -1."""
        twin, rows = np.full(len(self), -1), np.flatnonzero(self["oneway"])
        if len(rows) < 2:
            return twin
        ways = pd.DataFrame(
            {
                "row": rows,
                "u": self["u"][rows],
                "v": self["v"][rows],
                "m": self["length_m"][rows].round(3),
            }
        )
        ways = ways[ways["u"] != ways["v"]].drop_duplicates(["u", "v", "m"])
        pairs = ways.merge(ways, left_on=["u", "v", "m"], right_on=["v", "u", "m"])
        twin[pairs["row_x"]] = pairs["row_y"]
        return twin

    @cached_property
    def is_second_twin(self) -> Bools:
        """One row of each such pair: without these, every street stands once."""
        return np.asarray((self.twin >= 0) & (self["u"] > self["v"]))

    @cached_property
    def degree(self) -> Ints:
        return degrees(self["u"][~self.is_second_twin], self["v"][~self.is_second_twin], self.nodes)

    @property
    def exposures(self) -> list[str]:
        return [exposure for exposure, column in LEVELS.items() if column in self.table]

    def is_one_of(self, column: str, *values: str) -> Bools:
        return one_of(self.table[column], *values)

    def with_columns(self, **columns: Any) -> "Streets":
        """The same lines with other values."""
        return replace(self, table=self.table.assign(**columns))

    def snap(self, points: Objects, among: Bools | None = None) -> tuple[StreetPositions, Floats]:
        """The nearest spot to each point, on any row or on some, and how far away it is in metres."""
        key = b"" if among is None else np.packbits(among).tobytes()
        if key not in self._trees:
            indexed = np.arange(len(self)) if among is None else np.flatnonzero(among)
            self._trees[key] = indexed, shapely.STRtree(self.lines[indexed])
        rows, tree = self._trees[key]
        (point, found), distance_m = tree.query_nearest(points, return_distance=True)
        row = rows[found]
        at = share_at(self.lines[row], points[point])
        # Between streets that are equally near, position decides, not the order of the rows.
        order = np.lexsort((*point_at(self.lines[row], at).round(3).T, point))
        chosen = order[np.unique(point[order], return_index=True)[1]]
        return StreetPositions(row[chosen], at[chosen]), distance_m[chosen]

    def height_m(self, spots: StreetPositions) -> Floats:
        heights: Floats = (
            self["height_u_m"][spots.row] * (1 - spots.at)
            + self["height_v_m"][spots.row] * spots.at
        )
        return heights


def one_of(column: pd.Series, *values: object) -> Bools:
    """As isin, but for categories it looks at each only once."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return np.asarray(column.isin(values))
    return np.asarray(np.append(column.cat.categories.isin(values), False)[column.array.codes])


def read_streets(source: Source) -> Streets:
    """A graph that graph.Build wrote, or a GeoParquet file or GeoPackage with the same columns."""
    needed = "a graph made by graph.Build"
    with open_data(source, (Kind.PARQUET, Kind.GEOPACKAGE), needed) as data:
        frame = read_table(source, data).frame.reset_index(drop=True)
    if lacking := [column for column in (*_REQUIRED, "geometry") if column not in frame]:
        raise source.error(f"it has no column {some(lacking)}, but {needed} is needed here.")
    if not isinstance(frame, gpd.GeoDataFrame) or frame.crs is None or not frame.crs.is_projected:
        raise source.error(f"its lines are not in a projected crs, but {needed} is needed here.")
    if (shapely.get_type_id(np.asarray(frame.geometry)) != 1).any() or frame.is_empty.any():
        raise source.error(f"not every row is one line, but {needed} is needed here.")
    numbers = frame[
        ["length_m", "rise_m", *(column for column in LEVELS.values() if column in frame)]
    ]
    if (
        frame[list(_REQUIRED)].isna().any(axis=None)
        or not np.isfinite(numbers).all(axis=None)
        or (numbers["length_m"] < 0).any()
    ):
        raise source.error(
            "a segment lacks a node, a length, a rise, a kind or a level, or has a negative length."
        )
    return as_streets(frame)


def as_streets(frame: gpd.GeoDataFrame) -> Streets:
    """Number the nodes from 0, and fill in the columns that a graph may lack."""
    nodes = np.unique([frame["u"], frame["v"]], return_inverse=True)[1]
    filled = {
        column: frame[column].fillna(usual) if column in frame else usual
        for column, usual in _OPTIONAL.items()
    }
    table = pd.DataFrame(frame.drop(columns="geometry")).assign(
        u=nodes[0], v=nodes[1], oneway=frame["oneway"].astype(bool), **filled
    )
    texts = dict.fromkeys(table.select_dtypes(["object", "str"]), "category")
    return Streets(table.astype(texts), Lines.of(np.asarray(frame.geometry)), frame.crs)


def write_streets(streets: Streets, stem: Path) -> Path:
    return write_line_parquet(streets.table, streets.geometry, streets.crs, stem)
