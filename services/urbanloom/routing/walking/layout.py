"""Streets, places and assets as directed arcs, and what building each asset does to them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects, offsets, ranges
from urbanloom.routing.assets.catalogue import LINKS, MACHINES, SCREENS, Catalogue
from urbanloom.routing.assets.placed import Assets
from urbanloom.routing.walking.costs import WALK, Costs, Walker, intensities
from urbanloom.routing.walking.streets import StreetPositions, Streets
from urbanloom.spatial.lines import Lines, join_lines, parts_of, point_at

_AT_A_NODE_M = 1e-6
_LEVEL_SAMPLES = 8


class Effects(NamedTuple):
    """What assets do to arcs, sorted by asset. No effect makes any measure larger."""

    asset: Ints
    arc: Ints
    opens: Bools  # The arc is closed unless the asset is built.
    # The change sets in while the built share of the asset grows from start to stop.
    start: Floats
    stop: Floats
    change: Floats  # (effects, measures)

    def only(self, kept: Bools | Ints) -> "Effects":
        return Effects._make(column[kept] for column in self)

    def apply(self, shares: Floats, measures: Floats, is_open: Bools) -> tuple[Floats, Bools]:
        """The arcs' measures and openness with a share of each asset built."""
        active = self.only(shares[self.asset] > 0)
        done = np.clip((shares[active.asset] - active.start) / (active.stop - active.start), 0, 1)
        change = np.column_stack(
            [np.bincount(active.arc, column * done, len(measures)) for column in active.change.T]
        )
        is_open = is_open.copy()
        is_open[active.arc[active.opens]] = True
        return np.maximum(measures + change, 0), is_open


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    nodes: int
    tail: Ints
    head: Ints
    measures: Floats  # (arcs, names)
    is_open: Bools
    # An arc is the part of one of `lines` between two shares of its length, walked one way.
    lines: Objects
    line: Ints
    start: Floats
    stop: Floats
    backward: Bools
    effects: Effects

    def along_line(self, arcs: Ints, share: Floats) -> Floats:
        """A share of the way along each arc, as a share of its line."""
        return np.asarray(
            self.start[arcs]
            + (self.stop[arcs] - self.start[arcs]) * np.where(self.backward[arcs], 1 - share, share)
        )

    def draw_parts(self, arcs: Ints, begin: Floats, end: Floats) -> shapely.LineString:
        """One path, from its arcs in walking order and the share of each at which it begins and ends."""
        low, high = np.sort([self.along_line(arcs, begin), self.along_line(arcs, end)], axis=0)
        parts = Lines.of(parts_of(self.lines[self.line[arcs]], low, high))
        return join_lines(parts, self.backward[arcs], np.zeros(len(arcs), int))[0]

    def draw(self, arcs: Ints, path: Ints) -> Objects:
        """A line for each path 0, 1, ..., from its arcs in walking order."""
        distinct, which = np.unique(arcs, return_inverse=True)
        parts = parts_of(self.lines[self.line[distinct]], self.start[distinct], self.stop[distinct])
        return join_lines(Lines.of(parts).take(which), self.backward[arcs], path)


