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

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.formats.osm.objects import Query, text_dtype

_BATCH_BYTES = 2**20
# Making a dtype is slow, so the many columns in which no object has the tag share one.
_ALL_BLANK = text_dtype([""])
_MEMBER_TYPES = {"n": "node", "w": "way", "r": "relation"}
# The places of the fields in a line.
_ID, _TAGS, _LON, _LAT = range(4)
_NODES = _MEMBERS = 2


def batches(path: Path) -> Iterator[pa.Array]:
    """The lines of a file, about a megabyte at a time."""
    with path.open("rb") as file:
        while block := file.read(_BATCH_BYTES) + file.readline():
            text = np.frombuffer(block, np.uint8)
            end = np.flatnonzero(text == ord("\n"))
            yield _cut_out(text, np.append(0, end[:-1] + 1), end)


def node_lines(lines: pa.Array) -> pa.Array:
    """The nodes that have a location."""
    return _of_type(lines, "n")


def way_lines(lines: pa.Array) -> pa.Array:
    """The ways that have nodes."""
    return _of_type(lines, "w")


def relation_lines(lines: pa.Array) -> pa.Array:
    """The relations that have members."""
    return _of_type(lines, "r")


def selected(lines: pa.Array, query: Query) -> pa.Array:
    """The lines that have any of the tags that a query selects by."""
    return lines.filter(is_selected(lines, query)) if len(lines) else lines


def is_selected(lines: pa.Array, query: Query) -> Bools:
    """Whether each line has any of the tags that a query selects by."""
    if not query.having or not len(lines):
        return np.zeros(len(lines), bool)
    patterns = [re.escape(tag) + ("[, ]" if "=" in tag else "=") for tag in query.having]
    # The search stops at the space after the tags, and so skips a way's long list of nodes.
    pattern = f"^[^ ]* T([^ ]*,)?({'|'.join(patterns)})"
    return np.asarray(pc.match_substring_regex(lines.view(pa.binary()), pattern))


def without(lines: pa.Array, labels: Sequence[str]) -> pa.Array:
    """The lines but for some objects, each given by a label such as "w2"."""
    label = _firsts(pc.split_pattern(lines, " ", max_splits=1))
    return lines.filter(pc.invert(pc.is_in(label, pa.array(labels))))


def ids_of(lines: pa.Array) -> Ints:
    """The id of the object on each line. The objects must be of one type."""
    [ids] = _fields(lines, _ID)
    return _numbers(ids, pa.int64())


def parse_locations(lines: pa.Array) -> tuple[Ints, Floats, Bools]:
    """The ids of nodes, their longitudes and latitudes, and whether they have any tags."""
    ids, tags, lon, lat = _fields(lines, _ID, _TAGS, _LON, _LAT)
    lonlat = np.column_stack([_numbers(lon, pa.float64()), _numbers(lat, pa.float64())])
    return _numbers(ids, pa.int64()), lonlat, np.asarray(pc.binary_length(tags)) > 0


def parse_ways(lines: pa.Array) -> tuple[Ints, pa.Array, Ints, Ints]:
    """The ids of ways, their `tag_fields`, how many nodes each has, and all those nodes' ids."""
    ids, tags, references = _fields(lines, _ID, _TAGS, _NODES)
    nodes = pc.split_pattern(references, ",")
    node_ids = _numbers(pc.ascii_ltrim(nodes.values, "n"), pa.int64())
    return _numbers(ids, pa.int64()), tags, np.diff(nodes.offsets), node_ids


def tag_fields(lines: pa.Array) -> pa.Array:
    """The part of each line that holds its tags, such as `key=value,other=value`."""
    [tags] = _fields(lines, _TAGS)
    return tags


def parse_members(lines: pa.Array) -> pd.DataFrame:
    """A row for each member of some relations: `relation` (its line), `type`, `id` and `role`."""
    [listed] = _fields(lines, _MEMBERS)
    members = pc.split_pattern(listed, ",")
    parts = pc.split_pattern(members.values, "@")
    references = pc.list_element(parts, 0)
    letters = pc.utf8_slice_codeunits(references, 0, 1).to_pylist()
    roles = pc.list_element(parts, 1).to_pylist()
    return pd.DataFrame(
        {
            "relation": np.asarray(pc.list_parent_indices(members)),
            "type": pd.Series([_MEMBER_TYPES[letter] for letter in letters], dtype="str"),
            "id": _numbers(pc.ascii_ltrim(references, "nwr"), pa.int64()),
            "role": pd.Series([_unescape(role) for role in roles], dtype="str"),
        }
    )


