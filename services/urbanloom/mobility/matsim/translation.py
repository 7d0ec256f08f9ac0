"""A user's config, made fit for the operator's jar."""

import re

from urbanloom.errors import InputError
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.scenario import FILES
from urbanloom.mobility.settings import network_modes
from urbanloom.mobility.walks import access_type

OUTPUT = "output"
_ONLY_OUTPUTS = ("counts", "ptCounts", "linkStats", "planInheritance", "eventsManager")
# Settings that one dialect lacks, with the value at which they do nothing. At any other, MATSim names them.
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
    """The config's files must already be those beside it. Only the last day is written."""
    stated, config = config["controller"], config.copy()
    for name in (*_ONLY_OUTPUTS, "controller", *["hermes"] * (stated.get("mobsim") != "hermes")):
        config.modules.pop(name, None)
    config["routing"].params["accessEgressType"] = access_type(
        config,
    )  # Never the jar's own default.
    for name, idle in (_ONLY_NEW if old_dialect else _ONLY_OLD).items():
        config[name].params = {
            key: value for key, value in config[name].params.items() if idle.get(key) != value
        }
    for module in config.modules.values():
        module.params = {key: value for key, value in module.params.items() if key not in _CRS_KEYS}
        _refuse_paths(config, module)
    first = int(stated.get("firstIteration", "0"))
    kept = {
        key: stated.get(key) for key in ("mobsim", "enableLinkToLinkRouting") if stated.get(key)
    }
    config["controller"].params = kept | {
        "firstIteration": str(first),
        "lastIteration": str(first + iterations),
        "outputDirectory": OUTPUT,
        "writeEventsInterval": str(max(first + iterations, 1)),
        "writePlansInterval": "0",
        **({"createGraphs": "false"} if old_dialect else {"createGraphsInterval": "0"}),
    }
    if old_dialect and "enableLinkToLinkRouting" not in kept:
        config["controller"].params["routingAlgorithmType"] = "FastAStarLandmarks"
    config["global"].params["randomSeed"] = str(seed)
    config["global"].params.setdefault("numberOfThreads", "1")
    config["linkStats"].params["writeLinkStatsInterval"] = "0"
    # By default MATSim's event thread spins while it waits, which takes a core from the other jobs.
    config["eventsManager"].params = {"numberOfThreads": "1", "synchronizeOnSimSteps": "false"}
    _add_stage_activities(config)
    config.old_dialect = old_dialect
    return config


def _add_stage_activities(config: Config) -> None:
    """Older releases forget these where a config states its own sets, and then fail on any walk."""
    for parameters in config["scoring"].named("scoringParameters"):
        stated = {own.get("activityType") for own in parameters.named("activityParams")}
        for mode in network_modes(config):
            stage = {"activityType": f"{mode} interaction", "scoringThisActivityAtAll": "false"}
            if stage["activityType"] not in stated:
                parameters.sets.append(Group("activityParams", stage))


def _refuse_paths(config: Config, group: Group) -> None:
    for key in group.params:
        value = group.get(key)
        is_path = (
            _NAMES_A_PATH.search(key) and value not in ("", "true", "false")
        ) or _IS_A_PATH.search(value)
        is_program = key == "strategyName" and ("." in value or value == "ExternalModule")
        if (is_path or is_program) and (group.name, key) not in FILES.values():
            raise InputError(
                f"{config.name}: {group.name}.{key} names a file or a program on the server. Remove it."
            )
    for inner in group.sets:
        _refuse_paths(config, inner)
