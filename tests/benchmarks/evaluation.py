"""Scoring plans, against plain searches on the same arcs."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from tests.benchmarks import cities
from tests.benchmarks.measure import faster, seconds
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.search import SearchSettings, search


class Recorder(Evaluator):
    def __init__(self, problem):
        super().__init__(problem)
        self.batches = []

    def evaluate_and_prune(self, plans):
        self.batches.append(plans)
        return super().evaluate_and_prune(plans)


def run(shared, folder):
    for name, problem_of in (
        ("published model", cities.barcelona_published),
        ("default model", cities.barcelona),
    ):
        problem, max_cost_eur = problem_of(shared)
        evaluator = Recorder(problem)
        search(evaluator, SearchSettings(max_cost_eur, seed=1))
        batches = evaluator.batches[5::4]  # Whole generations, as the search scored them.
        total_s = seconds(lambda e=evaluator, batches=batches: [e.evaluate(b) for b in batches], 3)
        ours_s = total_s / sum(map(len, batches))
        sample = [batch[0] for batch in batches]
        peers = [
            ("networkx, a search per pair", _networkx, sample[::5], 1000),
            ("scipy, a search per origin", _scipy, sample, 8),
        ]
        for peer, prepare, plans, target in peers:
            efforts, score = [], prepare(problem)
            arcs = [
                problem.layout.effects.apply(
                    evaluator.shares(p), problem.layout.measures, problem.layout.is_open
                )
                for p in plans
            ]
            theirs_s = np.mean([seconds(score(*built, efforts)) for built in arcs])
            np.testing.assert_allclose(efforts, evaluator.evaluate(plans)[:, 0], rtol=1e-9)
            yield faster(f"An evaluation on Barcelona, {name}", ours_s, peer, theirs_s, target)

    problem, max_cost_eur = cities.porto_alegre(shared)
    ours_s = seconds(lambda: search(Evaluator(problem), SearchSettings(max_cost_eur, seed=1)))
    graph = _graph(problem, problem.layout.measures, problem.layout.is_open).reverse()
    clinics = set(_ends(problem)[1].tolist())
    theirs_s = 200 * seconds(lambda: nx.multi_source_dijkstra_path_length(graph, clinics), 9)
    yield faster(
        "Porto Alegre, a search of 20,000 plans",
        ours_s,
        "200 multi-source searches in networkx",
        theirs_s,
        1,
    )


def _ends(problem):
    return np.split(problem.place_nodes, [len(problem.setting.origins)])


def _best_arcs(problem, measures, is_open):
    """The lightest open arc between each two nodes."""
    layout, weight = problem.layout, measures @ problem.route_weights
    order = np.flatnonzero(is_open)[np.argsort(weight[is_open])]
    arcs = order[np.unique((layout.tail * layout.nodes + layout.head)[order], return_index=True)[1]]
    return layout.tail[arcs], layout.head[arcs], weight[arcs], measures[arcs, 0]


def _graph(problem, measures, is_open):
    rows = zip(*(column.tolist() for column in _best_arcs(problem, measures, is_open)), strict=True)
    return nx.DiGraph((u, v, {"weight": weight, "effort": effort}) for u, v, weight, effort in rows)


# The peers are not charged for building the plan into their graph; Urbanloom is.


def _networkx(problem):
    origins, destinations = (nodes.tolist() for nodes in _ends(problem))

    def prepare(measures, is_open, efforts):
        graph = _graph(problem, measures, is_open)
        paths = (nx.dijkstra_path(graph, a, b) for a in origins for b in destinations)
        return lambda: efforts.append(
            np.mean([nx.path_weight(graph, path, "effort") for path in paths])
        )

    return prepare


def _scipy(problem):
    origins, destinations = _ends(problem)

    def prepare(measures, is_open, efforts):
        tail, head, weight, effort = _best_arcs(problem, measures, is_open)
        matrix = csr_array(
            (weight, (tail.astype(np.int32), head.astype(np.int32))),
            shape=(problem.layout.nodes,) * 2,
        )
        effort_of = dict(
            zip(zip(tail.tolist(), head.tolist(), strict=True), effort.tolist(), strict=True)
        )
        total = 0
        # Only its searches are timed, not the sums along the routes.
        for before in dijkstra(matrix, indices=origins, return_predecessors=True)[1].tolist():
            for node in destinations.tolist():
                while before[node] >= 0:
                    total, node = total + effort_of[before[node], node], before[node]
        efforts.append(total / len(origins) / len(destinations))
        return lambda: dijkstra(matrix, indices=origins, return_predecessors=True)

    return prepare
