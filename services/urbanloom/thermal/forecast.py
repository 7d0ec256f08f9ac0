"""A model made ready for one set of layers, and then for one weather."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.layers import LayerStack
from urbanloom.errors import InputError
from urbanloom.formats.tables.series import stamp
from urbanloom.spatial.crs import place
from urbanloom.thermal.features import static_features
from urbanloom.thermal.model import TemperatureModel, day_part, hourly_features, make_predictor
from urbanloom.thermal.predictors import Network, Predictor
from urbanloom.thermal.sessions import open_network

# A value may pass the range that was learnt by this share of it before it counts as outside.
_RANGE_TOLERANCE = 0.05
_HOUR_S = 3600


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model with its networks open, on some ground.

    Attributes:
        model: As it was stored.
        layers: The ground to map, which may differ from what the model learnt on.
        networks: By name.
    """

    model: TemperatureModel
    layers: LayerStack
    networks: Mapping[str, Network]

    @classmethod
    def of(cls, model: TemperatureModel, device: str) -> "LoadedModel":
        """Load a model on its own layers. The `device` is auto, cpu or cuda."""
        networks = {name: open_network(onnx, device) for name, onnx in model.onnx.items()}
        return cls(model, model.layers, networks)

    def on(self, layers: LayerStack) -> "LoadedModel":
        """The same model on other ground."""
        return replace(self, layers=layers)

    @cached_property
    def predictor(self) -> Predictor:
        static = static_features(self.layers, self.model.layers.grid)
        return make_predictor(self.networks, static, len(self.layers.layers))

    @cached_property
    def known(self) -> Bools:
        """For each cell, whether it has every layer."""
        return self.layers.known.ravel()

    @cached_property
    def outside(self) -> Bools:
        """For each cell, whether it is unlike any that the model learnt from, or off its grid."""
        is_unlike = _beyond(self.layers.values, self.model.notes.layer_ranges).ravel()
        grid = self.layers.grid
        learnt_grid = self.model.layers.grid
        if grid != learnt_grid:
            is_unlike |= learnt_grid.cells(grid.middles(), grid.crs) < 0
        return is_unlike

    def locate(self, lon: Floats, lat: Floats) -> Ints:
        """The cell of each point. A point where the model has no layers is refused."""
        grid = self.layers.grid
        cells = grid.cells(grid.from_degrees(lon, lat), grid.crs)
        is_lost = (cells < 0) | ~self.known[cells]
        if is_lost.any():
            first = is_lost.argmax()
            raise InputError(
                f"points[{first}], at lat {lat[first]:g}, lon {lon[first]:g}, is not on the "
                f"model's layers. They lie around {place(grid.corners, grid.crs)}."
            )
        return cells


@dataclass(frozen=True, eq=False)
class Forecast:
    """A loaded model under some weather.

    Each array has a row for each hour of the weather, or one row for a model of a lone map.

    Attributes:
        loaded: The model, and the ground that it maps.
        weather: Hourly. It is empty for a lone map.
        features: What the model is told of each hour.
        base_c: The temperature that the model adds its residual to.
        state: What the predictor needs of each hour.
        width_k: Half the width of a value's 90% interval.
        outside: Whether the weather is unlike any that the model learnt from.
    """

    loaded: LoadedModel
    weather: pd.DataFrame
    features: Floats
    base_c: Floats
    state: Floats
    width_k: Floats
    outside: Bools

    @classmethod
    def of(cls, loaded: LoadedModel, weather: pd.DataFrame | None = None) -> "Forecast":
        """Prepare for some weather, which by default is what the model learnt with."""
        notes = loaded.model.notes
        if weather is None:
            weather = loaded.model.weather

        if weather.empty:
            base_c = np.array([notes.mean_c])
            outside = np.zeros(1, bool)
        else:
            base_c = weather["temperature_c"].to_numpy()
            outside = _beyond(weather, notes.weather_ranges)

        table = hourly_features(weather, notes.architecture, loaded.model.layers)
        features = table.to_numpy(np.float32)
        state = loaded.predictor.state(features, base_c)
        width_k = np.array(notes.widths_k)[day_part(table.index)]
        return cls(loaded, weather, features, base_c, state, width_k, outside)

    @property
    def is_timed(self) -> bool:
        return self.loaded.model.is_timed

    def rows(self, seconds: Sequence[int]) -> list[int]:
        """The rows of the hours that hold some times, which are in seconds since 1970 UTC."""
        if not self.is_timed:
            if seconds:
                raise InputError("The model learnt from a lone map, so it takes no times.")
            return [0]
        if not seconds:
            raise InputError("Give times.")

        try:
            return [self._row_of_hour[second // _HOUR_S] for second in seconds]
        except KeyError as error:
            (hour,) = error.args
            first, last = map(stamp, self.weather.index[[0, -1]])
            raise InputError(
                f"The weather lacks {np.datetime64(_HOUR_S * hour, 's')}Z. "
                f"It runs from {first} to {last}, perhaps with gaps."
            ) from None

    def between(self, start_s: int | None, end_s: int | None) -> list[int]:
        """The rows from a start to an end, both included, in seconds since 1970 UTC.

        With both given, the weather must have every hour. Otherwise it may have gaps.
        """
        if not self.is_timed:
            return self.rows([second for second in (start_s, end_s) if second is not None])

        first = 0 if start_s is None else self.rows([start_s])[0]
        last = len(self.state) - 1 if end_s is None else self.rows([end_s])[0]
        if last < first:
            raise InputError("end is before start.")
        if start_s is None or end_s is None:
            return list(range(first, last + 1))
        return self.rows(range(start_s - start_s % _HOUR_S, end_s + 1, _HOUR_S))

    def weather_in(self, rows: Sequence[int]) -> pd.DataFrame:
        """The weather of some rows. It is empty for a lone map."""
        return self.weather.iloc[list(rows)] if self.is_timed else self.weather

    def maps(self, rows: Sequence[int]) -> Iterator[Floats]:
        """The temperature in °C for each of some rows, with NaN where a layer has no data."""
        loaded = self.loaded
        for row in rows:
            (temperature_c,) = loaded.predictor.at(self.state[row : row + 1], slice(None))
            temperature_c[~loaded.known] = np.nan
            yield temperature_c.reshape(loaded.layers.grid.shape)

    def names(self, rows: Sequence[int]) -> list[str]:
        """A description for each of those maps, which is its time if it has one."""
        if not self.is_timed:
            return ["temperature"]
        return list(map(stamp, self.weather.index[list(rows)]))

    @cached_property
    def _row_of_hour(self) -> dict[int, int]:
        """By hours since 1970. A point query would notice a look-up through pandas."""
        seconds = self.weather.index.as_unit("s").asi8.tolist()
        return {second // _HOUR_S: row for row, second in enumerate(seconds)}


def _beyond(columns: Mapping[str, Floats], ranges: Mapping[str, Sequence[float]]) -> Bools:
    """Where any of some named arrays of one shape lies clearly beyond its range."""
    is_beyond = []
    for name, (least, most) in ranges.items():
        values = np.asarray(columns[name])
        tolerance = np.float64(_RANGE_TOLERANCE * (most - least))
        is_beyond.append((values < least - tolerance) | (values > most + tolerance))
    return np.asarray(np.any(is_beyond, axis=0))
