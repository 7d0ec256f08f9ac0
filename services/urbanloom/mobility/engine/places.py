"""The choice of where to shop and spend leisure.

Travel costs alone would send everyone to the nearest shop. So a person's taste for a place makes up
for its usual cost of travel, less a fixed dislike of any place but the first. Only a real gain, such
as a closure or a queue avoided, then moves anyone.
"""

import math
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Bools, Ints, Records, offsets
from urbanloom.mobility.engine import random_streams
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.network import CAR
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import network_modes

_FLEXIBLE = ("shop", "leis")
_CONSIDERED = 16
_MEAN_DISLIKE = 1.0
_USUAL_S_PER_M = 0.13  # A car's time for each metre of straight line.


class Places(NamedTuple):
    """Activity a can be done at steps[first[a] : first[a + 1]]."""

    first: Ints
    steps: Records
    movable: Bools  # By link: whether every network mode can get there and back.


def flexible_places(scenario: Scenario) -> Places:
    """Wherever someone shops or spends leisure in a selected plan."""
    plans, activities = scenario.population.plans, scenario.population.activities
    flexible = np.array([name.lower().startswith(_FLEXIBLE) for name in activities])
    steps = plans.steps[
        plans.in_use() & (np.arange(len(plans.steps))[:, None] == plans.selected[plans.person])
    ]
    roads = scenario.roads
    movable = np.ones(len(roads), bool)
    if flexible.any():
        for mode in network_modes(scenario.config):
            if roads.allows(mode).any():
                movable &= roads.connected(mode)[roads.entries(mode)]
    steps = steps[flexible[steps["activity"]] & (movable & roads.connected(CAR))[steps["link"]]]
    in_order = steps[np.argsort(steps["activity"], kind="stable")]
    return Places(offsets(steps["activity"], len(activities)), in_order, movable)


@inner
def change_place(
    plan: Records, places: Places, per_s: float, per_m: float, person: int, key: int
) -> None:
    """Move one flexible activity to a place nearby. The rates are what driving costs."""
    position, options = 0, 0
    for index in range(1, len(plan) - 1):
        activity = plan[index].activity
        if places.first[activity + 1] > places.first[activity] and places.movable[plan[index].link]:
            options += 1
            position = index if random_streams.one_of(options, key, index) == 0 else position
    if not options:
        return
    step, nearest_m, nearest = plan[position], np.inf, -1
    first, count = (
        places.first[step.activity],
        places.first[step.activity + 1] - places.first[step.activity],
    )
    for draw in range(_CONSIDERED):
        index = first + random_streams.one_of(count, key, -2 - draw)
        if places.steps[index].link != step.link and _apart(places.steps[index], step) < nearest_m:
            nearest, nearest_m = index, _apart(places.steps[index], step)
    if nearest < 0:
        return
    place, before, after = places.steps[nearest], plan[position - 1], plan[position + 1]
    farther_m = (
        _apart(before, place) + _apart(place, after) - _apart(before, step) - _apart(step, after)
    )
    forgiven = _dislike(person, step.link) if step.taste else 0.0
    step.taste += (
        farther_m * (per_s * _USUAL_S_PER_M + per_m * 1.3) + forgiven - _dislike(person, place.link)
    )
    step.x, step.y, step.link, step.facility = place.x, place.y, place.link, place.facility


@inlined
def _apart(one: Records, other: Records) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)


@inlined
def _dislike(person: int, link: int) -> float:
    return -_MEAN_DISLIKE * math.log(
        random_streams.uniform(random_streams.mix(random_streams.TASTE, person), link)
    )
