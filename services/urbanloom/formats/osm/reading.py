"""Reads an OpenStreetMap extract into arrays.

Osmium rewrites the extract as lines of text (OPL), and Arrow parses those. That is several times
faster than pyosmium's own loop: see docs/performance.md. Nodes are joined to ways here, so negative
ids and any order of objects work.
"""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import osmium
import pandas as pd
import pyarrow as pa

from urbanloom.arrays import Floats, Ints
from urbanloom.formats import strays
from urbanloom.formats.files import DataFile, Kind, parsing
from urbanloom.formats.osm import opl
from urbanloom.formats.osm.deleted import deleted_ids
from urbanloom.formats.osm.objects import OsmExtract, Query, Relations, TaggedNodes
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84

_NOTHING = Query()
_NO_LINES = pa.array([], pa.string())
# Osmium's own default is larger, and slower.
_WRITER_BUFFER_BYTES = 2**19
_VERSIONS_ADVICE = (
    "Is it a history file, or joined from extracts of different dates? Keep one version of each "
    "object, as osmium time-filter does."
)


def read_ways(
    source: Source,
    data: DataFile,
    ways: Query,
    nodes: Query = _NOTHING,
    relations: Query = _NOTHING,
    *,
    with_member_ways: bool = False,
) -> OsmExtract:
    """Reads a network: as `read_extract`, but it must have ways, and no node astray."""
    with_stray_tags = Query(ways.having, [*ways.keys, *strays.TAGS])
    extract = read_extract(
        source, data, with_stray_tags, nodes, relations, with_member_ways=with_member_ways
    )
    if not len(extract.way_ids):
        raise source.error(
            f"the extract has no ways tagged {ways.having[0]}. Is it the right file, and whole?"
        )
    if not extract.is_located.any():
        raise source.error(
            "the extract has ways but none of their nodes. Export it with its nodes: in Overpass, "
            "end the query with (._;>;); out body;"
        )
    _refuse_stray_node(source, extract)
    return replace(extract, tags=extract.tags[ways.columns])


def read_extract(
    source: Source,
    data: DataFile,
    ways: Query,
    nodes: Query = _NOTHING,
    relations: Query = _NOTHING,
    *,
    with_member_ways: bool = False,
) -> OsmExtract:
    """Reads the objects that three queries select, and leaves out those marked as deleted.

    Args:
        source: The input, which errors name.
        data: Its file, opened as one of OSM_KINDS.
        ways: Which ways to read. All their nodes are located.
        nodes: Which nodes to read with their tags.
        relations: Which relations to read.
        with_member_ways: Whether also to read the ways that are members of those relations,
            whatever their tags. The rings of a multipolygon often have none.

    Raises:
        InputError: If the file is damaged, or has two versions of an object.
    """
    way_parser = _WayParser(ways)
    locations = []
    other_ways: list[pa.Array] = []
    node_lines = [_NO_LINES]
    relation_lines = [_NO_LINES]
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "extract.opl")
        with parsing(source, data, RuntimeError, ValueError, osmium.InvalidLocationError):
            way_keys = None if with_member_ways else ways.selecting_keys
            _rewrite_as_opl(source, data, text, way_keys, relations.selecting_keys)
            deleted = deleted_ids(data.path) if data.kind == Kind.OSM_XML else {}

        for lines in _existing_objects(text, deleted):
            all_ways = opl.way_lines(lines)
            if len(all_ways):
                is_selected = opl.is_selected(all_ways, ways)
                way_parser.add(all_ways.filter(is_selected))
                if with_member_ways:
                    other_ways.append(all_ways.filter(~is_selected))
            located = opl.node_lines(lines)
            if len(located):
                ids, lonlat, has_tags = opl.parse_locations(located)
                locations.append((ids, lonlat))
                node_lines.append(opl.selected(located.filter(has_tags), nodes))
            relation_lines.append(opl.selected(opl.relation_lines(lines), relations))

    found_relations = _parse_relations(pa.concat_arrays(relation_lines), relations)
    _add_member_ways(way_parser, found_relations, other_ways)
    other_ways.clear()

    way_ids, tags, way, references = way_parser.finish(source)
    del way_parser
    pa.default_memory_pool().release_unused()
    node, node_ids = pd.factorize(references)
    node_index = pd.Index(node_ids)
    return OsmExtract(
        way_ids=way_ids,
        tags=tags,
        way=way,
        node=node,
        node_ids=node_ids,
        lonlat=_locate(source, node_index, locations),
        tagged_nodes=_parse_tagged_nodes(pa.concat_arrays(node_lines), nodes, node_index),
        relations=_with_member_rows(found_relations, pd.Index(way_ids), node_index),
    )


