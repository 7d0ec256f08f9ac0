"""Tells which satellite a scene is from, and retrieves its temperature."""

import numpy as np

from urbanloom.errors import InputError
from urbanloom.formats.files import Kind, open_all, pick
from urbanloom.formats.source import Source
from urbanloom.thermal.surface.landsat import retrieve_landsat
from urbanloom.thermal.surface.landsat_product import is_metadata
from urbanloom.thermal.surface.modis import retrieve_modis
from urbanloom.thermal.surface.radiation import Atmosphere
from urbanloom.thermal.surface.scene import Scene


def retrieve(source: Source, atmosphere: Atmosphere | None = None) -> Scene:
    """Retrieve the surface temperature of a scene's clear pixels.

    Args:
        source: A folder or archive of Landsat with its MTL.txt, or a MODIS granule at 1 km.
        atmosphere: For Landsat at Level 1. Without it, that gives a brightness temperature.

    Returns:
        The scene, which has at least one clear pixel.
    """
    source.use("layer")
    if source.scale != 1 or source.band:
        raise source.error(
            "a scene's metadata give its bands and their scale, so it takes no band or scale."
        )

    with open_all(source) as files:
        granules = [name for name, data in files.items() if data.kind == Kind.HDF4]
        if granules and atmosphere:
            raise InputError("MODIS finds its own atmosphere. Leave atmosphere out.")
        if granules:
            granule = pick(source, source.layer, granules, "layer")
            scene = retrieve_modis(source, files[granule])
        elif any(map(is_metadata, files)):
            scene = retrieve_landsat(source, files, atmosphere)
        else:
            raise source.error(
                "a MODIS granule (HDF), or a Landsat folder or archive with its MTL.txt, "
                "is needed here."
            )

    if not np.isfinite(scene.kelvin).any():
        raise source.error("no pixel of it is clear.")
    return scene
