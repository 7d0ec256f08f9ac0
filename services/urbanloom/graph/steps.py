"""The rise of steps and escalators. Terrain reads most flights as gentle, so tags and common sense come first."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.graph.heights import ESTIMATED, GEOMETRY, RISE_FROM, STEP_COUNT
from urbanloom.routing.walking.barriers import find_runs
from urbanloom.routing.walking.streets import Streets

STEP_RISE_M = 0.16
STEPS_SLOPE = (0.25, 0.7)


def with_steps_risen(streets: Streets, ways: pd.DataFrame, way: Ints, along: Ints) -> Streets:
    """A flight rises by its count of steps; else by the terrain, held to the slopes that stairs have."""
    length_m, rise_m = streets["length_m"], streets["rise_m"].copy()
    count = ways["step_count"].to_numpy()[way]
    kind = np.select(
        [streets.is_one_of("kind", "steps"), streets.is_one_of("kind", "escalator")], [0, 2], -2
    )
    chains = find_runs(streets, kind + np.isnan(count))
    row, flight = chains.edge, chains.chain

    ground_m, run_m = chains.total(rise_m, signed=True), np.maximum(chains.total(length_m), 1e-9)
    tagged = chains.total(ways["climbs"].to_numpy()[way] * along * length_m, signed=True)
    upward = np.where(np.where(tagged != 0, tagged, ground_m) < 0, -1, 1)[flight] * np.where(
        chains.backward, -1, 1
    )
    slope = np.clip(np.abs(ground_m) / run_m, *STEPS_SLOPE)
    counted_slope = (
        count[row] * STEP_RISE_M / np.maximum(ways["length_m"].to_numpy()[way[row]], 1e-9)
    )
    rise_m[row] = (
        upward * length_m[row] * np.where(np.isnan(counted_slope), slope[flight], counted_slope)
    )

    rise_from = streets.table["rise_from"].array.codes.copy()
    is_surveyed = (rise_from[row] == GEOMETRY) & (slope == np.abs(ground_m) / run_m)[flight]
    rise_from[row] = np.select(
        [~np.isnan(counted_slope), is_surveyed], [STEP_COUNT, GEOMETRY], ESTIMATED
    )
    second = np.flatnonzero(streets.is_second_twin & (kind >= 0))
    rise_m[second], rise_from[second] = (
        -rise_m[streets.twin[second]],
        rise_from[streets.twin[second]],
    )
    return streets.with_columns(
        rise_m=rise_m, rise_from=pd.Categorical.from_codes(rise_from, RISE_FROM)
    )
