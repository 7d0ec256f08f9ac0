"""Reads the hours of a low-cost sensor, and of the reference monitor beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.air.measurements import levels
from urbanloom.air.measurements.monitors import RATIO_FLOOR_UG_M3, mask_faults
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

# An hour needs this share of its usual number of readings.
_COMPLETE_SHARE = 0.75
# So many rows may repeat a time when the clocks go back.
_FEW_REPEATED_SHARE = 0.01
# So many may do so when a logger stutters.
_MOST_REPEATED_SHARE = 0.1
_NO_DATA_CODES = (-200, 9999, 99999)


@dataclass(frozen=True)
class Reference:
    """A reference monitor's series.

    Attributes:
        hours: Its hourly means, in `unit`.
        pollutant: What it measures, or "" if nothing says so.
        unit: As its file states it, or "".
        warnings: What was left out of it.
    """

    hours: pd.Series
    pollutant: str
    unit: str
    warnings: list[str]


def read_colocation(
    readings: Source,
    channels: Sequence[str],
    reference: Source | None = None,
    *,
    reference_column: str = "",
    pollutant: str = "",
    unit: str = "",
    reference_shift_h: int | None = None,
) -> tuple[pd.DataFrame, Reference]:
    """Reads a sensor and its reference, from one table or from two.

    Args:
        readings: The sensor's table, with times.
        channels: Its columns to use.
        reference: The monitor's table, if `readings` lacks its values.
        reference_column: The column of the monitor's values. By default, that of `reference`.
        pollutant: Picks one of several that the monitor measures.
        unit: That of the monitor's values, if its table does not state it.
        reference_shift_h: Hours to add to the monitor's times.

    Returns:
        The sensor's hourly means, hours by channels, and the reference.
    """
    if reference:
        column = reference_column or reference.column
        if reference.column and reference.column.casefold() != column.casefold():
            raise InputError(
                f"reference_column is {column}, but reference.column is {reference.column}. "
                "Give one."
            )
    else:
        # Without the key column, the key scale does not say which column it is for.
        reference = readings if readings.column else replace(readings, scale=1)
        column = reference_column
        if column.casefold() in (name.casefold() for name in channels):
            raise InputError(f"{column} is the reference, so it cannot be one of the channels.")
    if not column:
        raise InputError("Give reference_column: the column that holds the reference's values.")

    raw = _read_channels(readings, channels)
    monitor = _read_reference(reference, column, pollutant, unit, reference_shift_h)
    _require_like_steps(raw, monitor.hours)
    return raw, monitor


def _read_channels(source: Source, channels: Sequence[str]) -> pd.DataFrame:
    """A sensor's raw values by the hour. They keep whatever unit they have."""
    table = _rows_with_values(read_table(source), channels)
    times, table = _start_times(table, shift_h=None)

    readings = pd.DataFrame(np.nan, times, list(dict.fromkeys(channels)))
    for name in channels:
        is_valid = valid_rows(table, table.require(name))
        values = table.rows(is_valid).numbers(name)

        # A raw signal can be 9999, but only among values like it.
        ordinary = values[~np.isin(values, _NO_DATA_CODES) & ~np.isnan(values)]
        highest = 2 * ordinary.max(initial=0)
        codes = [code for code in _NO_DATA_CODES if code < 0 or code > highest]
        readings.loc[is_valid, name] = refuse_codes(values, source, name, codes)
    return _hourly_means(table, readings)


def _read_reference(
    source: Source, column: str, pollutant: str, unit: str, shift_h: int | None
) -> Reference:
    """The values stay in the unit that the file states for most rows, which is the monitor's."""
    table = with_columns_recognised(read_table(_with_unit(source, unit)))
    column = table.require(column)
    if source.column and table.require(source.column) != column:
        # The source's scale is then that of a channel.
        table = replace(table, source=replace(table.source, scale=1))

    wanted = pollutant_in(pollutant) or pollutant.lower()
    (table,), pollutant = levels.rows_of_pollutant([table], wanted)
    pollutant = levels.pollutant_of_columns(table, [column], pollutant)
    table = _rows_with_values(levels.with_unit_noted(table, [column]), [column])
    times, table = _start_times(table, shift_h)

    is_valid = valid_rows(table, column)
    if not is_valid.any():
        raise source.error(f"every value in column {column} is flagged as invalid.")
    table = table.rows(is_valid)

    unit = levels.stated_unit(table, column)
    measured = levels.read_levels(table, column, pollutant, is_series=True, keeps_unit=True)
    values = np.where(measured.is_below_limit, measured.values / 2, measured.values)
    hours = _hourly_means(table, pd.DataFrame({column: values}, times[is_valid]))
    trusted = trusted_stations(source, [column])
    hours, warnings = mask_faults(hours, trusted, _ratio_floor(unit, pollutant))

    invalid = np.count_nonzero(~is_valid)
    if invalid:
        warnings.append(
            f"{invalid:,} of the reference's values are flagged as invalid, and were left out."
        )
    return Reference(hours[column].dropna(), pollutant, usual_spelling(unit), warnings)


