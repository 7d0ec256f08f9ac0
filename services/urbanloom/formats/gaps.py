"""Cells without data."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from urbanloom.arrays import Floats
from urbanloom.formats.source import Source

_CODES = (-999, -9999, -32767, -32768, -99999)
_HIGH_CODES = (9999, 32767, 65535, 99999)


def filled(layers: Floats) -> Floats:
    """Gaps take the nearest value, so that they do not pull on their neighbours. Rows and columns are the last axes."""
    if not (gaps := np.isnan(layers).reshape(-1, *layers.shape[-2:]).any(axis=0)).any():
        return layers
    rows, columns = ndimage.distance_transform_edt(
        gaps, return_distances=False, return_indices=True
    )
    return np.asarray(layers[..., rows, columns])


def blank_codes(heights: Floats, _: Source) -> Floats:
    """No ground lies at any of the usual codes for no data, so in terrain they need not be declared."""
    is_code = np.abs(heights) > 1e30
    far = np.abs(heights) >= min(map(abs, _CODES))
    is_code[far] |= np.isin(heights[far], [*_CODES, *_HIGH_CODES])
    return np.where(is_code, np.float32(np.nan), heights)


def refuse_codes(
    values: Floats, source: Source, holder: str = "it", codes: Sequence[int] = ()
) -> Floats:
    """Files often leave their code for no data undeclared. Check before averaging, which would hide it."""
    if len(coded := values[np.isin(values, [*_CODES, *codes]) | (np.abs(values) > 1e30)]):
        code = (
            np.format_float_positional(coded[0], trim="-")
            if abs(coded[0]) < 1e30
            else str(coded[0])
        )
        raise source.error(
            f'{holder} holds {code}. If that means no data, give missing = ["{code}"].'
        )
    return values
