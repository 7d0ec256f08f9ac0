"""Which settings of a config the built-in engine implements.

Any other setting that could change a result is refused. Each table lists words, with spaces
between them.
"""

from collections.abc import Iterator

from urbanloom.errors import InputError
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.formats.markup import seconds
from urbanloom.mobility.walks import ACCESS_TYPES

# These only steer MATSim's outputs, threads and checks, or engines that no accepted config selects.
_HARMLESS_MODULES = """
    counts ptCounts linkStats eventsManager JDEQSim hermes dsim vspExperimental planInheritance
    households emissions simwrapper otfvis analysis
"""

# Keys that are implemented or harmless, by module or parameter set.
_ACCEPTED = {
    "global": """
        randomSeed coordinateSystem numberOfThreads defaultDelimiter
        insistingOnDeprecatedConfigVersion
    """,
    "network": """
        inputNetworkFile inputCRS inputChangeEventsFile timeVariantNetwork laneDefinitionsFile
    """,
    "plans": """
        inputPlansFile inputCRS networkRouteType removingUnnecessaryPlanAttributes
        handlingOfPlansWithoutRoutingMode insistingOnUsingDeprecatedPersonAttributeFile
    """,
    "facilities": """
        inputFacilitiesFile inputCRS facilitiesSource idPrefix inputFacilityAttributesFile
        insistingOnUsingDeprecatedFacilitiesAttributeFile addEmptyActivityOption
        assigningLinksToFacilitiesIfMissing assigningOpeningTime oneFacilityPerLink
        removingLinksAndCoordinates
    """,
    "vehicles": "vehiclesFile",
    "controller": """
        firstIteration lastIteration outputDirectory overwriteFiles runId routingAlgorithmType
        createGraphs createGraphsInterval cleanItersAtEnd compressionType createScoringFunctionType
        dumpDataAtEnd eventsFileFormat legDurationsInterval legHistogramInterval
        memoryObserverInterval snapshotFormat writeEventsInterval writePlansInterval
        writeSnapshotsInterval writeTripsInterval
    """,
    "qsim": """
        startTime endTime flowCapacityFactor storageCapacityFactor stuckTime removeStuckVehicles
        mainMode insertingWaitingVehiclesBeforeDrivingVehicles numberOfThreads usingThreadpool
        filterSnapshots snapshotStyle snapshotperiod linkWidth nodeOffset notifyAboutStuckVehicles
        personInitializedEvents isRestrictingSeepage isSeepModeStorageFree seepMode
        usePersonIdForMissingVehicleId
    """,
    "scoring": """
        brainExpBeta learningRate pathSizeLogitBeta writeExperiencedPlans writeScoreExplanations
    """,
    "scoringParameters": """
        subpopulation performing lateArrival earlyDeparture waiting waitingPt utilityOfLineSwitch
        marginalUtilityOfMoney
    """,
    "activityParams": """
        activityType typicalDuration minimalDuration openingTime closingTime latestStartTime
        earliestEndTime priority scoringThisActivityAtAll
    """,
    "modeParams": """
        mode constant marginalUtilityOfTraveling_util_hr marginalUtilityOfDistance_util_m
        monetaryDistanceRate dailyMonetaryConstant dailyUtilityConstant
    """,
    "replanning": """
        maxAgentPlanMemorySize fractionOfIterationsToDisableInnovation ExternalExeConfigTemplate
        ExternalExeTimeOut ExternalExeTmpFileRootDir
    """,
    "strategysettings": "strategyName weight subpopulation disableAfterIteration",
    "routing": """
        networkModes routingRandomness clearDefaultTeleportedModeParams networkRouteConsistencyCheck
        beelineDistanceFactor
    """,
    "teleportedModeParameters": """
        mode beelineDistanceFactor teleportedModeSpeed teleportedModeFreespeedFactor
    """,
    "timeAllocationMutator": "mutationRange mutationAffectsDuration latestActivityEndTime",
    "subtourModeChoice": "modes chainBasedModes considerCarAvailability",
    "changeMode": "modes ignoreCarAvailability",
    "transit": """
        useTransit transitModes transitScheduleFile vehiclesFile inputScheduleCRS
        routingAlgorithmType transitLinesAttributesFile transitStopsAttributesFile
        insistingOnUsingDeprecatedAttributeFiles usingTransitInMobsim
    """,
    "transitRouter": """
        additionalTransferTime directWalkFactor extensionRadius maxBeelineWalkConnectionDistance
        searchRadius
    """,
    "travelTimeCalculator": """
        travelTimeBinSize maxTime analyzedModes filterModes separateModes travelTimeCalculator
        calculateLinkToLinkTravelTimes
    """,
}

