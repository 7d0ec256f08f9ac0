"""Trains the thesis's U-Net as the thesis does: on patches, for the temperature itself."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from urbanloom.arrays import Floats, evenly
from urbanloom.thermal.learning.lessons import Fold, Lessons
from urbanloom.thermal.learning.networks import Scale, Thesis
from urbanloom.thermal.predictors import PATCH_CELLS

_BATCH, _RATE, _EPOCHS, _MOST_STEPS = 32, 1e-5, 30, 10_000


def train_thesis(
    lessons: Lessons,
    fold: Fold,
    *,
    steps: int | None,
    seed: int,
    device: str,
    progress: Callable[[float], object],
) -> nn.Module:
    torch.manual_seed(seed)
    random, cells, hours = np.random.default_rng(seed), lessons.observed.cells, fold.learnt_hours
    learnt = ~fold.places & lessons.usable
    features = lessons.features.to_numpy(np.float32)
    columns = lessons.observed.grid.shape[1]
    layers = np.pad(
        lessons.context[: len(lessons.layers.values)],
        [(0, 0), (0, PATCH_CELLS), (0, PATCH_CELLS)],
        "edge",
    )
    corners = (
        np.unique(np.column_stack(np.divmod(cells[learnt], columns)) // PATCH_CELLS, axis=0)
        * PATCH_CELLS
    )
    some = hours[evenly(len(hours), 100)]
    seen_c = (lessons.residuals(some) + lessons.base_c[some, None])[:, learnt]
    least_c, most_c = float(np.nanmin(seen_c)), float(np.nanmax(seen_c))
    network = Thesis(
        _to_unit(layers.reshape(len(layers), -1).T),
        _to_unit(features[hours]),
        (least_c + most_c) / 2,
        (most_c - least_c) / 2,
    )
    optimiser = torch.optim.Adam(network.to(device).parameters(), _RATE)

    def truth(hour: int, top: int, left: int) -> Floats:
        first, stop = np.searchsorted(cells, [top * columns, (top + PATCH_CELLS) * columns])
        rows = np.full((PATCH_CELLS, columns + PATCH_CELLS), np.nan, np.float32)
        values = lessons.residuals(np.array([hour]), first, stop)[0] + lessons.base_c[hour]
        down, across = np.divmod(cells[first:stop] - top * columns, columns)
        rows[down, across] = np.where(learnt[first:stop], values, np.nan)
        return rows[:, left : left + PATCH_CELLS]

    steps = steps or min(-(-_EPOCHS * len(corners) * len(hours) // _BATCH), _MOST_STEPS)
    for step in range(steps):
        progress(step / steps)
        batch, at = random.choice(hours, _BATCH), random.choice(corners, _BATCH)
        patches = np.array(
            [layers[:, top : top + PATCH_CELLS, left : left + PATCH_CELLS] for top, left in at]
        )
        wanted = torch.tensor(
            np.array([truth(hour, *corner) for hour, corner in zip(batch, at, strict=True)]),
            device=device,
        )
        predicted = network(
            torch.tensor(patches, device=device), torch.tensor(features[batch], device=device)
        )
        optimiser.zero_grad()
        (
            ((predicted - wanted.nan_to_num()) * wanted.isfinite()).square().sum()
            / wanted.isfinite().sum().clamp(min=1)
        ).backward()
        optimiser.step()
    return network.cpu().eval()


def _to_unit(values: Floats) -> Scale:
    least, most = (
        torch.tensor(end(values, axis=0), dtype=torch.float32) for end in (np.min, np.max)
    )
    return Scale((least + most) / 2, (most - least) / 2)
