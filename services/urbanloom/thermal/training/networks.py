"""Parts that several networks share.

Every network takes raw values and scales them itself, so that its ONNX file stands alone.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from urbanloom.arrays import Floats


class Scale(nn.Module):
    """Gives (value - middle) / spread along the second axis. A constant channel becomes 0."""

    middle: Tensor
    spread: Tensor

    def __init__(self, middle: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.register_buffer("middle", middle)
        self.register_buffer("spread", torch.where(spread > 1e-6, spread, torch.inf))

    @classmethod
    def standardising(cls, values: Floats) -> "Scale":
        """To a mean of 0 and a standard deviation of 1, for values of shape (cases, channels)."""
        mean = torch.tensor(np.mean(values, axis=0), dtype=torch.float32)
        deviation = torch.tensor(np.std(values, axis=0), dtype=torch.float32)
        return cls(mean, deviation)

    @classmethod
    def to_unit_range(cls, values: Floats) -> "Scale":
        """To the range from -1 to 1, for values of shape (cases, channels)."""
        least = torch.tensor(np.min(values, axis=0), dtype=torch.float32)
        most = torch.tensor(np.max(values, axis=0), dtype=torch.float32)
        return cls((least + most) / 2, (most - least) / 2)

    def forward(self, values: Tensor) -> Tensor:
        spatial_axes = [1] * (values.dim() - 2)
        middle = self.middle.view(-1, *spatial_axes)
        spread = self.spread.view(-1, *spatial_axes)
        return (values - middle) / spread


class UNet(nn.Module):
    """An encoder and a decoder with skip connections. Its output has the first width."""

    def __init__(self, channels: int, widths: tuple[int, ...], depth: int, joined: int = 0) -> None:
        """Make the network, with random weights.

        Args:
            channels: Of its input maps.
            widths: The channels at each level, from the finest to the bottom.
            depth: How many convolutions each level has.
            joined: How many values without a place, such as the weather, enter at the bottom.
        """
        super().__init__()
        *upper_widths, bottom_width = widths
        self.down = nn.ModuleList()
        for inputs, outputs in pairwise([channels, *upper_widths]):
            self.down.append(_convolutions(inputs, outputs, depth))
        self.bottom = _convolutions(upper_widths[-1] + joined, bottom_width, depth)

        self.upsample = nn.ModuleList()
        for inputs, outputs in pairwise(reversed(widths)):
            self.upsample.append(nn.ConvTranspose2d(inputs, outputs, kernel_size=2, stride=2))
        self.up = nn.ModuleList()
        for width in reversed(upper_widths):
            self.up.append(_convolutions(2 * width, width, depth))

    def forward(self, maps: Tensor, joined: Tensor | None = None) -> Tensor:
        # The thesis's network, which joins the weather, pools by the maximum as published.
        pool = functional.avg_pool2d if joined is None else functional.max_pool2d
        skipped = []
        for down in self.down:
            maps = down(maps)
            skipped.append(maps)
            maps = pool(maps, 2)

        if joined is not None:
            everywhere = joined[:, :, None, None].expand(-1, -1, *maps.shape[2:])
            maps = torch.cat([maps, everywhere], dim=1)
        decoded: Tensor = self.bottom(maps)

        for upsample, up in zip(self.upsample, self.up, strict=True):
            decoded = up(torch.cat([upsample(decoded), skipped.pop()], dim=1))
        return decoded


class SideBySide(nn.Module):
    """Joins the outputs of several networks along the second axis, and multiplies them.

    With a factor of one over their number on the weights, the members' sum is their mean.
    """

    def __init__(self, members: Sequence[nn.Module], factor: float = 1.0) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.factor = factor

    def forward(self, values: Tensor) -> Tensor:
        return torch.cat([member(values) for member in self.members], dim=1) * self.factor


def with_constant(values: Tensor) -> Tensor:
    """Put a channel of ones before the others, which gives a linear model its intercept."""
    return torch.cat([torch.ones_like(values[:, :1]), values], dim=1)


def masked_mse(predicted: Tensor, observed: Tensor) -> Tensor:
    """The mean squared error over the values that were observed. The others are NaN."""
    is_observed = observed.isfinite()
    errors = (predicted - observed.nan_to_num()) * is_observed.float()
    return errors.square().sum() / is_observed.sum().clamp(min=1)


def _convolutions(inputs: int, outputs: int, depth: int) -> nn.Module:
    layers: list[nn.Module] = []
    for _ in range(depth):
        layers += [nn.Conv2d(inputs, outputs, kernel_size=3, padding=1), nn.ReLU()]
        inputs = outputs
    return nn.Sequential(*layers)
