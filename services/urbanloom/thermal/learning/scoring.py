"""A model's errors on the places and hours that it did not learn from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.learning import scores
from urbanloom.thermal.learning.lessons import Fold, Lessons
from urbanloom.thermal.model import DAY_PARTS, day_part
from urbanloom.thermal.predictors import Predictor

LEVEL = 0.9
_MOST_VALUES = 1_000_000
_LEAST_IN_PART = 100
_MAPE_FROM_C = 5  # A percentage of a temperature near zero means nothing.


def held_out(lessons: Lessons, fold: Fold, predictor: Predictor) -> pd.DataFrame:
    """A row for each value. The baseline is the weather, plus the mean residual of what was learnt."""
    cells, places = lessons.observed.cells, np.flatnonzero(fold.places & lessons.usable)
    hours, others = (
        _thinned(own, min(_MOST_VALUES * 4 // len(cells), predictor.affordable_hours))
        for own in (np.flatnonzero(fold.hours), fold.learnt_hours)
    )
    base_c, residuals = lessons.base_c[hours, None], lessons.residuals(hours)[:, places]
    state = predictor.state(lessons.features.to_numpy(np.float32)[hours], base_c[:, 0])
    columns = {
        "hour": hours[:, None],
        "place": places,
        "observed_c": residuals + base_c,
        "predicted_c": predictor.at(state, cells[places]),
        "baseline_c": base_c + np.nanmean(lessons.residuals(others)[:, ~fold.places]),
    }
    seen = np.isfinite(residuals)
    return pd.DataFrame(
        {name: np.broadcast_to(values, seen.shape)[seen] for name, values in columns.items()}
    )


def summary(held: pd.DataFrame) -> dict[str, float]:
    observed, predicted, baseline = (
        held[f"{name}_c"].to_numpy(float) for name in ("observed", "predicted", "baseline")
    )
    warm = np.abs(observed) >= _MAPE_FROM_C
    return {
        "values": len(held),
        "rmse_k": np.sqrt(scores.mse(observed, predicted)).item(),
        "mae_k": scores.mae(observed, predicted).item(),
        "bias_k": (predicted - observed).mean(),
        "mape_pct": 100 * np.abs(predicted[warm] / observed[warm] - 1).mean()
        if warm.any()
        else np.nan,
        "pearson": np.corrcoef(observed, predicted)[0, 1]
        if np.ptp(observed) and np.ptp(predicted)
        else np.nan,
        "baseline_rmse_k": np.sqrt(scores.mse(observed, baseline)).item(),
        "baseline_mae_k": scores.mae(observed, baseline).item(),
    }


def calibrate(lessons: Lessons, folds: Sequence[pd.DataFrame]) -> tuple[Floats, float]:
    """An interval's half-width for each part of the day, and how often other places' intervals hold a value."""
    held = pd.concat(folds, keys=range(len(folds)))
    errors = (held["predicted_c"] - held["observed_c"]).abs().to_numpy()
    parts = day_part(lessons.features.index)[held["hour"]]
    # A place's group is the first fold that holds it out. With one fold, its northern and southern halves serve.
    group = (
        pd.Series(held.index.get_level_values(0))
        .groupby(held["place"].to_numpy())
        .transform("min")
        .to_numpy()
    )
    group = group if group.any() else held["place"].to_numpy() > held["place"].median()
    inside = [
        errors[group == own]
        <= _widths(errors[group != own], parts[group != own])[parts[group == own]]
        for own in np.unique(group)
    ]
    return _widths(errors, parts), float(np.concatenate(inside).mean())


def _widths(errors: Floats, parts: Ints) -> Floats:
    by_part = (errors[parts == part] for part in range(DAY_PARTS))
    return np.array(
        [
            scores.conformal_width(own if len(own) >= _LEAST_IN_PART else errors, LEVEL)
            for own in by_part
        ]
    )


def _thinned(hours: Ints, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(hours)[: max(most, 1)])
