"""What the page needs to show land cover: the image beside its classes, and the confusion matrix."""

import base64
from typing import Any

import numpy as np
import rasterio
from rasterio.io import MemoryFile

from urbanloom.report.compact import records
from urbanloom.report.folder import StepFolder


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    if "preview" not in outputs.outputs:
        return {"pictures": None}
    with rasterio.open(outputs.root / outputs.outputs["preview"]) as file:
        image = file.read()
    with rasterio.open(outputs.root / outputs.outputs["land_cover"]) as file:
        codes, colours = file.read(out_shape=image.shape[1:]), file.colormap(1)
    areas, legend = outputs.result["area_ha"], outputs.result["legend"]
    return {
        "pictures": [_as_url(image, "JPEG"), _as_url(codes, "PNG", colours)],
        "classes": [
            {
                "name": name,
                "colour": colours[legend[name]][:3],
                "ha": areas[name],
                "share": areas[name] / sum(areas.values()),
            }
            for name in sorted(areas, key=areas.get, reverse=True)
        ],
    }


def prepare_scores(outputs: StepFolder) -> dict[str, object]:
    extra: dict[str, object] = {
        name: records(outputs.read(name).head(10))
        for name in ("importance", "comparison")
        if name in outputs.outputs
    }
    matrix = outputs.read("confusion").iloc[:, 1:].to_numpy()
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    return {
        "rows": list(zip(records(outputs.read("classes")), shares.tolist(), strict=True)),
        **extra,
    }


def _as_url(bands: Any, driver: str, colours: Any = None) -> str:
    with MemoryFile() as memory:
        place = rasterio.Affine.scale(2)  # Any but the identity, which would be warned of.
        with memory.open(
            driver, *bands.shape[:0:-1], len(bands), transform=place, dtype="uint8"
        ) as file:
            file.write(bands)
            if colours:
                file.write_colormap(1, colours)
        return f"data:image/{driver.lower()};base64,{base64.b64encode(memory.read()).decode()}"
