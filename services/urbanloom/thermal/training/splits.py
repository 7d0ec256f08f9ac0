"""Splits a training set in space and in time, so that a score is for new places at new hours."""

from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints, evenly
from urbanloom.errors import InputError
from urbanloom.learning.folds import sample_of_cells, spatial_clusters
from urbanloom.thermal.training.training_set import TrainingSet

_MAP_FOLDS = 4
_STATION_FOLDS = 5
_TIME_FOLDS = 4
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
        region: The number of the spatial fold that is held out.
        held_places: A mask over the observed places.
        held_hours: A mask over the hours of the training set.
    """

    region: int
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
    region_of_place = _spatial_folds(training_set, seed)
    period_of_hour = _time_folds(training_set)
    regions = range(region_of_place.max() + 1)
    periods = range(period_of_hour.max() + 1)

    pairs = [(region, region % len(periods)) for region in regions]
    if training_set.observed.are_stations:
        pairs += [pair for pair in product(regions, periods) if pair not in pairs]
    return [
        Split(region, region_of_place == region, period_of_hour == period)
        for region, period in pairs
    ]


def place_positions(training_set: TrainingSet) -> Floats:
    """The column and the row of each place. Stations in one cell so always stay together."""
    _, columns = training_set.observed.grid.shape
    row, column = np.divmod(training_set.observed.cells, columns)
    return np.column_stack([column, row]).astype(float)


def _spatial_folds(training_set: TrainingSet, seed: int) -> Ints:
    rows, columns = training_set.observed.grid.shape
    if training_set.observed.are_stations:
        folds = _STATION_FOLDS
        has_data = training_set.usable
    elif min(rows, columns) < _LEAST_SIDE_CELLS:
        raise InputError(
            f"A map of {rows} by {columns} cells is too small to learn from. "
            f"It needs {_LEAST_SIDE_CELLS} each way."
        )
    else:
        # Only cells with data shape the clusters, or a whole fold could lie in the sea.
        folds = _MAP_FOLDS
        has_data = np.zeros(rows * columns, bool)
        for hour in evenly(len(training_set.hours), _HOURS_PROBED):
            has_data |= np.isfinite(training_set.residuals(np.array([hour]))).ravel()

    positions = place_positions(training_set)
    sample = sample_of_cells(positions[has_data], seed)
    if len(np.unique(sample, axis=0)) < folds:
        raise InputError(
            f"Fewer than {folds} cells have both a temperature and every layer, so none can be "
            "held out. Check each file's crs, or for stations give a smaller cell_m."
        )
    return spatial_clusters(positions, folds, seed, sample)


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
