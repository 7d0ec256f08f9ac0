"""Labelled objects to learn from, out of images or a table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.stats.qmc import LatinHypercube

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.cover import Classes
from urbanloom.errors import InputError, some
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.landcover.confusion import Confusion
from urbanloom.landcover.labels import class_column, open_labels, unknown_values
from urbanloom.landcover.legend import Legend
from urbanloom.landcover.recipe import HEIGHT, Recipe, make_recipe
from urbanloom.landcover.segmentation import LEVELS
from urbanloom.landcover.tiles import TILE_PX, Tile
from urbanloom.spatial.crs import place, project

# Each tile is learnt again as others might have photographed and cut it. These are the greatest changes, as logarithms.
_BAND_GAIN, _COMMON_GAIN, _HEIGHT_GAIN, _SCALE_CHANGE = 0.2, 0.1, 0.35, 0.7
_MOST_VARIANTS, _VARIANT_PIXELS, _MOST_OBJECTS = 7, 42_000_000, 600_000
_NOT_FEATURES = ("id", "fid", "x", "y", "lat", "lon", "confidence", "predicted", *LEVELS)


@dataclass(frozen=True)
class Lessons:
    legend: Legend
    recipe: Recipe | None
    columns: list[str]
    features: Floats
    counts: Floats  # Objects by classes: labelled pixels, or 1 for a row of a table.
    is_original: Bools  # Not from a variant of an image.
    xy: Floats | None
    warnings: list[str]

    def __post_init__(self) -> None:
        if len(found := np.unique(self.truth)) < 2:
            names = some(self.legend.names[number] for number in found)
            raise InputError(
                f"There must be labels of two classes or more, but there are only those of {names}."
            )

    @property
    def truth(self) -> Ints:
        return np.asarray(self.counts.argmax(axis=1))

    def scored(self, predicted: Ints) -> Confusion:
        return Confusion.of(
            self.legend.names, self.counts[self.is_original], predicted[self.is_original]
        )


def from_images(
    examples: Sequence[tuple[Source, Source]],
    classes: Classes,
    seed: int,
    progress: Callable[[float], None],
    **options: Any,
) -> Lessons:
    """`options` are for the recipe."""
    with ExitStack() as stack:
        images = [stack.enter_context(open_mosaic(image)) for image, _ in examples]
        labels = [
            stack.enter_context(open_labels(own, image.grid.crs))
            for (_, own), image in zip(examples, images, strict=True)
        ]
        legend = Legend.of(classes, set[str]().union(*(own.values for own in labels)))
        if "class_0" in legend.names and not classes:
            raise InputError(
                'The labels hold 0. If it means no label, give missing = ["0"]; if it is a class, give classes.'
            )
        warnings = [
            warning for own in labels for warning in unknown_values(own.source, own.values, legend)
        ]
        recipe, random, work = make_recipe(images, **options), np.random.default_rng(seed), []
        for image, own in zip(images, labels, strict=True):
            windows = [
                window
                for window in image.windows(TILE_PX)
                if own.on(image.grid.part(window), legend).max() >= 0
            ]
            if not windows:
                raise own.source.error(
                    f"no label lies on {image.source.name}, which is around "
                    f"{place(image.grid.corners, image.grid.crs)}. "
                    "Is it the right file, and is its crs right?"
                )
            work += [(image, own, window) for window in windows]
        pixels = sum(window.width * window.height for *_, window in work)
        variants, parts = int(np.clip(_VARIANT_PIXELS // pixels, 1, _MOST_VARIANTS)), []
        for done, (image, own, window) in enumerate(work):
            progress(done / len(work))
            if (original := Tile.read(image, window, recipe)).is_blank:
                continue
            truth = own.on(original.grid, legend)
            for number, tile in enumerate(_with_variants(original, variants, random)):
                counts = _label_counts(tile, truth, len(legend.names))
                labelled = random.permutation(np.flatnonzero(tile.owned & counts.any(axis=1)))
                chosen = np.sort(labelled[: _MOST_OBJECTS // len(work) // (variants + 1)])
                xy = project(tile.middles[chosen], image.grid.crs, images[0].grid.crs)
                parts.append(
                    (
                        tile.features.to_numpy()[chosen],
                        counts[chosen],
                        np.full(len(chosen), not number),
                        xy,
                    )
                )
    if not sum(len(part[0]) for part in parts):
        raise InputError("The images have no data where the labels are.")
    features, counts, is_original, xy = map(np.concatenate, zip(*parts, strict=True))
    return Lessons(
        legend, recipe, list(tile.features.columns), features, counts, is_original, xy, warnings
    )


def from_table(source: Source, classes: Classes) -> Lessons:
    table = read_table(source)
    values = class_column(table)
    legend = Legend.of(classes, set(values) - {""})
    warnings, numbers = unknown_values(source, set(values) - {""}, legend), legend.numbers()
    truth = np.array([numbers.get(value, -1) for value in values])
    table, others = (
        table.rows(truth >= 0),
        {table.require(source.column or "class"), *map(table.find, _NOT_FEATURES)},
    )
    columns = [
        name for name in table.frame.columns if name not in others and table.is_numeric(name)
    ]
    if not columns:
        raise source.error("it has no columns of numbers to learn from.")
    xy = (
        shapely.get_coordinates(shapely.centroid(table.frame.geometry))
        if isinstance(table.frame, gpd.GeoDataFrame)
        else None
    )
    if xy is None or len(xy) < len(table) or not np.ptp(xy, axis=0).any():
        xy = None
        warnings.append(
            "The rows have no places, so the folds are random. Neighbours in different folds flatter the scores."
        )
    counts = np.eye(len(legend.names))[truth[truth >= 0]]
    return Lessons(
        legend,
        None,
        columns,
        feature_columns(table, columns).to_numpy(),
        counts,
        np.ones(len(counts), bool),
        xy,
        warnings,
    )


def feature_columns(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: table.numbers(name) for name in columns})


def _label_counts(tile: Tile, truth: Ints, classes: int) -> Floats:
    both = (truth >= 0) & (tile.segments.labels >= 0)
    cells = tile.segments.labels[both].astype(np.int64) * classes + truth[both]
    return (
        np.bincount(cells, minlength=len(tile.segments) * classes)
        .reshape(-1, classes)
        .astype(float)
    )


def _with_variants(tile: Tile, count: int, random: np.random.Generator) -> Iterator[Tile]:
    """The tile, and then variants. Each change covers its range evenly, which a few free draws would not."""
    yield tile
    reach = [
        _SCALE_CHANGE,
        _COMMON_GAIN,
        *(_HEIGHT_GAIN if name == HEIGHT else _BAND_GAIN for name in tile.recipe.bands),
    ]
    for scale, common, *gains in np.exp(
        (2 * LatinHypercube(len(reach), rng=random).random(count) - 1) * reach
    ):
        image = tile.image * (common * np.array(gains)).astype(np.float32)[:, None, None]
        yield replace(
            tile, image=image, recipe=replace(tile.recipe, scale=float(tile.recipe.scale * scale))
        )
