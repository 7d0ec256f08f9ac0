"""A table's columns by name, and their cells as text."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.headers import label
from urbanloom.formats.tables.spelling import NO_VALUE
from urbanloom.formats.unit_names import split_header


@dataclass(frozen=True)
class Columns:
    """The untyped part of a Table.

    A `name` is what Urbanloom calls a column, in any letter case or spacing. The source's key
    `columns` may map it to another. A `column` is a header exactly as the file has it.
    """

    source: Source
    frame: pd.DataFrame  # Indexed by the row numbers that a user sees in the file.
    unit_row: Mapping[str, str] = field(default_factory=dict)  # By column.
    titles: Sequence[Sequence[str]] = ()  # The rows above the header.
    separator: str = ""  # Of a text file.

    def __len__(self) -> int:
        return len(self.frame)

    def rows(self, chosen: Bools) -> Self:
        """The table with only the chosen rows."""
        return replace(self, frame=self.frame[chosen])

    def error(self, position: int, problem: str) -> InputError:
        """An error that names the file, and the row at a position of the frame."""
        return self.source.error(problem, f"row {self.frame.index[position]}")

    def find(self, *names: str) -> str | None:
        """The column for the first of these names that the file has, or None.

        A name that the key `columns` gives goes before the others. The keys that led to the column
        count as used.
        """
        renamed = {_key(ours): ours for ours in self.source.columns}
        for name in sorted(names, key=lambda name: _key(name) not in renamed):
            column = self.column_for(name)
            if column is None:
                continue
            if _key(name) in renamed:
                self.source.use(f"columns.{renamed[_key(name)]}")
            for key in ("column", "x", "y"):
                if _key(name) == _key(getattr(self.source, key)):
                    self.source.use(key)
            return column
        return None

    def find_quantity(self, *names: str) -> str | None:
        """As `find`, but a header may add a unit to the name: "no2" finds "NO2 (ppb)"."""
        for name in names:
            found = self.find(name)
            if found:
                return found
            for column in map(str, self.frame.columns):
                if _key_without_unit(column) == _key(name):
                    return column
        return None

    def require(self, name: str) -> str:
        """As `find`, but a table without the column is refused."""
        self.check_has(name)
        return str(self.find(name))

    def check_has(self, name: str) -> None:
        """Refuse a table without this column. The key that names it does not count as used."""
        if self.column_for(name) is None:
            wanted = self.source.columns.get(name, name)
            advice = suggest(wanted, map(str, self.frame.columns))
            raise self.source.error(f"it has no column '{wanted}'. {advice}")

    def column_for(self, name: str) -> str | None:
        """The column of a name, or None. No key counts as used, so readers should call `find`."""
        renamed = {_key(ours): theirs for ours, theirs in self.source.columns.items()}
        wanted = renamed.get(_key(name), name)
        columns = list(self.frame.columns)
        matches = [column for column in columns if column == wanted]
        if not matches:
            matches = [column for column in columns if _key(column) == _key(wanted)]
        if len(matches) > 1:
            raise self.source.error(f"it has {len(matches)} columns called '{wanted}'. Rename one.")
        return str(matches[0]) if matches else None

    def beside(self, column: str, names: Collection[str], *, alone: bool = True) -> int | None:
        """Find the column that says something about another, such as its unit.

        It is called "no2_unit", or it is the "unit" that follows in a table which repeats that
        name.

        Args:
            column: The column that it is about.
            names: What it may be called, in lower case.
            alone: Whether it may also be the table's only "unit", wherever that stands.

        Returns:
            Its position among the columns, or None.
        """
        headers = list(self.frame.columns)
        keys = [_key(header) for header in headers]
        stem = _key_without_unit(column)
        for name in names:
            for key in (stem + name, name + stem):
                if key in keys:
                    return keys.index(key)

        renamed = {_key(self.require(ours)) for ours in self.source.columns if _key(ours) in names}
        wanted = renamed or names
        found = [
            position
            for position, key in enumerate(keys)
            if key in wanted and headers[position] != column
        ]
        if len(found) == 1:
            return found[0] if alone else None
        start = headers.index(column)
        return next((position for position in found if start < position <= start + 2), None)

    def mentioned(self, names: Collection[str]) -> list[str]:
        """Those of some lower-case names that are part of a header, or of a name in `columns`."""
        headers = " ".join(map(_key, [*self.frame.columns, *self.source.columns]))
        return [name for name in names if name in headers]

    def is_kept_by(self, column: str) -> bool:
        """Whether the key `keep` has chosen rows by this column."""
        return any(self.column_for(name) == column for name in self.source.keep)

    def text(self, name: str) -> pd.Series:
        """A column as text, with "" where it has no value."""
        return as_text(self.frame[self.require(name)])

    def is_blank(self, name: str) -> Bools:
        """Which cells of a column have no value."""
        return np.asarray(self.blank_cells(self.require(name)))

    def blank_cells(self, column: str) -> pd.Series:
        """As `is_blank`, for a column that has been found, and with the frame's index."""
        cells = self.frame[column]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.isna()
        no_value = {*NO_VALUE, *map(str.lower, self.source.missing)}
        return as_text(cells).str.lower().isin(no_value)


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as text, with "" where they have no value."""
    if cells.dtype != "str":
        cells = cells.astype(object).map(label, na_action="ignore").astype("str")
    texts = cells.fillna("")
    if texts.str.isascii().all():
        return texts.str.strip()

    # Normalising is slow, and a column has few different values.
    which, distinct = pd.factorize(texts)
    normalised = distinct.str.replace("\xa0", " ").str.strip().str.normalize("NFC")
    return pd.Series(normalised.take(which), texts.index, name=texts.name)


@lru_cache(maxsize=4096)
def _key(name: object) -> str:
    """A name without its letter case, spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def _key_without_unit(header: str) -> str:
    name, _ = split_header(header)
    return _key(name)
