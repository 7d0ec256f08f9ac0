"""Columns of units, flags and pollutants, known by what they hold when their names are not known."""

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
    """The table as if the key `columns` had named them."""
    labels = {}
    for header in map(str, table.frame.columns.drop_duplicates(keep=False)):
        cells = table.frame[header]
        if (
            header != "geometry"
            and pd.api.types.is_string_dtype(cells.dtype)
            and cells.nunique() <= _MOST_LABELS
        ):
            labels[header] = [
                text for text in as_text(cells.drop_duplicates()) if text.lower() not in NO_VALUE
            ]

    found = {}
    if not _has_column(table, UNIT_COLUMNS):
        found["unit"] = [name for name, held in labels.items() if _are_units(held)]
    if not table.find(*POLLUTANT_COLUMNS):
        found["pollutant"] = [name for name, held in labels.items() if _are_pollutants(held)]
    flags = [name for name, held in labels.items() if reads_as_flags(held)]
    if flags and not any(
        flag_columns(table, str(name)) for name in table.frame.columns.drop_duplicates(keep=False)
    ):
        found["validity"] = flags
    columns = {ours: names[0] for ours, names in found.items() if len(names) == 1}
    return replace(
        table, source=replace(table.source, columns=columns | dict(table.source.columns))
    )


def _has_column(table: Table, words: tuple[str, ...]) -> bool:
    headers = [str(name).lower().replace(" ", "") for name in table.frame.columns]
    return any(word in header for word in words for header in headers)


def _are_units(labels: list[str]) -> bool:
    return bool(labels) and _LEVEL_UNITS.issuperset(map(standard_name, labels))


def _are_pollutants(labels: list[str]) -> bool:
    """Several, since sites may be called NO2-1 and NO2-2."""
    named = [pollutant_in(label) for label in labels]
    return len(set(named) - {""}) > 1 and 2 * named.count("") < len(named)
