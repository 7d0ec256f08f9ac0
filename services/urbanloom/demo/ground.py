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
_COLOURS = np.array(
    [(0, 0, 0), (186, 104, 82), (128, 128, 132), (52, 88, 50), (132, 158, 92), (48, 84, 118)]
)
_GRAIN = np.array([0, 5, 3, 16, 6, 2])
_LABELLED_COLUMNS = 420


def cover() -> Ints:
    random, xy = np.random.default_rng(3), GRID.middles()
    leafy, dense = (_patches(random, size) for size in (45, 70))
    codes = np.where(
        leafy + 0.35 * _patches(random, 4) > 0.35, CLASSES["tree"], CLASSES["grass"]
    ).astype(np.uint8)
    streets = [
        shapely.LineString([town.xy(corner) for corner in way.corners]) for way in town.ways()
    ]
    plots = np.array(
        [
            town.xy((terrace, along)) + np.array([0, side])
            for terrace, along in town.CORNERS
            for side in (-15, 15)
        ]
    )
    plots = plots[(dense - 0.7 * leafy).ravel()[GRID.cells(plots, GRID.crs)] > -0.3]
    drawn = [
        (house, CLASSES["building"])
        for house in shapely.buffer(
            shapely.points(plots), random.uniform(6, 9, len(plots)), cap_style="square"
        )
    ]
    rasterize(
        [*drawn, *((street.buffer(3.5), CLASSES["road"]) for street in streets)],
        out=codes,
        transform=GRID.transform,
    )
    return np.where(town.inland_m(xy).reshape(GRID.shape) < -30, CLASSES["water"], codes).astype(
        np.uint8
    )


def write_image(codes: Ints, path: Path, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    light = (1 + 0.05 * _patches(random, 25)) * (1 + _GRAIN[codes] / 100 * _patches(random, 1))
    colours = gaussian_filter(np.moveaxis(_COLOURS[codes], -1, 0) * light, (0, 0.6, 0.6))
    with writing_raster(["red", "green", "blue"], GRID, path, dtype="uint8", nodata=0) as file:
        file.write((colours + random.normal(0, 2, colours.shape)).clip(1, 255).astype(np.uint8))


def write_labels(codes: Ints, path: Path) -> None:
    """Only the west end, as a user would have."""
    with writing_raster(["class"], GRID, path, dtype="uint8", nodata=0) as file:
        file.write(codes * (np.arange(GRID.shape[1]) < _LABELLED_COLUMNS).astype(np.uint8), 1)


def share_around(codes: Ints, name: str, reach_m: float, xy: Floats) -> Floats:
    return np.asarray(
        gaussian_filter((codes == CLASSES[name]).astype(np.float32), reach_m / 2).ravel()[
            GRID.cells(xy, GRID.crs)
        ]
    )


def _patches(random: np.random.Generator, size_m: float) -> Floats:
    field = gaussian_filter(random.standard_normal(GRID.shape, np.float32), size_m)
    return np.asarray(field / field.std())
