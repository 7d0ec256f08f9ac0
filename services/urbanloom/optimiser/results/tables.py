"""The plans, their assets and the streets around them, as a planner reads them."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.city.decibels import to_decibels
from urbanloom.optimiser.evaluation.contraction import DROPPED
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.optimiser.evolution.archive import COST, ScoredPlans
from urbanloom.optimiser.problem import Plan
from urbanloom.optimiser.results.front import benefit
from urbanloom.routing.assets.catalogue import LINKS
from urbanloom.routing.assets.placed import STREET_COLUMNS
from urbanloom.routing.walking.barriers import (
    find_barriers,
    midpoint_coordinates,
    with_coordinates,
)
from urbanloom.routing.walking.costs import EFFORT
from urbanloom.routing.walking.streets import LEVELS
from urbanloom.spatial.lines import parts_of

_MAP_MARGIN_M = 400.0


def front_table(evaluator: Evaluator, front: ScoredPlans) -> pd.DataFrame:
    """Describes each plan.

    An exposure's mean level is its dose over the time walked: the steady level that would give the
    same dose in the same time.

    Args:
        evaluator: Of the problem.
        front: The plans, of which the first is doing nothing.

    Returns:
        A row for each plan: its cost, its mean measures and levels, its benefit in percent and the
        number of its assets.
    """
    problem = evaluator.problem
    table = pd.DataFrame(evaluator.evaluate(front.plans), columns=evaluator.names)
    table.insert(0, "plan", range(len(front)))
    table.insert(1, "cost_eur", front.scores[:, COST])

    if not problem.is_published:
        walk_s = table["walk_s"].where(table["walk_s"] > 0)
        for exposure in problem.setting.streets.exposures:
            level = table[exposure] / walk_s
            if exposure == "noise":
                level = to_decibels(level.where(level > 0))
            table[LEVELS[exposure]] = level

    table["benefit_pct"] = 100 * benefit(front.scores, problem.weights)
    table["assets"] = [len(plan) for plan in front.plans]
    return table


def asset_table(
    evaluator: Evaluator, plans: Sequence[Plan], robustness: pd.DataFrame
) -> gpd.GeoDataFrame:
    """Describes each asset of each plan.

    Args:
        evaluator: Of the problem.
        plans: The plans.
        robustness: More columns, with a row for each asset of each plan in turn.

    Returns:
        The part of each asset that is built, plan by plan and the dearest first: its street, its
        size and price, what it saves alone, and what its plan would lose without it.
    """
    genes = PlanArrays.of(plans)
    plan_of_gene = genes.plan_of_genes()
    # Many plans build the same share of an asset. A complex number holds the two for np.unique.
    distinct, distinct_of_gene = np.unique(genes.asset + 1j * genes.share, return_inverse=True)
    described = _describe_assets(evaluator, distinct.real.astype(int), distinct.imag)
    table = described.iloc[distinct_of_gene].reset_index(drop=True)
    table.insert(0, "plan", plan_of_gene)

    # Only links are taken out in turn. Screens are too many, and their benefits nearly add up.
    links = np.flatnonzero(table["asset"].isin(LINKS))
    without_link = []
    for gene in links:
        reduced = dict(plans[plan_of_gene[gene]])
        del reduced[int(genes.asset[gene])]
        without_link.append(reduced)
    loss = evaluator.evaluate(without_link) - evaluator.evaluate(plans)[plan_of_gene[links]]
    table["in_plan_benefit_pct"] = np.nan
    table.loc[links, "in_plan_benefit_pct"] = _benefit_pct(evaluator, loss)

    lines = table.pop("geometry").to_numpy()
    crs = evaluator.problem.setting.streets.crs
    table = gpd.GeoDataFrame(table.join(robustness), geometry=lines, crs=crs)
    return table.sort_values(
        ["plan", "cost_eur", "lat", "lon"], ascending=[True, False, True, True], ignore_index=True
    )


def flow_by_row(evaluator: Evaluator) -> Floats:
    """Gives the share of today's trips that pass each row of the graph, averaged along the row."""
    layout = evaluator.problem.layout
    row_count = len(evaluator.problem.setting.streets)
    link = evaluator.contraction.link
    arc_flow = np.zeros(len(link))
    arc_flow[link != DROPPED] = evaluator.flow_today[link[link != DROPPED]]

    line_flow = np.bincount(layout.line, arc_flow * (layout.stop - layout.start), row_count)
    # The lines beyond the graph's rows are those of assets.
    return line_flow[:row_count].astype(float)


def survey_table(evaluator: Evaluator) -> gpd.GeoDataFrame:
    """Lists the steep runs on today's routes that get no asset, because the terrain is too coarse.

    Args:
        evaluator: Of the problem.

    Returns:
        The runs with the percentage of trips that pass, the greatest of that times rise first.
    """
    setting = evaluator.problem.setting
    flow = flow_by_row(evaluator)
    barriers = find_barriers(setting.streets, setting.walker)
    barriers["trips_pct"] = 100 * np.minimum(flow[barriers["start_row"]], flow[barriers["end_row"]])
    barriers = barriers[barriers["to_survey"] & (barriers["trips_pct"] > 0)]

    climb = (barriers["trips_pct"] * barriers["rise_m"]).to_numpy()
    ranked = barriers.iloc[np.argsort(-climb, kind="stable")]
    return with_coordinates(setting.streets, ranked).drop(columns="to_survey")


def street_table(evaluator: Evaluator, routes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Lists the streets around some routes and the places, with the percentage of trips on each."""
    setting = evaluator.problem.setting
    streets = setting.streets
    places = [side.points(streets) for side in (setting.origins, setting.destinations)]
    west, south, east, north = shapely.total_bounds(np.concatenate([routes.geometry, *places]))

    left, bottom, right, top = shapely.bounds(streets.lines).T
    is_near = (right >= west - _MAP_MARGIN_M) & (left <= east + _MAP_MARGIN_M)
    is_near &= (top >= south - _MAP_MARGIN_M) & (bottom <= north + _MAP_MARGIN_M)

    table = streets.to_frame().assign(trips_pct=100 * flow_by_row(evaluator))
    return table[is_near][["u", "v", "kind", *STREET_COLUMNS.values(), "trips_pct", "geometry"]]


def _describe_assets(evaluator: Evaluator, asset: Ints, share: Floats) -> pd.DataFrame:
    """A row for some share of each of some assets, with what it does when built alone."""
    problem = evaluator.problem
    candidates = problem.assets.table.iloc[asset].reset_index(drop=True)
    lines = candidates["geometry"].to_numpy()
    # In the published model a line is always the whole arc.
    if not problem.is_published:
        lines = parts_of(lines, np.zeros(len(lines)), share)

    genes = zip(asset.tolist(), share.tolist(), strict=True)
    saved = evaluator.baseline - evaluator.evaluate([{number: built} for number, built in genes])
    return candidates[["asset", *STREET_COLUMNS]].assign(
        **midpoint_coordinates(problem.setting.streets, lines),
        length_m=candidates["length_m"] * share,
        cost_eur=evaluator.fixed_eur[asset] + evaluator.variable_eur[asset] * share,
        **candidates[["run_m", "rise_m", "rise_from"]],
        alone_effort_saved_s=saved[:, EFFORT],
        alone_benefit_pct=_benefit_pct(evaluator, saved),
        geometry=lines,
    )


def _benefit_pct(evaluator: Evaluator, saved: Floats) -> Floats:
    return np.asarray(100 * evaluator.relative_objectives(saved) @ evaluator.problem.weights)
