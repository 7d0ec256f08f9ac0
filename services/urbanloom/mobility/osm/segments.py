"""The straight pieces of road between OpenStreetMap's nodes, and the barriers that part them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.osm.access import passable_nodes
from urbanloom.city.roads import HIGHWAY_CLASSES, NO_RANK
from urbanloom.formats.osm.objects import OsmExtract


@dataclass(frozen=True)
class Segments:
    """Segments, each pointing along its way.

    Attributes:
        position: Where each one's first vertex stands in `OsmExtract.node`. It rises.
        way: Its row in the extract's ways.
        u: The node at which it begins, as a row of `xy`.
        v: The node at which it ends.
        xy: The nodes' coordinates in metres. The extract's nodes come first, in their order.
    """

    position: Ints
    way: Ints
    u: Ints
    v: Ints
    xy: Floats

    def __len__(self) -> int:
        return len(self.position)

    @property
    def length_m(self) -> Floats:
        return np.asarray(np.hypot(*(self.xy[self.u] - self.xy[self.v]).T))

    @property
    def lines(self) -> Objects:
        return np.asarray(shapely.linestrings(np.stack([self.xy[self.u], self.xy[self.v]], axis=1)))

    def take(self, chosen: Bools) -> Self:
        """The chosen segments, with all the nodes."""
        return replace(
            self,
            position=self.position[chosen],
            way=self.way[chosen],
            u=self.u[chosen],
            v=self.v[chosen],
        )


def segments_of(extract: OsmExtract, xy: Floats) -> Segments:
    """Every segment whose two nodes the extract holds. `xy` are its nodes in metres."""
    u = extract.node[:-1]
    v = extract.node[1:]
    is_located = extract.is_located
    is_segment = (extract.way[:-1] == extract.way[1:]) & is_located[u] & is_located[v] & (u != v)
    position = np.flatnonzero(is_segment)
    return Segments(position, extract.way[position], u[position], v[position], xy)


def cut_at_barriers(
    segments: Segments, extract: OsmExtract, ways: pd.DataFrame
) -> tuple[Segments, pd.DataFrame]:
    """Parts the roads at each node that cars cannot pass, so that each side is a dead end.

    A barrier that is mapped on a junction is taken to bar the side roads, if a road of a higher
    class passes through.

    Args:
        segments: Those of the roads that cars may use.
        extract: With the nodes that `access.barrier_query` selects.
        ways: What `roads.describe_ways` says of the extract.

    Returns:
        The segments, in which each end that is cut has a node of its own; and for each such end,
        its `way` and the `node` of the extract at which it was cut.
    """
    barriers = extract.nodes_where(~passable_nodes(extract.tagged_nodes.tags, "car"))
    nodes = np.concatenate([segments.u, segments.v])
    end = np.flatnonzero(np.isin(nodes, barriers))
    ends = pd.DataFrame({"end": end, "node": nodes[end], "way": np.tile(segments.way, 2)[end]})

    rank = ways["highway"].map(HIGHWAY_CLASSES["rank"]).replace(NO_RANK, np.inf).to_numpy()
    ends["rank"] = rank[ends["way"]]
    at_node = ends.groupby("node")["rank"]
    is_highest = ends["rank"] == at_node.transform("min")
    highest_count = is_highest.groupby(ends["node"]).transform("sum")
    end_count = at_node.transform("size")
    passes_through = is_highest & (highest_count >= 2) & (highest_count < end_count)
    cut = ends[~passes_through & (end_count > 1)]

    nodes[cut["end"]] = len(segments.xy) + np.arange(len(cut))
    u, v = np.split(nodes, 2)
    xy = np.concatenate([segments.xy, segments.xy[cut["node"]]])
    return replace(segments, u=u, v=v, xy=xy), cut[["way", "node"]]
