"""Scoring plans: today's routes once, then only what each plan changes."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, pairwise

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints, offsets
from urbanloom.errors import InputError, LimitError
from urbanloom.optimiser.contraction import contract
from urbanloom.optimiser.problem import Plan, Problem
from urbanloom.optimiser.rerouting import Catalogued, Links, Plans, Scratch, Today, score_plans
from urbanloom.routing.paths import Search, shortest_tree
from urbanloom.routing.trees import Paths, TreeBuffer, flows, totals_at, trace

MAX_TREE_NODES = 100_000_000
UNREACHABLE = -1
_THREADS = min(
    len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 8
)
_POOL = ThreadPoolExecutor(_THREADS)
_PLANS_PER_THREAD = 8
_FAR = 1e18
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Routes:
    """A route for each trip. Trips are numbered root by root, and within that leaf by leaf."""

    via: Ints  # (roots, nodes)
    measures: Floats  # (trips, measures), with the penalty for a trip that has no route.


class Evaluator:
    """Routes grow as trees from the side that has fewer places, or from all destinations at once."""

    def __init__(self, problem: Problem) -> None:
        self.problem, layout, setting = problem, problem.layout, problem.setting
        self.names = (*layout.names, "unreachable_share")
        self.from_destinations = setting.nearest or len(setting.destinations) < len(setting.origins)
        self._contract()
        self._find_trips()
        table = problem.assets.table
        self.fixed_eur = table["fixed_eur"].to_numpy(float)
        self.variable_eur = (table["per_m_eur"] * table["length_m"]).to_numpy(float)
        self.best_weight = self.links_with(np.ones(len(table))).weight
        self._route_today()
        self._scratch = [self._new_scratch() for _ in range(_THREADS)]

    def evaluate(self, plans: Sequence[Plan]) -> Floats:
        """Each plan's mean measures over the trips (plans, names)."""
        return self._score(plans)[0]

    def evaluate_and_prune(self, plans: Sequence[Plan]) -> tuple[Floats, list[Plan]]:
        """Also the plans without the assets that no route uses, which have the same measures."""
        measures, arrays, used = self._score(plans)
        pruned = list(plans)
        for plan in np.unique(
            np.searchsorted(arrays.start, np.flatnonzero(~used), side="right") - 1
        ).tolist():
            pruned[plan] = dict(
                compress(
                    plans[plan].items(), used[arrays.start[plan] : arrays.start[plan + 1]].tolist()
                )
            )
        return measures, pruned

    def cost_eur(self, plans: Sequence[Plan]) -> Floats:
        start, asset, share = as_arrays(plans)
        each = self.fixed_eur[asset] + self.variable_eur[asset] * share
        return np.bincount(
            np.repeat(np.arange(len(plans)), np.diff(start)), each, len(plans)
        ).astype(float)

    def shares(self, plan: Plan) -> Floats:
        shares = np.zeros(len(self.fixed_eur))
        shares[list(plan)] = list(plan.values())
        return shares

    def links_with(self, shares: Floats) -> Links:
        """The links with a share of each asset built."""
        measures, is_open = self.assets.effects.apply(
            shares, self.links.measures, self.links.weight < np.inf
        )
        return Links(measures, np.where(is_open, measures @ self._route_weights, np.inf))

    def routes(self, plan: Plan) -> Routes:
        links = self.links_with(self.shares(plan))
        trees = [
            shortest_tree(self.graph, links.weight, seeds, ceiling=limit)
            for seeds, limit in zip(self.roots, self.limit, strict=True)
        ]
        return self._follow(trees, links.measures, self._penalty)

    def paths(self, routes: Routes, trips: Ints) -> Paths:
        """The links of some trips, which must be in rising order."""
        root, leaf = np.divmod(trips, len(self.leaves))
        each = [
            trace(self.graph, routes.via[tree], self.leaves[leaf[root == tree]])
            for tree in np.unique(root)
        ]
        counts = np.concatenate([np.diff(paths.start) for paths in each])
        return Paths(np.append(0, np.cumsum(counts)), np.concatenate([paths.arc for paths in each]))

    def trips_by_origin(self) -> tuple[Ints, Floats]:
        """Each origin's trip to each destination, and each destination's share of the walks."""
        setting = self.problem.setting
        if setting.nearest:
            return self.leaf_of[:, None], np.ones(1)
        trip = np.add.outer(self.root_of * len(self.leaves), self.leaf_of)
        weight = setting.destinations.weight
        return trip.T if self.from_destinations else trip, weight / weight.sum()

    def require_a_route(self) -> None:
        """Refuses a problem in which no trip has a route, even with everything built."""
        if not self.has_any_route:
            raise InputError(
                "This walker has no route from any origin to any destination, whatever is built."
            )

    @cached_property
    def flow_today(self) -> Floats:
        """The share of the trips that pass each link."""
        trees = zip(self.today.via, self.demand, strict=True)
        return np.asarray(sum(flows(self.graph, via, self.leaves, demand) for via, demand in trees))

    def limits(self, weight: Floats) -> Floats:
        """For each root and node: the distance above which, at these weights, no trip can beat today's."""
        budgets = np.minimum(self._distance[:, self.leaves], _FAR) * (1 + _ROUNDING) + _ROUNDING
        return -np.array(
            [
                shortest_tree(self._reversed, weight, self.leaves, head_start=-budget)[0]
                for budget in budgets
            ]
        )

    def _contract(self) -> None:
        layout, effects = self.problem.layout, self.problem.layout.effects
        tail, head = (
            (layout.head, layout.tail) if self.from_destinations else (layout.tail, layout.head)
        )
        gates = effects.arc[effects.opens]
        usable, kept = layout.is_open.copy(), np.zeros(layout.nodes, bool)
        usable[gates] = kept[
            np.concatenate([self.problem.place_nodes, tail[gates], head[gates]])
        ] = True
        self.contraction = contracted = contract(tail, head, usable, kept)
        self.graph, self._reversed = contracted.graph, contracted.graph.reversed()
        self._route_weights = np.append(self.problem.route_weights, 0)
        measures = np.pad(contracted.total(layout.measures), ((0, 0), (0, 1)))
        open_weight = measures @ self._route_weights
        self.links = Links(
            measures,
            np.where(layout.is_open[contracted.arcs[contracted.start[:-1]]], open_weight, np.inf),
        )
        effects = effects._replace(
            arc=contracted.link[effects.arc], change=np.pad(effects.change, ((0, 0), (0, 1)))
        )
        effects = effects.only(effects.arc >= 0)
        first = offsets(effects.asset, len(self.problem.assets))
        self.assets = Catalogued(first, effects, effects.change @ self._route_weights, open_weight)

    def _find_trips(self) -> None:
        """Places that share a node are routed once."""
        setting = self.problem.setting
        nodes = np.split(self.contraction.node[self.problem.place_nodes], [len(setting.origins)])
        sides = list(zip(nodes, (setting.origins.weight, setting.destinations.weight), strict=True))
        (root_nodes, root_weight), (leaf_nodes, leaf_weight) = (
            sides[::-1] if self.from_destinations else sides
        )
        self.leaves, self.leaf_of = np.unique(leaf_nodes, return_inverse=True)
        distinct, self.root_of = np.unique(root_nodes, return_inverse=True)
        self.roots = [distinct] if setting.nearest else list(distinct[:, None])
        by_root = (
            [1.0] if setting.nearest else np.bincount(self.root_of, root_weight) / root_weight.sum()
        )
        self.demand = np.outer(by_root, np.bincount(self.leaf_of, leaf_weight) / leaf_weight.sum())
        if len(self.roots) * self.graph.nodes > MAX_TREE_NODES:
            raise LimitError(
                f"All pairs need {len(self.roots):,} trees of {self.graph.nodes:,} junctions, and the limit is "
                f'{MAX_TREE_NODES:,} in all. Use fewer places, a smaller area, or pairing = "nearest".'
            )

    def _route_today(self) -> None:
        trees = [shortest_tree(self.graph, self.links.weight, seeds) for seeds in self.roots]
        self._distance = np.array([distance for distance, _ in trees])
        self.limit = self.limits(self.best_weight)
        self.has_any_route = True
        # A trip with no route costs twice the worst that has one: today, or else with everything built.
        worst = self._follow(trees, self.links.measures, 0.0).measures.max(axis=0)
        if not worst.any() and np.isinf(self._distance[:, self.leaves]).any():
            best = [shortest_tree(self.graph, self.best_weight, seeds) for seeds in self.roots]
            worst = self._follow(best, self.links.measures, 0.0).measures.max(axis=0)
            self.has_any_route = bool(worst.any())
        self._penalty = np.append(2 * worst[:-1], 1)
        routes = self._follow(trees, self.links.measures, self._penalty)
        leaf = np.full(self.graph.nodes, -1, np.int32)
        leaf[self.leaves] = np.arange(len(self.leaves))
        by_trip = routes.measures.reshape(*self.demand.shape, -1)
        self.today = Today(
            self._distance,
            routes.via,
            np.minimum(self._distance, self.limit),
            leaf,
            self.demand,
            by_trip,
        )
        self.baseline: Floats = self.demand.ravel() @ routes.measures

    def _follow(
        self, trees: Sequence[tuple[Floats, Ints]], measures: Floats, penalty: Floats | float
    ) -> Routes:
        totals = np.concatenate(
            [totals_at(self.graph, via, self.leaves, measures) for _, via in trees]
        )
        reached = np.concatenate([distance[self.leaves] for distance, _ in trees]) < np.inf
        return Routes(
            np.array([via for _, via in trees]), np.where(reached[:, None], totals, penalty)
        )

    def _new_scratch(self) -> Scratch:
        count = len(self.links.weight)
        links = Links(self.links.measures.copy(), self.links.weight.copy())
        leaves = np.zeros(len(self.leaves), np.int32)
        changed = np.zeros(count, np.int32)
        flags = np.zeros((2, count), bool)
        return Scratch(
            links,
            Search.over(self.graph),
            TreeBuffer.over(self.graph, len(self.names)),
            leaves,
            changed,
            flags[0],
            flags[1],
        )

    def _score(self, plans: Sequence[Plan]) -> tuple[Floats, Plans, Bools]:
        arrays = as_arrays(plans)
        change, used = np.zeros((len(plans), len(self.names))), np.zeros(len(arrays.asset), bool)
        threads = min(max(len(plans) // _PLANS_PER_THREAD, 1), _THREADS)

        def score_share(thread: int) -> None:
            chosen = np.arange(thread, len(plans), threads)
            score_plans(
                self.graph,
                self.links,
                self.assets,
                self.today,
                arrays,
                chosen,
                self._scratch[thread],
                change,
                used,
            )

        others = [_POOL.submit(score_share, thread) for thread in range(1, threads)]
        score_share(0)
        for other in others:
            other.result()
        measures = self.baseline + change
        measures[measures < self.baseline * 1e-12] = (
            0  # What is left of rounding where all is saved.
        )
        return measures, arrays, used


def as_arrays(plans: Sequence[Plan]) -> Plans:
    start = np.concatenate([[0], np.cumsum([len(plan) for plan in plans], dtype=int)])
    asset = np.fromiter(chain.from_iterable(plans), int, start[-1])
    return Plans(
        start,
        asset,
        np.fromiter(chain.from_iterable(plan.values() for plan in plans), float, start[-1]),
    )


def from_arrays(arrays: Plans) -> list[Plan]:
    start, asset, share = (array.tolist() for array in arrays)
    return [
        dict(zip(asset[first:last], share[first:last], strict=True))
        for first, last in pairwise(start)
    ]
