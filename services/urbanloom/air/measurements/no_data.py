"""Finds the numbers that agencies and loggers write where they have no level."""

import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.formats.tables.table import Table

_HIGH_CODES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 32767, 65535)
_NEGATIVE_CODES = (-99, -200, *(-code for code in _HIGH_CODES))
_LEAST_REPEATS = 3


def refuse_no_data_codes(table: Table, values: Floats, *, is_series: bool) -> None:
    """Refuses a column of levels that holds such a code, since it would spoil the mean.

    Args:
        table: The table, for its scale and for the error's row.
        values: The column's numbers.
        is_series: Whether they are a monitor's hours or days, which may dip below zero.
    """
    as_written = (values / (table.source.scale or 1)).round(9)
    is_code = _are_high_codes(as_written) | _are_negative_codes(as_written, is_series=is_series)
    if is_code.any():
        row = int(is_code.argmax())
        code = f"{as_written[row]:g}"
        raise table.error(
            row, f'a level cannot be {code}. If it means no data, give missing = ["{code}"].'
        )


def _are_high_codes(values: Floats) -> Bools:
    """Carbon monoxide can really be 9999 µg/m³, but only among levels like it."""
    is_code = np.isin(values, _HIGH_CODES)
    ordinary = values[~is_code & ~np.isnan(values)]
    if len(ordinary):
        is_code &= values > 2 * np.percentile(ordinary, 99)
    return is_code


def _are_negative_codes(values: Floats, *, is_series: bool) -> Bools:
    """An instrument's noise scatters around zero, but a code is one whole number, far from it."""
    is_negative = values < 0
    if not is_series:
        return is_negative

    distinct = np.unique(values[is_negative])
    is_one_whole_number = len(distinct) == 1 and distinct[0] % 1 == 0
    near_zero = np.count_nonzero((values >= 0) & (values <= 1))
    if is_one_whole_number and is_negative.sum() >= max(_LEAST_REPEATS, near_zero):
        return is_negative
    return np.isin(values, _NEGATIVE_CODES)
