"""Where the whole population lives, for counting the people whom a change affects.

The simulated persons are only a sample, so they would leave most buildings empty. These rows
hold the expected number of residents at every home instead.
"""

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints, offsets, ranges
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.demand.destinations import LocationChoice
from urbanloom.mobility.demand.fitting import FittedSample
from urbanloom.mobility.demand.groups import age_bands

_PEOPLE_A_ROW = 4  # A home with more is split into rows, so that it holds a mix of ages.
_MOST_SPLITS = 50_000  # In a large city, each row stands for more people instead.
_NEGLIGIBLE_SHARE = 1e-7  # Of the attraction of a zone's largest home.
_OLDEST_AGE = 150


def residents_by_home(
    sample: Table,
    fitted: FittedSample,
    zone_position: Ints,
    locations: LocationChoice,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Spread each zone's residents over its homes, and give them the zone's ages.

    A site's people are its zone's, times its share of the zone's attraction for homes. That is
    also the probability with which the simulated persons are given it. The ages are dealt out
    to a zone's rows in random order, so that each age group is met to within a row.

    Args:
        sample: A row for each surveyed person, with a column age.
        fitted: The sample's weights in each of the fitted zones.
        zone_position: The number that `locations` has for each of the fitted zones.
        locations: The sites and their zones.
        rng: The random stream. The plans have been drawn by now, so this cannot alter them.

    Returns:
        The columns x and y in metres, people, and age in years. The people sum to the population.
    """
    attraction = locations.sites.of("home")
    sites_by_zone = np.argsort(locations.zone, kind="stable")
    zone_start = offsets(locations.zone, zone_position.max() + 1)
    people_a_row = max(_PEOPLE_A_ROW, fitted.persons.sum() / _MOST_SPLITS)
    persons_by_age = fitted.persons @ _age_shares(sample, fitted)

    site_blocks = []
    people_blocks = []
    age_blocks = []
    for zone, by_age in zip(zone_position, persons_by_age, strict=True):
        if not by_age.any():
            continue
        sites = sites_by_zone[zone_start[zone] : zone_start[zone + 1]]
        sites = sites[attraction[sites] > _NEGLIGIBLE_SHARE * attraction[sites].max()]
        residents = by_age.sum() * attraction[sites] / attraction[sites].sum()

        row_count = np.ceil(residents / people_a_row).astype(int)
        people = np.repeat(residents / row_count, row_count)
        site_blocks.append(np.repeat(sites, row_count))
        people_blocks.append(people)
        age_blocks.append(_deal_ages(people, by_age, rng))

    x, y = locations.sites.xy[np.concatenate(site_blocks)].round(1).T
    columns = {"people": np.concatenate(people_blocks), "age": np.concatenate(age_blocks)}
    return pd.DataFrame({"x": x, "y": y, **columns})


def _age_shares(sample: Table, fitted: FittedSample) -> Floats:
    """The share of each cell's persons at each age, with shape (cells, years)."""
    least, greatest = age_bands(sample)
    years = np.minimum(greatest, _OLDEST_AGE) - least + 1
    cell = np.repeat(fitted.cell, years)
    share = np.repeat(fitted.share_of_cell / years, years)

    shares = np.zeros((fitted.persons.shape[1], _OLDEST_AGE + 1))
    np.add.at(shares, (cell, ranges(least, years)), share)
    return shares


def _deal_ages(people: Floats, persons_by_age: Floats, rng: np.random.Generator) -> Ints:
    """Line the rows up at random, and give each the age of the person at its middle."""
    order = rng.permutation(len(people))
    middle = np.cumsum(people[order]) - people[order] / 2
    cumulative = np.cumsum(persons_by_age)

    age = np.empty(len(people), np.int32)
    age[order] = np.searchsorted(cumulative, np.minimum(middle, cumulative[-1]))
    return age
