"""Lifts that are mapped as a node or as the outline of their shaft, and so have no length."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Ints, Objects
from urbanloom.graph.segments import Arms, Segments
from urbanloom.spatial.lines import share_at

# A way that ends this near to a lift is taken to lead to its door.
LIFT_DOOR_M = 2.5


def install_lifts(segments: Segments, lifts: pd.DataFrame) -> tuple[Segments, pd.DataFrame]:
    """Gives each storey at a lift a vertex of its own, so that changing storey takes a ride.

    Args:
        segments: The walkable ways.
        lifts: The `vertex` and the `way` of each lift that is a node, or has been shrunk to one.

    Returns:
        The segments with a ride between each two storeys of each lift that is open to the public.
        Also the lifts that have no ride, with the number of `storeys` at which ways meet them.
    """
    # A node on a lift that is drawn as a way marks the same lift.
    is_drawn = segments.touching(segments.where("kind", "lift"))
    lifts = lifts[~is_drawn[lifts["vertex"]]].sort_values("vertex", ignore_index=True)
    if lifts.empty:
        return segments, lifts.assign(storeys=0)

    vertices = lifts["vertex"].to_numpy()
    segments = _join_to_the_ground(_extend_to_doors(segments, vertices), vertices)
    arms = segments.arms(vertices)
    storey = _storeys(segments, arms)
    lift = np.searchsorted(vertices, arms.vertex)
    storeys = np.zeros(len(lifts), int)
    np.maximum.at(storeys, lift, storey + 1)

    # The first storey keeps the lift's vertex, and each further one gets a copy of it.
    copies = np.maximum(storeys - 1, 0)
    segments, added = segments.plus_vertices(np.repeat(segments.xyz[vertices], copies, axis=0))
    first_copy = np.cumsum(copies) - copies
    stop = arms.vertex.copy()
    is_further = storey > 0
    stop[is_further] = added[(first_copy[lift] + storey - 1)[is_further]]
    segments = segments.with_arms_at(arms, stop)

    way = lifts["way"].to_numpy()
    has_ride = (storeys > 1) & (segments.ways["dropped"].array[way] == "")
    rides = []
    for index in np.flatnonzero(has_ride):
        stops = [vertices[index], *added[first_copy[index] : first_copy[index] + copies[index]]]
        rides += [(low, high, way[index]) for low, high in combinations(stops, 2)]
    ride_u, ride_v, ride_way = np.array(rides, int).reshape(-1, 3).T
    return segments.plus(ride_u, ride_v, ride_way), lifts.assign(storeys=storeys)[~has_ride]


def shrink_shafts(segments: Segments, lifts: pd.DataFrame) -> tuple[Segments, pd.DataFrame]:
    """Makes one vertex of each lift that is drawn as a ring, and adds it to the `lifts`."""
    drawn = segments.only(segments.where("kind", "lift"))
    # A ring has no vertex at which only one of its segments ends.
    ends = pd.DataFrame({"way": np.tile(drawn.way, 2), "vertex": np.append(drawn.u, drawn.v)})
    is_loose = ~ends.duplicated(keep=False)
    rings = drawn.only(~np.isin(drawn.way, ends["way"][is_loose]))
    if not len(rings.way):
        return segments, lifts

    # A node on the ring marks the same lift.
    lifts = lifts[~lifts["vertex"].isin(np.append(rings.u, rings.v))]
    segments = segments.merged(rings.u, rings.v)
    shrunk = segments.only(np.isin(segments.way, rings.way))
    shafts = pd.DataFrame({"vertex": shrunk.u, "way": shrunk.way}).drop_duplicates("vertex")
    return segments.only(segments.u != segments.v), pd.concat([lifts, shafts])


def _extend_to_doors(segments: Segments, lifts: Ints) -> Segments:
    """Extends the ways that end just short of a lift which fewer than two ways reach."""
    arms = segments.arms(lifts)
    reached = set(zip(arms.vertex, segments.way[arms.segment], strict=True))
    ways_at = np.bincount([vertex for vertex, _ in reached], minlength=len(segments.xyz))
    lonely = lifts[ways_at[lifts] < 2]
    if not len(lonely):
        return segments

    is_loose = segments.degree == 1
    is_loose[lifts] = False
    ends = segments.arms(np.flatnonzero(is_loose))
    distance_m, nearest = KDTree(segments.xyz[lonely, :2]).query(
        segments.xyz[ends.vertex, :2], distance_upper_bound=LIFT_DOOR_M
    )
    is_near = np.isfinite(distance_m)
    ends = ends.only(is_near)
    lift = lonely[nearest[is_near]]
    way = segments.way[ends.segment]

    is_new: Bools = np.array([pair not in reached for pair in zip(lift, way, strict=True)], bool)
    u = np.where(ends.side == 0, lift, ends.vertex)
    v = np.where(ends.side == 0, ends.vertex, lift)
    return segments.plus(u[is_new], v[is_new], way[is_new])


def _join_to_the_ground(segments: Segments, lifts: Ints) -> Segments:
    """Joins a lift whose only way is above or below the ground to a way that passes its door."""
    arms = segments.arms(lifts)
    labels = _storey_labels(segments.ways, segments.way[arms.segment])
    is_off_the_ground = np.array([label != "" and ";" not in label for label in labels], bool)
    has_one_way = (
        pd.Series(segments.way[arms.segment]).groupby(arms.vertex).transform("nunique") == 1
    )
    arms = arms.only(has_one_way.to_numpy() & is_off_the_ground)
    if not len(arms.vertex):
        return segments

    is_arm = np.zeros(len(segments.u), bool)
    is_arm[arms.segment] = True
    on_the_ground = segments.where("kind", "street", "path", "square") & segments.near(is_arm)
    for column in ("structure", "level", "layer"):
        on_the_ground &= segments.where(column, "", "0")
    lifts = np.unique(arms.vertex)
    passing, _ = segments.nearest(segments.xyz[lifts, :2], on_the_ground, LIFT_DOOR_M)
    if (passing < 0).all():
        return segments
    lifts = lifts[passing >= 0]
    passing = passing[passing >= 0]

    way = segments.way[passing]
    share = share_at(segments.lines(passing), segments.points(lifts))
    segments, door = segments.split(passing, share)
    return segments.plus(door, lifts, way)


def _storeys(segments: Segments, arms: Arms) -> Ints:
    """Numbers the storeys of the arms at each lift, from 0.

    Tags tell the storeys apart. Failing that, each way is one. A single way that is tagged with
    several levels changes storey at the lift, so each of its arms is one.
    """
    way = segments.way[arms.segment]
    labels = _storey_labels(segments.ways, way)
    is_square = segments.where("kind", "square")[arms.segment]

    storey = np.zeros(len(way), int)
    _, starts = np.unique(arms.vertex, return_index=True)
    for group in np.split(np.arange(len(way)), starts[1:]):
        if len(set(labels[group])) > 1:
            keys = labels[group]
        elif len(group) == 2 and ";" in labels[group[0]] and not is_square[group].any():
            keys = group
        else:
            keys = way[group]
        _, storey[group] = np.unique(keys, return_inverse=True)
    return storey


def _storey_labels(ways: pd.DataFrame, way: Ints) -> Objects:
    """Such as "-1tunnel", from the level or else the layer, and the structure. The ground is ""."""
    tags = [np.asarray(ways[column].array[way]) for column in ("level", "layer", "structure")]
    labels = []
    for level, layer, structure in zip(*tags, strict=True):
        storey = level or layer
        labels.append(("" if storey == "0" else storey) + structure)
    return np.array(labels, object)
