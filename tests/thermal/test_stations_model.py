"""The folds of stations, and the linear model's margins, on generated networks of known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from pyproj import CRS

from urbanloom.city.layers import SHARE, Layer, LayerStack
from urbanloom.formats.source import Source
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.features import static_features, weather_features
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.margins import change_margins
from urbanloom.thermal.model import LINEAR, ModelNotes, TemperatureModel, read_model, write_model
from urbanloom.thermal.observations import Observations
from urbanloom.thermal.training.training_set import TrainingSet

pytestmark = pytest.mark.slow  # Importing torch takes seconds.

GRID = Grid(Affine(100, 0, 500_000, 0, -100, 5_500_000), CRS.from_epsg(32632), (30, 30))
TREE_EFFECT_K = -2


def network(path, seed, stations=60, days=2):
    """Trees cool by the root of their share, and each station has an error of its own, all day."""
    random = np.random.default_rng(seed)
    trees = random.uniform(0, 1, GRID.shape).astype(np.float32)
    trees[0, 0] = 0
    layers = LayerStack(GRID, {"tree": Layer(trees, SHARE)}, {"tree": [1]})
    cells = np.sort(random.choice(GRID.size, stations, replace=False))
    offsets_k = TREE_EFFECT_K * np.sqrt(trees.ravel()[cells]) + random.normal(0, 0.5, stations)

    times = pd.date_range("2020-07-01", periods=24 * days, freq="h", tz="UTC", name="time")
    base_c = 20 + 5 * np.sin(2 * np.pi * times.hour.to_numpy(np.float32) / 24)
    weather = pd.DataFrame({"temperature_c": base_c}, times)
    observed_c = base_c[:, None] + offsets_k + random.normal(0, 0.1, (len(times), stations))
    observed_c.astype(np.float32).tofile(path)
    return TrainingSet(
        observed=Observations(GRID, cells, weather["temperature_c"], path, pd.Index(cells)),
        layers=layers,
        static=static_features(layers, GRID),
        usable=np.ones(stations, bool),
        hours=np.arange(len(times)),
        features=weather_features(weather, 9),
        base_c=base_c,
        weather=weather,
    )


def effect_of_a_wood(training_set):
    """The change in a bare cell that is filled with trees, and its margin."""
    import torch

    from urbanloom.thermal.training.export import in_torch
    from urbanloom.thermal.training.linear import train_linear

    torch.set_num_threads(1)
    everything = (training_set.usable, training_set.hours)
    fitted, groups = train_linear(training_set, *everything, jackknife_seed=0)
    ranges = ({"tree": [0, 1]}, {"temperature_c": [15, 25]})
    notes = ModelNotes(LINEAR, 1, [1] * 8, 20, *ranges, groups)
    model = TemperatureModel(notes, training_set.layers, training_set.weather, {})
    networks = {name: in_torch(module) for name, module in fitted.items()}
    return wood_in_a_corner(LoadedModel(model, model.layers, networks))


def wood_in_a_corner(before):
    model = before.model
    trees = model.layers.values["tree"].copy()
    trees[0, 0] = 1
    after = Forecast.of(before.on(model.layers.with_values({"tree": trees})))
    rows = list(range(len(model.weather)))
    change_k = np.mean(list(after.maps(rows)), 0) - np.mean(list(Forecast.of(before).maps(rows)), 0)
    margins_k = change_margins(before, after, rows).cells_k
    assert np.count_nonzero(margins_k) == 1
    return change_k[0, 0], margins_k[0, 0]


def test_the_interval_holds_the_true_effect_and_is_not_needlessly_wide(tmp_path):
    effects = [effect_of_a_wood(network(tmp_path / "observed", seed)) for seed in range(40)]
    changes_k, margins_k = np.array(effects).T
    is_covered = np.abs(changes_k - TREE_EFFECT_K) <= margins_k
    assert is_covered.mean() >= 0.9
    assert margins_k.mean() < 3 * changes_k.std()


def test_more_stations_narrow_the_margin_but_more_hours_do_not(tmp_path):
    _, usual_k = effect_of_a_wood(network(tmp_path / "observed", 0))
    _, longer_k = effect_of_a_wood(network(tmp_path / "observed", 0, days=20))
    _, denser_k = effect_of_a_wood(network(tmp_path / "observed", 0, stations=600))
    assert longer_k == pytest.approx(usual_k, rel=0.1)
    assert denser_k < usual_k / 2


def test_each_fold_is_made_of_compact_blocks_with_data(tmp_path):
    from urbanloom.thermal.training.splits import make_splits

    stations = network(tmp_path / "observed", 0, stations=GRID.size)
    is_land = np.arange(GRID.size) % 30 < 12
    coast = replace(stations, usable=is_land, observed=replace(stations.observed, stations=None))
    splits = make_splits(coast, seed=0)

    assert (sum(split.held_places for split in splits) == 1).all()
    assert min((split.held_places & is_land).sum() for split in splits) > is_land.sum() / 8
    fold = np.argmax([split.held_places for split in splits], axis=0).reshape(GRID.shape)[:, :12]
    # Cells that were dealt out one by one would share a fold with a quarter of their neighbours.
    assert (fold[1:] == fold[:-1]).mean() > 0.7


def test_a_stored_linear_model_keeps_its_refits(tmp_path):
    from urbanloom.thermal.training.cross_validation import train

    stations = network(tmp_path / "observed", 0)
    trained = train(stations, architecture=LINEAR).model
    stored = read_model(Source(write_model(trained, tmp_path / "model")))
    assert stored.notes.jackknife_groups == 20
    found = wood_in_a_corner(LoadedModel.of(stored, "cpu"))
    assert found == pytest.approx(effect_of_a_wood(stations), abs=1e-3)
