"""What the routes say about where to build, before a plan is scored."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from urbanloom.arrays import Floats, Ints
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Plan
from urbanloom.routing.paths import NO_ARC, shortest_tree
from urbanloom.routing.trees import totals_at, trace

_MAX_BUNDLES = 8
# The range of the aim's weight beside the weight of the mean trip, as powers of ten.
_LOG_AIM_WEIGHTS = (-2, 0.5)
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class AssetHeuristics:
    """First estimates of what each asset is worth.

    Attributes:
        useful: The affordable assets that some plan could put on some route.
        gain: The share of each objective that each asset saves if no route moves,
            (assets, objectives).
        diverting: The useful assets off today's routes that would draw a route on their own, the
            most promising first.
    """

    useful: Ints
    gain: Floats
    diverting: Ints


def estimate_assets(evaluator: Evaluator, max_cost_eur: float) -> AssetHeuristics:
    """Estimates each asset's worth from today's flows and distances.

    Args:
        evaluator: Of the problem.
        max_cost_eur: An asset is of no use if its smallest part costs more.

    Returns:
        The estimates.
    """
    effects = evaluator.link_effects.effects
    asset_count = len(evaluator.fixed_eur)
    saving_per_trip = -evaluator.relative_objectives(effects.change)
    gain = np.zeros((asset_count, len(evaluator.problem.objectives)))
    np.add.at(gain, effects.asset, saving_per_trip * evaluator.flow_today[effects.arc, None])

    could_help = np.zeros(asset_count, bool)
    could_help[effects.asset[_effects_within_reach(evaluator)]] = True
    full_eur = evaluator.fixed_eur + evaluator.variable_eur
    is_divisible = evaluator.problem.assets.table["divisible"].to_numpy()
    least_eur = np.where(is_divisible, evaluator.fixed_eur, full_eur)
    useful = np.flatnonzero(could_help & (least_eur <= max_cost_eur))

    shortcut = np.bincount(effects.asset, _shortcut_of_effects(evaluator), asset_count)
    shortcut_per_eur = shortcut / (full_eur + 1)
    diverting = useful[(shortcut_per_eur[useful] > 0) & ~gain[useful].any(axis=1)]
    best_first = np.argsort(-shortcut_per_eur[diverting], kind="stable")
    return AssetHeuristics(useful, gain, diverting[best_first])


def find_bundles(
    evaluator: Evaluator, plan: Plan, aim: Floats, budget_eur: float, random_stream: Generator
) -> list[Plan]:
    """Finds sets of assets that would draw a trip onto a route that is better for an aim.

    Some assets help only together: two lifts in a row, or the panels that make a level street the
    route of choice. So a better route is sought first, as if many assets stood and the walker cared
    more for the aim. Its bundle is what must be built for the real walker to take it.

    Args:
        evaluator: Of the problem.
        plan: What is built already.
        aim: A weight for each objective.
        budget_eur: Only assets that cost less are taken to stand.
        random_stream: For the root of the trips, the assets that stand and the aim's weight.

    Returns:
        Up to eight bundles, each to be added to the plan.
    """
    graph = evaluator.graph
    leaves = evaluator.trips.leaves
    root_number = int(random_stream.integers(len(evaluator.trips.roots)))
    root = evaluator.trips.roots[root_number]
    shares = evaluator.shares(plan)
    links = evaluator.links_with(shares)
    limit = evaluator.distance_limit[root_number]
    distance, via = shortest_tree(graph, links.weight, root, ceiling=limit)

    price_limit_eur = budget_eur * random_stream.random() ** 2
    is_assumed = random_stream.random(len(shares)) < random_stream.choice([0.5, 1.0])
    is_assumed &= evaluator.fixed_eur + evaluator.variable_eur <= price_limit_eur
    assumed_links = evaluator.links_with(np.where(is_assumed, 1.0, shares))
    assumed_harm = evaluator.relative_objectives(assumed_links.measures) @ aim
    route_weights = evaluator.problem.route_weights
    mean_trip_weight = evaluator.baseline[: len(route_weights)] @ route_weights
    aim_weight = 10 ** random_stream.uniform(*_LOG_AIM_WEIGHTS) * mean_trip_weight
    _, better_via = shortest_tree(graph, assumed_links.weight + aim_weight * assumed_harm, root)

    harm = evaluator.relative_objectives(links.measures) @ aim[:, None]
    trip_harm = totals_at(graph, via, leaves, harm).ravel()
    trip_harm[distance[leaves] == np.inf] = np.inf
    better_harm = totals_at(graph, better_via, leaves, assumed_harm[:, None]).ravel()
    improves = (better_harm < trip_harm * (1 - _TOLERANCE)) & (better_via[leaves] != NO_ARC)

    bundles = []
    open_weight = evaluator.link_effects.open_weight
    for leaf in random_stream.permutation(leaves[improves])[:_MAX_BUNDLES]:
        better_route = trace(graph, better_via, leaf[None]).arc
        route = trace(graph, via, leaf[None]).arc
        weight = links.weight[better_route]
        weight_if_open = np.where(weight < np.inf, weight, open_weight[better_route])
        excess = weight_if_open.sum() - distance[leaf]
        bundle = _cheapest_bundle(evaluator, np.setdiff1d(better_route, route), shares, excess)
        if bundle:
            bundles.append(bundle)
    return bundles


def _effects_within_reach(evaluator: Evaluator) -> Ints:
    """The effects whose links could lie on a better route than today's, with everything built."""
    graph = evaluator.graph
    link = evaluator.link_effects.effects.arc
    tail = graph.tail[link]
    head = graph.head[link]
    is_within_reach = np.zeros(len(link), bool)
    for root, limit in zip(evaluator.trips.roots, evaluator.distance_limit, strict=True):
        least_distance, _ = shortest_tree(graph, evaluator.best_weight, root, ceiling=limit)
        is_within_reach |= least_distance[tail] + evaluator.best_weight[link] < limit[head]
    return np.flatnonzero(is_within_reach)


