"""One step's part of the output folder."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely

from urbanloom.formats.tables.formulas import unguarded

# These stay text even where every value looks like a number.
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
    steps: dict[str, Any]  # Every step's entry in run.json.

    @property
    def method(self) -> str:
        return str(self.steps[self.step]["run"])

    @property
    def has_succeeded(self) -> bool:
        return bool(self.steps[self.step]["state"] == "succeeded")

    @property
    def scenario(self) -> str:
        """The scenario that the step was made for, or ""."""
        return str(self.steps[self.step].get("scenario", ""))

    @property
    def is_repeated(self) -> bool:
        """Whether it repeats another step for a scenario, whose own section shows the result."""
        return bool(self.steps[self.step].get("baseline"))

    @property
    def outputs(self) -> dict[str, str]:
        return dict(self.steps[self.step]["outputs"])

    @cached_property
    def result(self) -> Any:
        return json.loads((self.root / self.step / "result.json").read_text(encoding="utf-8"))

    def others(self) -> list["StepFolder"]:
        """The study's steps that succeeded, in the order in which they ran."""
        steps = [replace(self, step=name) for name in self.steps]
        return [step for step in steps if step.has_succeeded]

    def path(self, output: str) -> Path:
        return self.root / self.outputs[output]

    def read(self, output: str) -> pd.DataFrame:
        """A table, with any geometry as shapely objects."""
        path = self.path(output)
        if path.suffix == ".csv":
            return _read_csv(path)
        if path.suffix == ".parquet":
            table = pd.read_parquet(path)
        else:
            table = pyogrio.read_arrow(path)[1].to_pandas().rename(columns={"geom": "geometry"})
        if "geometry" in table:
            table["geometry"] = shapely.from_wkb(table["geometry"].to_numpy())
        return table

    def read_layer(self, output: str) -> gpd.GeoDataFrame:
        """A layer with its CRS, for a map that holds several. `read` is quicker."""
        path = self.path(output)
        if path.suffix == ".parquet":
            return gpd.read_parquet(path)
        return gpd.read_file(path, use_arrow=True)


def _read_csv(path: Path) -> pd.DataFrame:
    text_types = dict.fromkeys(_TEXT_COLUMNS, str)
    table = pd.read_csv(path, dtype=text_types, keep_default_na=False, na_values=[""])
    for name in table.select_dtypes("str"):
        table[name] = unguarded(table[name])
    table.columns = unguarded(table.columns.to_series()).tolist()
    return table
