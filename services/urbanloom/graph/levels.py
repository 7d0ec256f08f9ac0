"""Levels of noise, air pollution and heat: reading them, and filling their gaps."""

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
_NUMBER = r"\d+(?:[.,]\d+)?"
_BAND = (
    rf"^(?:(?P<below>[<≤]=?)|(?P<above>[>≥]=?))?\s*(?P<low>{_NUMBER})\s*(?P<plus>\+)?"
    rf"(?:(?:[-\u2013\u2014]|to)\s*<?\s*(?P<high>{_NUMBER}))?\s*(?P<unit>(?:[^\W\d]|°|\(|$)[^\d]*(?:/m\^?3\)?)?)$"
)


def read_levels(table: Table, column: str, exposure: str, *, is_main: bool = True) -> Floats:
    """A column of numbers or of bands. "20-30 µg/m³" is 25; ">70" lies half a usual band above 70.

    The source's keys `unit` and `scale` are about its main column only.
    """
    texts = table.text(column)
    if not texts.str.contains(r"^[<>≤≥]|\d\s*(?:[-\u2013\u2014+]|to)|\d\s*[^\d\s.,eE']").any():
        return as_levels(table.quantity(column, QUANTITIES[exposure], is_main=is_main), exposure)
    bands = texts.str.extract(_BAND)
    blank = texts.str.lower().isin({*NO_VALUE, *map(str.lower, table.source.missing)})
    if (wrong := bands["low"].isna() & ~blank).any():
        cell = texts[wrong].iloc[0]
        raise table.error(
            int(wrong.argmax()),
            f"'{cell}' in column {column} is neither a number nor a band such as 20-30 or >70. "
            f'If it means no data, give missing = ["{cell}"].',
        )
    low, high = (bands[end].str.replace(",", ".").astype(float) for end in ("low", "high"))
    widths = pd.DataFrame({"low": low, "width": high - low}).dropna().drop_duplicates()["width"]
    beyond = (bands["above"].notna() | bands["plus"].notna()).astype(int) - bands["below"].notna()
    levels = ((low + high) / 2).fillna(low + beyond * (widths.median() / 2 if len(widths) else 0))
    values = levels.clip(lower=0).mask(blank).to_numpy(copy=True)
    if is_main:
        table.source.use("scale", "missing")
        values *= table.source.scale

    # A band's own unit counts before that of its column.
    column = table.require(column)
    cell_units = bands["unit"].fillna("").str.strip().where(~blank, "")
    for unit in cell_units.unique():
        chosen = (cell_units == unit).to_numpy()
        part = table.rows(chosen)
        if unit and any(measures(unit, quantity) for quantity in QUANTITIES.values()):
            part = replace(part, unit_row={column: unit})
        values[chosen] = part.converted(
            column,
            values[chosen],
            QUANTITIES[exposure],
            is_main=is_main,
        )
    return as_levels(values, exposure)


def station_levels(table: Table, column: str, exposure: str, points: Objects) -> Floats:
    """Without invalid readings. Rows at one point must be replicates, and not of several kinds."""
    is_valid = valid_rows(table, column, is_series=False)
    levels = np.full(len(table), np.nan)
    levels[is_valid] = read_levels(table.rows(is_valid), column, exposure)

    rows = pd.DataFrame(shapely.bounds(points)[:, :2], table.frame.index, ["x", "y"])
    rows = rows.assign(level=levels).dropna()
    rows = rows[rows.duplicated(["x", "y"], keep=False)]
    place = rows.groupby(["x", "y"]).ngroup()
    if (rows["level"].groupby(place).nunique() > 1).any():
        others = table.frame.drop(columns=[column, "geometry"], errors="ignore")
        cells = pd.DataFrame(others).loc[rows.index]
        columns = splitting_columns(cells, place, rows["level"], is_series=False)
        if columns and not any(map(table.is_kept_by, columns)):
            raise unsettled(table.source, cells, columns)
    return levels


def as_levels(values: Floats, exposure: str) -> Floats:
    """An instrument may read clean air as a little below zero, but no route gains by it."""
    return np.maximum(values, 0) if exposure == "air" else values


def fill_gaps(streets: Streets) -> Streets:
    """Rows without a level are mostly footpaths away from traffic: they take a low one, and are flagged."""
    columns: dict[str, Objects] = {}
    for exposure in streets.exposures:
        levels = streets[LEVELS[exposure]]
        if (gap := np.isnan(levels)).all():
            raise InputError(f"No street has a value for {LEVELS[exposure]}.")
        if gap.any() or f"{exposure}_gap" not in streets.table:
            low = np.percentile(
                levels[~gap],
                GAP_PERCENTILE,
                weights=streets["length_m"][~gap],
                method="inverted_cdf",
            )
            columns |= {LEVELS[exposure]: np.where(gap, low, levels), f"{exposure}_gap": gap}
    return streets.with_columns(**columns)
