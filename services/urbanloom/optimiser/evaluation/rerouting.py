"""The kernel that scores plans.

An asset only ever makes links cheaper, so a plan's routes differ from today's only beyond a changed
link. The search starts there, and goes only where it beats today's distance and can help a trip.

A trip joins the root of a tree of shortest paths to one of its leaves.
"""

from typing import NamedTuple

from numba import njit

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.routing.paths import NO_ARC, REACHED, Graph, Search, clear, relax, settle
from urbanloom.routing.trees import TreeBuffer, sum_along
from urbanloom.routing.walking.layout import Effects

NO_LEAF = -1
_NO_TARGET = -1


class LinkCosts(NamedTuple):
    """What it costs to pass each link.

    Attributes:
        measures: (links, measures).
        weight: What route choice minimises. It is infinite while a link is closed.
    """

    measures: Floats
    weight: Floats


class TodaysTrees(NamedTuple):
    """The trees of shortest paths with nothing built.

    Attributes:
        distance: From each root to each node, (roots, nodes).
        via: The last link of each of those paths.
        ceiling: A new path is of use only if it reaches a node in less than this.
        leaf: For each node, its number as a leaf, or NO_LEAF.
        demand: Each trip's share of all trips, (roots, leaves).
        trip_measures: (roots, leaves, measures).
    """

    distance: Floats
    via: Ints
    ceiling: Floats
    leaf: Ints
    demand: Floats
    trip_measures: Floats


class LinkEffects(NamedTuple):
    """What the assets do to the links.

    Attributes:
        start: The effects of asset a are those from start[a] up to start[a + 1].
        effects: Their `arc` is a link.
        weight_change: What each effect adds to its link's weight. It is never above 0.
        open_weight: For each link, its weight when it is open.
    """

    start: Ints
    effects: Effects
    weight_change: Floats
    open_weight: Floats


class Workspace(NamedTuple):
    """One thread's memory, which each plan leaves as it found it.

    Attributes:
        links: The costs with the current plan built.
        search: For finding shortest paths.
        tree: For summing measures along them.
        rerouted: Room for a list of the leaves whose paths the plan changes.
        changed: Room for a list of the links that the plan changes.
        is_changed: The same as a flag for each link.
        is_used: Whether each changed link lies on a trip's route.
    """

    links: LinkCosts
    search: Search
    tree: TreeBuffer
    rerouted: Ints
    changed: Ints
    is_changed: Bools
    is_used: Bools


@njit(cache=True, nogil=True)
def score_plans(
    graph: Graph,
    links: LinkCosts,
    assets: LinkEffects,
    today: TodaysTrees,
    plans: PlanArrays,
    chosen: Ints,
    workspace: Workspace,
    change: Floats,
    is_gene_used: Bools,
) -> None:
    """Scores some of a batch of plans.

    Args:
        graph: The contracted graph.
        links: Its costs with nothing built.
        assets: What each asset does to those.
        today: The routes with nothing built.
        plans: The whole batch.
        chosen: The numbers of the plans to score.
        workspace: The calling thread's memory.
        change: Is given each chosen plan's change in the mean measures, (plans, measures).
        is_gene_used: Is given, for each gene of those plans, whether its asset lies on a route.
    """
    for plan in chosen:
        first = plans.start[plan]
        last = plans.start[plan + 1]
        count = _apply_effects(assets, plans.asset[first:last], plans.share[first:last], workspace)
        changed = workspace.changed[:count]

        for root in range(len(today.distance)):
            _reroute(graph, today, root, changed, workspace)
            _add_change(graph, today, root, workspace, change[plan])
            clear(workspace.search)

        for gene in range(first, last):
            asset = plans.asset[gene]
            for effect in range(assets.start[asset], assets.start[asset + 1]):
                is_gene_used[gene] |= workspace.is_used[assets.effects.arc[effect]]

        for link in changed:
            workspace.is_changed[link] = False
            workspace.is_used[link] = False
            workspace.links.weight[link] = links.weight[link]
            for measure in range(change.shape[1]):
                workspace.links.measures[link, measure] = links.measures[link, measure]


@njit(cache=True, nogil=True)
def _apply_effects(assets: LinkEffects, built: Ints, shares: Floats, workspace: Workspace) -> int:
    """Builds a plan in the workspace, and says how many links it changes."""
    effects = assets.effects
    measures, weight = workspace.links
    count = 0
    for gene in range(len(built)):
        asset = built[gene]
        for effect in range(assets.start[asset], assets.start[asset + 1]):
            span = effects.stop[effect] - effects.start[effect]
            strength = min((shares[gene] - effects.start[effect]) / span, 1.0)
            if strength <= 0:
                continue

            link = effects.arc[effect]
            if not workspace.is_changed[link]:
                workspace.is_changed[link] = True
                workspace.changed[count] = link
                count += 1

            if effects.opens[effect]:
                weight[link] = assets.open_weight[link]
            weight[link] = max(weight[link] + strength * assets.weight_change[effect], 0.0)
            for measure in range(measures.shape[1]):
                measures[link, measure] += strength * effects.change[effect, measure]
    return count


@njit(cache=True, nogil=True)
def _reroute(
    graph: Graph, today: TodaysTrees, root: int, changed: Ints, workspace: Workspace
) -> None:
    """Finds the paths from one root that the changed links shorten."""
    search = workspace.search
    weight = workspace.links.weight
    distance_today = today.distance[root]
    ceiling = today.ceiling[root]

    # Where the search does not come, today's tree holds.
    for node in range(len(search.via)):
        search.via[node] = today.via[root, node]

    for link in changed:
        head = graph.head[link]
        distance = distance_today[graph.tail[link]] + weight[link]
        if distance < min(search.distance[head], ceiling[head]):
            relax(search, head, distance, link)
    settle(graph, weight, ceiling, search, _NO_TARGET)


@njit(cache=True, nogil=True)
def _add_change(
    graph: Graph, today: TodaysTrees, root: int, workspace: Workspace, change: Floats
) -> None:
    """Adds the difference between the new and today's measures of each trip that was rerouted."""
    search = workspace.search
    count = 0
    for node in search.reached[: search.counts[REACHED]]:
        if today.leaf[node] != NO_LEAF:
            workspace.rerouted[count] = node
            count += 1
    rerouted = workspace.rerouted[:count]

    on_routes = sum_along(
        graph.tail, search.via, rerouted, workspace.links.measures, workspace.tree
    )
    for node in on_routes:
        link = search.via[node]
        if link != NO_ARC:
            workspace.is_used[link] = workspace.is_changed[link]

    totals = workspace.tree.totals
    for node in rerouted:
        leaf = today.leaf[node]
        for measure in range(len(change)):
            difference = totals[node, measure] - today.trip_measures[root, leaf, measure]
            change[measure] += today.demand[root, leaf] * difference
