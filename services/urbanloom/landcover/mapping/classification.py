"""Giving each object of a tile, or each row of a table, its class."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.landcover.labels import class_column
from urbanloom.landcover.segmentation.hierarchy import Segmentation
from urbanloom.landcover.tiles import Tile
from urbanloom.landcover.training.model import LandCoverModel
from urbanloom.landcover.training.training_set import feature_columns

NO_CLASS = 0
NO_CONFIDENCE = 255

_SMOOTHING_ITERATIONS = 8
_COLOUR_SCALE = 0.05
_SELF_WEIGHT = 0.1
_UNCERTAIN_SPACING_PX = 64
_MAX_NOVEL_SHARE = 0.25


@dataclass(frozen=True)
class PixelTotals:
    """Sums over the pixels of a map, so that those of its tiles add up.

    Attributes:
        by_class: The pixels in each class.
        confidence: The sum of each pixel's probability of its class.
        novel: The pixels in objects that are unlike those that the model learnt from.
    """

    by_class: Floats
    confidence: float
    novel: float

    def __add__(self, other: "PixelTotals") -> "PixelTotals":
        return PixelTotals(
            by_class=self.by_class + other.by_class,
            confidence=self.confidence + other.confidence,
            novel=self.novel + other.novel,
        )


@dataclass(frozen=True, eq=False)
class ClassifiedTile:
    """A tile whose objects have been classified.

    Attributes:
        model: What classified them.
        tile: The tile.
        probabilities: After smoothing, (objects, classes).
        is_novel: Whether each object is unlike those that the model learnt from.
    """

    model: LandCoverModel
    tile: Tile
    probabilities: Floats
    is_novel: Bools

    @classmethod
    def of(cls, model: LandCoverModel, tile: Tile) -> "ClassifiedTile":
        probabilities, is_novel = model.predict(tile.features)
        return cls(model, tile, smooth(probabilities, tile.segmentation), is_novel)

    def codes(self) -> Ints:
        """The code of the class of each pixel of the core."""
        codes = np.array(self.model.legend.codes, np.uint8)[self.probabilities.argmax(axis=1)]
        return self.tile.to_core_pixels(codes, NO_CLASS)

    def confidence_pct(self) -> Ints:
        """The probability of the class of each pixel of the core."""
        percent = np.round(100 * self.probabilities.max(axis=1)).astype(np.uint8)
        return self.tile.to_core_pixels(percent, NO_CONFIDENCE)

    def totals(self) -> PixelTotals:
        """Sums over the pixels of the core."""
        labels = self.tile.segmentation.labels[self.tile.core.toslices()]
        pixels = np.bincount(labels[labels >= 0], minlength=len(self.probabilities))
        class_count = len(self.model.legend.names)
        by_class = np.bincount(self.probabilities.argmax(axis=1), pixels, class_count)
        return PixelTotals(
            by_class=by_class.astype(float),
            confidence=float(pixels @ self.probabilities.max(axis=1)),
            novel=float(pixels[self.is_novel].sum()),
        )

    def polygons(self) -> gpd.GeoDataFrame:
        """The objects, with their classes and features."""
        predictions = _predictions(self.model, self.probabilities, self.is_novel)
        return self.tile.polygons(predictions.rename(columns={"predicted": "class"}))

    def most_uncertain(self, count: int) -> gpd.GeoDataFrame:
        """Chooses objects to label next, by margin sampling.

        They are those whose two likeliest classes are closest. At most one is taken from each
        square of 64 pixels, so that they differ.

        Args:
            count: The most objects to choose.

        Returns:
            A point in each, the least margin first, with an empty column class to fill in.
        """
        ranking = np.argsort(self.probabilities, axis=1)
        runner_up = ranking[:, -2]
        winner = ranking[:, -1]
        objects = np.arange(len(ranking))
        margin = self.probabilities[objects, winner] - self.probabilities[objects, runner_up]
        square_row, square_column = self.tile.segmentation.first_pixels // _UNCERTAIN_SPACING_PX

        table = _predictions(self.model, self.probabilities, self.is_novel).assign(
            runner_up=np.array(self.model.legend.names)[runner_up],
            margin=margin.round(4),
            row=square_row,
            column=square_column,
        )
        table = table[self.tile.starts_in_core].sort_values("margin", kind="stable")
        table = table.drop_duplicates(["row", "column"]).head(count).drop(columns=["row", "column"])
        table["class"] = ""
        points = [self.tile.point_inside(number) for number in table.index]
        return gpd.GeoDataFrame(table, geometry=points, crs=self.tile.grid.crs)


def smooth(probabilities: Floats, segmentation: Segmentation) -> Floats:
    """Lets each object lean towards neighbours of like colour, the more so if it is small.

    Eight times over, an object's probabilities become the weighted mean of those that it began
    with, of weight 0.1 √area, and its neighbours' current ones, each of weight
    border · exp(-|colour difference| / 0.05).

    Args:
        probabilities: (objects, classes).
        segmentation: The objects.

    Returns:
        The smoothed probabilities, in the same shape.
    """
    objects = segmentation.objects
    mean_colour = objects.colour_sums / objects.pixels[:, None]
    one, other = mean_colour[objects.pairs.T]
    similarity = np.exp(-np.linalg.norm(one - other, axis=1) / _COLOUR_SCALE)
    adjacency = segmentation.adjacency(objects.border * similarity)
    self_weight = _SELF_WEIGHT * np.sqrt(objects.pixels)[:, None]
    total_weight = self_weight + adjacency.sum(axis=1)[:, None]

    smoothed = probabilities
    for _ in range(_SMOOTHING_ITERATIONS):
        smoothed = (self_weight * probabilities + adjacency @ smoothed) / total_weight
    return smoothed


def classify_table(model: LandCoverModel, source: Source) -> tuple[pd.DataFrame, float | None]:
    """Classifies objects that were measured elsewhere.

    Args:
        model: The model.
        source: A row for each object, with the model's features and optionally a column class.

    Returns:
        The rows with the columns predicted, confidence and unlike added; and the accuracy on the
        rows that have a class, or None if none has.
    """
    table = read_table(source)
    probabilities, is_novel = model.predict(feature_columns(table, model.columns))

    accuracy = None
    if table.find(source.column or "class"):
        labels = class_column(table)
        is_right = model.legend.indices_of(labels) == probabilities.argmax(axis=1)
        if labels.any():
            accuracy = float(is_right[labels != ""].mean())

    predictions = _predictions(model, probabilities, is_novel)
    return table.frame.reset_index(drop=True).assign(**predictions), accuracy


def warn_of_novelty(novel_share: float) -> list[str]:
    """Gives a warning if much of what was classified is unlike what the model learnt from."""
    if not novel_share > _MAX_NOVEL_SHARE:
        return []
    return [
        f"{novel_share:.0%} of it is unlike what the model learnt from, so expect more errors. "
        "Label some of the uncertain objects, and train again."
    ]


def _predictions(model: LandCoverModel, probabilities: Floats, is_novel: Bools) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "predicted": np.array(model.legend.names)[probabilities.argmax(axis=1)],
            "confidence": probabilities.max(axis=1).round(4),
            "unlike": is_novel,
        }
    )
