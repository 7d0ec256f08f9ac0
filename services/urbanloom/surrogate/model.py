"""A trained surrogate, and the folder in which it is stored: JSON, plain arrays and two tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.city.policies import POLICY, split_areas
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays, write_parquet
from urbanloom.learning.stored import ModelFormat
from urbanloom.surrogate.features import PolicyFeatures
from urbanloom.surrogate.forward import Estimates, ForwardModel
from urbanloom.surrogate.shulajkovska.inverse import InverseModel, inverse_features
from urbanloom.surrogate.shulajkovska.predictors import Format1Neighbours


@dataclass(frozen=True, eq=False)
class Surrogate:
    """The forward and inverse models, with the policies that they know."""

    forward: ForwardModel
    inverse: InverseModel
    space: pd.DataFrame  # The covariates, indexed by every policy.
    runs: pd.DataFrame  # The KPIs' changes, indexed by the simulated policies.
    regressor: str  # The name of the inverse model's regressor.
    kpi_warnings: dict[str, str]  # What to say of each KPI that is not to be trusted.

    @cached_property
    def estimates(self) -> Estimates:
        """The predictions for the whole space."""
        return self.forward.predict(self.space)

    @cached_property
    def estimates_with_noise(self) -> Estimates:
        """The same, with intervals that allow for another seed."""
        return self.estimates.with_noise()

    @cached_property
    def policies(self) -> pd.DataFrame:
        """The whole space's policies, with their flags."""
        return self.flagged(self.space)

    def flagged(self, space: pd.DataFrame) -> pd.DataFrame:
        """A table of some policies, with the columns faint, outside and simulated."""
        policies = space.index.to_frame(index=False).assign(**self.forward.flags(space))
        return policies.assign(simulated=space.index.isin(self.runs.index))

    def column(self, kpi: str) -> int:
        """The position of a KPI, whose name may be in any letter case."""
        if kpi.lower() not in self._columns:
            raise InputError(f"The model has no KPI '{kpi}'. {suggest(kpi, self._columns)}")
        return self._columns[kpi.lower()]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.runs.columns)}

    def warnings_about(self, kpis: list[str]) -> list[str]:
        names = [name.lower() for name in kpis]
        return [self.kpi_warnings[name] for name in names if name in self.kpi_warnings]

    def covariates(self, policies: pd.DataFrame) -> pd.DataFrame:
        """The space's rows for these policies.

        A model without covariates can predict any policy on its areas, in the space or not.
        """
        index = pd.MultiIndex.from_frame(policies)
        areas = self.forward.areas.tolist()
        for combination in index.unique("areas"):
            for name in split_areas(combination):
                if name not in areas:
                    raise InputError(f"The model has no area '{name}'. {suggest(name, areas)}")

        rows = self.space.reindex(index)
        is_unknown = rows.isna().any(axis=1)
        if is_unknown.any():
            combination, start_hour, duration_h = index[is_unknown.argmax()]
            raise InputError(
                f"Closing {combination} from {start_hour:g} for {duration_h:g} h is not in the "
                "model's space, so the traffic that it displaces is not known. Add it to the "
                "sweep's combinations, start_hours and durations_h."
            )
        return rows


def _add_inverse_model(folder: Path, notes: dict[str, Any]) -> dict[str, Any]:
    """Migrate format 1, which held the inverse model's training set but not its parameters."""
    from urbanloom.surrogate.shulajkovska.regressors import fit_inverse  # It is slow to import.

    runs = _read_by_policy(folder / "runs.parquet")
    policies = PolicyFeatures.from_space(runs[[]], _read_forward(folder).areas)
    features = runs[inverse_features(runs)].to_numpy()
    inverse = fit_inverse(notes["regressor"], features, policies.hours, policies.closed > 0)

    if notes["regressor"] == "nearest_neighbours":
        (neighbours,) = inverse.hour_chain
        inverse = replace(inverse, hour_chain=(Format1Neighbours(**vars(neighbours)),))
    write_arrays(inverse.to_arrays(), folder / "inverse")
    return notes


FORMAT = ModelFormat("surrogate.Train", version=2, migrations={1: _add_inverse_model})


def write_model(model: Surrogate, folder: Path) -> Path:
    FORMAT.create(folder, {"regressor": model.regressor, "doubts": model.kpi_warnings})
    write_arrays(vars(model.forward), folder / "forward")
    write_arrays(model.inverse.to_arrays(), folder / "inverse")
    write_parquet(model.space.reset_index(), folder / "space")
    write_parquet(model.runs.reset_index(), folder / "runs")
    return folder


def read_model(source: Source) -> Surrogate:
    with FORMAT.open(source) as (folder, notes):
        with np.load(folder / "inverse.npz") as arrays:
            inverse = InverseModel.from_arrays(arrays)
        return Surrogate(
            forward=_read_forward(folder),
            inverse=inverse,
            space=_read_by_policy(folder / "space.parquet"),
            runs=_read_by_policy(folder / "runs.parquet"),
            regressor=notes["regressor"],
            kpi_warnings=notes["doubts"],
        )


def _read_forward(folder: Path) -> ForwardModel:
    with np.load(folder / "forward.npz") as arrays:
        return ForwardModel(**arrays)


def _read_by_policy(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path).set_index(POLICY)
