"""A sensor's calibration: its hours beside a reference, and the method chosen. Opening it fits it again."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from urbanloom.arrays import Floats
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays
from urbanloom.learning.stored import ModelFormat

FORMAT = ModelFormat("air.Calibrate", version=1)
# From the simplest up.
METHODS = {
    "constant": lambda seed: DummyRegressor(),
    "linear, one channel": lambda seed: LinearRegression(),
    "linear, all channels": lambda seed: make_pipeline(StandardScaler(), Ridge()),
    "random forest": lambda seed: RandomForestRegressor(100, random_state=seed),
}


@dataclass(frozen=True, eq=False)
class Calibration:
    method: str
    hours: pd.DataFrame  # The channels, the main one first.
    reference: Floats
    seed: int
    pollutant: str = ""  # Of the reference, as is the unit.
    unit: str = ""
    _fits: dict[tuple[bool, ...], Any] = field(default_factory=dict)

    def correct(self, raw: pd.DataFrame) -> Floats:
        """NaN where the main channel is missing. Where another is, such as humidity, a fit without it answers."""
        values, corrected = (
            raw.reindex(columns=self.hours.columns).to_numpy(float),
            np.full(len(raw), np.nan),
        )
        usable = np.isfinite(values)
        usable[:, 1:] &= self.method in list(METHODS)[2:]
        patterns, which = np.unique(usable, axis=0, return_inverse=True)
        for number, used in enumerate(patterns):
            if used[0]:
                corrected[which == number] = self._fit(tuple(used)).predict(
                    values[which == number][:, used]
                )
        return corrected.clip(0)

    def _fit(self, used: tuple[bool, ...]) -> Any:
        if used not in self._fits:
            known = self.hours.loc[:, list(used)]
            whole = known.notna().all(axis=1).to_numpy()
            self._fits[used] = METHODS[self.method](self.seed).fit(
                known[whole].to_numpy(), self.reference[whole]
            )
        return self._fits[used]


def write_calibration(calibration: Calibration, folder: Path) -> Path:
    notes = {
        "method": calibration.method,
        "channels": list(calibration.hours),
        "seed": calibration.seed,
        "pollutant": calibration.pollutant,
        "unit": calibration.unit,
    }
    FORMAT.create(folder, notes)
    write_arrays(
        {"hours": calibration.hours.to_numpy(), "reference": calibration.reference},
        folder / "hours",
    )
    return folder


def read_calibration(source: Source) -> Calibration:
    with (
        FORMAT.open(source) as (folder, notes),
        np.load(folder / "hours.npz") as arrays,
    ):
        hours = pd.DataFrame(arrays["hours"], columns=notes["channels"])
        return Calibration(
            list(METHODS)[list(METHODS).index(notes["method"])],
            hours,
            arrays["reference"],
            notes["seed"],
            notes.get("pollutant", ""),
            notes.get("unit", ""),
        )
