"""All that is known of a city's ground: roads with their traffic, and layers on one grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from affine import Affine
from numba import njit
from pyproj import CRS
from rasterio.features import rasterize

from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.city.cover import Classes, cover_shares
from urbanloom.city.people import read_people
from urbanloom.city.traffic import read_traffic
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.files import RASTER_KINDS, open_data
from urbanloom.formats.gaps import filled, refuse_codes
from urbanloom.formats.rasters.reading import read_onto
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.writers import write_arrays, write_parquet
from urbanloom.spatial.crs import place
from urbanloom.spatial.grids import Grid

POPULATION, ROADS = "population", "roads"
REACH_M = 1000
MAX_SIDE_M = 150_000
_AROUND_SITES_M, _BEYOND_ROADS_M, _MOST_CELLS = 5000, 50, 9_000_000
# The classes of land cover that all services know by these names, and which way each moves a level.
_CLASS_SIGNS = {"building": 1, "industry": 1, "road": 1, "tree": -1, "grass": -1, "water": -1}


@dataclass(frozen=True)
class Predictor:
    layer: str = ""
    reach_m: int = 0
    sign: int = 0  # Which way it may move the level: 1, -1, or 0 for either.
    weight: float = 1  # How much is expected of it beforehand.


@dataclass(frozen=True)
class GroundSources:
    roads: Source | None = None
    land_cover: Source | None = None
    classes: Classes = field(default_factory=dict)
    population: Source | None = None
    heights: Source | None = None
    layers: Mapping[str, Source] = field(default_factory=dict)
    signs: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Ground:
    grid: Grid
    roads: gpd.GeoDataFrame
    layers: dict[
        str, Floats
    ]  # Shares of land cover, people per hectare, and any others. None has gaps.
    classes: Classes  # The layers that are shares of land cover.
    signs: dict[str, int]
    known: Bools  # Where every layer had data.
    heights: Floats | None  # Of the surface, for the sky view.
    is_counted: bool  # Whether the traffic is more than a stand-in.
    warnings: Sequence[str] = ()

    def around(self, shape: shapely.Geometry) -> "Ground":
        """Only what bears on the cells within a shape's bounds."""
        box = shapely.box(*shape.bounds).buffer(REACH_M + 200, join_style="mitre")
        window = self.grid.window(shapely.get_coordinates(box))
        cells, grid = window.toslices(), self.grid.part(window)
        roads = self.roads[shapely.intersects(np.asarray(self.roads.geometry), box)]
        layers = {name: layer[cells] for name, layer in self.layers.items()}
        return replace(
            self, grid=grid, roads=roads, layers=layers, known=self.known[cells], heights=None
        )

    def notes(self) -> dict[str, Any]:
        """What `open_ground` needs beside the files."""
        placed = {"transform": self.grid.transform[:6], "crs": self.grid.crs.to_wkt()}
        return placed | {
            "signs": self.signs,
            "classes": self.classes,
            "is_counted": self.is_counted,
        }

    def covers(self, xy: Floats) -> Bools:
        return _are_known(xy, self.frame, self.known)

    @cached_property
    def frame(self) -> Floats:
        """West, north, and the side of a cell."""
        return np.array([self.grid.transform.c, self.grid.transform.f, self.grid.transform.a])


@njit(cache=True, nogil=True)
def _are_known(xy: Floats, frame: Floats, known: Bools) -> Bools:
    found = np.zeros(len(xy), np.bool_)
    for point in range(len(xy)):
        column, row = (xy[point, 0] - frame[0]) / frame[2], (frame[1] - xy[point, 1]) / frame[2]
        found[point] = (
            0 <= row < known.shape[0]
            and 0 <= column < known.shape[1]
            and known[int(row), int(column)]
        )
    return found


