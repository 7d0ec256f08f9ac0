"""Networks applied to a whole grid, with no seams."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from urbanloom.arrays import Floats, Ints

Network = Callable[..., Floats]
PATCH_CELLS = 32
TILE_CELLS = 512
_HALO_CELLS = 32  # Beyond the slim U-Net's reach, and a multiple of its coarsest cell.
_PATCHES_AT_ONCE = 64


class Predictor(Protocol):
    @property
    def affordable_hours(self) -> int:
        """How many whole maps it makes in a short while."""

    def state(self, features: Floats, base_c: Floats) -> Floats:
        """All that it needs of each hour."""

    def at(self, state: Floats, cells: Ints | slice) -> Floats:
        """Temperatures by hour and cell."""

    def member_means(self, state: Floats, members: int) -> Floats:
        """The mean map of some hours by each network that it averages, up to a constant."""


@dataclass(frozen=True, eq=False)
class Factored:
    """The static part runs once. An hour is then a weighted sum of a few maps."""

    maps: Floats  # By pattern and cell. The first is all ones.
    weights: Network
    affordable_hours: int = 10**9

    @classmethod
    def over(cls, context: Floats, patterns: Network, weights: Network) -> "Factored":
        rows, columns = context.shape[1:]
        maps = None
        for top, left in product(range(0, rows, TILE_CELLS), range(0, columns, TILE_CELLS)):
            above, before = min(top, _HALO_CELLS), min(left, _HALO_CELLS)
            tile = context[
                :,
                top - above : top + TILE_CELLS + _HALO_CELLS,
                left - before : left + TILE_CELLS + _HALO_CELLS,
            ]
            padding = [(0, 0), *((0, max(-size % 8, 16 - size)) for size in tile.shape[1:])]
            made = patterns(np.pad(tile, padding, "edge")[None])[0]
            maps = np.empty((len(made), rows, columns), np.float32) if maps is None else maps
            target = maps[:, top : top + TILE_CELLS, left : left + TILE_CELLS]
            target[:] = made[:, above : above + target.shape[1], before : before + target.shape[2]]
        assert maps is not None
        return cls(maps.reshape(len(maps), -1), weights)

    def state(self, features: Floats, base_c: Floats) -> Floats:
        weights = self.weights(features).copy()
        weights[:, 0] += base_c
        return weights

    def at(self, state: Floats, cells: Ints | slice) -> Floats:
        return state @ self.maps[:, cells]

    def member_means(self, state: Floats, members: int) -> Floats:
        weights, maps = (
            state.mean(axis=0).reshape(members, -1),
            self.maps.reshape(members, -1, self.maps.shape[1]),
        )
        return np.asarray(members * np.einsum("mp,mpc->mc", weights, maps))


@dataclass(frozen=True, eq=False)
class Patched:
    """The thesis's network, on patches that overlap by half and fade into each other."""

    layers: Floats
    network: Network
    affordable_hours: int = 8

    def state(self, features: Floats, base_c: Floats) -> Floats:
        return features

    def at(self, state: Floats, cells: Ints | slice) -> Floats:
        (rows, columns), half = self.layers.shape[1:], PATCH_CELLS // 2
        down, across = np.divmod(np.arange(rows * columns)[cells], columns)
        padded = np.pad(self.layers, [(0, 0), (half, PATCH_CELLS), (half, PATCH_CELLS)], "edge")
        quarters = np.unique(np.column_stack([down, across]) // half, axis=0)
        corners = half * np.unique(
            np.concatenate([quarters + step for step in product((0, 1), repeat=2)]), axis=0
        )
        fade = np.sin(np.pi * (np.arange(PATCH_CELLS) + 0.5) / PATCH_CELLS) ** 2
        values = np.empty((len(state), len(down)), np.float32)
        for hour, weather in enumerate(state):
            total = np.zeros(padded.shape[1:])
            for batch in np.array_split(corners, len(corners) // _PATCHES_AT_ONCE + 1):
                windows = [
                    np.s_[top : top + PATCH_CELLS, left : left + PATCH_CELLS] for top, left in batch
                ]
                made = self.network(
                    np.array([padded[:, *window] for window in windows]),
                    np.tile(weather, (len(batch), 1)),
                )
                for window, patch in zip(windows, made, strict=True):
                    total[window] += patch * np.outer(fade, fade)
            values[hour] = total[down + half, across + half]
        return values

    def member_means(self, state: Floats, members: int) -> Floats:
        return np.asarray(sum(self.at(hour[None], slice(None)) for hour in state) / len(state))
