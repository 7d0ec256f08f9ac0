"""The plans and their assets, as a planner reads them."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.optimiser.archive import Scored, relative
from urbanloom.optimiser.evaluation import Evaluator, as_arrays
from urbanloom.optimiser.front import benefit
from urbanloom.optimiser.problem import Plan
from urbanloom.routing.assets.catalogue import LINKS
from urbanloom.routing.walking.barriers import (
    TRUSTED_CELL_M,
    find_barriers,
    midpoint_coordinates,
    with_coordinates,
)
from urbanloom.routing.walking.costs import EFFORT
from urbanloom.routing.walking.streets import LEVELS
from urbanloom.spatial.lines import parts_of

_MAP_MARGIN_M = 400.0


def front_table(evaluator: Evaluator, front: Scored) -> pd.DataFrame:
    table = pd.DataFrame(evaluator.evaluate(front.plans), columns=evaluator.names)
    table.insert(0, "plan", range(len(front)))
    table.insert(1, "cost_eur", front.scores[:, 0])
    if not evaluator.problem.is_published:
        # The steady level that would give the same exposure in the same time.
        for exposure in evaluator.problem.setting.streets.exposures:
            level = table[exposure] / table["walk_s"].where(table["walk_s"] > 0)
            table[LEVELS[exposure]] = (
                10 * np.log10(level.where(level > 0)) if exposure == "noise" else level
            )
    return table.assign(
        benefit_pct=100 * benefit(front.scores, evaluator.problem.weights),
        assets=list(map(len, front.plans)),
    )


def asset_table(
    evaluator: Evaluator, plans: Sequence[Plan], firmness: pd.DataFrame
) -> gpd.GeoDataFrame:
    """A row for each asset of each plan, the dearest first."""
    problem, (start, asset, share) = evaluator.problem, as_arrays(plans)
    streets, plan = problem.setting.streets, np.repeat(np.arange(len(plans)), np.diff(start))
    distinct, which = np.unique(asset + 1j * share, return_inverse=True)
    chosen, built = distinct.real.astype(int), distinct.imag
    offered = problem.assets.table.iloc[chosen].reset_index(drop=True)
    lines = offered["geometry"].to_numpy()
    # In the published model a line is always the whole arc.
    lines = lines if problem.is_published else parts_of(lines, np.zeros(len(lines)), built)
    alone = evaluator.evaluate(
        [{one: part} for one, part in zip(chosen.tolist(), built.tolist(), strict=True)]
    )
    described = offered[["asset", "street"]].assign(
        **midpoint_coordinates(streets, lines),
        length_m=offered["length_m"] * built,
        cost_eur=evaluator.fixed_eur[chosen] + evaluator.variable_eur[chosen] * built,
        **offered[["run_m", "rise_m", "rise_from"]],
        alone_effort_saved_s=evaluator.baseline[EFFORT] - alone[:, EFFORT],
        alone_benefit_pct=_benefit_pct(evaluator, evaluator.baseline - alone),
    )
    table = described.iloc[which].reset_index(drop=True)
    table.insert(0, "plan", plan)

    # What the plan would lose without each of its links. Screens are too many, and nearly add up.
    links = np.flatnonzero(table["asset"].isin(LINKS))
    without = [
        {one: part for one, part in plans[plan[link]].items() if one != asset[link]}
        for link in links
    ]
    table["in_plan_benefit_pct"] = np.nan
    table.loc[links, "in_plan_benefit_pct"] = _benefit_pct(
        evaluator, evaluator.evaluate(without) - evaluator.evaluate(plans)[plan[links]]
    )
    table = gpd.GeoDataFrame(table.join(firmness), geometry=lines[which], crs=streets.crs)
    return table.sort_values(
        ["plan", "cost_eur", "lat", "lon"], ascending=[True, False, True, True], ignore_index=True
    )


def flow_by_row(evaluator: Evaluator) -> Floats:
    """The share of today's trips that pass each row of the graph."""
    layout, streets, on_links = (
        evaluator.problem.layout,
        evaluator.problem.setting.streets,
        evaluator.flow_today,
    )
    on_arcs = np.where(
        evaluator.contraction.link >= 0, np.append(on_links, 0)[evaluator.contraction.link], 0
    )
    return np.bincount(layout.line, on_arcs * (layout.stop - layout.start), len(streets))[
        : len(streets)
    ].astype(float)


