"""A table that was read from a source. Columns are typed on request, and errors name the row."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.formats import units
from urbanloom.formats.tables.columns import Columns
from urbanloom.formats.tables.columns import as_text as as_text
from urbanloom.formats.tables.number_columns import holds_numbers, parse_numbers
from urbanloom.formats.tables.spelling import DECIMAL_MARKS, numbers_with
from urbanloom.formats.tables.time_columns import local_to_utc, parse_times, zone_of
from urbanloom.formats.unit_names import in_brackets, pollutant_in, split_header, standard_name

UNIT_COLUMNS = (
    *("unit", "units", "uom", "unitofmeasurement", "unitofmeasure", "unitsofmeasure"),
    *("conc.unit", "einheit", "unité", "unitédemesure"),
)
_SAMPLE_CELLS = 200


@dataclass(frozen=True)
class Table(Columns):
    """Columns as numbers, quantities and times. `Columns` finds them, and gives them as text."""

    def is_numeric(self, name: str) -> bool:
        """Whether most of a column is numbers.

        Any other cell in it is then an error when it is read, so that one slip of the keyboard
        cannot quietly turn the column into text.
        """
        if holds_numbers(self.frame[self.require(name)]):
            return not self.is_blank(name).all()
        texts = self.text(name)[~self.is_blank(name)].head(_SAMPLE_CELLS)
        numbers = max(numbers_with(mark, texts).count() for mark in DECIMAL_MARKS)
        return bool(numbers > len(texts) / 2)

    def numbers(self, name: str) -> Floats:
        """A column as numbers, with NaN for no value. `scale` applies to the source's `column`."""
        column = self.require(name)
        values: Floats = parse_numbers(self, column).to_numpy()
        if self.source.column and self.column_for(self.source.column) == column:
            self.source.use("column", "scale")
            return values * self.source.scale
        return values.copy()

    def values(self, default: str) -> Floats:
        """The scaled numbers in the source's `column`, or else in the default one."""
        column = self.source.column or default
        return self._with_main_column(column).numbers(column)

    def quantity(
        self,
        name: str,
        quantity: units.Quantity | None = None,
        *,
        pollutant: str = "",
        is_main: bool = True,
    ) -> Floats:
        """Read a column of a physical quantity.

        The file may state the unit in a column of units, in a row of units or in the header.

        Args:
            name: The column's name, without its unit.
            quantity: By default, that of the input's declared unit.
            pollutant: The gas, for ppb and ppm. By default, the one that the header names.
            is_main: Whether the source's keys `unit` and `scale` are about this column.

        Returns:
            A value for each row in the quantity's unit, with NaN where there is none.
        """
        column = self.find_quantity(name) or self.require(name)
        table = self._with_main_column(column) if is_main else self
        values = table.numbers(column)
        return self.converted(column, values, quantity, pollutant=pollutant, is_main=is_main)

    def converted(
        self,
        column: str,
        values: Floats,
        quantity: units.Quantity | None = None,
        *,
        pollutant: str = "",
        is_main: bool = True,
    ) -> Floats:
        """As `quantity`, for values that the caller has parsed from a column."""
        quantity = quantity or units.declared_quantity(self.source)
        if quantity is None:
            return values

        stated = self.stated_units(column, quantity, is_main=is_main)
        result = np.full(len(self), np.nan)
        has_value = ~np.isnan(values)
        for unit in stated[has_value].unique():
            chosen = has_value & (stated == unit).to_numpy()
            result[chosen] = units.convert(
                self.source,
                values[chosen],
                quantity,
                unit,
                pollutant=pollutant or pollutant_in(column),
                is_main=is_main,
                rows=self.frame.index[chosen],
            )
        return result

    def stated_units(
        self, column: str, quantity: units.Quantity, *, is_main: bool = True
    ) -> pd.Series:
        """The unit that the file states for each cell of a column, or ""."""
        default = self.unit_row.get(column, "")
        if not standard_name(default):
            default = _unit_in_header(column, quantity)
        position = self.beside(column, UNIT_COLUMNS, alone=is_main)
        if position is None:
            return pd.Series(default, index=self.frame.index, dtype="str")

        # Agencies leave some rows' unit blank. Where all the others agree, that is theirs too.
        cells = as_text(self.frame.iloc[:, position])
        spellings = [unit for unit in cells.unique() if standard_name(unit)]
        if len(set(map(standard_name, spellings))) == 1:
            default = spellings[0]
        return cells.where(cells.isin(spellings), default)

    def times(self, name: str, clock: str = "") -> pd.Series:
        """Read a column of times. Those that state no zone are in the source's `timezone`.

        Args:
            name: The column of times or dates.
            clock: A column with the time of day for each date, if there is one.

        Returns:
            A time in UTC for each row, with NaT where there is none.
        """
        times, in_utc = parse_times(self, name, clock)
        result = times.dt.tz_localize("UTC")
        is_local = times.notna() & ~in_utc
        if is_local.any():
            result[is_local] = local_to_utc(self.source, self.require(name), times[is_local])
        return result

    def clock_times(self, name: str) -> pd.Series:
        """Times as a clock in the source's zone shows them, for when only the day matters.

        Times that state no zone stay as they are, so the source needs none for them.
        """
        times, in_utc = parse_times(self, name)
        if not self.source.timezone:
            return times
        in_zone = times.dt.tz_localize("UTC").dt.tz_convert(zone_of(self.source))
        return times.mask(in_utc, in_zone.dt.tz_localize(None))

    def _with_main_column(self, column: str) -> Self:
        return replace(self, source=replace(self.source, column=column))


def _unit_in_header(header: str, quantity: units.Quantity) -> str:
    _, unit = split_header(header)
    # A short ending that is no unit of this quantity is part of the name, as in temp_in.
    if len(unit) > 2 or (unit and units.measures(unit, quantity)):
        return unit

    for text in in_brackets(header):
        is_compound = re.search(r"/|-\d", text)
        # Whatever is per cubic metre is a unit, and so is refused if it is not known.
        is_per_volume = re.search(r"/m[3³]$", text)
        if is_compound and (is_per_volume or units.measures(text, quantity)):
            return text
    return ""
