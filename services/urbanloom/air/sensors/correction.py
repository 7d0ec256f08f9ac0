"""A sensor's calibration, which turns its raw channels into a concentration, and its folder."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.air.regressors import (
    LinearRegressor,
    StoredRegressor,
    copy_forest,
    read_regressor,
    regressor_arrays,
)
from urbanloom.arrays import Floats
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays
from urbanloom.learning.stored import ModelFormat

CONSTANT = "constant"
ONE_CHANNEL = "linear, one channel"
ALL_CHANNELS = "linear, all channels"
FOREST = "random forest"
METHODS = (CONSTANT, ONE_CHANNEL, ALL_CHANNELS, FOREST)  # From the simplest up.

_TREES = 100
_RIDGE_PENALTY = 1.0
# A stored calibration has a fit for each set of channels that a later reading may have. A forest
# is slow to fit and large, so with more sets than this, linear fits stand in for the unseen ones.
_MOST_FORESTS = 4
_MOST_LINEAR_FITS = 512

ChannelSet = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class TrainingHours:
    """The hours that a sensor spent beside a reference.

    Attributes:
        raw: Hours by channels, the main channel first.
        reference: The reference's value in each hour.
        seed: For the forest.
    """

    raw: pd.DataFrame
    reference: Floats
    seed: int

    def count(self, channels: ChannelSet) -> int:
        """How many hours have all these channels."""
        return len(self._complete(channels)[1])

    def fit(self, method: str, channels: ChannelSet) -> StoredRegressor:
        """Fits the reference to some channels, over the hours that have them all."""
        raw, reference = self._complete(channels)
        if method == CONSTANT:
            return LinearRegressor(np.zeros(len(channels)), reference.mean())
        if method == FOREST:
            from sklearn.ensemble import RandomForestRegressor  # It is slow to import.

            forest = RandomForestRegressor(_TREES, random_state=self.seed)
            return copy_forest(forest.fit(raw, reference))
        return _ridge(raw, reference, _RIDGE_PENALTY if method == ALL_CHANNELS else 0)

    def _complete(self, channels: ChannelSet) -> tuple[Floats, Floats]:
        columns = [self.raw.columns.get_loc(name) for name in channels]
        raw = self.raw.to_numpy(float)[:, columns]
        is_complete = ~np.isnan(raw).any(axis=1)
        return raw[is_complete], self.reference[is_complete]


@dataclass(frozen=True, eq=False)
class Calibration:
    """A correction of raw readings, with a fit for each set of channels that they may have.

    Attributes:
        method: One of METHODS.
        channels: The sensor's channels, the main one first.
        training: While this is given, a fit is made when a reading first needs it.
        fits: The fits that have been made or were stored.
        pollutant: That of the reference, or "".
        unit: That of the reference and of the corrected values, or "".
    """

    method: str
    channels: ChannelSet
    training: TrainingHours | None
    fits: dict[ChannelSet, StoredRegressor] = field(default_factory=dict)
    pollutant: str = ""
    unit: str = ""

    @classmethod
    def trained_on(cls, training: TrainingHours, method: str) -> "Calibration":
        return cls(method, tuple(training.raw.columns), training)

    @property
    def used_channels(self) -> ChannelSet:
        return self.channels if self.method in (ALL_CHANNELS, FOREST) else self.channels[:1]

    def correct(self, raw: pd.DataFrame) -> Floats:
        """Gives the concentration for each row of raw readings.

        Args:
            raw: Readings by channels. Where a channel other than the main one is missing, such as
                humidity, a fit without it answers.

        Returns:
            Values in the reference's unit, never below 0. NaN where the main channel is missing.
        """
        used = self.used_channels
        values = raw.reindex(columns=list(used)).to_numpy(float)
        patterns, pattern_of_row = np.unique(np.isfinite(values), axis=0, return_inverse=True)

        corrected = np.full(len(raw), np.nan)
        for number, is_present in enumerate(patterns):
            present = tuple(used[column] for column in np.flatnonzero(is_present))
            if used[0] not in present:
                continue
            channels = self._best_channels(present)
            columns = [used.index(name) for name in channels]
            rows = pattern_of_row == number
            corrected[rows] = self.fits[channels].predict(values[rows][:, columns])
        return corrected.clip(0)

    def _best_channels(self, present: ChannelSet) -> ChannelSet:
        """The largest set of these channels that has a fit."""
        if self.training and present not in self.fits:
            self.fits[present] = self.training.fit(self.method, present)
        if present in self.fits:
            return present
        return max((channels for channels in self.fits if set(channels) <= set(present)), key=len)


def _ridge(features: Floats, target: Floats, penalty: float) -> LinearRegressor:
    """Ridge regression on standardised features. Without a penalty, it is least squares."""
    mean = features.mean(axis=0)
    deviation = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)
    standardised = (features - mean) / deviation

    gram = standardised.T @ standardised + penalty * np.eye(len(mean))
    solution = np.linalg.lstsq(gram, standardised.T @ (target - target.mean()))[0]
    coefficients = solution / deviation
    return LinearRegressor(coefficients, target.mean() - mean @ coefficients)


def _channel_sets(channels: ChannelSet) -> Iterator[ChannelSet]:
    """Every set that has the main channel, from the largest down."""
    main, *others = channels
    for count in range(len(others), -1, -1):
        for kept in combinations(others, count):
            yield (main, *kept)


def _fits_to_store(calibration: Calibration) -> dict[ChannelSet, StoredRegressor]:
    """The fits that have been made, and others for readings that lack a channel."""
    fits = dict(calibration.fits)
    training = calibration.training
    if training is None:
        return fits

    used = calibration.used_channels
    channel_sets = list(islice(_channel_sets(used), _MOST_LINEAR_FITS))
    spare_method = calibration.method
    if spare_method == FOREST and len(channel_sets) > _MOST_FORESTS:
        spare_method = ALL_CHANNELS

    for channels in (*channel_sets, used[:1]):
        if channels not in fits and training.count(channels) > len(channels):
            method = calibration.method if channels == used else spare_method
            fits[channels] = training.fit(method, channels)
    return fits


def _from_format_1(folder: Path, notes: dict[str, Any]) -> dict[str, Any]:
    """Format 1 holds the hours and no parameters, so its fits are made as readings need them.

    To make them all here could take a forest for each of hundreds of sets of channels.
    """
    write_arrays({}, folder / "fits")
    return {"pollutant": "", "unit": ""} | notes | {"fits": [], "has_hours": True}


_FORMAT = ModelFormat("air.Calibrate", 2, {1: _from_format_1})


def write_calibration(calibration: Calibration, folder: Path) -> Path:
    """Stores the fitted parameters, so that the folder alone fixes every corrected value."""
    fits = _fits_to_store(calibration)
    notes = {
        "method": calibration.method,
        "channels": calibration.channels,
        "pollutant": calibration.pollutant,
        "unit": calibration.unit,
        "fits": list(fits),
    }
    _FORMAT.create(folder, notes)

    arrays: dict[str, Any] = {}
    for number, fit in enumerate(fits.values()):
        arrays |= regressor_arrays(fit, str(number))
    write_arrays(arrays, folder / "fits")
    return folder


def read_calibration(source: Source) -> Calibration:
    """Opens a folder that `write_calibration` or an earlier release wrote."""
    with _FORMAT.open(source) as (folder, notes), np.load(folder / "fits.npz") as arrays:
        if notes["method"] not in METHODS:
            raise ValueError(f"There is no method {notes['method']}.")
        fits = {
            tuple(channels): read_regressor(arrays, str(number))
            for number, channels in enumerate(notes["fits"])
        }
        return Calibration(
            method=notes["method"],
            channels=tuple(notes["channels"]),
            training=_read_hours(folder, notes) if notes.get("has_hours") else None,
            fits=fits,
            pollutant=notes["pollutant"],
            unit=notes["unit"],
        )


def _read_hours(folder: Path, notes: dict[str, Any]) -> TrainingHours:
    with np.load(folder / "hours.npz") as arrays:
        raw = pd.DataFrame(arrays["hours"], columns=notes["channels"])
        return TrainingHours(raw, arrays["reference"], notes["seed"])
