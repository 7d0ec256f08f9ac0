"""Objects, their parents and their grandparents, by merging regions at three scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from urbanloom.arrays import Floats, Ints
from urbanloom.landcover.segmentation.regions import Regions, merge
from urbanloom.landcover.segmentation.superpixels import slic


class _MergeRule(NamedTuple):
    scale_factor: int
    min_pixels: int
    max_span_px: int


_RULES = {
    "object": _MergeRule(scale_factor=1, min_pixels=32, max_span_px=64),
    "parent": _MergeRule(scale_factor=10, min_pixels=200, max_span_px=96),
    "grandparent": _MergeRule(scale_factor=60, min_pixels=1000, max_span_px=160),
}
LEVELS = tuple(_RULES)
# Tiles start on multiples of this, so that they share one lattice of superpixels.
ALIGN_PX = 64
# A tile sees this far around itself, which is more than any region spans.
MARGIN_PX = 192

_COMPACTNESS = 0.01
_MIN_SUPERPIXEL_PIXELS = 12
_MIN_SCALE = 0.001


@dataclass(frozen=True, eq=False)
class Segmentation:
    """An image's objects, numbered in the order of their first pixels.

    Attributes:
        labels: Each pixel's object, (rows, columns), or -1 where there is no data.
        objects: Their areas, colours and neighbours.
        groups: For each of LEVELS, the region that each object is part of.
    """

    labels: Ints
    objects: Regions
    groups: list[Ints]

    def __len__(self) -> int:
        return len(self.objects)

    @cached_property
    def first_pixels(self) -> Ints:
        """The row and the column of each object's first pixel, (2, objects)."""
        highest_so_far = np.maximum.accumulate(self.labels.ravel())
        position = np.searchsorted(highest_so_far, np.arange(len(self)))
        return np.array(np.divmod(position, self.labels.shape[1]))

    def to_pixels(self, values: Ints, nodata: int) -> Ints:
        """Gives each pixel the value of its object."""
        return np.asarray(np.append(values, np.array(nodata, values.dtype))[self.labels])

    def adjacency(self, weights: Floats) -> sparse.csr_array:
        """Makes a symmetric matrix from a weight for each pair of neighbouring objects."""
        one_way = sparse.csr_array((weights, self.objects.pairs.T), (len(self), len(self)))
        return one_way + one_way.T


def segment(colours: Floats, scale: float) -> Segmentation:
    """Cuts an image into objects, and groups those into parents and grandparents.

    Args:
        colours: The image, (rows, columns, bands), with NaN where it has no data.
        scale: The highest cost at which superpixels merge into an object. Parents merge at 10
            times that, and grandparents at 60 times.

    Returns:
        The three nested levels.
    """
    fragments, superpixel_of_fragment, superpixels = _superpixels(colours)
    object_of_superpixel, objects = _merge_into("object", superpixels, scale)
    parent_of_object, parents = _merge_into("parent", objects, scale)
    grandparent_of_parent, _ = _merge_into("grandparent", parents, scale)

    object_of_fragment = object_of_superpixel[superpixel_of_fragment]
    labels = np.append(object_of_fragment, -1).astype(np.int32)[fragments]
    groups = [np.arange(len(objects)), parent_of_object, grandparent_of_parent[parent_of_object]]
    return Segmentation(labels, objects, groups)


def default_scale(samples: Sequence[Floats]) -> float:
    """Chooses a scale that follows an image's contrast and noise.

    Args:
        samples: Parts of the image, each (rows, columns, bands).

    Returns:
        The median cost of merging neighbouring superpixels, to three digits.
    """
    costs_by_sample = []
    for colours in samples:
        _, _, superpixels = _superpixels(colours)
        costs_by_sample.append(superpixels.merge_costs())
    costs = np.concatenate(costs_by_sample)
    median = np.median(costs) if len(costs) else 0
    return float(f"{max(median, _MIN_SCALE):.3g}")


def _merge_into(level: str, regions: Regions, scale: float) -> tuple[Ints, Regions]:
    rule = _RULES[level]
    return merge(regions, scale * rule.scale_factor, rule.min_pixels, rule.max_span_px)


def _superpixels(colours: Floats) -> tuple[Ints, Ints, Regions]:
    """Gives each pixel's fragment, each fragment's superpixel, and the superpixels.

    SLIC leaves fragments of a few pixels, which are merged into their neighbours.
    """
    fragments = slic(colours, _COMPACTNESS)
    superpixel_of_fragment, superpixels = merge(
        Regions.of(fragments, colours), 0, _MIN_SUPERPIXEL_PIXELS, _RULES["object"].max_span_px
    )
    return fragments, superpixel_of_fragment, superpixels
