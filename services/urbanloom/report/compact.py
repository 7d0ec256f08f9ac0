"""Tables and lines in the compact forms that the page's scripts read."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Objects, offsets


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = (
        table.round(6).astype(object).where(table.notna(), None).to_dict("records")
    )
    return rows


def coordinates(lines: Objects, corner: Floats) -> list[list[int]]:
    """Each line as x, y, x, y, ... in whole metres from the map's corner."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    flat, bounds = (
        np.round(xy - corner).astype(int).ravel().tolist(),
        (2 * offsets(line, len(lines))).tolist(),
    )
    return [flat[first:last] for first, last in pairwise(bounds)]


def svg_path(lines: Objects, corner: Floats) -> str:
    """Thousands of streets as one shape, which a browser draws at once."""
    if not len(lines):
        return ""
    joined = shapely.get_parts(
        shapely.simplify(
            shapely.line_merge(shapely.multilinestrings(lines)), 1, preserve_topology=False
        )
    )
    return "".join(
        "M" + "L".join(f"{x},{y}" for x, y in zip(flat[::2], flat[1::2], strict=True))
        for flat in coordinates(joined, corner)
    )
