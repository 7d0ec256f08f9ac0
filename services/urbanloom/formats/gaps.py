"""Cells without data."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from urbanloom.arrays import Floats
from urbanloom.formats.source import Source

# Values that often stand for no data.
_CODES = (-999, -9999, -32767, -32768, -99999)
_HIGH_CODES = (9999, 32767, 65535, 99999)
# Anything larger is the greatest value of a floating-point type, which also stands for no data.
_LARGEST_REAL_VALUE = 1e30


def filled(layers: Floats) -> Floats:
    """Give each gap the value of the nearest cell, so that gaps do not pull on their neighbours.

    Args:
        layers: Shape (..., rows, columns). A cell is a gap if it is NaN in any layer.

    Returns:
        An array of the same shape without gaps.
    """
    grid_shape = layers.shape[-2:]
    gaps = np.isnan(layers).reshape(-1, *grid_shape).any(axis=0)
    if not gaps.any():
        return layers
    rows, columns = ndimage.distance_transform_edt(
        gaps, return_distances=False, return_indices=True
    )
    return np.asarray(layers[..., rows, columns])


def blank_codes(heights: Floats, _: Source) -> Floats:
    """Heights with NaN for the usual no-data codes. No ground lies at any of those."""
    is_code = np.abs(heights) > _LARGEST_REAL_VALUE
    may_be_code = np.abs(heights) >= min(map(abs, _CODES))
    is_code[may_be_code] |= np.isin(heights[may_be_code], [*_CODES, *_HIGH_CODES])
    return np.where(is_code, np.float32(np.nan), heights)


def refuse_codes(
    values: Floats, source: Source, holder: str = "it", codes: Sequence[int] = ()
) -> Floats:
    """Refuse a no-data code that the file did not declare. Averaging would hide it, so check first.

    Args:
        values: As they were read, in any shape.
        source: The input that they come from.
        holder: What the error says holds the code, such as "column no2".
        codes: Further values to refuse.

    Returns:
        The same values.
    """
    is_code = np.isin(values, [*_CODES, *codes]) | (np.abs(values) > _LARGEST_REAL_VALUE)
    if not is_code.any():
        return values

    first = values[is_code][0]
    if abs(first) < _LARGEST_REAL_VALUE:
        code = np.format_float_positional(first, trim="-")
    else:
        code = str(first)
    raise source.error(f'{holder} holds {code}. If that means no data, give missing = ["{code}"].')
