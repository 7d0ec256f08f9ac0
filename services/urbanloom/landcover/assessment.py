"""A map against independent labels, with the area-adjusted estimates of Olofsson et al. (2014)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from urbanloom.errors import InputError, some, suggest
from urbanloom.geo.arrays import Floats, Ints
from urbanloom.geo.cover import Classes, require_distinct
from urbanloom.geo.crs import place
from urbanloom.geo.source import Source
from urbanloom.landcover.confusion import Confusion
from urbanloom.landcover.covers import Cover
from urbanloom.landcover.labels import numbered, open_labels, unknown_values
from urbanloom.landcover.legend import Legend

_WINDOW_PX, _BLOCK_PX = 2048, 128
_Z_95 = 1.96


@dataclass(frozen=True)
class Assessment:
    confusion: Confusion
    classes: pd.DataFrame
    accuracy: tuple[float, float]  # Adjusted, and half its interval.
    warnings: list[str]


def assess(cover: Cover, source: Source, classes: Classes) -> Assessment:
    raster, legend = cover.codes.raster, _legend(cover, classes)
    kinds, found, clusters = len(legend.names), [], 0
    mapped = np.zeros(kinds)
    with open_labels(source, raster.grid.crs) as labels:
        warnings = unknown_values(source, labels.values, legend)
        for window in raster.windows(_WINDOW_PX):
            said, true = numbered(raster.read(window)[0], cover.legend), labels.on(raster.grid.part(window), legend)
            mapped += np.bincount(said.ravel() + 1, minlength=kinds + 1)[1:]
            rows, columns = np.nonzero(both := (said >= 0) & (true >= 0))
            # Neighbouring pixels err together, so a block of them counts as one observation.
            cluster = (
                np.arange(len(rows)) if labels.are_points else rows // _BLOCK_PX * _BLOCK_PX + columns // _BLOCK_PX
            )
            keys, counts = np.unique(
                ((clusters + cluster) * kinds + true[both]) * kinds + said[both], return_counts=True
            )
            found.append(np.array([keys // kinds**2, keys // kinds % kinds, keys % kinds, counts]))
            clusters += cluster.max(initial=0) + 1
    cluster, true, said, counts = np.hstack(found)
    if not len(counts):
        raise source.error(
            f"no label lies on the map, which is around {place(raster.grid.corners, raster.grid.crs)}. "
            "Is it the right file, and is its crs right?"
        )
    confusion = Confusion(
        legend.names, np.bincount(true * kinds + said, counts, kinds**2).reshape(kinds, kinds).astype(float)
    )
    weights, sampled = mapped / mapped.sum(), confusion.matrix.sum(axis=0)
    if unchecked := [
        name for name, area, count in zip(legend.names, mapped, sampled, strict=True) if area and not count
    ]:
        warnings.append(
            f"No label lies on what is mapped as {some(unchecked, 20)}, so the adjusted figures take that as right."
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


def _stratified(
    is_hit: Ints, stratum: Ints, cluster: Ints, counts: Ints, weights: Floats, if_unchecked: Floats
) -> tuple[float, float]:
    """A share of the whole map, and half its 95% interval. With a pixel in each cluster, this is Olofsson's own."""
    sampled = np.bincount(stratum, counts, len(weights))
    rates = np.divide(
        np.bincount(stratum, counts * is_hit, len(weights)), sampled, out=if_unchecked.copy(), where=sampled > 0
    )
    pulls = (weights / np.sqrt(np.maximum(sampled * (sampled - 1), 1)))[stratum] * counts * (is_hit - rates[stratum])
    return float(weights @ rates), float(_Z_95 * np.linalg.norm(np.bincount(pd.factorize(cluster)[0], pulls)))


def _legend(cover: Cover, classes: Classes) -> Legend:
    for name in set(classes) - set(cover.legend.names):
        raise InputError(f"classes: the map has no class '{name}'. {suggest(name, cover.legend.names)}")
    require_distinct(classes)
    return replace(cover.trained, label_codes=classes) if classes else cover.trained
