"""Lines and polygons from OpenStreetMap's ways and relations, in degrees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Ints, Objects, offsets
from urbanloom.errors import InputError
from urbanloom.formats.files import DataFile
from urbanloom.formats.osm.objects import OsmExtract, Query
from urbanloom.formats.osm.reading import read_extract
from urbanloom.formats.source import Source
from urbanloom.formats.tables.damage import refuse_damaged_polygons
from urbanloom.spatial.crs import WGS84

AREA_RELATIONS = ("multipolygon", "boundary")
_LEAST_RING_VERTICES = 3


@dataclass(frozen=True)
class TaggedShapes:
    """Things from OpenStreetMap, each with a shape.

    Attributes:
        tags: A text column for each key that was asked for, with "" for a missing tag, and the
            column osm_id, such as "way/123".
        geometry: Each thing's point, polygon or multipolygon, in WGS 84.
    """

    tags: pd.DataFrame
    geometry: Objects


def osm_labels(object_type: str, ids: Ints) -> pd.Series:
    """Ids as OpenStreetMap's addresses write them, such as "way/123"."""
    return f"{object_type}/" + pd.Series(ids, dtype="int64[pyarrow]").astype("str")


def read_shapes(
    source: Source, data: DataFile, query: Query, *, with_points: bool = False
) -> TaggedShapes:
    """Reads the areas that a query selects: multipolygon relations, and then closed ways.

    Args:
        source: The input, which errors name.
        data: Its file, opened as one of OSM_KINDS.
        query: Which things to read, and which of their tags.
        with_points: Whether to read nodes too. They come first.

    Raises:
        InputError: If an area has a vertex astray.
    """
    extract = read_extract(
        source,
        data,
        ways=Query(query.having, [*query.keys, "area"]),
        nodes=query if with_points else Query((), query.columns),
        relations=Query(query.having, [*query.keys, "type"]),
        with_member_ways=True,
    )
    nodes = extract.tagged_nodes
    relations = extract.relations
    ways = way_polygons(extract)
    from_relations = relation_polygons(extract, ways)
    ways[~_is_separate_area(extract, query, from_relations)] = None

    tables = []
    for object_type, ids, tags in (
        ("node", nodes.ids, nodes.tags),
        ("relation", relations.ids, relations.tags),
        ("way", extract.way_ids, extract.tags),
    ):
        texts = {key: _as_text(tags[key].array) for key in query.columns}
        tables.append(pd.DataFrame({**texts, "osm_id": osm_labels(object_type, ids)}))
    geometry = np.concatenate([shapely.points(nodes.lonlat), from_relations, ways])
    has_shape = ~shapely.is_missing(geometry)
    table = pd.concat(tables)[has_shape].reset_index(drop=True)
    geometry = geometry[has_shape]

    def error(position: int, problem: str) -> InputError:
        return source.error(f"it {problem}", table["osm_id"][position].replace("/", " "))

    refuse_damaged_polygons(geometry, WGS84, error)
    return TaggedShapes(table, geometry)


def _as_text(column: pd.Categorical) -> pd.api.extensions.ExtensionArray:
    """This converts each distinct value once, which astype does not."""
    return pd.array(column.categories, dtype="str").take(column.codes)


def way_lines(extract: OsmExtract) -> tuple[Objects, Ints]:
    """The ways as lines, and each line's way.

    A way is broken where the extract lacks a node, and not drawn straight across the gap.
    """
    is_located = extract.is_located[extract.node]
    begins_line = np.ones(len(extract.node), bool)
    begins_line[1:] = (extract.way[1:] != extract.way[:-1]) | ~is_located[:-1]
    run = np.cumsum(begins_line)
    is_drawn = is_located & (np.bincount(run, is_located)[run] > 1)

    _, first_vertex, line = np.unique(run[is_drawn], return_index=True, return_inverse=True)
    lines = shapely.linestrings(extract.lonlat[extract.node[is_drawn]], indices=line)
    return np.asarray(lines), extract.way[is_drawn][first_vertex]


