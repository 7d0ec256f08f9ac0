"""Applies networks to a whole grid, with no seams."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from urbanloom.arrays import Floats, Ints

# A network in torch or in ONNX, as a function of arrays.
Network = Callable[..., Floats]

TILE_CELLS = 512
# The slim U-Net halves its maps three times, so their sides must be multiples of this.
SIDE_MULTIPLE = 8
_LEAST_SIDE = 2 * SIDE_MULTIPLE
# The halo around a tile is wider than the slim U-Net's reach, and is such a multiple.
_HALO_CELLS = 32


class Predictor(Protocol):
    """A model that is ready to give temperatures on one grid."""

    @property
    def affordable_hours(self) -> int:
        """How many whole maps it makes in a short while."""

    def state(self, features: Floats, base_c: Floats) -> Floats:
        """Work out all that the model needs of each hour.

        Args:
            features: Those of the weather, of shape (hours, features).
            base_c: The weather's temperature in each hour, in °C.

        Returns:
            A row for each hour, for the other two methods.
        """

    def at(self, state: Floats, cells: Ints | slice) -> Floats:
        """Temperatures in °C, of shape (hours, cells)."""

    def member_means(self, state: Floats, members: int) -> Floats:
        """The mean map of some hours by each network of the ensemble, of shape (members, cells).

        Each map is in kelvin from a level of its own, so only differences of them have a meaning.
        """


@dataclass(frozen=True, eq=False)
class FactoredPredictor:
    """Gives the temperature of an hour h in a cell c as base(h) + Σₖ weightₖ(h) patternₖ(c).

    The patterns depend on the ground alone, so their network runs only once. The methods are
    those of `Predictor`.

    Attributes:
        patterns: Of shape (patterns, cells). The first is all ones.
        weights: The network from the features of hours to weights, of shape (hours, patterns). Any
            further columns are those of refits, which only `margins` uses.
    """

    patterns: Floats
    weights: Network
    affordable_hours: int = 10**9

    @classmethod
    def over(cls, static: Floats, patterns: Network, weights: Network) -> "FactoredPredictor":
        """Run the network of patterns over static features of shape (channels, rows, columns)."""
        _, rows, columns = static.shape
        maps = None
        for top, left in product(range(0, rows, TILE_CELLS), range(0, columns, TILE_CELLS)):
            tile = _patterns_of_tile(static, patterns, top, left)
            if maps is None:
                maps = np.empty((len(tile), rows, columns), np.float32)
            maps[:, top : top + TILE_CELLS, left : left + TILE_CELLS] = tile
        assert maps is not None
        return cls(maps.reshape(len(maps), -1), weights)

    def state(self, features: Floats, base_c: Floats) -> Floats:
        weights = self.weights(features)[:, : len(self.patterns)]
        return with_base(weights, base_c)

    def at(self, state: Floats, cells: Ints | slice) -> Floats:
        return state @ self.patterns[:, cells]

    def member_means(self, state: Floats, members: int) -> Floats:
        _, cells = self.patterns.shape
        weights = state.mean(axis=0).reshape(members, -1)
        patterns = self.patterns.reshape(members, -1, cells)
        # The stored weights are divided by the number of members, so that their sum is a mean.
        return np.asarray(members * np.einsum("mp,mpc->mc", weights, patterns))


def with_base(weights: Floats, base_c: Floats) -> Floats:
    """Add each hour's base temperature to the weight of the first pattern, which is all ones.

    Args:
        weights: Of shape (..., hours, patterns).
        base_c: For each hour, in °C.
    """
    state = weights.copy()
    state[..., 0] += base_c
    return state


def _patterns_of_tile(static: Floats, network: Network, top: int, left: int) -> Floats:
    """The network sees a halo around the tile, which is cut off its output again."""
    _, rows, columns = static.shape
    height = min(TILE_CELLS, rows - top)
    width = min(TILE_CELLS, columns - left)
    halo_above = min(top, _HALO_CELLS)
    halo_left = min(left, _HALO_CELLS)

    seen_rows = slice(top - halo_above, top + TILE_CELLS + _HALO_CELLS)
    seen_columns = slice(left - halo_left, left + TILE_CELLS + _HALO_CELLS)
    seen = static[:, seen_rows, seen_columns]
    padding = [(0, max(-side % SIDE_MULTIPLE, _LEAST_SIDE - side)) for side in seen.shape[1:]]

    (patterns,) = network(np.pad(seen, [(0, 0), *padding], "edge")[None])
    return np.asarray(patterns[:, halo_above : halo_above + height, halo_left : halo_left + width])
