"""What assets do to the arcs. A link, such as a lift, adds arcs, and a screen lowers exposures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints, offsets, ranges
from urbanloom.routing.assets.catalogue import LINKS, MACHINES, SCREENS, Catalogue
from urbanloom.routing.assets.placed import Assets
from urbanloom.routing.walking.costs import MAX_SLOPE_WALKED, WALK, Costs, Walker, intensities
from urbanloom.routing.walking.layout import Effects, Layout, lay_out, whole_effects
from urbanloom.routing.walking.streets import NO_TWIN, StreetPositions, Streets
from urbanloom.spatial.lines import point_at

_SAMPLES_PER_LINK = 8


def lay_out_with_assets(
    streets: Streets,
    costs: Costs,
    positions: StreetPositions,
    assets: Assets,
    walker: Walker,
    catalogue: Catalogue,
) -> tuple[Layout, Ints]:
    """As `lay_out`, with assets. Those that are built act at once, and the others become effects.

    Args:
        streets: The graph.
        costs: The walker's costs on it.
        positions: Where there must be a node.
        assets: Links and screens, placed on this graph.
        walker: Who is walking.
        catalogue: What each kind of asset does.

    Returns:
        The layout, and the node of each position.
    """
    is_link = assets.table["asset"].isin(LINKS)
    if not walker.takes_steps:
        is_link &= assets.table["asset"] != "escalator"
    links = assets.table[is_link]

    starts = StreetPositions(links["start_row"].to_numpy(), links["start_at"].to_numpy())
    ends = StreetPositions(links["end_row"].to_numpy(), links["end_at"].to_numpy())
    layout, nodes = lay_out(streets, costs, StreetPositions.join([positions, starts, ends]))
    if not len(assets):
        return layout, nodes
    position_nodes, link_nodes = np.split(nodes, [len(positions.row)])
    start_nodes, end_nodes = np.split(link_nodes, 2)

    screening = _screen_effects(layout, streets, assets, catalogue)
    link_measures = _link_measures(links, streets, walker, catalogue)
    layout, opening = _add_links(layout, links, start_nodes, end_nodes, link_measures)
    effects = Effects._make(np.concatenate(pair) for pair in zip(opening, screening, strict=True))
    effects = effects.only(np.argsort(effects.asset, kind="stable"))

    is_built = assets.table["built"].to_numpy()
    measures, is_open = effects.apply(is_built.astype(float), layout.measures, layout.is_open)
    remaining = effects.only(~is_built[effects.asset])
    return replace(layout, measures=measures, is_open=is_open, effects=remaining), position_nodes


def _add_links(
    layout: Layout, links: pd.DataFrame, start: Ints, end: Ints, measures: Floats
) -> tuple[Layout, Effects]:
    """Adds two closed arcs for each link, and gives the effects that open them."""
    count = len(links)
    new_lines = len(layout.lines) + np.arange(count)
    new_arcs = len(layout.tail) + np.arange(2 * count)
    longer = replace(
        layout,
        tail=np.concatenate([layout.tail, start, end]),
        head=np.concatenate([layout.head, end, start]),
        measures=np.concatenate([layout.measures, measures]),
        is_open=np.concatenate([layout.is_open, np.zeros(2 * count, bool)]),
        lines=np.concatenate([layout.lines, links["geometry"].to_numpy()]),
        line=np.concatenate([layout.line, new_lines, new_lines]),
        start=np.concatenate([layout.start, np.zeros(2 * count)]),
        stop=np.concatenate([layout.stop, np.ones(2 * count)]),
        backward=np.concatenate([layout.backward, np.repeat([False, True], count)]),
    )
    opening = whole_effects(np.tile(links.index, 2), new_arcs, np.zeros_like(measures), opens=True)
    return longer, opening


def _link_measures(
    links: pd.DataFrame, streets: Streets, walker: Walker, catalogue: Catalogue
) -> Floats:
    """The measures of each link forward, and then those of each link back."""
    run_m = np.tile(links["run_m"], 2)
    rise_m = np.concatenate([links["rise_m"], -links["rise_m"]])
    slope = np.clip(rise_m / np.maximum(run_m, 1e-9), -MAX_SLOPE_WALKED, MAX_SLOPE_WALKED)
    passing_s = run_m / walker.speed_ms(slope)
    is_barrier = np.abs(slope) > walker.steep_slope
    for machine in MACHINES:
        is_ride = np.tile(links["asset"] == machine, 2)
        passing_s[is_ride] = catalogue.ride_s(machine, run_m[is_ride], rise_m[is_ride], walker)
        is_barrier[is_ride] = False

    approach_s = np.tile(links["approach_m"], 2) / walker.speed_ms(0.0)
    effort_s = passing_s * np.where(is_barrier, walker.barrier_factor, 1) + approach_s
    time_s = passing_s + approach_s
    barrier_m = np.where(is_barrier, run_m, 0.0)
    exposures = time_s[:, None] * np.tile(_link_intensities(links, streets), (2, 1))
    return np.column_stack([effort_s, time_s, barrier_m, exposures])


def _link_intensities(links: pd.DataFrame, streets: Streets) -> Floats:
    """A link has the mean levels of the streets along it."""
    if not len(links) or not streets.exposures:
        return np.zeros((len(links), len(streets.exposures)))
    lines = np.repeat(links["geometry"].to_numpy(), _SAMPLES_PER_LINK)
    shares = np.tile((np.arange(_SAMPLES_PER_LINK) + 0.5) / _SAMPLES_PER_LINK, len(links))
    nearest, _ = streets.snap(shapely.points(point_at(lines, shares)))
    samples = intensities(streets)[nearest.row].reshape(len(links), _SAMPLES_PER_LINK, -1)
    return np.asarray(samples.mean(axis=1))


def _screen_effects(
    layout: Layout, streets: Streets, assets: Assets, catalogue: Catalogue
) -> Effects:
    """An effect for each arc along which a screen stands."""
    stretches = _stretches_by_arc(layout, streets, assets.cover)
    arc = stretches["arc"]
    asset = stretches["asset"]

    # A stretch may run against its row. It overlaps its arc between these two shares of the row.
    begin = stretches["start"]
    low = np.maximum(np.minimum(begin, stretches["stop"]), layout.start[arc])
    high = np.minimum(np.maximum(begin, stretches["stop"]), layout.stop[arc])
    covered_share = (high - low) / (layout.stop - layout.start)[arc]

    change = np.zeros((len(arc), len(layout.names)))
    for screen, exposure in SCREENS.items():
        is_screen = (assets.table["asset"] == screen).to_numpy()[asset]
        if not is_screen.any():
            continue
        terms = catalogue.terms[screen]
        column = layout.names.index(exposure)
        before = layout.measures[arc[is_screen], column]
        time_s = layout.measures[arc[is_screen], WALK]
        after = np.maximum(before * terms.transmission - time_s * terms.cooling_c, 0)
        change[is_screen, column] = after - before
    change *= covered_share[:, None]

    # A divisible screen is built from its start, so it reaches each arc at some built share.
    from_begin = np.sort(np.abs([low - begin, high - begin]), axis=0)
    along_m = stretches["offset_m"] + from_begin * streets["length_m"][stretches["row"]]
    reached, passed = np.minimum(along_m / assets.table["length_m"].to_numpy()[asset], 1)
    is_divisible = assets.table["divisible"].to_numpy()[asset]
    start = np.where(is_divisible, reached, 0)
    stop = np.where(is_divisible, passed, 1)

    effects = Effects(asset, arc, np.zeros(len(arc), bool), start, stop, change)
    return effects.only((high > low) & (stop > start) & layout.is_open[arc])


def _stretches_by_arc(
    layout: Layout, streets: Streets, cover: pd.DataFrame
) -> dict[str, np.ndarray]:
    """The columns of `cover`, with each stretch repeated for each "arc" of its row and its twin."""
    mirrored = cover.assign(
        row=streets.twin[cover["row"]], start=1 - cover["start"], stop=1 - cover["stop"]
    )
    cover = pd.concat([cover, mirrored[mirrored["row"] != NO_TWIN]])

    pieces = len(layout.line) // 2
    first_piece = offsets(layout.line[:pieces], len(streets))
    counts = np.diff(first_piece)[cover["row"]]
    piece = ranges(first_piece[cover["row"]], counts)

    stretches = {name: np.tile(np.repeat(cover[name].to_numpy(), counts), 2) for name in cover}
    stretches["arc"] = np.concatenate([piece, piece + pieces])
    return stretches
