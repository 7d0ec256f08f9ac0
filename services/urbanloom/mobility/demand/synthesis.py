"""A synthetic population with full-day plans, from a sample, zone totals and places."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.areas import positions, read_polygons
from urbanloom.mobility.demand import groups
from urbanloom.mobility.demand.day_plans import DayPlans, plan_days
from urbanloom.mobility.demand.destinations import LocationChoice
from urbanloom.mobility.demand.fitting import FittedSample, fit, sample_weights
from urbanloom.mobility.demand.groups import GROUPS, MODES
from urbanloom.mobility.demand.homes import residents_by_home
from urbanloom.mobility.demand.od_matrix import read_matrices
from urbanloom.mobility.demand.sampling import draw_within, integerise
from urbanloom.mobility.demand.sites import ACTIVITIES, along_streets, frontage, read_buildings
from urbanloom.mobility.formats.plans import MAX_PERSONS
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import Population, gather_plans
from urbanloom.mobility.settings import FIXED_MODE

DEFAULT_SAMPLE_SHARE = 0.1
RESIDENTS_PER_KM = 150  # Of links with frontage, where each direction counts.
_FAR_M = 2000
_JAVA_STRING = "java.lang.String"


@dataclass(frozen=True)
class SyntheticPopulation:
    population: Population  # The persons to simulate, with their plans.
    persons: pd.DataFrame  # A row for each of them.
    homes: gpd.GeoDataFrame  # The whole population as points, with people and age.
    fit: FittedSample | None  # Only if totals were given.
    assumptions: list[str]  # What stands in for data that was not given.
    warnings: list[str]


def synthesise(
    network: Network,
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
) -> SyntheticPopulation:
    """Make a population with a plan for each person's day.

    The sample is fitted to the totals and rounded to whole persons. Each then gets a home, a
    group of Shulajkovska et al. (2023), a chain of activities, destinations, times and a mode.

    Args:
        network: The roads on which the persons will travel.
        sample: A row for each surveyed person, with age and optionally weight, group and has_car.
        totals: Tables of persons, with a row for each zone and a column for each category.
        categories: Conditions such as "sex=f, age=16..24" for columns of the totals.
        zones: Polygons with a column zone.
        od: Trips from home between the zones. Without it, a gravity model chooses destinations.
        buildings: Where activities take place. Without them, they are spread along the streets.
        residents: The whole population, where there are no totals. If it is 0, it is guessed
            from the length of the streets.
        sample_share: The share of the population to make plans for, from 0 to 1.
        seed: The same seed gives the same persons.

    Returns:
        The simulated persons, the homes of the whole population, and what was assumed.
    """
    _check_arguments(totals, categories, residents)
    has_frontage = frontage(network)
    if not has_frontage.any():
        raise InputError("The network has no connected links that allow cars.")

    polygons = read_polygons(zones, network, "zone") if zones else {}
    survey = read_table(sample) if sample else _default_survey(groups.default_sample())
    fitted = None
    if totals:
        fitted = fit(survey, [read_table(source) for source in totals], categories or {})
    if not zones and (od or (fitted and len(fitted.zones) > 1)):
        raise InputError(
            "Give zones: polygons with a column zone, for the zones that the totals or the matrix "
            "name."
        )

    zone_names = pd.Index(list(polygons) or [""])
    sites = read_buildings(buildings, network) if buildings else along_streets(network)
    matrices = read_matrices(od, zone_names) if od else {}
    locations = LocationChoice.in_zones(sites, list(polygons.values()), matrices)

    assumptions = _assumptions(sample, buildings, od)
    if not totals and not residents:
        residents = round(RESIDENTS_PER_KM * network.length_m[has_frontage].sum() / 1000)
        guess = (
            f"With no totals, {residents:,} residents are assumed: {RESIDENTS_PER_KM} for each km "
            "of local links."
        )
        assumptions.insert(0, guess)
    weights = fitted or _without_totals(survey, locations, zone_names, residents)
    zone_position = _zone_positions(weights, zone_names)

    rng = np.random.default_rng(seed)
    rows, fitted_zone = _draw_sample_rows(weights, sample_share, rng)
    zone = zone_position[fitted_zone]
    persons = _describe_persons(survey, rows, zone_names[zone], rng)
    days = plan_days(persons, locations.within(zone, "home", rng), locations, network, rng)

    if not sample and not totals:
        # The default sample has no infants, since they make no trips, but they are residents.
        survey = _default_survey(groups.default_sample(youngest=0))
        weights = _without_totals(survey, locations, zone_names, residents)
    homes = residents_by_home(survey, weights, zone_position, locations, rng)
    points = gpd.points_from_xy(homes.pop("x"), homes.pop("y"))

    return SyntheticPopulation(
        population=_population(persons, days),
        persons=_with_plan_columns(persons, days),
        homes=gpd.GeoDataFrame(homes, geometry=points, crs=network.crs),
        fit=fitted,
        assumptions=assumptions,
        warnings=_warnings(days.to_link_m, fitted),
    )


def _check_arguments(
    totals: Sequence[Source], categories: Mapping[str, str] | None, residents: int
) -> None:
    if totals and residents:
        raise InputError("Give totals or residents, not both: the totals say how many there are.")
    if categories and not totals:
        raise InputError(
            "categories says whom the columns of totals count. Give totals, or remove it."
        )


def _default_survey(persons: pd.DataFrame) -> Table:
    return Table(Source(Path("the default sample")), persons)


def _without_totals(
    survey: Table, locations: LocationChoice, zone_names: pd.Index, residents: int
) -> FittedSample:
    """Spread residents by where the matrix's trips begin, or else by where there are homes."""
    if locations.matrices:
        trips_from = [matrix.sum(axis=1) for matrix in locations.matrices.values()]
        zone_weight = np.sum(trips_from, axis=0)
    else:
        zone_weight = np.bincount(locations.zone, locations.sites.of("home"))[: len(zone_names)]

    weight = sample_weights(survey)
    return FittedSample(
        cell=np.zeros(len(survey), int),
        share_of_cell=weight / weight.sum(),
        persons=residents * zone_weight[:, None] / zone_weight.sum(),
        zones=pd.DataFrame({"zone": zone_names}),
    )


