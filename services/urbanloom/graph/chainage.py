"""Streets as chains between junctions, each divided evenly into spans.

Heights are read at the ends of spans, and never at the vertices that a mapper happened to draw. So
short segments get no false slopes, and drawing a street with more vertices changes nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, Objects, ranges
from urbanloom.graph.segments import Segments
from urbanloom.routing.walking.streets import RIDES, one_of
from urbanloom.spatial.chains import Chains, find_chains

# The kinds of way that run straight from end to end, whatever the ground does in between.
FLIGHTS = ("steps", *RIDES)
CHAIN_END = -1


@dataclass(frozen=True)
class Chainage:
    """The points of all chains in order: their vertices, and the knots at which spans meet.

    Attributes:
        xyz: The coordinates of each point.
        node: Its vertex. Knots between vertices are numbered after those of the segments.
        is_knot: Whether a span begins or ends there, as one does at each end of a chain.
        segment: The segment that leads on from it, or CHAIN_END.
        backward: Whether the chain passes that segment from v to u.
    """

    xyz: Floats
    node: Ints
    is_knot: Bools
    segment: Ints
    backward: Bools

    @cached_property
    def step_m(self) -> Floats:
        """The distance from each point to the next of its chain."""
        east_m = np.diff(self.xyz[:, 0], append=0)
        north_m = np.diff(self.xyz[:, 1], append=0)
        step_m = np.sqrt(east_m**2 + north_m**2)
        step_m[self.segment == CHAIN_END] = 0
        return np.asarray(step_m)

    def stretches(self, is_break: Bools) -> tuple[Ints, Ints, Floats]:
        """Divides the chains at some points, which must include the knots.

        Returns:
            The first point of each stretch, its last point, and its length in metres.
        """
        breaks = np.flatnonzero(is_break).astype(np.int32)
        leads_on = self.segment[breaks[:-1]] != CHAIN_END
        first = breaks[:-1][leads_on]
        last = breaks[1:][leads_on]
        return first, last, np.add.reduceat(self.step_m, first)


def find_chainage(segments: Segments, span_m: Floats) -> Chainage:
    """Divides each chain evenly into as many parts as it has whole spans, or else into one.

    Args:
        segments: The streets.
        span_m: For each segment, the least length of a part. It is the same along a chain.
    """
    chains = _chains_of_one_style(segments)
    entry, leave = chains.nodes(segments.u, segments.v)
    host, share = _knots(segments, chains, span_m)
    entry_xyz = segments.xyz.take(entry[host], axis=0)
    leave_xyz = segments.xyz.take(leave[host], axis=0)
    knot_xyz = entry_xyz * (1 - share[:, None]) + leave_xyz * share[:, None]

    # The points are of three sorts: the vertex at which a chain enters a segment, the knots within
    # that segment, and a chain's last vertex. A stable sort by segment puts them in that order.
    later_points = np.concatenate([host, chains.last])
    order = np.argsort(np.concatenate([np.arange(len(entry)), later_points]), kind="stable")

    def in_order(*sorts: Objects) -> Objects:
        return np.concatenate(sorts).take(order, axis=0)

    starts_chain = np.zeros(len(entry), bool)
    starts_chain[chains.first] = True
    knot_nodes = len(segments.xyz) + np.arange(len(host))
    node = in_order(entry, knot_nodes, leave[chains.last]).astype(np.int32)
    segment = in_order(chains.edge, chains.edge[host], np.full(chains.number, CHAIN_END))
    return Chainage(
        xyz=np.concatenate([segments.xyz, knot_xyz]).take(node, axis=0),
        node=node,
        is_knot=in_order(starts_chain, np.ones(len(later_points), bool)),
        segment=segment.astype(np.int32),
        backward=in_order(chains.backward, chains.backward[later_points]),
    )


def _knots(segments: Segments, chains: Chains, span_m: Floats) -> tuple[Ints, Floats]:
    """For each knot within a chain: its segment's place in `chains`, and how far along it lies."""
    chain_m = chains.total(segments.length_m)
    whole_spans = np.floor(chain_m / span_m[chains.edge[chains.first]] + 1e-9)
    parts = np.maximum(whole_spans, 1).astype(int)
    chain = np.repeat(np.arange(chains.number), parts - 1)
    number = ranges(np.ones_like(parts), parts - 1)

    # Distances are measured along all chains, laid end to end.
    length_m = segments.length_m[chains.edge]
    passed_m = np.cumsum(length_m) - length_m
    knot_m = passed_m[chains.first][chain] + number * (chain_m / parts)[chain]
    host = np.searchsorted(passed_m, knot_m, side="right") - 1
    return host, (knot_m - passed_m[host]) / length_m[host]


def _chains_of_one_style(segments: Segments) -> Chains:
    """A chain ends where a flight or a structure begins. A one-way segment stands alone."""
    kind = segments.ways["kind"]
    flight = np.where(one_of(kind, *FLIGHTS), kind.array.codes, -1)
    structure, _ = pd.factorize(segments.ways["structure"])
    style = structure * (len(kind.array.categories) + 1) + flight + 1
    stops = segments.touching(~segments.where("direction", 0))
    return find_chains(segments.u, segments.v, style[segments.way], stops)
