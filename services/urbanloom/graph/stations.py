"""Streets as chains between junctions, divided evenly into spans.

Heights are read at the ends of spans, never at the vertices that a mapper happened to draw. So short segments
get no false slopes, and drawing a street with more vertices changes nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urbanloom.geo.arrays import Bools, Floats, Ints, ranges
from urbanloom.graph.segments import Segments
from urbanloom.network.chains import Chains, find_chains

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
        return np.asarray(np.hypot(*np.diff(self.xyz[:, :2], axis=0, append=0).T) * (self.segment != END))

    def stretches(self, breaks: Bools) -> tuple[Ints, Ints, Floats]:
        """The first station, the last and the length of each stretch between breaks, which include the knots."""
        at = np.flatnonzero(breaks)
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
    knot_m = passed_m[chains.first][chain] + ranges(np.ones_like(parts), parts - 1) * (chain_m / parts)[chain]
    host = np.searchsorted(passed_m, knot_m, side="right") - 1
    share = ((knot_m - passed_m[host]) / length_m[host])[:, None]
    knot_xyz = segments.xyz[enter[host]] * (1 - share) + segments.xyz[leave[host]] * share

    # Knots follow the vertex that starts their segment, and a chain's last vertex follows those.
    follows, ends = np.concatenate([host, chains.last]), leave[chains.last]
    is_first = np.zeros(len(enter), bool)
    is_first[chains.first] = True
    return Stations(
        xyz=np.insert(segments.xyz[enter], follows + 1, np.concatenate([knot_xyz, segments.xyz[ends]]), axis=0),
        node=np.insert(enter, follows + 1, np.concatenate([len(segments.xyz) + np.arange(len(host)), ends])),
        is_knot=np.insert(is_first, follows + 1, True),
        segment=np.insert(chains.edge, follows + 1, np.concatenate([chains.edge[host], np.full(len(ends), END)])),
        backward=np.insert(chains.backward, follows + 1, chains.backward[follows]),
    )


def _chains_of_one_style(segments: Segments) -> Chains:
    """A chain ends where steps or a structure begin. A one-way segment stands alone."""
    ways = segments.ways
    style = ways.groupby([ways["kind"].where(ways["kind"].isin(FLIGHTS), ""), "structure"]).ngroup().to_numpy()
    return find_chains(segments.u, segments.v, style[segments.way], segments.touching(~segments.where("direction", 0)))
