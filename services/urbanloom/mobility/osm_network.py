"""A car network from OpenStreetMap, in which every link can be reached from every other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.city.data_check import Doubt
from urbanloom.city.osm import access, restrictions
from urbanloom.city.roads import FERRY, HIGHWAY_CLASSES, WAY_KEYS, describe_ways
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import OsmExtract, Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.mobility.network import CAR, Network, TurnRestriction
from urbanloom.mobility.osm import doubts, ferries, turns
from urbanloom.mobility.osm.links import Links, join_into_links
from urbanloom.mobility.osm.segments import Segments, cut_at_barriers, segments_of
from urbanloom.spatial.crs import WGS84, metric_crs, project

_WAYS = Query(["highway", "route=ferry"], [*WAY_KEYS, *ferries.KEYS, *doubts.TIMED_KEYS])
_SHORTEST_LINK_M = 1.0
_DRAWING_TOLERANCE_M = 1.0
_NO_ROADS = "the extract has no roads that cars may use."


@dataclass(frozen=True)
class BuiltNetwork:
    """A network, and how it came out of its extract.

    Attributes:
        roads: The network.
        dropped_km: The length of the links that cannot be both reached and left.
        tagged_speed_share: The share of the roads' length whose speed limit is mapped.
        doubts: Main roads that were dropped or parted, and restrictions that were not applied.
    """

    roads: Network
    dropped_km: float
    tagged_speed_share: float
    doubts: list[Doubt]


def build_network(
    osm: Source, area: Source | None = None, *, speed_factor: float = 1.0
) -> BuiltNetwork:
    """Builds a link for each direction of each road between junctions. See docs/city.md.

    Roads are parted at barriers. Of the links, the largest set is kept in which each can be
    reached from every other with the turn restrictions in force.

    Args:
        osm: An OpenStreetMap extract.
        area: Polygons. Only the roads that reach into them are taken.
        speed_factor: Multiplies the speed on every road, to allow for signals.
    """
    with open_data(osm, OSM_KINDS, "an OSM extract") as data:
        extract = read_ways(osm, data, _WAYS, access.barrier_query("car"), restrictions.QUERY)
    ways = describe_ways(extract)
    is_open = (ways["forward_lanes"] + ways["backward_lanes"] > 0).to_numpy()
    crs = _crs_of(osm, extract, is_open)
    mapped = segments_of(extract, project(extract.lonlat, WGS84, crs).round(2))
    ways = ferries.with_ferry_speeds(ways, extract.tags, mapped)
    if area:
        is_inside = shapely.intersects_xy(read_area(area, crs), *mapped.xy.T)
        mapped = mapped.take(is_inside[mapped.u] | is_inside[mapped.v])

    drivable = mapped.take(is_open[mapped.way])
    is_through_road = ferries.in_through_network(drivable, ways)
    if not is_through_road.any():
        raise area.error(f"no road of {osm.name} lies in it.") if area else osm.error(_NO_ROADS)
    segments, cuts = cut_at_barriers(drivable.take(is_through_road), extract, ways)

    mapped_restrictions = restrictions.read_restrictions(extract)
    links = join_into_links(segments, ways, turns.junctions_of(mapped_restrictions, extract.node))
    bans, unapplied = turns.find_bans(mapped_restrictions, segments, links)
    is_connected = turns.mutually_reachable(links)
    bans = turns.without_dead_end_bans(bans, links, is_connected)
    is_kept = turns.mutually_reachable(links, bans)
    if not is_kept.any():
        raise osm.error("its roads form no network in which a car can drive to a place and back.")

    is_area = access.has_value(extract.tags, "area", "yes")
    closed = mapped.take((~is_open & ~is_area)[mapped.way])
    cut_off = doubts.segments_on(segments, links, ~is_connected & ~is_kept)
    restricted = doubts.segments_on(segments, links, is_connected & ~is_kept)
    kept = doubts.segments_on(segments, links, is_kept)
    data_check = [
        *doubts.dropped_roads(closed, ways, doubts.CLOSED),
        *doubts.dropped_roads(drivable.take(~is_through_road), ways, doubts.CUT_OFF),
        *doubts.dropped_roads(cut_off, ways, doubts.CUT_OFF),
        *doubts.dropped_roads(restricted, ways, doubts.RESTRICTED),
        *doubts.barriers_on_main_roads(cuts, ways, extract, segments.xy),
        *doubts.timed_roads(kept, ways, extract.tags),
        *doubts.unapplied_restrictions(unapplied, ways, kept),
    ]

    streets = ways.assign(osm_id=extract.way_ids)
    return BuiltNetwork(
        roads=_network(links, is_kept, bans, streets, segments.xy, crs, speed_factor),
        dropped_km=_length_m(links.table)[~is_kept].sum() / 1000,
        tagged_speed_share=_tagged_speed_share(segments, ways),
        doubts=data_check,
    )


def _crs_of(osm: Source, extract: OsmExtract, is_open: Bools) -> CRS:
    nodes = extract.node[is_open[extract.way] & extract.is_located[extract.node]]
    if not len(nodes):
        raise osm.error(_NO_ROADS)
    return metric_crs(extract.lonlat[nodes], WGS84)


def _length_m(links: pd.DataFrame) -> Floats:
    length_m = shapely.length(links["shape"].to_numpy())
    return np.asarray(np.maximum(length_m, _SHORTEST_LINK_M).round(2))


def _tagged_speed_share(segments: Segments, ways: pd.DataFrame) -> float:
    length_m = segments.length_m
    is_tagged = ways["has_speed_limit"].to_numpy()[segments.way]
    return float(length_m[is_tagged].sum() / length_m.sum())


def _network(
    all_links: Links,
    is_kept: Bools,
    bans: set[turns.Ban],
    ways: pd.DataFrame,
    xy: Floats,
    crs: CRS,
    speed_factor: float,
) -> Network:
    """The kept links and their nodes, each numbered from 0."""
    links = all_links.table[is_kept]
    streets = ways.iloc[links["way"]]
    nodes, ends = np.unique(links[["tail", "head"]].to_numpy(), return_inverse=True)
    tail, head = ends.T.astype(np.int32)

    drawn = shapely.simplify(links["shape"].to_numpy(), _DRAWING_TOLERANCE_M)
    drawn[shapely.get_num_points(drawn) == 2] = None
    lanes = links["lanes"].to_numpy()
    lane_capacity_per_h = streets["highway"].map(HIGHWAY_CLASSES["lane_capacity_per_h"]).to_numpy()
    factor = np.where(streets["highway"] == FERRY, 1, speed_factor)

    new_position = np.cumsum(is_kept) - 1
    turn_restrictions = []
    for ban in sorted(bans):
        if is_kept[list(ban)].all():
            link, *next_links = new_position[list(ban)].tolist()
            turn_restrictions.append(TurnRestriction(link, tuple(next_links)))

    return Network(
        node_ids=np.arange(len(nodes)).astype(str).astype(object),
        xy=xy[nodes],
        ids=_link_ids(streets["osm_id"]),
        tail=np.ascontiguousarray(tail),
        head=np.ascontiguousarray(head),
        length_m=_length_m(links),
        speed_ms=links["speed_kmh"].to_numpy() / 3.6 * factor,
        flow_per_s=lanes * lane_capacity_per_h / 3600,
        lanes=lanes,
        modes=np.full(len(links), CAR, object),
        road_type=np.full(len(links), "", object),
        drawn=drawn,
        crs=crs,
        turn_restrictions=tuple(turn_restrictions),
        speed_factor=speed_factor,
        name=streets["name"].to_numpy(object),
        osm_id=streets["osm_id"].to_numpy(),
        highway=streets["highway"].to_numpy(object),
        tunnel=streets["tunnel"].to_numpy(),
        bridge=streets["bridge"].to_numpy(),
    )


def _link_ids(osm_ids: pd.Series) -> Objects:
    """Such as "4007899_1", the second link of that way.

    With plain numbers, a table of counts that was made for another version of the extract would
    fit this network too, but name other streets.
    """
    numbers = osm_ids.groupby(osm_ids.to_numpy()).cumcount()
    return np.asarray(osm_ids.astype(str) + "_" + numbers.astype(str), object)
