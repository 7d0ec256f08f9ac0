"""Raw streets as straight segments between vertices, before heights."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.routing.walking.streets import one_of
from urbanloom.spatial.chains import degrees

# Lines at one place meet if their heights differ by no more than this.
SAME_LEVEL_M = 2.0
# The heights of inhabited land. Files often leave a value such as -9999 undeclared, and it must not become a cliff.
LAND_M = (-450, 6000)
_AT_A_VERTEX_M = 0.01


@dataclass(frozen=True)
class Segments:
    crs: CRS
    ways: pd.DataFrame  # What graph.ways.classify says of each way.
    xyz: Floats  # Of each vertex. Heights are NaN unless the lines had them.
    # For each segment, in the direction of its way:
    u: Ints
    v: Ints
    way: Ints

    @cached_property
    def length_m(self) -> Floats:
        x, y, _ = self.xyz.T
        return np.asarray(np.sqrt((x[self.v] - x[self.u]) ** 2 + (y[self.v] - y[self.u]) ** 2))

    @property
    def degree(self) -> Ints:
        return degrees(self.u, self.v, len(self.xyz))

    def lines(self, chosen: Bools | Ints | slice = slice(None)) -> Objects:
        return np.asarray(
            shapely.linestrings(
                np.stack([self.xyz[self.u[chosen], :2], self.xyz[self.v[chosen], :2]], axis=1)
            )
        )

    def where(self, column: str, *values: object) -> Bools:
        """The segments whose way has one of these values."""
        return one_of(self.ways[column], *values)[self.way]

    def near(self, chosen: Bools) -> Bools:
        """A quick sieve: the segments that may come within a metre of the chosen ones."""
        length_m, (x, y, _) = self.length_m, self.xyz.T
        if not chosen.any() or (size_m := max(length_m[chosen].max(), 50) + 1) > 1000:
            return np.full(len(chosen), chosen.any())
        # Two short segments that meet start at most two cells apart.
        cell = (x[self.u] // size_m).astype(int) * 2**24 + (y[self.u] // size_m).astype(int)
        around = np.add.outer(
            np.unique(cell[chosen]), np.add.outer(np.arange(-2, 3) * 2**24, np.arange(-2, 3))
        )
        return np.asarray(pd.Index(cell).isin(around.ravel()) | (length_m >= size_m))

    def touching(self, chosen: Bools) -> Bools:
        """The vertices of some segments."""
        return degrees(self.u[chosen], self.v[chosen], len(self.xyz)) > 0

    def parts(self, among: Bools | slice = slice(None)) -> Ints:
        """Each vertex's connected part, over all segments or some."""
        return connected_parts(self.u[among], self.v[among], len(self.xyz))

    def only(self, kept: Bools | Ints) -> "Segments":
        return replace(self, u=self.u[kept], v=self.v[kept], way=self.way[kept])

    def plus(self, u: Ints, v: Ints, way: Ints) -> "Segments":
        return replace(
            self,
            u=np.concatenate([self.u, u]),
            v=np.concatenate([self.v, v]),
            way=np.concatenate([self.way, way]),
        )

    def split(self, segment: Ints, at: Floats) -> tuple["Segments", Ints]:
        """Put a vertex at a share of the length of some segments, and say which vertex each is."""
        length_m = self.only(segment).length_m
        from_u_m = at * length_m
        at_u = from_u_m <= _AT_A_VERTEX_M
        inside = ~at_u & (length_m - from_u_m > _AT_A_VERTEX_M)
        cuts, cut = np.unique(segment[inside] + 1j * at[inside], return_inverse=True)
        vertex = np.where(at_u, self.u[segment], self.v[segment])
        vertex[inside] = len(self.xyz) + cut
        which, share, new = (
            cuts.real.astype(int),
            cuts.imag[:, None],
            len(self.xyz) + np.arange(len(cuts)),
        )
        xyz = np.concatenate(
            [self.xyz, self.xyz[self.u[which]] * (1 - share) + self.xyz[self.v[which]] * share]
        )
        u = np.insert(self.u, which + 1, new)
        v = np.insert(self.v, which, new)
        way = np.insert(self.way, which, self.way[which])
        return replace(self, xyz=xyz, u=u, v=v, way=way), vertex

    def merged(self, these: Ints, those: Ints) -> "Segments":
        """Make one vertex of each pair."""
        vertices, pairs = np.unique([these, those], return_inverse=True)
        part = connected_parts(pairs[0], pairs[1], len(vertices))
        # The vertex that most segments use stays in its place.
        order = np.lexsort((*self.xyz[vertices].T, self.degree[vertices], part))
        kept = np.arange(len(self.xyz))
        kept[vertices] = vertices[order[np.flatnonzero(np.diff(part[order], append=-1))][part]]
        return replace(self, u=kept[self.u], v=kept[self.v])


def connected_parts(u: Ints, v: Ints, nodes: int) -> Ints:
    links = coo_array((np.ones(len(u), bool), (u, v)), shape=(nodes, nodes))
    return np.asarray(connected_components(links, directed=False)[1])
