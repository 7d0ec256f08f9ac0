"""The streets as directed arcs, cut wherever a place or an asset joins them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.routing.walking.costs import Costs
from urbanloom.routing.walking.streets import NO_TWIN, StreetPositions, Streets
from urbanloom.spatial.lines import Lines, join_lines, parts_of

_AT_A_NODE_M = 1e-6


class Effects(NamedTuple):
    """What assets do to arcs, sorted by asset. No effect makes any measure larger.

    Attributes:
        asset: The asset that has each effect.
        arc: The arc on which it acts.
        opens: Whether that arc is closed unless the asset is built.
        start: The built share of the asset at which the effect begins to set in.
        stop: The built share at which it is complete.
        change: What it then adds to the arc's measures, with the shape (effects, measures).
    """

    asset: Ints
    arc: Ints
    opens: Bools
    start: Floats
    stop: Floats
    change: Floats

    def only(self, kept: Bools | Ints) -> "Effects":
        """Some of the effects."""
        return Effects._make(column[kept] for column in self)

    def apply(self, shares: Floats, measures: Floats, is_open: Bools) -> tuple[Floats, Bools]:
        """Builds a share of each asset.

        Args:
            shares: The built share of each asset, from 0 to 1.
            measures: The measures of the arcs before, with the shape (arcs, measures).
            is_open: Whether each arc was open before.

        Returns:
            New arrays of the measures and of whether each arc is open.
        """
        active = self.only(shares[self.asset] > 0)
        progress = (shares[active.asset] - active.start) / (active.stop - active.start)
        progress = np.clip(progress, 0, 1)
        changes = [
            np.bincount(active.arc, change * progress, len(measures)) for change in active.change.T
        ]

        is_open = is_open.copy()
        is_open[active.arc[active.opens]] = True
        return np.maximum(measures + np.column_stack(changes), 0), is_open


@dataclass(frozen=True)
class Layout:
    """Directed arcs. An arc is a part of one line, walked in one direction.

    Attributes:
        names: The names of the measures, such as "effort_s".
        nodes: How many nodes there are. The graph's own come first, and then the cuts.
        tail: The node at which each arc starts.
        head: The node at which it ends.
        measures: What passing it costs, with the shape (arcs, names).
        is_open: Whether the walker can pass it.
        lines: The lines of the graph's rows, and then those of assets such as lifts.
        line: The line of each arc.
        start: The share of that line's length at which the arc's part starts.
        stop: The share at which it stops, which is above `start`.
        backward: Whether the arc runs from `stop` to `start`.
        effects: What the assets that are not yet built would do.
    """

    names: tuple[str, ...]
    nodes: int
    tail: Ints
    head: Ints
    measures: Floats
    is_open: Bools
    lines: Objects
    line: Ints
    start: Floats
    stop: Floats
    backward: Bools
    effects: Effects

    def along_line(self, arcs: Ints, share: Floats) -> Floats:
        """Converts a share of the way along each arc to a share of its line."""
        from_start = np.where(self.backward[arcs], 1 - share, share)
        return np.asarray(self.start[arcs] + (self.stop[arcs] - self.start[arcs]) * from_start)

    def draw_parts(self, arcs: Ints, begin: Floats, end: Floats) -> shapely.LineString:
        """The line of one path, which walks each of its arcs from a share `begin` to `end`."""
        low, high = np.sort([self.along_line(arcs, begin), self.along_line(arcs, end)], axis=0)
        parts = Lines.of(parts_of(self.lines[self.line[arcs]], low, high))
        return join_lines(parts, self.backward[arcs], np.zeros(len(arcs), int))[0]

    def draw(self, arcs: Ints, path: Ints) -> Objects:
        """The line of each path. `arcs` are in walking order, and `path` rises from 0."""
        distinct, which = np.unique(arcs, return_inverse=True)
        parts = parts_of(self.lines[self.line[distinct]], self.start[distinct], self.stop[distinct])
        return join_lines(Lines.of(parts).take(which), self.backward[arcs], path)


def lay_out(streets: Streets, costs: Costs, positions: StreetPositions) -> tuple[Layout, Ints]:
    """Cuts the rows into pieces at some positions, and makes two arcs of each piece.

    Args:
        streets: The graph.
        costs: One walker's costs, of which each piece takes its share by length.
        positions: Where there must be a node.

    Returns:
        The layout, and the node of each position. Of P pieces, piece p is the arc p forward and
        the arc p + P back.
    """
    row_m = streets["length_m"][positions.row]
    from_u_m = positions.at * row_m
    is_at_u = from_u_m <= _AT_A_NODE_M
    is_inside = ~is_at_u & (row_m - from_u_m > _AT_A_NODE_M)

    # Complex numbers sort by their real part first, so each stands for a row and a share of it.
    wanted = positions.row[is_inside] + 1j * positions.at[is_inside]
    cuts, cut = np.unique(wanted, return_inverse=True)
    node = np.where(is_at_u, streets["u"][positions.row], streets["v"][positions.row])
    node[is_inside] = streets.nodes + cut

    new_nodes = streets.nodes + np.arange(len(cuts))
    cut_row, cut_at, cut_node = _on_twins_too(streets, cuts.real.astype(int), cuts.imag, new_nodes)

    # Each cut ends one piece and starts the next.
    row = np.insert(np.arange(len(streets)), cut_row + 1, cut_row)
    start = np.insert(np.zeros(len(streets)), cut_row + 1, cut_at)
    stop = np.insert(np.ones(len(streets)), cut_row, cut_at)
    u = np.insert(streets["u"], cut_row + 1, cut_node)
    v = np.insert(streets["v"], cut_row, cut_node)

    row_measures = np.concatenate([costs.forward[row], costs.backward[row]])
    nothing = np.zeros(0, int)
    layout = Layout(
        names=costs.names,
        nodes=streets.nodes + len(cuts),
        tail=np.concatenate([u, v]),
        head=np.concatenate([v, u]),
        measures=row_measures * np.tile(stop - start, 2)[:, None],
        is_open=np.concatenate([costs.open_forward[row], costs.open_backward[row]]),
        lines=streets.lines,
        line=np.tile(row, 2),
        start=np.tile(start, 2),
        stop=np.tile(stop, 2),
        backward=np.repeat([False, True], len(row)),
        effects=whole_effects(nothing, nothing, np.zeros((0, len(costs.names)))),
    )
    return layout, node


def whole_effects(asset: Ints, arc: Ints, change: Floats, *, opens: bool = False) -> Effects:
    """Effects that grow evenly with the built share of their asset."""
    count = len(arc)
    return Effects(asset, arc, np.full(count, opens), np.zeros(count), np.ones(count), change)


def _on_twins_too(streets: Streets, row: Ints, at: Floats, node: Ints) -> tuple[Ints, Floats, Ints]:
    """Repeats each cut on its row's twin, and sorts all cuts by position."""
    twin = streets.twin[row]
    has_twin = twin != NO_TWIN
    row = np.concatenate([row, twin[has_twin]])
    at = np.concatenate([at, 1 - at[has_twin]])
    node = np.concatenate([node, node[has_twin]])
    order = np.lexsort((at, row))
    return row[order], at[order], node[order]
