"""One step's part of the output folder."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyogrio
import shapely

from urbanloom.formats.tables.formulas import unguarded

_TEXT_COLUMNS = (
    "origin",
    "destination",
    "district",
    "link",
    "area",
    "areas",
    "station",
    "scenario",
    "land_use",
    "class",
    "site",
    "name",
)


@dataclass(frozen=True)
class StepFolder:
    root: Path
    step: str
    steps: dict[str, Any]  # From run.json.

    @property
    def outputs(self) -> dict[str, str]:
        return dict(self.steps[self.step]["outputs"])

    def others(self, method: str) -> list["StepFolder"]:
        """The steps that ran a method, and succeeded."""
        names = (
            name
            for name, step in self.steps.items()
            if (step["run"], step["state"]) == (method, "succeeded")
        )
        return [replace(self, step=name) for name in names]

    @cached_property
    def result(self) -> Any:
        return json.loads((self.root / self.step / "result.json").read_text(encoding="utf-8"))

    def read(self, output: str) -> pd.DataFrame:
        """A table, with any geometry as shapely objects."""
        path = self.root / self.outputs[output]
        if path.suffix == ".csv":
            return _read_csv(path)
        table = (
            pd.read_parquet(path)
            if path.suffix == ".parquet"
            else pyogrio.read_arrow(path)[1].to_pandas()
        )
        table = table.rename(columns={"geom": "geometry"})
        return (
            table.assign(geometry=shapely.from_wkb(table["geometry"].to_numpy()))
            if "geometry" in table
            else table
        )


def _read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False, na_values=[""]
    )
    texts = {name: unguarded(table[name]) for name in table.select_dtypes("str")}
    return table.assign(**texts).set_axis(
        unguarded(table.columns.to_series()).tolist(), axis="columns"
    )
