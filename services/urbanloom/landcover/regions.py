"""Regions as a graph, and merging them.

In each round, all neighbours that are each other's best choice merge. No order of visiting matters, and no region grows
past a set span, so a tile with a margin gives the same regions as the whole image.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from urbanloom.arrays import Floats, Ints


@dataclass(frozen=True)
class Regions:
    pixels: Floats
    sums: Floats  # Of each colour.
    box: Ints  # The least row and column, and the negated greatest, so that merging takes minima.
    pairs: Ints  # Neighbours, each pair once.
    border: Floats  # The length that each pair shares.

    @classmethod
    def of(cls, labels: Ints, colours: Floats) -> "Regions":
        pixels, sums, box = _totals(labels, colours, int(labels.max()) + 1)
        touching = _touching(labels)
        return cls(pixels, sums, box, *_distinct(touching, np.ones(len(touching)), len(pixels)))

    def __len__(self) -> int:
        return len(self.pixels)

    def grouped(self, group: Ints) -> "Regions":
        """One region for each group 0, 1, ..."""
        groups = int(group.max(initial=-1)) + 1
        return Regions(
            *_pooled(group, groups, self.pixels, self.sums, self.box),
            *_distinct(group[self.pairs], self.border, groups),
        )

    def costs(self) -> Floats:
        """Of merging each pair: Ward's rise in the sum of squares, less for a long shared border."""
        return _costs(self.pairs, np.sqrt(self.border), self.pixels, self.sums)


def merge(
    regions: Regions, scale: float, least_pixels: int, most_span: int
) -> tuple[Ints, Regions]:
    """Each region's new one, and the new regions. Those under `least_pixels` merge at any cost."""
    into: Ints = np.arange(len(regions))
    while True:
        group = _round(
            regions.pairs,
            regions.costs(),
            regions.pixels,
            regions.box,
            scale,
            least_pixels,
            most_span,
        )
        if group.max(initial=-1) + 1 == len(regions):
            return into, regions
        into, regions = group[into], regions.grouped(group)


@njit(cache=True, nogil=True)
def _round(
    pairs: Ints,
    costs: Floats,
    pixels: Floats,
    box: Ints,
    scale: float,
    least_pixels: int,
    most_span: int,
) -> Ints:
    best, least = np.arange(len(pixels)), np.full(len(pixels), np.inf)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        rows = -min(box[a, 2], box[b, 2]) - min(box[a, 0], box[b, 0])
        columns = -min(box[a, 3], box[b, 3]) - min(box[a, 1], box[b, 1])
        if max(rows, columns) < most_span and (
            costs[pair] <= scale or min(pixels[a], pixels[b]) < least_pixels
        ):
            for one, other in ((a, b), (b, a)):
                if costs[pair] < least[one]:
                    best[one], least[one] = other, costs[pair]
    group, groups = np.empty(len(pixels), np.int64), 0
    for region in range(len(pixels)):
        if best[region] < region and best[best[region]] == region:
            group[region] = group[best[region]]
        else:
            group[region] = groups
            groups += 1
    return group


@njit(cache=True, nogil=True)
def _costs(pairs: Ints, border: Floats, pixels: Floats, sums: Floats) -> Floats:
    means, costs = sums / pixels.reshape(-1, 1), np.zeros(len(pairs))
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        for band in range(sums.shape[1]):
            costs[pair] += (means[a, band] - means[b, band]) ** 2
        costs[pair] *= pixels[a] * pixels[b] / (pixels[a] + pixels[b]) / border[pair]
    return costs


@njit(cache=True, nogil=True)
def _totals(labels: Ints, colours: Floats, count: int) -> tuple[Floats, Floats, Ints]:
    pixels, sums, box = (
        np.zeros(count),
        np.zeros((count, colours.shape[2])),
        np.full((count, 4), 2**30, np.int32),
    )
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            region = labels[row, column]
            if region >= 0:
                pixels[region] += 1
                for band in range(colours.shape[2]):
                    sums[region, band] += colours[row, column, band]
                for side, place in enumerate((row, column, -row, -column)):
                    box[region, side] = min(box[region, side], place)
    return pixels, sums, box


@njit(cache=True, nogil=True)
def _pooled(
    group: Ints, groups: int, pixels: Floats, sums: Floats, box: Ints
) -> tuple[Floats, Floats, Ints]:
    new_pixels, new_sums = np.zeros(groups), np.zeros((groups, sums.shape[1]))
    new_box = np.full((groups, 4), 2**30, np.int32)
    for region, into in enumerate(group):
        new_pixels[into] += pixels[region]
        for band in range(sums.shape[1]):
            new_sums[into, band] += sums[region, band]
        for side in range(4):
            new_box[into, side] = min(new_box[into, side], box[region, side])
    return new_pixels, new_sums, new_box


def _touching(labels: Ints) -> Ints:
    """The two regions at each side of a pixel that lies between regions."""
    sides = []
    for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        between = (one != other) & (one >= 0) & (other >= 0)
        sides.append(np.column_stack([one[between], other[between]]))
    return np.concatenate(sides, dtype=np.int64)


@njit(cache=True, nogil=True)
def _distinct(pairs: Ints, border: Floats, count: int) -> tuple[Ints, Floats]:
    """Each pair of different regions once, with the sum of its borders. A sort would take five times as long."""
    first, after = (
        np.full(count, -1),
        np.empty(len(pairs), np.int64),
    )  # A linked list of each region's pairs.
    found, lengths, total = np.empty((len(pairs), 2), np.int64), np.zeros(len(pairs)), 0
    for pair in range(len(pairs)):
        a, b = min(pairs[pair, 0], pairs[pair, 1]), max(pairs[pair, 0], pairs[pair, 1])
        if a != b:
            known = first[a]
            while known >= 0 and found[known, 1] != b:
                known = after[known]
            if known < 0:
                known, total = total, total + 1
                found[known, 0], found[known, 1], after[known], first[a] = a, b, first[a], known
            lengths[known] += border[pair]
    return found[:total].copy(), lengths[:total].copy()
