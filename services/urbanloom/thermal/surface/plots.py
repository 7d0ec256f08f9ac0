"""The planning factors of Zhao, Li and Chai (2021), for each plot or grid cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely
from rasterio.features import rasterize

from urbanloom.arrays import Floats, Objects
from urbanloom.city.cover import members
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_onto, read_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.units import HEIGHT, TEMPERATURE, Quantity
from urbanloom.spatial.crs import WGS84, metric_crs, project
from urbanloom.spatial.grids import Grid

# Each factor, and what it needs.
FACTORS = {
    "area_m2": "plots of different sizes",
    "building_density": "the class building",
    "floor_area_density": "heights",
    "green_share": "the class green",
    "mean_floors": "heights",
    "from_centre_m": "more than one plot",
    "water_vapour": "water_vapour",
    "around_green_share": "the class green",
    "around_building_density": "the class building",
    "around_floor_area_density": "heights",
}
MAX_PLOTS = 500_000
_MOST_CELLS = 100_000_000
_FLOOR_M, _TALLEST_M = 3.0, 830
_LEAST_KNOWN = 0.8
_WATER_VAPOUR = Quantity("a column of water vapour", "cm", 0, 12)


@dataclass(frozen=True)
class Ground:
    temperature: Source
    land_cover: Source
    classes: Mapping[str, Sequence[int]]
    heights: Source | None = None
    water_vapour: Source | None = None


def measure_plots(
    ground: Ground,
    plots: Source | None = None,
    land_use: Source | None = None,
    *,
    plot_size_m: float = 100,
    surroundings_m: float = 100,
    centre: Floats | None = None,
) -> gpd.GeoDataFrame:
    """Those that have a temperature and a land cover over most of their area. `centre` is a longitude and latitude."""
    grid, layers = _layers(ground)
    shapes, uses = _read_plots(plots, grid) if plots else (_cells(grid, plot_size_m), None)
    middles = shapely.get_coordinates(shapely.centroid(shapes))
    if land_use:
        zones, names = _read_plots(land_use, grid, required=True)
        plot, zone = shapely.STRtree(zones).query(shapely.points(middles), predicate="intersects")
        uses = np.full(len(shapes), "", object)
        uses[plot] = names[zone]  # type: ignore[index]
    label = rasterize(
        zip(shapes, range(1, len(shapes) + 1), strict=True),
        grid.shape,
        transform=grid.transform,
        dtype="int32",
    ).ravel()
    boxes = (shapely.bounds(shapes) + surroundings_m * np.array([-1, -1, 1, 1])).T
    own, around = {}, {}
    for name, layer in layers.items():
        parts = (np.nan_to_num(layer), np.isfinite(layer))
        total, count = (np.bincount(label, part.ravel(), len(shapes) + 1)[1:] for part in parts)
        wide_total, wide_count = (_box_sums(part, grid, boxes) for part in parts)
        is_known = count * abs(grid.transform.determinant) >= _LEAST_KNOWN * shapely.area(shapes)
        own[name] = total / np.where(is_known & (count > 0), count, np.nan)
        around[name] = (wide_total - total) / np.where(
            wide_count > count, wide_count - count, np.nan
        )
    table = own | {f"around_{name}": values for name, values in around.items()}
    if "floor_area_density" in own:
        table["mean_floors"] = own["floor_area_density"] / np.maximum(own["building_density"], 1e-9)
    hub = grid.corners.mean(axis=0) if centre is None else project(centre[None], WGS84, grid.crs)[0]
    table |= {
        "area_m2": shapely.area(shapes).round(1),
        "from_centre_m": np.hypot(*(middles - hub).T),
    }
    columns = {name: table[name] for name in ("temperature_c", *FACTORS) if name in table}
    uses = (
        np.full(len(shapes), "all", object)
        if uses is None
        else np.where(uses == "", "unknown", uses)
    )
    return gpd.GeoDataFrame(
        {"plot": np.arange(1, len(shapes) + 1), "land_use": uses, **columns},
        geometry=shapes,
        crs=grid.crs,
    ).dropna()


def _layers(ground: Ground) -> tuple[Grid, dict[str, Floats]]:
    """Where the temperature is, in cells as fine as the land cover's."""
    if not ground.classes or set(ground.classes) - {"building", "green"}:
        raise InputError(
            "classes must say which codes are building, green or both, such as { building = [3], green = [1, 2] }."
        )
    if ground.heights and "building" not in ground.classes:
        raise ground.heights.error(
            "heights are used only for buildings. Give the class building, or leave them out."
        )
    with open_mosaic(ground.temperature) as heat, open_mosaic(ground.land_cover) as whole:
        area = (heat.grid.corners, heat.grid.crs)
        grid = whole.around(*area).grid
    if grid.crs != metric_crs(grid.corners, grid.crs) or grid.transform.e > 0:
        grid = Grid.over(grid.corners, grid.crs, grid.cell_m)
    if grid.size > _MOST_CELLS:
        raise LimitError(
            f"{ground.land_cover.name}: {_MOST_CELLS:,} cells of it can be used. Crop the temperature to the city."
        )
    cover = read_raster(ground.land_cover, area)
    shares = {
        name: grid.resample(member)
        for name, member in members(cover, ground.classes, ground.land_cover)
    }
    names = {"building": "building_density", "green": "green_share"}
    layers = {"temperature_c": read_onto(grid, ground.temperature, quantity=TEMPERATURE)}
    layers |= {names[name]: share for name, share in shares.items()}
    if ground.heights:
        heights_m = read_onto(grid, ground.heights, quantity=HEIGHT)
        if np.nanmax(heights_m) > _TALLEST_M or np.nanmedian(heights_m) > 100:
            raise ground.heights.error(
                "heights above the ground in metres are needed here. For other units, give unit."
            )
        layers["floor_area_density"] = np.where(
            shares["building"] == 0, 0, shares["building"] * np.maximum(heights_m / _FLOOR_M, 1)
        )
    if ground.water_vapour:
        layers["water_vapour"] = read_onto(grid, ground.water_vapour, quantity=_WATER_VAPOUR)
    return grid, layers


