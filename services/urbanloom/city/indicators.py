"""What a model says of the city in one run. A scenario's impact compares two such tables."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

import pandas as pd

from urbanloom.formats.writers import write_table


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
            It is used in place of the difference between the two runs' values.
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