def lay_out(streets: Streets, costs: Costs, spots: StreetPositions) -> tuple[Layout, Ints]:
    """The streets as arcs, cut at each spot, and each spot's node. Piece p is arc p forward and p + pieces back."""
    from_u_m = spots.at * streets["length_m"][spots.row]
    at_u, at_v = from_u_m <= _AT_A_NODE_M, streets["length_m"][spots.row] - from_u_m <= _AT_A_NODE_M
    inside = ~(at_u | at_v)
    cuts, cut = np.unique(spots.row[inside] + 1j * spots.at[inside], return_inverse=True)
    node = np.where(at_u, streets["u"][spots.row], streets["v"][spots.row])
    node[inside] = streets.nodes + cut
    new_nodes = streets.nodes + np.arange(len(cuts))
    cut_row, cut_at, cut_node = _on_twins_too(streets, cuts.real.astype(int), cuts.imag, new_nodes)

    rows = len(streets)
    row = np.insert(np.arange(rows), cut_row + 1, cut_row)
    start, stop = (
        np.insert(np.zeros(rows), cut_row + 1, cut_at),
        np.insert(np.ones(rows), cut_row, cut_at),
    )
    u, v = (
        np.insert(streets["u"], cut_row + 1, cut_node),
        np.insert(streets["v"], cut_row, cut_node),
    )
    layout = Layout(
        names=costs.names,
        nodes=streets.nodes + len(cuts),
        tail=np.concatenate([u, v]),
        head=np.concatenate([v, u]),
        measures=np.concatenate([costs.forward[row], costs.backward[row]])
        * np.tile(stop - start, 2)[:, None],
        is_open=np.concatenate([costs.open_forward[row], costs.open_backward[row]]),
        lines=streets.lines,
        line=np.tile(row, 2),
        start=np.tile(start, 2),
        stop=np.tile(stop, 2),
        backward=np.repeat([False, True], len(row)),
        effects=whole_effects(np.zeros(0, int), np.zeros(0, int), np.zeros((0, len(costs.names)))),
    )
    return layout, node


def lay_out_with_assets(
    streets: Streets,
    costs: Costs,
    spots: StreetPositions,
    assets: Assets,
    walker: Walker,
    catalogue: Catalogue,
) -> tuple[Layout, Ints]:
    """As lay_out. Assets that are built take effect now, and the others become the layout's effects."""
    table = assets.table
    links = table[
        table["asset"].isin(LINKS) & ((table["asset"] != "escalator") | walker.takes_steps)
    ]
    rows, ats = (
        np.concatenate([own, links[f"start_{key}"], links[f"end_{key}"]])
        for key, own in spots._asdict().items()
    )
    layout, node = lay_out(streets, costs, StreetPositions(rows, ats))
    if not len(assets):
        return layout, node
    screening = _screen_effects(layout, streets, assets, catalogue)
    start, end = node[len(spots.row) :].reshape(2, -1)
    layout, opening = _add_links(
        layout, links, start, end, _link_measures(links, streets, walker, catalogue)
    )
    effects = Effects._make(map(np.concatenate, zip(opening, screening, strict=True)))
    effects = effects.only(np.argsort(effects.asset, kind="stable"))
    built = table["built"].to_numpy()
    measures, is_open = effects.apply(built.astype(float), layout.measures, layout.is_open)
    return replace(
        layout, measures=measures, is_open=is_open, effects=effects.only(~built[effects.asset])
    ), node[: len(spots.row)]


def whole_effects(asset: Ints, arc: Ints, change: Floats, *, opens: bool = False) -> Effects:
    """Effects that grow evenly with the built share of their asset."""
    return Effects(
        asset, arc, np.full(len(arc), opens), np.zeros(len(arc)), np.ones(len(arc)), change
    )


def _on_twins_too(streets: Streets, row: Ints, at: Floats, node: Ints) -> tuple[Ints, Floats, Ints]:
    twin = streets.twin[row]
    has = twin >= 0
    row = np.concatenate([row, twin[has]])
    at = np.concatenate([at, 1 - at[has]])
    node = np.concatenate([node, node[has]])
    order = np.lexsort((at, row))
    return row[order], at[order], node[order]


def _add_links(
    layout: Layout, links: pd.DataFrame, start: Ints, end: Ints, measures: Floats
) -> tuple[Layout, Effects]:
    count = len(links)
    added = {
        "tail": np.concatenate([start, end]),
        "head": np.concatenate([end, start]),
        "measures": measures,
        "is_open": np.zeros(2 * count, bool),
        "lines": links["geometry"].to_numpy(),
        "line": np.tile(len(layout.lines) + np.arange(count), 2),
        "start": np.zeros(2 * count),
        "stop": np.ones(2 * count),
        "backward": np.repeat([False, True], count),
    }
    arcs = len(layout.tail) + np.arange(2 * count)
    opening = whole_effects(np.tile(links.index, 2), arcs, np.zeros_like(measures), opens=True)
    longer: dict[str, Any] = {
        name: np.concatenate([getattr(layout, name), more]) for name, more in added.items()
    }
    return replace(layout, **longer), opening


