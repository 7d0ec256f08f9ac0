"""Streets as chains between junctions, divided evenly into spans.

Heights are read at the ends of spans, never at the vertices that a mapper happened to draw. So short segments
get no false slopes, and drawing a street with more vertices changes nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, Objects, ranges
from urbanloom.graph.segments import Segments
from urbanloom.routing.walking.streets import one_of
from urbanloom.spatial.chains import Chains, find_chains

FLIGHTS = ("steps", "escalator", "lift")
END = -1


@dataclass(frozen=True)
class Stations:
    """The vertices of all chains in order, and among them the knots, at which spans begin and end."""

    xyz: Floats
    node: Ints
    is_knot: Bools
    segment: Ints  # The segment that leads on from here, or END at a chain's end.
    backward: Bools  # Whether the chain passes that segment from v to u.

    @cached_property
    def step_m(self) -> Floats:
        """The distance to the next station of the chain."""
        east_m, north_m = (np.diff(axis, append=0) for axis in self.xyz.T[:2])
        return np.asarray(np.sqrt(east_m**2 + north_m**2) * (self.segment != END))

    def stretches(self, breaks: Bools) -> tuple[Ints, Ints, Floats]:
        """The first station, the last and the length of each stretch between breaks, which include the knots."""
        at = np.flatnonzero(breaks).astype(np.int32)
        leads_on = self.segment[at[:-1]] != END
        first, last = at[:-1][leads_on], at[1:][leads_on]
        return first, last, np.add.reduceat(self.step_m, first)


def find_stations(segments: Segments, span_m: Floats) -> Stations:
    """Each chain is divided into parts of one to two spans. `span_m` is by segment, and alike along a chain."""
    chains = _chains_of_one_style(segments)
    enter, leave = chains.nodes(segments.u, segments.v)
    length_m, chain_m = segments.length_m[chains.edge], chains.total(segments.length_m)
    parts = np.maximum(np.floor(chain_m / span_m[chains.edge[chains.first]] + 1e-9), 1).astype(int)
    chain = np.repeat(np.arange(chains.number), parts - 1)
    passed_m = np.cumsum(length_m) - length_m
    knot_m = (
        passed_m[chains.first][chain]
        + ranges(np.ones_like(parts), parts - 1) * (chain_m / parts)[chain]
    )
    host = np.searchsorted(passed_m, knot_m, side="right") - 1
    share = ((knot_m - passed_m[host]) / length_m[host])[:, None]
    knot_xyz = (
        segments.xyz.take(enter[host], axis=0) * (1 - share)
        + segments.xyz.take(leave[host], axis=0) * share
    )

    # Knots follow the vertex that starts their segment, and a chain's last vertex follows those.
    follows, ends = np.concatenate([host, chains.last]), leave[chains.last]
    order = np.argsort(np.concatenate([np.arange(len(enter)), follows]), kind="stable")
    is_first = np.zeros(len(enter), bool)
    is_first[chains.first] = True

    def in_order(*parts: Objects) -> Objects:
        return np.concatenate(parts).take(order, axis=0)

    node = in_order(enter, len(segments.xyz) + np.arange(len(host)), ends).astype(np.int32)
    return Stations(
        xyz=np.concatenate([segments.xyz, knot_xyz]).take(node, axis=0),
        node=node,
        is_knot=in_order(is_first, np.ones(len(follows), bool)),
        segment=in_order(chains.edge, chains.edge[host], np.full(len(ends), END)).astype(np.int32),
        backward=in_order(chains.backward, chains.backward[follows]),
    )


def _chains_of_one_style(segments: Segments) -> Chains:
    """A chain ends where steps or a structure begin. A one-way segment stands alone."""
    ways = segments.ways
    flight = np.select([one_of(ways["kind"], kind) for kind in FLIGHTS], range(1, len(FLIGHTS) + 1))
    style = flight + (len(FLIGHTS) + 1) * pd.factorize(ways["structure"])[0]
    return find_chains(
        segments.u,
        segments.v,
        style[segments.way],
        segments.touching(~segments.where("direction", 0)),
    )
