"""What a Landsat scene's quality bands say of each pixel, by the USGS's tables of bits."""

import numpy as np

from urbanloom.arrays import Bools, Ints

CLOUD = "cloud"
CIRRUS = "cirrus"
SHADOW = "cloud_shadow"
SNOW = "snow"
SATURATED = "saturated"
NO_DATA = "no_data"
CLOUDY = (CLOUD, CIRRUS, SHADOW)
_MEDIUM = 2
_HIGH = 3


def flags(bits: Ints, collection: int) -> dict[str, Bools]:
    """The reasons not to use each pixel. Collection 0 is the scenes from before the collections."""

    def is_set(bit: int) -> Bools:
        return np.asarray(bits & (1 << bit) != 0)

    def confidence(first_bit: int) -> Ints:
        return (bits >> first_bit) & 3

    if collection == 0:
        return {
            NO_DATA: is_set(0) | is_set(1) | is_set(2),
            CLOUD: confidence(14) >= _MEDIUM,
            CIRRUS: confidence(12) == _HIGH,
            SNOW: confidence(10) == _HIGH,
        }
    if collection == 1:
        return {
            NO_DATA: is_set(0) | is_set(1),
            CLOUD: is_set(4),
            CIRRUS: confidence(11) == _HIGH,
            SHADOW: confidence(7) == _HIGH,
            SNOW: confidence(9) == _HIGH,
        }
    # Bit 6, "clear", says only that there is no cloud, and no margin of one.
    return {
        NO_DATA: is_set(0),
        CLOUD: ~is_set(6),
        CIRRUS: is_set(2),
        SHADOW: is_set(4),
        SNOW: is_set(5),
    }


def saturation_flags(bits: Ints, mission: str) -> dict[str, Bools]:
    """From Collection 2's QA_RADSAT. Landsat 8 and 9 do not flag their thermal band there."""
    if mission in ("8", "9"):
        return {NO_DATA: bits & (1 << 11) != 0}
    return {NO_DATA: bits & (1 << 9) != 0, SATURATED: bits & (1 << 5) != 0}
