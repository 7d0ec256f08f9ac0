"""The choice of land cover's settings, one at a time, without the test tiles. It takes an hour.

A setting takes the value with the greatest sum of accuracy and IoU over both sets of bands.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from tests.heat import read_tif
from tests.imagery import BANDS, FLAIR_CLASSES, TRAIN, flair
from urbanloom.geo.mosaic import open_mosaic
from urbanloom.geo.source import Source
from urbanloom.landcover import lessons, training
from urbanloom.landcover.classification import Classified
from urbanloom.landcover.tiles import TILE_PX, Tile

SEEDS, STRIP_M = (11, 12, 13), 38.4
# What is changed from the defaults. Three members stand for eight, but where they are the question.
TRIALS = {
    "as it is": {},
    "1 member": {"members": 1},
    "8 members": {"members": 8},
    "80,000 rows": {"_MOST_ROWS": 80_000},
    "7 variants": {"variants": 7},
    **{f"balance {share}": {"_BALANCE": share} for share in (0.25, 0.75)},
}


def run(shared, folder):
    for count in (5, 3):
        with threadpool_limits(1):
            scores = np.mean([list(scores_of(shared, BANDS[:count], seed)) for seed in SEEDS], axis=0)
        for name, (accuracy, mean_iou) in zip(TRIALS, scores, strict=True):
            yield f"{count} bands, {name}: {accuracy:.2%} on tiles left out, mean IoU {mean_iou:.4f} on strips left out"


def scores_of(shared, bands, seed):
    examples, learnt = [tuple(map(Source, flair(shared, name).values())) for name in TRAIN], {}
    for trial in TRIALS.values():
        settings = dict(trial)
        members, variants = settings.pop("members", 3), settings.pop("variants", lessons._MOST_VARIANTS)
        if variants not in learnt:
            with patch.object(lessons, "_MOST_VARIANTS", variants):
                learnt[variants] = lessons.from_images(examples, FLAIR_CLASSES, seed, lambda share: None, bands=bands)
        with ExitStack() as stack:
            for name, value in settings.items():
                stack.enter_context(patch.object(training, name, value))
            yield held_out(shared, learnt[variants], seed, members)


def held_out(shared, learnt, seed, members):
    """Accuracy with each tile left out; and mean IoU with strips left out, as one tile has nearly all the water."""
    tiles = {name: read_tile(shared, name, learnt.recipe) for name in (*TRAIN, "extra_sheds")}

    def confusion(model, name, where=lambda x: x > 0):
        tile, truth = tiles[name]
        mapped = Classified.of(model, tile).probabilities.argmax(axis=1)[tile.segments.labels]
        scored = where(tile.middles[:, 0])[tile.segments.labels]
        return np.bincount((truth * 5 + mapped)[scored], minlength=25).reshape(5, 5)

    by_tile = by_strip = 0
    for name, (tile, _) in tiles.items():
        elsewhere = (np.abs(learnt.xy - tile.grid.corners.mean(axis=0)) > 2 * STRIP_M).any(axis=1)
        by_tile += confusion(training.fit(learnt, elsewhere, "", seed, members), name)
    for side in (0, 1):
        model = training.fit(learnt, learnt.xy[:, 0] // STRIP_M % 2 == side, "", seed, members)
        by_strip += sum(confusion(model, name, lambda x, side=side: x // STRIP_M % 2 != side) for name in TRAIN)
    right = by_strip.diagonal()
    return by_tile.trace() / by_tile.sum(), np.mean(right / (by_strip.sum(axis=0) + by_strip.sum(axis=1) - right))


def read_tile(shared, name, recipe):
    image, labels = flair(shared, name).values()
    numbers = np.zeros(20, int)
    for number, own in enumerate(sorted(FLAIR_CLASSES)):
        numbers[FLAIR_CLASSES[own]] = number
    with open_mosaic(Source(image)) as mosaic:
        return Tile.read(mosaic, mosaic.windows(TILE_PX)[0], recipe), numbers[read_tif(labels)[0].astype(int)]
