"""Refuses a layer's shapes where a vertex or a point has gone astray."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.errors import InputError
from urbanloom.formats.strays import (
    LONG_M,
    LONG_STRUCTURE_M,
    TAGS,
    believable_m,
    find_stray_point,
    find_stray_vertex,
    rough_metres,
    vouched_m,
)
from urbanloom.formats.tables.table import Table

ErrorAt = Callable[[int, str], InputError]  # From a shape's position and its problem.


def refuse_damaged_rows(table: Table, shapes: Objects, xy: Floats, row: Ints, crs: CRS) -> None:
    """Refuse a table in which a vertex or a whole shape lies implausibly far from the rest.

    Args:
        table: The rows, for their tags and for errors.
        shapes: The geometry of each row.
        xy: All the shapes' coordinates, shape (n, 2).
        row: The position of the row that each coordinate belongs to, shape (n,).
        crs: The coordinates' CRS.
    """

    def error(position: int, problem: str) -> InputError:
        column = table.find("name", "link", "osm_id", "id")
        name = table.text(column).iloc[position] if column else ""
        return table.error(position, f"{name or 'it'} {problem}")

    rows = _rows_with_long_segments(xy, row, crs)
    if len(rows):
        dimensions = shapely.get_dimensions(shapes)
        if (dimensions[rows] == 1).any():
            lines = np.flatnonzero(dimensions == 1)
            _refuse_stray_vertex(shapes, lines, crs, _longest_m(table), error)
        _refuse_stray_vertex(shapes, rows[dimensions[rows] == 2], crs, None, error)

    is_first_vertex = np.diff(row, prepend=-1) != 0
    stray = find_stray_point(xy[is_first_vertex], crs)
    if stray:
        raise error(*stray)


def refuse_damaged_polygons(shapes: Objects, crs: CRS, error: ErrorAt) -> None:
    """Refuse polygons of which one has a vertex far from its neighbours."""
    xy, row = shapely.get_coordinates(shapes, return_index=True)
    rows = _rows_with_long_segments(xy, row, crs)
    _refuse_stray_vertex(shapes, rows, crs, None, error)


def _longest_m(table: Table) -> Floats:
    """The longest believable segment of each row. A model's straight links state their lengths."""
    tags = {key: table.text(key).str.lower() for key in TAGS if table.find(key)}
    longest_m = believable_m(pd.DataFrame(tags, table.frame.index))
    if table.find("length_m") and table.is_numeric("length_m"):
        return np.fmax(longest_m, vouched_m(table.numbers("length_m")))
    return longest_m


def _rows_with_long_segments(xy: Floats, row: Ints, crs: CRS) -> Ints:
    """The rows that need a closer look. A jump between two parts of a shape also counts here."""
    within_row = row[1:] == row[:-1]
    if not within_row.any():
        return row[:0]
    x, y = rough_metres(xy, crs).T
    return np.unique(row[1:][within_row & (np.diff(x) ** 2 + np.diff(y) ** 2 >= LONG_M**2)])


def _refuse_stray_vertex(
    shapes: Objects,
    rows: Ints,
    crs: CRS,
    longest_m: Floats | None,
    error: ErrorAt,
) -> None:
    """Among lines, for which `longest_m` is given by row, or else among polygons."""
    if not len(rows):
        return
    lines, part_of = shapely.get_parts(shapes[rows], return_index=True)
    row = rows[part_of]
    if longest_m is None:
        lines, ring_of = shapely.get_rings(lines, return_index=True)
        row = row[ring_of]
        longest_m = np.full(len(shapes), float(LONG_STRUCTURE_M))
    xy, line = shapely.get_coordinates(lines, return_index=True)
    vertex, places = pd.factorize(xy[:, 0] + 1j * xy[:, 1])
    places = np.column_stack([places.real, places.imag])
    start = np.flatnonzero(line[1:] == line[:-1])
    owner = row[line[start]]
    stray = find_stray_vertex(
        rough_metres(places, crs),
        vertex[start],
        vertex[start + 1],
        longest_m[owner],
    )
    if stray:
        x, y = places[stray.vertex]
        raise error(
            int(owner[stray.segment]),
            f"has a vertex at x {x:.10g}, y {y:.10g}, about {stray.distance_m / 1000:,.0f} km from "
            "the next, which is taken for damage. Move the vertex back, or remove the shape. If "
            "it is right, add vertices along that stretch.",
        )
