"""A problem's arcs and trips, in the form on which plans are scored."""

from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Floats, Ints, offsets
from urbanloom.errors import LimitError
from urbanloom.optimiser.evaluation.contraction import DROPPED, Contraction, contract
from urbanloom.optimiser.evaluation.rerouting import LinkCosts, LinkEffects
from urbanloom.optimiser.problem import Problem, Setting

MAX_TREE_NODES = 100_000_000


@dataclass(frozen=True)
class Trips:
    """The trips, each from the root of a tree of shortest paths to one of its leaves.

    Trees grow from the side that has fewer places. For trips to the nearest destination, one tree
    grows from all destinations at once. Places that share a node are routed once. Trips are
    numbered root by root, and within that leaf by leaf.

    Attributes:
        from_destinations: Whether the roots are destinations, and the leaves origins.
        roots: The nodes that each tree grows from.
        leaves: The nodes of the other side.
        root_of_place: For each place on the roots' side, its index among that side's nodes.
        leaf_of_place: For each place on the other side, its index in `leaves`.
        demand: Each trip's share of all trips, (roots, leaves).
    """

    from_destinations: bool
    roots: list[Ints]
    leaves: Ints
    root_of_place: Ints
    leaf_of_place: Ints
    demand: Floats

    def by_origin(self, setting: Setting) -> tuple[Ints, Floats]:
        """Gives each origin's trips, (origins, destinations), and each destination's share of them.

        For trips to the nearest destination, there is one column.
        """
        if setting.nearest:
            return self.leaf_of_place[:, None], np.ones(1)
        trip = np.add.outer(self.root_of_place * len(self.leaves), self.leaf_of_place)
        weight = setting.destinations.weight
        return trip.T if self.from_destinations else trip, weight / weight.sum()


def contract_problem(problem: Problem) -> Contraction:
    """Contracts a problem's arcs, turned round if its trees grow from the destinations."""
    layout = problem.layout
    tail = layout.tail
    head = layout.head
    if _grows_from_destinations(problem.setting):
        tail, head = head, tail

    # An arc that an asset opens stays a link by itself, so that it can be opened alone.
    openable = layout.effects.arc[layout.effects.opens]
    usable = layout.is_open.copy()
    usable[openable] = True
    kept = np.zeros(layout.nodes, bool)
    kept[np.concatenate([problem.place_nodes, tail[openable], head[openable]])] = True
    return contract(tail, head, usable, kept)


def link_costs(
    problem: Problem, contraction: Contraction, route_weights: Floats
) -> tuple[LinkCosts, LinkEffects]:
    """Carries the arcs' measures and the assets' effects over to the links.

    Args:
        problem: The problem.
        contraction: Of its arcs.
        route_weights: Of the layout's measures, and then 0.

    Returns:
        The costs with nothing built, and the effects. Both have one more measure than the layout,
        which is 0 here and marks a trip that has no route.
    """
    layout = problem.layout
    measures = _with_zero_column(contraction.total(layout.measures))
    open_weight = measures @ route_weights
    costs = LinkCosts(
        measures, np.where(layout.is_open[contraction.first_arcs], open_weight, np.inf)
    )

    effects = layout.effects._replace(
        arc=contraction.link[layout.effects.arc],
        change=_with_zero_column(layout.effects.change),
    )
    effects = effects.only(effects.arc != DROPPED)
    start = offsets(effects.asset, len(problem.assets))
    return costs, LinkEffects(start, effects, effects.change @ route_weights, open_weight)


def find_trips(problem: Problem, contraction: Contraction) -> Trips:
    """Turns a problem's origins and destinations into roots and leaves of its contracted graph."""
    setting = problem.setting
    root_nodes, leaf_nodes = np.split(contraction.node[problem.place_nodes], [len(setting.origins)])
    root_weight = setting.origins.weight
    leaf_weight = setting.destinations.weight
    from_destinations = _grows_from_destinations(setting)
    if from_destinations:
        root_nodes, leaf_nodes = leaf_nodes, root_nodes
        root_weight, leaf_weight = leaf_weight, root_weight

    leaves, leaf_of_place = np.unique(leaf_nodes, return_inverse=True)
    leaf_share = np.bincount(leaf_of_place, leaf_weight) / leaf_weight.sum()
    distinct_roots, root_of_place = np.unique(root_nodes, return_inverse=True)
    if setting.nearest:
        roots = [distinct_roots]
        root_share = np.ones(1)
    else:
        roots = list(distinct_roots[:, None])
        root_share = np.bincount(root_of_place, root_weight) / root_weight.sum()

    junctions = contraction.graph.nodes
    if len(roots) * junctions > MAX_TREE_NODES:
        raise LimitError(
            f"All pairs need {len(roots):,} trees of {junctions:,} junctions, and the limit is "
            f'{MAX_TREE_NODES:,} in all. Use fewer places, a smaller area, or pairing = "nearest".'
        )
    demand = np.outer(root_share, leaf_share)
    return Trips(from_destinations, roots, leaves, root_of_place, leaf_of_place, demand)


def _grows_from_destinations(setting: Setting) -> bool:
    return setting.nearest or len(setting.destinations) < len(setting.origins)


def _with_zero_column(table: Floats) -> Floats:
    return np.pad(table, ((0, 0), (0, 1)))
