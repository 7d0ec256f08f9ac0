"""Stored models give the answers that they gave when they were trained.

The fixture is a model of invented runs that release 0.1.0 wrote. Its predictions.json holds that
release's answers: for every ninth policy of the space, and for some KPIs with each regressor.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.surrogate.model import read_model, write_model
from urbanloom.surrogate.shulajkovska.regressors import REGRESSORS, fit_hours, fit_inverse

STORED = Path(__file__).parents[1] / "stored/format1/surrogate"
RELEASED = json.loads((STORED / "predictions.json").read_text())


def format_1_model(regressor, folder):
    """The fixture as it would have been if this regressor had won. Only its notes would differ."""
    shutil.copytree(STORED / "model", folder)
    notes = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(notes | {"regressor": regressor}))
    return read_model(Source(folder))


def test_a_forward_model_of_format_1_predicts_as_it_did():
    estimates = read_model(Source(STORED / "model")).estimates
    for name, expected in RELEASED["forward"].items():
        assert getattr(estimates, name)[::9] == pytest.approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize("regressor", RELEASED["inverse"])
def test_an_inverse_model_of_format_1_predicts_as_it_did(regressor, tmp_path):
    model = format_1_model(regressor, tmp_path / "model")
    hours, closed = model.inverse.predict(np.array(RELEASED["kpis"]))

    expected = RELEASED["inverse"][regressor]
    assert hours == pytest.approx(np.array(expected["hours"]), abs=1e-9)
    assert closed.tolist() == expected["closed"]


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_stored_parameters_give_scikit_learns_predictions(regressor, tmp_path):
    rng = np.random.default_rng(0)
    kpis = rng.normal(size=(60, 4))
    hours = kpis[:, :2] ** 2 + kpis[:, 2:] + 5
    inverse = fit_inverse(regressor, kpis, hours, kpis[:, :3] > 0)
    model = replace(read_model(Source(STORED / "model")), inverse=inverse)
    stored = read_model(Source(write_model(model, tmp_path / "model")))

    unseen = rng.normal(size=(200, 4))
    predicted_hours, _ = stored.inverse.predict(unseen)
    expected = fit_hours(regressor, kpis, hours).predict(unseen)
    assert predicted_hours == pytest.approx(expected, abs=1e-9)


@pytest.mark.slow
def test_a_stored_model_answers_without_a_learning_library(tmp_path):
    folder = write_model(format_1_model("random_forest", tmp_path / "old"), tmp_path / "new")
    program = f"""
import pathlib, sys, numpy
from urbanloom.formats.source import Source
from urbanloom.surrogate.service import infer_policy, read_model
model = read_model(Source(pathlib.Path({str(folder)!r})))
infer_policy(model, ["co2_kg"], numpy.array([-50.0]))
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_tree_that_leads_in_a_circle_is_refused(tmp_path):
    folder = write_model(format_1_model("decision_tree", tmp_path / "old"), tmp_path / "new")
    with np.load(folder / "inverse.npz") as stored:
        arrays = dict(stored)
    arrays["hours_0.left"][0] = 0
    np.savez(folder / "inverse.npz", **arrays)

    with pytest.raises(InputError, match="damaged"):
        read_model(Source(folder))
