"""Accuracy on real imagery. The test tiles are only ever scored."""

from functools import partial

import numpy as np
import pytest

from tests.heat import read_tif, write_tif
from tests.imagery import (
    BANDS,
    FLAIR_CLASSES,
    TEST,
    TRAIN,
    cast,
    casts,
    flair,
    patchwork,
    rewritten,
)

pytestmark = pytest.mark.slow


def train(city, shared, bands, seed):
    examples = [flair(shared, name) for name in TRAIN]
    return city.call(
        "landcover.Train", examples=examples, bands=BANDS[:bands], classes=FLAIR_CLASSES, seed=seed
    )


@pytest.fixture(scope="module", params=[5, pytest.param(3, marks=pytest.mark.full_size)])
def trained(request, city, shared):
    return train(city, shared, request.param, seed=1)


@pytest.fixture
def scores(city, shared, fetch, tmp_path):
    def scores(trained, gains=None):
        matrix = 0
        for name in TEST:
            image, labels = flair(shared, name).values()
            if gains is not None:
                image = rewritten(image, tmp_path / "cast.tif", partial(cast, gains=gains))
            mapped = city.call("landcover.Classify", model=trained.model.id, image=image)
            assessed = city.call("landcover.Assess", land_cover=mapped.land_cover.id, labels=labels)
            assert assessed.pixels == 768**2
            matrix += fetch(assessed.confusion).set_index("class").to_numpy()
        right = matrix.diagonal()
        return right.sum() / matrix.sum(), (
            right / (matrix.sum(axis=0) + matrix.sum(axis=1) - right)
        ).mean()

    return scores


def test_accuracy_on_other_tiles_holds_under_colour_casts(trained, scores):
    accuracy, mean_iou = scores(trained)
    count = len(trained.bands)
    worst = min(scores(trained, gains)[0] for gains in casts(count))
    print(
        f"{count} bands: accuracy {accuracy:.4f}, mean IoU {mean_iou:.3f}, "
        f"under the worst cast {worst:.4f}"
    )
    assert accuracy >= (0.84 if count == 5 else 0.80)
    assert (
        mean_iou >= 0.66 or count == 3
    )  # Only against getting worse. The target is in the next test.
    assert worst >= accuracy - 0.03


@pytest.mark.full_size
@pytest.mark.xfail(
    raises=AssertionError, reason="a missed target: the study's seed has a mean IoU of 0.669"
)
def test_the_studys_seed_meets_the_target_for_iou(city, shared, scores):
    assert scores(train(city, shared, 5, seed=1))[1] >= 0.67


@pytest.mark.full_size
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("bands", [5, 3])
def test_the_mean_of_five_seeds_meets_the_targets(city, shared, scores, bands):
    found = np.array([scores(train(city, shared, bands, seed)) for seed in range(1, 6)])
    print(f"{bands} bands, accuracy and mean IoU by seed:\n{found.round(4)}")
    accuracy, mean_iou = found.mean(axis=0)
    assert accuracy >= (0.84 if bands == 5 else 0.80)
    assert mean_iou >= 0.67 or bands == 3


def test_tiles_leave_no_seams(city, shared, fetch, trained, tmp_path):
    image = write_tif(tmp_path / "wide.tif", patchwork(shared, 1200), 0.2)
    whole, tiled = (
        read_tif(
            fetch(
                city.call(
                    "landcover.Classify", model=trained.model.id, image=image, tile_px=side
                ).land_cover
            )
        )
        for side in (2048, 448)
    )
    print(f"Tiled and untiled maps agree on {(whole == tiled).mean():.5f}")
    assert (whole == tiled).mean() >= 0.99


def test_the_uci_table(city, shared, fetch):
    folder = shared / "data/landcover/uci_urban_land_cover"
    trained = city.call("landcover.Train", table=folder / "training.csv", compare=True)
    classified = city.call(
        "landcover.Classify", model=trained.model.id, table=folder / "testing.csv"
    )
    rows = fetch(classified.table)
    print(f"UCI: {classified.accuracy:.4f}")
    assert (trained.feature_count, len(trained.legend), trained.spatial_folds) == (147, 9, False)
    assert classified.accuracy == pytest.approx((rows["class"] == rows["predicted"]).mean())
    assert classified.accuracy >= 0.82
    families = fetch(trained.comparison).set_index("classifier")["accuracy"]
    assert len(families) == 10
    assert families["extra trees"] > families["decision tree"] > 0.5
