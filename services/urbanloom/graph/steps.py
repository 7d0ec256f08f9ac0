"""The rise of steps and escalators. Terrain reads most flights as gentle, so tags come first."""

import numpy as np
import pandas as pd

from urbanloom.graph.heights import ESTIMATED, GEOMETRY, RISE_FROM, STEP_COUNT
from urbanloom.graph.rows import Rows
from urbanloom.routing.walking.barriers import find_runs
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.chains import NO_GROUP

STEP_RISE_M = 0.16
# The least and the most rise over run that a flight without a count of steps is given.
STEPS_SLOPE = (0.25, 0.7)


def with_rise_of_steps(rows: Rows, ways: pd.DataFrame) -> Streets:
    """Replaces the rise of steps and escalators.

    A way with a count of steps rises by count x STEP_RISE_M. Any other flight takes the slope of
    the ground between its ends, held within STEPS_SLOPE. The tag incline says which end is the
    top, or else the ground does.

    Args:
        rows: The graph with the rises that its heights give.
        ways: What `classify_ways` says of the rows' ways, with their `length_m`.

    Returns:
        The graph with new values of `rise_m` and `rise_from`.
    """
    streets = rows.streets
    length_m = streets["length_m"]
    is_steps = streets.is_one_of("kind", "steps")
    is_escalator = streets.is_one_of("kind", "escalator")
    step_count = ways["step_count"].to_numpy()[rows.way]
    is_counted = ~np.isnan(step_count)

    # A flight is of one kind, and is counted either throughout or not at all.
    sorts = [is_steps & is_counted, is_steps, is_escalator & is_counted, is_escalator]
    flights = find_runs(streets, np.select(sorts, range(len(sorts)), NO_GROUP))
    row = flights.edge
    flight = flights.chain

    ground_rise_m = flights.total(streets["rise_m"], signed=True)
    ground_slope = np.abs(ground_rise_m) / np.maximum(flights.total(length_m), 1e-9)
    estimated_slope = np.clip(ground_slope, *STEPS_SLOPE)
    way_m = np.maximum(ways["length_m"].to_numpy()[rows.way[row]], 1e-9)
    slope = np.where(
        is_counted[row], step_count[row] * STEP_RISE_M / way_m, estimated_slope[flight]
    )

    climbs = ways["climbs"].to_numpy()[rows.way] * rows.along
    tagged_climb_m = flights.total(climbs * length_m, signed=True)
    flight_falls = np.where(tagged_climb_m != 0, tagged_climb_m, ground_rise_m) < 0
    row_falls = flight_falls[flight] ^ flights.backward
    rise_m = streets["rise_m"].copy()
    rise_m[row] = np.where(row_falls, -length_m[row], length_m[row]) * slope

    rise_from = streets.table["rise_from"].array.codes.copy()
    is_surveyed = (rise_from[row] == GEOMETRY) & (estimated_slope == ground_slope)[flight]
    rise_from[row] = np.select([is_counted[row], is_surveyed], [STEP_COUNT, GEOMETRY], ESTIMATED)

    # The second row of a pair of twins mirrors the first.
    second = np.flatnonzero(streets.is_second_twin & (is_steps | is_escalator))
    rise_m[second] = -rise_m[streets.twin[second]]
    rise_from[second] = rise_from[streets.twin[second]]
    words = pd.Categorical.from_codes(rise_from, RISE_FROM)
    return streets.with_columns(rise_m=rise_m, rise_from=words)
