"""Joins segments into directed links that run from junction to junction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.mobility.osm.segments import Segments
from urbanloom.spatial.chains import Chains, find_chains
from urbanloom.spatial.lines import Lines, join_lines

NO_LINK = -1
_LANES = ["forward_lanes", "backward_lanes"]
_SPEEDS = ["forward_kmh", "backward_kmh"]
# Ways join into one link only if they agree in all of these.
_ALIKE = ["name", "highway", "tunnel", "bridge", *_LANES, *_SPEEDS]


@dataclass(frozen=True)
class Links:
    """Directed links.

    Attributes:
        table: A row for each link. `tail` and `head` are rows of `Segments.xy`, `shape` is its
            line, and `way` is the row of the way that makes up most of it. `reverse` is the link
            that runs back along it, or NO_LINK. It also has `lanes` and `speed_kmh`.
        of_segment: The link that runs along each segment and the one that runs against it, or
            NO_LINK. Its shape is (segments, 2).
    """

    table: pd.DataFrame
    of_segment: Ints


def join_into_links(segments: Segments, ways: pd.DataFrame, junctions: Ints) -> Links:
    """Makes a link for each open direction of each run of like segments.

    Args:
        segments: Those that belong in the network.
        ways: What `roads.describe_ways` says of their ways.
        junctions: Nodes at which links must end, even if only two segments meet there.
    """
    chains = _chains(segments, ways, junctions)
    entries, exits = chains.nodes(segments.u, segments.v)
    ends = np.column_stack([entries[chains.first], exits[chains.last]])
    vertices = np.stack([segments.xy[segments.u], segments.xy[segments.v]], axis=1)[chains.edge]
    pieces = Lines(vertices.reshape(-1, 2), 2 * np.arange(len(segments) + 1))
    shapes = join_lines(pieces, chains.backward, chains.chain)

    # In each array of pairs, the first is along the chain and the second against it.
    first_way = segments.way[chains.edge[chains.first]]
    is_against_way = chains.backward[chains.first][:, None]

    def by_direction(columns: list[str]) -> Floats:
        values = ways[columns].to_numpy()[first_way]
        return np.asarray(np.where(is_against_way, values[:, ::-1], values))

    lanes = by_direction(_LANES)
    is_open = lanes > 0
    link_of_chain = np.full(is_open.shape, NO_LINK)
    link_of_chain[is_open] = np.arange(is_open.sum())
    chain, _ = np.nonzero(is_open)
    table = pd.DataFrame(
        {
            "tail": ends[is_open],
            "head": ends[:, ::-1][is_open],
            "shape": np.column_stack([shapes, shapely.reverse(shapes)])[is_open],
            "way": _longest_ways(segments, chains)[chain],
            "reverse": link_of_chain[:, ::-1][is_open],
            "lanes": lanes[is_open],
            "speed_kmh": by_direction(_SPEEDS)[is_open],
        }
    )

    pairs = link_of_chain[chains.chain]
    of_segment = np.empty((len(segments), 2), int)
    of_segment[chains.edge] = np.where(chains.backward[:, None], pairs[:, ::-1], pairs)
    return Links(table, of_segment)


def _chains(segments: Segments, ways: pd.DataFrame, junctions: Ints) -> Chains:
    group = ways.groupby(_ALIKE, sort=False, dropna=False).ngroup().to_numpy()[segments.way]
    is_stop = _changes_direction(segments, ways)
    is_stop[junctions] = True
    chains = find_chains(segments.u, segments.v, group, is_stop)

    # A link cannot end where it begins, so a loop is parted half way round.
    entries, exits = chains.nodes(segments.u, segments.v)
    is_loop = entries[chains.first] == exits[chains.last]
    if not is_loop.any():
        return chains
    half_way = (chains.first + chains.last) // 2
    is_stop[entries[chains.first[is_loop]]] = True
    is_stop[exits[half_way[is_loop]]] = True
    return find_chains(segments.u, segments.v, group, is_stop)


def _changes_direction(segments: Segments, ways: pd.DataFrame) -> Bools:
    """The nodes at which ways whose two directions differ meet head to head or tail to tail."""
    differs = ways["forward_lanes"] != ways["backward_lanes"]
    differs |= ways["forward_kmh"] != ways["backward_kmh"]
    is_directed = differs.to_numpy()[segments.way]
    leaving = np.bincount(segments.u[is_directed], minlength=len(segments.xy))
    arriving = np.bincount(segments.v[is_directed], minlength=len(segments.xy))
    return np.asarray(leaving != arriving)


def _longest_ways(segments: Segments, chains: Chains) -> Ints:
    parts = pd.DataFrame(
        {
            "chain": chains.chain,
            "way": segments.way[chains.edge],
            "length_m": segments.length_m[chains.edge],
        }
    )
    lengths = parts.groupby(["chain", "way"], as_index=False).sum()
    longest = lengths.groupby("chain")["length_m"].idxmax()
    return np.asarray(lengths["way"].to_numpy()[longest])
