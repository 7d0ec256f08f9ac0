"""Stored models and calibrations. The folders of format 1 were written by release 0.1.0.

They hold invented data, and predictions.json has what that release answered for them.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.airs import Here
from urbanloom.air.regression.storage import read_model, write_model
from urbanloom.air.sensors.correction import (
    ALL_CHANNELS,
    FOREST,
    Calibration,
    TrainingHours,
    read_calibration,
    write_calibration,
)
from urbanloom.errors import InputError
from urbanloom.formats.source import Source

STORED = Path(__file__).parents[1] / "stored/format1/air"
RELEASED = json.loads((STORED / "predictions.json").read_text())
READINGS = pd.DataFrame(RELEASED["readings"])


def predict(model, folder, *, for_table):
    asked = {"table": STORED / "rows.csv"} if for_table else {"points": RELEASED["points"]}
    return Here(folder).call("Predict", model=model, **asked)


def stored_again(model, folder):
    return write_model(read_model(Source(model)), folder / "format2")


@pytest.mark.parametrize("name", RELEASED["models"])
def test_a_released_model_predicts_as_it_did_and_so_does_its_new_copy(name, tmp_path):
    expected = RELEASED["models"][name]
    for model in (STORED / name, stored_again(STORED / name, tmp_path)):
        answer = predict(model, tmp_path, for_table=name.endswith("table"))
        assert answer.value == pytest.approx(expected["value"], abs=1e-4)
        assert answer.high == pytest.approx(expected["high"], abs=1e-4)
        assert answer.outside == expected["outside"]


@pytest.mark.parametrize("regressor", RELEASED["regressors"])
def test_each_of_zambellis_regressors_predicts_as_scikit_learn_did(regressor, tmp_path):
    model = shutil.copytree(STORED / "thesis_table", tmp_path / "format1")
    notes = json.loads((model / "model.json").read_text())
    notes["notes"]["choice"]["regressor"] = regressor
    (model / "model.json").write_text(json.dumps(notes))

    answer = predict(stored_again(model, tmp_path), tmp_path, for_table=True)
    assert answer.value == pytest.approx(RELEASED["regressors"][regressor], abs=1e-4)


def test_a_models_predictions_do_not_come_from_its_measurements(tmp_path):
    model = stored_again(STORED / "best_table", tmp_path)
    with np.load(model / "sites.npz") as arrays:
        sites = dict(arrays)
    np.savez(model / "sites.npz", values=sites["values"][::-1], xy=sites["xy"])

    answer = predict(model, tmp_path, for_table=True)
    assert answer.value == pytest.approx(RELEASED["models"]["best_table"]["value"], abs=1e-4)


@pytest.mark.slow
def test_opening_a_model_needs_no_library_that_fits(tmp_path):
    program = """
import sys
from pathlib import Path
from urbanloom.air.regression import queries
from urbanloom.formats.source import Source
model = queries.read_model_for_queries(Source(Path(sys.argv[1])))
queries.predict_for_table(model, Source(Path(sys.argv[2])))
print(sorted({"sklearn", "statsmodels"} & set(sys.modules)))
"""
    model = stored_again(STORED / "best_table", tmp_path)
    command = [sys.executable, "-c", program, model, STORED / "rows.csv"]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_a_tree_that_leads_in_a_circle_is_refused(tmp_path):
    model = stored_again(STORED / "best_table", tmp_path)
    with np.load(model / "fit.npz") as stored:
        arrays = dict(stored)
    arrays["regressor.left"][0] = 0
    np.savez(model / "fit.npz", **arrays)

    with pytest.raises(InputError, match="is damaged"):
        read_model(Source(model))


@pytest.mark.parametrize("name", RELEASED["calibrations"])
def test_a_released_calibration_corrects_as_it_did_and_so_does_its_new_copy(name, tmp_path):
    expected = pytest.approx(RELEASED["calibrations"][name], abs=1e-9)
    released = read_calibration(Source(STORED / name))
    assert released.correct(READINGS) == expected

    copy = read_calibration(Source(write_calibration(released, tmp_path / "format2")))
    assert copy.training is None
    assert copy.correct(READINGS) == expected


@pytest.mark.parametrize(("channels", "stand_in"), [(3, FOREST), (4, ALL_CHANNELS)])
def test_a_stored_forest_answers_without_a_channel_that_never_failed(channels, stand_in, tmp_path):
    hours = read_calibration(Source(STORED / "calibration_forest")).training
    hours = TrainingHours(hours.raw.iloc[:, :channels], hours.reference, hours.seed)
    folder = write_calibration(Calibration.trained_on(hours, FOREST), tmp_path / "forest")

    without_humidity = READINGS[1:2]
    expected = Calibration.trained_on(hours, stand_in).correct(without_humidity)
    assert read_calibration(Source(folder)).correct(without_humidity) == pytest.approx(expected)