def _rewrite_as_opl(
    source: Source,
    data: DataFile,
    target: Path,
    way_keys: list[str] | None,
    relation_keys: list[str],
) -> None:
    """Writes all nodes, and the ways and relations with any of some keys. None means all ways."""
    entities = osmium.osm.NODE | osmium.osm.WAY
    if relation_keys:
        entities |= osmium.osm.RELATION
    filters = []
    for entity, keys in ((osmium.osm.WAY, way_keys), (osmium.osm.RELATION, relation_keys)):
        if keys:
            key_filter = osmium.filter.KeyFilter(*keys)
            key_filter.enable_for(entity)
            filters.append(key_filter)

    extract = osmium.io.File(str(data.path), "pbf" if data.kind == Kind.OSM_PBF else "osm")
    text = osmium.io.File(str(target), "opl,add_metadata=false")
    try:
        with (
            osmium.io.Reader(extract, entities) as reader,
            osmium.SimpleWriter(text, _WRITER_BUFFER_BYTES) as writer,
        ):
            if reader.header().has_multiple_object_versions:
                raise source.error(f"it holds several versions of its objects. {_VERSIONS_ADVICE}")
            osmium.apply(reader, *filters, writer)
    except RuntimeError as error:
        version = re.search(r"with(?:out version| version (\S+))", str(error))
        if not version:
            raise
        stated = f"version {version[1]}" if version[1] else "no version"
        raise source.error(
            f"it states {stated} of OpenStreetMap's format, and only 0.6 is read. Export it again, "
            'or if it has nodes and ways as 0.6 does, begin it with <osm version="0.6">.'
        ) from error


def _existing_objects(text: Path, deleted: dict[str, list[int]]) -> Iterator[pa.Array]:
    """Batches of lines, without the deleted objects."""
    labels: list[str] = []
    for object_type, ids in deleted.items():
        labels.extend(f"{object_type[0]}{osm_id}" for osm_id in ids)
    for lines in opl.batches(text):
        yield opl.without(lines, labels) if labels else lines


class _WayParser:
    """Gathers ways from batches of lines."""

    def __init__(self, query: Query) -> None:
        self.ids: list[Ints] = [np.zeros(0, np.int64)]
        self._tags = opl.TagParser(query.columns)
        self._counts: list[Ints] = [np.zeros(0, np.int64)]
        self._references: list[Ints] = [np.zeros(0, np.int64)]

    def add(self, lines: pa.Array) -> None:
        if not len(lines):
            return
        ids, tag_fields, counts, references = opl.parse_ways(lines)
        self.ids.append(ids)
        self._tags.add(tag_fields)
        self._counts.append(counts)
        self._references.append(references)

    def finish(self, source: Source) -> tuple[Ints, pd.DataFrame, Ints, Ints]:
        """The ways' ids and tags, and each vertex's way and node id."""
        ids = np.concatenate(self.ids)
        tags = self._tags.table()
        counts = np.concatenate(self._counts)
        references = np.concatenate(self._references)

        # Extracts that were joined repeat the ways along their seam.
        is_first = ~pd.Index(ids).duplicated()
        if not is_first.all():
            _refuse_versions(source, ids, tags, np.split(references, np.cumsum(counts)[:-1]))
            references = references[np.repeat(is_first, counts)]
            ids = ids[is_first]
            tags = tags[is_first].reset_index(drop=True)
            counts = counts[is_first]
        return ids, tags, np.repeat(np.arange(len(ids)), counts), references


