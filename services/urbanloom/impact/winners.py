"""Who gains and who loses, counted in people: in all, and by street, district and age group."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.impact.comparison import Subject
from urbanloom.impact.residents import Residents
from urbanloom.impact.streets import weighted_means

# Each group by the age at which it starts.
_AGE_GROUPS = {0: "under 18", 18: "18 to 64", 65: "65 to 79", 80: "80 and over"}
_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class Effect:
    """The change in one subject at each row of the residents.

    It is negative for a gain, 0 where it is within chance or too small to matter, and NaN where
    it is unknown.
    """

    subject: Subject
    at_homes: Floats


def count_by_group(
    effects: Sequence[Effect], residents: Residents, group: Ints, group_count: int
) -> pd.DataFrame:
    """A row for each group of residents.

    Args:
        effects: The changes at their homes.
        residents: The people.
        group: The group of each row of the residents, from 0, or -1 for none.
        group_count: How many groups there are.

    Returns:
        The column people, and for each subject the mean change over those people and how many of
        them gain and lose. These are empty where the change is unknown for all of them.
    """
    is_member = group >= 0

    def count(chosen: Bools) -> Floats:
        rows = chosen & is_member
        return np.bincount(group[rows], residents.people[rows], group_count).astype(float)

    people = count(is_member)
    table = pd.DataFrame({"people": people.round()})
    for effect in effects:
        subject = effect.subject
        change = effect.at_homes
        is_unknown = (people > 0) & (count(~np.isnan(change)) == 0)
        means = weighted_means(change, residents.people, group, group_count)
        table[subject.change_column] = means.round(_DECIMALS)
        table[subject.gain_column] = np.where(is_unknown, np.nan, count(change < 0).round())
        table[subject.lose_column] = np.where(is_unknown, np.nan, count(change > 0).round())
    return table


def districts_of(residents: Residents, districts: gpd.GeoDataFrame) -> Ints:
    """The district of each row of the residents, or -1. Both are in one CRS."""
    homes = shapely.STRtree(shapely.points(residents.xy))
    found, home = homes.query(districts.geometry.to_numpy(), predicate="intersects")
    # A home on a border, or where districts overlap, counts once, in the smallest of them.
    smallest_last = np.argsort(-districts.area.to_numpy()[found], kind="stable")
    district = np.full(len(residents.xy), -1)
    district[home[smallest_last]] = found[smallest_last]
    return district


def by_district(
    effects: Sequence[Effect], residents: Residents, district: Ints, districts: gpd.GeoDataFrame
) -> gpd.GeoDataFrame:
    """The districts with the columns of `count_by_group`. `district` is from `districts_of`."""
    counts = count_by_group(effects, residents, district, len(districts))
    return districts.reset_index(drop=True).join(counts)


def by_age(effects: Sequence[Effect], residents: Residents, age: Floats) -> pd.DataFrame:
    """A row for each age group that has people, with the columns of `count_by_group`."""
    names = [*_AGE_GROUPS.values(), "unknown"]
    group = np.digitize(age, list(_AGE_GROUPS)) - 1
    group[np.isnan(age)] = names.index("unknown")

    table = count_by_group(effects, residents, group, len(names))
    table.insert(0, "age_group", names)
    return table[table["people"] > 0]
