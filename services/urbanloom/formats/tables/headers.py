"""Text tables and workbooks as people save them: find the separator and the header."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from python_calamine import CalamineWorkbook

from urbanloom.arrays import Ints
from urbanloom.formats.files import pick
from urbanloom.formats.source import Source
from urbanloom.formats.tables.formulas import unguarded
from urbanloom.formats.tables.spelling import NO_VALUE
from urbanloom.formats.tables.truncation import require_whole_last_row
from urbanloom.formats.unit_names import is_known_unit

# On a tie the comma comes last, since it may be a decimal mark.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
WKT = r"(?i:\s*(?:multi)?(?:point|linestring|polygon)\s*z?\s*\()"
UNIT = r"[\[(].*[^\d.,\s].*[])]"
_BARE_UNIT = re.compile(r"([^\W\d]|[%°€$£])\S{0,9}")
_DATA_LIKE = re.compile(rf"[-+<\u2212]?[\d.,]*\d([eE][-+]?\d+)?$|{WKT}")


class Cells(NamedTuple):
    """The body of a text table or a sheet, and what stands above it."""

    frame: pd.DataFrame  # Indexed by row number.
    unit_row: dict[str, str]  # By column.
    titles: list[list[str]]  # The rows above the header.
    separator: str = ""


def read_text(source: Source, path: Path) -> Cells:
    """Read a CSV file's cells as text. The separator is the one that gives the most even rows."""
    encoding = source.encoding or "utf-8-sig"
    try:
        separator, first_rows = _first_rows(path, encoding)
        width = max(map(len, first_rows), default=0) or 1
        cells = pd.read_csv(
            path,
            sep=separator,
            encoding=encoding,
            header=None,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except UnicodeError as error:
        raise source.error(
            f"it is not {source.encoding or 'UTF-8'} text. Save it as UTF-8, or give its encoding, "
            'such as encoding = "cp1252" or "utf-16".'
        ) from error
    except LookupError as error:
        raise source.error(f"'{source.encoding}' is not a known encoding.") from error
    except (pd.errors.ParserError, csv.Error) as error:
        detail = str(error).rpartition("error: ")[2].strip()
        raise source.error(f"its rows do not line up. Is a quote missing? ({detail})") from error

    cells = cells.apply(lambda column: unguarded(column).str.strip())
    found = _under_header(source, cells, first_rows)
    if len(found.frame) > 1:
        require_whole_last_row(source, path, found.frame, first_rows, separator)
    return found._replace(separator=separator)


def read_sheet(source: Source, path: Path) -> Cells:
    """Read a workbook's sheet. Its cells keep their types."""
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False)
        for name in workbook.sheet_names
    }

    filled = [name for name, sheet in sheets.items() if sheet.height]
    # A sheet of notes has one column.
    tables = [name for name in filled if source.sheet or sheets[name].width > 1]
    chosen = pick(source, source.sheet, tables or filled, "sheet")

    rows = sheets[chosen].to_python(skip_empty_area=False)
    cells = pd.DataFrame(rows, dtype=object)
    cells = cells.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    return _under_header(source, cells, rows)


def label(cell: Any) -> str:
    """A cell as text. A workbook holds 2024 as 2024.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _first_rows(path: Path, encoding: str) -> tuple[str, list[list[str]]]:
    """The likeliest separator, and the first rows as it splits them."""
    with path.open(encoding=encoding) as file:
        lines = list(islice(file, _SAMPLE_ROWS))
    csv.field_size_limit(2**31 - 1)  # A cell may hold a whole geometry.
    rows_with = {
        mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS
    }
    separator = max(_SEPARATORS, key=lambda mark: _regularity(rows_with[mark]))
    return separator, rows_with[separator]


def _regularity(rows: list[list[str]]) -> int:
    """How many rows share the commonest width."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _under_header(source: Source, cells: pd.DataFrame, raw_rows: list[list[Any]]) -> Cells:
    """Split cells into titles, a header, any row of units, and the body."""
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = cells.notna() & (cells != "")
    has_content = filled.any(axis=1)
    cells = cells[has_content]
    filled = filled[has_content]
    if cells.empty:
        raise source.error("the file is empty.")

    filled_counts = filled.head(_SAMPLE_ROWS).sum(axis=1).to_numpy()
    header = _header_position(cells.head(_SAMPLE_ROWS), filled_counts)
    has_unit_row = _are_units(cells.iloc[header + 1 : header + 3].where(filled, ""))
    first = header + 2 if has_unit_row else header + 1
    body_filled = filled.iloc[first:]

    width = len(raw_rows[cells.index[header] - 1])
    is_too_wide = body_filled.iloc[:, width:].any(axis=1)
    if is_too_wide.any():
        raise source.error(
            "it has more cells than the header. Is a separator or a decimal comma inside a value?",
            f"row {is_too_wide.idxmax()}",
        )
    if any(re.match(WKT, label(cell)) for cell in cells.iloc[header]):
        raise source.error("it has no header. Put the names of the columns above the first row.")

    names = [
        " ".join(label(cell).split()) or f"column {number}"
        for number, cell in enumerate(cells.iloc[header], 1)
    ]
    body = cells.iloc[first:].where(body_filled).set_axis(names, axis=1)
    units = {}
    if has_unit_row:
        unit_row = cells.iloc[header + 1].where(filled.iloc[header + 1], "")
        units = dict(zip(names, map(label, unit_row), strict=True))
    titles = cells.iloc[:header].where(filled.iloc[:header], "").map(label)
    is_in_use = filled.iloc[header].to_numpy() | body_filled.any().to_numpy()
    return Cells(body.loc[:, is_in_use], units, titles.to_numpy().tolist())


def _are_units(rows: pd.DataFrame) -> bool:
    """Whether the first of two rows holds nothing but units."""
    if len(rows) < 2:
        return False
    columns = rows.map(label).T.to_numpy()
    return all(_is_unit(cell, below) for cell, below in columns if cell not in ("", "-"))


def _is_unit(cell: str, below: str) -> bool:
    """A unit is in brackets, or is well known, or is a short word above a number."""
    if re.fullmatch(UNIT, cell):
        return True
    if cell.lower() in NO_VALUE:
        return False
    if below.lower() in NO_VALUE:
        return len(cell) > 1 and is_known_unit(cell)
    return bool(_DATA_LIKE.match(below) and (_BARE_UNIT.fullmatch(cell) or is_known_unit(cell)))


def _header_position(cells: pd.DataFrame, filled_counts: Ints) -> int:
    """The first of the fullest rows, since titles are short. If that is data, a row above it."""
    position = int(filled_counts.argmax())
    while any(_DATA_LIKE.match(label(cell)) for cell in cells.iloc[position]):
        above = position - 1
        # A row of units may lie between the header and the data.
        if above >= 0 and any(re.fullmatch(UNIT, label(cell)) for cell in cells.iloc[above]):
            above -= 1
        if above < 0 or filled_counts[above] <= filled_counts.max() / 2:
            break
        position = above
    return position
