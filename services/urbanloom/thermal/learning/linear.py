"""For stations: a shrunk linear model, in which the weather sets how much each trait of a place matters.

Each hour's temperatures are regressed on the traits, and those coefficients on the hour's weather.
"""

import numpy as np
import torch
from torch import Tensor, nn

from urbanloom.arrays import Bools, Floats, Ints, evenly
from urbanloom.thermal.layers import ELEVATION
from urbanloom.thermal.learning.lessons import Lessons
from urbanloom.thermal.learning.slim import standardising

_PLACE_PENALTIES = (3, 10, 30, 100)
_LEVEL_PENALTY, _TRAIT_PENALTY = (
    3,
    30,
)  # On the weather's say in the city's level, and in the traits' effects.
_CENTRES, _BUMP_VARIANCE, _BUMP_WIDTH = 400, 30, 0.6
_MOST_HOURS = 10_000
_MINOR, _BEYOND = 0.7, 0.25


class Traits(nn.Module):
    """A 1, each layer, the position, and the height over the surroundings. All are held near the range seen.

    A share acts by its root, since the first houses or trees do most.
    """

    floor: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, lessons: Lessons, cells: Ints) -> None:
        super().__init__()
        self.names, context = sorted(lessons.layers.values), torch.tensor(lessons.context[None])
        self.register_buffer("floor", context.amin(dim=(2, 3), keepdim=True))
        seen = self._raw(context).flatten(2)[0, :, cells].T
        self.scale = standardising(seen.numpy())
        self.scale.spread[len(self.names) :] /= _MINOR
        low, high = (end[None, :, None, None] for end in self.scale(seen).aminmax(dim=0))
        self.register_buffer("low", low - _BEYOND * (high - low))
        self.register_buffer("high", high + _BEYOND * (high - low))

    def forward(self, context: Tensor) -> Tensor:
        scaled = self.scale(self._raw(context)).clamp(self.low, self.high)
        return torch.cat([torch.ones_like(scaled[:, :1]), scaled], 1)

    def _raw(self, context: Tensor) -> Tensor:
        roots = (context - self.floor).relu().sqrt()
        layers = [
            (context if name == ELEVATION else roots)[:, at : at + 1]
            for at, name in enumerate(self.names)
        ]
        return torch.cat([*layers, context[:, len(self.names) :]], 1)


class Likeness(nn.Module):
    """A 1, each feature of the hour, and its likeness to some hours that were seen; then a matrix."""

    centres: Tensor
    mixing: Tensor

    def __init__(self, features: Floats) -> None:
        super().__init__()
        self.scale = standardising(features)
        chosen = evenly(len(features), _CENTRES)
        self.register_buffer("centres", self.scale(torch.tensor(features[chosen])))
        self.register_buffer("mixing", torch.eye(1 + features.shape[1] + len(chosen)))

    def forward(self, features: Tensor) -> Tensor:
        scaled = self.scale(features)
        return (
            torch.cat([torch.ones_like(scaled[:, :1]), scaled, self.bumps(scaled)], 1) @ self.mixing
        )

    def bumps(self, scaled: Tensor) -> Tensor:
        apart = (
            scaled.square().sum(1, keepdim=True)
            - 2 * scaled @ self.centres.T
            + self.centres.square().sum(1)
        )
        return torch.exp(-apart / (_BUMP_WIDTH * scaled.shape[1]))


def train_linear(lessons: Lessons, places: Bools, hours: Ints) -> tuple[nn.Module, nn.Module]:
    hours = hours[evenly(len(hours), _MOST_HOURS)]
    residuals = lessons.residuals(hours)
    places = places & np.isfinite(residuals).any(axis=0)
    counts = np.isfinite(residuals[:, places]).sum(axis=1)
    is_full = counts >= max(np.median(counts) / 3, 2)
    cells, features = (
        lessons.observed.cells[places],
        lessons.features.to_numpy(np.float32)[hours[is_full]],
    )
    traits, likeness = Traits(lessons, cells), Likeness(features)
    where = traits(torch.tensor(lessons.context[None])).flatten(2)[0, :, cells].T.double().numpy()
    effects = _hourly_effects(where, residuals[is_full][:, places])

    when, linear = likeness(torch.tensor(features)).double().numpy(), 1 + features.shape[1]
    # With this penalty the bumps act as a Gaussian process, whose kernel they are.
    prior = np.diag(np.r_[0, np.ones(linear - 1), np.full(len(likeness.centres), 1e-4)])
    prior[linear:, linear:] += likeness.bumps(likeness.centres).numpy() / _BUMP_VARIANCE
    level, others = (
        np.linalg.solve(when.T @ when + penalty * prior, when.T @ own)
        for penalty, own in ((_LEVEL_PENALTY, effects[:, :1]), (_TRAIT_PENALTY, effects[:, 1:]))
    )
    likeness.mixing = torch.tensor(np.hstack([level, others]), dtype=torch.float32)
    return traits, likeness


def _hourly_effects(traits: Floats, residuals: Floats) -> Floats:
    """By hour and trait, shrunk as far as best predicts each station from the others."""
    seen, known, fits = np.isfinite(residuals), np.nan_to_num(residuals), []
    squares = np.einsum("hs,sa,sb->hab", seen, traits, traits, optimize=True)
    for penalty in _PLACE_PENALTIES:
        inverse = np.linalg.inv(squares + np.diag(np.r_[0, np.full(traits.shape[1] - 1, penalty)]))
        effects = np.einsum("hab,hb->ha", inverse, known @ traits)
        leverage = np.einsum("sa,hab,sb->hs", traits, inverse, traits, optimize=True)
        fits.append(
            (np.square((known - effects @ traits.T)[seen] / (1 - leverage[seen])).sum(), effects)
        )
    return np.asarray(min(fits, key=lambda fit: fit[0])[1])
