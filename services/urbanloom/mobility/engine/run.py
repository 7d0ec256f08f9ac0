"""The loop of days: replan, route, travel, score."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from urbanloom.mobility.closures import Closure, ClosureWindows
from urbanloom.mobility.day import NEVER, Day, Run
from urbanloom.mobility.engine import random_streams
from urbanloom.mobility.engine.checks import check_config, check_rules, check_ways, modes_in_play
from urbanloom.mobility.engine.link_times import Stopwatch
from urbanloom.mobility.engine.queues import run_day
from urbanloom.mobility.engine.replanning import make_replanning, replan
from urbanloom.mobility.engine.routing import CHANGED, Router, route_plans
from urbanloom.mobility.engine.scoring import score_day
from urbanloom.mobility.engine.walks import drop_routes_without_walks
from urbanloom.mobility.engine.world import make_world
from urbanloom.mobility.population import Population
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import innovates_until


def simulate(
    scenario: Scenario,
    closures: Sequence[Closure] = (),
    *,
    iterations: int,
    seed: int,
    progress: Callable[[float], object] = lambda share: None,
) -> tuple[Run, Population]:
    """Day 0 and `iterations` more. Returns the persons too, with what they have learnt."""
    check_config(scenario)
    population, in_play = scenario.population, modes_in_play(scenario, iterations)
    modes = list(dict.fromkeys([*in_play, "car", "walk"]))
    world, rules = (
        make_world(scenario, closures, modes),
        make_replanning(scenario, modes, iterations),
    )
    check_rules(scenario, world, in_play)
    check_ways(scenario, world, iterations)
    plans = population.plans.with_slots(
        min(rules.memory, len(population.plans.steps) + iterations) + 1
    )
    drop_routes_without_walks(scenario, plans)
    stopwatch = Stopwatch(scenario)
    router = Router.on_empty_roads(stopwatch.free, scenario.roads, plans)
    status, executed, rows = (
        np.full(len(population), CHANGED, np.int8),
        np.zeros(len(population)),
        [],
    )

    def key(iteration: int, purpose: int) -> int:
        return random_streams.mix(
            random_streams.mix(seed, scenario.iterations_done + iteration), purpose
        )

    if closures:  # Drivers know of the closures beforehand, and plan their detours by an ordinary day's traffic.
        ordinary = world._replace(gates=ClosureWindows.of((), scenario.roads, modes))
        plans = route_plans(ordinary, plans, router, status, key(0, random_streams.ROUTE))
        journal = run_day(ordinary, plans, key(0, random_streams.JUNCTION))
        router = router._replace(expected=stopwatch.measure(journal, ordinary.gates))
    for iteration in range(iterations + 1):
        progress(iteration / (iterations + 1))
        plans = route_plans(world, plans, router, status, key(iteration, random_streams.ROUTE))
        journal = run_day(world, plans, key(iteration, random_streams.JUNCTION))
        stuck = score_day(world, plans, journal, executed)
        begun = journal.trips["departure_s"] != NEVER
        trips = np.bincount(journal.trips["mode"][begun], minlength=len(modes))
        rows.append([iteration, executed.mean(), *(trips / max(trips.sum(), 1))])
        if iteration < iterations:
            router = router._replace(expected=stopwatch.measure(journal, world.gates))
            held = journal.agents["held"].copy()
            del journal  # So that two days are never in memory at once.
            replan(
                world,
                plans,
                rules,
                held,
                iteration + 1,
                key(iteration + 1, random_streams.PLAN),
                status,
            )
    history = pd.DataFrame(
        rows, columns=["iteration", "mean_score", *(f"share_{mode}" for mode in modes)]
    )
    day = Day(
        population.ids,
        population.activities,
        modes,
        journal.trips[begun],
        journal.link,
        journal.entered_s,
        stuck,
    )
    return Run(day, history, innovates_until(scenario.config, iterations)), population.having(
        plans, modes
    )
