"""Which links of a street run against a direction of the compass."""

import math

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.mobility.network import Network

COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")

_WIDEST_ANGLE = math.radians(67.5)  # A direction further than this from a street's is across it.
_OTHER_CARRIAGEWAY_M = 40
_LEVEL_M = 0.01


class AcrossStreetError(ValueError):
    """The direction lies across the street. The message says which way the street runs."""


def links_against(roads: Network, links: Ints, towards: str) -> Bools:
    """Find the links that lead the wrong way when a street becomes one-way.

    The street's two ends are its nodes that lie farthest apart along it, and the direction says
    which of them is downstream. A link leads the wrong way if it brings a car nearer to the
    upstream end along the street, whichever way it points itself. So a bend changes nothing, and a
    two-way spur stays open both ways.

    Args:
        roads: The network.
        links: The positions of the street's links.
        towards: One of COMPASS.

    Returns:
        For each of the links, whether it must be barred.

    Raises:
        AcrossStreetError: If the line between the street's ends is over 67.5° off the direction.
    """
    nodes, ends = np.unique([roads.tail[links], roads.head[links]], return_inverse=True)
    tail, head = ends.reshape(2, -1)
    xy = roads.xy[nodes]
    progress_m, chords = _progress_along(xy, tail, head)

    # A street with gaps has several pieces. The longest one sets the direction for all.
    bearing = math.radians(45 * COMPASS.index(towards))
    direction = np.array([math.sin(bearing), math.cos(bearing)])
    axis = chords[np.hypot(*chords.T).argmax()]
    if abs(axis @ direction) < math.cos(_WIDEST_ANGLE) * np.hypot(*axis):
        raise AcrossStreetError(f"{_compass_point(axis)} and {_compass_point(-axis)}")
    downstream = axis if axis @ direction > 0 else -axis
    progress_m = np.where(chords @ downstream < 0, -progress_m, progress_m)

    # Where a street forks into two carriageways, one of them is a spur, but is not two-way.
    gain_m = progress_m[head] - progress_m[tail]
    is_one_way_spur = (abs(gain_m) <= _LEVEL_M) & ~_has_reverse(tail, head)
    points_upstream = (xy[head] - xy[tail]) @ downstream < 0
    return np.asarray((gain_m < -_LEVEL_M) | (is_one_way_spur & points_upstream))


def already_opposed(roads: Network, links: Ints, is_against: Bools) -> Bools:
    """Which links are one-way the wrong way today, with no carriageway the right way beside."""
    is_alone = is_against & ~_has_reverse(roads.tail[links], roads.head[links])
    stays_open = shapely.union_all(roads.shapes[links[~is_against]])
    middles = shapely.points(roads.middle[links])
    return np.asarray(is_alone & ~shapely.dwithin(middles, stays_open, _OTHER_CARRIAGEWAY_M))


def _progress_along(xy: Floats, tail: Ints, head: Ints) -> tuple[Floats, Floats]:
    """For each node, how far along its piece of the street it lies, and that piece's chord.

    Progress is the distance from the piece's first end less the distance to its last.
    """
    from_node, to_node = np.unique([tail, head], axis=1)
    length_m = np.maximum(np.hypot(*(xy[to_node] - xy[from_node]).T), 1)
    street = coo_array((length_m, (from_node, to_node)), shape=(len(xy), len(xy))).tocsr()
    piece_count, piece_of = connected_components(street, directed=False)

    progress_m = np.zeros(len(xy))
    chords = np.zeros((len(xy), 2))
    for piece in range(piece_count):
        members = np.flatnonzero(piece_of == piece)
        from_any_m = dijkstra(street, directed=False, indices=members[0])[members]
        first = members[from_any_m.argmax()]
        from_first_m = dijkstra(street, directed=False, indices=first)[members]
        last = members[from_first_m.argmax()]
        to_last_m = dijkstra(street, directed=False, indices=last)[members]
        progress_m[members] = from_first_m - to_last_m
        chords[members] = xy[last] - xy[first]
    return progress_m, chords


def _has_reverse(tail: Ints, head: Ints) -> Bools:
    pairs = list(zip(tail.tolist(), head.tolist(), strict=True))
    known = set(pairs)
    return np.array([(end, start) in known for start, end in pairs], bool)


def _compass_point(vector: Floats) -> str:
    east, north = vector
    return COMPASS[round(math.degrees(math.atan2(east, north)) / 45) % len(COMPASS)]
