"""A table's levels: which column and rows hold them, of what pollutant, and in what unit."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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
    *("parameter name", "parameter", "param", "air pollutant", "pollutant", "species"),
    *("component", "variable", "polluant", "schadstoff"),
)
VALUE_COLUMNS = ("value", "valeur", "messwert", "arithmetic mean")
_USUAL_HEADER = re.compile(
    r"concentra|measurement$|^no[2x]$|^pm ?(2.?5|10)$|^noise$|^lden$", re.IGNORECASE
)
_NOT_VALUES = re.compile(r"^(year|unit|date)|(unit|flag|status|validity)s?$", re.IGNORECASE)
_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 32767, 65535)
_INDEX = re.compile(r"(?<![a-z])[cd]?aqh?i(?![a-z])", re.IGNORECASE)
_LEAST_REPEATS = 3
_PEAK_TO_MEAN = 4  # The mean of weeks stays far below the highest possible hour.
_NEVER_SO_CLEAN = ("no2", "o3", "pm2.5", "pm10")
_CLEANEST = 0.2


@dataclass(frozen=True)
class Levels:
    values: Floats
    below: Bools  # Whether the value is a limit of detection, as in "<4".
    unit: str  # Or "", if nothing says it.


def rows_of_pollutant(tables: Sequence[Table], wanted: str) -> tuple[list[Table], str]:
    """Of tables with a column that names each row's pollutant: the rows of one, and its name."""
    kept = []
    held: dict[str, str] = {}
    header = ""
    for table in tables:
        column = table.find(*POLLUTANT_COLUMNS)
        if column is None or table.find(table.source.column) == column:
            kept.append(table)
            continue
        header = column
        labels = table.text(column)
        named = {
            label: pollutant_of_label(label)
            for label in labels.unique()
            if label.lower() not in NO_VALUE
        }
        if (
            len(named) > 1
            and not set(named.values()) & set(HIGHEST_UG_M3)
            and wanted not in named.values()
        ):
            kept.append(table)  # The column is about something else.
            continue
        held |= named
        others = [label for label, pollutant in named.items() if wanted and pollutant != wanted]
        kept.append(table.rows(~labels.isin(others).to_numpy()))

    found = set(held.values())
    source = tables[0].source
    if wanted and len(found) == 1 and not found & set(HIGHEST_UG_M3):
        return list(tables), wanted  # The request says what an unknown label stands for.
    if wanted and found and wanted not in found:
        raise source.error(f"column {header} holds {some(held, 10)}, but no {wanted}.")
    if not wanted and len(found) > 1:
        label = next(iter(held))
        raise source.error(
            f"column {header} holds several pollutants: {some(held, 10)}. Pick one with "
            f'pollutant = "{held[label]}", or with keep = {{ "{header}" = ["{label}"] }}.'
        )
    return [table for table in kept if len(table)], wanted or next(iter(found), "")


def pollutant_of_label(label: str) -> str:
    # The EEA gives a code, or an address that ends in it.
    return AGENCY_CODES.get(label.rpartition("/")[2]) or pollutant_in(label) or label.lower()


def likely_columns(table: Table, pollutant: str) -> list[str]:
    """The columns that may hold the levels."""
    if table.source.column:
        return [table.require(table.source.column)]
    if column := table.find_quantity(*VALUE_COLUMNS):
        return [column]
    headers = [str(name) for name in table.frame.columns if not _NOT_VALUES.search(str(name))]
    usual = [name for name in headers if _USUAL_HEADER.search(split_header(name)[0])]
    # "No" numbers the rows.
    named = [name for name in headers if pollutant_in(name) and name != "No"]
    if pollutant:
        named = [name for name in named if pollutant_in(name) == pollutant]
        exact = [name for name in usual if name in named]
        return exact or named or [name for name in usual if not pollutant_in(name)] or usual
    return usual or named


