"""A model's levels on a grid, written a tile at a time."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from urbanloom.air.map_size import require_mappable
from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.changes import ChangedCity, has_fixed_signs
from urbanloom.air.regression.land_use import POPULATION, LandUse
from urbanloom.air.regression.map_totals import MapTotals, map_measures
from urbanloom.air.regression.margins import ChangeUncertainty
from urbanloom.air.regression.model import LandUseRegression
from urbanloom.arrays import Bools, Floats
from urbanloom.city.indicators import write_indicators
from urbanloom.errors import InputError
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.spatial.grids import Grid, Raster
from urbanloom.spatial.rasterising import burn

CELL_M = 10
_TILE_M = 1280
_LEAST_TILE_CELLS = 16
_MOST_TILE_CELLS = 128
_OFF_THE_GROUND = "The area lies off the model's ground. Is its crs right?"


@dataclass(frozen=True)
class PollutionMaps:
    """What `write_maps` wrote and found, under the names that Map's response has for them."""

    paths: dict[str, Path]
    figures: dict[str, Any]


def write_maps(
    model: LandUseRegression,
    folder: Path,
    *,
    city: ChangedCity | None = None,
    cell_m: float = CELL_M,
    area: shapely.Geometry | None = None,
    limits: Mapping[str, float],
    progress: Callable[[float], None] = lambda share: None,
) -> PollutionMaps:
    """Maps the level, its uncertainty and where the model applies, and writes their indicators.

    For a changed city it also maps the margin of the change, if the model can give one.

    Args:
        model: A model with layers.
        folder: Where to write.
        city: The city after a scenario's changes. By default, the one that the model learnt.
        cell_m: The side of a cell.
        area: The polygons to map, in the model's CRS. By default, all its ground.
        limits: Levels by name, in the model's unit. The people above each are counted.
        progress: Is told the share of the work that is done.
    """
    grid = grid_over(model.land_use, cell_m, area)
    predictor_set = model.predictor_set
    uncertainty = None
    if city and has_fixed_signs(model) and not city.is_wholly_unknown:
        predictor_set = Buffers(city.land_use)
        uncertainty = ChangeUncertainty(model, city)

    names = ["concentration", "uncertainty", "applicable"]
    if uncertainty:
        names.append("change_margin")
    paths = {name: folder / f"{name}.tif" for name in names}
    windows = list(grid.windows(tile_side(cell_m)))
    totals = MapTotals(limits)

    with ExitStack() as stack:
        files = {name: stack.enter_context(_open(model, grid, paths[name])) for name in names}
        for done, window in enumerate(windows):
            progress(done / len(windows))
            tile = grid.part(window)
            is_shown = _shown_cells(model.land_use, tile, area)
            if not is_shown.any():
                continue

            features = predictor_set.on(tile, model.fit.columns)
            spatial_fields = model.spatial_fields_on(tile)
            prediction = model.predict(features, spatial_fields)
            errors = uncertainty.on(tile, features, spatial_fields) if uncertainty else None
            totals.add(is_shown, prediction, people_on(model.land_use, tile), errors)

            bands = {
                "concentration": prediction.value,
                "uncertainty": prediction.half_width,
                "applicable": ~prediction.is_outside,
                "change_margin": np.zeros(tile.size) if errors is None else errors.margin,
            }
            for name, file in files.items():
                band = np.where(is_shown, bands[name], file.nodata).astype(file.dtypes[0])
                file.write(band.reshape(tile.shape), 1, window=window)

    if not totals.cells:
        raise InputError(_OFF_THE_GROUND)
    paths["indicators"] = write_indicators(map_measures(model, totals, city), folder)
    return PollutionMaps(paths, totals.figures())


def grid_over(land_use: LandUse, cell_m: float, area: shapely.Geometry | None = None) -> Grid:
    """The cells over a model's ground, or around an area of it. All of one size line up."""
    corners = land_use.grid.corners
    grid = Grid.within(corners.min(axis=0), corners.max(axis=0), land_use.grid.crs, cell_m)
    if area:
        grid = grid.part(grid.window(shapely.get_coordinates(area)))
    if not grid.size:
        raise InputError(_OFF_THE_GROUND)
    require_mappable(grid)
    return grid


def tile_side(cell_m: float) -> int:
    """How many cells a tile has across."""
    return int(np.clip(_TILE_M // cell_m, _LEAST_TILE_CELLS, _MOST_TILE_CELLS))


def people_on(land_use: LandUse, tile: Grid) -> Floats:
    """How many people live in each cell, shape (cells,). It is 0 without a population."""
    window = land_use.grid.window(tile.corners)
    around = land_use.grid.part(window)
    if POPULATION not in land_use.stack.layers or not around.size:
        return np.zeros(tile.size)
    per_ha = land_use.stack.layers[POPULATION].values[window.toslices()]

    if tile.transform.a < around.transform.a:  # A cell's people are shared among its parts.
        cells = around.cells(tile.middles(), tile.crs)
        return np.asarray(per_ha.ravel()[cells] * tile.cell_m2 / 1e4)
    summed = tile.resample(Raster(per_ha, around.transform, around.crs), counts=True)
    return np.nan_to_num(summed).ravel() * around.cell_m2 / 1e4


def _open(model: LandUseRegression, grid: Grid, path: Path) -> Any:
    """Opens one of the maps for writing."""
    if path.stem == "applicable":
        return writing_raster([path.stem], grid, path, dtype="uint8", nodata=255)
    band = path.stem
    if band == "concentration":
        band = model.notes.pollutant or "level"
    return writing_raster([band], grid, path, unit=model.unit)


def _shown_cells(land_use: LandUse, tile: Grid, area: shapely.Geometry | None) -> Bools:
    is_covered = land_use.covers(tile.middles())
    if not area:
        return is_covered
    is_in_area = burn([area], [1], tile, "uint8").ravel() == 1
    return np.asarray(is_covered & is_in_area)
