import numpy as np
import pytest
from scipy import ndimage, stats
from sklearn.ensemble import ExtraTreesClassifier

from tests.imagery import scene
from urbanloom.landcover.features.zonal import value_sums
from urbanloom.landcover.image_settings import ImageSettings
from urbanloom.landcover.segmentation.hierarchy import segment
from urbanloom.landcover.tiles import measure_objects
from urbanloom.landcover.training.classifiers import NetworkEnsemble, TreeEnsemble
from urbanloom.landcover.zambelli.statistics import STATISTICS, zonal_statistics
from urbanloom.landcover.zambelli.texture import haralick_textures

RGB = ["red", "green", "blue"]


@pytest.mark.parametrize("middle", [0, 60_000])
def test_zonal_statistics_equal_scipys(middle):
    random = np.random.default_rng(0)
    labels = random.integers(-1, 12, (60, 70), np.int32)
    values = (middle + random.normal(0, 9, labels.shape).round(1)).astype(np.float32)
    oracles = {
        "min": np.min,
        "max": np.max,
        "range": np.ptp,
        "sum": np.sum,
        "sum_abs": lambda v: np.abs(v).sum(),
        "mean": np.mean,
        "mean_abs": lambda v: np.abs(v).mean(),
        "variance": np.var,
        "std": np.std,
        "variation": stats.variation,
        "skewness": stats.skew,
        "kurtosis": stats.kurtosis,
        "iqr": stats.iqr,
        "mode": lambda v: stats.mode(v).mode,
        "mode_count": lambda v: stats.mode(v).count,
        "median": np.median,
        **{
            f"p{share}": lambda v, share=share: np.percentile(v, share)
            for share in (10, 25, 75, 90)
        },
    }
    for name, ours in zip(STATISTICS, zonal_statistics(labels, values, 12).T, strict=True):
        theirs = ndimage.labeled_comprehension(
            values.astype(float), labels, range(12), oracles[name], float, np.nan
        )
        assert ours == pytest.approx(theirs, rel=1e-8, abs=1e-9), name
    assert value_sums(labels, values, 12).total == pytest.approx(
        ndimage.sum_labels(values, labels, range(12))
    )


def test_textures_equal_those_of_a_plain_matrix():
    window = np.array([[3, 9, 9], [3, 3, 1], [0, 9, 9]])
    matrix = np.zeros((10, 10))
    for a, b in np.ndindex(9, 9):
        if max(abs(a // 3 - b // 3), abs(a % 3 - b % 3)) == 1:
            matrix[window.flat[a], window.flat[b]] += 1 / 40
    i, j = np.indices(matrix.shape) - (matrix.sum(axis=0) @ np.arange(10))
    variance = (matrix * i**2).sum()
    expected = [
        (matrix**2).sum(),
        (matrix * (i - j) ** 2).sum(),
        (matrix * i * j).sum() / variance,
        variance,
        (matrix / (1 + (i - j) ** 2)).sum(),
        stats.entropy(matrix.ravel(), base=2),
    ]
    assert haralick_textures(window)[:, 1, 1] == pytest.approx(expected, rel=1e-5)


def test_segments_are_connected_nested_and_pure():
    image, codes = scene(0)
    image = image[:3].astype(np.float32)
    image[:, 40:60, 100:150] = np.nan
    settings = ImageSettings(RGB, RGB, [200] * 3, 1, "thesis", 0.03, [1 / 3] * 3)
    segments = segment(settings.colours(image), settings.scale)
    labels, (_, parent, grandparent) = segments.labels, segments.groups
    assert ((labels < 0) == np.isnan(image[0])).all()
    assert all(ndimage.label(labels == number)[1] == 1 for number in range(len(segments)))
    assert len(set(zip(parent, grandparent, strict=True))) == len(set(parent))
    assert len(set(grandparent)) < len(set(parent)) < len(segments)
    cells = (labels * 4 + codes)[labels >= 0]
    counts = np.bincount(cells, minlength=4 * len(segments)).reshape(-1, 4)
    assert counts.max(axis=1).sum() / counts.sum() > 0.99
    features = measure_objects(image, segments, settings)
    assert features.shape == (len(segments), 307)
    assert np.isfinite(features.to_numpy()).all()
    assert features["red_mean"].to_numpy() == pytest.approx(
        ndimage.mean(image[0], labels, range(len(segments)))
    )


@pytest.mark.parametrize("present", [[1, 3], [0, 1, 3]])
def test_learners_keep_their_classes_when_some_are_absent(present):
    random = np.random.default_rng(0)
    truth = random.choice(present, 300)
    features = (np.eye(4)[truth] * 4 + random.standard_normal((300, 4))).astype(np.float32)
    masks = np.ones((1, 4), bool)
    theirs = ExtraTreesClassifier(100, random_state=0).fit(features, truth).predict_proba(-features)
    ours = TreeEnsemble.fit(features, truth, 4, masks, 0).probabilities(-features)
    assert ours[:, present] == pytest.approx(theirs, abs=1e-6)
    networks = NetworkEnsemble.fit(features, truth, 4, masks, 0)
    assert (networks.probabilities(features).argmax(axis=1) == truth).mean() > 0.97
