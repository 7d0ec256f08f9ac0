"""A trained model of air temperature, and its folder. Using it needs no torch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from affine import Affine
from pyproj import CRS

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays, write_parquet
from urbanloom.learning.stored import ModelFormat
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.layers import Layers
from urbanloom.thermal.predictors import Factored, Network, Patched, Predictor
from urbanloom.thermal.weather.features import recent_hours, state_of_the_air
from urbanloom.thermal.weather.reading import read_weather

FORMAT = ModelFormat("thermal.Train", version=1)
SLIM, THESIS, LINEAR = "slim", "thesis", "linear"
DAY_PARTS = 8
TIMELESS = pd.DataFrame({"nothing": [0.0]})  # The features of a lone map.
_FILES = {SLIM: ("patterns", "weights"), LINEAR: ("patterns", "weights"), THESIS: ("network",)}


@dataclass(frozen=True)
class Notes:
    architecture: str
    members: int
    widths_k: list[float]  # Half of a 90% interval, for each part of the day.
    mean_c: float  # What a model of a lone map adds its residual to.
    layer_ranges: dict[str, list[float]]  # The least and the greatest that it learnt from.
    weather_ranges: dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Model:
    notes: Notes
    layers: Layers
    weather: pd.DataFrame  # What it learnt with. Empty for a lone map.
    onnx: list[bytes]

    @cached_property
    def is_timed(self) -> bool:
        return bool(self.notes.weather_ranges)

    def read_weather(self, source: Source) -> pd.DataFrame:
        """Other weather, with the variables that the model needs."""
        if not self.is_timed:
            raise source.error("the model learnt from a lone map, so it takes no weather.")
        hours = read_weather(source, self.layers.lonlat).hours
        if lacking := [name for name in self.weather if name not in hours]:
            raise source.error(f"it lacks {some(lacking, 10)}, which the model learnt with.")
        if not len(hours := hours[self.weather.columns].dropna()):
            raise source.error(f"no hour in it has all of {some(self.weather, 10)}.")
        return hours


def features_of(weather: pd.DataFrame, architecture: str, layers: Layers) -> pd.DataFrame:
    if weather.empty:
        return TIMELESS
    return (
        recent_hours(weather)
        if architecture == THESIS
        else state_of_the_air(weather, layers.lonlat[0])
    )


def make_predictor(
    architecture: str, networks: Sequence[Network], context: Floats, layers: Layers
) -> Predictor:
    if architecture == THESIS:
        return Patched(context[: len(layers.values)], networks[0])
    return Factored.over(context, *networks)


def day_part(times: pd.Index) -> Ints:
    return (
        np.asarray(times.hour * DAY_PARTS // 24)
        if isinstance(times, pd.DatetimeIndex)
        else np.zeros(len(times), int)
    )


def write_model(model: Model, folder: Path) -> Path:
    grid, classes = (
        model.layers.grid,
        {name: list(model.layers.classes[name]) for name in sorted(model.layers.classes)},
    )
    placed = {"transform": grid.transform[:6], "crs": grid.crs.to_wkt(), "classes": classes}
    FORMAT.create(folder, {**placed, "notes": asdict(model.notes)})
    write_arrays({"layers": model.layers.stack()}, folder / "layers")
    if model.is_timed:
        write_parquet(model.weather.reset_index(), folder / "weather")
    for name, onnx in zip(_FILES[model.notes.architecture], model.onnx, strict=True):
        (folder / f"{name}.onnx").write_bytes(onnx)
    return folder


def read_model(source: Source) -> Model:
    with FORMAT.open(source) as (folder, stated):
        notes = Notes(**stated["notes"])
        with np.load(folder / "layers.npz") as arrays:
            stack = arrays["layers"]
        grid = Grid(Affine(*stated["transform"]), CRS.from_wkt(stated["crs"]), stack.shape[1:])
        layers = Layers(grid, dict(zip(notes.layer_ranges, stack, strict=True)), stated["classes"])
        weather = (
            pd.read_parquet(folder / "weather.parquet").set_index("time")
            if notes.weather_ranges
            else pd.DataFrame()
        )
        return Model(
            notes,
            layers,
            weather,
            [(folder / f"{name}.onnx").read_bytes() for name in _FILES[notes.architecture]],
        )
