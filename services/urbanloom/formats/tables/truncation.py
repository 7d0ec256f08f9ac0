"""Tells a text table that was cut short from one that is merely short."""

import csv
import re
from collections import deque
from pathlib import Path

import pandas as pd

from urbanloom.formats.source import Source

_LAST_ROWS = 200
_REGULAR_ROWS = 10  # So many rows show what a whole row looks like.


def require_whole_last_row(
    source: Source, path: Path, body: pd.DataFrame, first_rows: list[list[str]], separator: str
) -> None:
    """Refuse a download that broke off. It ends without a line break, in a row unlike the others.

    Args:
        source: The input.
        path: The text file.
        body: Its rows under the header, indexed by row number.
        first_rows: The first rows of the file, as they were split.
        separator: What separates their cells.
    """
    last_column = body.iloc[-_LAST_ROWS:, -1]
    if pd.isna(last_column.iloc[-1]):
        is_cut = _lost_its_last_cell(source, path, body, first_rows, separator)
    else:
        is_cut = not _ends_with_line_break(path) and _stops_early(last_column.dropna())
    if is_cut:
        raise source.error(
            "the file ends in the middle of this row, so it seems to be cut short. Fetch it again. "
            "If it is whole, complete the row and end it with a line break.",
            f"row {body.index[-1]}",
        )


def _ends_with_line_break(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        # UTF-16 and UTF-32 pad a line break with zeros.
        return file.read().rstrip(b"\0").endswith((b"\n", b"\r"))


def _lost_its_last_cell(
    source: Source, path: Path, body: pd.DataFrame, first_rows: list[list[str]], separator: str
) -> bool:
    """Whether a table's last cell is empty because the file was cut, and not by design."""
    ends_line = _ends_with_line_break(path)
    last_column = body.iloc[-_LAST_ROWS:, -1]
    above = last_column.iloc[:-1]
    rows_above = first_rows[body.index[0] - 1 : body.index[-1] - 1]
    widths = [len(row) for row in rows_above if any(row)]
    width = min(widths, default=0)
    # Whoever types a table may leave off the separator before a note that is seldom there.
    if ends_line and above.isna().mean() > 0.5:
        width -= 1

    may_be_cut = not ends_line or len(widths) >= _REGULAR_ROWS
    if may_be_cut and _lacks_cells(source, path, separator, width, body):
        return True
    if ends_line or not above.notna().all() or body.iloc[-1].count() <= 1:
        return False
    # A short table of uneven cells was typed, and an empty cell at its end is just empty.
    return len(body) >= _LAST_ROWS or _stops_early(last_column.fillna(""))


def _lacks_cells(
    source: Source, path: Path, separator: str, width: int, body: pd.DataFrame
) -> bool:
    """Whether the file's last row has fewer than `width` cells."""
    with path.open(encoding=source.encoding or "utf-8-sig") as file:
        rows = csv.reader(file, delimiter=separator, skipinitialspace=True)
        (last,) = deque(filter(any, rows), maxlen=1)
    if len(last) > 1:
        return len(last) < width
    # A lone cell is a note under the table, unless it begins as the cells above it do.
    above = body.iloc[-_LAST_ROWS:-1, 0].dropna().str.replace(r"\d", "0", regex=True)
    return width > 1 and bool(above.str.startswith(re.sub(r"\d", "0", last[0])).any())


def _stops_early(cells: pd.Series) -> bool:
    """Whether the last cell lacks the end of a pattern that all the others share, such as 0.00."""
    patterns = cells.str.replace(r"^-?\d+", "0", regex=True).str.replace(r"\d", "0", regex=True)
    usual = patterns.iloc[:-1].unique()
    last = patterns.iloc[-1]
    return (
        len(cells) > _REGULAR_ROWS
        and len(usual) == 1
        and last != usual[0]
        and usual[0].startswith(last)
    )