class TagParser:
    """Gathers some tags from batches of lines. Each distinct tag is decoded only once."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._column_of = {key: column for column, key in enumerate(keys)}
        self._code_of: dict[str, dict[str, int]] = {key: {"": 0} for key in keys}
        self._keys = pa.array(keys, pa.string())
        self._column_and_code = cache(self._decode)
        self._row_count = 0
        # Most objects have few of the keys, so only the row, column and code of each tag are kept.
        self._entries = [np.zeros((3, 0), np.int32)]

    def add(self, listed: pa.Array) -> None:
        """Adds a row for each of some `tag_fields`."""
        if not len(listed):
            return
        tags = pc.split_pattern(listed, ",")
        encoded = tags.values.dictionary_encode()
        keys = _firsts(pc.split_pattern(encoded.dictionary, "="))
        is_wanted = np.asarray(pc.is_in(keys, self._keys))
        wanted = encoded.dictionary.filter(is_wanted).to_pylist()
        meanings = np.zeros((len(is_wanted), 2), np.int32)
        if wanted:
            meanings[is_wanted] = [self._column_and_code(tag) for tag in wanted]

        tag = np.asarray(encoded.indices)
        kept = np.flatnonzero(is_wanted.take(tag))
        row = self._row_count + np.asarray(pc.list_parent_indices(tags))[kept]
        column, code = meanings.take(tag[kept], axis=0).T
        self._entries.append(np.array([row, column, code], np.int32))
        self._row_count += len(listed)

    def table(self) -> pd.DataFrame:
        """All the rows so far, with a categorical column for each key."""
        row, column, code = np.concatenate(self._entries, axis=1)
        codes = np.zeros((len(self._column_of), self._row_count), np.int32)
        codes[column, row] = code

        columns = {}
        for (key, code_of), key_codes in zip(self._code_of.items(), codes, strict=True):
            dtype = text_dtype(code_of) if len(code_of) > 1 else _ALL_BLANK
            columns[key] = pd.Categorical.from_codes(key_codes, dtype=dtype, validate=False)
        return pd.DataFrame(columns, index=pd.RangeIndex(self._row_count), copy=False)

    def _decode(self, tag: str) -> tuple[int, int]:
        key, _, value = tag.partition("=")
        code_of = self._code_of[key]
        code = code_of.setdefault(_unescape(value), len(code_of))
        return self._column_of[key], code


def _fields(lines: pa.Array, *places: int) -> list[pa.Array]:
    """Some fields of lines of one type, each without its first letter.

    Finding the spaces with NumPy is several times faster than splitting the lines with Arrow.
    """
    if not len(lines):
        return [lines] * len(places)
    text, bounds = _bytes_of(lines)
    spaces = np.flatnonzero(text == ord(" ")).reshape(len(lines), -1).T
    letter = [bounds[:-1], *(spaces + 1)]
    end = [*spaces, bounds[1:]]
    return [_cut_out(text, letter[place] + 1, end[place]) for place in places]


def _bytes_of(lines: pa.Array) -> tuple[Objects, Ints]:
    """The bytes of one or more lines end to end, and the bounds of each line among them."""
    _, offsets, content = lines.buffers()
    bounds = np.frombuffer(offsets, np.int32)[lines.offset : lines.offset + len(lines) + 1]
    return np.frombuffer(content, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def _cut_out(text: Objects, begin: Ints, end: Ints) -> pa.Array:
    """Pieces of some bytes, which come in order."""
    # The pieces alternate with the gaps between them.
    bounds = np.empty(2 * len(begin), np.int32)
    bounds[0::2] = begin
    bounds[1::2] = end
    count = len(bounds) - 1
    with_gaps = pa.StringArray.from_buffers(count, pa.py_buffer(bounds), pa.py_buffer(text))
    return with_gaps.take(np.arange(0, count, 2))


def _of_type(lines: pa.Array, letter: str) -> pa.Array:
    """The lines that start with a letter, but for those whose last field is a bare letter."""
    if not len(lines):
        return lines
    text, bounds = _bytes_of(lines)
    is_wanted = text.take(bounds[:-1]) == ord(letter)
    if not is_wanted.any():
        # An empty slice would keep the whole batch in memory.
        return pa.array([], pa.string())
    is_wanted &= text.take(bounds[1:] - 2) != ord(" ")
    # Most batches hold one type of object, and so need not be copied.
    return lines if is_wanted.all() else lines.filter(is_wanted)


def _firsts(lists: pa.ListArray) -> pa.Array:
    """This is faster than pc.list_element."""
    return lists.values.take(np.asarray(lists.offsets)[:-1])


def _numbers(texts: pa.Array, kind: pa.DataType) -> Objects:
    return np.array(texts.cast(kind))


def _unescape(text: str) -> str:
    """OPL writes a special character as its code point, so a space is %20%."""
    if "%" not in text:
        return text
    parts = text.split("%")
    parts[1::2] = map(_character, parts[1::2])
    return "".join(parts)


@cache
def _character(code_point: str) -> str:
    return chr(int(code_point, 16))
