"""Who breeds and who survives. Each works on scores alone, scaled from 0 to 1, and keeps no state."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import comb, isqrt
from typing import Any, Protocol

import moocore
import numpy as np
from numpy.random import Generator
from pymoo.algorithms.moo.nsga3 import ReferenceDirectionSurvival
from pymoo.algorithms.moo.spea2 import SPEA2Survival
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting
from pymoo.util.reference_direction import UniformReferenceDirectionFactory

from urbanloom.arrays import Floats, Ints


class Algorithm(Protocol):
    def parents(self, scores: Floats, rng: Generator) -> Ints:
        """Two members of the population for each child (size, 2)."""

    def survivors(self, scores: Floats, members: int, rng: Generator) -> Ints:
        """The next population, from the scores of its `members` followed by those of their children."""


@dataclass(frozen=True)
class Nsga2:
    size: int

    def parents(self, scores: Floats, rng: Generator) -> Ints:
        return _tournaments(len(scores), self.size, rng)

    def survivors(self, scores: Floats, members: int, rng: Generator) -> Ints:
        return _by_rank_and_crowding(scores)[: self.size]


@dataclass(frozen=True)
class Nsga3:
    size: int

    def parents(self, scores: Floats, rng: Generator) -> Ints:
        return rng.integers(len(scores), size=(self.size, 2))

    def survivors(self, scores: Floats, members: int, rng: Generator) -> Ints:
        survival = ReferenceDirectionSurvival(_reference_directions(scores.shape[1], self.size))
        return np.asarray(_survive(survival, scores, self.size, rng).get("index"))


@dataclass(frozen=True)
class Spea2:
    size: int

    def parents(self, scores: Floats, rng: Generator) -> Ints:
        return _tournaments(len(scores), self.size, rng)

    def survivors(self, scores: Floats, members: int, rng: Generator) -> Ints:
        index, fitness = _survive(SPEA2Survival(), scores, self.size, rng).get("index", "SPEA_F")
        return np.asarray(index[np.argsort(fitness, kind="stable")])


@dataclass(frozen=True)
class MoCell:
    """Synchronous MOCell. The population is the cells of a torus, followed by an archive of the same size."""

    size: int

    def parents(self, scores: Floats, rng: Generator) -> Ints:
        """One from the cell's neighbourhood, and one from the archive."""
        standing = np.argsort(_by_rank_and_crowding(scores[: self.size]))
        rivals = rng.permuted(self._neighbourhoods(), axis=1)[:, :2]
        local = np.where(
            standing[rivals[:, 0]] < standing[rivals[:, 1]], rivals[:, 0], rivals[:, 1]
        )
        return np.column_stack(
            [local, self.size + _tournaments(len(scores) - self.size, self.size, rng)[:, 0]]
        )

    def survivors(self, scores: Floats, members: int, rng: Generator) -> Ints:
        order = _by_rank_and_crowding(scores)
        archive = order[moocore.is_nondominated(scores)[order]][: self.size]
        if not members:
            return np.concatenate([rng.permutation(np.resize(order, self.size)), archive])
        cells, standing = np.arange(self.size), np.argsort(order)
        for cell, (child, around) in enumerate(
            zip(range(members, len(scores)), self._neighbourhoods(), strict=False)
        ):
            difference = scores[child] - scores[cells[cell]]
            if (difference <= 0).all():
                cells[cell] = child
            elif (difference < 0).any() and standing[child] < standing[cells[around]].max():
                cells[around[standing[cells[around]].argmax()]] = child
        return np.concatenate([cells, archive])

    def _neighbourhoods(self) -> Ints:
        steps = np.add.outer(np.array([-1, 0, 1]) * isqrt(self.size), [-1, 0, 1]).ravel()
        return np.asarray(np.add.outer(np.arange(self.size), steps) % self.size)


ALGORITHMS: dict[str, Callable[[int], Algorithm]] = {
    "nsga2": Nsga2,
    "nsga3": Nsga3,
    "spea2": Spea2,
    "mocell": MoCell,
}


def _tournaments(members: int, children: int, rng: Generator) -> Ints:
    """Binary tournaments in a population that is sorted best first."""
    return np.asarray(rng.integers(members, size=(children, 2, 2)).min(axis=2))


def _by_rank_and_crowding(scores: Floats) -> Ints:
    fronts = NonDominatedSorting().do(scores)
    return np.concatenate(
        [
            front[np.argsort(-calc_crowding_distance(scores[front]), kind="stable")]
            for front in fronts
        ]
    )


def _survive(survival: Any, scores: Floats, size: int, rng: Generator) -> Any:
    population = Population.new(F=scores, index=np.arange(len(scores)))
    return survival.do(Problem(n_obj=scores.shape[1]), population, n_survive=size, random_state=rng)


@cache
def _reference_directions(objectives: int, size: int) -> Floats:
    """The finest even lattice with no more directions than the population has members."""
    partitions = max(
        count
        for count in range(1, size + 1)
        if count == 1 or comb(count + objectives - 1, count) <= size
    )
    return np.asarray(UniformReferenceDirectionFactory(objectives, n_partitions=partitions).do())
