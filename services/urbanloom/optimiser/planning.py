"""From a setting to all that a planner reads: the search, the front and its tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd

from urbanloom.arrays import Objects
from urbanloom.optimiser.candidates import find_candidates
from urbanloom.optimiser.delgado_enales.model import published_problem
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Scope, Setting, default_problem
from urbanloom.optimiser.results import gains, tables
from urbanloom.optimiser.results.cautions import find_warnings
from urbanloom.optimiser.results.front import benefit, best_for, choose_budgets, choose_front, knee
from urbanloom.optimiser.results.robustness import selection_frequency
from urbanloom.optimiser.search import SearchSettings, State, generations

__all__ = ["Findings", "Scope", "SearchSettings", "Setting", "State", "find_plans"]


@dataclass(frozen=True)
class Findings:
    """The result of a search. docs/optimiser.md lists the columns of its tables.

    Attributes:
        front: A row for each plan, the cheapest first. Plan 0 is doing nothing.
        assets: A row for each asset of each plan.
        walks: What each origin gains from each plan, and the routes of the heaviest trips.
        districts: The gains by district, if districts were given.
        survey: Steep runs on today's routes where the terrain is too coarse to offer an asset.
        streets: The streets around the routes.
        knee_plan: The plan after which more money buys markedly less.
        best_for_budget: The plan with the most benefit, by budget in euros.
        candidates: How many assets were on offer.
        evaluations: How many plans were scored.
        variations: How many varied problems the assets' firmness rests on.
        warnings: What a planner should know before trusting the plans.
    """

    front: pd.DataFrame
    assets: gpd.GeoDataFrame
    walks: gains.PlanWalks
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
    """Finds the plans that best trade cost against the effort and exposures of the mean trip.

    Args:
        setting: The city and its trips.
        scope: What may be built.
        search: How to search.
        published: Whether to use the model of Delgado-Enales, Molina-Costa and Del Ser (2023),
            which has its own assets and no variations.
        front_size: The most plans to return.
        variations: How many varied problems to search, to see how robust each asset is.
        other_terrain: The same setting and scope on other terrain, for those variations.
        districts: The name of each origin's district.
        resume: A state that an earlier run of this search gave to `on_generation`.
        on_generation: Called with the state after each generation.
        progress: Called with the share of the work that is done, and the activity in hand.

    Returns:
        The plans and their tables.
    """
    progress(0, "finding today's routes")
    if published:
        problem = published_problem(setting)
    else:
        problem = default_problem(setting, find_candidates(setting, scope))
    evaluator = Evaluator(problem)
    evaluator.require_a_route()

    budgets_eur = choose_budgets(search.budgets_eur, search.max_cost_eur)
    for state in generations(evaluator, replace(search, budgets_eur=budgets_eur), resume=resume):
        progress(0.05 + 0.55 * state.evaluations / max(search.evaluations, 1), "searching")
        on_generation(state)
    # Without a limit on cost, the budgets are known only now.
    budgets_eur = choose_budgets(search.budgets_eur, search.max_cost_eur, state.best)
    front = choose_front(state.best, problem.weights, budgets_eur, front_size)

    if published or len(front) == 1:
        variations = 0
    robustness = selection_frequency(
        problem,
        scope,
        front.plans,
        variations,
        other_terrain=other_terrain,
        seed=search.seed,
        progress=lambda share: progress(0.6 + 0.3 * share, "varying the assumptions"),
    )

    progress(0.9, "describing the plans")
    walks = gains.follow_plans(evaluator, front.plans)
    gain = benefit(front.scores, problem.weights)
    return Findings(
        front=tables.front_table(evaluator, front),
        assets=tables.asset_table(evaluator, front.plans, robustness),
        walks=walks,
        districts=None if districts is None else gains.by_district(walks.gains, districts),
        survey=tables.survey_table(evaluator),
        streets=tables.street_table(evaluator, walks.routes),
        knee_plan=knee(front.scores, gain),
        best_for_budget={budget: best_for(front.scores, gain, budget) for budget in budgets_eur},
        candidates=len(problem.assets),
        evaluations=state.evaluations,
        variations=variations,
        warnings=find_warnings(evaluator, len(front), has_other_terrain=bool(other_terrain)),
    )
