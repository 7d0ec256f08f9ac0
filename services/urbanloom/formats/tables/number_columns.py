"""Parses a column of numbers, whichever decimal mark it has."""

import numpy as np
import pandas as pd

from urbanloom.formats.tables.columns import Columns
from urbanloom.formats.tables.spelling import DECIMAL_MARKS, numbers_with


def parse_numbers(table: Columns, column: str) -> pd.Series:
    """A column as floats, with NaN where it has no value. Any other cell is refused by its row."""
    cells = table.frame[column]
    is_blank = table.blank_cells(column)
    if holds_numbers(cells):
        values = cells.astype(float).mask(is_blank)
    else:
        texts = _text_cells(table, column)
        is_typed = ~cells.index.isin(texts.index) & ~is_blank
        values = pd.to_numeric(cells.where(is_typed), errors="coerce").astype(float)
        values.loc[texts.index] = _parse_texts(table, column, texts)

    is_wrong = ~np.isfinite(values) & ~is_blank
    if is_wrong.any():
        position = int(is_wrong.argmax())
        cell = cells.iloc[position]
        raise table.error(
            position,
            f"'{cell}' in column {column} is not a number. "
            f'If it means no data, give missing = ["{cell}"].',
        )

    if not table.source.missing:
        return values
    missing = numbers_with(".", pd.Series(list(table.source.missing), dtype="str"))
    return values.mask(values.isin(missing))


def holds_numbers(cells: pd.Series) -> bool:
    """Whether a file stores a column as numbers, so that nothing in it needs parsing."""
    return cells.dtype.kind in "iuf"


def _text_cells(table: Columns, column: str) -> pd.Series:
    """The cells that hold text and are not blank. In a text file, every cell holds text."""
    cells = table.frame[column]
    if cells.dtype == "str":
        is_text = cells.notna()
    else:
        is_text = cells.astype(object).map(lambda cell: isinstance(cell, str)).astype(bool)
    return cells[is_text & ~table.blank_cells(column)].astype("str").str.strip()


def _parse_texts(table: Columns, column: str, texts: pd.Series) -> pd.Series:
    """Parse with the source's decimal mark, or else with the one that fits more of the texts."""
    source = table.source
    if source.decimal:
        if source.decimal not in DECIMAL_MARKS:
            raise source.error(f'decimal must be "." or ",", not "{source.decimal}".')
        return numbers_with(source.decimal, texts)

    with_point = numbers_with(".", texts)
    if texts.empty:
        return with_point
    with_comma = numbers_with(",", texts)
    if with_comma.count() > with_point.count():
        return with_comma
    if with_point.count() > with_comma.count() or with_point.equals(with_comma):
        return with_point

    # Values such as 1.234 fit both marks, but the other columns may tell.
    columns = table.frame.columns.drop_duplicates(keep=False)
    marks = {_only_mark(_text_cells(table, other)) for other in columns} - {""}
    if marks == {"."}:
        return with_point
    if marks == {","}:
        return with_comma

    # Where commas separate the cells, a point is a decimal point.
    example = texts[with_point != with_comma].iloc[0]
    if not marks and "," not in example and table.separator in ("", ","):
        return with_point
    raise source.error(
        f"'{example}' in column {column} may have a decimal mark or a thousands mark. "
        'Give decimal = "." or decimal = ",".'
    )


def _only_mark(texts: pd.Series) -> str:
    """The decimal mark of a column of numbers if only one fits it, or else ""."""
    fitting = [mark for mark in DECIMAL_MARKS if numbers_with(mark, texts).notna().all()]
    return fitting[0] if len(fitting) == 1 else ""
