"""The kernel that makes a child from two plans: one move, then back within its limits, then perhaps a top-up."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.optimiser.rerouting import Plans
from urbanloom.routing.assets.catalogue import SCREENS

_LEAST_SHARE = 0.02
_SLACK_EUR = 1e-4  # Keeps a plan under its budget through rounding.
_MISSES = 40


class Stock(NamedTuple):
    """The assets, and the rules for a plan."""

    fixed_eur: Floats
    variable_eur: Floats
    divisible: Bools
    family: Ints
    rival: (
        Ints  # The next link between the same two nodes, in a ring. A plan needs only one of them.
    )
    useful: Ints
    max_per_family: int


class Aims(NamedTuple):
    """For each mix of the objectives, what each asset is expected to do."""

    gain: Floats  # (aims, assets)
    merit: Floats  # Gain for each euro.
    by_gain: Ints  # Assets, best first.
    by_merit: Ints
    helpful: Ints  # (aims): how many of those gain anything.


class Orders(NamedTuple):
    """For each child. Its parents are plans 2c and 2c + 1."""

    aim: Ints
    budget_eur: Floats
    takes_all: Bools  # The second parent is a kit, which helps only whole.


class Draft(NamedTuple):
    """The child in the making."""

    share: Floats  # Of each asset.
    is_new: Bools  # Touched by the move, so not to be undone.
    is_listed: Bools
    listed: Ints  # Every asset that has had a share.
    size: Ints  # One number: how many are listed.
    in_family: Ints
    cost_eur: Floats  # One number.

    @classmethod
    def over(cls, assets: int) -> "Draft":
        is_new, is_listed = np.zeros((2, assets), bool)
        listed, size, in_family = (
            np.zeros(length, int) for length in (assets, 1, len(SCREENS) + 1)
        )
        return cls(np.zeros(assets), is_new, is_listed, listed, size, in_family, np.zeros(1))


@njit(cache=True, nogil=True)
def make_children(
    stock: Stock, aims: Aims, parents: Plans, orders: Orders, draft: Draft, rng: Generator
) -> tuple[Ints, Ints, Floats]:
    start, assets, shares = np.zeros(len(orders.aim) + 1, np.int64), [], []
    for child in range(len(orders.aim)):
        aim, budget_eur = orders.aim[child], orders.budget_eur[child]
        own, other, end = parents.start[2 * child : 2 * child + 3]
        for gene in range(own, other):
            _set(stock, draft, parents.asset[gene], parents.share[gene])
        if orders.takes_all[child]:
            _merge(stock, draft, parents.asset[other:end], parents.share[other:end], 1.0, rng)
        else:
            _move(stock, aims, aim, draft, parents.asset[other:end], parents.share[other:end], rng)
        _trim(stock, aims, aim, draft, budget_eur, rng)
        if not orders.takes_all[child] and rng.random() < 0.5:
            _top_up(
                stock,
                aims,
                aim if rng.random() < 0.7 else _below(len(aims.helpful), rng),
                draft,
                budget_eur,
                rng,
            )
        for asset in draft.listed[: draft.size[0]]:
            if draft.share[asset] > 0:
                assets.append(asset)
                shares.append(draft.share[asset])
            _set(stock, draft, asset, 0.0)
            draft.is_new[asset] = draft.is_listed[asset] = False
        draft.size[0], draft.cost_eur[0], start[child + 1] = 0, 0.0, len(assets)
    return start, np.array(assets), np.array(shares)


@njit(cache=True, nogil=True)
def _move(
    stock: Stock, aims: Aims, aim: int, draft: Draft, assets: Ints, shares: Floats, rng: Generator
) -> None:
    """Take assets from the other parent; or add, drop, resize or swap a few."""
    move, size, few = rng.random(), draft.size[0], max(_below(4, rng), 1)
    if move < 0.3 and len(assets):
        _merge(stock, draft, assets, shares, (1.0, 1.0, 0.5, 2 / len(assets))[_below(4, rng)], rng)
    elif move < 0.6 or not size:
        for _ in range(few):
            _put(stock, draft, _pick(stock, aims, aim, draft, rng), 1.0)
    elif move < 0.85:
        for _ in range(few):
            _put(stock, draft, draft.listed[_below(size, rng)], 0.0)
    else:
        asset = draft.listed[_below(size, rng)]
        if stock.divisible[asset]:
            _put(
                stock,
                draft,
                asset,
                min(max(draft.share[asset] * (0.3 + 1.4 * rng.random()), _LEAST_SHARE), 1.0),
            )
        else:
            _put(stock, draft, asset, 0.0)
            has_rival = stock.rival[asset] != asset
            _put(
                stock,
                draft,
                stock.rival[asset] if has_rival else _pick(stock, aims, aim, draft, rng),
                1.0,
            )


@njit(cache=True, nogil=True)
def _merge(
    stock: Stock, draft: Draft, assets: Ints, shares: Floats, rate: float, rng: Generator
) -> None:
    for gene in range(len(assets)):
        if shares[gene] > draft.share[assets[gene]] and rng.random() < rate:
            _put(stock, draft, assets[gene], shares[gene])


@njit(cache=True, nogil=True)
def _pick(stock: Stock, aims: Aims, aim: int, draft: Draft, rng: Generator) -> int:
    """Mostly a promising asset, with every order of magnitude in the ranking as likely; else any."""
    ranking = aims.by_merit[aim] if rng.random() < 0.5 else aims.by_gain[aim]
    asset: int = stock.useful[_below(len(stock.useful), rng)]
    for _ in range(8 if aims.helpful[aim] and rng.random() < 0.9 else 0):
        promising: int = ranking[int((aims.helpful[aim] + 1) ** rng.random()) - 1]
        if draft.share[promising] < 1:
            return promising
    return asset


@njit(cache=True, nogil=True)
def _trim(
    stock: Stock, aims: Aims, aim: int, draft: Draft, budget_eur: float, rng: Generator
) -> None:
    """Drop assets from families that are too large, then drop or shorten assets down to the budget."""
    noise = (0.0, 0.3, 3.0)[_below(3, rng)]
    if draft.in_family.max() > stock.max_per_family:
        for asset in _poorest_first(
            aims.gain[aim], aims.by_gain[aim, aims.helpful[aim] // 8], draft, noise, rng
        ):
            if draft.in_family[stock.family[asset]] > stock.max_per_family:
                _set(stock, draft, asset, 0.0)
    if draft.cost_eur[0] > budget_eur:
        for asset in _poorest_first(
            aims.merit[aim], aims.by_merit[aim, aims.helpful[aim] // 8], draft, noise, rng
        ):
            excess_eur = draft.cost_eur[0] - budget_eur
            if excess_eur > 0:
                share = draft.share[asset] - (excess_eur + _SLACK_EUR) / (
                    stock.variable_eur[asset] + 1e-9
                )
                _set(
                    stock,
                    draft,
                    asset,
                    share if stock.divisible[asset] and share >= _LEAST_SHARE else 0.0,
                )


@njit(cache=True, nogil=True)
def _poorest_first(
    value: Floats, good_asset: int, draft: Draft, noise: float, rng: Generator
) -> Ints:
    """With noise, an asset of no expected value counts as a good one: it may be what draws a route."""
    listed, keys = draft.listed[: draft.size[0]], np.empty(draft.size[0])
    for index in range(len(listed)):
        worth = value[listed[index]] if value[listed[index]] > 0 or not noise else value[good_asset]
        keys[index] = worth * (1 + noise * rng.random() ** 2) + 1e3 * draft.is_new[listed[index]]
    return listed[np.argsort(keys)]


@njit(cache=True, nogil=True)
def _top_up(
    stock: Stock, aims: Aims, aim: int, draft: Draft, budget_eur: float, rng: Generator
) -> None:
    """Spend what is left down the ranking, passing over a few."""
    has_few_slots = stock.max_per_family < len(stock.useful)
    ranking = aims.by_gain[aim] if has_few_slots and rng.random() < 0.5 else aims.by_merit[aim]
    misses = 0
    for asset in ranking[: aims.helpful[aim]]:
        share = draft.share[asset]
        if share == 1 or draft.is_new[asset]:
            continue
        left_eur = (
            budget_eur - _SLACK_EUR - draft.cost_eur[0] - (0.0 if share else stock.fixed_eur[asset])
        )
        more = min(1 - share, left_eur / (stock.variable_eur[asset] + 1e-9))
        has_room = share > 0 or draft.in_family[stock.family[asset]] < stock.max_per_family
        if (
            not has_room
            or more < (_LEAST_SHARE if stock.divisible[asset] else 1)
            or draft.share[stock.rival[asset]] > share
        ):
            misses += 1
            if misses > _MISSES:
                return
        elif rng.random() < 0.9:
            _put(stock, draft, asset, min(share + more, 1.0))


@njit(cache=True, nogil=True)
def _put(stock: Stock, draft: Draft, asset: int, share: float) -> None:
    """Set a share on purpose, in place of any rival."""
    rival = stock.rival[asset]
    while rival != asset:
        _set(stock, draft, rival, 0.0)
        rival = stock.rival[rival]
    _set(stock, draft, asset, share)
    draft.is_new[asset] = True


@njit(cache=True, nogil=True)
def _set(stock: Stock, draft: Draft, asset: int, share: float) -> None:
    joins = int(share > 0) - int(draft.share[asset] > 0)
    draft.cost_eur[0] += (
        joins * stock.fixed_eur[asset] + (share - draft.share[asset]) * stock.variable_eur[asset]
    )
    draft.in_family[stock.family[asset]] += joins
    draft.share[asset] = share
    if not draft.is_listed[asset]:
        draft.is_listed[asset], draft.listed[draft.size[0]] = True, asset
        draft.size[0] += 1


@njit(cache=True, nogil=True)
def _below(count: int, rng: Generator) -> int:
    return int(rng.random() * count)
