"""Tables and lines in the compact forms that the page's scripts read."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Objects, offsets

# A colour, and a width in pixels.
Style = tuple[str, float]
STREET_STYLE: Style = ("#d9dcde", 0.7)
RISE_STYLES = (("#f3b391", 1.5), ("#dd6b33", 2.6), ("#9c2a00", 4))
FALL_STYLES = (("#9fd3c7", 1.5), ("#3aa38f", 2.6), ("#08594f", 4))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, with None where a value is missing."""
    plain = table.round(6).astype(object).where(table.notna(), None)
    rows: list[dict[str, Any]] = plain.to_dict("records")
    return rows


def coordinates(lines: Objects, corner: Floats) -> list[list[int]]:
    """Each line as x, y, x, y, ... in whole metres from the map's corner."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    flat = np.round(xy - corner).astype(int).ravel().tolist()
    bounds = (2 * offsets(line, len(lines))).tolist()
    return [flat[first:last] for first, last in pairwise(bounds)]


def svg_path(lines: Objects, corner: Floats) -> str:
    """Thousands of streets as one shape, which a browser draws at once."""
    if not len(lines):
        return ""
    merged = shapely.line_merge(shapely.multilinestrings(lines))
    simplified = shapely.get_parts(shapely.simplify(merged, 1, preserve_topology=False))
    strokes = []
    for flat in coordinates(simplified, corner):
        points = [f"{x},{y}" for x, y in zip(flat[::2], flat[1::2], strict=True)]
        strokes.append("M" + "L".join(points))
    return "".join(strokes)


def box_around(xy: Floats, corner: Floats, margin_m: float) -> list[float]:
    """West, south, east and north of some points (n, 2), in metres from the map's corner."""
    south_west = xy.min(axis=0) - corner - margin_m
    north_east = xy.max(axis=0) - corner + margin_m
    return [*south_west.tolist(), *north_east.tolist()]


def line_layer(name: str, style: Style, lines: Objects, corner: Floats) -> dict[str, object]:
    """Lines in one style. A layer without a name stays out of the legend."""
    colour, width = style
    return {"name": name, "colour": colour, "width": width, "path": svg_path(lines, corner)}


def graded_layers(
    name: str, styles: Sequence[Style], lines: Objects, values: Floats, corner: Floats
) -> list[dict[str, object]]:
    """Lines in classes of their values.

    The classes start at round numbers, each about three times the last, and reach the greatest
    value of either sign. `name` has {} where a class's least value goes.
    """
    round_numbers = np.outer(10 ** np.arange(7), [1, 3]).ravel()
    highest_bound = max(np.abs(values).max() / 1.5, 1)
    bounds = round_numbers[round_numbers <= highest_bound][-len(styles) :]
    classes = np.digitize(values, bounds) - 1
    return [
        line_layer(name.format(f"{bound:,}"), styles[index], lines[classes == index], corner)
        for index, bound in enumerate(bounds)
    ]
