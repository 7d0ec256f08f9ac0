"""A map against independent labels: its accuracy, and the true areas of its classes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from rasterio.windows import Window

from urbanloom.arrays import Floats, Ints
from urbanloom.city.cover import Classes, require_distinct
from urbanloom.errors import InputError, some, suggest
from urbanloom.formats.source import Source
from urbanloom.landcover.assessment.cover_map import CoverMap, count_classes
from urbanloom.landcover.assessment.estimator import (
    ReferenceSample,
    ShareEstimate,
    stratified_share,
)
from urbanloom.landcover.confusion import ConfusionMatrix
from urbanloom.landcover.labels import (
    Labels,
    RasterLabels,
    VectorLabels,
    labels_in_no_class,
    open_labels,
    warn_of_left_out,
)
from urbanloom.landcover.legend import MAX_CLASSES, Legend, is_code
from urbanloom.spatial.crs import place

_WINDOW_PX = 2048
# Neighbouring pixels err together, so a block of this width counts as one observation.
_BLOCK_PX = 128
# A raster of labels has a value in every cell, so one of these fills those without a label.
_NODATA_CODES = {"0", "255", "65535", "-1", "-9999", "-32768"}


@dataclass(frozen=True)
class Assessment:
    """How good a map is.

    Attributes:
        confusion: Of the labelled pixels or points.
        classes: Each class's scores, and its mapped and adjusted area in hectares.
        accuracy: Adjusted for the area of each mapped class.
        warnings: What the user should know.
    """

    confusion: ConfusionMatrix
    classes: pd.DataFrame
    accuracy: ShareEstimate
    warnings: list[str]


@dataclass(frozen=True)
class _LabelledPoints:
    """Points by their pixel of the map, which may lie off it, with the index of their class."""

    row: Floats
    column: Floats
    true_class: Ints


def assess(cover: CoverMap, source: Source, classes: Classes) -> Assessment:
    """Assesses a map, with the area-adjusted estimates of Olofsson et al. (2014).

    Args:
        cover: The map.
        source: Labels that are a random sample within each mapped class, or cover the whole map.
        classes: The label codes of each class. If empty, those that the map's model learnt from.

    Returns:
        The assessment.
    """
    grid = cover.raster.grid
    with open_labels(source, grid.crs) as labels:
        legend, warnings = _add_unmapped_classes(_reference_legend(cover, classes), labels)
        points = _locate_points(labels, cover, legend)
        mapped_pixels, sample = _compare(cover, labels, points, legend)

    if not len(sample.size):
        raise source.error(
            f"no label lies on the map, which is around {place(grid.corners, grid.crs)}. "
            "Is it the right file, and is its crs right?"
        )
    if points and sample.size.sum() < len(points.row):
        warnings.append(
            f"{source.name}: {len(points.row) - sample.size.sum():,} of its {len(points.row):,} "
            "points lie off the map or where that has no data, and were left out."
        )

    class_count = len(legend.names)
    counts = np.zeros((class_count, class_count))
    np.add.at(counts, (sample.true_class, sample.mapped_class), sample.size)
    confusion = ConfusionMatrix(legend.names, counts)
    unsampled = np.array(legend.names)[(mapped_pixels > 0) & (counts.sum(axis=0) == 0)]
    if len(unsampled):
        warnings.append(
            f"No label lies on what is mapped as {some(unsampled, 20)}, "
            "so the adjusted figures take that as right."
        )

    area_shares = mapped_pixels / mapped_pixels.sum()
    total_ha = mapped_pixels.sum() * grid.cell_m2 / 1e4
    table = confusion.by_class().assign(**_areas_ha(sample, area_shares, total_ha))
    is_right = sample.true_class == sample.mapped_class
    accuracy = stratified_share(sample, is_right, area_shares, np.ones(class_count))
    return Assessment(confusion, table, accuracy, warnings)


def _areas_ha(sample: ReferenceSample, area_shares: Floats, total_ha: float) -> dict[str, Floats]:
    """Each class's mapped area, and its estimated true area with the ends of its interval."""
    as_mapped = np.eye(len(area_shares))
    estimates = [
        stratified_share(sample, sample.true_class == index, area_shares, as_mapped[index])
        for index in range(len(area_shares))
    ]
    share, margin = np.array(estimates).T
    return {
        "mapped_ha": area_shares * total_ha,
        "adjusted_ha": share * total_ha,
        "low_ha": np.maximum(share - margin, 0) * total_ha,
        "high_ha": np.minimum(share + margin, 1) * total_ha,
    }


