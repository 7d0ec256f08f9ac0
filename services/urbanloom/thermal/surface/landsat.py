"""Surface temperature from Landsat 5 to 9, at Level 1 or 2."""

from collections.abc import Iterator

import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError
from urbanloom.formats.files import DataFile
from urbanloom.formats.source import Source
from urbanloom.thermal.surface import quality, radiation
from urbanloom.thermal.surface.landsat_product import LandsatProduct, open_product
from urbanloom.thermal.surface.radiation import Atmosphere
from urbanloom.thermal.surface.scene import Scene

# K1 and K2 by mission, which older metadata lack.
_OLD_CONSTANTS = {"5": (607.76, 1260.56), "7": (666.09, 1282.71)}
# The scale of each band of a Level 2 scene that the retrieval needs.
_LEVEL_2_SCALES = {
    "ST_TRAD": 1e-3,
    "ST_EMIS": 1e-4,
    "ST_ATRAN": 1e-4,
    "ST_URAD": 1e-3,
    "ST_DRAD": 1e-3,
}


def retrieve_landsat(
    source: Source, files: dict[str, DataFile], atmosphere: Atmosphere | None
) -> Scene:
    """Retrieve the temperature by the equation of radiative transfer, and mask flagged pixels.

    See `radiation.surface_radiance` and `radiation.brightness` for the formulas.

    Args:
        source: A folder or archive.
        files: Its files by name.
        atmosphere: For a scene at Level 1. One at Level 2 brings its own.

    Returns:
        The scene. At Level 1 without an atmosphere, it has a brightness temperature.
    """
    product = open_product(source, files)
    if product.is_level_2 and atmosphere:
        raise InputError("A Level 2 scene brings its own atmosphere. Leave atmosphere out.")
    kelvin, warnings = _level_2(product) if product.is_level_2 else _level_1(product, atmosphere)

    masked_shares = _mask(kelvin, product)
    cloud_share = None
    if quality.CLOUD in masked_shares:
        cloud_share = sum(masked_shares.get(reason, 0) for reason in quality.CLOUDY)
    else:
        warnings.append("The scene has no quality band, so clouds are not masked.")
    if masked_shares.get(quality.SATURATED):
        warnings.append("Some pixels are hotter than the sensor can measure, and are left out.")

    return Scene(
        grid=product.grid,
        kelvin=kelvin,
        is_surface=product.is_level_2 or atmosphere is not None,
        sensor=f"Landsat {product.mission}",
        date=product.metadata.get("DATE_ACQUIRED", ""),
        cloud_share=cloud_share,
        warnings=warnings,
        masked_shares={reason: share for reason, share in masked_shares.items() if share},
    )


def _level_1(product: LandsatProduct, atmosphere: Atmosphere | None) -> tuple[Floats, list[str]]:
    """The temperature in kelvin, and warnings."""
    radiance = product.scaled(product.bands.thermal, "RADIANCE")
    if not atmosphere:
        warning = (
            "With no atmosphere this is a brightness temperature, which can be over 10 K colder "
            "than the surface. Give atmosphere, or use the Level 2 product."
        )
        return _kelvin(product, radiance), [warning]

    emissivity = radiation.emissivity(
        red=product.scaled(product.bands.red, "REFLECTANCE"),
        near_infrared=product.scaled(product.bands.near_infrared, "REFLECTANCE"),
    )
    return _kelvin(product, radiation.surface_radiance(radiance, emissivity, atmosphere)), []


def _level_2(product: LandsatProduct) -> tuple[Floats, list[str]]:
    """The temperature in kelvin, and warnings."""
    official = product.bands.official_temperature
    if not all(map(product.find, _LEVEL_2_SCALES)) and product.find(official):
        warning = (
            f"The scene lacks its radiance or atmosphere, so this is the USGS's own {official}."
        )
        return product.scaled(official, "TEMPERATURE"), [warning]

    def term(band: str) -> Floats:
        values = product.counts(band) * _LEVEL_2_SCALES[band]
        return np.where(values >= 0, values, np.nan)

    radiance = term("ST_TRAD")
    emissivity = term("ST_EMIS")
    air = Atmosphere(term("ST_ATRAN"), upwelling=term("ST_URAD"), downwelling=term("ST_DRAD"))
    with np.errstate(divide="ignore", invalid="ignore"):
        radiance = radiation.surface_radiance(radiance, emissivity, air)
    del emissivity, air  # Each band of a whole scene takes 240 MB.
    return _kelvin(product, radiance), []


def _kelvin(product: LandsatProduct, radiance: Floats) -> Floats:
    k1_key = f"K1_CONSTANT_BAND_{product.bands.thermal}"
    k2_key = f"K2_CONSTANT_BAND_{product.bands.thermal}"
    if k1_key not in product.metadata and product.mission in _OLD_CONSTANTS:
        return radiation.brightness(radiance, *_OLD_CONSTANTS[product.mission])
    return radiation.brightness(radiance, product.number(k1_key), product.number(k2_key))


def _mask(kelvin: Floats, product: LandsatProduct) -> dict[str, float]:
    """Blank the flagged pixels in place. Return the share that each reason was first to take."""
    pixels = max(int(np.isfinite(kelvin).sum()), 1)
    shares: dict[str, float] = {}
    for reason, is_flagged in _flags(product):
        taken = int(np.isfinite(kelvin[is_flagged]).sum())
        shares[reason] = shares.get(reason, 0) + taken / pixels
        kelvin[is_flagged] = np.nan
    return shares


def _flags(product: LandsatProduct) -> Iterator[tuple[str, Bools]]:
    quality_band = "QA_PIXEL" if product.find("QA_PIXEL") else "QA"
    if product.find(quality_band):
        is_numbered = "COLLECTION_NUMBER" in product.metadata
        collection = int(product.number("COLLECTION_NUMBER")) if is_numbered else 0
        yield from quality.flags(product.bits(quality_band, if_blank=1), collection).items()

    if product.find("QA_RADSAT"):
        bits = product.bits("QA_RADSAT", if_blank=0)
        yield from quality.saturation_flags(bits, product.mission).items()

    thermal = product.bands.thermal
    greatest_count_key = f"QUANTIZE_CAL_MAX_BAND_{thermal}"
    if not product.is_level_2 and greatest_count_key in product.metadata:
        yield quality.SATURATED, product.counts(thermal) >= product.number(greatest_count_key)
