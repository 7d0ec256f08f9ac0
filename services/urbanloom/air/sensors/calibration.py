"""Calibrates a low-cost sensor against a reference, and tests the correction on later hours."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.air.sensors.colocation import Reference
from urbanloom.air.sensors.correction import ALL_CHANNELS, METHODS, Calibration, TrainingHours
from urbanloom.air.sensors.epa import EpaTarget, epa_targets
from urbanloom.errors import InputError, some
from urbanloom.learning import scores

_LEAST_TRAINING_HOURS = 48
_LEAST_TEST_HOURS = 24
# Forward validation trains on these shares of the hours.
_FORWARD_SHARES = (0.25, 0.5, 0.75)
# A more complex method must lower the error by this share.
_LEAST_GAIN = 0.02
_LONGEST_WARM_UP = pd.Timedelta(days=7)
_MOST_LAG_H = 12
# A clock is wrong if a lag raises the correlation by so much, and to at least the second figure.
_CLEAR_RISE = 0.1
_CLEAR_CORRELATION = 0.5
_WEEK_DAYS = 7
_WEATHER_CHANNEL = re.compile(r"^(t|rh|ah|dp|p)\b|temp|hum|dew|press", re.IGNORECASE)


@dataclass(frozen=True)
class CalibratedSensor:
    """A calibration, and how it did.

    Attributes:
        calibration: The correction that was chosen.
        hours: By the hour: value, reference and raw, and the flags warming_up and training.
        figures: The method, its scores and any drift, named as in Calibrate's response.
        epa_targets: How it meets the US EPA's targets, if the pollutant and the unit are known.
        warnings: What to bear in mind.
    """

    calibration: Calibration
    hours: pd.DataFrame
    figures: dict[str, Any]
    epa_targets: list[EpaTarget]
    warnings: list[str]


def calibrate(
    raw: pd.DataFrame,
    reference: Reference,
    *,
    until: pd.Timestamp | None,
    warm_up_h: float | None,
    seed: int,
) -> CalibratedSensor:
    """Chooses and fits a correction on the first hours, and scores it on the later ones.

    Each method is judged by forward validation within the training. The simplest one whose RMSE
    is within 2% of the best is chosen.

    Args:
        raw: The sensor's hourly means, hours by channels, in any units.
        reference: The monitor's hourly means. Results are in its unit.
        until: The end of the training. By default, after two thirds of the shared hours.
        warm_up_h: How long the sensor took to settle. By default, it is found from the data.
        seed: For the random forest.
    """
    truth = reference.hours
    shared, until = _shared_training_hours(raw, truth, until)
    main = _main_channel(raw.loc[shared], truth[shared])
    raw = raw[[main, *raw.columns.drop(main)]]
    _require_same_clock(raw[main][raw.index < until], truth)

    shared = shared[raw[main][shared].notna()]
    if warm_up_h is None:
        warm_up_h = _warm_up_h(raw.loc[shared], truth[shared], raw.index[0])
    settled = raw.index[0] + pd.Timedelta(hours=warm_up_h)
    shared = shared[shared >= settled]
    if len(shared) < _LEAST_TRAINING_HOURS:
        raise InputError(f"After the warm-up, only {len(shared)} hours are left to train on.")
    training = TrainingHours(raw.loc[shared], truth[shared].to_numpy(), seed)

    errors = {method: _forward_errors(method, training) for method in METHODS}
    rmse = {method: float(np.sqrt(np.square(errors[method]).mean())) for method in METHODS}
    good_enough = (1 + _LEAST_GAIN) * min(rmse.values())
    method = next(method for method in METHODS if rmse[method] <= good_enough)
    calibration = Calibration.trained_on(training, method)
    calibration = replace(calibration, pollutant=reference.pollutant, unit=reference.unit)

    columns = {
        "value": calibration.correct(raw),
        "reference": truth.reindex(raw.index),
        "raw": raw[main],
        "warming_up": raw.index < settled,
        "training": raw.index < until,
    }
    hours = pd.DataFrame(columns).dropna(subset="value")
    tested = hours[~hours["training"] & ~hours["warming_up"]].dropna(subset="reference")

    figures: dict[str, Any] = {
        "method": method,
        "contenders": rmse,
        "training_hours": len(shared),
        "warm_up_h": warm_up_h,
    }
    if len(tested) >= _LEAST_TEST_HOURS:
        training_mean = truth[shared].mean()
        figures |= _test_scores(tested, training_mean)
        figures |= _drift(tested["value"] - tested["reference"], errors[method], training_mean)

    targets = epa_targets(tested, reference.pollutant, reference.unit)
    return CalibratedSensor(calibration, hours, figures, targets, _warnings(figures, reference))


def _shared_training_hours(
    raw: pd.DataFrame, truth: pd.Series, until: pd.Timestamp | None
) -> tuple[pd.DatetimeIndex, pd.Timestamp]:
    """The hours of the training that both instruments have, and the end of the training."""
    shared = truth.dropna().index.intersection(raw.index)
    if until is None:
        until = shared[2 * len(shared) // 3] if len(shared) else raw.index[0]
    shared = shared[shared < until]

    if len(shared) < _LEAST_TRAINING_HOURS:
        raise InputError(
            f"The sensor and the reference share {len(shared)} hours of training, and "
            f"{_LEAST_TRAINING_HOURS} are needed. "
            f"The readings run from {raw.index[0]:%F} to {raw.index[-1]:%F}."
        )
    return shared, until


def _main_channel(raw: pd.DataFrame, truth: pd.Series) -> str:
    """The channel that follows the reference best. It is no channel of weather, if any other is."""
    is_useless = (raw.count() < len(raw) / 2) | (raw.nunique() < 2)
    if is_useless.any():
        useless = some(raw.columns[is_useless])
        raise InputError(f"channels: {useless} is empty or constant for most of the training.")

    gases = [name for name in raw if not _WEATHER_CHANNEL.search(name)] or list(raw)
    correlations = raw[gases].corrwith(truth, method="spearman")
    return str(correlations.abs().fillna(0).idxmax())


def _require_same_clock(main: pd.Series, truth: pd.Series) -> None:
    """Changes from hour to hour show a wrong clock much more sharply than levels do."""
    sensor_changes = main.asfreq("h").diff()
    true_changes = truth.asfreq("h").diff()
    by_lag = {
        lag_h: abs(sensor_changes.corr(true_changes.shift(lag_h, "h"), min_periods=24))
        for lag_h in range(-_MOST_LAG_H, _MOST_LAG_H + 1)
    }
    correlations = pd.Series(by_lag).fillna(0)

    without_lag = correlations.loc[0]
    if correlations.max() > max(without_lag + _CLEAR_RISE, _CLEAR_CORRELATION):
        raise InputError(
            f"The sensor follows the reference best if that is moved by {correlations.idxmax():+} "
            "h. Check each file's timezone, and whether it stamps an hour at its start or its "
            "end. Then mend the timezone, or give reference_shift_h."
        )


def _warm_up_h(raw: pd.DataFrame, truth: pd.Series, start: pd.Timestamp) -> float:
    """The first days that a fit to the later ones misses by three times its usual error."""
    is_later = raw.index >= start + min(_LONGEST_WARM_UP, (raw.index[-1] - start) / 2)
    if is_later.sum() < _LEAST_TRAINING_HOURS:
        return 0

    later = TrainingHours(raw[is_later], truth[is_later].to_numpy(), seed=0)
    errors = (truth - Calibration.trained_on(later, ALL_CHANNELS).correct(raw)).abs()
    day = (raw.index[~is_later] - start).days
    daily_errors = errors[~is_later].groupby(day).mean()

    # The warm-up ends with the first day whose error is ordinary.
    is_unsettled = (daily_errors > 3 * errors[is_later].mean()).cummin()
    if not is_unsettled.any():
        return 0
    return 24.0 * (float(daily_errors.index[is_unsettled].max()) + 1)


def _forward_errors(method: str, training: TrainingHours) -> pd.Series:
    """The errors of a method that is trained on the first hours and tried on all the rest."""
    raw = training.raw
    truth = pd.Series(training.reference, raw.index)
    is_main = raw.columns == raw.columns[0]

    errors = []
    for share in _FORWARD_SHARES:
        cut = int(share * len(raw))
        is_usable = is_main | (raw[:cut].count() > cut / 2)
        first = TrainingHours(raw[:cut].loc[:, is_usable], training.reference[:cut], training.seed)
        errors.append(Calibration.trained_on(first, method).correct(raw[cut:]) - truth[cut:])
    return pd.concat(errors)


def _test_scores(tested: pd.DataFrame, training_mean: float) -> dict[str, Any]:
    truth = tested["reference"].to_numpy()
    corrected = tested["value"].to_numpy()
    return {
        "test_hours": len(tested),
        "rmse": float(np.sqrt(scores.mse(truth, corrected))),
        "r2": float(np.nan_to_num(scores.r2(truth, corrected))),
        "bias": (corrected - truth).mean(),
        "baseline_rmse": float(np.sqrt(np.square(truth - training_mean).mean())),
    }


def _drift(errors: pd.Series, training_errors: pd.Series, mean_level: float) -> dict[str, Any]:
    """Drift begins with the first two weeks on end whose mean errors are too large, one way."""
    daily = errors.resample("D").mean()
    week_ahead = daily[::-1].rolling(_WEEK_DAYS, min_periods=4).mean()[::-1]

    daily_deviation = np.nan_to_num(training_errors.sort_index().resample("D").mean().std())
    allowed = max(3 * daily_deviation / np.sqrt(_WEEK_DAYS), 0.1 * mean_level)

    direction = np.sign(week_ahead).where(week_ahead.abs() > allowed)
    lasts_two_weeks = direction == direction.shift(-_WEEK_DAYS)
    starts_that_day = (np.sign(daily) == direction) & (daily.abs() > allowed)
    has_drifted = lasts_two_weeks & starts_that_day
    if not has_drifted.any():
        return {"drift": False}
    return {
        "drift": True,
        "drift_since": has_drifted.idxmax().to_pydatetime(),
        "drift_bias": week_ahead[week_ahead.abs().idxmax()],
    }


def _warnings(figures: dict[str, Any], reference: Reference) -> list[str]:
    warnings = []
    if "rmse" not in figures:
        warnings.append(
            "Under a day of later hours has a reference, so the calibration is untested."
        )
    elif figures["rmse"] > 0.9 * figures["baseline_rmse"]:
        warnings.append("The corrected values are no better than a constant. Do not use them.")
    if figures.get("drift"):
        since = figures["drift_since"]
        warnings.append(f"The sensor has drifted since {since:%F}. Calibrate it again.")

    warnings += reference.warnings
    if not (reference.pollutant and reference.unit):
        warnings.append("To judge it by the EPA's targets, give pollutant and unit.")
    return warnings
