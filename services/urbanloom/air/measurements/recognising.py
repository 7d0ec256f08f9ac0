"""Finds columns of units, flags and pollutants by what they hold, when their names are unknown."""

from dataclasses import replace

import pandas as pd

from urbanloom.air.measurements.levels import POLLUTANT_COLUMNS
from urbanloom.formats.tables.flags import flag_columns, reads_as_flags
from urbanloom.formats.tables.spelling import NO_VALUE
from urbanloom.formats.tables.table import UNIT_COLUMNS, Table, as_text
from urbanloom.formats.unit_names import pollutant_in, standard_name

_MOST_LABELS = 30
_LEVEL_UNITS = {"ng/m3", "ug/m3", "mg/m3", "ppb", "pphm", "ppm", "dB"}


def with_columns_recognised(table: Table) -> Table:
    """Gives the table as if the key `columns` had named its unit, pollutant and validity.

    A column is recognised only if no other could play its part.
    """
    headers = [str(name) for name in table.frame.columns.drop_duplicates(keep=False)]
    labels = {header: _labels(table, header) for header in headers if _is_labelled(table, header)}

    candidates = {}
    if not _has_column(table, UNIT_COLUMNS):
        candidates["unit"] = [name for name in labels if _are_units(labels[name])]
    if not table.find(*POLLUTANT_COLUMNS):
        candidates["pollutant"] = [name for name in labels if _are_pollutants(labels[name])]
    flags = [name for name in labels if reads_as_flags(labels[name])]
    if flags and not any(flag_columns(table, header) for header in headers):
        candidates["validity"] = flags

    recognised = {part: names[0] for part, names in candidates.items() if len(names) == 1}
    source = replace(table.source, columns=recognised | dict(table.source.columns))
    return replace(table, source=source)


def _is_labelled(table: Table, header: str) -> bool:
    """Whether a column holds a few different words."""
    cells = table.frame[header]
    is_text = header != "geometry" and pd.api.types.is_string_dtype(cells.dtype)
    return bool(is_text and cells.nunique() <= _MOST_LABELS)


def _labels(table: Table, header: str) -> list[str]:
    texts = as_text(table.frame[header].drop_duplicates())
    return [text for text in texts if text.lower() not in NO_VALUE]


def _has_column(table: Table, words: tuple[str, ...]) -> bool:
    for name in table.frame.columns:
        header = str(name).lower().replace(" ", "")
        if any(word in header for word in words):
            return True
    return False


def _are_units(labels: list[str]) -> bool:
    return bool(labels) and all(standard_name(label) in _LEVEL_UNITS for label in labels)


def _are_pollutants(labels: list[str]) -> bool:
    """Most must name a pollutant, and not all the same one, since sites may be NO2-1 and NO2-2."""
    pollutants = [pollutant_in(label) for label in labels if pollutant_in(label)]
    return len(set(pollutants)) > 1 and len(pollutants) > len(labels) / 2
