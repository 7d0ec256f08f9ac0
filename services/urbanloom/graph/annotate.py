"""Puts a layer of noise, air pollution or heat on the graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Objects, ranges
from urbanloom.city.data_check import Doubt
from urbanloom.city.decibels import to_decibels, to_energy
from urbanloom.errors import some
from urbanloom.formats.files import RASTER_KINDS, DataFile, open_data
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import sample
from urbanloom.formats.rasters.tiles import Reading
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.graph.data_check import doubt_about_coverage
from urbanloom.graph.levels import QUANTITIES, as_levels, fill_gaps, read_levels, station_levels
from urbanloom.graph.segments import connected_parts
from urbanloom.routing.walking.streets import LEVELS, Streets
from urbanloom.spatial.crs import place
from urbanloom.spatial.lines import point_at

_SAMPLE_EVERY_M = 5.0
_NEAREST_STATIONS = 8
# The method for each dimension of a vector layer's shapes, and what those shapes are called.
_METHODS = (("stations", "points"), ("lines", "lines"), ("polygons", "polygons"))
# These kinds of layer describe the surface, and so say nothing of a tunnel below it.
_SURFACE_MAPS = ("raster", "polygons")
_UNITS = {"noise": "dB", "air": "µg/m³", "heat": "°C"}


@dataclass(frozen=True)
class Coverage:
    """How well a layer covers the streets.

    Attributes:
        method: "raster", "lines", "polygons" or "stations".
        share: The share of the streets' length that has a level.
        mean: The mean level of those streets, in dB, µg/m³ or °C.
        gap_level: The level that the other streets were given, if there are any.
    """

    method: str
    share: float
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
    """Replaces the levels of one exposure.

    A row takes the mean of samples every 5 m along it, which for noise is the mean of the energy.
    It is a gap unless half of its samples have a value. From a raster or from polygons, a tunnel
    takes the mean level at its mouths, and not that of the ground above it.

    Args:
        streets: The graph.
        exposure: "noise", "air" or "heat".
        layer: A raster, lines, polygons, or the points of stations.
        max_line_distance_m: A sample takes the level of the nearest line within so many metres.
        max_station_distance_m: A sample has no value if no station is within so many metres.

    Returns:
        The graph with the new levels and its gaps filled, and how well the layer covered it.
    """
    counts = np.maximum(np.ceil(streets["length_m"] / _SAMPLE_EVERY_M), 1).astype(int)
    row = np.repeat(np.arange(len(streets)), counts)
    number = ranges(np.zeros_like(counts), counts)
    xy = point_at(streets.lines[row], (number + 0.5) / counts[row])

    needed = "a raster, a vector layer or a table of stations"
    with open_data(layer, (*RASTER_KINDS, *TABLE_KINDS), needed) as data:
        if data.kind in RASTER_KINDS:
            method = "raster"
            samples = _sample_raster(layer, data, exposure, streets, xy)
        else:
            method, samples = _sample_vectors(
                layer, data, exposure, streets, xy, max_line_distance_m, max_station_distance_m
            )

    covered = np.bincount(row, ~np.isnan(samples))
    totals = np.bincount(row, np.nan_to_num(_to_additive(samples, exposure)))
    means = np.full(len(streets), np.nan)
    np.divide(totals, covered, out=means, where=2 * covered >= counts)
    if method in _SURFACE_MAPS:
        means = _with_tunnels_from_mouths(streets, means)
    levels = _to_level(means, exposure)

    is_known = ~np.isnan(levels)
    street_m = streets.street_m
    if not street_m[is_known].any():
        middle = place(xy, streets.crs)
        raise layer.error(
            f"it covers none of the streets, which lie around {middle}. Is its crs right?"
        )
    columns = {LEVELS[exposure]: levels, f"{exposure}_gap": ~is_known}
    annotated = fill_gaps(streets.with_columns(**columns))

    mean = np.average(_to_additive(levels[is_known], exposure), weights=street_m[is_known])
    gap_levels = annotated[LEVELS[exposure]][~is_known]
    coverage = Coverage(
        method=method,
        share=float(np.average(is_known, weights=street_m)),
        mean=float(_to_level(mean, exposure)),
        gap_level=float(gap_levels[0]) if len(gap_levels) else None,
    )
    return annotated, coverage


def doubts_about_layer(streets: Streets, exposure: str, coverage: Coverage) -> list[Doubt]:
    """The doubt about the streets that `annotate` found no level for, if there are any."""
    if coverage.gap_level is None:
        return []
    outcome = (
        f"They were given the low level of {coverage.gap_level:.1f} {_UNITS[exposure]}, so routes "
        "may favour them."
    )
    return doubt_about_coverage(streets, ~streets[f"{exposure}_gap"], exposure, outcome)


def _to_additive(levels: Floats, exposure: str) -> Any:
    return to_energy(levels) if exposure == "noise" else levels


def _to_level(additive: Any, exposure: str) -> Any:
    return to_decibels(additive) if exposure == "noise" else additive


def _with_tunnels_from_mouths(streets: Streets, values: Floats) -> Floats:
    """Gives each connected system of tunnels the mean value of the open rows that lead into it."""
    in_tunnel = streets.is_one_of("structure", "tunnel")
    if not in_tunnel.any():
        return values
    u = streets["u"]
    v = streets["v"]
    system = connected_parts(u[in_tunnel], v[in_tunnel], streets.nodes)

    # A node that is in no tunnel is a system of its own, whose mean is never used.
    is_source = ~in_tunnel & ~np.isnan(values)
    met_system = system[np.concatenate([u[is_source], v[is_source]])]
    totals = np.bincount(met_system, np.tile(values[is_source], 2), streets.nodes)
    counts = np.bincount(met_system, minlength=streets.nodes)
    means = np.divide(totals, counts, out=np.full(streets.nodes, np.nan), where=counts > 0)
    return np.where(in_tunnel, means[system[u]], values)


def _sample_raster(
    layer: Source, data: DataFile, exposure: str, streets: Streets, xy: Floats
) -> Floats:
    with open_mosaic(layer, data, Reading(QUANTITIES[exposure])) as mosaic:
        values = sample(mosaic.around(xy, streets.crs), xy, streets.crs)
    return as_levels(values, exposure)


def _sample_vectors(
    layer: Source,
    data: DataFile,
    exposure: str,
    streets: Streets,
    xy: Floats,
    max_line_distance_m: float,
    max_station_distance_m: float,
) -> tuple[str, Floats]:
    """The method that the layer's shapes call for, and the level at each point or NaN."""
    features = read_features(layer, data)
    table = features.table
    column = layer.column or table.find_quantity(LEVELS[exposure], exposure, "value")
    if not column:
        raise layer.error(
            f'say which column holds the {exposure}, with column = "...". '
            f"It has {some(table.frame.columns, 20)}."
        )

    method, shape_name = _METHODS[shapely.get_dimensions(features.geometry[0])]
    shapes = features.require(shape_name).to(streets.crs)
    if method == "stations":
        levels = station_levels(table, table.require(column), exposure, shapes)
    else:
        levels = read_levels(table, column, exposure)
    is_usable = ~np.isnan(levels) & np.isfinite(shapely.bounds(shapes)).all(axis=1)
    shapes = shapes[is_usable]
    levels = levels[is_usable]

    samples = np.full(len(xy), np.nan)
    if not len(levels):
        return method, samples
    if method == "stations":
        return method, _inverse_distance_mean(shapes, levels, xy, max_station_distance_m)

    points = shapely.points(xy)
    if method == "lines":
        point, shape = shapely.STRtree(shapes).query_nearest(points, max_line_distance_m)
    else:
        shape, point = shapely.STRtree(points).query(shapely.make_valid(shapes), "intersects")
    # Contours nest, so where shapes overlap the highest counts.
    np.fmax.at(samples, point, levels[shape])
    return method, samples


def _inverse_distance_mean(stations: Objects, levels: Floats, xy: Floats, reach_m: float) -> Floats:
    """The mean of the nearest stations, weighted by 1 / distance², where one is within reach."""
    ranks = list(range(1, min(_NEAREST_STATIONS, len(levels)) + 1))
    station_xy = shapely.get_coordinates(shapely.centroid(stations))
    distance_m, station = KDTree(station_xy).query(xy, k=ranks)
    mean = np.average(levels[station], axis=1, weights=np.maximum(distance_m, 0.01) ** -2)
    return np.where(distance_m[:, 0] <= reach_m, mean, np.nan)
