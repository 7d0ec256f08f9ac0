"""A config's replanning strategies, as the kernels read them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Bools, Records
from urbanloom.errors import InputError
from urbanloom.mobility.engine.location_choice import Destinations, flexible_destinations
from urbanloom.mobility.engine.rules import DAY_S
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.network import CAR
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import Values, innovates_until, values

MOST_PLANS = 50

# Strategies that select one of the plans which a person remembers.
KEEP_LAST, BEST_SCORE, SELECT_RANDOM, SELECT_EXP_BETA, CHANGE_EXP_BETA = range(5)
# Innovative strategies, which make a new plan.
NEW_ROUTES, NEW_TIMES, NEW_TIMES_AND_ROUTES = range(5, 8)
SUBTOUR_MODE, DAY_MODE, TRIP_MODE, NEW_LOCATION = range(8, 12)
FIRST_INNOVATIVE = NEW_ROUTES

STRATEGIES = {
    "KeepLastSelected": KEEP_LAST,
    "BestScore": BEST_SCORE,
    "SelectRandom": SELECT_RANDOM,
    "SelectExpBeta": SELECT_EXP_BETA,
    "ChangeExpBeta": CHANGE_EXP_BETA,
    "ReRoute": NEW_ROUTES,
    "TimeAllocationMutator": NEW_TIMES,
    "TimeAllocationMutator_ReRoute": NEW_TIMES_AND_ROUTES,
    "SubtourModeChoice": SUBTOUR_MODE,
    "ChangeTripMode": DAY_MODE,
    "ChangeSingleTripMode": TRIP_MODE,
}
_STRATEGY = np.dtype(
    [("subpopulation", "i8"), ("kind", "i8"), ("weight", "f8"), ("last_iteration", "i8")]
)


class ReplanningRules(NamedTuple):
    strategies: Records
    memory: int  # How many plans a person remembers.
    beta: float  # The scale of the logit choice between plans, per unit of score.
    mutation_range_s: float
    latest_end_s: float
    mutates_durations: bool
    car: int  # The number of the mode car.
    has_car: Bools  # By person.
    subtours_need_car: bool  # Whether SubtourModeChoice offers the car only to those who have one.
    days_need_car: bool  # The same for the other strategies that change modes.
    destinations: Destinations


def configured_strategies(config: Config) -> list[tuple[str, Values]]:
    """The name and the settings of each strategy that has a weight."""
    stated = [Values(config, group) for group in config["replanning"].named("strategysettings")]
    weighted = [settings for settings in stated if settings.number("weight", 0, 0)]
    return [(settings.group.get("strategyName"), settings) for settings in weighted]


def replanning_rules(scenario: Scenario, modes: Sequence[str], iterations: int) -> ReplanningRules:
    """The rules for a run of so many iterations."""
    config = scenario.config
    population = scenario.population
    names, _ = scenario.subpopulations
    strategies = _strategy_rows(config, names, iterations)

    destinations = flexible_destinations(scenario)
    if len(destinations.steps):
        last_iteration = innovates_until(config, iterations)
        for number in range(len(names)):
            strategies.append((number, NEW_LOCATION, scenario.place_weight, last_iteration))

    mutator = values(config, "timeAllocationMutator")
    usual_latest_s = math.inf if scenario.rules_of_2019 else DAY_S
    has_vehicle = population.attribute("carAvail") != "never"
    has_licence = population.attribute("hasLicense") != "no"
    return ReplanningRules(
        strategies=np.array(strategies, _STRATEGY),
        memory=int(values(config, "replanning").number("maxAgentPlanMemorySize", 5, 0)),
        beta=float(values(config, "scoring").number("brainExpBeta", 1)),
        mutation_range_s=float(mutator.number("mutationRange", 1800, 0)),
        latest_end_s=float(mutator.number("latestActivityEndTime", usual_latest_s, 0)),
        mutates_durations=mutator.group.flag("mutationAffectsDuration", True),
        car=modes.index(CAR),
        has_car=has_vehicle & has_licence,
        subtours_need_car=config["subtourModeChoice"].flag("considerCarAvailability"),
        days_need_car=not config["changeMode"].flag("ignoreCarAvailability", True),
        destinations=destinations,
    )


def _strategy_rows(
    config: Config, subpopulations: list[str], iterations: int
) -> list[tuple[int, int, float, float]]:
    """The config's strategies for the subpopulations that exist. Each must have one."""
    first_iteration = values(config, "controller").number("firstIteration", 0)
    rows = []
    served = set()
    for name, settings in configured_strategies(config):
        subpopulation = settings.group.get("subpopulation")
        if subpopulation == "default" and subpopulation not in subpopulations:
            subpopulation = ""  # This is MATSim's name for the persons of no subpopulation.
        if subpopulation not in subpopulations or name not in STRATEGIES:
            continue

        kind = STRATEGIES[name]
        disabled_after = settings.number("disableAfterIteration", -1)
        if disabled_after >= 0:
            last_iteration = disabled_after - first_iteration
        elif kind >= FIRST_INNOVATIVE:
            last_iteration = innovates_until(config, iterations)
        else:
            last_iteration = iterations
        weight = settings.number("weight", 0)
        rows.append((subpopulations.index(subpopulation), kind, weight, last_iteration))
        served.add(subpopulation)

    lacking = [name for name in subpopulations if name not in served]
    if iterations and lacking:
        whom = f"the subpopulation '{lacking[0]}'" if lacking[0] else "persons of no subpopulation"
        raise InputError(
            f"{config.name} has no strategy for {whom}. Add strategysettings, or set "
            "iterations = 0."
        )
    return rows
