"""OpenStreetMap ways as arrays.

Osmium rewrites the extract as lines of text (OPL), and Arrow parses those, so no Python runs for each
object. That is several times faster than pyosmium's own loop: see docs/performance.md.
Nodes are joined to ways here, so negative ids and any order of objects work.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import osmium
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.formats.files import DataFile, Kind, parsing
from urbanloom.formats.source import Source
from urbanloom.formats.strays import believable_m, find_stray_vertex, rough_metres
from urbanloom.spatial.crs import WGS84

OSM_KINDS = (Kind.OSM_PBF, Kind.OSM_XML)
_BLOCK_BYTES = 2**19
_VERSIONS_ADVICE = (
    "Is it a history file, or joined from extracts of different dates? Keep one version of each "
    "object, as osmium time-filter does."
)


@dataclass(frozen=True)
class OsmWays:
    """Ways, and their vertices in order."""

    tags: (
        pd.DataFrame
    )  # A row for each way and a column of categories for each key asked for, with "" for no tag.
    way: Ints  # For each vertex: its row in tags.
    node: Ints  # For each vertex: its row in lonlat.
    lonlat: Floats  # NaN for a node that the extract lacks.
    marked: Ints  # The nodes that have the value asked for.


def read_ways(
    source: Source, data: DataFile, key: str, other_keys: Sequence[str], *, node_value: str
) -> OsmWays:
    """The ways that have the tag `key`, and which of their nodes have `key=node_value`.

    An extract is refused if it has a node astray, or two versions of an object.
    """
    ways = _WayParser(list(dict.fromkeys([key, *other_keys, "bridge", "tunnel"])))
    nodes = []
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "extract.opl")
        with parsing(source, data, RuntimeError, ValueError, osmium.InvalidLocationError):
            _rewrite(source, data, key, text)
        for lines in _batches(text):
            ways.add(
                lines.filter(pc.and_not(pc.starts_with(lines, "w"), pc.ends_with(lines, " N")))
            )
            is_node = pc.and_not(pc.starts_with(lines, "n"), pc.ends_with(lines, " y"))
            nodes.append(_parse_nodes(lines.filter(is_node), f"[T,]{key}={node_value}[, ]"))
    if not ways.parts:
        raise source.error(
            f"the extract has no ways tagged {key}. Is it the right file, and whole?"
        )
    way_ids, tags, way, references = ways.finish(source)
    pa.default_memory_pool().release_unused()
    node, node_ids = pd.factorize(references)
    lonlat, marked = _locate(source, pd.Index(node_ids), nodes)
    found = OsmWays(tags, way, node, lonlat, marked)
    _refuse_stray_node(source, found, way_ids, node_ids)
    return replace(found, tags=tags[[key, *other_keys]])


def _locate(
    source: Source,
    wanted: pd.Index,
    nodes: list[tuple[Ints, Floats, Bools]],
) -> tuple[Floats, Ints]:
    """Where some nodes lie, and which of them are marked."""
    lonlat = np.full((len(wanted), 2), np.nan)
    marked = np.zeros(len(wanted), bool)
    for ids, places, has_value in nodes:
        at = wanted.get_indexer(ids)
        used = at >= 0
        at = at[used]
        earlier = lonlat[at]
        lonlat[at] = places[used]
        marked[at] = has_value[used]
        # Another version may have stood in an earlier batch, or in this one.
        other = np.where(np.isnan(earlier), lonlat[at], earlier)
        moved = (other != places[used]).any(axis=1)
        if moved.any():
            node = f"node {ids[used][moved.argmax()]}"
            raise source.error(f"it is there twice, in different places. {_VERSIONS_ADVICE}", node)
    if np.isnan(lonlat).all():
        raise source.error(
            "the extract has ways but none of their nodes. Export it with its nodes: in Overpass, "
            "end the query with (._;>;); out body;",
        )
    return lonlat, np.flatnonzero(marked)


def _refuse_stray_node(source: Source, ways: OsmWays, way_ids: Ints, node_ids: Ints) -> None:
    within_way = ways.way[1:] == ways.way[:-1]
    way = ways.way[1:][within_way]
    stray = find_stray_vertex(
        rough_metres(ways.lonlat, WGS84),
        ways.node[:-1][within_way],
        ways.node[1:][within_way],
        believable_m(ways.tags)[way],
    )
    if stray:
        lon, lat = ways.lonlat[stray.vertex]
        raise source.error(
            f"its node {node_ids[stray.vertex]} lies at lat {lat:.5f}, lon {lon:.5f}, about "
            f"{stray.distance_m / 1000:,.0f} km from the next, node {node_ids[stray.neighbour]}, which "
            "is taken for damage. Move the node back, or remove it from the extract. If the way is "
            "right, add nodes along that stretch.",
            f"way {way_ids[way[stray.segment]]}",
        )


def _rewrite(source: Source, data: DataFile, key: str, target: Path) -> None:
    file = osmium.io.File(str(data.path), "pbf" if data.kind == Kind.OSM_PBF else "osm")
    only_wanted_ways = osmium.filter.KeyFilter(key)
    only_wanted_ways.enable_for(osmium.osm.WAY)
    try:
        with (
            osmium.io.Reader(file, osmium.osm.NODE | osmium.osm.WAY) as reader,
            osmium.SimpleWriter(osmium.io.File(str(target), "opl,add_metadata=false")) as writer,
        ):
            if reader.header().has_multiple_object_versions:
                raise source.error(f"it holds several versions of its objects. {_VERSIONS_ADVICE}")
            osmium.apply(reader, only_wanted_ways, writer)
    except RuntimeError as error:
        if version := re.search(r"with(?:out version| version (\S+))", str(error)):
            stated = f"version {version[1]}" if version[1] else "no version"
            raise source.error(
                f"it states {stated} of OpenStreetMap's format, and only 0.6 is read. Export it again, "
                'or if it has nodes and ways as 0.6 does, begin it with <osm version="0.6">.',
            ) from error
        raise


def _batches(text: Path) -> Iterator[pa.Array]:
    with text.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield pc.split_pattern(pa.array([block[:-1]], pa.string()), "\n").values


def _parse_nodes(lines: pa.Array, marker: str) -> tuple[Ints, Floats, Bools]:
    """Lines such as `n1 Tkey=value x-8.6 y41.1`."""
    ids, _, x, y = _fields(lines, 4)
    places = np.column_stack([_numbers(axis, "xy", pa.float64()) for axis in (x, y)])
    return (
        _numbers(ids, "n", pa.int64()),
        places,
        np.asarray(pc.match_substring_regex(lines, marker)),
    )


class _WayParser:
    """Lines such as `w2 Tkey=value,other=value Nn1,n3`. Each distinct tag is decoded once."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._column = {key: column for column, key in enumerate(keys)}
        self._values: list[dict[str, int]] = [{"": 0} for _ in keys]
        self._wanted = f"^({'|'.join(map(re.escape, keys))})="
        self._meaning = cache(self._decode)
        self.parts: list[tuple[Ints, Ints, Ints, Ints]] = []

    def add(self, lines: pa.Array) -> None:
        if not len(lines):
            return
        ids, tags, references = _fields(lines, 3)
        lists = pc.split_pattern(pc.binary_replace_slice(tags, 0, 1, ""), ",")
        encoded = lists.values.dictionary_encode()
        # A tag that was not asked for goes to a spare column.
        meanings = np.tile([len(self._values), 0], (len(encoded.dictionary), 1))
        wanted = pc.match_substring_regex(encoded.dictionary, self._wanted)
        if decoded := [self._meaning(tag) for tag in encoded.dictionary.filter(wanted).to_pylist()]:
            meanings[np.asarray(wanted)] = decoded
        column, value = meanings[np.asarray(encoded.indices)].T
        codes = np.zeros((len(lines), len(self._values) + 1), np.int32)
        codes[np.asarray(pc.list_parent_indices(lists)), column] = value
        nodes = pc.split_pattern(references, ",")
        self.parts.append(
            (
                _numbers(ids, "w", pa.int64()),
                codes,
                np.diff(nodes.offsets),
                _numbers(nodes.values, "Nn", pa.int64()),
            )
        )

    def finish(self, source: Source) -> tuple[Ints, pd.DataFrame, Ints, Ints]:
        """The ways' ids and tags, and each vertex's way and node id."""
        ids, codes, counts, references = map(np.concatenate, zip(*self.parts, strict=True))
        columns = zip(self._column, codes.T, self._values, strict=False)
        tags = pd.DataFrame(
            {key: pd.Categorical.from_codes(code, list(values)) for key, code, values in columns}
        )
        way = np.repeat(np.arange(len(ids)), counts)
        # Extracts that were joined repeat the ways along their seam.
        repeated = pd.Index(ids).duplicated()
        if repeated.any():
            _refuse_versions(source, ids, tags, np.split(references, np.cumsum(counts)[:-1]))
        once = ~repeated[way]
        return ids, tags, way[once], references[once]

    def _decode(self, tag: str) -> tuple[int, int]:
        key, _, value = tag.partition("=")
        known = self._values[self._column[key]]
        return self._column[key], known.setdefault(_unescape(value), len(known))


def _refuse_versions(source: Source, ids: Ints, tags: pd.DataFrame, nodes: list[Ints]) -> None:
    versions = tags.assign(_id=ids, _nodes=[own.tobytes() for own in nodes]).drop_duplicates()
    differing = versions["_id"][versions["_id"].duplicated()]
    if len(differing):
        raise source.error(
            f"it is there twice, with different nodes or tags. {_VERSIONS_ADVICE}",
            f"way {differing.iloc[0]}",
        )


def _fields(lines: pa.Array, count: int) -> list[pa.Array]:
    parts = pc.split_pattern(lines, " ")
    return [pc.list_element(parts, index) for index in range(count)]


def _numbers(fields: pa.Array, letters: str, kind: pa.DataType) -> Objects:
    return np.array(pc.ascii_ltrim(fields, letters).cast(kind))


def _unescape(text: str) -> str:
    """OPL writes a space as %20%."""
    parts = text.split("%")
    parts[1::2] = [chr(int(code, 16)) for code in parts[1::2]]
    return "".join(parts)
