"""From all the best plans to the few that a planner sees."""

from collections.abc import Sequence

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError
from urbanloom.optimiser.archive import Scored, scaled

_ROUND_BUDGETS = 6
_SAMPLES = 4000


def budgets(
    given_eur: Sequence[float], max_cost_eur: float, found: Scored | None = None
) -> list[float]:
    """The planner's own; else the limit and the round sums under it. With no limit, those under the plans found."""
    if above := [budget for budget in given_eur if budget > max_cost_eur]:
        raise InputError(f"budgets_eur has {above[0]:,.0f}, which is above max_cost_eur.")
    top_eur = found.scores[-1, 0] if found and max_cost_eur == np.inf else max_cost_eur
    if given_eur or top_eur == np.inf:
        return sorted(set(given_eur))
    sums = [step * 10.0**power for power in range(2, 12) for step in (1, 2.5, 5)]
    return [*[total for total in sums if total < top_eur][-_ROUND_BUDGETS:], top_eur]


def benefit(scores: Floats, priorities: Floats) -> Floats:
    """The share of each objective that a plan saves, averaged by the planner's weights."""
    return np.asarray((scores[0, 1:] - scores[:, 1:]) @ priorities)


def best_for(scores: Floats, gain: Floats, budget_eur: float) -> int:
    """Of plans in order of cost, the cheapest with the most gain within a budget."""
    return int(np.where(scores[:, 0] <= budget_eur, gain, -np.inf).argmax())


def knee(scores: Floats, gain: Floats) -> int:
    """The plan after which more money buys markedly less: the farthest above the line from nothing to the most."""
    top = int(gain.argmax())
    above = gain - gain[top] * scores[:, 0] / max(scores[top, 0], 1e-9)
    return int(above.argmax()) if above.max() > 1e-12 else top


def choose_front(
    best: Scored, priorities: Floats, budgets_eur: Sequence[float], front_size: int
) -> Scored:
    """Doing nothing, the knee, and the best for each budget and objective; then those that add most hypervolume."""
    if len(best) <= front_size:
        return best
    scores, overall = best.scores, benefit(best.scores, priorities)
    gains = [overall, *-scores[:, 1:].T]
    musts = [
        0,
        knee(scores, overall),
        *(best_for(scores, gain, budget) for gain in gains for budget in budgets_eur[::-1]),
    ]
    return best.only(
        np.sort(
            _add_by_hypervolume(scaled(scores), list(dict.fromkeys(musts))[:front_size], front_size)
        )
    )


def _add_by_hypervolume(unit: Floats, chosen: list[int], size: int) -> Ints:
    """Greedily. Hypervolume is a mean, over rays from the reference point, of a power of the front's reach."""
    rays = np.abs(np.random.default_rng(0).normal(size=(_SAMPLES, unit.shape[1]))).astype(
        np.float32
    )
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    reach = np.full((len(unit), _SAMPLES), np.inf, np.float32)
    for room, ray in zip((1.1 - unit).T.astype(np.float32), rays.T, strict=True):
        np.minimum(reach, room[:, None] / ray, out=reach)
    reach **= unit.shape[1]
    covered, at_most = reach[chosen].max(axis=0), np.full(len(unit), np.inf)
    at_most[chosen] = -1
    while len(chosen) < size:
        # What a plan adds only falls as others join, so only the likeliest needs working out again.
        plan = int(at_most.argmax())
        at_most[plan] = np.maximum(reach[plan] - covered, 0).sum()
        if at_most[plan] >= at_most.max():
            chosen.append(plan)
            covered, at_most[plan] = np.maximum(covered, reach[plan]), -1
    return np.array(chosen)
