"""A table's levels: which column and rows hold them, of what pollutant, and in what unit."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.air.measurements.no_data import refuse_no_data_codes
from urbanloom.air.measurements.pollutants import AGENCY_CODES, HIGHEST_UG_M3
from urbanloom.arrays import Bools, Floats
from urbanloom.errors import some
from urbanloom.formats import units
from urbanloom.formats.tables.flags import flag_columns
from urbanloom.formats.tables.headers import UNIT
from urbanloom.formats.tables.spelling import NO_VALUE
from urbanloom.formats.tables.table import Table, as_text
from urbanloom.formats.unit_names import (
    NOISE,
    pollutant_in,
    pollutants_in,
    split_header,
    standard_name,
)

POLLUTANT_COLUMNS = (
    "parameter name",
    "parameter",
    "param",
    "air pollutant",
    "pollutant",
    "species",
    "component",
    "variable",
    "polluant",
    "schadstoff",
)
VALUE_COLUMNS = ("value", "valeur", "messwert", "arithmetic mean")

_USUAL_HEADER = re.compile(
    r"concentra|measurement$|^no[2x]$|^pm ?(2.?5|10)$|^noise$|^lden$", re.IGNORECASE
)
_HEADER_OF_NO_LEVELS = re.compile(
    r"^(year|unit|date)|(unit|flag|status|validity)s?$", re.IGNORECASE
)
_AIR_QUALITY_INDEX = re.compile(r"(?<![a-z])[cd]?aqh?i(?![a-z])", re.IGNORECASE)
_UNIT_IN_TITLE = re.compile(r"\b(?:pp[bm]|[uµμm]g[ ./]?m[-^]?[3³])\b", re.IGNORECASE)
# UK-AIR writes a flag and a unit in one cell, as in "R ugm-3".
_UNIT_AFTER_FLAG = r"^\S\*? +(\S*(?:m-3|/m3|pp[bm]))"

# The mean of weeks stays at least so many times below the highest possible hour.
_PEAK_TO_MEAN = 4
# A file of these pollutants whose values all lie below this level is in another unit.
_NEVER_SO_CLEAN = ("no2", "o3", "pm2.5", "pm10")
_CLEANEST_UG_M3 = 0.2
# Carbon monoxide is a hundred times as plentiful as the rest, and so is its instruments' noise.
_LOWEST_CO_UG_M3 = -1000


@dataclass(frozen=True)
class MeasuredLevels:
    """One column of levels.

    Attributes:
        values: In `unit`, with NaN for none.
        is_below_limit: Whether each value is a limit of detection, as in "<4".
        unit: That of the values, or "" if nothing states one.
    """

    values: Floats
    is_below_limit: Bools
    unit: str


def rows_of_pollutant(tables: Sequence[Table], wanted: str) -> tuple[list[Table], str]:
    """Keeps the rows of one pollutant, in tables with a column that names each row's.

    Args:
        tables: Those of one source.
        wanted: The pollutant, or "" if the tables should hold only one.

    Returns:
        The tables that have any such rows, and the pollutant, which is "" if it is not known.
    """
    kept = []
    pollutant_by_label: dict[str, str] = {}
    header = ""
    for table in tables:
        column = table.find(*POLLUTANT_COLUMNS)
        named = _pollutants_in_column(table, column, wanted) if column else None
        if column is None or named is None:
            kept.append(table)
            continue
        header = column
        pollutant_by_label |= named
        unwanted = [label for label in named if wanted and named[label] != wanted]
        kept.append(table.rows(~table.text(column).isin(unwanted).to_numpy()))

    found = set(pollutant_by_label.values())
    source = tables[0].source
    listed = some(pollutant_by_label, 10)
    if wanted and len(found) == 1 and found.isdisjoint(HIGHEST_UG_M3):
        return list(tables), wanted  # The request says what an unknown label stands for.
    if wanted and found and wanted not in found:
        raise source.error(f"column {header} holds {listed}, but no {wanted}.")
    if not wanted and len(found) > 1:
        label, pollutant = next(iter(pollutant_by_label.items()))
        raise source.error(
            f"column {header} holds several pollutants: {listed}. Pick one with "
            f'pollutant = "{pollutant}", or with keep = {{ "{header}" = ["{label}"] }}.'
        )
    return [table for table in kept if len(table)], wanted or next(iter(found), "")


def _pollutants_in_column(table: Table, column: str, wanted: str) -> dict[str, str] | None:
    """The pollutant of each label, or None if the column is about something else."""
    if table.find(table.source.column) == column:
        return None
    labels = [label for label in table.text(column).unique() if label.lower() not in NO_VALUE]
    named = {label: pollutant_of_label(label) for label in labels}
    has_pollutant = any(name in HIGHEST_UG_M3 or name == wanted for name in named.values())
    return named if has_pollutant or len(named) <= 1 else None


def pollutant_of_label(label: str) -> str:
    """The pollutant that a cell names, or else the cell itself in lower case."""
    code = label.rpartition("/")[-1]  # The EEA gives a code, or an address that ends in it.
    return AGENCY_CODES.get(code) or pollutant_in(label) or label.lower()


def likely_columns(table: Table, pollutant: str) -> list[str]:
    """The columns that may hold the levels."""
    if table.source.column:
        return [table.require(table.source.column)]
    column = table.find_quantity(*VALUE_COLUMNS)
    if column:
        return [column]

    headers = [name for name in map(str, table.frame) if not _HEADER_OF_NO_LEVELS.search(name)]
    usual = [name for name in headers if _USUAL_HEADER.search(split_header(name)[0])]
    # A column "No" numbers the rows, and is not nitric oxide.
    named = [name for name in headers if pollutant_in(name) and name != "No"]
    if not pollutant:
        return usual or named

    named = [name for name in named if pollutant_in(name) == pollutant]
    usual_and_named = [name for name in usual if name in named]
    of_no_pollutant = [name for name in usual if not pollutant_in(name)]
    return usual_and_named or named or of_no_pollutant or usual


def value_column(table: Table, pollutant: str) -> str:
    """The one column that holds the levels."""
    likely = likely_columns(table, pollutant)
    if len(likely) != 1:
        raise table.source.error(
            'name the column of its values with column = "...". '
            f"It has {some(likely or table.frame, 20)}."
        )
    return likely[0]


def pollutant_of_columns(table: Table, columns: Sequence[str], wanted: str) -> str:
    """The pollutant that is wanted, or else the one that the headers, the unit or a title names."""
    named = pollutant_in(*columns)
    if named and wanted in HIGHEST_UG_M3 and named != wanted:
        raise table.source.error(
            f"column {columns[0]} holds {named}, but the pollutant is {wanted}."
        )
    if wanted or named:
        return wanted or named
    if standard_name(stated_unit(table, columns[0])) == "dB":
        return NOISE

    # In a title, "co" and "no" are more often words than gases.
    in_title = set(pollutants_in(_title(table))) - {"co", "no"}
    return in_title.pop() if len(in_title) == 1 else ""


def with_unit_noted(table: Table, columns: Sequence[str]) -> Table:
    """Notes a unit that stands among the values, after a flag or in the title."""
    in_title = {standard_name(spelling) for spelling in _UNIT_IN_TITLE.findall(_title(table))}
    noted = dict(table.unit_row)
    for column in columns:
        if stated_unit(table, column):
            continue
        first_cells = as_text(table.frame[column].head(3))
        found = list(first_cells[first_cells.str.fullmatch(UNIT)])

        status_position = flag_columns(table, column).get("status")
        if status_position is not None:
            flags = as_text(table.frame.iloc[:, status_position].drop_duplicates())
            found.extend(flags.str.extract(_UNIT_AFTER_FLAG, expand=False).dropna())
        if len(in_title) == 1:
            found.extend(in_title)
        noted[column] = found[0] if found else ""
    return replace(table, unit_row=noted)


def _title(table: Table) -> str:
    return " ".join(" ".join(row) for row in table.titles if row)


def stated_unit(table: Table, column: str) -> str:
    """The unit of most of a column's values, as the request or the file spells it, or ""."""
    if table.source.unit:
        return table.source.unit
    counts = table.stated_units(column, units.CONCENTRATION).value_counts()
    return next((str(unit) for unit in counts.index if standard_name(unit)), "")