def _link_measures(
    links: pd.DataFrame, streets: Streets, walker: Walker, catalogue: Catalogue
) -> Floats:
    """Each link's measures forward, then each one's back. A rider has the levels of the streets along it."""
    run_m, rise_m = np.tile(links["run_m"], 2), np.concatenate([links["rise_m"], -links["rise_m"]])
    slope = np.clip(rise_m / np.maximum(run_m, 1e-9), -10, 10)
    time_s, steep = (
        run_m / walker.speed_ms(slope),
        np.abs(slope) > np.tan(np.radians(walker.steep_deg)),
    )
    for machine in MACHINES:
        riding = np.tile(links["asset"] == machine, 2)
        time_s[riding], steep[riding] = (
            catalogue.ride_s(machine, run_m[riding], rise_m[riding], walker),
            False,
        )
    approach_s = np.tile(links["approach_m"], 2) / walker.speed_ms(0.0)
    effort_s, time_s = (
        time_s * np.where(steep, walker.barrier_factor, 1) + approach_s,
        time_s + approach_s,
    )
    levels = np.zeros((len(links), len(streets.exposures)))
    if levels.size:
        shares = np.tile((np.arange(_LEVEL_SAMPLES) + 0.5) / _LEVEL_SAMPLES, len(links))
        samples = shapely.points(
            point_at(np.repeat(links["geometry"].to_numpy(), _LEVEL_SAMPLES), shares)
        )
        levels = (
            intensities(streets)[streets.snap(samples)[0].row]
            .reshape(len(links), _LEVEL_SAMPLES, -1)
            .mean(axis=1)
        )
    return np.column_stack(
        [effort_s, time_s, run_m * steep, time_s[:, None] * np.tile(levels, (2, 1))]
    )


def _screen_effects(
    layout: Layout, streets: Streets, assets: Assets, catalogue: Catalogue
) -> Effects:
    """Each stretch that a screen covers, laid over the arcs of its row in both directions."""
    cover = assets.cover
    mirrored = cover.assign(
        row=streets.twin[cover["row"]], start=1 - cover["start"], stop=1 - cover["stop"]
    )
    cover = pd.concat([cover, mirrored[mirrored["row"] >= 0]])
    pieces = len(layout.line) // 2
    bounds = offsets(layout.line[:pieces], len(streets))
    counts = np.diff(bounds)[cover["row"]]
    piece = ranges(bounds[cover["row"]], counts)
    asset, row, begin, end, offset_m = (
        np.tile(np.repeat(cover[name].to_numpy(), counts), 2) for name in cover
    )
    arc = np.concatenate([piece, piece + pieces])
    low = np.maximum(np.minimum(begin, end), layout.start[arc])
    high = np.minimum(np.maximum(begin, end), layout.stop[arc])

    change = np.zeros((len(arc), len(layout.names)))
    for screen, exposure in SCREENS.items():
        if (standing := (assets.table["asset"] == screen).to_numpy()[asset]).any():
            terms, column = catalogue.terms[screen], layout.names.index(exposure)
            before = layout.measures[arc[standing]]
            after = np.maximum(
                before[:, column] * terms.transmission - before[:, WALK] * terms.cooling_c, 0
            )
            change[standing, column] = after - before[:, column]
    change *= ((high - low) / (layout.stop - layout.start)[arc])[:, None]
    along_m = (
        offset_m + np.sort(np.abs([low - begin, high - begin]), axis=0) * streets["length_m"][row]
    )
    along = np.minimum(along_m / assets.table["length_m"].to_numpy()[asset], 1)
    start, stop = np.where(assets.table["divisible"].to_numpy()[asset], along, [[0], [1]])
    return Effects(asset, arc, np.zeros(len(arc), bool), start, stop, change).only(
        (high > low) & (stop > start) & layout.is_open[arc]
    )
