"""The evolutionary search, one generation at a time."""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.optimiser.algorithms import ALGORITHMS
from urbanloom.optimiser.archive import Archive, Scored, scaled
from urbanloom.optimiser.evaluation import Evaluator, as_arrays, from_arrays
from urbanloom.optimiser.guided import GuidedOperators
from urbanloom.optimiser.plain import PlainOperators
from urbanloom.optimiser.problem import Plan
from urbanloom.optimiser.rerouting import Plans


@dataclass(frozen=True)
class SearchSettings:
    max_cost_eur: float = inf
    budgets_eur: Sequence[float] = ()  # Budgets that get special attention.
    evaluations: int = 20_000
    population: int = 100
    algorithm: str = "nsga2"
    operators: str = "guided"
    seed: int = 0


@dataclass(frozen=True)
class State:
    """All that the next generation depends on. Its random numbers come from the seed and its number."""

    generation: int
    evaluations: int
    population: Scored
    best: Scored

    def to_bytes(self) -> bytes:
        arrays = [np.array([self.generation, self.evaluations])]
        for scored in (self.population, self.best):
            arrays += [*as_arrays(scored.plans), scored.scores]
        np.savez(buffer := io.BytesIO(), *arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "State":
        (generation, evaluations), *arrays = np.load(io.BytesIO(content)).values()
        population, best = (
            Scored(from_arrays(Plans(*part[:3])), part[3]) for part in (arrays[:4], arrays[4:])
        )
        return cls(int(generation), int(evaluations), population, best)


def search(
    evaluator: Evaluator, settings: SearchSettings, *, start_from: Sequence[Plan] = ()
) -> Scored:
    """The plans that no other found dominates, cheapest first. The first is doing nothing."""
    return deque(generations(evaluator, settings, start_from=start_from), maxlen=1)[0].best


def generations(
    evaluator: Evaluator,
    settings: SearchSettings,
    *,
    start_from: Sequence[Plan] = (),
    resume: State | None = None,
) -> Iterator[State]:
    """The state after each generation. A search resumed from one of them goes on exactly as it would have."""
    algorithm = ALGORITHMS[settings.algorithm](settings.population)
    archive = Archive(settings.max_cost_eur, settings.budgets_eur, evaluator.problem.weights)
    operators = (
        PlainOperators(evaluator, settings.max_cost_eur)
        if settings.operators == "plain"
        else GuidedOperators(
            evaluator, settings.max_cost_eur, settings.budgets_eur, settings.evaluations // 5
        )
    )
    rng = np.random.default_rng([settings.seed, 0])
    first = Scored.of(
        evaluator,
        operators.first_plans(min(settings.population, settings.evaluations), rng),
        prune=operators.prunes,
    )
    operators.learn(first)
    pool = Scored.of(evaluator, [{}, *start_from]) + first
    best = archive.best_of(pool)
    population = best if len(pool) > 2 * settings.population else pool
    population = population.only(algorithm.survivors(_standing(population), 0, rng))
    state = resume or State(0, len(pool) - 1, population, best)
    yield state

    while state.evaluations < settings.evaluations:
        rng = np.random.default_rng([settings.seed, state.generation + 1])
        population = state.population
        pairs = [
            (population.plans[a], population.plans[b])
            for a, b in algorithm.parents(_standing(population), rng).tolist()
        ]
        if not (
            plans := operators.breed(pairs, state.best, rng)[
                : settings.evaluations - state.evaluations
            ]
        ):
            return
        children = Scored.of(evaluator, plans, prune=operators.prunes)
        pool = population + children
        state = State(
            generation=state.generation + 1,
            evaluations=state.evaluations + len(children),
            population=pool.only(algorithm.survivors(_standing(pool), len(population), rng)),
            best=archive.best_of(state.best + children),
        )
        yield state


def _standing(scored: Scored) -> Floats:
    """Scores from 0 to 1, with repeats put behind all the rest, so that copies do not take over the population."""
    unit = scaled(scored.scores)
    order = np.lexsort(unit.T)
    unit[order[1:][(unit[order[1:]] == unit[order[:-1]]).all(axis=1)]] += 1
    return unit
