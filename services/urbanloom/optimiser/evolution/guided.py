"""Variation operators that are guided by the flow of walkers.

Each child has an aim, which is a mix of the objectives, and a budget. Most start from the best plan
yet for those, and change it by assets that are likely to serve the aim.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.random import Generator

from urbanloom.arrays import Floats, Ints
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.optimiser.evolution.archive import COST, OBJECTIVES, ScoredPlans, improving_plans
from urbanloom.optimiser.evolution.draft import CandidateArrays, Draft
from urbanloom.optimiser.evolution.heuristics import estimate_assets, find_bundles
from urbanloom.optimiser.evolution.variation import AssetRankings, ChildTargets, make_children
from urbanloom.optimiser.problem import Plan, families

# The shares of the children that keep the algorithm's choice of first parent, and of mate.
_KEEP_PARENT_RATE = 0.25
_KEEP_MATE_RATE = 0.4
# The shares whose parent is the best for their very budget, and whose mate is for the same aim.
_SAME_BUDGET_RATE = 2 / 3
_SAME_AIM_RATE = 0.5
# The highest budget that is drawn is at most this many times the lowest.
_BUDGET_RANGE = 300
_RANDOM_AIMS_PER_EXPOSURE = 4


class GuidedOperators:
    """The default operators.

    Args:
        evaluator: Of the problem.
        max_cost_eur: No child costs more.
        budgets_eur: Budgets that a third of the children are bred for.
        max_trials: The most assets that are scored on their own at the start.
    """

    # Whether a plan loses the assets that no route uses when it is scored.
    prunes = True

    def __init__(
        self,
        evaluator: Evaluator,
        max_cost_eur: float,
        budgets_eur: Sequence[float],
        max_trials: int,
    ) -> None:
        problem = evaluator.problem
        self._evaluator = evaluator
        self._heuristics = estimate_assets(evaluator, max_cost_eur)
        self._trial_assets = self._heuristics.diverting[:max_trials]
        self._aims = _make_aims(problem.weights)

        # Copies are writable. Read-only arrays would make numba compile the kernel a second time.
        self._candidates = CandidateArrays(
            fixed_eur=evaluator.fixed_eur.copy(),
            variable_eur=evaluator.variable_eur.copy(),
            divisible=problem.assets.table["divisible"].to_numpy(bool, copy=True),
            family=families(problem.assets.table["asset"]),
            alternative=_rings_of_alternatives(evaluator),
            useful=self._heuristics.useful,
            max_per_family=problem.max_per_family or len(problem.assets),
        )
        self._draft = Draft.empty(len(problem.assets))

        prices_eur = problem.assets.cost_eur[self._heuristics.useful]
        self._highest_eur = min(max_cost_eur, prices_eur.sum() + 1)
        cheapest_eur = prices_eur.min(initial=self._highest_eur)
        self._lowest_eur = max(cheapest_eur, self._highest_eur / _BUDGET_RANGE, 1e-3)
        self._budgets_eur = np.minimum(budgets_eur or [self._highest_eur], self._highest_eur)

    def first_plans(self, count: int, random_stream: Generator) -> list[Plan]:
        """Gives a trial of each asset that would draw a route, however many those are."""
        return [{asset: 1.0} for asset in self._trial_assets.tolist()]

    def learn(self, first: ScoredPlans) -> None:
        """Ranks the assets by today's flows, or by their trial if they lie off today's routes."""
        useful = self._heuristics.useful
        gain_by_objective = np.zeros_like(self._heuristics.gain)
        gain_by_objective[useful] = self._heuristics.gain[useful]
        gain_by_objective[self._trial_assets] = 1 - first.scores[:, OBJECTIVES]

        gain = self._aims @ gain_by_objective.T
        gain_per_eur = gain / (self._evaluator.problem.assets.cost_eur + 1)
        self._rankings = AssetRankings(
            gain=gain,
            gain_per_eur=gain_per_eur,
            by_gain=np.argsort(-gain, kind="stable"),
            by_gain_per_eur=np.argsort(-gain_per_eur, kind="stable"),
            gaining_count=np.count_nonzero(gain > 0, axis=1),
        )

    def breed(
        self, pairs: Sequence[tuple[Plan, Plan]], best: ScoredPlans, random_stream: Generator
    ) -> list[Plan]:
        """Breeds a generation.

        Args:
            pairs: The algorithm's choice of a parent and a mate for each child.
            best: The archive, whose plans replace most of those.
            random_stream: For every choice.

        Returns:
            A child for each pair, or none if no asset could help.
        """
        if not len(self._heuristics.useful):
            return []
        count = len(pairs)
        elite = _BestByAim(best, self._aims)

        aim = random_stream.integers(len(self._aims), size=count)
        budget_eur = self._draw_budgets(count, random_stream)
        has_same_budget = random_stream.random(count) < _SAME_BUDGET_RATE
        budget_factor = np.where(has_same_budget, 1, random_stream.uniform(0.5, 1.5, count))
        parent_budget_eur = budget_eur * budget_factor
        has_same_aim = random_stream.random(count) < _SAME_AIM_RATE
        mate_aim = np.where(has_same_aim, aim, random_stream.permutation(aim))
        keeps_parent = random_stream.random(count) < _KEEP_PARENT_RATE
        keeps_mate = random_stream.random(count) < _KEEP_MATE_RATE
        mate_budget_eur = self._draw_budgets(count, random_stream)

        parents = [parent for parent, _ in pairs]
        mates = [mate for _, mate in pairs]
        for child in np.flatnonzero(~keeps_parent).tolist():
            parents[child] = elite.plan_for(aim[child], parent_budget_eur[child])
        for child in np.flatnonzero(~keeps_mate).tolist():
            mates[child] = elite.plan_for(mate_aim[child], mate_budget_eur[child])

        # A child that keeps the algorithm's parent stays near that parent's cost.
        kept_eur = self._evaluator.cost_eur(
            [parents[child] for child in np.flatnonzero(keeps_parent)]
        )
        near_eur = kept_eur * random_stream.uniform(0.9, 1.3, len(kept_eur)) + self._lowest_eur
        budget_eur[keeps_parent] = np.minimum(near_eur, self._highest_eur)

        # The first children each add a bundle to one plan, with the first child's aim and budget.
        base = elite.plan_for(aim[0], budget_eur[0] * min(2 * random_stream.random(), 1))
        bundles = find_bundles(
            self._evaluator, base, self._aims[aim[0]], budget_eur[0], random_stream
        )
        takes_bundle = np.arange(count) < min(len(bundles), count // 2)
        for child in np.flatnonzero(takes_bundle).tolist():
            parents[child] = base
            mates[child] = bundles[child]
        aim[takes_bundle] = aim[0]
        bundle_budgets_eur = [budget_eur[0], self._highest_eur]
        budget_eur[takes_bundle] = random_stream.choice(bundle_budgets_eur, takes_bundle.sum())

        couples = PlanArrays.of(list(chain.from_iterable(zip(parents, mates, strict=True))))
        targets = ChildTargets(aim, budget_eur, takes_bundle)
        children = make_children(
            self._candidates, self._rankings, couples, targets, self._draft, random_stream
        )
        return PlanArrays(*children).to_plans()

    def _draw_budgets(self, count: int, random_stream: Generator) -> Floats:
        """Draws a third each from the planner's budgets, uniformly, and log-uniformly."""
        draw = random_stream.random(count)
        planners_eur = random_stream.choice(self._budgets_eur, count)
        uniform_eur = self._lowest_eur + draw * (self._highest_eur - self._lowest_eur)
        log_uniform_eur = self._lowest_eur * (self._highest_eur / self._lowest_eur) ** draw
        choices = [planners_eur, uniform_eur, log_uniform_eur]
        return np.asarray(
            np.choose(random_stream.integers(len(choices), size=count), choices), float
        )


