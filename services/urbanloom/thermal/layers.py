"""What does not change from hour to hour: land cover as shares, elevation, and any other layers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from pyproj import CRS
from scipy import ndimage

from urbanloom.arrays import Bools, Floats
from urbanloom.city.cover import Classes, cover_shares
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.files import RASTER_KINDS, open_all
from urbanloom.formats.gaps import filled
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_onto
from urbanloom.formats.source import Source
from urbanloom.formats.units import HEIGHT
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid

MAX_CELLS = 9_000_000
ELEVATION = "elevation"
_RELIEF_M = (200, 600)
_LEAST_COVERED = 0.5
_FINEST_M = 50
_MOST_WHOLE_CELLS = 1_000_000
_AROUND_STATIONS_M = 5000
_NO_LAYERS = "Give land_cover, elevation or layers: something must tell one place from another."


@dataclass(frozen=True)
class LayerSources:
    land_cover: Source | None = None
    classes: Classes = field(default_factory=dict)
    others: Mapping[str, Source] = field(default_factory=dict)  # Elevation among them.

    def grid(self, stations: tuple[Floats, CRS], cell_m: float | None = None) -> Grid:
        """That of the elevation, or else of another layer, in metres and with cells of 50 m or more.

        Terrain comes in tiles far larger than a city, so other layers and the stations may narrow it.
        """
        sources = sorted(self.others.items(), key=lambda item: item[0] != ELEVATION)
        extents = [_extent(source) for _, source in sources]
        if self.land_cover and (not extents or _is_raster(self.land_cover)):
            extents.append(_extent(self.land_cover))
        if not extents:
            raise InputError(_NO_LAYERS)
        first = extents[0]
        in_metres = first.crs.axis_info[0].unit_name == "metre"
        own_m = first.transform.a if in_metres else first.cell_m
        grid = Grid.over(first.corners, first.crs, cell_m or max(own_m, _FINEST_M))
        for other in extents[1:]:
            part = grid.part(grid.window(project(other.corners, other.crs, grid.crs)))
            if 0 < part.size < _LEAST_COVERED * grid.size:
                grid = part
        xy = project(*stations, grid.crs)[grid.cells(*stations) >= 0]
        if grid.size > _MOST_WHOLE_CELLS and len(xy):
            box = np.array(
                [xy.min(axis=0) - _AROUND_STATIONS_M, xy.max(axis=0) + _AROUND_STATIONS_M]
            )
            grid = grid.part(grid.window(box))
        return grid


@dataclass(frozen=True, eq=False)
class Layers:
    grid: Grid
    values: dict[str, Floats]  # NaN where a layer has no data.
    classes: Classes  # The layers that are shares of land cover, and their codes.

    @property
    def known(self) -> Bools:
        return np.asarray(np.isfinite(self.stack()).all(axis=0))

    @property
    def lonlat(self) -> Floats:
        return np.asarray(
            project(self.grid.corners.mean(axis=0, keepdims=True), self.grid.crs, WGS84)[0]
        )

    def stack(self) -> Floats:
        return np.array([self.values[name] for name in sorted(self.values)])

    def context(self, origin: Grid) -> Floats:
        """Each layer, the height over the surroundings, and the position in the grid that the model learnt on.

        Blurs of the other layers would only let a network recognise places, and so overfit.
        """
        whole = {name: filled(self.values[name]) for name in sorted(self.values)}
        reaches = [reach_m / self.grid.cell_m for reach_m in _RELIEF_M if ELEVATION in whole]
        relief = [whole[ELEVATION] - _blur(whole[ELEVATION], reach) for reach in reaches]
        rows, columns = np.indices(self.grid.shape) + 0.5
        across, down = (~origin.transform @ self.grid.transform) @ (columns, rows)
        position = [np.clip(down / origin.shape[0], 0, 1), np.clip(across / origin.shape[1], 0, 1)]
        return np.array([*whole.values(), *relief, *position], np.float32)


def read_layers(sources: LayerSources, grid: Grid, base: Layers | None = None) -> Layers:
    """On a grid. With `base`, they take the place of its layers."""
    if grid.size > MAX_CELLS:
        raise LimitError(
            f"A grid may have {MAX_CELLS:,} cells, not {grid.size:,}. Use larger cells or a smaller area."
        )
    values, classes = {}, sources.classes or (base.classes if base else {})
    for name, source in sources.others.items():
        quantity = HEIGHT if name == ELEVATION else None
        values[name] = _covering(read_onto(grid, source, quantity=quantity), source)
    if sources.land_cover:
        shares, classes = cover_shares(
            sources.land_cover, classes, grid, are_inherited=not sources.classes
        )
        if twice := set(classes) & set(values):
            raise InputError(
                f"{some(sorted(twice))} is the name of both a class and a layer. Rename one."
            )
        values |= {name: _covering(share, sources.land_cover) for name, share in shares.items()}
    elif sources.classes:
        raise InputError("classes are given, but no land_cover.")
    if not base:
        if not values:
            raise InputError(_NO_LAYERS)
        return Layers(grid, values, classes)
    values = (base.values if grid == base.grid else {}) | values
    if set(values) != set(base.values):
        raise InputError(
            f"The model needs the layers {some(sorted(base.values), 40)}, but would get "
            f"{some(sorted(values), 40) or 'none'}."
        )
    return Layers(grid, values, base.classes)


def _extent(source: Source) -> Grid:
    with open_mosaic(source) as mosaic:
        return mosaic.grid


def _is_raster(source: Source) -> bool:
    with open_all(source) as files:
        return any(data.kind in RASTER_KINDS for data in files.values())


def _covering(values: Floats, source: Source) -> Floats:
    if (share := np.isfinite(values).mean()) < _LEAST_COVERED:
        raise source.error(
            f"it covers only {share:.0%} of the area. Is it the right file, and is its crs right?"
        )
    return values


def _blur(layer: Floats, sigma_cells: float) -> Floats:
    """Three box filters come close to a Gaussian, in a time that does not grow with the reach."""
    for _ in range(3):
        layer = ndimage.uniform_filter(layer, 2 * round(sigma_cells - 0.25) + 1, mode="reflect")
    return layer
