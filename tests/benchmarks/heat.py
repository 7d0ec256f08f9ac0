"""The slim model beside the thesis's network, and a point query beside MLServer."""

import os
import time
from datetime import UTC, datetime
from functools import partial

import numpy as np
import torch

from tests.benchmarks.measure import faster, seconds
from tests.benchmarks.mlserver import beside_mlserver
from tests.heat import CLASSES, HotCity
from tests.servers import Cluster
from urbanloom.client import Client
from urbanloom.formats.source import Source
from urbanloom.schema.requests import make_request
from urbanloom.thermal.delgado_enales import PatchPredictor
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.layers import LayerSources
from urbanloom.thermal.model import write_model
from urbanloom.thermal.training import scoring
from urbanloom.thermal.training.cross_validation import train
from urbanloom.thermal.training.delgado_enales import train_patch_network
from urbanloom.thermal.training.export import in_torch
from urbanloom.thermal.training.gathering import gather
from urbanloom.thermal.training.splits import make_splits
from urbanloom.v1.thermal_pb2 import ThermalServicePredictRequest

NOON = datetime(2020, 7, 5, 12, tzinfo=UTC)


def training_sets(folder):
    """A generated city of 256 by 256 cells, for the slim model and for the thesis's network."""
    inputs = HotCity(folder, side=256, days=12).inputs
    others = {"elevation": Source(inputs["elevation"])}
    layers = LayerSources(Source(inputs["land_cover"]), CLASSES, others)
    read = partial(gather, Source(inputs["temperature"]), layers, folder)
    for_slim, _ = read(weather=Source(inputs["weather"]), architecture="slim")
    for_thesis, _ = read(weather=Source(inputs["weather"]), architecture="thesis")
    return for_slim, for_thesis


def one_hour_as_patches(training_set):
    """The 64 patches of that city, and the first hour's weather for each."""
    by_patch = training_set.static[:4].reshape(4, 8, 32, 8, 32).transpose(1, 3, 0, 2, 4)
    return by_patch.reshape(64, 4, 32, 32), np.repeat(training_set.feature_values[:1], 64, axis=0)


def thesis_trainer(training_set):
    split = make_splits(training_set, 0)[0]
    return split, partial(train_patch_network, training_set, split, seed=0, progress=lambda _: None)


def run(shared, folder):
    for_slim, for_thesis = training_sets(folder)

    began = time.perf_counter()
    slim = train(for_slim, steps=500)
    spent_s = time.perf_counter() - began
    scores = slim.scores
    yield f"The slim model, all four folds: {spent_s:.0f} s, RMSE {scores['rmse_k']:.2f} K"
    baseline_k = scores["baseline_rmse_k"]
    yield f"The weather alone: {baseline_k:.2f} K; coverage: {scores['coverage']:.1%}"

    torch.set_num_threads(os.cpu_count())
    split, train_thesis = thesis_trainer(for_thesis)
    steps = round(2 * spent_s / seconds(lambda: train_thesis(steps=2, device="cpu")))
    began = time.perf_counter()
    network = in_torch(train_thesis(steps=steps, device="cpu"))
    spent_s = time.perf_counter() - began
    by_patches = PatchPredictor(for_thesis.static[:4], network)
    predictions = scoring.held_out(for_thesis, split, by_patches)
    rmse_k = scoring.summary(predictions)["rmse_k"]
    yield f"The thesis's network, one fold: {spent_s:.0f} s, RMSE {rmse_k:.2f} K"

    patches, weather = one_hour_as_patches(for_thesis)
    thesis_s = seconds(lambda: network(patches, weather), 3)
    predictor = Forecast.of(LoadedModel.of(slim.model, "cpu")).loaded.predictor
    first_hour = (for_slim.feature_values[:1], for_slim.base_c[:1])
    hour_s = seconds(lambda: predictor.at(predictor.state(*first_hour), slice(None)), 200)
    rival = f"the thesis's in torch, {torch.get_num_threads()} threads"
    yield faster("A 256 x 256 hour", hour_s, rival, thesis_s, 200)
    loading_s = seconds(lambda: LoadedModel.of(slim.model, "cpu").predictor)
    yield f"Loading the model and its static part, once: {loading_s:.2f} s"

    lon, lat = slim.model.layers.lonlat.tolist()
    with Cluster(folder) as cluster, Client(cluster.address) as client:
        server = cluster.serve("catalog", "thermal")
        model = client.upload(write_model(slim.model, folder / "model")).id
        fields = {"model": model, "points": [{"lon": lon, "lat": lat}], "times": [NOON]}
        request = make_request(ThermalServicePredictRequest, fields)
        yield beside_mlserver(server.pid, lambda: client.send(request), folder)
