"""A walking graph from streets and terrain."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.city.data_check import Doubt
from urbanloom.formats.source import Source
from urbanloom.graph.data_check import doubt_about_coverage, doubts_about_network
from urbanloom.graph.heights import open_terrain
from urbanloom.graph.levels import fill_gaps
from urbanloom.graph.network import WalkableNetwork, read_walkable_network
from urbanloom.graph.rows import make_rows
from urbanloom.graph.steps import with_rise_of_steps
from urbanloom.routing.walking.streets import Streets

# Islands are worth a warning if they are longer than this share of the streets that were kept.
_NOTABLE_ISLAND_SHARE = 0.2


@dataclass(frozen=True)
class BuiltGraph:
    """A graph, and how far it can be trusted.

    Attributes:
        streets: The graph.
        dropped_km: The length of street that was left out, by reason.
        missing_nodes: How many nodes the ways refer to that the extract lacks.
        terrain_share: The share of the streets' length that has known heights.
        warnings: What a planner should know of the whole graph.
        doubts: What was dropped or is not covered, with geometries in the graph's CRS.
    """

    streets: Streets
    dropped_km: dict[str, float]
    missing_nodes: int
    terrain_share: float
    warnings: list[str]
    doubts: list[Doubt]


def build_graph(
    streets: Source,
    terrain: Source | None = None,
    *,
    area: Source | None = None,
    min_terrain_share: float = 0.5,
    progress: Callable[[float, str], None] = lambda share, activity: None,
) -> BuiltGraph:
    """Builds the graph of where people can walk, with the rise of each street.

    docs/streets.md says which ways are walked and how heights are read.

    Args:
        streets: An OSM extract, or a layer of lines.
        terrain: A raster of ground heights in metres. Without it, heights come from 3-D lines.
            With neither, the ground is level.
        area: Polygons, outside of which streets are left out.
        min_terrain_share: Terrain that covers less than this share of the streets is refused.
        progress: Is told the share of the work that is done, and what comes next.

    Returns:
        The graph, with what was dropped and what is doubtful.
    """
    progress(0.0, "reading streets")
    network = read_walkable_network(streets, area)
    doubts = doubts_about_network(network)
    dropped_km = network.dropped_km
    # What was dropped holds earlier copies of all the vertices, which would add to the peak.
    network = replace(network, dropped={})

    progress(0.6, "reading heights")
    with open_terrain(terrain, network.segments) as ground:
        rows = make_rows(network.segments, ground)
    has_heights = ~np.isnan(rows.streets["height_u_m"] + rows.streets["height_v_m"])
    share = float(np.average(has_heights, weights=rows.streets.street_m))
    if terrain and (share < min_terrain_share or not share):
        raise terrain.error(
            f"it has heights for only {share:.0%} of the streets. Give terrain that covers them, "
            "clip them with area, or lower min_terrain_share to take the rest as level."
        )
    if share:
        layer = "terrain" if terrain else "streets"
        outcome = "They have no heights, and are taken as level."
        doubts += doubt_about_coverage(rows.streets, has_heights, layer, outcome)

    graph = fill_gaps(with_rise_of_steps(rows, network.segments.ways))
    warnings = _warnings(network, dropped_km.get("islands", 0), share)
    return BuiltGraph(graph, dropped_km, network.missing_nodes, share, warnings, doubts)


def _warnings(network: WalkableNetwork, islands_km: float, terrain_share: float) -> list[str]:
    warnings = []
    if not terrain_share:
        warnings.append(
            "No heights were given, so every street is taken as level and only mapped steps are "
            "barriers."
        )
    elif terrain_share < 0.99:
        warnings.append(
            f"{1 - terrain_share:.0%} of the streets have no heights, and are taken as level."
        )

    if not network.segments.where("kind", "steps").any():
        warnings.append(
            'No steps were found. In a line layer, mark them with "steps" in a column highway.'
        )

    parts = np.count_nonzero(np.bincount(network.part))
    if parts > 1:
        warnings.append(f"The streets form {parts} networks with no way between them.")

    if islands_km > _NOTABLE_ISLAND_SHARE * network.segments.street_m.sum() / 1000:
        warnings.append(
            f"{islands_km:,.0f} km of streets are not connected to the rest, and were left out."
        )
    return warnings
