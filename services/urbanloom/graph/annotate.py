"""Putting a layer of noise, air pollution or heat on the graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Objects, ranges
from urbanloom.errors import some
from urbanloom.formats.files import RASTER_KINDS, DataFile, open_data
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import sample
from urbanloom.formats.rasters.tiles import Reading
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.graph.levels import QUANTITIES, as_levels, fill_gaps, read_levels, station_levels
from urbanloom.routing.walking.streets import LEVELS, Streets
from urbanloom.spatial.crs import place
from urbanloom.spatial.lines import point_at

_SAMPLE_EVERY_M = 5.0
_NEAREST_STATIONS = 8


@dataclass(frozen=True)
class Coverage:
    method: str  # raster, lines, polygons or stations
    share: float  # Of the streets' length.
    mean: float
    gap_level: float | None


def annotate(
    streets: Streets,
    exposure: str,
    layer: Source,
    *,
    max_line_distance_m: float = 20,
    max_station_distance_m: float = 2000,
) -> tuple[Streets, Coverage]:
    """Replace one exposure. A row takes the mean along its length, and is a gap unless half of it is covered."""
    counts = np.maximum(np.ceil(streets["length_m"] / _SAMPLE_EVERY_M), 1).astype(int)
    row = np.repeat(np.arange(len(streets)), counts)
    xy = point_at(streets.lines[row], (ranges(np.zeros_like(counts), counts) + 0.5) / counts[row])
    with open_data(
        layer, (*RASTER_KINDS, *TABLE_KINDS), "a raster, a vector layer or a table of stations"
    ) as data:
        if data.kind in RASTER_KINDS:
            with open_mosaic(layer, data, Reading(QUANTITIES[exposure])) as mosaic:
                samples = as_levels(
                    sample(mosaic.around(xy, streets.crs), xy, streets.crs), exposure
                )
            method = "raster"
        else:
            method, samples = _from_vectors(
                layer, data, exposure, streets, xy, max_line_distance_m, max_station_distance_m
            )

    # Decibels are averaged as energy.
    forth, back = (_energy, _decibels) if exposure == "noise" else (np.asarray, np.asarray)
    covered = np.bincount(row, ~np.isnan(samples))
    total = np.bincount(row, np.nan_to_num(forth(samples)))
    levels = back(
        np.divide(total, covered, out=np.full(len(streets), np.nan), where=2 * covered >= counts)
    )
    if not (known := ~np.isnan(levels)).any():
        raise layer.error(
            f"it covers none of the streets, which lie around {place(xy, streets.crs)}. Is its crs right?"
        )
    annotated = fill_gaps(
        streets.with_columns(**{LEVELS[exposure]: levels, f"{exposure}_gap": ~known})
    )
    length_m = streets["length_m"]
    return annotated, Coverage(
        method,
        float(np.average(known, weights=length_m)),
        float(back(np.average(forth(levels[known]), weights=length_m[known]))),
        None if known.all() else float(annotated[LEVELS[exposure]][~known][0]),
    )


def _energy(decibels: Floats) -> Floats:
    return 10 ** (decibels / 10)


def _decibels(energy: Any) -> Floats:
    return np.asarray(10 * np.log10(energy))


def _from_vectors(
    layer: Source,
    data: DataFile,
    exposure: str,
    streets: Streets,
    xy: Floats,
    line_reach_m: float,
    station_reach_m: float,
) -> tuple[str, Floats]:
    features = read_features(layer, data)
    table = features.table
    if not (column := layer.column or table.find_quantity(LEVELS[exposure], exposure, "value")):
        raise layer.error(
            f'say which column holds the {exposure}, with column = "...". It has {some(table.frame.columns, 20)}.'
        )
    method = ("stations", "lines", "polygons")[shapely.get_dimensions(features.geometry[0])]
    shapes = features.require(method.replace("stations", "points")).to(streets.crs)
    if method == "stations":
        levels = station_levels(table, table.require(column), exposure, shapes)
    else:
        levels = read_levels(table, column, exposure)
    usable = ~np.isnan(levels) & np.isfinite(shapely.bounds(shapes)).all(axis=1)
    shapes, levels = shapes[usable], levels[usable]
    if not len(levels):
        return method, np.full(len(xy), np.nan)
    if method == "stations":
        return method, _interpolate(shapes, levels, xy, station_reach_m)
    points = shapely.points(xy)
    if method == "lines":
        point, shape = shapely.STRtree(shapes).query_nearest(points, max_distance=line_reach_m)
    else:
        shape, point = shapely.STRtree(points).query(shapely.make_valid(shapes), "intersects")
    # Contours nest, so where shapes overlap the highest counts.
    samples = np.full(len(xy), np.nan)
    np.fmax.at(samples, point, levels[shape])
    return method, samples


def _interpolate(stations: Objects, levels: Floats, xy: Floats, reach_m: float) -> Floats:
    """By inverse squared distance from the nearest stations, where at least one is within reach."""
    nearest = range(1, min(_NEAREST_STATIONS, len(levels)) + 1)
    distance_m, station = KDTree(shapely.get_coordinates(shapely.centroid(stations))).query(
        xy, k=list(nearest)
    )
    mean = np.average(levels[station], axis=1, weights=np.maximum(distance_m, 0.01) ** -2)
    return np.where(distance_m[:, 0] <= reach_m, mean, np.nan)
