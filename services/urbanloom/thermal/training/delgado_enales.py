"""The U-Net of Delgado-Enales (2024), chapter 4, and its training as that thesis describes it.

It sees patches of 32 cells, joins the weather at its bottom, and predicts the temperature itself.
"""

from collections.abc import Callable
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from urbanloom.arrays import Bools, Floats, evenly
from urbanloom.thermal.delgado_enales import PATCH_CELLS, patch_window
from urbanloom.thermal.training.networks import Scale, UNet, masked_mse
from urbanloom.thermal.training.splits import Split
from urbanloom.thermal.training.training_set import TrainingSet

_WIDTHS = (64, 128, 256, 512, 1024)
_BATCH = 32
_LEARNING_RATE = 1e-5
_EPOCHS = 30
_MOST_STEPS = 10_000
_HOURS_FOR_SCALING = 100


class PatchNetwork(nn.Module):
    """From patches of layers and their weather to °C. Within it, all is scaled from -1 to 1."""

    def __init__(self, layers: Scale, weather: Scale, least_c: float, most_c: float) -> None:
        super().__init__()
        self.scale_layers = layers
        self.scale_weather = weather
        self.middle_c = (least_c + most_c) / 2
        self.spread_k = (most_c - least_c) / 2
        self.unet = UNet(len(layers.middle), _WIDTHS, depth=2, joined=len(weather.middle))
        self.head = nn.Conv2d(_WIDTHS[0], 1, kernel_size=1)

    def forward(self, patches: Tensor, weather: Tensor) -> Tensor:
        hidden = self.unet(self.scale_layers(patches), self.scale_weather(weather))
        scaled: Tensor = self.head(hidden).squeeze(1)
        return scaled * self.spread_k + self.middle_c


def train_patch_network(
    training_set: TrainingSet,
    split: Split,
    *,
    steps: int | None,
    seed: int,
    device: str,
    progress: Callable[[float], object],
) -> nn.Module:
    """Minimise the mean squared error by Adam, on batches of 32 patches at random hours.

    Args:
        training_set: What to learn from.
        split: What to hold out of it.
        steps: By default those of 30 epochs, up to 10,000.
        seed: For the first weights and the batches.
        device: cpu or cuda.
        progress: It is told the share of the steps that are done.

    Returns:
        The network, on the CPU.
    """
    torch.manual_seed(seed)
    random_stream = np.random.default_rng(seed)
    hours = split.learnt_hours
    is_learnt = ~split.held_places & training_set.usable
    features = training_set.feature_values

    overhang = [(0, 0), (0, PATCH_CELLS), (0, PATCH_CELLS)]
    layers = np.pad(training_set.static[: training_set.layer_count], overhang, "edge")
    _, columns = training_set.observed.grid.shape
    positions = np.column_stack(np.divmod(training_set.observed.cells[is_learnt], columns))
    corners = np.unique(positions // PATCH_CELLS, axis=0) * PATCH_CELLS

    sampled = hours[evenly(len(hours), _HOURS_FOR_SCALING)]
    sampled_c = (training_set.residuals(sampled) + training_set.base_c[sampled, None])[:, is_learnt]
    network = PatchNetwork(
        layers=Scale.to_unit_range(layers.reshape(len(layers), -1).T),
        weather=Scale.to_unit_range(features[hours]),
        least_c=float(np.nanmin(sampled_c)),
        most_c=float(np.nanmax(sampled_c)),
    )
    optimiser = torch.optim.Adam(network.to(device).parameters(), _LEARNING_RATE)

    steps = steps or min(ceil(_EPOCHS * len(corners) * len(hours) / _BATCH), _MOST_STEPS)
    for step in range(steps):
        progress(step / steps)
        batch_hours = random_stream.choice(hours, _BATCH)
        batch_corners = random_stream.choice(corners, _BATCH)
        patches = []
        observed_c = []
        for hour, (top, left) in zip(batch_hours, batch_corners, strict=True):
            patches.append(layers[:, *patch_window(top, left)])
            observed_c.append(_observed_patch(training_set, is_learnt, hour, top, left))

        weather = torch.tensor(features[batch_hours], device=device)
        predicted_c = network(torch.tensor(np.array(patches), device=device), weather)
        optimiser.zero_grad()
        loss = masked_mse(predicted_c, torch.tensor(np.array(observed_c), device=device))
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return network.cpu().eval()


def _observed_patch(
    training_set: TrainingSet, is_learnt: Bools, hour: int, top: int, left: int
) -> Floats:
    """One hour's temperatures in a patch, with NaN where there is nothing to learn from."""
    cells = training_set.observed.cells
    _, columns = training_set.observed.grid.shape
    first, stop = np.searchsorted(cells, [top * columns, (top + PATCH_CELLS) * columns])
    (residuals_k,) = training_set.residuals(np.array([hour]), first, stop)
    observed_c = residuals_k + training_set.base_c[hour]

    strip_c = np.full((PATCH_CELLS, columns + PATCH_CELLS), np.nan, np.float32)
    down, across = np.divmod(cells[first:stop] - top * columns, columns)
    strip_c[down, across] = np.where(is_learnt[first:stop], observed_c, np.nan)
    return strip_c[:, left : left + PATCH_CELLS]
