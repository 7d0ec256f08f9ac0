"""Operators that are guided by the flow of walkers.

Each child has an aim (a mix of the objectives) and a budget. Most start from the best plan yet for those,
and change it by assets that are likely to serve the aim.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.random import Generator

from urbanloom.geo.arrays import Floats
from urbanloom.optimiser.archive import Scored, records
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.leads import find_detours, find_leads
from urbanloom.optimiser.problem import Plan
from urbanloom.optimiser.published import families

_GREEDY_PLANS_PER_AIM = 12
_LEAST_SHARE = 0.02


@dataclass(frozen=True)
class _Aim:
    weights: Floats
    gain: list[float]  # Of each asset.
    merit: list[float]  # Gain for each euro.
    ranking: list[int]  # The assets that have any merit, best first.
    by_gain: list[int]


class GuidedOperators:
    prunes = True

    def __init__(
        self, evaluator: Evaluator, max_cost_eur: float, budgets_eur: Sequence[float], trials: int
    ) -> None:
        """`trials` limits how many assets are tried on their own at the start."""
        self._evaluator, self._budgets_eur = evaluator, budgets_eur
        problem, table = evaluator.problem, evaluator.problem.assets.table
        self._leads = leads = find_leads(evaluator, max_cost_eur)
        self._useful: list[int] = leads.useful.tolist()
        self._tried = leads.diverting[:trials]
        self._fixed_eur, self._variable_eur = evaluator.fixed_eur.tolist(), evaluator.variable_eur.tolist()
        self._divisible: list[bool] = table["divisible"].tolist()
        self._family: list[int] = families(table["asset"]).tolist()
        self._most = problem.max_per_family
        self._full_eur = evaluator.fixed_eur + evaluator.variable_eur
        self._max_cost_eur = min(max_cost_eur, float(self._full_eur[leads.useful].sum()) + 1)
        self._least_eur = max(
            min(self._full_eur[leads.useful].min(initial=np.inf), self._max_cost_eur),
            self._max_cost_eur / 300,
        )
        self._rivals = _rivals(evaluator)
        self._aims: list[_Aim] = []

    def first_plans(self, count: int, rng: Generator) -> list[Plan]:
        return [{asset: 1.0} for asset in self._tried.tolist()]

    def learn(self, first: Scored) -> None:
        gain = self._leads.gain.copy()
        gain[self._tried] = 1 - first.scores[:, 1:]
        useful, objectives = self._leads.useful, gain.shape[1]
        priorities = self._evaluator.problem.weights
        mixes = np.random.default_rng(0).dirichlet(np.ones(objectives), 4 * (objectives - 1))
        # Effort stands several times, since it is the objective that rerouting changes most.
        for weights in [
            *np.eye(objectives)[[0] * objectives + list(range(1, objectives))],
            *[priorities] * objectives,
            *mixes,
        ]:
            total = gain @ weights
            merit, helpful = total / (self._full_eur + 1e-9), useful[total[useful] > 0]
            ranking, by_gain = (
                helpful[np.argsort(-values[helpful], kind="stable")].tolist() for values in (merit, total)
            )
            self._aims.append(_Aim(weights, total.tolist(), merit.tolist(), ranking, by_gain))

    def breed(self, pairs: Sequence[tuple[Plan, Plan]], best: Scored, rng: Generator) -> list[Plan]:
        if not self._useful:
            return []
        random = Random(int(rng.integers(2**62)))
        ladders = [_Ladder(best, aim.weights) for aim in self._aims]
        number, budget_eur = random.randrange(len(self._aims)), self._budget(random)
        aim, parent = (
            self._aims[number],
            ladders[number].best_for(budget_eur * random.choice([1, random.random()])),
        )
        children = [
            self._fit(parent | kit, kit, aim, random.choice([budget_eur, self._max_cost_eur]), random)
            for kit in find_detours(self._evaluator, parent, aim.weights, budget_eur, rng)[: len(pairs) // 2]
        ]
        for own, other in pairs[len(children) :]:
            number, budget_eur = random.randrange(len(self._aims)), self._budget(random)
            aim, ladder = self._aims[number], ladders[number]
            if random.random() < 0.75:
                own = ladder.best_for(budget_eur * random.choice([1, 1, random.uniform(0.5, 1.5)]))
            else:
                budget_eur = min(
                    self._cost(own) * random.uniform(0.9, 1.3) + self._least_eur, self._max_cost_eur
                )
            if random.random() < 0.6:
                other = random.choice([ladder, random.choice(ladders)]).best_for(self._budget(random))
            children.append(self._vary(own, other, aim, budget_eur, random))
        return children

    def _budget(self, random: Random) -> float:
        draw = random.random()
        if draw < 0.35 and self._budgets_eur:
            return min(random.choice(self._budgets_eur), self._max_cost_eur)
        if draw < 0.7:
            return random.uniform(self._least_eur, self._max_cost_eur)
        return float(self._least_eur * (self._max_cost_eur / self._least_eur) ** random.random())

    def _vary(self, own: Plan, other: Plan, aim: _Aim, budget_eur: float, random: Random) -> Plan:
        plan, added, dropped = dict(own), {}, []
        move = random.random()
        if move < 0.3 and other:
            rate = random.choice([1, 1, 0.5, 2 / len(other)])
            added = {
                asset: share
                for asset, share in other.items()
                if share > plan.get(asset, 0) and random.random() < rate
            }
        elif move < 0.6 or not plan:
            added = {self._pick(plan, aim, random): 1.0 for _ in range(random.choice([1, 1, 2, 3]))}
        elif move < 0.85:
            dropped = random.sample(list(plan), min(len(plan), random.choice([1, 1, 2, 3])))
        elif self._divisible[asset := random.choice(list(plan))]:
            added = {asset: min(max(plan[asset] * random.uniform(0.3, 1.7), _LEAST_SHARE), 1.0)}
        else:
            added = {random.choice(self._rivals.get(asset) or self._useful): 1.0}
        for asset in [*dropped, *(rival for asset in added for rival in self._rivals.get(asset, ()))]:
            plan.pop(asset, None)
        plan = self._fit(plan | added, added, aim, budget_eur, random)
        if random.random() < 0.5:
            self._fill(
                plan, dropped, random.choice([aim, aim, random.choice(self._aims)]), budget_eur, random
            )
        return plan

    def _pick(self, plan: Plan, aim: _Aim, random: Random) -> int:
        ranking = random.choice([aim.ranking, aim.by_gain])
        if ranking and random.random() < 0.9:
            for _ in range(8):
                # Every order of magnitude in the ranking is as likely.
                if plan.get(asset := ranking[int((len(ranking) + 1) ** random.random()) - 1], 0) < 1:
                    return asset
        return random.choice(self._useful)

    def _fit(self, plan: Plan, spared: Plan, aim: _Aim, budget_eur: float, random: Random) -> Plan:
        """Drop or shorten assets until the plan keeps to its limits: the `spared` last, else mostly the poorest first."""
        excess_eur = self._cost(plan) - budget_eur
        surplus = Counter(self._family[asset] for asset in plan) if self._most else Counter[int]()
        if excess_eur <= 0 and max(surplus.values(), default=0) <= self._most:
            return plan
        noise = random.choice([0, 0.3, 3])

        def poorest_first(value: list[float]) -> list[int]:
            floor = value[aim.ranking[len(aim.ranking) // 8]] if aim.ranking and noise else 0
            return sorted(
                plan,
                key=lambda a: (
                    a in spared,
                    (value[a] if value[a] > 0 else floor) * (1 + noise * random.random() ** 2),
                ),
            )

        if max(surplus.values(), default=0) > self._most:
            for asset in poorest_first(aim.gain):
                if surplus[self._family[asset]] > self._most:
                    surplus[self._family[asset]] -= 1
                    excess_eur -= self._fixed_eur[asset] + self._variable_eur[asset] * plan.pop(asset)
        for asset in poorest_first(aim.merit) if excess_eur > 0 else ():
            variable_eur = self._variable_eur[asset]
            if self._divisible[asset] and variable_eur * (plan[asset] - _LEAST_SHARE) > excess_eur:
                plan[asset] -= (excess_eur + 1e-4) / variable_eur
                break
            excess_eur -= self._fixed_eur[asset] + variable_eur * plan.pop(asset)
            if excess_eur <= 0:
                break
        return plan

    def _fill(self, plan: Plan, barred: Sequence[int], aim: _Aim, budget_eur: float, random: Random) -> None:
        """Spend what is left of the budget down the aim's ranking."""
        left_eur, misses = budget_eur - self._cost(plan), 0
        counts = Counter(self._family[asset] for asset in plan) if self._most else Counter[int]()
        for asset in aim.by_gain if self._most and random.random() < 0.5 else aim.ranking:
            share = plan.get(asset, 0)
            if share == 1 or asset in barred:
                continue
            fixed_eur, variable_eur = 0 if share else self._fixed_eur[asset], self._variable_eur[asset]
            more = min(1 - share, (left_eur - fixed_eur - 1e-4) / (variable_eur + 1e-9))
            is_full = not share and self._most and counts[self._family[asset]] >= self._most
            if (
                is_full
                or more < (_LEAST_SHARE if self._divisible[asset] else 1)
                or any(r in plan for r in self._rivals.get(asset, ()))
            ):
                if (misses := misses + 1) > 40:
                    return
            elif random.random() < 0.9:
                plan[asset], left_eur = min(share + more, 1.0), left_eur - fixed_eur - variable_eur * more
                counts[self._family[asset]] += not share

    def _cost(self, plan: Plan) -> float:
        fixed_eur, variable_eur = self._fixed_eur, self._variable_eur
        return float(sum([fixed_eur[asset] + variable_eur[asset] * share for asset, share in plan.items()]))


class _Ladder:
    """The best plan for one aim at each cost."""

    def __init__(self, best: Scored, weights: Floats) -> None:
        self._plans, self._steps = best.plans, records(best.scores[:, 1:] @ weights)
        self._costs_eur = best.scores[self._steps, 0].tolist()

    def best_for(self, budget_eur: float) -> Plan:
        return self._plans[self._steps[bisect_right(self._costs_eur, budget_eur) - 1]]


def _rivals(evaluator: Evaluator) -> dict[int, list[int]]:
    """For each link, the others that join the same two nodes. A plan needs only one of them."""
    effects, graph = evaluator.assets.effects, evaluator.graph
    by_ends: dict[tuple[int, int], list[int]] = {}
    for asset, link in zip(
        effects.asset[effects.opens].tolist(), effects.arc[effects.opens].tolist(), strict=True
    ):
        by_ends.setdefault((graph.tail[link], graph.head[link]), []).append(asset)
    return {
        asset: [other for other in group if other != asset] for group in by_ends.values() for asset in group
    }