def read_ground(sources: GroundSources, sites: Floats, crs: CRS, cell_m: float) -> Ground:
    """Around some sites, in a CRS of true metres, as far as the roads go."""
    if not sources.roads:
        raise InputError(
            "Give roads: an OSM extract or a layer of lines. Or name a table's columns as predictors."
        )
    traffic = read_traffic(sources.roads, crs)
    low, high = (
        shapely.total_bounds(traffic.lines).reshape(2, 2) + np.array([[-1], [1]]) * _BEYOND_ROADS_M
    )
    if not (on := ((low - REACH_M < sites) & (sites < high + REACH_M)).all(axis=1)).any():
        raise sources.roads.error(
            f"it lies around {place((low + high) / 2, crs)}, and the sites around {place(sites, crs)}. Are both crs "
            "right?"
        )
    near_low, near_high = sites[on].min(axis=0), sites[on].max(axis=0)
    low = np.floor(np.clip(low, near_low - _AROUND_SITES_M, near_low - cell_m) / 100) * 100
    high = np.ceil(np.clip(high, near_high + cell_m, near_high + _AROUND_SITES_M) / 100) * 100
    if (high - low).max() > MAX_SIDE_M:
        raise LimitError(
            f"The sites may span {MAX_SIDE_M / 1000:g} km. For a wider region, give a table of predictors."
        )
    grid = Grid.within(
        low, high, crs, max(cell_m, 5 * np.ceil(np.sqrt(np.prod(high - low) / _MOST_CELLS) / 5))
    )
    layers, classes = (
        cover_shares(sources.land_cover, sources.classes, grid) if sources.land_cover else ({}, {})
    )
    if twice := {*classes, POPULATION, ROADS} & set(sources.layers) | {POPULATION, ROADS} & set(
        classes
    ):
        raise InputError(f"The name {some(sorted(twice))} is taken. Choose another.")
    if sources.population:
        layers[POPULATION] = read_people(sources.population, grid).astype(np.float32) * (
            1e4 / grid.cell_m2
        )
    layers |= {name: _quantity(source, grid) for name, source in sources.layers.items()}
    known = np.ones(grid.shape, bool)
    for layer in layers.values():
        known &= ~np.isnan(layer)
    if not known.any():
        raise InputError(
            "The layers have no place in common with the sites. Is each one's crs right?"
        )
    signs = (
        {POPULATION: 1}
        | {name: _CLASS_SIGNS.get(name.lower(), 0) for name in classes}
        | dict(sources.signs)
    )
    return Ground(
        grid,
        roads_around(traffic.table, traffic.lines, grid),
        {
            name: np.nan_to_num(layer) if name in classes else filled(layer)
            for name, layer in layers.items()
        },
        classes,
        {name: signs.get(name, 0) for name in layers},
        known,
        filled(read_onto(grid, sources.heights)) if sources.heights else None,
        traffic.is_counted,
        traffic.warnings,
    )


def roads_around(table: pd.DataFrame, lines: Objects, grid: Grid) -> gpd.GeoDataFrame:
    near = shapely.intersects(
        lines, shapely.Polygon(grid.corners).buffer(REACH_M, join_style="mitre")
    )
    return gpd.GeoDataFrame(table[near], geometry=lines[near], crs=grid.crs).reset_index(drop=True)


def write_ground(ground: Ground, folder: Path) -> None:
    write_parquet(ground.roads, folder / "roads")
    bands = [
        ground.known,
        *ground.layers.values(),
        *([] if ground.heights is None else [ground.heights]),
    ]
    write_arrays(
        {str(number): band for number, band in enumerate(bands)}, folder / "layers", packed=True
    )


def open_ground(folder: Path, notes: Mapping[str, Any]) -> Ground:
    with np.load(folder / "layers.npz") as arrays:
        known, *bands = arrays.values()
    layers = dict(zip(notes["signs"], bands, strict=False))
    grid = Grid(Affine(*notes["transform"]), CRS.from_wkt(notes["crs"]), known.shape)
    heights = bands[-1] if len(bands) > len(layers) else None
    roads = gpd.read_parquet(folder / "roads.parquet")
    return Ground(
        grid, roads, layers, notes["classes"], notes["signs"], known, heights, notes["is_counted"]
    )


def _quantity(source: Source, grid: Grid) -> Floats:
    """A raster's or polygons' own values, or the sum per hectare of those of points."""
    with open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster, points or polygons") as data:
        if data.kind in RASTER_KINDS:
            return read_onto(grid, source, data)
        features = read_features(source, data).require("points", "polygons")
    values = np.nan_to_num(refuse_codes(features.table.values("value"), source))
    shapes = features.to(grid.crs)
    if shapely.get_dimensions(shapes).any():
        return np.asarray(
            rasterize(
                zip(shapes, values, strict=True),
                grid.shape,
                transform=grid.transform,
                dtype="float32",
            )
        )
    cells = grid.cells(shapely.get_coordinates(shapely.centroid(shapes)), grid.crs)
    return (
        (np.bincount(cells[cells >= 0], values[cells >= 0], grid.size) * 1e4 / grid.cell_m2)
        .reshape(grid.shape)
        .astype(np.float32)
    )
