"""A table that was read from a source. Its columns are typed on request, and errors name the row."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, suggest
from urbanloom.formats import units
from urbanloom.formats.source import Source
from urbanloom.formats.tables import spelling
from urbanloom.formats.tables.headers import label
from urbanloom.formats.unit_names import in_brackets, pollutant_in, split_header, standard_name

UNIT_COLUMNS = (
    *("unit", "units", "uom", "unitofmeasurement", "unitofmeasure", "unitsofmeasure"),
    *("conc.unit", "einheit", "unité", "unitédemesure"),
)


@dataclass(frozen=True)
class Table:
    source: Source
    frame: pd.DataFrame  # Indexed by the row numbers that a user sees in the file.
    unit_row: Mapping[str, str] = field(default_factory=dict)  # By column.
    titles: Sequence[Sequence[str]] = ()  # The rows above the header.
    separator: str = ""  # Of a text file.

    def __len__(self) -> int:
        return len(self.frame)

    def rows(self, chosen: Bools) -> Self:
        return replace(self, frame=self.frame[chosen])

    def find(self, *names: str) -> str | None:
        """The file's column for the first of these names that it has, in any letter case or spacing.

        A name that the key `columns` gives goes before the others.
        """
        renamed = {_key(ours): ours for ours in self.source.columns}
        for name in sorted(names, key=lambda name: _key(name) not in renamed):
            if (column := self._column(name)) is None:
                continue
            if _key(name) in renamed:
                self.source.use(f"columns.{renamed[_key(name)]}")
            for key in ("column", "x", "y"):
                if _key(name) == _key(getattr(self.source, key)):
                    self.source.use(key)
            return column
        return None

    def require(self, name: str) -> str:
        self.check_has(name)
        return str(self.find(name))

    def check_has(self, name: str) -> None:
        """Refuse a table without this column. That alone is no use of the key which names it."""
        if self._column(name) is None:
            wanted = self.source.columns.get(name, name)
            advice = suggest(wanted, map(str, self.frame.columns))
            raise self.source.error(f"it has no column '{wanted}'. {advice}")

    def _column(self, name: str) -> str | None:
        renamed = {_key(ours): theirs for ours, theirs in self.source.columns.items()}
        wanted = renamed.get(_key(name), name)
        columns = list(self.frame.columns)
        matches = [column for column in columns if column == wanted]
        matches = matches or [column for column in columns if _key(column) == _key(wanted)]
        if len(matches) > 1:
            raise self.source.error(f"it has {len(matches)} columns called '{wanted}'. Rename one.")
        return str(matches[0]) if matches else None

    def error(self, position: int, problem: str) -> InputError:
        return self.source.error(problem, f"row {self.frame.index[position]}")

    def text(self, name: str) -> pd.Series:
        """A column as text, with "" where it has no value."""
        return as_text(self.frame[self.require(name)])

    def numbers(self, name: str) -> Floats:
        """A column as numbers, with NaN where it has no value. The value column is scaled."""
        column = self.require(name)
        cells = self.frame[column]
        is_blank = self._is_blank(column)
        texts = self._typed_in(column)
        values = pd.to_numeric(
            cells.where(~cells.index.isin(texts.index) & ~is_blank), errors="coerce"
        )
        values = values.astype(float)
        values.loc[texts.index] = self._parse_numbers(column, texts)
        wrong = ~np.isfinite(values) & ~is_blank
        if wrong.any():
            cell = cells.iloc[position := int(wrong.argmax())]
            raise self.error(
                position,
                f"'{cell}' in column {column} is not a number. If it means no data, give missing = [\"{cell}\"].",
            )
        missing = spelling.numbers_with(".", pd.Series(list(self.source.missing), dtype="str"))
        is_value_column = bool(self.source.column) and self._column(self.source.column) == column
        if is_value_column:
            self.source.use("column", "scale")
        result: Floats = values.mask(values.isin(missing)).to_numpy() * (
            self.source.scale if is_value_column else 1
        )
        return result

    def values(self, default: str) -> Floats:
        """The scaled numbers in the source's `column`, or else in the default one."""
        column = self.source.column or default
        return replace(self, source=replace(self.source, column=column)).numbers(column)

    def find_quantity(self, *names: str) -> str | None:
        """As `find`, but a header may add a unit to the name: "no2" finds "NO2 (ppb)"."""
        for name in names:
            if column := self.find(name):
                return column
            for column in map(str, self.frame.columns):
                if _key(split_header(column)[0]) == _key(name):
                    return column
        return None

    def quantity(
        self,
        name: str,
        quantity: units.Quantity | None = None,
        *,
        pollutant: str = "",
        is_main: bool = True,
    ) -> Floats:
        """A column in the quantity's unit. See units.convert for the arguments.

        The file may state the unit in a column of units, a row of units or the header.
        The main column is scaled.
        """
        column = self.find_quantity(name) or self.require(name)
        table = replace(self, source=replace(self.source, column=column)) if is_main else self
        return self.converted(
            column, table.numbers(column), quantity, pollutant=pollutant, is_main=is_main
        )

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
        of_column = self.unit_row.get(column, "")
        if not standard_name(of_column):
            of_column = _unit_in_header(column, quantity)
        position = self.beside(column, UNIT_COLUMNS, alone=is_main)
        if position is None:
            return pd.Series(of_column, index=self.frame.index, dtype="str")
        cells = as_text(self.frame.iloc[:, position])
        # Agencies leave some rows' unit blank. Where all the others agree, that is theirs too.
        spelt = [unit for unit in cells.unique() if standard_name(unit)]
        if len(set(map(standard_name, spelt))) == 1:
            of_column = spelt[0]
        return cells.where(cells.isin(spelt), of_column)

    def beside(self, column: str, names: Collection[str], *, alone: bool = True) -> int | None:
        """The position of the column that says something of another, such as its unit.

        It is called "no2_unit", or it is the "unit" that follows in a table which repeats that
        name. With `alone`, it may also be the table's only "unit". `names` are in lower case.
        """
        keys = [_key(header) for header in self.frame.columns]
        stem = _key(split_header(column)[0])
        for name in names:
            for key in (stem + name, name + stem):
                if key in keys:
                    return keys.index(key)
        renamed = {_key(self.require(ours)) for ours in self.source.columns if _key(ours) in names}
        found = [position for position, key in enumerate(keys) if key in (renamed or names)]
        found = [position for position in found if self.frame.columns[position] != column]
        if len(found) == 1:
            return found[0] if alone else None
        start = list(self.frame.columns).index(column)
        return next((position for position in found if start < position <= start + 2), None)

    def mentioned(self, names: Collection[str]) -> list[str]:
        """Those of some lower-case names that are part of a header, or of a name in `columns`."""
        headers = " ".join(map(_key, [*self.frame.columns, *self.source.columns]))
        return [name for name in names if name in headers]

    def is_blank(self, name: str) -> Bools:
        """Which cells of a column have no value."""
        return np.asarray(self._is_blank(self.require(name)))

    def is_kept_by(self, column: str) -> bool:
        """Whether the key `keep` has chosen rows by this column."""
        return any(self._column(name) == column for name in self.source.keep)

    def is_numeric(self, name: str) -> bool:
        """Mostly numbers. Any other cell in it is then an error, and does not quietly cost the column."""
        texts = self.text(name)[~self._is_blank(self.require(name))].head(200)
        return bool(
            max(spelling.numbers_with(mark, texts).count() for mark in spelling.DECIMAL_MARKS)
            > len(texts) / 2
        )

    def times(self, name: str, clock: str = "") -> pd.Series:
        """A column as UTC times, with NaT where it has no value. `clock` names a column of times of day."""
        times, in_utc = self._parse_times(name, clock)
        result = times.dt.tz_localize("UTC")
        if (local := times.notna() & ~in_utc).any():
            result[local] = self._to_utc(self.require(name), times[local])
        return result

    def clock_times(self, name: str) -> pd.Series:
        """As `times`, for when only the day matters: as a clock in the source's zone shows them.

        Times that state no zone stay as they are, so they need none.
        """
        times, in_utc = self._parse_times(name, "")
        if not self.source.timezone:
            return times
        return times.mask(
            in_utc, times.dt.tz_localize("UTC").dt.tz_convert(self._zone()).dt.tz_localize(None)
        )

    def _parse_times(self, name: str, clock: str) -> tuple[pd.Series, pd.Series]:
        """Times without a zone, and which of them are in UTC."""
        self.source.use("timezone", "day_first")
        column = self.require(name)
        cells = self.frame[column]
        if not clock and pd.api.types.is_datetime64_any_dtype(cells):
            is_zoned = cells.dt.tz is not None
            return cells.dt.tz_convert(None) if is_zoned else cells, pd.Series(
                is_zoned, cells.index
            )
        texts = self.text(name) + " " + self.text(clock) if clock else self.text(name)
        texts = texts.mask(self._is_blank(column), "")
        # A table of many stations repeats each time, and parsing is slow.
        which, distinct = pd.factorize(texts)
        times, in_utc = self._parse_distinct_times(column, pd.Series(distinct))
        times = times.iloc[which].set_axis(texts.index)
        if (wrong := times.isna() & (texts != "")).any():
            cell = texts[wrong].iloc[0]
            problem = f"'{cell}' in column {column} is not a time."
            if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", cell):
                problem += " If it is a spreadsheet's count of days, format the column as dates and save it again."
            raise self.error(int(wrong.argmax()), problem)
        return times, in_utc.iloc[which].set_axis(texts.index)

    def _parse_distinct_times(self, column: str, texts: pd.Series) -> tuple[pd.Series, pd.Series]:
        if self.source.day_first is not None:
            return spelling.local_times(texts, day_first=self.source.day_first)
        orders = spelling.day_first_evidence(texts)
        readings = [spelling.local_times(texts, day_first=order) for order in orders]
        if not readings or not readings[0][0].equals(readings[-1][0]):
            raise self.source.error(
                f"the dates in column {column}, such as '{texts.max()}', do not show whether the day or the "
                "month comes first. Give day_first = true or false."
            )
        return readings[0]

    def _is_blank(self, column: str) -> pd.Series:
        cells = self.frame[column]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.isna()
        return (
            as_text(cells)
            .str.lower()
            .isin({*spelling.NO_VALUE, *map(str.lower, self.source.missing)})
        )

    def _typed_in(self, column: str) -> pd.Series:
        """The cells that hold text, which is all of them in a text file."""
        cells = self.frame[column]
        is_text = (
            cells.notna()
            if cells.dtype == "str"
            else cells.astype(object).map(lambda cell: isinstance(cell, str))
        )
        return cells[is_text.astype(bool) & ~self._is_blank(column)].astype("str").str.strip()

    def _parse_numbers(self, column: str, texts: pd.Series) -> pd.Series:
        if self.source.decimal:
            if self.source.decimal not in spelling.DECIMAL_MARKS:
                raise self.source.error(f'decimal must be "." or ",", not "{self.source.decimal}".')
            return spelling.numbers_with(self.source.decimal, texts)
        with_point, with_comma = (
            spelling.numbers_with(mark, texts) for mark in spelling.DECIMAL_MARKS
        )
        if with_point.count() != with_comma.count() or with_point.equals(with_comma):
            return with_point if with_point.count() >= with_comma.count() else with_comma
        # Values such as 1.234 fit both. The other columns may tell; and with commas between cells, a point is a point.
        example = texts[with_point != with_comma].iloc[0]
        marks = {
            _only_mark(self._typed_in(other))
            for other in self.frame.columns.drop_duplicates(keep=False)
        } - {""}
        if marks == {"."} or (not marks and "," not in example and self.separator in ("", ",")):
            return with_point
        if marks == {","}:
            return with_comma
        raise self.source.error(
            f"'{example}' in column {column} may have a decimal mark or a thousands mark. "
            'Give decimal = "." or decimal = ",".'
        )

    def _zone(self) -> tzinfo:
        try:
            return spelling.zone(self.source.timezone)
        except (KeyError, ValueError, OSError) as error:
            raise self.source.error(
                f"'{self.source.timezone}' is not a zone, like Europe/Lisbon or +01:00."
            ) from error

    def _to_utc(self, column: str, times: pd.Series) -> pd.Series:
        if not self.source.timezone:
            raise self.source.error(
                f'the times in column {column} state no zone. Give one, such as timezone = "UTC".'
            )
        zone = self._zone()
        try:
            return times.dt.tz_localize(zone, ambiguous="infer").dt.tz_convert("UTC")
        except ValueError as error:
            raise self.source.error(
                f"column {column} has a time that is skipped or repeated when the clocks change in {zone}. "
                'If the logger kept one clock all year, give its offset, such as timezone = "+01:00".'
            ) from error


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as text, with "" where they have no value."""
    if cells.dtype != "str":
        cells = cells.astype(object).map(label, na_action="ignore").astype("str")
    texts = cells.fillna("")
    if texts.str.isascii().all():
        return texts.str.strip()
    # Normalising is slow, and a column has few different values.
    which, distinct = pd.factorize(texts)
    plain = distinct.str.replace("\xa0", " ").str.strip().str.normalize("NFC")
    return pd.Series(plain.take(which), texts.index, name=texts.name)


def _unit_in_header(header: str, quantity: units.Quantity) -> str:
    unit = split_header(header)[1]
    # A short ending that is no unit of this quantity is part of the name, as in temp_in.
    if len(unit) > 2 or (unit and units.measures(unit, quantity)):
        return unit
    compound = [text for text in in_brackets(header) if re.search(r"/|-\d", text)]
    # Whatever is per cubic metre is a unit, and so is refused if it is not known.
    return next(
        (
            text
            for text in compound
            if re.search(r"/m[3³]$", text) or units.measures(text, quantity)
        ),
        "",
    )


def _only_mark(texts: pd.Series) -> str:
    """The decimal mark of a column of numbers, if only one fits it."""
    fitting = [
        mark for mark in spelling.DECIMAL_MARKS if spelling.numbers_with(mark, texts).notna().all()
    ]
    return fitting[0] if len(fitting) == 1 else ""


@lru_cache(maxsize=4096)
def _key(name: object) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", str(name)).casefold())
