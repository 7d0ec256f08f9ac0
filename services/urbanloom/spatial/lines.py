"""Operations on many lines at once: joining them end to end, and taking parts of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects, offsets, ranges

# A line of no length is divided by this instead.
_LEAST_LENGTH = 1e-12


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines as plain arrays, which take a tenth of the memory of shapely's objects.

    Attributes:
        xy: The points of all lines, with the shape (points, 2).
        start: Line l is xy[start[l]:start[l + 1]].
    """

    xy: Floats
    start: Ints

    @classmethod
    def of(cls, shapes: Objects) -> "Lines":
        """The arrays of some LineStrings."""
        xy, line = shapely.get_coordinates(shapes, return_index=True)
        lines = cls(xy, offsets(line, len(shapes)))
        # This fills the cached property, so that the shapes are not made a second time.
        vars(lines)["shapes"] = shapes
        return lines

    @cached_property
    def shapes(self) -> Objects:
        """The lines as LineStrings."""
        kind = shapely.GeometryType.LINESTRING
        return np.asarray(shapely.from_ragged_array(kind, self.xy, (self.start,)))

    def take(self, chosen: Ints) -> "Lines":
        """Some of the lines, in the order given."""
        counts = self.start[chosen + 1] - self.start[chosen]
        points = ranges(self.start[chosen], counts)
        return Lines(self.xy[points], np.append(0, np.cumsum(counts)))


def join_lines(lines: Lines, backward: Bools, group: Ints) -> Objects:
    """Joins lines end to end.

    Args:
        lines: The lines in order. Within a group, each must begin where the one before it ends.
        backward: Whether each line is to be turned round first.
        group: The group of each line, rising from 0.

    Returns:
        A LineString for each group.
    """
    if not len(group):
        return np.zeros(0, object)

    line = np.repeat(np.arange(len(group)), np.diff(lines.start))
    first_point = lines.start[line]
    last_point = lines.start[line + 1] - 1
    place = np.arange(len(lines.xy)) - first_point
    point = np.where(backward[line], last_point - place, first_point + place)

    continues_group = np.append(False, group[1:] == group[:-1])
    is_repeat = (place == 0) & continues_group[line]
    xy = lines.xy[point[~is_repeat]]
    return np.asarray(shapely.linestrings(xy, indices=group[line[~is_repeat]]))


def parts_of(lines: Objects, start: Floats, stop: Floats) -> Objects:
    """Cuts a part out of each line.

    Args:
        lines: LineStrings.
        start: The share of each line's length at which its part starts.
        stop: The share at which it stops, which is not less than `start`.

    Returns:
        A LineString for each line.
    """
    parts = lines.copy()
    partial = np.flatnonzero((start > 0) | (stop < 1))
    if len(partial):
        parts[partial] = _cut(lines[partial], start[partial], stop[partial])
    return parts


def point_at(lines: Objects, share: Floats | float) -> Floats:
    """The coordinates (lines, 2) at a share of each line's length."""
    points = shapely.line_interpolate_point(lines, share, normalized=True)
    return np.asarray(shapely.get_coordinates(points))


def share_at(lines: Objects, points: Objects) -> Floats:
    """The share of each line's length at which it is nearest to its point."""
    along = shapely.line_locate_point(lines, points)
    return np.asarray(along / np.maximum(shapely.length(lines), _LEAST_LENGTH))


def _cut(lines: Objects, start: Floats, stop: Floats) -> Objects:
    xy, line = shapely.get_coordinates(lines, return_index=True)
    first_point = offsets(line, len(lines))[line]
    step = np.hypot(*np.diff(xy, axis=0).T)
    step[line[1:] != line[:-1]] = 0
    along = np.append(0, np.cumsum(step))
    length = np.maximum(shapely.length(lines), _LEAST_LENGTH)
    share = (along - along[first_point]) / length[line]

    # A part consists of the line's vertices that lie within it, and a new point at either end.
    inside = (share > start[line]) & (share < stop[line])
    inner_counts = np.bincount(line[inside], minlength=len(lines))
    counts = inner_counts + 2
    first = np.cumsum(counts) - counts
    points = np.empty((int(counts.sum()), 2))
    points[first] = point_at(lines, start)
    points[ranges(first + 1, inner_counts)] = xy[inside]
    points[first + counts - 1] = point_at(lines, stop)

    part = np.repeat(np.arange(len(lines)), counts)
    return np.asarray(shapely.linestrings(points, indices=part))