class _BestByAim:
    """Looks up the archive's best plan for an aim within a budget."""

    def __init__(self, best: ScoredPlans, aims: Floats) -> None:
        self._plans = best.plans
        self._improving = [improving_plans(best.scores[:, OBJECTIVES] @ aim) for aim in aims]
        self._cost_eur = [best.scores[plans, COST] for plans in self._improving]

    def plan_for(self, aim: int, budget_eur: float) -> Plan:
        last_affordable = self._cost_eur[aim].searchsorted(budget_eur, "right") - 1
        return self._plans[int(self._improving[aim][last_affordable])]


def _make_aims(weights: Floats) -> Floats:
    """Mixes of the objectives, (aims, objectives): each alone, the planner's, and random ones.

    Effort stands several times, since it is the objective that rerouting changes most.
    """
    count = len(weights)
    exposures = count - 1
    each_alone = np.eye(count)
    effort_alone = np.tile(each_alone[0], (exposures, 1))
    planners = np.tile(weights, (count, 1))
    mixed = np.random.default_rng(0).dirichlet(
        np.ones(count), _RANDOM_AIMS_PER_EXPOSURE * exposures
    )
    return np.concatenate([effort_alone, each_alone, planners, mixed])


def _rings_of_alternatives(evaluator: Evaluator) -> Ints:
    """For each asset, the next one that opens a link between the same two nodes, or itself."""
    graph = evaluator.graph
    effects = evaluator.link_effects.effects
    openers = zip(
        effects.asset[effects.opens].tolist(), effects.arc[effects.opens].tolist(), strict=True
    )

    rings: dict[frozenset[int], list[int]] = {}
    for asset, link in openers:
        ring = rings.setdefault(frozenset((graph.tail[link], graph.head[link])), [])
        if asset not in ring:
            ring.append(asset)

    alternative = np.arange(len(evaluator.fixed_eur))
    for ring in rings.values():
        alternative[ring] = ring[1:] + ring[:1]
    return alternative
