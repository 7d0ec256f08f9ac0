"""Iterative proportional fitting: weights for a sample's persons that reproduce each zone's totals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError, LimitError, some, suggest
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.areas import positions
from urbanloom.mobility.demand.categories import Category, categorise

MAX_WEIGHTS = 50_000_000
_MOST_ROUNDS = 1000
_TOLERANCE = 1e-12
_MET_PERSONS = 0.5


@dataclass(frozen=True)
class Fit:
    """Persons who are in the same categories are one kind, and share their kind's weight."""

    kind: Ints  # Of each person in the sample.
    share: Floats  # Each person's share of their kind.
    persons: Floats  # By zone and kind.
    zones: pd.DataFrame  # zone, persons, least_total, greatest_total, consistent, greatest_error.

    def weights(self) -> pd.DataFrame:
        if (size := len(self.persons) * len(self.kind)) > MAX_WEIGHTS:
            raise LimitError(
                f"Zones times persons in the sample make {size:,} weights, and {MAX_WEIGHTS:,} are allowed."
            )
        rows = pd.MultiIndex.from_product(
            [self.zones["zone"], range(1, len(self.kind) + 1)], names=["zone", "sample_row"]
        )
        return rows.to_frame(index=False).assign(
            weight=(self.persons[:, self.kind] * self.share).ravel()
        )

    @property
    def inconsistent(self) -> list[str]:
        return list(self.zones["zone"][~self.zones["consistent"]])

    def warnings(self) -> list[str]:
        found, missed = [], self.zones["zone"][self.zones["greatest_error"] > _MET_PERSONS]
        if self.inconsistent:
            found.append(
                f"The totals disagree on how many persons there are in {len(self.inconsistent)} of {len(self.zones)} "
                f"zones ({some(self.inconsistent)}). There, all were scaled to the first."
            )
        if len(missed):
            found.append(
                f"The sample cannot meet the totals of {len(missed)} zones ({some(missed)}), and misses one by "
                f"{self.zones['greatest_error'].max():,.0f} persons. It has too few persons of some kinds."
            )
        return found


def sample_weights(sample: Table) -> Floats:
    weight = sample.numbers("weight") if sample.find("weight") else np.ones(len(sample))
    is_valid = weight >= 0
    if not is_valid.all():
        raise sample.error(int(is_valid.argmin()), "it needs a weight of 0 or more.")
    if not weight.any():
        raise sample.source.error("every weight is 0.")
    return weight


def fit(sample: Table, totals: Sequence[Table], categories: Mapping[str, str]) -> Fit:
    """Each table of totals has a row for each zone, and a column for each category."""
    zones, constraints = _constraints(sample, totals, categories)
    kinds, kind = np.unique([member for member, _ in constraints], axis=1, return_inverse=True)
    weight = sample_weights(sample)
    start = np.bincount(kind, weight).astype(float)
    if len(zones) * len(start) > MAX_WEIGHTS:
        raise LimitError(
            f"Zones times kinds of person may make {MAX_WEIGHTS:,} weights. Use fewer categories."
        )
    sums = np.array([counts.sum(axis=1) for _, counts in constraints])
    size = sums[(sums > 0).argmax(axis=0), np.arange(len(zones))]
    if not sums[:, size > 0].all():
        raise InputError(
            f"totals: zone {zones[(size > 0) & ~sums.all(axis=0)][0]} has persons by one count, but none by another."
        )
    targets = [
        counts * (size / np.maximum(total, 1e-300))[:, None]
        for (_, counts), total in zip(constraints, sums, strict=True)
    ]
    members = [
        csr_array(
            (np.ones(len(start)), (np.arange(len(start)), own)), shape=(len(start), target.shape[1])
        )
        for own, target in zip(kinds, targets, strict=True)
    ]
    persons, active = np.tile(start, (len(zones), 1)), np.arange(len(zones))
    for _ in range(_MOST_ROUNDS):
        moving = persons[active]
        for own, member, target in zip(kinds, members, targets, strict=True):
            moving *= (target[active] / np.maximum(moving @ member, 1e-300))[:, own]
        moved, persons[active] = np.abs(moving - persons[active]).max(axis=1), moving
        if not len(active := active[moved > _TOLERANCE * size[active]]):
            break
    error = np.max(
        [
            np.abs(persons @ m - target).max(axis=1)
            for m, target in zip(members, targets, strict=True)
        ],
        axis=0,
    )
    table = {
        "zone": zones,
        "persons": size,
        "least_total": sums.min(axis=0),
        "greatest_total": sums.max(axis=0),
    }
    table |= {"consistent": np.ptp(sums, axis=0) < 1e-6, "greatest_error": error.round(6)}
    return Fit(kind, weight / np.maximum(start[kind], 1e-300), persons, pd.DataFrame(table))


