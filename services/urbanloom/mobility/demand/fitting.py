"""Iterative proportional fitting: weights for a sample that reproduce each zone's totals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.demand.constraints import read_constraints

MAX_WEIGHTS = 50_000_000
_MAX_ITERATIONS = 1000
_TOLERANCE = 1e-12  # A zone has converged when no weight moves by this share of its population.
_NEGLIGIBLE_PERSONS = 0.5
_TINY = 1e-300  # Keeps 0 / 0 at 0.


@dataclass(frozen=True)
class FittedSample:
    """A sample's weights in each zone.

    Persons who are in the same category of every constraint are in one cell of the contingency
    table. The cells are fitted, and a cell's persons share its weight.
    """

    cell: Ints  # Of each person in the sample.
    share_of_cell: Floats  # Each person's share of their cell's weight.
    persons: Floats  # The fitted population, with shape (zones, cells).
    zones: pd.DataFrame  # zone, persons, least_total, greatest_total, consistent, greatest_error.

    def weights(self) -> pd.DataFrame:
        """A table of zone, sample_row (from 1) and weight."""
        size = len(self.persons) * len(self.cell)
        if size > MAX_WEIGHTS:
            raise LimitError(
                f"Zones times persons in the sample make {size:,} weights, and "
                f"{MAX_WEIGHTS:,} are allowed."
            )

        sample_rows = range(1, len(self.cell) + 1)
        index = pd.MultiIndex.from_product(
            [self.zones["zone"], sample_rows], names=["zone", "sample_row"]
        )
        weight = self.persons[:, self.cell] * self.share_of_cell
        return index.to_frame(index=False).assign(weight=weight.ravel())

    @property
    def inconsistent(self) -> list[str]:
        """The zones whose totals disagree on the number of persons."""
        return list(self.zones["zone"][~self.zones["consistent"]])

    def warnings(self) -> list[str]:
        warnings = []
        if self.inconsistent:
            warnings.append(
                f"The totals disagree on how many persons there are in {len(self.inconsistent)} "
                f"of {len(self.zones)} zones ({some(self.inconsistent)}). There, all were scaled "
                "to the first."
            )

        error = self.zones["greatest_error"]
        missed = self.zones["zone"][error > _NEGLIGIBLE_PERSONS]
        if len(missed):
            warnings.append(
                f"The sample cannot meet the totals of {len(missed)} zones ({some(missed)}), and "
                f"misses one by {error.max():,.0f} persons. It has too few persons of some kinds."
            )
        return warnings


def sample_weights(sample: Table) -> Floats:
    """The survey's weight of each person, which is 1 if it has no column weight."""
    weight = sample.numbers("weight") if sample.find("weight") else np.ones(len(sample))
    is_valid = weight >= 0
    if not is_valid.all():
        raise sample.error(int(is_valid.argmin()), "it needs a weight of 0 or more.")
    if not weight.any():
        raise sample.source.error("every weight is 0.")
    return weight


def fit(sample: Table, totals: Sequence[Table], categories: Mapping[str, str]) -> FittedSample:
    """Weight a sample to meet each zone's totals, by iterative proportional fitting.

    Each constraint in turn scales the weights w of every category c to that category's total T:

        w[zone, cell] *= T[zone, c] / sum(w[zone, cells in c])

    This is repeated until the weights stop changing. Where a zone's constraints disagree on its
    population, all are first scaled to the first.

    Args:
        sample: A row for each person, and optionally a column weight to start from.
        totals: Tables of persons, with a row for each zone and a column for each category.
        categories: Conditions such as "sex=f, age=16..24" for columns whose names do not say
            whom they count.

    Returns:
        The weights, and how well each zone was fitted.
    """
    zones, constraints = read_constraints(sample, totals, categories)
    person_categories = [constraint.category for constraint in constraints]
    cell_categories, cell = np.unique(person_categories, axis=1, return_inverse=True)
    weight = sample_weights(sample)
    seed_table = np.bincount(cell, weight).astype(float)
    if len(zones) * len(seed_table) > MAX_WEIGHTS:
        raise LimitError(
            f"Zones times kinds of person may make {MAX_WEIGHTS:,} weights. Use fewer categories."
        )

    stated_sizes = np.array([constraint.counts.sum(axis=1) for constraint in constraints])
    zone_size = _zone_sizes(stated_sizes, zones)
    margins = []
    for constraint, category, stated_size in zip(
        constraints, cell_categories, stated_sizes, strict=True
    ):
        scale = zone_size / np.maximum(stated_size, _TINY)
        margins.append(_Margin(category, constraint.counts * scale[:, None]))

    persons = _iterate(seed_table, margins, zone_size)
    errors = [np.abs(margin.sums(persons) - margin.target).max(axis=1) for margin in margins]
    report = {
        "zone": zones,
        "persons": zone_size,
        "least_total": stated_sizes.min(axis=0),
        "greatest_total": stated_sizes.max(axis=0),
        "consistent": np.ptp(stated_sizes, axis=0) < 1e-6,
        "greatest_error": np.max(errors, axis=0).round(6),
    }
    share_of_cell = weight / np.maximum(seed_table[cell], _TINY)
    return FittedSample(cell, share_of_cell, persons, pd.DataFrame(report))


class _Margin:
    """One constraint on the contingency table: each cell's category, and each zone's targets."""

    def __init__(self, category: Ints, target: Floats) -> None:
        self.category = category
        self.target = target
        cells = np.arange(len(category))
        shape = (len(cells), target.shape[1])
        self._membership = csr_array((np.ones(len(cells)), (cells, category)), shape=shape)

    def sums(self, persons: Floats) -> Floats:
        """Persons by zone and category, from persons by zone and cell."""
        return np.asarray(persons @ self._membership)


def _zone_sizes(stated_sizes: Floats, zones: pd.Index) -> Floats:
    """Each zone's population by the first constraint. All must agree on whether it has any."""
    is_inhabited = stated_sizes > 0
    is_disputed = is_inhabited.any(axis=0) & ~is_inhabited.all(axis=0)
    if is_disputed.any():
        raise InputError(
            f"totals: zone {zones[is_disputed][0]} has persons by one count, but none by another."
        )
    return np.asarray(stated_sizes[0])


def _iterate(seed_table: Floats, margins: list[_Margin], zone_size: Floats) -> Floats:
    persons = np.tile(seed_table, (len(zone_size), 1))
    unconverged = np.arange(len(zone_size))
    for _ in range(_MAX_ITERATIONS):
        weights = persons[unconverged]
        for margin in margins:
            factor = margin.target[unconverged] / np.maximum(margin.sums(weights), _TINY)
            weights *= factor[:, margin.category]

        change = np.abs(weights - persons[unconverged]).max(axis=1)
        persons[unconverged] = weights
        unconverged = unconverged[change > _TOLERANCE * zone_size[unconverged]]
        if not len(unconverged):
            break
    return persons
