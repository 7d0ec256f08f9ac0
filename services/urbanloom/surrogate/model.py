"""A trained surrogate, and its folder: JSON, plain arrays and two tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.city.policies import POLICY, split_areas
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays, write_parquet
from urbanloom.learning.stored import ModelFormat
from urbanloom.surrogate.forward import Encoded, Estimates, Forward
from urbanloom.surrogate.inference import inverse_features

if TYPE_CHECKING:
    from urbanloom.surrogate.inverse import Inverse

FORMAT = ModelFormat("surrogate.Train", version=1)


@dataclass(frozen=True, eq=False)
class Model:
    forward: Forward
    space: pd.DataFrame
    runs: pd.DataFrame
    regressor: str  # The inverse model's.
    doubts: dict[str, str]  # What to say of each KPI that is not to be trusted.

    @cached_property
    def estimates(self) -> Estimates:
        """For the whole space."""
        return self.forward.predict(self.space)

    @cached_property
    def cautious(self) -> Estimates:
        return self.estimates.widened()

    @cached_property
    def policies(self) -> pd.DataFrame:
        return self.described(self.space)

    @cached_property
    def inverse(self) -> "Inverse":
        """Fitted again from the runs, which takes a moment and needs no pickle."""
        from urbanloom.surrogate.inverse import (
            Inverse,  # Only this needs scikit-learn, which is slow to import.
        )

        runs = Encoded.of(self.runs[[]], self.forward.areas)
        return Inverse.fit(
            self.regressor,
            self.runs[inverse_features(self.runs)].to_numpy(),
            runs.hours,
            runs.closed > 0,
        )

    def described(self, space: pd.DataFrame) -> pd.DataFrame:
        """Policies with their flags."""
        simulated: Bools = space.index.isin(self.runs.index)
        return space.index.to_frame(index=False).assign(
            **self.forward.flags(space), simulated=simulated
        )

    def column(self, kpi: str) -> int:
        if kpi.lower() not in self._columns:
            raise InputError(f"The model has no KPI '{kpi}'. {suggest(kpi, self._columns)}")
        return self._columns[kpi.lower()]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.runs.columns)}

    def locate(self, policies: pd.DataFrame) -> pd.DataFrame:
        """What is known of these policies. A model that uses nothing but the policy takes any on its areas."""
        index, areas = pd.MultiIndex.from_frame(policies), self.forward.areas.tolist()
        if unknown := [
            name
            for names in index.unique("areas")
            for name in split_areas(names)
            if name not in areas
        ]:
            raise InputError(f"The model has no area '{unknown[0]}'. {suggest(unknown[0], areas)}")
        if (lacking := (known := self.space.reindex(index)).isna().any(axis=1)).any():
            names, start_hour, duration_h = index[lacking.argmax()]
            raise InputError(
                f"Closing {names} from {start_hour:g} for {duration_h:g} h is not in the model's space, so the traffic "
                "that it displaces is not known. Add it to the sweep's combinations, start_hours and durations_h."
            )
        return known


def write_model(model: Model, folder: Path) -> Path:
    FORMAT.create(folder, {"regressor": model.regressor, "doubts": model.doubts})
    write_arrays(vars(model.forward), folder / "forward")
    write_parquet(model.space.reset_index(), folder / "space")
    write_parquet(model.runs.reset_index(), folder / "runs")
    return folder


def read_model(source: Source) -> Model:
    with FORMAT.open(source) as (folder, notes):
        with np.load(folder / "forward.npz") as arrays:
            forward = Forward(**arrays)
        space, runs = (
            pd.read_parquet(folder / f"{name}.parquet").set_index(POLICY)
            for name in ("space", "runs")
        )
        return Model(forward, space, runs, notes["regressor"], notes["doubts"])
