"""What it costs a walker to pass each street: time, effort and exposures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.city.decibels import to_energy
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.errors import InputError, suggest
from urbanloom.routing.walking.streets import LEVELS, RIDES, Streets
from urbanloom.spatial.chains import NO_GROUP, degrees, find_chains

STAIR_RISE_MS = 0.2
ESCALATOR_MS = 0.5
LIFT_WAIT_S = 30.0
LIFT_MS = 1.0
# A wheelchair ramp beside steps is taken to be no steeper than 1 in 12.
RAMP_SLOPE = 1 / 12
# For a line that states no duration. Porto's Guindais funicular takes 3 minutes for 281 m, and
# 5 km/h is OSRM's default for a ferry.
VEHICLE_MS = {"funicular": 281 / 180, "ferry": 5 / 3.6}
# For a line that states no interval. It is Valhalla's default for boarding a ferry.
VEHICLE_WAIT_S = 300.0
# Slopes are held to this, so that Tobler's function does not fall to zero.
MAX_SLOPE_WALKED = 10

# The first columns of every table of measures. The exposures that the graph has follow them.
WALK_MEASURES = ("effort_s", "walk_s", "barrier_m")
EFFORT = WALK_MEASURES.index("effort_s")
WALK = WALK_MEASURES.index("walk_s")

# A weight of zero still breaks ties, so that no result depends on the order of the rows.
_LEAST_WEIGHT = 1e-6
_MAX_NOISE_DB = 200


@dataclass(frozen=True)
class Walker:
    """Who is walking.

    Attributes:
        top_speed_ms: The speed on a descent of 5%, which is the fastest, in m/s.
        steep_deg: A slope of more degrees than this is a barrier.
        barrier_factor: Effort is time, multiplied by this on a barrier.
        takes_steps: Whether steps, escalators, stiles and the like can be passed.
    """

    top_speed_ms: float
    steep_deg: float
    barrier_factor: float
    takes_steps: bool = True

    def speed_ms(self, slope: Floats | float) -> Any:
        """Tobler's hiking function, scaled to the top speed: v = top exp(-3.5 |slope + 0.05|).

        Args:
            slope: Rise over run, which is positive uphill.

        Returns:
            The speed over the map, in m/s.
        """
        return self.top_speed_ms * np.exp(-3.5 * np.abs(slope + 0.05))

    @property
    def steep_slope(self) -> float:
        """`steep_deg` as rise over run."""
        return float(np.tan(np.radians(self.steep_deg)))


WALKERS = {
    "older": Walker(top_speed_ms=1.1, steep_deg=8, barrier_factor=3),
    "adult": Walker(top_speed_ms=6 / 3.6, steep_deg=15, barrier_factor=3),
    "wheelchair": Walker(top_speed_ms=1.1, steep_deg=5, barrier_factor=10, takes_steps=False),
}


def make_walker(preset: str = "older", **changes: Any) -> Walker:
    """One of WALKERS, with some of its fields changed."""
    return replace(WALKERS[preset], **changes)


@dataclass(frozen=True)
class Costs:
    """What passing each row of a graph costs one walker.

    Attributes:
        names: The measures: WALK_MEASURES, and then the graph's exposures.
        forward: The measures from u to v, with the shape (rows, names).
        backward: The same from v to u.
        open_forward: Whether the walker can pass each row from u to v.
        open_backward: The same from v to u.
    """

    names: tuple[str, ...]
    forward: Floats
    backward: Floats
    open_forward: Bools
    open_backward: Bools


def walking_costs(streets: Streets, walker: Walker) -> Costs:
    """The time, effort and exposures of each row, in both directions.

    Time on a slope is length / speed, by Tobler's hiking function. Steps, lifts and other rides
    have times of their own, which docs/streets.md lists. Effort is time, multiplied by the walker's
    factor on a barrier. An exposure is time multiplied by the row's level.

    Args:
        streets: The graph.
        walker: Who is walking.

    Returns:
        Effort and time in seconds, the metres of barrier, and exposures in the units of
        `intensities` times seconds.
    """
    run_m = streets["length_m"]
    slope = np.divide(streets["rise_m"], run_m, out=np.zeros(len(streets)), where=run_m > 0)
    slope = np.clip(slope, -MAX_SLOPE_WALKED, MAX_SLOPE_WALKED)

    on_ramp = takes_ramp(streets, walker)
    walked_m = run_m.copy()
    walked_m[on_ramp] = np.maximum(run_m[on_ramp], np.abs(streets["rise_m"][on_ramp]) / RAMP_SLOPE)
    slope[on_ramp] = np.clip(slope[on_ramp], -RAMP_SLOPE, RAMP_SLOPE)

    on_steps = streets.is_one_of("kind", "steps") & ~on_ramp
    is_barrier = on_steps | is_steep(streets, walker)
    effort_factor = np.where(is_barrier, walker.barrier_factor, 1)
    barrier_m = np.where(is_barrier, run_m, 0.0)
    fixed_s = _times_in_either_direction(streets, walker, on_steps)
    per_second = intensities(streets)

    def measures(slope: Floats) -> Floats:
        time_s = np.where(np.isnan(fixed_s), walked_m / walker.speed_ms(slope), fixed_s)
        exposures = time_s[:, None] * per_second
        return np.column_stack([time_s * effort_factor, time_s, barrier_m, exposures])

    is_open = is_passable(streets, walker)
    return Costs(
        names=(*WALK_MEASURES, *streets.exposures),
        forward=measures(slope),
        backward=measures(-slope),
        open_forward=is_open,
        open_backward=is_open & ~streets["oneway"],
    )


def is_passable(streets: Streets, walker: Walker) -> Bools:
    """The rows that a walker can use in at least one direction."""
    if walker.takes_steps:
        return np.ones(len(streets), bool)
    # A graph that a user made may lack the column step_free, so the kind is checked too.
    has_steps = streets.is_one_of("kind", "steps", "escalator") & ~takes_ramp(streets, walker)
    return np.asarray(streets["step_free"].astype(bool) & ~has_steps)


def takes_ramp(streets: Streets, walker: Walker) -> Bools:
    """The steps that this walker passes on their ramp. One who can take the steps does so."""
    if walker.takes_steps:
        return np.zeros(len(streets), bool)
    return np.asarray(streets["ramp"].astype(bool) & streets.is_one_of("kind", "steps"))


def is_steep(streets: Streets, walker: Walker) -> Bools:
    """The rows whose slope is beyond the walker's limit. Steps and rides are not slopes."""
    is_beyond = np.abs(streets["rise_m"]) > streets["length_m"] * walker.steep_slope
    return np.asarray(is_beyond & ~streets.is_one_of("kind", "steps", *RIDES))


