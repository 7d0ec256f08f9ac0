"""The slim model beside the thesis's network, and a point query beside MLServer."""

import json
import os
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime

import grpc
import numpy as np
import torch

from tests.benchmarks.measure import Meter, faster, seconds
from tests.conftest import REPOSITORY
from tests.heat import CLASSES, HotCity
from tests.servers import Cluster, free_port, until
from urbanloom.client import Client
from urbanloom.geo.source import Source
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

REQUESTS = 3000
NOON = datetime(2020, 7, 5, 12, tzinfo=UTC)
# The least that MLServer could be asked: look up a value that is already there.
PEER = """
import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse

class Lookup(MLModel):
    values = np.zeros((256, 256), np.float32)

    async def predict(self, request):
        row, column = NumpyCodec.decode_input(request.inputs[0]).ravel().astype(int)
        outputs = [NumpyCodec.encode_output("c", self.values[row, column : column + 1])]
        return InferenceResponse(model_name=self.name, outputs=outputs)
"""
# inference.ModelInferRequest for the model m, with an input p of two FP32 values, 3 and 4.
PEER_REQUEST = b"\n\x01m*\x19\n\x01p\x12\x04FP32\x1a\x02\x01\x02*\n2\x08\x00\x00@@\x00\x00\x80@"


def run(shared, folder):
    inputs = HotCity(folder, side=256, days=12).inputs
    layers = LayerSources(Source(inputs["land_cover"]), CLASSES, {"elevation": Source(inputs["elevation"])})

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
    held = scoring.held_out(theirs, fold, make_predictor("thesis", [network], theirs.context, theirs.layers))
    yield f"The thesis's network, one fold: {spent_s:.0f} s, RMSE {scoring.summary(held)['rmse_k']:.2f} K"

    patches = theirs.context[:4].reshape(4, 8, 32, 8, 32).transpose(1, 3, 0, 2, 4).reshape(64, 4, 32, 32)
    weather = np.repeat(theirs.features.to_numpy(np.float32)[:1], 64, axis=0)
    forecast, features = Forecast.of(Town.of(slim.model, "cpu")), own.features.to_numpy(np.float32)[:1]
    predictor, thesis_s = forecast.town.predictor, seconds(lambda: network(patches, weather), 3)
    hour_s = seconds(lambda: predictor.at(predictor.state(features, own.base_c[:1]), slice(None)), 200)
    yield faster("A 256 x 256 hour", hour_s, f"the thesis's in torch, {torch.get_num_threads()} threads", thesis_s, 200)
    yield f"Loading the model and its static part, once: {seconds(lambda: Town.of(slim.model, 'cpu').predictor):.2f} s"

    lon, lat = slim.model.layers.lonlat.tolist()
    with Cluster(folder) as cluster, Client(cluster.address) as client:
        server, model = cluster.serve("catalog", "thermal"), client.upload(write_model(slim.model, folder / "model")).id
        fields = {"model": model, "points": [{"lon": lon, "lat": lat}], "times": [NOON]}
        request = make_request(ThermalServicePredictRequest, fields)
        ours_s = cpu_per_request(server.pid, lambda: client.send(request))
    yield faster("A point query, the server's CPU", ours_s, "MLServer", mlserver_cpu(folder / "peer"), 2)


def is_idle(pid):
    with Meter(pid) as meter:
        time.sleep(1)
    return meter.cpu_s < 0.05


def cpu_per_request(pid, ask):
    for _ in range(200):
        ask()
    until(lambda: is_idle(pid))  # Workers that are still starting would be counted.
    with Meter(pid) as meter:
        for _ in range(REQUESTS):
            ask()
    return meter.cpu_s / REQUESTS


def mlserver_cpu(folder):
    """With its default settings. It has its own environment, since it needs an older protobuf."""
    folder.mkdir()
    ports = {f"{name}_port": free_port() for name in ("grpc", "http", "metrics")}
    (folder / "lookup.py").write_text(PEER)
    (folder / "settings.json").write_text(json.dumps({"host": "127.0.0.1", "debug": False, **ports}))
    (folder / "model-settings.json").write_text(json.dumps({"name": "m", "implementation": "lookup.Lookup"}))
    command, quiet = [REPOSITORY / ".venv/mlserver/bin/mlserver", "start", "."], subprocess.DEVNULL
    server = subprocess.Popen(command, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=quiet, stderr=quiet)
    try:
        with grpc.insecure_channel(f"127.0.0.1:{ports['grpc_port']}") as channel:
            infer = channel.unary_unary("/inference.GRPCInferenceService/ModelInfer")
            for _ in range(60):
                with suppress(grpc.RpcError):
                    infer(PEER_REQUEST, timeout=5, wait_for_ready=True)
                    break
                time.sleep(0.5)
            return cpu_per_request(server.pid, lambda: infer(PEER_REQUEST, timeout=5))
    finally:
        server.terminate()
        server.wait()
