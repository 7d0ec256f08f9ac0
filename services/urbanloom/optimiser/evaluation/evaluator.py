"""Scoring plans: today's routes once, and then only what each plan changes."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError
from urbanloom.optimiser.evaluation.network import contract_problem, find_trips, link_costs
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.optimiser.evaluation.rerouting import (
    NO_LEAF,
    LinkCosts,
    TodaysTrees,
    Workspace,
    score_plans,
)
from urbanloom.optimiser.problem import Plan, Problem
from urbanloom.routing.paths import Search, shortest_tree
from urbanloom.routing.trees import Paths, TreeBuffer, flows, totals_at, trace

# The last measure is 1 for a trip that has no route, so its mean is the share of such trips.
UNREACHABLE = -1

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
_THREADS = min(_CORES or 1, 8)
_POOL = ThreadPoolExecutor(_THREADS)
_MIN_PLANS_PER_THREAD = 8
_FARTHER_THAN_ANY_ROUTE = 1e18
_DISTANCE_TOLERANCE = 1e-9
# A measure below this share of today's is what rounding leaves where all of it is saved.
_ROUNDING_RESIDUE = 1e-12

# Each node's distance from a root, and the last link on the way.
_Tree = tuple[Floats, Ints]


@dataclass(frozen=True)
class TripRoutes:
    """A route for each trip.

    Attributes:
        via: The last link of the path from each root to each node, (roots, nodes).
        measures: (trips, measures), with the penalty for a trip that has no route.
    """

    via: Ints
    measures: Floats


class Evaluator:
    """Scores the plans of one problem exactly.

    A plan's measures are means over the trips, each on its route of least weight. A trip with no
    route counts as twice the worst trip that has one today, or else with everything built.

    Attributes:
        problem: The problem.
        names: The measures: those of its layout, and then unreachable_share.
        contraction: Of its arcs into links.
        graph: The links.
        links: Their costs with nothing built.
        link_effects: What each asset does to those.
        trips: The trips, as roots and leaves of that graph.
        fixed_eur: Each asset's fixed price.
        variable_eur: The rest of its price, when all of it is built.
        best_weight: Each link's weight with everything built.
        distance_limit: No plan gains from a path that reaches a node later than this.
        today: The routes with nothing built.
        baseline: Their mean measures.
        has_any_route: False if no trip has a route even with everything built.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.names = (*problem.layout.names, "unreachable_share")
        self._route_weights = np.append(problem.route_weights, 0)

        self.contraction = contract_problem(problem)
        self.graph = self.contraction.graph
        self._reversed_graph = self.graph.reversed()
        self.links, self.link_effects = link_costs(problem, self.contraction, self._route_weights)
        self.trips = find_trips(problem, self.contraction)

        table = problem.assets.table
        self.fixed_eur = table["fixed_eur"].to_numpy(float)
        self.variable_eur = (table["per_m_eur"] * table["length_m"]).to_numpy(float)
        self.best_weight = self.links_with(np.ones(len(table))).weight

        self._route_today()
        self._workspaces = [self._new_workspace() for _ in range(_THREADS)]

    def evaluate(self, plans: Sequence[Plan]) -> Floats:
        """Scores plans.

        Args:
            plans: Of this problem's assets.

        Returns:
            Each plan's mean measures over the trips, (plans, names).
        """
        measures, _ = self._score(PlanArrays.of(plans))
        return measures

    def evaluate_and_prune(self, plans: Sequence[Plan]) -> tuple[Floats, list[Plan]]:
        """Scores plans, and drops their assets that no route uses, which changes no measure."""
        arrays = PlanArrays.of(plans)
        measures, is_gene_used = self._score(arrays)

        pruned = list(plans)
        for plan in np.unique(arrays.plan_of_genes()[~is_gene_used]).tolist():
            is_used = is_gene_used[arrays.start[plan] : arrays.start[plan + 1]]
            pruned[plan] = dict(compress(plans[plan].items(), is_used.tolist()))
        return measures, pruned

    def cost_eur(self, plans: Sequence[Plan]) -> Floats:
        """Gives what each plan costs."""
        arrays = PlanArrays.of(plans)
        gene_eur = self.fixed_eur[arrays.asset] + self.variable_eur[arrays.asset] * arrays.share
        return np.bincount(arrays.plan_of_genes(), gene_eur, len(plans)).astype(float)

    def relative_objectives(self, measures: Floats) -> Floats:
        """Picks the objectives from measures (..., names), as shares of today's means."""
        objectives = self.problem.objectives
        divisor = np.where(self.baseline > 0, self.baseline, 1)
        return np.asarray(measures[..., objectives] / divisor[objectives])

    def require_a_route(self) -> None:
        """Refuses a problem in which no trip has a route, even with everything built."""
        if not self.has_any_route:
            raise InputError(
                "This walker has no route from any origin to any destination, whatever is built."
            )

    def shares(self, plan: Plan) -> Floats:
        """Gives the share that a plan builds of every asset."""
        shares = np.zeros(len(self.fixed_eur))
        shares[list(plan)] = list(plan.values())
        return shares

    def links_with(self, shares: Floats) -> LinkCosts:
        """Gives the links' costs with a share of each asset built."""
        is_open_today = self.links.weight < np.inf
        effects = self.link_effects.effects
        measures, is_open = effects.apply(shares, self.links.measures, is_open_today)
        return LinkCosts(measures, np.where(is_open, measures @ self._route_weights, np.inf))

    def routes(self, plan: Plan) -> TripRoutes:
        """Routes every trip anew under one plan."""
        links = self.links_with(self.shares(plan))
        trees = [
            shortest_tree(self.graph, links.weight, root, ceiling=limit)
            for root, limit in zip(self.trips.roots, self.distance_limit, strict=True)
        ]
        return self._follow(trees, links.measures, self._penalty)

    def paths(self, routes: TripRoutes, trips: Ints) -> Paths:
        """Gives the links of some trips, whose numbers must be in rising order."""
        leaves = self.trips.leaves
        root, leaf = np.divmod(trips, len(leaves))
        by_tree = [
            trace(self.graph, routes.via[tree], leaves[leaf[root == tree]])
            for tree in np.unique(root)
        ]
        counts = np.concatenate([np.diff(paths.start) for paths in by_tree])
        links = np.concatenate([paths.arc for paths in by_tree])
        return Paths(np.append(0, np.cumsum(counts)), links)

    @cached_property
    def flow_today(self) -> Floats:
        """The share of today's trips that pass each link."""
        flow = np.zeros(len(self.graph.tail))
        for via, demand in zip(self.today.via, self.trips.demand, strict=True):
            flow += flows(self.graph, via, self.trips.leaves, demand)
        return flow

    def distance_limits(self, weight: Floats) -> Floats:
        """Bounds the search for better routes.

        A node's limit is the greatest, over the leaves, of today's distance to the leaf less the
        distance from the node to the leaf. One backward search from all leaves finds it.

        Args:
            weight: Of each link, for the way from a node to a leaf.

        Returns:
            The distance, (roots, nodes), from which no trip through a node can beat today's.
        """
        leaves = self.trips.leaves
        to_beat = np.minimum(self._distance_today[:, leaves], _FARTHER_THAN_ANY_ROUTE)
        to_beat = to_beat * (1 + _DISTANCE_TOLERANCE) + _DISTANCE_TOLERANCE
        limits = np.empty_like(self._distance_today)
        for root, distances in enumerate(to_beat):
            negated, _ = shortest_tree(self._reversed_graph, weight, leaves, head_start=-distances)
            limits[root] = -negated
        return limits

    def _route_today(self) -> None:
        trees = self._grow_trees(self.links.weight)
        self._distance_today = np.array([distance for distance, _ in trees])
        self.distance_limit = self.distance_limits(self.best_weight)

        worst = self._worst_measures(trees)
        self.has_any_route = True
        if not worst.any() and np.isinf(self._distance_today[:, self.trips.leaves]).any():
            worst = self._worst_measures(self._grow_trees(self.best_weight))
            self.has_any_route = bool(worst.any())
        self._penalty = 2 * worst
        self._penalty[UNREACHABLE] = 1

        routes = self._follow(trees, self.links.measures, self._penalty)
        demand = self.trips.demand
        leaf = np.full(self.graph.nodes, NO_LEAF, np.int32)
        leaf[self.trips.leaves] = np.arange(len(self.trips.leaves))
        self.today = TodaysTrees(
            distance=self._distance_today,
            via=routes.via,
            ceiling=np.minimum(self._distance_today, self.distance_limit),
            leaf=leaf,
            demand=demand,
            trip_measures=routes.measures.reshape(*demand.shape, -1),
        )
        self.baseline: Floats = demand.ravel() @ routes.measures

    def _grow_trees(self, weight: Floats) -> list[_Tree]:
        return [shortest_tree(self.graph, weight, root) for root in self.trips.roots]

    def _worst_measures(self, trees: Sequence[_Tree]) -> Floats:
        return np.asarray(self._follow(trees, self.links.measures, 0.0).measures.max(axis=0))

    def _follow(
        self, trees: Sequence[_Tree], measures: Floats, penalty: Floats | float
    ) -> TripRoutes:
        """Sums the links' measures along each trip. One that has no route gets the penalty."""
        leaves = self.trips.leaves
        totals = np.concatenate([totals_at(self.graph, via, leaves, measures) for _, via in trees])
        has_route = np.concatenate([distance[leaves] for distance, _ in trees]) < np.inf
        all_via = np.array([via for _, via in trees])
        return TripRoutes(all_via, np.where(has_route[:, None], totals, penalty))

    def _new_workspace(self) -> Workspace:
        link_count = len(self.links.weight)
        return Workspace(
            links=LinkCosts(self.links.measures.copy(), self.links.weight.copy()),
            search=Search.over(self.graph),
            tree=TreeBuffer.over(self.graph, len(self.names)),
            rerouted=np.zeros(len(self.trips.leaves), np.int32),
            changed=np.zeros(link_count, np.int32),
            is_changed=np.zeros(link_count, bool),
            is_used=np.zeros(link_count, bool),
        )

    def _score(self, plans: PlanArrays) -> tuple[Floats, Bools]:
        """Gives each plan's measures, and whether each gene's asset lies on some route."""
        plan_count = len(plans.start) - 1
        change = np.zeros((plan_count, len(self.names)))
        is_gene_used = np.zeros(len(plans.asset), bool)
        threads = min(max(plan_count // _MIN_PLANS_PER_THREAD, 1), _THREADS)

        def score_on(thread: int) -> None:
            score_plans(
                self.graph,
                self.links,
                self.link_effects,
                self.today,
                plans,
                np.arange(thread, plan_count, threads),
                self._workspaces[thread],
                change,
                is_gene_used,
            )

        other_threads = [_POOL.submit(score_on, thread) for thread in range(1, threads)]
        score_on(0)
        for future in other_threads:
            future.result()

        measures = self.baseline + change
        measures[measures < self.baseline * _ROUNDING_RESIDUE] = 0
        return measures, is_gene_used
