"""What a spell of hours comes to in each cell: its mean, its peak and its strain on people."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import thermofeel

from urbanloom.arrays import Floats
from urbanloom.formats.units import conversion
from urbanloom.thermal.weather.reading import dew_point_c

TROPICAL_C = 20
GREAT_DISCOMFORT = 40  # On the humidex scale of Environment Canada.
_DUSK_H, _NIGHT_H = 18, 13  # By the sun, from 18:00 to 06:00.


class Spell:
    """Fed with maps as they pass on their way to a file."""

    def __init__(self, weather: pd.DataFrame, lon: float, shape: tuple[int, int]) -> None:
        self._weather, self._ahead = weather, pd.Timedelta(hours=round(lon / 15) - _DUSK_H)
        self._total, self._count = np.zeros(shape), 0
        self._warm_hours, self._dark_hours = np.zeros(shape, np.int8), 0
        self._bands: dict[str, Floats] = {}
        self.nights = 0

    def passing(self, maps: Iterable[Floats]) -> Iterator[Floats]:
        for values_c in maps:
            self._total += values_c
            if len(self._weather):
                self._add(self._weather.iloc[self._count], values_c)
            self._count += 1
            yield values_c

    @property
    def mean_c(self) -> Floats:
        return self._total / self._count

    def stress(self) -> dict[str, Floats]:
        """Only what the weather allows: nights that are whole, and the humidex where there is humidity."""
        return {
            name: np.where(np.isnan(self._total), np.nan, band)
            for name, band in sorted(self._bands.items())
        }

    def _add(self, hour: pd.Series, values_c: Floats) -> None:
        bands = self._bands
        bands["max_c"] = np.maximum(bands.get("max_c", values_c), values_c)
        if "humidity_gkg" in hour:
            dew_c = np.minimum(dew_point_c(hour["humidity_gkg"]), values_c)
            _, to_kelvin = conversion("°C", "K")
            humidex = (
                thermofeel.calculate_humidex(values_c + to_kelvin, dew_c + to_kelvin) - to_kelvin
            )
            bands["max_humidex"] = np.maximum(bands.get("max_humidex", humidex), humidex)
            bands["discomfort_hours"] = bands.get("discomfort_hours", 0) + 1.0 * (
                humidex >= GREAT_DISCOMFORT
            )
        if (since_dusk_h := (hour.name + self._ahead).hour) == 0:
            self._warm_hours[:], self._dark_hours = 0, 0
        if since_dusk_h == self._dark_hours < _NIGHT_H:
            self._warm_hours += values_c >= TROPICAL_C
            self._dark_hours += 1
            if self._dark_hours == _NIGHT_H:
                bands["tropical_nights"] = bands.get("tropical_nights", 0) + 1.0 * (
                    self._warm_hours == _NIGHT_H
                )
                self.nights += 1
