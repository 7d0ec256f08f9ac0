"""Trains on each split, scores what it held out, and exports the best architecture's model."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import nn

from urbanloom.arrays import Floats
from urbanloom.errors import InputError
from urbanloom.thermal.delgado_enales import PATCH_CELLS
from urbanloom.thermal.model import (
    LINEAR,
    PATCH_NETWORK,
    PATTERNS,
    SLIM,
    THESIS,
    WEIGHTS,
    ModelNotes,
    TemperatureModel,
    make_predictor,
)
from urbanloom.thermal.training import scoring
from urbanloom.thermal.training.delgado_enales import train_patch_network
from urbanloom.thermal.training.export import export_for_cases, export_for_maps, in_torch
from urbanloom.thermal.training.linear import train_linear
from urbanloom.thermal.training.networks import SideBySide
from urbanloom.thermal.training.slim import train_slim
from urbanloom.thermal.training.splits import Split, make_splits
from urbanloom.thermal.training.training_set import TrainingSet

Progress = Callable[[float, str], object]
Networks = dict[str, nn.Module]

_TRAINING_SHARE = 0.9  # Of the job's progress. The rest is the export.


@dataclass(frozen=True)
class CrossValidation:
    """One architecture, trained on each of some splits.

    Attributes:
        architecture: SLIM, LINEAR or THESIS.
        fits: The networks of each split.
        predictions: What each of those predicts where it did not learn.
    """

    architecture: str
    fits: list[Networks]
    predictions: list[pd.DataFrame]


@dataclass(frozen=True)
class TrainingResult:
    """A model, and how well it does on data that were held out.

    Attributes:
        model: Ready to be stored.
        tables: folds, with the scores of each split; and for stations, stations and held_out.
        scores: Over all held-out values, by the names in the response of thermal.Train.
        rmse_by_architecture_k: Of each that was tried, on the splits that all were tried on.
        warnings: What a user should know of the scores.
    """

    model: TemperatureModel
    tables: dict[str, pd.DataFrame]
    scores: dict[str, float]
    rmse_by_architecture_k: dict[str, float]
    warnings: list[str]


def train(
    training_set: TrainingSet,
    *,
    architecture: str = "",
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = lambda share, activity: None,
) -> TrainingResult:
    """Learn air temperature, and score the model by cross-validation in space and time.

    Args:
        training_set: What to learn from.
        architecture: SLIM, LINEAR or THESIS. By default maps get the slim model, and stations
            whichever of that and the linear one has the lower held-out RMSE.
        steps: Of training a network, for each split. Each architecture has its default.
        seed: For the spatial folds and the training.
        device: auto, cpu or cuda.
        progress: It is told the share of the work that is done, and what is going on.

    Returns:
        The model and its scores.
    """
    candidates = _candidates(architecture, training_set)
    device = _torch_device(device)
    # A small network gains little from threads. They also wait for each other, so on a busy
    # machine they make it many times slower.
    torch.set_num_threads((os.cpu_count() or 1) if architecture == THESIS else 1)

    splits = make_splits(training_set, seed)
    runs = [
        _cross_validate(name, training_set, splits, steps, seed, device, progress)
        for name in candidates
    ]
    shared_splits = min(len(run.fits) for run in runs)
    rmse_k = {}
    for run in runs:
        shared = pd.concat(run.predictions[:shared_splits])
        rmse_k[run.architecture] = scoring.summary(shared)["rmse_k"]
    best = min(runs, key=lambda run: rmse_k[run.architecture])

    by_split = [predictions for predictions in best.predictions if len(predictions)]
    predictions = pd.concat(by_split, ignore_index=True)
    folds = pd.DataFrame(map(scoring.summary, by_split)).rename_axis("fold").reset_index()
    widths_k, coverage = scoring.calibrate(training_set, by_split)
    scores = scoring.summary(predictions)
    scores |= {"mean_fold_rmse_k": folds["rmse_k"].mean(), "coverage": coverage}

    warnings = []
    if scores["rmse_k"] >= scores["baseline_rmse_k"]:
        warnings.append("The model does no better than the weather alone. Do not use its maps.")

    progress(_TRAINING_SHARE, "Exporting")
    model = _final_model(best, training_set, widths_k, seed)
    tables = {"folds": folds, **scoring.station_tables(training_set, predictions)}
    return TrainingResult(model, tables, scores, rmse_k, warnings)


def _candidates(architecture: str, training_set: TrainingSet) -> list[str]:
    are_stations = training_set.observed.are_stations
    if architecture == LINEAR and not are_stations:
        raise InputError(
            "The linear architecture is for stations. Maps have enough data for the slim U-Net."
        )
    if architecture:
        return [architecture]
    return [LINEAR, SLIM] if are_stations else [SLIM]


def _torch_device(device: str) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("URBANLOOM_DEVICE is cuda, but torch finds no GPU.")
    torch.backends.cudnn.deterministic = True  # So that one seed gives one model on a GPU too.
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def _cross_validate(
    architecture: str,
    training_set: TrainingSet,
    splits: Sequence[Split],
    steps: int | None,
    seed: int,
    device: str,
    progress: Progress,
) -> CrossValidation:
    """The dearer an architecture is to train, the fewer of the splits it gets."""
    spatial_folds = len({split.spatial_fold for split in splits})
    count = {LINEAR: len(splits), SLIM: spatial_folds, THESIS: 1}[architecture]

    def report(splits_done: int, share: float) -> None:
        progress(_TRAINING_SHARE * (splits_done + share) / count, f"Training {architecture}")

    run = CrossValidation(architecture, fits=[], predictions=[])
    for number, split in enumerate(splits[:count]):
        told = partial(report, number)
        networks = _fit(architecture, training_set, split, steps, seed + number, device, told)
        functions = {name: in_torch(network) for name, network in networks.items()}
        predictor = make_predictor(functions, training_set.static, training_set.layer_count)
        run.fits.append(networks)
        run.predictions.append(scoring.held_out(training_set, split, predictor))
    return run


def _fit(
    architecture: str,
    training_set: TrainingSet,
    split: Split,
    steps: int | None,
    seed: int,
    device: str,
    progress: Callable[[float], object],
) -> Networks:
    if architecture == LINEAR:
        networks, _ = train_linear(training_set, ~split.held_places, split.learnt_hours)
        return networks
    if architecture == THESIS:
        network = train_patch_network(
            training_set, split, steps=steps, seed=seed, device=device, progress=progress
        )
        return {PATCH_NETWORK: network}
    return train_slim(training_set, split, steps=steps, seed=seed, device=device, progress=progress)


def _final_model(
    best: CrossValidation, training_set: TrainingSet, widths_k: Floats, seed: int
) -> TemperatureModel:
    """The slim model is the mean of its splits' networks. The linear one is fitted to all data."""
    jackknife_groups = 0
    if best.architecture == LINEAR:
        every_hour = np.arange(len(training_set.hours))
        networks, jackknife_groups = train_linear(
            training_set, training_set.usable, every_hour, jackknife_seed=seed
        )
    elif best.architecture == SLIM:
        networks = {
            PATTERNS: SideBySide([fit[PATTERNS] for fit in best.fits]),
            WEIGHTS: SideBySide([fit[WEIGHTS] for fit in best.fits], 1 / len(best.fits)),
        }
    else:
        (networks,) = best.fits

    cells = training_set.observed.cells[training_set.usable]
    layers = training_set.layers.values
    weather = training_set.weather.reindex(training_set.features.index)
    notes = ModelNotes(
        architecture=best.architecture,
        members=len(best.fits) if best.architecture == SLIM else 1,
        widths_k=widths_k.tolist(),
        mean_c=float(training_set.base_c.mean()),
        layer_ranges={name: _range(values.ravel()[cells]) for name, values in layers.items()},
        weather_ranges={name: _range(values) for name, values in weather.items()},
        jackknife_groups=jackknife_groups,
    )
    onnx = {name: _export(name, network, training_set) for name, network in networks.items()}
    return TemperatureModel(notes, training_set.layers, training_set.weather, onnx)


def _range(values: Floats) -> list[float]:
    return [float(values.min()), float(values.max())]


def _export(name: str, network: nn.Module, training_set: TrainingSet) -> bytes:
    """The grid's north-west corner, padded in case it is small, serves as the example of a map."""
    corner = training_set.static[None, :, :PATCH_CELLS, :PATCH_CELLS]
    corner = np.pad(corner, [(0, 0), (0, 0), (0, PATCH_CELLS), (0, PATCH_CELLS)], "edge")
    if name == PATTERNS:
        # The example is not square, so that its rows and columns cannot be mixed up.
        return export_for_maps(network, corner[..., :32, :40])
    if name == PATCH_NETWORK:
        patch = corner[:, : training_set.layer_count, :PATCH_CELLS, :PATCH_CELLS]
        return export_for_cases(network, patch, training_set.feature_values)
    return export_for_cases(network, training_set.feature_values)
