"""The features of Zambelli (2015): statistics of bands, ratios and textures, and shape."""

from itertools import permutations

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.landcover.features.layers import RATIO_OFFSET, Layers
from urbanloom.landcover.features.shape import ellipse_features
from urbanloom.landcover.features.zonal import shape_sums
from urbanloom.landcover.image_settings import VISIBLE, ImageSettings
from urbanloom.landcover.segmentation.hierarchy import Segmentation
from urbanloom.landcover.zambelli.statistics import STATISTICS, zonal_statistics
from urbanloom.landcover.zambelli.texture import GREY_LEVELS, TEXTURES, haralick_textures


def zambelli_features(
    image: Floats, segmentation: Segmentation, settings: ImageSettings
) -> dict[str, Floats]:
    """Measures each object as in Zambelli (2015), chapter 4.

    There are twenty statistics of each band, of six ratios of the visible bands and of six
    textures, and seven features of shape. That makes 307 for an RGB image.

    Args:
        image: Without gaps, (bands, rows, columns).
        segmentation: Its objects.
        settings: What its bands are. They must include red, green and blue.

    Returns:
        Features by name, each with a value for each object.
    """
    features = {}
    for layer, values in _layers(image, settings):
        table = zonal_statistics(segmentation.labels, values, len(segmentation))
        for statistic, column in zip(STATISTICS, table.T, strict=True):
            features[f"{layer}_{statistic}"] = column

    area = segmentation.objects.pixels
    shape = shape_sums(segmentation.labels, len(segmentation))
    top, left, bottom, right = segmentation.objects.box.T
    features["area"] = area
    features["perimeter"] = shape.perimeter
    features["compactness"] = shape.perimeter / (2 * np.sqrt(np.pi * area))
    features["fractal_dimension"] = 2 * np.log(shape.perimeter) / np.log(np.maximum(area, 2))
    features["box_fill"] = area / ((bottom - top + 1) * (right - left + 1))
    return features | ellipse_features(area, shape)


def _layers(image: Floats, settings: ImageSettings) -> Layers:
    yield from zip(settings.bands, image, strict=True)

    normalised = settings.normalised(image)
    for one, other in permutations(VISIBLE, 2):
        numerator = normalised[settings.bands.index(one)] + RATIO_OFFSET
        denominator = normalised[settings.bands.index(other)] + RATIO_OFFSET
        yield f"{one}_to_{other}", numerator / denominator

    weights = np.array(settings.principal_component, np.float32)
    component = np.tensordot(weights, normalised[settings.spectral_bands], 1)
    grey = np.minimum(component * GREY_LEVELS, GREY_LEVELS - 1)
    yield from zip(TEXTURES, haralick_textures(grey), strict=True)
