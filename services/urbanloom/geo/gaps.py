"""Cells without data."""

import numpy as np
from scipy import ndimage

from urbanloom.geo.arrays import Floats


def filled(layers: Floats) -> Floats:
    """Gaps take the nearest value, so that they do not pull on their neighbours. Rows and columns are the last axes."""
    if not (gaps := np.isnan(layers).reshape(-1, *layers.shape[-2:]).any(axis=0)).any():
        return layers
    rows, columns = ndimage.distance_transform_edt(gaps, return_distances=False, return_indices=True)
    return np.asarray(layers[..., rows, columns])
