"""The network that people can walk: what was read, joined up, and without what is of no use."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Ints
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.graph import pruning
from urbanloom.graph.joining import join_loose_lines
from urbanloom.graph.lifts import install_lifts, shrink_shafts
from urbanloom.graph.obstacles import place_obstacles
from urbanloom.graph.reading import read_raw_streets
from urbanloom.graph.segments import Segments
from urbanloom.graph.squares import open_squares
from urbanloom.graph.vehicles import join_terminals, without_dead_end_vehicles
from urbanloom.spatial.crs import place


@dataclass(frozen=True)
class WalkableNetwork:
    """The streets before they have heights, and what was left out of them.

    Attributes:
        segments: What is walked.
        part: The connected part of each of those segments.
        dropped: The other segments, by the reason for which they were left out.
        idle_lifts: The lifts that got no ride, as `install_lifts` gives them.
        missing_nodes: How many nodes the ways refer to that the extract lacks.
    """

    segments: Segments
    part: Ints
    dropped: dict[str, Segments]
    idle_lifts: pd.DataFrame
    missing_nodes: int

    @property
    def main_part(self) -> int:
        """The connected part with the most street."""
        return int(np.bincount(self.part, self.segments.street_m).argmax())

    @property
    def dropped_km(self) -> dict[str, float]:
        """The length of street that was left out, by reason."""
        lengths_m = {reason: float(lost.street_m.sum()) for reason, lost in self.dropped.items()}
        return {reason: length_m / 1000 for reason, length_m in lengths_m.items() if length_m}


def read_walkable_network(streets: Source, area: Source | None = None) -> WalkableNetwork:
    """Reads the streets, joins them where walkers can, and drops what walkers cannot use.

    Args:
        streets: An OSM extract, or a layer of lines.
        area: Polygons, outside of which streets are left out.
    """
    raw = read_raw_streets(streets)
    segments = raw.segments
    segments.ways["length_m"] = np.bincount(segments.way, segments.length_m, len(segments.ways))
    lifts = pd.DataFrame({"vertex": [], "way": []}, dtype=int)
    if raw.osm:
        lifts = raw.osm.lifts
        segments = place_obstacles(segments, raw.osm.obstacles)

    dropped: dict[str, Segments] = {}

    def keep(segments: Segments, is_kept: Bools, reason: str) -> Segments:
        if not segments.street_m[is_kept].any():
            raise streets.error("it has no street that people can walk on.")
        if is_kept.all():
            return segments
        dropped[reason] = segments.only(~is_kept)
        return segments.only(is_kept)

    if area:
        polygon = read_area(area, segments.crs)
        is_inside = pruning.inside(segments, polygon)
        if not is_inside.any():
            middle = place(segments.xyz[segments.u, :2], segments.crs)
            raise area.error(f"it holds none of the streets, which lie around {middle}.")
        segments = keep(segments, is_inside, "outside_area")
        lift_vertex = lifts["vertex"].to_numpy()
        is_reached = segments.degree[lift_vertex] > 0
        lifts = lifts[is_reached | shapely.intersects(polygon, segments.points(lift_vertex))]
    for reason in ("not_for_walking", "private_or_closed"):
        segments = keep(segments, ~segments.where("dropped", reason), reason)

    segments = open_squares(segments.only(segments.u != segments.v), lifts["vertex"].to_numpy())
    if raw.osm:
        segments, lifts = shrink_shafts(segments, lifts)
    segments = segments.only(pruning.distinct(segments))
    # An extract says where ways meet, but a layer of lines may only draw it.
    if raw.osm:
        segments, lifts = install_lifts(segments, lifts)
    else:
        segments = join_loose_lines(segments)
    segments = keep(segments, pruning.without_doubled_roads(segments), "road_with_own_sidewalks")
    segments = join_terminals(segments, raw.terminals)
    segments = keep(segments, without_dead_end_vehicles(segments), "dead_end")

    part = segments.parts()[segments.u]
    is_kept = pruning.outside_islands(segments, part) & (segments.u != segments.v)
    return WalkableNetwork(
        segments=keep(segments, is_kept, "islands"),
        part=part[is_kept],
        dropped=dropped,
        idle_lifts=lifts,
        missing_nodes=raw.osm.missing_nodes if raw.osm else 0,
    )
