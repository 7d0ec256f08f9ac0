"""The utility of a day, after Charypar and Nagel (2005), as MATSim computes it."""

import math

from urbanloom.arrays import Floats, Records
from urbanloom.mobility.day import NEVER
from urbanloom.mobility.engine.agents import DayRecord
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.routing import selected_plan
from urbanloom.mobility.engine.rules import DAY_S
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans


@kernel
def score_day(world: World, plans: Plans, record: DayRecord, scores: Floats) -> int:
    """Score each person's selected plan by the day that it led to.

    A day's score is the sum of its activities' and its trips' utilities. An activity of duration t
    is worth performing * typical * ln(t / t0), where t0 is the duration that is worth nothing,
    less any waiting, lateness and leaving early. A trip is worth its mode's constant, plus its
    seconds and metres at the mode's rates. The learning rate blends this with the plan's old score.

    Args:
        world: The scenario.
        plans: The plans. The selected ones receive their scores.
        record: The simulated day.
        scores: Receives each person's score too, with shape (persons,).

    Returns:
        How many persons are stuck, which means that they did not finish their plan.
    """
    learning_rate = world.scoring.learning_rate
    stuck = 0
    for person in range(len(scores)):
        score, is_stuck = _day_utility(world, plans, record, person)
        if is_stuck:
            stuck += 1

        slot = plans.selected[person]
        old_score = plans.score[slot, person]
        if not math.isnan(old_score):
            score = learning_rate * score + (1 - learning_rate) * old_score
        plans.score[slot, person] = score
        scores[person] = score
    return stuck


@inlined
def _day_utility(world: World, plans: Plans, record: DayRecord, person: int) -> tuple[float, bool]:
    """One person's score, and whether they are stuck."""
    plan = selected_plan(plans, person)
    row = plans.row[person]
    trips = record.trips[row:]
    subpopulation = world.subpopulation[person]
    rates = world.scoring.rates[subpopulation]
    activities = world.scoring.activities[subpopulation]
    walk = world.timetable.walk
    walking = world.scoring.travel[subpopulation, walk]

    score = 0.0
    arrived = 0  # How many trips have been scored.
    modes_used = 0  # Bit m is set once mode m has had its daily constant.
    while arrived < len(plan) - 1 and trips[arrived].arrival_s != NEVER:
        trip = trips[arrived]
        travel = world.scoring.travel[subpopulation, trip.mode]
        destination = plan[arrived + 1]

        transit_utility = record.transit_utility[row + arrived]
        if math.isnan(transit_utility):
            ridden_s = trip.arrival_s - trip.departure_s - trip.access_s - trip.egress_s
            ridden_m = trip.distance_m - trip.access_m - trip.egress_m
            score += _leg_utility(travel, ridden_s, ridden_m)
        else:
            score += transit_utility

        if trip.has_access:
            score += _leg_utility(walking, trip.access_s, trip.access_m)
        if trip.has_egress:
            score += _leg_utility(walking, trip.egress_s, trip.egress_m)
        if (trip.has_access or trip.has_egress) and not modes_used & (1 << walk):
            score += walking.daily
            modes_used |= 1 << walk

        daily = 0.0 if modes_used & (1 << trip.mode) else travel.daily
        score += destination.taste + daily
        modes_used |= 1 << trip.mode

        arrived += 1
        left_s = trips[arrived].departure_s
        if left_s != NEVER:
            activity = activities[destination.activity]
            score += _activity_utility(rates, activity, trip.arrival_s, left_s)

    # If the day ends with the activity that it began with, the two are one, around midnight.
    first = plan[0].activity
    last = plan[arrived].activity
    is_travelling = trips[arrived].departure_s != NEVER
    set_out_s = trips[0].departure_s
    if arrived and not is_travelling and first == last:
        came_back_s = trips[arrived - 1].arrival_s
        score += _activity_utility(rates, activities[last], came_back_s, set_out_s + DAY_S)
    elif arrived or is_travelling:
        score += _activity_utility(rates, activities[first], 0, set_out_s)
        if not is_travelling:
            score += _activity_utility(rates, activities[last], trips[arrived - 1].arrival_s, DAY_S)

    is_stuck = arrived < len(plan) - 1
    if is_stuck:
        score += rates.stuck
    return score, is_stuck


@inlined
def _leg_utility(rates: Records, travel_s: float, distance_m: float) -> float:
    return float(rates.constant + rates.per_s * travel_s + rates.per_m * distance_m)


@inner
def _activity_utility(
    rates: Records, activity: Records, arrival_s: float, departure_s: float
) -> float:
    if not activity.typical_s:
        return 0.0

    # Only the time within the opening hours counts. A comparison with an unstated hour is false.
    start_s = activity.opening_s if arrival_s < activity.opening_s else arrival_s
    end_s = activity.closing_s if activity.closing_s < departure_s else departure_s
    has_both_hours = not math.isnan(activity.opening_s + activity.closing_s)
    if has_both_hours and (activity.opening_s > departure_s or activity.closing_s < arrival_s):
        start_s = departure_s
        end_s = departure_s
    duration_s = end_s - start_s

    # Below the duration that is worth nothing, the logarithm goes on along its tangent.
    if duration_s >= activity.zero_utility_s:
        worth = math.log(duration_s / activity.zero_utility_s)
    else:
        worth = duration_s / activity.zero_utility_s - 1

    score = rates.performing * activity.typical_s * worth
    score += rates.waiting * (max(start_s - arrival_s, 0) + max(departure_s - end_s, 0))
    if start_s > activity.latest_start_s:
        score += rates.late * (start_s - activity.latest_start_s)
    if end_s < activity.earliest_end_s:
        score += rates.early * (activity.earliest_end_s - end_s)
    if duration_s < activity.minimal_s:
        score += rates.early * (activity.minimal_s - duration_s)
    return float(score)
