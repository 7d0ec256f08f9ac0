"""A model's errors on the places and hours that it did not learn from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.formats.tables.series import stamp
from urbanloom.learning import scores
from urbanloom.thermal.model import DAY_PARTS, day_part
from urbanloom.thermal.predictors import Predictor
from urbanloom.thermal.training.splits import Split
from urbanloom.thermal.training.training_set import TrainingSet

INTERVAL_LEVEL = 0.9
# A split is scored on as many hours as give this many values over all places.
_MOST_VALUES_READ = 4_000_000
_LEAST_VALUES_IN_DAY_PART = 100
# A percentage of a temperature near 0 °C means nothing.
_MAPE_FROM_C = 5


def held_out(training_set: TrainingSet, split: Split, predictor: Predictor) -> pd.DataFrame:
    """Predict the places and hours that a split holds out.

    Args:
        training_set: All the data.
        split: What the model did not see.
        predictor: The model that was trained without it.

    Returns:
        A row for each observed value, with its hour and place as positions in the training set,
        observed_c, predicted_c and baseline_c. The baseline is the weather's temperature plus the
        mean residual of what was learnt.
    """
    cells = training_set.observed.cells
    places = np.flatnonzero(split.held_places & training_set.usable)
    most_hours = min(_MOST_VALUES_READ // len(cells), predictor.affordable_hours)
    hours = _thinned(np.flatnonzero(split.held_hours), most_hours)
    learnt_hours = _thinned(split.learnt_hours, most_hours)

    base_c = training_set.base_c[hours]
    residuals_k = training_set.residuals(hours)[:, places]
    mean_residual_k = np.nanmean(training_set.residuals(learnt_hours)[:, ~split.held_places])
    state = predictor.state(training_set.feature_values[hours], base_c)
    columns = {
        "hour": hours[:, None],
        "place": places,
        "observed_c": residuals_k + base_c[:, None],
        "predicted_c": predictor.at(state, cells[places]),
        "baseline_c": base_c[:, None] + mean_residual_k,
    }

    is_observed = np.isfinite(residuals_k)
    for name, values in columns.items():
        columns[name] = np.broadcast_to(values, is_observed.shape)[is_observed]
    return pd.DataFrame(columns)


def summary(predictions: pd.DataFrame) -> dict[str, float]:
    """The scores of some rows from `held_out`, by name. One that is not defined is NaN."""
    observed_c = predictions["observed_c"].to_numpy(float)
    predicted_c = predictions["predicted_c"].to_numpy(float)
    baseline_c = predictions["baseline_c"].to_numpy(float)

    mape_pct = np.nan
    is_far_from_zero = np.abs(observed_c) >= _MAPE_FROM_C
    if is_far_from_zero.any():
        ratios = predicted_c[is_far_from_zero] / observed_c[is_far_from_zero]
        mape_pct = 100 * np.abs(ratios - 1).mean()

    pearson = np.nan
    if np.ptp(observed_c) and np.ptp(predicted_c):
        pearson = np.corrcoef(observed_c, predicted_c)[0, 1]

    return {
        "values": len(predictions),
        "rmse_k": np.sqrt(scores.mse(observed_c, predicted_c)).item(),
        "mae_k": scores.mae(observed_c, predicted_c).item(),
        "bias_k": (predicted_c - observed_c).mean(),
        "mape_pct": mape_pct,
        "pearson": pearson,
        "baseline_rmse_k": np.sqrt(scores.mse(observed_c, baseline_c)).item(),
        "baseline_mae_k": scores.mae(observed_c, baseline_c).item(),
    }


def station_tables(training_set: TrainingSet, predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables stations, of scores, and held_out, of series. A model of maps has neither."""
    names = training_set.observed.stations
    if names is None:
        return {}

    times = training_set.features.index.map(stamp)[predictions["hour"]]
    series = predictions.assign(time=times, station=names[predictions["place"]])
    by_station = [{"station": name, **summary(rows)} for name, rows in series.groupby("station")]

    columns = ["station", "time", "observed_c", "predicted_c", "baseline_c"]
    series = series.sort_values(["station", "time"])[columns].round(2)
    return {"stations": pd.DataFrame(by_station), "held_out": series}


def calibrate(training_set: TrainingSet, by_split: Sequence[pd.DataFrame]) -> tuple[Floats, float]:
    """Find split-conformal 90% intervals from the held-out errors, and test them on other places.

    Args:
        training_set: All the data.
        by_split: The result of `held_out` for each split.

    Returns:
        The half width in kelvin for each three hours of the day; and the share of values that lie
        within an interval that was calibrated without their fold.
    """
    predictions = pd.concat(by_split, keys=range(len(by_split)), names=["split"])
    predictions = predictions.reset_index("split")
    errors_k = (predictions["predicted_c"] - predictions["observed_c"]).abs().to_numpy()
    parts = day_part(training_set.features.index)[predictions["hour"]]

    # A place's fold is the first split that holds it out.
    spatial_fold = predictions.groupby("place")["split"].transform("min").to_numpy()
    if not spatial_fold.any():
        # With one split, its northern and southern halves serve.
        spatial_fold = (predictions["place"] > predictions["place"].median()).to_numpy()

    is_covered = np.zeros(len(errors_k), bool)
    for number in np.unique(spatial_fold):
        is_tested = spatial_fold == number
        widths_k = _half_widths(errors_k[~is_tested], parts[~is_tested])
        is_covered[is_tested] = errors_k[is_tested] <= widths_k[parts[is_tested]]
    return _half_widths(errors_k, parts), float(is_covered.mean())


def _half_widths(errors_k: Floats, parts: Ints) -> Floats:
    """A part of the day that has few errors of its own takes those of the whole day."""
    widths_k = []
    for part in range(DAY_PARTS):
        in_part_k = errors_k[parts == part]
        if len(in_part_k) < _LEAST_VALUES_IN_DAY_PART:
            in_part_k = errors_k
        widths_k.append(scores.conformal_width(in_part_k, INTERVAL_LEVEL))
    return np.array(widths_k)


def _thinned(hours: Ints, most: int) -> Ints:
    shuffled = np.random.default_rng(0).permutation(hours)
    return np.sort(shuffled[: max(most, 1)])