def _shortcut_of_effects(evaluator: Evaluator) -> Floats:
    """For each effect, the most weight that its link saves a trip with only its asset built.

    That is summed over the roots.
    """
    graph = evaluator.graph
    link_effects = evaluator.link_effects
    link = link_effects.effects.arc
    tail = graph.tail[link]
    head = graph.head[link]

    # The effects of one asset on one link add up.
    _, group = np.unique(link_effects.effects.asset * len(graph.tail) + link, return_inverse=True)
    weight_change = np.bincount(group, link_effects.weight_change)[group]
    weight_alone = link_effects.open_weight[link] + weight_change

    shortcut = np.zeros(len(link))
    limits = evaluator.distance_limits(evaluator.links.weight)
    for limit, distance in zip(limits, evaluator.today.distance, strict=True):
        # Infinite distances can give NaN, which np.fmax passes over.
        with np.errstate(invalid="ignore"):
            shortcut += np.fmax(limit[head] - distance[tail] - weight_alone, 0)
    return shortcut


def _cheapest_bundle(evaluator: Evaluator, links: Ints, shares: Floats, excess: float) -> Plan:
    """The assets that open some links, and the cheapest that take an excess off their weight.

    It is empty if there are not enough.
    """
    effects = evaluator.link_effects.effects
    is_on_route = np.zeros(len(evaluator.graph.tail), bool)
    is_on_route[links] = True
    chosen = np.flatnonzero(is_on_route[effects.arc])
    chosen = chosen[shares[effects.asset[chosen]] < 1]
    opening = chosen[effects.opens[chosen]]
    bundle = dict.fromkeys(effects.asset[opening].tolist(), 1.0)
    if excess < 0:
        return bundle

    assets, asset_of_effect = np.unique(effects.asset[chosen], return_inverse=True)
    effect_saving = -evaluator.link_effects.weight_change[chosen]
    saving = np.bincount(asset_of_effect, effect_saving, len(assets)) * (1 - shares[assets])
    full_eur = evaluator.fixed_eur[assets] + evaluator.variable_eur[assets]
    best_first = np.argsort(-saving / (full_eur + 1), kind="stable")

    needed = int(np.searchsorted(np.cumsum(saving[best_first]), excess, side="right")) + 1
    if needed > len(assets):
        return {}
    return bundle | dict.fromkeys(assets[best_first[:needed]].tolist(), 1.0)
