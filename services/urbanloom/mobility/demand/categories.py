"""Which persons of a sample each column of zone totals counts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.errors import InputError
from urbanloom.formats.tables.table import Table

_EVERYONE = ("total", "population", "persons", "residents", "inhabitants")
_NOT_TRAITS = ("id", "weight")


@dataclass(frozen=True)
class Category:
    traits: frozenset[
        str
    ]  # The sample's columns that decide it. Categories with the same ones form a constraint.
    members: Bools


def categorise(name: str, sample: Table, stated: Mapping[str, str]) -> Category | None:
    """By conditions such as "sex=f, age=16..24" in `stated` or in the name itself, else by what the name suggests."""
    conditions = {key.casefold(): value for key, value in stated.items()}.get(
        name.casefold(), name if "=" in name else ""
    )
    if conditions:
        return _meeting(name, conditions, sample)
    if name.casefold() in _EVERYONE:
        return Category(frozenset(), np.ones(len(sample), bool))
    traits = [
        str(trait) for trait in sample.frame.columns if str(trait).casefold() not in _NOT_TRAITS
    ]
    values = {
        trait: re.sub(rf"(?i)^{re.escape(trait)}[\s_.:-]*(?=.)", "", name) for trait in traits
    }
    found = [
        Category(frozenset([trait]), _equal(sample, trait, value))
        for trait, value in values.items()
    ]
    if len(found := [category for category in found if category.members.any()]) == 1:
        return found[0]
    ages = re.fullmatch(
        r"(?i)(?:a|age|ages|aged)?[\s_.]*(\d+)(?:\s*(?:-|_|\.+|to)\s*(\d+)|\s*(?:\+|_?plus))", name
    )
    if ages and not found and sample.find("age"):
        return _meeting(name, f"age={ages[1]}..{ages[2] or ''}", sample)
    return None


def _meeting(name: str, conditions: str, sample: Table) -> Category:
    traits, members = set(), np.ones(len(sample), bool)
    for condition in conditions.split(","):
        trait, equals, wanted = map(str.strip, condition.partition("="))
        if not equals:
            raise InputError(
                f'categories.{name} must look like "sex=f, age=16..24", not "{conditions}".'
            )
        traits.add(sample.require(trait))
        members &= np.any(
            [_fits(sample, trait, option.strip()) for option in wanted.split("|")], axis=0
        )
    return Category(frozenset(traits), members)


def _fits(sample: Table, trait: str, wanted: str) -> Bools:
    if span := re.fullmatch(r"(\d+(?:\.\d+)?)?\.\.(\d+(?:\.\d+)?)?", wanted):
        values = sample.numbers(trait)
        return np.asarray(
            (values >= float(span[1] or "-inf")) & (values <= float(span[2] or "inf"))
        )
    return _equal(sample, trait, wanted)


def _equal(sample: Table, trait: str, wanted: str) -> Bools:
    texts = sample.text(trait)
    as_numbers = pd.to_numeric(texts, errors="coerce") == pd.to_numeric(wanted, errors="coerce")
    return np.asarray((texts.str.casefold() == wanted.casefold()) | as_numbers)
