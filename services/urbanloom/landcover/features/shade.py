"""The shade beside objects. What is tall casts it, and what lies in it is not water."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.special import expit

from urbanloom.arrays import Floats, Objects
from urbanloom.landcover.features.zonal import value_sums
from urbanloom.landcover.segmentation.hierarchy import LEVELS, Segmentation

# Darkness is a logistic function of brightness, with this midpoint and width.
_DARK_BELOW = 0.5
_DARK_SOFTNESS = 0.04
_RIM_PX = 4
_REACHES_PX = (6, 16)
# North, south, west and east, each as a sign and an axis of the image.
_DIRECTIONS = ((-1, 0), (1, 0), (-1, 1), (1, 1))


def shade_features(brightness: Floats, segmentation: Segmentation) -> dict[str, Floats]:
    """Measures the share of dark pixels on each side of each object, and of its parents.

    It is taken in squares beside each of a region's pixels, and just beyond the region's rim.

    Args:
        brightness: From 0 to about 1, (rows, columns).
        segmentation: The objects.

    Returns:
        Features by name, each a share from 0 to 1 for each object.
    """
    darkness = expit((_DARK_BELOW - brightness) / _DARK_SOFTNESS)
    features: dict[str, Floats] = {}
    for reach_px in _REACHES_PX:
        features |= _shade_nearby(darkness, segmentation, reach_px)
    return features | _shade_beyond_rims(darkness, segmentation)


def _shade_nearby(darkness: Floats, segmentation: Segmentation, reach_px: int) -> dict[str, Floats]:
    in_square = uniform_filter(darkness, 2 * reach_px - 1)
    totals = []
    for sign, axis in _DIRECTIONS:
        beside = _shifted(in_square, sign * reach_px, axis)
        totals.append(value_sums(segmentation.labels, beside, len(segmentation)).total)

    features: dict[str, Floats] = {}
    for level in ("object", "parent"):
        group = segmentation.groups[LEVELS.index(level)]
        area = np.bincount(group, segmentation.objects.pixels)
        shares = [(np.bincount(group, total) / area)[group] for total in totals]
        features |= _by_side(f"{level}_shade_{reach_px}", shares)
    return features


def _shade_beyond_rims(darkness: Floats, segmentation: Segmentation) -> dict[str, Floats]:
    features: dict[str, Floats] = {}
    for level, group in zip(LEVELS, segmentation.groups, strict=True):
        regions = segmentation.to_pixels(group.astype(np.int32), nodata=-1)
        shares = []
        for sign, axis in _DIRECTIONS:
            is_rim = (_shifted(regions, sign * _RIM_PX, axis) != regions) & (regions >= 0)
            darkness_beyond = _shifted(darkness, sign * _RIM_PX, axis)[is_rim]
            region = regions[is_rim]
            total = np.bincount(region, darkness_beyond, len(segmentation))
            rim_pixels = np.bincount(region, minlength=len(segmentation))
            shares.append((total / np.maximum(rim_pixels, 1))[group])
        features |= _by_side(f"{level}_rim_shade", shares)
    return features


def _by_side(name: str, shares: Sequence[Floats]) -> dict[str, Floats]:
    """West and east are not told apart, so that a morning's images can teach an afternoon's."""
    north, south, west, east = shares
    return {
        f"{name}_north": north,
        f"{name}_south": south,
        f"{name}_darker_side": np.maximum(west, east),
        f"{name}_lighter_side": np.minimum(west, east),
    }


def _shifted(layer: Objects, offset_px: int, axis: int) -> Objects:
    """Gives each pixel the value that lies some way along an axis. The edge repeats outward."""
    return layer.take(np.arange(layer.shape[axis]) + offset_px, axis, mode="clip")