def _reference_legend(cover: CoverMap, classes: Classes) -> Legend:
    """The map's classes, with the codes that stand for them in the labels."""
    for name in classes:
        if name not in cover.legend.names:
            raise InputError(
                f"classes: the map has no class '{name}'. {suggest(name, cover.legend.names)}"
            )
    require_distinct(classes)
    return replace(cover.training_legend, label_codes=classes) if classes else cover.training_legend


def _add_unmapped_classes(legend: Legend, labels: Labels) -> tuple[Legend, list[str]]:
    """Adds the labels' classes that the map never gives, so that they count against it.

    It also returns warnings.
    """
    source = labels.source
    unknown = labels_in_no_class(source, labels.values, legend)
    nodata = unknown & _NODATA_CODES if isinstance(labels, RasterLabels) else set()
    warnings = warn_of_left_out(source, nodata)
    unmapped = sorted(unknown - nodata)
    if not unmapped:
        return legend, warnings

    if len(legend.names) + len(unmapped) > MAX_CLASSES:
        raise source.error(
            f"{len(unmapped):,} of its classes are not on the map. Is it the right column?"
        )
    warnings.append(
        f"{source.name}: the labels {some(unmapped, 10)} are in no class of the map, "
        "which counts as wrong there. "
        "If they belong to one, give classes; if they mean no label, give missing."
    )

    names = list(legend.names)
    codes = dict(legend.label_codes)
    for value in unmapped:
        if not is_code(value):
            names.append(value)
            continue
        # The labels' code 1 need not be the map's class_1.
        name = f"label_{value}" if f"class_{value}" in names else f"class_{value}"
        names.append(name)
        codes[name] = [int(value)]
    return replace(legend, names=names, label_codes=codes), warnings


def _locate_points(labels: Labels, cover: CoverMap, legend: Legend) -> _LabelledPoints | None:
    """None unless the labels are points."""
    if not (isinstance(labels, VectorLabels) and labels.are_points):
        return None
    grid = cover.raster.grid
    xy, true_class = labels.points(legend)
    row, column = np.floor(grid.positions(xy, grid.crs))
    return _LabelledPoints(row, column, true_class)


def _compare(
    cover: CoverMap, labels: Labels, points: _LabelledPoints | None, legend: Legend
) -> tuple[Floats, ReferenceSample]:
    """Reads the map window by window. Gives each class's mapped pixels, and the sample."""
    class_count = len(legend.names)
    mapped_pixels = np.zeros(class_count)
    samples = []
    for number, window in enumerate(cover.raster.windows(_WINDOW_PX)):
        mapped = cover.classes_in(window)
        mapped_pixels += count_classes(mapped, class_count)

        if points:
            # Each point is an observation, even where several share a cell.
            cluster, row, column = _points_within(points, window)
            true_class = points.true_class[cluster]
        else:
            reference = labels.on(cover.raster.grid.part(window), legend)
            row, column = np.nonzero(reference >= 0)
            blocks = _WINDOW_PX // _BLOCK_PX
            cluster = (number * blocks + row // _BLOCK_PX) * blocks + column // _BLOCK_PX
            true_class = reference[row, column]
        samples.append(_grouped(cluster, true_class, mapped[row, column], class_count))
    return mapped_pixels, ReferenceSample(*map(np.concatenate, zip(*samples, strict=True)))


def _points_within(points: _LabelledPoints, window: Window) -> tuple[Ints, Ints, Ints]:
    """The numbers of the points that lie in a window, and their rows and columns within it."""
    row = points.row - window.row_off
    column = points.column - window.col_off
    is_inside = (row >= 0) & (row < window.height) & (column >= 0) & (column < window.width)
    return np.flatnonzero(is_inside), row[is_inside].astype(int), column[is_inside].astype(int)


def _grouped(
    cluster: Ints, true_class: Ints, mapped_class: Ints, class_count: int
) -> ReferenceSample:
    """Counts the observations that are alike, and leaves out those where the map has no data."""
    key = (cluster * class_count + true_class) * class_count + mapped_class
    key, size = np.unique(key[mapped_class >= 0], return_counts=True)
    return ReferenceSample(
        cluster=key // class_count**2,
        true_class=key // class_count % class_count,
        mapped_class=key % class_count,
        size=size,
    )
