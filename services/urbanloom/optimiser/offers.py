"""What the default model offers to build, and where."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Objects, ranges
from urbanloom.optimiser.problem import Setting
from urbanloom.routing.assets.catalogue import DEFAULT_TERMS, MACHINES, SCREENS
from urbanloom.routing.assets.placed import NO_ASSETS, Assets, price_links
from urbanloom.routing.walking.barriers import find_barriers, street_names
from urbanloom.routing.walking.costs import is_passable
from urbanloom.routing.walking.streets import RIDES
from urbanloom.spatial.chains import Chains, find_chains
from urbanloom.spatial.lines import Lines, join_lines, parts_of, point_at

_BARRIERS_FOR = {
    "ramp": ["slope"],
    "escalator": ["steps"],
    "lift": ["steps", "slope"],
    "inclined_lift": ["steps"],
}
_BESIDE_M = 10.0


@dataclass(frozen=True)
class Scope:
    """What the planner allows."""

    kinds: Collection[str] = tuple(DEFAULT_TERMS)
    candidates: Assets = NO_ASSETS  # The planner's own, which are always offered.
    only_candidates: bool = False
    forbidden: shapely.Geometry | None = None


def offer(setting: Setting, scope: Scope) -> Assets:
    parts = [scope.candidates]
    if not scope.only_candidates:
        parts += _machines(setting, [machine for machine in MACHINES if machine in scope.kinds])
        screens = [
            screen for screen, exposure in SCREENS.items() if exposure in setting.streets.exposures
        ]
        parts += [
            _screens(setting, screen, scope.candidates)
            for screen in screens
            if screen in scope.kinds
        ]
    assets = Assets.join(parts)
    if scope.forbidden is None:
        return assets
    shapely.prepare(scope.forbidden)
    return assets.only(~shapely.intersects(scope.forbidden, assets.table["geometry"].to_numpy()))


def _machines(setting: Setting, machines: list[str]) -> list[Assets]:
    barriers = find_barriers(setting.streets, setting.walker)
    barriers = pd.DataFrame(barriers[~barriers["to_survey"] & (barriers["run_m"] > 0)])
    barriers = barriers[~_is_served(setting, barriers["geometry"].to_numpy())]
    offers = []
    for machine in machines:
        if setting.walker.takes_steps or machine != "escalator":
            fits = setting.catalogue.fits(machine, barriers["run_m"], barriers["rise_m"])
            offers.append(
                price_links(
                    barriers[fits & barriers["barrier"].isin(_BARRIERS_FOR[machine])],
                    machine,
                    setting.catalogue,
                )
            )
    return offers


def _is_served(setting: Setting, barriers: Objects) -> Bools:
    """Whether a machine that this walker can use stands beside each barrier. One at its very end does not count."""
    streets, existing = setting.streets, setting.existing.table
    usable = [
        machine for machine in MACHINES if setting.walker.takes_steps or machine != "escalator"
    ]
    mapped = streets.lines[streets.is_one_of("kind", *usable)]
    machines = np.concatenate(
        [mapped, existing["geometry"][existing["asset"].isin(usable)].to_numpy()]
    )
    # A lift that is mapped as a node has a line of no length, which GEOS cannot measure to.
    machines = np.where(shapely.length(machines) > 0, machines, shapely.get_point(machines, 0))
    reach_m = np.minimum(_BESIDE_M, 0.49 * shapely.length(barriers))
    served = shapely.STRtree(machines).query(
        shapely.points(point_at(barriers, 0.5)), "dwithin", distance=reach_m
    )[0]
    return np.isin(np.arange(len(barriers)), served)


def _screens(setting: Setting, screen: str, candidates: Assets) -> Assets:
    """A site for each stretch between junctions, of which any length can be built. A long one is divided evenly."""
    streets, gap = setting.streets, f"{SCREENS[screen]}_gap"
    free = (
        is_passable(streets, setting.walker)
        & ~streets.is_one_of("kind", *RIDES)
        & ~streets.is_second_twin
    )
    free &= (streets["length_m"] > 0) & ~(
        streets[gap].astype(bool) if gap in streets.table else np.zeros(len(streets), bool)
    )
    free &= ~streets.is_one_of("structure", "tunnel")
    for taken in (setting.existing, candidates):
        free[
            taken.cover["row"][taken.table["asset"].to_numpy()[taken.cover["asset"]] == screen]
        ] = False
    chains = find_chains(streets["u"], streets["v"], np.where(free, 0, -1), streets.degree > 2)

    chain_m, row_m = chains.total(streets["length_m"]), streets["length_m"][chains.edge]
    sites = np.ceil(chain_m / setting.catalogue.terms[screen].max_length_m).astype(int)
    site_m = (chain_m / sites)[chains.chain]
    before_m = (passed_m := np.cumsum(row_m) - row_m) - passed_m[chains.first][chains.chain]
    # A row that a border between sites falls in is shared between them.
    first = np.floor(before_m / site_m + 1e-9).astype(int)
    counts = np.maximum(np.ceil((before_m + row_m) / site_m - 1e-9).astype(int) - first, 1)
    part, number = np.repeat(np.arange(len(row_m)), counts), ranges(first, counts)
    number = np.minimum(number, sites[chains.chain[part]] - 1)
    begin, end = (
        np.clip(((number + step) * site_m[part] - before_m[part]) / row_m[part], 0, 1).round(12)
        for step in (0, 1)
    )
    row, backward = chains.edge[part], chains.backward[part]
    start, stop = np.where(backward, 1 - begin, begin), np.where(backward, 1 - end, end)
    site = (np.cumsum(sites) - sites)[chains.chain[part]] + number

    fixed_eur, per_m_eur = setting.catalogue.prices(screen)
    parts = parts_of(streets.lines[row], np.minimum(start, stop), np.maximum(start, stop))
    lines = join_lines(Lines.of(parts), backward, site)
    table = {
        "asset": screen,
        "street": street_names(streets, Chains(row, backward, site)),
        "geometry": lines,
        "length_m": np.repeat(chain_m / sites, sites),
        "fixed_eur": fixed_eur,
        "per_m_eur": per_m_eur,
        "divisible": True,
    }
    offset_m = np.maximum(before_m[part] - number * site_m[part], 0)
    return Assets.of(
        pd.DataFrame(table),
        pd.DataFrame(
            {"asset": site, "row": row, "start": start, "stop": stop, "offset_m": offset_m}
        ),
    )
