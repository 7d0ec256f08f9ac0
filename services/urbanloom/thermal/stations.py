"""The hourly temperatures of a network of stations, checked."""

from dataclasses import dataclass, replace

import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features
from urbanloom.formats.tables.flags import flag_columns, without_invalid
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import stamp, timed
from urbanloom.formats.tables.station_checks import AIR_TEMPERATURE as TOLERANCES
from urbanloom.formats.tables.station_checks import Fault, check_stations, trusted_stations
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import split_header
from urbanloom.formats.units import AIR_TEMPERATURE
from urbanloom.spatial.grids import Grid

_LEAST_STATIONS = 10
# Dry air cools by this much as it rises, which is the most that height can explain.
_LAPSE_K_PER_M = 0.0098


@dataclass(frozen=True, eq=False)
class Stations:
    hourly_c: pd.DataFrame  # A column for each station, in the order of their cells.
    cells: pd.Series
    faults: list[Fault]
    warnings: list[str]


def read_stations(
    source: Source,
    places: Features,
    grid: Grid,
    elevation_m: Floats | None = None,
) -> Stations:
    """`source` has a column for each station, or rows of station, time and temperature_c."""
    cells = _cells(places, grid)
    readings = _read_readings(source, places.table.source, cells.index)
    hourly_c = readings.groupby([readings.index.floor("h"), "station"])["c"].mean().unstack()
    cells = cells[hourly_c.columns].sort_values(kind="stable")
    off_grid = cells.index[cells < 0]
    warnings = []
    if len(off_grid):
        warnings.append(f"The stations {some(off_grid)} lie off the layers, and are left out.")
    cells = cells.drop(off_grid)
    if len(cells) < _LEAST_STATIONS:
        raise places.table.source.error(
            f"{len(cells)} stations with data lie on the layers, "
            f"and a model needs {_LEAST_STATIONS}. Is its crs right?",
        )

    allowance_k = None
    if elevation_m is not None:
        heights_m = pd.Series(elevation_m.ravel()[cells], cells.index)
        allowance_k = _LAPSE_K_PER_M * (heights_m - heights_m.median()).abs()
    trusted = trusted_stations(source, hourly_c.columns)
    hourly_c, faults = check_stations(hourly_c[cells.index], TOLERANCES, allowance_k, trusted)
    hourly_c = hourly_c.dropna(how="all").dropna(axis=1, how="all")
    faulty = list(dict.fromkeys(fault.station for fault in faults))
    if hourly_c.shape[1] < _LEAST_STATIONS:
        raise source.error(
            f"{hourly_c.shape[1]} stations pass the checks, and a model needs {_LEAST_STATIONS}. "
            f"{' '.join(map(str, faults[:3]))}",
        )
    if faults:
        count = sum(fault.readings for fault in faults)
        warnings.append(
            f"{count:,} hourly readings of {some(faulty, 10)} failed the checks, and are left out.",
        )
    return Stations(hourly_c, cells[hourly_c.columns], faults, warnings)


def _cells(features: Features, grid: Grid) -> pd.Series:
    names = features.table.text(features.table.find("station", "id", "name") or "station")
    if (names == "").sum() > 1:
        raise features.table.error(int((names == "").argmax()), "it has no station.")
    if names.duplicated().any():
        raise features.table.error(
            int(names.duplicated().argmax()),
            "an earlier row has the same station.",
        )
    return pd.Series(grid.cells(shapely.get_coordinates(features.geometry), features.crs), names)


def _read_readings(source: Source, places: Source, stations: pd.Index) -> pd.DataFrame:
    """Columns station and c, by time."""
    times, table = timed(read_table(source))
    spelt = {name.casefold(): name for name in stations}
    is_long = table.find("station")
    readings = _from_rows(table, times) if is_long else _from_columns(table, times, set(spelt))
    if unknown := [name for name in readings["station"].unique() if name.casefold() not in spelt]:
        raise source.error(
            f"the stations {some(map(repr, unknown))} are not in {places.name}, which has "
            f"{some(stations, 3)}. It needs a column for each station, or one called station.",
        )
    return readings.assign(station=readings["station"].str.casefold().map(spelt)).dropna()


def _from_rows(table: Table, times: pd.DatetimeIndex) -> pd.DataFrame:
    column = table.source.column or table.find_quantity(
        "temperature_c",
        "temperature",
        "air_temperature",
        "temp",
    )
    column = table.require(column or "temperature_c")
    if (is_nameless := table.text("station") == "").any():
        raise table.error(int(is_nameless.argmax()), "it has no station.")
    table = without_invalid(table, column)
    has_value = ~table.is_blank(column)
    _refuse_groups(table.rows(has_value), times[has_value], column)
    values = table.quantity(column, AIR_TEMPERATURE)
    return pd.DataFrame({"station": table.text("station").to_numpy(), "c": values}, times)


def _refuse_groups(table: Table, times: pd.DatetimeIndex, values: str) -> None:
    """Several rows for one station and time may be of other quantities, heights or sensors."""
    keys = pd.MultiIndex.from_arrays([times, table.text("station")])
    is_repeated = keys.duplicated(keep=False)
    if not is_repeated.any():
        return
    repeated = table.frame[is_repeated].drop(columns=values).set_axis(keys[is_repeated])
    splits = (repeated.groupby(level=[0, 1]).nunique() > 1).any()
    if splits.any():
        column = repeated.loc[:, splits].nunique().idxmin()
        time, station = keys[is_repeated][0]
        kinds = table.text(column).unique()
        raise table.source.error(
            f"station {station} has several rows for {stamp(time)}, "
            f"and the column {column} holds {some(kinds)}. "
            f'Pick one, such as with keep = {{ "{column}" = ["{kinds[0]}"] }}.',
        )


def _from_columns(table: Table, times: pd.DatetimeIndex, stations: set[str]) -> pd.DataFrame:
    if table.source.column:
        raise table.source.error(
            "column is for rows with a station each, but it has no column station.",
        )
    columns = list(map(str, table.frame.columns))
    # A header may add the unit to a station's name.
    names = [name if name.casefold() in stations else split_header(name)[0] for name in columns]
    others = {at for at, name in enumerate(names) if name.casefold() not in stations}
    flags = set[int]()
    if others:
        flags = others & {at for name in columns for at in flag_columns(table, name).values()}
    parts = []
    for position, (column, station) in enumerate(zip(columns, names, strict=True)):
        if position in flags:
            continue
        own = without_invalid(table, column) if flags else table
        if not others:  # Then no column gives another's unit, and a narrow table is quicker.
            own = replace(own, frame=own.frame[[column]])
        if own.text(column).str.match(r"\W*\d").any():
            values = own.quantity(column, AIR_TEMPERATURE)
            parts.append(pd.DataFrame({"station": station, "c": values}, times))
    if not parts:
        raise table.source.error(
            "it has no column station, and no column of numbers for each station.",
        )
    return pd.concat(parts)
