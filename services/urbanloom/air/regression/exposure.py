"""What somebody breathes along a timed track."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.air.regression.model import LandUseRegression
from urbanloom.arrays import Bools, Floats, Ints, ranges
from urbanloom.city.decibels import to_decibels, to_energy
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.series import timed
from urbanloom.formats.unit_names import NOISE
from urbanloom.spatial.crs import WGS84, project

MAX_STEPS = 100_000
_STEP_M = 10
_STEP_S = 600
_RESTING_M3_PER_H = 0.6
_MOVING_M3_PER_H = 1.5


@dataclass(frozen=True)
class Track:
    """Somebody's visits in the order of time. What a visit does not state is NaN.

    Attributes:
        lonlat: In degrees, shape (visits, 2).
        arrival_s: In seconds since 1970.
        departure_s: The same. Without it, they leave at once.
        indoor_factor: The level during the stay, over that outdoors.
        breathing_m3_per_h: From this visit to the next.
    """

    lonlat: Floats
    arrival_s: Floats
    departure_s: Floats
    indoor_factor: Floats
    breathing_m3_per_h: Floats


@dataclass(frozen=True)
class _Steps:
    """A track in short steps.

    Attributes:
        xy: The middle of each step, in the model's CRS.
        time_s: When they are there, in seconds since 1970.
        hours: How long the step takes.
        visit: The last visit that has begun.
        is_stay: Whether they are still at that visit, and not on their way to the next.
    """

    xy: Floats
    time_s: Floats
    hours: Floats
    visit: Ints
    is_stay: Bools


def read_track(source: Source) -> Track:
    """Reads points with a time, and any until, indoor_factor and breathing_m3_per_h."""
    features = read_features(source).require("points")
    table = features.table
    epoch = pd.Timestamp(0, tz="UTC")
    not_stated = np.full(len(table), np.nan)

    def optional(column: str) -> Floats:
        return table.numbers(column) if table.find(column) else not_stated

    departure_s = not_stated
    if table.find("until"):
        departure_s = (table.times("until") - epoch).dt.total_seconds().to_numpy()
    arrivals, _ = timed(table)
    return Track(
        lonlat=shapely.get_coordinates(shapely.centroid(features.to(WGS84))),
        arrival_s=(arrivals - epoch).total_seconds().to_numpy(),
        departure_s=departure_s,
        indoor_factor=optional("indoor_factor"),
        breathing_m3_per_h=optional("breathing_m3_per_h"),
    )


def expose(model: LandUseRegression, track: Track, hourly_factors: Floats) -> dict[str, Any]:
    """Sums the long-term level along a track, in steps of at most 10 m and 10 minutes.

    With the level c, the time t and the breathing rate b of each step, the exposure is Σ c t and
    the dose is Σ c b t. Between visits, they move in a straight line. Noise is averaged as energy,
    and has no exposure or dose.

    Args:
        model: A model with layers.
        track: The visits.
        hourly_factors: The ratio of each hour's level to the mean, from 0:00 UTC; or none.

    Returns:
        The figures of Expose's response.
    """
    if len(hourly_factors) not in (0, 24):
        raise InputError(f"hourly_factors must have 24 values, not {len(hourly_factors)}.")
    steps = _steps(model, track)
    hours = steps.hours
    prediction = model.predict_at(steps.xy)

    is_noise = model.notes.pollutant == NOISE
    level = prediction.value.astype(float)
    if is_noise:
        level = to_energy(level)
    indoor_factor = np.nan_to_num(track.indoor_factor, nan=1)[steps.visit]
    level *= np.where(steps.is_stay, indoor_factor, 1)
    if len(hourly_factors):
        level *= hourly_factors[(steps.time_s // 3600 % 24).astype(int)]

    def as_level(values: Any) -> Any:
        return to_decibels(np.maximum(values, 1)) if is_noise else values

    visit_hours = np.bincount(steps.visit, hours).clip(1e-12)
    visit_means = np.bincount(steps.visit, level * hours) / visit_hours
    figures = {
        "hours": hours.sum(),
        "mean": as_level(level @ hours / hours.sum()),
        "greatest": as_level(level.max()),
        "visit_means": as_level(visit_means).tolist(),
        "outside_share": hours[prediction.is_outside].sum() / hours.sum(),
    }
    if is_noise:
        return figures

    stated_rate = track.breathing_m3_per_h[steps.visit]
    usual_rate = np.where(steps.is_stay, _RESTING_M3_PER_H, _MOVING_M3_PER_H)
    air_m3 = hours * np.where(np.isnan(stated_rate), usual_rate, stated_rate)
    return figures | {"exposure": level @ hours, "dose": level @ air_m3}


def _steps(model: LandUseRegression, track: Track) -> _Steps:
    """A track's legs are a stay, a move, a stay and so on. Each is cut into equal steps."""
    departure_s = np.where(np.isnan(track.departure_s), track.arrival_s, track.departure_s)
    times_s = np.column_stack([track.arrival_s, departure_s]).ravel()
    durations_s = np.diff(times_s)
    if (durations_s < 0).any() or not durations_s.any():
        visit_number = (durations_s.argmin() + 1) // 2 + 1
        raise InputError(
            f"The visits must take some time, and be in its order. See visit {visit_number}."
        )

    xy = project(track.lonlat, WGS84, model.land_use.grid.crs)
    model.require_covered(xy)
    places = np.repeat(xy, 2, axis=0)
    moves = np.diff(places, axis=0)

    needed = np.ceil(np.maximum(np.hypot(*moves.T) / _STEP_M, durations_s / _STEP_S))
    counts = np.where(durations_s > 0, needed, 0).astype(int)
    if counts.sum() > MAX_STEPS:
        raise LimitError(
            f"A track may have {MAX_STEPS:,} steps of {_STEP_M} m or {_STEP_S} s. Split it."
        )

    leg = np.repeat(np.arange(len(counts)), counts)
    share_of_leg = (ranges(np.zeros_like(counts), counts) + 0.5) / counts[leg]
    return _Steps(
        xy=places[leg] + share_of_leg[:, None] * moves[leg],
        time_s=times_s[leg] + share_of_leg * durations_s[leg],
        hours=durations_s[leg] / counts[leg] / 3600,
        visit=leg // 2,
        is_stay=leg % 2 == 0,
    )