def _with_unit(source: Source, unit: str) -> Source:
    """The request's unit says what the values are in, just as the source's key does."""
    if unit and not units.measures(unit, units.CONCENTRATION):
        raise InputError(
            f"unit must be that of a concentration, such as ppb or ug/m3, not '{unit}'."
        )
    if unit and source.unit and standard_name(unit) != standard_name(source.unit):
        raise InputError(
            f"unit is {unit}, but that of {source.name} is {source.unit}. Give one of them."
        )
    return replace(source, unit=source.unit or unit)


def _start_times(table: Table, shift_h: int | None) -> tuple[pd.DatetimeIndex, Table]:
    """Each row's time. Without a shift, hours that are stamped at their end move to their start."""
    stamps = find_stamps(table)
    times, table = timed(table)
    if shift_h is None:
        are_ends_of_hours = stamps and stamps.are_ends and (times.minute == 0).all()
        shift_h = -1 if are_ends_of_hours else 0
    return times + pd.Timedelta(hours=shift_h), table


def _require_like_steps(raw: pd.DataFrame, reference: pd.Series) -> None:
    """A day's mean must not be held against the sensor's first hour of that day."""
    sensor_step = raw.index.to_series().diff().median()
    reference_step = reference.index.to_series().diff().median()
    if min(sensor_step, reference_step) < SHORTEST_DAY <= max(sensor_step, reference_step):
        daily = "The reference has" if reference_step > sensor_step else "The readings have"
        raise InputError(
            f"{daily} a value a day or fewer, and the other has hours. Give both by the hour."
        )


def _ratio_floor(unit: str, pollutant: str) -> float:
    """The level below which ratios mean nothing, in the reference's unit."""
    try:
        factor, _ = units.conversion("µg/m³", unit or "µg/m³", pollutant)
    except units.UnitError:
        return 0
    return RATIO_FLOOR_UG_M3 * factor


def _rows_with_values(table: Table, columns: Sequence[str]) -> Table:
    """Leaves out rows such as the word End, which UK-AIR puts under a table."""
    table = table.rows(~levels.without_values(table, columns))
    if not len(table):
        raise table.source.error(f"it has no values in column {columns[0]}.")
    return table


def _hourly_means(table: Table, readings: pd.DataFrame) -> pd.DataFrame:
    """An hour with under three quarters of its usual readings has no mean."""
    repeated_share = readings.index.duplicated().mean()
    if repeated_share > _FEW_REPEATED_SHARE:
        is_repeated = readings.index.duplicated(keep=False)
        _refuse_mixed_series(table.rows(is_repeated), readings[is_repeated], repeated_share)

    hours = readings.groupby(level=0).mean().resample("h")
    counts = hours.count()
    usual_count = counts.where(counts > 0).median()
    return hours.mean().where(counts >= _COMPLETE_SHARE * usual_count).dropna(how="all")


def _refuse_mixed_series(table: Table, readings: pd.DataFrame, repeated_share: float) -> None:
    """Rows that share a time but differ may be of several sensors, which must not be averaged."""
    values_differ = (readings.groupby(level=0).nunique() > 1).any(axis=None)
    if not values_differ:
        return

    other_cells = table.frame.drop(columns=[table.require(name) for name in readings])
    slot = pd.Series(pd.factorize(readings.index)[0], other_cells.index)
    first_channel = readings.iloc[:, 0].set_axis(other_cells.index)
    columns = splitting_columns(other_cells, slot, first_channel, is_series=True)
    if any(table.is_kept_by(column) for column in columns):
        return
    if columns:
        raise unsettled(table.source, other_cells, columns)
    if repeated_share > _MOST_REPEATED_SHARE:
        raise table.source.error(
            "it has several different values for one time. Pick one series with keep."
        )
