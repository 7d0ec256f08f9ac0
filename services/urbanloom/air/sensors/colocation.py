"""The hours of a low-cost sensor, and of the reference monitor beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.air.measurements import levels
from urbanloom.air.measurements.monitors import checked
from urbanloom.air.measurements.periods import SHORTEST_DAY
from urbanloom.air.measurements.recognising import with_columns_recognised
from urbanloom.errors import InputError
from urbanloom.formats import units
from urbanloom.formats.gaps import refuse_codes
from urbanloom.formats.source import Source
from urbanloom.formats.tables.flags import valid_rows
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.replicates import splitting_columns, unsettled
from urbanloom.formats.tables.series import find_stamps, timed
from urbanloom.formats.tables.station_checks import trusted_stations
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import pollutant_in, standard_name, usual_spelling

_COMPLETE = 0.75
# Shares of rows that repeat a time: as when the clocks go back, and as when a logger stutters.
_FEW_REPEATED = 0.01
_MOST_REPEATED = 0.1
_LOGGER_CODES = (-200, 9999, 99999)


@dataclass(frozen=True)
class Reference:
    hours: pd.Series
    pollutant: str  # Or "", as may the unit be.
    unit: str
    warnings: list[str]


def read_channels(source: Source, channels: Sequence[str]) -> pd.DataFrame:
    """A sensor's raw values, which keep whatever unit they have."""
    table = _with_values(read_table(source), channels)
    times, table = _starts(table, None)
    readings = pd.DataFrame(np.nan, times, list(dict.fromkeys(channels)))
    for name in channels:
        is_valid = valid_rows(table, table.require(name))
        values = table.rows(is_valid).numbers(name)
        # A raw signal can be 9999, but only among values like it.
        usual = values[~np.isin(values, _LOGGER_CODES) & ~np.isnan(values)]
        highest = 2 * usual.max(initial=0)
        codes = [code for code in _LOGGER_CODES if code < 0 or code > highest]
        readings.loc[is_valid, name] = refuse_codes(values, source, name, codes)
    return _by_hour(table, readings)


def read_reference(
    source: Source,
    column: str,
    pollutant: str = "",
    unit: str = "",
    shift_h: int | None = None,
) -> Reference:
    """In the unit that the file states for most rows, so that results are in the monitor's own.

    `unit` says what the values are in, as the source's own key does. `shift_h` is added to the times.
    """
    if unit and not units.measures(unit, units.CONCENTRATION):
        raise InputError(
            f"unit must be that of a concentration, such as ppb or ug/m3, not '{unit}'."
        )
    if unit and source.unit and standard_name(unit) != standard_name(source.unit):
        raise InputError(
            f"unit is {unit}, but that of {source.name} is {source.unit}. Give one of them."
        )
    table = with_columns_recognised(read_table(replace(source, unit=source.unit or unit)))
    column = table.require(column)
    if source.column and table.require(source.column) != column:
        table = replace(table, source=replace(table.source, scale=1))  # It is a channel's.
    (table,), pollutant = levels.rows_of_pollutant(
        [table], pollutant_in(pollutant) or pollutant.lower()
    )
    pollutant = levels.pollutant_of_columns(table, [column], pollutant)
    table = _with_values(levels.with_unit_noted(table, [column]), [column])
    times, table = _starts(table, shift_h)
    is_valid = valid_rows(table, column)
    if not is_valid.any():
        raise source.error(f"every value in column {column} is flagged as invalid.")
    table = table.rows(is_valid)
    unit = levels.stated_unit(table, column)
    values = levels.read_levels(table, column, pollutant, is_series=True, keeps_unit=True)
    halved = np.where(values.below, values.values / 2, values.values)
    hours = _by_hour(table, pd.DataFrame({column: halved}, times[is_valid]))
    hours, warnings = checked(
        hours, trusted_stations(source, [column]), least_floor=_floor(unit, pollutant)
    )
    if invalid := int((~is_valid).sum()):
        warnings.append(
            f"{invalid:,} of the reference's values are flagged as invalid, and were left out."
        )
    return Reference(hours[column].dropna(), pollutant, usual_spelling(unit), warnings)


def _starts(table: Table, shift_h: int | None) -> tuple[pd.DatetimeIndex, Table]:
    """Each row's time. Unless a shift is given, hours that are stamped at their end move to their start."""
    stamps = find_stamps(table)
    times, table = timed(table)
    if shift_h is None:
        shift_h = -1 if stamps and stamps.are_ends and (times.minute == 0).all() else 0
    return times + pd.Timedelta(hours=shift_h), table


def require_like_steps(raw: pd.DataFrame, reference: pd.Series) -> None:
    """A day's mean must not be held against the sensor's first hour of that day."""
    sensor_step = raw.index.to_series().diff().median()
    reference_step = reference.index.to_series().diff().median()
    if max(sensor_step, reference_step) >= SHORTEST_DAY > min(sensor_step, reference_step):
        daily = "The reference has" if reference_step > sensor_step else "The readings have"
        raise InputError(
            f"{daily} a value a day or fewer, and the other has hours. Give both by the hour."
        )


def _floor(unit: str, pollutant: str) -> float:
    """5 µg/m³ in the reference's unit."""
    try:
        return 5 * units.conversion("µg/m³", unit or "µg/m³", pollutant)[0]
    except units.UnitError:
        return 0


def _with_values(table: Table, columns: Sequence[str]) -> Table:
    """Without rows such as the word End, which UK-AIR puts under a table."""
    table = table.rows(~levels.without_values(table, columns))
    if not len(table):
        raise table.source.error(f"it has no values in column {columns[0]}.")
    return table


def _by_hour(table: Table, readings: pd.DataFrame) -> pd.DataFrame:
    """Means. An hour with under three quarters of its usual readings has none."""
    is_repeated = readings.index.duplicated(keep=False)
    repeated = readings.index.duplicated().mean()
    if repeated > _FEW_REPEATED:
        _refuse_groups(table.rows(is_repeated), readings[is_repeated], repeated)
    by_hour = readings.groupby(level=0).mean().resample("h")
    counts = by_hour.count()
    return (
        by_hour.mean()
        .where(counts >= _COMPLETE * counts.where(counts > 0).median())
        .dropna(how="all")
    )


def _refuse_groups(table: Table, readings: pd.DataFrame, repeated: float) -> None:
    if not (readings.groupby(level=0).nunique() > 1).any(axis=None):
        return
    cells = table.frame.drop(columns=[table.require(name) for name in readings])
    slot = pd.Series(pd.factorize(readings.index)[0], cells.index)
    values = readings.iloc[:, 0].set_axis(cells.index)
    columns = splitting_columns(cells, slot, values, is_series=True)
    if any(map(table.is_kept_by, columns)):
        return
    if columns:
        raise unsettled(table.source, cells, columns)
    if repeated > _MOST_REPEATED:
        raise table.source.error(
            "it has several different values for one time. Pick one series with keep."
        )
