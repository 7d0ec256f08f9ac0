"""Real aerial tiles, and a generated scene whose classes are known."""

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

from tests.heat import read_tif, write_tif

FLAIR_CLASSES = {
    "building": [1, 18],
    "ground": [2, 3, 4, 12, 14, 15, 19],
    "water": [5, 13],
    "tree": [6, 7, 8, 16, 17],
    "grass": [9, 10, 11],
}
BANDS = ["red", "green", "blue", "infrared", "height"]
TRAIN, TEST = (
    ("train_houses", "train_retail", "train_pond"),
    ("test_houses", "test_carpark", "test_othertown"),
)
SCENE_CLASSES = {"roof": [1], "tree": [2], "grass": [3]}


def flair(shared, name):
    folder = shared / "data/landcover/flair_herault"
    return {"image": folder / f"{name}.tif", "labels": folder / f"{name}_labels.tif"}


def casts(bands):
    """Gains for five bands: less red and green, and each of the first bands 15% either way."""
    return [
        np.array([0.85, 0.9, 1, 1, 1]),
        *(1 + change * np.eye(5)[band] for band in range(bands) for change in (-0.15, 0.15)),
    ]


def cast(values, gains):
    return np.clip(values * gains[: len(values), None, None], 0, 255).round().astype(np.uint8)


def rewritten(path, target, change):
    """An image in the same place, with other values."""
    with rasterio.open(path) as file:
        return write_tif(
            target, change(file.read()), file.res[0], file.crs, (file.bounds.left, file.bounds.top)
        )


def patchwork(shared, side, part="image"):
    """Real tiles side by side, turned and mirrored so that no two are alike."""
    tiles, count = (
        [read_tif(flair(shared, name)[part]) for name in (*TEST, "extra_sheds", *TRAIN)],
        -(-side // 768),
    )
    turned = [
        np.rot90(tiles[n % 7], n // 7, (1, 2))[:, :: (-1) ** (n // 28)] for n in range(count**2)
    ]
    return np.block([turned[row * count : (row + 1) * count] for row in range(count)])[
        :, :side, :side
    ]


def scene(seed, shape=(256, 320)):
    """Red, green, blue and infrared; and the codes."""
    random = np.random.default_rng(seed)
    codes = np.array([gaussian_filter(random.standard_normal(shape), 14) for _ in range(3)]).argmax(
        axis=0
    )
    colours = np.array([[170, 90, 80, 100], [50, 90, 50, 170], [120, 160, 90, 200]])[
        codes
    ].transpose(2, 0, 1)
    noise = random.standard_normal(colours.shape) * np.array([3, 12, 5])[codes]
    return np.clip(colours + noise, 1, 254).astype(np.uint8), (codes + 1).astype(np.uint8)
