"""The variation operators of Delgado-Enales (2024), chapter 3, which know nothing of the routes.

They are simulated binary crossover, random resetting of assets, and polynomial mutation of shares.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm

from urbanloom.arrays import Floats
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.evolution.archive import ScoredPlans
from urbanloom.optimiser.problem import Plan, families

_SLOTS_PER_FAMILY = 20
_CROSSOVER_RATE = 0.8
_MUTATION_RATE = 0.1
_DISTRIBUTION_INDEX = 20.0
_MIN_SHARE = 1e-3


class PlainOperators:
    """Operators on a genome of 20 slots for each family of assets.

    A slot has two real genes: a pick, and the share that is built. The lower half of a pick's range
    chooses one of the family's assets, and the upper half stands for none.

    Args:
        evaluator: Of the problem.
        max_cost_eur: No child costs more.
    """

    # Whether a plan loses the assets that no route uses when it is scored.
    prunes = False

    def __init__(self, evaluator: Evaluator, max_cost_eur: float) -> None:
        self._evaluator = evaluator
        self._max_cost_eur = max_cost_eur
        table = evaluator.problem.assets.table
        self._divisible = table["divisible"].to_numpy()

        family = families(table["asset"])
        self._members = [np.flatnonzero(family == number) for number in np.unique(family)]
        self._family_and_index = {}
        for number, members in enumerate(self._members):
            for index, asset in enumerate(members.tolist()):
                self._family_and_index[asset] = (number, index)

        pick_ranges = [2.0 * len(members) for members in self._members]
        self._max_pick = np.repeat(pick_ranges, _SLOTS_PER_FAMILY)

    def first_plans(self, count: int, random_stream: Generator) -> list[Plan]:
        """Draws plans at random."""
        plans = []
        for _ in range(count):
            picks = random_stream.uniform(0, self._max_pick)
            shares = random_stream.random(len(picks))
            plans.append(self._decode(picks, shares, random_stream))
        return plans

    def learn(self, first: ScoredPlans) -> None:
        """These operators learn nothing from the first plans."""

    def breed(
        self, pairs: Sequence[tuple[Plan, Plan]], best: ScoredPlans, random_stream: Generator
    ) -> list[Plan]:
        """Breeds a generation.

        Args:
            pairs: The two parents of each child.
            best: The archive, which these operators do not use.
            random_stream: For every choice.

        Returns:
            A child for each pair, or none if there is no asset.
        """
        slots = len(self._max_pick)
        if not slots:
            return []
        count = len(pairs)
        parents = np.array([self._encode(parent, random_stream) for parent, _ in pairs])
        mates = np.array([self._encode(mate, random_stream) for _, mate in pairs])

        one_in_two = np.full((count, 1), 0.5)
        crossed, _ = cross_sbx(
            np.array([parents, mates]),
            xl=np.zeros(2 * slots),
            xu=np.concatenate([self._max_pick, np.ones(slots)]),
            eta=np.full((count, 1), _DISTRIBUTION_INDEX),
            prob_var=one_in_two,
            prob_bin=one_in_two,
            random_state=random_stream,
        )
        is_crossed = random_stream.random((count, 1)) < _CROSSOVER_RATE
        picks, shares = np.hsplit(np.where(is_crossed, crossed, parents), 2)

        is_reset = random_stream.random(picks.shape) < _MUTATION_RATE
        picks = np.where(is_reset, random_stream.uniform(0, self._max_pick, picks.shape), picks)
        shares = mut_pm(
            shares,
            xl=np.zeros(slots),
            xu=np.ones(slots),
            eta=np.full(count, _DISTRIBUTION_INDEX),
            prob=np.full(count, _MUTATION_RATE),
            at_least_once=False,
            random_state=random_stream,
        )
        return [self._decode(picks[child], shares[child], random_stream) for child in range(count)]

    def _encode(self, plan: Plan, random_stream: Generator) -> Floats:
        """Gives a plan's picks and then its shares. Those of empty slots are random."""
        picks = random_stream.uniform(self._max_pick / 2, self._max_pick)
        shares = random_stream.random(len(picks))
        filled = [0] * len(self._members)
        for asset, share in sorted(plan.items()):
            family, index = self._family_and_index[asset]
            slot = family * _SLOTS_PER_FAMILY + filled[family] % _SLOTS_PER_FAMILY
            picks[slot] = index + 0.5
            shares[slot] = share
            filled[family] += 1
        return np.concatenate([picks, shares])

    def _decode(self, picks: Floats, shares: Floats, random_stream: Generator) -> Plan:
        """Reads the slots in random order, and passes over any that would break the budget."""
        evaluator = self._evaluator
        plan = {}
        left_eur = self._max_cost_eur
        filled_slots = np.flatnonzero(picks < self._max_pick / 2)
        for slot in random_stream.permutation(filled_slots).tolist():
            asset = int(self._members[slot // _SLOTS_PER_FAMILY][int(picks[slot])])
            share = max(float(shares[slot]), _MIN_SHARE) if self._divisible[asset] else 1.0
            cost_eur = evaluator.fixed_eur[asset] + evaluator.variable_eur[asset] * share
            if asset not in plan and cost_eur <= left_eur:
                plan[asset] = share
                left_eur -= cost_eur
        return plan
