"""The default features, which describe an object, its two parents and its neighbours."""

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.landcover.features.layers import derived_layers
from urbanloom.landcover.features.shade import shade_features
from urbanloom.landcover.features.shape import ellipse_features
from urbanloom.landcover.features.zonal import ShapeSums, ValueSums, shape_sums, value_sums
from urbanloom.landcover.image_settings import ImageSettings
from urbanloom.landcover.segmentation.hierarchy import LEVELS, Segmentation

_EDGE_HARMONICS = ("cos2", "sin2", "cos4", "sin4")


def context_features(
    image: Floats, segmentation: Segmentation, settings: ImageSettings
) -> dict[str, Floats]:
    """Measures colour, texture, height, shape and shade, at each level of the segmentation.

    The pixels are summed once, over the objects, and those sums are pooled for their parents.

    Args:
        image: Without gaps, (bands, rows, columns).
        segmentation: Its objects.
        settings: What its bands are.

    Returns:
        Features by name, each with a value for each object.
    """
    features: dict[str, Floats] = {}
    sums = {}
    for name, layer in derived_layers(image, settings):
        sums[name] = value_sums(segmentation.labels, layer, len(segmentation))
        if name == "brightness":
            features |= shade_features(layer, segmentation)
    harmonics = [sums.pop(name).total for name in _EDGE_HARMONICS]
    shape = shape_sums(segmentation.labels, len(segmentation))

    for level, group in zip(LEVELS, segmentation.groups, strict=True):
        of_level = _describe_regions(group, segmentation.objects.pixels, sums, harmonics, shape)
        features |= {f"{level}_{name}": values for name, values in of_level.items()}
    return features | _contrast_with_neighbours(segmentation, sums)


def _describe_regions(
    group: Ints,
    pixels: Floats,
    sums: dict[str, ValueSums],
    harmonics: list[Floats],
    shape: ShapeSums,
) -> dict[str, Floats]:
    """For each object, the features of the region that it is part of at one level."""

    def pooled(values: Floats) -> Floats:
        return np.bincount(group, values)[group].astype(float)

    area = pooled(pixels)
    features: dict[str, Floats] = {}
    for name, layer in sums.items():
        mean = pooled(layer.total) / area
        features[name] = mean
        features[f"{name}_std"] = _std(mean, pooled(layer.squares) / area)

    cos2, sin2, cos4, sin4 = (pooled(total) / area for total in harmonics)
    features["parallel_edges"] = np.hypot(cos2, sin2)
    features["square_edges"] = np.hypot(cos4, sin4)
    features["log_area"] = np.log(area)
    return features | ellipse_features(area, ShapeSums(*map(pooled, shape)))


def _contrast_with_neighbours(
    segmentation: Segmentation, sums: dict[str, ValueSums]
) -> dict[str, Floats]:
    """Each neighbour counts by the border that it shares."""
    adjacency = segmentation.adjacency(segmentation.objects.border)
    border = adjacency.sum(axis=1)

    def mean_of_neighbours(values: Floats) -> Floats:
        """An object without neighbours keeps its own value."""
        return np.asarray(
            np.divide(adjacency @ values, border, out=values.copy(), where=border > 0)
        )

    features: dict[str, Floats] = {}
    for name, layer in sums.items():
        object_mean = layer.total / segmentation.objects.pixels
        around = mean_of_neighbours(object_mean)
        features[f"{name}_over_neighbours"] = object_mean - around
        features[f"neighbours_{name}_std"] = _std(around, mean_of_neighbours(object_mean**2))
    return features


def _std(mean: Floats, mean_square: Floats) -> Floats:
    return np.asarray(np.sqrt(np.maximum(mean_square - mean**2, 0)))
