"""A day for each synthetic person: a chain of activities with places, end times and a mode.

The hours, distances and mode constants are assumptions, not a survey's.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, Records
from urbanloom.mobility.demand.destinations import LocationChoice
from urbanloom.mobility.demand.groups import GROUPS, MODES, PopulationGroup
from urbanloom.mobility.demand.sites import ACTIVITIES, nearest_links
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import STEP, UNROUTED


class _Normal(NamedTuple):
    mean: float
    sd: float


# The hour at which one leaves home for an activity, if it is the day's first.
_DEPARTURE_HOUR = {
    "work": _Normal(7.7, 0.9),
    "education": _Normal(7.7, 0.3),
    "shopping": _Normal(11.5, 2.3),
    "leisure": _Normal(14, 2.5),
    "other": _Normal(11, 2.3),
}
_DURATION_H = {
    "home": _Normal(1.5, 0.6),  # A stay between two outings.
    "work": _Normal(8.3, 0.8),
    "education": _Normal(6.5, 0.8),
    "shopping": _Normal(0.9, 0.3),
    "leisure": _Normal(2, 0.5),
    "other": _Normal(1, 0.4),
}
_GRAVITY_DECAY_M = {
    "work": 4000,
    "education": 1200,
    "shopping": 1000,
    "leisure": 2000,
    "other": 2000,
}
_MODE_WEIGHT = {"car": 2.5, "pt": 0.5, "bike": 0.15, "walk": 12}
_MODE_DECAY_M = {"car": np.inf, "pt": np.inf, "bike": 4000, "walk": 600}
_LARGEST_DEVIATION = 2.2  # In standard deviations. It keeps every duration above 0.
_USUAL_TRIP_H = 0.3


class DayPlans(NamedTuple):
    """One plan for each person."""

    steps: Records  # Everyone's activities end to end, with dtype STEP.
    length: Ints  # How many steps each person has.
    to_link_m: Floats  # The distance from each step's site to its link.


def plan_days(
    persons: pd.DataFrame,
    homes: Ints,
    locations: LocationChoice,
    network: Network,
    rng: np.random.Generator,
) -> DayPlans:
    """Draw each person's activity chain, destinations, end times and mode.

    Args:
        persons: A row for each person, with the columns group and has_car.
        homes: Each person's home site.
        locations: The sites, and how they are chosen.
        network: The links to which the sites are attached.
        rng: The random stream.

    Returns:
        The plans in the persons' order, without routes.
    """
    has_car = persons["has_car"].to_numpy()
    step_blocks = []
    site_blocks = []
    person_blocks = []
    for name, group in GROUPS.items():
        members = np.flatnonzero(persons["group"] == name)
        frequency = np.array(list(group.activity_chains.values()))
        chosen_chain = rng.choice(len(frequency), len(members), p=frequency / frequency.sum())

        for number, chain in enumerate(group.activity_chains):
            followers = members[chosen_chain == number]
            if not len(followers):
                continue
            activities = ["home", *chain.split(), "home"]
            sites = _draw_sites(activities, homes[followers], locations, rng)
            trip_m = np.linalg.norm(np.diff(locations.sites.xy[sites], axis=1), axis=2)

            steps = np.zeros(sites.shape, STEP)
            steps["activity"] = [ACTIVITIES.index(activity) for activity in activities]
            steps["end_s"] = _draw_end_times(activities, len(followers), rng)
            modes = choose_modes(group, has_car[followers], trip_m.max(axis=1), rng)
            steps["mode"] = modes[:, None]

            step_blocks.append(steps.ravel())
            site_blocks.append(sites.ravel())
            person_blocks.append(np.repeat(followers, len(activities)))

    person = np.concatenate(person_blocks)
    by_person = np.argsort(person, kind="stable")
    all_steps = np.concatenate(step_blocks)[by_person]
    all_sites = np.concatenate(site_blocks)[by_person]
    to_link_m = _place_on_network(all_steps, all_sites, locations.sites.xy, network)
    return DayPlans(all_steps, np.bincount(person), to_link_m)


def choose_modes(
    group: PopulationGroup, has_car: Bools, longest_m: Floats, rng: np.random.Generator
) -> Ints:
    """Draw one mode for each person's whole day, from a multinomial logit model.

        P(mode) ∝ weight[mode] * exp(-longest trip / decay[mode])

    Args:
        group: The persons' group, which limits their modes.
        has_car: Whether each person has a car.
        longest_m: The straight-line length in metres of each person's longest trip.
        rng: The random stream, which gives the Gumbel errors.

    Returns:
        Each person's mode, as a position in `MODES`.
    """
    utility = np.array(
        [np.log(_MODE_WEIGHT[mode]) - longest_m / _MODE_DECAY_M[mode] for mode in MODES]
    )
    utility[~np.isin(MODES, group.modes)] = -np.inf
    utility[MODES.index("car"), ~has_car] = -np.inf
    return np.asarray((utility + rng.gumbel(size=utility.shape)).argmax(axis=0))


def _draw_sites(
    activities: list[str], homes: Ints, locations: LocationChoice, rng: np.random.Generator
) -> Ints:
    """The sites of one chain, with shape (persons, activities)."""
    sites: list[Ints] = []
    for activity in activities:
        if activity == "home":
            sites.append(homes)
        else:
            decay_m = _GRAVITY_DECAY_M[activity]
            sites.append(locations.destinations(activity, homes, sites[-1], decay_m, rng))
    return np.column_stack(sites)


def _draw_end_times(activities: list[str], person_count: int, rng: np.random.Generator) -> Floats:
    """Seconds after midnight, with shape (persons, activities). The last activity has none."""
    away = activities[1:-1]
    stays = [_DEPARTURE_HOUR[away[0]], *(_DURATION_H[activity] for activity in away)]
    mean_h, sd_h = np.array(stays).T

    deviation = rng.standard_normal((person_count, len(stays)))
    hours = mean_h + sd_h * deviation.clip(-_LARGEST_DEVIATION, _LARGEST_DEVIATION)
    hours[:, 1:] += _USUAL_TRIP_H

    end_s = (3600 * hours.cumsum(axis=1)).round()
    return np.column_stack([end_s, np.full(person_count, np.nan)])


def _place_on_network(steps: Records, sites: Ints, site_xy: Floats, network: Network) -> Floats:
    """Fill in each step's place and link, and return how far it lies from that link."""
    used_sites, position = np.unique(sites, return_inverse=True)
    link, to_link_m = nearest_links(network, site_xy[used_sites])

    steps["x"], steps["y"] = site_xy[sites].round(1).T
    steps["link"] = link[position]
    steps["links"] = UNROUTED
    steps["facility"] = -1
    for unstated in ("duration_s", "access_s", "egress_s"):
        steps[unstated] = np.nan
    return np.asarray(to_link_m[position])
