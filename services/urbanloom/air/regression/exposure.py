"""What somebody breathes along a timed track."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.air.regression.model import Model
from urbanloom.arrays import Floats, ranges
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.series import timed
from urbanloom.formats.unit_names import NOISE
from urbanloom.spatial.crs import WGS84, project

MAX_STEPS = 100_000
COLUMNS = ("lon", "lat", "time_s", "until_s", "indoor_factor", "breathing_m3_per_h")
_STEP_M, _STEP_S = 10, 600
_RESTING_M3_PER_H, _MOVING_M3_PER_H = 0.6, 1.5


def read_track(source: Source) -> Floats:
    """Visits by COLUMNS, with NaN where one is not given."""
    features = read_features(source).require("points")
    table, epoch = features.table, pd.Timestamp(0, tz="UTC")
    until_s = (table.times("until") - epoch).dt.total_seconds() if table.find("until") else np.nan
    others = [table.numbers(name) if table.find(name) else np.nan for name in COLUMNS[4:]]
    lon, lat = shapely.get_coordinates(shapely.centroid(features.to(WGS84))).T
    return np.column_stack(
        np.broadcast_arrays(lon, lat, (timed(table)[0] - epoch).total_seconds(), until_s, *others)
    )


def expose(model: Model, visits: Floats, hourly_factors: Floats) -> dict[str, Any]:
    if len(hourly_factors) not in (0, 24):
        raise InputError(f"hourly_factors must have 24 values, not {len(hourly_factors)}.")
    xy, (arrival_s, until_s, indoors, breathing) = (
        project(visits[:, :2], WGS84, model.ground.grid.crs),
        visits[:, 2:].T,
    )
    # The day is a stay, a move, a stay, and so on.
    times_s = np.column_stack([arrival_s, np.where(np.isnan(until_s), arrival_s, until_s)]).ravel()
    places, spans_s = np.repeat(xy, 2, axis=0), np.diff(times_s)
    if (spans_s < 0).any() or not spans_s.any():
        raise InputError(
            f"The visits must take some time, and be in its order. See visit {(spans_s.argmin() + 1) // 2 + 1}."
        )
    model.require_covered(xy)
    moves = np.diff(places, axis=0)
    counts = np.ceil(np.maximum(np.hypot(*moves.T) / _STEP_M, spans_s / _STEP_S)).astype(int) * (
        spans_s > 0
    )
    if counts.sum() > MAX_STEPS:
        raise LimitError(
            f"A track may have {MAX_STEPS:,} steps of {_STEP_M} m or {_STEP_S} s. Split it."
        )
    leg = np.repeat(np.arange(len(counts)), counts)
    share, hours = (
        (ranges(0 * counts, counts) + 0.5) / counts[leg],
        spans_s[leg] / counts[leg] / 3600,
    )
    levels, visit, is_stay = (
        model.at(places[leg] + share[:, None] * moves[leg]),
        leg // 2,
        leg % 2 == 0,
    )
    is_noise = model.notes.pollutant == NOISE
    level = 10 ** (levels.value.astype(float) / 10) if is_noise else levels.value.astype(float)
    level *= np.where(is_stay, np.nan_to_num(indoors, nan=1)[visit], 1)
    if len(hourly_factors):
        level *= hourly_factors[((times_s[leg] + share * spans_s[leg]) // 3600 % 24).astype(int)]
    air_m3 = hours * np.where(
        np.isnan(breathing[visit]),
        np.where(is_stay, _RESTING_M3_PER_H, _MOVING_M3_PER_H),
        breathing[visit],
    )
    by_visit = np.bincount(visit, level * hours) / np.bincount(visit, hours).clip(1e-12)

    def shown(values: Floats) -> Floats:
        return 10 * np.log10(np.maximum(values, 1)) if is_noise else values

    mean, greatest = shown(np.array([level @ hours / hours.sum(), level.max()]))
    figures = {
        "hours": hours.sum(),
        "mean": mean,
        "greatest": greatest,
        "visit_means": shown(by_visit).tolist(),
    }
    figures["outside_share"] = levels.outside @ hours / hours.sum()
    return figures if is_noise else figures | {"exposure": level @ hours, "dose": level @ air_m3}
