"""Text tables and workbooks as people save them: find the separator and the header."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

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
    frame: pd.DataFrame  # Indexed by row number.
    unit_row: dict[str, str]  # By column.
    titles: list[list[str]]  # The rows above the header.
    separator: str = ""


def read_text(source: Source, path: Path) -> Cells:
    """A CSV file's cells as text."""
    encoding = source.encoding or "utf-8-sig"
    try:
        with path.open(encoding=encoding) as file:
            lines = list(islice(file, _SAMPLE_ROWS))
        csv.field_size_limit(2**31 - 1)  # A cell may hold a whole geometry.
        samples = {
            mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
            for mark in _SEPARATORS
        }
        separator = max(_SEPARATORS, key=lambda mark: _regularity(samples[mark]))
        cells = pd.read_csv(
            path,
            sep=separator,
            encoding=encoding,
            header=None,
            names=range(max(map(len, samples[separator]), default=0) or 1),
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
    found = _under_header(source, cells, samples[separator])
    if len(found.frame) > 1:
        require_whole_last_row(source, path, found.frame, samples[separator], separator)
    return found._replace(separator=separator)


def read_sheet(source: Source, path: Path) -> Cells:
    """A workbook's sheet. Its cells keep their types."""
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False)
        for name in workbook.sheet_names
    }
    filled = [name for name, sheet in sheets.items() if sheet.height]
    # A sheet of notes has one column.
    tables = [name for name in filled if source.sheet or sheets[name].width > 1] or filled
    rows = sheets[pick(source, source.sheet, tables, "sheet")].to_python(skip_empty_area=False)
    cells = pd.DataFrame(rows, dtype=object).map(
        lambda cell: cell.strip() if isinstance(cell, str) else cell
    )
    return _under_header(source, cells, rows)


def label(cell: Any) -> str:
    """A cell as text. A workbook holds 2024 as 2024.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _regularity(rows: list[list[str]]) -> int:
    """How many rows share the commonest width."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _under_header(source: Source, cells: pd.DataFrame, raw_rows: list[list[Any]]) -> Cells:
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    filled = cells.notna() & (cells != "")
    cells, filled = cells[filled.any(axis=1)], filled[filled.any(axis=1)]
    if cells.empty:
        raise source.error("the file is empty.")
    header = _header_position(
        cells.head(_SAMPLE_ROWS), filled.head(_SAMPLE_ROWS).sum(axis=1).to_numpy()
    )
    first = header + 1 + _are_units(cells.iloc[header + 1 : header + 3].where(filled, ""))
    body, body_filled = cells.iloc[first:], filled.iloc[first:]
    width = len(raw_rows[cells.index[header] - 1])
    if (beyond := body_filled.iloc[:, width:].any(axis=1)).any():
        raise source.error(
            "it has more cells than the header. Is a separator or a decimal comma inside a value?",
            f"row {beyond.idxmax()}",
        )
    if any(re.match(WKT, label(cell)) for cell in cells.iloc[header]):
        raise source.error("it has no header. Put the names of the columns above the first row.")
    named = filled.iloc[header].to_numpy()
    names = [" ".join(label(cell).split()) for cell in cells.iloc[header]]
    body = body.where(body_filled).set_axis(
        [name or f"column {i + 1}" for i, name in enumerate(names)], axis=1
    )
    units = {}
    if first > header + 1:
        unit_row = cells.iloc[header + 1].where(filled.iloc[header + 1], "")
        units = dict(zip(body.columns, map(label, unit_row), strict=True))
    titles = cells.iloc[:header].where(filled.iloc[:header], "").map(label).to_numpy().tolist()
    return Cells(body.loc[:, named | body_filled.any().to_numpy()], units, titles)


def _are_units(rows: pd.DataFrame) -> bool:
    """Whether the first of two rows holds only units: in brackets, well known, or short words above numbers."""
    if len(rows) < 2:
        return False
    pairs = [
        (above, below) for above, below in rows.map(label).T.to_numpy() if above not in ("", "-")
    ]
    return all(_is_unit(above, below) for above, below in pairs)


def _is_unit(cell: str, below: str) -> bool:
    if re.fullmatch(UNIT, cell):
        return True
    if cell.lower() in NO_VALUE:
        return False
    if below.lower() in NO_VALUE:
        return len(cell) > 1 and is_known_unit(cell)
    return bool(_DATA_LIKE.match(below) and (_BARE_UNIT.fullmatch(cell) or is_known_unit(cell)))


def _header_position(cells: pd.DataFrame, counts: "np.ndarray[Any, Any]") -> int:
    """The first of the fullest rows, since titles are short; but if that holds data, the full row above."""
    position = int(counts.argmax())
    while any(_DATA_LIKE.match(label(cell)) for cell in cells.iloc[position]):
        # A row of units may lie between.
        step = (
            2
            if position
            and any(re.fullmatch(UNIT, label(cell)) for cell in cells.iloc[position - 1])
            else 1
        )
        if position < step or counts[position - step] <= counts.max() / 2:
            break
        position -= step
    return position
