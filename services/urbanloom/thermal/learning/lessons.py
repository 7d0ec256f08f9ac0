"""The training data joined on time, and its folds in space and time."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.errors import InputError
from urbanloom.thermal.layers import Layers
from urbanloom.thermal.observations import Observations

BLOCK_CELLS, SPACE_FOLDS, STATION_FOLDS = 32, 4, 5
_TIME_FOLDS, _LONGEST_BLOCK_H, _APART_H = 4, 168, 24


@dataclass(frozen=True)
class Fold:
    """A model learns from the places and hours that are not held, and is scored where both are."""

    places: Bools
    hours: Bools

    @property
    def learnt_hours(self) -> Ints:
        return np.flatnonzero(~self.hours if len(self.hours) > 1 else self.hours)


@dataclass(frozen=True, eq=False)
class Lessons:
    observed: Observations
    layers: Layers
    context: Floats
    usable: Bools  # By place: it has every layer.
    hours: Ints  # In the observations, for each row of the next two.
    features: pd.DataFrame
    base_c: Floats  # The weather's temperature, or the mean of a lone map.
    weather: pd.DataFrame

    def residuals(self, hours: Ints, first: int = 0, stop: int | None = None) -> Floats:
        values = self.observed.read(self.hours[hours], first, stop) - self.base_c[hours, None]
        return np.where(self.usable[first:stop], values, np.nan)

    def folds(self, seed: int) -> list[Fold]:
        """Each block of space with one of time. With stations, every pair follows those."""
        space, time = self._space_folds(seed), self._time_folds()
        places, hours = range(space.max() + 1), range(time.max() + 1)
        pairs = [(number, number % len(hours)) for number in places]
        if self.observed.stations is not None:
            pairs = list(dict.fromkeys([*pairs, *product(places, hours)]))
        return [Fold(space == own, time == when) for own, when in pairs]

    def _space_folds(self, seed: int) -> Ints:
        cells, (rows, columns) = self.observed.cells, self.observed.grid.shape
        if self.observed.stations is not None:  # Stations in one cell stay together.
            cell = np.unique(cells, return_inverse=True)[1]
            return np.asarray(
                (np.random.default_rng(seed).permutation(cell.max() + 1) % STATION_FOLDS)[cell]
            )
        if min(rows, columns) < 16:
            raise InputError(
                f"A map of {rows} by {columns} cells is too small to learn from. It needs 16 each way."
            )
        side = min(BLOCK_CELLS, min(rows, columns) // 4)
        return np.asarray((cells // columns // side * 7 + cells % columns // side) % SPACE_FOLDS)

    def _time_folds(self) -> Ints:
        """Separate spells, such as heatwaves, or else blocks of up to a week, dealt out in turn."""
        if len(self.hours) == 1:
            return np.zeros(1, int)
        elapsed_h = np.asarray(
            (self.features.index - self.features.index[0]) / pd.Timedelta(hours=1)
        )
        block: Ints = np.cumsum(np.diff(elapsed_h, prepend=0) > _APART_H)
        if block[-1] < 2 or np.bincount(block).max() > len(block) / 2:
            block = np.arange(len(block)) // min(_LONGEST_BLOCK_H, -(-len(block) // _TIME_FOLDS))
        return np.asarray(block % _TIME_FOLDS)
