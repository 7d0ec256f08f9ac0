"""The evolutionary search, one generation at a time."""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.optimiser.delgado_enales.operators import PlainOperators
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.optimiser.evolution.algorithms import ALGORITHMS
from urbanloom.optimiser.evolution.archive import Archive, ScoredPlans, normalise
from urbanloom.optimiser.evolution.guided import GuidedOperators
from urbanloom.optimiser.problem import Plan

# Trials of single assets take at most one in so many of a search's evaluations.
_EVALUATIONS_PER_TRIAL = 5


@dataclass(frozen=True)
class SearchSettings:
    """How to search.

    Attributes:
        max_cost_eur: No plan costs more.
        budgets_eur: Budgets whose best plans get special attention.
        evaluations: How many plans to score.
        population: The plans in each generation.
        algorithm: "nsga2", "nsga3", "spea2" or "mocell".
        operators: "guided", or "plain" for those of Delgado-Enales.
        seed: The same seed gives the same plans.
    """

    max_cost_eur: float = inf
    budgets_eur: Sequence[float] = ()
    evaluations: int = 20_000
    population: int = 100
    algorithm: str = "nsga2"
    operators: str = "guided"
    seed: int = 0


@dataclass(frozen=True)
class State:
    """All that the next generation depends on. Its random stream follows from seed and number.

    Attributes:
        generation: How many generations have been bred.
        evaluations: How many plans have been scored.
        population: The plans that breed next.
        best: The archive: the plans that no other dominates, the cheapest first.
    """

    generation: int
    evaluations: int
    population: ScoredPlans
    best: ScoredPlans

    def to_bytes(self) -> bytes:
        """Packs the state as a checkpoint."""
        arrays = [np.array([self.generation, self.evaluations])]
        for scored in (self.population, self.best):
            arrays += [*PlanArrays.of(scored.plans), scored.scores]
        buffer = io.BytesIO()
        np.savez(buffer, *arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "State":
        """Unpacks a checkpoint."""
        arrays = iter(np.load(io.BytesIO(content)).values())

        def next_scored_plans() -> ScoredPlans:
            plans = PlanArrays(start=next(arrays), asset=next(arrays), share=next(arrays))
            return ScoredPlans(plans.to_plans(), scores=next(arrays))

        generation, evaluations = next(arrays).tolist()
        return cls(
            generation, evaluations, population=next_scored_plans(), best=next_scored_plans()
        )


def search(
    evaluator: Evaluator, settings: SearchSettings, *, start_from: Sequence[Plan] = ()
) -> ScoredPlans:
    """Searches for the plans that give most for their cost.

    Args:
        evaluator: Of the problem.
        settings: How to search.
        start_from: Plans to put into the first population.

    Returns:
        The plans that no other found dominates, the cheapest first. The first is doing nothing.
    """
    (last_state,) = deque(generations(evaluator, settings, start_from=start_from), maxlen=1)
    return last_state.best


def generations(
    evaluator: Evaluator,
    settings: SearchSettings,
    *,
    start_from: Sequence[Plan] = (),
    resume: State | None = None,
) -> Iterator[State]:
    """Runs a search.

    Args:
        evaluator: Of the problem.
        settings: How to search.
        start_from: Plans to put into the first population.
        resume: A state of an earlier run of this search, which goes on exactly as it would have.

    Yields:
        The first state, and then that after each generation.
    """
    algorithm = ALGORITHMS[settings.algorithm](settings.population)
    archive = Archive(settings.max_cost_eur, settings.budgets_eur, evaluator.problem.weights)
    operators = _make_operators(evaluator, settings)

    # The operators learn from the first plans, so those are scored also when a search resumes.
    random_stream = np.random.default_rng([settings.seed, 0])
    plans = operators.first_plans(min(settings.population, settings.evaluations), random_stream)
    first = ScoredPlans.of(evaluator, plans, prune=operators.prunes)
    operators.learn(first)

    pool = ScoredPlans.of(evaluator, [{}, *start_from]) + first
    best = archive.best_of(pool)
    entrants = best if len(pool) > 2 * settings.population else pool
    survivors = algorithm.survivors(_selection_scores(entrants), 0, random_stream)
    state = resume or State(0, len(pool) - 1, entrants.only(survivors), best)
    yield state

    while state.evaluations < settings.evaluations:
        random_stream = np.random.default_rng([settings.seed, state.generation + 1])
        population = state.population
        parents = algorithm.parents(_selection_scores(population), random_stream).tolist()
        pairs = [(population.plans[one], population.plans[other]) for one, other in parents]
        plans = operators.breed(pairs, state.best, random_stream)
        if not plans:
            return

        evaluations_left = settings.evaluations - state.evaluations
        children = ScoredPlans.of(evaluator, plans[:evaluations_left], prune=operators.prunes)
        pool = population + children
        survivors = algorithm.survivors(_selection_scores(pool), len(population), random_stream)
        state = State(
            generation=state.generation + 1,
            evaluations=state.evaluations + len(children),
            population=pool.only(survivors),
            best=archive.best_of(state.best + children),
        )
        yield state


def _make_operators(
    evaluator: Evaluator, settings: SearchSettings
) -> PlainOperators | GuidedOperators:
    if settings.operators == "plain":
        return PlainOperators(evaluator, settings.max_cost_eur)
    max_trials = settings.evaluations // _EVALUATIONS_PER_TRIAL
    return GuidedOperators(evaluator, settings.max_cost_eur, settings.budgets_eur, max_trials)


def _selection_scores(scored: ScoredPlans) -> Floats:
    """Scores from 0 to 1. Duplicates go behind all others, so that they cannot take over."""
    scores = normalise(scored.scores)
    order = np.lexsort(scores.T)
    repeats_previous = (scores[order[1:]] == scores[order[:-1]]).all(axis=1)
    scores[order[1:][repeats_previous]] += 1
    return scores
