"""The choice of land cover's settings, one at a time, without the test tiles. It takes two hours.

A setting takes the value with the greatest sum of accuracy and IoU over both sets of bands, unless
a colour cast then costs over 3 points on the tiles left out.
"""

from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from tests.heat import read_tif
from tests.imagery import BANDS, FLAIR_CLASSES, TRAIN, cast, casts, flair
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.source import Source
from urbanloom.landcover.mapping.classification import ClassifiedTile
from urbanloom.landcover.tiles import TILE_PX, Tile
from urbanloom.landcover.training import fitting, training_set

SEEDS, STRIP_M = (11, 12, 13), 38.4
# Three members stand for eight, but where they are the question.
START = {"members": 3, "variants": 23, "_MAX_ROWS": 240_000, "_CLASS_BALANCE": 0.5}
BEST = {"_MAX_ROWS": 80_000, "_CLASS_BALANCE": 0.25}
TRIALS = {
    "the start": {},
    "1 member": {"members": 1, "_MAX_ROWS": 80_000},
    "8 members": {"members": 8},
    "80,000 rows": {"_MAX_ROWS": 80_000},
    "7 variants": {"variants": 7},
    **{f"balance {share}": {"_CLASS_BALANCE": share} for share in (0.25, 0.75)},
    **{
        f"the best rows and balance, {count} variants": BEST | {"variants": count}
        for count in (7, 23)
    },
}


def run(shared, folder):
    for count in (5, 3):
        with threadpool_limits(1):
            scores = np.mean(
                [list(scores_of(shared, BANDS[:count], seed)) for seed in SEEDS], axis=0
            )
        for name, (accuracy, mean_iou, lost) in zip(TRIALS, scores, strict=True):
            yield (
                f"{count} bands, {name}: {accuracy:.2%}, IoU {mean_iou:.4f}, "
                f"{100 * lost:.1f} points lost to a cast"
            )


def scores_of(shared, bands, seed):
    examples, learnt = [tuple(map(Source, flair(shared, name).values())) for name in TRAIN], {}
    for trial in TRIALS.values():
        settings = START | trial
        members, variants = settings.pop("members"), settings.pop("variants")
        if variants not in learnt:
            with patch.object(training_set, "_MAX_VARIANTS", variants):
                learnt[variants] = training_set.from_images(
                    examples, FLAIR_CLASSES, seed, lambda share: None, bands=bands
                )
        with ExitStack() as stack:
            for name, value in settings.items():
                stack.enter_context(patch.object(fitting, name, value))
            yield held_out(shared, learnt[variants], seed, members)


def held_out(shared, learnt, seed, members):
    """Accuracy with each tile left out, mean IoU with strips left out, and the loss to a cast.

    IoU needs strips because one tile has nearly all the water.
    """
    tiles = {name: read_tile(shared, name, learnt.settings) for name in (*TRAIN, "extra_sheds")}

    def confusion(model, name, where=lambda x: x > 0, gains=None):
        tile, truth = tiles[name]
        if gains is not None:
            tile = replace(tile, image=cast(tile.image, gains).astype(np.float32))
        mapped = ClassifiedTile.of(model, tile).probabilities.argmax(axis=1)[
            tile.segmentation.labels
        ]
        scored = where(tile.centroids[:, 0])[tile.segmentation.labels]
        return np.bincount((truth * 5 + mapped)[scored], minlength=25).reshape(5, 5)

    by_tile = by_strip = 0
    for name, (tile, _) in tiles.items():
        elsewhere = (np.abs(learnt.xy - tile.grid.corners.mean(axis=0)) > 2 * STRIP_M).any(axis=1)
        model = fitting.fit(learnt, elsewhere, "", seed, members)
        by_tile += np.array(
            [confusion(model, name, gains=gains) for gains in (None, *casts(len(tile.image)))]
        )
    for side in (0, 1):
        model = fitting.fit(learnt, learnt.xy[:, 0] // STRIP_M % 2 == side, "", seed, members)
        by_strip += sum(
            confusion(model, name, lambda x, side=side: x // STRIP_M % 2 != side) for name in TRAIN
        )
    right = by_strip.diagonal()
    accuracy, *under_casts = (counts.trace() / counts.sum() for counts in by_tile)
    return (
        accuracy,
        np.mean(right / (by_strip.sum(axis=0) + by_strip.sum(axis=1) - right)),
        accuracy - min(under_casts),
    )


def read_tile(shared, name, settings):
    image, labels = flair(shared, name).values()
    numbers = np.zeros(20, int)
    for number, kind in enumerate(sorted(FLAIR_CLASSES)):
        numbers[FLAIR_CLASSES[kind]] = number
    with open_mosaic(Source(image)) as mosaic:
        tile = Tile.read(mosaic, mosaic.windows(TILE_PX)[0], settings)
    return tile, numbers[read_tif(labels)[0].astype(int)]
