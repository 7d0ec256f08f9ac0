"""A model's folder: the fitted parameters, the sites, and the city around them."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from affine import Affine
from pyproj import CRS

from urbanloom.air.regression.fits import Fit, LeastSquaresFit, StandardisedFit
from urbanloom.air.regression.gaussian_process import GaussianProcess
from urbanloom.air.regression.land_use import PEOPLE_PER_HA, POPULATION, LandUse
from urbanloom.air.regression.model import LandUseRegression, ModelNotes
from urbanloom.air.regression.sites import Predictor, Sites
from urbanloom.air.regressors import read_parameter, read_regressor, regressor_arrays
from urbanloom.city.layers import SHARE, Layer, LayerStack, open_stack, write_stack
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays, write_parquet
from urbanloom.learning.stored import ModelFormat
from urbanloom.spatial.grids import Grid

_FITS: dict[str, type[Fit]] = {
    "best": GaussianProcess,
    "escape": LeastSquaresFit,
    "linear": LeastSquaresFit,
    "thesis": StandardisedFit,
}


def write_model(model: LandUseRegression, folder: Path) -> Path:
    """Stores a model as arrays and tables, so that the folder alone fixes its predictions."""
    city = model.city
    notes = {
        "notes": asdict(model.notes),
        "fit": {"name": model.fit.name, "columns": model.fit.columns},
        "predictors": {name: asdict(known) for name, known in model.sites.predictors.items()},
        "ground": {"signs": city.signs, "is_counted": city.is_counted} if city else None,
    }
    _FORMAT.create(folder, notes)

    _write_fit(model.fit, folder)
    write_parquet(model.sites.table, folder / "predictors")
    write_arrays({"values": model.sites.values, "xy": model.sites.xy}, folder / "sites")
    if city:
        write_parquet(city.roads, folder / "roads")
        write_stack(city.stack, folder, packed=True)
        if city.heights is not None:
            write_arrays({"heights": city.heights}, folder / "heights", packed=True)
    return folder


def read_model(source: Source) -> LandUseRegression:
    """Opens a folder that `write_model` or an earlier release wrote."""
    with _FORMAT.open(source) as (folder, stored):
        notes = ModelNotes(**stored["notes"])
        return LandUseRegression(
            notes=notes,
            fit=_read_fit(_FITS[notes.method], stored["fit"], folder),
            sites=_read_sites(stored["predictors"], folder),
            city=_read_land_use(stored["ground"], folder) if stored["ground"] else None,
        )


def _parameter_names(kind: type[Fit]) -> list[str]:
    """The fields of a fit that are arrays or numbers."""
    names = [field.name for field in fields(kind)]
    return [name for name in names if name not in ("name", "columns", "regressor")]


def _write_fit(fit: Fit, folder: Path) -> None:
    arrays = {name: getattr(fit, name) for name in _parameter_names(type(fit))}
    if fit.regressor is not None:
        arrays |= regressor_arrays(fit.regressor, "regressor")
    write_arrays(arrays, folder / "fit")


def _read_fit(kind: type[Fit], stored: dict[str, Any], folder: Path) -> Fit:
    with np.load(folder / "fit.npz") as arrays:
        parameters = {name: read_parameter(arrays, name) for name in _parameter_names(kind)}
        regressor = read_regressor(arrays, "regressor") if "regressor.kind" in arrays else None
    return kind(name=stored["name"], columns=stored["columns"], regressor=regressor, **parameters)


def _read_sites(stored: dict[str, Any], folder: Path) -> Sites:
    predictors = {name: Predictor(**known) for name, known in stored.items()}
    table = pd.read_parquet(folder / "predictors.parquet")
    with np.load(folder / "sites.npz") as arrays:
        return Sites(arrays["values"], table, arrays["xy"], predictors)


def _read_land_use(stored: dict[str, Any], folder: Path) -> LandUse:
    heights = None
    if (folder / "heights.npz").exists():
        with np.load(folder / "heights.npz") as arrays:
            heights = arrays["heights"]
    roads = gpd.read_parquet(folder / "roads.parquet")
    return LandUse(open_stack(folder), roads, stored["signs"], heights, stored["is_counted"])


def _from_format_1(folder: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 holds what was selected but no parameters, so they are fitted as they were then."""
    from urbanloom.air.regression.methods import METHODS  # It is slow to import.

    notes = dict(stored["notes"])
    selection = notes.pop("choice")
    notes["interval_factor"] = notes.pop("interval")
    fit = METHODS[notes["method"]].fit(_read_sites(stored["predictors"], folder), selection)
    _write_fit(fit, folder)

    if stored["ground"]:
        _stack_from_format_1(folder, stored["ground"])
    return stored | {"notes": notes, "fit": {"name": fit.name, "columns": fit.columns}}


def _stack_from_format_1(folder: Path, ground: dict[str, Any]) -> None:
    """Format 1 has one file: the cells that all layers cover, each layer, and then any heights."""
    with np.load(folder / "layers.npz") as arrays:
        is_known, *bands = arrays.values()
    if len(bands) > len(ground["signs"]):
        write_arrays({"heights": bands.pop()}, folder / "heights")

    units = dict.fromkeys(ground["classes"], SHARE) | {POPULATION: PEOPLE_PER_HA}
    stand_ins = None if is_known.all() else ~is_known
    layers = {
        name: Layer(values, units.get(name, ""), stand_ins)
        for name, values in zip(ground["signs"], bands, strict=True)
    }
    grid = Grid(Affine(*ground["transform"]), CRS.from_wkt(ground["crs"]), is_known.shape)
    write_stack(LayerStack(grid, layers, ground["classes"]), folder)


_FORMAT = ModelFormat("air.Train", 2, {1: _from_format_1})
