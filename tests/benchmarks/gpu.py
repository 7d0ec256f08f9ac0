"""Thermal's training and serving on CUDA, beside the same machine's CPU."""

import time
from functools import partial

import numpy as np
import torch

from tests.benchmarks.heat import one_hour_as_patches, thesis_trainer, training_sets
from tests.benchmarks.measure import faster, seconds
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.predictors import FactoredPredictor
from urbanloom.thermal.training.cross_validation import train


def run(shared, folder):
    for_slim, for_thesis = training_sets(folder)
    yield torch.cuda.get_device_name()

    train(for_slim, steps=2, device="cuda")  # The first run imports the exporter and starts CUDA.
    for device in ("cpu", "cuda"):
        slim, outcome = timed_training(for_slim, steps=500, device=device)
        yield f"The slim model on {device}, 4 folds of 500 steps: {outcome}"
    thesis, outcome = timed_training(for_thesis, architecture="thesis", steps=3000, device="cuda")
    yield f"The thesis's on cuda, 3,000 steps: {outcome}"

    _, train_thesis = thesis_trainer(for_thesis)

    def twenty_steps(device):
        return partial(train_thesis, steps=20, device=device)

    def loading(device):
        return lambda: Forecast.of(LoadedModel.of(slim, device))

    def static_part(device):
        static = np.tile(for_slim.static, (1, 8, 8))
        return partial(FactoredPredictor.over, static, **LoadedModel.of(slim, device).networks)

    def an_hour(model, device):
        forecast = Forecast.of(LoadedModel.of(model, device))
        return lambda: list(forecast.maps([0]))

    yield beside_cpu("20 steps of the thesis's network", twenty_steps)
    yield beside_cpu("Loading the slim model", loading)
    yield beside_cpu("Its static part, 2,048 x 2,048", static_part)
    yield beside_cpu("A 256 x 256 hour of the thesis's", partial(an_hour, thesis))

    network = train_thesis(steps=20, device="cuda").cuda()
    batch = [torch.tensor(part).cuda() for part in one_hour_as_patches(for_thesis)]
    with torch.inference_mode():
        thesis_s = seconds(lambda: network(*batch).cpu(), 50)
    hour_s = seconds(an_hour(slim, "cuda"), 200)
    rival = "the thesis's in torch on cuda"
    yield faster("A 256 x 256 hour of the slim model", hour_s, rival, thesis_s)


def timed_training(training_set, **options):
    began = time.perf_counter()
    result = train(training_set, **options)
    spent_s = time.perf_counter() - began
    return result.model, f"{spent_s:.0f} s, RMSE {result.scores['rmse_k']:.2f} K"


def beside_cpu(what, work_on):
    cuda_s = seconds(work_on("cuda"), 3)
    cpu_s = seconds(work_on("cpu"), 3)
    return faster(f"{what}, on cuda", cuda_s, "on the CPU", cpu_s)
