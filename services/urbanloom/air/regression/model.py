"""A trained model, and its folder: the sites, what was selected, and the ground. Opening it fits it again."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.air.measurements.pollutants import unit_of
from urbanloom.air.regression import escape
from urbanloom.air.regression import gaussian_process as process
from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.ground import Ground, Predictor, open_ground, write_ground
from urbanloom.air.regression.sites import Choice, Fit, Sites
from urbanloom.air.regression.zambelli_windows import Windows
from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays, write_parquet
from urbanloom.learning.stored import ModelFormat
from urbanloom.spatial.crs import place
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.lattices import interpolate

FORMAT = ModelFormat("air.Train", version=1)
PREDICTOR_SETS: dict[str, type[Buffers] | type[Windows]] = {"buffers": Buffers, "thesis": Windows}
_PLACE_LATTICE_M = 40


def choose(method: str, sites: Sites, seed: int) -> Choice:
    if method == "thesis":
        from urbanloom.air.regression import (
            zambelli_regressors as regressors,  # scikit-learn is slow to import.
        )

        return regressors.choose(sites, seed)
    return {"best": process.choose, "escape": escape.choose, "linear": escape.choose_all}[method](
        sites, seed
    )


def fit(method: str, sites: Sites, choice: Choice) -> Fit:
    if method == "thesis":
        from urbanloom.air.regression.zambelli_regressors import Regressor

        return Regressor(sites, choice)
    return process.Process(sites, choice) if method == "best" else escape.Linear(sites, choice)


class Levels(NamedTuple):
    value: Floats
    half: Floats  # Of the 90% interval.
    outside: Bools


@dataclass(frozen=True)
class Notes:
    method: str
    predictor_set: str
    choice: Choice
    interval: float  # Times the fit's own measure of error.
    pollutant: str
    crs: str  # Of the sites, or "".
    unit: str = ""  # If the measurements stated one.


@dataclass(frozen=True, eq=False)
class Model:
    notes: Notes
    sites: Sites
    layers: Ground | None

    @property
    def unit(self) -> str:
        return self.notes.unit or unit_of(self.notes.pollutant)

    @cached_property
    def fit(self) -> Fit:
        return fit(self.notes.method, self.sites, self.notes.choice)

    @property
    def ground(self) -> Ground:
        if not self.layers:
            raise InputError(
                "This model learnt from a ready table, so it knows no ground. Train one with roads."
            )
        return self.layers

    @cached_property
    def surroundings(self) -> Buffers | Windows:
        return PREDICTOR_SETS[self.notes.predictor_set](self.ground)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """For each predictor: how far it moves the sites' levels, and the rise from its least to its greatest value."""
        unit, where = self.fit.unit(self.sites.of(self.fit.columns)), self.fit.place(self.sites.xy)
        whole, found = self.fit.estimate(unit, where)[0], {}
        for column, name in enumerate(self.fit.columns):
            own = np.arange(unit.shape[1]) == column
            least, usual, most = (
                self.fit.estimate(np.where(own, value, unit), where)[0]
                for value in (0, unit.mean(axis=0), 1)
            )
            found[name] = (whole - usual).std(), (most - least).mean()
        return pd.DataFrame(found.values(), list(found), ["importance", "effect"], float)

    def levels(self, features: Floats, where: Floats) -> Levels:
        unit, (weights, seen, sizes, farthest) = self.fit.unit(features), self._likeness
        value, error = self.fit.estimate(np.minimum(np.maximum(unit, 0), 1), where)
        weighted = unit * weights
        nearest = (sizes - 2 * (weighted @ seen)).min(axis=1) + np.square(weighted).sum(axis=1)
        return Levels(np.maximum(value, 0), self.notes.interval * error, nearest > farthest)

    def require_covered(self, xy: Floats) -> None:
        if not (covered := self.ground.covers(xy)).all():
            raise InputError(
                f"Point {covered.argmin() + 1} is off the model's ground, which lies around "
                f"{place(self.ground.grid.corners, self.ground.grid.crs)}."
            )

    def at(self, xy: Floats, surroundings: Buffers | Windows | None = None) -> Levels:
        self.require_covered(xy)
        return self.levels(
            (surroundings or self.surroundings).at(xy)[:, self._columns], self.fit.place(xy)
        )

    def on(self, grid: Grid, surroundings: Buffers | Windows | None = None) -> Levels:
        where = interpolate(self.fit.place, grid, _PLACE_LATTICE_M)
        return self.levels((surroundings or self.surroundings).on(grid, self.fit.columns), where)

    @cached_property
    def _columns(self) -> Ints:
        return np.asarray(pd.Index(self.surroundings.predictors).get_indexer(self.fit.columns))

    @cached_property
    def _likeness(self) -> tuple[Floats, Floats, Floats, float]:
        """For the area of applicability (Meyer and Pebesma 2021): distances in predictors weighted by importance."""
        unit = self.fit.unit(self.sites.of(self.fit.columns))
        weights = (self.effects["importance"].to_numpy() / unit.std(axis=0)).astype(np.float32)
        seen = (unit * weights).astype(np.float32)
        sizes = np.square(seen).sum(axis=1)
        apart = sizes + sizes[:, None] - 2 * seen @ seen.T + np.diag(np.full(len(seen), np.inf))
        lower, upper = np.percentile(np.sqrt(apart.min(axis=1).clip(0)), (25, 75))
        return (
            weights,
            seen.T.copy(),
            sizes,
            float(upper + 1.5 * (upper - lower)) ** 2 + 1e-6 * float(sizes.max()),
        )


def write_model(model: Model, folder: Path) -> Path:
    predictors = {name: asdict(own) for name, own in model.sites.predictors.items()}
    FORMAT.create(
        folder,
        {
            "notes": asdict(model.notes),
            "predictors": predictors,
            "ground": model.layers and model.layers.notes(),
        },
    )
    write_parquet(model.sites.table, folder / "predictors")
    write_arrays({"values": model.sites.values, "xy": model.sites.xy}, folder / "sites")
    if model.layers:
        write_ground(model.layers, folder)
    return folder


def read_model(source: Source) -> Model:
    with (
        FORMAT.open(source) as (folder, stated),
        np.load(folder / "sites.npz") as arrays,
    ):
        predictors = {name: Predictor(**own) for name, own in stated["predictors"].items()}
        sites = Sites(
            arrays["values"],
            pd.read_parquet(folder / "predictors.parquet"),
            arrays["xy"],
            predictors,
        )
        return Model(
            Notes(**stated["notes"]),
            sites,
            stated["ground"] and open_ground(folder, stated["ground"]),
        )
