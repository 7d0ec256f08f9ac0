"""What a model knows of a city: roads with their traffic, and a stack of layers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from numba import njit
from pyproj import CRS

from urbanloom.arrays import Bools, Floats
from urbanloom.city.cover import Classes, cover_shares
from urbanloom.city.layers import SHARE, Layer, LayerStack
from urbanloom.city.people import read_people
from urbanloom.city.traffic import Traffic, read_traffic
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.files import RASTER_KINDS, open_data
from urbanloom.formats.gaps import filled, refuse_codes
from urbanloom.formats.rasters.reading import read_onto
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.spatial.crs import place
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import burn

POPULATION = "population"
PEOPLE_PER_HA = "people/ha"
ROADS = "roads"
REACH_M = 1000  # No predictor looks farther than this.
MAX_SIDE_M = 150_000

_AROUND_SITES_M = 5000
_BEYOND_ROADS_M = 50
_MOST_CELLS = 9_000_000
# The classes of land cover that all services know by these names, and which way each moves a level.
CLASS_SIGNS = {"building": 1, "industry": 1, "road": 1, "tree": -1, "grass": -1, "water": -1}


@dataclass(frozen=True)
class LandUseSources:
    """The inputs of Train that describe the city. Its request explains each."""

    roads: Source | None = None
    land_cover: Source | None = None
    classes: Classes = field(default_factory=dict)
    population: Source | None = None
    heights: Source | None = None
    layers: Mapping[str, Source] = field(default_factory=dict)
    signs: Mapping[str, int] = field(default_factory=dict)

    @property
    def files(self) -> dict[str, Source]:
        """Those that are given, by their keys in a study."""
        named = {
            ROADS: self.roads,
            "land_cover": self.land_cover,
            POPULATION: self.population,
            "heights": self.heights,
        }
        named |= {f"layers.{name}": source for name, source in self.layers.items()}
        return {name: source for name, source in named.items() if source}


@dataclass(frozen=True, eq=False)
class LandUse:
    """The ground around a model's sites.

    Attributes:
        stack: Shares of land cover, people per hectare and any other layers, without NaN. Its grid
            has north up, and is in true metres.
        roads: Lines with rank, vehicles_per_day and tunnel, and any heavy_per_day.
        signs: Which way each layer may move the level: 1, -1, or 0 for either.
        heights: Of the surface above the ground in metres, for the sky view.
        is_counted: Whether the traffic is more than what is usual for each class of road.
        warnings: What to bear in mind about the roads.
    """

    stack: LayerStack
    roads: gpd.GeoDataFrame
    signs: dict[str, int]
    heights: Floats | None
    is_counted: bool
    warnings: Sequence[str] = ()

    @property
    def grid(self) -> Grid:
        return self.stack.grid

    @cached_property
    def placement(self) -> Floats:
        """The grid's west and north edges and the side of a cell, for kernels."""
        transform = self.grid.transform
        return np.array([transform.c, transform.f, transform.a])

    def covers(self, xy: Floats) -> Bools:
        """Whether every layer has data at each point."""
        return _are_known(xy, self.placement, self.stack.known)

    def around(self, shape: shapely.Geometry) -> "LandUse":
        """Only what bears on the buffers of the cells within a shape's bounds."""
        # Maps interpolate from lattice nodes that lie a little beyond the cells.
        box = shapely.box(*shape.bounds).buffer(REACH_M + 200, join_style="mitre")
        stack = self.stack.part(self.grid.window(shapely.get_coordinates(box)))
        roads = self.roads[shapely.intersects(np.asarray(self.roads.geometry), box)]
        return replace(self, stack=stack, roads=roads, heights=None)


@njit(cache=True, nogil=True)
def _are_known(xy: Floats, placement: Floats, known: Bools) -> Bools:
    west, north, cell_m = placement
    rows, columns = known.shape
    is_known = np.zeros(len(xy), np.bool_)
    for point in range(len(xy)):
        column = (xy[point, 0] - west) / cell_m
        row = (north - xy[point, 1]) / cell_m
        if 0 <= row < rows and 0 <= column < columns:
            is_known[point] = known[int(row), int(column)]
    return is_known


