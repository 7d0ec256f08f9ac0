"""Applies changes of land cover to a stack of layers, for every model that learns from one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely

from urbanloom.arrays import Floats, Objects
from urbanloom.city.changes import Change
from urbanloom.city.layers import LayerStack
from urbanloom.errors import suggest
from urbanloom.formats.tables.features import moved, read_features
from urbanloom.spatial.crs import metric_crs
from urbanloom.spatial.rasterising import covered_shares

COVER = "cover"
STRIP_WIDTH_M = 20.0


@dataclass(frozen=True, eq=False)
class ChangedCover:
    """The ground after some changes.

    Attributes:
        stack: The new layers.
        share: For each cell, the greatest share of it that any one change took, from 0 to 1.
    """

    stack: LayerStack
    share: Floats


def apply_cover_changes(stack: LayerStack, changes: Iterable[Change]) -> ChangedCover:
    """Turn some ground into another class of land cover, one change after the other.

    Where a change takes the share s of a cell, a layer's value v there becomes v + s (t - v).
    The target t is 1 for the new class and 0 for every other. A cell in which any layer is NaN
    stays as it is.

    Args:
        stack: The ground before the changes. It is not altered.
        changes: Each is of the kind cover, and has polygons or lines as its place. Its settings
            are `cover`, the name of a class; `width_m`, of the strip along a line; and `layers`,
            targets by name for layers that are not classes, in their own units.

    Returns:
        The new layers, and how much of each cell was changed.
    """
    values = stack.values
    copies: dict[str, Floats] = {}
    greatest_share = np.zeros(stack.grid.shape, np.float32)

    for change in changes:
        targets = _targets(stack, change)
        cells, share = _changed_shares(stack, change)
        for name, target in targets.items():
            if name not in copies:
                copies[name] = values[name].copy()
            copies[name][cells] += share * (target - copies[name][cells])
        greatest_share[cells] = np.maximum(greatest_share[cells], share)

    return ChangedCover(stack.with_values(copies), greatest_share)


def footprint(shapes: Objects, width_m: float = STRIP_WIDTH_M) -> shapely.Geometry:
    """Join polygons, and strips along lines, into one area.

    Args:
        shapes: Polygons and lines, in a CRS of metres.
        width_m: The width of each strip. It ends square at the ends of its line.
    """
    is_line = shapely.get_dimensions(shapes) == 1
    areas = shapely.make_valid(shapes)
    areas[is_line] = shapely.buffer(shapes[is_line], width_m / 2, cap_style="flat")
    return shapely.union_all(areas)


def _targets(stack: LayerStack, change: Change) -> dict[str, float]:
    """The value that each layer would have in a cell that the change takes entirely."""
    cover = change.settings.get("cover", "")
    other_targets = dict(change.settings.get("layers", {}))
    if not cover and not other_targets:
        raise change.error("each change needs a cover, or new values for some layers.")
    if cover and cover not in stack.classes:
        hint = suggest(cover, stack.classes)
        raise change.error(f"the model has no class of land cover '{cover}'. {hint}")

    other_layers = [name for name in stack.layers if name not in stack.classes]
    for name in other_targets:
        if name not in other_layers:
            raise change.error(f"the model has no layer '{name}'. {suggest(name, other_layers)}")

    if not cover:
        return other_targets
    return dict.fromkeys(stack.classes, 0.0) | {cover: 1.0} | other_targets


def _changed_shares(stack: LayerStack, change: Change) -> tuple[tuple[slice, slice], Floats]:
    """The rows and columns around a change, and the share of each of those cells that it takes."""
    if change.place is None:
        raise change.error("it needs a place: a file of polygons or lines.")
    grid = stack.grid
    features = read_features(change.place).require("lines", "polygons")

    # A model may keep a grid in degrees, but a strip's width is in metres.
    has_lines = (shapely.get_dimensions(features.geometry) == 1).any()
    crs = metric_crs(grid.corners, grid.crs) if has_lines else grid.crs
    area = footprint(features.to(crs), change.settings.get("width_m", STRIP_WIDTH_M))
    area = moved(np.array([area]), crs, grid.crs).item()
    if not area.intersects(shapely.polygons(grid.corners)):
        raise change.place.error("it lies off the model's ground. Is its crs right?")

    cells, share = covered_shares(area, grid)
    if not share.any():
        raise change.place.error(
            f"it is too small to change any of the model's cells, which are {grid.cell_m:g} m wide."
        )
    for layer in stack.layers.values():
        share[np.isnan(layer.values[cells])] = 0
    if not share.any():
        raise change.place.error("it covers none of the model's layers. Is its crs right?")
    return cells, share
