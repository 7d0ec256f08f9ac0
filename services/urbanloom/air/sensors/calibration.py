"""Calibrate a low-cost sensor against a reference, and test it on later hours."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.air.sensors.correction import METHODS, Calibration
from urbanloom.errors import InputError, some
from urbanloom.learning import scores

_LEAST_HOURS = 48
_CUTS, _LEAST_GAIN = (0.25, 0.5, 0.75), 0.02
_WEEK = pd.Timedelta(days=7)
_MOST_LAG_H, _CLEARER = 12, 0.1
_WEATHER = re.compile(r"^(t|rh|ah|dp|p)\b|temp|hum|dew|press", re.IGNORECASE)


@dataclass(frozen=True)
class Calibrated:
    calibration: Calibration
    hours: pd.DataFrame  # value, reference, raw, warming_up and training.
    figures: dict[str, Any]
    warnings: list[str]

    @property
    def tested(self) -> pd.DataFrame:
        return self.hours[~self.hours["training"] & ~self.hours["warming_up"]].dropna(
            subset=["value", "reference"]
        )


def calibrate(
    raw: pd.DataFrame,
    reference: pd.Series,
    *,
    until: pd.Timestamp | None,
    warm_up_h: float | None,
    seed: int,
) -> Calibrated:
    beside = reference.dropna().index.intersection(raw.index)
    until = until or (beside[2 * len(beside) // 3] if len(beside) else raw.index[0])
    if len(beside := beside[beside < until]) < _LEAST_HOURS:
        raise InputError(
            f"The sensor and the reference share {len(beside)} hours of training, and {_LEAST_HOURS} are needed. "
            f"The readings run from {raw.index[0]:%F} to {raw.index[-1]:%F}."
        )
    if scant := [
        name
        for name in raw
        if raw[name][beside].count() < len(beside) / 2 or raw[name][beside].nunique() < 2
    ]:
        raise InputError(f"channels: {some(scant)} is empty or constant for most of the training.")
    gases = [name for name in raw if not _WEATHER.search(name)] or list(raw)
    main = (
        raw.loc[beside, gases]
        .corrwith(reference[beside], method="spearman")
        .abs()
        .fillna(0)
        .idxmax()
    )
    raw = raw[[main, *(name for name in raw if name != main)]]
    _require_in_step(raw[main][raw.index < until], reference)
    beside = beside[raw[main][beside].notna()]
    warm_up_h = (
        _warm_up_h(raw.loc[beside], reference[beside], raw.index[0])
        if warm_up_h is None
        else warm_up_h
    )
    if (
        len(learnt := beside[beside >= (settled := raw.index[0] + pd.Timedelta(hours=warm_up_h))])
        < _LEAST_HOURS
    ):
        raise InputError(f"After the warm-up, only {len(learnt)} hours are left to train on.")
    misses = {
        method: _forward_misses(method, raw.loc[learnt], reference[learnt], seed)
        for method in METHODS
    }
    contenders = {method: float(np.sqrt(np.square(own).mean())) for method, own in misses.items()}
    method = next(
        name
        for name, rmse in contenders.items()
        if rmse <= (1 + _LEAST_GAIN) * min(contenders.values())
    )
    calibration = Calibration(method, raw.loc[learnt], reference[learnt].to_numpy(), seed)
    hours = pd.DataFrame(
        {
            "value": calibration.correct(raw),
            "reference": reference.reindex(raw.index),
            "raw": raw[main],
        }
    )
    hours = hours.assign(warming_up=raw.index < settled, training=raw.index < until).dropna(
        subset="value"
    )
    figures: dict[str, Any] = {
        "method": method,
        "contenders": contenders,
        "training_hours": len(learnt),
        "warm_up_h": warm_up_h,
    }
    done = Calibrated(calibration, hours, figures, [])
    if len(tested := done.tested) < 24:
        return replace(
            done,
            warnings=[
                "Under a day of later hours has a reference, so the calibration is untested."
            ],
        )
    truth, value = tested["reference"].to_numpy(), tested["value"].to_numpy()
    figures |= {
        "test_hours": len(tested),
        "rmse": float(np.sqrt(scores.mse(truth, value))),
        "r2": float(np.nan_to_num(scores.r2(truth, value))),
        "bias": (value - truth).mean(),
        "baseline_rmse": float(np.sqrt(np.square(truth - reference[learnt].mean()).mean())),
        **_drift(tested["value"] - tested["reference"], misses[method], reference[learnt].mean()),
    }
    doubts = {
        "The corrected values are no better than a constant. Do not use them.": figures["rmse"]
        > 0.9 * figures["baseline_rmse"],
        f"The sensor has drifted since {figures.get('drift_since', until):%F}. Calibrate it again.": figures[
            "drift"
        ],
    }
    return replace(done, warnings=[doubt for doubt, applies in doubts.items() if applies])


def _require_in_step(main: pd.Series, reference: pd.Series) -> None:
    """Changes from hour to hour show a wrong clock much more sharply than levels do."""
    own, theirs = (series.asfreq("h").diff() for series in (main, reference))
    fits = pd.Series(
        {
            lag: abs(own.corr(theirs.shift(lag, "h"), min_periods=24))
            for lag in range(-_MOST_LAG_H, _MOST_LAG_H + 1)
        }
    ).fillna(0)
    if fits.max() > max(fits[0] + _CLEARER, 0.5):
        raise InputError(
            f"The sensor follows the reference best if that is moved by {fits.idxmax():+} h. Check each file's "
            "timezone, and whether it stamps an hour at its start or its end. Then mend the timezone, or give "
            "reference_shift_h."
        )


def _warm_up_h(raw: pd.DataFrame, reference: pd.Series, start: pd.Timestamp) -> float:
    """The first days, up to a week, that a fit to the later ones misses by three times its usual error."""
    if (later := raw.index >= start + min(_WEEK, (raw.index[-1] - start) / 2)).sum() < _LEAST_HOURS:
        return 0
    fit = Calibration("linear, all channels", raw[later], reference[later].to_numpy(), 0)
    misses = (reference - fit.correct(raw)).abs()
    by_day = misses[~later].groupby((raw.index[~later] - start).days).mean()
    unsettled = by_day.index[(by_day > 3 * misses[later].mean()).cummin()]
    return 24.0 * (unsettled.max() + 1) if len(unsettled) else 0


def _forward_misses(method: str, raw: pd.DataFrame, reference: pd.Series, seed: int) -> pd.Series:
    """Trained on the first hours and tried on all the rest, three times over."""
    misses = []
    for cut in (int(share * len(raw)) for share in _CUTS):
        known = raw[:cut].loc[:, (raw[:cut].count() > cut / 2) | (raw.columns == raw.columns[0])]
        misses.append(
            Calibration(method, known, reference.to_numpy()[:cut], seed).correct(raw[cut:])
            - reference[cut:]
        )
    return pd.concat(misses)


def _drift(misses: pd.Series, usual: pd.Series, level: float) -> dict[str, Any]:
    """Drift begins with the first two weeks on end whose mean errors are too large, and of one sign."""
    daily = misses.resample("D").mean()
    weekly = daily[::-1].rolling(7, min_periods=4).mean()[::-1]
    allowed = max(
        3 * np.nan_to_num(usual.sort_index().resample("D").mean().std()) / np.sqrt(7), 0.1 * level
    )
    side = np.sign(weekly).where(weekly.abs() > allowed)
    if not (
        lasting := (side == side.shift(-7)) & (np.sign(daily) == side) & (daily.abs() > allowed)
    ).any():
        return {"drift": False}
    return {
        "drift": True,
        "drift_since": lasting.idxmax().to_pydatetime(),
        "drift_bias": weekly[weekly.abs().idxmax()],
    }
