"""A config's scoring parameters, as the kernels read them. Defaults are MATSim's.

Utilities are per second and per metre. A time that is not stated is NaN, which fails every
comparison.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Records
from urbanloom.mobility.engine.rules import DAY_S
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.settings import Values, values

_SCORED_BY_DEFAULT = ("car", "pt", "walk", "bike", "ride", "other")
_HOURS = ("openingTime", "closingTime", "latestStartTime", "earliestEndTime", "minimalDuration")


class _Rates(NamedTuple):
    performing: float
    late: float
    early: float
    waiting: float
    waiting_pt: float
    transfer: float  # For each change of lines.
    stuck: float  # For not finishing the day.


class _ActivityRates(NamedTuple):
    typical_s: float  # It is 0 for an activity that is not scored.
    zero_utility_s: float  # The duration that is worth nothing.
    opening_s: float = math.nan
    closing_s: float = math.nan
    latest_start_s: float = math.nan
    earliest_end_s: float = math.nan
    minimal_s: float = math.nan


class _ModeRates(NamedTuple):
    constant: float  # For each trip.
    per_s: float
    per_m: float
    daily: float  # For using the mode at all.


class ScoringRules(NamedTuple):
    """Where a subpopulation has no parameters for an activity or a mode, that row is NaN."""

    rates: Records  # By subpopulation.
    activities: Records  # By subpopulation and activity.
    travel: Records  # By subpopulation and mode.
    learning_rate: float


def scoring_rules(
    config: Config, subpopulations: Sequence[str], activities: Sequence[str], modes: Sequence[str]
) -> ScoringRules:
    """The parameters of these subpopulations, activities and modes, in their order."""
    count = len(subpopulations)
    rates = np.zeros(count, _floats(_Rates._fields))
    activity_rates = np.full((count, len(activities)), np.nan, _floats(_ActivityRates._fields))
    mode_rates = np.full((count, len(modes)), np.nan, _floats(_ModeRates._fields))

    for number, name in enumerate(subpopulations):
        parameters = Values(config, _parameters_of(config["scoring"], name))
        by_mode = _rates_by_mode(parameters)
        for position, mode in enumerate(modes):
            if mode in by_mode:
                mode_rates[number, position] = by_mode[mode]

        stated = parameters.group.named("activityParams")
        by_type = {group.get("activityType"): Values(config, group) for group in stated}
        for position, activity in enumerate(activities):
            if activity in by_type:
                activity_rates[number, position] = _activity_rates(by_type[activity])

        rates[number] = _general_rates(parameters, by_mode)

    learning_rate = values(config, "scoring").number("learningRate", 1, 0)
    return ScoringRules(rates, activity_rates, mode_rates, float(learning_rate))


def _floats(names: Sequence[str]) -> np.dtype[np.void]:
    return np.dtype([(name, "f8") for name in names])


def _parameters_of(scoring: Group, subpopulation: str) -> Group:
    """The subpopulation's own set, or else the default one with what the module itself states."""
    sets = {group.get("subpopulation"): group for group in scoring.named("scoringParameters")}
    if subpopulation and subpopulation in sets:
        return sets[subpopulation]
    default = sets.get("", sets.get("default", Group("")))
    return Group("scoringParameters", scoring.params | default.params, scoring.sets + default.sets)


def _general_rates(parameters: Values, by_mode: dict[str, _ModeRates]) -> _Rates:
    performing = parameters.number("performing", 6) / 3600
    late = parameters.number("lateArrival", -18) / 3600
    early = parameters.number("earlyDeparture", 0) / 3600
    waiting = parameters.number("waiting", 0) / 3600

    # Being stuck costs as much as a whole day spent in the worst possible way.
    worst_travel = min(mode.per_s for mode in by_mode.values())
    worst = min(late, early, worst_travel - performing, waiting - performing)

    return _Rates(
        performing=performing,
        late=late,
        early=early,
        waiting=waiting,
        waiting_pt=parameters.number("waitingPt", by_mode["pt"].per_s * 3600) / 3600,
        transfer=parameters.number("utilityOfLineSwitch", -1),
        stuck=worst * DAY_S,
    )


def _rates_by_mode(parameters: Values) -> dict[str, _ModeRates]:
    money = parameters.number("marginalUtilityOfMoney", 1)
    groups = dict.fromkeys(_SCORED_BY_DEFAULT, Group(""))
    groups |= {group.get("mode"): group for group in parameters.group.named("modeParams")}
    return {
        mode: _mode_rates(Values(parameters.config, group), money) for mode, group in groups.items()
    }


def _mode_rates(stated: Values, utility_of_money: float) -> _ModeRates:
    money_per_m = stated.number("monetaryDistanceRate", 0)
    daily_money = stated.number("dailyMonetaryConstant", 0)
    return _ModeRates(
        constant=stated.number("constant", 0),
        per_s=stated.number("marginalUtilityOfTraveling_util_hr", -6) / 3600,
        per_m=stated.number("marginalUtilityOfDistance_util_m", 0) + money_per_m * utility_of_money,
        daily=stated.number("dailyUtilityConstant", 0) + daily_money * utility_of_money,
    )


def _activity_rates(stated: Values) -> _ActivityRates:
    if not stated.group.flag("scoringThisActivityAtAll", True):
        return _ActivityRates(typical_s=0, zero_utility_s=1)

    typical_s = stated.number("typicalDuration", math.nan, above=0)
    priority = stated.number("priority", 1, above=0)
    is_uniform = stated.group.get("typicalDurationScoreComputation") == "uniform"
    exponent = 10 * 3600 / typical_s if is_uniform else 1
    zero_utility_s = typical_s * math.exp(-exponent / priority)
    hours_s = [stated.number(key, math.nan) for key in _HOURS]
    return _ActivityRates(typical_s, max(zero_utility_s, 1e-300), *hours_s)