def read_land_use(sources: LandUseSources, sites: Floats, crs: CRS, cell_m: float) -> LandUse:
    """Reads the city around some sites: up to 5 km beyond them, as far as the roads go.

    Args:
        sources: The files. Roads are required.
        sites: Where the measurements are, shape (sites, 2).
        crs: That of the sites, in true metres.
        cell_m: The side of the layers' cells. Over a wide area they are made larger.
    """
    if not sources.roads:
        raise InputError(
            "Give roads: an OSM extract or a layer of lines. "
            "Or name a table's columns as predictors."
        )
    traffic = read_traffic(sources.roads, crs)
    grid = _grid_around(sites, traffic, sources.roads, cell_m)
    stack = _read_stack(sources, grid)

    signs = {name: CLASS_SIGNS.get(name.lower(), 0) for name in stack.classes}
    signs = {POPULATION: 1} | signs | dict(sources.signs)
    # A margin is that of an earlier scenario's change, and says nothing of a later one.
    roads = roads_around(traffic, grid).drop(columns="vehicles_margin", errors="ignore")
    return LandUse(
        stack=stack,
        roads=roads,
        signs={name: signs.get(name, 0) for name in stack.layers},
        heights=filled(read_onto(grid, sources.heights)) if sources.heights else None,
        is_counted=traffic.is_counted,
        warnings=traffic.warnings,
    )


def roads_around(traffic: Traffic, grid: Grid) -> gpd.GeoDataFrame:
    """The roads that are within reach of any cell."""
    reach = shapely.Polygon(grid.corners).buffer(REACH_M, join_style="mitre")
    is_near = shapely.intersects(traffic.lines, reach)
    table = traffic.table[is_near].drop(columns="has_risen", errors="ignore")
    roads = gpd.GeoDataFrame(table, geometry=traffic.lines[is_near], crs=grid.crs)
    return roads.reset_index(drop=True)


def _grid_around(sites: Floats, traffic: Traffic, source: Source, cell_m: float) -> Grid:
    south_west, north_east = shapely.total_bounds(traffic.lines).reshape(2, 2)
    south_west = south_west - _BEYOND_ROADS_M
    north_east = north_east + _BEYOND_ROADS_M

    is_near_roads = ((south_west - REACH_M < sites) & (sites < north_east + REACH_M)).all(axis=1)
    if not is_near_roads.any():
        raise source.error(
            f"it lies around {place((south_west + north_east) / 2, traffic.crs)}, "
            f"and the sites around {place(sites, traffic.crs)}. Are both crs right?"
        )

    lowest = sites[is_near_roads].min(axis=0)
    highest = sites[is_near_roads].max(axis=0)
    south_west = np.clip(south_west, lowest - _AROUND_SITES_M, lowest - cell_m)
    north_east = np.clip(north_east, highest + cell_m, highest + _AROUND_SITES_M)
    south_west = np.floor(south_west / 100) * 100
    north_east = np.ceil(north_east / 100) * 100

    sides_m = north_east - south_west
    if sides_m.max() > MAX_SIDE_M:
        raise LimitError(
            f"The sites may span {MAX_SIDE_M / 1000:g} km. "
            "For a wider region, give a table of predictors."
        )
    affordable_cell_m = 5 * np.ceil(np.sqrt(np.prod(sides_m) / _MOST_CELLS) / 5)
    return Grid.within(south_west, north_east, traffic.crs, max(cell_m, affordable_cell_m))


def _read_stack(sources: LandUseSources, grid: Grid) -> LayerStack:
    layers = {}
    classes: Classes = {}
    if sources.land_cover:
        shares, classes = cover_shares(sources.land_cover, sources.classes, grid)
        layers = {name: Layer(share, SHARE) for name, share in shares.items()}

    reserved = {POPULATION, ROADS}
    taken = (reserved & set(classes)) | ((reserved | set(classes)) & set(sources.layers))
    if taken:
        raise InputError(f"The name {some(sorted(taken))} is taken. Choose another.")

    if sources.population:
        people = read_people(sources.population, grid).astype(np.float32)
        layers[POPULATION] = Layer(people * (1e4 / grid.cell_m2), PEOPLE_PER_HA)
    for name, source in sources.layers.items():
        layers[name] = Layer(_read_quantity(source, grid))

    stack = LayerStack(grid, layers, classes)
    if not stack.known.any():
        raise InputError(
            "The layers have no place in common with the sites. Is each one's crs right?"
        )
    return stack.filled()


def _read_quantity(source: Source, grid: Grid) -> Floats:
    """The values of a raster or of polygons, or the sum per hectare of those of points."""
    with open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster, points or polygons") as data:
        if data.kind in RASTER_KINDS:
            return read_onto(grid, source, data)
        features = read_features(source, data).require("points", "polygons")

    values = np.nan_to_num(refuse_codes(features.table.values("value"), source))
    shapes = features.to(grid.crs)
    if shapely.get_dimensions(shapes).any():
        return burn(shapes, values, grid, "float32")

    cells = grid.cells(shapely.get_coordinates(shapely.centroid(shapes)), grid.crs)
    is_on_grid = cells >= 0
    sums = np.bincount(cells[is_on_grid], values[is_on_grid], grid.size)
    per_ha = sums * 1e4 / grid.cell_m2
    return per_ha.reshape(grid.shape).astype(np.float32)