def way_polygons(extract: OsmExtract) -> Objects:
    """Each closed way's polygon, from those of its nodes that the extract holds; else None."""
    bounds = offsets(extract.way, len(extract.way_ids))
    last_vertex = bounds[1:] - 1
    is_closed = extract.node[bounds[:-1]] == extract.node[last_vertex]

    is_corner = is_closed[extract.way] & extract.is_located[extract.node]
    is_corner[last_vertex] = False
    corner_counts = np.bincount(extract.way[is_corner], minlength=len(is_closed))
    is_polygon = corner_counts >= _LEAST_RING_VERTICES
    corners = extract.lonlat[extract.node[is_corner & is_polygon[extract.way]]]

    # Each ring ends with its first corner again.
    counts = corner_counts[is_polygon]
    ends = np.cumsum(counts)
    rings = np.insert(corners, ends, corners[ends - counts], axis=0)
    ring_starts = np.append(0, np.cumsum(counts + 1))
    polygons = np.full(len(is_closed), None, object)
    polygons[is_polygon] = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON, rings, (ring_starts, np.arange(len(ring_starts)))
    )
    return polygons


def relation_polygons(extract: OsmExtract, closed_ways: Objects) -> Objects:
    """Each multipolygon or boundary relation's area, with its holes; else None.

    Rings that the extract's edge has cut are left out.

    Args:
        extract: Read with its member ways, and with the relations' tag `type`.
        closed_ways: What `way_polygons` gives for it.
    """
    relations = extract.relations
    is_area = relations.tags["type"].isin(AREA_RELATIONS).to_numpy()
    members = relations.members
    members = members[(members["type"] == "way") & (members["row"] >= 0)]
    members = members[is_area[members["relation"]]].drop_duplicates(["relation", "row"])
    way = members["row"].to_numpy()
    is_inner = (members["role"] == "inner").to_numpy()

    is_open_member = np.zeros(len(closed_ways), bool)
    is_open_member[way] = shapely.is_missing(closed_ways[way])
    open_ways = _lines_across_gaps(extract, is_open_member)

    def rings(rows: Ints) -> Objects:
        """The areas that some ways enclose, alone or end to end."""
        parts = closed_ways[rows]
        if is_open_member[rows].any():
            linework = shapely.union_all(open_ways[rows])
            parts = np.append(parts, shapely.build_area(linework))
        parts = parts[shapely.area(parts) > 0]
        return np.asarray(shapely.make_valid(parts, method="structure", keep_collapsed=False))

    polygons = np.full(len(relations.ids), None, object)
    for relation, positions in members.groupby("relation").indices.items():
        shells = rings(way[positions][~is_inner[positions]])
        holes = rings(way[positions][is_inner[positions]])
        area = _with_holes(shells, holes)
        if not area.is_empty:
            polygons[relation] = area
    return polygons


def _with_holes(shells: Objects, holes: Objects) -> shapely.Geometry:
    """A hole is cut only from the shells that are larger, so an island within a hole stays."""
    hole_areas = shapely.area(holes)
    parts = []
    for shell in shells:
        smaller_holes = holes[hole_areas < shell.area]
        parts.append(shapely.difference(shell, shapely.union_all(smaller_holes)))
    return shapely.union_all(parts)


def _lines_across_gaps(extract: OsmExtract, chosen: Bools) -> Objects:
    """Each chosen way's line through those of its nodes that the extract holds; else None."""
    is_drawn = chosen[extract.way] & extract.is_located[extract.node]
    is_drawn &= np.bincount(extract.way, is_drawn)[extract.way] > 1
    lines = np.full(len(chosen), None, object)
    ways, line = np.unique(extract.way[is_drawn], return_inverse=True)
    if len(ways):
        lines[ways] = shapely.linestrings(extract.lonlat[extract.node[is_drawn]], indices=line)
    return lines


def _is_separate_area(extract: OsmExtract, query: Query, from_relations: Objects) -> Bools:
    """Which ways stand for a thing themselves, and are not just a ring of a relation."""
    tags = extract.tags
    is_selected = np.zeros(len(tags), bool)
    for tag in query.having:
        key, _, value = tag.partition("=")
        is_selected |= (tags[key] == value) if value else (tags[key] != "")

    # Some mappers repeat a relation's tags on its outer ring.
    members = extract.relations.members
    outers = members[(members["type"] == "way") & (members["role"] != "inner")]
    outers = outers[(outers["row"] >= 0) & ~shapely.is_missing(from_relations[outers["relation"]])]
    ring_tags = tags[query.selecting_keys].iloc[outers["row"]].to_numpy()
    relation_tags = extract.relations.tags[query.selecting_keys].iloc[outers["relation"]].to_numpy()
    is_repeat = np.zeros(len(tags), bool)
    is_repeat[outers["row"][(ring_tags == relation_tags).all(axis=1)]] = True

    return np.asarray(is_selected & ~is_repeat & (tags["area"] != "no"))
