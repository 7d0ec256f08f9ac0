"""Thermal's training and serving on CUDA, beside the same machine's CPU."""

import time
from functools import partial

import numpy as np
import torch

from tests.benchmarks.measure import faster, seconds
from tests.heat import CLASSES, HotCity
from urbanloom.formats.source import Source
from urbanloom.thermal.forecast import Forecast, Town
from urbanloom.thermal.layers import LayerSources
from urbanloom.thermal.learning.gathering import gather
from urbanloom.thermal.learning.thesis import train_thesis
from urbanloom.thermal.learning.training import train
from urbanloom.thermal.predictors import Factored


def run(shared, folder):
    inputs = HotCity(folder, side=256, days=12).inputs
    layers = LayerSources(
        Source(inputs["land_cover"]), CLASSES, {"elevation": Source(inputs["elevation"])}
    )
    maps, weather = Source(inputs["temperature"]), Source(inputs["weather"])
    own, theirs = (
        gather(maps, layers, folder, weather=weather, architecture=name)[0]
        for name in ("slim", "thesis")
    )
    yield torch.cuda.get_device_name()

    def timed(what, lessons, **options):
        began = time.perf_counter()
        trained = train(lessons, **options)
        return (
            trained.model,
            f"{what}: {time.perf_counter() - began:.0f} s, RMSE {trained.scores['rmse_k']:.2f} K",
        )

    train(own, steps=2, device="cuda")  # The first run imports the exporter and starts CUDA.
    for device in ("cpu", "cuda"):
        slim, line = timed(
            f"The slim model on {device}, 4 folds of 500 steps", own, steps=500, device=device
        )
        yield line
    thesis, line = timed(
        "The thesis's on cuda, 3,000 steps",
        theirs,
        architecture="thesis",
        steps=3000,
        device="cuda",
    )
    yield line

    steps = partial(
        train_thesis, theirs, theirs.folds(0)[0], steps=20, seed=0, progress=lambda share: None
    )
    yield beside_cpu(
        "20 steps of the thesis's network", lambda device: partial(steps, device=device)
    )

    def static_part(device):
        return partial(
            Factored.over, np.tile(own.context, (1, 8, 8)), *Town.of(slim, device).networks
        )

    def an_hour(model, device):
        forecast = Forecast.of(Town.of(model, device))
        return lambda: list(forecast.maps([0]))

    yield beside_cpu(
        "Loading the slim model", lambda device: lambda: Forecast.of(Town.of(slim, device))
    )
    yield beside_cpu("Its static part, 2,048 x 2,048", static_part)
    yield beside_cpu("A 256 x 256 hour of the thesis's", partial(an_hour, thesis))

    network = steps(device="cuda").cuda()
    patches = (
        theirs.context[:4].reshape(4, 8, 32, 8, 32).transpose(1, 3, 0, 2, 4).reshape(64, 4, 32, 32)
    )
    batch = [
        torch.tensor(part).cuda()
        for part in (patches, theirs.features.to_numpy(np.float32)[[0] * 64])
    ]
    with torch.inference_mode():
        thesis_s = seconds(lambda: network(*batch).cpu(), 50)
    hour_s = seconds(an_hour(slim, "cuda"), 200)
    yield faster(
        "A 256 x 256 hour of the slim model", hour_s, "the thesis's in torch on cuda", thesis_s
    )


def beside_cpu(what, work_on):
    cuda_s, cpu_s = (seconds(work_on(device), 3) for device in ("cuda", "cpu"))
    return faster(f"{what}, on cuda", cuda_s, "on the CPU", cpu_s)
