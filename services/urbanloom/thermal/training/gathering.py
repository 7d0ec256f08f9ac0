"""Reads the inputs of training, and joins them on time."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from urbanloom.city.coverage import Area, read_area_to_cover
from urbanloom.city.layers import LayerStack
from urbanloom.city.weather.reading import read_weather
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import stamp
from urbanloom.thermal.features import static_features
from urbanloom.thermal.layers import ELEVATION, LayerSources, read_layers
from urbanloom.thermal.model import hourly_features
from urbanloom.thermal.observations import Observations, from_maps, from_stations
from urbanloom.thermal.stations import read_stations
from urbanloom.thermal.temperature_maps import open_maps
from urbanloom.thermal.training.clocks import refuse_shifted
from urbanloom.thermal.training.training_set import TrainingSet
from urbanloom.thermal.weather_types import HOT_TYPE

_LEAST_HOURS = 48


def gather(
    temperature: Source,
    sources: LayerSources,
    scratch: Path,
    *,
    stations: Source | None = None,
    weather: Source | None = None,
    weather_types: Source | None = None,
    weather_type: int | None = None,
    cell_m: float | None = None,
    architecture: str = "",
) -> tuple[TrainingSet, list[str]]:
    """Read all that a model of air temperature learns from.

    Args:
        temperature: Maps, or with `stations` a table of series.
        sources: The layers of the ground.
        scratch: A folder for a copy of the temperatures, which must last as long as the result.
        stations: Points with a column station.
        weather: It is needed unless the temperature is a lone map.
        weather_types: The days from ClassifyWeather, to learn from one type only.
        weather_type: Which type. By default it is the hot one.
        cell_m: For stations, the side of a cell.
        architecture: It decides which features of the weather are made.

    Returns:
        The training set, and warnings.
    """
    copy = scratch / "observed"
    if stations:
        observed, layers, warnings = _read_stations(temperature, stations, sources, cell_m, copy)
    elif cell_m:
        raise InputError("cell_m is for stations. A model of maps keeps their grid.")
    else:
        observed = _read_maps(temperature, copy)
        layers = read_layers(sources, observed.grid)
        warnings = []

    usable = layers.known.ravel()[observed.cells]
    if observed.are_stations and not usable.all():
        count = (~usable).sum()
        warnings.append(f"{count} stations stand where a layer has no data, and are left out.")
    if observed.is_timed != bool(weather) or (weather_type and not weather_types):
        raise InputError(
            "Give weather with temperatures over time, none with a lone map, "
            "and weather_types with a weather_type."
        )

    if weather:
        hourly, times, weather_warnings = _read_shared_weather(weather, observed, layers)
        warnings += weather_warnings
        if weather_types:
            times = _hours_of_type(times, weather_types, weather_type or HOT_TYPE)
        base_c = hourly["temperature_c"][times]
    else:
        hourly = pd.DataFrame()
        times = observed.mean_c.index
        base_c = observed.mean_c

    training_set = TrainingSet(
        observed=observed,
        layers=layers,
        static=static_features(layers, observed.grid),
        usable=usable,
        hours=observed.mean_c.index.get_indexer(times),
        features=hourly_features(hourly, architecture, layers).loc[times],
        base_c=base_c.to_numpy(np.float32),
        weather=hourly,
    )
    return training_set, warnings


def areas_to_cover(training_set: TrainingSet, stations: Source | None) -> list[Area]:
    """The cells with a temperature; or the cells that any layer covers, and all the stations."""
    grid = training_set.layers.grid
    is_inside = np.zeros(grid.shape, bool)
    if stations is None:
        is_inside.flat[training_set.observed.cells] = True
        return [Area.of_cells(is_inside, grid)]

    for layer in training_set.layers.layers.values():
        is_inside |= layer.known
    return [Area.of_cells(is_inside, grid), read_area_to_cover(stations, "the stations")]


def _read_maps(temperature: Source, copy: Path) -> Observations:
    with open_maps(temperature) as maps:
        if maps is None:
            raise temperature.error("it is not a raster. For a table of series, give stations too.")
        return from_maps(temperature, maps, copy)


def _read_stations(
    temperature: Source, stations: Source, sources: LayerSources, cell_m: float | None, copy: Path
) -> tuple[Observations, LayerStack, list[str]]:
    places = read_features(stations).require("points")
    grid = sources.grid((shapely.get_coordinates(places.geometry), places.crs), cell_m)
    layers = read_layers(sources, grid)
    network = read_stations(temperature, places, grid, layers.values.get(ELEVATION))
    return from_stations(network, grid, copy), layers, network.warnings


def _read_shared_weather(
    source: Source, observed: Observations, layers: LayerStack
) -> tuple[pd.DataFrame, pd.DatetimeIndex, list[str]]:
    """The hourly weather, the hours that it shares with the temperatures, and warnings."""
    times = observed.mean_c.index
    weather = read_weather(source, layers.lonlat).complete(times)
    shared = weather.hours.index.intersection(times).sort_values()
    if len(shared) < _LEAST_HOURS:
        raise source.error(
            f"it shares {len(shared)} hours with the temperatures, and {_LEAST_HOURS} are needed. "
            f"They span {_span(weather.hours.index)} and {_span(times)}."
        )
    refuse_shifted(observed.mean_c.sort_index(), weather.hours["temperature_c"])

    warnings = list(weather.warnings)
    lacking = len(times) - len(shared)
    if lacking:
        warnings.append(f"{lacking:,} of {len(times):,} hours have no weather, and are left out.")
    return weather.hours, shared, warnings


def _span(times: pd.DatetimeIndex) -> str:
    return f"{stamp(times.min())} to {stamp(times.max())}"


def _hours_of_type(times: pd.DatetimeIndex, days: Source, weather_type: int) -> pd.DatetimeIndex:
    table = read_table(days)
    starts = table.times("start")[table.numbers("type") == weather_type]
    is_of_type = np.zeros(len(times), bool)
    for hour in range(24):
        is_of_type |= times.isin(starts + pd.Timedelta(hours=hour))

    if is_of_type.sum() < _LEAST_HOURS:
        raise days.error(
            f"{is_of_type.sum()} hours with temperatures are of type {weather_type}, "
            f"and {_LEAST_HOURS} are needed. Use fewer types."
        )
    return times[is_of_type]
