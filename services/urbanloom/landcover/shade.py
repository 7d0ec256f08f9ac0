"""The shade beside objects. What is tall casts it, and what lies in it is not water, however dark."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.special import expit

from urbanloom.arrays import Floats, Objects
from urbanloom.landcover import zonal
from urbanloom.landcover.segmentation import LEVELS, Segments

_DARK, _SOFTNESS = 0.5, 0.04
_RIM_PX, _AROUND_PX = 4, (6, 16)
_NORTH_SOUTH_WEST_EAST = ((-1, 0), (1, 0), (-1, 1), (1, 1))  # A sign and an axis.


def shade_beside(brightness: Floats, segments: Segments) -> Iterator[tuple[str, Floats]]:
    """The share of dark pixels on each side: in a square that touches each pixel, and just beyond each region's rim."""
    dark, pixels = expit((_DARK - brightness) / _SOFTNESS), segments.objects.pixels
    for reach in _AROUND_PX:
        near = uniform_filter(dark, 2 * reach - 1)
        totals = [
            zonal.sums(segments.labels, _seen(near, sign * reach, axis), len(segments))[:, 0]
            for sign, axis in _NORTH_SOUTH_WEST_EAST
        ]
        for level, group in zip(LEVELS[:2], segments.groups, strict=False):
            area = np.bincount(group, pixels)
            yield from _sides(
                f"{level}_shade_{reach}",
                [(np.bincount(group, own) / area)[group] for own in totals],
            )
    for level, group in zip(LEVELS, segments.groups, strict=True):
        regions, shares = segments.painted(group.astype(np.int32), -1), []
        for sign, axis in _NORTH_SOUTH_WEST_EAST:
            rim = (_seen(regions, sign * _RIM_PX, axis) != regions) & (regions >= 0)
            beyond, own = _seen(dark, sign * _RIM_PX, axis)[rim], regions[rim]
            total, count = (np.bincount(own, weights, len(segments)) for weights in (beyond, None))
            shares.append((total / np.maximum(count, 1))[group])
        yield from _sides(f"{level}_rim_shade", shares)


def _sides(name: str, shares: Sequence[Floats]) -> Iterator[tuple[str, Floats]]:
    """West and east are not told apart, so that a morning's images teach an afternoon's."""
    north, south, west, east = shares
    yield f"{name}_north", north
    yield f"{name}_south", south
    yield f"{name}_darker_side", np.maximum(west, east)
    yield f"{name}_lighter_side", np.minimum(west, east)


def _seen(layer: Objects, away: int, axis: int) -> Objects:
    return layer.take(np.arange(layer.shape[axis]) + away, axis, mode="clip")
