"""From the archive of all the best plans to the few that a planner sees."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError
from urbanloom.optimiser.evolution.archive import COST, OBJECTIVES, ScoredPlans, normalise

# Plans are in order of cost, so doing nothing is the first.
DO_NOTHING = 0

_ROUND_SUMS_EUR = [step * 10.0**power for power, step in product(range(2, 12), (1, 2.5, 5))]
_ROUND_BUDGET_COUNT = 6
_RAY_COUNT = 4000
_REFERENCE_POINT = 1.1


def choose_budgets(
    given_eur: Sequence[float], max_cost_eur: float, found: ScoredPlans | None = None
) -> list[float]:
    """Chooses the budgets for which the best plan is named.

    Args:
        given_eur: The planner's own budgets, which stand if there are any.
        max_cost_eur: The limit on cost, which may be infinite.
        found: The archive. Without a limit, its dearest plan stands for one.

    Returns:
        Budgets in rising order: by default the limit, and the six round sums below it.
    """
    for budget_eur in given_eur:
        if budget_eur > max_cost_eur:
            raise InputError(f"budgets_eur has {budget_eur:,.0f}, which is above max_cost_eur.")

    top_eur = max_cost_eur
    if found and max_cost_eur == np.inf:
        top_eur = found.scores[:, COST].max()
    if given_eur or top_eur == np.inf:
        return sorted(set(given_eur))
    below_eur = [sum_eur for sum_eur in _ROUND_SUMS_EUR if sum_eur < top_eur]
    return [*below_eur[-_ROUND_BUDGET_COUNT:], top_eur]


def benefit(scores: Floats, weights: Floats) -> Floats:
    """Works out each plan's benefit, Σ wₖ (today's objective k - the plan's) / today's.

    Args:
        scores: Of plans, of which the first is doing nothing. See ScoredPlans.
        weights: The planner's weight for each objective. They sum to 1.

    Returns:
        The benefits, as shares from 0 to 1.
    """
    return np.asarray((scores[DO_NOTHING, OBJECTIVES] - scores[:, OBJECTIVES]) @ weights)


def best_for(scores: Floats, gain: Floats, budget_eur: float) -> int:
    """Finds, among plans in order of cost, the cheapest with the most gain within a budget."""
    return int(np.where(scores[:, COST] <= budget_eur, gain, -np.inf).argmax())


def knee(scores: Floats, gain: Floats) -> int:
    """Finds the plan after which more money buys markedly less.

    Args:
        scores: Of plans in order of cost.
        gain: Each plan's benefit.

    Returns:
        The plan farthest above the straight line from doing nothing to the most gain, or that
        last plan if none lies above the line.
    """
    top = int(gain.argmax())
    on_line = gain[top] * scores[:, COST] / max(scores[top, COST], 1e-9)
    above_line = gain - on_line
    return int(above_line.argmax()) if above_line.max() > 1e-12 else top


def choose_front(
    best: ScoredPlans, weights: Floats, budgets_eur: Sequence[float], front_size: int
) -> ScoredPlans:
    """Thins the archive to the plans that a planner sees.

    First come doing nothing, the knee, and the best plan for each budget in benefit and in each
    objective. The rest are those that add most hypervolume.

    Args:
        best: The archive, the cheapest first.
        weights: The planner's weight for each objective.
        budgets_eur: In rising order.
        front_size: The most plans to keep.

    Returns:
        The plans, the cheapest first.
    """
    if len(best) <= front_size:
        return best
    scores = best.scores
    overall = benefit(scores, weights)

    essential = [DO_NOTHING, knee(scores, overall)]
    for gain in (overall, *-scores[:, OBJECTIVES].T):
        essential += [best_for(scores, gain, budget_eur) for budget_eur in reversed(budgets_eur)]
    chosen = list(dict.fromkeys(essential))[:front_size]
    return best.only(np.sort(_add_by_hypervolume(normalise(scores), chosen, front_size)))


def _add_by_hypervolume(scores: Floats, chosen: list[int], size: int) -> Ints:
    """Adds plans greedily by their contribution to an estimate of the hypervolume.

    Along a ray from the reference point, a front dominates a stretch of some length. Hypervolume is
    proportional to the mean over random rays of that length to the power of the dimension.
    """
    plan_count, dimension = scores.shape
    rays = np.abs(np.random.default_rng(0).normal(size=(_RAY_COUNT, dimension))).astype(np.float32)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    below_reference = (_REFERENCE_POINT - scores).astype(np.float32)
    volume = np.full((plan_count, _RAY_COUNT), np.inf, np.float32)
    for axis in range(dimension):
        np.minimum(volume, below_reference[:, axis, None] / rays[:, axis], out=volume)
    volume **= dimension

    # A plan's contribution only falls as others join, so its last value is an upper bound, and only
    # the plan with the highest bound needs working out again.
    covered = volume[chosen].max(axis=0)
    upper_bound = np.full(plan_count, np.inf)
    upper_bound[chosen] = -1
    while len(chosen) < size:
        plan = int(upper_bound.argmax())
        upper_bound[plan] = np.maximum(volume[plan] - covered, 0).sum()
        if upper_bound[plan] >= upper_bound.max():
            chosen.append(plan)
            covered = np.maximum(covered, volume[plan])
            upper_bound[plan] = -1
    return np.array(chosen)
