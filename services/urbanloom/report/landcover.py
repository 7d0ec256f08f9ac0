"""What the page needs to show land cover: the image and its classes, and the confusion matrix."""

import base64
from typing import Any

import numpy as np
import rasterio
from rasterio.io import MemoryFile

from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import records

_ROWS_SHOWN = 10


def prepare_map(outputs: StepFolder) -> dict[str, object]:
    if "preview" not in outputs.outputs:
        return {"pictures": None}
    with rasterio.open(outputs.path("preview")) as file:
        image = file.read()
    with rasterio.open(outputs.path("land_cover")) as file:
        codes = file.read(out_shape=image.shape[1:])
        colours = file.colormap(1)

    area_ha = outputs.result["area_ha"]
    classes = [
        {
            "name": name,
            "colour": colours[outputs.result["legend"][name]][:3],
            "ha": area_ha[name],
            "share": area_ha[name] / sum(area_ha.values()),
        }
        for name in sorted(area_ha, key=area_ha.get, reverse=True)
    ]
    return {
        "pictures": [_data_url(image, "JPEG"), _data_url(codes, "PNG", colours)],
        "classes": classes,
    }


def prepare_scores(outputs: StepFolder) -> dict[str, object]:
    confusion = outputs.read("confusion").iloc[:, 1:].to_numpy()
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    classes = records(outputs.read("classes"))

    prepared: dict[str, object] = {"rows": list(zip(classes, shares.tolist(), strict=True))}
    for name in ("importance", "comparison"):
        if name in outputs.outputs:
            prepared[name] = records(outputs.read(name).head(_ROWS_SHOWN))
    return prepared


def _data_url(bands: Any, driver: str, colours: Any = None) -> str:
    count, height, width = bands.shape
    # GDAL warns of a picture whose transform is the identity.
    transform = rasterio.Affine.scale(2)
    with MemoryFile() as memory:
        with memory.open(driver, width, height, count, transform=transform, dtype="uint8") as file:
            file.write(bands)
            if colours:
                file.write_colormap(1, colours)
        encoded = base64.b64encode(memory.read()).decode()
    return f"data:image/{driver.lower()};base64,{encoded}"
