"""What a change to the ground does to the air: the same model and weather, before and after."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import distance_transform_edt

from urbanloom.arrays import Bools, Floats
from urbanloom.city.changes import Change
from urbanloom.city.cover_changes import apply_cover_changes
from urbanloom.thermal.forecast import Forecast, LoadedModel

_RING_EDGES_M = (0, 250, 500, 1000, 2000)
_RING_NAMES = (
    "inside",
    *(f"{near} to {far} m" for near, far in pairwise(_RING_EDGES_M)),
    f"beyond {_RING_EDGES_M[-1]} m",
)


@dataclass(frozen=True)
class ScenarioEffect:
    """What some changes do to the air temperature.

    Attributes:
        change_k: The change in each cell's mean over the hours, in the grid's shape.
        rings: A row for the changed cells, and one for each ring of distance around them. The
            columns are where, cells, change_k, day_change_k and night_change_k where the hours
            allow, and spread_k, the standard deviation between the model's networks.
        outside_share: The share of changed cells that are unlike any that the model learnt from.
    """

    change_k: Floats
    rings: pd.DataFrame
    outside_share: float

    @property
    def inside(self) -> pd.Series:
        """The row of `rings` for the changed cells themselves."""
        return self.rings.set_index("where").loc["inside"]


def compare(forecast: Forecast, rows: Sequence[int], changes: Sequence[Change]) -> ScenarioEffect:
    """Map the city with and without some changes of cover, and take the difference.

    Args:
        forecast: The model, the ground as it is, and the weather.
        rows: The hours of the forecast to average over.
        changes: Of the kind cover. They are made together, in their order.

    Returns:
        The mean change in kelvin, as a map and by distance.
    """
    before = forecast.loaded
    changed = apply_cover_changes(before.layers, changes)
    after = before.on(changed.stack)

    members = before.model.notes.members
    changes_k: dict[str, Floats] = {}
    for column, state in _states_by_part_of_day(forecast, rows).items():
        means_after_k = after.predictor.member_means(state, members)
        changes_k[column] = means_after_k - before.predictor.member_means(state, members)

    is_inside = mostly_changed(changed.share)
    mean_change_k = np.where(before.known, changes_k["change_k"].mean(axis=0), np.nan)
    return ScenarioEffect(
        change_k=mean_change_k.reshape(before.layers.grid.shape),
        rings=_by_ring(before, is_inside, changes_k),
        outside_share=float(after.outside[is_inside.ravel()].mean()),
    )


def mostly_changed(share: Floats) -> Bools:
    """The cells of which a change takes at least half as much as it takes of any."""
    return np.asarray(share >= share.max() / 2)


def comparison_warnings(effects: dict[str, ScenarioEffect]) -> list[str]:
    """Say which of some named scenarios the model is unsure of."""
    unlike = []
    unsure = []
    for name, effect in effects.items():
        if effect.outside_share > 0:
            unlike.append(f"{name}: some edited cells are unlike any that the model learnt from.")
        if effect.inside["spread_k"] > abs(effect.inside["change_k"]) / 2:
            unsure.append(f"{name}: the model's networks disagree by over half of the change.")
    return unlike + unsure


def _states_by_part_of_day(forecast: Forecast, rows: Sequence[int]) -> dict[str, Floats]:
    """The predictor's state in all the hours, and in those from 06:00 and from 18:00 by the sun."""
    state = forecast.state[list(rows)]
    states = {"change_k": state}
    if not forecast.is_timed:
        return states

    lon, _ = forecast.loaded.layers.lonlat
    solar_hour = (forecast.weather_in(rows).index.hour + lon / 15) % 24
    is_day = np.asarray(np.abs(solar_hour - 12) < 6)
    if is_day.any():
        states["day_change_k"] = state[is_day]
    if not is_day.all():
        states["night_change_k"] = state[~is_day]
    return states


def _by_ring(loaded: LoadedModel, is_inside: Bools, changes_k: dict[str, Floats]) -> pd.DataFrame:
    """Average changes of shape (members, cells) over each ring around the changed cells."""
    distance_m = distance_transform_edt(~is_inside).ravel() * loaded.layers.grid.cell_m
    ring_of_cell = np.digitize(distance_m, _RING_EDGES_M, right=True)

    rings = []
    for ring in np.unique(ring_of_cell[loaded.known]):
        is_in_ring = loaded.known & (ring_of_cell == ring)
        row = {"where": _RING_NAMES[ring], "cells": is_in_ring.sum()}
        by_member = {}
        for column, change_k in changes_k.items():
            by_member[column] = change_k[:, is_in_ring].mean(axis=1)
            row[column] = by_member[column].mean()

        is_ensemble = loaded.model.notes.members > 1
        row["spread_k"] = by_member["change_k"].std(ddof=1) if is_ensemble else np.nan
        rings.append(row)
    return pd.DataFrame(rings)
