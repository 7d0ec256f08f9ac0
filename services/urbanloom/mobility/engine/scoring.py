"""The utility of a day, after Charypar and Nagel (2005), as MATSim computes it."""

import math

from urbanloom.arrays import Floats, Records
from urbanloom.mobility.day import NEVER
from urbanloom.mobility.engine.agents import Journal
from urbanloom.mobility.engine.kernels import inlined, inner, kernel
from urbanloom.mobility.engine.routing import selected_plan
from urbanloom.mobility.engine.rules import DAY_S
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans


@kernel
def score_day(world: World, plans: Plans, journal: Journal, executed: Floats) -> int:
    """Give each selected plan its score, put it in `executed`, and count who is stuck."""
    scoring, stuck = world.scoring, 0
    for person in range(len(executed)):
        plan, row, group = selected_plan(plans, person), plans.row[person], world.group[person]
        trips, rates, activities = (
            journal.trips[row:],
            scoring.rates[group],
            scoring.activities[group],
        )
        walk = world.timetable.walk
        walking = scoring.travel[group, walk]
        score, done, modes_used = 0.0, 0, 0
        while done < len(plan) - 1 and trips[done].arrival_s != NEVER:
            trip, travel, there = (
                trips[done],
                scoring.travel[group, trips[done].mode],
                plan[done + 1],
            )
            if math.isnan(journal.utility[row + done]):
                ridden_s = trip.arrival_s - trip.departure_s - trip.access_s - trip.egress_s
                score += _leg(travel, ridden_s, trip.distance_m - trip.access_m - trip.egress_m)
            else:
                score += journal.utility[row + done]
            if trip.has_access:
                score += _leg(walking, trip.access_s, trip.access_m)
            if trip.has_egress:
                score += _leg(walking, trip.egress_s, trip.egress_m)
            if (trip.has_access or trip.has_egress) and not modes_used >> walk & 1:
                score += walking.daily
                modes_used |= 1 << walk
            score += there.taste + (0.0 if modes_used >> trip.mode & 1 else travel.daily)
            modes_used, done = modes_used | 1 << trip.mode, done + 1
            if trips[done].departure_s != NEVER:
                score += _activity(
                    rates, activities[there.activity], trip.arrival_s, trips[done].departure_s
                )
        first, last, is_travelling = (
            plan[0].activity,
            plan[done].activity,
            trips[done].departure_s != NEVER,
        )
        if done and not is_travelling and first == last:
            score += _activity(
                rates, activities[last], trips[done - 1].arrival_s, trips[0].departure_s + DAY_S
            )
        elif done or is_travelling:
            score += _activity(rates, activities[first], 0, trips[0].departure_s)
            if not is_travelling:
                score += _activity(rates, activities[last], trips[done - 1].arrival_s, DAY_S)
        if done < len(plan) - 1:
            score, stuck = score + rates.stuck, stuck + 1
        old = plans.score[plans.selected[person], person]
        if not math.isnan(old):
            score = scoring.learning_rate * score + (1 - scoring.learning_rate) * old
        executed[person] = plans.score[plans.selected[person], person] = score
    return stuck


@inlined
def _leg(rates: Records, travel_s: float, distance_m: float) -> float:
    return float(rates.constant + rates.per_s * travel_s + rates.per_m * distance_m)


@inner
def _activity(rates: Records, own: Records, arrival_s: float, departure_s: float) -> float:
    if not own.typical_s:
        return 0.0
    start_s = own.opening_s if arrival_s < own.opening_s else arrival_s
    end_s = own.closing_s if own.closing_s < departure_s else departure_s
    if not math.isnan(own.opening_s + own.closing_s) and (
        own.opening_s > departure_s or own.closing_s < arrival_s
    ):
        start_s = end_s = departure_s
    duration_s = end_s - start_s
    # Below the duration that is worth nothing, the logarithm goes on along its tangent.
    worth = (
        math.log(duration_s / own.zero_s)
        if duration_s >= own.zero_s
        else duration_s / own.zero_s - 1
    )
    score = rates.performing * own.typical_s * worth
    score += rates.waiting * (max(start_s - arrival_s, 0) + max(departure_s - end_s, 0))
    if start_s > own.latest_start_s:
        score += rates.late * (start_s - own.latest_start_s)
    if end_s < own.earliest_end_s:
        score += rates.early * (own.earliest_end_s - end_s)
    if duration_s < own.minimal_s:
        score += rates.early * (own.minimal_s - duration_s)
    return float(score)
