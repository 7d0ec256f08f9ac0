"""The temperatures that a model learns from: of grid cells or of stations."""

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
from urbanloom.thermal.cubes import Frame
from urbanloom.thermal.stations import Stations


@dataclass(frozen=True, eq=False)
class Observations:
    """They lie in a file, an hour after the other, so that years of maps need no memory."""

    grid: Grid
    cells: Ints  # Of each place, in order.
    mean_c: pd.Series  # For each hour in the file. A lone map has no time.
    path: Path
    stations: pd.Index | None = None
    faults: tuple[Fault, ...] = ()  # Of the stations. Those readings are left out.

    @property
    def is_timed(self) -> bool:
        return isinstance(self.mean_c.index, pd.DatetimeIndex)

    def read(self, hours: Ints, first: int = 0, stop: int | None = None) -> Floats:
        """By hour and place, for a run of places. NaN where nothing was observed."""
        values = np.empty(
            (len(hours), (len(self.cells) if stop is None else stop) - first), np.float32
        )
        with self.path.open("rb", buffering=0) as file:
            for row, hour in zip(values, hours, strict=True):
                file.seek(4 * (int(hour) * len(self.cells) + first))
                file.readinto(row.data)
        return values


def from_maps(source: Source, frames: Iterator[Frame], path: Path) -> Observations:
    times, means, grid = [], [], None
    with path.open("wb") as file:
        for frame in (frame for frame in frames if np.isfinite(frame.values_c).any()):
            file.write(frame.values_c.tobytes())
            grid = frame.grid
            times.append(frame.time)
            means.append(np.nanmean(frame.values_c))
    if grid is None:
        raise source.error("it has no data in any cell.")
    if len(times) > 1 and None in times:
        raise source.error(
            "it has several maps, but not the time of each. Describe each band by its time in UTC, or pick one with "
            "band = 1."
        )
    index = pd.DatetimeIndex(times).as_unit("s") if len(times) > 1 else pd.RangeIndex(1)
    if index.has_duplicates:
        raise source.error(f"it has two maps for {stamp(index[index.duplicated()][0])}.")
    return Observations(grid, np.arange(grid.size), pd.Series(means, index), path)


def from_stations(stations: Stations, grid: Grid, path: Path) -> Observations:
    hourly_c = stations.hourly_c
    path.write_bytes(hourly_c.to_numpy(np.float32).tobytes())
    return Observations(
        grid,
        stations.cells.to_numpy(),
        hourly_c.mean(axis=1),
        path,
        hourly_c.columns,
        tuple(stations.faults),
    )
