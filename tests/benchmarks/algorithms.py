"""Which algorithm should be the default: five seeds of each, on three problems."""

import time

import moocore
import numpy as np
import pandas as pd

from tests.benchmarks import cities
from tests.optimiser import barcelona
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.evolution.algorithms import ALGORITHMS
from urbanloom.optimiser.results.front import choose_budgets, choose_front
from urbanloom.optimiser.results.tables import front_table
from urbanloom.optimiser.search import SearchSettings, search


def run(shared, folder):
    published = barcelona.published_plans(shared)
    for problem_of in (cities.barcelona_published, cities.barcelona, cities.porto_alegre):
        problem, max_cost_eur = problem_of(shared)
        evaluator, budgets_eur, runs = Evaluator(problem), choose_budgets((), max_cost_eur), []
        contenders = [(name, "guided") for name in ALGORITHMS] + [("nsga2", "plain")]
        for algorithm, operators in contenders:
            for seed in range(1, 6):
                began = time.perf_counter()
                settings = SearchSettings(
                    max_cost_eur, budgets_eur, algorithm=algorithm, operators=operators, seed=seed
                )
                best = search(evaluator, settings)
                row = {"search": f"{algorithm} {operators}", "seconds": time.perf_counter() - began}
                front = choose_front(best, problem.weights, budgets_eur, 100)
                row["volume"] = moocore.hypervolume(
                    front.scores, np.append(max_cost_eur, np.ones(len(problem.weights)))
                )
                if problem.is_published:
                    table = front_table(evaluator, front)
                    row["published_hv"] = barcelona.hypervolume(table, published)
                    cuts = barcelona.effort_cuts(table)
                    for budget_eur, cut in zip(barcelona.BUDGETS_EUR, cuts, strict=True):
                        row[f"cut_{budget_eur // 1000}k"] = 100 * cut
                runs.append(row)
        table = (
            pd.DataFrame(runs)
            .assign(volume=lambda rows: rows["volume"] / rows["volume"].max())
            .groupby("search", sort=False)
        )
        yield f"\n{problem_of.__name__}: medians."
        yield "volume is hypervolume from today, as a share of the best run's."
        yield table.median().round(3).to_string()
        if problem.is_published:
            yield "The worst seed:\n" + table.min().drop(columns="seconds").round(3).to_string()
