"""Streets as straight segments between vertices, which is their form until they have heights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.formats.osm.objects import text_dtype
from urbanloom.routing.walking.streets import one_of
from urbanloom.spatial.chains import degrees

# Lines at one place meet if their heights differ by no more than this.
SAME_LEVEL_M = 2.0
# The heights of inhabited land. Files often leave a code such as -9999 undeclared, and it must not
# become a cliff.
LAND_M = (-450, 6000)
_AT_A_VERTEX_M = 0.01
# The cells of the grid that `near` uses.
_LEAST_CELL_M = 50
_MOST_CELL_M = 1000
_CELLS_PER_COLUMN = 2**24


class Arms(NamedTuple):
    """The ends of the segments that meet at some vertices.

    Attributes:
        vertex: The vertex at which each arm lies.
        segment: Its segment.
        side: 0 if the vertex is the segment's u, and 1 if it is its v.
    """

    vertex: Ints
    segment: Ints
    side: Ints

    def only(self, kept: Bools | Ints) -> "Arms":
        return Arms(self.vertex[kept], self.segment[kept], self.side[kept])


@dataclass(frozen=True)
class Segments:
    """Straight segments. A method that changes them returns new ones, and renumbers no vertex.

    Attributes:
        crs: A CRS that measures true metres.
        ways: What `classify_ways` says of each way.
        xyz: The coordinates of each vertex. Heights are NaN unless the lines had them.
        u: The vertex at which each segment starts, in the direction of its way.
        v: The vertex at which it ends.
        way: Its row in `ways`.
    """

    crs: CRS
    ways: pd.DataFrame
    xyz: Floats
    u: Ints
    v: Ints
    way: Ints

    @cached_property
    def length_m(self) -> Floats:
        """Each segment's length on the map."""
        east_m, north_m, _ = (self.xyz.take(self.v, axis=0) - self.xyz.take(self.u, axis=0)).T
        return np.asarray(np.sqrt(east_m**2 + north_m**2))

    @property
    def street_m(self) -> Floats:
        """Each segment's length, or 0 on a funicular or a ferry."""
        return np.where(self.where("kind", *VEHICLES), 0.0, self.length_m)

    @property
    def degree(self) -> Ints:
        """How many segments meet at each vertex."""
        return degrees(self.u, self.v, len(self.xyz))

    def lines(self, chosen: Bools | Ints | slice = slice(None)) -> Objects:
        """A LineString for each of some segments."""
        ends = np.column_stack([self.u[chosen], self.v[chosen]])
        return np.asarray(shapely.linestrings(self.xyz.take(ends, axis=0)[:, :, :2]))

    def points(self, vertices: Bools | Ints) -> Objects:
        """A Point for each of some vertices."""
        return np.asarray(shapely.points(self.xyz[vertices, :2]))

    def where(self, column: str, *values: object) -> Bools:
        """The segments whose way has one of some values in a column."""
        return one_of(self.ways[column], *values).take(self.way)

    def near(self, chosen: Bools) -> Bools:
        """A quick sieve for the segments that may come within a metre of the chosen ones."""
        if not chosen.any():
            return np.zeros(len(chosen), bool)
        cell_m = max(self.length_m[chosen].max(), _LEAST_CELL_M) + 1
        if cell_m > _MOST_CELL_M:
            return np.ones(len(chosen), bool)

        # Two segments that are shorter than a cell, and meet, start at most two cells apart.
        start = self.xyz.take(self.u, axis=0)
        column = np.floor(start[:, 0] / cell_m).astype(int)
        row = np.floor(start[:, 1] / cell_m).astype(int)
        cell = column * _CELLS_PER_COLUMN + row
        shifts = np.arange(-2, 3)
        neighbourhood = np.add.outer(shifts * _CELLS_PER_COLUMN, shifts)
        cells_around = np.add.outer(np.unique(cell[chosen]), neighbourhood).ravel()
        return np.asarray(pd.Index(cell).isin(cells_around) | (self.length_m >= cell_m))

    def nearest(self, xy: Floats, among: Bools, within_m: float) -> tuple[Ints, Floats]:
        """Finds the nearest of some segments to each of a few points.

        Returns:
            The segments and their distances, which are -1 and infinite if none is `within_m`.
        """
        nearest = np.full(len(xy), -1)
        distance_m = np.full(len(xy), np.inf)
        if not len(xy) or not among.any():
            return nearest, distance_m

        # Making lines is slow, so only the segments that start near enough are considered.
        reach_m = self.length_m[among] + within_m
        start_m, _ = KDTree(xy).query(
            self.xyz[self.u[among], :2], distance_upper_bound=reach_m.max()
        )
        around = np.flatnonzero(among)[start_m <= reach_m]

        (point, found), found_m = shapely.STRtree(self.lines(around)).query_nearest(
            shapely.points(xy), max_distance=within_m, return_distance=True, all_matches=False
        )
        nearest[point] = around[found]
        distance_m[point] = found_m
        return nearest, distance_m

    def touching(self, chosen: Bools) -> Bools:
        """The vertices of some segments."""
        is_touched = np.zeros(len(self.xyz), bool)
        is_touched[self.u[chosen]] = True
        is_touched[self.v[chosen]] = True
        return is_touched

    def arms(self, vertices: Ints) -> Arms:
        """The ends of segments at some vertices, sorted by vertex."""
        is_wanted = np.zeros(len(self.xyz), bool)
        is_wanted[vertices] = True
        starting = np.flatnonzero(is_wanted.take(self.u))
        ending = np.flatnonzero(is_wanted.take(self.v))
        segment = np.append(starting, ending)
        side = np.repeat([0, 1], [len(starting), len(ending)])
        vertex = np.where(side == 0, self.u[segment], self.v[segment])
        return Arms(vertex, segment, side).only(np.argsort(vertex, kind="stable"))

    def parts(self, among: Bools | slice = slice(None)) -> Ints:
        """The connected component of each vertex, over all segments or some."""
        return connected_parts(self.u[among], self.v[among], len(self.xyz))

    def only(self, kept: Bools | Ints) -> "Segments":
        """Some of the segments."""
        if kept.dtype == bool:
            kept = np.flatnonzero(kept)
        chosen = replace(self, u=self.u[kept], v=self.v[kept], way=self.way[kept])
        if "length_m" in vars(self):
            # This fills the cached property, so that the lengths are not measured again.
            vars(chosen)["length_m"] = self.length_m[kept]
        return chosen

    def plus(self, u: Ints, v: Ints, way: Ints) -> "Segments":
        """These segments, and some more."""
        return replace(
            self,
            u=np.concatenate([self.u, u]),
            v=np.concatenate([self.v, v]),
            way=np.concatenate([self.way, way]),
        )

    def plus_vertices(self, xyz: Floats) -> tuple["Segments", Ints]:
        """Adds vertices, and gives their numbers."""
        added = len(self.xyz) + np.arange(len(xyz))
        return replace(self, xyz=np.concatenate([self.xyz, xyz])), added

    def plus_ways(self, like: Ints, **changes: Any) -> tuple["Segments", Ints]:
        """Adds a copy of each of some ways, with some columns changed, and gives their numbers."""
        count = len(self.ways)
        ways = self.ways.take(np.concatenate([np.arange(count), like])).reset_index(drop=True)
        for name, values in changes.items():
            column = ways[name].array
            if isinstance(column, pd.Categorical):
                words = sorted({*column.categories, *values})
                column = column.set_categories(text_dtype(words).categories)
            column = column.copy()
            column[count:] = values
            ways[name] = column
        return replace(self, ways=ways), count + np.arange(len(like))

    def with_arms_at(self, arms: Arms, vertex: Ints) -> "Segments":
        """Moves some ends of segments to other vertices."""
        ends = np.stack([self.u, self.v])
        ends[arms.side, arms.segment] = vertex
        u, v = ends
        return replace(self, u=u, v=v)

    def split(self, segment: Ints, at: Floats) -> tuple["Segments", Ints]:
        """Puts a vertex at a share of the length of some segments, and gives those vertices."""
        length_m = self.only(segment).length_m
        from_u_m = at * length_m
        is_at_u = from_u_m <= _AT_A_VERTEX_M
        is_inside = ~is_at_u & (length_m - from_u_m > _AT_A_VERTEX_M)

        # Complex numbers sort by their real part first, so each stands for a segment and a share.
        cuts, cut = np.unique(segment[is_inside] + 1j * at[is_inside], return_inverse=True)
        cut_segment = cuts.real.astype(int)
        share = cuts.imag[:, None]
        xyz = self.xyz[self.u[cut_segment]] * (1 - share) + self.xyz[self.v[cut_segment]] * share
        extended, added = self.plus_vertices(xyz)

        vertex = np.where(is_at_u, self.u[segment], self.v[segment])
        vertex[is_inside] = added[cut]
        u = np.insert(self.u, cut_segment + 1, added)
        v = np.insert(self.v, cut_segment, added)
        way = np.insert(self.way, cut_segment, self.way[cut_segment])
        return replace(extended, u=u, v=v, way=way), vertex

    def merged(self, these: Ints, those: Ints) -> "Segments":
        """Makes one vertex of each pair. The vertex that most segments use stays in its place."""
        vertices, (first, second) = np.unique([these, those], return_inverse=True)
        group = connected_parts(first, second, len(vertices))
        order = np.lexsort((*self.xyz[vertices].T, self.degree[vertices], group))
        last_of_group = np.flatnonzero(np.diff(group[order], append=-1))
        survivor = vertices[order[last_of_group]]

        renumbered = np.arange(len(self.xyz))
        renumbered[vertices] = survivor[group]
        return replace(self, u=renumbered[self.u], v=renumbered[self.v])


def connected_parts(u: Ints, v: Ints, nodes: int) -> Ints:
    """The connected component of each node of an undirected graph."""
    links = coo_array((np.ones(len(u), bool), (u, v)), shape=(nodes, nodes))
    _, part = connected_components(links, directed=False)
    return np.asarray(part)
