"""Labelled objects to learn from, out of images or a table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window
from scipy.stats.qmc import LatinHypercube

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.cover import Classes
from urbanloom.errors import InputError, some
from urbanloom.formats.rasters.mosaic import Mosaic, open_mosaic
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.landcover.confusion import ConfusionMatrix
from urbanloom.landcover.image_settings import HEIGHT, ImageSettings, choose_settings
from urbanloom.landcover.labels import (
    Labels,
    class_column,
    labels_in_no_class,
    open_labels,
    warn_of_left_out,
)
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.segmentation.hierarchy import LEVELS
from urbanloom.landcover.tiles import TILE_PX, Tile
from urbanloom.spatial.crs import place, project

# Each tile is augmented with variants, as others might have photographed and segmented it.
# These are the greatest changes either way, as natural logarithms of their factors.
_LOG_SCALE_CHANGE = 0.7
_LOG_EXPOSURE_GAIN = 0.1
_LOG_BAND_GAIN = 0.2
_LOG_HEIGHT_GAIN = 0.35

_MAX_VARIANTS = 7
_MAX_VARIANT_PIXELS = 42_000_000
_MAX_OBJECTS = 600_000
_NOT_FEATURES = ("id", "fid", "x", "y", "lat", "lon", "confidence", "predicted", *LEVELS)


@dataclass(frozen=True)
class ObjectTrainingSet:
    """Labelled objects.

    Attributes:
        legend: Their classes.
        settings: How their images were segmented and measured. None for the rows of a table.
        columns: The names of the features.
        features: (objects, columns).
        label_counts: Each object's labelled pixels, (objects, classes). A row of a table has 1.
        is_original: False for an object from an augmented variant of an image.
        xy: Each object's centroid, (objects, 2), or None if they have no places.
        warnings: What the user should know about the labels.
    """

    legend: Legend
    settings: ImageSettings | None
    columns: list[str]
    features: Floats
    label_counts: Floats
    is_original: Bools
    xy: Floats | None
    warnings: list[str]

    def __post_init__(self) -> None:
        present = np.unique(self.classes)
        if len(present) < 2:
            names = some(self.legend.names[index] for index in present)
            raise InputError(
                f"There must be labels of two classes or more, but there are only those of {names}."
            )

    @property
    def classes(self) -> Ints:
        """The index of each object's majority class."""
        return np.asarray(self.label_counts.argmax(axis=1))

    def confusion(self, predicted: Ints) -> ConfusionMatrix:
        """Scores a class for each object, on the labelled pixels of the original objects."""
        original = self.is_original
        return ConfusionMatrix.of(
            self.legend.names, self.label_counts[original], predicted[original]
        )


class _LabelledWindow(NamedTuple):
    image: Mosaic
    labels: Labels
    window: Window


class _TileSample(NamedTuple):
    """The fields of ObjectTrainingSet, for the objects drawn from one tile."""

    features: Floats
    label_counts: Floats
    is_original: Bools
    xy: Floats