def _refuse_versions(source: Source, ids: Ints, tags: pd.DataFrame, nodes: list[Ints]) -> None:
    node_lists = [way_nodes.tobytes() for way_nodes in nodes]
    version_ids = tags.assign(_id=ids, _nodes=node_lists).drop_duplicates()["_id"]
    differing = version_ids[version_ids.duplicated()]
    if len(differing):
        raise source.error(
            f"it is there twice, with different nodes or tags. {_VERSIONS_ADVICE}",
            f"way {differing.iloc[0]}",
        )


def _add_member_ways(parser: _WayParser, relations: Relations, other_ways: list[pa.Array]) -> None:
    """Adds those of the ways that no query selected which are members of the relations."""
    members = relations.members
    member_ids = pd.Index(members["id"][members["type"] == "way"].unique())
    if member_ids.empty or not other_ways:
        return
    found = [ways.filter(member_ids.get_indexer(opl.ids_of(ways)) >= 0) for ways in other_ways]
    parser.add(pa.concat_arrays(found))


def _once_each(lines: pa.Array, query: Query) -> tuple[pa.Array, Ints, pd.DataFrame]:
    """The lines without repeats, which joined extracts have, and their ids and tags."""
    ids = opl.ids_of(lines)
    is_first = ~pd.Index(ids).duplicated()
    lines = lines.filter(is_first)
    tags = opl.TagParser(query.columns)
    tags.add(opl.tag_fields(lines))
    return lines, ids[is_first], tags.table()


def _parse_tagged_nodes(lines: pa.Array, query: Query, way_nodes: pd.Index) -> TaggedNodes:
    lines, ids, tags = _once_each(lines, query)
    _, lonlat, _ = opl.parse_locations(lines)
    return TaggedNodes(ids, tags, lonlat, way_nodes.get_indexer(ids))


def _parse_relations(lines: pa.Array, query: Query) -> Relations:
    lines, ids, tags = _once_each(lines, query)
    return Relations(ids, tags, opl.parse_members(lines))


def _with_member_rows(relations: Relations, way_ids: pd.Index, node_ids: pd.Index) -> Relations:
    members = relations.members
    ids = members["id"].to_numpy()
    rows = np.full(len(members), -1)
    for member_type, index in (("way", way_ids), ("node", node_ids)):
        is_of_type = members["type"].to_numpy() == member_type
        rows[is_of_type] = index.get_indexer(ids[is_of_type])
    return replace(relations, members=members.assign(row=rows))


def _locate(source: Source, wanted: pd.Index, locations: list[tuple[Ints, Floats]]) -> Floats:
    """Where some nodes lie, from batches of ids with their locations."""
    # As a complex number, a location is one value, which is quicker to copy and to compare.
    places = np.full(len(wanted), complex(np.nan, np.nan))
    for batch_ids, batch_lonlat in locations:
        rows = wanted.get_indexer(batch_ids)
        is_wanted = rows >= 0
        rows = rows[is_wanted]
        stated = batch_lonlat.view(complex).ravel()[is_wanted]
        earlier = places[rows]
        places[rows] = stated

        # Another version may have stood in an earlier batch, or in this one.
        has_moved = np.where(np.isnan(earlier), places[rows], earlier) != stated
        if has_moved.any():
            node = f"node {batch_ids[is_wanted][has_moved.argmax()]}"
            raise source.error(f"it is there twice, in different places. {_VERSIONS_ADVICE}", node)
    return places.view(float).reshape(-1, 2)


def _refuse_stray_node(source: Source, extract: OsmExtract) -> None:
    is_segment = extract.way[1:] == extract.way[:-1]
    way = extract.way[1:][is_segment]
    stray = strays.find_stray_vertex(
        strays.rough_metres(extract.lonlat, WGS84),
        extract.node[:-1][is_segment],
        extract.node[1:][is_segment],
        strays.believable_m(extract.tags)[way],
    )
    if stray:
        lon, lat = extract.lonlat[stray.vertex]
        raise source.error(
            f"its node {extract.node_ids[stray.vertex]} lies at lat {lat:.5f}, lon {lon:.5f}, "
            f"about {stray.distance_m / 1000:,.0f} km from the next, node "
            f"{extract.node_ids[stray.neighbour]}, which is taken for damage. Move the node back, "
            "or remove it from the extract. If the way is right, add nodes along that stretch.",
            f"way {extract.way_ids[way[stray.segment]]}",
        )
