"""What both engines need to know of a config, and the config of a scenario that has none."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from urbanloom.errors import InputError
from urbanloom.mobility.formats import markup
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.network import CAR

PLACE_WEIGHT = 0.1  # The default config's weight for the strategy that chooses other places.
FIXED_MODE = "fixed_mode"  # The subpopulation of those whose mode is their job, such as couriers.


class _ModeScoring(NamedTuple):
    constant: float  # Utils a trip.
    utility_an_hour: float
    money_a_metre: float


_DEFAULT_MODES = {
    CAR: _ModeScoring(-0.7, -2.0, -0.0002),
    "pt": _ModeScoring(-1.5, -2.0, -0.00005),
    "bike": _ModeScoring(-1.3, -4.0, 0),
    "walk": _ModeScoring(0, 0, 0),
}
_DEFAULT_ACTIVITY_HOURS: dict[str, dict[str, float]] = {
    "home": {"typicalDuration": 12},
    "work": {"typicalDuration": 8, "openingTime": 6, "latestStartTime": 10, "closingTime": 20},
    "education": {
        "typicalDuration": 6,
        "openingTime": 7.5,
        "latestStartTime": 9.5,
        "closingTime": 19,
    },
    "shopping": {"typicalDuration": 1, "openingTime": 8, "closingTime": 21},
    "leisure": {"typicalDuration": 2, "openingTime": 8, "closingTime": 24},
    "other": {"typicalDuration": 1, "openingTime": 7, "closingTime": 21},
}
_DEFAULT_STRATEGY_WEIGHTS = {
    "ChangeExpBeta": 0.7,
    "ReRoute": 0.1,
    "TimeAllocationMutator_ReRoute": 0.1,
    "SubtourModeChoice": 0.1,
}


@dataclass(frozen=True)
class Values:
    """The values of a module or a parameter set, which are checked as they are read."""

    config: Config
    group: Group

    def number(
        self, key: str, default: float, least: float = -math.inf, *, above: float = -math.inf
    ) -> float:
        """A number, or a time in seconds. An undefined or infinite value takes the default."""
        try:
            value = markup.seconds(self.group.get(key))
        except ValueError:
            raise self.error(key, "a number or a time") from None
        if math.isnan(value):
            value = default

        if value < least:
            raise self.error(key, f"at least {least:g}")
        if value <= above:
            raise self.error(key, f"above {above:g}")
        return value

    def error(self, key: str, expected: str) -> InputError:
        given = self.group.params.get(key, "")
        return InputError(
            f"{self.config.name}: {self.group.name}.{key} must be {expected}, not '{given}'."
        )


def values(config: Config, module: str) -> Values:
    return Values(config, config[module])


def network_modes(config: Config) -> list[str]:
    """The modes whose routes are lists of links."""
    return config["routing"].words("networkModes", CAR)


def driven_modes(config: Config) -> list[str]:
    """The modes that queue on links."""
    return config["qsim"].words("mainMode", CAR)


def configured_iterations(config: Config) -> int:
    """How many iterations follow the first."""
    controller = values(config, "controller")
    first = controller.number("firstIteration", default=0, least=0)
    last = controller.number("lastIteration", default=1000, least=first)
    return int(last - first)


def configured_seed(config: Config) -> int:
    seed = config["global"].get("randomSeed", "4711")
    if not re.fullmatch(r"-?\d{1,19}", seed):
        raise values(config, "global").error("randomSeed", "a whole number")
    return int(seed) % 2**32


def innovates_until(config: Config, iterations: int) -> int:
    """The last of so many iterations in which persons make new plans."""
    replanning = values(config, "replanning")
    share = replanning.number("fractionOfIterationsToDisableInnovation", default=1, least=0)
    return int(iterations * min(share, 1))


def default_config(sample_share: float) -> Config:
    """A config that is plausible, but calibrated to no city.

    Flow capacity is scaled by the sample share, and storage by its power 0.75. A sample's cars
    come in lumps, so storage must be cut by less than flow.

    Args:
        sample_share: The share of the population that is simulated, from 0 to 1.

    Returns:
        A config in today's dialect, which names no files.
    """
    modules = (
        _group("controller", lastIteration=100),
        _group(
            "qsim",
            endTime="36:00:00",
            flowCapacityFactor=sample_share,
            storageCapacityFactor=sample_share**0.75,
        ),
        _group("scoring", _default_scoring()),
        _group("replanning", *_default_strategies(), fractionOfIterationsToDisableInnovation=0.8),
        # The modes' constants already allow for the walk to a car.
        _group("routing", accessEgressType="none"),
        _group("subtourModeChoice", considerCarAvailability="true"),
    )
    return Config("the default config", {module.name: module for module in modules})


def _default_scoring() -> Group:
    scoring = _group("scoringParameters")
    for mode, rates in _DEFAULT_MODES.items():
        parameters = _group(
            "modeParams",
            mode=mode,
            constant=rates.constant,
            marginalUtilityOfTraveling_util_hr=rates.utility_an_hour,
            monetaryDistanceRate=rates.money_a_metre,
        )
        scoring.sets.append(parameters)

    for activity, hours in _DEFAULT_ACTIVITY_HOURS.items():
        times = {key: markup.clock(hour * 3600) for key, hour in hours.items()}
        scoring.sets.append(_group("activityParams", activityType=activity, **times))
    return scoring


def _default_strategies() -> list[Group]:
    for_most = []
    for_fixed_mode = []
    for name, weight in _DEFAULT_STRATEGY_WEIGHTS.items():
        strategy = {"strategyName": name, "weight": weight}
        for_most.append(_group("strategysettings", **strategy))
        if name != "SubtourModeChoice":
            for_fixed_mode.append(_group("strategysettings", **strategy, subpopulation=FIXED_MODE))
    return for_most + for_fixed_mode


def _group(name: str, /, *sets: Group, **params: object) -> Group:
    return Group(name, {key: str(value) for key, value in params.items()}, list(sets))
