"""From a setting to all that a planner reads: the search, the front, its firmness and its tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd

from urbanloom.arrays import Objects
from urbanloom.optimiser import gains, tables
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.firmness import firmness
from urbanloom.optimiser.front import benefit, best_for, budgets, choose_front, knee
from urbanloom.optimiser.offers import Scope, offer
from urbanloom.optimiser.problem import Setting, default_problem
from urbanloom.optimiser.published import published_problem
from urbanloom.optimiser.search import SearchSettings, State, generations


@dataclass(frozen=True)
class Findings:
    front: pd.DataFrame
    assets: gpd.GeoDataFrame
    walks: gains.Walks
    districts: pd.DataFrame | None
    survey: gpd.GeoDataFrame
    streets: gpd.GeoDataFrame
    knee_plan: int
    best_for_budget: dict[float, int]
    candidates: int
    evaluations: int
    variations: int
    warnings: list[str]


def find_plans(
    setting: Setting,
    scope: Scope,
    search: SearchSettings,
    *,
    published: bool = False,
    front_size: int = 100,
    variations: int = 12,
    other_terrain: Sequence[tuple[Setting, Scope]] = (),
    districts: Objects | None = None,
    resume: State | None = None,
    on_generation: Callable[[State], None] = lambda state: None,
    progress: Callable[[float, str], None] = lambda share, activity: None,
) -> Findings:
    """`districts` names each origin's district. A state given to `on_generation` can be given to `resume`."""
    progress(0, "finding today's routes")
    problem = (
        published_problem(setting) if published else default_problem(setting, offer(setting, scope))
    )
    evaluator = Evaluator(problem)
    evaluator.require_a_route()
    with_budgets = replace(search, budgets_eur=budgets(search.budgets_eur, search.max_cost_eur))
    for state in generations(evaluator, with_budgets, resume=resume):
        progress(0.05 + 0.55 * state.evaluations / max(search.evaluations, 1), "searching")
        on_generation(state)
    budgets_eur = budgets(search.budgets_eur, search.max_cost_eur, state.best)
    front = choose_front(state.best, problem.weights, budgets_eur, front_size)

    def report_variation(share: float) -> None:
        progress(0.6 + 0.3 * share, "varying the assumptions")

    variations = 0 if published or len(front) == 1 else variations
    firm = firmness(
        problem,
        scope,
        front.plans,
        variations,
        others=other_terrain,
        seed=search.seed,
        progress=report_variation,
    )
    progress(0.9, "describing the plans")
    walks, gain = gains.follow_plans(evaluator, front.plans), benefit(front.scores, problem.weights)
    return Findings(
        front=tables.front_table(evaluator, front),
        assets=tables.asset_table(evaluator, front.plans, firm),
        walks=walks,
        districts=None if districts is None else gains.by_district(walks.gains, districts),
        survey=tables.survey_table(evaluator),
        streets=tables.backdrop(evaluator, walks.routes),
        knee_plan=knee(front.scores, gain),
        best_for_budget={budget: best_for(front.scores, gain, budget) for budget in budgets_eur},
        candidates=len(problem.assets),
        evaluations=state.evaluations,
        variations=variations,
        warnings=tables.cautions(evaluator, len(front), has_other_terrain=bool(other_terrain)),
    )
