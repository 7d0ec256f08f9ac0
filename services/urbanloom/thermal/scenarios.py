"""What a change to the ground does to the air: the same model and weather, before and after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import distance_transform_edt

from urbanloom.arrays import Floats
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.spatial.rasterising import covered_shares
from urbanloom.thermal.forecast import Forecast
from urbanloom.thermal.layers import Layers

_RINGS_M = (0, 250, 500, 1000, 2000)


@dataclass(frozen=True)
class Edit:
    area: Source
    cover: str = ""
    layers: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Effect:
    change_k: Floats  # Each cell's mean over the hours.
    rings: pd.DataFrame
    outside_share: float  # Of the edited cells.


def compare(forecast: Forecast, rows: Sequence[int], edits: Sequence[Edit]) -> Effect:
    town, members = forecast.town, forecast.town.model.notes.members
    layers, touched = edited(town.layers, edits)
    after, known, state = town.having(layers), town.known, forecast.state[list(rows)]
    parts = {"change_k": state}
    if town.model.is_timed:
        by_day = np.asarray(
            np.abs((forecast.weather.index[list(rows)].hour + layers.lonlat[0] / 15) % 24 - 12) < 6
        )
        parts |= {
            name: state[own]
            for name, own in (("day_change_k", by_day), ("night_change_k", ~by_day))
            if own.any()
        }
    changes = {
        name: after.predictor.member_means(own, members) - town.predictor.member_means(own, members)
        for name, own in parts.items()
    }
    # A cell is inside if it is at least half as edited as the most edited one.
    inside = touched >= touched.max() / 2
    ring, rings = (
        np.digitize(
            distance_transform_edt(~inside).ravel() * layers.grid.cell_m, _RINGS_M, right=True
        ),
        [],
    )
    names = [
        "inside",
        *(f"{near} to {far} m" for near, far in pairwise(_RINGS_M)),
        f"beyond {_RINGS_M[-1]} m",
    ]
    for number in np.unique(ring[known]):
        means = {
            name: change[:, known & (ring == number)].mean(axis=1)
            for name, change in changes.items()
        }
        spread_k = means["change_k"].std(ddof=1) if members > 1 else np.nan
        rings.append(
            {
                "where": names[number],
                "cells": (known & (ring == number)).sum(),
                **{k: v.mean() for k, v in means.items()},
                "spread_k": spread_k,
            }
        )
    change_k = np.where(known, changes["change_k"].mean(axis=0), np.nan).reshape(layers.grid.shape)
    return Effect(change_k, pd.DataFrame(rings), float(after.outside[inside.ravel()].mean()))


def edited(layers: Layers, edits: Sequence[Edit]) -> tuple[Layers, Floats]:
    """Each edit replaces its share of each cell. Also returns the greatest share that any has of each."""
    values, touched = (
        {name: layer.copy() for name, layer in layers.values.items()},
        np.zeros(layers.grid.shape),
    )
    plain = [name for name in values if name not in layers.classes]
    for edit in edits:
        if edit.cover and edit.cover not in layers.classes:
            raise InputError(
                f"cover: the model has no class '{edit.cover}'. {suggest(edit.cover, layers.classes)}"
            )
        if unknown := [name for name in edit.layers if name not in plain]:
            raise InputError(
                f"layers: the model has no layer '{unknown[0]}'. {suggest(unknown[0], plain)}"
            )
        if not (edit.cover or edit.layers):
            raise InputError("Each edit needs a cover, or new values for some layers.")
        window, share = covered_shares(read_area(edit.area, layers.grid.crs), layers.grid)
        if not (share := share * layers.known[window]).any():
            raise edit.area.error("it covers none of the model's layers. Is its crs right?")
        for name, value in (
            {name: float(name == edit.cover) for name in layers.classes if edit.cover}
            | dict(edit.layers)
        ).items():
            values[name][window] += share * (value - values[name][window])
        touched[window] = np.maximum(touched[window], share)
    return replace(layers, values=values), touched
