"""The road network: directed links between nodes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Floats, Ints, Objects, offsets, ranges
from urbanloom.formats.source import Source

CAR = "car"


@dataclass(frozen=True, eq=False)
class Network:
    node_ids: Objects
    xy: Floats
    ids: Objects
    tail: Ints
    head: Ints
    length_m: Floats
    speed_ms: Floats
    flow_per_s: Floats
    lanes: Floats
    modes: Objects  # Such as "car,pt".
    road_type: Objects  # HBEFA's, or "".
    drawn: Objects  # The course of a link that bends, or None.
    crs: CRS | None = None
    cell_m: float = 7.5  # The room that a standing car takes.
    bans_turns: bool = False
    # Links' attributes such as accesstime_car, with NaN where a link lacks one.
    walk_s: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> dict[str, int]:
        return {link: position for position, link in enumerate(self.ids)}

    @cached_property
    def middle(self) -> Floats:
        middle = (self.xy[self.tail] + self.xy[self.head]) / 2
        bends = ~shapely.is_missing(self.drawn)
        middle[bends] = shapely.get_coordinates(
            shapely.line_interpolate_point(self.drawn[bends], 0.5, normalized=True)
        )
        return middle

    @cached_property
    def shapes(self) -> Objects:
        straight = shapely.linestrings(np.stack([self.xy[self.tail], self.xy[self.head]], axis=1))
        return np.where(shapely.is_missing(self.drawn), straight, self.drawn)

    @property
    def free_s(self) -> Floats:
        return self.length_m / self.speed_ms

    def crs_for(self, layer: Source) -> CRS:
        if not self.crs:
            raise layer.error(
                'the network does not say where it lies. Give its crs, such as crs = "EPSG:32633".'
            )
        return self.crs

    def find(self, link: str) -> int:
        if (position := self.index.get(link)) is None:
            raise ValueError(f"link {link} is not in the network.")
        return position

    def allows(self, mode: str) -> Bools:
        codes, lists = pd.factorize(self.modes)
        return np.asarray(
            np.array([mode in map(str.strip, modes.split(",")) for modes in lists])[codes]
        )

    def connected(self, mode: str) -> Bools:
        """The links of the mode's largest part in which every link can be reached from every other."""
        return largest_part(self.tail, self.head, self.allows(mode), len(self.xy))

    def main_part(self, mode: str) -> Bools:
        """Where a trip by the mode may begin if its activity names no link that allows it.

        That is the connected part, unless most links lie outside it, as in a one-way corridor.
        """
        allowed = self.allows(mode)
        connected = self.connected(mode)
        return connected if 2 * connected.sum() > allowed.sum() else allowed

    def entries(self, mode: str) -> Ints:
        """For each link: itself, or else the nearest that the mode may use. There must be one."""
        entries = np.arange(len(self))
        barred = ~self.allows(mode)
        if barred.any():
            entries[barred] = self.nearest(self.middle[barred], self.main_part(mode))
        return entries

    def nearest_points(self, xy: Floats, links: Ints) -> Floats:
        """For each point, the nearest one on the straight line between its link's nodes."""
        start = self.xy[self.tail[links]]
        along = self.xy[self.head[links]] - start
        share = ((xy - start) * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12)
        return np.asarray(start + np.clip(share, 0, 1)[:, None] * along)

    def nearest(self, xy: Floats, usable: Bools) -> Ints:
        """MATSim's link for each point: of the usable links at the nearest node, the first that is nearest."""
        links = np.flatnonzero(usable)
        nodes, at = np.unique(
            np.concatenate([self.head[links], self.tail[links]]), return_inverse=True
        )
        start, meeting = offsets(at, len(nodes)), np.tile(links, 2)[np.argsort(at, kind="stable")]
        node = KDTree(self.xy[nodes]).query(xy)[1]
        counts = np.diff(start)[node]
        point, link = np.repeat(np.arange(len(xy)), counts), meeting[ranges(start[node], counts)]
        distance = np.hypot(*(xy[point] - self.nearest_points(xy[point], link)).T).round(6)
        return np.asarray(link[np.lexsort((link, distance, point))[np.cumsum(counts) - counts]])


def largest_part(tail: Ints, head: Ints, usable: Bools, nodes: int) -> Bools:
    """The usable links of the largest strongly connected component."""
    arcs = coo_array(
        (np.ones(usable.sum(), bool), (tail[usable], head[usable])), shape=(nodes, nodes)
    )
    part = connected_components(arcs, connection="strong")[1]
    inside = usable & (part[tail] == part[head])
    return np.asarray(
        inside & (part[tail] == np.bincount(part[tail[inside]], minlength=1).argmax())
    )
