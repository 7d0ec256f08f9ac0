"""What today's routes say about where to build, before any plan is tried."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from urbanloom.arrays import Floats, Ints
from urbanloom.optimiser.archive import relative
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.problem import Plan
from urbanloom.routing.paths import NO_ARC, shortest_tree
from urbanloom.routing.trees import totals_at, trace

_TRIPS_PER_TREE = 8


@dataclass(frozen=True)
class Leads:
    useful: Ints  # The assets that some plan could put on some route.
    gain: Floats  # (assets, objectives): the share of today's total that each saves if no route moves.
    diverting: (
        Ints  # The assets off today's routes that would draw one on their own, the likeliest first.
    )


def find_leads(evaluator: Evaluator, max_cost_eur: float) -> Leads:
    graph, assets, flow = evaluator.graph, evaluator.assets, evaluator.flow_today
    effects, count = assets.effects, len(evaluator.fixed_eur)
    tail, head = graph.tail[effects.arc], graph.head[effects.arc]
    gain = np.zeros((count, len(evaluator.problem.objectives)))
    np.add.at(gain, effects.asset, -relative(evaluator, effects.change) * flow[effects.arc, None])

    # The effects of one asset on one link add up.
    _, group = np.unique(effects.asset * len(graph.tail) + effects.arc, return_inverse=True)
    weight_alone = assets.open_weight[effects.arc] + np.bincount(group, assets.weight_change)[group]
    could_help, pull = np.zeros(len(tail), bool), np.zeros(len(tail))
    for root, limit_today in enumerate(evaluator.limits(evaluator.links.weight)):
        nearest = shortest_tree(
            graph, evaluator.best_weight, evaluator.roots[root], ceiling=evaluator.limit[root]
        )[0]
        could_help |= (
            nearest[tail] + evaluator.best_weight[effects.arc] < evaluator.limit[root, head]
        )
        with np.errstate(invalid="ignore"):
            pull += np.fmax(
                limit_today[head] - evaluator.today.distance[root, tail] - weight_alone, 0
            )

    least_eur = (
        evaluator.fixed_eur
        + evaluator.variable_eur * ~evaluator.problem.assets.table["divisible"].to_numpy()
    )
    useful = np.flatnonzero(
        (np.bincount(effects.asset, could_help, count) > 0) & (least_eur <= max_cost_eur)
    )
    promise = np.bincount(effects.asset, pull, count) / (
        evaluator.fixed_eur + evaluator.variable_eur + 1
    )
    diverting = useful[(promise[useful] > 0) & ~gain[useful].any(axis=1)]
    return Leads(useful, gain, diverting[np.argsort(-promise[diverting], kind="stable")])


def find_detours(
    evaluator: Evaluator, plan: Plan, aim: Floats, budget_eur: float, rng: Generator
) -> list[Plan]:
    """Sets of assets that, added to a plan, would draw a trip onto a route that is better for an aim.

    Some assets help only together: two lifts in a row, or the panels that make a level street the route of choice.
    """
    graph, root = evaluator.graph, int(rng.integers(len(evaluator.roots)))
    shares, cost_eur = evaluator.shares(plan), evaluator.fixed_eur + evaluator.variable_eur
    now = evaluator.links_with(shares)
    distance, via = shortest_tree(
        graph, now.weight, evaluator.roots[root], ceiling=evaluator.limit[root]
    )
    # The better route is sought as if some of the affordable assets stood, by a walker who cares more for the aim.
    imagined = (cost_eur <= budget_eur * rng.random() ** 2) & (
        rng.random(len(shares)) < rng.choice([0.5, 1.0])
    )
    then = evaluator.links_with(np.maximum(shares, imagined))
    harm = relative(evaluator, then.measures) @ aim
    zeal = 10 ** rng.uniform(-2, 0.5) * (evaluator.baseline[:-1] @ evaluator.problem.route_weights)
    better_via = shortest_tree(graph, then.weight + zeal * harm, evaluator.roots[root])[1]

    leaves = evaluator.leaves
    old_harm = totals_at(graph, via, leaves, relative(evaluator, now.measures) @ aim[:, None])[:, 0]
    old_harm[distance[leaves] == np.inf] = np.inf
    is_better = totals_at(graph, better_via, leaves, harm[:, None])[:, 0] < old_harm * (1 - 1e-9)
    kits = []
    for leaf in rng.permutation(leaves[is_better & (better_via[leaves] != NO_ARC)])[
        :_TRIPS_PER_TREE
    ]:
        links, old_links = (trace(graph, tree, leaf[None]).arc for tree in (better_via, via))
        open_weight = np.where(
            now.weight[links] < np.inf, now.weight[links], evaluator.assets.open_weight[links]
        )
        gap = open_weight.sum() - distance[leaf]
        if kit := _close_gap(evaluator, np.setdiff1d(links, old_links), shares, gap):
            kits.append(kit)
    return kits


def _close_gap(evaluator: Evaluator, links: Ints, shares: Floats, gap: float) -> Plan | None:
    """The assets that open these links, and the cheapest that take `gap` off their weight."""
    effects = evaluator.assets.effects
    on_them = np.zeros(len(evaluator.graph.tail), bool)
    on_them[links] = True
    chosen = np.flatnonzero(on_them[effects.arc])
    chosen = chosen[shares[effects.asset[chosen]] < 1]
    kit = dict.fromkeys(effects.asset[chosen[effects.opens[chosen]]].tolist(), 1.0)
    if gap < 0:
        return kit
    assets, which = np.unique(effects.asset[chosen], return_inverse=True)
    saving = np.bincount(which, -evaluator.assets.weight_change[chosen], len(assets)) * (
        1 - shares[assets]
    )
    order = np.argsort(
        -saving / (evaluator.fixed_eur + evaluator.variable_eur + 1)[assets], kind="stable"
    )
    if (needed := int(np.searchsorted(np.cumsum(saving[order]), gap, side="right")) + 1) > len(
        order
    ):
        return None
    return kit | dict.fromkeys(assets[order[:needed]].tolist(), 1.0)