def intensities(streets: Streets) -> Floats:
    """What one second on each row adds to each of the graph's exposures.

    Returns:
        An array of the shape (rows, exposures). Noise is the energy 10^(dB / 10), air is in µg/m³,
        and heat is in °C above zero.
    """
    per_second = np.empty((len(streets), len(streets.exposures)))
    for column, exposure in enumerate(streets.exposures):
        levels = streets[LEVELS[exposure]].astype(float)
        if exposure == "noise":
            per_second[:, column] = to_energy(np.minimum(levels, _MAX_NOISE_DB))
        else:
            per_second[:, column] = np.maximum(levels, 0)
    return per_second


def priorities(streets: Streets, weights: Mapping[str, float]) -> dict[str, float]:
    """Checks the user's weights, and scales them to a sum of 1.

    Args:
        streets: The graph.
        weights: By "effort" or the name of an exposure. If none is given, all are equal.

    Returns:
        A share for effort and for each exposure that the graph has.
    """
    known = ["effort", *streets.exposures]
    for name, weight in weights.items():
        if name not in ("effort", *LEVELS):
            raise InputError(f"weights.{name} is not known. {suggest(name, known)}")
        if weight and name not in known:
            raise InputError(
                f"weights.{name} is given, but the graph has no {name}. Add it with graph.Annotate."
            )

    default = 0.0 if weights else 1.0
    chosen = {name: weights.get(name, default) for name in known}
    total = sum(chosen.values())
    if not total:
        raise InputError("At least one of the weights must be above 0.")
    return {name: weight / total for name, weight in chosen.items()}


