"""Refuses a network whose coordinates, lengths or speeds cannot be what MATSim takes them for."""

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.formats.source import Source
from urbanloom.formats.strays import LONG_STRUCTURE_M, find_stray_vertex, vouched_m
from urbanloom.mobility.network import CAR, Network

_SCALE_TOLERANCE = 3  # The largest factor between a usual link's length and its straight line.
_LEAST_M_A_DEGREE = 30_000
_MOST_M_A_DEGREE = 300_000
_LEAST_REAL_LINKS = 20  # A smaller network may be a sketch, even if it names a CRS.
_FASTEST_MS = 45
_STRETCHED_M = 2000
_OVERLONG_M = 10_000
_LARGEST_DETOUR = 20  # A link's length over its straight line.
_OUTLIER_FACTOR = 4  # Over the 99th percentile of the other links' lengths.


def check_network(source: Source, network: Network) -> None:
    """Compare the links' stated lengths with the distances between their nodes.

    If most disagree, the units are wrong. If a few do, a node or a length is damaged.
    """
    straight_m = np.hypot(*(network.xy[network.head] - network.xy[network.tail]).T)
    measurable = (straight_m > 0) & (network.length_m > 0)
    if not measurable.any():
        return

    ratio = float(np.median(network.length_m[measurable] / straight_m[measurable]))
    if _LEAST_M_A_DEGREE < ratio < _MOST_M_A_DEGREE and (np.abs(network.xy) <= 180).all():
        raise source.error(
            "its coordinates are degrees, to judge by its links' lengths, but MATSim's rules take "
            "them for metres. Project the network and the plans first."
        )

    is_to_scale = 1 / _SCALE_TOLERANCE < ratio < _SCALE_TOLERANCE
    if network.crs and len(network) >= _LEAST_REAL_LINKS:
        if not is_to_scale:
            raise source.error(
                f"its usual link's length is {ratio:.3g} times the distance between its nodes. "
                "Lengths and coordinates must both be in metres."
            )
        _refuse_other_speed_unit(source, network)

    if is_to_scale:
        _refuse_stray_node(source, network, straight_m)
        _refuse_overlong_link(source, network, straight_m)


def _refuse_other_speed_unit(source: Source, network: Network) -> None:
    speeds_ms = network.speed_ms[network.allows(CAR)]
    usual_ms = np.median(speeds_ms) if len(speeds_ms) else 0
    if usual_ms > _FASTEST_MS:
        raise source.error(
            f"its usual freespeed is {usual_ms:g}, which is {3.6 * usual_ms:.0f} km/h. "
            "MATSim's speeds are in metres a second, so convert them."
        )


def _refuse_stray_node(source: Source, network: Network, straight_m: Floats) -> None:
    stray = _stray_by_lengths(network, straight_m) or _stray_by_shape(network)
    if not stray:
        return

    node, link = stray
    x, y = network.xy[node]
    raise source.error(
        f"its node {network.node_ids[node]} lies at x {x:.10g}, y {y:.10g}, "
        f"{straight_m[link] / 1000:,.0f} km from its other node, which is taken for damage. "
        f"Its length is {network.length_m[link]:,.0f} m. Move the node back, or if it is right, "
        "split the link.",
        f"link {network.ids[link]}",
    )


def _stray_by_lengths(network: Network, straight_m: Floats) -> tuple[int, int] | None:
    """A node all of whose links reach much farther than their lengths, and one of those links."""

    def count_at_nodes(links: Bools) -> Ints:
        ends = np.concatenate([network.tail[links], network.head[links]])
        return np.asarray(np.bincount(ends, minlength=len(network.xy)))

    is_stretched = (straight_m > _STRETCHED_M) & (straight_m > _SCALE_TOLERANCE * network.length_m)
    stretched = count_at_nodes(is_stretched)
    evidence = np.where(stretched == count_at_nodes(straight_m > 0), stretched, 0)
    if not evidence.any():
        return None

    node = int(evidence.argmax())
    touches_node = (network.tail == node) | (network.head == node)
    return node, int((is_stretched & touches_node).argmax())


def _stray_by_shape(network: Network) -> tuple[int, int] | None:
    """A node that sticks far out of the network, and the link that leads to it."""
    longest_m = np.maximum(vouched_m(network.length_m), LONG_STRUCTURE_M)
    longest_m[~network.allows(CAR)] = np.inf  # Trains and ferries do run far between two nodes.
    stray = find_stray_vertex(network.xy, network.tail, network.head, longest_m)
    return (stray.vertex, stray.segment) if stray else None


def _refuse_overlong_link(source: Source, network: Network, straight_m: Floats) -> None:
    length_m = network.length_m
    plausible_m = np.maximum(_OVERLONG_M, _LARGEST_DETOUR * straight_m)
    in_doubt = network.allows(CAR) & (length_m > plausible_m)
    if not in_doubt.any() or in_doubt.all():
        return

    is_overlong = in_doubt & (length_m > _OUTLIER_FACTOR * np.quantile(length_m[~in_doubt], 0.99))
    if is_overlong.any():
        link = is_overlong.argmax()
        tail_id = network.node_ids[network.tail[link]]
        head_id = network.node_ids[network.head[link]]
        raise source.error(
            f"its length is {length_m[link] / 1000:,.0f} km, but its nodes {tail_id} and "
            f"{head_id} lie {straight_m[link]:,.0f} m apart. Correct the length, or if it is "
            "right, split the link.",
            f"link {network.ids[link]}",
        )
