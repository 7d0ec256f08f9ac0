"""Operators that are guided by the flow of walkers.

Each child has an aim (a mix of the objectives) and a budget. Most start from the best plan yet for those,
and change it by assets that are likely to serve the aim.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from urbanloom.arrays import Floats, Ints
from urbanloom.optimiser.archive import Scored, records
from urbanloom.optimiser.evaluation import Evaluator, as_arrays, from_arrays
from urbanloom.optimiser.leads import find_detours, find_leads
from urbanloom.optimiser.problem import Plan, families
from urbanloom.optimiser.rerouting import Plans
from urbanloom.optimiser.variation import Aims, Draft, Orders, Stock, make_children


class GuidedOperators:
    prunes = True

    def __init__(
        self, evaluator: Evaluator, max_cost_eur: float, budgets_eur: Sequence[float], trials: int
    ) -> None:
        """`trials` limits how many assets are tried on their own at the start."""
        self._evaluator, problem = evaluator, evaluator.problem
        self._leads = find_leads(evaluator, max_cost_eur)
        self._tried, count = self._leads.diverting[:trials], len(problem.assets)
        self._stock = Stock(
            evaluator.fixed_eur.copy(),
            evaluator.variable_eur.copy(),
            problem.assets.table["divisible"].to_numpy(bool, copy=True),
            families(problem.assets.table["asset"]),
            _rivals(evaluator),
            self._leads.useful,
            problem.max_per_family or count,
        )
        self._draft = Draft.over(count)
        prices_eur = problem.assets.cost_eur[self._leads.useful]
        self._most_eur = min(max_cost_eur, prices_eur.sum() + 1)
        self._least_eur = max(prices_eur.min(initial=self._most_eur), self._most_eur / 300, 1e-3)
        self._budgets_eur = np.minimum(budgets_eur or [self._most_eur], self._most_eur)

        # Effort stands several times, since it is the objective that rerouting changes most.
        objectives = len(problem.weights)
        mixes = np.random.default_rng(0).dirichlet(np.ones(objectives), 4 * (objectives - 1))
        self._mixes = np.array(
            [
                *np.eye(objectives)[[0] * (objectives - 1)],
                *np.eye(objectives),
                *[problem.weights] * objectives,
                *mixes,
            ]
        )

    def first_plans(self, count: int, rng: Generator) -> list[Plan]:
        return [{asset: 1.0} for asset in self._tried.tolist()]

    def learn(self, first: Scored) -> None:
        """Rank the assets: by today's flows, or by their trial if they lie off today's routes."""
        by_objective = np.zeros_like(self._leads.gain)
        by_objective[self._leads.useful] = self._leads.gain[self._leads.useful]
        by_objective[self._tried] = 1 - first.scores[:, 1:]
        gain = self._mixes @ by_objective.T
        merit = gain / (self._evaluator.problem.assets.cost_eur + 1)
        self._aims = Aims(
            gain,
            merit,
            np.argsort(-gain, kind="stable"),
            np.argsort(-merit, kind="stable"),
            (gain > 0).sum(axis=1),
        )

    def breed(self, pairs: Sequence[tuple[Plan, Plan]], best: Scored, rng: Generator) -> list[Plan]:
        if not len(self._leads.useful):
            return []
        count = len(pairs)
        ladders = [records(best.scores[:, 1:] @ mix) for mix in self._mixes]
        costs_eur = [best.scores[steps, 0] for steps in ladders]

        def champion(aim: int, budget_eur: float) -> Plan:
            return best.plans[
                int(ladders[aim][costs_eur[aim].searchsorted(budget_eur, "right") - 1])
            ]

        aim, budget_eur = rng.integers(len(ladders), size=count), self._draw_budgets(count, rng)
        own_eur = budget_eur * np.where(rng.random(count) < 2 / 3, 1, rng.uniform(0.5, 1.5, count))
        other_aim = np.where(rng.random(count) < 0.5, aim, rng.permutation(aim))
        # A quarter of the children stay with the algorithm's choice of parent, and near its cost.
        is_chosen, keeps_mate = rng.random(count) < 0.25, rng.random(count) < 0.4
        own = [
            pair[0] if chosen else champion(*order)
            for pair, chosen, *order in zip(pairs, is_chosen, aim, own_eur, strict=True)
        ]
        other = [
            pair[1] if kept else champion(*order)
            for pair, kept, *order in zip(
                pairs, keeps_mate, other_aim, self._draw_budgets(count, rng), strict=True
            )
        ]
        near_eur = self._evaluator.cost_eur([own[child] for child in np.flatnonzero(is_chosen)])
        budget_eur[is_chosen] = np.minimum(
            near_eur * rng.uniform(0.9, 1.3, len(near_eur)) + self._least_eur, self._most_eur
        )

        parent = champion(aim[0], budget_eur[0] * min(2 * rng.random(), 1))
        kits = find_detours(self._evaluator, parent, self._mixes[aim[0]], budget_eur[0], rng)[
            : count // 2
        ]
        own[: len(kits)], other[: len(kits)], aim[: len(kits)] = [parent] * len(kits), kits, aim[0]
        budget_eur[: len(kits)] = rng.choice([budget_eur[0], self._most_eur], len(kits))

        parents = as_arrays([plan for pair in zip(own, other, strict=True) for plan in pair])
        orders = Orders(aim, budget_eur, np.arange(count) < len(kits))
        return from_arrays(
            Plans(*make_children(self._stock, self._aims, parents, orders, self._draft, rng))
        )

    def _draw_budgets(self, count: int, rng: Generator) -> Floats:
        """A third each: the planner's budgets, any sum, and any order of magnitude."""
        draw = rng.random(count)
        choices = [
            rng.choice(self._budgets_eur, count),
            self._least_eur + draw * (self._most_eur - self._least_eur),
            self._least_eur * (self._most_eur / self._least_eur) ** draw,
        ]
        return np.asarray(np.choose(rng.integers(3, size=count), choices), float)


def _rivals(evaluator: Evaluator) -> Ints:
    effects, graph = evaluator.assets.effects, evaluator.graph
    by_ends: dict[frozenset[int], dict[int, None]] = {}
    for asset, link in zip(
        effects.asset[effects.opens].tolist(), effects.arc[effects.opens].tolist(), strict=True
    ):
        by_ends.setdefault(frozenset((graph.tail[link], graph.head[link])), {})[asset] = None
    rival = np.arange(len(evaluator.fixed_eur))
    for ring in map(list, by_ends.values()):
        rival[ring] = ring[1:] + ring[:1]
    return rival
