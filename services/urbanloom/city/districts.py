"""A city's districts, from a layer of polygons or from OpenStreetMap."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Objects
from urbanloom.city.osm.boundaries import close_cut_boundaries
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS, shapes
from urbanloom.formats.osm.objects import OsmExtract, Query
from urbanloom.formats.osm.reading import read_extract
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.spatial.crs import WGS84, metric_crs, project

_KINDS = (*OSM_KINDS, *TABLE_KINDS)
_PARTS_OF_TOWNS = ("borough", "suburb", "quarter", "neighbourhood")
_SETTLEMENTS = ("city", "town", "village")
_HOME_STREETS = ("residential", "living_street", "pedestrian")
_COARSEST_ADMIN_LEVEL = 4

# A division is usable if its districts hold most of the built-up area, and none holds nearly all.
_LEAST_COVERED_SHARE = 0.6
_GREATEST_DISTRICT_SHARE = 0.8
# A neighbouring town that the extract only grazes is no district.
_LEAST_FILLING_SHARE = 0.005
_NEARLY_ALL = 0.99
_MOST_SAMPLES = 20_000
_MARGIN_M = 100
# A settlement's node stands for its centre, unless a part of it is named within this distance.
_CENTRE_M = 500


def is_osm(source: Source) -> bool:
    """Whether an input of streets or districts is an OpenStreetMap extract, and not a layer."""
    with open_data(source, _KINDS, "an OSM extract or a layer") as data:
        return data.kind in OSM_KINDS


def read_districts(source: Source) -> gpd.GeoDataFrame:
    """Reads the districts by which results are summed up.

    From OpenStreetMap, they are the finest level of administrative boundaries, or of place
    polygons, that divides the built-up area into several districts. Coarser boundaries fill what
    that level leaves out. Without such a level, each point belongs to the nearest place node.

    Args:
        source: An OSM extract, or polygons with a column `name` or the one that `column` names.
            Polygons with the same name are one district.

    Returns:
        A row for each district, with name, osm_id and geometry, in a CRS of true metres. Names are
        unique. There are no rows if the extract has neither boundaries nor place nodes.
    """
    with open_data(source, _KINDS, "an OSM extract or a layer of districts") as data:
        if data.kind in OSM_KINDS:
            return _from_osm(source, data)
        return _from_layer(source, data)


def _from_layer(source: Source, data: DataFile) -> gpd.GeoDataFrame:
    features = read_features(source, data).require("polygons")
    table = features.table
    column = table.require(source.column) if source.column else table.find("name", "district")
    if not column:
        raise source.error(
            f"it needs a column with each district's name, but has {some(table.frame.columns, 20)}."
            ' Name one, as in column = "WARD".'
        )
    is_nameless = table.is_blank(column)
    if is_nameless.any():
        problem = f"its {column} is empty. Name the district, or remove the row."
        raise table.error(int(is_nameless.argmax()), problem)

    crs = metric_crs(shapely.get_coordinates(features.geometry), features.crs)
    osm_ids = table.text("osm_id") if table.find("osm_id") else np.full(len(table), "")
    districts = _table(table.text(column).to_numpy(), osm_ids, _valid(features.to(crs)), crs)
    return districts.dissolve("name", sort=False, as_index=False)[districts.columns]


def _from_osm(source: Source, data: DataFile) -> gpd.GeoDataFrame:
    place_tags = [f"place={place}" for place in _PARTS_OF_TOWNS]
    extract = read_extract(
        source,
        data,
        ways=Query(["highway", "boundary=administrative", *place_tags], ["name", "admin_level"]),
        nodes=Query(["place"], ["name"]),
        relations=Query(["boundary=administrative", *place_tags], ["name", "admin_level", "type"]),
        with_member_ways=True,
    )
    streets = _vertices(extract, extract.tags["highway"] != "")
    if not len(streets):
        streets = extract.lonlat[extract.is_located]
    if not len(streets):
        return _table([], [], [], WGS84)
    crs = metric_crs(streets, WGS84)
    extent = shapely.linestrings(project(np.tile(streets, (2, 1)), WGS84, crs)).convex_hull
    extent = extent.buffer(_MARGIN_M, quad_segs=2)

    homes = _vertices(extract, extract.tags["highway"].isin(_HOME_STREETS))
    homes = homes if len(homes) else streets
    built_up = shapely.points(project(homes[:: len(homes) // _MOST_SAMPLES + 1], WGS84, crs))

    places = _place_nodes(extract, crs)
    levels = _levels(_boundaries(extract, crs), extent, places)
    districts = _finest_division(levels, built_up)
    if districts is None:
        districts = _nearest_places(places, extent)
    districts = districts[districts.intersects(extent)].sort_values("name", kind="stable")
    return _with_unique_names(districts.reset_index(drop=True))


def _vertices(extract: OsmExtract, chosen_ways: pd.Series) -> Floats:
    nodes = extract.node[chosen_ways.to_numpy()[extract.way]]
    return np.asarray(extract.lonlat[nodes[extract.is_located[nodes]]])


def _place_nodes(extract: OsmExtract, crs: CRS) -> gpd.GeoDataFrame:
    nodes = extract.tagged_nodes
    points = shapely.points(project(nodes.lonlat, WGS84, crs))
    places = _table(nodes.tags["name"], shapes.osm_labels("node", nodes.ids), points, crs)
    places["place"] = nodes.tags["place"].astype("str")
    return places[(places["name"] != "") & places["place"].isin([*_PARTS_OF_TOWNS, *_SETTLEMENTS])]


def _boundaries(extract: OsmExtract, crs: CRS) -> gpd.GeoDataFrame:
    """Every named boundary, with its `level`. One that `is_cut` has lines, and the rest an area."""
    relations = extract.relations
    closed_ways = shapes.way_polygons(extract)
    geometry = shapes.relation_polygons(extract, closed_ways)

    lines, way_of_line = shapes.way_lines(extract)
    has_gap = np.bincount(extract.way, ~extract.is_located[extract.node]) > 0
    members = relations.members[relations.members["type"] == "way"]
    is_cut = np.zeros(len(geometry), bool)
    for relation, rows in members.groupby("relation")["row"]:
        is_cut[relation] = (rows < 0).any() or has_gap[rows].any()
        if is_cut[relation]:
            geometry[relation] = shapely.MultiLineString(list(lines[np.isin(way_of_line, rows)]))
    from_relations = _table(
        relations.tags["name"], shapes.osm_labels("relation", relations.ids), geometry, WGS84
    )
    from_relations["level"] = _level_of(relations.tags)
    from_relations["is_cut"] = is_cut

    closed_ways[members["row"][members["row"] >= 0]] = None
    from_ways = _table(
        extract.tags["name"], shapes.osm_labels("way", extract.way_ids), closed_ways, WGS84
    )
    from_ways["level"] = _level_of(extract.tags)
    from_ways["is_cut"] = False

    found = pd.concat([from_relations, from_ways], ignore_index=True)
    found = found[(found["name"] != "") & found["level"].notna()]
    found = found[shapely.length(np.asarray(found.geometry)) > 0]
    return found.set_geometry(moved(np.asarray(found.geometry), WGS84, crs), crs=crs)


def _level_of(tags: pd.DataFrame) -> pd.Series:
    """A number that rises from coarse to fine. Place polygons follow all administrative levels."""
    admin_level = pd.to_numeric(tags["admin_level"].astype("str"), errors="coerce").astype(float)
    is_usable = (tags["boundary"] == "administrative") & (admin_level >= _COARSEST_ADMIN_LEVEL)
    place_levels = {place: 100.0 + rank for rank, place in enumerate(_PARTS_OF_TOWNS)}
    return admin_level.where(is_usable, tags["place"].astype("str").map(place_levels))


def _levels(
    boundaries: gpd.GeoDataFrame, extent: shapely.Polygon, places: gpd.GeoDataFrame
) -> list[gpd.GeoDataFrame]:
    """The districts of each level, from the finest to the coarsest."""
    levels = []
    for _, level in boundaries.groupby("level"):
        areas = np.array(level.geometry)
        is_cut = level["is_cut"].to_numpy()
        areas[~is_cut] = _valid(areas[~is_cut])
        if is_cut.any():
            names = level["name"].to_numpy()[is_cut]
            whole_areas = areas[~is_cut]
            areas[is_cut] = close_cut_boundaries(areas[is_cut], names, whole_areas, extent, places)
        districts = _table(level["name"], level["osm_id"], areas, boundaries.crs)
        levels.append(districts[~districts.is_empty])
    return levels[::-1]


def _finest_division(levels: list[gpd.GeoDataFrame], built_up: Objects) -> gpd.GeoDataFrame | None:
    """The usable level with the most districts, filled up from those that are coarser."""
    tree = shapely.STRtree(built_up)

    def shares(districts: gpd.GeoDataFrame) -> Floats:
        district, _ = tree.query(districts.geometry, predicate="intersects")
        return np.bincount(district, minlength=len(districts)) / len(built_up)

    counts = np.zeros(len(levels), int)
    for position, level in enumerate(levels):
        share = shares(level)
        if share.sum() >= _LEAST_COVERED_SHARE and share.max() <= _GREATEST_DISTRICT_SHARE:
            counts[position] = np.count_nonzero(share)
    if not counts.any():
        return None

    districts, *coarser_levels = levels[counts.argmax() :]
    for coarser in coarser_levels:
        taken = districts.union_all()
        rest = coarser.set_geometry(coarser.difference(taken))
        is_whole = rest.area > _NEARLY_ALL * coarser.area
        rest["name"] = rest["name"].where(is_whole, "Rest of " + rest["name"])
        rest = rest[shares(rest) >= _LEAST_FILLING_SHARE]
        districts = pd.concat([districts, rest], ignore_index=True)
    return districts[shares(districts) > 0]


def _nearest_places(places: gpd.GeoDataFrame, extent: shapely.Polygon) -> gpd.GeoDataFrame:
    """The Voronoi cell of each place node."""
    is_part = places["place"].isin(_PARTS_OF_TOWNS)
    parts = shapely.multipoints(np.asarray(places.geometry[is_part]))
    has_named_centre = shapely.dwithin(np.asarray(places.geometry), parts, _CENTRE_M)
    places = places[is_part | ~has_named_centre].drop_duplicates("geometry")
    if len(places) < 2:
        return _table([], [], [], places.crs)

    points = shapely.multipoints(np.asarray(places.geometry))
    cells = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=extent, ordered=True))
    return _table(places["name"], places["osm_id"], shapely.intersection(cells, extent), places.crs)


def _with_unique_names(districts: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    number = districts.groupby("name").cumcount() + 1
    numbered = districts["name"] + " (" + number.astype("str") + ")"
    return districts.assign(name=districts["name"].where(number == 1, numbered))


def _valid(polygons: Objects) -> Objects:
    return np.asarray(shapely.make_valid(polygons, method="structure", keep_collapsed=False))


def _table(names: object, osm_ids: object, geometry: object, crs: CRS) -> gpd.GeoDataFrame:
    columns = {"name": np.asarray(names), "osm_id": np.asarray(osm_ids)}
    return gpd.GeoDataFrame(pd.DataFrame(columns).astype("str"), geometry=geometry, crs=crs)
