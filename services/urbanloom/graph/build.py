"""A walking graph from streets and terrain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Bools
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.graph import joining, pruning
from urbanloom.graph.heights import open_terrain
from urbanloom.graph.levels import fill_gaps
from urbanloom.graph.reading import read_raw_streets
from urbanloom.graph.rows import make_rows
from urbanloom.graph.segments import Segments
from urbanloom.graph.steps import with_steps_risen
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.crs import place


@dataclass(frozen=True)
class BuiltGraph:
    streets: Streets
    dropped_km: dict[str, float]  # By reason.
    missing_nodes: int
    terrain_share: float  # Of the streets' length, that with known heights.
    warnings: list[str]


def build_graph(
    streets: Source,
    terrain: Source | None = None,
    *,
    area: Source | None = None,
    min_terrain_share: float = 0.5,
    progress: Callable[[float, str], None] = lambda share, activity: None,
) -> BuiltGraph:
    """Heights come from the terrain, else from 3-D lines. With neither, the ground is level."""
    progress(0.0, "reading streets")
    segments, missing_nodes, dropped_km = _walkable_segments(streets, area)
    progress(0.6, "reading heights")
    with open_terrain(terrain, segments) as ground:
        rows, way, along = make_rows(segments, ground)
    share = float(
        np.average(~np.isnan(rows["height_u_m"] + rows["height_v_m"]), weights=rows["length_m"])
    )
    if terrain and (share < min_terrain_share or not share):
        raise terrain.error(
            f"it has heights for only {share:.0%} of the streets. Give terrain that covers them, clip them with "
            "area, or lower min_terrain_share to take the rest as level."
        )
    graph = fill_gaps(with_steps_risen(rows, segments.ways, way, along))
    return BuiltGraph(
        graph, dropped_km, missing_nodes, share, _warnings(segments, share, dropped_km)
    )


def _walkable_segments(
    streets: Source, area: Source | None
) -> tuple[Segments, int, dict[str, float]]:
    """Also how many nodes were missing, and the kilometres that were dropped for each reason."""
    raw = read_raw_streets(streets)
    segments, dropped_km = raw.segments, {}
    segments.ways["length_m"] = np.bincount(segments.way, segments.length_m, len(segments.ways))

    def keep(segments: Segments, kept: Bools, reason: str) -> Segments:
        if not segments.length_m[kept].any():
            raise streets.error("it has no street that people can walk on.")
        if dropped_m := float(segments.length_m[~kept].sum()):
            dropped_km[reason] = dropped_m / 1000
        return segments if kept.all() else segments.only(kept)

    if area:
        if not (within := pruning.inside(segments, read_area(area, segments.crs))).any():
            middle = place(segments.xyz[segments.u, :2], segments.crs)
            raise area.error(f"it holds none of the streets, which lie around {middle}.")
        segments = keep(segments, within, "outside_area")
    for reason in ("not_for_walking", "private_or_closed"):
        segments = keep(segments, ~segments.where("dropped", reason), reason)
    segments = joining.open_squares(segments.only(segments.u != segments.v))
    segments = segments.only(pruning.distinct(segments))
    segments = (
        joining.install_lifts(segments, raw.lifts)
        if raw.is_osm
        else joining.join_loose_lines(segments)
    )
    segments = keep(segments, pruning.without_doubled_roads(segments), "road_with_own_sidewalks")
    return (
        keep(segments, pruning.mainland(segments) & (segments.u != segments.v), "islands"),
        raw.missing_nodes,
        dropped_km,
    )


def _warnings(segments: Segments, terrain_share: float, dropped_km: dict[str, float]) -> list[str]:
    warnings = []
    if not terrain_share:
        warnings.append(
            "No heights were given, so every street is taken as level and only mapped steps are barriers."
        )
    elif terrain_share < 0.99:
        warnings.append(
            f"{1 - terrain_share:.0%} of the streets have no heights, and are taken as level."
        )
    if not segments.where("kind", "steps").any():
        warnings.append(
            'No steps were found. In a line layer, mark them with "steps" in a column highway.'
        )
    if (parts := len(np.unique(segments.parts()[segments.u]))) > 1:
        warnings.append(f"The streets form {parts} networks with no way between them.")
    if (islands_km := dropped_km.get("islands", 0)) > 0.2 * segments.length_m.sum() / 1000:
        warnings.append(
            f"{islands_km:,.0f} km of streets are not connected to the rest, and were left out."
        )
    return warnings