def _constraints(
    sample: Table, totals: Sequence[Table], stated: Mapping[str, str]
) -> tuple[pd.Index, list[tuple[Ints, Floats]]]:
    """The zones, and for each constraint every person's category and the counts by zone and category."""
    totals = [_without_sums(table) for table in totals]
    zones, constraints = _zones(totals[0]), []
    columns = {
        str(column).casefold(): str(column) for table in totals for column in table.frame.columns
    }
    if unknown := [name for name in stated if name.casefold() not in columns]:
        raise InputError(
            f"categories: the totals have no column '{unknown[0]}'. {suggest(unknown[0], columns.values())}"
        )
    for table in totals:
        own = _zones(table)
        if len(differing := [*own[positions(own, zones) < 0], *zones[positions(zones, own) < 0]]):
            raise table.source.error(
                f"its zones differ from those of {totals[0].source.name} in {some(differing)}."
            )
        grouped: dict[frozenset[str], dict[str, Category]] = {}
        for name in map(
            str, table.frame.columns.drop([table.find("zone"), "geometry"], errors="ignore")
        ):
            if not (category := categorise(name, sample, stated)):
                if table.find("zone") and not table.text(name).str.contains(r"^\W*\d").any():
                    continue  # Names, or remarks.
                raise table.source.error(
                    f"it is not clear whom the column {name} counts in {sample.source.name}. Say so, such as "
                    f'categories = {{ "{name}" = "sex=f, age=16..24" }}, or call it zone if it names the zones.'
                )
            grouped.setdefault(category.traits, {})[name] = category
        if not grouped:
            raise table.source.error("it has no column of counts.")
        constraints += [
            _constraint(sample, table, group, positions(zones, own)) for group in grouped.values()
        ]
    return zones, constraints


def _constraint(
    sample: Table, table: Table, group: dict[str, Category], order: Ints
) -> tuple[Ints, Floats]:
    members = np.array([own.members for own in group.values()])
    counts = np.column_stack([table.numbers(name) for name in group])
    if not (valid := (counts >= 0).all(axis=1)).all():
        raise table.error(int(valid.argmin()), f"each of {some(group)} needs a count of 0 or more.")
    if (wrong := members.sum(axis=0) != 1).any():
        count = members[:, wrong.argmax()].sum()
        raise sample.error(
            int(wrong.argmax()),
            f"this person is in {count} of the categories {some(group, 12)}, not in one.",
        )
    if (empty := ~members.any(axis=1) & counts.any(axis=0)).any():
        raise sample.source.error(
            f"nobody in it is in the category {list(group)[empty.argmax()]}. Merge that with another."
        )
    return members.argmax(axis=0), counts[order]


def _without_sums(table: Table) -> Table:
    if not table.find("zone") or len(table) == 1:
        return table
    return table.rows(
        ~table.text("zone").str.lower().isin(["total", "totals", "sum", "all"]).to_numpy()
    )


def _zones(table: Table) -> pd.Index:
    zones = pd.Index(
        table.text("zone") if table.find("zone") else np.arange(1, len(table) + 1).astype(str)
    )
    if zones.has_duplicates:
        raise table.error(int(zones.duplicated().argmax()), "an earlier row is for the same zone.")
    return zones
