"""A map against independent labels, with the area-adjusted estimates of Olofsson et al. (2014)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.city.cover import Classes, require_distinct
from urbanloom.errors import InputError, some, suggest
from urbanloom.formats.source import Source
from urbanloom.landcover.confusion import Confusion
from urbanloom.landcover.covers import Cover
from urbanloom.landcover.labels import (
    Labels,
    RasterLabels,
    VectorLabels,
    numbered,
    open_labels,
    require_known,
)
from urbanloom.landcover.legend import MAX_CLASSES, Legend
from urbanloom.spatial.crs import place

_WINDOW_PX, _BLOCK_PX = 2048, 128
_Z_95 = 1.96
# A raster of labels has a value in every cell, so one of these fills those without a label.
_USUAL_BLANKS = {"0", "255", "65535", "-1", "-9999", "-32768"}


@dataclass(frozen=True)
class Assessment:
    confusion: Confusion
    classes: pd.DataFrame
    accuracy: tuple[float, float]  # Adjusted, and half its interval.
    warnings: list[str]


def assess(cover: Cover, source: Source, classes: Classes) -> Assessment:
    raster = cover.codes.raster
    with open_labels(source, raster.grid.crs) as labels:
        legend, warnings = _with_unmapped_classes(_legend(cover, classes), labels)
        mapped, observations = _compare(cover, labels, legend)
        if isinstance(labels, VectorLabels) and labels.are_points:
            total = len(labels.points(legend)[0])
            if (lost := total - observations["count"].sum()) > 0:
                warnings.append(
                    f"{source.name}: {lost:,} of its {total:,} points lie off the map "
                    "or where that has no data, "
                    "and were left out.",
                )
    if observations.empty:
        raise source.error(
            "no label lies on the map, "
            f"which is around {place(raster.grid.corners, raster.grid.crs)}. "
            "Is it the right file, and is its crs right?",
        )
    kinds = len(legend.names)
    cluster, true, said, counts = observations[["cluster", "true", "said", "count"]].to_numpy().T
    confusion = Confusion(
        legend.names,
        np.bincount(true * kinds + said, counts, kinds**2).reshape(kinds, kinds).astype(float),
    )
    weights, sampled = mapped / mapped.sum(), confusion.matrix.sum(axis=0)
    if unchecked := [
        name
        for name, area, count in zip(legend.names, mapped, sampled, strict=True)
        if area and not count
    ]:
        warnings.append(
            f"No label lies on what is mapped as {some(unchecked, 20)}, so the adjusted figures take that as right.",
        )

    def estimate(is_hit: Ints, if_unchecked: Floats) -> tuple[float, float]:
        return _stratified(is_hit, said, cluster, counts, weights, if_unchecked)

    share, half = np.array([estimate(true == kind, np.eye(kinds)[kind]) for kind in range(kinds)]).T
    total_ha = mapped.sum() * raster.grid.cell_m2 / 1e4
    table = confusion.by_class().assign(
        mapped_ha=weights * total_ha,
        adjusted_ha=share * total_ha,
        low_ha=np.maximum(share - half, 0) * total_ha,
        high_ha=np.minimum(share + half, 1) * total_ha,
    )
    return Assessment(confusion, table, estimate(true == said, np.ones(kinds)), warnings)


def _with_unmapped_classes(legend: Legend, labels: Labels) -> tuple[Legend, list[str]]:
    """Where the truth is a class that the map never gives, it is wrong. Also returns warnings."""
    source = labels.source
    unknown = labels.values - set(legend.numbers())
    blank = unknown & _USUAL_BLANKS if isinstance(labels, RasterLabels) else set()
    require_known(source, labels.values, legend)
    warnings = []
    if blank:
        warnings.append(
            f"{source.name}: the labels {some(sorted(blank))} are in no class, and were left out.",
        )
    unmapped = sorted(unknown - blank)
    if not unmapped:
        return legend, warnings
    if len(legend.names) + len(unmapped) > MAX_CLASSES:
        raise source.error(
            f"{len(unmapped):,} of its classes are not on the map. Is it the right column?",
        )
    warnings.append(
        f"{source.name}: the labels {some(unmapped, 10)} are in no class of the map, "
        "which counts as wrong there. "
        "If they belong to one, give classes; if they mean no label, give missing.",
    )
    names = list(legend.names)
    codes = dict(legend.label_codes)
    for value in unmapped:
        if not value.lstrip("-").isdecimal():
            names.append(value)
            continue
        # The labels' code 1 need not be the map's class_1.
        name = f"label_{value}" if f"class_{value}" in names else f"class_{value}"
        names.append(name)
        codes[name] = [int(value)]
    return replace(legend, names=names, label_codes=codes), warnings


def _compare(cover: Cover, labels: Labels, legend: Legend) -> tuple[Floats, pd.DataFrame]:
    """The pixels of each mapped class, and the count of each cluster, true and mapped class."""
    raster = cover.codes.raster
    kinds = len(legend.names)
    points = None
    if isinstance(labels, VectorLabels) and labels.are_points:
        points = labels.points(legend)
    if points:
        point_rows, point_columns = np.floor(raster.grid.positions(points[0], raster.grid.crs))
    mapped = np.zeros(kinds)
    found = []
    for number, window in enumerate(raster.windows(_WINDOW_PX)):
        classes = numbered(raster.read(window)[0], cover.legend)
        mapped += np.bincount(classes.ravel() + 1, minlength=kinds + 1)[1:]
        if points:
            # Each point is an observation, even where several share a cell.
            rows = point_rows - window.row_off
            columns = point_columns - window.col_off
            cluster = np.flatnonzero(
                (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width),
            )
            true = points[1][cluster]
            said = classes[rows[cluster].astype(int), columns[cluster].astype(int)]
        else:
            # Neighbouring pixels err together, so a block of them counts as one observation.
            truth = labels.on(raster.grid.part(window), legend)
            rows, columns = np.nonzero(truth >= 0)
            side = _WINDOW_PX // _BLOCK_PX
            cluster = (number * side + rows // _BLOCK_PX) * side + columns // _BLOCK_PX
            true = truth[rows, columns]
            said = classes[rows, columns]
        keys = (cluster * kinds + true) * kinds + said
        keys, counts = np.unique(keys[said >= 0], return_counts=True)
        found.append(
            np.column_stack([keys // kinds**2, keys // kinds % kinds, keys % kinds, counts]),
        )
    return mapped, pd.DataFrame(np.concatenate(found), columns=["cluster", "true", "said", "count"])


def _stratified(
    is_hit: Ints,
    stratum: Ints,
    cluster: Ints,
    counts: Ints,
    weights: Floats,
    if_unchecked: Floats,
) -> tuple[float, float]:
    """A share of the whole map, and half its 95% interval. With a pixel in each cluster, this is Olofsson's own."""
    sampled = np.bincount(stratum, counts, len(weights))
    rates = np.divide(
        np.bincount(stratum, counts * is_hit, len(weights)),
        sampled,
        out=if_unchecked.copy(),
        where=sampled > 0,
    )
    pulls = (
        (weights / np.sqrt(np.maximum(sampled * (sampled - 1), 1)))[stratum]
        * counts
        * (is_hit - rates[stratum])
    )
    return float(weights @ rates), float(
        _Z_95 * np.linalg.norm(np.bincount(pd.factorize(cluster)[0], pulls)),
    )


def _legend(cover: Cover, classes: Classes) -> Legend:
    for name in set(classes) - set(cover.legend.names):
        raise InputError(
            f"classes: the map has no class '{name}'. {suggest(name, cover.legend.names)}",
        )
    require_distinct(classes)
    return replace(cover.trained, label_codes=classes) if classes else cover.trained
