"""Writes a city's maps of temperature and heat stress, with or without changes to its ground."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.city.changes import Change
from urbanloom.city.indicators import write_indicators
from urbanloom.errors import LimitError
from urbanloom.formats.rasters.writing import write_raster
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.indicators import heat_indicators, make_learnt_changes
from urbanloom.thermal.margins import change_margins
from urbanloom.thermal.stress import HeatStress

MAX_MAP_HOURS = 8784
MAX_MAP_VALUES = 2_000_000_000


@dataclass(frozen=True)
class WrittenMaps:
    """The outputs of `write_maps`. See the response of thermal.Map for each.

    Attributes:
        files: temperature, mean, outside and indicators; and stress and change_margin where the
            weather and the model allow.
        hours: How many were mapped.
        mean_c: Over all cells and hours.
        half_interval_k: Of a single value's 90% interval, on average.
        outside_share: The share of cells that are unlike any that the model learnt from.
        outside_hours: How many hours have weather unlike any that the model learnt from.
        nights: How many whole nights the hours hold.
        greatest: The greatest value in each band of stress.
        warnings: What a user should know of the changes.
    """

    files: dict[str, Path]
    hours: int
    mean_c: float
    half_interval_k: float
    outside_share: float
    outside_hours: int
    nights: int
    greatest: dict[str, float]
    warnings: list[str]


def write_maps(
    today: LoadedModel,
    folder: Path,
    *,
    weather: pd.DataFrame | None = None,
    start_s: int | None = None,
    end_s: int | None = None,
    changes: Sequence[Change] = (),
) -> WrittenMaps:
    """Map the air temperature hour by hour, and sum it up.

    Args:
        today: The model, on the ground as it is.
        folder: Where the files go.
        weather: Hourly weather. By default it is what the model learnt with.
        start_s: The first hour, in seconds since 1970 UTC. By default it is the weather's first.
        end_s: The last hour. By default it is the weather's last.
        changes: Changes of cover. The maps show the city after them, and the margins are those of
            the difference from `today`.

    Returns:
        The files, and the figures that sum them up.
    """
    changed = make_learnt_changes(today, changes) if changes else None
    loaded = changed.loaded if changed else today
    grid = loaded.layers.grid
    forecast = Forecast.of(loaded, weather)
    rows = forecast.between(start_s, end_s)
    if len(rows) > MAX_MAP_HOURS or len(rows) * grid.size > MAX_MAP_VALUES:
        raise LimitError(
            f"A map may have {MAX_MAP_HOURS:,} hours and {MAX_MAP_VALUES:,} values. "
            "Give a shorter start and end."
        )

    lon, _ = loaded.layers.lonlat
    stress = HeatStress(forecast.weather_in(rows), lon, grid.shape)
    hourly_c = stress.adding(forecast.maps(rows))
    names = forecast.names(rows)
    files = {"temperature": write_raster(hourly_c, names, grid, folder / "temperature", "degC")}

    mean_c = stress.mean_c
    bands = stress.bands()
    outside = np.where(loaded.known, loaded.outside, np.nan).reshape(grid.shape)
    files["mean"] = write_raster([mean_c], ["mean"], grid, folder / "mean", "degC")
    files["outside"] = write_raster([outside], ["outside"], grid, folder / "outside")
    if bands:
        files["stress"] = write_raster(bands.values(), list(bands), grid, folder / "stress")

    margins = change_margins(today, forecast, rows) if changed else None
    if margins:
        name = "change_margin"
        files[name] = write_raster([margins.cells_k], [name], grid, folder / name, "K")
    measures = heat_indicators({"mean_c": mean_c, **bands}, changed, margins)
    files["indicators"] = write_indicators(measures, folder)

    return WrittenMaps(
        files=files,
        hours=len(rows),
        mean_c=float(np.nanmean(mean_c)),
        half_interval_k=float(forecast.width_k[rows].mean()),
        outside_share=float(np.nanmean(outside)),
        outside_hours=int(forecast.outside[rows].sum()),
        nights=stress.nights,
        greatest={name: float(np.nanmax(band)) for name, band in bands.items()},
        warnings=changed.warnings if changed else [],
    )
