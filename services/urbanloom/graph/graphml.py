"""GraphML, written a column at a time. Networkx takes many times as long: see docs/performance.md."""

from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_ROWS_AT_ONCE = 20_000
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]": " "}


def write_graphml(nodes: pd.DataFrame, arcs: pd.DataFrame, crs: str, path: Path) -> Path:
    """Nodes have the column id, and arcs source and target. Other columns become attributes."""
    elements = {"node": (nodes, ["id"]), "edge": (arcs, ["source", "target"])}
    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        )
        file.write('<key id="crs" for="graph" attr.name="crs" attr.type="string"/>\n')
        for tag, (table, own) in elements.items():
            for name, dtype in table.dtypes.drop(own).items():
                kind = _TYPES.get(dtype.kind, "string")
                file.write(
                    f'<key id="{name}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>\n'
                )
        file.write(f'<graph edgedefault="directed"><data key="crs">{escape(crs)}</data>\n')
        for tag, (table, own) in elements.items():
            for first in range(0, len(table), _ROWS_AT_ONCE):
                file.writelines(_lines(tag, table.iloc[first : first + _ROWS_AT_ONCE], own))
        file.write("</graph></graphml>\n")
    return path


def _lines(tag: str, table: pd.DataFrame, own: list[str]) -> Iterator[str]:
    parts = [
        f"<{tag}",
        *(part for name in own for part in (f' {name}="', _texts(table[name]), '"')),
        ">",
    ]
    for name in table.columns.drop(own):
        # A value that is missing has no element.
        parts.append(
            pc.binary_join_element_wise(f'<data key="{name}">', _texts(table[name]), "</data>", "")
        )
    yield from pc.binary_join_element_wise(
        *parts, f"</{tag}>\n", "", null_handling="skip"
    ).to_pylist()


def _texts(column: pd.Series) -> pa.Array:
    texts = pa.array(column).cast(pa.string())
    for pattern, replacement in () if column.dtype.kind in _TYPES else _ESCAPES.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
