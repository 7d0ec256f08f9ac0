"""Segments from an OSM extract or from a city's own layer of lines."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.city.osm.path_tags import VEHICLES, WAY_KEYS, classify_ways
from urbanloom.city.paths import OsmPaths, read_paths
from urbanloom.formats.files import DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.table import Table
from urbanloom.graph.levels import read_levels
from urbanloom.graph.segments import LAND_M, SAME_LEVEL_M, Segments
from urbanloom.routing.walking.streets import LEVELS
from urbanloom.spatial.crs import WGS84, metric_crs, project


@dataclass(frozen=True)
class RawStreets:
    """All that was read, before anything is joined or dropped.

    Attributes:
        segments: The ways, with those that nobody can walk.
        terminals: The vertices at which funiculars and ferries end.
        osm: For an extract, its lifts, obstacles and missing nodes. A layer of lines has None.
    """

    segments: Segments
    terminals: Ints
    osm: OsmPaths | None = None


def read_raw_streets(source: Source) -> RawStreets:
    """Reads an extract or a layer of lines, in a CRS that measures true metres."""
    needed = "an OSM extract or a layer of street lines"
    with open_data(source, (*OSM_KINDS, *TABLE_KINDS), needed) as data:
        if data.kind in OSM_KINDS:
            return _from_osm(source, data)
        return _from_lines(source, data)


def _from_osm(source: Source, data: DataFile) -> RawStreets:
    osm = read_paths(source, data)
    is_vehicle = osm.ways["kind"].isin(VEHICLES).to_numpy()[osm.way]

    # A ferry may lead far away, so it has no say in the choice of the CRS.
    counts = ~np.isnan(osm.lonlat[:, 0])
    if not is_vehicle.all():
        counts[osm.u[is_vehicle]] = False
        counts[osm.v[is_vehicle]] = False
        counts[osm.u[~is_vehicle]] = True
    crs = metric_crs(osm.lonlat.compress(counts, axis=0), WGS84)

    no_heights = np.full(len(osm.lonlat), np.nan)
    xyz = np.column_stack([project(osm.lonlat, WGS84, crs), no_heights])
    return RawStreets(Segments(crs, osm.ways, xyz, osm.u, osm.v, osm.way), osm.terminals, osm)


def _from_lines(source: Source, data: DataFile) -> RawStreets:
    features = read_features(source, data).require("lines")
    parts, feature = shapely.get_parts(features.geometry, return_index=True)
    xyz, part = shapely.get_coordinates(parts, include_z=True, return_index=True)
    crs = metric_crs(xyz[:, :2], features.crs)
    xyz[:, :2] = project(xyz[:, :2], features.crs, crs)

    height_m = xyz[:, 2]
    if not np.nan_to_num(height_m).any():
        # Exports often fill in zeros where there are no heights.
        height_m[:] = np.nan
    elif features.crs.is_projected:
        # Heights share the unit of the plan, which may be feet.
        height_m *= features.crs.axis_info[0].unit_conversion_factor
    lowest_m, highest_m = LAND_M
    height_m[(height_m < lowest_m) | (height_m > highest_m)] = np.nan

    point, vertex = _shared_vertices(xyz)
    start = np.flatnonzero(part[1:] == part[:-1])
    segments = Segments(
        crs=crs,
        ways=_describe_rows(features.table),
        xyz=xyz[point],
        u=vertex[start],
        v=vertex[start + 1],
        way=feature[part[start]],
    )
    segments = _with_arcs_kept(segments, features.table)
    vehicles = segments.only(segments.where("kind", *VEHICLES))
    return RawStreets(segments, np.flatnonzero(vehicles.degree == 1))


def _describe_rows(table: Table) -> pd.DataFrame:
    """A layer's columns are read as the OSM tags of the same names."""
    columns = {key: table.find(key) for key in WAY_KEYS}
    columns["highway"] = table.source.column or table.find("highway", "kind")
    columns["osm_id"] = table.find("osm_id", "osmid")

    blank = pd.Categorical([""]).repeat(len(table))
    tags = {}
    for key, column in columns.items():
        tags[key] = pd.Categorical(table.text(column).to_numpy()) if column else blank

    ways = classify_ways(pd.DataFrame(tags), unknown_kind="street")
    ways = ways.assign(osm_id=tags["osm_id"], is_multipolygon=False, lacks_parts=False)
    return ways.assign(**_levels(table))


def _levels(table: Table) -> dict[str, Floats]:
    """The levels in columns such as heat_c, or the same with another unit, such as heat_f."""
    levels = {}
    for exposure, usual_name in LEVELS.items():
        column = table.find(usual_name)
        if not column and not table.find(exposure):
            column = table.find_quantity(exposure)
        if column:
            levels[usual_name] = read_levels(table, column, exposure, is_main=False)
    return levels


def _shared_vertices(xyz: Floats) -> tuple[Ints, Ints]:
    """Makes one vertex of the points that lie at one place and at about one height.

    Returns:
        One of the points of each vertex, and the vertex of each point.
    """
    x, y, z = np.round(xyz, 3).T
    order = np.lexsort((z, y, x))
    is_elsewhere = (np.diff(x[order]) != 0) | (np.diff(y[order]) != 0)
    is_higher = np.diff(z[order]) > SAME_LEVEL_M
    is_new = np.append(True, is_elsewhere | is_higher)

    vertex = np.empty(len(xyz), int)
    vertex[order] = np.cumsum(is_new) - 1
    return order[is_new], vertex


def _with_arcs_kept(segments: Segments, table: Table) -> Segments:
    """Reads a column oneway, which is about cars unless a street is also drawn the other way.

    Such a layer is a directed graph, whose arcs may differ in their levels.
    """
    if not table.find("oneway"):
        return segments
    is_oneway = table.text("oneway").str.lower().isin(["true", "yes", "1"]).to_numpy()

    vertices = len(segments.xyz)
    arc = segments.u * vertices + segments.v
    reverse_arc = segments.v * vertices + segments.u
    has_reverse = np.isin(reverse_arc, arc[is_oneway[segments.way]])
    is_drawn_back = np.bincount(segments.way[~has_reverse], minlength=len(table)) == 0

    is_directed = is_oneway & (is_drawn_back | (segments.ways["kind"] == "escalator"))
    direction = np.where(is_directed, 1, segments.ways["direction"])
    return replace(segments, ways=segments.ways.assign(direction=direction))
