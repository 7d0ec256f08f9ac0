"""A model made ready for one set of layers, and one weather."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError
from urbanloom.formats.tables.series import stamp
from urbanloom.spatial.crs import place
from urbanloom.thermal.layers import Layers
from urbanloom.thermal.model import Model, day_part, features_of, make_predictor
from urbanloom.thermal.predictors import Network, Predictor
from urbanloom.thermal.sessions import open_network

_TOLERANCE = 0.05  # Of a range: so little beyond it is not yet outside.


@dataclass(frozen=True, eq=False)
class Town:
    model: Model
    layers: Layers
    networks: Sequence[Network]

    @classmethod
    def of(cls, model: Model, device: str) -> "Town":
        return cls(model, model.layers, [open_network(onnx, device) for onnx in model.onnx])

    def having(self, layers: Layers) -> "Town":
        return replace(self, layers=layers)

    @cached_property
    def predictor(self) -> Predictor:
        context = self.layers.context(self.model.layers.grid)
        return make_predictor(self.model.notes.architecture, self.networks, context, self.layers)

    @cached_property
    def known(self) -> Bools:
        return self.layers.known.ravel()

    @cached_property
    def outside(self) -> Bools:
        """The cells that are unlike any that the model learnt from, or beyond its grid."""
        own, learnt = self.layers.grid, self.model.layers.grid
        unlike = _beyond(self.layers.stack().reshape(-1, own.size).T, self.model.notes.layer_ranges)
        if own != learnt:
            unlike |= learnt.cells(own.middles(), own.crs) < 0
        return unlike

    def locate(self, lon: Floats, lat: Floats) -> Ints:
        grid = self.layers.grid
        cells = grid.cells(grid.from_degrees(lon, lat), grid.crs)
        if (lost := (cells < 0) | ~self.known[cells]).any():
            raise InputError(
                f"points[{lost.argmax()}], at lat {lat[lost][0]:g}, lon {lon[lost][0]:g}, is not on the model's "
                f"layers. They lie around {place(grid.corners, grid.crs)}."
            )
        return cells


@dataclass(frozen=True, eq=False)
class Forecast:
    """Each array has a row for each hour of the weather, or one row for a model of a lone map."""

    town: Town
    weather: pd.DataFrame
    state: Floats
    width_k: Floats
    outside: Bools

    @classmethod
    def of(cls, town: Town, weather: pd.DataFrame | None = None) -> "Forecast":
        """By default, with the weather that the model learnt with."""
        notes, weather = town.model.notes, town.model.weather if weather is None else weather
        features = features_of(weather, notes.architecture, town.model.layers)
        base_c = np.array([notes.mean_c]) if weather.empty else weather["temperature_c"].to_numpy()
        outside = (
            np.zeros(1, bool)
            if weather.empty
            else _beyond(weather.to_numpy(), notes.weather_ranges)
        )
        state = town.predictor.state(features.to_numpy(np.float32), base_c)
        return cls(
            town, weather, state, np.array(notes.widths_k)[day_part(features.index)], outside
        )

    @cached_property
    def _row(self) -> dict[int, int]:
        return {
            second // 3600: row
            for row, second in enumerate(self.weather.index.as_unit("s").asi8.tolist())
        }

    def rows(self, seconds: Sequence[int]) -> list[int]:
        """Of the hours that hold these times."""
        if bool(seconds) != self.town.model.is_timed:
            raise InputError(
                "The model learnt from a lone map, so it takes no times."
                if seconds
                else "Give times."
            )
        try:
            return [self._row[second // 3600] for second in seconds] or [0]
        except KeyError as error:
            first, last = map(stamp, self.weather.index[[0, -1]])
            lacking = np.datetime64(3600 * error.args[0], "s")
            raise InputError(
                f"The weather lacks {lacking}Z. It runs from {first} to {last}, perhaps with gaps."
            ) from None

    def between(self, start_s: int | None, end_s: int | None) -> list[int]:
        """Every hour from start to end, both included. Without both, whichever the weather has."""
        if not self.town.model.is_timed:
            return self.rows([second for second in (start_s, end_s) if second is not None])
        first, last = (
            self.rows([second])[0] if second is not None else end
            for second, end in ((start_s, 0), (end_s, len(self.state) - 1))
        )
        if last < first:
            raise InputError("end is before start.")
        if start_s is None or end_s is None:
            return list(range(first, last + 1))
        return self.rows(range(start_s - start_s % 3600, end_s + 1, 3600))

    def maps(self, rows: Sequence[int]) -> Iterator[Floats]:
        town = self.town
        for row in rows:
            values = town.predictor.at(self.state[row : row + 1], slice(None))[0]
            values[~town.known] = np.nan
            yield values.reshape(town.layers.grid.shape)

    def names(self, rows: Sequence[int]) -> list[str]:
        return (
            list(map(stamp, self.weather.index[list(rows)]))
            if self.town.model.is_timed
            else ["temperature"]
        )


def _beyond(values: Floats, ranges: dict[str, list[float]]) -> Bools:
    least, most = np.array(list(ranges.values())).T
    return np.asarray(
        (
            (values < least - _TOLERANCE * (most - least))
            | (values > most + _TOLERANCE * (most - least))
        ).any(axis=1)
    )
