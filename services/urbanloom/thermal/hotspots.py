"""Places that are warmer than their surroundings, and the hottest places. They are seldom the same."""

from collections.abc import Iterator, Sequence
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
from urbanloom.thermal.cubes import open_frames

PERCENTILES = (10, 30, 50, 70, 90, 95)
_INDEX_FROM_C = 5  # The thesis's index divides by the temperature.
_MOST_INDEX_VALUES = 1_000_000_000
_HOTTEST_SHARE = 0.05


@dataclass(frozen=True)
class Heat:
    grid: Grid
    mean_c: Floats
    hours: int
    index_pct: dict[str, list[Floats]]  # The thesis's, for each map, by hour of the day.

    def index_names(self) -> list[str]:
        return [
            f"{hour} p{percentile}".strip()
            for hour in sorted(self.index_pct)
            for percentile in self._percentiles(hour)
        ]

    def index_bands(self) -> Iterator[Floats]:
        for hour in sorted(self.index_pct):
            ordered = np.sort(self.index_pct[hour], axis=0).astype(np.float32)  # NaN comes last.
            last = np.maximum(np.isfinite(ordered).sum(axis=0, keepdims=True) - 1, 0)
            for at in (last * percentile / 100 for percentile in self._percentiles(hour)):
                low, high = (
                    np.take_along_axis(ordered, end(at).astype(int), 0)
                    for end in (np.floor, np.ceil)
                )
                yield (low + (high - low) * (at % 1))[0]

    def _percentiles(self, hour: str) -> Sequence[int]:
        return PERCENTILES if len(self.index_pct[hour]) > 1 else (50,)


def read_heat(source: Source, hours_utc: Sequence[int] = ()) -> Heat:
    """A cell needs a value in every map, or its mean would be of other weather than its neighbours'."""
    total, count, grid, index = 0.0, 0, None, dict[str, list[Floats]]()
    with open_frames(source, TEMPERATURE) as frames:
        if frames is None:
            raise source.error("a raster of temperature is needed here.")
        for frame in frames:
            if hours_utc and (frame.time is None or frame.time.hour not in hours_utc):
                continue
            total, count, grid = total + frame.values_c.astype(float), count + 1, frame.grid
            if count * grid.size > _MOST_INDEX_VALUES:
                raise LimitError(
                    f"{source.name}: cells times hours may make {_MOST_INDEX_VALUES:,}. Give hours_utc."
                )
            index.setdefault(f"{frame.time:%H}:00Z" if frame.time else "", []).append(
                thesis_index(frame.values_c).astype(np.float16)
            )
    if grid is None or not np.isfinite(total).any():
        raise source.error(
            f"no cell has a value in all of its {count} maps{' for those hours' * bool(hours_utc)}."
        )
    return Heat(grid, np.asarray(total / count), count, index)


def thesis_index(values_c: Floats) -> Floats:
    """Delgado-Enales (2024): the excess over the other 24 cells of a 5 by 5 window, in percent of Celsius."""
    known = np.isfinite(values_c)
    total, count = (
        25 * ndimage.uniform_filter(own, 5, mode="constant") - own
        for own in (np.nan_to_num(values_c.astype(float)), 1.0 * known)
    )
    usable = (values_c >= _INDEX_FROM_C) & (count > 0.5)
    return np.asarray(
        np.where(usable, 100 * (1 - total / np.where(usable, count * values_c, 1)), np.nan)
    )


def anomaly(heat: Heat, radius_m: float) -> Floats:
    """Each cell less the mean of those within a radius."""
    if (reach := radius_m / heat.grid.cell_m) < 1.5:
        raise InputError(f"radius_m must span more than a cell, which is {heat.grid.cell_m:g} m.")
    down, across = (
        np.arange(-(side := min(int(reach), size)), side + 1) for size in heat.grid.shape
    )
    disc, known = 1.0 * (np.hypot(down[:, None], across) <= reach), np.isfinite(heat.mean_c)
    total, count = (
        fftconvolve(own, disc, "same") for own in (np.nan_to_num(heat.mean_c), 1.0 * known)
    )
    return np.asarray(heat.mean_c - total / np.maximum(count, 0.5))


def find_hotspots(
    heat: Heat,
    anomaly_k: Floats,
    people: Floats | None,
    *,
    threshold_k: float = 0.5,
    least_cells: int = 4,
) -> gpd.GeoDataFrame:
    """Each kind is ranked by its excess heat, over people if they are known and else over area."""
    hot_c, kinds = np.nanquantile(heat.mean_c, 1 - _HOTTEST_SHARE), []
    for kind, inside, excess_k in (
        ("warmer_than_around", anomaly_k >= threshold_k, anomaly_k),
        ("hottest", heat.mean_c > hot_c, heat.mean_c - np.nanmean(heat.mean_c)),
    ):
        cells = {
            "temperature_c": heat.mean_c,
            "anomaly_k": anomaly_k,
            "burden": excess_k * (1 if people is None else people),
        }
        found = _regions(
            heat.grid, inside, cells | ({} if people is None else {"people": people}), least_cells
        )
        found = found.sort_values(["burden", "area_ha"], ascending=False, kind="stable").drop(
            columns="burden"
        )
        kinds.append(found.assign(kind=kind, rank=np.arange(1, len(found) + 1)))
    spots = gpd.GeoDataFrame(pd.concat(kinds, ignore_index=True), crs=heat.grid.crs)
    spots["rank_by_temperature"] = (
        spots.groupby("kind")["mean_c"].rank(ascending=False, method="first").astype(int)
    )
    middles = shapely.get_coordinates(shapely.point_on_surface(spots["geometry"].to_numpy()))
    spots["lon"], spots["lat"] = project(middles, heat.grid.crs, WGS84).round(5).T
    return spots[["kind", "rank", *spots.columns.drop(["kind", "rank"])]]


def _regions(
    grid: Grid, inside: Bools, values: dict[str, Floats], least_cells: int
) -> pd.DataFrame:
    label = ndimage.label(inside)[0]
    inside = inside & (np.bincount(label.ravel())[label] >= least_cells)
    by_region = pd.DataFrame({name: own[inside] for name, own in values.items()}).groupby(
        label[inside]
    )
    outlines = {
        int(number): shapely.geometry.shape(outline)
        for outline, number in shapes(label, inside, transform=grid.transform)
    }
    table = by_region.agg(
        mean_c=("temperature_c", "mean"),
        max_c=("temperature_c", "max"),
        mean_anomaly_k=("anomaly_k", "mean"),
        max_anomaly_k=("anomaly_k", "max"),
    )
    table = table.join(by_region.sum().drop(columns=["temperature_c", "anomaly_k"]))
    return table.assign(
        area_ha=by_region.size() * grid.cell_m**2 / 10_000,
        geometry=pd.Series(outlines, dtype=object),
    )
