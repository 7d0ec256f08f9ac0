"""From thermal radiance to temperature. Radiance is in W / (m² sr µm), and temperature in kelvin."""

import numpy as np

from urbanloom.arrays import Floats

MODIS_UM = (11.03, 12.02)  # Bands 31 and 32.
# Of vegetation, soil and water, in each of those bands.
_EMISSIVITY = ((0.98672, 0.96767, 0.99683), (0.98990, 0.97790, 0.99254))


def brightness(radiance: Floats, k1: float, k2: float) -> Floats:
    """Planck's law, inverted."""
    return np.asarray(k2 / np.log(k1 / np.where(radiance > 0, radiance, np.nan) + 1))


def modis_brightness(radiance: Floats, band: int) -> Floats:
    """Band 0 is 31."""
    return brightness(radiance, 1.19104e8 / MODIS_UM[band] ** 5, 14388 / MODIS_UM[band])


def surface_radiance(
    radiance: Floats, emissivity: Floats, transmittance: Floats, up: Floats, down: Floats
) -> Floats:
    """That of a black body as warm as the surface: the air's own glow and its reflection are taken out."""
    return (radiance - up - transmittance * (1 - emissivity) * down) / (transmittance * emissivity)


def emissivity(red: Floats, near_infrared: Floats, band: int = 0) -> Floats:
    """From the share of vegetation that the reflectances show."""
    ndvi = (near_infrared - red) / np.where(near_infrared + red > 0, near_infrared + red, np.nan)
    (plants, soil, water), green = _EMISSIVITY[band], np.clip((ndvi - 0.15) / 0.75, 0, 1)
    land = (
        green * (0.92762 + 0.07033 * green) * plants
        + (1 - green) * (0.99782 + 0.08362 * green) * soil
    )
    return np.where(ndvi < 0, water, land + 0.003796 * np.minimum(green, 1 - green))


def water_vapour(band_19: Floats, band_2: Floats) -> Floats:
    """In g/cm², from how much of the near infrared it absorbs. NaN outside 0.2 to 6."""
    usable = (band_19 > 0) & (band_2 > 0)
    root = (
        0.02 - np.log(np.where(usable, band_19, np.nan) / np.where(usable, band_2, np.nan))
    ) / 0.651
    return np.where((root > 0) & (root**2 >= 0.2) & (root**2 <= 6), root**2, np.nan)


def split_window(t31: Floats, t32: Floats, e31: Floats, e32: Floats, vapour: Floats) -> Floats:
    through = (
        2.89798 - 1.88366 * np.exp(vapour / 21.22704),
        -3.59289 + 4.60414 * np.exp(-vapour / 32.70639),
    )
    (c31, d31), (c32, d32) = (
        (e * t, (1 - t) * (1 + (1 - e) * t))
        for e, t in zip((e31, e32), np.minimum(through, 1), strict=True)
    )
    e0 = np.where(d32 * c31 != d31 * c32, d32 * c31 - d31 * c32, np.nan)
    e1, e2, a = d32 * (1 - c31 - d31) / e0, d31 * (1 - c32 - d32) / e0, d31 / e0
    return np.asarray(
        -64.60363 * e1 + 68.72575 * e2 + (1 + a + 0.440817 * e1) * t31 - (a + 0.473453 * e2) * t32
    )
