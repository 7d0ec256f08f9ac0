"""What it costs a walker to pass each street: time, effort and exposures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, suggest
from urbanloom.routing.walking.streets import LEVELS, Streets
from urbanloom.spatial.chains import find_chains

STAIR_RISE_MS = 0.2
ESCALATOR_MS = 0.5
LIFT_WAIT_S, LIFT_MS = 30.0, 1.0
# The columns of every table of measures. The exposures that the graph has follow.
WALK_MEASURES = ("effort_s", "walk_s", "barrier_m")
EFFORT, WALK = range(2)
# A weight of zero still breaks ties, so that no result depends on the order of the rows.
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class Walker:
    top_speed_ms: float
    steep_deg: float  # Anything steeper is a barrier.
    barrier_factor: float  # Effort is time, times this on a barrier.
    takes_steps: bool = True

    def speed_ms(self, slope: Floats | float) -> Any:
        """Tobler's hiking function, scaled to the top speed."""
        return self.top_speed_ms * np.exp(-3.5 * np.abs(slope + 0.05))


WALKERS = {
    "older": Walker(top_speed_ms=1.1, steep_deg=8, barrier_factor=3),
    "adult": Walker(top_speed_ms=6 / 3.6, steep_deg=15, barrier_factor=3),
    "wheelchair": Walker(top_speed_ms=1.1, steep_deg=5, barrier_factor=10, takes_steps=False),
}


def make_walker(preset: str = "older", **changes: Any) -> Walker:
    return replace(WALKERS[preset], **changes)


@dataclass(frozen=True)
class Costs:
    """Measures (rows, names) of passing each row from u to v and back, and where that is possible."""

    names: tuple[str, ...]
    forward: Floats
    backward: Floats
    open_forward: Bools
    open_backward: Bools


def walking_costs(streets: Streets, walker: Walker) -> Costs:
    run_m, rise_m = streets["length_m"], streets["rise_m"]
    steps, lift, escalator = (
        streets.is_one_of("kind", kind) for kind in ("steps", "lift", "escalator")
    )
    barrier = steps | is_steep(streets, walker)
    level_s = run_m / walker.speed_ms(0.0)
    either_way_s = np.select(
        [steps, lift, escalator],
        [
            np.maximum(np.abs(rise_m) / STAIR_RISE_MS, level_s),
            LIFT_WAIT_S * _share_of_ride(streets, lift) + np.abs(rise_m) / LIFT_MS + level_s,
            np.hypot(run_m, rise_m) / ESCALATOR_MS,
        ],
        np.nan,
    )
    slope = np.clip(np.divide(rise_m, run_m, out=np.zeros(len(streets)), where=run_m > 0), -10, 10)
    levels = intensities(streets)

    def measures(slope: Floats) -> Floats:
        time_s = np.where(np.isnan(either_way_s), run_m / walker.speed_ms(slope), either_way_s)
        effort_s = time_s * np.where(barrier, walker.barrier_factor, 1)
        return np.column_stack([effort_s, time_s, run_m * barrier, time_s[:, None] * levels])

    is_open = is_passable(streets, walker)
    names = (*WALK_MEASURES, *streets.exposures)
    return Costs(names, measures(slope), measures(-slope), is_open, is_open & ~streets["oneway"])


def is_passable(streets: Streets, walker: Walker) -> Bools:
    step_free = streets["step_free"].astype(bool) & ~streets.is_one_of("kind", "steps", "escalator")
    return np.asarray(step_free | walker.takes_steps)


def is_steep(streets: Streets, walker: Walker) -> Bools:
    """Slopes beyond the walker's limit. Steps and machines are not slopes."""
    beyond = np.abs(streets["rise_m"]) > streets["length_m"] * np.tan(np.radians(walker.steep_deg))
    return np.asarray(beyond & ~streets.is_one_of("kind", "steps", "lift", "escalator"))


def intensities(streets: Streets) -> Floats:
    """What one second on each row adds to each exposure (rows, exposures). Noise adds up as energy."""
    levels = (
        np.array([streets[LEVELS[name]] for name in streets.exposures], float)
        .reshape(-1, len(streets))
        .T
    )
    is_noise = np.array([name == "noise" for name in streets.exposures], bool)
    return np.asarray(
        np.where(is_noise, 10 ** (np.minimum(levels, 200) / 10), np.maximum(levels, 0))
    )


def priorities(streets: Streets, weights: Mapping[str, float]) -> dict[str, float]:
    """The user's weights for effort and each exposure that the graph has, summing to 1. Default: equal."""
    known = ["effort", *streets.exposures]
    for name, weight in weights.items():
        if name not in ("effort", *LEVELS):
            raise InputError(f"weights.{name} is not known. {suggest(name, known)}")
        if weight and name not in known:
            raise InputError(
                f"weights.{name} is given, but the graph has no {name}. Add it with graph.Annotate."
            )
    chosen = {name: weights.get(name, 0.0) if weights else 1.0 for name in known}
    if not (total := sum(chosen.values())):
        raise InputError("At least one of the weights must be above 0.")
    return {name: weight / total for name, weight in chosen.items()}


def route_weights(costs: Costs, shares: Mapping[str, float]) -> Floats:
    """What each measure counts for in route choice. Over the whole graph, each has the say of its share."""
    totals = costs.forward[costs.open_forward].sum(axis=0) + costs.backward[
        costs.open_backward
    ].sum(axis=0)
    weights = np.zeros(len(costs.names))
    for name, share in shares.items():
        column = EFFORT if name == "effort" else costs.names.index(name)
        weights[column] = (
            max(share, _LEAST_WEIGHT) * totals[EFFORT] / totals[column] if totals[column] else 0
        )
    return weights


def walk_fields(names: Sequence[str], measures: Floats) -> dict[str, float]:
    """One row of measures as the fields of the Walk message."""
    return {
        name: value
        for name, value in zip(names, measures.tolist(), strict=True)
        if name in (*WALK_MEASURES, *LEVELS)
    }


def _share_of_ride(streets: Streets, lift: Bools) -> Floats:
    """A lift that is drawn as several rows has one wait."""
    share = np.ones(len(streets))
    rides = find_chains(
        streets["u"],
        streets["v"],
        np.where(lift & ~streets.is_second_twin, 0, -1),
        streets.degree > 2,
    )
    size = np.hypot(streets["length_m"], streets["rise_m"]) + 1e-9
    share[rides.edge] = size[rides.edge] / rides.total(size)[rides.chain]
    return share
