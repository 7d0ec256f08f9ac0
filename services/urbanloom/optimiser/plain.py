"""The thesis's operators, which know nothing of the routes: SBX, and random and polynomial mutation."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm

from urbanloom.arrays import Floats
from urbanloom.optimiser.archive import Scored
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.problem import Plan, families

_SLOTS_PER_FAMILY = 20
_CROSSOVER, _MUTATION, _DISTRIBUTION_INDEX = 0.8, 0.1, 20.0
_LEAST_SHARE = 1e-3


class PlainOperators:
    """A genome has 20 slots for each family of assets. A slot holds an asset or nothing, and a built share."""

    prunes = False

    def __init__(self, evaluator: Evaluator, max_cost_eur: float) -> None:
        self._evaluator, self._max_cost_eur = evaluator, max_cost_eur
        table = evaluator.problem.assets.table
        self._divisible = table["divisible"].to_numpy()
        family = families(table["asset"])
        self._members = [np.flatnonzero(family == number) for number in np.unique(family)]
        self._place = {
            int(asset): (kin, index)
            for kin, members in enumerate(self._members)
            for index, asset in enumerate(members)
        }
        # A gene below its family's size picks an asset; the upper half of its range stands for none.
        self._top = np.repeat([2.0 * len(members) for members in self._members], _SLOTS_PER_FAMILY)

    def first_plans(self, count: int, rng: Generator) -> list[Plan]:
        return [
            self._decode(rng.uniform(0, self._top), rng.random(len(self._top)), rng)
            for _ in range(count)
        ]

    def learn(self, first: Scored) -> None:
        """They learn nothing."""

    def breed(self, pairs: Sequence[tuple[Plan, Plan]], best: Scored, rng: Generator) -> list[Plan]:
        slots, count = len(self._top), len(pairs)
        if not slots:
            return []
        genomes = np.array([[self._encode(pair[side], rng) for pair in pairs] for side in (0, 1)])
        low, high = np.zeros(2 * slots), np.concatenate([self._top, np.ones(slots)])
        index, half = np.full((count, 1), _DISTRIBUTION_INDEX), np.full((count, 1), 0.5)
        crossed = cross_sbx(genomes, low, high, index, half, half, random_state=rng)[0]
        picks, shares = np.hsplit(
            np.where(rng.random((count, 1)) < _CROSSOVER, crossed, genomes[0]), 2
        )
        picks = np.where(
            rng.random(picks.shape) < _MUTATION, rng.uniform(0, self._top, picks.shape), picks
        )
        shares = mut_pm(
            shares,
            low[slots:],
            high[slots:],
            index[:, 0],
            np.full(count, _MUTATION),
            False,
            random_state=rng,
        )
        return [self._decode(*genome, rng) for genome in zip(picks, shares, strict=True)]

    def _encode(self, plan: Plan, rng: Generator) -> Floats:
        picks = rng.uniform(self._top / 2, self._top)
        shares = rng.random(len(self._top))
        filled = [0] * len(self._members)
        for asset, share in sorted(plan.items()):
            family, index = self._place[asset]
            slot = family * _SLOTS_PER_FAMILY + filled[family] % _SLOTS_PER_FAMILY
            picks[slot], shares[slot], filled[family] = index + 0.5, share, filled[family] + 1
        return np.concatenate([picks, shares])

    def _decode(self, picks: Floats, shares: Floats, rng: Generator) -> Plan:
        """Slots are read in random order, and one that would break the budget is passed over."""
        plan, left_eur = {}, self._max_cost_eur
        for slot in rng.permutation(np.flatnonzero(picks < self._top / 2)).tolist():
            asset = int(self._members[slot // _SLOTS_PER_FAMILY][int(picks[slot])])
            share = max(float(shares[slot]), _LEAST_SHARE) if self._divisible[asset] else 1.0
            cost_eur = (
                self._evaluator.fixed_eur[asset] + self._evaluator.variable_eur[asset] * share
            )
            if asset not in plan and cost_eur <= left_eur:
                plan[asset], left_eur = share, left_eur - cost_eur
        return plan
