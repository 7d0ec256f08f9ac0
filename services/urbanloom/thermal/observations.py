"""The temperatures that a model learns from: of grid cells or of stations."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from urbanloom.errors import some
from urbanloom.geo.arrays import Floats, Ints
from urbanloom.geo.features import read_features
from urbanloom.geo.grids import Grid
from urbanloom.geo.series import stamp, timed
from urbanloom.geo.source import Source
from urbanloom.geo.tables import read_table
from urbanloom.thermal.cubes import Frame
from urbanloom.thermal.units import celsius

_LEAST_STATIONS = 10


@dataclass(frozen=True, eq=False)
class Observations:
    """They lie in a file, an hour after the other, so that years of maps need no memory."""

    grid: Grid
    cells: Ints  # Of each place, in order.
    mean_c: pd.Series  # For each hour in the file. A lone map has no time.
    path: Path
    stations: pd.Index | None = None
    warnings: tuple[str, ...] = ()

    @property
    def is_timed(self) -> bool:
        return isinstance(self.mean_c.index, pd.DatetimeIndex)

    def read(self, hours: Ints, first: int = 0, stop: int | None = None) -> Floats:
        """By hour and place, for a run of places. NaN where nothing was observed."""
        values = np.empty((len(hours), (len(self.cells) if stop is None else stop) - first), np.float32)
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


def from_stations(source: Source, places: Source, grid: Grid, path: Path) -> Observations:
    """A column for each station, or rows of station, time and temperature_c."""
    (times, table), features = timed(read_table(source)), read_features(places).require("points")
    names = features.table.text(features.table.find("station", "id", "name") or "station")
    if names.duplicated().any():
        raise features.table.error(int(names.duplicated().argmax()), "an earlier row has the same station.")
    cells = pd.Series(grid.cells(shapely.get_coordinates(features.geometry), features.crs), names)
    if table.find("station"):
        column = source.column or table.find("temperature_c", "temperature") or "temperature_c"
        series = pd.DataFrame({"station": table.text("station").to_numpy(), "c": table.numbers(column)}, times)
    else:
        named = [str(name) for name in table.frame.columns if table.text(name).str.match(r"\W*\d").any()]
        series = pd.DataFrame({name: table.numbers(name) for name in named}, times).melt(
            var_name="station", value_name="c", ignore_index=False
        )
    spelt = {name.casefold(): name for name in names}
    if unknown := [name for name in series["station"].unique() if name.casefold() not in spelt]:
        raise source.error(f"{some(unknown)} are not among the stations of {places.name}.")
    series = series.assign(
        station=series["station"].str.casefold().map(spelt), c=celsius(series["c"].to_numpy(), source)
    ).dropna()
    hourly = series.groupby([series.index.floor("h"), "station"])["c"].mean().unstack()
    off_grid = [name for name in hourly if cells[name] < 0]
    kept = cells[hourly.columns].loc[lambda own: own >= 0].sort_values(kind="stable")
    if len(kept) < _LEAST_STATIONS:
        raise places.error(
            f"{len(kept)} stations with data lie on the layers, and a model needs {_LEAST_STATIONS}. Is its crs right?"
        )
    hourly = hourly[kept.index].dropna(how="all")
    path.write_bytes(hourly.to_numpy(np.float32).tobytes())
    warning = f"The stations {some(off_grid)} lie off the layers, and are left out."
    return Observations(grid, kept.to_numpy(), hourly.mean(axis=1), path, kept.index, (warning,) * bool(off_grid))
