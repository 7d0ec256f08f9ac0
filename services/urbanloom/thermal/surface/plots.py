"""The planning factors of Zhao, Li and Chai (2021), for each plot or square of a grid."""

import geopandas as gpd
import numpy as np
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.cover import Classes, members
from urbanloom.city.layers import SHARE, Layer, LayerStack
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.rasters.reading import read_onto, read_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, read_features
from urbanloom.formats.units import HEIGHT, TEMPERATURE, Quantity
from urbanloom.spatial.crs import WGS84, metric_crs, project
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.rasterising import burn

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
_FACTOR_OF_CLASS = {"building": "building_density", "green": "green_share"}
_MOST_CELLS = 100_000_000
_FLOOR_M = 3.0
# Heights beyond these are not those of buildings in metres.
_TALLEST_M = 830
_GREATEST_MEDIAN_M = 100
_LEAST_SHARE_KNOWN = 0.8
_WATER_VAPOUR = Quantity("a column of water vapour", "cm", 0, 12)


def read_surface_layers(
    temperature: Source,
    land_cover: Source,
    classes: Classes,
    heights: Source | None = None,
    water_vapour: Source | None = None,
) -> LayerStack:
    """Read the rasters where the temperature is, in cells as fine as the land cover's.

    Args:
        temperature: Of the surface.
        land_cover: Class codes.
        classes: The codes of building, of green, or of both.
        heights: Above the ground. A building has a floor for every 3 m, and at least one.
        water_vapour: The column of precipitable water.

    Returns:
        temperature_c, and as far as the inputs allow building_density, green_share,
        floor_area_density and water_vapour.
    """
    if not classes or not set(classes) <= set(_FACTOR_OF_CLASS):
        raise InputError(
            "classes must say which codes are building, green or both, "
            "such as { building = [3], green = [1, 2] }."
        )
    if heights and "building" not in classes:
        raise heights.error(
            "heights are used only for buildings. Give the class building, or leave them out."
        )

    with open_mosaic(temperature) as heat, open_mosaic(land_cover) as whole_cover:
        area = (heat.grid.corners, heat.grid.crs)
        grid = whole_cover.around(*area).grid
    runs_northward = grid.transform.e > 0
    if runs_northward or grid.crs != metric_crs(grid.corners, grid.crs):
        grid = Grid.over(grid.corners, grid.crs, grid.cell_m)
    if grid.size > _MOST_CELLS:
        raise LimitError(
            f"{land_cover.name}: {_MOST_CELLS:,} cells of it can be used. "
            "Crop the temperature to the city."
        )

    layers = {}
    for name, mask in members(read_raster(land_cover, area), classes, land_cover):
        layers[_FACTOR_OF_CLASS[name]] = Layer(grid.resample(mask), SHARE)
    layers["temperature_c"] = _read_layer(temperature, grid, TEMPERATURE)
    if heights:
        layers["floor_area_density"] = _floor_area(heights, grid, layers["building_density"].values)
    if water_vapour:
        layers["water_vapour"] = _read_layer(water_vapour, grid, _WATER_VAPOUR)
    return LayerStack(grid, layers)


def measure_plots(
    layers: LayerStack,
    plots: Source | None = None,
    land_use: Source | None = None,
    *,
    plot_size_m: float = 100,
    surroundings_m: float = 100,
    centre: Floats | None = None,
) -> gpd.GeoDataFrame:
    """Average each layer over each plot, and over its surroundings.

    Args:
        layers: From `read_surface_layers`.
        plots: Polygons, which may have a column land_use. By default they are squares.
        land_use: Polygons with a column land_use. A plot takes the one at its centroid.
        plot_size_m: The side of those squares.
        surroundings_m: How far the surroundings reach beyond a plot's bounds.
        centre: The longitude and latitude of the city's centre. By default it is the map's middle.

    Returns:
        The plots that have every layer over 80% of their area. The columns are plot, land_use,
        temperature_c, and those of FACTORS that the layers allow.
    """
    grid = layers.grid
    shapes, uses = _read_plots(plots, grid) if plots else (_squares(grid, plot_size_m), None)
    centroids = shapely.get_coordinates(shapely.centroid(shapes))
    if land_use:
        uses = _land_use_at(centroids, land_use, grid)

    plot_numbers = np.arange(1, len(shapes) + 1)
    plot_of_cell = burn(shapes, plot_numbers.tolist(), grid, "int32").ravel()
    measures = _zonal_means(layers, shapes, plot_of_cell, surroundings_m)
    if "floor_area_density" in measures:
        built = np.maximum(measures["building_density"], 1e-9)
        measures["mean_floors"] = measures["floor_area_density"] / built

    if centre is None:
        centre_xy = grid.corners.mean(axis=0)
    else:
        centre_xy = project(centre[None], WGS84, grid.crs)
    east_m, north_m = (centroids - centre_xy).T
    measures["from_centre_m"] = np.hypot(east_m, north_m)
    measures["area_m2"] = shapely.area(shapes).round(1)

    columns = {
        "plot": plot_numbers,
        "land_use": "all" if uses is None else np.where(uses == "", "unknown", uses),
        **{name: measures[name] for name in ("temperature_c", *FACTORS) if name in measures},
    }
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=grid.crs).dropna()


