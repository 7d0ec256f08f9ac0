"""Reads the training inputs, and joins them on time."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import stamp
from urbanloom.thermal.cubes import open_frames
from urbanloom.thermal.layers import ELEVATION, LayerSources, read_layers
from urbanloom.thermal.learning.lessons import Lessons
from urbanloom.thermal.model import TIMELESS, features_of
from urbanloom.thermal.observations import from_maps, from_stations
from urbanloom.thermal.stations import read_stations
from urbanloom.thermal.weather.features import refuse_shifted
from urbanloom.thermal.weather.reading import read_weather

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
) -> tuple[Lessons, list[str]]:
    """Also returns warnings."""
    if stations:
        places = read_features(stations).require("points")
        grid = sources.grid((shapely.get_coordinates(places.geometry), places.crs), cell_m)
        layers = read_layers(sources, grid)
        network = read_stations(temperature, places, grid, layers.values.get(ELEVATION))
        observed = from_stations(network, grid, scratch / "observed")
        warnings = network.warnings
    elif cell_m:
        raise InputError("cell_m is for stations. A model of maps keeps their grid.")
    else:
        with open_frames(temperature) as frames:
            if frames is None:
                raise temperature.error(
                    "it is not a raster. For a table of series, give stations too."
                )
            observed = from_maps(temperature, frames, scratch / "observed")
        layers = read_layers(sources, observed.grid)
        warnings = []
    context, usable = layers.context(observed.grid), layers.known.ravel()[observed.cells]
    if observed.stations is not None and not usable.all():
        warnings.append(
            f"{(~usable).sum()} stations stand where a layer has no data, and are left out."
        )
    if observed.is_timed != bool(weather) or (weather_type and not weather_types):
        raise InputError(
            "Give weather with temperatures over time, none with a lone map, and weather_types with a weather_type."
        )
    if not weather:
        return Lessons(
            observed,
            layers,
            context,
            usable,
            np.zeros(1, int),
            TIMELESS,
            observed.mean_c.to_numpy(np.float32),
            pd.DataFrame(),
        ), warnings

    times = observed.mean_c.index
    read = read_weather(weather, layers.lonlat).complete(times)
    hours = read.hours
    joined = hours.index.intersection(times).sort_values()
    if len(joined) < _LEAST_HOURS:
        spans = (f"{stamp(own.min())} to {stamp(own.max())}" for own in (read.hours.index, times))
        raise weather.error(
            f"it shares {len(joined)} hours with the temperatures, and {_LEAST_HOURS} are needed. They span "
            f"{' and '.join(spans)}."
        )
    refuse_shifted(observed.mean_c.sort_index(), hours["temperature_c"])
    warnings += read.warnings
    warnings += [
        f"{len(times) - len(joined):,} of {len(times):,} hours have no weather, and are left out."
    ] * (len(joined) < len(times))
    joined = _of_type(joined, weather_types, weather_type) if weather_types else joined
    features = features_of(hours, architecture, layers).loc[joined]
    base_c = hours["temperature_c"][joined].to_numpy(np.float32)
    return Lessons(
        observed, layers, context, usable, times.get_indexer(joined), features, base_c, hours
    ), warnings


def _of_type(hours: pd.DatetimeIndex, days: Source, number: int | None) -> pd.DatetimeIndex:
    table = read_table(days)
    starts = table.times("start")[table.numbers("type") == (number or 1)]
    kept = hours[
        hours.isin([start + pd.Timedelta(hours=hour) for start in starts for hour in range(24)])
    ]
    if len(kept) < _LEAST_HOURS:
        raise days.error(
            f"{len(kept)} hours with temperatures are of type {number or 1}, and {_LEAST_HOURS} are needed. Use fewer "
            "types."
        )
    return kept
