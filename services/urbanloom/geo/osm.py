"""OpenStreetMap ways as arrays.

Osmium rewrites the extract as lines of text (OPL), and Arrow parses those, so no Python runs for each
object. Nodes are joined to ways here, so negative ids and any order of objects work.
"""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import osmium
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from urbanloom.geo.arrays import Floats, Ints
from urbanloom.geo.files import DataFile, Kind, parsing
from urbanloom.geo.source import Source

OSM_KINDS = (Kind.OSM_PBF, Kind.OSM_XML)


@dataclass(frozen=True)
class OsmWays:
    """Ways, and their vertices in order."""

    tags: pd.DataFrame  # A row for each way and a column for each key asked for, with "" for no tag.
    way: Ints  # For each vertex: its row in tags.
    node: Ints  # Its OSM id.
    lonlat: Floats  # NaN if the extract lacks the node.
    node_values: pd.Series  # By OSM id: the value of the main key, for the nodes that have it.


def read_ways(source: Source, data: DataFile, key: str, other_keys: Sequence[str]) -> OsmWays:
    """The ways that have the tag `key`."""
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "extract.opl")
        with parsing(source, data, RuntimeError, ValueError, osmium.InvalidLocationError):
            _rewrite(data, key, text)
        ways, nodes = _parse(text, key) if text.stat().st_size else (None, None)
    if ways is None or nodes is None or not len(ways):
        raise source.error(f"the extract has no ways tagged {key}. Is it the right file, and whole?")
    if not len(nodes):
        raise source.error("the extract has ways but none of their nodes. Export it with its nodes.")
    # Extracts that were joined repeat the ways along their seam.
    ways = ways.take(np.unique(ways["id"].to_numpy(), return_index=True)[1])
    references = pc.split_pattern(ways["nodes"].combine_chunks(), ",n")
    wanted = pc.list_flatten(references).cast(pa.int64()).to_numpy()
    ids = nodes["id"].to_numpy()
    order = np.argsort(ids, kind="stable")
    at = order[np.minimum(np.searchsorted(ids, wanted, sorter=order), len(ids) - 1)]
    lonlat = np.column_stack([nodes[axis].take(at).to_numpy() for axis in "xy"])
    lonlat[ids[at] != wanted] = np.nan
    tagged = nodes.filter(pc.is_valid(nodes["value"]))
    return OsmWays(
        _tag_columns(ways["tags"].combine_chunks(), [key, *other_keys]),
        pc.list_parent_indices(references).to_numpy(),
        wanted,
        lonlat,
        pd.Series(tagged["value"].to_pylist(), index=tagged["id"].to_numpy(), dtype="str"),
    )


def _rewrite(data: DataFile, key: str, target: Path) -> None:
    file = osmium.io.File(str(data.path), "pbf" if data.kind == Kind.OSM_PBF else "osm")
    only_wanted_ways = osmium.filter.KeyFilter(key)
    only_wanted_ways.enable_for(osmium.osm.WAY)
    with (
        osmium.io.Reader(file, osmium.osm.NODE | osmium.osm.WAY) as reader,
        osmium.SimpleWriter(osmium.io.File(str(target), "opl,add_metadata=false")) as writer,
    ):
        osmium.apply(reader, only_wanted_ways, writer)


def _parse(text: Path, key: str) -> tuple[pa.Table, pa.Table]:
    """Lines such as `n1 Tkey=value x-8.6 y41.1` and `w2 Tkey=value,other=value Nn1,n3`."""
    ways, nodes = [], []
    for batch in csv.open_csv(
        text,
        csv.ReadOptions(column_names=["line"], use_threads=False),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types={"line": pa.string()}),
    ):
        lines = batch["line"]
        is_way = pc.and_(pc.starts_with(lines, "w"), pc.invert(pc.ends_with(lines, " N")))
        way_id, tags, references = _fields(lines.filter(is_way), skips=(1, 1, 2))
        ways.append(pa.table({"id": way_id.cast(pa.int64()), "tags": tags, "nodes": references}))
        is_node = pc.and_(pc.starts_with(lines, "n"), pc.invert(pc.ends_with(lines, " y")))
        node_id, tags, x, y = _fields(lines.filter(is_node), skips=(1, 1, 1, 1))
        value = pc.struct_field(pc.extract_regex(tags, f"(?:^|,){key}=(?P<value>[^,]*)"), "value")
        nodes.append(
            pa.table(
                {"id": node_id.cast(pa.int64()), "x": x.cast(pa.float64()), "y": y.cast(pa.float64()), "value": value}
            )
        )
    return pa.concat_tables(ways), pa.concat_tables(nodes)


def _fields(lines: pa.Array, skips: Sequence[int]) -> list[pa.Array]:
    """Each line's fields, without the letters that start them."""
    parts = pc.split_pattern(lines, " ")
    return [pc.utf8_slice_codeunits(pc.list_element(parts, index), skip) for index, skip in enumerate(skips)]


def _tag_columns(tags: pa.Array, keys: Sequence[str]) -> pd.DataFrame:
    lists = pc.split_pattern(tags, ",")
    pairs = pc.split_pattern(pc.list_flatten(lists), "=", max_splits=1)
    column = pc.index_in(pc.list_element(pairs, 0), pa.array(keys))
    wanted = pc.is_valid(column)
    values = pc.list_element(pairs.filter(wanted), 1).dictionary_encode()
    texts = pa.array([*map(_unescape, values.dictionary.to_pylist()), ""], pa.large_string())
    codes = np.full((len(keys), len(tags)), len(texts) - 1, dtype=np.int32)
    codes[column.filter(wanted).to_numpy(), pc.list_parent_indices(lists).filter(wanted).to_numpy()] = values.indices
    return pd.DataFrame({key: pd.array(texts.take(row), dtype="str") for key, row in zip(keys, codes, strict=True)})


def _unescape(text: str) -> str:
    return re.sub(r"%([0-9a-f]+)%", lambda match: chr(int(match[1], 16)), text) if "%" in text else text