def read_levels(
    table: Table, column: str, pollutant: str, *, is_series: bool, keeps_unit: bool = False
) -> MeasuredLevels:
    """Reads a column of levels, and refuses any that cannot be one.

    Args:
        table: The table, without its invalid rows.
        column: The column of the levels.
        pollutant: What they are of, or "".
        is_series: Whether they are a monitor's hours or days. Only those may dip below zero, as
            an instrument's noise takes them in clean air.
        keeps_unit: Whether to convert to the unit of most of the values. Otherwise levels are
            converted to µg/m³, or are in dB for noise.
    """
    texts = table.text(column)
    is_below_limit = texts.str.startswith("<").to_numpy()
    if is_below_limit.any():
        cells = table.frame[column].astype(object).mask(is_below_limit, texts.str.lstrip("< "))
        table = replace(table, frame=table.frame.assign(**{column: cells}))

    table = replace(table, source=replace(table.source, column=column))
    values = table.numbers(column)
    refuse_no_data_codes(table, values, is_series=is_series)
    stated = stated_unit(table, column)
    _refuse_index(table, column, pollutant)

    quantity = _quantity(pollutant, stated, keeps_unit=keeps_unit)
    if not is_series and pollutant != NOISE:
        quantity = replace(quantity, most=quantity.most / _PEAK_TO_MEAN)
    converted = table.converted(column, values, quantity, pollutant=pollutant)
    if not stated and not keeps_unit:
        _refuse_too_clean(table, column, pollutant, converted)
    return MeasuredLevels(converted, is_below_limit, quantity.unit if stated else "")


