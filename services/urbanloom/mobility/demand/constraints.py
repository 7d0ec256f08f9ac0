"""Reads tables of zone totals as the constraints of iterative proportional fitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError, some, suggest
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.areas import positions
from urbanloom.mobility.demand.categories import Category, categorise

_SUM_ROWS = ["total", "totals", "sum", "all"]


@dataclass(frozen=True)
class Constraint:
    """Categories that divide the population, such as age bands, with each zone's counts."""

    category: Ints  # Of each person in the sample.
    counts: Floats  # Persons, with shape (zones, categories).


def read_constraints(
    sample: Table, totals: Sequence[Table], stated: Mapping[str, str]
) -> tuple[pd.Index, list[Constraint]]:
    """Match the columns of the totals with the persons of the sample.

    Args:
        sample: A row for each person.
        totals: Tables with a row for each zone and a column for each category.
        stated: Conditions such as "sex=f, age=16..24" for columns whose names do not show them.

    Returns:
        The zones' names in the order of the first table, and the constraints.
    """
    totals = [_without_sum_rows(table) for table in totals]
    zones = _zone_names(totals[0])
    _refuse_unknown_columns(totals, stated)

    constraints = []
    for table in totals:
        table_zones = _zone_names(table)
        row_of_zone = positions(zones, table_zones)
        differing = [*table_zones[positions(table_zones, zones) < 0], *zones[row_of_zone < 0]]
        if differing:
            raise table.source.error(
                f"its zones differ from those of {totals[0].source.name} in {some(differing)}."
            )
        for categories in _grouped_categories(table, sample, stated):
            constraints.append(_constraint(sample, table, categories, row_of_zone))
    return zones, constraints


def _refuse_unknown_columns(totals: Sequence[Table], stated: Mapping[str, str]) -> None:
    columns: dict[str, str] = {}
    for table in totals:
        columns |= {str(column).casefold(): str(column) for column in table.frame.columns}

    for name in stated:
        if name.casefold() not in columns:
            hint = suggest(name, columns.values())
            raise InputError(f"categories: the totals have no column '{name}'. {hint}")


def _grouped_categories(
    table: Table, sample: Table, stated: Mapping[str, str]
) -> list[dict[str, Category]]:
    """A table's categories by name, grouped by the sample's columns that decide them."""
    zone_column = table.find("zone")
    groups: dict[frozenset[str], dict[str, Category]] = {}
    for name in map(str, table.frame.columns.drop([zone_column, "geometry"], errors="ignore")):
        category = categorise(name, sample, stated)
        if category:
            groups.setdefault(category.variables, {})[name] = category
            continue

        # Beside a column of zones, one without numbers holds only names or remarks.
        has_numbers = table.text(name).str.contains(r"^\W*\d").any()
        if has_numbers or not zone_column:
            raise table.source.error(
                f"it is not clear whom the column {name} counts in {sample.source.name}. Say so, "
                f'such as categories = {{ "{name}" = "sex=f, age=16..24" }}, or call it zone if '
                "it names the zones."
            )

    if not groups:
        raise table.source.error("it has no column of counts.")
    return list(groups.values())


def _constraint(
    sample: Table, table: Table, categories: dict[str, Category], row_of_zone: Ints
) -> Constraint:
    names = list(categories)
    counts = np.column_stack([table.numbers(name) for name in names])
    is_valid = (counts >= 0).all(axis=1)
    if not is_valid.all():
        problem = f"each of {some(names)} needs a count of 0 or more."
        raise table.error(int(is_valid.argmin()), problem)

    members = np.array([category.members for category in categories.values()])
    memberships = members.sum(axis=0)
    if (memberships != 1).any():
        person = int((memberships != 1).argmax())
        raise sample.error(
            person,
            f"this person is in {memberships[person]} of the categories {some(names, 12)}, "
            "not in one.",
        )

    is_unmatched = counts.any(axis=0) & ~members.any(axis=1)
    if is_unmatched.any():
        raise sample.source.error(
            f"nobody in it is in the category {names[is_unmatched.argmax()]}. "
            "Merge that with another."
        )
    return Constraint(members.argmax(axis=0), counts[row_of_zone])


def _without_sum_rows(table: Table) -> Table:
    if not table.find("zone") or len(table) == 1:
        return table
    is_sum = table.text("zone").str.lower().isin(_SUM_ROWS)
    return table.rows(~is_sum.to_numpy())


def _zone_names(table: Table) -> pd.Index:
    if not table.find("zone"):
        return pd.Index(np.arange(1, len(table) + 1).astype(str))

    zones = pd.Index(table.text("zone"))
    if zones.has_duplicates:
        raise table.error(int(zones.duplicated().argmax()), "an earlier row is for the same zone.")
    return zones
