"""How sure a model is of what a change to the ground does.

The margins come from the jackknife over places. Each of the slim model's networks learnt without
one spatial fold, and the linear model keeps refits that each left out one cluster of stations.
Hours are never taken as independent cases, since every hour of a station tells of the same place.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Floats, Ints, evenly
from urbanloom.learning.jackknife import jackknife_margin
from urbanloom.thermal.forecast import Forecast, LoadedModel
from urbanloom.thermal.model import WEIGHTS
from urbanloom.thermal.predictors import FactoredPredictor, with_base
from urbanloom.thermal.stress import HeatStress

# Heat stress must be followed hour by hour in every refit, so a wide change is sampled.
_MOST_FOLLOWED_CELLS = 2000


@dataclass(frozen=True)
class ChangeMargins:
    """Half the widths of the 95% intervals of a change.

    Attributes:
        cells_k: Of each cell's mean temperature, in the grid's shape. It is 0 where the change
            does not reach, and NaN where a layer has no data.
        map_means: Of means over the whole map: mean_c, and each band of heat stress, in its unit.
    """

    cells_k: Floats
    map_means: dict[str, float]


def change_margins(
    before: LoadedModel, forecast: Forecast, rows: Sequence[int]
) -> ChangeMargins | None:
    """Work out a change once with each refit of the model, and see how far they disagree.

    Args:
        before: The model on the ground without the change.
        forecast: The same model on the changed ground, under some weather.
        rows: The hours of the forecast that are mapped.

    Returns:
        The margins, or None if the model has no refits.
    """
    refit_states = _states_of_refits(forecast, rows)
    if refit_states is None:
        return None
    states = np.array([forecast.state[list(rows)], *refit_states])

    after = forecast.loaded
    old_patterns = _patterns(before)
    new_patterns = _patterns(after)
    reached = np.flatnonzero(after.known & (old_patterns != new_patterns).any(axis=0))
    pattern_changes = new_patterns[:, reached] - old_patterns[:, reached]
    changes_k = states.mean(axis=1) @ pattern_changes

    cells_k = np.where(after.known, 0.0, np.nan)
    cells_k[reached] = _margin(changes_k)

    # The errors of neighbouring cells go together, so each refit is averaged over the map first.
    totals = {"mean_c": changes_k.sum(axis=1, dtype=float)}
    if len(reached):
        totals |= _total_stress_changes(before, forecast, rows, states, reached)
    known_cells = after.known.sum()
    map_means = {name: float(_margin(total / known_cells)) for name, total in totals.items()}
    return ChangeMargins(cells_k.reshape(after.layers.grid.shape), map_means)


def _margin(changes: Floats) -> Floats:
    """From the model's own estimate of a change, followed by that of each refit.

    The interval lies around the model's estimate, and holds all of the refits' interval. The two
    differ in their middles where the model is shrunk.
    """
    estimate, refits = np.split(changes, [1])
    bias = np.abs(estimate.squeeze(axis=0) - refits.mean(axis=0))
    return np.asarray(bias + jackknife_margin(refits))


def _states_of_refits(forecast: Forecast, rows: Sequence[int]) -> Floats | None:
    """The weight of each pattern in each refit, of shape (refits, hours, patterns)."""
    notes = forecast.loaded.model.notes
    if not notes.jackknife_groups and notes.members == 1:
        return None

    side_by_side = forecast.loaded.networks[WEIGHTS](forecast.features[list(rows)])
    if notes.jackknife_groups:
        _, *refits = np.hsplit(side_by_side, 1 + notes.jackknife_groups)
        weights = np.array(refits)
    else:
        # Each member has patterns of its own, and gives no weight to those of the others.
        weights = np.zeros((notes.members, *side_by_side.shape), np.float32)
        _, patterns = side_by_side.shape
        for member, columns in enumerate(np.split(np.arange(patterns), notes.members)):
            weights[member][:, columns] = notes.members * side_by_side[:, columns]
    return with_base(weights, forecast.base_c[list(rows)])


def _total_stress_changes(
    before: LoadedModel, forecast: Forecast, rows: Sequence[int], states: Floats, reached: Ints
) -> dict[str, Floats]:
    """For each band of heat stress and each state, the sum of the change over the reached cells."""
    followed = reached[evenly(len(reached), _MOST_FOLLOWED_CELLS)]
    patterns = np.array([_patterns(before)[:, followed], _patterns(forecast.loaded)[:, followed]])

    lon, _ = before.layers.lonlat
    stress = HeatStress(forecast.weather_in(rows), lon, (2, len(states), len(followed)))
    for hour in range(len(rows)):
        stress.add(states[:, hour] @ patterns)

    totals = {}
    for name, (old, new) in stress.bands().items():
        totals[name] = (new - old).mean(axis=1) * len(reached)
    return totals


def _patterns(loaded: LoadedModel) -> Floats:
    assert isinstance(loaded.predictor, FactoredPredictor)
    return loaded.predictor.patterns
