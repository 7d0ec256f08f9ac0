"""Who gives up a mode, a place or a time because a change has made the day worse.

This is an incremental logit model. It pivots on what each person does today, so a person whom the
change costs nothing does exactly as before, however far the baseline is from equilibrium.
"""

from collections.abc import Iterator

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.mobility.engine.strategies import (
    DAY_MODE,
    KEEP_LAST,
    NEW_LOCATION,
    NEW_TIMES,
    NEW_TIMES_AND_ROUTES,
    SUBTOUR_MODE,
    TRIP_MODE,
    ReplanningRules,
)

STAYS = -1

# Each dimension of choice has its strategies, and the number of alternatives that are drawn.
_MODE = ((SUBTOUR_MODE, DAY_MODE, TRIP_MODE), 5)
_LOCATION = ((NEW_LOCATION,), 1)
_TIME = ((NEW_TIMES, NEW_TIMES_AND_ROUTES), 2)


def choice_sets(
    rules: ReplanningRules, subpopulation: Ints, *, with_times: bool
) -> Iterator[list[Ints]]:
    """The strategies that make the alternatives, for one dimension of choice after another.

    Args:
        rules: The config's strategies. A person gets only alternatives that these could make.
        subpopulation: Each person's.
        with_times: Whether other times of day are among the dimensions.

    Yields:
        For each alternative, each person's kind of strategy. KEEP_LAST means none.
    """
    strategies = rules.strategies[rules.strategies["weight"] > 0]
    dimensions = [_MODE, _LOCATION, _TIME] if with_times else [_MODE, _LOCATION]
    for kinds, draws in dimensions:
        offered = strategies[np.isin(strategies["kind"], kinds)]
        if not len(offered):
            continue
        table = np.full((draws, subpopulation.max() + 1), KEEP_LAST)
        for number in np.unique(offered["subpopulation"]):
            table[:, number] = np.resize(offered["kind"][offered["subpopulation"] == number], draws)
        yield list(table[:, subpopulation])


def switch_choices(before: Floats, after: Floats, beta: float, draws: Floats) -> Ints:
    """Move as few persons as will turn the logit shares before a change into those after it.

    With P0 and P1 as the shares exp(beta * score) / sum, a person moves from today's plan to
    alternative j with the probability

        max(1 - P1(today) / P0(today), 0) * gain(j) / sum(gain), where gain = max(P1 - P0, 0).

    Args:
        before: The scores without the change, with shape (1 + alternatives, persons). The first
            row is today's plan. NaN marks an alternative that a person does not have.
        after: The scores of the same plans with the change.
        beta: The scale of the logit model, per unit of score.
        draws: A uniform random number for each person.

    Returns:
        For each person, the alternative counted from 0, or STAYS.
    """
    is_offered = ~np.isnan(before) & ~_repeats_earlier(before)
    log_before = _log_shares(np.where(is_offered, beta * before, -np.inf))
    log_after = _log_shares(np.where(is_offered, beta * after, -np.inf))
    leaves = np.maximum(-np.expm1(np.minimum(log_after[0] - log_before[0], 0)), 0)

    gain = np.maximum(np.exp(log_after[1:]) - np.exp(log_before[1:]), 0)
    total_gain = np.maximum(gain.sum(axis=0), np.finfo(float).tiny)
    is_drawn = draws < leaves * np.cumsum(gain, axis=0) / total_gain
    return np.where(is_drawn.any(axis=0), is_drawn.argmax(axis=0), STAYS)


def _repeats_earlier(scores: Floats) -> Bools:
    """The same plan may be drawn twice. It then has the very same score, and counts only once."""
    repeats = np.zeros(scores.shape, bool)
    for row in range(1, len(scores)):
        repeats[row] = (scores[:row] == scores[row]).any(axis=0)
    return repeats


def _log_shares(utilities: Floats) -> Floats:
    return np.asarray(utilities - np.logaddexp.reduce(utilities, axis=0))
