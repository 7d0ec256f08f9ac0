"""The temperatures that a model learns from: those of grid cells, or those of stations."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.formats.source import Source
from urbanloom.formats.tables.series import stamp
from urbanloom.formats.tables.station_checks import Fault
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.stations import StationNetwork
from urbanloom.thermal.temperature_maps import TemperatureMap


@dataclass(frozen=True, eq=False)
class Observations:
    """Temperatures by hour and place. They lie in a file, so that years of maps need no memory.

    Attributes:
        grid: The cells of the model.
        cells: The cell of each place, in rising order. A place is a station, or a cell of a map.
        mean_c: The mean over the places, for each hour in the file. A lone map has no time.
        path: 32-bit temperatures in °C, with all the places of one hour after another.
        stations: The name of each place, if they are stations.
        faults: The readings of stations that failed the checks, and are left out.
    """

    grid: Grid
    cells: Ints
    mean_c: pd.Series
    path: Path
    stations: pd.Index | None = None
    faults: tuple[Fault, ...] = ()

    @property
    def is_timed(self) -> bool:
        return isinstance(self.mean_c.index, pd.DatetimeIndex)

    @property
    def are_stations(self) -> bool:
        return self.stations is not None

    def read(self, hours: Ints, first: int = 0, stop: int | None = None) -> Floats:
        """Read some hours of the places from `first` up to `stop`.

        Returns:
            Temperatures in °C of shape (hours, places), with NaN where nothing was observed.
        """
        if stop is None:
            stop = len(self.cells)
        temperatures_c = np.empty((len(hours), stop - first), np.float32)
        with self.path.open("rb", buffering=0) as file:
            for row, hour in zip(temperatures_c, hours, strict=True):
                file.seek(row.itemsize * (int(hour) * len(self.cells) + first))
                file.readinto(row.data)
        return temperatures_c


def from_maps(source: Source, maps: Iterator[TemperatureMap], path: Path) -> Observations:
    """Copy a source's maps to a scratch file, leaving out those that are entirely blank."""
    times = []
    means_c = []
    grid = None
    with path.open("wb") as file:
        for hourly_map in maps:
            if not np.isfinite(hourly_map.values_c).any():
                continue
            file.write(hourly_map.values_c.tobytes())
            grid = hourly_map.grid
            times.append(hourly_map.time)
            means_c.append(np.nanmean(hourly_map.values_c))

    if grid is None:
        raise source.error("it has no data in any cell.")
    if len(times) > 1 and None in times:
        raise source.error(
            "it has several maps, but not the time of each. "
            "Describe each band by its time in UTC, or pick one with band = 1."
        )
    index = pd.DatetimeIndex(times).as_unit("s") if len(times) > 1 else pd.RangeIndex(1)
    if index.has_duplicates:
        raise source.error(f"it has two maps for {stamp(index[index.duplicated()][0])}.")
    return Observations(grid, np.arange(grid.size), pd.Series(means_c, index), path)


def from_stations(network: StationNetwork, grid: Grid, path: Path) -> Observations:
    """Copy the series of a network of stations to a scratch file."""
    hourly_c = network.hourly_c
    path.write_bytes(hourly_c.to_numpy(np.float32).tobytes())
    return Observations(
        grid=grid,
        cells=network.cells.to_numpy(),
        mean_c=hourly_c.mean(axis=1),
        path=path,
        stations=hourly_c.columns,
        faults=tuple(network.faults),
    )
