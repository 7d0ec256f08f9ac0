"""Scored plans, and the archive of the best that a search has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import moocore
import numpy as np

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Plan

# The columns of a table of scores. Less is better in each.
COST = 0
OBJECTIVES = slice(1, None)

_ARCHIVE_SIZE = 3000
_BUDGET_COUNT = 150
_FINEST_GRID = 1024
_GRID_COARSENING = 1.3
# Scores are rounded, so that those which differ only by the order of a sum are equal.
_COST_DECIMALS = 6
_OBJECTIVE_DECIMALS = 11


@dataclass(frozen=True)
class ScoredPlans:
    """Plans with their scores.

    Attributes:
        plans: The plans.
        scores: For each, its cost in euros and then each objective as a share of today's.
    """

    plans: list[Plan]
    scores: Floats

    @classmethod
    def of(
        cls, evaluator: Evaluator, plans: Sequence[Plan], *, prune: bool = True
    ) -> "ScoredPlans":
        """Scores plans. With `prune`, they lose the assets that no route uses."""
        if prune:
            measures, plans = evaluator.evaluate_and_prune(plans)
        else:
            measures = evaluator.evaluate(plans)
        cost_eur = evaluator.cost_eur(plans).round(_COST_DECIMALS)
        objectives = evaluator.relative_objectives(measures).round(_OBJECTIVE_DECIMALS)
        return cls(list(plans), np.column_stack([cost_eur, objectives]))

    def __len__(self) -> int:
        return len(self.plans)

    def __add__(self, other: "ScoredPlans") -> "ScoredPlans":
        return ScoredPlans(self.plans + other.plans, np.concatenate([self.scores, other.scores]))

    def only(self, chosen: Ints | Bools) -> "ScoredPlans":
        indices = np.arange(len(self))[chosen].tolist()
        return ScoredPlans([self.plans[index] for index in indices], self.scores[chosen])


@dataclass(frozen=True)
class Archive:
    """The rule for which plans are worth remembering.

    Attributes:
        max_cost_eur: A dearer plan is dropped.
        budgets_eur: The best plans for these budgets are always kept.
        weights: The planner's weight for each objective.
    """

    max_cost_eur: float
    budgets_eur: Sequence[float]
    weights: Floats

    def best_of(self, scored: ScoredPlans) -> ScoredPlans:
        """Selects the affordable plans that no other dominates, and thins them if they are many.

        Args:
            scored: Plans, among which is doing nothing.

        Returns:
            At most about 3,000 plans, the cheapest first.
        """
        affordable = np.flatnonzero(scored.scores[:, COST] <= self.max_cost_eur)
        kept = affordable[moocore.is_nondominated(scored.scores[affordable])]
        # np.lexsort sorts by its last key first, so the columns are reversed.
        kept = kept[np.lexsort(scored.scores[kept].T[::-1])]
        if len(kept) > _ARCHIVE_SIZE:
            kept = kept[self._thin(scored.scores[kept])]
        return scored.only(kept)

    def _thin(self, scores: Floats) -> Ints:
        """Keeps the best plans for many budgets, and one plan in each cell of a grid of scores."""
        cost_eur = scores[:, COST]
        objectives = scores[:, OBJECTIVES]
        spread_eur = np.linspace(0, 1, _BUDGET_COUNT) ** 2 * cost_eur[-1]
        budgets_eur = np.append(spread_eur, self.budgets_eur)

        kept = [_one_per_grid_cell(scores, _ARCHIVE_SIZE // 2)]
        for values in (*objectives.T, objectives @ self.weights):
            improving = improving_plans(values)
            last_affordable = np.searchsorted(cost_eur[improving], budgets_eur, side="right") - 1
            kept.append(improving[last_affordable])
        return np.unique(np.concatenate(kept))


def improving_plans(values: Floats) -> Ints:
    """Finds, among plans in order of cost, those with a lower value than every cheaper one."""
    best_before = np.minimum.accumulate(np.concatenate([[np.inf], values[:-1]]))
    return np.flatnonzero(values < best_before)


def normalise(scores: Floats) -> Floats:
    """Scales each column to run from 0 to 1. One that does not vary becomes 0."""
    span = np.maximum(np.ptp(scores, axis=0), 1e-300)
    return np.asarray((scores - scores.min(axis=0)) / span)


def _one_per_grid_cell(scores: Floats, max_count: int) -> Ints:
    """The first plan in each cell of the finest grid that leaves few enough."""
    normalised = normalise(scores)
    divisions = _FINEST_GRID
    while True:
        strides = (divisions + 1) ** np.arange(scores.shape[1])
        cell = (normalised * divisions).astype(np.int64) @ strides
        _, first_in_cell = np.unique(cell, return_index=True)
        if len(first_in_cell) <= max_count:
            return first_in_cell
        divisions = int(divisions / _GRID_COARSENING)
