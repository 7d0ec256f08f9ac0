"""A user's config, made fit for the operator's jar."""

import re

from urbanloom.errors import InputError
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.scenario import FILES
from urbanloom.mobility.settings import network_modes
from urbanloom.mobility.walks import access_type

OUTPUT = "output"

# These modules only steer outputs that nobody here reads.
_ONLY_OUTPUTS = ("counts", "ptCounts", "linkStats", "planInheritance", "eventsManager")

# These settings exist in one dialect only. Each has the value at which it does nothing, and at
# which it is dropped for the other dialect. At any other value it stays, and MATSim refuses it.
_ONLY_NEW = {
    "facilities": {"insistingOnUsingDeprecatedFacilitiesAttributeFile": "false"},
    "global": {"defaultDelimiter": ";"},
    "households": {"insistingOnUsingDeprecatedHouseholdsAttributeFile": "false"},
    "plans": {
        "handlingOfPlansWithoutRoutingMode": "reject",
        "tripDurationHandling": "ignoreDelays",
    },
    "qsim": {
        "filterSnapshots": "no",
        "notifyAboutStuckVehicles": "false",
        "personInitializedEvents": "none",
    },
    "replanningAnnealer": {"activateAnnealingModule": "false"},
    "routing": {
        "accessEgressConsistencyCheck": "reroute",
        "accessEgressType": "none",
        "clearDefaultTeleportedModeParams": "false",
        "networkRouteConsistencyCheck": "abortOnInconsistency",
        "routingRandomness": "3.0",
    },
    "scoring": {"writeScoreExplanations": "false"},
    "subtourModeChoice": {"coordDistance": "0.0", "probaForRandomSingleTripMode": "0.0"},
    "timeAllocationMutator": {
        "latestActivityEndTime": "86400.0",
        "mutateAroundInitialEndTimeOnly": "false",
        "mutationRangeStep": "1.0",
    },
    "transit": {
        "insistingOnUsingDeprecatedAttributeFiles": "false",
        "routingAlgorithmType": "SwissRailRaptor",
        "usingTransitInMobsim": "true",
    },
    "travelTimeCalculator": {"travelTimeBinSize": "900.0"},
}
_ONLY_OLD = {
    "plans": {"subpopulationAttributeName": "subpopulation"},
    "qsim": {"usingThreadpool": "true"},
    "travelTimeCalculator": {"travelTimeCalculator": "TravelTimeCalculatorArray"},
}
_CRS_KEYS = ("coordinateSystem", "inputCRS", "inputScheduleCRS")
_NAMES_A_PATH = re.compile(
    r"(file|files|filename|path|dir|directory|template|url|class)$", re.IGNORECASE
)
_IS_A_PATH = re.compile(r"^[/\\~]|://|\.\.[/\\]|^file:|^jar:")


def translate(config: Config, *, old_dialect: bool, iterations: int, seed: int) -> Config:
    """Make a config that the jar can run, and that writes only the last day.

    Args:
        config: The user's config. The files that it names must already be those beside it.
        old_dialect: Whether the jar has the old names of modules.
        iterations: How many days follow the first.
        seed: MATSim's random seed.

    Returns:
        A new config. The user's is left as it is.
    """
    controller = config["controller"]
    config = config.copy()
    for name in (*_ONLY_OUTPUTS, "controller"):
        config.modules.pop(name, None)
    if controller.get("mobsim") != "hermes":
        config.modules.pop("hermes", None)

    # Releases differ in their default, so the type is always stated.
    config["routing"].params["accessEgressType"] = access_type(config)
    for name, idle_values in (_ONLY_NEW if old_dialect else _ONLY_OLD).items():
        stated = config[name].params.items()
        config[name].params = {key: value for key, value in stated if idle_values.get(key) != value}
    for module in config.modules.values():
        module.params = {key: value for key, value in module.params.items() if key not in _CRS_KEYS}
        _refuse_paths(config, module)

    config["controller"].params = _controller_params(controller, old_dialect, iterations)
    config["global"].params["randomSeed"] = str(seed)
    config["global"].params.setdefault("numberOfThreads", "1")
    config["linkStats"].params["writeLinkStatsInterval"] = "0"
    # By default MATSim's event thread spins while it waits, which takes a core from other jobs.
    config["eventsManager"].params = {"numberOfThreads": "1", "synchronizeOnSimSteps": "false"}
    _add_stage_activities(config)
    config.old_dialect = old_dialect
    return config


def _controller_params(stated: Group, old_dialect: bool, iterations: int) -> dict[str, str]:
    """Only what bears on the result is kept from the user's controller."""
    kept_keys = ("mobsim", "enableLinkToLinkRouting")
    params = {key: stated.get(key) for key in kept_keys if stated.get(key)}
    first = int(stated.get("firstIteration", "0"))
    params |= {
        "firstIteration": str(first),
        "lastIteration": str(first + iterations),
        "outputDirectory": OUTPUT,
        "writeEventsInterval": str(max(first + iterations, 1)),
        "writePlansInterval": "0",
    }
    if not old_dialect:
        params["createGraphsInterval"] = "0"
        return params

    params["createGraphs"] = "false"
    if "enableLinkToLinkRouting" not in params:
        params["routingAlgorithmType"] = "FastAStarLandmarks"
    return params


def _add_stage_activities(config: Config) -> None:
    """Older releases forget these where a config states its own sets, and then fail on any walk."""
    for parameters in config["scoring"].named("scoringParameters"):
        stated = {group.get("activityType") for group in parameters.named("activityParams")}
        for mode in network_modes(config):
            activity = f"{mode} interaction"
            if activity not in stated:
                params = {"activityType": activity, "scoringThisActivityAtAll": "false"}
                parameters.sets.append(Group("activityParams", params))


def _refuse_paths(config: Config, group: Group) -> None:
    """A request may name no file, class or program on the server."""
    for key in group.params:
        value = group.get(key)
        names_a_path = _NAMES_A_PATH.search(key) and value not in ("", "true", "false")
        is_path = names_a_path or _IS_A_PATH.search(value)
        is_program = key == "strategyName" and ("." in value or value == "ExternalModule")
        if (is_path or is_program) and (group.name, key) not in FILES.values():
            raise InputError(
                f"{config.name}: {group.name}.{key} names a file or a program on the server. "
                "Remove it."
            )
    for parameter_set in group.sets:
        _refuse_paths(config, parameter_set)
