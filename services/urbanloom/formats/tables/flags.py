"""The flags that say which readings of a monitor or a station are valid."""

from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.errors import some
from urbanloom.formats.tables.table import Table, as_text

_GOOD = {"", "valid", "validated", "ok", "good", "ratified", "verified", "provisional"}
_BAD = {"invalid", "not valid", "bad", "missing", "suspect", "rejected", "void", "error", "fault"}
# The EEA's codes 2 and 3 are valid readings below the limit of detection.
_VALIDITY = (
    _GOOD | {"1", "2", "3", "4", "true", "yes", "y", "v", "ja", "oui", "si", "sí"},
    _BAD | {"0", "-1", "-99", "false", "no", "n", "i", "nein", "non"},
)
# UK-AIR's letters: ratified, provisional, verified, not yet verified, and suspect.
_STATUS = (_GOOD | {"r", "p", "p*", "v", "n"}, _BAD | {"s"})
# Whether 0 or 1 marks a good reading differs between networks, so only words are known here.
_FLAGS = ("flag", "flags", "hasflags", "qc", "qcflag", "qccode", "qcname", "quality", "qualityflag")
_VALIDITIES = (
    *("validity", "valid", "isvalid", "validityindicator", "validityflag", "validflag"),
    *("validité", "valide", "gültig", "gueltig", "válido", "valido"),
)
# In a table of tubes, these are about the site or the paperwork, such as open or closed.
_OF_SERIES_ONLY = (
    *("status", "datastatus", "stato", "estado", "statut", "validated", "validation"),
    *("qa", "qaflag", "qaqc", "qaqcflag", "dataflag", "dataquality", "qualitycode"),
)
_MEANINGS = {
    **dict.fromkeys(_VALIDITIES, _VALIDITY),
    **dict.fromkeys((*_FLAGS, *_OF_SERIES_ONLY, "qualifier"), (_GOOD, _BAD)),
    "status": _STATUS,
}


def flag_columns(table: Table, column: str) -> dict[str, int]:
    """The position of each column that flags another, by the kind of flag."""
    names = table.mentioned(_MEANINGS)
    positions = {name: table.beside(column, [name]) for name in names}
    return {name: position for name, position in positions.items() if position is not None}


def reads_as_flags(labels: list[str]) -> bool:
    """Whether a column's values are all words such as "valid", and one of them says invalid."""
    words = {label.lower() for label in labels}
    return bool(words & {"invalid", "not valid", "rejected", "suspect"}) and words <= _GOOD | _BAD


def valid_rows(table: Table, column: str, *, is_series: bool = True) -> Bools:
    """Which of a column's values its flags allow. A flag of unknown meaning needs the key `keep`.

    Args:
        table: The readings.
        column: The header of the values.
        is_series: Whether they come from monitors, whose status also flags readings.

    Returns:
        A boolean for each row.
    """
    is_valid = np.ones(len(table), bool)
    has_value = ~table.is_blank(column)
    for name, position in flag_columns(table, column).items():
        header = str(table.frame.columns[position])
        if table.is_kept_by(header):
            continue
        good, bad = _MEANINGS[name]
        flags = _words(table.frame.iloc[:, position])
        is_valid &= ~(flags.isin(bad).to_numpy() & has_value)
        counts = flags[is_valid & has_value].value_counts()
        remaining = sorted(counts.index)
        may_flag = is_series or name not in _OF_SERIES_ONLY
        if len(remaining) > 1 and not good.issuperset(remaining) and may_flag:
            listed = some(map(repr, remaining), 10)
            raise table.source.error(
                f"column {header} flags its values as {listed}. Say which of "
                f'these are valid, such as keep = {{ "{header}" = ["{counts.idxmax()}"] }}, '
                "or list them all."
            )
    return is_valid


def without_invalid(table: Table, column: str) -> Table:
    """The table with a column blanked wherever its flags do not allow the value."""
    if not flag_columns(table, column):
        return table
    frame = table.frame.copy()
    frame[column] = frame[column].where(valid_rows(table, column))
    return replace(table, frame=frame)


def _words(cells: pd.Series) -> pd.Series:
    words = as_text(cells).str.lower().str.replace("\u2212", "-")
    # UK-AIR may follow the letter with the unit, as in "V ugm-3".
    words = words.str.replace(r"^(\S\*?) +\S*(?:m-3|/m3|pp[bm]).*", r"\1", regex=True)
    return words.str.replace(r"[.,]0+$|^(?:na|nan|null|none|-)$", "", regex=True)
