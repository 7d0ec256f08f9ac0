"""What a Landsat scene's quality bands say of each pixel, by the USGS's tables of bits."""

import numpy as np

from urbanloom.arrays import Bools, Ints

# The reasons to leave a pixel out.
CLOUD = "cloud"
CIRRUS = "cirrus"
SHADOW = "cloud_shadow"
SNOW = "snow"
SATURATED = "saturated"
NO_DATA = "no_data"
CLOUDY = (CLOUD, CIRRUS, SHADOW)

# Levels of confidence, which take two bits.
_MEDIUM = 2
_HIGH = 3


def flags(bits: Ints, collection: int) -> dict[str, Bools]:
    """Decode a scene's main quality band.

    Args:
        bits: The band's values.
        collection: 1 or 2, or 0 for a scene from before the collections.

    Returns:
        For each reason to leave pixels out, a mask of those pixels.
    """
    if collection == 0:
        return {
            NO_DATA: _is_set(bits, 0) | _is_set(bits, 1) | _is_set(bits, 2),
            CLOUD: _confidence(bits, 14) >= _MEDIUM,
            CIRRUS: _confidence(bits, 12) == _HIGH,
            SNOW: _confidence(bits, 10) == _HIGH,
        }
    if collection == 1:
        return {
            NO_DATA: _is_set(bits, 0) | _is_set(bits, 1),
            CLOUD: _is_set(bits, 4),
            CIRRUS: _confidence(bits, 11) == _HIGH,
            SHADOW: _confidence(bits, 7) == _HIGH,
            SNOW: _confidence(bits, 9) == _HIGH,
        }
    # Bit 6 is called "clear", but says only that the pixel is not in a cloud or at its edge.
    return {
        NO_DATA: _is_set(bits, 0),
        CLOUD: ~_is_set(bits, 6),
        CIRRUS: _is_set(bits, 2),
        SHADOW: _is_set(bits, 4),
        SNOW: _is_set(bits, 5),
    }


def saturation_flags(bits: Ints, mission: str) -> dict[str, Bools]:
    """Decode Collection 2's QA_RADSAT, where Landsat 8 and 9 do not flag their thermal band."""
    if mission in ("8", "9"):
        return {NO_DATA: _is_set(bits, 11)}
    return {NO_DATA: _is_set(bits, 9), SATURATED: _is_set(bits, 5)}


def _is_set(bits: Ints, bit: int) -> Bools:
    return np.asarray((bits & (1 << bit)) != 0)


def _confidence(bits: Ints, first_bit: int) -> Ints:
    return (bits >> first_bit) & 0b11
