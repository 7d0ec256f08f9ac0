"""The land cover service's superpixels and zonal statistics, beside those of libraries."""

import statistics
import time

import numpy as np
from scipy import ndimage
from skimage.segmentation import slic

from tests.benchmarks.measure import faster
from tests.imagery import patchwork
from urbanloom.landcover.features.zonal import value_sums
from urbanloom.landcover.segmentation import superpixels
from urbanloom.landcover.zambelli.statistics import zonal_statistics

SIDE = 1024


def run(shared, folder):
    colours = np.ascontiguousarray(
        np.moveaxis(patchwork(shared, SIDE)[:3], 0, -1) / np.float32(255)
    )
    count = (SIDE // superpixels.SPACING_PX) ** 2
    yield faster(
        "Patches of a megapixel, CPU",
        cpu_s(lambda: superpixels.slic(colours, 0.01)),
        "scikit-image's slic",
        cpu_s(lambda: slic(colours, count, 0.1, max_num_iter=4, convert2lab=False)),
    )

    labels = superpixels.slic(colours, 0.01)
    band = np.ascontiguousarray(colours[..., 0])
    regions = np.arange(labels.max() + 1)
    yield faster(
        "Mean and variance of one band in them, CPU",
        cpu_s(lambda: value_sums(labels, band, len(regions))),
        "scipy.ndimage",
        cpu_s(
            lambda: [measure(band, labels, regions) for measure in (ndimage.mean, ndimage.variance)]
        ),
    )
    theirs = (ndimage.minimum, ndimage.maximum, ndimage.mean, ndimage.variance, ndimage.median)
    yield faster(
        "The thesis's twenty statistics, CPU",
        cpu_s(lambda: zonal_statistics(labels, band, len(regions))),
        "five of them in scipy.ndimage",
        cpu_s(lambda: [measure(band, labels, regions) for measure in theirs]),
    )


def cpu_s(work):
    """The median of three runs, after one that compiles."""
    times = []
    for _ in range(4):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return statistics.median(times[1:])
