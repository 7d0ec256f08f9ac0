"""A car network from OpenStreetMap: a link for each direction between junctions, all reachable from each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.city.osm.road_tags import KEYS, describe_ways
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.mobility.network import CAR, Network, largest_part
from urbanloom.spatial.chains import find_chains
from urbanloom.spatial.crs import WGS84, metric_crs, project
from urbanloom.spatial.lines import Lines, join_lines

_FIGURES = ["forward_lanes", "backward_lanes", "forward_kmh", "backward_kmh", "per_lane"]
_SHORTEST_M = 1.0


@dataclass(frozen=True)
class Built:
    roads: Network
    dropped_km: float  # Of links that cannot be both reached and left.
    tagged_speed_share: float  # Of the length.


def build_network(osm: Source, area: Source | None = None, *, speed_factor: float = 1.0) -> Built:
    with open_data(osm, OSM_KINDS, "an OSM extract") as data:
        found = read_ways(osm, data, Query(["highway"], KEYS))
    ways, known = describe_ways(found.tags), ~np.isnan(found.lonlat[:, 0])
    u, v, way = found.node[:-1], found.node[1:], found.way[1:]
    is_road = (ways["forward_lanes"] + ways["backward_lanes"] > 0).to_numpy()
    kept = (way == found.way[:-1]) & is_road[way] & known[u] & known[v] & (u != v)
    if not kept.any():
        raise osm.error("the extract has no roads that cars may use.")
    crs = metric_crs(found.lonlat[u[kept]], WGS84)
    xy = project(found.lonlat, WGS84, crs).round(2)
    if area:
        inside = shapely.intersects_xy(read_area(area, crs), *xy.T)
        if not (kept := kept & (inside[u] | inside[v])).any():
            raise area.error(f"no road of {osm.name} lies in it.")
    u, v, edges = u[kept], v[kept], ways.iloc[way[kept]]

    # Edges join only where their figures are the same, and point the same way if direction matters.
    figures = edges[_FIGURES].to_numpy()
    lopsided = (figures[:, [0, 2]] != figures[:, [1, 3]]).any(axis=1)
    stops = np.bincount(u[lopsided], minlength=len(xy)) != np.bincount(
        v[lopsided], minlength=len(xy)
    )
    chains = find_chains(u, v, np.unique(figures, axis=0, return_inverse=True)[1], stops)
    segments = Lines(
        np.stack([xy[u], xy[v]], axis=1)[chains.edge].reshape(-1, 2), 2 * np.arange(len(u) + 1)
    )
    shapes, (starts, ends) = join_lines(segments, chains.backward, chains.chain), chains.nodes(u, v)
    first, last, own = starts[chains.first], ends[chains.last], figures[chains.edge[chains.first]]
    along, rows = chains.backward[chains.first].astype(int), np.arange(chains.number)
    links = pd.concat(
        pd.DataFrame({"tail": tail, "head": head, "shape": shape, "per_lane": own[:, 4]}).assign(
            lanes=own[rows, side], speed_kmh=own[rows, 2 + side]
        )
        for tail, head, shape, side in (
            (first, last, shapes, along),
            (last, first, shapely.reverse(shapes), 1 - along),
        )
    ).sort_index(kind="stable")
    links = links[(links["lanes"] > 0) & (links["tail"] != links["head"])]
    length_m = np.maximum(shapely.length(links["shape"].to_numpy()), _SHORTEST_M).round(2)
    connected = largest_part(
        links["tail"].to_numpy(), links["head"].to_numpy(), np.ones(len(links), bool), len(xy)
    )
    if not connected.any():
        raise osm.error("its roads form no network in which a car can drive to a place and back.")
    links, edge_m = links[connected], np.hypot(*(xy[u] - xy[v]).T)
    nodes, ends_at = np.unique(links[["tail", "head"]].to_numpy(), return_inverse=True)
    drawn = shapely.simplify(links["shape"].to_numpy(), 1)
    drawn[shapely.get_num_points(drawn) == 2] = None
    roads = Network(
        np.arange(len(nodes)).astype(str).astype(object),
        xy[nodes],
        np.arange(len(links)).astype(str).astype(object),
        ends_at[:, 0].astype(np.int32),
        ends_at[:, 1].astype(np.int32),
        length_m[connected],
        links["speed_kmh"].to_numpy() / 3.6 * speed_factor,
        (links["lanes"] * links["per_lane"]).to_numpy() / 3600,
        links["lanes"].to_numpy(),
        np.full(len(links), CAR, object),
        np.full(len(links), "", object),
        drawn,
        crs,
    )
    return Built(
        roads,
        length_m[~connected].sum() / 1000,
        edge_m[edges["speed_is_tagged"]].sum() / edge_m.sum(),
    )