def value_column(table: Table, pollutant: str) -> str:
    likely = likely_columns(table, pollutant)
    if len(likely) != 1:
        raise table.source.error(
            f'name the column of its values with column = "...". It has {some(likely or table.frame, 20)}.'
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
    in_title = set(pollutants_in(_title(table))) - {"co", "no"}
    return in_title.pop() if len(in_title) == 1 else ""


def with_unit_noted(table: Table, columns: Sequence[str]) -> Table:
    """Notes a unit that stands among the values, after a flag or in the title."""
    noted = dict(table.unit_row)
    spellings = re.findall(r"(?i)\b(?:pp[bm]|[uµμm]g[ ./]?m[-^]?[3³])\b", _title(table))
    in_title = set(map(standard_name, spellings))
    for column in columns:
        if stated_unit(table, column):
            continue
        top = as_text(table.frame[column].head(3))
        found = list(top[top.str.fullmatch(UNIT)])
        if (position := flag_columns(table, column).get("status")) is not None:
            flags = as_text(table.frame.iloc[:, position].drop_duplicates())
            found += list(flags.str.extract(r"^\S\*? +(\S*(?:m-3|/m3|pp[bm]))")[0].dropna())
        found += list(in_title) if len(in_title) == 1 else []
        noted[column] = next(iter(found), "")
    return replace(table, unit_row=noted)


def _title(table: Table) -> str:
    return " ".join(cell for row in table.titles for cell in row)


def stated_unit(table: Table, column: str) -> str:
    """The unit of most of a column's values, as the request or the file spells it, or ""."""
    if table.source.unit:
        return table.source.unit
    counts = table.stated_units(column, units.CONCENTRATION).value_counts()
    return next((str(unit) for unit in counts.index if standard_name(unit)), "")


def read_levels(
    table: Table, column: str, pollutant: str, *, is_series: bool, keeps_unit: bool = False
) -> Levels:
    """A column in µg/m³, or dB for noise; or with `keeps_unit` in the unit of most of its values.

    Only a series may dip below zero, as an instrument's noise takes it in clean air.
    """
    texts = table.text(column)
    below = texts.str.startswith("<").to_numpy()
    if below.any():
        cells = table.frame[column].astype(object).mask(below, texts.str.lstrip("< "))
        table = replace(table, frame=table.frame.assign(**{column: cells}))
    table = replace(table, source=replace(table.source, column=column))
    values = table.numbers(column)
    _refuse_codes(table, values, is_series=is_series)
    stated = stated_unit(table, column)
    # An index would be held against the pollutant's limits, which are concentrations.
    if pollutant in HIGHEST_UG_M3 and _INDEX.search(column) and not table.source.unit:
        raise table.source.error(
            f"column {column} holds an index of air quality, and no concentration of {pollutant}. "
            'Name a column of concentrations, or if this is one, give its unit: unit = "µg/m³".'
        )
    quantity = _quantity(pollutant, stated, stated if keeps_unit else "")
    if not is_series and pollutant != NOISE:
        quantity = replace(quantity, most=quantity.most / _PEAK_TO_MEAN)
    converted = table.converted(column, values, quantity, pollutant=pollutant)
    known = converted[~np.isnan(converted)]
    if (
        not (stated or keeps_unit)
        and pollutant in _NEVER_SO_CLEAN
        and len(known)
        and 0 < known.max() < _CLEANEST
    ):
        raise table.source.error(
            f"the values in column {column} reach only {known.max():g}, too little for {pollutant} in "
            'µg/m³. Give their unit, such as unit = "ppm" or unit = "mg/m3".'
        )
    return Levels(converted, below, quantity.unit if stated else "")


def _quantity(pollutant: str, stated: str, unit: str) -> units.Quantity:
    if pollutant == NOISE:
        return units.SOUND_LEVEL
    usual = units.CONCENTRATION
    highest = HIGHEST_UG_M3.get(pollutant, math.inf)
    # Carbon monoxide is a hundred times as plentiful as the rest, and so is its instruments' noise.
    lowest = -1000 if pollutant == "co" else usual.least
    try:
        if unit:
            factor = units.conversion(usual.unit, unit, pollutant)[0]
            return units.Quantity(pollutant or usual.name, unit, lowest * factor, highest * factor)
        if stated and pollutant and pollutant not in HIGHEST_UG_M3:
            units.conversion(stated, usual.unit, pollutant)
    except units.UnitError:
        # Such as a count of particles. No limit applies to it, so it keeps its own unit.
        return units.Quantity("a level", unit or stated)
    return units.Quantity(pollutant or usual.name, usual.unit, lowest, highest)


def _refuse_codes(table: Table, values: Floats, *, is_series: bool) -> None:
    in_file = (values / (table.source.scale or 1)).round(9)
    is_code = np.isin(in_file, _NINES)
    others = in_file[~is_code & ~np.isnan(in_file)]
    # Carbon monoxide can really be 9999 µg/m³, but only among levels like it.
    if len(others):
        is_code &= in_file > 2 * np.percentile(others, 99)
    is_negative = in_file < 0
    negatives = np.unique(in_file[is_negative])
    if is_series:
        # Noise scatters around zero, but a code is one whole number that stands apart.
        near_zero = np.count_nonzero((in_file >= 0) & (in_file <= 1))
        is_lone = len(negatives) == 1 and negatives[0] % 1 == 0
        if not (is_lone and is_negative.sum() >= max(_LEAST_REPEATS, near_zero)):
            is_negative = np.isin(in_file, [-99, -200, *np.negative(_NINES)])
    is_code |= is_negative
    if is_code.any():
        position = int(is_code.argmax())
        code = f"{in_file[position]:g}"
        raise table.error(
            position, f'a level cannot be {code}. If it means no data, give missing = ["{code}"].'
        )


def without_values(table: Table, columns: Sequence[str]) -> Bools:
    """Notes, sites that measured nothing, and a second row of the header such as [µg/m³]."""
    is_blank = [
        table.is_blank(name) | table.text(name).str.fullmatch(UNIT).to_numpy() for name in columns
    ]
    return np.asarray(np.all(is_blank, axis=0))
