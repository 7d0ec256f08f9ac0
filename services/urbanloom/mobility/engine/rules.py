"""A config's rules as arrays, for the kernels. Defaults are MATSim's."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Records
from urbanloom.errors import InputError, some
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.settings import Values, driven_modes, network_modes, values

DAY_S = 86_400
LONGEST_RUN_S = 4 * DAY_S
# How a mode gets from place to place.
DRIVEN, ROUTED, FREE_FLOW, BEELINE, TIMETABLE, UNKNOWN = range(6)
_MODE = np.dtype(
    [
        ("speed_ms", "f8"),
        ("detour", "f8"),  # On the straight line.
        ("slowness", "f8"),  # On the free-flow time of a car.
        ("kind", "i4"),
        ("network", "i4"),  # Which of the network modes' graphs it is routed on.
        ("needs_return", "?"),  # Its vehicle stays where it was left.
        ("for_subtours", "?"),
        ("for_days", "?"),
    ],
    align=True,
)
_TELEPORTED = {"bike": (15 / 3.6, 0), "walk": (3 / 3.6, 0), "ride": (0, 1), "pt": (0, 2)}
_SCORED_BY_DEFAULT = ("car", "pt", "walk", "bike", "ride", "other")
_HOURS = ("openingTime", "closingTime", "latestStartTime", "earliestEndTime", "minimalDuration")


def _floats(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, "f8") for name in names.split()])


# Utilities are per second and per metre. Undefined times are NaN, which fails every comparison.
_RATES = _floats("performing late early waiting waiting_pt transfer stuck")
_ACTIVITY = _floats("typical_s zero_s opening_s closing_s latest_start_s earliest_end_s minimal_s")
_TRAVEL = _floats("constant per_s per_m daily")


class Scoring(NamedTuple):
    """By subpopulation, and then by activity or mode."""

    rates: Records
    activities: Records
    travel: Records
    learning_rate: float


class Traffic(NamedTuple):
    start_s: int
    end_s: int
    flow_factor: float
    storage_factor: float
    stuck_s: float
    remove_stuck: bool
    waiting_first: bool
    earlier_of_end_and_duration: bool
    plans_with_delays: bool  # Whether a router knows that a late arrival puts off the next trip.
    rules_of_2019: bool


def traffic_rules(config: Config, *, rules_of_2019: bool) -> Traffic:
    qsim = values(config, "qsim")
    return Traffic(
        int(qsim.number("startTime", 0, 0)),
        int(min(qsim.number("endTime", 0, 0) or LONGEST_RUN_S, LONGEST_RUN_S)),
        float(qsim.number("flowCapacityFactor", 1, above=0)),
        float(qsim.number("storageCapacityFactor", 1, above=0)),
        float(qsim.number("stuckTime", 10, 0)),
        qsim.group.flag("removeStuckVehicles"),
        qsim.group.flag("insertingWaitingVehiclesBeforeDrivingVehicles", True),
        config["plans"].get("activityDurationInterpretation") == "minOfDurationAndEndTime",
        config["plans"].get("tripDurationHandling") == "shiftActivityEndTimes",
        rules_of_2019,
    )


def choice_modes(config: Config) -> tuple[list[str], list[str]]:
    """Those that a subtour may switch to, and those that a whole day may."""
    return config["subtourModeChoice"].words("modes", "car,pt,bike,walk"), config[
        "changeMode"
    ].words("modes", "car,pt")


def mode_rules(config: Config, modes: Sequence[str], *, timetable: bool) -> Records:
    routing, networks, (for_subtours, for_days) = (
        config["routing"],
        network_modes(config),
        choice_modes(config),
    )
    # Stating one teleported mode drops the defaults, as in MATSim.
    stated = {
        own.get("mode"): Values(config, own) for own in routing.named("teleportedModeParameters")
    }
    defaults = {} if stated or routing.flag("clearDefaultTeleportedModeParams") else _TELEPORTED
    usual_detour = Values(config, routing).number("beelineDistanceFactor", 1.3, above=0)
    table = np.zeros(len(modes), _MODE)
    for row, mode in zip(table, modes, strict=True):
        own, (speed_ms, slowness) = (
            stated.get(mode, Values(config, Group(""))),
            defaults.get(mode, (0, 0)),
        )
        row["speed_ms"] = own.number(
            "teleportedModeSpeed", speed_ms, 0.01 * bool(own.group.get("teleportedModeSpeed"))
        )
        row["slowness"] = own.number("teleportedModeFreespeedFactor", slowness, 0)
        row["detour"] = own.number("beelineDistanceFactor", usual_detour, above=0)
        if mode in networks:
            row["kind"], row["network"] = (
                DRIVEN if mode in driven_modes(config) else ROUTED,
                networks.index(mode),
            )
        elif timetable and mode in config["transit"].words("transitModes", "pt"):
            row["kind"] = TIMETABLE
        elif row["slowness"] and "car" in networks:
            row["kind"], row["network"] = FREE_FLOW, networks.index("car")
        else:
            row["kind"] = BEELINE if row["speed_ms"] else UNKNOWN
        row["needs_return"] = mode in config["subtourModeChoice"].words(
            "chainBasedModes", "car,bike"
        )
        row["for_subtours"], row["for_days"] = mode in for_subtours, mode in for_days
    return table


def scoring_rules(
    config: Config, groups: Sequence[str], activities: Sequence[str], modes: Sequence[str]
) -> Scoring:
    """Where a subpopulation has no parameters for an activity or a mode, its row is NaN."""
    rates = np.zeros(len(groups), _RATES)
    staying = np.full((len(groups), len(activities)), np.nan, _ACTIVITY)
    travel = np.full((len(groups), len(modes)), np.nan, _TRAVEL)
    for number, name in enumerate(groups):
        own = Values(config, _parameters(config["scoring"], name))
        money = own.number("marginalUtilityOfMoney", 1)
        stated = dict.fromkeys(_SCORED_BY_DEFAULT, Group("")) | {
            s.get("mode"): s for s in own.group.named("modeParams")
        }
        by_mode = {mode: _travel(Values(config, group), money) for mode, group in stated.items()}
        by_type = {group.get("activityType"): group for group in own.group.named("activityParams")}
        travel[number] = [by_mode.get(mode, (math.nan,) * 4) for mode in modes]
        for position, activity in enumerate(activities):
            if activity in by_type:
                staying[number, position] = _activity(Values(config, by_type[activity]))
        hourly = {"performing": 6, "lateArrival": -18, "earlyDeparture": 0, "waiting": 0}
        performing, late, early, waiting = (
            own.number(key, usual) / 3600 for key, usual in hourly.items()
        )
        worst = min(
            late,
            early,
            min(rate[1] for rate in by_mode.values()) - performing,
            waiting - performing,
        )
        waiting_pt = own.number("waitingPt", by_mode["pt"][1] * 3600) / 3600
        transfer = own.number("utilityOfLineSwitch", -1)
        rates[number] = performing, late, early, waiting, waiting_pt, transfer, worst * DAY_S
    return Scoring(
        rates, staying, travel, float(values(config, "scoring").number("learningRate", 1, 0))
    )


def require(config: Config, lacking: Sequence[str], what: str) -> None:
    if len(lacking):
        raise InputError(
            f"{config.name} has no {what} for {some(map(repr, map(str, lacking)))}. Add them."
        )


def _parameters(scoring: Group, subpopulation: str) -> Group:
    sets = {own.get("subpopulation"): own for own in scoring.named("scoringParameters")}
    if subpopulation and subpopulation in sets:
        return sets[subpopulation]
    default = sets.get("", sets.get("default", Group("")))
    return Group("scoringParameters", scoring.params | default.params, scoring.sets + default.sets)


def _travel(own: Values, money: float) -> tuple[float, ...]:
    return (
        own.number("constant", 0),
        own.number("marginalUtilityOfTraveling_util_hr", -6) / 3600,
        own.number("marginalUtilityOfDistance_util_m", 0)
        + own.number("monetaryDistanceRate", 0) * money,
        own.number("dailyUtilityConstant", 0) + own.number("dailyMonetaryConstant", 0) * money,
    )


def _activity(own: Values) -> tuple[float, ...]:
    if not own.group.flag("scoringThisActivityAtAll", True):
        return (0, 1, *[math.nan] * len(_HOURS))
    typical_s, priority = (
        own.number("typicalDuration", math.nan, above=0),
        own.number("priority", 1, above=0),
    )
    uniform = own.group.get("typicalDurationScoreComputation") == "uniform"
    zero_s = typical_s * math.exp(-(36_000 / typical_s if uniform else 1) / priority)
    return (typical_s, max(zero_s, 1e-300), *(own.number(key, math.nan) for key in _HOURS))
