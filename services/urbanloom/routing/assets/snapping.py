"""Where drawn assets meet the streets: the ends of links, and the stretches beside screens."""

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.routing.walking.costs import Walker, is_passable
from urbanloom.routing.walking.streets import StreetPositions, Streets
from urbanloom.spatial.lines import share_at

# A drawn asset may lie this far from the street that it belongs to.
MAX_GAP_M = 30.0
_AT_A_NODE_M = 1e-6
_PIECE_M = 5.0
_LEAST_PIECE_M = 1e-7
# Screens that overlap by less than this are taken to meet end to end.
_OVERLAP_TOLERANCE_M = 1.0


def snap_to_streets(
    points: Objects, streets: Streets, among: Bools | None = None
) -> tuple[StreetPositions, Floats]:
    """As `Streets.snap`, but never to a funicular or a ferry, where nothing can be built."""
    is_street = ~streets.is_one_of("kind", *VEHICLES)
    allowed = is_street if among is None else is_street & among
    # With all rows allowed, the graph's own spatial index serves, and no second one is built.
    return streets.snap(points, None if allowed.all() else allowed)


def snap_link_ends(
    ends: Objects, streets: Streets, walker: Walker
) -> tuple[StreetPositions, Floats]:
    """Finds where the ends of drawn links join the streets.

    A lift is often drawn beside steps. If it joined those, a wheelchair could not reach it, so
    such an end joins the nearest street that the walker can use. An end that lies exactly on a
    node stays there, as those of the optimiser's assets do.

    Args:
        ends: Points in the graph's CRS.
        streets: The graph.
        walker: Who uses the links.

    Returns:
        Each end's position on the streets, and its distance from there in metres.
    """
    position, gap_m = snap_to_streets(ends, streets)
    is_usable = is_passable(streets, walker) & ~streets.is_one_of("kind", *VEHICLES)
    to_node_m = np.minimum(position.at, 1 - position.at) * streets["length_m"][position.row]
    is_on_node = np.maximum(gap_m, to_node_m) <= _AT_A_NODE_M
    is_stranded = ~is_usable[position.row] & ~is_on_node
    if not (is_stranded.any() and is_usable.any()):
        return position, gap_m

    usable_position, usable_gap_m = streets.snap(ends, is_usable)
    moves = is_stranded & (usable_gap_m <= MAX_GAP_M)
    row = np.where(moves, usable_position.row, position.row)
    at = np.where(moves, usable_position.at, position.at)
    return StreetPositions(row, at), np.where(moves, usable_gap_m, gap_m)


def stretches_beside(lines: Objects, streets: Streets) -> tuple[pd.DataFrame, Ints]:
    """Finds what drawn screens cover. Each short piece of a line covers its nearest street.

    Args:
        lines: The screens, in the graph's CRS.
        streets: The graph.

    Returns:
        The stretches, with the columns of `Assets.cover`, and the positions of the lines that
        stray more than MAX_GAP_M from any street.
    """
    line, start_xy, stop_xy = _cut_into_pieces(lines, streets)
    middles = shapely.points((start_xy + stop_xy) / 2)
    nearest, gap_m = snap_to_streets(middles, streets, ~streets.is_second_twin)

    street_lines = streets.lines[nearest.row]
    from_share = share_at(street_lines, shapely.points(start_xy))
    to_share = share_at(street_lines, shapely.points(stop_xy))
    pieces = pd.DataFrame(
        {
            "asset": line,
            "row": nearest.row,
            "start": np.minimum(from_share, to_share),
            "stop": np.maximum(from_share, to_share),
        }
    )
    pieces = pieces[pieces["stop"] > pieces["start"]]

    by_street = pieces.groupby(["asset", "row"], as_index=False)
    return by_street.agg({"start": "min", "stop": "max"}), line[gap_m > MAX_GAP_M]


def first_overlap(stretches: pd.DataFrame, streets: Streets) -> pd.DataFrame | None:
    """Looks for a street that one plan covers twice with one kind of screen.

    Args:
        stretches: With the columns plan, kind, row, start and stop.
        streets: The graph.

    Returns:
        The stretches of that plan and kind on the first such street, or None.
    """
    stretches = stretches.sort_values(["plan", "kind", "row", "start"], ignore_index=True)
    group = stretches.groupby(["plan", "kind", "row"]).ngroup()
    covered_up_to = stretches["stop"].groupby(group).cummax().groupby(group).shift()

    overlap_share = np.minimum(covered_up_to, stretches["stop"]) - stretches["start"]
    overlaps = overlap_share * streets["length_m"][stretches["row"]] > _OVERLAP_TOLERANCE_M
    if not overlaps.any():
        return None
    return stretches[group == group[overlaps].iloc[0]]


def _cut_into_pieces(lines: Objects, streets: Streets) -> tuple[Ints, Floats, Floats]:
    """Gives each piece's line and its two ends.

    Lines are also cut opposite each node of the graph, so that no piece lies beside two rows.
    """
    dense_lines = shapely.segmentize(lines, _PIECE_M)
    vertex_xy, line_of_vertex = shapely.get_coordinates(dense_lines, return_index=True)
    nodes = shapely.points(streets.node_xy)
    line_of_node, node = shapely.STRtree(nodes).query(lines, "dwithin", distance=MAX_GAP_M)

    line = np.concatenate([line_of_vertex, line_of_node])
    cut_points = np.concatenate([shapely.points(vertex_xy), nodes[node]])
    along_m = shapely.line_locate_point(lines[line], cut_points)
    # The end of a ring is located at its start, so each line is cut at its full length too.
    line = np.append(line, np.arange(len(lines)))
    along_m = np.append(along_m, shapely.length(lines))

    order = np.lexsort((along_m, line))
    line = line[order]
    along_m = along_m[order]
    cut_xy = shapely.get_coordinates(shapely.line_interpolate_point(lines[line], along_m))
    piece = np.flatnonzero((np.diff(line) == 0) & (np.diff(along_m) > _LEAST_PIECE_M))
    return line[piece], cut_xy[piece], cut_xy[piece + 1]
