"""Places that are warmer than their surroundings, and the hottest. They are seldom the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.features import shapes
from scipy import ndimage
from scipy.signal import fftconvolve

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.units import TEMPERATURE
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.delgado_enales import IndexPercentiles
from urbanloom.thermal.temperature_maps import open_maps

WARMER = "warmer_than_around"
HOTTEST = "hottest"
_HOTTEST_SHARE = 0.05
_MOST_INDEX_VALUES = 1_000_000_000
_LEAST_RADIUS_CELLS = 1.5


@dataclass(frozen=True)
class MeanTemperature:
    """The mean of some maps of temperature.

    Attributes:
        grid: Where the cells lie.
        mean_c: In the grid's shape. It is NaN in a cell that any map lacks.
        hours: How many maps there were.
        index: The index of Delgado-Enales (2024) in each map.
    """

    grid: Grid
    mean_c: Floats
    hours: int
    index: IndexPercentiles


def read_heat(source: Source, hours_utc: Sequence[int] = ()) -> MeanTemperature:
    """Average maps of air or surface temperature.

    A cell needs a value in every map, or its mean would be of other weather than its neighbours'.

    Args:
        source: Rasters or NetCDF, all on one grid.
        hours_utc: Only the maps of these hours of the day are used. By default all are.

    Returns:
        Their mean.
    """
    total_c: Floats | float = 0.0
    count = 0
    grid = None
    index = IndexPercentiles()
    with open_maps(source, TEMPERATURE) as maps:
        if maps is None:
            raise source.error("a raster of temperature is needed here.")
        for hourly_map in maps:
            if hours_utc and (hourly_map.time is None or hourly_map.time.hour not in hours_utc):
                continue
            total_c = total_c + hourly_map.values_c.astype(float)
            count += 1
            grid = hourly_map.grid
            if count * grid.size > _MOST_INDEX_VALUES:
                raise LimitError(
                    f"{source.name}: cells times hours may make {_MOST_INDEX_VALUES:,}. "
                    "Give hours_utc."
                )
            index.add(hourly_map.time, hourly_map.values_c)

    if grid is None or not np.isfinite(total_c).any():
        which = " for those hours" if hours_utc else ""
        raise source.error(f"no cell has a value in all of its {count} maps{which}.")
    return MeanTemperature(grid, np.asarray(total_c / count), count, index)


def anomaly(heat: MeanTemperature, radius_m: float = 1000) -> Floats:
    """Find how much warmer each cell is than the mean of the cells within a radius.

    Args:
        heat: The mean temperature.
        radius_m: The reach of the surroundings.

    Returns:
        The difference in kelvin, in the grid's shape.
    """
    radius_cells = radius_m / heat.grid.cell_m
    if radius_cells < _LEAST_RADIUS_CELLS:
        raise InputError(f"radius_m must span more than a cell, which is {heat.grid.cell_m:g} m.")

    rows, columns = heat.grid.shape
    reach_down = min(int(radius_cells), rows)
    reach_across = min(int(radius_cells), columns)
    down, across = np.ogrid[-reach_down : reach_down + 1, -reach_across : reach_across + 1]
    disc = (np.hypot(down, across) <= radius_cells).astype(float)

    total_c = fftconvolve(np.nan_to_num(heat.mean_c), disc, "same")
    count = fftconvolve(np.isfinite(heat.mean_c).astype(float), disc, "same")
    return np.asarray(heat.mean_c - total_c / np.maximum(count, 0.5))


def find_hotspots(
    heat: MeanTemperature,
    anomaly_k: Floats,
    people: Floats | None,
    *,
    threshold_k: float = 0.5,
    least_cells: int = 4,
) -> gpd.GeoDataFrame:
    """Outline the places that are warmer than their surroundings, and the hottest 5% of cells.

    Each kind is ranked by its burden: the sum over its cells of the excess heat, times the people
    there if they are known. The excess is over the surroundings, or over the map's mean.

    Args:
        heat: The mean temperature.
        anomaly_k: How much warmer each cell is than its surroundings.
        people: The residents of each cell.
        threshold_k: The least anomaly of a place that is warmer than its surroundings.
        least_cells: Smaller places are left out.

    Returns:
        A polygon for each place, with the columns that the response of FindHotspots lists.
    """
    cells = {"temperature_c": heat.mean_c, "anomaly_k": anomaly_k}
    if people is not None:
        cells["people"] = people
    weight = 1 if people is None else people

    is_warmer = anomaly_k >= threshold_k
    warmer = _ranked(heat.grid, is_warmer, cells, anomaly_k * weight, least_cells)
    is_hottest = heat.mean_c > np.nanquantile(heat.mean_c, 1 - _HOTTEST_SHARE)
    excess_k = heat.mean_c - np.nanmean(heat.mean_c)
    hottest = _ranked(heat.grid, is_hottest, cells, excess_k * weight, least_cells)

    both = pd.concat([warmer.assign(kind=WARMER), hottest.assign(kind=HOTTEST)], ignore_index=True)
    spots = gpd.GeoDataFrame(both, crs=heat.grid.crs)
    by_temperature = spots.groupby("kind")["mean_c"].rank(ascending=False, method="first")
    spots["rank_by_temperature"] = by_temperature.astype(int)

    middles = shapely.get_coordinates(shapely.point_on_surface(spots["geometry"].to_numpy()))
    spots["lon"], spots["lat"] = project(middles, heat.grid.crs, WGS84).round(5).T
    return spots[["kind", "rank", *spots.columns.drop(["kind", "rank"])]]


def _ranked(
    grid: Grid, is_hot: Bools, cells: dict[str, Floats], burden: Floats, least_cells: int
) -> pd.DataFrame:
    """A row for each connected region of hot cells, from the greatest burden to the least."""
    region, _ = ndimage.label(is_hot)
    region_cells = np.bincount(region.ravel())
    is_kept = is_hot & (region_cells[region] >= least_cells)

    kept = pd.DataFrame({name: values[is_kept] for name, values in cells.items()})
    by_region = kept.assign(burden=burden[is_kept]).groupby(region[is_kept])
    table = by_region.agg(
        mean_c=("temperature_c", "mean"),
        max_c=("temperature_c", "max"),
        mean_anomaly_k=("anomaly_k", "mean"),
        max_anomaly_k=("anomaly_k", "max"),
        burden=("burden", "sum"),
    )
    if "people" in cells:
        table["people"] = by_region["people"].sum()
    table["area_ha"] = by_region.size() * grid.cell_m**2 / 10_000

    outlines = {}
    for outline, number in shapes(region, is_kept, transform=grid.transform):
        outlines[int(number)] = shapely.geometry.shape(outline)
    table["geometry"] = pd.Series(outlines, dtype=object)

    table = table.sort_values(["burden", "area_ha"], ascending=False, kind="stable")
    return table.drop(columns="burden").assign(rank=np.arange(1, len(table) + 1))
