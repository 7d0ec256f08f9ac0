"""Between days, each person selects a remembered plan or makes a new one."""

import math

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints, Records
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.location_choice import change_location
from urbanloom.mobility.engine.mutation import change_mode, change_subtour_mode, shift_times
from urbanloom.mobility.engine.random_streams import mix, random_index, uniform
from urbanloom.mobility.engine.routing import CHECK_ROUTES, KEEP_ROUTES, REROUTE, selected_plan
from urbanloom.mobility.engine.strategies import (
    BEST_SCORE,
    CHANGE_EXP_BETA,
    DAY_MODE,
    FIRST_INNOVATIVE,
    KEEP_LAST,
    NEW_LOCATION,
    NEW_TIMES,
    NEW_TIMES_AND_ROUTES,
    SELECT_EXP_BETA,
    SUBTOUR_MODE,
    TRIP_MODE,
    ReplanningRules,
)
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans

_NO_MODE = -1
_SWITCH_RATE = 0.01  # How often ChangeExpBeta switches between two plans of the same score.

# The counters of the draws in a person's random stream. SelectExpBeta takes the negative ones.
_DRAW_MUTATION, _DRAW_OTHER_PLAN, _DRAW_SWITCH, _DRAW_REPLACEMENT = range(4)
_DRAW_FIRST_STRATEGY = 10


@kernel
def replan(
    world: World,
    plans: Plans,
    rules: ReplanningRules,
    held: Bools,
    iteration: int,
    key: int,
    needs: Ints,
) -> None:
    """Give each person the plan for the next day, by a strategy that is drawn by weight.

    Args:
        world: The scenario.
        plans: The plans, which are changed in place.
        rules: The strategies.
        held: For each person, whether a closure held them up yesterday. Such a person draws
            among the innovative strategies, for as long as there are any.
        iteration: The day to plan for, counted from the start of this run.
        key: That of the day's random stream for plans.
        needs: Receives what each person's selected plan needs from the router.
    """
    for person in range(len(needs)):
        person_key = mix(key, person)
        subpopulation = world.subpopulation[person]
        yesterdays = plans.selected[person]
        needs[person] = CHECK_ROUTES if plans.count[person] > rules.memory else KEEP_ROUTES
        while plans.count[person] > rules.memory:
            _forget_worst(plans, person, person_key)

        kind = KEEP_LAST
        if held[person]:
            kind = _draw_strategy(rules, subpopulation, iteration, FIRST_INNOVATIVE, person_key)
        if kind == KEEP_LAST:
            kind = _draw_strategy(rules, subpopulation, iteration, KEEP_LAST, person_key)

        scores = plans.score[: plans.count[person], person]
        current = int(plans.selected[person])
        plans.selected[person] = _select(scores, current, kind, rules.beta, person_key)

        if kind >= FIRST_INNOVATIVE:
            new_slot = plans.count[person]
            _copy_plan(plans, person, plans.selected[person], new_slot)
            plans.selected[person] = new_slot
            plans.count[person] += 1
            plans.score[new_slot, person] = np.nan
            mutation_key = mix(person_key, _DRAW_MUTATION)
            _mutate(world, selected_plan(plans, person), rules, kind, person, mutation_key)
            needs[person] = CHECK_ROUTES if kind == NEW_TIMES else REROUTE
        elif plans.selected[person] != yesterdays:
            needs[person] = CHECK_ROUTES


@kernel
def mutate_plans(world: World, plans: Plans, rules: ReplanningRules, kinds: Ints, key: int) -> None:
    """Change each person's selected plan in place, if the person's kind of strategy innovates."""
    for person in range(len(kinds)):
        if kinds[person] >= FIRST_INNOVATIVE:
            plan = selected_plan(plans, person)
            _mutate(world, plan, rules, kinds[person], person, mix(key, person))


@inlined
def _draw_strategy(
    rules: ReplanningRules, subpopulation: int, iteration: int, least_kind: int, key: int
) -> int:
    """Draw by weight in one pass. With no strategy left, the answer is KEEP_LAST."""
    total_weight = 0.0
    chosen = KEEP_LAST
    for index in range(len(rules.strategies)):
        strategy = rules.strategies[index]
        applies = strategy.subpopulation == subpopulation and iteration <= strategy.last_iteration
        if applies and strategy.kind >= least_kind:
            total_weight += strategy.weight
            if uniform(key, _DRAW_FIRST_STRATEGY + index) * total_weight < strategy.weight:
                chosen = strategy.kind
    return chosen


@inlined
def _select(scores: Floats, current: int, kind: int, beta: float, key: int) -> int:
    """The slot of the plan to follow, or to make a new one from. An untried plan comes first."""
    best = 0
    for slot in range(len(scores)):
        if math.isnan(scores[slot]):
            return slot
        if scores[slot] > scores[best]:
            best = slot

    if kind == KEEP_LAST:
        return current
    if kind == BEST_SCORE:
        return best

    drawn = random_index(len(scores), key, _DRAW_OTHER_PLAN)
    if kind == CHANGE_EXP_BETA:
        probability = _SWITCH_RATE * math.exp(beta * (scores[drawn] - scores[current]) / 2)
        return drawn if uniform(key, _DRAW_SWITCH) < probability else current
    if kind == SELECT_EXP_BETA:
        total_weight = 0.0
        for slot in range(len(scores)):
            weight = math.exp(beta * (scores[slot] - scores[best]))
            total_weight += weight
            if uniform(key, -2 - slot) * total_weight < weight:
                drawn = slot
    return drawn


@inner
def _mutate(
    world: World, plan: Records, rules: ReplanningRules, kind: int, person: int, key: int
) -> None:
    needs_car = rules.subtours_need_car if kind == SUBTOUR_MODE else rules.days_need_car
    barred = rules.car if needs_car and not rules.has_car[person] else _NO_MODE

    if kind in (NEW_TIMES, NEW_TIMES_AND_ROUTES):
        shift_times(plan, rules.mutation_range_s, rules.latest_end_s, rules.mutates_durations, key)
    elif kind == SUBTOUR_MODE:
        change_subtour_mode(plan, world.modes, barred, key)
    elif kind in (DAY_MODE, TRIP_MODE) and len(plan) > 1:
        change_mode(plan, world.modes, barred, kind == TRIP_MODE, key)
    elif kind == NEW_LOCATION:
        subpopulation = world.subpopulation[person]
        driving = world.scoring.travel[subpopulation, rules.car]
        cost_per_s = world.scoring.rates[subpopulation].performing - driving.per_s
        change_location(plan, rules.destinations, cost_per_s, -driving.per_m, person, key)


@inlined
def _forget_worst(plans: Plans, person: int, key: int) -> None:
    """The last plan takes the slot of the worst. An untried plan counts as the worst."""
    last = plans.count[person] - 1
    worst = 0
    for slot in range(1, last + 1):
        score = plans.score[slot, person]
        if score < plans.score[worst, person] or math.isnan(score):
            worst = slot

    _copy_plan(plans, person, last, worst)
    plans.count[person] = last
    if plans.selected[person] == worst:
        plans.selected[person] = random_index(last, key, _DRAW_REPLACEMENT)
    elif plans.selected[person] == last:
        plans.selected[person] = worst


@inlined
def _copy_plan(plans: Plans, person: int, source: int, target: int) -> None:
    plans.length[target, person] = plans.length[source, person]
    plans.score[target, person] = plans.score[source, person]
    for row in range(plans.row[person], plans.row[person + 1]):
        plans.steps[target, row] = plans.steps[source, row]
