"""The road network: directed links between nodes, as MATSim has it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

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
NO_OSM_ID = 0  # OpenStreetMap never uses this id, whereas its editors do use negative ones.


class TurnRestriction(NamedTuple):
    """One entry of MATSim's disallowedNextLinks. Links are given by their positions.

    After `link`, the mode may not drive all of `next_links` in that order. A plain banned turn
    has one next link, and a restriction by way of other streets has several.
    """

    link: int
    next_links: tuple[int, ...]
    mode: str = CAR


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes and directed links. Each array from `ids` on has one value for each link."""

    node_ids: Objects
    xy: Floats  # The nodes' coordinates in metres, with shape (nodes, 2).
    ids: Objects
    tail: Ints  # The position of the node at which the link begins.
    head: Ints  # The position of the node at which it ends.
    length_m: Floats
    speed_ms: Floats  # The free-flow speed in metres a second.
    flow_per_s: Floats  # The flow capacity in vehicles a second.
    lanes: Floats
    modes: Objects  # Such as "car,pt".
    road_type: Objects  # HBEFA's road type, or "".
    drawn: Objects  # The LineString of a link that bends, or None for a straight one.
    crs: CRS | None = None
    cell_m: float = 7.5  # The length of lane that a standing car takes.
    # Links' attributes such as accesstime_car in seconds, with NaN where a link lacks one.
    walk_s: Mapping[str, Floats] = field(default_factory=dict)
    turn_restrictions: tuple[TurnRestriction, ...] = ()
    speed_factor: float = 1.0  # What the speed limits were multiplied by to give speed_ms.

    # What OpenStreetMap says of each link's street. A column that is left out is unknown.
    name: Objects = field(default_factory=lambda: np.zeros(0, object))  # Or "".
    osm_id: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # Or NO_OSM_ID.
    highway: Objects = field(default_factory=lambda: np.zeros(0, object))  # Or "".
    tunnel: Bools = field(default_factory=lambda: np.zeros(0, bool))
    bridge: Bools = field(default_factory=lambda: np.zeros(0, bool))

    def __post_init__(self) -> None:
        unknown = {"name": "", "osm_id": NO_OSM_ID, "highway": "", "tunnel": False, "bridge": False}
        for column, value in unknown.items():
            given = getattr(self, column)
            if len(given) == 0:
                object.__setattr__(self, column, np.full(len(self), value, given.dtype))
            elif len(given) != len(self):
                raise ValueError(f"{column} has {len(given)} values for {len(self)} links.")

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each link's position, by its id."""
        return {link: position for position, link in enumerate(self.ids)}

    @cached_property
    def middle(self) -> Floats:
        """The point half way along each link, with shape (links, 2)."""
        middle = (self.xy[self.tail] + self.xy[self.head]) / 2
        bends = ~shapely.is_missing(self.drawn)
        halfway = shapely.line_interpolate_point(self.drawn[bends], 0.5, normalized=True)
        middle[bends] = shapely.get_coordinates(halfway)
        return middle

    @cached_property
    def shapes(self) -> Objects:
        """Each link's LineString."""
        ends = np.stack([self.xy[self.tail], self.xy[self.head]], axis=1)
        return np.where(shapely.is_missing(self.drawn), shapely.linestrings(ends), self.drawn)

    @property
    def free_s(self) -> Floats:
        """Each link's free-flow travel time in seconds."""
        return self.length_m / self.speed_ms

    def street_table(self) -> pd.DataFrame:
        """The columns name, osm_id, highway, tunnel and bridge, with a row for each link.

        An unknown name or highway is "", and an unknown osm_id is missing.
        """
        osm_id = pd.Series(self.osm_id, dtype="Int64").mask(self.osm_id == NO_OSM_ID)
        columns = {
            "name": self.name,
            "osm_id": osm_id,
            "highway": self.highway,
            "tunnel": self.tunnel,
            "bridge": self.bridge,
        }
        return pd.DataFrame(columns)

    def crs_for(self, layer: Source) -> CRS:
        """The CRS into which to project a layer. A network without one cannot take layers."""
        if not self.crs:
            raise layer.error(
                'the network does not say where it lies. Give its crs, such as crs = "EPSG:32633".'
            )
        return self.crs

    def find(self, link: str) -> int:
        """The position of the link with this id."""
        position = self.index.get(link)
        if position is None:
            raise ValueError(f"link {link} is not in the network.")
        return position

    def allows(self, mode: str) -> Bools:
        """Which links the mode may use."""
        codes, mode_lists = pd.factorize(self.modes)
        is_listed = np.array([mode in map(str.strip, modes.split(",")) for modes in mode_lists])
        return np.asarray(is_listed[codes])

    def connected(self, mode: str) -> Bools:
        """The links of the mode's largest strongly connected component."""
        return largest_part(self.tail, self.head, self.allows(mode), len(self.xy))

    def main_part(self, mode: str) -> Bools:
        """Where a trip by the mode may begin if its activity names no link that allows it.

        That is the connected part, unless most links lie outside it, as in a one-way corridor.
        """
        allowed = self.allows(mode)
        connected = self.connected(mode)
        return connected if 2 * connected.sum() > allowed.sum() else allowed

    def entries(self, mode: str) -> Ints:
        """For each link, the link itself or else the nearest that the mode may use.

        At least one link must allow the mode.
        """
        entries = np.arange(len(self))
        barred = ~self.allows(mode)
        if barred.any():
            entries[barred] = self.nearest(self.middle[barred], self.main_part(mode))
        return entries

    def nearest_points(self, xy: Floats, links: Ints) -> Floats:
        """Project each point onto the straight line between its link's nodes.

        Args:
            xy: Points in metres, with shape (n, 2).
            links: The position of each point's link, with shape (n,).

        Returns:
            The nearest point of each line, with shape (n, 2).
        """
        start = self.xy[self.tail[links]]
        direction = self.xy[self.head[links]] - start
        squared_length = np.maximum((direction**2).sum(axis=1), 1e-12)
        share = ((xy - start) * direction).sum(axis=1) / squared_length
        return np.asarray(start + np.clip(share, 0, 1)[:, None] * direction)

    def nearest(self, xy: Floats, usable: Bools) -> Ints:
        """Snap points to links as MATSim does.

        It finds the nearest node, and then the nearest of the links that meet there. Of two
        that are equally near, the first is taken.

        Args:
            xy: Points in metres, with shape (n, 2).
            usable: Which links may be chosen.

        Returns:
            The position of each point's link.
        """
        links = np.flatnonzero(usable)
        ends = np.concatenate([self.head[links], self.tail[links]])
        nodes, node_of_end = np.unique(ends, return_inverse=True)
        first_at_node = offsets(node_of_end, len(nodes))
        links_by_node = np.tile(links, 2)[np.argsort(node_of_end, kind="stable")]

        _, nearest_node = KDTree(self.xy[nodes]).query(xy)
        counts = np.diff(first_at_node)[nearest_node]
        point = np.repeat(np.arange(len(xy)), counts)
        candidate = links_by_node[ranges(first_at_node[nearest_node], counts)]

        gap = xy[point] - self.nearest_points(xy[point], candidate)
        distance_m = np.hypot(*gap.T).round(6)
        nearest_first = np.lexsort((candidate, distance_m, point))
        first_of_point = np.cumsum(counts) - counts
        return np.asarray(candidate[nearest_first[first_of_point]])


def largest_part(tail: Ints, head: Ints, usable: Bools, nodes: int) -> Bools:
    """Find the strongly connected component with the most links.

    Args:
        tail: The node at which each link begins.
        head: The node at which each link ends.
        usable: Which links count.
        nodes: The number of nodes.

    Returns:
        Whether each link is usable and lies in that component.
    """
    ones = np.ones(usable.sum(), bool)
    adjacency = coo_array((ones, (tail[usable], head[usable])), shape=(nodes, nodes))
    _, component = connected_components(adjacency, connection="strong")

    is_internal = usable & (component[tail] == component[head])
    largest = np.bincount(component[tail[is_internal]], minlength=1).argmax()
    return np.asarray(is_internal & (component[tail] == largest))
