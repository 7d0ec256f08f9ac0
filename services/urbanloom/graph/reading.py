"""Segments from an OSM extract or from a city's own line layer."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.formats.files import DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.table import Table
from urbanloom.graph.levels import read_levels
from urbanloom.graph.segments import LAND_M, SAME_LEVEL_M, Segments
from urbanloom.graph.ways import TAGS, classify
from urbanloom.routing.walking.streets import LEVELS
from urbanloom.spatial.crs import WGS84, metric_crs, project


@dataclass(frozen=True)
class RawStreets:
    segments: Segments
    lifts: Ints  # Vertices that are mapped as lifts.
    missing_nodes: int
    is_osm: bool  # OSM says where ways meet; a line layer may only draw it.


def read_raw_streets(source: Source) -> RawStreets:
    with open_data(
        source, (*OSM_KINDS, *TABLE_KINDS), "an OSM extract or a layer of street lines"
    ) as data:
        return _from_osm(source, data) if data.kind in OSM_KINDS else _from_lines(source, data)


def _from_osm(source: Source, data: DataFile) -> RawStreets:
    osm = read_ways(source, data, Query(["highway"], TAGS), Query(["highway=elevator"]))
    vertex, lonlat = osm.node, osm.lonlat
    located = ~np.isnan(lonlat[:, 0])
    crs = metric_crs(lonlat[located], WGS84)
    xyz = np.column_stack([project(lonlat, WGS84, crs), np.full(len(lonlat), np.nan)])
    # A way is broken at a missing node, not drawn straight across the gap.
    start = np.flatnonzero(
        (osm.way[1:] == osm.way[:-1]) & located[vertex[1:]] & located[vertex[:-1]]
    )
    segments = Segments(
        crs, classify(osm.tags), xyz, vertex[start], vertex[start + 1], osm.way[start]
    )
    lifts = osm.nodes_where(osm.tagged_nodes.tags["highway"] == "elevator")
    return RawStreets(segments, lifts, int((~located).sum()), is_osm=True)


def _from_lines(source: Source, data: DataFile) -> RawStreets:
    features = read_features(source, data).require("lines")
    table = features.table
    parts, feature = shapely.get_parts(features.geometry, return_index=True)
    xyz, part = shapely.get_coordinates(parts, include_z=True, return_index=True)
    crs = metric_crs(xyz[:, :2], features.crs)
    xyz[:, :2] = project(xyz[:, :2], features.crs, crs)
    if not np.nan_to_num(xyz[:, 2]).any():  # Exports often fill in zeros.
        xyz[:, 2] = np.nan
    elif features.crs.is_projected:  # Heights share the unit of the plan, which may be feet.
        xyz[:, 2] *= features.crs.axis_info[0].unit_conversion_factor
    xyz[(xyz[:, 2] < LAND_M[0]) | (xyz[:, 2] > LAND_M[1]), 2] = np.nan
    first, vertex = _shared_vertices(xyz)
    start = np.flatnonzero(part[1:] == part[:-1])
    ways = classify(_tags(table), unknown_kind="street").assign(**_levels(table))
    segments = Segments(
        crs, ways, xyz[first], vertex[start], vertex[start + 1], feature[part[start]]
    )
    return RawStreets(_with_arcs_kept(segments, table), np.zeros(0, int), 0, is_osm=False)


def _levels(table: Table) -> dict[str, Floats]:
    """From columns such as heat_c, or the same with another unit, such as heat_f."""
    levels = {}
    for exposure, usual in LEVELS.items():
        column = table.find(usual)
        if not column and not table.find(exposure):
            column = table.find_quantity(exposure)
        if column:
            levels[usual] = read_levels(table, column, exposure, is_main=False)
    return levels


def _shared_vertices(xyz: Floats) -> tuple[Ints, Ints]:
    """A point for each vertex, and each point's vertex. Points at one place and about one height are one vertex."""
    x, y, z = np.round(xyz, 3).T
    order = np.lexsort((z, y, x))
    is_new = np.append(
        True,
        (np.diff(x[order]) != 0) | (np.diff(y[order]) != 0) | (np.diff(z[order]) > SAME_LEVEL_M),
    )
    vertex = np.empty(len(xyz), int)
    vertex[order] = np.cumsum(is_new) - 1
    return order[is_new], vertex


def _tags(table: Table) -> pd.DataFrame:
    columns = {
        "highway": table.source.column or table.find("highway", "kind"),
        **{tag: table.find(tag) for tag in TAGS},
    }
    texts = {
        tag: table.text(column).to_numpy() if column else "" for tag, column in columns.items()
    }
    return pd.DataFrame(texts, index=range(len(table)), dtype="str").astype("category")


def _with_arcs_kept(segments: Segments, table: Table) -> Segments:
    """A column oneway is about cars, unless the layer is a directed graph, with each street drawn both ways."""
    if not table.find("oneway"):
        return segments
    oneway = table.text("oneway").str.lower().isin(["true", "yes", "1"]).to_numpy()
    size = len(segments.xyz)
    has_return = np.isin(
        segments.v * size + segments.u, (segments.u * size + segments.v)[oneway[segments.way]]
    )
    is_arc = oneway & (np.bincount(segments.way, ~has_return, len(table)) == 0)
    directed = is_arc | (oneway & (segments.ways["kind"] == "escalator"))
    return replace(
        segments,
        ways=segments.ways.assign(direction=np.where(directed, 1, segments.ways["direction"])),
    )
