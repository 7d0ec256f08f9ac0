"""Config keys of earlier MATSim releases, and where each stands in today's parameter sets."""

import re
from typing import NamedTuple


class Place(NamedTuple):
    """A key in a parameter set. `which` tells the set from others of its kind."""

    kind: str
    which: str
    key: str


STRATEGY_NAMES = {
    "ChangeLegMode": "ChangeTripMode",
    "ChangeSingleLegMode": "ChangeSingleTripMode",
    "TripSubtourModeChoice": "SubtourModeChoice",
}
# Keys such as activityType_0, by module: the kind of set, and today's name for each stem.
_NUMBERED = {
    "scoring": (
        "activityParams",
        {
            "activityType": "activityType",
            "activityPriority": "priority",
            "activityTypicalDuration": "typicalDuration",
            "activityMinimalDuration": "minimalDuration",
            "activityOpeningTime": "openingTime",
            "activityLatestStartTime": "latestStartTime",
            "activityEarliestEndTime": "earliestEndTime",
            "activityClosingTime": "closingTime",
            "scoringThisActivityAtAll": "scoringThisActivityAtAll",
        },
    ),
    "replanning": (
        "strategysettings",
        {
            "Module": "strategyName",
            "ModuleProbability": "weight",
            "ModuleDisableAfterIteration": "disableAfterIteration",
            "ModuleSubpopulation": "subpopulation",
        },
    ),
}
# Keys such as traveling_bus, in the same form.
_BY_MODE = {
    "scoring": (
        "modeParams",
        {
            "traveling": "marginalUtilityOfTraveling_util_hr",
            "marginalUtlOfDistance": "marginalUtilityOfDistance_util_m",
            "monetaryDistanceRate": "monetaryDistanceRate",
            "constant": "constant",
        },
    ),
    "routing": (
        "teleportedModeParameters",
        {
            "teleportedModeSpeed": "teleportedModeSpeed",
            "teleportedModeFreespeedFactor": "teleportedModeFreespeedFactor",
        },
    ),
}
SETS_BY_MODE = tuple(kind for kind, _ in _BY_MODE.values())
# Still older spellings of those.
_SPELLINGS = {
    "traveling": "traveling_car",
    "ptSpeedFactor": "teleportedModeFreespeedFactor_pt",
    "ptSpeed": "teleportedModeSpeed_pt",
    "walkSpeed": "teleportedModeSpeed_walk",
    "bikeSpeed": "teleportedModeSpeed_bike",
    "undefinedModeSpeed": "teleportedModeSpeed_undefined",
}
_CAPITAL_MODE = re.compile(r"([a-zA-Z]+)(Car|Pt|Walk|Bike|Other)")


def place_of(module: str, key: str) -> Place | None:
    """Where an old key of a module stands today, or None if it is no such key."""
    key = _SPELLINGS.get(key, key)
    if capital := _CAPITAL_MODE.fullmatch(key):
        key = f"{capital[1]}_{capital[2].lower()}"
    stem, _, which = key.partition("_")
    for table in (_NUMBERED, _BY_MODE):
        kind, stems = table.get(module, ("", {}))
        if which and stem in stems:
            return Place(kind, which, stems[stem])
    return None
