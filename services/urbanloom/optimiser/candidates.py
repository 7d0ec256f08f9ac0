"""The candidate assets of the default model: which kinds can stand where."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects, ranges
from urbanloom.optimiser.problem import Scope, Setting
from urbanloom.routing.assets.catalogue import MACHINES, SCREENS
from urbanloom.routing.assets.placed import STREET_COLUMNS, Assets, price_links
from urbanloom.routing.walking.barriers import find_barriers, street_names
from urbanloom.routing.walking.costs import Walker, is_passable
from urbanloom.routing.walking.streets import RIDES, Streets
from urbanloom.spatial.chains import NO_GROUP, Chains, find_chains
from urbanloom.spatial.lines import Lines, join_lines, parts_of, point_at

_BARRIERS_OF_MACHINE = {
    "ramp": ["slope"],
    "escalator": ["steps"],
    "lift": ["steps", "slope"],
    "inclined_lift": ["steps"],
}
# A machine within this distance of a barrier's middle serves that barrier.
_SERVING_DISTANCE_M = 10.0
_ROUNDING = 1e-9


class _SitePieces(NamedTuple):
    """The rows of the graph, or parts of rows, that make up the sites of screens, in order.

    Attributes:
        site: The site that each piece belongs to.
        row: Its row of the graph.
        backward: Whether the site runs along that row from v to u.
        start: Where the piece starts, as a share of the row's length from u.
        stop: Where it stops.
        offset_m: How far along its site it starts.
    """

    site: Ints
    row: Ints
    backward: Bools
    start: Floats
    stop: Floats
    offset_m: Floats


def find_candidates(setting: Setting, scope: Scope) -> Assets:
    """Finds every asset that could be built.

    A machine spans a whole barrier that it fits. A screen covers a stretch between junctions.
    Nothing is offered on a lift, an escalator, a funicular or a ferry.

    Args:
        setting: The city and the walker, which decide what is a barrier.
        scope: What the planner allows.

    Returns:
        The planner's own candidates, then machines, then screens, all with their prices.
    """
    parts = [scope.candidates]
    if not scope.only_candidates:
        parts += _machine_candidates(setting, scope)
        for screen, exposure in SCREENS.items():
            if screen in scope.kinds and exposure in setting.streets.exposures:
                parts.append(_screen_candidates(setting, screen, scope.candidates))

    assets = Assets.join(parts)
    if scope.forbidden is None:
        return assets
    shapely.prepare(scope.forbidden)
    return assets.only(~shapely.intersects(scope.forbidden, assets.table["geometry"].to_numpy()))


def _usable_machines(walker: Walker) -> list[str]:
    return [machine for machine in MACHINES if walker.takes_steps or machine != "escalator"]


def _machine_candidates(setting: Setting, scope: Scope) -> list[Assets]:
    barriers = find_barriers(setting.streets, setting.walker)
    barriers = pd.DataFrame(barriers[~barriers["to_survey"] & (barriers["run_m"] > 0)])
    barriers = barriers[~_is_served(setting, barriers["geometry"].to_numpy())]

    candidates = []
    for machine in _usable_machines(setting.walker):
        if machine in scope.kinds:
            fits = setting.catalogue.fits(machine, barriers["run_m"], barriers["rise_m"])
            suits = barriers["barrier"].isin(_BARRIERS_OF_MACHINE[machine])
            candidates.append(price_links(barriers[fits & suits], machine, setting.catalogue))
    return candidates


def _is_served(setting: Setting, barriers: Objects) -> Bools:
    """Whether a machine that this walker can use stands beside each barrier."""
    usable = _usable_machines(setting.walker)
    existing = setting.existing.table
    mapped = setting.streets.lines[setting.streets.is_one_of("kind", *usable)]
    drawn = existing["geometry"][existing["asset"].isin(usable)].to_numpy()
    machines = np.concatenate([mapped, drawn])
    # A lift that is mapped as a node has a line of no length, which GEOS cannot measure to.
    machines = np.where(shapely.length(machines) > 0, machines, shapely.get_point(machines, 0))

    # The reach stays under half a barrier's length, so a machine at its very end does not count.
    reach_m = np.minimum(_SERVING_DISTANCE_M, 0.49 * shapely.length(barriers))
    middles = shapely.points(point_at(barriers, 0.5))
    served, _ = shapely.STRtree(machines).query(middles, "dwithin", distance=reach_m)
    return np.isin(np.arange(len(barriers)), served)


def _screen_candidates(setting: Setting, screen: str, planners_candidates: Assets) -> Assets:
    """A site for each stretch between junctions, of which any length can be built."""
    streets = setting.streets
    is_free = _can_take_screen(streets, setting.walker, SCREENS[screen])
    for assets in (setting.existing, planners_candidates):
        is_free[assets.cover["row"][assets.cover_kinds == screen]] = False

    is_junction = streets.degree > 2
    stretches = find_chains(streets["u"], streets["v"], np.where(is_free, 0, NO_GROUP), is_junction)
    max_length_m = setting.catalogue.terms[screen].max_length_m
    pieces, length_m = _divide_into_sites(stretches, streets["length_m"], max_length_m)

    piece_lines = parts_of(
        streets.lines[pieces.row],
        np.minimum(pieces.start, pieces.stop),
        np.maximum(pieces.start, pieces.stop),
    )
    fixed_eur, per_m_eur = setting.catalogue.prices(screen)
    table = {
        "asset": screen,
        "geometry": join_lines(Lines.of(piece_lines), pieces.backward, pieces.site),
        "length_m": length_m,
        "fixed_eur": fixed_eur,
        "per_m_eur": per_m_eur,
        "divisible": True,
    }
    sites = Chains(pieces.row, pieces.backward, pieces.site)
    for column, graph_column in STREET_COLUMNS.items():
        table[column] = street_names(streets, sites, graph_column)

    cover = pd.DataFrame(pieces._asdict()).rename(columns={"site": "asset"})
    return Assets.of(pd.DataFrame(table), cover)


def _can_take_screen(streets: Streets, walker: Walker, exposure: str) -> Bools:
    """The rows in the open that the walker can walk, and whose level of the exposure is known."""
    can_take = is_passable(streets, walker) & ~streets.is_second_twin
    can_take &= streets["length_m"] > 0
    can_take &= ~streets.is_one_of("kind", *RIDES)
    can_take &= ~streets.is_one_of("structure", "tunnel")
    if f"{exposure}_gap" in streets.table:
        can_take &= ~streets[f"{exposure}_gap"].astype(bool)
    return can_take


def _divide_into_sites(
    stretches: Chains, length_m: Floats, max_length_m: float
) -> tuple[_SitePieces, Floats]:
    """Divides each stretch evenly into sites that are short enough. Also gives their lengths."""
    stretch_m = stretches.total(length_m)
    site_count = np.ceil(stretch_m / max_length_m).astype(int)
    first_site = np.cumsum(site_count) - site_count

    # For each row of each stretch: how far along the stretch it starts, and the sites it meets.
    row_m = length_m[stretches.edge]
    site_m = (stretch_m / site_count)[stretches.chain]
    running_m = np.cumsum(row_m) - row_m
    before_m = running_m - running_m[stretches.first][stretches.chain]
    first_met = np.floor(before_m / site_m + _ROUNDING).astype(int)
    past_last_met = np.ceil((before_m + row_m) / site_m - _ROUNDING).astype(int)
    sites_met = np.maximum(past_last_met - first_met, 1)

    # A row makes a piece for each site that it meets. From here on, the arrays are by piece.
    parent = np.repeat(np.arange(len(row_m)), sites_met)
    stretch = stretches.chain[parent]
    site_in_stretch = np.minimum(ranges(first_met, sites_met), site_count[stretch] - 1)
    site_start_m = site_in_stretch * site_m[parent]
    site_stop_m = (site_in_stretch + 1) * site_m[parent]
    begin = np.clip((site_start_m - before_m[parent]) / row_m[parent], 0, 1).round(12)
    end = np.clip((site_stop_m - before_m[parent]) / row_m[parent], 0, 1).round(12)

    backward = stretches.backward[parent]
    pieces = _SitePieces(
        site=first_site[stretch] + site_in_stretch,
        row=stretches.edge[parent],
        backward=backward,
        start=np.where(backward, 1 - begin, begin),
        stop=np.where(backward, 1 - end, end),
        offset_m=np.maximum(before_m[parent] - site_start_m, 0),
    )
    return pieces, np.repeat(stretch_m / site_count, site_count)