def _refuse_index(table: Table, column: str, pollutant: str) -> None:
    """An index would be held against the pollutant's limits, which are concentrations."""
    if pollutant in HIGHEST_UG_M3 and _AIR_QUALITY_INDEX.search(column) and not table.source.unit:
        raise table.source.error(
            f"column {column} holds an index of air quality, and no concentration of {pollutant}. "
            'Name a column of concentrations, or if this is one, give its unit: unit = "µg/m³".'
        )


def _refuse_too_clean(table: Table, column: str, pollutant: str, values: Floats) -> None:
    highest = np.nanmax(values, initial=0)
    if pollutant in _NEVER_SO_CLEAN and 0 < highest < _CLEANEST_UG_M3:
        raise table.source.error(
            f"the values in column {column} reach only {highest:g}, too little for {pollutant} in "
            'µg/m³. Give their unit, such as unit = "ppm" or unit = "mg/m3".'
        )


def _quantity(pollutant: str, stated: str, *, keeps_unit: bool) -> units.Quantity:
    """The unit to convert to, and the range of possible levels in it."""
    if pollutant == NOISE:
        return units.SOUND_LEVEL

    usual = units.CONCENTRATION
    name = pollutant or usual.name
    lowest = _LOWEST_CO_UG_M3 if pollutant == "co" else usual.least
    highest = HIGHEST_UG_M3.get(pollutant, math.inf)
    try:
        if stated and keeps_unit:
            factor, _ = units.conversion(usual.unit, stated, pollutant)
            return units.Quantity(name, stated, lowest * factor, highest * factor)
        if stated and pollutant and pollutant not in HIGHEST_UG_M3:
            units.conversion(stated, usual.unit, pollutant)
    except units.UnitError:
        # It may be a count of particles. No limit applies to that, so it keeps its unit.
        return units.Quantity("a level", stated)
    return units.Quantity(name, usual.unit, lowest, highest)


def without_values(table: Table, columns: Sequence[str]) -> Bools:
    """Marks notes, sites that measured nothing, and a second row of the header such as [µg/m³]."""
    is_empty = np.ones(len(table), bool)
    for name in columns:
        is_empty &= table.is_blank(name) | table.text(name).str.fullmatch(UNIT).to_numpy()
    return is_empty
