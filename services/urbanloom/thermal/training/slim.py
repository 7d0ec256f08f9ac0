"""The slim model: a small U-Net makes a few patterns, and each hour's weather weighs them.

It learns the residual over the weather's temperature. See `predictors.FactoredPredictor`.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from urbanloom.thermal.model import PATTERNS, WEIGHTS
from urbanloom.thermal.predictors import SIDE_MULTIPLE
from urbanloom.thermal.training.networks import Scale, UNet, masked_mse, with_constant
from urbanloom.thermal.training.splits import Split
from urbanloom.thermal.training.training_set import TrainingSet

_WIDTHS = (16, 24, 32, 48)
_PATTERN_COUNT = 7
_HIDDEN_UNITS = 32
_MAP_STEPS = 1000
_STATION_STEPS = 200
_CROP_CELLS = 96
_HOURS_A_STEP = 48
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.05
_CELLS_FOR_SCALING = 50_000
# The bits of an orientation. Together they give the eight symmetries of a square.
_FLIP_ROWS = 1
_FLIP_COLUMNS = 2
_TRANSPOSE = 4


class PatternNetwork(nn.Module):
    """From static features to patterns, of which every hour's residual is a weighted sum."""

    def __init__(self, scale: Scale, patterns: int) -> None:
        super().__init__()
        channels = len(scale.middle)
        width = _WIDTHS[0]
        self.scale = scale
        self.stem = nn.Conv2d(channels, width, kernel_size=1)
        self.unet = UNet(width, _WIDTHS, depth=1)
        self.head = nn.Conv2d(width, patterns, kernel_size=1)
        self.shortcut = nn.Conv2d(channels, patterns, kernel_size=1)

    def forward(self, static: Tensor) -> Tensor:
        scaled = self.scale(static)
        patterns = self.head(self.unet(self.stem(scaled))) + self.shortcut(scaled)
        return with_constant(patterns)


class WeightNetwork(nn.Module):
    """From the features of an hour to the weight of the constant and of each pattern."""

    def __init__(self, scale: Scale, patterns: int) -> None:
        super().__init__()
        features = len(scale.middle)
        self.scale = scale
        self.linear = nn.Linear(features, patterns + 1)
        self.nonlinear = nn.Sequential(
            nn.Linear(features, _HIDDEN_UNITS), nn.Tanh(), nn.Linear(_HIDDEN_UNITS, patterns + 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        scaled = self.scale(features)
        weights: Tensor = self.linear(scaled) + self.nonlinear(scaled)
        return weights


def train_slim(
    training_set: TrainingSet,
    split: Split,
    *,
    steps: int | None,
    seed: int,
    device: str,
    progress: Callable[[float], object],
) -> dict[str, nn.Module]:
    """Minimise the mean squared error of the residuals, by AdamW with a one-cycle schedule.

    Each step runs the U-Net once, on one crop around a random place, and learns from up to 48
    hours of that crop.

    Args:
        training_set: What to learn from.
        split: What to hold out of it.
        steps: By default 1,000 for maps, and 200 for stations.
        seed: For the first weights and the batches.
        device: cpu or cuda.
        progress: It is told the share of the steps that are done.

    Returns:
        The networks of the patterns and of the weights, on the CPU.
    """
    torch.manual_seed(seed)
    random_stream = np.random.default_rng(seed)
    steps = steps or (_STATION_STEPS if training_set.observed.are_stations else _MAP_STEPS)
    cells = training_set.observed.cells
    rows, columns = training_set.observed.grid.shape
    hours = split.learnt_hours
    is_learnt = ~split.held_places & training_set.usable
    is_lone_map = len(training_set.hours) == 1

    pattern_count = 1 if is_lone_map else _PATTERN_COUNT
    sampled_cells = random_stream.choice(cells[training_set.usable], _CELLS_FOR_SCALING)
    sampled_static = training_set.static.reshape(-1, rows * columns)[:, sampled_cells].T
    patterns = PatternNetwork(Scale.standardising(sampled_static), pattern_count)
    weights = WeightNetwork(Scale.standardising(training_set.feature_values[hours]), pattern_count)

    both = nn.ModuleList([patterns, weights])
    both.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        both.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps + 2)
    static = torch.from_numpy(training_set.static).to(device)
    features = torch.tensor(training_set.feature_values, device=device)
    learnt_cells = cells[is_learnt]

    for step in range(steps):
        progress(step / steps)
        row, column = divmod(int(random_stream.choice(learnt_cells)), columns)
        top = _start_of_crop(row, rows, random_stream)
        left = _start_of_crop(column, columns, random_stream)
        crop = static[None, :, top : top + _CROP_CELLS, left : left + _CROP_CELLS]

        # The places are in the order of their cells, so those in the crop's rows are one run.
        first, stop = np.searchsorted(cells, [top * columns, (top + _CROP_CELLS) * columns])
        down = cells[first:stop] // columns - top
        across = cells[first:stop] % columns - left
        is_in_crop = is_learnt[first:stop] & (across >= 0) & (across < _CROP_CELLS)
        batch = random_stream.choice(hours, min(_HOURS_A_STEP, len(hours)), replace=False)
        residuals_k = training_set.residuals(batch, first, stop)[:, is_in_crop]

        # A lone map has no wind to tell left from right, so its mirror images serve as new data.
        orientation = int(random_stream.integers(8))
        maps = _patterns_when_turned(patterns, crop, orientation if is_lone_map else 0)
        predicted_k = weights(features[batch]) @ maps[:, down[is_in_crop], across[is_in_crop]]

        optimiser.zero_grad()
        loss = masked_mse(predicted_k, torch.from_numpy(residuals_k).to(device))
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(both.parameters(), 1.0)
        optimiser.step()
        schedule.step()

    both.cpu().eval()
    return {PATTERNS: patterns, WEIGHTS: weights}


def _start_of_crop(position: int, size: int, random_stream: np.random.Generator) -> int:
    """The first row or column of a crop that holds a position, and stays within the grid."""
    start = position - random_stream.integers(_CROP_CELLS)
    return int(np.clip(start, 0, max(size - _CROP_CELLS, 0)))


def _patterns_when_turned(network: nn.Module, crop: Tensor, orientation: int) -> Tensor:
    """Show the network a crop in one of eight orientations, and turn its patterns back."""
    _, _, rows, columns = crop.shape
    padding = (0, -columns % SIDE_MULTIPLE, 0, -rows % SIDE_MULTIPLE)
    flipped_axes = []
    if orientation & _FLIP_ROWS:
        flipped_axes.append(-2)
    if orientation & _FLIP_COLUMNS:
        flipped_axes.append(-1)

    turned = functional.pad(crop, padding, "replicate").flip(flipped_axes)
    patterns: Tensor = network(turned.mT).mT if orientation & _TRANSPOSE else network(turned)
    return patterns.flip(flipped_axes).squeeze(0)
