"""A trained model of air temperature, and its folder. Opening one needs no fitting or torch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from affine import Affine
from pyproj import CRS

from urbanloom.arrays import Floats, Ints
from urbanloom.city.layers import SHARE, Layer, LayerStack, open_stack, write_stack
from urbanloom.city.weather.reading import read_weather
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_parquet
from urbanloom.learning.stored import ModelFormat
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.delgado_enales import PatchPredictor, lagged_weather
from urbanloom.thermal.features import weather_features
from urbanloom.thermal.layers import ELEVATION
from urbanloom.thermal.predictors import FactoredPredictor, Network, Predictor

# The architectures.
SLIM = "slim"
LINEAR = "linear"
THESIS = "thesis"

# The networks, by the names of their files. The thesis's architecture has only the last.
PATTERNS = "patterns"
WEIGHTS = "weights"
PATCH_NETWORK = "network"

DAY_PARTS = 8
# A lone map has no weather, so its one hour has one constant feature.
_NO_FEATURES = pd.DataFrame({"nothing": [0.0]})


@dataclass(frozen=True)
class ModelNotes:
    """What model.json says of a model.

    Attributes:
        architecture: SLIM, LINEAR or THESIS.
        members: How many networks the model is the mean of.
        widths_k: Half the width of a value's 90% interval, for each three hours of the day in UTC.
        mean_c: The level that a model of a lone map adds its residual to.
        layer_ranges: The least and the greatest value of each layer in the places learnt from.
        weather_ranges: The same of each variable of the weather. A lone map has none.
        jackknife_groups: For a linear model, how many refits it keeps. Its network gives their
            weights after the model's own.
    """

    architecture: str
    members: int
    widths_k: list[float]
    mean_c: float
    layer_ranges: dict[str, list[float]]
    weather_ranges: dict[str, list[float]]
    jackknife_groups: int = 0

    def network_names(self) -> list[str]:
        """The networks that such a model has."""
        return [PATCH_NETWORK] if self.architecture == THESIS else [PATTERNS, WEIGHTS]


@dataclass(frozen=True, eq=False)
class TemperatureModel:
    """All that is needed to map a city's air temperature.

    Attributes:
        notes: Its architecture, intervals and ranges.
        layers: The ground that it learnt on.
        weather: The hourly weather that it learnt with. It is empty for a lone map.
        onnx: Each network's file, by name.
    """

    notes: ModelNotes
    layers: LayerStack
    weather: pd.DataFrame
    onnx: Mapping[str, bytes]

    @cached_property
    def is_timed(self) -> bool:
        """Whether it learnt from temperatures over time, and not from a lone map."""
        return bool(self.notes.weather_ranges)

    def read_weather(self, source: Source) -> pd.DataFrame:
        """Read other weather, keeping the hours that have every variable that the model needs."""
        if not self.is_timed:
            raise source.error("the model learnt from a lone map, so it takes no weather.")

        hours = read_weather(source, self.layers.lonlat).hours
        lacking = [name for name in self.weather if name not in hours]
        if lacking:
            raise source.error(f"it lacks {some(lacking, 10)}, which the model learnt with.")

        hours = hours[self.weather.columns].dropna()
        if hours.empty:
            raise source.error(f"no hour in it has all of {some(self.weather, 10)}.")
        return hours


def hourly_features(weather: pd.DataFrame, architecture: str, layers: LayerStack) -> pd.DataFrame:
    """What an architecture is told of each hour. Empty weather stands for a lone map."""
    if weather.empty:
        return _NO_FEATURES
    if architecture == THESIS:
        return lagged_weather(weather)
    lon, _ = layers.lonlat
    return weather_features(weather, lon)


def make_predictor(networks: Mapping[str, Network], static: Floats, layer_count: int) -> Predictor:
    """Make some networks ready for the ground that these static features describe."""
    if PATCH_NETWORK in networks:
        return PatchPredictor(static[:layer_count], networks[PATCH_NETWORK])
    return FactoredPredictor.over(static, networks[PATTERNS], networks[WEIGHTS])


def day_part(times: pd.Index) -> Ints:
    """Which three hours of the day each time lies in. A lone map counts as the first."""
    if not isinstance(times, pd.DatetimeIndex):
        return np.zeros(len(times), int)
    return np.asarray(times.hour * DAY_PARTS // 24)


def _store_layers_as_a_stack(folder: Path, stated: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the layers in one array, and their grid and classes in model.json."""
    with np.load(folder / "layers.npz") as arrays:
        bands = arrays["layers"]
    _, rows, columns = bands.shape
    grid = Grid(Affine(*stated["transform"]), CRS.from_wkt(stated["crs"]), (rows, columns))

    units = {ELEVATION: "m"} | dict.fromkeys(stated["classes"], SHARE)
    layers = {}
    for name, values in zip(stated["notes"]["layer_ranges"], bands, strict=True):
        layers[name] = Layer(values, units.get(name, ""))
    write_stack(LayerStack(grid, layers, stated["classes"]), folder)
    return {"notes": stated["notes"]}


FORMAT = ModelFormat("thermal.Train", version=2, migrations={1: _store_layers_as_a_stack})


def write_model(model: TemperatureModel, folder: Path) -> Path:
    """Store a model in a new folder, and return that."""
    FORMAT.create(folder, {"notes": asdict(model.notes)})
    write_stack(model.layers, folder)
    if model.is_timed:
        write_parquet(model.weather.reset_index(), folder / "weather")
    for name, onnx in model.onnx.items():
        (folder / f"{name}.onnx").write_bytes(onnx)
    return folder


def read_model(source: Source) -> TemperatureModel:
    """Open a model that this release or an earlier one stored."""
    with FORMAT.open(source) as (folder, stated):
        notes = ModelNotes(**stated["notes"])
        weather = pd.DataFrame()
        if notes.weather_ranges:
            weather = pd.read_parquet(folder / "weather.parquet").set_index("time")
        onnx = {name: (folder / f"{name}.onnx").read_bytes() for name in notes.network_names()}
        return TemperatureModel(notes, open_stack(folder), weather, onnx)
