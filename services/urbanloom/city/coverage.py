"""Which parts of a study's area its layers say nothing about.

A raster covers the cells that have data. Zones and districts cover their polygons. Other features,
such as buildings or parks, leave honest gaps between them, so they cover their convex hull.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.city.data_check import Doubt, doubt_about_gap, write_data_check
from urbanloom.city.roads import read_osm_roads
from urbanloom.errors import InputError
from urbanloom.formats.files import RASTER_KINDS, DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_extract
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.spatial.crs import WGS84, metric_crs, project
from urbanloom.spatial.grids import Grid

_KINDS = (*RASTER_KINDS, *TABLE_KINDS, *OSM_KINDS)
_COUNTS_OF_PEOPLE = ("population", "people")
_DIVISIONS = ("zones", "districts")
_OTHER_LAYERS = "layers."
_OUTCOMES = {
    "roads": "The model sees no traffic there.",
    "population": "Nobody is taken to live there.",
    "people": "Nobody is counted there.",
    "districts": "People who live there are in no district.",
    "zones": "No zone's residents live there.",
    "buildings": "No building there draws residents or trips.",
}
_USUAL_OUTCOME = "The model knows nothing of it there."
_NOT_CHECKED = (
    "The ground that it covers could not be read. Make sure that it states its crs, and that a "
    "raster has one band."
)

_MOST_POINTS = 10_000
_MOST_CELLS = 1_000_000
_BEYOND_HULL_M = 250
_BEYOND_DIVISION_M = 25  # A boundary often runs along a street.
_LEAST_GAP = 0.02  # A derived raster, such as one of slopes, lacks its outermost cells.
_LEAST_GAP_OF_HULL = 0.1  # Roads run out of town beyond the last house.
_OUTLINE_CELLS = 80  # Across the area.
_FINEST_OUTLINE_M = 20


@dataclass(frozen=True, eq=False)
class Area:
    """Ground that layers should cover, as points that each stand for an equal share of it.

    Attributes:
        name: What it is, such as "the streets".
        xy: The points, of shape (points, 2).
        crs: Theirs, in true metres.
        are_sites: Whether each point matters by itself, so that no gap is too small to report.
    """

    name: str
    xy: Floats
    crs: CRS
    are_sites: bool = False

    @classmethod
    def of_streets(cls, lines: Objects, crs: CRS) -> "Area":
        """Points at even steps along some lines."""
        vertices, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
        if not len(vertices):
            return cls("the streets", vertices, crs)
        metric = metric_crs(vertices, crs)
        xy = project(vertices, crs, metric)

        # The jump from one line to the next has no length, so no point falls on it.
        step_m = np.where(np.diff(line) == 0, np.hypot(*np.diff(xy, axis=0).T), 0)
        along_m = np.concatenate([[0], np.cumsum(step_m)])
        wanted_m = (np.arange(_MOST_POINTS) + 0.5) / _MOST_POINTS * along_m[-1]
        points = np.column_stack([np.interp(wanted_m, along_m, axis) for axis in xy.T])
        return cls("the streets", points, metric)

    @classmethod
    def of_sites(cls, name: str, xy: Floats, crs: CRS) -> "Area":
        """Places of measurement, of shape (sites, 2), in any CRS."""
        metric = metric_crs(xy, crs)
        return cls(name, project(xy, crs, metric), metric, are_sites=True)

    @classmethod
    def of_cells(cls, is_inside: Bools, grid: Grid) -> "Area":
        """The middles of some of a grid's cells, or an even sample of them."""
        step = int(np.sqrt(is_inside.sum() / _MOST_POINTS)) + 1
        rows, columns = np.nonzero(is_inside[::step, ::step])
        xy = grid.xy(rows * step + 0.5, columns * step + 0.5)
        metric = metric_crs(grid.corners, grid.crs)
        return cls("the map", project(xy, grid.crs, metric), metric)


def read_area_to_cover(source: Source, sites_name: str = "the sites") -> Area:
    """The streets of an OSM extract or of a layer of lines, or the sites in a layer of points."""
    with open_data(source, (*OSM_KINDS, *TABLE_KINDS), "an OSM extract, lines or points") as data:
        if data.kind in OSM_KINDS:
            roads = read_osm_roads(source, data)
            return Area.of_streets(roads.lines, roads.crs)
        features = read_features(source, data)
    if shapely.get_dimensions(features.geometry).any():
        return Area.of_streets(features.geometry, features.crs)
    return Area.of_sites(sites_name, shapely.get_coordinates(features.geometry), features.crs)


