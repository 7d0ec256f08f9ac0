"""The choice of where to shop and to spend leisure.

Travel costs alone would send everyone to the nearest shop. So a person's taste for a new place
makes up for its usual cost of travel, less a fixed dislike of any place but the first. Only a
real gain, such as a closure or a queue avoided, then moves anyone.
"""

import math
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Bools, Ints, Records, offsets
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.engine.random_streams import (
    TASTE,
    mix,
    random_index,
    replaces_choice,
    uniform,
)
from urbanloom.mobility.network import CAR
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import network_modes

_FLEXIBLE_TYPES = ("shop", "leis")  # An activity's type begins with one of these.
_PLACES_CONSIDERED = 16
_MEAN_DISLIKE = 1.0
# What a car usually needs for each metre of straight line.
_USUAL_S_PER_M = 0.13
_USUAL_M_PER_M = 1.3
_NONE = -1


class Destinations(NamedTuple):
    """Activity a can be done at the places of steps[first[a] : first[a + 1]]."""

    first: Ints
    steps: Records
    is_connected: Bools  # By link: whether every network mode can get there and back.


def flexible_destinations(scenario: Scenario) -> Destinations:
    """Every place at which someone shops or spends leisure in a selected plan."""
    roads = scenario.roads
    plans = scenario.population.plans
    activities = scenario.population.activities
    is_flexible = np.array([name.lower().startswith(_FLEXIBLE_TYPES) for name in activities])

    is_connected = np.ones(len(roads), bool)
    if is_flexible.any():
        for mode in network_modes(scenario.config):
            if roads.allows(mode).any():
                is_connected &= roads.connected(mode)[roads.entries(mode)]

    slot = np.arange(len(plans.steps))[:, None]
    steps = plans.steps[plans.in_use() & (slot == plans.selected[plans.person])]
    is_reachable = is_connected & roads.connected(CAR)
    steps = steps[is_flexible[steps["activity"]] & is_reachable[steps["link"]]]
    by_activity = steps[np.argsort(steps["activity"], kind="stable")]
    return Destinations(offsets(steps["activity"], len(activities)), by_activity, is_connected)


@inner
def change_location(
    plan: Records,
    destinations: Destinations,
    cost_per_s: float,
    cost_per_m: float,
    person: int,
    key: int,
) -> None:
    """Move one flexible activity of a plan to the nearest of 16 places drawn at random.

    Its taste rises by the usual cost of the added distance, and falls by the person's dislike of
    the new place, which is exponentially distributed with a mean of 1.

    Args:
        plan: The plan's steps, which are changed in place.
        destinations: Where each activity can be done.
        cost_per_s: What a second of driving costs the person, in utility.
        cost_per_m: What a metre of driving costs.
        person: The person's position in the population.
        key: That of the person's random stream.
    """
    position = _draw_flexible_activity(plan, destinations, key)
    if position == _NONE:
        return
    step = plan[position]
    nearest = _draw_nearby_place(step, destinations, key)
    if nearest == _NONE:
        return

    place = destinations.steps[nearest]
    before = plan[position - 1]
    after = plan[position + 1]
    new_way_m = _beeline_m(before, place) + _beeline_m(place, after)
    farther_m = new_way_m - _beeline_m(before, step) - _beeline_m(step, after)
    usual_cost = farther_m * (cost_per_s * _USUAL_S_PER_M + cost_per_m * _USUAL_M_PER_M)
    old_dislike = _dislike(person, step.link) if step.taste else 0.0
    step.taste += usual_cost + old_dislike - _dislike(person, place.link)

    step.x = place.x
    step.y = place.y
    step.link = place.link
    step.facility = place.facility


@inlined
def _draw_flexible_activity(plan: Records, destinations: Destinations, key: int) -> int:
    """A position in the plan, other than its first and its last."""
    chosen = _NONE
    options = 0
    for position in range(1, len(plan) - 1):
        step = plan[position]
        has_places = destinations.first[step.activity + 1] > destinations.first[step.activity]
        if has_places and destinations.is_connected[step.link]:
            options += 1
            if replaces_choice(options, key, position):
                chosen = position
    return chosen


@inlined
def _draw_nearby_place(step: Records, destinations: Destinations, key: int) -> int:
    """A position in `destinations.steps`, on another link than the step's."""
    first = destinations.first[step.activity]
    count = destinations.first[step.activity + 1] - first
    nearest = _NONE
    nearest_m = np.inf
    for draw in range(_PLACES_CONSIDERED):
        index = first + random_index(count, key, -2 - draw)
        place = destinations.steps[index]
        if place.link != step.link and _beeline_m(place, step) < nearest_m:
            nearest = index
            nearest_m = _beeline_m(place, step)
    return nearest


@inlined
def _beeline_m(one: Records, other: Records) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)


@inlined
def _dislike(person: int, link: int) -> float:
    """This is the same on every day and with every seed."""
    return -_MEAN_DISLIKE * math.log(uniform(mix(TASTE, person), link))
