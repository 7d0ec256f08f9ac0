"""The kernel that scores plans.

An asset only ever makes links cheaper. So a plan's routes differ from today's only beyond a changed link,
and the search starts there, and goes only where it beats today's distance and can still help some trip.
"""

from typing import NamedTuple

from numba import njit

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.routing.paths import NO_ARC, Graph, Search, clear, relax, settle
from urbanloom.routing.trees import TreeBuffer, sum_along
from urbanloom.routing.walking.layout import Effects


class Links(NamedTuple):
    measures: Floats  # (links, measures)
    weight: Floats  # Infinite while a link is closed.


class Today(NamedTuple):
    """The trees of routes with nothing built. A trip joins a root and a leaf."""

    distance: Floats  # (roots, nodes)
    via: Ints
    ceiling: Floats  # A new path is of use only if it reaches a node in less than this.
    leaf: Ints  # For each node: its number as a leaf, or -1.
    demand: Floats  # (roots, leaves), summing to 1.
    trip_measures: Floats  # (roots, leaves, measures)


class Plans(NamedTuple):
    """The assets of plan p are asset[start[p]:start[p + 1]]."""

    start: Ints
    asset: Ints
    share: Floats


class Catalogued(NamedTuple):
    """The effects of asset a are effects[start[a]:start[a + 1]], on links."""

    start: Ints
    effects: Effects
    weight_change: Floats
    open_weight: Floats  # For each link: its weight when open.


class Scratch(NamedTuple):
    """One thread's memory, which each plan leaves as it found it."""

    links: Links
    search: Search
    climb: TreeBuffer
    leaves: Ints
    changed: Ints
    is_changed: Bools
    is_walked: Bools


@njit(cache=True, nogil=True)
def score_plans(
    graph: Graph,
    links: Links,
    assets: Catalogued,
    today: Today,
    plans: Plans,
    chosen: Ints,
    scratch: Scratch,
    change: Floats,
    used: Bools,
) -> None:
    """For the chosen plans, fill in the change in each mean measure, and whether each asset is on some route."""
    for plan in chosen:
        first, last = plans.start[plan], plans.start[plan + 1]
        changed = scratch.changed[
            : _build(assets, plans.asset[first:last], plans.share[first:last], scratch)
        ]
        for root in range(len(today.distance)):
            _reroute(graph, today, root, changed, scratch)
            _count_change(graph, today, root, scratch, change[plan])
            clear(scratch.search)
        for gene in range(first, last):
            for effect in range(
                assets.start[plans.asset[gene]], assets.start[plans.asset[gene] + 1]
            ):
                used[gene] |= scratch.is_walked[assets.effects.arc[effect]]
        for link in changed:
            scratch.links.weight[link] = links.weight[link]
            scratch.is_changed[link] = scratch.is_walked[link] = False
            for measure in range(change.shape[1]):
                scratch.links.measures[link, measure] = links.measures[link, measure]


@njit(cache=True, nogil=True)
def _build(assets: Catalogued, chosen: Ints, shares: Floats, scratch: Scratch) -> int:
    """Apply a plan's effects, and say how many links they change."""
    effects, (measures, weight), count = assets.effects, scratch.links, 0
    for gene in range(len(chosen)):
        for effect in range(assets.start[chosen[gene]], assets.start[chosen[gene] + 1]):
            done = min(
                (shares[gene] - effects.start[effect])
                / (effects.stop[effect] - effects.start[effect]),
                1.0,
            )
            if done <= 0:
                continue
            link = effects.arc[effect]
            if not scratch.is_changed[link]:
                scratch.is_changed[link], scratch.changed[count] = True, link
                count += 1
            if effects.opens[effect]:
                weight[link] = assets.open_weight[link]
            weight[link] = max(weight[link] + done * assets.weight_change[effect], 0.0)
            for measure in range(measures.shape[1]):
                measures[link, measure] += done * effects.change[effect, measure]
    return count


@njit(cache=True, nogil=True)
def _reroute(graph: Graph, today: Today, root: int, changed: Ints, scratch: Scratch) -> None:
    search, weight, before, ceiling = (
        scratch.search,
        scratch.links.weight,
        today.distance[root],
        today.ceiling[root],
    )
    for node in range(len(search.via)):  # Where the search does not come, today's tree holds.
        search.via[node] = today.via[root, node]
    for link in changed:
        head, distance = graph.head[link], before[graph.tail[link]] + weight[link]
        if distance < min(search.distance[head], ceiling[head]):
            relax(search, head, distance, link)
    settle(graph, weight, ceiling, search, -1)


@njit(cache=True, nogil=True)
def _count_change(graph: Graph, today: Today, root: int, scratch: Scratch, change: Floats) -> None:
    """Replace today's measures with the new route's, for each leaf that the search came to."""
    search, climb, count = scratch.search, scratch.climb, 0
    for node in search.reached[: search.counts[0]]:
        if today.leaf[node] >= 0:
            scratch.leaves[count] = node
            count += 1
    for node in sum_along(
        graph.tail, search.via, scratch.leaves[:count], scratch.links.measures, climb
    ):
        if search.via[node] != NO_ARC:
            scratch.is_walked[search.via[node]] = scratch.is_changed[search.via[node]]
    for node in scratch.leaves[:count]:
        leaf = today.leaf[node]
        for measure in range(len(change)):
            change[measure] += today.demand[root, leaf] * (
                climb.totals[node, measure] - today.trip_measures[root, leaf, measure]
            )
