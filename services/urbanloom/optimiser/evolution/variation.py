"""The kernel that makes a child from two plans.

The child starts as its first parent. It gets one move, is repaired to meet its limits, and may then
spend what is left of its budget.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.optimiser.evolution.draft import (
    CandidateArrays,
    Draft,
    choose_share,
    reset,
    set_share,
)

_MIN_SHARE = 0.02
# This much of a budget is left unspent, so that rounding cannot take a plan over it.
_MARGIN_EUR = 1e-4
# This keeps a division by a price of 0 finite.
_TINY_EUR = 1e-9

# A draw below each of these picks that move. Any higher draw resizes or swaps an asset.
_CROSSOVER_BELOW = 0.3
_ADD_BELOW = 0.6
_DROP_BELOW = 0.85
_GUIDED_PICK_RATE = 0.9
_PICK_ATTEMPTS = 8

_REPAIR_NOISE = (0.0, 0.3, 3.0)
# This is added to the value of a protected asset, which puts it above all others.
_PROTECTION = 1e3

_TOP_UP_RATE = 0.5
_TOP_UP_SAME_AIM_RATE = 0.7
_TOP_UP_ACCEPT_RATE = 0.9
_TOP_UP_MAX_MISSES = 40


class AssetRankings(NamedTuple):
    """What each asset is expected to do for each aim, which is a mix of the objectives.

    Attributes:
        gain: The share of the aim that it saves, (aims, assets).
        gain_per_eur: That, over its price.
        by_gain: The assets in order, the best first, (aims, assets).
        by_gain_per_eur: The same by `gain_per_eur`.
        gaining_count: For each aim, how many assets gain anything.
    """

    gain: Floats
    gain_per_eur: Floats
    by_gain: Ints
    by_gain_per_eur: Ints
    gaining_count: Ints


class ChildTargets(NamedTuple):
    """What each child is bred for.

    Attributes:
        aim: A row of the rankings.
        budget_eur: The most that it may cost.
        takes_bundle: Whether its second parent is a bundle, which helps only as a whole.
    """

    aim: Ints
    budget_eur: Floats
    takes_bundle: Bools


@njit(cache=True, nogil=True)
def make_children(
    candidates: CandidateArrays,
    rankings: AssetRankings,
    parents: PlanArrays,
    targets: ChildTargets,
    draft: Draft,
    random_stream: Generator,
) -> tuple[Ints, Ints, Floats]:
    """Breeds a generation.

    Args:
        candidates: The assets.
        rankings: What they are expected to do.
        parents: Those of child c are the plans 2c and 2c + 1.
        targets: Each child's aim and budget.
        draft: Empty memory, which is left empty.
        random_stream: For every choice.

    Returns:
        The fields of the children's PlanArrays.
    """
    start = np.zeros(len(targets.aim) + 1, np.int64)
    assets = []
    shares = []
    for child in range(len(targets.aim)):
        aim = targets.aim[child]
        budget_eur = targets.budget_eur[child]
        first_gene, mate_gene, end_gene = parents.start[2 * child : 2 * child + 3]
        for gene in range(first_gene, mate_gene):
            set_share(candidates, draft, parents.asset[gene], parents.share[gene])
        mate_assets = parents.asset[mate_gene:end_gene]
        mate_shares = parents.share[mate_gene:end_gene]

        if targets.takes_bundle[child]:
            _cross_over(candidates, draft, mate_assets, mate_shares, 1.0, random_stream)
        else:
            _move(candidates, rankings, aim, draft, mate_assets, mate_shares, random_stream)
        _repair(candidates, rankings, aim, draft, budget_eur, random_stream)
        if not targets.takes_bundle[child] and random_stream.random() < _TOP_UP_RATE:
            if random_stream.random() >= _TOP_UP_SAME_AIM_RATE:
                aim = _random_index(len(rankings.gaining_count), random_stream)
            _top_up(candidates, rankings, aim, draft, budget_eur, random_stream)

        for asset in draft.listed[: draft.size[0]]:
            if draft.share[asset] > 0:
                assets.append(asset)
                shares.append(draft.share[asset])
        start[child + 1] = len(assets)
        reset(draft)
    return start, np.array(assets), np.array(shares)


@njit(cache=True, nogil=True)
def _move(
    candidates: CandidateArrays,
    rankings: AssetRankings,
    aim: int,
    draft: Draft,
    mate_assets: Ints,
    mate_shares: Floats,
    random_stream: Generator,
) -> None:
    """Takes assets from the mate, adds or drops up to three, or resizes or swaps one."""
    draw = random_stream.random()
    count = max(_random_index(4, random_stream), 1)
    size = draft.size[0]

    if draw < _CROSSOVER_BELOW and len(mate_assets):
        rates = (1.0, 1.0, 0.5, 2 / len(mate_assets))
        rate = rates[_random_index(len(rates), random_stream)]
        _cross_over(candidates, draft, mate_assets, mate_shares, rate, random_stream)
    elif draw < _ADD_BELOW or not size:
        for _ in range(count):
            added = _pick_asset(candidates, rankings, aim, draft, random_stream)
            choose_share(candidates, draft, added, 1.0)
    elif draw < _DROP_BELOW:
        for _ in range(count):
            choose_share(candidates, draft, draft.listed[_random_index(size, random_stream)], 0.0)
    else:
        asset = draft.listed[_random_index(size, random_stream)]
        if candidates.divisible[asset]:
            share = draft.share[asset] * (0.3 + 1.4 * random_stream.random())
            choose_share(candidates, draft, asset, min(max(share, _MIN_SHARE), 1.0))
        else:
            choose_share(candidates, draft, asset, 0.0)
            replacement = candidates.alternative[asset]
            if replacement == asset:
                replacement = _pick_asset(candidates, rankings, aim, draft, random_stream)
            choose_share(candidates, draft, replacement, 1.0)


@njit(cache=True, nogil=True)
def _cross_over(
    candidates: CandidateArrays,
    draft: Draft,
    assets: Ints,
    shares: Floats,
    rate: float,
    random_stream: Generator,
) -> None:
    """Takes each asset of which the mate builds more, with some probability."""
    for gene in range(len(assets)):
        if shares[gene] > draft.share[assets[gene]] and random_stream.random() < rate:
            choose_share(candidates, draft, assets[gene], shares[gene])


@njit(cache=True, nogil=True)
def _pick_asset(
    candidates: CandidateArrays,
    rankings: AssetRankings,
    aim: int,
    draft: Draft,
    random_stream: Generator,
) -> int:
    """Picks a promising asset, by a log-uniform draw of its rank, or now and then any asset."""
    by_value = random_stream.random() < 0.5
    ranking = rankings.by_gain_per_eur[aim] if by_value else rankings.by_gain[aim]
    any_asset: int = candidates.useful[_random_index(len(candidates.useful), random_stream)]

    gaining_count = rankings.gaining_count[aim]
    if gaining_count and random_stream.random() < _GUIDED_PICK_RATE:
        for _ in range(_PICK_ATTEMPTS):
            rank = int((gaining_count + 1) ** random_stream.random()) - 1
            promising: int = ranking[rank]
            if draft.share[promising] < 1:
                return promising
    return any_asset


@njit(cache=True, nogil=True)
def _repair(
    candidates: CandidateArrays,
    rankings: AssetRankings,
    aim: int,
    draft: Draft,
    budget_eur: float,
    random_stream: Generator,
) -> None:
    """Drops assets from families that are too large, then drops or shortens them to the budget."""
    noise = _REPAIR_NOISE[_random_index(len(_REPAIR_NOISE), random_stream)]
    good_rank = rankings.gaining_count[aim] // 8

    if draft.family_size.max() > candidates.max_per_family:
        good_asset = rankings.by_gain[aim, good_rank]
        for asset in _poorest_first(rankings.gain[aim], good_asset, draft, noise, random_stream):
            if draft.family_size[candidates.family[asset]] > candidates.max_per_family:
                set_share(candidates, draft, asset, 0.0)

    if draft.cost_eur[0] > budget_eur:
        good_asset = rankings.by_gain_per_eur[aim, good_rank]
        value = rankings.gain_per_eur[aim]
        for asset in _poorest_first(value, good_asset, draft, noise, random_stream):
            excess_eur = draft.cost_eur[0] - budget_eur
            if excess_eur <= 0:
                break
            cut = (excess_eur + _MARGIN_EUR) / (candidates.variable_eur[asset] + _TINY_EUR)
            share = draft.share[asset] - cut
            can_shorten = candidates.divisible[asset] and share >= _MIN_SHARE
            set_share(candidates, draft, asset, share if can_shorten else 0.0)


@njit(cache=True, nogil=True)
def _poorest_first(
    value: Floats, good_asset: int, draft: Draft, noise: float, random_stream: Generator
) -> Ints:
    """Orders the draft's assets by their value, each raised at random by up to `noise` times.

    With noise, an asset of no expected value counts as a good one, since it may draw a route.
    """
    listed = draft.listed[: draft.size[0]]
    keys = np.empty(len(listed))
    for index, asset in enumerate(listed):
        worth = value[good_asset] if noise and value[asset] <= 0 else value[asset]
        keys[index] = worth * (1 + noise * random_stream.random() ** 2)
        if draft.is_protected[asset]:
            keys[index] += _PROTECTION
    return listed[np.argsort(keys)]


@njit(cache=True, nogil=True)
def _top_up(
    candidates: CandidateArrays,
    rankings: AssetRankings,
    aim: int,
    draft: Draft,
    budget_eur: float,
    random_stream: Generator,
) -> None:
    """Spends what is left of the budget down the ranking, and passes over a few assets."""
    ranking = rankings.by_gain_per_eur[aim]
    # Where a plan's slots may run out before its money does, gain itself is a good guide too.
    if candidates.max_per_family < len(candidates.useful) and random_stream.random() < 0.5:
        ranking = rankings.by_gain[aim]

    misses = 0
    for asset in ranking[: rankings.gaining_count[aim]]:
        share = draft.share[asset]
        if share == 1 or draft.is_protected[asset]:
            continue

        entry_eur = 0.0 if share else candidates.fixed_eur[asset]
        left_eur = budget_eur - _MARGIN_EUR - draft.cost_eur[0] - entry_eur
        added = min(1 - share, left_eur / (candidates.variable_eur[asset] + _TINY_EUR))
        is_enough = added >= (_MIN_SHARE if candidates.divisible[asset] else 1)
        family_size = draft.family_size[candidates.family[asset]]
        has_slot = share > 0 or family_size < candidates.max_per_family
        has_alternative = draft.share[candidates.alternative[asset]] > share

        if not has_slot or not is_enough or has_alternative:
            misses += 1
            if misses > _TOP_UP_MAX_MISSES:
                return
        elif random_stream.random() < _TOP_UP_ACCEPT_RATE:
            choose_share(candidates, draft, asset, min(share + added, 1.0))


@njit(cache=True, nogil=True)
def _random_index(count: int, random_stream: Generator) -> int:
    return int(random_stream.random() * count)
