"""Between days, each person picks a remembered plan or makes a new one, by a strategy drawn by weight."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Bools, Ints, Records
from urbanloom.errors import InputError
from urbanloom.mobility.engine import random_streams
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.mutation import change_mode, change_subtour_mode, shift_times
from urbanloom.mobility.engine.places import Places, change_place, flexible_places
from urbanloom.mobility.engine.routing import CHANGED, REROUTE, SAME, selected_plan
from urbanloom.mobility.engine.rules import DAY_S
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.network import CAR
from urbanloom.mobility.population import Plans
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import Values, innovates_until, values

MOST_PLANS = 50
(
    KEEP,
    BEST,
    RANDOM,
    LOGIT,
    SWITCH,
    ROUTE,
    TIME,
    TIME_AND_ROUTE,
    SUBTOUR,
    DAY_MODE,
    TRIP_MODE,
    PLACE,
) = range(12)
STRATEGIES = {
    "KeepLastSelected": KEEP,
    "BestScore": BEST,
    "SelectRandom": RANDOM,
    "SelectExpBeta": LOGIT,
    "ChangeExpBeta": SWITCH,
    "ReRoute": ROUTE,
    "TimeAllocationMutator": TIME,
    "TimeAllocationMutator_ReRoute": TIME_AND_ROUTE,
    "SubtourModeChoice": SUBTOUR,
    "ChangeTripMode": DAY_MODE,
    "ChangeSingleTripMode": TRIP_MODE,
}
_STRATEGY = np.dtype([("group", "i8"), ("kind", "i8"), ("weight", "f8"), ("until", "i8")])


class Replanning(NamedTuple):
    strategies: Records
    memory: int
    beta: float
    range_s: float
    latest_s: float
    durations_too: bool
    car: int
    has_car: Bools
    subtours_need_car: bool
    days_need_car: bool
    places: Places


def configured_strategies(config: Config) -> list[tuple[str, Values]]:
    """Those that have a weight, by name."""
    stated = (Values(config, own) for own in config["replanning"].named("strategysettings"))
    return [(own.group.get("strategyName"), own) for own in stated if own.number("weight", 0, 0)]


def make_replanning(scenario: Scenario, modes: Sequence[str], iterations: int) -> Replanning:
    config, population, groups = scenario.config, scenario.population, scenario.subpopulations[0]
    innovating, first = (
        innovates_until(config, iterations),
        values(config, "controller").number("firstIteration", 0),
    )
    strategies, places = [], flexible_places(scenario)
    for name, own in configured_strategies(config):
        group = own.group.get("subpopulation")
        if group == "default" and group not in groups:  # MATSim's name for persons of none.
            group = ""
        if group in groups and name in STRATEGIES:
            stated = own.number("disableAfterIteration", -1)
            until = (
                stated - first
                if stated >= 0
                else iterations
                if STRATEGIES[name] < ROUTE
                else innovating
            )
            strategies.append(
                (groups.index(group), STRATEGIES[name], own.number("weight", 0), until)
            )
    if iterations and (
        lacking := set(range(len(groups))) - {strategy[0] for strategy in strategies}
    ):
        whom = (
            f"the subpopulation '{groups[min(lacking)]}'"
            if groups[min(lacking)]
            else "persons of no subpopulation"
        )
        raise InputError(
            f"{config.name} has no strategy for {whom}. Add strategysettings, or set iterations = 0."
        )
    if len(places.steps):
        strategies += [
            (group, PLACE, scenario.place_weight, innovating) for group in range(len(groups))
        ]
    mutator = values(config, "timeAllocationMutator")
    return Replanning(
        np.array(strategies, _STRATEGY),
        int(values(config, "replanning").number("maxAgentPlanMemorySize", 5, 0)),
        float(values(config, "scoring").number("brainExpBeta", 1)),
        float(mutator.number("mutationRange", 1800, 0)),
        float(
            mutator.number(
                "latestActivityEndTime", math.inf if scenario.rules_of_2019 else DAY_S, 0
            )
        ),
        mutator.group.flag("mutationAffectsDuration", True),
        modes.index(CAR),
        (population.attribute("carAvail") != "never")
        & (population.attribute("hasLicense") != "no"),
        config["subtourModeChoice"].flag("considerCarAvailability"),
        not config["changeMode"].flag("ignoreCarAvailability", True),
        places,
    )


@kernel
def replan(
    world: World,
    plans: Plans,
    rules: Replanning,
    held: Bools,
    iteration: int,
    key: int,
    status: Ints,
) -> None:
    """One whom a closure `held` up yesterday tries something new today, while that is still allowed."""
    for person in range(len(status)):
        own, before = random_streams.mix(key, person), plans.selected[person]
        status[person] = CHANGED if plans.count[person] > rules.memory else SAME
        while plans.count[person] > rules.memory:
            _forget_worst(plans, person, own)
        kind = (
            _draw_strategy(rules, world.group[person], iteration, ROUTE, own)
            if held[person]
            else KEEP
        )
        kind = kind or _draw_strategy(rules, world.group[person], iteration, KEEP, own)
        plans.selected[person] = _select(plans, person, kind, rules.beta, own)
        if kind >= ROUTE:
            _copy(plans, person, plans.selected[person], plans.count[person])
            plans.selected[person], plans.count[person] = (
                plans.count[person],
                plans.count[person] + 1,
            )
            plans.score[plans.selected[person], person] = np.nan
            _innovate(
                world, selected_plan(plans, person), rules, kind, person, random_streams.mix(own, 0)
            )
            status[person] = CHANGED if kind == TIME else REROUTE
        elif plans.selected[person] != before:
            status[person] = CHANGED


@inlined
def _draw_strategy(rules: Replanning, group: int, iteration: int, least: int, key: int) -> int:
    total, chosen = 0.0, KEEP
    for index in range(len(rules.strategies)):
        strategy = rules.strategies[index]
        if strategy.group == group and iteration <= strategy.until and strategy.kind >= least:
            total += strategy.weight
            chosen = (
                strategy.kind
                if random_streams.uniform(key, 10 + index) * total < strategy.weight
                else chosen
            )
    return chosen


@inlined
def _select(plans: Plans, person: int, kind: int, beta: float, key: int) -> int:
    scores, current = plans.score[: plans.count[person], person], int(plans.selected[person])
    other, best = random_streams.one_of(len(scores), key, 1), 0
    for slot in range(len(scores)):
        if math.isnan(scores[slot]):
            return slot
        best = slot if scores[slot] > scores[best] else best
    if kind == SWITCH:
        return (
            other
            if random_streams.uniform(key, 2)
            < 0.01 * math.exp(beta * (scores[other] - scores[current]) / 2)
            else current
        )
    if kind == LOGIT:
        total = 0.0
        for slot in range(len(scores)):
            weight = math.exp(beta * (scores[slot] - scores[best]))
            total += weight
            other = slot if random_streams.uniform(key, -2 - slot) * total < weight else other
    return current if kind == KEEP else best if kind == BEST else other


@inner
def _innovate(
    world: World, plan: Records, rules: Replanning, kind: int, person: int, key: int
) -> None:
    needs_car = rules.subtours_need_car if kind == SUBTOUR else rules.days_need_car
    barred = rules.car if needs_car and not rules.has_car[person] else -1
    if kind in (TIME, TIME_AND_ROUTE):
        shift_times(plan, rules.range_s, rules.latest_s, rules.durations_too, key)
    elif kind == SUBTOUR:
        change_subtour_mode(plan, world.modes, barred, key)
    elif kind in (DAY_MODE, TRIP_MODE) and len(plan) > 1:
        change_mode(plan, world.modes, barred, kind == TRIP_MODE, key)
    elif kind == PLACE:
        group = world.group[person]
        driving = world.scoring.travel[group, rules.car]
        change_place(
            plan,
            rules.places,
            world.scoring.rates[group].performing - driving.per_s,
            -driving.per_m,
            person,
            key,
        )


@inlined
def _forget_worst(plans: Plans, person: int, key: int) -> None:
    worst, last = 0, plans.count[person] - 1
    for slot in range(1, last + 1):
        if plans.score[slot, person] < plans.score[worst, person] or math.isnan(
            plans.score[slot, person]
        ):
            worst = slot
    _copy(plans, person, last, worst)
    plans.count[person] = last
    if plans.selected[person] == worst:
        plans.selected[person] = random_streams.one_of(last, key, 3)
    elif plans.selected[person] == last:
        plans.selected[person] = worst


@inlined
def _copy(plans: Plans, person: int, slot: int, target: int) -> None:
    plans.length[target, person], plans.score[target, person] = (
        plans.length[slot, person],
        plans.score[slot, person],
    )
    for row in range(plans.row[person], plans.row[person + 1]):
        plans.steps[target, row] = plans.steps[slot, row]
