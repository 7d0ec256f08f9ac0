"""The networks. Each takes raw values, and scales them itself, so that its ONNX file stands alone."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_SLIM_WIDTHS = (16, 24, 32, 48)
_THESIS_WIDTHS = (64, 128, 256, 512, 1024)


class Scale(nn.Module):
    """(value - middle) / spread, along the second axis."""

    middle: Tensor
    spread: Tensor

    def __init__(self, middle: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.register_buffer("middle", middle)
        self.register_buffer("spread", torch.where(spread > 1e-6, spread, torch.inf))

    def forward(self, values: Tensor) -> Tensor:
        shape = (-1, *[1] * (values.dim() - 2))
        return (values - self.middle.view(shape)) / self.spread.view(shape)


class UNet(nn.Module):
    def __init__(self, channels: int, widths: tuple[int, ...], depth: int, joined: int = 0) -> None:
        """`depth` convolutions at each level. `joined` channels enter at the bottom."""
        super().__init__()

        def level(inward: int, outward: int) -> nn.Module:
            sizes = [inward, *[outward] * depth]
            return nn.Sequential(
                *(
                    part
                    for a, b in pairwise(sizes)
                    for part in (nn.Conv2d(a, b, 3, padding=1), nn.ReLU())
                )
            )

        self.down = nn.ModuleList(level(a, b) for a, b in pairwise([channels, *widths[:-1]]))
        self.bottom = level(widths[-2] + joined, widths[-1])
        self.widen = nn.ModuleList(
            nn.ConvTranspose2d(a, b, 2, 2) for a, b in pairwise(widths[::-1])
        )
        self.up = nn.ModuleList(level(2 * width, width) for width in widths[-2::-1])

    def forward(self, maps: Tensor, joined: Tensor | None = None) -> Tensor:
        skipped = []
        for down in self.down:
            skipped.append(down(maps))
            maps = (
                functional.avg_pool2d(skipped[-1], 2)
                if joined is None
                else functional.max_pool2d(skipped[-1], 2)
            )
        if joined is not None:
            maps = torch.cat([maps, joined[:, :, None, None].expand(-1, -1, *maps.shape[2:])], 1)
        rising: Tensor = self.bottom(maps)
        for widen, up in zip(self.widen, self.up, strict=True):
            rising = up(torch.cat([widen(rising), skipped.pop()], 1))
        return rising


class Patterns(nn.Module):
    """The static half of the slim model: a few maps, of which every hour's residual is a weighted sum."""

    def __init__(self, scale: Scale, patterns: int) -> None:
        super().__init__()
        channels, width = len(scale.middle), _SLIM_WIDTHS[0]
        self.scale, self.enter, self.unet = (
            scale,
            nn.Conv2d(channels, width, 1),
            UNet(width, _SLIM_WIDTHS, 1),
        )
        self.leave, self.direct = nn.Conv2d(width, patterns, 1), nn.Conv2d(channels, patterns, 1)

    def forward(self, context: Tensor) -> Tensor:
        scaled = self.scale(context)
        patterns = self.leave(self.unet(self.enter(scaled))) + self.direct(scaled)
        return torch.cat([torch.ones_like(patterns[:, :1]), patterns], 1)


class Weights(nn.Module):
    """The other half: from an hour's weather to the weight of each map."""

    def __init__(self, scale: Scale, patterns: int, hidden: int = 32) -> None:
        super().__init__()
        features = len(scale.middle)
        self.scale, self.direct = scale, nn.Linear(features, patterns + 1)
        self.bent = nn.Sequential(
            nn.Linear(features, hidden), nn.Tanh(), nn.Linear(hidden, patterns + 1)
        )

    def forward(self, weather: Tensor) -> Tensor:
        scaled = self.scale(weather)
        weights: Tensor = self.direct(scaled) + self.bent(scaled)
        return weights


class Together(nn.Module):
    """Several models' maps, or their weights, side by side. A share of the weights makes their sum a mean."""

    def __init__(self, members: Sequence[nn.Module], share: float = 1.0) -> None:
        super().__init__()
        self.members, self.share = nn.ModuleList(members), share

    def forward(self, values: Tensor) -> Tensor:
        return torch.cat([member(values) for member in self.members], 1) * self.share


class Thesis(nn.Module):
    """Delgado-Enales (2024): patches of 32 cells, the weather joined at the bottom, and all scaled to -1 to 1."""

    def __init__(self, layers: Scale, weather: Scale, middle_c: float, spread_k: float) -> None:
        super().__init__()
        self.layers, self.weather, self.middle_c, self.spread_k = (
            layers,
            weather,
            middle_c,
            spread_k,
        )
        self.unet = UNet(len(layers.middle), _THESIS_WIDTHS, 2, len(weather.middle))
        self.leave = nn.Conv2d(_THESIS_WIDTHS[0], 1, 1)

    def forward(self, patches: Tensor, weather: Tensor) -> Tensor:
        scaled: Tensor = self.leave(self.unet(self.layers(patches), self.weather(weather)))[:, 0]
        return scaled * self.spread_k + self.middle_c