def survey_table(evaluator: Evaluator) -> gpd.GeoDataFrame:
    """The steep runs that get no asset because the terrain is coarse, those that cost most effort first."""
    setting, flow = evaluator.problem.setting, flow_by_row(evaluator)
    barriers = find_barriers(setting.streets, setting.walker)
    barriers["trips_pct"] = 100 * np.minimum(flow[barriers["start_row"]], flow[barriers["end_row"]])
    barriers = barriers[barriers["to_survey"] & (barriers["trips_pct"] > 0)]
    order = np.argsort(-(barriers["trips_pct"] * barriers["rise_m"]).to_numpy(), kind="stable")
    return with_coordinates(setting.streets, barriers.iloc[order]).drop(columns="to_survey")


def backdrop(evaluator: Evaluator, routes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The streets around the routes and places."""
    setting = evaluator.problem.setting
    streets = setting.streets
    shown = np.concatenate(
        [routes.geometry, setting.origins.points(streets), setting.destinations.points(streets)]
    )
    box = shapely.total_bounds(shown) + np.array([-1, -1, 1, 1]) * _MAP_MARGIN_M
    bounds = shapely.bounds(streets.lines)
    near = (bounds[:, 2:] >= box[:2]).all(axis=1) & (bounds[:, :2] <= box[2:]).all(axis=1)
    return streets.to_frame().assign(trips_pct=100 * flow_by_row(evaluator))[near][
        ["u", "v", "kind", "name", "trips_pct", "geometry"]
    ]


def cautions(evaluator: Evaluator, plans: int, *, has_other_terrain: bool) -> list[str]:
    problem, warnings = evaluator.problem, []
    streets = problem.setting.streets
    walked_m = flow_by_row(evaluator) * streets["length_m"]

    def warn_of(rows: Floats, what: str) -> None:
        if (share := walked_m @ rows / max(walked_m.sum(), 1e-9)) >= 0.01:
            warnings.append(f"{share:.0%} of the distance walked today {what}.")

    if problem.is_published:
        warnings.append(
            "The published model is for reproducing research. Its times and exposures are not fit for decisions."
        )
    warn_of(
        streets.is_one_of("rise_from", "none").astype(float),
        "is on streets without heights, which are taken as level",
    )
    for exposure in streets.exposures:
        if f"{exposure}_gap" in streets.table:
            warn_of(
                streets[f"{exposure}_gap"].astype(float),
                f"is on streets without data on {exposure}, which were given a low stand-in level",
            )
    if unreachable := evaluator.baseline[-1]:
        warnings.append(
            f"{unreachable:.1%} of the trips have no route today. Each counts as twice the hardest trip that has one."
        )
    if (
        (cell_m := streets["terrain_cell_m"].max()) > TRUSTED_CELL_M
        and plans > 1
        and not has_other_terrain
    ):
        warnings.append(
            f"The terrain is coarse ({cell_m:.0f} m cells). A second terrain model can change which site wins by more "
            "than the simulated errors behind the firmness do. Give one as other_graphs before deciding."
        )
    if plans == 1:
        warnings.append(
            "Nothing that is on offer within the budget would help these trips."
            if len(problem.assets)
            else "There is no site at which an asset could stand. Draw your own candidates, or give finer terrain."
        )
    return warnings


def _benefit_pct(evaluator: Evaluator, saved: Floats) -> Floats:
    return np.asarray(100 * relative(evaluator, saved) @ evaluator.problem.weights)
