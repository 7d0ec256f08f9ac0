"""What a spell of hours comes to in each cell: its mean, its peak and its strain on people."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import thermofeel

from urbanloom.arrays import Bools, Floats
from urbanloom.city.weather.humidity import dew_point_c
from urbanloom.formats.units import conversion

TROPICAL_NIGHT_C = 20
GREAT_DISCOMFORT = 40  # On the humidex scale of Environment Canada.
# A night has the 13 whole hours from 18:00 to 06:00 by the sun.
_DUSK_H = 18
_NIGHT_HOURS = 13


class HeatStress:
    """Sums up maps of temperature an hour at a time, so that they need not all be in memory.

    Attributes:
        hours: How many maps it has taken in.
        nights: How many whole nights those hold.
    """

    def __init__(self, weather: pd.DataFrame, lon: float, shape: tuple[int, ...]) -> None:
        """Start with no maps.

        Args:
            weather: A row for each map to come, in order. It is empty for a lone map.
            lon: The city's longitude in degrees, which sets its solar time.
            shape: That of each map.
        """
        self.hours = 0
        self.nights = 0
        self._weather = weather
        self._utc_to_since_dusk = pd.Timedelta(hours=round(lon / 15) - _DUSK_H)
        self._total_c = np.zeros(shape)
        self._bands: dict[str, Floats] = {}
        self._hours_tonight = 0
        self._warm_hours_tonight = np.zeros(shape, np.int8)

    def add(self, temperature_c: Floats) -> None:
        """Take in the next hour's map."""
        self._total_c += temperature_c
        if len(self._weather):
            hour = self._weather.iloc[self.hours]
            self._keep_greatest("max_c", temperature_c)
            if "humidity_gkg" in hour:
                felt = humidex(temperature_c, hour["humidity_gkg"])
                self._keep_greatest("max_humidex", felt)
                self._count("discomfort_hours", felt >= GREAT_DISCOMFORT)
            self._follow_night(hour.name, temperature_c)
        self.hours += 1

    def adding(self, maps: Iterable[Floats]) -> Iterator[Floats]:
        """Take in each map as it passes on its way to a file."""
        for temperature_c in maps:
            self.add(temperature_c)
            yield temperature_c

    @property
    def mean_c(self) -> Floats:
        """Each cell's mean over the hours."""
        return self._total_c / self.hours

    def bands(self) -> dict[str, Floats]:
        """The measures of stress that the weather allows, by name.

        Returns:
            Maps of max_c, the highest temperature; tropical_nights, the nights that stay at 20 °C
            or more, if there is a whole night; and with humidity, max_humidex and
            discomfort_hours, the hours with a humidex of 40 or more. A lone map has none.
        """
        is_blank = np.isnan(self._total_c)
        return {name: np.where(is_blank, np.nan, self._bands[name]) for name in sorted(self._bands)}

    def _follow_night(self, time: pd.Timestamp, temperature_c: Floats) -> None:
        since_dusk_h = (time + self._utc_to_since_dusk).hour
        if since_dusk_h == 0:
            self._hours_tonight = 0
            self._warm_hours_tonight[:] = 0

        # A night counts only if none of its hours is missing.
        if since_dusk_h != self._hours_tonight or since_dusk_h >= _NIGHT_HOURS:
            return
        self._hours_tonight += 1
        self._warm_hours_tonight += (temperature_c >= TROPICAL_NIGHT_C).astype(np.int8)
        if self._hours_tonight == _NIGHT_HOURS:
            self._count("tropical_nights", self._warm_hours_tonight == _NIGHT_HOURS)
            self.nights += 1

    def _keep_greatest(self, name: str, values: Floats) -> None:
        self._bands[name] = np.maximum(self._bands.get(name, values), values)

    def _count(self, name: str, is_counted: Bools) -> None:
        self._bands[name] = self._bands.get(name, 0) + is_counted.astype(float)


def humidex(temperature_c: Floats, humidity_gkg: Floats) -> Floats:
    """Find how hot humid air feels, as T + 0.5555 (e - 10), by thermofeel.

    The vapour pressure e, in hPa, is that of the weather, but never above saturation in a cell.

    Args:
        temperature_c: The air temperature T in each cell.
        humidity_gkg: The weather's specific humidity.

    Returns:
        The humidex, which is read like degrees Celsius, in the shape of the temperatures.
    """
    dew_c = np.minimum(dew_point_c(humidity_gkg), temperature_c)
    _, to_kelvin = conversion("°C", "K")
    humidex_k = thermofeel.calculate_humidex(temperature_c + to_kelvin, dew_c + to_kelvin)
    return np.asarray(humidex_k - to_kelvin)
