"""The loop of days: replan, route, travel, score."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from urbanloom.mobility.closures import Closure, ClosureWindows
from urbanloom.mobility.day import NEVER, Day, Run
from urbanloom.mobility.engine.agents import DayRecord
from urbanloom.mobility.engine.checks import (
    check_config,
    check_reachability,
    check_rules,
    modes_in_play,
)
from urbanloom.mobility.engine.link_times import TravelTimeCalculator
from urbanloom.mobility.engine.qsim import run_day
from urbanloom.mobility.engine.random_streams import JUNCTION, PLAN, ROUTE, day_key
from urbanloom.mobility.engine.replanning import replan
from urbanloom.mobility.engine.routing import CHECK_ROUTES, illegal_routes, route_plans
from urbanloom.mobility.engine.scoring import score_day
from urbanloom.mobility.engine.strategies import replanning_rules
from urbanloom.mobility.engine.trip_routing import Router
from urbanloom.mobility.engine.walks import drop_routes_without_walks
from urbanloom.mobility.engine.world import make_world
from urbanloom.mobility.population import UNROUTED, Population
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
    """Run a scenario by MATSim's co-evolutionary algorithm.

    Args:
        scenario: The network, the persons and the config. It is left as it is.
        closures: Links that are closed for some hours of every day.
        iterations: How many days follow day 0.
        seed: The same seed gives the same run.
        progress: Is told the share of the run that is done.

    Returns:
        The last day with the history of scores and mode shares, and the persons with the plans
        that they have learnt.
    """
    check_config(scenario)
    population = scenario.population
    modes = numbered_modes(scenario, iterations)
    world = make_world(scenario, closures, modes)
    rules = replanning_rules(scenario, modes, iterations)
    check_rules(scenario, world, modes_in_play(scenario, iterations))
    check_reachability(scenario, world, iterations)

    most_remembered = min(rules.memory, len(population.plans.steps) + iterations)
    plans = population.plans.with_slots(most_remembered + 1)
    drop_routes_without_walks(scenario, plans)
    if scenario.roads.turn_restrictions:
        plans.steps["links"][illegal_routes(world, plans)] = UNROUTED

    calculator = TravelTimeCalculator(scenario)
    router = Router.on_empty_roads(world, calculator.free_flow, plans)
    needs = np.full(len(population), CHECK_ROUTES, np.int8)

    def key(iteration: int, purpose: int) -> int:
        return day_key(seed, scenario.iterations_done + iteration, purpose)

    if closures:
        # Drivers know of the closures beforehand, and plan their detours by an ordinary day.
        ordinary = world._replace(closures=ClosureWindows.of((), scenario.roads, modes))
        plans = route_plans(ordinary, plans, router, needs, key(0, ROUTE))
        record = run_day(ordinary, plans, key(0, JUNCTION))
        router = router._replace(expected=calculator.measure(record, ordinary.closures))

    scores = np.zeros(len(population))
    history = []
    for iteration in range(iterations + 1):
        progress(iteration / (iterations + 1))
        plans = route_plans(world, plans, router, needs, key(iteration, ROUTE))
        record = run_day(world, plans, key(iteration, JUNCTION))
        stuck = score_day(world, plans, record, scores)

        begun = record.trips["departure_s"] != NEVER
        trip_counts = np.bincount(record.trips["mode"][begun], minlength=len(modes))
        shares = trip_counts / max(trip_counts.sum(), 1)
        history.append([iteration, scores.mean(), *shares])

        if iteration < iterations:
            router = router._replace(expected=calculator.measure(record, world.closures))
            held = record.agents["held"].copy()
            del record  # Two days must never be in memory at once.
            replan(world, plans, rules, held, iteration + 1, key(iteration + 1, PLAN), needs)

    columns = ["iteration", "mean_score", *(f"share_{mode}" for mode in modes)]
    run = Run(
        day_of(record, population, modes, stuck),
        pd.DataFrame(history, columns=columns),
        innovates_until(scenario.config, iterations),
    )
    return run, population.having(plans, modes)


def numbered_modes(scenario: Scenario, iterations: int) -> list[str]:
    """The modes in the order in which the kernels number them. Car and walk are always there."""
    return list(dict.fromkeys([*modes_in_play(scenario, iterations), "car", "walk"]))


def day_of(record: DayRecord, population: Population, modes: list[str], stuck: int) -> Day:
    """A simulated day in the form that both engines share."""
    begun = record.trips[record.trips["departure_s"] != NEVER]
    return Day(
        population.ids, population.activities, modes, begun, record.link, record.entered_s, stuck
    )
