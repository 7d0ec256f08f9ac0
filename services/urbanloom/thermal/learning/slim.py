"""Trains the slim U-Net on the residual over the weather."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from urbanloom.arrays import Floats
from urbanloom.thermal.learning.lessons import Fold, Lessons
from urbanloom.thermal.learning.networks import Patterns, Scale, Weights

_PATTERNS, _CROP_CELLS, _HOURS_A_STEP = 7, 96, 48
_RATE, _DECAY = 4e-3, 0.05


def standardising(values: Floats) -> Scale:
    """From cases in rows."""
    return Scale(
        *(
            torch.tensor(statistic(values, axis=0), dtype=torch.float32)
            for statistic in (np.mean, np.std)
        )
    )


def train_slim(
    lessons: Lessons,
    fold: Fold,
    *,
    steps: int,
    seed: int,
    device: str,
    progress: Callable[[float], object],
) -> tuple[nn.Module, nn.Module]:
    """Each step runs the U-Net once, on one crop, and learns from many hours of it."""
    torch.manual_seed(seed)
    random, cells, hours = np.random.default_rng(seed), lessons.observed.cells, fold.learnt_hours
    (rows, columns), is_lone = lessons.observed.grid.shape, len(lessons.hours) == 1
    learnt, features = ~fold.places & lessons.usable, lessons.features.to_numpy(np.float32)
    some_cells = random.choice(cells[lessons.usable], 50_000)
    patterns = Patterns(
        standardising(lessons.context.reshape(-1, rows * columns)[:, some_cells].T),
        1 if is_lone else _PATTERNS,
    )
    weights = Weights(standardising(features[hours]), 1 if is_lone else _PATTERNS)
    both = nn.ModuleList([patterns, weights]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(both.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps + 2)
    context, weather = (
        torch.from_numpy(lessons.context).to(device),
        torch.tensor(features, device=device),
    )
    centres = cells[learnt]
    for step in range(steps):
        progress(step / steps)
        row, column = divmod(int(random.choice(centres)), columns)
        top, left = (
            np.clip(at - random.integers(_CROP_CELLS), 0, max(size - _CROP_CELLS, 0))
            for at, size in ((row, rows), (column, columns))
        )
        crop = context[None, :, top : top + _CROP_CELLS, left : left + _CROP_CELLS]
        first, stop = np.searchsorted(cells, [top * columns, (top + _CROP_CELLS) * columns])
        down, across = cells[first:stop] // columns - top, cells[first:stop] % columns - left
        inside = learnt[first:stop] & (across >= 0) & (across < _CROP_CELLS)
        batch = random.choice(hours, min(_HOURS_A_STEP, len(hours)), replace=False)
        truth = torch.from_numpy(lessons.residuals(batch, first, stop)[:, inside]).to(device)
        # A lone map has no wind to tell left from right, so its mirror images are as good as new data.
        maps = _mirrored(patterns, crop, int(random.integers(8)) * is_lone)
        errors = (
            weights(weather[batch]) @ maps[:, down[inside], across[inside]] - truth.nan_to_num()
        ) * truth.isfinite()
        optimiser.zero_grad()
        (errors.square().sum() / truth.isfinite().sum().clamp(min=1)).backward()
        nn.utils.clip_grad_norm_(both.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    both.cpu().eval()
    return patterns, weights


def _mirrored(patterns: nn.Module, crop: Tensor, turn: int) -> Tensor:
    """The network's maps for a crop that it sees in one of eight orientations."""
    rows, columns, axes = *crop.shape[2:], [axis for axis in (2, 3) if turn >> (axis - 2) & 1]
    crop = functional.pad(crop, (0, -columns % 8, 0, -rows % 8), "replicate").flip(axes)
    maps: Tensor = patterns(crop.mT).mT if turn >> 2 else patterns(crop)
    return maps.flip(axes)[0]
