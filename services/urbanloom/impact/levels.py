"""The change in a level, such as noise, at given points: from two rasters or two point layers."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS
from scipy.spatial import KDTree

from urbanloom.arrays import Floats
from urbanloom.formats.files import RASTER_KINDS, DataFile, open_data
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.impact.comparison import Comparison, Subject, real_change

_BLOCK_SIDE = 1024
# A resident takes the level of the nearest point, unless that is farther than this.
_FARTHEST_POINT_M = 1000


@dataclass(frozen=True)
class LevelChange:
    """How a level changes.

    Attributes:
        at_points: The change at each point that was asked for. It is 0 where it is within chance
            or too small to matter, NaN where it is unknown, and infinite where one side has no
            value, as when a walk becomes possible.
        mean_margin: Half the width of the change's 95% interval, on average over the map. None if
            the change is unknown everywhere.
        margin_at_points: The same on average over the points that were asked for.
    """

    at_points: Floats
    mean_margin: float | None
    margin_at_points: float = 0.0

    @classmethod
    def unknown(cls, point_count: int) -> "LevelChange":
        return cls(np.full(point_count, np.nan), None)


def level_extent(source: Source) -> tuple[Floats, CRS]:
    """Points (n, 2) that span a level's map, and their CRS."""
    with open_data(source, (*RASTER_KINDS, *TABLE_KINDS), "a raster or points") as data:
        if data.kind in RASTER_KINDS:
            with open_mosaic(source, data) as mosaic:
                return mosaic.grid.corners, mosaic.grid.crs
        features = read_features(source, data)
    return shapely.get_coordinates(features.geometry), features.crs


def compare_level(
    comparison: Comparison, subject: Subject, xy: Floats, crs: CRS, maps: Path
) -> LevelChange:
    """The change in a level at some points.

    Args:
        comparison: Two rasters on one grid, or two layers of the same points.
        subject: What they hold.
        xy: The points (n, 2), in metres.
        crs: That of the points.
        maps: The folder that gets a raster of the change, if the level is a raster.
    """
    today = comparison.today
    after = comparison.after
    if today is None or after is None:
        return LevelChange.unknown(len(xy))

    with open_data(today, (*RASTER_KINDS, *TABLE_KINDS), "a raster or points") as data:
        if data.kind not in RASTER_KINDS:
            if comparison.margin:
                raise comparison.margin.error("only a level that is a raster can have a margin.")
            return _compare_points(today, data, after, subject, xy, crs)
        with ExitStack() as opened:
            rasters = [opened.enter_context(open_mosaic(today, data))]
            for source in (after, comparison.margin):
                if source is not None:
                    rasters.append(opened.enter_context(open_mosaic(source)))
            maps.mkdir(exist_ok=True)
            return _compare_rasters(rasters, subject, xy, crs, maps / f"{subject.label}.tif")


def _compare_rasters(
    rasters: list[Mosaic], subject: Subject, xy: Floats, crs: CRS, path: Path
) -> LevelChange:
    """A block at a time, so that memory does not grow with the map."""
    today, after, *margins = rasters
    grid = today.grid
    for raster in rasters:
        raster.require_one_band()
        if raster.grid != grid:
            raise raster.source.error(
                f"its cells are not those of today's map of {subject.name}. Make both over the "
                "same area, with the same cell_m."
            )

    rows, columns = np.floor(grid.positions(xy, crs))
    at_points = np.full(len(xy), np.nan)
    point_margins = np.zeros(len(xy))
    margin_sum = 0.0
    known_cells = 0
    with writing_raster([f"{subject.title}: the change"], grid, path, unit=subject.unit) as file:
        for window in grid.windows(_BLOCK_SIDE):
            change = after.read(window)[0] - today.read(window)[0]
            margin = np.nan_to_num(margins[0].read(window)[0]) if margins else np.zeros_like(change)
            is_known = ~np.isnan(change)
            margin_sum += float(margin.sum(where=is_known, dtype=float))
            known_cells += int(is_known.sum())

            change = real_change(change, margin, subject.least_change)
            file.write(change.astype(np.float32), 1, window=window)

            row = rows - window.row_off
            column = columns - window.col_off
            inside = (row >= 0) & (row < window.height) & (column >= 0) & (column < window.width)
            cells = (row[inside].astype(int), column[inside].astype(int))
            at_points[inside] = change[cells]
            point_margins[inside] = margin[cells]

    known_margins = point_margins[~np.isnan(at_points)]
    return LevelChange(
        at_points,
        mean_margin=margin_sum / known_cells if known_cells else None,
        margin_at_points=float(known_margins.mean()) if len(known_margins) else 0.0,
    )


def _compare_points(
    today: Source, data: DataFile, after: Source, subject: Subject, xy: Floats, crs: CRS
) -> LevelChange:
    """A blank value is worse than any other: it is a walk that has no route."""
    todays_points = read_features(today, data).require("points")
    later_points = read_features(after).require("points")
    places = shapely.get_coordinates(todays_points.to(crs))
    later_places = shapely.get_coordinates(later_points.to(crs))
    if places.shape != later_places.shape or not np.allclose(places, later_places, 0, atol=1):
        raise after.error("its points are not those of today's layer, in the same order.")

    todays_values = todays_points.table.values(subject.name)
    later_values = later_points.table.values(subject.name)
    change = real_change(later_values - todays_values, 0.0, subject.least_change)
    change[np.isnan(todays_values)] = -np.inf
    change[np.isnan(later_values)] = np.inf
    change[np.isnan(todays_values) & np.isnan(later_values)] = 0

    distance_m, nearest = KDTree(places).query(xy)
    return LevelChange(np.where(distance_m <= _FARTHEST_POINT_M, change[nearest], np.nan), 0.0)
