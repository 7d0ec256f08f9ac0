"""The slim model beside the thesis's network, and a point query beside MLServer."""

import os
import time
from datetime import UTC, datetime

import numpy as np
import torch

from tests.benchmarks.measure import faster, seconds
from tests.benchmarks.mlserver import beside_mlserver
from tests.heat import CLASSES, HotCity
from tests.servers import Cluster
from urbanloom.client import Client
from urbanloom.formats.source import Source
from urbanloom.schema.requests import make_request
from urbanloom.thermal.forecast import Forecast, Town
from urbanloom.thermal.layers import LayerSources
from urbanloom.thermal.learning import scoring
from urbanloom.thermal.learning.export import in_torch
from urbanloom.thermal.learning.gathering import gather
from urbanloom.thermal.learning.thesis import train_thesis
from urbanloom.thermal.learning.training import train
from urbanloom.thermal.model import make_predictor, write_model
from urbanloom.v1.thermal_pb2 import ThermalServicePredictRequest

NOON = datetime(2020, 7, 5, 12, tzinfo=UTC)


def run(shared, folder):
    inputs = HotCity(folder, side=256, days=12).inputs
    layers = LayerSources(
        Source(inputs["land_cover"]), CLASSES, {"elevation": Source(inputs["elevation"])}
    )

    def lessons(architecture):
        maps, weather = Source(inputs["temperature"]), Source(inputs["weather"])
        return gather(maps, layers, folder, weather=weather, architecture=architecture)[0]

    own, began = lessons("slim"), time.perf_counter()
    slim = train(own, steps=500)
    spent_s = time.perf_counter() - began
    yield f"The slim model, all four folds: {spent_s:.0f} s, RMSE {slim.scores['rmse_k']:.2f} K"
    yield f"The weather alone: {slim.scores['baseline_rmse_k']:.2f} K; coverage: {slim.scores['coverage']:.1%}"

    theirs = lessons("thesis")
    torch.set_num_threads(os.cpu_count())
    fold, options = theirs.folds(0)[0], {"seed": 0, "device": "cpu", "progress": lambda share: None}
    steps = round(2 * spent_s / seconds(lambda: train_thesis(theirs, fold, steps=2, **options)))
    began = time.perf_counter()
    network = in_torch(train_thesis(theirs, fold, steps=steps, **options))
    spent_s = time.perf_counter() - began
    held = scoring.held_out(
        theirs, fold, make_predictor("thesis", [network], theirs.context, theirs.layers)
    )
    yield f"The thesis's network, one fold: {spent_s:.0f} s, RMSE {scoring.summary(held)['rmse_k']:.2f} K"

    patches = (
        theirs.context[:4].reshape(4, 8, 32, 8, 32).transpose(1, 3, 0, 2, 4).reshape(64, 4, 32, 32)
    )
    weather = np.repeat(theirs.features.to_numpy(np.float32)[:1], 64, axis=0)
    forecast, features = (
        Forecast.of(Town.of(slim.model, "cpu")),
        own.features.to_numpy(np.float32)[:1],
    )
    predictor, thesis_s = forecast.town.predictor, seconds(lambda: network(patches, weather), 3)
    hour_s = seconds(
        lambda: predictor.at(predictor.state(features, own.base_c[:1]), slice(None)), 200
    )
    yield faster(
        "A 256 x 256 hour",
        hour_s,
        f"the thesis's in torch, {torch.get_num_threads()} threads",
        thesis_s,
        200,
    )
    yield f"Loading the model and its static part, once: {seconds(lambda: Town.of(slim.model, 'cpu').predictor):.2f} s"

    lon, lat = slim.model.layers.lonlat.tolist()
    with Cluster(folder) as cluster, Client(cluster.address) as client:
        server, model = (
            cluster.serve("catalog", "thermal"),
            client.upload(write_model(slim.model, folder / "model")).id,
        )
        fields = {"model": model, "points": [{"lon": lon, "lat": lat}], "times": [NOON]}
        request = make_request(ThermalServicePredictRequest, fields)
        yield beside_mlserver(server.pid, lambda: client.send(request), folder)
