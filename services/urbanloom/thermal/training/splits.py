"""Splits a training set in space and in time, so that a score is for new places at new hours."""

from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, evenly
from urbanloom.errors import InputError
from urbanloom.learning.folds import sample_of_cells, spatial_fold_numbers
from urbanloom.thermal.training.training_set import TrainingSet

_MAP_FOLDS = 4
_STATION_FOLDS = 5
_TIME_FOLDS = 4
# A map's blocks have about the area of the thesis's patches.
_BLOCK_SIDE_CELLS = 32
_LEAST_BLOCKS = 16
_MOST_BLOCKS = 400
_LEAST_SIDE_CELLS = 16
_HOURS_PROBED = 8
_LONGEST_BLOCK_H = 168
# A longer gap than this parts one spell from the next.
_SPELL_GAP_H = 24
_LEAST_SPELLS = 3


@dataclass(frozen=True)
class Split:
    """A model learns where neither place nor hour is held out, and is scored where both are.

    Attributes:
        spatial_fold: The number of the fold of space that is held out.
        held_places: A mask over the observed places.
        held_hours: A mask over the hours of the training set.
    """

    spatial_fold: int
    held_places: Bools
    held_hours: Bools

    @property
    def learnt_hours(self) -> Ints:
        """The hours to learn from. A lone map's one hour serves for both learning and scoring."""
        if len(self.held_hours) == 1:
            return np.zeros(1, int)
        return np.flatnonzero(~self.held_hours)


def make_splits(training_set: TrainingSet, seed: int) -> list[Split]:
    """Pair folds of space with folds of time.

    Args:
        training_set: What is to be split.
        seed: For the clustering of places.

    Returns:
        First a split for each spatial fold, each with one fold of time. Stations give few values,
        so for them every other pair follows.
    """
    fold_of_place = _spatial_folds(training_set, seed)
    period_of_hour = _time_folds(training_set)
    spatial_folds = range(fold_of_place.max() + 1)
    periods = range(period_of_hour.max() + 1)

    pairs = [(spatial_fold, spatial_fold % len(periods)) for spatial_fold in spatial_folds]
    if training_set.observed.are_stations:
        pairs += [pair for pair in product(spatial_folds, periods) if pair not in pairs]
    return [
        Split(spatial_fold, fold_of_place == spatial_fold, period_of_hour == period)
        for spatial_fold, period in pairs
    ]


def place_positions(training_set: TrainingSet) -> Floats:
    """The column and the row of each place. Stations in one cell so always stay together."""
    _, columns = training_set.observed.grid.shape
    row, column = np.divmod(training_set.observed.cells, columns)
    return np.column_stack([column, row]).astype(float)


def _spatial_folds(training_set: TrainingSet, seed: int) -> Ints:
    positions = place_positions(training_set)
    if training_set.observed.are_stations:
        _require_places(positions[training_set.usable], _STATION_FOLDS)
        # Each cell with a station is a block. The row comes first, so blocks count along the rows.
        return spatial_fold_numbers(positions[:, ::-1], _STATION_FOLDS, seed, blocks=len(positions))

    rows, columns = training_set.observed.grid.shape
    if min(rows, columns) < _LEAST_SIDE_CELLS:
        raise InputError(
            f"A map of {rows} by {columns} cells is too small to learn from. "
            f"It needs {_LEAST_SIDE_CELLS} each way."
        )
    # Only cells with data shape the blocks, or a whole fold could lie in the sea.
    has_data = np.zeros(rows * columns, bool)
    for hour in evenly(len(training_set.hours), _HOURS_PROBED):
        has_data |= np.isfinite(training_set.residuals(np.array([hour]))).ravel()
    sample = sample_of_cells(positions[has_data], seed)
    _require_places(sample, _MAP_FOLDS)

    blocks = np.clip(has_data.sum() // _BLOCK_SIDE_CELLS**2, _LEAST_BLOCKS, _MOST_BLOCKS)
    return spatial_fold_numbers(positions, _MAP_FOLDS, seed, blocks=int(blocks), sample=sample)


def _require_places(positions: Floats, folds: int) -> None:
    if len(np.unique(positions, axis=0)) < folds:
        raise InputError(
            f"Fewer than {folds} cells have both a temperature and every layer, so none can be "
            "held out. Check each file's crs, or for stations give a smaller cell_m."
        )


def _time_folds(training_set: TrainingSet) -> Ints:
    """Separate spells, such as heatwaves, or else blocks of up to a week, are dealt out in turn."""
    hours = len(training_set.hours)
    if hours == 1:
        return np.zeros(1, int)

    times = training_set.features.index
    elapsed_h = np.asarray((times - times[0]) / pd.Timedelta(hours=1))
    spell = np.cumsum(np.diff(elapsed_h, prepend=0) > _SPELL_GAP_H)
    spell_hours = np.bincount(spell)
    if len(spell_hours) >= _LEAST_SPELLS and spell_hours.max() <= hours / 2:
        return np.asarray(spell % _TIME_FOLDS)

    block_h = min(_LONGEST_BLOCK_H, ceil(hours / _TIME_FOLDS))
    return np.arange(hours) // block_h % _TIME_FOLDS
