"""The methods of Delgado-Enales (2024), chapter 4: the network's use, and the index of hotspots.

The network itself, and its training, are in training/delgado_enales.py.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import ndimage

from urbanloom.arrays import Floats, Ints
from urbanloom.thermal.predictors import Network

PATCH_CELLS = 32
PERCENTILES = (10, 30, 50, 70, 90, 95)
_HALF_PATCH = PATCH_CELLS // 2
_PATCHES_AT_ONCE = 64
_INDEX_WINDOW_CELLS = 5
# The index divides by the temperature in Celsius, so it breaks down near zero.
_LEAST_INDEXED_C = 5


def lagged_weather(weather: pd.DataFrame) -> pd.DataFrame:
    """Each variable in the hour and in the two before. The hour stands in for a missing one."""
    parts = [weather]
    for lag_h in (1, 2):
        earlier = weather.shift(lag_h, freq="h").reindex(weather.index).fillna(weather)
        parts.append(earlier.add_suffix(f"_{lag_h}h"))
    return pd.concat(parts, axis=1)


@dataclass(frozen=True, eq=False)
class PatchPredictor:
    """Runs the network on patches that overlap by half and fade into each other.

    Its methods are those of `predictors.Predictor`.

    Attributes:
        layers: Of shape (layers, rows, columns), without gaps.
        network: From patches and their weather to temperatures in °C.
    """

    layers: Floats
    network: Network
    affordable_hours: int = 8

    def state(self, features: Floats, base_c: Floats) -> Floats:
        return features

    def at(self, state: Floats, cells: Ints | slice) -> Floats:
        _, rows, columns = self.layers.shape
        down, across = np.divmod(np.arange(rows * columns)[cells], columns)
        margins = (_HALF_PATCH, PATCH_CELLS)
        padded = np.pad(self.layers, [(0, 0), margins, margins], "edge")
        corners = _corners_of_patches_over(down, across)

        temperatures_c = np.empty((len(state), len(down)), np.float32)
        for hour, weather in enumerate(state):
            blended_c = self._blend(padded, corners, weather)
            temperatures_c[hour] = blended_c[down + _HALF_PATCH, across + _HALF_PATCH]
        return temperatures_c

    def member_means(self, state: Floats, members: int) -> Floats:
        total_c = sum(self.at(hour[None], slice(None)) for hour in state)
        return np.asarray(total_c / len(state))

    def _blend(self, padded: Floats, corners: Ints, weather: Floats) -> Floats:
        """The four patches over a cell have weights that add up to 1, since sin² + cos² does."""
        fade = np.sin(np.pi * (np.arange(PATCH_CELLS) + 0.5) / PATCH_CELLS) ** 2
        weights = np.outer(fade, fade)

        total_c = np.zeros(padded.shape[1:])
        for batch in np.array_split(corners, len(corners) // _PATCHES_AT_ONCE + 1):
            windows = [patch_window(top, left) for top, left in batch]
            patches = np.array([padded[:, *window] for window in windows])
            predicted_c = self.network(patches, np.tile(weather, (len(batch), 1)))
            for window, patch_c in zip(windows, predicted_c, strict=True):
                total_c[window] += patch_c * weights
        return total_c


def patch_window(top: int, left: int) -> tuple[slice, slice]:
    """The rows and the columns of the patch with this corner."""
    return slice(top, top + PATCH_CELLS), slice(left, left + PATCH_CELLS)


def _corners_of_patches_over(down: Ints, across: Ints) -> Ints:
    """The top and left, in the padded layers, of every patch that holds one of these cells."""
    quarters = np.unique(np.column_stack([down, across]) // _HALF_PATCH, axis=0)
    shifted = [quarters + step for step in ((0, 0), (0, 1), (1, 0), (1, 1))]
    return np.asarray(_HALF_PATCH * np.unique(np.concatenate(shifted), axis=0))


def hotspot_index(temperature_c: Floats) -> Floats:
    """Find the index 100 (T - M) / T, where M is the mean of the other cells of a 5 by 5 window.

    Args:
        temperature_c: The map T in °C, of shape (rows, columns), with NaN where it has no data.

    Returns:
        The index in percent. It is NaN under 5 °C, and where a cell has no neighbour.
    """
    total_c = _sum_of_neighbours(np.nan_to_num(temperature_c.astype(float)))
    neighbours = _sum_of_neighbours(np.isfinite(temperature_c).astype(float))

    is_defined = (temperature_c >= _LEAST_INDEXED_C) & (neighbours > 0.5)
    ratio = total_c / np.where(is_defined, neighbours * temperature_c, 1)
    return np.asarray(np.where(is_defined, 100 * (1 - ratio), np.nan))


def _sum_of_neighbours(values: Floats) -> Floats:
    window_mean = ndimage.uniform_filter(values, _INDEX_WINDOW_CELLS, mode="constant")
    return np.asarray(_INDEX_WINDOW_CELLS**2 * window_mean - values)


@dataclass(frozen=True)
class IndexPercentiles:
    """Collects the index of many maps, and gives its percentiles over days for each hour of day.

    Attributes:
        by_hour: The index of each map in percent, by an hour such as "15:00Z".
    """

    by_hour: dict[str, list[Floats]] = field(default_factory=dict)

    def add(self, time: pd.Timestamp | None, temperature_c: Floats) -> None:
        """Take in one map, which may have no time."""
        hour = f"{time:%H}:00Z" if time else ""
        index_pct = hotspot_index(temperature_c).astype(np.float16)
        self.by_hour.setdefault(hour, []).append(index_pct)

    def names(self) -> list[str]:
        """The name of each of the `bands`, such as "15:00Z p90"."""
        names = []
        for hour in sorted(self.by_hour):
            names += [f"{hour} p{percentile}".strip() for percentile in self._percentiles(hour)]
        return names

    def bands(self) -> Iterator[Floats]:
        """A map in percent for each hour and percentile. np.nanpercentile is far slower."""
        for hour in sorted(self.by_hour):
            ordered = np.sort(self.by_hour[hour], axis=0).astype(np.float32)  # NaN comes last.
            last_rank = np.maximum(np.isfinite(ordered).sum(axis=0, keepdims=True) - 1, 0)
            for percentile in self._percentiles(hour):
                rank = last_rank * percentile / 100
                below = np.take_along_axis(ordered, np.floor(rank).astype(int), axis=0)
                above = np.take_along_axis(ordered, np.ceil(rank).astype(int), axis=0)
                yield (below + (above - below) * (rank % 1)).squeeze(axis=0)

    def _percentiles(self, hour: str) -> Sequence[int]:
        return PERCENTILES if len(self.by_hour[hour]) > 1 else (50,)
