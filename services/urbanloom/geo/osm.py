"""OpenStreetMap ways as arrays.

Osmium rewrites the extract as lines of text (OPL), and Arrow parses those, so no Python runs for each
object. Nodes are joined to ways here, so negative ids and any order of objects work.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import osmium
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.geo.arrays import Bools, Floats, Ints, Objects
from urbanloom.geo.files import DataFile, Kind, parsing
from urbanloom.geo.source import Source

OSM_KINDS = (Kind.OSM_PBF, Kind.OSM_XML)
_BLOCK_BYTES = 2**19


@dataclass(frozen=True)
class OsmWays:
    """Ways, and their vertices in order."""

    tags: pd.DataFrame  # A row for each way and a column of categories for each key asked for, with "" for no tag.
    way: Ints  # For each vertex: its row in tags.
    node: Ints  # For each vertex: its row in lonlat.
    lonlat: Floats  # NaN for a node that the extract lacks.
    marked: Ints  # The nodes that have the value asked for.


def read_ways(source: Source, data: DataFile, key: str, other_keys: Sequence[str], *, node_value: str) -> OsmWays:
    """The ways that have the tag `key`, and which of their nodes have `key=node_value`."""
    ways, nodes = _WayParser([key, *other_keys]), []
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "extract.opl")
        with parsing(source, data, RuntimeError, ValueError, osmium.InvalidLocationError):
            _rewrite(data, key, text)
        for lines in _batches(text):
            ways.add(lines.filter(pc.and_not(pc.starts_with(lines, "w"), pc.ends_with(lines, " N"))))
            is_node = pc.and_not(pc.starts_with(lines, "n"), pc.ends_with(lines, " y"))
            nodes.append(_parse_nodes(lines.filter(is_node), f"[T,]{key}={node_value}[, ]"))
    if not ways.parts:
        raise source.error(f"the extract has no ways tagged {key}. Is it the right file, and whole?")
    tags, way, references = ways.finish()
    pa.default_memory_pool().release_unused()
    node, ids = pd.factorize(references)
    wanted = pd.Index(ids)
    lonlat, marked = np.full((len(ids), 2), np.nan), np.zeros(len(ids), bool)
    for node_ids, places, has_value in nodes:
        used = (at := wanted.get_indexer(node_ids)) >= 0
        lonlat[at[used]], marked[at[used]] = places[used], has_value[used]
    return OsmWays(tags, way, node, lonlat, np.flatnonzero(marked))


def _rewrite(data: DataFile, key: str, target: Path) -> None:
    file = osmium.io.File(str(data.path), "pbf" if data.kind == Kind.OSM_PBF else "osm")
    only_wanted_ways = osmium.filter.KeyFilter(key)
    only_wanted_ways.enable_for(osmium.osm.WAY)
    with (
        osmium.io.Reader(file, osmium.osm.NODE | osmium.osm.WAY) as reader,
        osmium.SimpleWriter(osmium.io.File(str(target), "opl,add_metadata=false")) as writer,
    ):
        osmium.apply(reader, only_wanted_ways, writer)


def _batches(text: Path) -> Iterator[pa.Array]:
    with text.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield pc.split_pattern(pa.array([block[:-1]], pa.string()), "\n").values


def _parse_nodes(lines: pa.Array, marker: str) -> tuple[Ints, Floats, Bools]:
    """Lines such as `n1 Tkey=value x-8.6 y41.1`."""
    ids, _, x, y = _fields(lines, 4)
    places = np.column_stack([_numbers(axis, "xy", pa.float64()) for axis in (x, y)])
    return _numbers(ids, "n", pa.int64()), places, np.asarray(pc.match_substring_regex(lines, marker))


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
            (_numbers(ids, "w", pa.int64()), codes, np.diff(nodes.offsets), _numbers(nodes.values, "Nn", pa.int64()))
        )

    def finish(self) -> tuple[pd.DataFrame, Ints, Ints]:
        """The tags, and each vertex's way and node id."""
        ids, codes, counts, references = map(np.concatenate, zip(*self.parts, strict=True))
        columns = zip(self._column, codes.T, self._values, strict=False)
        tags = pd.DataFrame({key: pd.Categorical.from_codes(code, list(values)) for key, code, values in columns})
        # Extracts that were joined repeat the ways along their seam.
        way = np.repeat(np.arange(len(ids)), counts)
        once = ~pd.Index(ids).duplicated()[way]
        return tags, way[once], references[once]

    def _decode(self, tag: str) -> tuple[int, int]:
        key, _, value = tag.partition("=")
        known = self._values[self._column[key]]
        return self._column[key], known.setdefault(_unescape(value), len(known))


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
