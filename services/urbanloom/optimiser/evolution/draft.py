"""A plan in the making, whose cost and counts are kept up to date as its shares change."""

from typing import NamedTuple

import numpy as np
from numba import njit

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.optimiser.problem import FAMILY_COUNT


class CandidateArrays(NamedTuple):
    """The candidate assets, and the rules for a plan.

    Attributes:
        fixed_eur: Each asset's fixed price.
        variable_eur: The rest of its price, when all of it is built.
        divisible: Whether a part of it can be built.
        family: Its family.
        alternative: The next link between the same two nodes, in a ring that ends at itself. A plan
            needs only one of a ring.
        useful: The assets that could lie on some route.
        max_per_family: The most assets of one family in a plan.
    """

    fixed_eur: Floats
    variable_eur: Floats
    divisible: Bools
    family: Ints
    alternative: Ints
    useful: Ints
    max_per_family: int


class Draft(NamedTuple):
    """The memory for one plan. A kernel cannot replace a field, so a number is an array of one.

    Attributes:
        share: The share of each asset that is built.
        is_protected: Whether each share was set on purpose, so that repair undoes it last.
        is_listed: Whether each asset is in `listed`.
        listed: Its first `size` entries are the assets that have had a share.
        size: How many are listed.
        family_size: How many assets of each family are built.
        cost_eur: What the plan costs.
    """

    share: Floats
    is_protected: Bools
    is_listed: Bools
    listed: Ints
    size: Ints
    family_size: Ints
    cost_eur: Floats

    @classmethod
    def empty(cls, asset_count: int) -> "Draft":
        return cls(
            share=np.zeros(asset_count),
            is_protected=np.zeros(asset_count, bool),
            is_listed=np.zeros(asset_count, bool),
            listed=np.zeros(asset_count, int),
            size=np.zeros(1, int),
            family_size=np.zeros(FAMILY_COUNT, int),
            cost_eur=np.zeros(1),
        )


@njit(cache=True, nogil=True)
def set_share(candidates: CandidateArrays, draft: Draft, asset: int, share: float) -> None:
    """Sets the share of an asset that is built. A share of 0 removes it."""
    old_share = draft.share[asset]
    # This is 1 if the asset joins the plan, -1 if it leaves, and else 0. Branches would be slower.
    count_change = int(np.sign(share) - np.sign(old_share))

    fixed_change_eur = count_change * candidates.fixed_eur[asset]
    variable_change_eur = (share - old_share) * candidates.variable_eur[asset]
    draft.cost_eur[0] += fixed_change_eur + variable_change_eur
    draft.family_size[candidates.family[asset]] += count_change
    draft.share[asset] = share

    if not draft.is_listed[asset]:
        draft.is_listed[asset] = True
        draft.listed[draft.size[0]] = asset
        draft.size[0] += 1


@njit(cache=True, nogil=True)
def choose_share(candidates: CandidateArrays, draft: Draft, asset: int, share: float) -> None:
    """Sets a share on purpose: it replaces the asset's alternatives, and is protected."""
    alternative = candidates.alternative[asset]
    while alternative != asset:
        set_share(candidates, draft, alternative, 0.0)
        alternative = candidates.alternative[alternative]
    set_share(candidates, draft, asset, share)
    draft.is_protected[asset] = True


@njit(cache=True, nogil=True)
def reset(draft: Draft) -> None:
    """Empties a draft, in the time that its listed assets take."""
    for asset in draft.listed[: draft.size[0]]:
        draft.share[asset] = 0.0
        draft.is_protected[asset] = False
        draft.is_listed[asset] = False
    draft.family_size[:] = 0
    draft.size[0] = 0
    draft.cost_eur[0] = 0.0