def doubts_about_layers(layers: Mapping[str, Source], areas: Sequence[Area]) -> list[Doubt]:
    """Find the layers that do not cover the ground that they are needed for.

    Args:
        layers: Rasters, features or OSM extracts by the names of their fields, such as "zones" or
            "layers.slope". One that cannot be placed is a doubt too, since only its step's own
            reader can tell whether it is an error.
        areas: A layer is reported for the first of these that it does not cover.

    Returns:
        A doubt for each such layer, with the outline of the gap in longitude and latitude.
    """
    if not layers or not any(len(area.xy) for area in areas):
        return []
    crs = areas[0].crs
    xy = np.concatenate([project(area.xy, area.crs, crs) for area in areas])
    ends = np.cumsum([len(area.xy) for area in areas])

    doubts = []
    for name, source in layers.items():
        try:
            is_covered, least_gap = _coverage(name, source, xy, crs)
        except InputError:
            middle = shapely.Point(project(xy.mean(axis=0, keepdims=True), crs, WGS84)[0])
            doubts.append(Doubt("not checked", _NOT_CHECKED, middle, name=name, file=name))
            continue
        for area, is_gap in zip(areas, np.split(~is_covered, ends[:-1]), strict=True):
            if is_gap.any() and (area.are_sites or is_gap.mean() >= least_gap):
                outcome = _OUTCOMES.get(name, _USUAL_OUTCOME)
                outline = _outline(area, is_gap)
                doubts.append(doubt_about_gap(name, is_gap.mean(), area.name, outcome, outline))
                break
    return doubts


def write_gaps(layers: Mapping[str, Source], areas: Sequence[Area], folder: Path) -> Path | None:
    """Write what `doubts_about_layers` finds as data_check.gpkg. None if it finds nothing."""
    doubts = doubts_about_layers(layers, areas)
    return write_data_check(doubts, WGS84, folder) if doubts else None


def _coverage(name: str, source: Source, xy: Floats, crs: CRS) -> tuple[Bools, float]:
    """Whether a layer covers each point, and the least share of them that is worth reporting."""
    with open_data(source, _KINDS, "a raster, features or an OSM extract") as data:
        if data.kind in RASTER_KINDS:
            return _on_raster(name, source, data, xy, crs), _LEAST_GAP
        if data.kind in OSM_KINDS:
            return _within_hull(_osm_vertices(source, data), WGS84, xy, crs), _LEAST_GAP_OF_HULL
        features = read_features(source, data)

    if name in _DIVISIONS:
        polygons = shapely.STRtree(features.to(crs))
        near, _ = polygons.query(shapely.points(xy), "dwithin", _BEYOND_DIVISION_M)
        return np.isin(np.arange(len(xy)), near), _LEAST_GAP
    if name.startswith(_OTHER_LAYERS) and not shapely.get_dimensions(features.geometry).any():
        return np.ones(len(xy), bool), _LEAST_GAP  # Such as chimneys, which may be anywhere.
    vertices = shapely.get_coordinates(features.geometry)
    return _within_hull(vertices, features.crs, xy, crs), _LEAST_GAP_OF_HULL


def _on_raster(name: str, source: Source, data: DataFile, xy: Floats, crs: CRS) -> Bools:
    with open_mosaic(source, data) as mosaic:
        is_covered = mosaic.grid.cells(xy, crs) >= 0
    # Maps of people often have no data where nobody lives.
    if name in _COUNTS_OF_PEOPLE or not is_covered.any():
        return is_covered

    raster = read_raster(source, (xy[is_covered], crs), data, _MOST_CELLS)
    cells = Grid.of(raster).cells(xy, crs)
    return np.asarray(is_covered & (cells >= 0) & np.isfinite(raster.values.ravel()[cells]))


def _osm_vertices(source: Source, data: DataFile) -> Floats:
    """Streets show an extract's ground, and are far quicker to read than its buildings."""
    for keys in (["highway"], ["building", "landuse"]):
        extract = read_extract(source, data, ways=Query(keys))
        if extract.is_located.any():
            return np.asarray(extract.lonlat[extract.is_located])
    raise source.error("it has no streets, buildings or land use.")


def _within_hull(vertices: Floats, vertices_crs: CRS, xy: Floats, crs: CRS) -> Bools:
    # A line through the vertices is far quicker to make than a point for each.
    hull = shapely.linestrings(np.concatenate([vertices, vertices[:1]])).convex_hull
    # A long edge bends in another CRS.
    hull = shapely.segmentize(hull, hull.length / 200 or 1)
    ground = moved(np.array([hull]), vertices_crs, crs)[0].buffer(_BEYOND_HULL_M)
    return np.asarray(shapely.contains_xy(ground, *xy.T))


def _outline(area: Area, is_gap: Bools) -> shapely.Geometry:
    """The squares that hold the uncovered points, with the holes between streets closed."""
    side_m = max(np.ptp(area.xy, axis=0).max() / _OUTLINE_CELLS, _FINEST_OUTLINE_M)
    x, y = np.unique(np.floor(area.xy[is_gap] / side_m), axis=0).T
    widened = shapely.union_all(shapely.box(x - 2, y - 2, x + 3, y + 3))
    squares = widened.buffer(-2, join_style="mitre")
    return shapely.transform(squares, lambda xy: project(xy * side_m, area.crs, WGS84))
