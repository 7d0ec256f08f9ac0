"""Works out which persons of a sample each column of zone totals counts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.errors import InputError
from urbanloom.formats.tables.table import Table

_EVERYONE = ("total", "population", "persons", "residents", "inhabitants")
_NOT_VARIABLES = ("id", "weight")
# Such as "16-24", "age_65_plus" or "aged 16 to 24".
_AGE_BAND = re.compile(
    r"(?:a|age|ages|aged)?[\s_.]*(?P<least>\d+)"
    r"(?:\s*(?:-|_|\.+|to)\s*(?P<greatest>\d+)|\s*(?:\+|_?plus))",
    re.IGNORECASE,
)
# Such as "16..24", "65.." or "..15".
_RANGE = re.compile(r"(?P<least>\d+(?:\.\d+)?)?\.\.(?P<greatest>\d+(?:\.\d+)?)?")


@dataclass(frozen=True)
class Category:
    """The persons whom one column of totals counts."""

    # The sample's columns that decide it. Categories with the same ones form one constraint.
    variables: frozenset[str]
    members: Bools  # Whether each person of the sample is in it.


def categorise(name: str, sample: Table, stated: Mapping[str, str]) -> Category | None:
    """Find the persons whom a column of totals counts.

    Args:
        name: The column's name. It may itself hold conditions, a value of one of the sample's
            columns, or a band of ages.
        sample: A row for each person.
        stated: Conditions such as "sex=f, age=16..24" by column name. These go first.

    Returns:
        The category, or None if the name does not make it clear.
    """
    stated_by_name = {column.casefold(): conditions for column, conditions in stated.items()}
    conditions = stated_by_name.get(name.casefold(), name if "=" in name else "")
    if conditions:
        return _by_conditions(name, conditions, sample)
    if name.casefold() in _EVERYONE:
        return Category(frozenset(), np.ones(len(sample), bool))

    candidates = _by_value(name, sample)
    if candidates:
        return candidates[0] if len(candidates) == 1 else None

    band = _AGE_BAND.fullmatch(name)
    if band and sample.find("age"):
        return _by_conditions(name, f"age={band['least']}..{band['greatest'] or ''}", sample)
    return None


def _by_value(name: str, sample: Table) -> list[Category]:
    """A category for each column of the sample that has the value, named as "f" or "sex_f"."""
    categories = []
    for variable in map(str, sample.frame.columns):
        if variable.casefold() in _NOT_VARIABLES:
            continue
        value = re.sub(rf"(?i)^{re.escape(variable)}[\s_.:-]*(?=.)", "", name)
        members = _equals(sample, variable, value)
        if members.any():
            categories.append(Category(frozenset([variable]), members))
    return categories


def _by_conditions(name: str, conditions: str, sample: Table) -> Category:
    variables = set()
    members = np.ones(len(sample), bool)
    for condition in conditions.split(","):
        variable, equals_sign, options = map(str.strip, condition.partition("="))
        if not equals_sign:
            raise InputError(
                f'categories.{name} must look like "sex=f, age=16..24", not "{conditions}".'
            )
        variables.add(sample.require(variable))
        matches = [_matches(sample, variable, option.strip()) for option in options.split("|")]
        members &= np.any(matches, axis=0)
    return Category(frozenset(variables), members)


def _matches(sample: Table, variable: str, value_or_range: str) -> Bools:
    bounds = _RANGE.fullmatch(value_or_range)
    if not bounds:
        return _equals(sample, variable, value_or_range)

    values = sample.numbers(variable)
    least = float(bounds["least"] or "-inf")
    greatest = float(bounds["greatest"] or "inf")
    return np.asarray((values >= least) & (values <= greatest))


def _equals(sample: Table, variable: str, value: str) -> Bools:
    texts = sample.text(variable)
    same_text = texts.str.casefold() == value.casefold()
    same_number = pd.to_numeric(texts, errors="coerce") == pd.to_numeric(value, errors="coerce")
    return np.asarray(same_text | same_number)
