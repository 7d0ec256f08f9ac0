"""Reads and checks the hourly temperatures of a network of stations."""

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
_TEMPERATURE_NAMES = ("temperature_c", "temperature", "air_temperature", "temp")


@dataclass(frozen=True, eq=False)
class StationNetwork:
    """The stations that lie on a grid and pass the checks.

    Attributes:
        hourly_c: A row for each hour in UTC, and a column for each station in order of its cell.
        cells: The cell of each station, by its name.
        faults: The readings that failed the checks, and are left out.
        warnings: What a user should know of that, and of stations off the grid.
    """

    hourly_c: pd.DataFrame
    cells: pd.Series
    faults: list[Fault]
    warnings: list[str]


def read_stations(
    source: Source, places: Features, grid: Grid, elevation_m: Floats | None = None
) -> StationNetwork:
    """Average each station's readings by the hour, and check them against the network.

    Args:
        source: A table with a column for each station, or with rows of station, time and
            temperature_c.
        places: Points with a column station.
        grid: The cells of the model.
        elevation_m: Heights in the grid's shape. A station may then differ from the others by as
            much as the dry adiabatic lapse rate explains.

    Returns:
        The network. It has at least ten stations.
    """
    cells = _cells_by_station(places, grid)
    readings = _read_readings(source, places.table.source, cells.index)
    by_hour_and_station = readings.groupby([readings.index.floor("h"), "station"])
    hourly_c = by_hour_and_station["temperature_c"].mean().unstack()

    warnings = []
    cells = cells[hourly_c.columns].sort_values(kind="stable")
    off_grid = cells.index[cells < 0]
    if len(off_grid):
        warnings.append(f"The stations {some(off_grid)} lie off the layers, and are left out.")
    cells = cells.drop(off_grid)
    if len(cells) < _LEAST_STATIONS:
        raise places.table.source.error(
            f"{len(cells)} stations with data lie on the layers, "
            f"and a model needs {_LEAST_STATIONS}. Is its crs right?"
        )

    allowance_k = None
    if elevation_m is not None:
        heights_m = pd.Series(elevation_m.ravel()[cells], cells.index)
        allowance_k = _LAPSE_K_PER_M * (heights_m - heights_m.median()).abs()
    trusted = trusted_stations(source, hourly_c.columns)
    hourly_c, faults = check_stations(hourly_c[cells.index], TOLERANCES, allowance_k, trusted)

    hourly_c = hourly_c.dropna(how="all").dropna(axis=1, how="all")
    passed = hourly_c.columns
    if len(passed) < _LEAST_STATIONS:
        examples = " ".join(map(str, faults[:3]))
        raise source.error(
            f"{len(passed)} stations pass the checks, and a model needs {_LEAST_STATIONS}. "
            f"{examples}"
        )
    if faults:
        count = sum(fault.readings for fault in faults)
        faulty = dict.fromkeys(fault.station for fault in faults)
        warnings.append(
            f"{count:,} hourly readings of {some(faulty, 10)} failed the checks, and are left out."
        )
    return StationNetwork(hourly_c, cells[passed], faults, warnings)


def _cells_by_station(places: Features, grid: Grid) -> pd.Series:
    table = places.table
    names = table.text(table.find("station", "id", "name") or "station")
    is_nameless = names == ""
    if is_nameless.sum() > 1:
        raise table.error(int(is_nameless.argmax()), "it has no station.")
    if names.duplicated().any():
        raise table.error(int(names.duplicated().argmax()), "an earlier row has the same station.")
    return pd.Series(grid.cells(shapely.get_coordinates(places.geometry), places.crs), names)


def _read_readings(source: Source, places: Source, stations: pd.Index) -> pd.DataFrame:
    """The columns station and temperature_c, by time. Names are spelt as among the places."""
    times, table = timed(read_table(source))
    spelling = {name.casefold(): name for name in stations}
    if table.find("station"):
        readings = _from_rows(table, times)
    else:
        readings = _from_columns(table, times, set(spelling))

    unknown = [name for name in readings["station"].unique() if name.casefold() not in spelling]
    if unknown:
        raise source.error(
            f"the stations {some(map(repr, unknown))} are not in {places.name}, which has "
            f"{some(stations, 3)}. It needs a column for each station, or one called station."
        )
    return readings.assign(station=readings["station"].str.casefold().map(spelling)).dropna()


def _from_rows(table: Table, times: pd.DatetimeIndex) -> pd.DataFrame:
    """From a table with a row for each reading."""
    found = table.source.column or table.find_quantity(*_TEMPERATURE_NAMES)
    column = table.require(found or "temperature_c")
    is_nameless = table.text("station") == ""
    if is_nameless.any():
        raise table.error(int(is_nameless.argmax()), "it has no station.")

    table = without_invalid(table, column)
    has_value = ~table.is_blank(column)
    _refuse_mixed_series(table.rows(has_value), times[has_value], column)

    stations = table.text("station").to_numpy()
    values_c = table.quantity(column, AIR_TEMPERATURE)
    return pd.DataFrame({"station": stations, "temperature_c": values_c}, times)


def _refuse_mixed_series(table: Table, times: pd.DatetimeIndex, value_column: str) -> None:
    """Several rows for one station and time may be of other quantities, heights or sensors."""
    keys = pd.MultiIndex.from_arrays([times, table.text("station")])
    is_repeated = keys.duplicated(keep=False)
    if not is_repeated.any():
        return

    repeated = table.frame[is_repeated].drop(columns=value_column).set_axis(keys[is_repeated])
    tells_them_apart = (repeated.groupby(level=[0, 1]).nunique() > 1).any()
    if tells_them_apart.any():
        column = repeated.loc[:, tells_them_apart].nunique().idxmin()
        time, station = keys[is_repeated][0]
        kinds = table.text(column).unique()
        raise table.source.error(
            f"station {station} has several rows for {stamp(time)}, "
            f"and the column {column} holds {some(kinds)}. "
            f'Pick one, such as with keep = {{ "{column}" = ["{kinds[0]}"] }}.'
        )


def _from_columns(table: Table, times: pd.DatetimeIndex, stations: set[str]) -> pd.DataFrame:
    """From a table with a column for each station. `stations` has their names in folded case."""
    if table.source.column:
        raise table.source.error(
            "column is for rows with a station each, but it has no column station."
        )
    headers = list(map(str, table.frame.columns))
    names = [_station_in_header(header, stations) for header in headers]
    others = {position for position, name in enumerate(names) if name.casefold() not in stations}
    flags: set[int] = set()
    if others:
        for header in headers:
            flags |= others.intersection(flag_columns(table, header).values())

    series = []
    for position, (header, station) in enumerate(zip(headers, names, strict=True)):
        if position in flags:
            continue
        valid = without_invalid(table, header) if flags else table
        if not others:
            # Then no column gives another's unit, and a narrow table is quicker.
            valid = replace(valid, frame=valid.frame[[header]])
        has_numbers = valid.text(header).str.match(r"\W*\d").any()
        if has_numbers:
            values_c = valid.quantity(header, AIR_TEMPERATURE)
            series.append(pd.DataFrame({"station": station, "temperature_c": values_c}, times))

    if not series:
        raise table.source.error(
            "it has no column station, and no column of numbers for each station."
        )
    return pd.concat(series)


def _station_in_header(header: str, stations: set[str]) -> str:
    """A header may add a unit to the station's name."""
    if header.casefold() in stations:
        return header
    name, *_ = split_header(header)
    return name
