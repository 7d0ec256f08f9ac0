"""What a model is told of each place, and of each hour."""

import numpy as np
import pandas as pd
from scipy import ndimage

from urbanloom.arrays import Floats
from urbanloom.city.layers import LayerStack
from urbanloom.formats.gaps import filled
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.layers import ELEVATION

_RELIEF_SCALES_M = (200, 600)
# Weather stations and loggers answer at different speeds, so the hours on both sides tell
# something. A positive lag is an earlier hour.
_LAGS_H = {"temperature_c": (-1, 1, 2), "radiation_wm2": (-1, 1)}


def static_features(layers: LayerStack, learnt_grid: Grid) -> Floats:
    """Describe each cell by its layers, its relief and its position.

    The relief is the elevation less its mean over 200 m, and over 600 m. Smoothed versions of the
    other layers would only let a network recognise places, and so overfit.

    Args:
        layers: Their gaps take the nearest value.
        learnt_grid: The grid that the model learnt on. A position is the share of the way down it
            and across it, from 0 to 1.

    Returns:
        Channels of shape (channels, rows, columns): each layer, the relief in metres if there is
        an elevation, and the two positions.
    """
    gapless = {name: filled(values) for name, values in layers.values.items()}
    channels = list(gapless.values())

    if ELEVATION in gapless:
        for scale_m in _RELIEF_SCALES_M:
            surroundings_m = _blur(gapless[ELEVATION], scale_m / layers.grid.cell_m)
            channels.append(gapless[ELEVATION] - surroundings_m)

    rows, columns = np.indices(layers.grid.shape) + 0.5
    across, down = (~learnt_grid.transform @ layers.grid.transform) @ (columns, rows)
    learnt_rows, learnt_columns = learnt_grid.shape
    channels.append(np.clip(down / learnt_rows, 0, 1))
    channels.append(np.clip(across / learnt_columns, 0, 1))
    return np.array(channels, np.float32)


def weather_features(weather: pd.DataFrame, lon: float) -> pd.DataFrame:
    """Describe each hour by what makes a city differ from its weather.

    Those things are the time of day by the sun, the heat that has lately been stored, and calm.

    Args:
        weather: Hourly weather, as `Weather.hours` has it.
        lon: The city's longitude in degrees, which sets its solar time.

    Returns:
        A row for each hour, and a column for each feature that the weather allows.
    """
    features = {}
    solar_angle = 2 * np.pi * (weather.index.hour + lon / 15) / 24
    for harmonic in (1, 2):
        features[f"sin_{harmonic}"] = np.sin(harmonic * solar_angle)
        features[f"cos_{harmonic}"] = np.cos(harmonic * solar_angle)

    temperature_c = weather["temperature_c"]
    for half_life_h in (1, 4, 16):
        recent_c = _recent_mean(temperature_c, half_life_h)
        features[f"warming_{half_life_h}h"] = temperature_c - recent_c

    for name, lags_h in _LAGS_H.items():
        if name not in weather:
            continue
        for lag_h in lags_h:
            lagged = weather[name].shift(lag_h, freq="h").reindex(weather.index)
            features[f"{name}_{lag_h}h"] = (lagged - weather[name]).fillna(0)

    features.update(weather.items())
    if "rain_mm" in weather:
        features["rain_mm"] = np.log1p(_recent_mean(weather["rain_mm"], 3))
    if "radiation_wm2" in weather:
        for half_life_h in (2, 8):
            features[f"sun_{half_life_h}h"] = _recent_mean(weather["radiation_wm2"], half_life_h)
    if "wind_ms" in weather:
        features["calm"] = 1 / (1 + _recent_mean(weather["wind_ms"], 1))
        features["calm_cooling"] = features["calm"] * features["warming_4h"].clip(upper=0)
    return pd.DataFrame(features, weather.index)


def _recent_mean(values: pd.Series, half_life_h: float) -> pd.Series:
    """The exponentially weighted mean up to each hour."""
    return values.ewm(halflife=pd.Timedelta(hours=half_life_h), times=values.index).mean()


def _blur(layer: Floats, sigma_cells: float) -> Floats:
    """Three box filters come close to a Gaussian, in a time that does not grow with its width."""
    box_cells = 2 * round(sigma_cells - 0.25) + 1
    for _ in range(3):
        layer = ndimage.uniform_filter(layer, box_cells, mode="reflect")
    return layer
