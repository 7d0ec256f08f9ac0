"""Models that release 0.1.0 stored, and the maps, indicators and margins of changes.

That release trained the stored models on HotCity(side=24, days=4), with one cell of the elevation
blanked and networks three channels wide. Beside each lies what that release predicted with it.
"""

from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats

from tests.heat import CRS, NORTH, WEST, read_tif
from urbanloom.city.changes import Change
from urbanloom.city.cover_changes import apply_cover_changes
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.mapping import write_maps
from urbanloom.thermal.model import read_model, write_model
from urbanloom.thermal.scenarios import compare

STORED = Path(__file__).parents[1] / "stored/format1"


def load(kind):
    return LoadedModel.of(read_model(Source(STORED / f"thermal_{kind}")), "cpu")


def indicators(written):
    return pd.read_csv(written.files["indicators"], index_col="name")


@pytest.fixture
def park(tmp_path):
    box = shapely.box(WEST + 830, NORTH - 1400, WEST + 1400, NORTH - 830)
    gpd.GeoSeries([box], crs=CRS).to_file(tmp_path / "park.gpkg")
    return Change("cover", Source(tmp_path / "park.gpkg"), settings={"cover": "tree"})


@pytest.mark.parametrize("kind", ["slim", "lone_map", "linear", "thesis"])
def test_a_released_model_predicts_as_it_did(kind, park, tmp_path):
    expected = np.load(STORED / f"thermal_{kind}_expected.npz")
    rows = expected["rows"].tolist()
    migrated = load(kind).model
    stored_again = read_model(Source(write_model(migrated, tmp_path / "model")))

    for model in (migrated, stored_again):
        forecast = Forecast.of(LoadedModel.of(model, "cpu"))
        np.testing.assert_allclose(list(forecast.maps(rows)), expected["maps_c"], atol=1e-4)
        assert forecast.width_k[rows].tolist() == expected["half_interval_k"].tolist()
        change_k = compare(forecast, rows, [park]).change_k
        np.testing.assert_allclose(change_k, expected["park_change_k"], atol=1e-4)
    assert migrated.layers.layers["elevation"].unit == "m"


def test_a_map_without_changes_has_indicators_but_no_margins(tmp_path):
    written = write_maps(load("slim"), tmp_path)
    table = indicators(written)
    mean = table.loc["air_temperature_c"]

    assert mean["title"] == "Air temperature, mean over the map"
    assert (mean["unit"], mean["rests_on"]) == ("°C", "heat")
    assert mean["value"] == pytest.approx(np.nanmean(read_tif(written.files["temperature"])))
    assert {"tropical_nights", "discomfort_hours"} < set(table.index)
    assert table["margin"].isna().all()
    assert "change_margin" not in written.files


def test_margins_are_the_jackknife_of_each_networks_own_maps(park, tmp_path):
    today = load("slim")
    written = write_maps(today, tmp_path, changes=[park])

    forecast = Forecast.of(today)
    after = today.on(apply_cover_changes(today.layers, [park]).stack)
    weights = today.networks["weights"](forecast.features)
    changes_k = []
    peak_changes_k = []
    for member in np.split(np.arange(32), 4):
        old_k = 4 * weights[:, member] @ today.predictor.patterns[member][:, today.known]
        new_k = 4 * weights[:, member] @ after.predictor.patterns[member][:, today.known]
        changes_k.append((new_k - old_k).mean(axis=0))
        base_c = forecast.base_c[:, None]
        peak_changes_k.append(((base_c + new_k).max(axis=0) - (base_c + old_k).max(axis=0)).mean())

    def margin(estimates):
        pseudovalues = -3 * np.array(estimates)
        return stats.t.ppf(0.975, 3) * stats.sem(pseudovalues)

    margins_k = read_tif(written.files["change_margin"]).ravel()
    assert margins_k[today.known] == pytest.approx(margin(changes_k), abs=1e-4)
    assert np.isnan(margins_k[~today.known]).all()
    indicators_after = indicators(written)
    found = indicators_after["margin"]
    assert found["air_temperature_c"] == pytest.approx(margin(np.mean(changes_k, 1)), rel=1e-3)

    peak_today_c = indicators(write_maps(today, tmp_path))["value"]["peak_temperature_c"]
    peak_change_k = indicators_after["value"]["peak_temperature_c"] - peak_today_c
    expected_k = abs(peak_change_k - np.mean(peak_changes_k)) + margin(peak_changes_k)
    assert found["peak_temperature_c"] == pytest.approx(expected_k, rel=1e-2)


@pytest.mark.parametrize(("kind", "reason"), [("linear", "Train it again"), ("thesis", "single")])
def test_a_model_without_refits_says_that_it_has_no_margin(kind, reason, park, tmp_path):
    noon_s = int(pd.Timestamp("2020-07-02 12:00Z").timestamp())
    written = write_maps(load(kind), tmp_path, start_s=noon_s, end_s=noon_s, changes=[park])
    assert "change_margin" not in written.files
    assert indicators(written)["margin"].isna().all()
    assert indicators(written)["value"].isna().all()
    assert indicators(written)["basis"].str.contains(reason).all()


def test_a_class_that_the_model_hardly_saw_has_an_unknown_effect(park, tmp_path):
    model = load("slim").model
    ranges = model.notes.layer_ranges | {"tree": [0, 0.05]}
    treeless = LoadedModel.of(
        replace(model, notes=replace(model.notes, layer_ranges=ranges)), "cpu"
    )
    written = write_maps(treeless, tmp_path, changes=[park])

    assert indicators(written)["value"].isna().all()
    assert indicators(written)["basis"].str.contains("tree on heat is unknown").all()
    assert "at most 5%" in written.warnings[0]
    assert written.mean_c == write_maps(treeless, tmp_path).mean_c
    with pytest.raises(InputError, match="no class of land cover 'water'"):
        write_maps(treeless, tmp_path, changes=[replace(park, settings={"cover": "water"})])
