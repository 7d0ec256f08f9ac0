"""Many lines at once: join them end to end, and take parts of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects, offsets, ranges


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines as plain arrays, which take a tenth of the memory of shapely's. Line l is xy[start[l]:start[l + 1]]."""

    xy: Floats
    start: Ints

    @classmethod
    def of(cls, shapes: Objects) -> "Lines":
        xy, line = shapely.get_coordinates(shapes, return_index=True)
        lines = cls(xy, offsets(line, len(shapes)))
        vars(lines)["shapes"] = shapes
        return lines

    @cached_property
    def shapes(self) -> Objects:
        return np.asarray(
            shapely.from_ragged_array(shapely.GeometryType.LINESTRING, self.xy, (self.start,))
        )

    def take(self, chosen: Ints) -> "Lines":
        counts = self.start[chosen + 1] - self.start[chosen]
        return Lines(self.xy[ranges(self.start[chosen], counts)], np.append(0, np.cumsum(counts)))


def join_lines(lines: Lines, backward: Bools, group: Ints) -> Objects:
    """One line for each group 0, 1, ..., from its lines in the order given, which must touch."""
    if not len(group):
        return np.zeros(0, object)
    xy, bounds, line = lines.xy, lines.start, np.repeat(np.arange(len(group)), np.diff(lines.start))
    place = np.arange(len(xy)) - bounds[line]
    in_order = np.where(backward[line], bounds[line + 1] - 1 - place, bounds[line] + place)
    repeats_the_last = (place == 0) & np.concatenate([[False], group[1:] == group[:-1]])[line]
    return np.asarray(
        shapely.linestrings(xy[in_order[~repeats_the_last]], indices=group[line[~repeats_the_last]])
    )


def parts_of(lines: Objects, start: Floats, stop: Floats) -> Objects:
    """Each line between two shares of its length, start before stop."""
    result = lines.copy()
    if not len(partial := np.flatnonzero((start > 0) | (stop < 1))):
        return result
    lines, start, stop = lines[partial], start[partial], stop[partial]
    xy, line = shapely.get_coordinates(lines, return_index=True)
    bounds = offsets(line, len(lines))
    along = np.concatenate(
        [[0], np.cumsum(np.hypot(*np.diff(xy, axis=0).T) * (line[1:] == line[:-1]))]
    )
    share = (along - along[bounds[line]]) / np.maximum(shapely.length(lines), 1e-12)[line]
    inside = (share > start[line]) & (share < stop[line])
    counts = np.bincount(line[inside], minlength=len(lines))
    first = np.cumsum(counts + 2) - counts - 2
    points = np.empty((int(counts.sum()) + 2 * len(lines), 2))
    points[first], points[first + counts + 1] = point_at(lines, start), point_at(lines, stop)
    points[ranges(first + 1, counts)] = xy[inside]
    result[partial] = shapely.linestrings(
        points, indices=np.repeat(np.arange(len(lines)), counts + 2)
    )
    return result


def point_at(lines: Objects, share: Floats | float) -> Floats:
    """The coordinates at a share of each line's length."""
    return np.asarray(
        shapely.get_coordinates(shapely.line_interpolate_point(lines, share, normalized=True))
    )


def share_at(lines: Objects, points: Objects) -> Floats:
    """The share of each line's length at which it is nearest to its point."""
    return np.asarray(
        shapely.line_locate_point(lines, points) / np.maximum(shapely.length(lines), 1e-12)
    )