def from_images(
    examples: Sequence[tuple[Source, Source]],
    classes: Classes,
    seed: int,
    progress: Callable[[float], None],
    **options: Any,
) -> ObjectTrainingSet:
    """Segments and measures labelled images, and augmented variants of them.

    Args:
        examples: Each image with its labels.
        classes: The label codes of each class. If empty, each code or name is a class.
        seed: Of the augmentation, and of the choice among too many objects.
        progress: Called with the share of the tiles that is done.
        **options: `bands`, `features` and `scale`, for `choose_settings`.

    Returns:
        The objects that have labelled pixels.
    """
    with ExitStack() as files:
        images = [files.enter_context(open_mosaic(image)) for image, _ in examples]
        all_labels = [
            files.enter_context(open_labels(source, image.grid.crs))
            for (_, source), image in zip(examples, images, strict=True)
        ]
        legend, warnings = _legend_of(all_labels, classes)
        settings = choose_settings(images, **options)

        windows = []
        for image, labels in zip(images, all_labels, strict=True):
            windows += _labelled_windows(image, labels, legend)
        pixels = sum(part.window.width * part.window.height for part in windows)
        variants = int(np.clip(_MAX_VARIANT_PIXELS // pixels, 1, _MAX_VARIANTS))
        objects_per_tile = _MAX_OBJECTS // len(windows) // (variants + 1)

        random_stream = np.random.default_rng(seed)
        samples = []
        for done, (image, labels, window) in enumerate(windows):
            progress(done / len(windows))
            original = Tile.read(image, window, settings)
            if original.is_blank:
                continue
            true_class = labels.on(original.grid, legend)
            for tile in _with_variants(original, variants, random_stream):
                counts = _count_labels(tile, true_class, len(legend.names))
                labelled = np.flatnonzero(tile.starts_in_core & counts.any(axis=1))
                chosen = np.sort(random_stream.permutation(labelled)[:objects_per_tile])
                sample = _TileSample(
                    features=tile.features.to_numpy()[chosen],
                    label_counts=counts[chosen],
                    is_original=np.full(len(chosen), tile is original),
                    xy=project(tile.centroids[chosen], image.grid.crs, images[0].grid.crs),
                )
                samples.append(sample)

    if not any(len(sample.features) for sample in samples):
        raise InputError("The images have no data where the labels are.")
    features, label_counts, is_original, xy = map(np.concatenate, zip(*samples, strict=True))
    columns = list(tile.features.columns)
    return ObjectTrainingSet(
        legend, settings, columns, features, label_counts, is_original, xy, warnings
    )


def from_table(source: Source, classes: Classes) -> ObjectTrainingSet:
    """Reads objects that were measured elsewhere.

    Args:
        source: A row for each object, with a column class. Its columns of numbers are features.
        classes: The label codes of each class. If empty, each code or name is a class.

    Returns:
        The rows whose label is in a class.
    """
    table = read_table(source)
    labels = class_column(table)
    values = set(labels) - {""}
    legend = Legend.of(classes, values)
    warnings = warn_of_left_out(source, labels_in_no_class(source, values, legend))

    not_features = {table.require(source.column or "class"), *map(table.find, _NOT_FEATURES)}
    true_class = legend.indices_of(labels)
    is_labelled = true_class >= 0
    table = table.rows(is_labelled)
    columns = [name for name in table.frame if name not in not_features and table.is_numeric(name)]
    if not columns:
        raise source.error("it has no columns of numbers to learn from.")

    xy = _centroids(table)
    if xy is None:
        warnings.append(
            "The rows have no places, so the folds are random. "
            "Neighbours in different folds flatter the scores."
        )
    return ObjectTrainingSet(
        legend=legend,
        settings=None,
        columns=columns,
        features=feature_columns(table, columns).to_numpy(),
        label_counts=np.eye(len(legend.names))[true_class[is_labelled]],
        is_original=np.ones(len(table), bool),
        xy=xy,
        warnings=warnings,
    )


def feature_columns(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Reads some columns of a table as numbers."""
    return pd.DataFrame({name: table.numbers(name) for name in columns})


def _centroids(table: Table) -> Floats | None:
    """None unless every row has a place, and they are not all the same."""
    if not isinstance(table.frame, gpd.GeoDataFrame):
        return None
    xy: Floats = shapely.get_coordinates(shapely.centroid(table.frame.geometry))
    if len(xy) < len(table) or not np.ptp(xy, axis=0).any():
        return None
    return xy


def _legend_of(all_labels: Sequence[Labels], classes: Classes) -> tuple[Legend, list[str]]:
    """The legend, and warnings about labels that it leaves out."""
    legend = Legend.of(classes, set[str]().union(*(labels.values for labels in all_labels)))
    if "class_0" in legend.names and not classes:
        raise InputError(
            'The labels hold 0. If it means no label, give missing = ["0"]; '
            "if it is a class, give classes."
        )
    warnings = []
    for labels in all_labels:
        unknown = labels_in_no_class(labels.source, labels.values, legend)
        warnings += warn_of_left_out(labels.source, unknown)
    return legend, warnings


def _labelled_windows(image: Mosaic, labels: Labels, legend: Legend) -> list[_LabelledWindow]:
    windows = [
        _LabelledWindow(image, labels, window)
        for window in image.windows(TILE_PX)
        if labels.on(image.grid.part(window), legend).max() >= 0
    ]
    if not windows:
        raise labels.source.error(
            f"no label lies on {image.source.name}, which is around "
            f"{place(image.grid.corners, image.grid.crs)}. "
            "Is it the right file, and is its crs right?"
        )
    return windows


def _count_labels(tile: Tile, true_class: Ints, class_count: int) -> Floats:
    """Each object's pixels in each class, (objects, classes)."""
    objects = tile.segmentation.labels
    is_counted = (true_class >= 0) & (objects >= 0)
    cell = objects[is_counted].astype(np.int64) * class_count + true_class[is_counted]
    counts = np.bincount(cell, minlength=len(tile.segmentation) * class_count)
    return counts.reshape(-1, class_count).astype(float)


def _with_variants(tile: Tile, count: int, random_stream: np.random.Generator) -> Iterator[Tile]:
    """Yields the tile, and then variants with other gains and scales.

    A Latin hypercube covers each change's range evenly, which a few free draws would not.
    """
    yield tile

    settings = tile.settings
    band_limits = [
        _LOG_HEIGHT_GAIN if name == HEIGHT else _LOG_BAND_GAIN for name in settings.bands
    ]
    limits = [_LOG_SCALE_CHANGE, _LOG_EXPOSURE_GAIN, *band_limits]
    design = LatinHypercube(len(limits), rng=random_stream).random(count)
    for scale_factor, exposure_gain, *band_gains in np.exp((2 * design - 1) * limits):
        gains = (exposure_gain * np.array(band_gains)).astype(np.float32)
        rescaled = replace(settings, scale=float(settings.scale * scale_factor))
        yield replace(tile, image=tile.image * gains[:, None, None], settings=rescaled)
