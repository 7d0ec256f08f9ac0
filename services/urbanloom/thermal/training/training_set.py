"""The temperatures, the ground and the weather that a model learns from, joined on time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.layers import LayerStack
from urbanloom.thermal.observations import Observations


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that a model learns from. Its hours are those that have both temperatures and weather.

    Attributes:
        observed: The temperatures.
        layers: The ground.
        static: The features of each cell, of shape (channels, rows, columns).
        usable: For each observed place, whether it has every layer.
        hours: For each hour, its position among the observations.
        features: A row for each hour, indexed by its time.
        base_c: For each hour, the weather's temperature, or the mean of a lone map.
        weather: All the hourly weather that was read. It is empty for a lone map.
    """

    observed: Observations
    layers: LayerStack
    static: Floats
    usable: Bools
    hours: Ints
    features: pd.DataFrame
    base_c: Floats
    weather: pd.DataFrame

    @cached_property
    def feature_values(self) -> Floats:
        """The features as the networks take them, of shape (hours, features)."""
        return np.asarray(self.features.to_numpy(np.float32))

    @property
    def layer_count(self) -> int:
        """How many of the static channels are the layers themselves. Those come first."""
        return len(self.layers.layers)

    def residuals(self, hours: Ints, first: int = 0, stop: int | None = None) -> Floats:
        """Read how much warmer the places from `first` up to `stop` are than the base.

        Returns:
            Kelvin, of shape (hours, places). It is NaN where nothing was observed, and in places
            that are not usable.
        """
        observed_c = self.observed.read(self.hours[hours], first, stop)
        return np.where(self.usable[first:stop], observed_c - self.base_c[hours, None], np.nan)
