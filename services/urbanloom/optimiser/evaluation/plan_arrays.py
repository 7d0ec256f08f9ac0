"""Many plans as flat arrays, which is how the kernels take them."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.optimiser.problem import Plan


class PlanArrays(NamedTuple):
    """The assets of some plans, end to end. Each entry is a gene.

    Attributes:
        start: The genes of plan p are those from start[p] up to start[p + 1].
        asset: Each gene's asset.
        share: The share of that asset which is built.
    """

    start: Ints
    asset: Ints
    share: Floats

    @classmethod
    def of(cls, plans: Sequence[Plan]) -> "PlanArrays":
        start = np.concatenate([[0], np.cumsum([len(plan) for plan in plans], dtype=int)])
        genes = start[-1]
        asset = np.fromiter(chain.from_iterable(plans), int, genes)
        share = np.fromiter(chain.from_iterable(plan.values() for plan in plans), float, genes)
        return cls(start, asset, share)

    def to_plans(self) -> list[Plan]:
        asset = self.asset.tolist()
        share = self.share.tolist()
        return [
            dict(zip(asset[first:last], share[first:last], strict=True))
            for first, last in pairwise(self.start.tolist())
        ]

    def plan_of_genes(self) -> Ints:
        """Gives the number of each gene's plan."""
        sizes = np.diff(self.start)
        return np.repeat(np.arange(len(sizes)), sizes)
