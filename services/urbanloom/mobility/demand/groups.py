"""The six population groups of Shulajkovska et al. (2023), with their activities and modes.

The groups are the paper's. The shares of their daily routines are assumptions, not a survey's.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints, Objects
from urbanloom.errors import suggest
from urbanloom.formats.tables.table import Table

MODES = ("car", "pt", "bike", "walk")
_MODES_WITHOUT_CAR = ("pt", "bike", "walk")
_DELIVERY_SHARE = 0.01  # Of those of working age.
_CAR_SHARE = 0.65  # Of those who may drive.
_NO = ("no", "never", "false", "0", "n")
_YES = ("yes", "always", "sometimes", "true", "1", "y")
_FIRST_AGE = {"pupil": 0, "older_pupil": 16, "student": 18, "worker": 24, "elderly": 65}
_OLDEST_AGE = 120
_OPEN_BAND_YEARS = 20  # The band 65+ is taken as 65 to 85.
_AGE_BAND = r"^(?P<least>\d+)(?:[.,]\d+)?\s*(?:(?:-|\.\.|to)\s*(?P<greatest>\d+)|(?P<open>\+))?$"


@dataclass(frozen=True)
class PopulationGroup:
    modes: tuple[str, ...]
    # Each chain lists the activities between leaving home and coming back for the night.
    # Its value is its relative frequency.
    activity_chains: dict[str, float]


GROUPS = {
    "pupil": PopulationGroup(_MODES_WITHOUT_CAR, {"education": 1}),
    "older_pupil": PopulationGroup(MODES, {"education": 1}),
    "student": PopulationGroup(
        MODES,
        {
            "education": 35,
            "education leisure": 20,
            "education shopping": 10,
            "education home leisure": 10,
            "education work": 10,
            "work": 10,
            "other": 5,
        },
    ),
    "worker": PopulationGroup(
        MODES,
        {
            "work": 35,
            "work shopping": 14,
            "work leisure": 8,
            "work other": 6,
            "work home leisure": 12,
            "shopping": 8,
            "other shopping": 6,
            "shopping home leisure": 6,
            "other": 5,
        },
    ),
    "delivery_worker": PopulationGroup(("bike",), {"work": 1}),
    "elderly": PopulationGroup(
        MODES,
        {
            "shopping": 30,
            "leisure": 20,
            "other": 15,
            "other shopping": 15,
            "shopping home leisure": 20,
        },
    ),
}


def default_sample(youngest: int = 3) -> pd.DataFrame:
    """A person of each sex and age up to 89, weighted evenly up to 64 and then ever less.

    By default it leaves out the children under 3, who make no trips of their own.
    """
    ages = np.arange(youngest, 90)
    age = np.repeat(ages, 2)
    weight = np.interp(age, [64, 90], [1, 0])
    return pd.DataFrame({"age": age, "sex": ["f", "m"] * len(ages), "weight": weight})


def age_bands(sample: Table) -> tuple[Ints, Ints]:
    """Each person's least and greatest age in years, from an age or a band such as 25-34 or 65+."""
    bands = sample.text("age").str.extract(_AGE_BAND)
    least = bands["least"].astype(float)
    implied_greatest = least.mask(bands["open"].notna(), least + _OPEN_BAND_YEARS)
    greatest = bands["greatest"].astype(float).fillna(implied_greatest)

    is_valid = (least <= greatest) & (least <= _OLDEST_AGE)
    if not is_valid.all():
        problem = "its age is not a number of years, or a band such as 25-34."
        raise sample.error(int(is_valid.argmin()), problem)
    return least.to_numpy(int), greatest.to_numpy(int)


def assign_groups(sample: Table, rows: Ints, age: Ints, rng: np.random.Generator) -> Objects:
    """Give each synthetic person a group by age, unless the sample has a column group.

    Args:
        sample: A row for each surveyed person.
        rows: The sample's row that each synthetic person copies.
        age: Each synthetic person's age in years.
        rng: The random stream, which picks the delivery workers.

    Returns:
        Each person's key in `GROUPS`.
    """
    names = np.array(list(_FIRST_AGE), object)
    group = names[np.digitize(age, list(_FIRST_AGE.values())) - 1]
    delivers = rng.random(len(age)) < _DELIVERY_SHARE
    group[(group == "worker") & delivers] = "delivery_worker"

    stated = _stated_words(sample, "group", tuple(GROUPS))[rows]
    return np.where(stated == "", group, stated)


def assign_cars(sample: Table, rows: Ints, group: Objects, rng: np.random.Generator) -> Bools:
    """Give cars at random to those who may drive, unless the sample has a column has_car.

    Args:
        sample: A row for each surveyed person.
        rows: The sample's row that each synthetic person copies.
        group: Each synthetic person's key in `GROUPS`.
        rng: The random stream.

    Returns:
        Whether each person has a car.
    """
    stated = _stated_words(sample, "has_car", (*_YES, *_NO))[rows]
    drawn = rng.random(len(rows)) < _CAR_SHARE
    has_car = np.where(stated == "", drawn, np.isin(stated, _YES))

    driving_groups = [name for name in GROUPS if "car" in GROUPS[name].modes]
    return np.asarray(has_car & np.isin(group, driving_groups))


def _stated_words(sample: Table, column: str, known: tuple[str, ...]) -> Objects:
    """A column's words, with "" where it or its cell is missing."""
    if not sample.find(column):
        return np.full(len(sample), "", object)

    words = sample.text(column).str.lower().str.replace(" ", "_")
    is_known = words.isin(["", *known])
    if not is_known.all():
        row = int(is_known.argmin())
        word = words.iloc[row]
        raise sample.error(row, f"its {column} cannot be '{word}'. {suggest(word, known)}")
    return np.asarray(words, object)
