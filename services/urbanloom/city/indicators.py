"""What a model says of the city in one run. A scenario's impact compares two such tables."""

import math
from collections.abc import Iterable
from dataclasses import MISSING, asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.writers import write_table

_NUMBERS = ("value", "change", "margin", "seed_deviation", "least_change")


@dataclass(frozen=True)
class Measure:
    """One side of an indicator.

    Attributes:
        name: A key that is the same in every run of the model, such as "co2_kg".
        title: The same in a planner's words, such as "CO₂ from cars".
        unit: Such as "kg a day".
        better: Which way is an improvement.
        value: Its value in this run. None where the model cannot tell what a change does.
        basis: What it rests on, in a sentence or two. For an unknown value, the reason.
        change: Where the model has compared the run with a baseline of its own, the difference.
            It is used in place of the difference between the two runs' values, and needs a margin
            to get a verdict.
        margin: Half the width of the change's 95% interval. None where the model adds no
            uncertainty of its own.
        seed_deviation: The standard deviation of the change between random seeds.
        least_change: A change smaller than this is too small to matter.
        rests_on: The name of a level that the value is a mean of, such as "noise". The indicator
            takes on that level's uncertainty, and is unknown where its change is.
    """

    name: str
    title: str
    unit: str
    better: Literal["lower", "higher"]
    value: float | None
    basis: str = ""
    change: float | None = None
    margin: float | None = None
    seed_deviation: float | None = None
    least_change: float = 0.0
    rests_on: str = ""


def write_indicators(measures: Iterable[Measure], folder: Path) -> Path:
    """Writes indicators.csv, with a row for each measure."""
    columns = [field.name for field in fields(Measure)]
    table = pd.DataFrame([asdict(measure) for measure in measures], columns=columns)
    return write_table(table, folder / "indicators")


def read_indicators(source: Source) -> dict[str, Measure]:
    """The measures in a table, by name. Only the fields without a default need a column."""
    table = read_table(source)
    columns: dict[str, list[Any]] = {}
    for field in fields(Measure):
        if field.default is not MISSING and not table.find(field.name):
            continue
        if field.name in _NUMBERS:
            numbers = table.numbers(field.name).tolist()
            blank = None if field.default is MISSING else field.default
            columns[field.name] = [blank if math.isnan(number) else number for number in numbers]
        else:
            columns[field.name] = table.text(field.name).tolist()

    measures: dict[str, Measure] = {}
    for position in range(len(table)):
        row = {name: values[position] for name, values in columns.items()}
        row["better"] = row["better"].lower()
        measure = Measure(**row)
        if measure.better not in ("lower", "higher"):
            raise table.error(position, f"better must be lower or higher, not '{measure.better}'.")
        if measure.margin is not None and measure.margin < 0:
            raise table.error(position, "its margin is negative.")
        if measure.name in measures:
            raise table.error(position, f"an earlier row has the name {measure.name} too.")
        measures[measure.name] = measure
    return measures