def _cells(grid: Grid, size_m: float) -> Objects:
    cells = Grid.within(grid.corners.min(axis=0), grid.corners.max(axis=0), grid.crs, size_m)
    if cells.size > MAX_PLOTS:
        raise LimitError(
            f"That makes {cells.size:,} plots, and {MAX_PLOTS:,} are allowed. Raise plot_size_m."
        )
    return np.asarray(
        shapely.box(*(cells.middles() - size_m / 2).T, *(cells.middles() + size_m / 2).T)
    )


def _read_plots(
    source: Source, grid: Grid, *, required: bool = False
) -> tuple[Objects, Objects | None]:
    features = read_features(source).require("polygons")
    if len(features.table) > MAX_PLOTS:
        raise LimitError(f"{source.name}: it may have {MAX_PLOTS:,} polygons.")
    has_use = required or source.column or features.table.find("land_use")
    return features.to(grid.crs), features.table.text(source.column or "land_use").to_numpy(
        object
    ) if has_use else None


def _box_sums(layer: Floats, grid: Grid, boxes: Floats) -> Floats:
    running = np.pad(layer.cumsum(axis=0, dtype=float).cumsum(axis=1), [(1, 0), (1, 0)])
    (left, bottom), (right, top) = (
        ~grid.transform @ tuple(corner) for corner in (boxes[:2], boxes[2:])
    )
    top, bottom, left, right = (
        np.clip(np.round(at), 0, grid.shape[axis]).astype(int)
        for at, axis in ((top, 0), (bottom, 0), (left, 1), (right, 1))
    )
    return np.asarray(
        running[bottom, right] - running[top, right] - running[bottom, left] + running[top, left]
    )
