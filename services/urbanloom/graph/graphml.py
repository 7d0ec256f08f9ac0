"""Writes GraphML a column at a time. Networkx takes many times as long: see docs/performance.md."""

from pathlib import Path
from xml.sax.saxutils import escape

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
# The columns that are attributes of each element. All others become data.
_IDENTIFIERS = {"node": ["id"], "edge": ["source", "target"]}
# GraphML's type for each of numpy's kinds of number.
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_ROWS_AT_ONCE = 20_000
# The last pattern matches the characters that XML cannot hold.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]": " "}


def write_graphml(nodes: pd.DataFrame, arcs: pd.DataFrame, crs: str, path: Path) -> Path:
    """Writes a directed graph.

    Args:
        nodes: A column `id`, and any others.
        arcs: The columns `source` and `target`, and any others.
        crs: The CRS of the nodes' coordinates.
        path: The file to write.
    """
    tables = {"node": nodes, "edge": arcs}
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEADER)
        file.write(_key("crs", "graph", "string"))
        for element, table in tables.items():
            for name, dtype in table.dtypes.drop(_IDENTIFIERS[element]).items():
                file.write(_key(name, element, _TYPES.get(dtype.kind, "string")))

        file.write(f'<graph edgedefault="directed"><data key="crs">{escape(crs)}</data>\n')
        for element, table in tables.items():
            for first in range(0, len(table), _ROWS_AT_ONCE):
                file.writelines(_lines(element, table.iloc[first : first + _ROWS_AT_ONCE]))
        file.write("</graph></graphml>\n")
    return path


def _key(name: str, element: str, type_name: str) -> str:
    return f'<key id="{name}" for="{element}" attr.name="{name}" attr.type="{type_name}"/>\n'


def _lines(element: str, table: pd.DataFrame) -> list[str]:
    parts = [f"<{element}"]
    for name in _IDENTIFIERS[element]:
        parts += [f' {name}="', _texts(table[name]), '"']
    parts.append(">")

    # A missing value makes its whole part null, and the last join skips those.
    for name in table.columns.drop(_IDENTIFIERS[element]):
        start_tag = f'<data key="{name}">'
        parts.append(pc.binary_join_element_wise(start_tag, _texts(table[name]), "</data>", ""))
    parts.append(f"</{element}>\n")
    return list(pc.binary_join_element_wise(*parts, "", null_handling="skip").to_pylist())


def _texts(column: pd.Series) -> pa.Array:
    texts = pa.array(column).cast(pa.string())
    if column.dtype.kind not in _TYPES:
        for pattern, replacement in _ESCAPES.items():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
