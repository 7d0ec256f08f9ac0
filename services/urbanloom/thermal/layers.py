"""Reads what does not change from hour to hour: land cover, elevation and any other layers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from pyproj import CRS

from urbanloom.arrays import Floats
from urbanloom.city.cover import Classes, cover_shares
from urbanloom.city.layers import SHARE, Layer, LayerStack
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.files import RASTER_KINDS, open_all
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_onto
from urbanloom.formats.source import Source
from urbanloom.formats.units import HEIGHT
from urbanloom.spatial.crs import project
from urbanloom.spatial.grids import Grid

MAX_CELLS = 9_000_000
ELEVATION = "elevation"
_LEAST_SHARE_COVERED = 0.5
_FINEST_CELL_M = 50
# A grid of more cells than this is cut down to the stations and their surroundings.
_MOST_UNCUT_CELLS = 1_000_000
_AROUND_STATIONS_M = 5000
_NO_LAYERS = "Give land_cover, elevation or layers: something must tell one place from another."


@dataclass(frozen=True)
class LayerSources:
    """The files that a model's layers are read from.

    Attributes:
        land_cover: A raster of codes, polygons or an OSM extract.
        classes: The codes in each class of land cover.
        others: Rasters by name. The one called elevation holds heights above the sea.
    """

    land_cover: Source | None = None
    classes: Classes = field(default_factory=dict)
    others: Mapping[str, Source] = field(default_factory=dict)

    @property
    def files(self) -> dict[str, Source]:
        """All of them, by their keys in a study."""
        files = {"land_cover": self.land_cover} if self.land_cover else {}
        for name, source in self.others.items():
            files[name if name == ELEVATION else f"layers.{name}"] = source
        return files

    def grid(self, stations: tuple[Floats, CRS], cell_m: float | None = None) -> Grid:
        """Choose the grid of a model that learns from stations.

        It covers the elevation, or else the first layer. Terrain comes in tiles far larger than a
        city, so the other layers and the stations may narrow it.

        Args:
            stations: Their coordinates, of shape (stations, 2), and the CRS of those.
            cell_m: The side of a cell. By default it is that of the layer, and at least 50 m.

        Returns:
            A grid in true metres.
        """
        first, *others = self._extents()
        is_in_metres = first.crs.axis_info[0].unit_name == "metre"
        first_cell_m = first.transform.a if is_in_metres else first.cell_m
        grid = Grid.over(first.corners, first.crs, cell_m or max(first_cell_m, _FINEST_CELL_M))

        for other in others:
            overlap = grid.part(grid.window(project(other.corners, other.crs, grid.crs)))
            if 0 < overlap.size < _LEAST_SHARE_COVERED * grid.size:
                grid = overlap

        is_on_grid = grid.cells(*stations) >= 0
        xy = project(*stations, grid.crs)[is_on_grid]
        if grid.size > _MOST_UNCUT_CELLS and len(xy):
            south_west = xy.min(axis=0) - _AROUND_STATIONS_M
            north_east = xy.max(axis=0) + _AROUND_STATIONS_M
            grid = grid.part(grid.window(np.array([south_west, north_east])))
        return grid

    def _extents(self) -> list[Grid]:
        """The grid of each raster, with the elevation's first."""
        names = sorted(self.others, key=lambda name: name != ELEVATION)
        extents = [_grid_of(self.others[name]) for name in names]
        if self.land_cover and (not extents or _is_raster(self.land_cover)):
            extents.append(_grid_of(self.land_cover))
        if not extents:
            raise InputError(_NO_LAYERS)
        return extents


def read_layers(sources: LayerSources, grid: Grid, learnt: LayerStack | None = None) -> LayerStack:
    """Read layers onto a grid.

    Args:
        sources: The files.
        grid: The cells.
        learnt: The layers of a trained model, which those that are read replace. On another grid
            than the model's, all of them must be given.

    Returns:
        The layers in the order of their names, which is that of a network's channels. Each is NaN
        where it has no data.
    """
    if grid.size > MAX_CELLS:
        raise LimitError(
            f"A grid may have {MAX_CELLS:,} cells, not {grid.size:,}. "
            "Use larger cells or a smaller area."
        )

    layers = {}
    for name, source in sources.others.items():
        values = read_onto(grid, source, quantity=HEIGHT if name == ELEVATION else None)
        _require_coverage(values, source)
        layers[name] = Layer(values, HEIGHT.unit if name == ELEVATION else "")

    shares, classes = _read_cover(sources, grid, learnt.classes if learnt else {})
    in_both = sorted(set(shares) & set(layers))
    if in_both:
        raise InputError(f"{some(in_both)} is the name of both a class and a layer. Rename one.")
    layers |= shares

    if learnt:
        classes = learnt.classes
        if grid == learnt.grid:
            layers = {**learnt.layers, **layers}
        if set(layers) != set(learnt.layers):
            raise InputError(
                f"The model needs the layers {some(learnt.layers, 40)}, "
                f"but would get {some(sorted(layers), 40) or 'none'}."
            )
    if not layers:
        raise InputError(_NO_LAYERS)
    return LayerStack(grid, dict(sorted(layers.items())), dict(sorted(classes.items())))


def _read_cover(
    sources: LayerSources, grid: Grid, inherited: Classes
) -> tuple[dict[str, Layer], Classes]:
    """A layer for each class of land cover, and the classes."""
    if not sources.land_cover:
        if sources.classes:
            raise InputError("classes are given, but no land_cover.")
        return {}, {}

    shares, classes = cover_shares(
        sources.land_cover, sources.classes or inherited, grid, are_inherited=not sources.classes
    )
    for share in shares.values():
        _require_coverage(share, sources.land_cover)
    return {name: Layer(share, SHARE) for name, share in shares.items()}, classes


def _grid_of(source: Source) -> Grid:
    with open_mosaic(source) as mosaic:
        return mosaic.grid


def _is_raster(source: Source) -> bool:
    with open_all(source) as files:
        return any(data.kind in RASTER_KINDS for data in files.values())


def _require_coverage(values: Floats, source: Source) -> None:
    share = np.isfinite(values).mean()
    if share < _LEAST_SHARE_COVERED:
        raise source.error(
            f"it covers only {share:.0%} of the area. Is it the right file, and is its crs right?"
        )
