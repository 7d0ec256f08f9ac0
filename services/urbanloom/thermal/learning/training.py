"""Trains on each fold, scores what it held out, and exports the model."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import nn

from urbanloom.errors import InputError
from urbanloom.thermal.learning import scoring
from urbanloom.thermal.learning.export import export, in_torch
from urbanloom.thermal.learning.lessons import SPACE_FOLDS, STATION_FOLDS, Fold, Lessons
from urbanloom.thermal.learning.linear import train_linear
from urbanloom.thermal.learning.networks import Together
from urbanloom.thermal.learning.slim import train_slim
from urbanloom.thermal.learning.thesis import train_thesis
from urbanloom.thermal.model import LINEAR, SLIM, THESIS, Model, Notes, make_predictor
from urbanloom.thermal.predictors import PATCH_CELLS

Progress = Callable[[float, str], object]
_STEPS, _STATION_STEPS = 1000, 200


@dataclass(frozen=True)
class Contender:
    architecture: str
    members: list[tuple[nn.Module, ...]]  # One for each fold.
    held: list[pd.DataFrame]


@dataclass(frozen=True)
class Trained:
    model: Model
    held: pd.DataFrame
    folds: pd.DataFrame
    scores: dict[str, float]
    contenders: dict[str, float]  # Each one's RMSE on the folds that all were tried on.


def train(
    lessons: Lessons,
    *,
    architecture: str = "",
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = lambda share, activity: None,
) -> Trained:
    """Without an architecture, maps get the slim U-Net, and stations the better of that and the linear model."""
    at_stations = lessons.observed.stations is not None
    if architecture == LINEAR and not at_stations:
        raise InputError(
            "The linear architecture is for stations. Maps have enough data for the slim U-Net."
        )
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("URBANLOOM_DEVICE is cuda, but torch finds no GPU.")
    device = "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.deterministic = True  # So that one seed gives one model on a GPU too.
    folds, names = (
        lessons.folds(seed),
        [architecture] if architecture else [LINEAR, SLIM] if at_stations else [SLIM],
    )
    counts = {LINEAR: len(folds), SLIM: STATION_FOLDS if at_stations else SPACE_FOLDS, THESIS: 1}

    # Threads gain a small network little. They also wait for each other, so on a busy machine it is many times slower.
    torch.set_num_threads((os.cpu_count() or 1) if architecture == THESIS else 1)

    def contend(name: str) -> Contender:
        contender = Contender(name, [], [])
        for number, fold in enumerate(folds[: counts[name]]):
            report = partial(
                lambda done, share: progress(
                    0.9 * (done + share) / counts[name], f"Training {name}"
                ),
                number,
            )
            contender.members.append(
                _fit(name, lessons, fold, steps, seed + number, device, report)
            )
            predictor = make_predictor(
                name, list(map(in_torch, contender.members[-1])), lessons.context, lessons.layers
            )
            contender.held.append(scoring.held_out(lessons, fold, predictor))
        return contender

    contenders, shared = list(map(contend, names)), min(counts[name] for name in names)
    errors = {
        own.architecture: scoring.summary(pd.concat(own.held[:shared]))["rmse_k"]
        for own in contenders
    }
    best = min(contenders, key=lambda own: errors[own.architecture])
    held = [fold for fold in best.held if len(fold)]
    by_fold = pd.DataFrame(map(scoring.summary, held)).rename_axis("fold").reset_index()
    widths_k, coverage = scoring.calibrate(lessons, held)
    progress(0.9, "Exporting")
    seen = lessons.layers.stack().reshape(len(lessons.layers.values), -1)[
        :, lessons.observed.cells[lessons.usable]
    ]
    notes = Notes(
        best.architecture,
        len(best.members) if best.architecture == SLIM else 1,
        widths_k.tolist(),
        float(lessons.base_c.mean()),
        {
            name: [float(own.min()), float(own.max())]
            for name, own in zip(sorted(lessons.layers.values), seen, strict=True)
        },
        {
            name: [float(own.min()), float(own.max())]
            for name, own in lessons.weather.reindex(lessons.features.index).items()
        },
    )
    model = Model(notes, lessons.layers, lessons.weather, _exported(best, lessons))
    whole = pd.concat(held, ignore_index=True)
    scores = scoring.summary(whole) | {
        "mean_fold_rmse_k": by_fold["rmse_k"].mean(),
        "coverage": coverage,
    }
    return Trained(model, whole, by_fold, scores, errors)


def _fit(
    name: str,
    lessons: Lessons,
    fold: Fold,
    steps: int | None,
    seed: int,
    device: str,
    progress: Callable[[float], object],
) -> tuple[nn.Module, ...]:
    if name == LINEAR:
        return train_linear(lessons, ~fold.places, fold.learnt_hours)
    if name == THESIS:
        return (
            train_thesis(lessons, fold, steps=steps, seed=seed, device=device, progress=progress),
        )
    steps = steps or (_STEPS if lessons.observed.stations is None else _STATION_STEPS)
    return train_slim(lessons, fold, steps=steps, seed=seed, device=device, progress=progress)


def _exported(best: Contender, lessons: Lessons) -> list[bytes]:
    """The slim model is the mean of its folds' networks. The linear one is fitted again, to everything."""
    features = lessons.features.to_numpy(np.float32)
    corner = np.pad(
        lessons.context[:, :PATCH_CELLS, :PATCH_CELLS],
        [(0, 0), (0, PATCH_CELLS), (0, PATCH_CELLS)],
        "edge",
    )
    if best.architecture == THESIS:
        return [
            export(
                best.members[0][0],
                corner[None, : len(lessons.layers.values), :PATCH_CELLS, :PATCH_CELLS],
                features,
            )
        ]
    members = (
        best.members
        if best.architecture == SLIM
        else [train_linear(lessons, lessons.usable, np.arange(len(features)))]
    )
    patterns, weights = zip(*members, strict=True)
    return [
        export(Together(patterns), corner[None, :, :32, :40], any_size=True),
        export(Together(weights, 1 / len(members)), features),
    ]