def _zone_positions(weights: FittedSample, zone_names: pd.Index) -> Ints:
    """Where each fitted zone stands among the polygons."""
    has_polygons = zone_names[0] != ""
    if not has_polygons:
        return np.zeros(1, int)

    position = positions(weights.zones["zone"], zone_names)
    if (position < 0).any():
        missing = weights.zones["zone"][position < 0]
        raise InputError(f"zones has no polygon for the totals' zones {some(missing)}.")
    return position


def _draw_sample_rows(
    weights: FittedSample, sample_share: float, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Round the weights to whole persons. Returns each one's row in the sample, and fitted zone."""
    expected = weights.persons.sum() * sample_share
    if not 1 <= expected <= MAX_PERSONS:
        error = LimitError if expected > 1 else InputError
        raise error(
            f"That makes {expected:,.0f} persons, and a population may have 1 to "
            f"{MAX_PERSONS:,}. Change sample_share."
        )

    counts = integerise(weights.persons * sample_share, rng)
    zone_and_cell = np.repeat(np.arange(counts.size), counts.ravel())
    zone, cell = np.unravel_index(zone_and_cell, counts.shape)
    return draw_within(weights.cell, weights.share_of_cell, cell, rng), zone


def _describe_persons(
    survey: Table, rows: Ints, zones: pd.Index, rng: np.random.Generator
) -> pd.DataFrame:
    least_age, greatest_age = groups.age_bands(survey)
    age = rng.integers(least_age[rows], greatest_age[rows] + 1)
    group = groups.assign_groups(survey, rows, age, rng)
    columns = {
        "person": np.arange(1, len(rows) + 1).astype(str),
        "zone": zones,
        "sample_row": rows + 1,
        "age": age,
        "group": group,
        "has_car": groups.assign_cars(survey, rows, group, rng),
    }
    return pd.DataFrame(columns)


def _with_plan_columns(persons: pd.DataFrame, days: DayPlans) -> pd.DataFrame:
    at_home = days.steps[np.cumsum(days.length) - days.length]
    return persons.assign(
        mode=np.array(MODES)[at_home["mode"]],
        trips=days.length - 1,
        home_x=at_home["x"],
        home_y=at_home["y"],
    )


def _population(persons: pd.DataFrame, days: DayPlans) -> Population:
    columns = [persons[name].tolist() for name in ("age", "group", "has_car")]
    attributes = []
    for age, group, has_car in zip(*columns, strict=True):
        stated = {
            "age": (str(age), "java.lang.Integer"),
            "group": (group, _JAVA_STRING),
            "carAvail": ("always" if has_car else "never", _JAVA_STRING),
        }
        if len(GROUPS[group].modes) == 1:
            stated["subpopulation"] = (FIXED_MODE, _JAVA_STRING)
        attributes.append(stated)

    plans = gather_plans(
        days.steps,
        days.length,
        score=np.full(len(persons), np.nan),
        count=np.ones(len(persons), int),
        selected=np.zeros(len(persons), int),
        routes=np.zeros(0, int),
    )
    ids = persons["person"].to_numpy(object)
    return Population(ids, attributes, list(ACTIVITIES), list(MODES), np.zeros(0, object), plans)


def _assumptions(sample: Source | None, buildings: Source | None, od: Source | None) -> list[str]:
    assumptions = []
    if not sample:
        assumptions.append("No sample was given, so ages are even from 3 to 64 and thin out to 90.")
    if not buildings:
        assumptions.append(
            "No buildings were given, so all activities are spread along the streets."
        )
    if not od:
        assumptions.append("No matrix was given, so places of work are drawn by gravity.")
    assumptions.append(
        "Daily routines and first modes are assumed. Nobody comes from outside, and there is no "
        "freight."
    )
    return assumptions


def _warnings(to_link_m: Floats, fitted: FittedSample | None) -> list[str]:
    warnings = []
    far_count = np.count_nonzero(to_link_m > _FAR_M)
    if far_count:
        warnings.append(
            f"{far_count:,} activities lie over {_FAR_M} m from the network. They use its nearest "
            "link."
        )
    if fitted:
        warnings += fitted.warnings()
    return warnings
