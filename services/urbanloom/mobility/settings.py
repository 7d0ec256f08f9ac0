"""What both engines need to know of a config, and the config of a scenario that has none."""

import math
import re
from dataclasses import dataclass

from urbanloom.errors import InputError
from urbanloom.mobility.formats import markup
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.network import CAR

PLACE_WEIGHT = 0.1
FIXED_MODE = "fixed_mode"  # The subpopulation of those whose mode is their job.
# Typical hours, and the hours of opening, latest start and closing.
_ACTIVITIES = {
    "home": (12, None, None, None),
    "work": (8, 6, 10, 20),
    "education": (6, 7.5, 9.5, 19),
    "shopping": (1, 8, None, 21),
    "leisure": (2, 8, None, 24),
    "other": (1, 7, None, 21),
}
# A trip's constant, the utility of an hour on it, and the cost of a metre.
_MODES = {
    CAR: (-0.7, -2.0, -0.0002),
    "pt": (-1.5, -2.0, -0.00005),
    "bike": (-1.3, -4.0, 0),
    "walk": (0, 0, 0),
}


@dataclass(frozen=True)
class Values:
    """A module's values, checked as they are read."""

    config: Config
    group: Group

    def number(
        self, key: str, default: float, least: float = -math.inf, *, above: float = -math.inf
    ) -> float:
        """Times are read too. An undefined or infinite value takes the default."""
        try:
            value = default if math.isnan(stated := markup.seconds(self.group.get(key))) else stated
        except ValueError:
            raise self.error(key, "a number or a time") from None
        if value < least or value <= above:
            raise self.error(key, f"at least {least:g}" if value < least else f"above {above:g}")
        return value

    def error(self, key: str, expected: str) -> InputError:
        given = self.group.params.get(key, "")
        return InputError(
            f"{self.config.name}: {self.group.name}.{key} must be {expected}, not '{given}'."
        )


def values(config: Config, module: str) -> Values:
    return Values(config, config[module])


def network_modes(config: Config) -> list[str]:
    return config["routing"].words("networkModes", CAR)


def driven_modes(config: Config) -> list[str]:
    """The modes that queue on links."""
    return config["qsim"].words("mainMode", CAR)


def configured_iterations(config: Config) -> int:
    controller = values(config, "controller")
    first = controller.number("firstIteration", 0, 0)
    return int(controller.number("lastIteration", 1000, first) - first)


def configured_seed(config: Config) -> int:
    if not re.fullmatch(r"-?\d{1,19}", seed := config["global"].get("randomSeed", "4711")):
        raise values(config, "global").error("randomSeed", "a whole number")
    return int(seed) % 2**32


def innovates_until(config: Config, iterations: int) -> int:
    share = values(config, "replanning").number("fractionOfIterationsToDisableInnovation", 1, 0)
    return int(iterations * min(share, 1))


def default_config(sample_share: float) -> Config:
    """Plausible, but calibrated to no city."""

    def group(name: str, *sets: Group, **params: object) -> Group:
        return Group(
            name,
            {key: str(value) for key, value in params.items() if value is not None},
            list(sets),
        )

    hours = ("typicalDuration", "openingTime", "latestStartTime", "closingTime")
    rates = ("constant", "marginalUtilityOfTraveling_util_hr", "monetaryDistanceRate")
    activities = (
        group(
            "activityParams",
            activityType=name,
            **{k: h and markup.clock(h * 3600) for k, h in zip(hours, own, strict=True)},
        )
        for name, own in _ACTIVITIES.items()
    )
    modes = (
        group("modeParams", mode=name, **dict(zip(rates, own, strict=True)))
        for name, own in _MODES.items()
    )
    weights = {
        "ChangeExpBeta": 0.7,
        "ReRoute": 0.1,
        "TimeAllocationMutator_ReRoute": 0.1,
        "SubtourModeChoice": 0.1,
    }
    strategies = (
        group("strategysettings", strategyName=name, weight=weight, subpopulation=subpopulation)
        for subpopulation in (None, FIXED_MODE)
        for name, weight in weights.items()
        if not (subpopulation and name == "SubtourModeChoice")
    )
    modules = (
        group("controller", lastIteration=100),
        # A sample's cars come in lumps, so storage is cut by less than flow.
        group(
            "qsim",
            endTime="36:00:00",
            flowCapacityFactor=sample_share,
            storageCapacityFactor=sample_share**0.75,
        ),
        group("scoring", group("scoringParameters", *modes, *activities)),
        group("replanning", *strategies, fractionOfIterationsToDisableInnovation=0.8),
        group(
            "routing",
            accessEgressType="none",
        ),  # The modes' constants allow for getting to a car.
        group("subtourModeChoice", considerCarAvailability="true"),
    )
    return Config("the default config", {module.name: module for module in modules})
