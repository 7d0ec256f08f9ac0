"""Models that release 0.1.0 stored, beside what that release predicted with them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.source import Source
from urbanloom.landcover.mapping.classification import ClassifiedTile, classify_table
from urbanloom.landcover.tiles import TILE_PX, Tile
from urbanloom.landcover.training.model import read_model, write_model

STORED = Path(__file__).parents[1] / "stored/format1"
NETWORKS = STORED / "landcover_networks"
FOREST = STORED / "landcover_forest"


def test_networks_classify_an_image_as_they_did():
    model = read_model(Source(NETWORKS / "model"))
    with open_mosaic(Source(NETWORKS / "image.tif")) as image:
        tile = Tile.read(image, image.windows(TILE_PX)[0], model.settings)
    classified = ClassifiedTile.of(model, tile)

    expected = json.loads((NETWORKS / "predictions.json").read_text())
    np.testing.assert_allclose(classified.probabilities, expected["probabilities"], atol=1e-5)
    assert classified.is_novel.tolist() == expected["unlike"]


def test_a_forest_classifies_a_table_as_it_did():
    table, _ = classify_table(read_model(Source(FOREST / "model")), Source(FOREST / "objects.csv"))
    expected = pd.read_csv(FOREST / "predictions.csv")
    pd.testing.assert_frame_equal(table[expected.columns], expected)


@pytest.mark.parametrize("folder", [NETWORKS, FOREST])
def test_a_model_is_written_back_whole(tmp_path, folder):
    copy = write_model(read_model(Source(folder / "model")), tmp_path / "model")
    assert (copy / "model.json").read_text() == (folder / "model/model.json").read_text()
    for name in ("usual.npz", "classifier.npz"):
        np.testing.assert_equal(dict(np.load(copy / name)), dict(np.load(folder / "model" / name)))


def test_opening_and_using_a_model_needs_no_library_that_fits():
    program = """
import pathlib, sys, pandas
from urbanloom.formats.source import Source
from urbanloom.landcover.training.model import read_model
for folder in sys.argv[1:]:
    model = read_model(Source(pathlib.Path(folder, "model")))
    model.predict(pandas.DataFrame(0.0, index=[0], columns=model.columns))
print("sklearn" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program, NETWORKS, FOREST], text=True)
    assert printed == "False\n"
