"""The walking graph, with a row for each street segment. docs/streets.md describes its columns."""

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
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.errors import some
from urbanloom.formats.files import Kind, open_data
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_line_parquet
from urbanloom.spatial.chains import degrees
from urbanloom.spatial.lines import Lines, point_at, share_at

# The column that holds each exposure's level.
LEVELS = {"noise": "noise_db", "air": "air_ugm3", "heat": "heat_c"}
# Every kind of row on which the walker is carried. No walk starts there, and nothing is built.
RIDES = ("lift", "escalator", *VEHICLES)
NO_TWIN = -1

_REQUIRED = ("u", "v", "length_m", "rise_m", "kind", "oneway")
# The columns that a graph may lack, with the value that they then have.
_OPTIONAL = {
    "name": "",
    "osm_id": "",
    "highway": "",
    "structure": "",
    "step_free": True,
    "ramp": False,
    "rise_from": "given",
    "terrain_cell_m": 0.0,
    "height_u_m": np.nan,
    "height_v_m": np.nan,
}
_NEEDED = "a graph made by graph.Build"


class StreetPositions(NamedTuple):
    """Points on the streets.

    Attributes:
        row: The row of the graph on which each lies.
        at: How far along that row it lies, as a share of the row's length from u.
    """

    row: Ints
    at: Floats

    @classmethod
    def join(cls, parts: Sequence["StreetPositions"]) -> "StreetPositions":
        rows = np.concatenate([part.row for part in parts])
        shares = np.concatenate([part.at for part in parts])
        return cls(rows, shares)


