"""A model's levels on a grid, a tile at a time."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.features import geometry_mask

from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.ground import POPULATION, Ground
from urbanloom.air.regression.model import Model
from urbanloom.air.regression.zambelli_windows import Windows
from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.spatial.grids import Grid, Raster

MAX_CELLS = 400_000_000
_TILE_M, _TILE_CELLS = 1280, 128
_OFF_THE_GROUND = "The area lies off the model's ground. Is its crs right?"


@dataclass(frozen=True)
class Mapped:
    paths: dict[str, Path]
    figures: dict[str, Any]


def grid_over(ground: Ground, cell_m: float, area: shapely.Geometry | None = None) -> Grid:
    """Every grid of one cell size lines up with the others."""
    corners = ground.grid.corners
    grid = Grid.within(corners.min(axis=0), corners.max(axis=0), ground.grid.crs, cell_m)
    grid = grid.part(grid.window(shapely.get_coordinates(area))) if area else grid
    if not grid.size:
        raise InputError(_OFF_THE_GROUND)
    return require_mappable(grid)


def require_mappable(grid: Grid) -> Grid:
    if grid.size > MAX_CELLS:
        raise LimitError(
            f"A map may have {MAX_CELLS:,} cells, not {grid.size:,}. Give larger cells or an area."
        )
    return grid


def tile_side(cell_m: float) -> int:
    return int(np.clip(_TILE_M // cell_m, 16, _TILE_CELLS))


def people_on(ground: Ground, tile: Grid) -> Floats:
    """In each cell."""
    if (
        POPULATION not in ground.layers
        or not (around := ground.grid.part(window := ground.grid.window(tile.corners))).size
    ):
        return np.zeros(tile.size)
    per_ha = Raster(ground.layers[POPULATION][window.toslices()], around.transform, around.crs)
    if tile.transform.a < around.transform.a:  # Each cell's people are shared among its parts.
        return per_ha.values.ravel()[around.cells(tile.middles(), tile.crs)] * tile.cell_m2 / 1e4
    return np.nan_to_num(tile.resample(per_ha, counts=True)).ravel() * around.cell_m2 / 1e4


def write_maps(
    model: Model,
    surroundings: Buffers | Windows,
    cell_m: float,
    area: shapely.Geometry | None,
    limits: Mapping[str, float],
    folder: Path,
    progress: Callable[[float], None],
) -> Mapped:
    grid, unit = grid_over(model.ground, cell_m, area), model.unit
    paths = {
        name: folder / f"{name}.tif" for name in ("concentration", "uncertainty", "applicable")
    }
    totals, above, greatest, windows = (
        np.zeros(5),
        Counter[str](),
        0.0,
        list(grid.windows(tile_side(cell_m))),
    )
    with (
        writing_raster(
            [model.notes.pollutant or "level"], grid, paths["concentration"], unit=unit
        ) as values,
        writing_raster(["uncertainty"], grid, paths["uncertainty"], unit=unit) as halves,
        writing_raster(
            ["applicable"], grid, paths["applicable"], dtype="uint8", nodata=255
        ) as applicable,
    ):
        for done, window in enumerate(windows):
            progress(done / len(windows))
            if not (shown := _shown(model.ground, tile := grid.part(window), area)).any():
                continue
            levels = model.on(tile, surroundings)
            for file, band in (
                (values, levels.value),
                (halves, levels.half),
                (applicable, ~levels.outside),
            ):
                file.write(
                    np.where(shown, band, file.nodata).astype(file.dtypes[0]).reshape(tile.shape),
                    1,
                    window=window,
                )
            level, people = levels.value[shown].astype(float), people_on(model.ground, tile)[shown]
            totals += (
                shown.sum(),
                level.sum(),
                (~levels.outside[shown]).sum(),
                people.sum(),
                people @ level,
            )
            greatest = max(greatest, level.max())
            above.update({name: people[level > limit].sum() for name, limit in limits.items()})
    cells, level_sum, alike, everybody, weighted = totals
    if not cells:
        raise InputError(_OFF_THE_GROUND)
    figures = {"mean": level_sum / cells, "greatest": greatest, "applicable_share": alike / cells}
    peopled = (
        {
            "people": everybody,
            "population_weighted_mean": weighted / everybody,
            "people_above": above,
        }
        if everybody
        else {}
    )
    return Mapped(paths, figures | peopled)


def _shown(ground: Ground, tile: Grid, area: shapely.Geometry | None) -> Bools:
    covered = ground.covers(tile.middles())
    return covered & ~geometry_mask([area], tile.shape, tile.transform).ravel() if area else covered
