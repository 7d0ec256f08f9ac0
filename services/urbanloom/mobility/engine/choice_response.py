"""Who gives up a mode, a place or a time because a change has made the day worse.

This is an incremental logit model. It pivots on what each person does today, so a person whom the
change costs nothing does exactly as before, however far the baseline is from equilibrium.

A person weighs one alternative in each dimension of choice. With more of them, persons switch
about twice as readily as they do in whole runs of the engine.
"""

from collections.abc import Iterator

import numpy as np

from urbanloom.arrays import Floats, Ints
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

# The strategies of each dimension of choice.
_MODE = (SUBTOUR_MODE, DAY_MODE, TRIP_MODE)
_LOCATION = (NEW_LOCATION,)
_TIME = (NEW_TIMES, NEW_TIMES_AND_ROUTES)


def choice_strategies(
    rules: ReplanningRules, subpopulation: Ints, *, with_times: bool
) -> Iterator[Ints]:
    """The strategies that make the alternatives, for one dimension of choice after another.

    Args:
        rules: The config's strategies. In each dimension, the one with the most weight is used.
        subpopulation: Each person's.
        with_times: Whether the time of day is among the dimensions.

    Yields:
        Each person's kind of strategy. KEEP_LAST means that the person has no alternative.
    """
    strategies = np.sort(rules.strategies[rules.strategies["weight"] > 0], order="weight")
    dimensions = [_MODE, _LOCATION, _TIME] if with_times else [_MODE, _LOCATION]
    for kinds in dimensions:
        kind_of = np.full(subpopulation.max() + 1, KEEP_LAST)
        for strategy in strategies[np.isin(strategies["kind"], kinds)]:
            kind_of[strategy["subpopulation"]] = strategy["kind"]
        if (kind_of != KEEP_LAST).any():
            yield kind_of[subpopulation]


def switch_probability(lead_before: Floats, lead_after: Floats, beta: float) -> Floats:
    """The least chance of switching that turns the logit shares before a change into those after.

    Today's plan has the share P = 1 / (1 + exp(-beta * lead)). A person leaves it with the
    probability max(1 - P_after / P_before, 0).

    Args:
        lead_before: By how much each person's plan outscores the alternative without the change.
        lead_after: The same with the change.
        beta: The scale of the logit model, per unit of score.

    Returns:
        Each person's probability.
    """
    log_ratio = np.logaddexp(0, -beta * lead_before) - np.logaddexp(0, -beta * lead_after)
    return np.asarray(-np.expm1(np.minimum(log_ratio, 0)))
