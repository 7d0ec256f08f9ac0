"""The stratified estimator of a map's accuracy and of the true areas of its classes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints

_Z_95 = 1.96


class ReferenceSample(NamedTuple):
    """Labelled pixels or points, in groups that share a cluster, a true class and a mapped class.

    Attributes:
        cluster: Pixels of one cluster may err together. A point is a cluster by itself.
        true_class: The index of the class in the labels.
        mapped_class: The index of the class in the map, which is the stratum.
        size: How many pixels or points the group has.
    """

    cluster: Ints
    true_class: Ints
    mapped_class: Ints
    size: Ints


class ShareEstimate(NamedTuple):
    """A share of the whole map, from 0 to 1, and half the width of its 95% interval."""

    share: float
    margin: float


def stratified_share(
    sample: ReferenceSample, is_hit: Bools, area_shares: Floats, rate_if_unsampled: Floats
) -> ShareEstimate:
    """Estimates the share of a map for which something holds (Olofsson et al. 2014).

    The estimate is Σ Wₕ pₕ, where stratum h has the share Wₕ of the map, and the share pₕ of its nₕ
    samples are hits. A sample y adds Wₕ (y - pₕ) / √(nₕ (nₕ - 1)) to its cluster's residual, and
    the variance is the sum of the squares of those. With one sample in each cluster that is
    Olofsson's Σ Wₕ² pₕ (1 - pₕ) / (nₕ - 1).

    Args:
        sample: The reference sample.
        is_hit: Whether the thing holds for each of its groups.
        area_shares: Each class's share of the mapped area.
        rate_if_unsampled: What to take for pₕ in each stratum if it has no sample.

    Returns:
        The estimate and its margin.
    """
    stratum = sample.mapped_class
    hit = is_hit.astype(float)
    sampled = np.bincount(stratum, sample.size, len(area_shares))
    hits = np.bincount(stratum, sample.size * hit, len(area_shares))
    rates = np.divide(hits, sampled, out=rate_if_unsampled.copy(), where=sampled > 0)

    weights = area_shares / np.sqrt(np.maximum(sampled * (sampled - 1), 1))
    residuals = weights[stratum] * sample.size * (hit - rates[stratum])
    cluster, _ = pd.factorize(sample.cluster)
    standard_error = np.linalg.norm(np.bincount(cluster, residuals))
    return ShareEstimate(float(area_shares @ rates), float(_Z_95 * standard_error))
