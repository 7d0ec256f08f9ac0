"""Small copies of rasters, so that the page stays quick."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.windows import Window

from urbanloom.arrays import Floats

_MOST_BANDS = 96
_MOST_PIXELS = 3_000_000
_LONGEST_SIDE = 400
_TOP_LEVEL = 254
_NO_DATA = 255


def pictures(path: Path, *, signed: bool = False, window: Window | None = None) -> dict[str, Any]:
    """Each band of a raster, or of a window of it. A `signed` one is drawn with 0 in the middle."""
    with rasterio.open(path) as file:
        window = window or Window(0, 0, file.width, file.height)
        bands = file.indexes[:_MOST_BANDS]
        scale = min(
            1,
            _LONGEST_SIDE / max(window.width, window.height),
            np.sqrt(_MOST_PIXELS / len(bands) / window.width / window.height),
        )
        rows = max(round(window.height * scale), 1)
        columns = max(round(window.width * scale), 1)

        shown = []
        for band in bands:
            values = file.read(
                band, window=window, out_shape=(rows, columns), resampling=Resampling.average
            )
            shown.append(_picture(file.descriptions[band - 1], values))
        return {
            "pictures": shown,
            "columns": columns,
            "size": [window.width, window.height],
            "unit": file.units[0] or "",
            "bands": file.count,
            "signed": signed,
        }


def _picture(name: str, values: Floats) -> dict[str, Any]:
    """A byte for each cell, between the band's own least and greatest value."""
    known = values[~np.isnan(values)]
    low = float(known.min()) if known.size else 0
    high = float(known.max()) if known.size else 0
    levels = np.nan_to_num(_TOP_LEVEL * (values - low) / (high - low or 1), nan=_NO_DATA)
    encoded = base64.b64encode(levels.round().astype(np.uint8).tobytes()).decode()
    return {"name": name, "low": low, "high": high, "levels": encoded}
