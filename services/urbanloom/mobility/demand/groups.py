"""The six groups of Shulajkovska et al. (2023), with their activities and modes.

The groups are the paper's. The shares, hours and distances are assumptions, and no survey's.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.errors import suggest
from urbanloom.formats.tables.table import Table

_WITHOUT_CAR = ("pt", "bike", "walk")
_DELIVERY_SHARE = 0.01  # Of those of working age.
_CAR_SHARE = 0.65  # Of those who may drive.
_NO = ("no", "never", "false", "0", "n")
_YES = ("yes", "always", "sometimes", "true", "1", "y")


@dataclass(frozen=True)
class Group:
    modes: tuple[str, ...]
    days: dict[
        str, float
    ]  # Activities after leaving home and before coming back for good, and their shares.


GROUPS = {
    "pupil": Group(_WITHOUT_CAR, {"education": 1}),
    "older_pupil": Group(("car", *_WITHOUT_CAR), {"education": 1}),
    "student": Group(
        ("car", *_WITHOUT_CAR),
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
    "worker": Group(
        ("car", *_WITHOUT_CAR),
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
    "delivery_worker": Group(("bike",), {"work": 1}),
    "elderly": Group(
        ("car", *_WITHOUT_CAR),
        {
            "shopping": 30,
            "leisure": 20,
            "other": 15,
            "other shopping": 15,
            "shopping home leisure": 20,
        },
    ),
}
# For each activity: the mean and spread of the hour at which one leaves for it if it is the day's first,
# those of its length in hours, and gravity's decay in metres.
HABITS = {
    "home": (0, 0, 1.5, 0.6, 0),
    "work": (7.7, 0.9, 8.3, 0.8, 4000),
    "education": (7.7, 0.3, 6.5, 0.8, 1200),
    "shopping": (11.5, 2.3, 0.9, 0.3, 1000),
    "leisure": (14, 2.5, 2, 0.5, 2000),
    "other": (11, 2.3, 1, 0.4, 2000),
}
# A mode's weight is its first figure times exp(-longest trip / the second).
_MODE_HABITS = {"car": (2.5, np.inf), "pt": (0.5, np.inf), "bike": (0.15, 4000), "walk": (12, 600)}
MODES = tuple(_MODE_HABITS)


def default_sample() -> pd.DataFrame:
    """Each age from 3 to 89 and each sex: even up to 64, then thinning to nothing."""
    age = np.repeat(np.arange(3, 90), 2)
    return pd.DataFrame(
        {
            "age": age,
            "sex": ["f", "m"] * (len(age) // 2),
            "weight": np.interp(age, [64, 90], [1, 0]),
        }
    )


def ages(sample: Table) -> Floats:
    """The least and greatest age of each person. A band such as 25-34 or 65+ is allowed."""
    bands = sample.text("age").str.extract(r"^(\d+)(?:[.,]\d+)?\s*(?:(?:-|\.\.|to)\s*(\d+)|(\+))?$")
    least = bands[0].astype(float)
    greatest = bands[1].astype(float).fillna(least + 20 * bands[2].notna())
    if not (valid := (least <= greatest) & (least <= 120)).all():
        raise sample.error(
            int(valid.argmin()), "its age is not a number of years, or a band such as 25-34."
        )
    return np.array([least, greatest])


def group_of(sample: Table, row: Objects, age: Floats, random: np.random.Generator) -> Objects:
    """By age, unless the sample has a column group."""
    by_age = np.array(["pupil", "older_pupil", "student", "worker", "elderly"], object)[
        np.digitize(age, [16, 18, 24, 65])
    ]
    by_age[(by_age == "worker") & (random.random(len(age)) < _DELIVERY_SHARE)] = "delivery_worker"
    stated = _stated(sample, "group", tuple(GROUPS))[row]
    return np.where(stated == "", by_age, stated)


def has_car(sample: Table, row: Objects, group: Objects, random: np.random.Generator) -> Bools:
    """By chance, unless the sample has a column has_car."""
    stated = _stated(sample, "has_car", (*_YES, *_NO))[row]
    may_drive = np.isin(group, [name for name, own in GROUPS.items() if "car" in own.modes])
    return np.asarray(
        may_drive
        & np.where(stated == "", random.random(len(row)) < _CAR_SHARE, np.isin(stated, _YES))
    )


def choose_modes(
    group: Group, car: Bools, longest_m: Floats, random: np.random.Generator
) -> Objects:
    """One mode for each person's whole day, by its number."""
    utility = np.array(
        [np.log(weight) - longest_m / decay_m for weight, decay_m in _MODE_HABITS.values()]
    )
    utility[~np.isin(MODES, group.modes)], utility[MODES.index("car"), ~car] = -np.inf, -np.inf
    return np.asarray((utility + random.gumbel(size=utility.shape)).argmax(axis=0))


def _stated(sample: Table, column: str, known: tuple[str, ...]) -> Objects:
    words = (
        sample.text(column).str.lower().str.replace(" ", "_")
        if sample.find(column)
        else pd.Series([""] * len(sample))
    )
    if not (valid := words.isin(["", *known])).all():
        word = words.iloc[position := int(valid.argmin())]
        raise sample.error(position, f"its {column} cannot be '{word}'. {suggest(word, known)}")
    return np.asarray(words, object)
