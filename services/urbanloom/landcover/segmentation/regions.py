"""The region adjacency graph, and merging on it.

In each round, all neighbours that are each other's best choice merge. No order of visiting
matters, and no region grows past a set span, so a tile with a margin has the same regions as the
whole image.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints

# The columns of a bounding box.
_TOP, _LEFT, _BOTTOM, _RIGHT = range(4)
_BEYOND_ANY_IMAGE = 2**30


@dataclass(frozen=True)
class Regions:
    """Regions of an image, and which of them touch.

    Attributes:
        pixels: Each region's area in pixels.
        colour_sums: The sum of each colour over its pixels, (regions, bands).
        box: Its first row and column and its last row and column, (regions, 4).
        pairs: The neighbours, each pair once, (pairs, 2).
        border: The length in pixels that each pair shares.
    """

    pixels: Floats
    colour_sums: Floats
    box: Ints
    pairs: Ints
    border: Floats

    @classmethod
    def of(cls, labels: Ints, colours: Floats) -> "Regions":
        """Builds the graph from each pixel's region, or -1, and its colours."""
        count = int(labels.max()) + 1
        pixels, colour_sums, box = _sum_pixels(labels, colours, count)
        touching = _touching_pixels(labels)
        pairs, border = _distinct_pairs(touching, np.ones(len(touching)), count)
        return cls(pixels, colour_sums, box, pairs, border)

    def __len__(self) -> int:
        return len(self.pixels)

    def grouped(self, group: Ints) -> "Regions":
        """Makes one region of each group 0, 1, ..."""
        count = int(group.max(initial=-1)) + 1
        pixels, sums, box = _sum_groups(group, count, self.pixels, self.colour_sums, self.box)
        pairs, border = _distinct_pairs(group[self.pairs], self.border, count)
        return Regions(pixels, sums, box, pairs, border)

    def merge_costs(self) -> Floats:
        """Gives the cost of merging each pair: Ward's criterion, over the root of their border.

        For areas n₁ and n₂, mean colours c₁ and c₂ and a shared border b, that is
        |c₁ - c₂|² n₁ n₂ / (n₁ + n₂) / √b.

        Returns:
            The cost of each row of `pairs`.
        """
        return _ward_costs(self.pairs, np.sqrt(self.border), self.pixels, self.colour_sums)


def merge(
    regions: Regions, scale: float, min_pixels: int, max_span_px: int
) -> tuple[Ints, Regions]:
    """Merges mutually best neighbours, round after round, until none are left.

    Args:
        regions: The regions to start from.
        scale: The highest cost at which two regions merge.
        min_pixels: A smaller region merges at any cost.
        max_span_px: No region grows higher or wider than this.

    Returns:
        The merged region that each of `regions` is part of, and the merged regions.
    """
    merged_into: Ints = np.arange(len(regions))
    while True:
        costs = regions.merge_costs()
        group = _pair_up(
            regions.pairs, costs, regions.pixels, regions.box, scale, min_pixels, max_span_px
        )
        if group.max(initial=-1) + 1 == len(regions):
            return merged_into, regions
        merged_into = group[merged_into]
        regions = regions.grouped(group)


@njit(cache=True, nogil=True)
def _pair_up(
    pairs: Ints,
    costs: Floats,
    pixels: Floats,
    box: Ints,
    scale: float,
    min_pixels: int,
    max_span_px: int,
) -> Ints:
    """One round: each region's group, which it shares if its best neighbour chooses it too."""
    best = np.arange(len(pixels))
    least_cost = np.full(len(pixels), np.inf)
    for pair in range(len(pairs)):
        a = pairs[pair, 0]
        b = pairs[pair, 1]
        rows = max(box[a, _BOTTOM], box[b, _BOTTOM]) - min(box[a, _TOP], box[b, _TOP])
        columns = max(box[a, _RIGHT], box[b, _RIGHT]) - min(box[a, _LEFT], box[b, _LEFT])
        if max(rows, columns) >= max_span_px:
            continue
        if costs[pair] <= scale or min(pixels[a], pixels[b]) < min_pixels:
            for region, neighbour in ((a, b), (b, a)):
                if costs[pair] < least_cost[region]:
                    best[region] = neighbour
                    least_cost[region] = costs[pair]

    group = np.empty(len(pixels), np.int64)
    count = 0
    for region in range(len(pixels)):
        partner = best[region]
        if partner < region and best[partner] == region:
            group[region] = group[partner]
        else:
            group[region] = count
            count += 1
    return group


