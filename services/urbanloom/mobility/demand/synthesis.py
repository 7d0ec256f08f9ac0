"""A population with full-day plans, from a sample, zone totals and places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Ints, Records
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.areas import positions, read_polygons
from urbanloom.mobility.demand import groups
from urbanloom.mobility.demand.destinations import Geography, read_matrices
from urbanloom.mobility.demand.drawing import draw_within, whole_counts
from urbanloom.mobility.demand.fitting import Fit, fit, sample_weights
from urbanloom.mobility.demand.groups import GROUPS, HABITS, MODES
from urbanloom.mobility.demand.sites import (
    ACTIVITIES,
    along_streets,
    frontage,
    nearest_links,
    read_buildings,
)
from urbanloom.mobility.formats.plans import MAX_PERSONS
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import STEP, UNROUTED, Population, gather_plans
from urbanloom.mobility.settings import FIXED_MODE

RESIDENTS_PER_KM = 150  # Of links with frontage, where each direction counts.
_FAR_M = 2000
_USUAL_TRIP_H = 0.3
_TEXT = "java.lang.String"


@dataclass(frozen=True)
class Synthetic:
    population: Population
    persons: pd.DataFrame
    fit: Fit | None
    assumptions: list[str]  # What stands in for data that was not given.
    warnings: list[str]


def synthesise(
    roads: Network,
    *,
    sample: Source | None = None,
    totals: Sequence[Source] = (),
    categories: Mapping[str, str] | None = None,
    zones: Source | None = None,
    od: Source | None = None,
    buildings: Source | None = None,
    residents: int = 0,
    sample_share: float,
    seed: int = 0,
) -> Synthetic:
    if totals and residents:
        raise InputError("Give totals or residents, not both: the totals say how many there are.")
    if categories and not totals:
        raise InputError(
            "categories says whom the columns of totals count. Give totals, or remove it.",
        )
    if not frontage(roads).any():
        raise InputError("The network has no connected links that allow cars.")
    random, shapes = (
        np.random.default_rng(seed),
        read_polygons(zones, roads, "zone") if zones else {},
    )
    people = (
        read_table(sample)
        if sample
        else Table(Source(Path("the default sample")), groups.default_sample())
    )
    fitted = (
        fit(people, [read_table(source) for source in totals], categories or {}) if totals else None
    )
    if not zones and (od or (fitted and len(fitted.zones) > 1)):
        raise InputError(
            "Give zones: polygons with a column zone, for the zones that the totals or the matrix name."
        )
    names = pd.Index(list(shapes) or [""])
    sites = read_buildings(buildings, roads) if buildings else along_streets(roads)
    geography = Geography.of(sites, list(shapes.values()), read_matrices(od, names) if od else {})
    guessed = round(RESIDENTS_PER_KM * roads.length_m[frontage(roads)].sum() / 1000)
    row, zone = _draw_persons(
        people,
        fitted or _spread(people, geography, names, residents or guessed),
        names,
        sample_share,
        random,
    )

    least, greatest = groups.ages(people)[:, row].astype(int)
    persons = pd.DataFrame(
        {
            "person": np.arange(1, len(row) + 1).astype(str),
            "zone": names[zone],
            "sample_row": row + 1,
        }
    )
    persons["age"] = random.integers(least, greatest + 1)
    persons["group"] = groups.group_of(people, row, persons["age"].to_numpy(), random)
    persons["has_car"] = groups.has_car(people, row, persons["group"].to_numpy(), random)
    steps, length, far = _plan_days(
        persons, geography.within(zone, "home", random), geography, roads, random
    )
    first = steps[np.cumsum(length) - length]
    persons = persons.assign(
        mode=np.array(MODES)[first["mode"]], trips=length - 1, home_x=first["x"], home_y=first["y"]
    )
    plans = gather_plans(
        steps,
        length,
        np.full(len(row), np.nan),
        np.ones(len(row), int),
        np.zeros(len(row), int),
        np.zeros(0, int),
    )
    population = Population(
        persons["person"].to_numpy(object),
        _attributes(persons),
        list(ACTIVITIES),
        list(MODES),
        np.zeros(0, object),
        plans,
    )
    assumptions = {
        f"With no totals, {guessed:,} residents are assumed: {RESIDENTS_PER_KM} for each km of local links.": not (
            totals or residents
        ),
        "No sample was given, so ages are even from 3 to 64 and thin out to 90.": not sample,
        "No buildings were given, so all activities are spread along the streets.": not buildings,
        "No matrix was given, so places of work are drawn by gravity.": not od,
        "Daily routines and first modes are assumed. Nobody comes from outside, and there is no freight.": True,
    }
    warnings = [
        f"{far:,} activities lie over {_FAR_M} m from the network. They use its nearest link."
    ] * bool(far)
    return Synthetic(
        population,
        persons,
        fitted,
        [text for text, holds in assumptions.items() if holds],
        warnings + (fitted.warnings() if fitted else []),
    )


def _spread(sample: Table, geography: Geography, zones: pd.Index, residents: int) -> Fit:
    """Without totals, people live where the matrix's trips begin, or else where there are homes."""
    homes = np.bincount(geography.zone, geography.sites.of("home"))[: len(zones)]
    homes = (
        np.sum([matrix.sum(axis=1) for matrix in geography.matrices.values()], axis=0)
        if geography.matrices
        else homes
    )
    persons = residents * homes[:, None] / homes.sum()
    return Fit(
        np.zeros(len(sample), int), sample_weights(sample), persons, pd.DataFrame({"zone": zones})
    )


