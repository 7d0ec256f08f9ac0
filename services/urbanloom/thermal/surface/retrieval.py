"""Tells which satellite a scene is from."""

import numpy as np

from urbanloom.errors import InputError
from urbanloom.formats.files import Kind, open_all, pick
from urbanloom.formats.source import Source
from urbanloom.thermal.surface.landsat import retrieve_landsat
from urbanloom.thermal.surface.modis import retrieve_modis
from urbanloom.thermal.surface.scene import Scene


def retrieve(source: Source, atmosphere: tuple[float, float, float] | None = None) -> Scene:
    source.use("layer")
    if source.scale != 1 or source.band:
        raise source.error(
            "a scene's metadata give its bands and their scale, so it takes no band or scale."
        )
    with open_all(source) as files:
        if granules := [name for name, data in files.items() if data.kind == Kind.HDF4]:
            if atmosphere:
                raise InputError("MODIS finds its own atmosphere. Leave atmosphere out.")
            scene = retrieve_modis(source, files[pick(source, source.layer, granules, "layer")])
        elif any(name.upper().endswith("_MTL.TXT") for name in files):
            scene = retrieve_landsat(source, files, atmosphere)
        else:
            raise source.error(
                "a MODIS granule (HDF), or a Landsat folder or archive with its MTL.txt, is needed here."
            )
    if not np.isfinite(scene.kelvin).any():
        raise source.error("no pixel of it is clear.")
    return scene