@njit(cache=True, nogil=True)
def _ward_costs(pairs: Ints, divisor: Floats, pixels: Floats, colour_sums: Floats) -> Floats:
    means = colour_sums / pixels.reshape(-1, 1)
    costs = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        a = pairs[pair, 0]
        b = pairs[pair, 1]
        for band in range(means.shape[1]):
            costs[pair] += (means[a, band] - means[b, band]) ** 2
        costs[pair] *= pixels[a] * pixels[b] / (pixels[a] + pixels[b]) / divisor[pair]
    return costs


@njit(cache=True, nogil=True)
def _sum_pixels(labels: Ints, colours: Floats, count: int) -> tuple[Floats, Floats, Ints]:
    pixels = np.zeros(count)
    colour_sums = np.zeros((count, colours.shape[2]))
    box = _empty_boxes(count)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            region = labels[row, column]
            if region < 0:
                continue
            pixels[region] += 1
            for band in range(colours.shape[2]):
                colour_sums[region, band] += colours[row, column, band]
            box[region, _TOP] = min(box[region, _TOP], row)
            box[region, _LEFT] = min(box[region, _LEFT], column)
            box[region, _BOTTOM] = max(box[region, _BOTTOM], row)
            box[region, _RIGHT] = max(box[region, _RIGHT], column)
    return pixels, colour_sums, box


@njit(cache=True, nogil=True)
def _sum_groups(
    group: Ints, count: int, pixels: Floats, colour_sums: Floats, box: Ints
) -> tuple[Floats, Floats, Ints]:
    group_pixels = np.zeros(count)
    group_sums = np.zeros((count, colour_sums.shape[1]))
    group_box = _empty_boxes(count)
    for region, into in enumerate(group):
        group_pixels[into] += pixels[region]
        for band in range(colour_sums.shape[1]):
            group_sums[into, band] += colour_sums[region, band]
        for side in (_TOP, _LEFT):
            group_box[into, side] = min(group_box[into, side], box[region, side])
        for side in (_BOTTOM, _RIGHT):
            group_box[into, side] = max(group_box[into, side], box[region, side])
    return group_pixels, group_sums, group_box


@njit(cache=True, nogil=True)
def _empty_boxes(count: int) -> Ints:
    box = np.full((count, 4), -1, np.int32)
    box[:, _TOP] = _BEYOND_ANY_IMAGE
    box[:, _LEFT] = _BEYOND_ANY_IMAGE
    return box


def _touching_pixels(labels: Ints) -> Ints:
    """The two regions at each side of a pixel that lies between regions, (sides, 2)."""
    one_above_other = (labels[1:], labels[:-1])
    side_by_side = (labels[:, 1:], labels[:, :-1])
    sides = []
    for one, other in (one_above_other, side_by_side):
        is_border = (one != other) & (one >= 0) & (other >= 0)
        sides.append(np.column_stack([one[is_border], other[is_border]]))
    return np.concatenate(sides, dtype=np.int64)


@njit(cache=True, nogil=True)
def _distinct_pairs(pairs: Ints, border: Floats, region_count: int) -> tuple[Ints, Floats]:
    """Each pair of different regions once, with the sum of its borders.

    The pairs of each region are kept in a linked list. A sort would take five times as long.
    """
    first_pair = np.full(region_count, -1)
    next_pair = np.empty(len(pairs), np.int64)
    distinct = np.empty((len(pairs), 2), np.int64)
    total_border = np.zeros(len(pairs))
    count = 0
    for pair in range(len(pairs)):
        lower = min(pairs[pair, 0], pairs[pair, 1])
        higher = max(pairs[pair, 0], pairs[pair, 1])
        if lower == higher:
            continue

        found = first_pair[lower]
        while found >= 0 and distinct[found, 1] != higher:
            found = next_pair[found]
        if found < 0:
            found = count
            count += 1
            distinct[found, 0] = lower
            distinct[found, 1] = higher
            next_pair[found] = first_pair[lower]
            first_pair[lower] = found
        total_border[found] += border[pair]
    return distinct[:count].copy(), total_border[:count].copy()
