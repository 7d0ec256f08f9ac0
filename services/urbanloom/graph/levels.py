"""Levels of noise, air pollution and heat: reading them from a table, and filling their gaps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Objects
from urbanloom.errors import InputError
from urbanloom.formats.tables.flags import valid_rows
from urbanloom.formats.tables.replicates import splitting_columns, unsettled
from urbanloom.formats.tables.spelling import NO_VALUE
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import CONCENTRATION, SOUND_LEVEL, TEMPERATURE, measures
from urbanloom.routing.walking.streets import LEVELS, Streets

GAP_PERCENTILE = 10
QUANTITIES = {"noise": SOUND_LEVEL, "air": CONCENTRATION, "heat": TEMPERATURE}

# A cell that starts with a bound, has a range, or has a unit after its number.
_SIGN_OF_BANDS = r"^[<>≤≥]|\d\s*(?:[-\u2013\u2014+]|to)|\d\s*[^\d\s.,eE']"
_NUMBER = r"\d+(?:[.,]\d+)?"
_BOUND = r"(?:(?P<below>[<≤]=?)|(?P<above>[>≥]=?))?"
_UPPER_END = rf"(?:(?:[-\u2013\u2014]|to)\s*<?\s*(?P<high>{_NUMBER}))?"
_UNIT = r"(?P<unit>(?:[^\W\d]|°|\(|$)[^\d]*(?:/m\^?3\)?)?)"
_BAND = rf"^{_BOUND}\s*(?P<low>{_NUMBER})\s*(?P<plus>\+)?{_UPPER_END}\s*{_UNIT}$"


def read_levels(table: Table, column: str, exposure: str, *, is_main: bool = True) -> Floats:
    """Reads a column of numbers or of bands.

    A band such as "20-30 µg/m³" counts as its midpoint. An open one such as ">70" lies half of the
    usual band's width beyond its bound.

    Args:
        table: The layer's rows.
        column: The column of levels.
        exposure: "noise", "air" or "heat".
        is_main: Whether the source's keys `unit` and `scale` are about this column.

    Returns:
        The levels in dB, µg/m³ or °C, with NaN where there is none.
    """
    texts = table.text(column)
    if texts.str.contains(_SIGN_OF_BANDS).any():
        levels = _read_bands(table, column, exposure, is_main)
    else:
        levels = table.quantity(column, QUANTITIES[exposure], is_main=is_main)
    return as_levels(levels, exposure)


def station_levels(table: Table, column: str, exposure: str, points: Objects) -> Floats:
    """As `read_levels`, with NaN for invalid readings.

    Rows at one point must be replicates. If another column splits them into groups, such as by
    pollutant, the user is asked to keep one group.
    """
    is_valid = valid_rows(table, column, is_series=False)
    levels = np.full(len(table), np.nan)
    levels[is_valid] = read_levels(table.rows(is_valid), column, exposure)

    readings = pd.DataFrame(shapely.bounds(points)[:, :2], table.frame.index, ["x", "y"])
    readings = readings.assign(level=levels).dropna()
    repeated = readings[readings.duplicated(["x", "y"], keep=False)]
    station = repeated.groupby(["x", "y"]).ngroup()
    if (repeated["level"].groupby(station).nunique() > 1).any():
        other_columns = table.frame.drop(columns=[column, "geometry"], errors="ignore")
        cells = pd.DataFrame(other_columns).loc[repeated.index]
        splitting = splitting_columns(cells, station, repeated["level"], is_series=False)
        if splitting and not any(map(table.is_kept_by, splitting)):
            raise unsettled(table.source, cells, splitting)
    return levels


def as_levels(values: Floats, exposure: str) -> Floats:
    """An instrument may read clean air as a little below zero, but no route may gain by that."""
    return np.maximum(values, 0) if exposure == "air" else values


def fill_gaps(streets: Streets) -> Streets:
    """Gives each row without a level the 10th percentile of the others, by length, and flags it.

    The level is a low one because such rows are mostly footpaths away from traffic.
    """
    columns: dict[str, Objects] = {}
    for exposure in streets.exposures:
        levels = streets[LEVELS[exposure]]
        is_gap = np.isnan(levels)
        if is_gap.all():
            raise InputError(f"No street has a value for {LEVELS[exposure]}.")
        if is_gap.any() or f"{exposure}_gap" not in streets.table:
            length_m = streets["length_m"][~is_gap]
            low = np.percentile(
                levels[~is_gap], GAP_PERCENTILE, weights=length_m, method="inverted_cdf"
            )
            columns[LEVELS[exposure]] = np.where(is_gap, low, levels)
            columns[f"{exposure}_gap"] = is_gap
    return streets.with_columns(**columns)


def _read_bands(table: Table, column: str, exposure: str, is_main: bool) -> Floats:
    texts = table.text(column)
    bands = texts.str.extract(_BAND)
    is_blank = texts.str.lower().isin({*NO_VALUE, *map(str.lower, table.source.missing)})
    is_wrong = bands["low"].isna() & ~is_blank
    if is_wrong.any():
        cell = texts[is_wrong].iloc[0]
        raise table.error(
            int(is_wrong.argmax()),
            f"'{cell}' in column {column} is neither a number nor a band such as 20-30 or >70. "
            f'If it means no data, give missing = ["{cell}"].',
        )

    values: Floats = _band_values(bands).mask(is_blank).to_numpy(copy=True)
    if is_main:
        table.source.use("scale", "missing")
        values *= table.source.scale

    # The unit in a cell counts before that of its column.
    column = table.require(column)
    cell_units = bands["unit"].fillna("").str.strip().where(~is_blank, "")
    for unit in cell_units.unique():
        has_unit = (cell_units == unit).to_numpy()
        part = table.rows(has_unit)
        if unit and any(measures(unit, quantity) for quantity in QUANTITIES.values()):
            part = replace(part, unit_row={column: unit})
        quantity = QUANTITIES[exposure]
        values[has_unit] = part.converted(column, values[has_unit], quantity, is_main=is_main)
    return values


def _band_values(bands: pd.DataFrame) -> pd.Series:
    """One number for each band, from the groups of _BAND."""
    low = bands["low"].str.replace(",", ".").astype(float)
    high = bands["high"].str.replace(",", ".").astype(float)
    closed_bands = pd.DataFrame({"low": low, "width": high - low}).dropna().drop_duplicates()
    half_width = closed_bands["width"].median() / 2 if len(closed_bands) else 0

    is_open_above = bands["above"].notna() | bands["plus"].notna()
    is_open_below = bands["below"].notna()
    beyond = np.where(is_open_above, half_width, 0) - np.where(is_open_below, half_width, 0)
    return ((low + high) / 2).fillna(low + beyond).clip(lower=0)