# Keys that are implemented for these values only. Any key may be left undefined.
_ONLY = {
    "plans": {
        "activityDurationInterpretation": "tryEndTimeThenDuration minOfDurationAndEndTime",
        "subpopulationAttributeName": "subpopulation",
        "tripDurationHandling": "ignoreDelays shiftActivityEndTimes",
    },
    "controller": {"mobsim": "qsim", "enableLinkToLinkRouting": "false"},
    "qsim": {
        "linkDynamics": "FIFO",
        "trafficDynamics": "queue",
        "timeStepSize": "1",
        "useLanes": "false",
        "usingFastCapacityUpdate": "true",
        "vehicleBehavior": "teleport",
        "vehiclesSource": "defaultVehicle",
        "simStarttimeInterpretation": "maxOfStarttimeAndEarliestActivityEnd",
        "simEndtimeInterpretation": "minOfEndtimeAndMobsimFinished onlyUseEndtime",
    },
    "scoring": {"usingOldScoringBelowZeroUtilityDuration": "false"},
    "activityParams": {"typicalDurationScoreComputation": "relative uniform"},
    "replanning": {"planSelectorForRemoval": "WorstPlanSelector"},
    "replanningAnnealer": {"activateAnnealingModule": "false"},
    "routing": {
        "accessEgressType": " ".join(ACCESS_TYPES),
        "accessEgressConsistencyCheck": "reroute disable",
    },
    "timeAllocationMutator": {"mutateAroundInitialEndTimeOnly": "false", "mutationRangeStep": "1"},
    "subtourModeChoice": {
        "behavior": "fromSpecifiedModesToSpecifiedModes",
        "coordDistance": "0",
        "probaForRandomSingleTripMode": "0",
    },
    "changeMode": {"modeSwitchBehavior": "fromSpecifiedModesToSpecifiedModes"},
    "travelTimeCalculator": {
        "calculateLinkTravelTimes": "true",
        "travelTimeAggregator": "optimistic",
        "travelTimeGetter": "average",
    },
}


def refuse_unimplemented(config: Config, features: list[str]) -> None:
    """`features` are what else the scenario asks for that the engine lacks."""
    settings: list[str] = []
    for name, module in config.modules.items():
        if name not in _HARMLESS_MODULES.split():
            settings += _unimplemented_settings(module)

    lacking = [*dict.fromkeys(settings), *features]
    if lacking:
        raise InputError(
            f"{config.name}: the built-in engine does not implement {'; '.join(lacking)}. "
            'Remove what you can do without, or set engine = "matsim".'
        )


def _unimplemented_settings(group: Group) -> Iterator[str]:
    accepted = _ACCEPTED.get(group.name, "").split()
    if group.name == "scoring":  # The module stands for its default parameter set too.
        accepted += _ACCEPTED["scoringParameters"].split()

    for key in group.params:
        value = group.get(key)
        implemented_values = _ONLY.get(group.name, {}).get(key, "").lower().split()
        if value and key not in accepted and _normalised(value) not in implemented_values:
            yield f"{group.name}.{key} = {value}"
    for parameter_set in group.sets:
        yield from _unimplemented_settings(parameter_set)


def _normalised(value: str) -> str:
    """A number or a time in its shortest form, or else the text in lower case."""
    try:
        return f"{seconds(value):g}"
    except ValueError:
        return value.lower()
