"""Refuses a network whose coordinates, lengths or speeds cannot be what MATSim takes them for."""

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.formats.source import Source
from urbanloom.formats.strays import LONG_STRUCTURE_M, find_stray_vertex, vouched_m
from urbanloom.mobility.network import CAR, Network

_TO_SCALE = 3  # The most by which a usual link's length differs from its straight line.
_M_PER_DEGREE = (30_000, 300_000)  # Of length, where the coordinates are degrees.
_REAL_LINKS = 20  # A smaller network may be a sketch, even if it names a CRS.
_FASTEST_MS = 45
_ASTRAY_M = 2000
_OVERLONG_M = 10_000


def check_network(source: Source, roads: Network) -> None:
    straight_m = np.hypot(*(roads.xy[roads.head] - roads.xy[roads.tail]).T)
    measurable = (straight_m > 0) & (roads.length_m > 0)
    if not measurable.any():
        return
    ratio = float(np.median(roads.length_m[measurable] / straight_m[measurable]))
    if _M_PER_DEGREE[0] < ratio < _M_PER_DEGREE[1] and (np.abs(roads.xy) <= 180).all():
        raise source.error(
            "its coordinates are degrees, to judge by its links' lengths, but MATSim's rules take "
            "them for metres. Project the network and the plans first.",
        )
    is_to_scale = 1 / _TO_SCALE < ratio < _TO_SCALE
    if roads.crs and len(roads) >= _REAL_LINKS:
        if not is_to_scale:
            raise source.error(
                f"its usual link's length is {ratio:.3g} times the distance between its nodes. "
                "Lengths and coordinates must both be in metres.",
            )
        _refuse_other_speed_unit(source, roads)
    if is_to_scale:
        _refuse_stray_node(source, roads, straight_m)
        _refuse_overlong_link(source, roads, straight_m)


def _refuse_other_speed_unit(source: Source, roads: Network) -> None:
    speeds_ms = roads.speed_ms[roads.allows(CAR)]
    if len(speeds_ms) and np.median(speeds_ms) > _FASTEST_MS:
        usual = np.median(speeds_ms)
        raise source.error(
            f"its usual freespeed is {usual:g}, which is {3.6 * usual:.0f} km/h. "
            "MATSim's speeds are in metres a second, so convert them.",
        )


def _refuse_stray_node(source: Source, roads: Network, straight_m: Floats) -> None:
    """A link's own length shows that its node has moved. Failing that, the network's shape does."""
    is_stretched = (straight_m > _ASTRAY_M) & (straight_m > _TO_SCALE * roads.length_m)
    ends = np.concatenate([roads.tail, roads.head])
    links = np.bincount(ends[np.tile(straight_m > 0, 2)], minlength=len(roads.xy))
    stretched = np.bincount(ends[np.tile(is_stretched, 2)], minlength=len(roads.xy))
    astray = np.where(stretched == links, stretched, 0)
    if astray.any():
        node = int(astray.argmax())
        link = int((is_stretched & ((roads.tail == node) | (roads.head == node))).argmax())
    else:
        longest_m = np.maximum(vouched_m(roads.length_m), LONG_STRUCTURE_M)
        longest_m[~roads.allows(CAR)] = np.inf  # Trains and ferries do run far between two nodes.
        stray = find_stray_vertex(roads.xy, roads.tail, roads.head, longest_m)
        if not stray:
            return
        node, link = stray.vertex, stray.segment
    x, y = roads.xy[node]
    raise source.error(
        f"its node {roads.node_ids[node]} lies at x {x:.10g}, y {y:.10g}, {straight_m[link] / 1000:,.0f} km "
        f"from its other node, which is taken for damage. Its length is {roads.length_m[link]:,.0f} m. "
        "Move the node back, or if it is right, split the link.",
        f"link {roads.ids[link]}",
    )


def _refuse_overlong_link(source: Source, roads: Network, straight_m: Floats) -> None:
    in_doubt = roads.allows(CAR) & (roads.length_m > np.maximum(_OVERLONG_M, 20 * straight_m))
    if not in_doubt.any() or in_doubt.all():
        return
    overlong = in_doubt & (roads.length_m > 4 * np.quantile(roads.length_m[~in_doubt], 0.99))
    if overlong.any():
        link = overlong.argmax()
        raise source.error(
            f"its length is {roads.length_m[link] / 1000:,.0f} km, but its nodes "
            f"{roads.node_ids[roads.tail[link]]} and {roads.node_ids[roads.head[link]]} lie "
            f"{straight_m[link]:,.0f} m apart. Correct the length, or if it is right, split the link.",
            f"link {roads.ids[link]}",
        )