@dataclass(frozen=True, eq=False)
class Streets:
    """A walking graph. `streets["length_m"]` gives a column as an array.

    Attributes:
        table: A row for each segment, with nodes numbered from 0 and text held as categories.
        geometry: Each row's line, from u to v.
        crs: A CRS that measures true metres.
    """

    table: pd.DataFrame
    geometry: Lines
    crs: CRS
    _indexes: dict[bytes, tuple[Ints, shapely.STRtree]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Any:
        return self.table[column].to_numpy()

    def text(self, column: str, rows: Ints) -> Objects:
        """The values of a column of text in some rows."""
        values = self.table[column].array.take(rows)
        if isinstance(values, pd.Categorical) and len(values) < len(values.categories):
            # Only the few categories that occur are turned into Python's strings.
            values = values.categories.array.take(values.codes, allow_fill=True)
        return np.asarray(values, dtype=object)

    def is_one_of(self, column: str, *values: str) -> Bools:
        """Whether each row has one of some values in a column."""
        return one_of(self.table[column], *values)

    def with_columns(self, **columns: Any) -> "Streets":
        """The same lines, with some columns added or replaced."""
        return replace(self, table=self.table.assign(**columns))

    def to_frame(self) -> gpd.GeoDataFrame:
        """The graph with plain text and LineStrings."""
        categories = self.table.select_dtypes("category")
        plain = self.table.astype(dict.fromkeys(categories, "str"))
        return gpd.GeoDataFrame(plain, geometry=self.lines, crs=self.crs)

    @property
    def lines(self) -> Objects:
        """Each row's LineString."""
        return self.geometry.shapes

    @property
    def exposures(self) -> list[str]:
        """Those of noise, air and heat for which the graph has levels."""
        return [exposure for exposure, column in LEVELS.items() if column in self.table]

    @property
    def street_m(self) -> Floats:
        """Each row's length, or 0 on a funicular or a ferry."""
        return np.where(self.is_one_of("kind", *VEHICLES), 0.0, self["length_m"])

    @cached_property
    def nodes(self) -> int:
        """How many nodes there are."""
        return int(max(self["u"].max(), self["v"].max())) + 1

    @cached_property
    def node_xy(self) -> Floats:
        """The coordinates of the nodes, with the shape (nodes, 2)."""
        points = self.geometry.xy
        start = self.geometry.start
        xy = np.zeros((self.nodes, 2))
        xy[self["u"]] = points[start[:-1]]
        xy[self["v"]] = points[start[1:] - 1]
        return xy

    @cached_property
    def twin(self) -> Ints:
        """For each row, its twin or NO_TWIN.

        A directed layer draws a two-way street as two one-way rows, which are twins.
        """
        twin = np.full(len(self), NO_TWIN)
        rows = np.flatnonzero(self["oneway"])
        u = self["u"][rows]
        v = self["v"][rows]
        if not np.isin(u * self.nodes + v, v * self.nodes + u).any():
            return twin

        arcs = pd.DataFrame({"row": rows, "u": u, "v": v})
        arcs["length_m"] = self["length_m"][rows].round(3)
        arcs = arcs[arcs["u"] != arcs["v"]].drop_duplicates(["u", "v", "length_m"])
        pairs = arcs.merge(arcs, left_on=["u", "v", "length_m"], right_on=["v", "u", "length_m"])
        twin[pairs["row_x"]] = pairs["row_y"]
        return twin

    @cached_property
    def is_second_twin(self) -> Bools:
        """True for one row of each pair of twins. Without those rows, each street stands once."""
        return np.asarray((self.twin != NO_TWIN) & (self["u"] > self["v"]))

    @cached_property
    def degree(self) -> Ints:
        """How many streets meet at each node. A pair of twins counts once."""
        counted = ~self.is_second_twin
        return degrees(self["u"][counted], self["v"][counted], self.nodes)

    def snap(self, points: Objects, among: Bools | None = None) -> tuple[StreetPositions, Floats]:
        """Finds the nearest position on the streets to each of some points.

        Args:
            points: Points in the graph's CRS.
            among: For each row, whether it may be chosen. Default: all. A funicular or a ferry
                is never chosen.

        Returns:
            The positions, and each point's distance from its position in metres.
        """
        rows, index = self._spatial_index(among)
        (point, found), distance_m = index.query_nearest(points, return_distance=True)
        row = rows[found]
        at = share_at(self.lines[row], points[point])

        # Between streets that are equally near, position decides, and not the order of the rows.
        x, y = point_at(self.lines[row], at).round(3).T
        order = np.lexsort((x, y, point))
        _, first_of_point = np.unique(point[order], return_index=True)
        chosen = order[first_of_point]
        return StreetPositions(row[chosen], at[chosen]), distance_m[chosen]

    def height_m(self, positions: StreetPositions) -> Floats:
        """The height of some positions, interpolated between the ends of their rows."""
        at_u_m = self["height_u_m"][positions.row]
        at_v_m = self["height_v_m"][positions.row]
        return np.asarray(at_u_m * (1 - positions.at) + at_v_m * positions.at)

    def _spatial_index(self, among: Bools | None) -> tuple[Ints, shapely.STRtree]:
        key = b"" if among is None else np.packbits(among).tobytes()
        if key not in self._indexes:
            is_street = ~self.is_one_of("kind", *VEHICLES)
            rows = np.flatnonzero(is_street if among is None else is_street & among)
            self._indexes[key] = (rows, shapely.STRtree(self.lines[rows]))
        return self._indexes[key]


def one_of(column: pd.Series, *values: object) -> Bools:
    """As `isin`, but faster for categories, since it looks at each category only once."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return np.isin(column.to_numpy(), np.array(values))
    is_listed = [category in values for category in column.dtype.categories.tolist()]
    # A missing value has the code -1, which picks the False at the end.
    return np.asarray(np.array([*is_listed, False]).take(column.array.codes))


def read_streets(source: Source) -> Streets:
    """Reads a graph that graph.Build wrote, or a GeoParquet or GeoPackage with the same columns."""
    with open_data(source, (Kind.PARQUET, Kind.GEOPACKAGE), _NEEDED) as data:
        frame = read_table(source, data).frame.reset_index(drop=True)

    lacking = [column for column in (*_REQUIRED, "geometry") if column not in frame]
    if lacking:
        raise source.error(f"it has no column {some(lacking)}, but {_NEEDED} is needed here.")
    if not isinstance(frame, gpd.GeoDataFrame) or frame.crs is None or not frame.crs.is_projected:
        raise source.error(f"its lines are not in a projected crs, but {_NEEDED} is needed here.")
    is_line = shapely.get_type_id(np.asarray(frame.geometry)) == shapely.GeometryType.LINESTRING
    if not is_line.all() or frame.is_empty.any():
        raise source.error(f"not every row is one line, but {_NEEDED} is needed here.")

    levels = [column for column in LEVELS.values() if column in frame]
    has_blanks = frame[list(_REQUIRED)].isna().any(axis=None)
    is_finite = np.isfinite(frame[["length_m", "rise_m", *levels]]).all(axis=None)
    if has_blanks or not is_finite or (frame["length_m"] < 0).any():
        raise source.error(
            "a segment lacks a node, a length, a rise, a kind or a level, or has a negative length."
        )
    return as_streets(frame)


def as_streets(frame: gpd.GeoDataFrame) -> Streets:
    """Numbers a frame's nodes from 0, and fills in the columns that a graph may lack."""
    _, (u, v) = np.unique([frame["u"], frame["v"]], return_inverse=True)
    columns = {"u": u, "v": v, "oneway": frame["oneway"].astype(bool)}
    for column, default in _OPTIONAL.items():
        columns[column] = frame[column].fillna(default) if column in frame else default

    table = pd.DataFrame(frame.drop(columns="geometry")).assign(**columns)
    texts = table.select_dtypes(["object", "str"])
    table = table.astype(dict.fromkeys(texts, "category"))
    return Streets(table, Lines.of(np.asarray(frame.geometry)), frame.crs)


def write_streets(streets: Streets, stem: Path) -> Path:
    """Writes the graph as GeoParquet."""
    return write_line_parquet(streets.table, streets.geometry, streets.crs, stem)
