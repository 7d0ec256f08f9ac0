"""From thermal radiance to temperature.

Radiance is in W / (m² sr µm), and temperature in kelvin. Arrays may have any one shape. For MODIS,
the steps are those of Zhao, Li and Chai (2021), but the constants are not that paper's.
"""

from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats

# Planck's two radiation constants, in W µm⁴ / (m² sr) and in µm K.
_PLANCK_C1 = 1.19104e8
_PLANCK_C2 = 14388
_BARE_NDVI = 0.15
_NDVI_RANGE = 0.75  # From bare soil to full cover.
_LEAST_VAPOUR = 0.2
_MOST_VAPOUR = 6


class Atmosphere(NamedTuple):
    """The air between the ground and a satellite, in its thermal band.

    Attributes:
        transmittance: The share of the ground's radiance that comes through.
        upwelling: The air's own radiance upward.
        downwelling: The air's own radiance downward.
    """

    transmittance: Floats | float
    upwelling: Floats | float
    downwelling: Floats | float


class ThermalBand(NamedTuple):
    """The middle of a band, and the emissivity of three kinds of surface in it."""

    wavelength_um: float
    vegetation: float
    soil: float
    water: float


MODIS_31 = ThermalBand(11.03, vegetation=0.98672, soil=0.96767, water=0.99683)
MODIS_32 = ThermalBand(12.02, vegetation=0.98990, soil=0.97790, water=0.99254)


def brightness(radiance: Floats, k1: float, k2: float) -> Floats:
    """Invert Planck's law: T = K2 / ln(K1 / L + 1).

    Args:
        radiance: L.
        k1: The band's first constant, a radiance.
        k2: Its second, in kelvin.

    Returns:
        The temperature of a black body with that radiance. It is NaN where L is not positive.
    """
    positive = np.where(radiance > 0, radiance, np.nan)
    return np.asarray(k2 / np.log(k1 / positive + 1))


def modis_brightness(radiance: Floats, band: ThermalBand) -> Floats:
    """The `brightness` at a wavelength λ, where K1 = c1 / λ⁵ and K2 = c2 / λ."""
    return brightness(radiance, _PLANCK_C1 / band.wavelength_um**5, _PLANCK_C2 / band.wavelength_um)


def surface_radiance(radiance: Floats, emissivity: Floats, atmosphere: Atmosphere) -> Floats:
    """Take out the air's own glow and its reflection: B = (L - L↑ - τ (1 - ε) L↓) / (τ ε).

    Args:
        radiance: L, at the satellite.
        emissivity: ε, of the surface, from 0 to 1.
        atmosphere: τ, L↑ and L↓.

    Returns:
        The radiance B of a black body that is as warm as the surface.
    """
    transmittance, upwelling, downwelling = atmosphere
    reflected = transmittance * (1 - emissivity) * downwelling
    return (radiance - upwelling - reflected) / (transmittance * emissivity)


def emissivity(red: Floats, near_infrared: Floats, band: ThermalBand = MODIS_31) -> Floats:
    """Estimate the emissivity from the share of vegetation P = (NDVI - 0.15) / 0.75.

    On land it is P Rv εv + (1 - P) Rs εs + 0.003796 min(P, 1 - P), where Rv and Rs are the ratios
    of the radiance of vegetation and of soil to the pixel's. A negative NDVI means water.

    Args:
        red: The reflectance of red light.
        near_infrared: That of the near infrared.
        band: The thermal band. Landsat's lies close to MODIS's band 31.

    Returns:
        The emissivity, from 0 to 1.
    """
    total = near_infrared + red
    ndvi = (near_infrared - red) / np.where(total > 0, total, np.nan)
    green = np.clip((ndvi - _BARE_NDVI) / _NDVI_RANGE, 0, 1)

    of_vegetation = green * (0.92762 + 0.07033 * green) * band.vegetation
    of_soil = (1 - green) * (0.99782 + 0.08362 * green) * band.soil
    between_both = 0.003796 * np.minimum(green, 1 - green)
    return np.where(ndvi < 0, band.water, of_vegetation + of_soil + between_both)


def water_vapour(band_19: Floats, band_2: Floats) -> Floats:
    """Estimate the air's water from what it absorbs: w = ((0.02 - ln(R19 / R2)) / 0.651)².

    Args:
        band_19: MODIS's reflectance R19 in a band that water vapour absorbs.
        band_2: Its reflectance R2 in a band beside that, which it does not.

    Returns:
        The column of water in g/cm². It is NaN outside 0.2 to 6, where the fit does not hold.
    """
    is_lit = (band_19 > 0) & (band_2 > 0)
    ratio = np.where(is_lit, band_19, np.nan) / np.where(is_lit, band_2, np.nan)
    root = (0.02 - np.log(ratio)) / 0.651
    vapour = root**2
    is_valid = (root > 0) & (vapour >= _LEAST_VAPOUR) & (vapour <= _MOST_VAPOUR)
    return np.where(is_valid, vapour, np.nan)


def split_window(t31: Floats, t32: Floats, e31: Floats, e32: Floats, vapour: Floats) -> Floats:
    """Find the surface temperature from how differently the air absorbs MODIS's bands 31 and 32.

    For each band, with its transmittance τ, C = ε τ and D = (1 - τ)(1 + (1 - ε) τ). Then

        E0 = D32 C31 - D31 C32
        E1 = D32 (1 - C31 - D31) / E0
        E2 = D31 (1 - C32 - D32) / E0
        A = D31 / E0
        Ts = -64.60363 E1 + 68.72575 E2 + (1 + A + 0.440817 E1) T31 - (A + 0.473453 E2) T32

    Args:
        t31: The brightness temperature of band 31.
        t32: That of band 32.
        e31: The emissivity ε in band 31.
        e32: That in band 32.
        vapour: The column of water in g/cm², which sets each τ.

    Returns:
        The surface temperature Ts.
    """
    c31, d31 = _surface_and_air_terms(e31, 2.89798 - 1.88366 * np.exp(vapour / 21.22704))
    c32, d32 = _surface_and_air_terms(e32, -3.59289 + 4.60414 * np.exp(-vapour / 32.70639))

    e0 = d32 * c31 - d31 * c32
    e0 = np.where(e0 != 0, e0, np.nan)
    e1 = d32 * (1 - c31 - d31) / e0
    e2 = d31 * (1 - c32 - d32) / e0
    a = d31 / e0

    offset = -64.60363 * e1 + 68.72575 * e2
    return np.asarray(offset + (1 + a + 0.440817 * e1) * t31 - (a + 0.473453 * e2) * t32)


def _surface_and_air_terms(emissivity: Floats, transmittance: Floats) -> tuple[Floats, Floats]:
    """C and D of the split window."""
    transmittance = np.minimum(transmittance, 1)
    surface = emissivity * transmittance
    air = (1 - transmittance) * (1 + (1 - emissivity) * transmittance)
    return surface, air
