"""What covers the invented town, and an aerial image of it."""

from pathlib import Path

import numpy as np
import shapely
from rasterio.features import rasterize
from scipy.ndimage import gaussian_filter

from urbanloom.arrays import Floats, Ints
from urbanloom.demo import town
from urbanloom.formats.rasters.writing import writing_raster

CLASSES = {"building": 1, "road": 2, "tree": 3, "grass": 4, "water": 5}
GRID = town.grid(1)
# By class code: red, green and blue, and how much the brightness varies from pixel to pixel in %.
_COLOURS = np.array(
    [(0, 0, 0), (186, 104, 82), (128, 128, 132), (52, 88, 50), (132, 158, 92), (48, 84, 118)]
)
_GRAIN_PCT = np.array([0, 5, 3, 16, 6, 2])
_LABELLED_COLUMNS = 420
_SETBACK_M = 15
_ROAD_HALF_WIDTH_M = 3.5
_BANK_M = 30


def cover() -> Ints:
    """The class code of each cell: woods and lawns, with houses, roads and the river over them."""
    random = np.random.default_rng(3)
    leafiness = _patches(random, 45)
    density = _patches(random, 70)
    is_tree = leafiness + 0.35 * _patches(random, 4) > 0.35
    codes = np.where(is_tree, CLASSES["tree"], CLASSES["grass"]).astype(np.uint8)

    plots = _plots()
    is_built_up = (density - 0.7 * leafiness).ravel()[GRID.cells(plots, GRID.crs)] > -0.3
    plots = plots[is_built_up]
    half_widths_m = random.uniform(6, 9, len(plots))
    houses = shapely.buffer(shapely.points(plots), half_widths_m, cap_style="square")

    shapes = [(house, CLASSES["building"]) for house in houses]
    for way in town.ways():
        street = shapely.LineString([town.xy(corner) for corner in way.corners])
        shapes.append((street.buffer(_ROAD_HALF_WIDTH_M), CLASSES["road"]))
    rasterize(shapes, out=codes, transform=GRID.transform)

    codes[town.inland_m(GRID.middles()).reshape(GRID.shape) < -_BANK_M] = CLASSES["water"]
    return codes


def write_image(codes: Ints, path: Path, seed: int = 0) -> None:
    """An aerial image of a map of classes, with patchy light, blur and the sensor's noise."""
    random = np.random.default_rng(seed)
    light = 1 + 0.05 * _patches(random, 25)
    texture = 1 + _GRAIN_PCT[codes] / 100 * _patches(random, 1)
    bands = np.moveaxis(_COLOURS[codes], -1, 0) * (light * texture)
    blurred = gaussian_filter(bands, (0, 0.6, 0.6))
    image = blurred + random.normal(0, 2, blurred.shape)
    with writing_raster(["red", "green", "blue"], GRID, path, dtype="uint8", nodata=0) as file:
        file.write(image.clip(1, 255).astype(np.uint8))


def write_labels(codes: Ints, path: Path) -> None:
    """Only the west end, as a user would have."""
    labels = codes.copy()
    labels[:, _LABELLED_COLUMNS:] = 0
    with writing_raster(["class"], GRID, path, dtype="uint8", nodata=0) as file:
        file.write(labels, 1)


def share_around(codes: Ints, name: str, reach_m: float, xy: Floats) -> Floats:
    """The share of a class around each point (n, 2), with Gaussian weights."""
    shares = gaussian_filter((codes == CLASSES[name]).astype(np.float32), reach_m / 2)
    return np.asarray(shares.ravel()[GRID.cells(xy, GRID.crs)])


def _plots() -> Floats:
    """The middles of the building plots, on both sides of every terrace."""
    plots = []
    for corner in town.CORNERS:
        for north_m in (-_SETBACK_M, _SETBACK_M):
            plots.append(town.xy(corner) + np.array([0, north_m]))
    return np.array(plots)


def _patches(random: np.random.Generator, size_m: float) -> Floats:
    """A smooth random field with a standard deviation of 1."""
    field = gaussian_filter(random.standard_normal(GRID.shape, np.float32), size_m)
    return np.asarray(field / field.std())