def _draw_persons(
    sample: Table, fitted: Fit, zones: pd.Index, share: float, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Each whole person's row in the sample, and zone."""
    position = positions(fitted.zones["zone"], zones) if zones[0] else np.zeros(1, int)
    if (position < 0).any():
        raise InputError(
            f"zones has no polygon for the totals' zones {some(fitted.zones['zone'][position < 0])}."
        )
    if not 1 <= (expected := fitted.persons.sum() * share) <= MAX_PERSONS:
        kind = LimitError if expected > 1 else InputError
        raise kind(
            f"That makes {expected:,.0f} persons, and a population may have 1 to {MAX_PERSONS:,}. Change sample_share."
        )
    counts = whole_counts(fitted.persons * share, random)
    zone, wanted = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    return draw_within(fitted.kind, fitted.share, wanted, random), position[zone]


def _plan_days(
    persons: pd.DataFrame,
    homes: Ints,
    geography: Geography,
    roads: Network,
    random: np.random.Generator,
) -> tuple[Records, Ints, int]:
    """Everyone's steps end to end, how many each has, and how many lie far from the network."""
    parts, owners, visited, xy = [], [], [], geography.sites.xy
    for name, group in GROUPS.items():
        members, shares = (
            np.flatnonzero(persons["group"] == name),
            np.array(list(group.days.values())),
        )
        choice = random.choice(len(shares), len(members), p=shares / shares.sum())
        for number, day in enumerate(group.days):
            if not len(own := members[choice == number]):
                continue
            activities, sites = ["home", *day.split(), "home"], [homes[own]]
            for activity in activities[1:]:
                decay_m = HABITS[activity][4]
                sites.append(
                    geography.destinations(activity, sites[0], sites[-1], decay_m, random)
                    if decay_m
                    else sites[0]
                )
            steps, site = np.zeros((len(own), len(activities)), STEP), np.array(sites).T
            steps["activity"] = list(map(ACTIVITIES.index, activities))
            steps["end_s"] = _end_times(activities, len(own), random)
            longest_m = np.linalg.norm(np.diff(xy[site], axis=1), axis=2).max(axis=1)
            steps["mode"] = groups.choose_modes(
                group, persons["has_car"].to_numpy()[own], longest_m, random
            )[:, None]
            parts.append(steps.ravel())
            owners.append(np.repeat(own, len(activities)))
            visited.append(site.ravel())
    order = np.argsort(owner := np.concatenate(owners), kind="stable")
    steps, (used, site) = (
        np.concatenate(parts)[order],
        np.unique(np.concatenate(visited)[order], return_inverse=True),
    )
    link, away_m = nearest_links(roads, xy[used])
    (steps["x"], steps["y"]), steps["link"] = xy[used][site].round(1).T, link[site]
    steps["links"], steps["facility"], steps["duration_s"] = UNROUTED, -1, np.nan
    steps["access_s"] = steps["egress_s"] = np.nan
    return steps, np.bincount(owner), int((away_m[site] > _FAR_M).sum())


def _end_times(activities: list[str], persons: int, random: np.random.Generator) -> Records:
    """By person and activity. The last has none."""
    means, spreads = np.array(
        [HABITS[activities[1]][:2], *(HABITS[name][2:4] for name in activities[1:-1])]
    ).T
    hours = means + spreads * random.standard_normal((persons, len(means))).clip(-2.2, 2.2)
    hours[:, 1:] += _USUAL_TRIP_H
    return np.column_stack([(3600 * hours.cumsum(axis=1)).round(), np.full(persons, np.nan)])


def _attributes(persons: pd.DataFrame) -> list[dict[str, tuple[str, str]]]:
    return [
        {
            "age": (str(age), "java.lang.Integer"),
            "group": (group, _TEXT),
            "carAvail": ("always" if car else "never", _TEXT),
        }
        | ({"subpopulation": (FIXED_MODE, _TEXT)} if len(GROUPS[group].modes) == 1 else {})
        for age, group, car in persons[["age", "group", "has_car"]].itertuples(index=False)
    ]
