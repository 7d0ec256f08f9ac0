"""Give each object of a tile its class."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.landcover.features import neighbours
from urbanloom.landcover.labels import class_column
from urbanloom.landcover.lessons import feature_columns
from urbanloom.landcover.model import Model
from urbanloom.landcover.segmentation import Segments
from urbanloom.landcover.tiles import Tile

NO_CONFIDENCE = 255
_SMOOTHINGS, _LIKE_COLOURS, _OWN_WEIGHT = 8, 0.05, 0.1
_SPACING_PX = 64


@dataclass(frozen=True)
class Tally:
    """Sums over pixels, so those of tiles add up."""

    pixels: Floats  # In each class.
    confidence: float
    unlike: float

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.pixels + other.pixels,
            self.confidence + other.confidence,
            self.unlike + other.unlike,
        )


@dataclass(frozen=True, eq=False)
class Classified:
    model: Model
    tile: Tile
    probabilities: Floats
    is_unlike: Bools

    @classmethod
    def of(cls, model: Model, tile: Tile) -> "Classified":
        probabilities, is_unlike = model.predict(tile.features)
        return cls(model, tile, _smoothed(probabilities, tile.segments), is_unlike)

    def bands(self) -> tuple[Ints, Ints]:
        """The core's codes, and its confidence in percent."""
        codes = np.array(self.model.legend.codes, np.uint8)[self.probabilities.argmax(axis=1)]
        percent = np.round(100 * self.probabilities.max(axis=1)).astype(np.uint8)
        return self.tile.painted(codes, 0), self.tile.painted(percent, NO_CONFIDENCE)

    def tally(self) -> Tally:
        labels = self.tile.segments.labels[self.tile.core.toslices()]
        pixels = np.bincount(labels[labels >= 0], minlength=len(self.probabilities))
        by_class = np.bincount(
            self.probabilities.argmax(axis=1), pixels, len(self.model.legend.names)
        )
        return Tally(
            by_class.astype(float),
            float(pixels @ self.probabilities.max(axis=1)),
            float(pixels @ self.is_unlike),
        )

    def objects(self) -> gpd.GeoDataFrame:
        return self.tile.objects(
            _verdicts(self.model, self.probabilities, self.is_unlike).rename(
                columns={"predicted": "class"}
            )
        )

    def uncertain(self, count: int) -> gpd.GeoDataFrame:
        """The objects whose two likeliest classes are closest. At most one in a square, so that they differ."""
        order, (row, column) = (
            np.argsort(self.probabilities, axis=1),
            self.tile.segments.first_pixels // _SPACING_PX,
        )
        second, first = np.take_along_axis(self.probabilities, order[:, -2:], axis=1).T
        table = _verdicts(self.model, self.probabilities, self.is_unlike).assign(
            runner_up=np.array(self.model.legend.names)[order[:, -2]],
            margin=(first - second).round(4),
            row=row,
            column=column,
        )
        table = (
            table[self.tile.owned]
            .sort_values("margin", kind="stable")
            .drop_duplicates(["row", "column"])
            .head(count)
        )
        points = [self.tile.point_in(number) for number in table.index]
        return gpd.GeoDataFrame(
            table.drop(columns=["row", "column"]).assign(**{"class": ""}),
            geometry=points,
            crs=self.tile.grid.crs,
        )


def classify_table(model: Model, source: Source) -> tuple[pd.DataFrame, float | None]:
    """The rows with their verdicts, and the accuracy if they have their classes."""
    table = read_table(source)
    probabilities, is_unlike = model.predict(feature_columns(table, model.columns))
    verdicts, accuracy = _verdicts(model, probabilities, is_unlike), None
    if table.find(source.column or "class"):
        values, numbers = class_column(table), model.legend.numbers()
        is_right = np.array([numbers.get(value, -1) for value in values]) == probabilities.argmax(
            axis=1
        )
        accuracy = float(is_right[values != ""].mean()) if values.any() else None
    return table.frame.reset_index(drop=True).assign(**verdicts), accuracy


def _verdicts(model: Model, probabilities: Floats, is_unlike: Bools) -> pd.DataFrame:
    predicted = np.array(model.legend.names)[probabilities.argmax(axis=1)]
    return pd.DataFrame(
        {
            "predicted": predicted,
            "confidence": probabilities.max(axis=1).round(4),
            "unlike": is_unlike,
        }
    )


def _smoothed(probabilities: Floats, segments: Segments) -> Floats:
    """Each object leans toward neighbours of like colour, the more so if it is small."""
    objects = segments.objects
    one, other = (objects.sums / objects.pixels[:, None])[objects.pairs.T]
    beside = neighbours(
        segments, objects.border * np.exp(-np.linalg.norm(one - other, axis=1) / _LIKE_COLOURS)
    )
    own, smooth = _OWN_WEIGHT * np.sqrt(objects.pixels)[:, None], probabilities
    for _ in range(_SMOOTHINGS):
        smooth = (own * probabilities + beside @ smooth) / (own + beside.sum(axis=1)[:, None])
    return smooth
