"""Small copies of rasters, so that the page stays quick."""

import base64
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling

from urbanloom.report.folder import StepFolder

_MOST_BANDS, _MOST_PIXELS, _LONGEST_SIDE = 96, 3_000_000, 400


def pictures(outputs: StepFolder, name: str, less: StepFolder | None = None) -> dict[str, Any]:
    """Each band as bytes between its own least and greatest value. 255 is no data. `less` has a raster to take away."""
    with rasterio.open(outputs.root / outputs.outputs[name]) as file:
        bands = file.indexes[:_MOST_BANDS]
        scale = min(
            1,
            _LONGEST_SIDE / max(file.shape),
            np.sqrt(_MOST_PIXELS / len(bands) / file.width / file.height),
        )
        rows, columns = (max(round(side * scale), 1) for side in file.shape)
        shown = []
        for band in bands:
            values = file.read(band, out_shape=(rows, columns), resampling=Resampling.average)
            if less:
                with rasterio.open(less.root / less.outputs[name]) as other:
                    values -= other.read(
                        band, out_shape=(rows, columns), resampling=Resampling.average
                    )
            known = values[~np.isnan(values)]
            low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
            levels = (
                np.nan_to_num(254 * (values - low) / (high - low or 1), nan=255)
                .round()
                .astype(np.uint8)
            )
            shown.append(
                {
                    "name": file.descriptions[band - 1],
                    "low": low,
                    "high": high,
                    "levels": base64.b64encode(levels.tobytes()).decode(),
                }
            )
        return {
            "pictures": shown,
            "columns": columns,
            "size": [file.width, file.height],
            "unit": file.units[0] or "",
            "bands": file.count,
        }