def _read_layer(source: Source, grid: Grid, quantity: Quantity) -> Layer:
    return Layer(read_onto(grid, source, quantity=quantity), quantity.unit)


def _floor_area(heights: Source, grid: Grid, built_share: Floats) -> Layer:
    heights_m = read_onto(grid, heights, quantity=HEIGHT)
    if np.nanmax(heights_m) > _TALLEST_M or np.nanmedian(heights_m) > _GREATEST_MEDIAN_M:
        raise heights.error(
            "heights above the ground in metres are needed here. For other units, give unit."
        )
    floors = np.maximum(heights_m / _FLOOR_M, 1)
    # Where nothing is built, a missing height does not matter.
    return Layer(np.where(built_share == 0, 0, built_share * floors), "m²/m²")


def _squares(grid: Grid, size_m: float) -> Objects:
    squares = Grid.within(grid.corners.min(axis=0), grid.corners.max(axis=0), grid.crs, size_m)
    if squares.size > MAX_PLOTS:
        raise LimitError(
            f"That makes {squares.size:,} plots, and {MAX_PLOTS:,} are allowed. Raise plot_size_m."
        )
    x, y = squares.middles().T
    half_m = size_m / 2
    return np.asarray(shapely.box(x - half_m, y - half_m, x + half_m, y + half_m))


def _read_polygons(source: Source) -> Features:
    features = read_features(source).require("polygons")
    if len(features.table) > MAX_PLOTS:
        raise LimitError(f"{source.name}: it may have {MAX_PLOTS:,} polygons.")
    return features


def _land_uses(features: Features) -> Objects:
    column = features.table.source.column or "land_use"
    return np.asarray(features.table.text(column).to_numpy(object))


def _read_plots(source: Source, grid: Grid) -> tuple[Objects, Objects | None]:
    """The polygons, and their land uses if the file has any."""
    features = _read_polygons(source)
    has_uses = source.column or features.table.find("land_use")
    return features.to(grid.crs), _land_uses(features) if has_uses else None


def _land_use_at(xy: Floats, source: Source, grid: Grid) -> Objects:
    zones = _read_polygons(source)
    tree = shapely.STRtree(zones.to(grid.crs))
    point, zone = tree.query(shapely.points(xy), predicate="intersects")
    uses = np.full(len(xy), "", object)
    uses[point] = _land_uses(zones)[zone]
    return uses


def _zonal_means(
    layers: LayerStack, shapes: Objects, plot_of_cell: Ints, surroundings_m: float
) -> dict[str, Floats]:
    """Each layer's mean in each plot, and as around_NAME in the rest of a box around the plot."""
    grid = layers.grid
    boxes = shapely.bounds(shapes) + surroundings_m * np.array([-1, -1, 1, 1])
    least_known_m2 = _LEAST_SHARE_KNOWN * shapely.area(shapes)

    def plot_sums(values: Floats | Bools) -> Floats:
        # The cells that lie in no plot have the number 0.
        return np.bincount(plot_of_cell, values.ravel(), len(shapes) + 1)[1:].astype(float)

    means: dict[str, Floats] = {}
    for name, layer in layers.layers.items():
        values = np.nan_to_num(layer.values)
        has_value = layer.known
        total = plot_sums(values)
        count = plot_sums(has_value)
        is_known = (count > 0) & (count * abs(grid.transform.determinant) >= least_known_m2)
        means[name] = total / np.where(is_known, count, np.nan)

        total_around = _box_sums(values, grid, boxes) - total
        count_around = _box_sums(has_value, grid, boxes) - count
        means[f"around_{name}"] = total_around / np.where(count_around > 0, count_around, np.nan)
    return means


def _box_sums(values: Floats | Bools, grid: Grid, boxes: Floats) -> Floats:
    """Sums over boxes of west, south, east and north, from a summed-area table."""
    summed = np.pad(values.cumsum(axis=0, dtype=float).cumsum(axis=1), [(1, 0), (1, 0)])

    def nearest_corners(xy: Floats) -> Ints:
        positions = np.column_stack(grid.positions(xy, grid.crs))
        return np.asarray(np.clip(np.round(positions), 0, grid.shape).astype(int).T)

    south_west, north_east = np.hsplit(boxes, 2)
    bottom, left = nearest_corners(south_west)
    top, right = nearest_corners(north_east)
    sums = summed[bottom, right] - summed[top, right] - summed[bottom, left] + summed[top, left]
    return np.asarray(sums)
