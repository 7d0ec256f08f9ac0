"""The land cover service's own patches and zonal statistics, beside the libraries that have them."""

import statistics
import time

import numpy as np
from scipy import ndimage
from skimage.segmentation import slic

from tests.benchmarks.measure import faster
from tests.imagery import patchwork
from urbanloom.landcover import zonal
from urbanloom.landcover.seeds import STEP, seeds

SIDE = 1024


def run(shared, folder):
    colours = np.ascontiguousarray(
        np.moveaxis(patchwork(shared, SIDE)[:3], 0, -1) / np.float32(255)
    )
    yield faster(
        "Patches of a megapixel, CPU",
        cpu_s(lambda: seeds(colours, 0.01)),
        "scikit-image's slic",
        cpu_s(lambda: slic(colours, (SIDE // STEP) ** 2, 0.1, max_num_iter=4, convert2lab=False)),
    )

    labels = (
        np.unique(seeds(colours, 0.01), return_inverse=True)[1].reshape(SIDE, SIDE).astype(np.int32)
    )
    band = np.ascontiguousarray(colours[..., 0])
    regions = np.arange(labels.max() + 1)
    yield faster(
        "Mean and variance of one band in them, CPU",
        cpu_s(lambda: zonal.sums(labels, band, len(regions))),
        "scipy.ndimage",
        cpu_s(
            lambda: [measure(band, labels, regions) for measure in (ndimage.mean, ndimage.variance)]
        ),
    )
    theirs = (ndimage.minimum, ndimage.maximum, ndimage.mean, ndimage.variance, ndimage.median)
    yield faster(
        "The thesis's twenty statistics, CPU",
        cpu_s(lambda: zonal.statistics(labels, band, len(regions))),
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
