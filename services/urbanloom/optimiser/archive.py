"""Scored plans, and the best of all that a search has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import moocore
import numpy as np

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.problem import Plan

_ARCHIVE_SIZE = 3000
_BUDGETS = 150
# Scores that differ only by rounding are equal.
_DECIMALS = 11


@dataclass(frozen=True)
class Scored:
    plans: list[Plan]
    scores: Floats  # Cost in euros, then each objective as a share of today's. Less is better.

    @classmethod
    def of(cls, evaluator: Evaluator, plans: Sequence[Plan], *, prune: bool = True) -> "Scored":
        measures, kept = (
            evaluator.evaluate_and_prune(plans)
            if prune
            else (evaluator.evaluate(plans), list(plans))
        )
        return cls(
            kept,
            np.column_stack(
                [evaluator.cost_eur(kept).round(6), relative(evaluator, measures).round(_DECIMALS)]
            ),
        )

    def __len__(self) -> int:
        return len(self.plans)

    def __add__(self, other: "Scored") -> "Scored":
        return Scored(self.plans + other.plans, np.concatenate([self.scores, other.scores]))

    def only(self, chosen: Ints | Bools) -> "Scored":
        return Scored(
            [self.plans[index] for index in np.arange(len(self))[chosen].tolist()],
            self.scores[chosen],
        )


@dataclass(frozen=True)
class Archive:
    """Which plans are worth remembering."""

    max_cost_eur: float
    budgets_eur: Sequence[float]
    weights: Floats

    def best_of(self, scored: Scored) -> Scored:
        """The affordable plans that no other dominates, cheapest first."""
        affordable = np.flatnonzero(scored.scores[:, 0] <= self.max_cost_eur)
        kept = affordable[moocore.is_nondominated(scored.scores[affordable])]
        kept = kept[np.lexsort(scored.scores[kept].T[::-1])]
        return scored.only(
            kept[self._thin(scored.scores[kept])] if len(kept) > _ARCHIVE_SIZE else kept
        )

    def _thin(self, scores: Floats) -> Ints:
        """The best for many budgets, and one plan for each cell of a grid that is as fine as there is room for."""
        budgets_eur = np.append(np.linspace(0, 1, _BUDGETS) ** 2 * scores[-1, 0], self.budgets_eur)
        ladders = [records(values) for values in (*scores.T[1:], scores[:, 1:] @ self.weights)]
        leaders = [
            steps[np.searchsorted(scores[steps, 0], budgets_eur, side="right") - 1]
            for steps in ladders
        ]
        unit, cells = scaled(scores), 1024
        while True:
            cell = (unit * cells).astype(np.int64) @ (cells + 1) ** np.arange(unit.shape[1])
            if len(spread := np.unique(cell, return_index=True)[1]) <= _ARCHIVE_SIZE // 2:
                return np.unique(np.concatenate([spread, *leaders]))
            cells = int(cells / 1.3)


def relative(evaluator: Evaluator, measures: Floats) -> Floats:
    """The objectives among some measures, as shares of today's."""
    objectives = evaluator.problem.objectives
    return np.asarray(
        measures[..., objectives]
        / np.where(evaluator.baseline > 0, evaluator.baseline, 1)[objectives]
    )


def records(values: Floats) -> Ints:
    """Of plans in order of cost, those that are lower in some value than every cheaper one."""
    return np.flatnonzero(values < np.minimum.accumulate(np.concatenate([[np.inf], values[:-1]])))


def scaled(scores: Floats) -> Floats:
    """Each column from 0 to 1."""
    return np.asarray((scores - scores.min(axis=0)) / np.maximum(np.ptp(scores, axis=0), 1e-300))
