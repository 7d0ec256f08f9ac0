"""Objects, their parents and their grandparents, by merging regions at three scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.landcover.regions import Regions, merge
from urbanloom.landcover.seeds import seeds

# For each level: its scale as a multiple of the first's, its least pixels, and its greatest span.
_LEVELS = ((1, 32, 64), (10, 200, 96), (60, 1000, 160))
LEVELS = ("object", "parent", "grandparent")
# Tiles start on multiples of ALIGN_PX, and see this far around themselves.
ALIGN_PX, MARGIN_PX = 64, 192
_STIFFNESS, _CRUMB_PIXELS = 0.01, 12
_LEAST_SCALE = 0.001


@dataclass(frozen=True, eq=False)
class Segments:
    labels: (
        Ints  # Each pixel's object, or -1. Objects are numbered in the order of their first pixels.
    )
    objects: Regions
    groups: list[Ints]  # For each level: each object's region.

    def __len__(self) -> int:
        return len(self.objects)

    @cached_property
    def first_pixels(self) -> Ints:
        """Each object's row and column."""
        highest = np.maximum.accumulate(self.labels.ravel())
        return np.array(
            np.divmod(np.searchsorted(highest, np.arange(len(self))), self.labels.shape[1])
        )

    def painted(self, values: Ints, blank: int) -> Ints:
        return np.asarray(np.append(values, np.array(blank, values.dtype))[self.labels])


def segment(colours: Floats, scale: float) -> Segments:
    patches, into, regions = _patches(colours)
    steps, levels = [], []
    for factor, least_pixels, most_span in _LEVELS:
        step, regions = merge(regions, scale * factor, least_pixels, most_span)
        steps.append(step)
        levels.append(regions)
    labels = np.append(steps[0][into], -1).astype(np.int32)[patches]
    return Segments(labels, levels[0], [np.arange(len(levels[0])), steps[1], steps[2][steps[1]]])


def typical_cost(samples: Sequence[Floats]) -> float:
    """A scale at which the more alike half of neighbouring patches would merge. It follows contrast and noise."""
    costs = np.concatenate([_patches(colours)[2].costs() for colours in samples])
    return float(f"{max(np.median(costs) if len(costs) else 0, _LEAST_SCALE):.3g}")


def _patches(colours: Floats) -> tuple[Ints, Ints, Regions]:
    patches = seeds(colours, _STIFFNESS)
    return patches, *merge(Regions.of(patches, colours), 0, _CRUMB_PIXELS, _LEVELS[0][2])
