"""Parses OpenStreetMap's line format, OPL, with Arrow, so that no Python runs for each object.

A node is a line such as `n1 Tkey=value x-8.6 y41.1`, a way `w2 Tkey=value,other=value Nn1,n3`, and
a relation `r4 Ttype=restriction Mw2@from,n3@via,w5@to`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.formats.osm.objects import Query

_BATCH_BYTES = 2**19
_MEMBER_TYPES = {"n": "node", "w": "way", "r": "relation"}


def batches(path: Path) -> Iterator[pa.Array]:
    """The lines of a file, about half a megabyte at a time."""
    with path.open("rb") as file:
        while block := file.read(_BATCH_BYTES) + file.readline():
            text = pa.array([block.removesuffix(b"\n")], pa.string())
            yield pc.split_pattern(text, "\n").values


def node_lines(lines: pa.Array) -> pa.Array:
    """The nodes that have a location."""
    return lines.filter(pc.and_not(pc.starts_with(lines, "n"), pc.ends_with(lines, " y")))


def way_lines(lines: pa.Array) -> pa.Array:
    """The ways that have nodes."""
    return lines.filter(pc.and_not(pc.starts_with(lines, "w"), pc.ends_with(lines, " N")))


def relation_lines(lines: pa.Array) -> pa.Array:
    """The relations that have members."""
    return lines.filter(pc.and_not(pc.starts_with(lines, "r"), pc.ends_with(lines, " M")))


def selected(lines: pa.Array, query: Query) -> pa.Array:
    """The lines that have any of the tags that a query selects by."""
    if not query.having:
        return lines[:0]
    patterns = [re.escape(tag) + ("[, ]" if "=" in tag else "=") for tag in query.having]
    return lines.filter(pc.match_substring_regex(lines, f"( T|,)({'|'.join(patterns)})"))


def without(lines: pa.Array, labels: Sequence[str]) -> pa.Array:
    """The lines but for some objects, each given by a label such as "w2"."""
    return lines.filter(pc.invert(pc.is_in(_labels(lines), pa.array(labels))))


def ids_of(lines: pa.Array) -> Ints:
    """The id of the object on each line."""
    return _numbers(_labels(lines), "nwr", pa.int64())


def parse_locations(lines: pa.Array) -> tuple[Ints, Floats]:
    """The ids of nodes, and their longitudes and latitudes."""
    ids, _, x, y = _fields(lines, 4)
    lon = _numbers(x, "x", pa.float64())
    lat = _numbers(y, "y", pa.float64())
    return _numbers(ids, "n", pa.int64()), np.column_stack([lon, lat])


def parse_references(lines: pa.Array) -> tuple[Ints, Ints]:
    """How many nodes each way has, and all their ids, end to end."""
    _, _, references = _fields(lines, 3)
    nodes = pc.split_pattern(references, ",")
    return np.diff(nodes.offsets), _numbers(nodes.values, "Nn", pa.int64())


def parse_members(lines: pa.Array) -> pd.DataFrame:
    """A row for each member of some relations: `relation` (its line), `type`, `id` and `role`."""
    _, _, listed = _fields(lines, 3)
    members = pc.split_pattern(_without_first_letter(listed), ",")
    parts = pc.split_pattern(members.values, "@")
    references = pc.list_element(parts, 0)
    letters = pc.utf8_slice_codeunits(references, 0, 1).to_pylist()
    roles = pc.list_element(parts, 1).to_pylist()
    return pd.DataFrame(
        {
            "relation": np.asarray(pc.list_parent_indices(members)),
            "type": pd.Series([_MEMBER_TYPES[letter] for letter in letters], dtype="str"),
            "id": _numbers(references, "nwr", pa.int64()),
            "role": pd.Series([_unescape(role) for role in roles], dtype="str"),
        }
    )


class TagParser:
    """Gathers some tags from batches of lines. Each distinct tag is decoded only once."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._column_of = {key: column for column, key in enumerate(keys)}
        self._code_of: dict[str, dict[str, int]] = {key: {"": 0} for key in keys}
        self._wanted_pattern = f"^({'|'.join(map(re.escape, keys))})="
        self._column_and_code = cache(self._decode)
        self._codes = [np.zeros((0, len(keys)), np.int32)]

    def add(self, lines: pa.Array) -> None:
        """Adds a row for each line."""
        if not len(lines):
            return
        _, listed = _fields(lines, 2)
        tags = pc.split_pattern(_without_first_letter(listed), ",")
        encoded = tags.values.dictionary_encode()

        # A tag that was not asked for goes to a spare column.
        spare_column = len(self._column_of)
        meanings = np.tile([spare_column, 0], (len(encoded.dictionary), 1))
        is_wanted = pc.match_substring_regex(encoded.dictionary, self._wanted_pattern)
        wanted = encoded.dictionary.filter(is_wanted).to_pylist()
        if wanted:
            meanings[np.asarray(is_wanted)] = [self._column_and_code(tag) for tag in wanted]

        column, code = meanings[np.asarray(encoded.indices)].T
        codes = np.zeros((len(lines), spare_column + 1), np.int32)
        codes[np.asarray(pc.list_parent_indices(tags)), column] = code
        self._codes.append(codes[:, :spare_column])

    def table(self) -> pd.DataFrame:
        """All the rows so far, with a categorical column for each key."""
        codes = np.concatenate(self._codes)
        columns = {}
        for key, column in self._column_of.items():
            values = list(self._code_of[key])
            columns[key] = pd.Categorical.from_codes(codes[:, column], values, validate=False)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(codes)), copy=False)

    def _decode(self, tag: str) -> tuple[int, int]:
        key, _, value = tag.partition("=")
        code_of = self._code_of[key]
        code = code_of.setdefault(_unescape(value), len(code_of))
        return self._column_of[key], code


def _labels(lines: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(lines, " ", max_splits=1), 0)


def _fields(lines: pa.Array, count: int) -> list[pa.Array]:
    parts = pc.split_pattern(lines, " ")
    return [pc.list_element(parts, index) for index in range(count)]


def _without_first_letter(fields: pa.Array) -> pa.Array:
    return pc.binary_replace_slice(fields, 0, 1, "")


def _numbers(fields: pa.Array, prefix_letters: str, kind: pa.DataType) -> Objects:
    return np.array(pc.ascii_ltrim(fields, prefix_letters).cast(kind))


def _unescape(text: str) -> str:
    """OPL writes a special character as its code point, so a space is %20%."""
    parts = text.split("%")
    parts[1::2] = [chr(int(code, 16)) for code in parts[1::2]]
    return "".join(parts)
