"""Mating selection and survival in four evolutionary algorithms.

Each works on scores alone, (plans, objectives) scaled from 0 to 1, and keeps no state.
"""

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
from pymoo.core.problem import Problem as PymooProblem
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting
from pymoo.util.reference_direction import UniformReferenceDirectionFactory

from urbanloom.arrays import Floats, Ints


class Algorithm(Protocol):
    """The choice of who breeds and who survives."""

    def parents(self, scores: Floats, random_stream: Generator) -> Ints:
        """Chooses two members of the population for each child.

        Args:
            scores: Of the population, in the order that `survivors` gave.
            random_stream: For the choice.

        Returns:
            Rows of `scores`, (children, 2).
        """

    def survivors(self, scores: Floats, members: int, random_stream: Generator) -> Ints:
        """Chooses the next population.

        Args:
            scores: Of the population's members, and then of their children.
            members: How many rows are members. It is 0 for the first population.
            random_stream: For breaking ties.

        Returns:
            Rows of `scores`.
        """


@dataclass(frozen=True)
class Nsga2:
    """NSGA-II: binary tournaments, and survival by rank and then by crowding distance."""

    size: int

    def parents(self, scores: Floats, random_stream: Generator) -> Ints:
        return _binary_tournaments(len(scores), self.size, random_stream)

    def survivors(self, scores: Floats, members: int, random_stream: Generator) -> Ints:
        return _by_rank_and_crowding(scores)[: self.size]


@dataclass(frozen=True)
class Nsga3:
    """NSGA-III: random mating, and survival by rank and then by niches of reference directions."""

    size: int

    def parents(self, scores: Floats, random_stream: Generator) -> Ints:
        return random_stream.integers(len(scores), size=(self.size, 2))

    def survivors(self, scores: Floats, members: int, random_stream: Generator) -> Ints:
        survival = ReferenceDirectionSurvival(_reference_directions(scores.shape[1], self.size))
        return np.asarray(_survive(survival, scores, self.size, random_stream).get("index"))


@dataclass(frozen=True)
class Spea2:
    """SPEA2: binary tournaments, and survival by strength and density."""

    size: int

    def parents(self, scores: Floats, random_stream: Generator) -> Ints:
        return _binary_tournaments(len(scores), self.size, random_stream)

    def survivors(self, scores: Floats, members: int, random_stream: Generator) -> Ints:
        population = _survive(SPEA2Survival(), scores, self.size, random_stream)
        index, fitness = population.get("index", "SPEA_F")
        return np.asarray(index[np.argsort(fitness, kind="stable")])


@dataclass(frozen=True)
class MoCell:
    """Synchronous MOCell. The population is `size` cells of a torus, and then an archive."""

    size: int

    def parents(self, scores: Floats, random_stream: Generator) -> Ints:
        """One parent wins a tournament among a cell's neighbours, and the other in the archive."""
        rank = np.argsort(_by_rank_and_crowding(scores[: self.size]))
        one, other, *_ = random_stream.permuted(self._neighbourhoods(), axis=1).T
        neighbour = np.where(rank[one] < rank[other], one, other)

        archive_size = len(scores) - self.size
        archived, _ = _binary_tournaments(archive_size, self.size, random_stream).T
        return np.column_stack([neighbour, self.size + archived])

    def survivors(self, scores: Floats, members: int, random_stream: Generator) -> Ints:
        """A child replaces its cell if it is as good in all scores, or else a worse neighbour."""
        best_first = _by_rank_and_crowding(scores)
        archive = best_first[moocore.is_nondominated(scores)[best_first]][: self.size]
        if not members:
            first_cells = random_stream.permutation(np.resize(best_first, self.size))
            return np.concatenate([first_cells, archive])

        rank = np.argsort(best_first)
        neighbourhoods = self._neighbourhoods()
        occupant = np.arange(self.size)
        for cell, child in enumerate(range(members, len(scores))):
            difference = scores[child] - scores[occupant[cell]]
            if (difference <= 0).all():
                occupant[cell] = child
            elif (difference < 0).any():
                neighbours = neighbourhoods[cell]
                worst_cell = neighbours[rank[occupant[neighbours]].argmax()]
                if rank[child] < rank[occupant[worst_cell]]:
                    occupant[worst_cell] = child
        return np.concatenate([occupant, archive])

    def _neighbourhoods(self) -> Ints:
        """The 3 by 3 cells around each cell, (size, 9)."""
        steps = np.array([-1, 0, 1])
        offsets = np.add.outer(steps * isqrt(self.size), steps).ravel()
        return np.asarray(np.add.outer(np.arange(self.size), offsets) % self.size)


# Each takes the size of the population.
ALGORITHMS: dict[str, Callable[[int], Algorithm]] = {
    "nsga2": Nsga2,
    "nsga3": Nsga3,
    "spea2": Spea2,
    "mocell": MoCell,
}


def _binary_tournaments(members: int, children: int, random_stream: Generator) -> Ints:
    """Two winners for each child. The population is sorted best first, so the lower index wins."""
    entrants = random_stream.integers(members, size=(children, 2, 2))
    return np.asarray(entrants.min(axis=2))


def _by_rank_and_crowding(scores: Floats) -> Ints:
    """Orders the plans by non-dominated front, and within each the least crowded first."""
    fronts = []
    for front in NonDominatedSorting().do(scores):
        crowding_distance = calc_crowding_distance(scores[front])
        fronts.append(front[np.argsort(-crowding_distance, kind="stable")])
    return np.concatenate(fronts)


def _survive(survival: Any, scores: Floats, size: int, random_stream: Generator) -> Any:
    """Applies one of pymoo's survival operators. Each survivor's row is in its field index."""
    population = Population.new(F=scores, index=np.arange(len(scores)))
    problem = PymooProblem(n_obj=scores.shape[1])
    return survival.do(problem, population, n_survive=size, random_state=random_stream)


@cache
def _reference_directions(objectives: int, size: int) -> Floats:
    """The finest even lattice with no more directions than the population has members."""
    fitting = [count for count in range(1, size + 1) if comb(count + objectives - 1, count) <= size]
    lattice = UniformReferenceDirectionFactory(objectives, n_partitions=max(fitting, default=1))
    return np.asarray(lattice.do())