def route_weights(costs: Costs, shares: Mapping[str, float]) -> Floats:
    """The coefficients of the generalised cost that routes minimise.

    The coefficient of measure m is share(m) total(effort) / total(m), with totals over all open
    arcs. So measures in different units count equally when their shares are equal.

    Args:
        costs: The walker's costs.
        shares: As `priorities` gives them.

    Returns:
        For each of costs.names, the seconds of effort that one unit of it is worth.
    """
    forward_totals = costs.forward[costs.open_forward].sum(axis=0)
    backward_totals = costs.backward[costs.open_backward].sum(axis=0)
    totals = forward_totals + backward_totals

    weights = np.zeros(len(costs.names))
    for name, share in shares.items():
        column = EFFORT if name == "effort" else costs.names.index(name)
        if totals[column]:
            weights[column] = max(share, _LEAST_WEIGHT) * totals[EFFORT] / totals[column]
    return weights


def walk_fields(names: Sequence[str], measures: Floats) -> dict[str, float]:
    """One row of measures as the fields of the Walk message."""
    values = zip(names, measures.tolist(), strict=True)
    return {name: value for name, value in values if name in (*WALK_MEASURES, *LEVELS)}


def _times_in_either_direction(streets: Streets, walker: Walker, on_steps: Bools) -> Floats:
    """The seconds on steps and rides, which are the same up and down. Other rows have NaN."""
    run_m = streets["length_m"]
    rise_m = np.abs(streets["rise_m"])
    level_walk_s = run_m / walker.speed_ms(0.0)
    is_lift = streets.is_one_of("kind", "lift")

    steps_s = np.maximum(rise_m / STAIR_RISE_MS, level_walk_s)
    lift_s = LIFT_WAIT_S * _share_of_lift(streets, is_lift) + rise_m / LIFT_MS + level_walk_s
    escalator_s = np.hypot(run_m, rise_m) / ESCALATOR_MS
    kinds = [on_steps, is_lift, streets.is_one_of("kind", "escalator")]
    return np.asarray(np.select(kinds, [steps_s, lift_s, escalator_s], _vehicle_times(streets)))


def _share_of_lift(streets: Streets, is_lift: Bools) -> Floats:
    """Each row's share of its lift, so that a lift which is drawn as several rows has one wait."""
    group = np.where(is_lift & ~streets.is_second_twin, 0, NO_GROUP)
    lifts = find_chains(streets["u"], streets["v"], group, streets.degree > 2)
    size_m = np.hypot(streets["length_m"], streets["rise_m"]) + 1e-9
    share = np.ones(len(streets))
    share[lifts.edge] = size_m[lifts.edge] / lifts.total(size_m)[lifts.chain]
    return share


def _vehicle_times(streets: Streets) -> Floats:
    """The seconds on funiculars and ferries. Other rows have NaN.

    Half of the wait is spent at each stop, so a trip has one wait however many rows it passes.
    """
    time_s = np.full(len(streets), np.nan)
    is_vehicle = streets.is_one_of("kind", *VEHICLES)
    if not is_vehicle.any():
        return time_s

    stated = streets.table[is_vehicle].reindex(columns=["kind", "speed_ms", "wait_s"])
    usual_speed_ms = stated["kind"].astype("str").map(VEHICLE_MS)
    speed_ms = stated["speed_ms"].where(stated["speed_ms"] > 0, usual_speed_ms)
    wait_s = stated["wait_s"].where(stated["wait_s"] >= 0, VEHICLE_WAIT_S)

    u = streets["u"]
    v = streets["v"]
    is_stop = degrees(u[~is_vehicle], v[~is_vehicle], streets.nodes) > 0
    stops = np.count_nonzero([is_stop[u[is_vehicle]], is_stop[v[is_vehicle]]], axis=0)
    time_s[is_vehicle] = streets["length_m"][is_vehicle] / speed_ms + stops * wait_s / 2
    return time_s
